//! Inlining must be invisible: a generated program prints what its twin does, whose blocks are all real Closures.

mod generator;
mod grammar;
#[path = "../printed/mod.rs"]
mod printed;

use std::panic;

use printed::Printed;
use protos::Engine;

const PROGRAMS: u64 = 300;
/// Far below the average, which falls only if the programs start to fail early.
const LEAST_LINES_EACH: usize = 100;

#[test]
fn inlined_blocks_behave_as_real_closures() {
    let mut lines = 0;
    for seed in 0..PROGRAMS {
        let program = generator::program(seed);
        let inlined = program.replace(['«', '»'], "");
        let twin = program.replace('«', "pass(").replace('»', ")");
        let traces = panic::catch_unwind(|| (trace(&inlined), trace(&twin)));
        let (found, expected) = traces.unwrap_or_else(|_| panic!("seed {seed} panics:\n{inlined}"));
        let alike = found.lines().zip(expected.lines()).take_while(|(found, expected)| found == expected).count();
        assert!(found == expected, "seed {seed} differs from its twin at line {} of its output:\n{inlined}", alike + 1);
        lines += alike;
    }
    assert!(lines > PROGRAMS as usize * LEAST_LINES_EACH, "the programs printed only {lines} lines");
}

/// What the program prints, and how it ends.
fn trace(program: &str) -> String {
    let printed = Printed::default();
    let outcome = Engine::builder().output(printed.clone()).build().unwrap().eval(program);
    format!("{}{:?}", printed.text(), outcome.as_ref().map(drop).map_err(|error| (error.kind(), error.prototype())))
}
