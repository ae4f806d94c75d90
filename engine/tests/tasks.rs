//! Tasks as a host sees them: `spawn`, `tick`, script time, reports, and entries that wait.

use std::sync::{Arc, Mutex};

use protos::{Builder, Engine, ErrorKind, Function, OnError, Stress, Task, Threads};

const IMPORTS: &str = r#"Time: import("std:time"); Tasks: import("std:tasks")"#;

struct Host {
    engine: Engine,
    reports: Arc<Mutex<Vec<String>>>,
}

impl Host {
    fn new(builder: Builder) -> Host {
        let reports = Arc::new(Mutex::new(Vec::new()));
        let sink = reports.clone();
        let builder = builder.on_task_error(move |error| sink.lock().unwrap().push(error.to_string()));
        Host { engine: builder.build().unwrap(), reports }
    }

    fn function(&mut self, body: &str) -> Function {
        self.engine.eval_as(format!("{IMPORTS}\n() => {{ {body} }}")).unwrap()
    }

    fn spawn(&mut self, body: &str) -> Task {
        let function = self.function(body);
        self.engine.spawn(&function, ()).unwrap()
    }

    /// How many ticks of `dt` the task takes, and what `print` would show of its result.
    fn finish(&mut self, body: &str, dt: f64) -> (usize, String) {
        let task = self.spawn(&format!(r#"import("std:text/string").of((() => {{ {body} }})())"#));
        let ticks =
            (1..1000).find(|_| self.engine.tick(dt).map(|()| task.is_finished()).unwrap()).expect("it never ends");
        (ticks, self.engine.convert(task.outcome().unwrap().unwrap()).unwrap())
    }

    fn tick(&mut self) -> Vec<String> {
        self.engine.tick(0.1).unwrap();
        std::mem::take(&mut self.reports.lock().unwrap())
    }
}

fn each_host(test: impl Fn(Host)) {
    test(Host::new(Engine::builder()));
    test(Host::new(Engine::builder().collector_stress(Stress::Full)));
    test(Host::new(Engine::builder().collector_stress(Stress::Incremental)));
}

#[test]
fn script_time_moves_only_with_ticks() {
    each_host(|mut host| {
        assert_eq!(
            host.finish("[Time.now(), Time.nextFrame().value(), Time.now()]", 0.25),
            (2, "[0.25, 0.25, 0.5]".into())
        );
        assert_eq!(host.finish("Time.after(1).value()", 1.0 / 60.0), (61, "null".into()));
        assert_eq!(host.finish("Time.after(0).value(); Time.after(-1).value()", 0.0).0, 3);
        // The delay counts from `after`, not from `value`.
        assert_eq!(host.finish("early: Time.after(1 / 2); Time.after(1).value(); early.value()", 0.5).0, 3);
        assert_eq!(host.engine.tick(f64::NAN).unwrap_err().kind(), ErrorKind::Usage);
        assert_eq!(host.engine.tick(-1.0).unwrap_err().kind(), ErrorKind::Usage);
    });
}

#[test]
fn timers_that_are_due_together_fire_by_deadline() {
    let body = r#"order: ""
        waits: [[3, "c"], [1, "a"], [2, "b"], [1, "A"]]
        for(wait in waits) { Time.after(wait[0]).then((_) => { order = order + wait[1] }) }
        Time.after(4).value()
        order"#;
    each_host(|mut host| assert_eq!(host.finish(body, 10.0), (2, "aAbc".into())));
}

#[test]
fn a_timeout_takes_whichever_comes_first() {
    each_host(|mut host| {
        assert_eq!(host.finish("Time.timeout(Time.nextFrame(), 5).value()", 1.0), (2, "1.0".into()));
        let late =
            "slow: Time.after(5); [Time.TimedOut.handle(() => Time.timeout(slow, 2).value(), (e) => 0), slow.value()]";
        assert_eq!(host.finish(late, 1.0), (6, "[0, null]".into()));
    });
}

#[test]
fn a_task_takes_arguments_and_outlives_its_handle() {
    each_host(|mut host| {
        host.engine
            .eval(format!("{IMPORTS}; total: 0; add: (n) => {{ Time.nextFrame().value(); total = total + n }}"))
            .unwrap();
        let add: Function = host.engine.bindings().get("add").unwrap();
        drop(host.engine.spawn(&add, (2,)).unwrap());
        let task = host.engine.spawn(&add, (3,)).unwrap();
        host.tick();
        assert!(task.outcome().is_none());
        host.tick();
        assert_eq!(smol::block_on(task).unwrap().as_i64(), Some(5));
    });
}

#[test]
fn a_handle_cancels_and_learns_of_its_engine_ending() {
    each_host(|mut host| {
        let (cancelled, orphaned) = (host.spawn("Time.after(9).value()"), host.spawn("Time.after(9).value()"));
        host.tick();
        cancelled.cancel();
        host.tick();
        assert_eq!(cancelled.outcome().unwrap().unwrap_err().kind(), ErrorKind::Cancelled);
        drop(host);
        orphaned.cancel();
        assert_eq!(smol::block_on(orphaned).unwrap_err().kind(), ErrorKind::Stopped);
    });
}

#[test]
fn a_failure_that_nobody_asks_about_is_reported_a_frame_later() {
    each_host(|mut host| {
        host.spawn("speeed");
        host.spawn("(() => heigth).future().then((x) => x); null");
        assert_eq!(host.tick(), [""; 0]);
        let reports = host.tick();
        assert_eq!(reports.len(), 2, "{reports:?}");
        assert!(reports[0].contains("`speeed`") && reports[0].contains("<eval>:2:9"), "{reports:?}");
        assert!(reports[1].contains("`heigth`"), "{reports:?}");
        assert_eq!(host.tick(), [""; 0]);
    });
}

#[test]
fn a_failure_that_is_asked_about_in_time_is_not() {
    each_host(|mut host| {
        let task = host.spawn("fail()");
        host.spawn("child: fail.future(); Time.nextFrame().value(); Error.handle(() => child.value(), (e) => 0)");
        host.tick();
        assert_eq!(task.outcome().unwrap().unwrap_err().kind(), ErrorKind::Runtime);
        assert_eq!([host.tick(), host.tick()].concat(), [""; 0]);
    });
}

#[test]
fn dropping_the_engine_reports_the_rest() {
    each_host(|mut host| {
        host.spawn("speeed");
        host.tick();
        drop(host.engine);
        assert_eq!(host.reports.lock().unwrap().len(), 1);
    });
}

#[test]
fn a_limit_ends_only_its_own_task() {
    let mut host = Host::new(Engine::builder().max_call_depth(100));
    let runaway = host.spawn("Time.nextFrame().value(); f: () => f(); Error.handle(f, (e) => 0)");
    let deep = "f: (n) => if(n == 0) { Time.after(0.3).value(); 0 } else { 1 + f(n - 1) }; f(90)";
    let others = [host.spawn(deep), host.spawn(deep)];
    (0..4).for_each(|_| drop(host.tick()));
    assert_eq!(runaway.outcome().unwrap().unwrap_err().kind(), ErrorKind::Limit);
    assert_eq!(others.map(|task| task.outcome().unwrap().unwrap().as_i64()), [Some(90); 2]);
}

#[test]
fn an_entry_never_waits_for_a_task_or_a_tick() {
    for stress in [Stress::Full, Stress::Incremental] {
        let mut host = Host::new(Engine::builder().on_error(OnError::Continue).collector_stress(stress));
        for wait in ["Time.nextFrame()", "Time.after(1)", "(() => 1).future()", "Tasks.Promise().future()"] {
            let function = host.function(&format!("{wait}.value()"));
            let error = host.engine.call::<()>(&function, ()).unwrap_err();
            assert!(error.message().contains("`spawn`") && error.position().is_some(), "{error}");
            let handled = format!("{IMPORTS}; own: [7]; Error.handle(() => {wait}.value(), (e) => own[0])");
            assert_eq!(host.engine.eval_as::<i64>(handled).unwrap(), 7);
        }
    }
}

#[test]
fn long_chains_need_no_rust_stack() {
    let program = format!(
        "{IMPORTS}
        start: Tasks.Promise()
        (chained, raced): [start.future(), start.future()]
        for(i, 0, 30000) {{ chained = chained.then((n) => n + 1); raced = Tasks.first(raced) }}
        nest: (n) => if(n == 0) {{ 1 }} else {{ (() => nest(n - 1)).future() }}
        start.resolve(0)
        chained.value() + raced.value() + nest(30000).value()"
    );
    let run = move || Engine::new().run_source("chains", program).unwrap().as_i64();
    assert_eq!(std::thread::Builder::new().stack_size(256 << 10).spawn(run).unwrap().join().unwrap(), Some(30_001));
}

#[test]
fn what_nobody_waits_for_is_freed() {
    let mut host = Host::new(Engine::builder().max_memory(2 << 20));
    let body = "forever: Tasks.Promise().future(); scope: Tasks.Scope()
        for(frame, 0, 300) {
            for(i, 0, 100) {
                Time.after(1e9)
                Time.timeout(Time.nextFrame(), 1e9)
                Tasks.first(forever, Time.nextFrame())
                scope.start(() => i)
            }
            Time.nextFrame().value()
        }";
    assert_eq!(host.finish(body, 0.01).0, 301);
}

#[test]
fn a_failure_is_reported_once_through_whatever_passes_it_on() {
    each_host(|mut host| {
        for relay in ["Future.all(f)", "Tasks.first(f)", "Time.timeout(f, 9)"] {
            for rest in ["", ".then((x) => x)"] {
                host.spawn(&format!("f: (() => speeed).future(); {relay}{rest}; null"));
                let reports = [host.tick(), host.tick()].concat();
                assert!(reports.len() == 1 && reports[0].contains("<eval>:2:19"), "{relay}{rest}: {reports:?}");
            }
            host.spawn(&format!("f: (() => speeed).future(); Error.handle(() => {relay}.value(), (e) => 0)"));
            assert_eq!([host.tick(), host.tick()].concat(), [""; 0]);
        }
        host.spawn("Time.timeout(Tasks.Promise().future(), 0).then((x) => x); null");
        let reports = [host.tick(), host.tick(), host.tick()].concat();
        assert!(reports.len() == 1 && reports[0].contains("the time ran out"), "{reports:?}");
    });
}

#[test]
fn a_child_that_is_slow_to_end_does_not_hide_its_owners_failure() {
    let mut host = Host::new(Engine::builder());
    let slow = "(() => Time.after(9).value()).ensure(() => Time.after(9).value())";
    host.spawn(&format!("(() => {{ (() => {slow}).future(); Time.nextFrame().value(); speeed }}).future(); null"));
    assert_eq!([host.tick(), host.tick(), host.tick()].concat().len(), 1);
}

#[test]
fn an_error_that_an_entry_recovered_from_cancels_no_children() {
    each_host(|mut host| {
        let task =
            host.spawn("child: (() => Time.after(0.3).value()).future(); Time.nextFrame().value(); child.value()");
        host.tick();
        host.engine.eval("recover: () => { (() => speeed).ensure(() => ^1) }; recover()").unwrap();
        (0..4).for_each(|_| drop(host.tick()));
        task.outcome().unwrap().unwrap();
    });
}

#[test]
fn a_timer_that_is_due_cannot_be_cancelled() {
    let mut host = Host::new(Engine::builder());
    assert_eq!(host.finish("t: Time.after(1); Time.after(2).value(); t.cancel().value()", 1.0).1, "null");
}

#[test]
fn work_in_flight_does_not_keep_an_entry_waiting_for_a_task_or_a_tick() {
    let (done, is_done) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let mut host = Host::new(Engine::builder().on_error(OnError::Continue).threads(Threads::Pool(1)));
        host.engine.eval("(() => while(true) { null }).parallel()").unwrap();
        let waits = ["Time.nextFrame()", "[Time.nextFrame()][0]", "Time.after(1)", "(() => 1).future()"];
        done.send(waits.map(|wait| host.engine.eval(format!("{IMPORTS}; {wait}.value()")).unwrap_err())).unwrap();
    });
    for error in is_done.recv_timeout(std::time::Duration::from_secs(20)).expect("the host hangs") {
        assert!(error.message().contains("`spawn`"), "{error}");
    }
}

/// The reports of an Actor that is sent one message, whose handler is `body`.
fn reports_of_handler(body: &str) -> Vec<String> {
    let actor = format!("{IMPORTS}\nopen: () => {{ actor: {{ run: () => {{ {body} }} }}; actor }}");
    let mut host = Host::new(Engine::builder().threads(Threads::Inline).app_module("app:actor", actor));
    host.engine.eval(r#"Actor.spawn("app:actor", "open").send("run")"#).unwrap();
    (0..4).flat_map(|_| host.tick()).collect()
}

#[test]
fn a_child_that_is_slow_to_end_does_not_hide_a_handlers_failure() {
    let slow = "(() => Time.after(9).value()).ensure(() => Time.after(9).value())";
    let reports = reports_of_handler(&format!("(() => {slow}).future(); Time.nextFrame().value(); speeed"));
    assert!(reports.len() == 1 && reports[0].contains("`speeed`"), "{reports:?}");
}

#[test]
fn no_task_starts_once_its_actor_is_stopped() {
    let body = "(() => speeed).future(); Actor.current().stop(); Time.after(9).value()";
    assert_eq!(reports_of_handler(body), [""; 0]);
}
