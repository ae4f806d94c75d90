//! When a Process begins and ends.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use protos::{Engine, ErrorKind, Function, Result, protos_module};

use crate::support::{assert_fails, with_each_builder};

/// Counts the script's calls. The count of its owners says whether the session is open.
struct Counter(Arc<AtomicUsize>);

#[protos_module("test:counter")]
impl Counter {
    fn bump(&self) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

fn count_calls(engine: &mut Engine) -> Result<Arc<AtomicUsize>> {
    let calls = Arc::new(AtomicUsize::new(0));
    let shared = Arc::downgrade(&calls);
    engine.register_provider_with(move |_| Counter(shared.upgrade().unwrap()))?;
    Ok(calls)
}

#[test]
fn nothing_starts_before_the_first_entry_that_parses() {
    with_each_builder(|builder| {
        let mut engine = builder.app_module("app:eager", r#"import("test:counter").bump()"#).build()?;
        let calls = count_calls(&mut engine)?;
        assert!(engine.bindings().names().is_empty());
        assert_fails(engine.eval(r#"import("app:eager"); ("#), ErrorKind::Syntax, "");
        assert!(engine.bindings().names().is_empty() && engine.session::<Counter>().is_none());

        engine.eval(r#"import("app:eager")"#)?;
        assert_eq!((engine.bindings().names(), calls.load(Ordering::Relaxed)), (vec!["process".to_owned()], 1));
        Ok(())
    });
}

#[test]
fn a_refused_argument_runs_nothing_and_harms_nothing() {
    with_each_builder(|builder| {
        let mut engine = builder.build()?;
        let calls = count_calls(&mut engine)?;
        let bump: Function = engine.eval_as(r#"(x) => import("test:counter").bump()"#)?;
        let foreign = Engine::new().eval("{}")?;
        assert!(engine.call::<()>(&bump, (foreign,)).is_err());
        assert_eq!(calls.load(Ordering::Relaxed), 0);
        engine.call::<()>(&bump, (1,))?;
        assert_eq!(calls.load(Ordering::Relaxed), 1);
        Ok(())
    });
}

#[test]
fn a_call_that_waits_answers_only_its_final_result() -> Result<()> {
    let mut engine = Engine::builder().stdin(&b"first\nsecond"[..]).build()?;
    let next: Function =
        engine.eval_as(r#"input: TextReader(process.stdin(), Encoding.UTF8); () => input.readLine().value() + "!""#)?;
    assert_eq!(engine.call::<&str>(&next, ())?, "first!");
    assert_eq!(engine.call::<&str>(&next, ())?, "second!");
    assert_fails(engine.call::<()>(&next, ()), ErrorKind::Runtime, "`+`");
    assert_fails(engine.call::<()>(&next, ()), ErrorKind::Stopped, "on_error");
    Ok(())
}

#[test]
fn dropping_an_engine_runs_no_script_and_ends_its_sessions() {
    with_each_builder(|builder| {
        let mut engine = builder.build()?;
        let calls = count_calls(&mut engine)?;
        engine.eval(
            r#"Counter: import("test:counter")
               wait: () => { Counter.bump(); import("std:time").after(1).value() }
               (() => wait.ensure(Counter.bump)).future()"#,
        )?;
        engine.tick(0.0)?;
        engine.eval(r#"import("test:counter").bump.future()"#)?;
        drop(engine);
        assert_eq!((calls.load(Ordering::Relaxed), Arc::strong_count(&calls)), (1, 1));
        Ok(())
    });
}
