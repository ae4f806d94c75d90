//! The compiler's thread, and the memory of its code.
#![cfg(all(feature = "jit", target_os = "linux", target_arch = "x86_64"))]

use std::time::Duration;

use protos::{Engine, Function};

use crate::tier::Tier;

const HOT: &str = "count => { total: 0; for(n, 0, count) { total = (total + n) % 1000 }; total }";

fn compilers() -> usize {
    let names =
        std::fs::read_dir("/proc/self/task").unwrap().map(|task| std::fs::read(task.unwrap().path().join("comm")));
    names.filter(|name| name.as_ref().is_ok_and(|name| name == b"protos-jit\n")).count()
}

/// A thread names itself after it starts, and is listed for a moment after it is joined.
#[track_caller]
fn await_compilers(count: usize) {
    assert!((0..1000).any(|_| compilers() == count || (std::thread::sleep(Duration::from_millis(10)), false).1));
}

/// No other test of this binary may use that thread.
#[test]
fn one_thread_compiles_for_all_engines_and_ends_with_the_last() {
    let warm = |mut engine: Engine| {
        let hot: Function = engine.eval_as(HOT).unwrap();
        assert_eq!(engine.call::<i64>(&hot, (100_002,)).unwrap(), 1);
        engine
    };
    let interpreter = warm(Engine::builder().jit(false).build().unwrap());
    assert_eq!(compilers(), 0);
    let (first, second) = (warm(Engine::new()), warm(Engine::new()));
    await_compilers(1);
    drop(first);
    assert_eq!(compilers(), 1);
    drop(second);
    await_compilers(0);
    drop(interpreter);
}

fn live_bytes(engine: &mut Engine) -> usize {
    // The second cycle frees what was born during the first.
    (0..2).for_each(|_| assert!(engine.collect_for(Duration::MAX)));
    engine.memory_used()
}

#[test]
fn code_is_counted_and_is_freed_with_its_function() {
    let mut engine = Tier::EAGER.builder().build().unwrap();
    let before = live_bytes(&mut engine);
    let functions: Vec<Function> = (0..20).map(|_| engine.eval_as(HOT).unwrap()).collect();
    functions.iter().for_each(|hot| engine.call(hot, (1,)).unwrap());
    let cold = live_bytes(&mut engine);
    functions.iter().for_each(|hot| engine.call(hot, (99,)).unwrap());
    let hot = live_bytes(&mut engine);
    assert!(hot > cold + 20 * 4096, "{cold} bytes grew only to {hot}");
    drop(functions);
    engine.eval("null").unwrap();
    let after = live_bytes(&mut engine);
    assert!(after < before + (hot - before) / 10, "{before} bytes grew to {hot}, and {after} are left");
}

#[test]
fn a_site_that_keeps_failing_settles() {
    let program = r#"
        Data: import("std:data"); Text: import("std:text/string")
        read: it => it.value + 1
        from => {
            total: 0
            for(n, from, from + 1500) {
                it: {}
                Data.setSlot(it, Text.of(n), 0)
                it.value: [1, 0.5, 1 << 70, 1 / 2][n % 4]
                total = total + read(it) - it.value
            }
            total
        }"#;
    let mut engine = Tier::EAGER.builder().build().unwrap();
    let run: Function = engine.eval_as(program).unwrap();
    let sizes = [0, 2000, 4000, 6000, 8000].map(|from| {
        assert!(engine.call::<f64>(&run, (from,)).unwrap() > 0.0);
        live_bytes(&mut engine)
    });
    assert!(sizes[4] < sizes[3] + 4096, "{sizes:?}");
}
