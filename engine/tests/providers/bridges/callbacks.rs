//! Callables that a provider calls during an operation.

use protos::bridge::Fault;
use protos::{Engine, ErrorKind, JitStress, Module, Result};

use super::check;
use super::toy::{IMPORT, Toy, assert_rows, with_toy};
use crate::support::assert_fails;

#[test]
fn a_callback_is_an_ordinary_activation() {
    assert_rows(&[
        (r#"m.apply((a, b, t) => a + b + t[0], "x", "y", m.list("z"))"#, "xyz"),
        ("count: 0; m.twice(() => { count = count + 1 }); count", "2"),
        ("t: m.list(); m.apply(() => t) === t", "true"),
        ("o: { k: 3; get: () => this.k; call: () => 4 }; [m.apply(o.get), m.apply(o)]", "[3, 4]"),
        ("down: (n) => { if(n == 0) { 0 } else { m.apply(down, n - 1) + n } }; down(5)", "15"),
        ("m.keep((n) => { if(n == 0) { 0 } else { m.callKept(n - 1) + n } }, 4)", "10"),
        ("f: () => 1; m.echo(f) === f", "true"),
        (r#"m.thenLast(() => { for(i, 0, 50) { [i] }; 0 }, "a" + "b")"#, "ab"),
        (r#"t: m.list(); Interop.writeMember(t, "q" + "zx", () => { for(i, 0, 50) { [i] }; 0 }); t.slotNames()"#, "[]"),
    ]);
}

#[test]
fn what_leaves_a_callback_goes_on_unless_it_is_replaced() {
    with_toy(|engine, _| {
        let prelude = format!(
            "{IMPORT}; mine: Error(); fails: () => mine.signal(); caught: (body) => Error.handle(body, (e) => e)"
        );
        let rows = [
            ("caught(() => m.apply(fails)) === mine", "true"),
            ("caught(() => m.apply(() => m.apply(fails))) === mine", "true"),
            ("f: () => { m.apply(() => { ^1 }); 2 }; f()", "1"),
            ("e: caught(() => m.wrap(fails)); [e.parent() === ForeignError, e.cause === mine]", "[true, true]"),
            ("f: () => { m.wrap(() => { ^1 }) }; caught(f).cause.parent() === Error", "true"),
            ("m.swallow(fails)", "null"),
            ("m.stash(fails); m.rethrow()", "ForeignError"),
            ("m.apply(() => { m.stash(fails); m.rethrow() })", "ForeignError"),
            ("m.apply(() => [1])", "ForeignError"),
            ("m.apply(() => fails)", "ForeignError"),
            (r#"m.apply(() => "refused")"#, "ForeignError"),
            ("m.swallow(() => [1])", "null"),
            (r#"m.apply(() => import("std:tasks").Promise().future().value())"#, "Error"),
        ];
        check(engine, &prelude, &rows)
    });
}

#[test]
fn a_late_or_misplaced_call_runs_no_script() {
    with_toy(|engine, toy| {
        let kept = toy.kept.clone();
        let intrude = move || kept.lock().unwrap().unwrap().call([], |_| ()).is_err();
        engine.register_module(Module::new("host:other").function("intrude", intrude))?;
        let prelude = format!("{IMPORT}; runs: 0; f: () => {{ runs = runs + 1 }}");
        let rows = [
            ("m.keep(f); ForeignError.handle(() => m.callKept(), (e) => runs)", "1"),
            ("m.keep(f); ForeignError.handle(() => m.apply(() => m.callKept()), (e) => runs)", "1"),
            ("Error.handle(() => m.keep(() => f() + null), (e) => 0); m.swallow(() => m.callKept()); runs", "1"),
            ("m.keep(f); [m.kept() === f, runs]", "[false, 1]"),
            ("[m.elsewhere(f), runs]", "[true, 0]"),
            (r#"m.keep(() => import("host:other").intrude())"#, "true"),
        ];
        check(engine, &prelude, &rows)?;
        let late = toy.kept.lock().unwrap().unwrap().call([], |_| ());
        assert!(matches!(late, Err(Fault::Callback(error)) if error.kind() == ErrorKind::Usage));
        Ok(())
    });
}

#[test]
fn a_provider_cannot_swallow_a_limit() -> Result<()> {
    for endless in ["f: () => m.apply(f)", "f: () => f() + 1"] {
        let mut engine = Engine::new();
        engine.register_bridge(Toy::new("toy"))?;
        assert_fails(engine.eval(format!("{IMPORT}; {endless}; m.swallow(f)")), ErrorKind::Limit, "");
    }
    Ok(())
}

#[test]
fn machine_code_below_a_callback_keeps_its_homes_and_no_others() -> Result<()> {
    let mut engine = Engine::builder().jit_stress(JitStress::Eager).build()?;
    engine.register_bridge(Toy::new("toy"))?;
    let program = format!(
        "{IMPORT}; Maker: {{ make: () => () => {{ ^0 }} }}
         guarded: block => m.apply(() => InvalidReturn.handle(block, error => 1))
         Finder: {{ find: last => {{ for(n, 0, 20) {{ guarded(() => {{ if(n == last) {{ ^100 }}; 0 }}) }}; -1 }} }}
         sum: 0; for(n, 0, 20) {{ sum = sum + guarded(Maker.make()) + Finder.find(n) }}; sum"
    );
    assert_eq!(engine.eval_as::<i64>(program)?, 2020);
    Ok(())
}
