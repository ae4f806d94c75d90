//! Deep and long sources, on a small stack.

use protos::syntax::{SyntaxKind, compile_ast, parse};

use crate::compile_checked;

/// The messages of the errors in `text`, found on a 256 KiB stack.
fn errors(text: String) -> Vec<String> {
    let compile = move || compile_checked(&text).err().into_iter().flatten().map(|error| error.message).collect();
    std::thread::Builder::new().stack_size(256 << 10).spawn(compile).unwrap().join().unwrap()
}

fn numbered(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}

const NONE: [&str; 0] = [];

#[test]
fn nesting_stops_at_a_thousand_levels() {
    let forms = [
        ("(", ")"),
        ("[", "]"),
        ("f(k: ", ")"),
        ("a[", "]"),
        ("{", "}"),
        ("%{ 1: ", "}"),
        ("() => {", "}"),
        ("if(c) {\n", "}"),
        ("(p: ", ") => {}"),
        ("x => ", ""),
        ("- ", ""),
        ("x = ", ""),
        ("return ", ""),
        ("a || b && c == d < e | f ~ g & h << i + j * r.m(", ")"),
    ];
    for (open, close) in forms {
        let nest = |levels| format!("{}1{}", open.repeat(levels), close.repeat(levels));
        assert_eq!(errors(nest(1_000)), NONE, "{open}");
        for levels in [1_001, 5_000] {
            assert_eq!(errors(nest(levels)), ["this is nested more than 1000 levels deep"], "{open}");
        }
    }
}

#[test]
fn deep_broken_text_is_safe() {
    for piece in ["(", "{\n", ")", "([{", "(]", "a b {\n", "if(", "return("] {
        assert_ne!(errors(piece.repeat(20_000)), NONE, "{piece}");
    }
}

#[test]
fn the_concrete_tree_is_flattened_only_when_very_deep() {
    let is_flattened = |levels| {
        let text = format!("{}{}", "f(() => { ".repeat(levels), "})".repeat(levels));
        parse(&text).tree().descendants().any(|node| node.kind() == SyntaxKind::TooDeep)
    };
    assert!(!is_flattened(50) && is_flattened(100));
}

#[test]
fn flat_source_may_be_long() {
    let sources = [
        format!("a{}", " + 1".repeat(100_000)),
        format!("a{}", ".b()[0]".repeat(50_000)),
        format!("[{}0]", "1, ".repeat(100_000)),
        numbered(15_000, "\n", |n| format!("f{n}: x => {{ x + {n} }}")),
        format!("({}) => 0", numbered(10_000, ", ", |n| format!("p{n}"))),
        format!("f({})", numbered(10_000, ", ", |n| format!("k{n}: 0"))),
    ];
    for source in sources {
        assert_eq!(errors(source), NONE);
    }
}

#[test]
fn repeats_are_found_in_long_lists() {
    let labels = numbered(10_000, ", ", |n| format!("k{n}: 0"));
    assert_eq!(errors(format!("f({labels}, k77: 0)")), ["the label `k77` is repeated"]);
}

#[test]
fn chains_stop_at_two_hundred_thousand_links() {
    let chain = |sums| format!("(a{}){}", ".b".repeat(100_000), "+1".repeat(sums));
    assert!(compile_ast(&chain(100_000)).is_ok());
    assert_eq!(errors(chain(100_001)), ["this chain has more than 200000 operators and suffixes"]);
}

#[test]
fn integers_stop_at_a_hundred_thousand_digits() {
    assert_eq!(errors(format!("0x{}", "f".repeat(100_000))), NONE);
    assert_eq!(errors("9".repeat(100_001)), ["this Integer literal has more than 100000 digits"]);
}

#[test]
fn sources_stop_at_256_mebibytes() {
    // Zeroed pages that are only read take no memory.
    let text = String::from_utf8(vec![0; (256 << 20) + 1]).unwrap();
    let messages: Vec<_> = compile_ast(&text).unwrap_err().into_iter().map(|error| error.message).collect();
    assert_eq!(messages, ["the source is larger than 256 MiB"]);
}

#[test]
fn only_the_first_hundred_errors_are_kept() {
    let errors = errors(format!("a b\n{}", "1x\n".repeat(500)));
    assert_eq!((errors.len(), errors[0].as_str()), (100, "expected a new line or `;`, found `b`"));
}
