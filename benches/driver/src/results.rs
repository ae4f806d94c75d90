//! The samples taken so far, and the statistics over them.

use bench_harness::{Figure, Group, Measure, Sample};

use crate::engine::{Engine, needs_big_integers};

#[derive(Default)]
pub struct Results {
    samples: Vec<(Measure, Engine, Sample)>,
}

impl Results {
    pub fn add(&mut self, measure: &Measure, engine: Engine, sample: Sample) {
        self.samples.push((measure.clone(), engine, sample));
    }

    pub fn samples(&self, measure: &Measure) -> impl Iterator<Item = (Engine, &Sample)> {
        self.samples.iter().filter(move |(taken, ..)| taken == measure).map(|(_, engine, sample)| (*engine, sample))
    }

    /// The lowest figure of any of `engines` in any round, as noise only ever adds time.
    pub fn best(&self, measure: &Measure, figure: Figure, engines: &[Engine]) -> Option<f64> {
        let samples = self.samples(measure).filter(|(engine, _)| engines.contains(engine));
        samples.filter_map(|(_, sample)| sample.get(figure)).reduce(f64::min)
    }

    /// The geometric mean over a group's shared workloads, each timed on the fastest of `engines`.
    pub fn mean(&self, group: Group, measures: &[Measure], engines: &[Engine]) -> Option<f64> {
        let workloads = measures.iter().filter(|measure| is_in_mean(group, measure));
        geometric_mean(workloads.map(|workload| self.best(workload, Figure::Time, engines)))
    }

    #[cfg(test)]
    pub fn add_time(&mut self, measure: &Measure, engine: Engine, time: f64) {
        self.add(measure, engine, Sample { checksum: 0, figures: vec![(Figure::Time, time)] });
    }
}

pub fn is_in_mean(group: Group, measure: &Measure) -> bool {
    measure.is_in(group) && !needs_big_integers(measure)
}

/// There is none if any value is missing, as it could not be compared with a whole one.
pub fn geometric_mean(values: impl Iterator<Item = Option<f64>>) -> Option<f64> {
    let logs = values.map(|value| value.map(f64::ln)).collect::<Option<Vec<_>>>()?;
    (!logs.is_empty()).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn means_take_the_best_round_and_leave_out_big_integers() {
        let measures = ["a", "b", "big_integers"].map(|name| Measure::Workload(Group::Workloads, name.into()));
        let [a, b, big] = &measures;
        let (lua, luau) = (Engine::LUA54, Engine::LUAU);
        let mut results = Results::default();
        for (measure, engine, time) in
            [(a, lua, 9.0), (a, lua, 2.0), (b, lua, 8.0), (a, luau, 18.0), (b, luau, 2.0), (big, lua, 100.0)]
        {
            results.add_time(measure, engine, time);
        }
        let mean = |engines: &[Engine]| {
            results.mean(Group::Workloads, &measures, engines).map(|mean| (mean * 1e6).round() / 1e6)
        };
        assert_eq!(mean(&[lua]), Some(4.0));
        assert_eq!(mean(&[luau]), Some(6.0));
        assert_eq!(mean(&[lua, luau]), Some(2.0));
        assert_eq!(mean(&[Engine::PROTOS]), None);
    }
}
