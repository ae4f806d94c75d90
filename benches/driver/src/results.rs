//! The samples taken so far, and the statistics over them.

use bench_harness::{Figure, Measure, Sample};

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

    /// The geometric mean over the shared workloads, each timed on the fastest of `engines`.
    pub fn mean(&self, measures: &[Measure], engines: &[Engine]) -> Option<f64> {
        let times = measures.iter().filter(|measure| is_in_mean(measure));
        let times = times.map(|workload| self.best(workload, Figure::Time, engines)).collect::<Option<Vec<_>>>()?;
        (!times.is_empty()).then(|| (times.iter().map(|time| time.ln()).sum::<f64>() / times.len() as f64).exp())
    }
}

pub fn is_in_mean(measure: &Measure) -> bool {
    matches!(measure, Measure::Workload(_)) && !needs_big_integers(measure)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn means_take_the_best_round_and_leave_out_big_integers() {
        let measures = ["a", "b", "big_integers"].map(|name| Measure::Workload(name.into()));
        let [a, b, big] = &measures;
        let (lua, luau) = (Engine::LUA54, Engine::LUAU);
        let mut results = Results::default();
        for (measure, engine, time) in
            [(a, lua, 9.0), (a, lua, 2.0), (b, lua, 8.0), (a, luau, 18.0), (b, luau, 2.0), (big, lua, 100.0)]
        {
            results.add(measure, engine, Sample { checksum: 0, figures: vec![(Figure::Time, time)] });
        }
        let mean = |engines: &[Engine]| results.mean(&measures, engines).map(|mean| (mean * 1e6).round() / 1e6);
        assert_eq!(mean(&[lua]), Some(4.0));
        assert_eq!(mean(&[luau]), Some(6.0));
        assert_eq!(mean(&[lua, luau]), Some(2.0));
        assert_eq!(mean(&[Engine::PROTOS]), None);
    }
}
