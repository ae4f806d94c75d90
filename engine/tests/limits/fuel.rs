//! Fuel is exact: a script needs the same amount however the engine runs it.

use protos::{Builder, Engine, ErrorKind, JitStress, OnError, Stress};

/// The least fuel with which `script` completes.
fn needed(builder: impl Fn() -> Builder, script: &str) -> u64 {
    let completes = |fuel| match builder().fuel(fuel).build().unwrap().eval(script) {
        Err(error) if error.kind() != ErrorKind::Limit => panic!("{error}"),
        outcome => outcome.is_ok(),
    };
    let mut enough = (0..30).map(|bits| 1 << bits).find(|&fuel| completes(fuel)).expect(script);
    let mut too_little = enough / 2;
    while too_little + 1 < enough {
        let middle = too_little.midpoint(enough);
        *(if completes(middle) { &mut enough } else { &mut too_little }) = middle;
    }
    enough
}

#[test]
fn a_call_and_a_pass_cost_one_each() {
    let cost = |script| needed(Engine::builder, script);
    assert_eq!(cost("1 + 2"), 1);
    assert_eq!(cost("f: () => 1; f(); f()"), 3);
    assert_eq!(cost("for(i, 0, 5000) { }"), 5000);
    assert_eq!(cost("f: () => 1; for(i, 0, 5000) { f() }"), 10_000);
    assert_eq!(cost("f: (n) => if(n > 0) { f(n - 1) }; f(5000)"), 5002);
}

#[test]
fn the_collector_and_the_tier_make_no_difference() {
    for script in [
        "xs: null; for(i, 0, 300) { xs = [i, { v: [i] }] }",
        "f: (n) => if(n < 2) { n } else { f(n - 1) + f(n - 2) }; f(11)",
        r#"m: %{}; s: "a"; for(i, 0, 200) { s = s + "b"; if(s === s + "") { m[s] = 0.5 }; if(m[s] === 0.25) { m = null } }"#,
        "for(i, 0, 200) { Error.handle(() => (() => nowhere).ensure(() => [i]), e => e) }",
        r#"T: import("std:text/string"); s: T.repeat("a", 2000); for(i, 0, 60) { T.format("{} {}", i, "a"); s + "b"; s == s + "" }"#,
        r#"xs: import("std:collections/list").filled(100, 0); f: () => xs.each(x => { xs[0] = 1; ^0 }); for(i, 0, 60) { f() }"#,
        r#"xs: import("std:collections/list").filled(100, 0).toArray(); f: (...all) => all; for(i, 0, 60) { f(...xs) }"#,
        "n: 1 << 10000; for(i, 0, 60) { n * n + i }",
        "P: { init: (x) => { this.x: x }; get: () => x }; for(i, 0, 200) { [P(i), P(1)].each(p => p.get()) }",
    ] {
        let plain = needed(|| Engine::builder().jit(false), script);
        for stress in [Stress::Full, Stress::Incremental] {
            assert_eq!(needed(|| Engine::builder().collector_stress(stress), script), plain, "{stress:?}: {script}");
        }
        for stress in [JitStress::Eager, JitStress::Exits] {
            assert_eq!(needed(|| Engine::builder().jit_stress(stress), script), plain, "{stress:?}: {script}");
        }
    }
}

#[test]
fn every_entry_runs_out_at_the_same_place() {
    let mut engine = Engine::builder().fuel(100_000).on_error(OnError::Continue).build().unwrap();
    engine.eval("n: 0; spin: () => { n = 0; for(i, 0, 1 << 40) { n = n + 1; [n, n] } }; count: () => n").unwrap();
    let [spin, count] = ["spin", "count"].map(|name| engine.bindings().get::<protos::Function>(name).unwrap());
    for _ in 0..5 {
        let error = engine.call::<()>(&spin, ()).unwrap_err();
        assert_eq!(error.message(), "the script has run past the limit of 100000 units of `fuel`");
        assert_eq!(engine.call::<i64>(&count, ()).unwrap(), 100_000);
    }
}
