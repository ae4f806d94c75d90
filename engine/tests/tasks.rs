//! Tasks as a host sees them: `spawn`, `tick`, script time, reports, and entries that wait.

mod printed;

use std::sync::mpsc::RecvTimeoutError;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use printed::Printed;
use protos::{Builder, Context, Engine, ErrorKind, Function, OnError, Stress, Task, Threads, protos_module};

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

/// Runs `test` on a thread, so that a host that hangs fails it.
fn without_hanging(test: impl FnOnce() + Send + 'static) {
    let (done, is_done) = std::sync::mpsc::channel::<()>();
    let thread = std::thread::spawn(move || {
        let _done = done;
        test();
    });
    assert!(is_done.recv_timeout(Duration::from_secs(60)) != Err(RecvTimeoutError::Timeout), "the host hangs");
    thread.join().unwrap();
}

const SLEEPER: &str = r#"
    Time: import("std:time")
    open: () => ({
        nap: () => Time.after(1).value()
        ask: (other) => other.request("nap").value()
        hang: () => import("std:tasks").Promise().future().value()
        spin: () => Actor.current().send("spin")
    })
    late: () => { Time.nextFrame().value(); open() }"#;

/// A host with an `accept` that never ends, and a function that waits for what its argument makes of that.
fn host_with_listener(builder: Builder) -> (Host, Function) {
    let builder = builder.on_error(OnError::Continue).allow_network().app_module("app:sleeper", SLEEPER);
    let mut host = Host::new(builder);
    let script = r#"loopback: import("std:network/ip_addresses").IpAddress.construct(4, 0x7f000001)
        never: network.listenTcp(4, loopback, null).value().accept()
        (wait) => wait(never).value()"#;
    let waiter = host.engine.eval_as(script).unwrap();
    (host, waiter)
}

#[track_caller]
fn assert_refused(host: &mut Host, waiter: &Function, wait: &str) {
    println!("waiting for {wait}");
    let prelude = r#"sleeper: (binding) => Actor.spawn("app:sleeper", binding); task: () => (() => 1).future()"#;
    let function: Function = host.engine.eval_as(format!("{IMPORTS}; {prelude}; (never) => {{ {wait} }}")).unwrap();
    let error = host.engine.call::<()>(waiter, (function,)).unwrap_err();
    assert!(error.message().contains("`spawn`"), "{wait}: {error}");
}

