//! A time counts only if every engine, in every round, computed the same answer.

use anyhow::{Result, ensure};
use bench_harness::Measure;

use crate::engine::needs_big_integers;
use crate::results::Results;

pub fn check(measure: &Measure, results: &Results) -> Result<()> {
    let mut answers: Vec<_> =
        results.samples(measure).map(|(engine, sample)| (engine.title, sample.checksum)).collect();
    if needs_big_integers(measure) {
        answers.push(("modular arithmetic", big_integers_checksum()));
    }
    ensure!(
        answers.windows(2).all(|pair| pair[0].1 == pair[1].1),
        "{} has differing results: {answers:?}",
        measure.name()
    );
    Ok(())
}

/// What `workloads/big_integers` must answer, found without any big integer.
fn big_integers_checksum() -> i64 {
    const MODULUS: i64 = 1_000_000_007;
    let quotient = (6_001..=12_000).fold(1, |product, factor| product * factor % MODULUS);
    let (fibonacci, _) = (0..60_000).fold((0, 1), |(current, next), _| (next, (current + next) % MODULUS));
    (quotient + fibonacci) % MODULUS
}

#[cfg(test)]
mod tests {
    use bench_harness::{Group, Sample};

    use super::*;
    use crate::engine::Engine;

    fn agree(workload: &str, checksums: &[i64]) -> bool {
        let measure = Measure::Workload(Group::Workloads, workload.into());
        let mut results = Results::default();
        for (engine, &checksum) in Engine::ALL.into_iter().zip(checksums) {
            results.add(&measure, engine, Sample { checksum, figures: Vec::new() });
        }
        check(&measure, &results).is_ok()
    }

    #[test]
    fn one_differing_engine_fails_the_run() {
        assert!(agree("sieve", &[7, 7, 7]));
        assert!(!agree("sieve", &[7, 7, 8]));
    }

    #[test]
    fn big_integers_are_checked_without_a_peer() {
        assert!(!agree("big_integers", &[7]));
    }
}
