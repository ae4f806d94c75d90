//! Rejected programs. Each outcome lists every error, so a cascade fails the case.

use crate::check;

/// Each source has the one error `message`, underlining the text paired with it.
#[track_caller]
fn check_all(message: &str, cases: &[(&str, &str)]) {
    for (text, marked) in cases {
        check(&[(text, &format!("<{marked}> {}", message.replace("{}", marked)))]);
    }
}

#[test]
fn stray_characters() {
    for character in ['\u{b}', '\u{c}', '\u{85}', '\u{a0}', '\u{2003}', '\u{2028}', '\u{2029}', '\u{feff}', '\0'] {
        let expected = format!("<{character}> unexpected invisible character U+{:04X}", character as u32);
        check(&[(&format!("a{character}+ b"), &expected)]);
    }
    check(&[
        ("f(a × b)", "<×> unexpected character `×` (U+00D7)"),
        ("f(`a b`)", "<`> unexpected character `"),
        ("a\n#!protos", "<#> `#` does not start a comment"),
        ("cafe\u{301}: 1", "<cafe\u{301}> the name `cafe\u{301}` is not in Unicode normal form C"),
        ("f(a /* b)", "</*> unclosed block comment"),
    ]);
}

#[test]
fn operator_runs() {
    let cases = [
        ("n=-1", "=-"),
        ("n*-2", "*-"),
        ("n<-1", "<-"),
        ("^-1", "^-"),
        ("k=>-k", "=>-"),
        ("p&&!q", "&&!"),
        ("!!p", "!!"),
        ("~~n", "~~"),
        ("--n", "--"),
        ("m=%{}", "=%"),
        ("n+=1", "+="),
        ("n/=1", "/="),
        ("n**2", "**"),
        ("n>>>1", ">>>"),
        ("a ? b : c", "?"),
        ("a?.b", "?"),
        ("@a", "@"),
        ("$a", "$"),
        ("a \\\nb", "\\"),
        ("a +// note\nb", "+//"),
    ];
    check_all("`{}` is not an operator", &cases);
}

#[test]
fn malformed_numbers() {
    let numbers = "0b 0x 0o9 0o78 0b102 7e 7.5E- 5_ 5__0 5_.0 0b_1 5e_1 1.5_ 12px 3f 0xfg 1é 5true 0xA.5 0b1.1";
    for number in numbers.split(' ') {
        check_all("malformed number `{}`", &[(&format!("f({number})"), number)]);
    }
    check(&[
        ("4.", "<> expected a name after `.`, found the end of the file"),
        (".25", "<.> expected an expression, found `.`"),
        ("1..2", "<.> expected a name after `.`, found `.`"),
    ]);
}

