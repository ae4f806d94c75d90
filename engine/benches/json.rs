//! JSON in both directions, beside `serde_json::Value`: `cargo bench --bench json`.
//!
//! Every time includes freeing the result, which for a script is the collector's work.

use std::hint::black_box;
use std::time::Instant;

use protos::{Engine, Function};

const SETUP: &str = r#"
Data: import("std:data")
Json: import("std:json/json")
input: null
prepare: (text, step) => { input = text; input = steps[step]() }
steps: %{
    "text": () => input
    "fromJson": () => Data.fromJson(input)
    "toJson": () => Data.toJson(input)
    "copy": () => Data.copy(input)
    "parse": () => Json.parse(input)
    "encode": () => Json.encode(input)
    "events": () => Json.eventParser((event) => null).feed(input).finish()
}
repeat: (name, count) => { step: steps[name]; for(round, 0, count) { step() } }
"#;

/// Each step, after the one that makes its input.
const STEPS: [(&str, &str); 6] = [
    ("text", "fromJson"),
    ("fromJson", "toJson"),
    ("fromJson", "copy"),
    ("text", "parse"),
    ("parse", "encode"),
    ("text", "events"),
];

fn save(units: usize) -> String {
    let unit = |id: usize| {
        serde_json::json!({
            "id": id, "name": format!("goblin archer {id}"), "alive": !id.is_multiple_of(3), "target": null,
            "position": { "x": id as f64 / 7.0, "y": id as f64 * 0.25 }, "items": ["bow", "torch", id % 50],
        })
    };
    serde_json::Value::from_iter((0..units).map(unit)).to_string()
}

/// Prints the best of several rounds, each of which reads or writes about 16 MB.
fn report(name: &str, text: &str, mut repeat: impl FnMut(usize)) {
    let count = (16 << 20) / text.len() + 1;
    let seconds = |_| {
        let start = Instant::now();
        repeat(count);
        start.elapsed().as_secs_f64() / count as f64
    };
    let best = (0..7).map(seconds).fold(f64::INFINITY, f64::min);
    println!("{name:12}{:10} B{:12.2} us{:8.0} MB/s", text.len(), best * 1e6, text.len() as f64 / best / 1e6);
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    for text in [1, 1_000, 10_000, 100_000].map(save) {
        for (preparation, step) in STEPS {
            let mut engine = Engine::new();
            engine.eval(SETUP)?;
            let (prepare, repeat): (Function, Function) =
                (engine.bindings().get("prepare")?, engine.bindings().get("repeat")?);
            engine.call::<()>(&prepare, (text.as_str(), preparation))?;
            report(step, &text, |count| engine.call(&repeat, (step, count)).expect("the step succeeds"));
        }
        let read = || serde_json::from_str::<serde_json::Value>(&text).expect("the text is JSON");
        report("serde read", &text, |count| (0..count).for_each(|_| drop(black_box(read()))));
        let value = read();
        report("serde write", &text, |count| (0..count).for_each(|_| drop(black_box(serde_json::to_string(&value)))));
    }
    Ok(())
}
