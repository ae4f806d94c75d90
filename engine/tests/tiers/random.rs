//! Generated programs. `FIRST_SEED` and `SEEDS` choose which, and `JIT_LOG` shows what is compiled.

use std::panic;

use protos::{Builder, Stress};

use crate::generator;
use crate::tier::{Tier, trace};

const SEEDS: u64 = 12;
/// Far below the average, which falls only if the programs start to fail early.
const LEAST_LINES_EACH: usize = 150;

const SPARE: &str = "a unit to spare";

/// The program goes on to print a line for each unit that is left, so a tier that counts otherwise prints otherwise.
fn with_fuel_to_spare(program: &str) -> (String, Option<u64>) {
    const AMPLE: u64 = 150_000;
    // Machine code leaves the last few thousand to the interpreter.
    const WANTED: u64 = 7_000;
    let program = format!("{program}while(true) {{ print({SPARE:?}) }}");
    let spare = trace(Tier::INTERPRETED.builder().fuel(AMPLE), &program).matches(SPARE).count() as u64;
    (program, Some(AMPLE - spare + WANTED))
}

#[test]
fn generated_programs_print_the_same_in_every_tier() {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let (first, count) = (setting("FIRST_SEED", 0), setting("SEEDS", SEEDS));
    let mut lines = 0;
    for seed in first..first + count {
        // Compiling is most of the time, so the seeds take turns. The fuel to spare is too many whole collections.
        let tier = Tier::COMPILED[seed as usize % Tier::COMPILED.len()];
        let (program, fuel) = match seed / 4 % 2 == 1 && tier.1 != Some(Stress::Full) {
            true => with_fuel_to_spare(&generator::program(seed)),
            false => (generator::program(seed), None),
        };
        let run = |tier: Tier| trace(fuel.into_iter().fold(tier.builder(), Builder::fuel), &program);
        let expected = run(Tier::INTERPRETED);
        // A few end in an uncaught Error, whose report must be the same too.
        assert!(!expected.contains("Syntax error"), "seed {seed} fails:\n{program}\n{expected}");
        lines += expected.lines().filter(|&line| line != SPARE).count();
        let found = panic::catch_unwind(|| run(tier));
        let found = found.unwrap_or_else(|_| panic!("seed {seed} panics in {tier:?}:\n{program}"));
        let difference =
            found.lines().zip(expected.lines()).enumerate().find(|(_, (found, expected))| found != expected);
        assert!(found == expected, "seed {seed} differs in {tier:?}, at {difference:?}:\n{program}");
    }
    assert!(count < SEEDS || lines > count as usize * LEAST_LINES_EACH, "the programs printed only {lines} lines");
}
