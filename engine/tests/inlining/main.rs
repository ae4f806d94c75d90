//! Inlining must be invisible: a generated program prints what its twin does, whose blocks are all real Closures.

mod generator;
mod grammar;
#[path = "../printed/mod.rs"]
mod printed;

use std::panic;

use printed::Printed;
use protos::{Builder, Engine, JitStress, Stress};

const PROGRAMS: u64 = 300;
const COMPILED_PROGRAMS: u64 = 90;
/// An exit lost a cell that only a real send's Closures capture.
const SEEDS_THAT_ONCE_FAILED: [u64; 1] = [5058];
/// Far below the average, which falls only if the programs start to fail early.
const LEAST_LINES_EACH: usize = 100;

#[test]
fn inlined_blocks_behave_as_real_closures() {
    let mut lines = 0;
    for seed in 0..PROGRAMS {
        let program = generator::program(seed);
        let inlined = program.replace(['«', '»'], "");
        let twin = program.replace('«', "pass(").replace('»', ")");
        let traces = panic::catch_unwind(|| (trace(&inlined, interpreter()), trace(&twin, interpreter())));
        let (found, expected) = traces.unwrap_or_else(|_| panic!("seed {seed} panics:\n{inlined}"));
        let alike = found.lines().zip(expected.lines()).take_while(|(found, expected)| found == expected).count();
        assert!(found == expected, "seed {seed} differs from its twin at line {} of its output:\n{inlined}", alike + 1);
        lines += alike;
    }
    assert!(lines > PROGRAMS as usize * LEAST_LINES_EACH, "the programs printed only {lines} lines");
}

#[test]
fn machine_code_behaves_as_the_interpreter() {
    let first = std::env::var("FIRST_SEED").map_or(0, |seed| seed.parse().unwrap());
    let count = std::env::var("SEEDS").map_or(COMPILED_PROGRAMS, |count| count.parse().unwrap());
    for seed in (first..first + count).chain(SEEDS_THAT_ONCE_FAILED) {
        let program = generator::program(seed);
        let program = if seed % 2 == 0 {
            program.replace(['«', '»'], "")
        } else {
            program.replace('«', "pass(").replace('»', ")")
        };
        let builder = match seed / 2 % 3 {
            0 => Engine::builder().jit_stress(JitStress::Eager),
            1 => Engine::builder().jit_stress(JitStress::Eager).collector_stress(Stress::Full),
            _ => Engine::builder().jit_stress(JitStress::Exits).collector_stress(Stress::Incremental),
        };
        println!("seed {seed}");
        let (found, expected) = (trace(&program, builder), trace(&program, interpreter()));
        let alike = found.lines().zip(expected.lines()).take_while(|(found, expected)| found == expected).count();
        assert!(found == expected, "seed {seed} differs at line {} of its output:\n{program}", alike + 1);
    }
}

fn interpreter() -> Builder {
    Engine::builder().jit(false)
}

/// What the program prints, and how it ends.
fn trace(program: &str, builder: Builder) -> String {
    let printed = Printed::default();
    let outcome = builder.output(printed.clone()).build().unwrap().eval(program);
    format!("{}{:?}", printed.text(), outcome.as_ref().map(drop).map_err(|error| (error.kind(), error.prototype())))
}
