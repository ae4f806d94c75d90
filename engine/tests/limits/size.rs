//! Flat source has no small limit, and nesting has a clear one.

use protos::{Engine, ErrorKind};

use crate::on_small_stack;

fn check(text: String, expected: usize) {
    on_small_stack(move || {
        let answer = Engine::new().eval_as::<usize>(&text).map_err(|error| error.to_string());
        assert_eq!(answer, Ok(expected), "{}...", &text[..text.len().min(100)]);
    });
}

/// At the top level, where names are slots, and in a function, where they are registers.
fn check_in_both_scopes(text: String, expected: usize) {
    check(format!("main: () => {{\n{text}\n}}\nmain()"), expected);
    check(text, expected);
}

fn join(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}

#[test]
fn recursion_100_000_deep() {
    for text in [
        "depth: (n) => if(n == 0) { 0 } else { 1 + depth(n - 1) }; depth(100000)",
        "o: { depth: (n) => { if(n == 0) { return 0 }; 1 + this.depth(n - 1) } }; o.depth(100000)",
        "Link: { init: (n) => { this.size: if(n == 0) { 0 } else { 1 + Link(n - 1).size } } }; Link(100000).size",
    ] {
        check(text.into(), 100_000);
    }
}

#[test]
fn data_100_000_deep() {
    check("o: { n: 7 }; for(i, 0, 100000) { o = o {} }; o.n".into(), 7);
    check("xs: []; for(i, 0, 100000) { xs = [xs] }; xs.size()".into(), 1);
    check("f: () => 0; for(i, 0, 100000) { g: f; f = () => g() + 1 }; f()".into(), 100_000);
}

#[test]
fn a_thousand_locals() {
    let locals = join(1_000, "\n", |n| format!("v{n}: {n}"));
    let sum = join(1_000, " + ", |n| format!("v{n}"));
    check_in_both_scopes(format!("{locals}\n{sum}"), 499_500);
    check_in_both_scopes(format!("{locals}\nsum: () => {sum}\nv0 = 500\nsum()"), 500_000);
    let (params, args) = (join(1_000, ", ", |n| format!("v{n}")), join(1_000, ", ", |n| n.to_string()));
    check(format!("sum: ({params}) => {sum}\nsum({args})"), 499_500);
}

#[test]
fn ten_thousand_terms() {
    check_in_both_scopes(format!("x: 1\n{}", join(10_000, " + ", |_| "x".into())), 10_000);
    let counter = "n: 0\nup: () => { n = n + 1; true }";
    check_in_both_scopes(format!("{counter}\nall: {}\nn", join(10_000, " && ", |_| "up()".into())), 10_000);
    check_in_both_scopes(
        format!("{counter}\nif({}) {{ 0 }} else {{ n }}", join(10_000, " || ", |_| "!up()".into())),
        10_000,
    );
    let object = "o: { n: 0; up: () => { this.n = this.n + 1; this } }";
    check_in_both_scopes(format!("{object}\no{}.n", ".up()".repeat(10_000)), 10_000);
    check_in_both_scopes(format!("n: 0\nup: () => {{ n = n + 1; up }}\nup{}\nn", "()".repeat(10_000)), 10_000);
}

#[test]
fn literals_of_100_000_elements() {
    let elements = join(100_000, ", ", |n| n.to_string());
    check_in_both_scopes(format!("xs: [{elements}]\nxs.size() + xs[99999]"), 199_999);
    let entries = join(100_000, "\n", |n| format!("\"k{n}\": {n}"));
    check_in_both_scopes(format!("m: %{{{entries}}}\nm.size() + m[\"k99999\"]"), 199_999);
    let slots = join(100_000, "\n", |n| format!("k{n}: {n}"));
    check_in_both_scopes(format!("o: {{{slots}}}\no.slotNames().size() + o.k99999"), 199_999);
}

#[test]
fn fifteen_thousand_functions() {
    let functions = join(15_000, "\n", |n| format!("f{}: (x) => f{n}(x) + 1", n + 1));
    check_in_both_scopes(format!("f0: (x) => x\n{functions}\nf15000(0)"), 15_000);
}

/// What opens a level, what closes it, and how many levels of the limit that takes. Each answers what is inside it.
const NESTINGS: &[(&str, &str, usize)] = &[
    ("(", ")", 1),
    ("same(", ")", 1),
    ("[", "][0]", 1),
    ("ones[", "]", 1),
    ("%{ 0: ", " }[0]", 1),
    ("{ v: ", " }.v", 2),
    ("- ", "", 1),
    ("x = ", "", 1),
    ("0 + (", ")", 1),
    ("() => { ", " }()", 1),
    ("(() => ", ")()", 2),
    ("((v: ", ") => v)()", 2),
    ("if(true) { ", " }", 1),
    ("if(false) { 0 } else { ", " }", 1),
    ("if(0 < ", ") { 1 }", 1),
    ("custom.ifTrue() { ", " }", 1),
    ("if(custom) { ", " }", 1),
    ("if(true && (0 < ", ")) { 1 }", 2),
    ("go: true; while(go) { go = false; ", " }", 1),
    ("{ ", " } until(true)", 1),
    ("for(i, 0, 1) { ", " }; 1", 1),
    ("for(i in [1]) { ", " }; 1", 1),
    ("Error.handle(() => { ", " }, e => 0)", 2),
    ("() => { ", " }.ensure(() => 0)", 1),
];

fn nested(open: &str, close: &str, depth: usize) -> String {
    let names = "x: 0; same: (v) => v; ones: [1, 1]; custom: { ifTrue: (block) => block() }";
    format!("{names}\n{}1{}", open.repeat(depth), close.repeat(depth))
}

#[test]
fn deep_nesting_of_every_kind_runs() {
    for &(open, close, levels) in NESTINGS {
        check_in_both_scopes(nested(open, close, 256), 1);
        check_in_both_scopes(nested(open, close, 900 / levels), 1);
    }
}

#[test]
fn nesting_past_the_limit_is_a_syntax_error() {
    on_small_stack(|| {
        for &(open, close, _) in NESTINGS {
            for depth in [1_001, 20_000] {
                let error = Engine::new().eval(nested(open, close, depth)).map(drop).expect_err(open);
                assert_eq!(
                    (error.kind(), error.message()),
                    (ErrorKind::Syntax, "this is nested more than 1000 levels deep"),
                    "{open}"
                );
            }
        }
    });
}