#[test]
fn work_in_flight_does_not_keep_an_entry_waiting_for_a_task_or_a_tick() {
    let waits = [
        "Time.nextFrame()",
        "Time.after(1)",
        "task()",
        "never.then((x) => x)",
        "Tasks.Promise().future()",
        "p: Tasks.Promise(); p.resolve(task()); p.future()",
        "p: Tasks.Promise(); p.resolve(p.future()); p.future()",
        "Future.all(task(), never)",
        "Future.all(Future.all(), Time.nextFrame())",
        "Tasks.first(task(), Time.after(1), Tasks.Promise().future())",
        "Time.timeout(Tasks.Promise().future(), 9)",
        "TextReader({ read: (max) => task() }, Encoding.UTF8).readLine()",
        "TextReader({ read: (max) => Time.nextFrame().value() }, Encoding.UTF8).readLine()",
        "TextWriter({ write: (bytes) => task() }, Encoding.UTF8).writeLine(\"a\")",
        "TextWriter.owning({ write: (bytes) => task(); close: () => task() }, Encoding.UTF8).close()",
        "sleeper(\"open\").request(\"nap\")",
        "sleeper(\"open\").request(\"ask\", sleeper(\"open\"))",
        "sleeper(\"late\").request(\"hang\")",
    ];
    without_hanging(move || {
        for (threads, stress) in [(Threads::Inline, Stress::Incremental), (Threads::Pool(2), Stress::Full)] {
            let (mut host, waiter) = host_with_listener(Engine::builder().threads(threads).collector_stress(stress));
            assert_refused(&mut host, &waiter, r#"sleeper("open").request("hang")"#);
            host.engine.eval(r#"Actor.spawn("app:sleeper", "open").send("spin")"#).unwrap();
            waits.iter().for_each(|wait| assert_refused(&mut host, &waiter, wait));
        }
    });
}

#[test]
fn an_entrys_wait_with_a_timeout_ends_though_no_time_passes() {
    without_hanging(|| {
        let (mut host, waiter) = host_with_listener(Engine::builder());
        assert_refused(&mut host, &waiter, "Time.timeout(never, 0.01)");
    });
}

#[test]
fn an_entry_waits_for_work_that_races_a_task_or_a_timer() {
    each_host(|mut host| {
        let job = "(() => 7).parallel()";
        for wait in [
            format!("Time.timeout({job}, 60)"),
            format!("Tasks.first((() => 1).future(), Tasks.Promise().future(), {job})"),
            format!("p: Tasks.Promise(); p.resolve({job}); p.future()"),
        ] {
            assert_eq!(host.engine.eval_as::<i64>(format!("{IMPORTS}; {wait}.value()")).unwrap(), 7);
        }
    });
}

#[test]
fn a_failure_is_reported_if_its_waiter_has_given_up() {
    each_host(|mut host| {
        for wait in [
            "Time.TimedOut.handle(() => Time.timeout(f, 0).value(), (e) => 0)",
            "Tasks.first(f, Time.nextFrame()).value()",
            "Tasks.first(Future.all(), f).value()",
            "Future.all(Time.after(9), f).cancel()",
            "waiter: (() => f.value()).future(); Time.nextFrame().value(); waiter.cancel()",
            "waiter: (() => f).future(); Time.nextFrame().value(); waiter.cancel()",
            "f.then((x) => x).cancel()",
            // This one is cancelled after the failure has woken it.
            "others: [(() => f.value()).future()]; Time.after(0.3).then((_) => others[0].cancel())",
        ] {
            host.spawn(&format!("due: Time.after(0.3); f: due.then((_) => speeed); {wait}; null"));
            let reports: Vec<_> = (0..6).flat_map(|_| host.tick()).collect();
            assert!(reports.len() == 1 && reports[0].contains("`speeed`"), "{wait}: {reports:?}");
        }
        let patient = "Future.all(Time.after(0.4), (() => speeed).future())";
        host.spawn(&format!("Error.handle(() => {patient}.value(), (e) => 0)"));
        assert_eq!((0..7).flat_map(|_| host.tick()).count(), 0);
    });
}

#[test]
fn a_hosts_task_is_reported_once_without_waiting_for_its_children() {
    each_host(|mut host| {
        let slow = "(() => Time.after(9).value()).ensure(() => Time.after(0.5).value())";
        let failing = format!("(() => {slow}).future(); Time.nextFrame().value(); speeed");
        let task = host.spawn(&failing);
        assert_eq!(((0..3).flat_map(|_| host.tick()).count(), task.is_finished()), (1, false));
        assert_eq!(((0..9).flat_map(|_| host.tick()).count(), task.is_finished()), (0, true));

        // A script that is waiting for it will hear.
        host.spawn(&format!("Error.handle(() => (() => {{ {failing} }}).future().value(), (e) => 0)"));
        assert_eq!((0..12).flat_map(|_| host.tick()).count(), 0);
    });
}

#[test]
fn a_tick_ends_though_tasks_and_actors_keep_each_other_busy() {
    without_hanging(|| {
        let mut host = Host::new(Engine::builder().threads(Threads::Inline).app_module("app:sleeper", SLEEPER));
        host.spawn("while(true) { (() => 1).future().value() }");
        host.spawn(r#"Actor.spawn("app:sleeper", "open").send("spin")"#);
        host.spawn("speeed");
        assert_eq!(host.finish("Time.nextFrame().value(); Time.after(1).value()", 1.0).0, 3);
        assert_eq!(host.reports.lock().unwrap().len(), 1);
    });
}

#[test]
fn a_tick_wakes_every_task_of_a_crowd() {
    let mut engine = Engine::new();
    let script = format!(
        "{IMPORTS}; wakes: 0
        for(i, 0, 150000) {{ (() => while(true) {{ Time.nextFrame().value(); wakes = wakes + 1 }}).future() }}"
    );
    engine.eval(script).unwrap();
    (0..3).for_each(|_| engine.tick(0.1).unwrap());
    assert_eq!(engine.bindings().get::<i64>("wakes").unwrap(), 300_000);
}

#[test]
fn tasks_that_leave_a_frames_wait_wake_once() {
    let body = "log: \"\"
        wait: (name) => { Time.nextFrame().value(); log = log + name }
        tasks: [\"a\", \"b\", \"c\", \"d\"]
        for(i, 0, 4) { name: tasks[i]; tasks[i] = (() => (() => wait(name)).ensure(() => wait(\".\"))).future() }
        (() => 0).future().value()
        tasks[1].cancel()
        for(i, 0, 50) { brief: (() => wait(\"!\")).future(); (() => 0).future().value(); brief.cancel() }
        Time.nextFrame().value()
        Time.after(2).value()
        log";
    each_host(|mut host| {
        let log = host.finish(body, 1.0).1;
        assert_eq!((&log.replace('.', "")[..], log.len()), ("acd", 7));
    });
}

#[test]
fn a_suspended_stack_gives_back_what_it_no_longer_needs() {
    let mut host = Host::new(Engine::builder());
    let deep = "f: (n) => if(n == 0) { 0 } else { 1 + f(n - 1) }";
    let body = format!("{deep}; a: f(500); Time.nextFrame().value(); [a, f(500), [Time.nextFrame().value(), a][1]]");
    let function = host.function(&body);
    let tasks: Vec<_> = (0..200).map(|_| host.engine.spawn(&function, ()).unwrap()).collect();
    for _ in 0..2 {
        host.tick();
        host.engine.collect_for(Duration::MAX);
        assert!(host.engine.memory_used() < 200 * 2000, "{}", host.engine.memory_used());
    }
    host.tick();
    assert_eq!(host.engine.convert::<Vec<i64>>(tasks[0].outcome().unwrap().unwrap()).unwrap(), [500; 3]);
}

#[test]
fn a_root_that_stops_itself_unwinds_its_tasks_as_that_entry_ends() {
    for stress in [Stress::Full, Stress::Incremental] {
        for (ending, answer) in [("[7]", Some(vec![7])), ("(() => 1).parallel().value()", None)] {
            let printed = Printed::default();
            let mut host = Host::new(Engine::builder().output(printed.clone()).collector_stress(stress));
            host.spawn(r#"(() => Time.after(9).value()).ensure(() => print("task"))"#);
            host.tick();
            let script = format!(r#"Actor.current().stop(); (() => {ending}).ensure(() => print("entry"))"#);
            assert_eq!(host.engine.eval_as::<Vec<i64>>(script).ok(), answer);
            // A wait is abandoned, with its cleanups.
            assert_eq!(printed.text(), if answer.is_some() { "entry\ntask\n" } else { "task\n" });
            assert!(host.engine.bindings().names().is_empty());
            assert_eq!(host.engine.eval("1").unwrap_err().kind(), ErrorKind::Stopped);
        }
    }
}

#[test]
fn a_stopped_root_takes_only_ticks_until_its_cleanups_end() {
    let mut host = Host::new(Engine::builder());
    let task = host.spawn("(() => Time.after(9).value()).ensure(() => Time.nextFrame().value())");
    host.tick();
    host.engine.eval("Actor.current().stop()").unwrap();
    assert_eq!(host.engine.eval("1").unwrap_err().kind(), ErrorKind::Stopped);
    assert!(!task.is_finished());
    host.tick();
    assert_eq!(task.outcome().unwrap().unwrap_err().kind(), ErrorKind::Cancelled);
    assert_eq!(host.engine.tick(0.1).unwrap_err().kind(), ErrorKind::Stopped);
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

#[test]
fn random_waits_and_cancels_lose_no_wake_up() {
    // Every task must end, and every wait for a frame must take exactly one.
    let body = r#"(plans) => {
        (gate, scope, ended): [Tasks.Promise(), Tasks.Scope(), 0]
        tasks: import("std:collections/list")()
        pause: (kind) => {
            if(kind == 0) { start: Time.now(); Time.nextFrame().value(); if(Time.now() != start + 1) { fail() } }
            if(kind == 1) { Time.after(2).value() }
            if(kind == 2) { Tasks.first(gate.future(), Time.after(3)).value() }
            if(kind == 3) { Future.all(Time.nextFrame(), (() => pause(0)).future()).value() }
            if(kind == 4) { Time.timeout(Time.nextFrame(), 9).then((dt) => pause(0)).value() }
            if(kind > 4) { tasks[kind % tasks.size()].cancel() }
        }
        plans.each((plan) => tasks.add(scope.start(() => {
            (() => plan.each(pause)).ensure(() => (() => pause(plan.size() % 5)).ensure(() => { ended = ended + 1 }))
        })))
        Time.after(4).value()
        gate.resolve(null)
        tasks.each((task) => Cancelled.handle(() => task.value(), (error) => null))
        ended
    }"#;
    for seed in 0..12 {
        each_host(|mut host| {
            let mut random = fastrand::Rng::with_seed(seed);
            // A task that cancels in its first turn might cancel one that has not reached its `ensure`.
            let step =
                |random: &mut fastrand::Rng| if random.u8(..5) == 0 { random.i64(5..99) } else { random.i64(0..5) };
            let plans: Vec<Vec<i64>> = (0..25)
                .map(|_| {
                    std::iter::once(random.i64(0..5)).chain((0..random.u8(..6)).map(|_| step(&mut random))).collect()
                })
                .collect();
            let play: Function = host.engine.eval_as(format!("{IMPORTS}\n{body}")).unwrap();
            let task = host.engine.spawn(&play, (plans,)).unwrap();
            (0..40).for_each(|_| host.engine.tick(1.0).unwrap());
            assert_eq!(task.outcome().expect("a task is stuck").unwrap().as_i64(), Some(25), "with seed {seed}");
        });
    }
}

#[derive(Default)]
struct Caller;

#[protos_module("test:caller")]
impl Caller {
    fn run(cx: &mut Context, callback: Function) -> protos::Result<()> {
        cx.call(&callback, ())
    }
}

#[test]
fn a_callback_cannot_wait_for_a_frame_even_in_a_task() {
    each_host(|mut host| {
        host.engine.register_provider::<Caller>().unwrap();
        host.spawn("while(true) { Time.nextFrame().value() }");
        let body = r#"refusals: 0
            wait: () => Time.nextFrame().value()
            for(i, 0, 3) { wait(); Error.handle(() => import("test:caller").run(wait), (e) => { refusals = refusals + 1 }) }
            refusals"#;
        assert_eq!(host.finish(body, 1.0), (4, "3".into()));
    });
}
