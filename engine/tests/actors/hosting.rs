//! The thread grant, and what an Actor inherits from its host.

use std::io::{self, Write};
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};

use protos::{ErrorKind, OnError, Result, Threads, protos_module};

use super::{Reports, with_each_mode};

const SPAWN: &str = r#"helper: Actor.spawn("app:helper", "start")"#;

#[test]
fn without_a_grant_an_actor_terminates_and_parallel_work_runs_inline() -> Result<()> {
    let reports = Reports::default();
    let mut engine = reports.builder().build()?;
    let script = r#"helper.termination().value(); Error.handle(() => helper.request("echo", 1).value(), (e) => 2)"#;
    assert_eq!(engine.eval_as::<i64>(format!("{SPAWN}; {script}"))?, 2);
    reports.assert_one("Threads::Pool");
    assert_eq!(engine.eval_as::<i64>("((n) => n + 1).parallel(2).value()")?, 3);
    Ok(())
}

/// Records each write, and the thread that made it.
#[derive(Clone, Default)]
struct Writes(Arc<Mutex<Vec<(String, ThreadId)>>>);

impl Write for Writes {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().push((String::from_utf8_lossy(bytes).into(), thread::current().id()));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn an_actor_prints_to_the_hosts_writer_from_the_granted_thread() -> Result<()> {
    for threads in [Threads::Inline, Threads::Pool(1)] {
        let writes = Writes::default();
        let mut engine = Reports::default().builder().threads(threads).output(writes.clone()).build()?;
        engine.eval(format!(r#"{SPAWN}; helper.request("say", "hello").value()"#))?;
        let [(line, writer)] = &writes.0.lock().unwrap().clone()[..] else { panic!("there was not one write") };
        assert_eq!((&line[..], *writer == thread::current().id()), ("hello\n", threads == Threads::Inline));
    }
    Ok(())
}

#[test]
fn inline_actors_advance_in_a_tick() -> Result<()> {
    let writes = Writes::default();
    let mut engine = Reports::default().builder().threads(Threads::Inline).output(writes.clone()).build()?;
    engine.eval(format!(r#"{SPAWN}; helper.send("say", 1)"#))?;
    assert_eq!(writes.0.lock().unwrap().len(), 0);
    engine.tick(0.0)?;
    assert_eq!(writes.0.lock().unwrap().len(), 1);
    Ok(())
}

/// Each session holds a clone of `alive`.
struct Counter {
    count: i64,
    _alive: Arc<()>,
}

#[protos_module("test:counter")]
impl Counter {
    fn next(&mut self) -> i64 {
        self.count += 1;
        self.count
    }
}

#[test]
fn each_actor_has_its_own_session_until_it_ends() {
    with_each_mode(|builder, _| {
        let (mut engine, alive) = (builder.build()?, Arc::new(()));
        let shared = alive.clone();
        engine.register_provider_with(move |_| Counter { count: 0, _alive: shared.clone() })?;
        let script =
            r#"[helper.request("count").value(), import("test:counter").next(), helper.request("count").value()]"#;
        assert_eq!(
            engine.eval_as::<Vec<i64>>(format!(
                "{SPAWN}; stop: () => {{ helper.stop(); helper.termination().value() }}; {script}"
            ))?,
            [1, 1, 2]
        );
        let (before, stop) = (Arc::strong_count(&alive), engine.bindings().get::<protos::Function>("stop")?);
        engine.call::<protos::Value>(&stop, ())?;
        assert_eq!(Arc::strong_count(&alive), before - 1);
        Ok(())
    });
}

#[test]
fn a_dead_actor_is_reported_once_and_harms_nobody() {
    with_each_mode(|builder, reports| {
        let mut engine = builder.max_memory(1 << 20).max_call_depth(100).build()?;
        for (selector, words) in
            [("mistype", "`nowhere`"), ("absent", "`absent`"), ("recurse", "max_call_depth"), ("hoard", "max_memory")]
        {
            let request = format!(r#"() => helper.request("{selector}").value()"#);
            let script =
                format!("{SPAWN}; RequestOutcomeUncertain.handle({request}, (e) => helper.termination().value())");
            engine.eval(script)?;
            reports.assert_one(words);
        }
        Ok(())
    });
}

#[test]
fn a_failed_job_is_reported_unless_somebody_asks() {
    with_each_mode(|builder, reports| {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("main.protos");
        std::fs::write(
            &path,
            "(() => unasked).parallel()\nError.handle(() => (() => asked).parallel().value(), (e) => 0)",
        )
        .unwrap();
        builder.build()?.run_file(path)?;
        reports.assert_one("`unasked`");
        Ok(())
    });
}

#[test]
fn waiting_for_an_actor_that_can_never_answer_is_an_error() {
    with_each_mode(|builder, _| {
        let mut engine = builder.on_error(OnError::Continue).build()?;
        for wait in [r#"helper.request("hang")"#, "helper.termination()", r#"Actor.current().request("any")"#] {
            assert_eq!(engine.eval(format!("{SPAWN}; {wait}.value()")).unwrap_err().kind(), ErrorKind::Runtime);
        }
        Ok(())
    });
}

#[test]
fn a_root_that_stops_ends_the_process() {
    with_each_mode(|builder, _| {
        let mut engine = builder.build()?;
        engine.eval("Actor.current().stop()")?;
        assert_eq!(engine.eval("1").unwrap_err().kind(), ErrorKind::Stopped);
        Ok(())
    });
}

#[test]
fn a_root_that_another_actor_stops_takes_no_more_entries() {
    with_each_mode(|builder, _| {
        let stopper = "start: (root) => { root.stop(); ({}) }";
        let mut engine = builder.app_module("app:stopper", stopper).on_error(OnError::Continue).build()?;
        let wait = engine.eval(r#"Actor.spawn("app:stopper", "start", Actor.current()).termination().value()"#);
        assert!(wait.unwrap_err().message().contains("stopped"));
        assert_eq!(engine.eval("1").unwrap_err().kind(), ErrorKind::Stopped);
        Ok(())
    });
}

#[test]
fn a_program_that_stops_does_not_wait_for_a_running_job() -> Result<()> {
    let mut engine = Reports::default().builder().threads(Threads::Pool(1)).build()?;
    let program =
        r#"(() => while(true) { }).parallel(); import("std:time").after(0.05).value(); Actor.current().stop()"#;
    engine.run_source("program", program)?;
    assert_eq!(engine.eval("1").unwrap_err().kind(), ErrorKind::Stopped);
    Ok(())
}

#[test]
fn selectors_of_any_length_arrive_whole() -> Result<()> {
    let selectors = ["a", "größe", "fifteenLetters_", "sixteenLetters__", "aSelectorThatIsFarLongerThanMost"];
    let methods = selectors.map(|selector| format!("{selector}: () => \"{selector}\"")).join("; ");
    let builder = Reports::default().builder().threads(Threads::Inline);
    let mut engine = builder.app_module("app:names", format!("start: () => ({{ {methods} }})")).build()?;
    let ask: protos::Function =
        engine.eval_as(r#"actor: Actor.spawn("app:names", "start"); (selector) => actor.request(selector).value()"#)?;
    for selector in selectors.into_iter().flat_map(|selector| [selector; 2]) {
        assert_eq!(engine.call::<&str>(&ask, (selector,))?, selector);
    }
    Ok(())
}

#[test]
fn a_service_takes_messages_until_it_stops_or_fails() {
    const PROGRAM: &str = r#"
        helper: Actor.spawn("app:helper", "start")
        serve: () => {
            helper.send("flood", Actor.current(), 3)
            service: { echo: (n) => { print(n); if(n == 1) { ENDING } } }
            service
        }"#;
    for (ending, lines, failure) in
        [("Actor.current().stop()", 2, None), ("nowhere", 2, Some("SlotNotFound")), ("null", 3, None)]
    {
        with_each_mode(|builder, reports| {
            let (folder, writes) = (tempfile::tempdir().unwrap(), Writes::default());
            let path = folder.path().join("main.protos");
            std::fs::write(&path, PROGRAM.replace("ENDING", ending)).unwrap();
            let outcome = builder.output(writes.clone()).build()?.serve_file(path, "serve");
            assert_eq!(outcome.err().map(|error| error.prototype()), failure.map(Some));
            assert_eq!((writes.0.lock().unwrap().len(), reports.take().len()), (lines, 0));
            Ok(())
        });
    }
}

#[test]
fn process_reaches_an_actor_but_no_job() {
    with_each_mode(|builder, _| {
        let reader = "start: (process) => ({ read: () => process.args()[0] })";
        let script = r#"reader: Actor.spawn("app:reader", "start", process)
            argument: reader.request("read").value()
            refused: NonParallelValue.handle(() => (() => 1).parallel(process), (error) => true)
            argument == "easy" && refused"#;
        assert!(builder.args(["easy"]).app_module("app:reader", reader).build()?.eval_as::<bool>(script)?);
        Ok(())
    });
}

#[derive(Default)]
struct Constants;

#[protos_module("fixed:constants")]
impl Constants {
    const LEVELS: i64 = 3;
}

#[test]
fn a_providers_module_stays_in_its_actor() {
    with_each_mode(|builder, _| {
        let mut engine = builder.build()?;
        engine.register_provider::<Constants>()?;
        let script = r#"fixed: import("fixed:constants")
            NonTransferableValue.handle(() => helper.send("echo", fixed), (e) => fixed.LEVELS)"#;
        assert_eq!(engine.eval_as::<i64>(format!("{SPAWN}; {script}"))?, 3);
        Ok(())
    });
}

/// Takes a while over each write, and counts its beginning and its end.
struct SlowWriter(Arc<AtomicI64>);

impl Write for SlowWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.fetch_add(1, Ordering::SeqCst);
        thread::sleep(std::time::Duration::from_millis(200));
        self.0.fetch_add(1, Ordering::SeqCst);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct Progress(Arc<AtomicI64>);

#[protos_module("progress:write")]
impl Progress {
    fn steps(&self) -> i64 {
        self.0.load(Ordering::SeqCst)
    }
}

#[test]
fn a_program_waits_for_the_committed_write_of_a_stopped_actor() {
    with_each_mode(|builder, _| {
        let steps = Arc::new(AtomicI64::new(0));
        let writer = r#"start: (process) => { process.stdout().write(Encoding.UTF8.encode("last words")); ({}) }"#;
        let mut engine = builder.stdout(SlowWriter(steps.clone())).app_module("app:writer", writer).build()?;
        let shared = steps.clone();
        engine.register_provider_with(move |_| Progress(shared.clone()))?;
        let program = r#"writer: Actor.spawn("app:writer", "start", process)
            while(import("progress:write").steps() == 0) { import("std:time").nextFrame().value() }
            writer.stop()
            writer.termination().value()"#;
        engine.run_source("program", program)?;
        assert_eq!(steps.load(Ordering::SeqCst), 2);
        Ok(())
    });
}
