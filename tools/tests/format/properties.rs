use std::fs;
use std::path::Path;

use fastrand::Rng;
use protos::syntax::{self, SyntaxKind, SyntaxKind::*, ast::Ast};
use protos_tools::format;
use walkdir::WalkDir;

/// Every script of the repository that parses, by path.
fn scripts() -> Vec<(String, String)> {
    let walk = WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("..")).sort_by_file_name().into_iter();
    let files = walk.filter_entry(|entry| entry.file_name() != "target").map(|entry| entry.unwrap().into_path());
    let scripts: Vec<_> = files
        .filter(|path| path.extension().is_some_and(|extension| extension == "protos"))
        .filter_map(|path| Some((path.display().to_string(), fs::read_to_string(path).ok()?)))
        .filter(|(_, text)| core_forms(text).is_some())
        .collect();
    assert!(scripts.len() > 400);
    scripts
}

fn core_forms(text: &str) -> Option<String> {
    syntax::compile_ast(text).ok().map(|ast| format!("{:?}", Ast { spans: Vec::new(), param_spans: Vec::new(), ..ast }))
}

fn tokens(text: &str) -> Vec<(SyntaxKind, String)> {
    let leaves = syntax::parse(text).tree().descendants_with_tokens().filter_map(|element| element.into_token());
    leaves.map(|token| (token.kind(), token.text().into())).collect()
}

/// Each comment, and how many tokens come before it.
fn comments(text: &str) -> Vec<(usize, String)> {
    let (mut count, mut comments) = (0, Vec::new());
    for (kind, text) in tokens(text) {
        count += usize::from(!kind.is_trivia() && kind != Semicolon);
        if matches!(kind, LineComment | BlockComment | Shebang) {
            comments.push((count, text.trim_end().replace("\r\n", "\n").replace('\r', "\n")));
        }
    }
    comments
}

#[track_caller]
fn check_promises(name: &str, text: &str) -> String {
    let formatted = format(text).unwrap_or_else(|error| panic!("{name}: {error}\n{text}"));
    assert!(core_forms(&formatted) == core_forms(text), "{name} changed its meaning\n{text}");
    assert_eq!(comments(&formatted), comments(text), "{name}");
    let again = format(&formatted).unwrap();
    let difference = formatted.lines().zip(again.lines()).position(|(once, twice)| once != twice).unwrap_or(0);
    let around = |text: &str| text.lines().skip(difference.saturating_sub(2)).take(8).collect::<Vec<_>>().join("\n");
    assert!(again == formatted, "{name} is not stable:\n{}\nbecame\n{}", around(&formatted), around(&again));
    formatted
}

fn pick(rng: &mut Rng, choices: &[&'static str]) -> &'static str {
    choices[rng.usize(..choices.len())]
}

/// Other blanks and line endings, which must make no difference at all.
fn respace(rng: &mut Rng, text: &str) -> String {
    let ending = pick(rng, &["\n", "\r\n", "\r"]);
    let respaced = tokens(text).into_iter().map(|(kind, text)| match kind {
        Newline => ending.into(),
        ByteOrderMark => String::new(),
        Shebang => text,
        _ => text + pick(rng, &["", "", " ", "\t", "   "]),
    });
    respaced.collect()
}

/// Other line breaks, comments and lengths of names.
fn relayout(rng: &mut Rng, text: &str) -> String {
    let (tokens, mut new) = (tokens(text), String::new());
    let (rarity, suffix, joins_lines) = (rng.u8(3..60), "_".repeat(rng.usize(..3).pow(4)), rng.bool());
    let mut last = Newline;
    for (index, (kind, text)) in tokens.iter().enumerate() {
        let next = tokens[index + 1..].iter().map(|(kind, _)| *kind).find(|&kind| kind != Blank).unwrap_or(Newline);
        let goes_on = |kind: SyntaxKind| {
            kind.precedence().is_some()
                || matches!(kind, OpenParen | OpenBracket | OpenBrace | Comma | Colon | Equals | Arrow | Dot | Caret)
        };
        let may_break = goes_on(*kind) || matches!(next, CloseParen | CloseBracket | CloseBrace | Dot | Newline);
        let is_contextual = ["if", "else", "while", "until", "for", "in", "return"].contains(&&**text);
        match kind {
            Newline if joins_lines && !last.is_trivia() && !next.is_trivia() => {
                let is_needless = goes_on(last) || matches!(next, CloseParen | CloseBracket | CloseBrace | Dot);
                new += if is_needless { " " } else { ";" };
            }
            Semicolon if rng.bool() => new += "\n",
            Identifier if !is_contextual => new.extend([text, &*suffix]),
            _ => new += text,
        }
        last = if *kind == Blank { last } else { *kind };
        if !kind.is_trivia() && rng.u8(..rarity) == 0 {
            let breaks = ["\n", "\n\n\n", " // a\n", "\n// b\n\n  // c\n", " /* d */\n", "\n/* e */ ", " /* f */ "];
            let may_break = may_break && *kind != Semicolon && next != Semicolon;
            new += pick(rng, if may_break { &breaks } else { &[" /* g */ ", " /* h\n */ ", " /* i */ /* j */ "] });
        }
    }
    new
}

/// `FORMAT_ROUNDS` asks for a longer search.
#[test]
fn formatting_is_stable_and_keeps_meaning_and_comments() {
    let rounds = std::env::var("FORMAT_ROUNDS").map_or(2, |rounds| rounds.parse().unwrap());
    let (mut rng, mut tried, mut valid) = (Rng::with_seed(8), 0, 0);
    for (path, text) in scripts() {
        let formatted = check_promises(&path, &text);
        assert!(format(&respace(&mut rng, &text)).unwrap() == formatted, "{path} depends on its blanks");
        for round in 0..rounds {
            let text = relayout(&mut rng, &text);
            tried += 1;
            if syntax::compile_ast(&text).is_ok() {
                valid += 1;
                check_promises(&format!("{path}, round {round},"), &text);
            }
        }
    }
    assert!(valid * 4 > tried * 3, "only {valid} of {tried} layouts parse");
}
