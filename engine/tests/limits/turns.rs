//! Time, fuel and the interrupter, for entries, tasks, ticks, Actors and jobs.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use protos::{Builder, Context, Engine, ErrorKind, OnError, Threads, protos_module};

use crate::host::{Host, TIERS, assert_passes, check_each, passes};

const FUEL: u64 = 100_000;

/// How to set it, and how an error names it.
type Limit = (fn(Builder) -> Builder, &'static str);

const LIMITS: [Limit; 2] = [
    (|builder| builder.fuel(FUEL), "`fuel`"),
    (|builder| builder.time_limit(Duration::from_millis(100)), "`time_limit`"),
];

fn check_endless(builder: impl Fn() -> Builder, limit: &str) {
    check_each("endless", |script| passes(Host::new(builder()).eval(script), limit));
}

#[test]
fn fuel_ends_every_endless_script() {
    check_endless(|| Host::builder().fuel(FUEL / 4), "`fuel`");
}

#[test]
fn time_ends_every_endless_script() {
    for tier in TIERS {
        check_endless(|| tier(Host::builder()).time_limit(Duration::from_millis(15)), "`time_limit`");
    }
}

#[test]
fn afterwards_the_engine_does_as_on_error_says() {
    for (limit, name) in LIMITS {
        let mut strict = limit(Engine::builder()).build().unwrap();
        assert_passes(strict.eval("while(true) { }"), name, "");
        assert_eq!(strict.eval("1").unwrap_err().kind(), ErrorKind::Stopped);

        let mut lenient = limit(Engine::builder()).on_error(OnError::Continue).build().unwrap();
        let object = lenient.new_object();
        let script = "key: { hash: () => while(true) { } }; m: %{}; cleaned: false
            spin: () => (() => m[key] = 1).ensure(() => cleaned = true); add: () => { m[1] = 2; m.size() }";
        lenient.eval(script).unwrap();
        let [spin, add] = ["spin", "add"].map(|name| lenient.bindings().get::<protos::Function>(name).unwrap());
        assert_passes(lenient.call::<()>(&spin, ()), name, script);
        lenient.define(&object, "text", "a".repeat(1 << 20)).unwrap();
        assert!(!lenient.bindings().get::<bool>("cleaned").unwrap());
        assert_eq!(lenient.call::<i64>(&add, ()).unwrap(), 1);
    }
}

#[test]
fn a_task_that_passes_a_limit_fails_alone() {
    for (limit, name) in LIMITS {
        let mut host = Host::new(limit(Host::builder()).on_error(OnError::Stop));
        host.eval("spin: () => while(true) { }; answer: () => 42").unwrap();
        let [spin, answer] =
            ["spin", "answer"].map(|it| host.function(it)).map(|it| host.engine.spawn(it, ()).unwrap());
        host.engine.tick(0.1).unwrap();
        assert_passes(spin.outcome().unwrap(), name, "spin");
        assert!(!answer.is_finished(), "the tick had spent its budget");
        host.engine.tick(0.1).unwrap();
        assert_eq!(host.engine.convert::<i64>(answer.outcome().unwrap().unwrap()).unwrap(), 42);
    }
}

#[test]
fn each_turn_has_the_whole_fuel_and_a_tick_stops_at_one_budget() {
    let mut host = Host::new(Host::builder().fuel(1000));
    host.eval("turns: 0; work: () => while(true) { for(i, 0, 300) { }; turns = turns + 1; Time.nextFrame().value() }")
        .unwrap();
    let work = host.function("work");
    let tasks: Vec<_> = (0..10).map(|_| host.engine.spawn(&work, ()).unwrap()).collect();
    for ticks in 1..=20 {
        host.engine.tick(0.1).unwrap();
        assert_eq!(host.number("turns"), 4 * ticks);
    }
    assert!(tasks.iter().all(|task| !task.is_finished()));
}

#[test]
fn tasks_that_start_tasks_cannot_hold_a_tick() {
    for (limit, _) in LIMITS {
        let mut host = Host::new(limit(Host::builder()));
        let script = "scope: Tasks.Scope(); turns: 0
            spin: () => { turns = turns + 1; scope.start(spin); scope.start(spin); while(true) { } }; scope.start(spin)";
        host.eval(script).unwrap();
        for ticks in 1..=3 {
            host.engine.tick(0.1).unwrap();
            assert_eq!(host.number("turns"), ticks);
        }
    }
}

#[test]
fn a_busy_inline_actor_does_not_starve_the_others() {
    let mut host = Host::new(Host::builder().fuel(1000));
    let script = r#"spawn().send("bounce"); spawn().send("bounce"); other: spawn(); answers: 0
        ask: () => while(true) { other.request("count", 1).value(); answers = answers + 1 }; ask.future()"#;
    host.eval(script).unwrap();
    (0..40).for_each(|_| host.engine.tick(0.1).unwrap());
    assert!(host.number("answers") >= 5);
    assert_eq!(host.reports(), [""; 0]);
}

#[test]
fn an_entry_hears_that_an_actor_or_a_job_has_passed_a_limit() {
    for threads in [Threads::Inline, Threads::Pool(2)] {
        for (limit, name) in LIMITS {
            let mut host = Host::new(limit(Host::builder()).threads(threads));
            host.eval(r#"RequestOutcomeUncertain.handle(() => spawn().request("spin").value(), e => 0)"#).unwrap();
            assert!(host.reports()[0].contains(name), "{:?}", host.reports());
            let error = host.eval("(() => while(true) { }).parallel().value()").unwrap_err();
            assert!(error.kind() == ErrorKind::Runtime && error.message().contains(name), "{error}");
        }
    }
}

#[test]
fn an_entry_cannot_wait_for_ever_on_a_pool() {
    for (limit, name) in LIMITS {
        let mut host = Host::new(limit(Host::builder()).threads(Threads::Pool(2)));
        let script = r#"spawn().send("bounce"); spawn().request("ignore").value()"#;
        assert_passes(host.eval(script), name, script);
    }
}

#[test]
fn an_entry_keeps_its_count_across_waits() {
    let script = |passes| {
        format!(r#"a: spawn(); for(k, 0, 4) {{ for(i, 0, {passes}) {{ }}; a.request("count", 900).value() }}"#)
    };
    let mut host = Host::new(Host::builder().fuel(1000));
    host.eval(&script(200)).unwrap();
    assert_passes(host.eval(&script(300)), "`fuel`", "");
}

#[derive(Default)]
struct Slow;

#[protos_module("test:slow")]
impl Slow {
    async fn never() {
        std::future::pending().await
    }

    fn search(cx: &mut Context) -> protos::Result<()> {
        loop {
            cx.charge(10)?;
        }
    }

    fn ignore_failure(cx: &mut Context, callback: protos::Function) {
        _ = cx.call::<()>(callback, ());
    }
}

fn with_slow(builder: Builder) -> Host {
    let mut host = Host::new(builder);
    host.engine.register_provider::<Slow>().unwrap();
    host
}

#[test]
fn a_hosts_functions_are_held_to_the_limits() {
    for (limit, name) in LIMITS {
        for call in ["search()", "ignoreFailure(() => while(true) { })"] {
            let script = format!(r#"Error.handle(() => import("test:slow").{call}, e => 0)"#);
            assert_passes(with_slow(limit(Host::builder())).eval(&script), name, call);
        }
    }
    let (limit, name) = LIMITS[1];
    assert_passes(with_slow(limit(Host::builder())).eval(r#"import("test:slow").never().value()"#), name, "never");
}

#[test]
fn a_reloads_initializer_is_held_to_the_limits() {
    for (limit, name) in LIMITS {
        let mut engine = limit(Host::builder()).app_module("app:rules", "hp: 1").build().unwrap();
        let rules = engine.load("app:rules").unwrap();
        let report = engine.reload("app:rules", "hp: 2; speed: (() => while(true) { })()");
        assert!(!report.is_applied() && report.to_string().contains(name), "{report}");
        assert_eq!(engine.get::<i64>(&rules, "hp").unwrap(), 1);
        assert!(engine.reload("app:rules", "hp: (() => 3)()").is_applied());
    }
}

/// Interrupts `host` again and again, for as long as `run` lasts.
fn interrupted<T>(host: &mut Host, run: impl FnOnce(&mut Host) -> T) -> T {
    let (interrupter, (running, ended)) = (host.engine.interrupter(), mpsc::channel::<()>());
    let watchdog = thread::spawn(move || {
        while ended.recv_timeout(Duration::from_millis(20)) == Err(RecvTimeoutError::Timeout) {
            interrupter.interrupt();
        }
    });
    let outcome = run(host);
    drop(running);
    watchdog.join().unwrap();
    outcome
}

#[test]
fn the_interrupter_ends_an_entry_that_runs_or_waits() {
    for (tier, threads) in TIERS.into_iter().zip([Threads::Inline, Threads::Pool(1)]) {
        let mut host = with_slow(tier(Host::builder()).threads(threads));
        for script in [
            "while(true) { Error.handle(() => while(true) { }, e => 0) }",
            "while(true) { Ints.pow(3, 100000000) }",
            r#"import("test:slow").never().value()"#,
            r#"import("test:slow").search()"#,
            r#"spawn().request("spin").value()"#,
        ] {
            assert_passes(interrupted(&mut host, |host| host.eval(script)), "interrupted", script);
            assert_eq!(host.engine.eval_as::<i64>("n: 0; for(i, 0, 5000) { n = i }; n").unwrap(), 4999);
        }
        let program = r#"while(true) { import("std:time").nextFrame().value() }"#;
        assert_passes(interrupted(&mut host, |host| host.engine.run_source("main", program)), "interrupted", program);
    }
}

#[test]
fn the_interrupter_ends_a_task_and_its_tick() {
    let mut host = Host::new(Host::builder());
    host.eval("spin: () => while(true) { }; count: () => for(i, 0, 5000) { }").unwrap();
    let [spin, count] = ["spin", "count"].map(|it| host.function(it)).map(|it| host.engine.spawn(it, ()).unwrap());
    interrupted(&mut host, |host| host.engine.tick(0.1)).unwrap();
    assert_passes(spin.outcome().unwrap(), "interrupted", "spin");
    assert!(!count.is_finished());
    host.engine.tick(0.1).unwrap();
    count.outcome().unwrap().unwrap();
}

#[test]
fn an_interrupt_of_an_idle_or_dropped_engine_does_nothing() {
    let mut engine = Engine::new();
    let interrupter = engine.interrupter();
    interrupter.interrupt();
    engine.eval("for(i, 0, 5000) { }").unwrap();
    drop(engine);
    interrupter.interrupt();
}
