//! The targets whose input is one program.

use protos::{Engine, syntax};

use crate::sandbox;
use crate::shared::tiers::tier::Tier;
use crate::shared::{inlining, invariants, tiers};

const GENERATED_PROGRAMS: u64 = 40;

pub fn parse(input: &[u8]) {
    if let Ok(text) = syntax::decode(input.to_vec()) {
        invariants::exercise(&text);
    }
}

pub fn compile(input: &[u8]) {
    if let Ok(text) = str::from_utf8(input) {
        _ = Engine::new().compile_all(text);
    }
}

/// The length chooses how it runs, so that the whole input is the program.
pub fn interpret(input: &[u8]) {
    if let Ok(text) = str::from_utf8(input) {
        sandbox::run(sandbox::interpreter(text.len() / 2), text, text.len() % 2 == 1);
    }
}

/// Machine code must say what the interpreter does, even about where the fuel ran out.
pub fn compare_tiers(input: &[u8]) {
    let Ok(text) = str::from_utf8(input) else { return };
    let is_task = text.len() % 2 == 1;
    let expected = sandbox::run(sandbox::interpreter(0), text, is_task);
    let lacks_memory = |line: &str| line.starts_with("Limit: ") && line.contains("memory");
    if expected.starts_with("Syntax: ") || expected.lines().any(lacks_memory) {
        return;
    }
    // The tiers that press the collector come last, and are too slow for a program that spends all its fuel.
    let tier = Tier::COMPILED[text.len() / 2 % if expected.contains("`fuel`") { 2 } else { Tier::COMPILED.len() }];
    let found = sandbox::run(tier.builder().fuel(sandbox::FUEL), text, is_task);
    // Hashes may be addresses, and the tiers need different amounts of memory.
    if !text.contains("ash") && !found.lines().any(lacks_memory) {
        let difference = found.lines().zip(expected.lines()).find(|(found, expected)| found != expected);
        assert!(found == expected, "the tiers differ: in {tier:?}, at {difference:?}");
    }
}

/// Without the lines of comment, which would only take mutations away from the code.
pub fn bare(script: &str) -> String {
    let lines = script.lines().filter(|line| !line.starts_with("//"));
    lines.map(|line| format!("{}\n", line.split(" // expect").next().unwrap_or_default())).collect()
}

fn with_generated(scripts: &[String]) -> impl Iterator<Item = String> {
    let generated = (0..GENERATED_PROGRAMS)
        .flat_map(|seed| [tiers::generator::program(seed), inlining::generator::program(seed).replace(['«', '»'], "")]);
    scripts.iter().map(|script| bare(script)).chain(generated)
}

pub fn wholes(scripts: &[String]) -> Vec<Vec<u8>> {
    with_generated(scripts).map(String::into_bytes).collect()
}

/// The items of the top level, which need not run.
pub fn pieces(scripts: &[String]) -> Vec<Vec<u8>> {
    let items = |text: String| syntax::parse(&text).tree().children().map(|item| item.to_string().into_bytes());
    with_generated(scripts).flat_map(items).collect()
}
