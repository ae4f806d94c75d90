//! Polls at awkward points of a stack's life.

use protos::{Engine, ErrorKind, Function, OnError, Result, Stress};

/// The marker works up from the bottom of a deep stack, and unwinding comes down to meet it.
#[test]
fn a_deep_task_that_fails_in_the_middle_of_a_cycle_leaves_nothing_to_mark() -> Result<()> {
    let mut engine = Engine::builder().collector_stress(Stress::Incremental).build()?;
    let dive: Function = engine.eval_as(
        "dive: (n, passes) => if(n > 0) { 1 + dive(n - 1, passes) } else { for(i, 0, passes) {}; fail() }; dive",
    )?;
    let depth = if cfg!(debug_assertions) { 200 } else { 12_000 };
    for passes in 0..200 {
        let task = engine.spawn(&dive, (depth, passes))?;
        (0..3).try_for_each(|_| engine.tick(0.0))?;
        assert_eq!(task.outcome().unwrap().unwrap_err().kind(), ErrorKind::Runtime);
    }
    Ok(())
}

#[test]
fn a_limit_at_a_return_from_a_walk_leaves_other_walks_their_snapshot() -> Result<()> {
    let mut engine = Engine::builder().max_memory(1 << 20).on_error(OnError::Continue).build()?;
    let script = r#"
        list: import("std:collections/list")(1, 2)
        half: import("std:text/string").repeat("a", 600_000)
        walk: () => { sum: 0; for(n in list) { import("std:time").nextFrame().value(); sum = sum + n }; sum }
        overflow: () => { for(n in list) { return "b" + half } }
        change: () => { list[1] = 100 }
        [walk, overflow, change]"#;
    let (walk, overflow, change): (Function, Function, Function) = engine.eval_as(script)?;
    let task = engine.spawn(&walk, ())?;
    engine.tick(0.0)?;
    assert_eq!(engine.call::<()>(&overflow, ()).unwrap_err().kind(), ErrorKind::Limit);
    engine.call::<()>(&change, ())?;
    (0..3).try_for_each(|_| engine.tick(0.0))?;
    assert_eq!(task.outcome().unwrap()?.as_i64(), Some(3));
    Ok(())
}
