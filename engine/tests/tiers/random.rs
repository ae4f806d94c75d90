//! Generated programs. `FIRST_SEED` and `SEEDS` choose which, and `JIT_LOG` shows what is compiled.

use std::panic;

use crate::generator;
use crate::tier::{Tier, trace};

const SEEDS: u64 = 12;
/// Far below the average, which falls only if the programs start to fail early.
const LEAST_LINES_EACH: usize = 150;

#[test]
fn generated_programs_print_the_same_in_every_tier() {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let (first, count) = (setting("FIRST_SEED", 0), setting("SEEDS", SEEDS));
    let mut lines = 0;
    for seed in first..first + count {
        let program = generator::program(seed);
        let expected = trace(Tier::INTERPRETED.builder(), &program);
        // A few end in an uncaught Error, whose report must be the same too.
        assert!(!expected.contains("Syntax error"), "seed {seed} fails:\n{program}\n{expected}");
        lines += expected.lines().count();
        // Compiling is most of the time, so the seeds take turns.
        let tier = Tier::COMPILED[seed as usize % Tier::COMPILED.len()];
        let found = panic::catch_unwind(|| trace(tier.builder(), &program));
        let found = found.unwrap_or_else(|_| panic!("seed {seed} panics in {tier:?}:\n{program}"));
        let difference =
            found.lines().zip(expected.lines()).enumerate().find(|(_, (found, expected))| found != expected);
        assert!(found == expected, "seed {seed} differs in {tier:?}, at {difference:?}:\n{program}");
    }
    assert!(count < SEEDS || lines > count as usize * LEAST_LINES_EACH, "the programs printed only {lines} lines");
}
