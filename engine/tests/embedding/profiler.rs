//! The profiler, on scripts whose time is a native's sleep, so that a busy machine changes nothing.

use std::thread;
use std::time::Duration;

use protos::{Context, Engine, Function, JitStress, Profile, Profiler, Result, Threads, protos_module};

use crate::support::with_each_builder;

const NAP: Duration = Duration::from_millis(40);

#[derive(Default)]
struct Slow;

#[protos_module("slow:work")]
impl Slow {
    fn nap() {
        thread::sleep(NAP);
    }

    fn call_back(cx: &mut Context, function: Function) -> Result<()> {
        cx.call(&function, ())
    }
}

fn start(builder: protos::Builder, text: &str) -> Result<Engine> {
    let mut engine = builder.build()?;
    engine.register_provider::<Slow>()?;
    engine.eval(format!("Work: import('slow:work')\n{text}"))?;
    Ok(engine)
}

/// The stacks that have at least half a nap, by their functions' names.
fn napping_stacks(profile: &Profile) -> Vec<String> {
    let stack = |line: &str| {
        let (frames, microseconds) = line.rsplit_once(' ').unwrap();
        let names: Vec<_> = frames.split(';').map(|frame| frame.split_once(" (").unwrap().0).collect();
        (microseconds.parse::<u128>().unwrap() >= NAP.as_micros() / 2).then(|| names.join(";"))
    };
    profile.folded().lines().filter_map(stack).collect()
}

#[track_caller]
fn assert_naps(profile: &Profile, stacks: &[&str]) {
    let found = napping_stacks(profile);
    assert!(stacks.iter().all(|&stack| found.contains(&stack.into())), "{}", profile.folded());
}

#[test]
fn time_goes_to_the_function_that_spent_it() {
    let text = "
        idle: () => null
        leaf: () => Work.nap()
        before: () => { Work.nap(); idle() }
        labelled: (a: 1) => null
        beforeLabels: () => { Work.nap(); labelled(a: 2) }
        looping: (n) => { { Work.nap(); n = n - 1 } until(n == 0) }
        outer: () => Work.callBack(leaf)
        main: () => { leaf(); idle(); before(); beforeLabels(); looping(1); outer() }";
    with_each_builder(|builder| {
        let (mut engine, profiler) = (start(builder, text)?, Profiler::start()?);
        engine.profile(&profiler)?;
        let main: Function = engine.bindings().get("main")?;
        engine.call::<()>(&main, ())?;
        let profile = profiler.report();
        assert_naps(&profile, &["main;leaf", "main;before", "main;beforeLabels", "main;looping", "main;outer;leaf"]);
        let main = profile.functions().iter().find(|function| function.name == "main").unwrap();
        assert_eq!((main.total, main.position.line), (profile.total(), 10));
        assert_eq!(profile.functions().iter().map(|function| function.own).sum::<Duration>(), profile.total());
        Ok(())
    });
}

#[test]
fn a_task_is_charged_for_its_turns_but_not_for_the_time_between() -> Result<()> {
    let text = "think: () => while(true) { Work.nap(); import('std:time').nextFrame().value() }
                waiter: () => while(true) { import('std:time').nextFrame().value() }";
    let (mut engine, profiler) = (start(Engine::builder(), text)?, Profiler::start()?);
    engine.profile(&profiler)?;
    for name in ["waiter", "think"] {
        let function: Function = engine.bindings().get(name)?;
        engine.spawn(&function, ())?;
    }
    engine.tick(0.1)?;
    assert_naps(&profiler.report(), &["think"]);
    let started = std::time::Instant::now();
    thread::sleep(8 * NAP);
    engine.tick(0.1)?;
    assert!(profiler.report().total() < started.elapsed() - 2 * NAP);
    Ok(())
}

#[test]
fn it_sees_into_code_that_was_compiled_and_stops_when_dropped() -> Result<()> {
    let text = "leaf: (naps) => if(naps) { Work.nap() }; main: (last) => for(i, 0, 200) { leaf(i == last) }; main(9)";
    let mut engine = start(Engine::builder().jit_stress(JitStress::Eager), text)?;
    let main: Function = engine.bindings().get("main")?;
    for _ in 0..2 {
        (0..10).try_for_each(|_| engine.call::<()>(&main, (-1,)))?;
        let profiler = Profiler::start()?;
        engine.profile(&profiler)?;
        engine.call::<()>(&main, (150,))?;
        assert_naps(&profiler.report(), &["main;leaf"]);
    }
    Ok(())
}

#[test]
fn actors_are_followed() -> Result<()> {
    let actor = "open: () => this; work: () => import('slow:work').nap()";
    let mut engine = start(Engine::builder().threads(Threads::Pool(1)).app_module("app:actor", actor), "")?;
    let profiler = Profiler::start()?;
    engine.profile(&profiler)?;
    engine.eval("Actor.spawn('app:actor', 'open').request('work').value()")?;
    assert_naps(&profiler.report(), &["work"]);
    Ok(())
}

#[test]
fn limits_hold_meanwhile() -> Result<()> {
    let limited =
        [Engine::builder().time_limit(NAP), Engine::builder().fuel(9999), Engine::builder().max_memory(1 << 20)];
    for (builder, step) in limited.into_iter().zip(["", "", "x = [x]"]) {
        let (mut engine, profiler) = (builder.build()?, Profiler::start()?);
        engine.profile(&profiler)?;
        let error = engine.eval(format!("x: 0; while(true) {{ {step} }}")).unwrap_err();
        assert_eq!(error.kind(), protos::ErrorKind::Limit);
    }
    Ok(())
}
