//! What a reload costs the frame, and how soon a save takes effect. Run it with `cargo bench --bench reload`.

use std::fs;
use std::hint::black_box;
use std::time::{Duration, Instant};

use protos::{Engine, Function, Object, Result};

const FILE: &str = "game.protos";

fn main() -> Result<()> {
    println!("{:<52}{:>12}{:>12}", "", "median", "worst");
    for (objects, tasks) in [(0, 0), (2_000_000, 0), (0, 10_000)] {
        saves(1_000, objects, tasks)?;
    }
    saves(10_000, 0, 0)?;
    texts()?;
    memory()?;
    idle()?;
    running()
}

/// Prototypes of 20 lines each, with `edit` in a method and a slot of the first, or of all.
fn script(lines: usize, edit: usize, is_everywhere: bool) -> String {
    let prototype = |index: usize| {
        let edit = if index == 0 || is_everywhere { edit } else { 0 };
        format!(
            "Enemy{index}: {{
    speed: 1.5 + {edit}
    drops: %{{ \"gold\": 3; \"gems\": 1 }}
    init: (x) => {{
        this.x: x
        this.hp: 100
    }}
    step: (dt) => {{
        this.x = x + speed * dt
        if(x > 100) {{ this.x = 0 }}
        total: 0
        for(i, 1, 3) {{ total = total + i * {edit} }}
        total
    }}
    onHit: (damage) => (source) => {{
        this.hp = hp - damage
    }}
}}
first{index}: Enemy{index}(1)
all.add(first{index})
"
        )
    };
    let head = "Time: import(\"std:time\"); List: import(\"std:collections/list\"); all: List(); crowd: List()
frame: () => all.each((it) => { it.step(0.1); it.onHit(0)(null) })
fill: (count) => for(i, 0, count) { crowd.add(Enemy0(i)) }
wait: () => Time.nextFrame().value()
live: () => while(true) { wait() }
";
    head.chars().chain((0..lines / 20).map(prototype).collect::<String>().chars()).collect()
}

fn show(name: &str, mut times: Vec<Duration>) {
    times.sort_unstable();
    let millis = |time: Duration| format!("{:.2} ms", time.as_secs_f64() * 1e3);
    println!("{name:<52}{:>12}{:>12}", millis(times[times.len() / 2]), millis(times[times.len() - 1]));
}

fn timed<T>(times: &mut Vec<Duration>, run: impl FnOnce() -> T) -> T {
    let started = Instant::now();
    let result = run();
    times.push(started.elapsed());
    result
}

fn watching(text: &str) -> Result<(tempfile::TempDir, Engine, Object)> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(FILE), text).unwrap();
    let mut engine = Engine::builder().assets(folder.path()).build()?;
    let module = engine.load(FILE)?;
    Ok((folder, engine, module))
}

fn saves(lines: usize, objects: usize, tasks: usize) -> Result<()> {
    let (folder, mut engine, module) = watching(&script(lines, 0, false))?;
    engine.send::<()>(&module, "fill", (objects,))?;
    let live: Function = engine.get(&module, "live")?;
    (0..tasks).try_for_each(|_| engine.spawn(&live, ()).map(drop))?;
    engine.tick(0.016)?;
    engine.send::<()>(&module, "frame", ())?;
    let (mut applying, mut next_frames, mut latencies) = Default::default();
    for edit in 1..=30 {
        let text = script(lines, edit, false);
        let time = timed(&mut latencies, || {
            fs::write(folder.path().join(FILE), text).unwrap();
            loop {
                let started = Instant::now();
                if let Some(report) = engine.reload_changed().pop() {
                    assert!(report.is_applied(), "{report}");
                    return started.elapsed();
                }
                std::thread::sleep(Duration::from_micros(500));
            }
        });
        Vec::push(&mut applying, time);
        timed(&mut next_frames, || engine.send::<()>(&module, "frame", ()))?;
        engine.tick(0.016)?;
    }
    println!("{lines} lines, {objects} more objects, {tasks} waiting tasks");
    show("  reload_changed", applying);
    show("  calling every function again", next_frames);
    show("  from save to effect", latencies);
    Ok(())
}

fn texts() -> Result<()> {
    for (name, is_everywhere) in [("reload(name, text), 1000 lines", false), ("  with every prototype edited", true)] {
        let (_folder, mut engine, module) = watching(&script(1_000, 0, false))?;
        let mut times = Vec::new();
        for edit in 1..=200 {
            engine.send::<()>(&module, "frame", ())?;
            let text = script(1_000, edit, is_everywhere);
            assert!(timed(&mut times, || engine.reload(FILE, text)).is_applied());
        }
        show(name, times);
    }
    Ok(())
}

fn memory() -> Result<()> {
    let (_folder, mut engine, module) = watching(&script(1_000, 0, true))?;
    for edit in 1..=10_000 {
        assert!(engine.reload(FILE, script(1_000, edit, true)).is_applied());
        engine.send::<()>(&module, "frame", ())?;
        if edit == 100 || edit == 10_000 {
            engine.collect_for(Duration::MAX);
            println!("{:<52}{:>8} KiB", format!("the heap after {edit} reloads"), engine.memory_used() >> 10);
        }
    }
    Ok(())
}

fn idle() -> Result<()> {
    const CALLS: u32 = 10_000_000;
    let (_folder, mut engine, _) = watching("n: 1")?;
    let started = Instant::now();
    (0..CALLS).for_each(|_| drop(black_box(black_box(&mut engine).reload_changed())));
    let nanos = started.elapsed().as_secs_f64() * 1e9 / f64::from(CALLS);
    println!("{:<52}{nanos:>9.1} ns", "reload_changed with nothing to do");
    Ok(())
}

/// The same frames with no assets, with assets, and after a reload. The three take turns, and each keeps its best.
fn running() -> Result<()> {
    let text = script(1_000, 1, false);
    let mut plain = Engine::builder().app_module("app:game", &text).build()?;
    let module = plain.eval_as::<Object>("import(\"app:game\")")?;
    let ((_a, watched, in_watched), (_b, mut reloaded, in_reloaded)) =
        (watching(&text)?, watching(&script(1_000, 0, false))?);
    reloaded.send::<()>(&in_reloaded, "frame", ())?;
    assert!(reloaded.reload(FILE, &text).is_applied());
    let mut engines = [(plain, module), (watched, in_watched), (reloaded, in_reloaded)];
    let mut times: [Vec<Duration>; 3] = Default::default();
    for _ in 0..200 {
        for ((engine, module), times) in engines.iter_mut().zip(&mut times) {
            timed(times, || (0..500).try_for_each(|_| engine.send::<()>(&*module, "frame", ())))?;
        }
    }
    let [off, on, after] = times.map(|times| times.into_iter().min().unwrap().as_secs_f64());
    println!("{:<52}{:>12.3}", "script time, assets on / off", on / off);
    println!("{:<52}{:>12.3}", "script time, after a reload / assets off", after / off);
    Ok(())
}
