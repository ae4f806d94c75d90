//! What each way of crossing between Rust and a script costs. Run it with `cargo bench --bench boundary`.

mod bridged;
mod counting;
mod timing;

use std::collections::HashMap;
use std::hint::black_box;
use std::time::Duration;

use protos::{Bytes, Engine, Function, Object, Result, Serde, Value, protos_module};
use protos_std_math::StdMath;

fn main() -> Result<()> {
    host_calls()?;
    objects()?;
    tasks()?;
    scripts()?;
    conversions(8)?;
    conversions(100_000)?;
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

fn objects() -> Result<()> {
    let mut engine = Engine::new();
    let prototype: Object = engine.eval_as("Hero: { init: (hp) => { this.hp: hp }; heal: () => hp }; Hero")?;
    let hero: Object = engine.construct(&prototype, (1,))?;
    let (hp, number) = (engine.intern("hp"), engine.new_value(7)?);

    time("construct", 1, || engine.construct::<Object>(&prototype, black_box((1,))))?;
    time("has, a local slot", 1, || engine.has(&hero, &hp))?;
    time("has, a missing slot", 1, || engine.has(&hero, black_box("mana")))?;
    time("get, a method", 1, || engine.get::<Function>(&hero, black_box("heal")))?;
    time("get, a missing slot", 1, || Ok(engine.get::<i64>(&hero, black_box("mana")).is_err()))?;
    time("new_object", 1, || Ok(engine.new_object()))?;
    time("new_object, and define four slots", 1, || {
        let object = engine.new_object();
        ["hp", "mana", "x", "y"].into_iter().try_for_each(|name| engine.define(&object, black_box(name), 1))
    })?;
    time("intern", 1, || Ok(engine.intern(black_box("hp"))))?;
    time("bindings().get", 1, || engine.bindings().get::<Object>(black_box("Hero")))?;
    time("bindings().has", 1, || Ok(engine.bindings().has(black_box("Hero"))))?;
    time("bindings().names", 1, || Ok(engine.bindings().names()))?;
    time("new_function", 1, || Ok(engine.new_function("twice", |n: i64| 2 * n)))?;
    time("clone and drop the handle of an object", 1, || Ok(hero.clone()))?;
    time("clone and drop the handle of an Integer", 1, || Ok(number.clone()))?;
    time("memory_used", 1, || Ok(engine.memory_used()))?;
    time("collect_for, a whole small heap", 1, || Ok(engine.collect_for(Duration::from_secs(1))))
}

fn tasks() -> Result<()> {
    const CROWD: u32 = 10_000;
    let mut engine = Engine::new();
    engine.register_provider::<Natives>()?;
    engine.eval(
        r#"Time: import("std:time"); Natives: import("bench:natives")
        end: () => 1; wait: () => { while(true) { Time.nextFrame().value() } }; score: () => Natives.score()"#,
    )?;
    let [end, wait, score] = ["end", "wait", "score"].map(|name| engine.bindings().get::<Function>(name));
    let (end, wait, score, mut points) = (end?, wait?, score?, Points(0));

    time("lend", 1, || Ok(engine.lend(&mut points, |engine| black_box(engine).memory_used())))?;
    time("lend, and call a script that uses it", 1, || {
        engine.lend(&mut points, |engine| engine.call::<()>(&score, ()))
    })?;
    time("session", 1, || Ok(engine.session::<Natives>().is_some()))?;
    time("tick, with no tasks", 1, || engine.tick(0.01))?;
    time("spawn, tick and outcome", 1, || {
        let task = engine.spawn(&end, ())?;
        engine.tick(0.01).map(|()| task.outcome())
    })?;
    time("spawn, tick, cancel and tick", 1, || {
        let task = engine.spawn(&wait, ())?;
        engine.tick(0.01)?;
        task.cancel();
        engine.tick(0.01)
    })?;
    time("spawn and run each of 10,000", CROWD, || {
        (0..CROWD).try_for_each(|_| engine.spawn(&end, ()).map(drop))?;
        engine.tick(0.01)
    })?;
    (0..CROWD).try_for_each(|_| engine.spawn(&wait, ()).map(drop))?;
    time("tick, for each of 10,000 tasks", CROWD, || engine.tick(0.01))
}

fn scripts() -> Result<()> {
    let long: String = (0..1000).map(|line| format!("heal{line}: (hp) => hp + {line}\n")).collect();
    let builder = Engine::builder().on_error(protos::OnError::Continue);
    let mut engine = builder.app_module("app:short", "hp: 1").app_module("app:long", &long).build()?;
    let failing: Function = engine.eval_as("() => Error.signal()")?;

    time("call, which fails", 1, || Ok(engine.call::<()>(&failing, ()).is_err()))?;
    time("eval, 1 + 2", 1, || engine.eval("1 + 2"))?;
    time("eval, for each of 1,000 lines", 1000, || engine.eval(&long))?;
    time("load, when it is loaded", 1, || engine.load("app:short"))?;
    time("load and unload, one line", 1, || engine.load("app:short").map(|_| engine.unload("app:short")))?;
    time("load and unload, for each of 1,000 lines", 1000, || {
        engine.load("app:long").map(|_| engine.unload("app:long"))
    })?;
    time("reload_changed, with no edit", 1, || Ok(engine.reload_changed()))
}

#[derive(serde::Serialize, serde::Deserialize)]
struct Unit {
    id: u32,
    hp: f64,
}

fn conversions(size: u32) -> Result<()> {
    let mut engine = Engine::new();
    let count: Function = engine.eval_as("(...all) => all.size()")?;
    let integers: Vec<u32> = (0..size).collect();
    let names: Vec<String> = integers.iter().map(|id| format!("orc {id}")).collect();
    let map: HashMap<String, u32> = names.iter().cloned().zip(0..).collect();
    let units: Vec<Unit> = (0..size).map(|id| Unit { id, hp: 0.5 }).collect();
    let objects: Vec<Value> = (0..size).map(|_| engine.new_object().into()).collect();
    let [ascii, other] = ["a", "é"].map(|letter| letter.repeat(size as usize));

    macro_rules! both_ways {
        ($name:literal, $value:expr, $back:ty) => {
            time(&format!("new_value, each of {size} {}", $name), size, || engine.new_value($value))?;
            let made = engine.new_value($value)?;
            time(&format!("convert, each of {size} {}", $name), size, || engine.convert::<$back>(&made))?;
        };
    }
    both_ways!("Integers", &integers, Vec<u32>);
    both_ways!("Strings", &names, Vec<String>);
    both_ways!("handles", &objects, Vec<Value>);
    both_ways!("entries", &map, HashMap<String, u32>);
    both_ways!("serde structs", Serde(&units), Serde<Vec<Unit>>);
    both_ways!("octets", Bytes(ascii.clone().into_bytes()), Bytes);
    both_ways!("ASCII scalars", ascii.as_str(), String);
    both_ways!("other scalars", other.as_str(), String);
    time(&format!("call, each of {size} arguments"), size, || engine.call::<u32>(&count, integers.as_slice()))
}

struct Points(i64);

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

    fn score(#[lent] points: &mut Points) {
        points.0 += 1;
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
    let batch = |runs| (0..runs).try_for_each(|_| run().map(|answer| drop(black_box(answer))));
    let nanoseconds = timing::fastest_pass(100, Duration::from_millis(2), batch)?;
    println!("{name:<50}{:>10.1} ns", nanoseconds / f64::from(operations));
    Ok(())
}
