//! Habits from other languages, and the rewrite that each is shown.

use crate::{check_with, outcome};

#[track_caller]
fn check_help(cases: &[(&str, &str)]) {
    check_with(cases, |text| outcome(text, |error| error.help.clone().unwrap_or_default()));
}

#[test]
fn declarations() {
    check_help(&[
        ("let x = 1 + 2", "create a slot with `:`, as in `x: 1 + 2`"),
        ("let mut hp: i32 = f(a, b);", "create a slot with `:`, as in `hp: f(a, b)`"),
        ("local x", "create a slot with `:`, as in `x: null`"),
        ("{ var x = 1 }", "create a slot with `:`, as in `x: 1`"),
        ("function add(a, b) { a + b }", "put a closure in a slot: `add: (a, b) => { ... }`"),
        ("local function go()", "put a closure in a slot: `go: () => { ... }`"),
        ("fn go() {}", "put a closure in a slot: `go: () => { ... }`"),
        ("(a, b = 2 * a, c) => a", "write `b: 2 * a`"),
        ("ship: new Ship(3)", "call the prototype: `Ship(3)`"),
    ]);
}

#[test]
fn control_flow() {
    check_help(&[
        ("if(a) {} else if(b > 2) {} else {}", "nest it: `else { if(b > 2) { ... } }`"),
        ("if(a) {}\nelse if (b) {}", "nest it: `else { if(b) { ... } }`"),
        ("if(a) {} elseif b {}", "nest it: `else { if(b) { ... } }`"),
        ("if x > 1 { a } else { b }", "write `if(x > 1) { ... }`"),
        ("y: if x then", "write `if(x) { ... }`"),
        ("while !done {}", "write `while(!done) { ... }`"),
        ("for x in xs {}", "write `for(x in xs) { ... }`"),
        ("if(a) go(1)", "write `if(a) { go(1) }`"),
        ("for(x in xs)", "write `for(x in xs) { ... }`"),
        ("ok || return 0", "write `(return 0)`"),
    ]);
}

#[test]
fn operators() {
    check_help(&[
        ("hp += 1\n-a", "write `hp = hp + 1`"),
        ("if(a) { this.all[i].hp *= a + b }", "write `this.all[i].hp = this.all[i].hp * (a + b)`"),
        ("n <<= f(a + b)", "write `n = n << f(a + b)`"),
        ("i++", "write `i = i + 1`"),
        ("f(a.n--)", "write `a.n = a.n - 1`"),
        ("a\n++i", "write `i = i + 1`"),
        ("if(a ~= b) {}", "write `a != b`"),
        ("x=-1", "separate the operators: `x = -1`"),
        ("p&&!q", "separate the operators: `p && !q`"),
        ("!!p", "separate the operators: `! !p`"),
        ("m=%{}", "separate the operators: `m = %{}`"),
        ("a +// note", "put a space between the operator and the comment"),
        ("n ** 2", "use `pow(n, 2)` from `math:scalar`"),
        ("a and b", "write `&&`"),
        ("not a", "write `!a`"),
        ("rows[0]: 1", "write `rows[0] = 1`"),
    ]);
}

#[test]
fn separators() {
    check_help(&[
        ("p: { a: 1, b: f(2, 3), c: 4, }", "write `{ a: 1; b: f(2, 3); c: 4 }`"),
        ("%{ 'a': 1, 'b': 2 }", "write `%{ 'a': 1; 'b': 2 }`"),
        ("{\n  a: 1,\n  b: 2,\n}", "remove it: a line break is enough, and the last item needs nothing"),
        ("[1, 2,]", "remove it: `[1, 2]`"),
        ("speed: 3;", "remove it: `speed: 3`"),
    ]);
}

#[test]
fn comments_and_quotes() {
    check_help(&[
        ("# don't (ever\na", "write `// don't (ever`"),
        ("a # why", "write `// why`"),
        ("-- why not", "a comment starts with `//`"),
        ("f(#xs)", "for a length, write `xs.size()`; a comment starts with `//`"),
        ("f(“hi”)", "write a string as `\"hi\"`"),
    ]);
}
