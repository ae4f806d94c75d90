//! Every kind of garbage is freed, and soon enough.

use std::time::Duration;

use protos::{Engine, ErrorKind, Function, OnError, Value};

use crate::allocator::growth;

const MIB: isize = 1 << 20;
const PRELUDE: &str = r#"T: import("std:text/string"); List: import("std:collections/list")"#;

/// Machine code arrives at no fixed time, and would look like a leak. The tests of the tiers check that it is freed.
fn engine() -> Engine {
    Engine::builder().jit(false).max_memory(4 << 20).on_error(OnError::Continue).build().unwrap()
}

/// Once the engine is warm, many more rounds must leave nothing behind.
#[track_caller]
fn assert_flat(subject: &str, engine: &mut Engine, rounds: usize, round: impl Fn(&mut Engine, usize)) {
    let mut run = |rounds: std::ops::Range<usize>| {
        rounds.for_each(|number| round(engine, number));
        assert!(engine.collect_for(Duration::MAX));
        engine.memory_used()
    };
    let (warm, mut used) = (run(0..rounds), 0);
    let [first, second] = [rounds..3 * rounds, 3 * rounds..5 * rounds].map(|span| growth(|| used = run(span)));
    // A randomly seeded table may double once, late. A leak shows in both spans.
    let (kept, peak) = (first.kept.min(second.kept), first.peak.max(second.peak));
    assert!(used < warm + 32 * 1024, "{subject}: `memory_used` went from {warm} to {used}");
    assert!(kept < MIB / 4, "{subject}: {kept} more bytes are held");
    assert!(peak < 3 * MIB, "{subject}: {peak} more bytes were held at once");
}

#[test]
fn what_scripts_make() {
    for body in [
        "a: { other: null }; a.other = { other: a }; xs: List(); xs.add(xs); f: () => f",
        "P: { init: () => { this.x: n }; get: () => this.x }; P().get() + P { x: 1 }.get()",
        r#"{ a: 1 }.alias("a", T.of(n)).freeze().hasSlot(T.of(-n))"#,
        r#"shared.k: n; shared.removeSlot("k"); shared.method = () => n; shared {}.method()"#,
        "Error.handle(() => { { v: n }.missing }, e => e); E: Error {}; E.handle(() => E {}.signal(), e => e)",
        "m: %{}; for(i, 0, 20) { m[{ hash: () => i << 70 }] = n }",
        r#"(T.repeat("é", 2000) + T.of(n))[1999]; (n << 9000) / 7"#,
    ] {
        let mut engine = engine();
        engine.eval(format!("{PRELUDE}; shared: {{ method: null }}; round: (n) => {{ {body} }}")).unwrap();
        let round: Function = engine.bindings().get("round").unwrap();
        assert_flat(body, &mut engine, 3_000, |engine, number| engine.call(&round, (number,)).unwrap());
    }
}

#[test]
fn code() {
    assert_flat("evaluations", &mut engine(), 500, |engine, n| {
        let recompiled = format!("f{n}: (x) => if(x) {{ \"s{n}\" }}; f{n}(true); f{n}({{ ifTrue: (b) => b() }})");
        engine.eval(format!("{PRELUDE}; {recompiled}")).unwrap();
        engine.eval(format!("(() => unknown{n})()")).unwrap_err();
    });
}

#[test]
fn what_hosts_make() {
    assert_flat("handles", &mut engine(), 10_000, |engine, number| {
        let (object, name) = (engine.new_object(), engine.intern(&format!("slot{number}")));
        engine.define(&object, &name, vec![number; 10]).unwrap();
        engine.get::<Value>(&object, &name).unwrap();
        engine.get::<Value>(&object, format!("missing{number}")).unwrap_err();
    });
}

/// No call starts and no loop turns while a deep stack is being left.
#[test]
fn garbage_made_on_the_way_out_of_a_recursion() {
    let zeros = "0, ".repeat(1_000);
    for function in [
        r#"(n) => if(n == 0) { "" } else { "0123456789" + f(n - 1) }"#.into(),
        format!("(n) => {{ if(n > 0) {{ f(n - 1) }}; [{zeros} 0] }}"),
        r#"(n) => (() => if(n == 0) { fail() } else { f(n - 1) }).ensure(() => T.repeat("a", 20000))"#.into(),
        r#"(n) => Error.handle(() => if(n == 0) { fail() } else { f(n - 1) }, e => { T.repeat("a", 20000); fail() })"#
            .into(),
    ] {
        let script = format!("{PRELUDE}; f: {function}; Error.handle(() => f(2000), e => 0)");
        let mut engine = engine();
        let growth = growth(|| assert_eq!(engine.eval(&script).map(drop).map_err(|error| error.to_string()), Ok(())));
        assert!(growth.peak < 8 * MIB, "{} bytes for {function}", growth.peak);
    }
}

/// Each is far more than a step of the collector earns, so most are made while a cycle is marking.
#[test]
fn huge_garbage_does_not_raise_each_cycle_above_the_last() {
    let script = format!("{PRELUDE}; kept: List.filled(20000, 0); for(i, 0, 1000) {{ T.repeat(\"a\", 300000) }}");
    let mut engine = Engine::builder().jit(false).build().unwrap();
    let growth = growth(|| drop(engine.eval(&script).unwrap()));
    assert!(growth.peak < 8 * MIB, "{} bytes", growth.peak);
}

#[test]
fn copies_of_a_large_object_stop_at_the_limit() {
    let slots: String = (0..2_000).map(|index| format!("big.k{index}: 0\n")).collect();
    for copy in [r#"big.without("k0")"#, "{ ...big }", "holder.method"] {
        let script = format!("big: () => 0\n{slots}holder: {{ method: big }}\n[{}]", [copy; 400].join(", "));
        let mut engine = engine();
        let growth = growth(|| assert_eq!(engine.eval(&script).expect_err(copy).kind(), ErrorKind::Limit));
        assert!(growth.peak < 16 * MIB, "{} bytes for {copy}", growth.peak);
    }
}
