//! What each way of crossing between Rust and a script costs. Run it with `cargo bench --bench boundary`.

mod bridged;
mod counting;

use std::hint::black_box;
use std::time::{Duration, Instant};

use protos::{Engine, Function, Object, Result, protos_module};
use protos_std_math::StdMath;

fn main() -> Result<()> {
    host_calls()?;
    native_calls()?;
    bridged::run()?;
    startup()
}

fn host_calls() -> Result<()> {
    let mut engine = Engine::new();
    engine.eval("add: (a, b) => { a + b }; same: (x) => { x }; hero: { hp: 1; mana: 2; plus: (n) => { hp + n } }")?;
    let (add, same): (Function, Function) = (engine.bindings().get("add")?, engine.bindings().get("same")?);
    let hero: Object = engine.bindings().get("hero")?;
    let (hp, plus) = (engine.intern("hp"), engine.intern("plus"));
    let floats = vec![0.5; 100];

    time("call add(a, b)", 1, || engine.call::<i64>(&add, black_box((1, 2))))?;
    time("send, by &str", 1, || engine.send::<i64>(&hero, black_box("plus"), (1,)))?;
    time("send, by Name", 1, || engine.send::<i64>(&hero, &plus, black_box((1,))))?;
    time("get, by &str", 1, || engine.get::<i64>(&hero, black_box("hp")))?;
    time("get, by Name", 1, || engine.get::<i64>(&hero, &hp))?;
    time("set, by &str", 1, || engine.set(&hero, black_box("hp"), 1))?;
    time("set, by Name", 1, || engine.set(&hero, &hp, black_box(1)))?;
    time("call, &str in and out", 1, || engine.call::<&str>(&same, (black_box("hello, world"),)).map(str::len))?;
    time("call, 100 f64 in and out", 1, || engine.call::<Vec<f64>>(&same, (&floats,)))?;
    time("call, new handle out", 1, || engine.call::<Object>(&same, (&hero,)))
}

#[derive(Default)]
struct Natives {
    total: i64,
}

#[protos_module("bench:natives")]
impl Natives {
    fn add(a: i64, b: i64) -> i64 {
        a + b
    }

    fn count(&mut self, n: i64) {
        self.total += n;
    }

    fn length(text: &str) -> usize {
        text.len()
    }
}

fn native_calls() -> Result<()> {
    const PASSES: u32 = 10_000;
    let mut engine = Engine::new();
    engine.register_provider::<Natives>()?;
    engine.register_provider::<StdMath>()?;
    for call in [
        "i",
        "Natives.add(i, 1)",
        "Natives.count(i)",
        "Natives.length(\"hello\")",
        "Scalar.floor(2.5)",
        "Scalar.sqrt(2.5)",
        "Scalar.abs(i)",
        "Scalar.max(i, 7)",
        "Scalar.clamp(2.5, 0, 1)",
        "Scalar.mod(i, 7)",
    ] {
        let imports = r#"Natives: import("bench:natives"); Scalar: import("math:scalar")"#;
        let run: Function =
            engine.eval_as(format!("{imports}; () => {{ x: 0; for(i, 0, {PASSES}) {{ x = {call} }} }}"))?;
        time(&format!("loop pass, x = {call}"), PASSES, || engine.call::<()>(&run, ()))?;
    }
    Ok(())
}

fn startup() -> Result<()> {
    let start = |text: &str| {
        let mut engine = Engine::new();
        engine.register_provider::<StdMath>()?;
        engine.eval(text)?;
        Ok(engine)
    };
    for text in ["1 + 2", "import(\"math:scalar\").floor(2.5)"] {
        time(&format!("new engine, {text}"), 1, || start(text))?;
        let (bytes, engine) = counting::bytes_kept_by(|| start(text));
        engine?;
        println!("{:<50}{:>10} bytes", "  which holds", bytes);
    }
    Ok(())
}

/// Prints the time of one of the `operations` that `run` does, in the fastest of many short batches.
fn time<T>(name: &str, operations: u32, mut run: impl FnMut() -> Result<T>) -> Result<()> {
    let mut batch = |runs: u32| {
        let started = Instant::now();
        for _ in 0..runs {
            black_box(run()?);
        }
        Result::<Duration>::Ok(started.elapsed())
    };
    let mut runs = 1;
    while batch(runs)? < Duration::from_millis(2) {
        runs *= 2;
    }
    let fastest = (0..100).try_fold(Duration::MAX, |fastest, _| batch(runs).map(|taken| taken.min(fastest)))?;
    println!("{name:<50}{:>10.1} ns", fastest.as_secs_f64() * 1e9 / f64::from(runs * operations));
    Ok(())
}
