//! What is lent: to `#[lent]` parameters for a closure, and to scripts for a call.

use std::panic::{self, AssertUnwindSafe};

use protos::{Engine, ErrorKind, Function, Ref, Result, Value};
use protos_conformance::example::World;
use protos_conformance::types::Body;

use crate::support::{Way, builder, check, check_on, engines, shown};

const NOT_LENT: (&str, &str) = (
    "K.enemies()",
    "Error: the `#[lent]` parameter of `enemies`: the `protos_conformance::example::World` is not lent now...",
);

fn world(hp: u32) -> World {
    World { enemies: vec![hp] }
}

#[test]
fn loans_nest_and_keep_rusts_rules() {
    let mut engine = Way::Linked.engine(builder());
    engine.lend(&mut world(1), |engine| {
        assert_eq!(engine.lend(&mut world(2), |engine| shown(engine, "K.enemies()")), "[2]");
        engine.lend(&mut 0u8, |engine| {
            check_on(engine, &[
                ("K.enemies()", "[1]"),
                ("K.holdingWorld(true, () => K.enemies())", "[1]"),
                (
                    "K.holdingWorld(false, () => K.enemies())",
                    "Error: the `#[lent]` parameter of `enemies`: the `protos_conformance::example::World` is already...",
                ),
                (r#"Actor.spawn("app:worker", "start").request("spawnEnemy").value()"#, "refused"),
            ]);
        });
    });
    check_on(&mut engine, &[NOT_LENT]);
}

#[test]
fn a_loan_ends_on_a_panic() {
    let mut engine = Way::Linked.engine(builder());
    let lend = AssertUnwindSafe(|| engine.lend(&mut world(1), |_| panic::resume_unwind(Box::new(()))));
    assert!(panic::catch_unwind::<_, ()>(lend).is_err());
    check_on(&mut engine, &[NOT_LENT]);
}

#[test]
fn a_loan_stays_with_its_engine_and_its_thread() {
    let (mut first, mut second) = (Way::Linked.engine(builder()), Way::Linked.engine(builder()));
    first.lend(&mut world(1), |engine| {
        std::thread::scope(|scope| _ = scope.spawn(|| check_on(engine, &[NOT_LENT])));
        std::mem::swap(engine, &mut second);
        check_on(engine, &[NOT_LENT]);
        check_on(&mut second, &[("K.enemies()", "[1]")]);
    });
    check_on(&mut second, &[NOT_LENT]);
    second.lend(&mut world(1), |engine| *engine = Engine::new());
}

#[test]
fn a_tick_lends_to_the_tasks_that_it_resumes() -> Result<()> {
    let mut engine = Way::Linked.engine(builder());
    let wave = r#"() => for(hp, 0, 9) { import("std:time").nextFrame().value(); import("game:world").spawnEnemy(hp) }"#;
    let wave: Function = engine.eval_as(wave)?;
    let (task, mut world) = (engine.spawn(&wave, ())?, World::default());
    while world.enemies.len() < 3 {
        assert!(!task.is_finished());
        engine.lend(&mut world, |engine| engine.tick(0.1))?;
    }
    engine.tick(0.1)?;
    assert_eq!(world.enemies, [0, 1, 2]);
    assert!(task.outcome().unwrap().unwrap_err().message().contains("is not lent now"));
    Ok(())
}

#[test]
fn a_lent_argument_expires_with_its_call() {
    let expired = "Error: the receiver of `x`: the `Body` has expired: it was lent for a call that has returned";
    check(&[
        (
            "K.withBody((b) => { b.x = K.withBody((inner) => { inner.x = 2; b.absorb(inner); inner.x = b.x }) + 1 })",
            "3.0",
        ),
        ("kept: null; K.withBody((b) => { kept = b }); kept.x", expired),
        ("kept: null; caught(() => K.withBody((b) => { kept = b; fail() })); kept.x", expired),
        ("read: null; K.withBody((b) => { read = b.intoX }); read()", "Error: the receiver of `intoX`: the `Body`..."),
        ("K.withBody((b) => b.intoX())", "Error: the receiver of `intoX`: the `Body` is only lent to the script..."),
    ]);
}

#[test]
fn a_task_that_wakes_after_the_loan_finds_it_expired() {
    let script = r#"K: import("kit:all"); late: null
        K.withBody((b) => { late = (() => { K.later(1).value(); b.x = 2 }).future() })
        late.value()"#;
    for mut engine in engines() {
        assert!(engine.run_source("late", script).unwrap_err().message().contains("the `Body` has expired"));
    }
}

#[test]
fn the_host_lends_arguments_only_to_calls() -> Result<()> {
    for mut engine in Way::Linked.engines() {
        let (mut first, mut second) = (Body::default(), Body::default());
        let wait = r#"(all, n) => all.each((b) => { b.x = import("kit:all").later(n).value() })"#;
        let (wait, same): (Function, Function) = (engine.eval_as(wait)?, engine.eval_as("(b) => b")?);
        engine.call::<()>(&wait, (vec![&mut first, &mut second], 4))?;
        assert_eq!((first.x, second.x), (4.0, 4.0));

        assert!(engine.call::<Ref<Body>>(&same, (&mut first,)).is_err_and(|error| error.message().contains("expired")));
        let kept: Value = engine.call(&same, (Some(&mut first),))?;
        assert!(engine.set(&kept, "x", 5).unwrap_err().message().contains("expired"));
        assert!(engine.spawn(&same, (&mut first,)).is_err_and(|error| error.kind() == ErrorKind::Usage));
        assert_eq!(engine.new_value(&mut first).unwrap_err().kind(), ErrorKind::Usage);
    }
    Ok(())
}
