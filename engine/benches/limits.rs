//! What setting a limit costs. Run it with `cargo bench -p protos-engine --bench limits`.
//!
//! Given a case and a setting, as in `call fuel`, it runs just that once, for a tool that counts instructions.

use std::hint::black_box;
use std::time::{Duration, Instant};
use std::{env, fs};

use protos::{Builder, Engine, Function, Result};
use protos_std_math::StdMath;

const WORKLOADS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../benches/workloads");
const ROUNDS: usize = 7;

type Setting = (&'static str, fn(Builder) -> Builder);

const SETTINGS: [Setting; 3] = [
    ("none", |builder| builder),
    ("time", |builder| builder.time_limit(Duration::from_secs(1000))),
    ("fuel", |builder| builder.fuel(1 << 50)),
];

fn main() -> Result<()> {
    let words: Vec<String> = env::args().skip(1).filter(|word| word != "--bench").collect();
    let builder = |(_, set): &Setting| set(Engine::builder().jit(!words.iter().any(|word| word == "--no-jit")));
    if let [case, setting, ..] = &words[..] {
        return run(case, builder(SETTINGS.iter().find(|(name, _)| name == setting).expect("a setting"))).map(drop);
    }
    let folders = fs::read_dir(WORKLOADS).expect("the workloads are there").flatten();
    let mut cases: Vec<String> = folders.map(|folder| folder.file_name().to_string_lossy().into()).collect();
    cases.sort();
    println!("{:20}{:>10}{:>8}{:>8}", "", "no limit", "time", "fuel");
    for case in ["call", "wake"].into_iter().chain(cases.iter().map(String::as_str)) {
        let mut best = [f64::MAX; SETTINGS.len()];
        for _ in 0..ROUNDS {
            for (best, setting) in best.iter_mut().zip(&SETTINGS) {
                *best = best.min(run(case, builder(setting))?.as_secs_f64());
            }
        }
        println!("{case:20}{:7.1} ms{:8.3}{:8.3}", best[0] * 1e3, best[1] / best[0], best[2] / best[0]);
    }
    Ok(())
}

/// `call` and `wake` are a million of each.
fn run(case: &str, builder: Builder) -> Result<Duration> {
    let mut engine = builder.build()?;
    engine.register_provider::<StdMath>()?;
    let started = Instant::now();
    match case {
        "call" => {
            let add: Function = engine.eval_as("(a, b) => a + b")?;
            (0..1_000_000).try_for_each(|n| engine.call::<i64>(&add, black_box((n, 2))).map(drop))?;
        }
        "wake" => {
            let wait = r#"Time: import("std:time"); wait: () => while(true) { Time.nextFrame().value() }"#;
            engine.eval(format!("{wait}; for(i, 0, 1000) {{ wait.future() }}"))?;
            (0..1000).try_for_each(|_| engine.tick(0.016))?;
        }
        _ => _ = engine.eval(fs::read_to_string(format!("{WORKLOADS}/{case}/main.protos")).expect("a workload"))?,
    }
    Ok(started.elapsed())
}