#[test]
fn malformed_strings() {
    check_all("unknown escape `{}`", &[(r"'\0'", r"\0"), (r"'\x41'", r"\x"), (r#""""\$""""#, r"\$"), (r"'\é'", r"\é")]);
    for escape in [r"\u0041", r"\u{}", r"\u{D800}", r"\u{110000}", r"\u{0000041}", r"\u{+41}", r"\u{41"] {
        check_all("malformed Unicode escape", &[(&format!("'{escape}'"), r"\u")]);
    }
    check_all("a backslash cannot join lines", &[("\"\"\"a\\\nb\"\"\"", "\\"), ("\"\"\"\na\\\n\"\"\"", "\\")]);
    check_all(
        "unclosed string",
        &[("'a", "'"), ("f('a)\nb", "'"), ("\"a\rb", "\""), ("{ \"\"\"a\n}", "\"\"\""), ("\"\"\"a\"\"\"\"", "\"")],
    );
    check_all(
        "this line does not start with the string's margin",
        &[("\"\"\"\n a\n  \"\"\"", " "), ("\"\"\"\n\ta\n \"\"\"", "\t"), ("\"\"\"a\n \"\"\"", "")],
    );
}

#[test]
fn unbalanced_brackets() {
    check_all("unclosed `{}`", &[("f(a", "("), ("(a +", "("), ("[[a", "["), ("{ a\nb", "{"), ("{\nf(a\nb\n}", "(")]);
    check_all("this `{}` closes nothing", &[("a)", ")"), ("}\na", "}"), ("f(a])", "]"), ("{ f(a)) }", ")")]);
    check(&[("f(a]", "<]> expected `)`, found `]`")]);
}

#[test]
fn missing_operands() {
    check_all(
        "expected an expression, found the end of the file",
        &[("a +\n", ""), ("^", ""), ("a:", ""), ("a =>", "")],
    );
    check_all("expected an expression, found `{}`", &[("f(-)", ")"), ("a[]", "]"), ("a * / b", "/"), ("a: ; b", ";")]);
    check_all("a line cannot start with `{}`", &[("a\n+ b", "+"), ("a\n=> b", "=>"), ("a\n= b", "="), ("a\n: b", ":")]);
    check_all("a line cannot start with `{}`", &[("(a\n&& b)", "&&"), ("f(a\n, b)", ","), ("a\n% b", "%")]);
    check(&[
        ("()", "<)> `()` is not an expression"),
        ("+a", "<+> there is no unary `+`"),
        ("ok || ^0", "<^> `^` cannot be an operand"),
        ("a ^ b", "<^> `^` is not a binary operator"),
        ("ok || return 0", "<return> `return` cannot be an operand"),
    ]);
}

#[test]
fn sequence_separators() {
    check_all("expected a new line or `;`, found a string", &[("'a' 'b'", "'b'"), ("'''a'", "'a'")]);
    check_all(
        "expected a new line or `;`, found `{}`",
        &[("a b", "b"), ("a {} until(c)", "until"), ("() => {} until(c)", "until"), ("{} until(a, b)", "until")],
    );
    check_all("unexpected `{`", &[("7 { }", "{"), ("f() {} {}", "{"), ("a[0] {}", "{"), ("null {}", "{")]);
    check_all("a trailing `;` is not allowed", &[("a;", ";"), ("a;\nb", ";"), ("a; // b", ";"), ("{ a; }", ";")]);
    check_all("this `;` has no item before it", &[("; a", ";"), ("a;; b", ";"), ("a\n; b", ";"), ("{ ; a }", ";")]);
    check_all(
        "items are separated by `;` or a new line, not `,`",
        &[("a, b", ","), ("{ a, b, c }", ","), ("%{ 1: 2,\n3: 4,\n}", ","), ("a, b => a", ",")],
    );
    check(&[
        ("while(c) {} else {}", "<else> expected a new line or `;`, found `else`"),
        ("if(c) {} else\n{}", "<else> `else` needs a block on the same line"),
        ("%{ a }", "<}> expected `:` after the key, on its line, found `}`"),
    ]);
}

#[test]
fn list_separators() {
    check_all(
        "a trailing `,` is not allowed",
        &[("f(a,)", ","), ("[a,\n]", ","), ("(a,) => a", ","), ("(a, b,): c", ",")],
    );
    check_all("expected an expression, found `,`", &[("f(,a)", ","), ("[a,,b]", ",")]);
    check(&[
        ("f(a b)", "<b> expected `,` or a closing bracket, found `b`"),
        ("[a\nb]", "<b> expected `,`, found `b`"),
        ("f(a; b)", "<;> expected `,`, found `;`"),
        ("(a; b)", "<;> expected `)`, found `;`"),
        ("(a, b)", "<,> expected `)`, found `,`"),
        ("(a, b) = v", "<,> expected `)`, found `,`"),
        ("t[a, b]", "<,> expected `]`, found `,`"),
    ]);
}

#[test]
fn reserved_words() {
    check_all(
        "`{}` is a reserved word",
        &[
            ("this: 1", "this"),
            ("null = 1", "null"),
            ("(true) => 1", "true"),
            ("f(false: 1)", "false"),
            ("(a, context): b", "context"),
        ],
    );
    for text in ["super", "super.m", "super(a)", "super[i]", "super.m = 1", "f(super)"] {
        check_all("`super` is not a value", &[(text, "super")]);
    }
    check(&[
        ("this => 1", "<=>> `=>` must follow parameters"),
        ("for(this in a) {}", "<in> expected `,` or a closing bracket, found `in`"),
    ]);
}

#[test]
fn targets() {
    check_all(
        "cannot create a slot here",
        &[("f(): 1", "f()"), ("(n): 1", "(n)"), ("'a': 1", "'a'"), ("a + b: 1", "a + b")],
    );
    check_all(
        "cannot assign to this",
        &[("(n) = 1", "(n)"), ("f() = 1", "f()"), ("1 + n = 2", "1 + n"), ("-n = 2", "-n")],
    );
    check(&[
        ("rows[0]: 1", "<rows[0]> an index cannot be created with `:`"),
        ("(a, ...b): v", "<...> expected a name, found `...`"),
        ("(a, b.c): v", "<.> expected `,` or a closing bracket, found `.`"),
        ("(a, (b, c)): v", "<(> expected a name, found `(`"),
    ]);
}

#[test]
fn parameters_and_labels() {
    check(&[
        ("(a = 1) => a", "<=> a parameter's default is written with `:`"),
        ("(...a, b) => a", "<...> a rest parameter must come last"),
        ("(...a: 1) => a", "<:> a rest parameter cannot have a default"),
        ("(a, b, ...a) => a", "<a> the parameter `a` is repeated"),
        ("(1) => a", "<1> expected a parameter name, found `1`"),
        ("f: => a", "<=>> `=>` must follow parameters"),
        ("f(a: 1, b: 2, a: 3)", "<a> the label `a` is repeated"),
        ("[a: 1, a: 2]", "<a> the label `a` is repeated"),
    ]);
}

#[test]
fn misplaced_spreads() {
    for text in
        ["...a", "...a => a", "(...a)", "t[...a]", "() => { ...a }", "%{ ...a }", "{ ...a } until(c)", "f(k: ...a)"]
    {
        check_all("`...` cannot be used here", &[(text, "...")]);
    }
}

#[test]
fn for_in_needs_its_shape() {
    check_all("this `for` needs a block on the same line", &[("for(x in e)", "for"), ("for(x in e)\n{}", "for")]);
    check(&[
        ("for(x in a, b) {}", "<,> expected `)`, found `,`"),
        ("for(x\nin e) {}", "<in> expected `,`, found `in`"),
    ]);
}

#[test]
fn one_run_finds_each_error_once() {
    let text = "let a = b\n  .c()\nok: 1\nfunction f(x) {\n  x += 0b2\n  g(1 2, 3 +, 'a\\q')\n}\nh(k: 1, k: 2);";
    let errors = [
        "<let> there is no `let`",
        "<function> there is no `function` declaration",
        "<+=> `+=` is not an operator",
        "<0b2> malformed number `0b2`",
        "<2> expected `,` or a closing bracket, found `2`",
        "<,> expected an expression, found `,`",
        "<\\q> unknown escape `\\q`",
        "<k> the label `k` is repeated",
        "<;> a trailing `;` is not allowed",
    ];
    check(&[(text, &errors.join(" | "))]);
}
