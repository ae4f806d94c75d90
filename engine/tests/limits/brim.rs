//! What the host does with a heap that is all but full either works or names the limit, and loses nothing.

use std::time::Duration;

use protos::{Engine, ErrorKind, Function, JitStress, Object, OnError, Result, Serde, Value};

const MEMORY: usize = 256 << 10;

const GAME: &str = r#"
chain: null
links: 0
fill: () => while(true) { chain = [chain]; links = links + 1 }
release: (count) => for(i, 0, count) { chain = chain[0]; links = links - 1 }
isWhole: () => { (at, count): [chain, 0]; while(at !== null) { at = at[0]; count = count + 1 }; count == links }
wrap: (x) => [x, x]
Point: { init: (x) => { this.x: x } }
"#;

type Operation = fn(&mut Engine, &Object) -> Result<()>;

const OPERATIONS: &[(&str, Operation)] = &[
    ("eval", |engine, _| engine.eval(r#"import("std:collections/list")(1, 2).map((n) => n + 1)"#).map(drop)),
    ("send", |engine, game| engine.send::<Vec<String>>(game, "wrap", ("é".repeat(300),)).map(drop)),
    ("construct", |engine, game| {
        let point: Object = engine.get(game, "Point")?;
        engine.construct::<Object>(point, (vec![1; 50],)).map(drop)
    }),
    ("define", |engine, _| {
        let (object, name) = (engine.new_object(), engine.intern(&"n".repeat(300)));
        engine.define(object, name, Serde(serde_json::json!({ "a": [1, "b", { "c": null }] })))
    }),
    ("spawn", |engine, game| {
        let wrap: Function = engine.get(game, "wrap")?;
        let task = engine.spawn(wrap, (1,))?;
        engine.tick(0.0)?;
        task.outcome().expect("it has had its turn").map(drop)
    }),
    ("reload", |engine, game| {
        let doubled = engine.send::<Vec<Value>>(game, "wrap", (1,))?.len() == 4;
        let report =
            engine.reload("game.protos", GAME.replace("[x, x]", if doubled { "[x, x]" } else { "[x, x, x, x]" }));
        report.error().cloned().map_or(Ok(()), Err)
    }),
];

#[test]
fn host_calls_near_the_memory_limit() -> Result<()> {
    for builder in [Engine::builder().jit(false), Engine::builder().jit_stress(JitStress::Eager)] {
        let builder = builder.max_memory(MEMORY).on_error(OnError::Continue).on_task_error(|_| ());
        let mut engine = builder.asset_source([("game.protos", GAME)]).build()?;
        let game = engine.load("game.protos")?;
        for &(name, operation) in OPERATIONS {
            for room in [0, 1, 4, 16, 64] {
                assert_eq!(engine.send::<()>(&game, "fill", ()).unwrap_err().kind(), ErrorKind::Limit);
                let outcome = engine.send(&game, "release", (room,)).and_then(|()| operation(&mut engine, &game));
                let outcome = outcome.map_err(|error| error.to_string());
                assert!(outcome.as_ref().err().is_none_or(|it| it.contains("max_memory")), "{name}: {outcome:?}");
            }
            // Giving memory back must never be refused for the want of it.
            engine.send::<()>(&game, "release", (1_500,))?;
            assert!(engine.send::<bool>(&game, "isWhole", ())?, "after {name}");
            operation(&mut engine, &game)?;
        }
    }
    Ok(())
}

#[test]
fn garbage_makes_way_for_the_hosts_arguments() -> Result<()> {
    let mut engine = Engine::builder().max_memory(4 * MEMORY).on_error(OnError::Continue).build()?;
    let size: Function = engine.eval_as("(text) => text.size()")?;
    let (text, _held) = ("x".repeat(MEMORY), engine.new_value("x".repeat(2 * MEMORY))?);
    for _ in 0..20 {
        assert_eq!(engine.call::<usize>(&size, (&text,))?, MEMORY);
        assert_eq!(engine.new_value(&text).and_then(|made| engine.call::<usize>(&size, (made,)))?, MEMORY);
    }
    Ok(())
}

#[test]
fn values_that_only_the_host_holds_stop_at_the_limit() -> Result<()> {
    let mut engine = Engine::builder().max_memory(MEMORY).on_error(OnError::Continue).build()?;
    let held: Vec<Value> = (0..MEMORY).map_while(|_| engine.new_value("x".repeat(100)).ok()).collect();
    assert!(held.len() < 2 * MEMORY / 100, "{} were made", held.len());
    drop(held);
    assert_eq!(engine.eval_as::<i64>("[1, 2].size()")?, 2);
    assert!(engine.collect_for(Duration::MAX) && engine.memory_used() < MEMORY / 4);
    Ok(())
}

#[cfg(jit)]
#[test]
fn hot_code_is_compiled_again_once_memory_has_been_given_back() -> Result<()> {
    let builder = Engine::builder().jit_stress(JitStress::Eager).max_memory(MEMORY).on_error(OnError::Continue);
    let mut engine = builder.asset_source([("game.protos", GAME)]).build()?;
    let game = engine.load("game.protos")?;
    assert_eq!(engine.send::<()>(&game, "fill", ()).unwrap_err().kind(), ErrorKind::Limit);
    engine.send::<Value>(&game, "wrap", (1,))?;
    engine.set(&game, "chain", ())?;
    let collected = |engine: &mut Engine| engine.collect_for(Duration::MAX).then(|| engine.memory_used());
    let before = collected(&mut engine).expect("it had time");
    (0..2_000).try_for_each(|_| engine.send::<Value>(&game, "wrap", (1,)).map(drop))?;
    // Machine code takes a page.
    let after = collected(&mut engine).expect("it had time");
    assert!(after >= before + 4096, "{before} and then {after}");
    Ok(())
}
