//! Positions, rendered diagnostics, and decoding.

use protos::syntax::{Diagnostic, Source, Span, compile_ast, decode};

/// Renders an error that underlines the text between `«` and `»`.
fn render(marked: &str) -> String {
    let (start, end) = (marked.find('«').unwrap(), marked.find('»').unwrap() - '«'.len_utf8());
    let diagnostic = Diagnostic::new(Span { start: start as u32, end: end as u32 }, "oops");
    Source::new("a.protos", marked.replace(['«', '»'], "")).render("Runtime error", &diagnostic)
}

#[test]
fn positions_count_scalars_and_every_kind_of_break() {
    let text = "\u{feff}aéb\nc\rd\r\n\te\n";
    let source = Source::new("", text);
    let positions = ['a', 'b', 'c', 'd', 'e'].map(|letter| source.line_column(text.find(letter).unwrap() as u32));
    assert_eq!(positions, [(1, 1), (1, 3), (2, 1), (3, 1), (4, 2)]);
    assert_eq!((source.line_column(0), source.line_column(u32::MAX)), ((1, 1), (5, 1)));
}

#[test]
fn a_syntax_error_in_full() {
    let source = Source::new("enemy.protos", "hp: 1\nhp += 1\n");
    let expected = "\
Syntax error: `+=` is not an operator
 --> enemy.protos:2:4
  |
2 | hp += 1
  |    ^^
  |
  = help: write `hp = hp + 1`";
    assert_eq!(source.render("Syntax error", &compile_ast(source.text()).unwrap_err()[0]), expected);
}

#[test]
fn carets_line_up() {
    let cases = [
        ("a\rb «cd»\re", "2:3", "2 | b cd", "  ^^"),
        ("a\r\nb «cd»\r\ne", "2:3", "2 | b cd", "  ^^"),
        ("\u{feff}«a»", "1:1", "1 | a", "^"),
        ("\t«a»", "1:2", "1 |     a", "    ^"),
        ("é名 «前»", "1:4", "1 | é名 前", "    ^^"),
        ("a«»b", "1:2", "1 | ab", " ^"),
        ("ab«»", "1:3", "1 | ab", "  ^"),
        ("ab\n«»", "2:1", "2 |", "^"),
        ("«»", "1:1", "1 |", "^"),
        ("f(«{\n1\n2\n}»)", "1:3", "1 | f({", "  ^"),
    ];
    for (marked, position, line, carets) in cases {
        let expected = format!("Runtime error: oops\n --> a.protos:{position}\n  |\n{line}\n  | {carets}");
        assert_eq!(render(marked), expected, "{marked:?}");
    }
}

#[test]
fn a_huge_line_is_cut_around_the_error() {
    let half = "é".repeat(500_000);
    for marked in [format!("{half}«X»{half}"), format!("{half}«X{half}»")] {
        let rendered = render(&marked);
        let lines: Vec<_> = rendered.lines().collect();
        let column = |line: &str, wanted| line.chars().position(|character| character == wanted).unwrap();
        assert_eq!(lines[1], " --> a.protos:1:500001");
        assert_eq!(column(lines[3], 'X'), column(lines[4], '^'));
        assert!(rendered.len() < 700, "{rendered}");
    }
}

#[test]
fn decoding_names_the_first_bad_byte() {
    assert_eq!(decode("\u{feff}é".into()).unwrap(), "\u{feff}é");
    let error = decode(b"a\r\n\xc3\xa9b\xff\xfe".to_vec()).unwrap_err();
    assert_eq!(error.to_string(), "invalid UTF-8 at line 2, column 3 (byte 0xFF)");
}
