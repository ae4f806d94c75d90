//! The project's speed and memory targets, judged against the peers of the same run.

use bench_harness::{CROSSINGS, Crossing, Figure, Group, Kind, Measure};

use crate::engine::Engine;
use crate::results::{Results, geometric_mean, is_in_mean};

/// The peers that the interpreter's headline is measured against.
const INTERPRETERS: [Engine; 2] = [Engine::LUA54, Engine::LUAU];

/// The measures of the boundary that have one target each, and another for their mean.
const BOUNDARY: [(&str, &str); 5] = [
    (HOST_CALLS, "host_calls"),
    (NATIVE_CALLS, "native_calls"),
    ("A host type's method, field read and field write", "host_type"),
    (UPDATES, "updates"),
    (WAKES, "wakes"),
];

const HOST_CALLS: &str = "Host calls `add(a, b)`";
const NATIVE_CALLS: &str = "Script calls a native";
const UPDATES: &str = "Host calls `update(entity, dt)`";
const WAKES: &str = "Waking a task";

/// One figure of a measure of embedding.
pub struct Row {
    pub title: &'static str,
    pub measure: Measure,
    pub figure: Figure,
    /// How many times better than the best peer the interpreter aims to be.
    target: Option<f64>,
}

const fn row(title: &'static str, measure: Measure, figure: Figure, target: Option<f64>) -> Row {
    Row { title, measure, figure, target }
}

pub static EMBEDDING_ROWS: [Row; 13] = [
    row(HOST_CALLS, Measure::HostCalls, Figure::Time, Some(2.0)),
    row(NATIVE_CALLS, Measure::NativeCalls, Figure::Time, Some(2.0)),
    row(UPDATES, Measure::Updates, Figure::Time, Some(2.0)),
    row("Worst frame", Measure::Frames, Figure::WorstFrame, Some(4.0)),
    row("99th percentile frame", Measure::Frames, Figure::Percentile99Frame, None),
    row("Median frame", Measure::Frames, Figure::MedianFrame, None),
    row(WAKES, Measure::Wakes, Figure::Time, Some(1.0)),
    row("Memory of a waiting task", Measure::Wakes, Figure::BytesHeld, None),
    row("New engine and first `eval`", Measure::Startup, Figure::Time, Some(2.0)),
    row("The same, first in its process", Measure::Startup, Figure::FirstEngine, None),
    row("Memory of a new engine", Measure::Startup, Figure::BytesHeld, Some(1.0)),
    row("Compile 10,000 lines", Measure::Compile, Figure::Time, Some(1.0)),
    row("Compile them and call every function", Measure::CompileAndCall, Figure::Time, None),
];

pub struct Verdict {
    pub title: String,
    pub rival: &'static str,
    /// The rival's figure over ours.
    pub ratio: f64,
    /// A ratio without one is only reported.
    pub target: Option<f64>,
}

impl Verdict {
    pub fn is_met(&self) -> Option<bool> {
        self.target.map(|target| self.ratio >= target)
    }

    fn wanting(self, target: impl Into<Option<f64>>) -> Self {
        Self { target: target.into(), ..self }
    }
}

