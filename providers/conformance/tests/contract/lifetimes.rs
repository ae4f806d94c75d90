//! When sessions, host values and futures are dropped.

use protos::{Threads, Value};

use crate::support::{WAYS, builder, check, check_on, collect, engines, shown};

#[test]
fn each_actor_has_its_own_session_until_it_ends() {
    let script = r#"counter: K.counter(); worker: Actor.spawn("app:worker", "start"); K.bump(); K.bump()
        worker.request("watch", counter).value(); before: [worker.request("bump").value(), K.drops(counter)]
        worker.stop(); worker.termination().value(); [before, K.drops(counter), K.bump()]"#;
    for way in WAYS {
        for threads in [Threads::Inline, Threads::Pool(2)] {
            check_on(&mut way.engine(builder().threads(threads)), &[(script, "[[1, 0], 1, 3]")]);
        }
    }
}

#[test]
fn a_cycle_through_traced_fields_lives_while_it_is_reachable_and_is_dropped_once() -> protos::Result<()> {
    for mut engine in engines() {
        let counter = shown(&mut engine, "K.counter()");
        let drops = format!("K.drops({counter})");
        let ring = format!(
            r#"K: import("kit:all"); a: K.Node({counter}); b: K.Node({counter}); secret: [7]
               a.onHit = () => b; b.links = [["a", a], ["secret", secret]]; a"#
        );
        let ring: Value = engine.eval(ring)?;
        let walk: Value = engine.eval("(a) => a.onHit().links[0][1].onHit().links[1][1][0]")?;
        for _ in 0..3 {
            collect(&mut engine);
            assert_eq!(engine.call::<i64>(&walk, (&ring,))?, 7);
        }
        check_on(&mut engine, &[(&drops, "0")]);
        drop(ring);
        for _ in 0..2 {
            collect(&mut engine);
            check_on(&mut engine, &[(&drops, "2")]);
        }
    }
    Ok(())
}

#[test]
fn cycles_are_dropped_once_however_they_end() {
    for way in WAYS {
        let (mut engine, mut observer) = (way.engine(builder()), way.engine(builder()));
        let counter = shown(&mut observer, "K.counter()");
        let drops = format!("K.drops({counter})");
        let ring = format!(
            r#"first: K.Node({counter}); last: first
               for(i, 1, 3000) {{ (node, next): [K.Node({counter}), last]; node.onHit = () => next; last = node }}
               first.links = [["last", last]]; null"#
        );
        shown(&mut engine, &ring);
        collect(&mut engine);
        check_on(&mut observer, &[(&drops, "3000")]);

        let stopped = format!(
            r#"worker: Actor.spawn("app:worker", "start"); worker.request("ring", {counter}).value()
               worker.stop(); worker.termination().value(); K.later(1).value(); {drops}"#
        );
        check_on(&mut engine, &[(&stopped, "3001")]);

        shown(&mut engine, &format!("{ring}; K.keep(() => first)"));
        collect(&mut engine);
        drop(engine);
        check_on(&mut observer, &[(&drops, "6001")]);
    }
}

#[test]
fn traced_fields_survive_being_shuffled_while_the_collector_runs() {
    check(&[(
        r#"counter: K.counter(); nodes: List(0, 1, 2, 3, 4).map((n) => { node: K.Node(counter); node.links = [["n", [n]]]; node })
           for(i, 0, 100) { (a, b): [nodes[i % 5], nodes[i * 3 % 5]]; links: a.links; a.links = b.links; b.links = links }
           total: 0; nodes.each((node) => { total = total + node.links[0][1][0] }); [total, K.drops(counter)]"#,
        "[10, 0]",
    )]);
}

#[test]
fn a_drop_can_neither_revive_a_traced_value_nor_break_the_collector() {
    for mut engine in engines() {
        let key = shown(&mut engine, "K.counter()");
        let testator = engine.eval(format!(r#"import("kit:all").testator([1], {key})"#)).unwrap();
        collect(&mut engine);
        drop(testator);
        collect(&mut engine);
        check_on(&mut engine, &[(&format!("K.bequest({key})"), "Error: the result of `bequest`: the handle was...")]);
    }
}

#[test]
fn dropping_the_engine_drops_all_that_it_holds() {
    for way in WAYS {
        let (mut engine, mut observer) = (way.engine(builder()), way.engine(builder()));
        let counter = shown(&mut observer, "K.counter()");
        let script =
            format!("c: {counter}; K.watchSession(c); all: [K.Node(c), K.never(c)]; K.keep(() => all); K.drops(c)");
        check_on(&mut engine, &[(&script, "0")]);
        drop(engine);
        check_on(&mut observer, &[(&format!("K.drops({counter})"), "3")]);
    }
}

#[test]
fn async_and_blocking_functions_answer_futures() {
    check(&[
        ("a: K.later([1]); b: K.slowly(1); for(i, 0, 9) { [i] }; [a.value(), b.value()]", "[[1], 2]"),
        ("K.later(null).value()", "ForeignError: `later` failed: nothing"),
        ("K.later(1, isFatal: true).value()", "ForeignError: `later` panicked: too late"),
        ("K.slowly(255).value()", "ForeignError: `slowly` panicked: overflow"),
        ("K.slowly(256); 1", "Error: argument `n` of `slowly`..."),
    ]);
}

#[test]
fn cancelling_a_future_drops_its_work_at_once() {
    check(&[
        ("c: K.counter(); f: K.never(c); [K.drops(c), f.cancel(), K.drops(c)][2]", "1"),
        (
            "c: K.counter(); f: K.never(c); K.later(1).value(); before: K.drops(c); f.cancel(); [before, K.drops(c)]",
            "[0, 1]",
        ),
        ("f: K.never(K.counter()); f.cancel(); f.value()", "Cancelled: ..."),
    ]);
}

#[test]
fn a_future_that_is_cancelled_gives_up_its_lock() {
    let held = "lock: K.lock(); holder: K.hold(lock, true); K.later(1).value()";
    let waiters = "(second, third): [K.hold(lock, true), K.hold(lock, false)]; K.later(1).value()";
    check(&[
        (&format!("{held}; before: K.isLocked(lock); holder.cancel(); [before, K.isLocked(lock)]"), "[true, false]"),
        (&format!("{held}; {waiters}; holder.cancel(); second.cancel(); third.value(); K.isLocked(lock)"), "false"),
        (
            r#"lock: K.lock(); worker: Actor.spawn("app:worker", "start"); worker.request("hold", lock).value()
               before: K.isLocked(lock); worker.stop(); K.hold(lock, false).value(); before"#,
            "true",
        ),
    ]);
}
