//! Damaged copies of the cases may fail in any way but a panic.

use std::panic::{self, AssertUnwindSafe};
use std::{env, fs, io};

use fastrand::Rng;
use protos::syntax::{self, SyntaxKind};
use protos::{Engine, ErrorKind};

use crate::{corpus, on_small_stack};

/// There is no time limit, so nothing that may loop is run.
const LOOP_WORDS: [&str; 4] = ["while", "until", "for(", "Range"];
const STRAYS: [&str; 12] = ["(", ")", "{", "}", "[", "]", "...", "^", "\"", "\n", "=>", "é"];

/// Set `MUTATIONS` to try more.
#[test]
fn mutated_cases_never_panic() {
    on_small_stack(|| {
        let texts = corpus::case_files().into_iter().map(|file| fs::read_to_string(file).unwrap());
        let programs: Vec<Vec<Token>> = texts.map(|text| tokens(&without_loops(&text))).collect();
        let rounds = env::var("MUTATIONS").map_or(2_000, |rounds| rounds.parse().unwrap());
        let mut random = Rng::with_seed(7);
        let mut ran = 0;
        for _ in 0..rounds {
            let text = mutate(&programs[random.usize(..programs.len())], &mut random);
            let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
                let builder = Engine::builder().max_call_depth(12).max_memory(1 << 20).output(io::sink());
                builder.build().unwrap().eval(&text).map(drop)
            }));
            let outcome = outcome.unwrap_or_else(|_| panic!("this program panicked the engine:\n{text}"));
            ran += usize::from(!outcome.is_err_and(|error| error.kind() == ErrorKind::Syntax));
        }
        assert!(ran > rounds / 4, "only {ran} of {rounds} mutants got past the parser");
    });
}

/// Leaves out each item of the top level that has a loop.
fn without_loops(text: &str) -> String {
    let items = syntax::parse(text).tree();
    let items = items.children().map(|item| item.to_string());
    items.filter(|item| !LOOP_WORDS.iter().any(|word| item.contains(word))).map(|item| item + "\n").collect()
}

type Token = (SyntaxKind, String);

fn tokens(text: &str) -> Vec<Token> {
    let elements = syntax::parse(text).tree().descendants_with_tokens();
    elements.filter_map(|element| element.into_token()).map(|token| (token.kind(), token.text().into())).collect()
}

/// Mostly swaps a token for another of its kind, which keeps the program parsing.
fn mutate(program: &[Token], random: &mut Rng) -> String {
    let mut texts: Vec<&str> = program.iter().map(|(_, text)| text.as_str()).collect();
    for _ in 0..program.len().min(random.usize(1..12)) {
        let place = random.usize(..program.len());
        let alike: Vec<&Token> = program.iter().filter(|(kind, _)| *kind == program[place].0).collect();
        texts[place] = match random.u8(..30) {
            0 => "",
            1 => STRAYS[random.usize(..STRAYS.len())],
            _ => &alike[random.usize(..alike.len())].1,
        };
    }
    texts.concat()
}