/// A verdict on each target for the default settings, where both Protos and a rival ran.
pub fn judge_jit(measures: &[Measure], results: &Results) -> Vec<Verdict> {
    let judge = Judge { ours: Engine::PROTOS, measures, results };
    let mut verdicts = Vec::new();
    for (group, title, mean_target, weakest_target) in
        [(Group::Workloads, "Workloads", Some(2.0), Some(0.9)), (Group::Programs, "Programs", None, None)]
    {
        let mean = judge.mean(&format!("{title}, geometric mean"), group, &[Engine::LUAJIT]);
        verdicts.extend(mean.map(|mean| mean.wanting(mean_target)));
        verdicts.extend(judge.weakest(group, Engine::LUAJIT).map(|weakest| weakest.wanting(weakest_target)));
    }

    let boundary = BOUNDARY.map(|(title, name)| {
        let measure = measures.iter().find(|measure| measure.name() == name)?;
        Some(judge.figure(title, measure, Figure::Time, &peers())?.wanting(2.0))
    });
    let mean = geometric_mean(boundary.iter().map(|verdict| Some(verdict.as_ref()?.ratio)));
    verdicts.extend(boundary.into_iter().flatten());
    verdicts.extend(mean.map(|ratio| Verdict {
        title: "Those five, geometric mean".into(),
        rival: "The best on each",
        ratio,
        target: Some(5.0),
    }));

    verdicts.extend(EMBEDDING_ROWS.iter().filter_map(|row| {
        let (rival, target) = match (&row.measure, row.figure) {
            (_, Figure::WorstFrame) => (Engine::LUAU, 4.0),
            (_, Figure::MedianFrame) => (Engine::LUAU, 1.0),
            (Measure::Startup | Measure::Compile | Measure::CompileAndCall, Figure::Time | Figure::FirstEngine) => {
                (Engine::INTERPRETER, 1.0)
            }
            _ => return None,
        };
        Some(judge.figure(row.title, &row.measure, row.figure, &[rival])?.wanting(target))
    }));
    verdicts
}

/// A verdict on each target for the interpreter, where both it and a rival ran.
pub fn judge_interpreter(measures: &[Measure], results: &Results) -> Vec<Verdict> {
    let judge = Judge { ours: Engine::INTERPRETER, measures, results };
    let mut verdicts = Vec::new();
    for (group, title, target) in [(Group::Workloads, "Workloads", Some(1.5)), (Group::Programs, "Programs", None)] {
        let headline = judge.mean(&format!("{title}, against the faster mean"), group, &INTERPRETERS);
        verdicts.extend(headline.map(|headline| headline.wanting(target)));
        let mean = |engines: &[Engine]| results.mean(group, measures, engines);
        verdicts.extend(mean(&INTERPRETERS).zip(mean(&[judge.ours])).map(|(theirs, ours)| Verdict {
            title: format!("{title}, against the faster on each"),
            rival: "Lua 5.4 or Luau",
            ratio: theirs / ours,
            target,
        }));
    }
    verdicts.extend(
        EMBEDDING_ROWS
            .iter()
            .filter_map(|row| Some(judge.figure(row.title, &row.measure, row.figure, &peers())?.wanting(row.target?))),
    );
    // This target was set by Luau, which optimises; Lua 5.4 and LuaJIT compile in one pass.
    let compile =
        judge.figure("Compile 10,000 lines, against Luau alone", &Measure::Compile, Figure::Time, &[Engine::LUAU]);
    verdicts.extend(compile.map(|compile| compile.wanting(1.0)));
    verdicts.extend(CROSSINGS.iter().filter_map(|crossing| judge.crossing(crossing)));
    verdicts
}

fn peers() -> Vec<Engine> {
    Engine::ALL.into_iter().filter(|engine| !engine.is_protos()).collect()
}

/// Compares one of our two engines with the best of some rivals.
struct Judge<'r> {
    ours: Engine,
    measures: &'r [Measure],
    results: &'r Results,
}

