//! Any text at all gives a lossless tree, and either a well-formed `Ast` or errors that render.

use fastrand::Rng;

use crate::invariants::exercise;

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "(", ")", "[", "]", "{", "}", "%{", "()", "{}", "(a)", "(a, b)", ",", ";", ":", ".", "...", "=", "=>", "^", "!",
    "-", "+", "*", "&&", "===", "+=", "++", "~=", "=-", "?", " ", " ", " ", "\t", "\n", "\n", "\r", "\r\n", "a", "b",
    "if", "else", "while", "until", "for", " in ", "return", "let ", "fn ", "this", "super", "null", "1", "0x", "2.5",
    "e", "_", "'s'", "'", "\"", "\"\"\"", "\\", "\\u{", "//", "/*", "*/", "#", "#!", "`", "“", "é", "\u{301}", "名",
    "\u{feff}", "\u{a0}", "\0", "😀",
];

const PROGRAMS: &[&str] = &[
    "f: (a, b: 1, ...c) => {\n  if(a < b) { return [a, ...c] } else { ^ -b }\n}",
    "o: base {\n  ...mix; m: x => super.m(x, k: 2) { this.n = x[0] }\n}",
    "for(i, 0, 9, 2) { (p, q): %{ 'k': i; 2: 0x1f } }\nfor(x in xs) { t[x] = x\n  .y }",
    "while(!a && b) { { s.t: \"\"\"\n  é\\n\n  \"\"\" } until(c !== 1.5e3) } // end",
];

fn piece(rng: &mut Rng) -> &'static str {
    PIECES[rng.usize(..PIECES.len())]
}

/// Exercises many texts, enough of which must be valid to reach lowering.
fn exercise_many(mut generate: impl FnMut(&mut Rng) -> String) {
    const ROUNDS: usize = 5_000;
    let mut rng = Rng::with_seed(17);
    let valid = (0..ROUNDS).filter(|_| exercise(&generate(&mut rng))).count();
    assert!(valid > ROUNDS / 50, "only {valid} texts were valid");
}

#[test]
fn random_text() {
    exercise_many(|rng| (0..rng.usize(1..14)).map(|_| piece(rng)).collect());
}

#[test]
fn mutated_programs() {
    assert!(PROGRAMS.iter().all(|program| exercise(program)));
    exercise_many(|rng| {
        let mut text = PROGRAMS[rng.usize(..PROGRAMS.len())].to_owned();
        for _ in 0..rng.usize(1..4) {
            let start = text.floor_char_boundary(rng.usize(..=text.len()));
            let end = text.floor_char_boundary(start + rng.usize(..4));
            text.replace_range(start..end, if rng.bool() { piece(rng) } else { "" });
        }
        text
    });
}
