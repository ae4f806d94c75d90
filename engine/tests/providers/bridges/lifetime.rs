//! Sessions, options and Actors.

use std::time::Duration;

use protos::{Builder, Engine, OnError, Result, Threads, protos_module};

use super::toy::{IMPORT, Toy, with_toy};
use super::{Log, check};
use crate::support::with_each_builder;

/// A provider of the macro's, whose sessions must end as a bridge's do.
struct Linked(Log, String);

#[protos_module("linked:main")]
impl Linked {
    fn option(&self) -> &str {
        &self.1
    }
}

impl Drop for Linked {
    fn drop(&mut self) {
        self.0.add("dropLinked");
    }
}

const WORKER: &str = r#"
start: () => {
    m: import("toy:main")
    worker: {
        held: m.watched()
        options: () => [m.greeting(), import("linked:main").option()]
        same: (x) => x
        leak: () => m.list()
        fail: () => m.fail()
    }
    worker.options()
    worker
}"#;
const SPAWN: &str = r#"a: Actor.spawn("app:worker", "start"); a.request("options").value()"#;

fn build(builder: Builder, threads: Threads) -> Result<(Engine, Log)> {
    let builder = builder.threads(threads).app_module("app:worker", WORKER).on_task_error(drop);
    let builder = builder.provider_option("toy", "b", "2").provider_option("toy", "a", "1");
    let mut engine = builder.provider_option("linked", "path", "here").build()?;
    let toy = Toy::new("toy");
    let log = toy.log.clone();
    engine.register_bridge(toy.clone())?;
    engine.register_provider_with(move |it| Linked(toy.log.clone(), it.option("path").unwrap().into()))?;
    Ok((engine, log))
}

fn counts(log: &Log) -> [usize; 3] {
    ["openSession", "closeSession", "dropLinked"].map(|line| log.count(line))
}

#[test]
fn an_unused_provider_opens_nothing() -> Result<()> {
    let (mut engine, log) = build(Engine::builder(), Threads::Inline)?;
    engine.eval(r#"import("std:interop")"#)?;
    drop(engine);
    assert_eq!(log.take(), ["language"]);
    Ok(())
}

#[test]
fn an_actor_has_its_own_sessions_until_it_ends() {
    for threads in [Threads::Inline, Threads::Pool(2)] {
        with_each_builder(|builder| {
            let (mut engine, log) = build(builder, threads)?;
            let options: Vec<String> = engine.eval_as(SPAWN)?;
            assert_eq!(options, [r#"[("a", "1"), ("b", "2")]"#, "here"]);
            engine.eval(format!("{SPAWN}; a.stop(); a.termination().value()"))?;
            assert_eq!(counts(&log), [2, 1, 1]);
            engine.eval(format!(r#"{SPAWN}; a.send("fail"); a.termination().value(); {IMPORT}"#))?;
            assert_eq!(counts(&log), [4, 2, 2]);
            drop(engine);
            assert_eq!(counts(&log), [4, 4, 3]);
            Ok(())
        });
    }
}

#[test]
fn the_end_of_the_process_closes_every_session_once() -> Result<()> {
    for threads in [Threads::Inline, Threads::Pool(2)] {
        for ending in ["m.fail()", "Actor.current().stop()"] {
            let (mut engine, log) = build(Engine::builder(), threads)?;
            _ = engine.eval(format!(r#"{SPAWN}; {IMPORT}; import("linked:main"); held: m.watched(); {ending}"#));
            assert_eq!(counts(&log), [2, 2, 2], "{ending}");
            drop(engine);
            let mut ends = log.take();
            ends.retain(|line| line == "dropHandle" || line == "closeSession");
            assert_eq!(ends, ["dropHandle", "closeSession", "dropHandle", "closeSession"]);
        }
    }
    Ok(())
}

#[test]
fn a_handle_is_dropped_once_nothing_holds_it() {
    with_toy(|engine, toy| {
        engine.eval(format!("{IMPORT}; held: m.watched(); (() => {{ for(i, 0, 10) {{ m.watched() }} }})(); null"))?;
        assert!(engine.collect_for(Duration::from_secs(60)));
        assert_eq!(toy.log.count("dropHandle"), 10);
        Ok(())
    });
}

#[test]
fn only_scalars_cross_to_other_domains() {
    with_each_builder(|builder| {
        let (mut engine, _) = build(builder.on_error(OnError::Continue), Threads::Inline)?;
        let prelude = format!("{IMPORT}; {SPAWN}");
        let facade = r#"import("toy:shapes").point()"#;
        for value in ["m", "m.list()", "[m.echo]", "m.list().parent()", "m.list() { a: 1 }", facade] {
            let (message, job) =
                (format!(r#"a.send("same", {value})"#), format!("((x) => 1).parallel({value}).value()"));
            check(&mut engine, &prelude, &[(&message, "NonTransferableValue"), (&job, "NonParallelValue")])?;
        }
        let rows = [
            (r#"a.request("leak").value()"#, "NonTransferableValue"),
            (r#"[a.request("same", m.small).value(), ((x) => x).parallel(m.small).value()]"#, "[5, 5]"),
        ];
        check(&mut engine, &prelude, &rows)
    });
}