impl Judge<'_> {
    fn figure(&self, title: &str, measure: &Measure, figure: Figure, rivals: &[Engine]) -> Option<Verdict> {
        self.against_best(title, rivals, |engine| self.results.best(measure, figure, &[engine]))
    }

    fn mean(&self, title: &str, group: Group, rivals: &[Engine]) -> Option<Verdict> {
        self.against_best(title, rivals, |engine| self.results.mean(group, self.measures, &[engine]))
    }

    fn weakest(&self, group: Group, rival: Engine) -> Option<Verdict> {
        let workloads = self.measures.iter().filter(|measure| is_in_mean(group, measure));
        let verdicts = workloads.filter_map(|workload| {
            self.figure(&format!("The weakest of them, `{}`", workload.name()), workload, Figure::Time, &[rival])
        });
        verdicts.min_by(|a, b| a.ratio.total_cmp(&b.ratio))
    }

    fn crossing(&self, crossing: &'static Crossing) -> Option<Verdict> {
        let measure = Measure::Crossing(crossing);
        let against = |rivals: &[Engine]| self.figure(crossing.title, &measure, Figure::Time, rivals);
        match crossing.kind {
            Kind::Compared(target) => Some(against(&peers())?.wanting(target)),
            Kind::Vectors => Some(against(&[Engine::LUAU])?.wanting(1.0)),
            Kind::Linked => None,
            Kind::Loaded(linked) => {
                let time = |measure: &Measure| self.results.best(measure, Figure::Time, &[self.ours]);
                let ratio = time(&Measure::named(linked).ok()?)? / time(&measure)?;
                Some(Verdict { title: crossing.title.into(), rival: "Itself, linked", ratio, target: Some(1.0 / 3.0) })
            }
        }
    }

    fn against_best(
        &self,
        title: &str,
        rivals: &[Engine],
        figure_of: impl Fn(Engine) -> Option<f64>,
    ) -> Option<Verdict> {
        let figures = rivals.iter().filter_map(|&rival| Some((rival.title, figure_of(rival)?)));
        let (rival, theirs) = figures.min_by(|a, b| a.1.total_cmp(&b.1))?;
        Some(Verdict { title: title.into(), rival, ratio: theirs / figure_of(self.ours)?, target: None })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn results(measures: &[Measure], times: &[(Engine, f64)]) -> Results {
        let mut results = Results::default();
        for measure in measures {
            times.iter().for_each(|&(engine, time)| results.add_time(measure, engine, time));
        }
        results
    }

    fn outcomes(verdicts: Vec<Verdict>) -> Vec<(&'static str, f64, Option<bool>)> {
        verdicts.iter().map(|verdict| (verdict.rival, (verdict.ratio * 1e6).round() / 1e6, verdict.is_met())).collect()
    }

    #[test]
    fn each_of_our_engines_is_judged_against_its_own_rivals() {
        let measures = [Measure::HostCalls, Measure::Compile];
        let times = [(Engine::PROTOS, 1.0), (Engine::INTERPRETER, 2.0), (Engine::LUA54, 8.0), (Engine::LUAU, 3.0)];
        let results = results(&measures, &times);
        assert_eq!(
            outcomes(judge_interpreter(&measures, &results)),
            [("Luau", 1.5, Some(false)), ("Luau", 1.5, Some(true)), ("Luau", 1.5, Some(true))]
        );
        assert_eq!(
            outcomes(judge_jit(&measures, &results)),
            [("Luau", 3.0, Some(true)), ("Protos interpreter", 2.0, Some(true))]
        );
    }

    #[test]
    fn a_good_mean_does_not_hide_a_weak_workload_or_take_in_the_programs() {
        let measures = [(Group::Workloads, "fast"), (Group::Workloads, "slow"), (Group::Programs, "other")]
            .map(|(group, name)| Measure::Workload(group, name.into()));
        let mut results = results(&measures, &[(Engine::PROTOS, 2.0)]);
        for (measure, time) in measures.iter().zip([36.0, 1.0, 3.0]) {
            results.add_time(measure, Engine::LUAJIT, time);
        }
        let verdicts = judge_jit(&measures, &results);
        assert!(verdicts[1].title.contains("`slow`"));
        assert_eq!(
            outcomes(verdicts),
            [("LuaJIT", 3.0, Some(true)), ("LuaJIT", 0.5, Some(false)), ("LuaJIT", 1.5, None), ("LuaJIT", 1.5, None)]
        );
    }

    #[test]
    fn the_boundary_has_a_mean_only_when_all_five_ran() {
        let measures = BOUNDARY.map(|(_, name)| Measure::named(name).unwrap());
        let results = results(&measures, &[(Engine::PROTOS, 1.0), (Engine::LUAJIT, 4.0)]);
        let each = ("LuaJIT", 4.0, Some(true));
        let mean = ("The best on each", 4.0, Some(false));
        assert_eq!(outcomes(judge_jit(&measures, &results)), [each, each, each, each, each, mean]);
        assert_eq!(outcomes(judge_jit(&measures[1..], &results)), [each; 4]);
    }
}
