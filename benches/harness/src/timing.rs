//! How each measure is taken. Reading a script and dropping an engine are never timed.

use std::hint::black_box;
use std::time::Instant;

use anyhow::Result;

use crate::allocator::bytes_held_by;
use crate::{Crossing, Figure, Goal, Measure, Sample, Subject};

const CALLS: i64 = 1_000_000;
const ENTITIES: i64 = 10_000;
const UPDATE_FRAMES: i64 = 100;
const FRAMES: usize = 2_000;
const QUICK_FRAMES: usize = 100;
const WAKE_FRAMES: usize = 200;
const NEW_ENGINES: usize = 101;
const COMPILED_LINES: usize = 10_000;
/// Every language's compile template is this long, so all get the same number of copies.
const TEMPLATE_LINES: usize = 50;

pub fn take_sample<S: Subject>(measure: &Measure, quick: bool) -> Result<Sample> {
    let source = || measure.source(S::LANGUAGE);
    match measure {
        Measure::Workload(..) => workload::<S>(&source()?),
        Measure::HostCalls => host_calls::<S>(&source()?),
        Measure::NativeCalls => native_calls::<S>(&source()?),
        Measure::Updates => updates::<S>(&source()?),
        Measure::Crossing(row) => crossing::<S>(&source()?, row),
        Measure::Frames => frames::<S>(&source()?, if quick { QUICK_FRAMES } else { FRAMES }),
        Measure::Wakes => wakes::<S>(&source()?),
        Measure::Startup => startup::<S>(),
        Measure::Compile => program(S::new()?, &large_file::<S>(&source()?, 1)?),
        Measure::CompileAndCall => program(S::new()?, &large_file::<S>(&source()?, usize::MAX)?),
    }
}

fn workload<S: Subject>(source: &str) -> Result<Sample> {
    let mut engine = S::new()?;
    engine.tune_collector(Goal::Throughput);
    program(engine, source)
}

fn program(mut engine: impl Subject, source: &str) -> Result<Sample> {
    let (checksum, seconds) = timed(|| engine.eval(source))?;
    Ok(Sample { checksum, figures: vec![(Figure::Time, seconds)] })
}

fn host_calls<S: Subject>(source: &str) -> Result<Sample> {
    let mut engine = S::new()?;
    let add = engine.load_function(source, "add")?;
    let (checksum, seconds) = timed(|| (0..CALLS).try_fold(0, |sum, i| engine.call_add(&add, sum, black_box(i % 8))))?;
    Ok(Sample { checksum, figures: vec![(Figure::Time, seconds / CALLS as f64)] })
}

/// The script answers how many calls it made, having counted them with the native.
fn native_calls<S: Subject>(source: &str) -> Result<Sample> {
    let mut engine = S::new()?;
    engine.register_native_add()?;
    let (calls, seconds) = timed(|| engine.eval(source))?;
    Ok(Sample { checksum: calls, figures: vec![(Figure::Time, seconds / calls as f64)] })
}

fn updates<S: Subject>(source: &str) -> Result<Sample> {
    let mut engine = S::new()?;
    let mut entities = engine.spawn_entities(source, ENTITIES)?;
    let ((), seconds) = timed(|| (0..UPDATE_FRAMES).try_for_each(|_| entities.update_each(0.25)))?;
    let figures = vec![(Figure::Time, seconds / (UPDATE_FRAMES * ENTITIES) as f64)];
    Ok(Sample { checksum: entities.checksum()?, figures })
}

/// A shorter run comes first, so that the heap has grown and any compiler has run.
fn crossing<S: Subject>(source: &str, &Crossing { passes, size, kind, .. }: &Crossing) -> Result<Sample> {
    let mut engine = S::new()?;
    engine.tune_collector(Goal::Throughput);
    engine.register_crossings(kind)?;
    let run = engine.load_function(source, "run")?;
    engine.call_add(&run, passes / 5, size)?;
    let (checksum, seconds) = timed(|| engine.call_add(&run, passes, size))?;
    Ok(Sample { checksum, figures: vec![(Figure::Time, seconds / passes as f64)] })
}

fn frames<S: Subject>(source: &str, count: usize) -> Result<Sample> {
    let mut engine = S::new()?;
    engine.tune_collector(Goal::ShortPauses);
    let frame = engine.load_function(source, "frame")?;
    let mut checksum = 0;
    let mut times = Vec::with_capacity(count);
    for _ in 0..count {
        let (answer, seconds) = timed(|| engine.call_frame(&frame))?;
        checksum += answer;
        times.push(seconds);
    }
    let figures = [(Figure::WorstFrame, 100), (Figure::Percentile99Frame, 99), (Figure::MedianFrame, 50)];
    Ok(Sample { checksum, figures: figures.map(|(figure, rank)| (figure, percentile(&mut times, rank))).into() })
}

/// Each frame answers how many wakes there have been, so the first says how many tasks there are.
fn wakes<S: Subject>(source: &str) -> Result<Sample> {
    let mut engine = S::new()?;
    let (started, bytes) = bytes_held_by(|| -> Result<_> {
        let frame = engine.load_function(source, "frame")?;
        Ok((engine.wake_tasks(&frame)?, frame))
    });
    let (tasks, frame) = started?;
    let (checksum, seconds) = timed(|| (0..WAKE_FRAMES).try_fold(0, |_, _| engine.wake_tasks(&frame)))?;
    let figures =
        vec![(Figure::Time, seconds / (checksum - tasks) as f64), (Figure::BytesHeld, bytes as f64 / tasks as f64)];
    Ok(Sample { checksum, figures })
}

fn startup<S: Subject>() -> Result<Sample> {
    let source = S::LANGUAGE.answering("6 * 7");
    let start = || -> Result<(S, i64)> {
        let mut engine = S::new()?;
        let answer = engine.eval(&source)?;
        Ok((engine, answer))
    };
    let mut times = (0..NEW_ENGINES).map(|_| Ok(timed(start)?.1)).collect::<Result<Vec<_>>>()?;
    let first = times[0];
    let (started, counted_bytes) = bytes_held_by(start);
    let (engine, checksum) = started?;
    let figures = vec![
        (Figure::Time, percentile(&mut times, 50)),
        (Figure::FirstEngine, first),
        (Figure::BytesHeld, counted_bytes.max(engine.reported_bytes()) as f64),
    ];
    Ok(Sample { checksum, figures })
}

/// Numbered copies of `template`, then a call to the `exercise` function of up to `exercised` of them.
fn large_file<S: Subject>(template: &str, exercised: usize) -> Result<String> {
    anyhow::ensure!(template.lines().count() == TEMPLATE_LINES, "the template must have {TEMPLATE_LINES} lines");
    let copies = 1..=COMPILED_LINES / TEMPLATE_LINES;
    let functions: String = copies.clone().map(|copy| template.replace("$N", &copy.to_string())).collect();
    let calls: Vec<String> = copies.take(exercised).map(|copy| format!("exercise{copy}()")).collect();
    Ok(functions + &S::LANGUAGE.answering(&calls.join(" + ")))
}

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let start = Instant::now();
    let result = work()?;
    Ok((result, start.elapsed().as_secs_f64()))
}

/// By nearest rank, so the 100th is the largest.
fn percentile(values: &mut [f64], rank: usize) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() * rank).div_ceil(100) - 1]
}
