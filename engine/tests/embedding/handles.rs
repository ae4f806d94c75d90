//! What handles keep alive, and where they may go.

use std::thread;
use std::time::Duration;

use protos::{Engine, ErrorKind, Function, Name, Object, OnError, Result, Value};

use crate::support::{assert_fails, with_each_engine};

const _: () = {
    const fn is_portable<T: Clone + Send + Sync + std::fmt::Debug + 'static>() {}
    is_portable::<(Value, Object, Function, Name)>();
};

fn live_bytes(engine: &mut Engine) -> usize {
    // A large table of handles lets go of the dropped ones a cycle late.
    assert!(engine.collect_for(Duration::MAX) && engine.collect_for(Duration::MAX));
    engine.memory_used()
}

#[test]
fn a_value_lives_until_its_last_handle_is_dropped() -> Result<()> {
    const SIZE: usize = 1 << 20;
    let mut engine = Engine::new();
    let first = engine.new_value("x".repeat(SIZE))?;
    let second = first.clone();
    drop(first);
    assert!(live_bytes(&mut engine) > SIZE);
    assert_eq!(engine.convert::<&str>(&second)?.len(), SIZE);
    thread::spawn(|| drop(second)).join().unwrap();
    assert!(live_bytes(&mut engine) < SIZE / 10);
    assert!(!engine.collect_for(Duration::ZERO));
    Ok(())
}

#[test]
fn many_handles_survive_collections() {
    with_each_engine(|engine| {
        let make: Function = engine.eval_as("(n) => { { inner: [n] } }")?;
        let mut kept = Vec::new();
        for n in 0..900 {
            let object: Object = engine.call(&make, (n,))?;
            kept.extend((n % 3 == 0).then_some((n, object)));
        }
        live_bytes(engine);
        for (n, object) in kept {
            assert_eq!(engine.get::<(i64,)>(object, "inner")?, (n,));
        }
        Ok(())
    });
}

#[test]
fn two_million_handles_live_at_once() -> Result<()> {
    let mut engine = Engine::new();
    let first = engine.new_value(("first",))?;
    let handles: Vec<Object> = (0..2_000_000).map(|_| engine.new_object()).collect();
    assert!(live_bytes(&mut engine) > 16 * handles.len());
    assert_eq!(engine.convert::<(&str,)>(first)?, ("first",));
    assert!(handles.iter().step_by(9_999).all(|object| engine.define(object, "once", 1).is_ok()));
    drop(handles);
    assert!(live_bytes(&mut engine) < 1 << 20);
    Ok(())
}

#[test]
fn whatever_outlives_its_engine_can_be_shown_cloned_and_dropped() -> Result<()> {
    let mut engine = Engine::builder().on_error(OnError::Continue).build()?;
    let values: Vec<Value> = engine.eval_as(r#"["text", 1 << 99, [1], %{}, { x: 1 }, () => 1, Error(), Error]"#)?;
    let wrap: Function = engine.eval_as("(x) => [x]")?;
    let (task, name, error) = (engine.spawn(&wrap, (1,))?, engine.intern("x"), engine.eval("[1].half").unwrap_err());
    engine.tick(0.0)?;
    let show = move || format!("{:?} {wrap:?} {:?} {name:?} {error} {error:?}", values.clone(), task.outcome());
    let before = show();
    drop(engine);
    Engine::new().eval("for(i, 0, 9999) { [i, { y: i }] }")?;
    assert_eq!(thread::spawn(show).join().unwrap(), before);
    Ok(())
}

#[test]
fn garbage_that_only_the_host_makes_is_collected() -> Result<()> {
    let text = "x".repeat(200);
    type Operation<'a> = &'a dyn Fn(&mut Engine, &Object, usize) -> Result<()>;
    let operations: [Operation<'_>; 6] = [
        &|engine, object, _| engine.set(object, "text", &text),
        &|engine, object, _| engine.get::<Function>(object, "hash").map(drop),
        &|engine, object, n| engine.has(object, format!("{text}{n}")).map(drop),
        &|engine, object, _| engine.send(object, "==", (&text,)),
        &|engine, _, _| engine.new_value(&text).map(drop),
        &|engine, _, _| engine.bindings().get::<Function>("f").map(drop),
    ];
    for (index, operation) in operations.into_iter().enumerate() {
        let mut engine = Engine::new();
        let object = engine.eval_as("f: () => { 1 }; { text: null }")?;
        (0..100_000).try_for_each(|n| operation(&mut engine, &object, n))?;
        assert!(engine.memory_used() < 4 << 20, "operation {index} left {} bytes", engine.memory_used());
    }
    Ok(())
}

#[test]
fn another_engine_refuses_a_handle() -> Result<()> {
    let mut first = Engine::new();
    let (function, object, name) = (first.eval_as::<Function>("() => { 1 }")?, first.new_object(), first.intern("x"));
    drop(first);

    let mut engine = Engine::new();
    let (own_function, own): (Function, Object) = engine.eval_as("[(a, b) => { b }, { x: 1 }]")?;
    let refused = |result: Result<()>, subject: &str| {
        assert_fails(result, ErrorKind::Usage, &format!("{subject}: the handle belongs to another engine"));
    };
    refused(engine.call(&function, ()), "the function");
    refused(engine.call(&own_function, (1, vec![&object])), "argument 2");
    refused(engine.send(&object, "hash", ()), "the receiver");
    refused(engine.get(&object, "x"), "the object");
    refused(engine.get(&own, &name), "the name");
    refused(engine.set(&own, "x", &function), "the value for `x`");
    refused(engine.convert(object.clone()), "the value");
    assert_eq!(format!("{function:?}"), "Function(Closure)");
    assert_eq!(engine.call::<i64>(own_function, (1, 2))?, 2);
    Ok(())
}

#[test]
fn scalars_are_read_without_the_engine() -> Result<()> {
    let [null, yes, int, float] = Engine::new().eval_as::<[Value; 4]>("[null, true, 7, 7.0]")?;
    assert!(null.is_null() && !yes.is_null());
    assert_eq!((yes.as_bool(), int.as_i64(), float.as_f64()), (Some(true), Some(7), Some(7.0)));
    assert_eq!((null.as_bool(), float.as_i64(), int.as_f64()), (None, None, None));
    assert_eq!(format!("{null:?} {int:?} {float:?}"), "Value(null) Value(7) Value(7.0)");
    Ok(())
}

#[test]
fn an_engine_moves_between_threads_with_its_handles() -> Result<()> {
    let mut engine = Engine::new();
    let next: Function = engine.eval_as("n: 0; () => { n = n + 1; n }")?;
    engine.call::<()>(&next, ())?;
    assert_eq!(thread::spawn(move || engine.call::<i64>(next, ())).join().unwrap()?, 2);
    Ok(())
}
