//! The project's speed and memory targets, judged against the peers of the same run.

use bench_harness::{CROSSINGS, Crossing, Figure, Kind, Measure};

use crate::engine::Engine;
use crate::results::Results;

/// The interpreters that the workloads' headline is measured against.
const INTERPRETERS: [Engine; 2] = [Engine::LUA54, Engine::LUAU];

const WORKLOADS_TARGET: f64 = 1.5;

/// One figure of a measure of embedding.
pub struct Row {
    pub title: &'static str,
    pub measure: Measure,
    pub figure: Figure,
    /// How many times better than the best peer Protos aims to be.
    target: Option<f64>,
}

const fn row(title: &'static str, measure: Measure, figure: Figure, target: Option<f64>) -> Row {
    Row { title, measure, figure, target }
}

pub static EMBEDDING_ROWS: [Row; 13] = [
    row("Host calls `add(a, b)`", Measure::HostCalls, Figure::Time, Some(2.0)),
    row("Script calls a native", Measure::NativeCalls, Figure::Time, Some(2.0)),
    row("Host calls `update(entity, dt)`", Measure::Updates, Figure::Time, Some(2.0)),
    row("Worst frame", Measure::Frames, Figure::WorstFrame, Some(4.0)),
    row("99th percentile frame", Measure::Frames, Figure::Percentile99Frame, None),
    row("Median frame", Measure::Frames, Figure::MedianFrame, None),
    row("Waking a task", Measure::Wakes, Figure::Time, Some(1.0)),
    row("Memory of a waiting task", Measure::Wakes, Figure::BytesHeld, None),
    row("New engine and first `eval`", Measure::Startup, Figure::Time, Some(2.0)),
    row("The same, first in its process", Measure::Startup, Figure::FirstEngine, None),
    row("Memory of a new engine", Measure::Startup, Figure::BytesHeld, Some(1.0)),
    row("Compile 10,000 lines", Measure::Compile, Figure::Time, Some(1.0)),
    row("Compile them and call every function", Measure::CompileAndCall, Figure::Time, None),
];

pub struct Verdict {
    pub title: &'static str,
    pub rival: &'static str,
    /// The rival's figure over that of Protos.
    pub ratio: f64,
    pub target: f64,
}

impl Verdict {
    pub fn is_met(&self) -> bool {
        self.ratio >= self.target
    }
}

/// A verdict on each target for which both Protos and a rival ran.
pub fn judge(measures: &[Measure], results: &Results) -> Vec<Verdict> {
    let mean = |engines: &[Engine]| results.mean(measures, engines);
    let headline = against_best("Workloads, against the faster mean", WORKLOADS_TARGET, &INTERPRETERS, mean);
    let strict = mean(&INTERPRETERS).zip(mean(&[Engine::PROTOS])).map(|(theirs, ours)| Verdict {
        title: "Workloads, against the faster on each",
        rival: "Lua 5.4 or Luau",
        ratio: theirs / ours,
        target: WORKLOADS_TARGET,
    });
    let embedding = EMBEDDING_ROWS.iter().map(|row| {
        against_best(row.title, row.target?, &Engine::ALL, |engines| results.best(&row.measure, row.figure, engines))
    });
    // This target was set by Luau, which optimises; Lua 5.4 and LuaJIT compile in one pass.
    let compile = against_best("Compile 10,000 lines, against Luau alone", 1.0, &[Engine::LUAU], |engines| {
        results.best(&Measure::Compile, Figure::Time, engines)
    });
    let crossings = CROSSINGS.iter().map(|crossing| judge_crossing(crossing, results));
    [headline, strict].into_iter().chain(embedding).chain([compile]).chain(crossings).flatten().collect()
}

fn judge_crossing(crossing: &'static Crossing, results: &Results) -> Option<Verdict> {
    let time = |engines: &[Engine]| results.best(&Measure::Crossing(crossing), Figure::Time, engines);
    match crossing.kind {
        Kind::Compared(target) => against_best(crossing.title, target, &Engine::ALL, time),
        Kind::Vectors => against_best(crossing.title, 1.0, &[Engine::LUAU], time),
        Kind::Linked => None,
        Kind::Loaded(linked) => {
            let linked = results.best(&Measure::named(linked).ok()?, Figure::Time, &[Engine::PROTOS])?;
            let ratio = linked / time(&[Engine::PROTOS])?;
            Some(Verdict { title: crossing.title, rival: "Protos, linked", ratio, target: 1.0 / 3.0 })
        }
    }
}

fn against_best(
    title: &'static str,
    target: f64,
    candidates: &[Engine],
    figure_of: impl Fn(&[Engine]) -> Option<f64>,
) -> Option<Verdict> {
    let peers = candidates.iter().filter(|&&engine| engine != Engine::PROTOS);
    let figures = peers.filter_map(|&peer| Some((peer.title, figure_of(&[peer])?)));
    let (rival, theirs) = figures.min_by(|a, b| a.1.total_cmp(&b.1))?;
    Some(Verdict { title, rival, ratio: theirs / figure_of(&[Engine::PROTOS])?, target })
}

#[cfg(test)]
mod tests {
    use bench_harness::Sample;

    use super::*;

    #[test]
    fn a_target_is_judged_against_the_best_peer() {
        let mut results = Results::default();
        for (engine, time) in [(Engine::PROTOS, 2.0), (Engine::LUA54, 8.0), (Engine::LUAU, 3.0)] {
            for measure in [Measure::HostCalls, Measure::Compile] {
                results.add(&measure, engine, Sample { checksum: 0, figures: vec![(Figure::Time, time)] });
            }
        }
        let verdicts = judge(&[], &results);
        let verdicts: Vec<_> =
            verdicts.iter().map(|verdict| (verdict.rival, verdict.ratio, verdict.is_met())).collect();
        assert_eq!(verdicts, [("Luau", 1.5, false), ("Luau", 1.5, true), ("Luau", 1.5, true)]);
    }
}
