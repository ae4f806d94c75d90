//! Half-written, deep and huge text gets an answer to every request.

use fastrand::Rng;
use protos::syntax::{self, Source};
use protos_tools::{Checker, Severity};
use serde_json::json;

use crate::client::{Client, position_after};
use crate::host::api;

const PROGRAM: &str = "W: import('game:world') // é
f: (a, b: 1, ...c) => { if(a < b && !c) { return [a, ...c] } else { ^ -b } }
o: W { ...W; m: x => super.m(x, k: 2) { this.n = x[0] }; p: o.p }
for(i, 0, 9, 2) { (p, q): %{ '😀': i; 2: 0x1f } }
for(x in W.bodies()) { o[x] = x
  .velocity().x; o.名: context }
while(true) { { s: \"\"\"\n  ${f}\n  \"\"\" } until(f(1) !== {}) }";

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "(", ")", "[", "]", "{", "}", ",", ";", ":", ".", "...", "=", "=>", "^", "-", "&&", "+=", " ", "\n", "\r", "a", "W",
    "if", "else", "until", "for(", " in ", "return ", "this", "super", "1", "0x", "'", "\"\"\"", "//", "/*", "😀", "\u{feff}",
];

fn mutated(rng: &mut Rng) -> String {
    let mut text = PROGRAM.to_owned();
    for _ in 0..rng.usize(1..8) {
        let start = text.floor_char_boundary(rng.usize(..=text.len()));
        let end = text.floor_char_boundary(start + rng.usize(..8));
        text.replace_range(start..end, if rng.bool() { PIECES[rng.usize(..PIECES.len())] } else { "" });
    }
    text
}

fn ask_everything(client: &mut Client, text: &str, offset: usize) {
    client.open(text);
    let position = position_after(&text[..text.floor_char_boundary(offset)]);
    for method in ["completion", "hover", "signatureHelp", "definition", "documentSymbol", "semanticTokens/full"] {
        client.ask_at(method, &position);
    }
}

#[test]
fn any_text_is_salvaged_and_checked() {
    let (mut rng, checker) = (Rng::with_seed(5), Checker::new(api()));
    for round in 0..6_000 {
        let soup = |rng: &mut Rng| (0..rng.usize(1..12)).map(|_| PIECES[rng.usize(..PIECES.len())]).collect();
        let text: String = if round % 4 == 0 { mutated(&mut rng) } else { soup(&mut rng) };
        let salvaged = syntax::parse(&text).salvage_ast();
        assert!(
            salvaged.spans.iter().all(|span| text.get(span.start as usize..span.end as usize).is_some()),
            "{text:?}"
        );
        let report = checker.check(Source::new("random", &text), None).unwrap();
        match syntax::compile_ast(&text) {
            Ok(ast) => assert_eq!((ast.exprs, ast.spans), (salvaged.exprs, salvaged.spans), "{text:?}"),
            Err(errors) => assert_eq!(report.count(Severity::Error), errors.len(), "{text:?}"),
        }
    }
}

#[test]
fn half_written_text_is_served() {
    let (mut rng, mut client) = (Rng::with_seed(9), Client::new(api()));
    for (offset, _) in PROGRAM.char_indices() {
        ask_everything(&mut client, &PROGRAM[..offset], offset);
        let text = mutated(&mut rng);
        ask_everything(&mut client, &text, rng.usize(..=text.len()));
    }
    client.open("'😀'\r\n");
    for (line, character) in [(0, 2), (0, 99), (1, 1), (u32::MAX, u32::MAX)] {
        client.ask_at("completion", &json!({ "line": line, "character": character }));
    }
}

#[test]
fn deep_and_long_text_is_served() {
    let mut client = Client::new(api());
    for text in [
        "f: () => {".repeat(490) + "nope" + &"}".repeat(490),
        "o: {".repeat(5_000),
        "(() => ".repeat(300) + "nope" + &")()".repeat(300),
        "xs: import('std:collections/list')()".to_owned() + &".reverse()".repeat(3_000),
        "x: 1; if(true) { x: x".to_owned() + &" + nope".repeat(5_000) + " }",
        (0..2_000).map(|n| format!("a{n}: a{} {{ ...a{n}; ...a{} }}\n", n + 1, n / 2)).collect::<String>() + "a1.",
        "a: () => b(); b: () => a(); a().".into(),
    ] {
        ask_everything(&mut client, &text, text.len());
        assert!(client.diagnostics().len() <= 300);
    }
}
