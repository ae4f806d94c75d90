//! Valid programs, and the core forms that they lower to.

use protos::syntax::ast::Expr;

use crate::{check, check_with, compile_checked, excerpt};

#[test]
fn trivia() {
    check(&[
        ("", ""),
        (" \t\n\n// only this", ""),
        ("a\nb\rc\r\nd", "a | b | c | d"),
        ("a // one\rb", "a | b"),
        ("a /* one\n two */ + b", "(+ a b)"),
        ("/* /* */ a/**/+ b", "(+ a b)"),
        ("/**/-a//=", "(negated a)"),
        ("'// /*'", r#""// /*""#),
        ("\u{feff}a", "a"),
        ("#!/usr/bin/env protos\na", "a"),
        ("\u{feff}#!protos\ra", "a"),
    ]);
}

#[test]
fn words() {
    check(&[
        ("_; nullable; True; thisé; été; 名前; a·b", "_ | nullable | True | thisé | été | 名前 | a·b"),
        // Sidetic came with Unicode 17.
        ("\u{10940}", "\u{10940}"),
        ("this; context; true; false; null", "#this | #context | #true | #false | #null"),
        ("cfg.null: cfg.context", "(CreateMember cfg null (Member cfg context))"),
        ("super.this()", "(Super this)"),
        (
            "if: else + while + until + for + in + return",
            "(Create if (+ (+ (+ (+ (+ else while) until) for) in) return))",
        ),
    ]);
}

#[test]
fn numbers() {
    check(&[
        ("010; 1_000; 0x2a; 0XC_0; 0o1_7; 0O7; 0b1_0; 0B1", "10 | 1000 | 42 | 192 | 15 | 7 | 2 | 1"),
        ("9223372036854775807; 9223372036854775808", "9223372036854775807 | 9223372036854775808n"),
        ("0x1_0000_0000_0000_0000; 00000000000000000000001", "18446744073709551616n | 1"),
        ("1.5; 25e-1; 1_0.2_5E+2; 3e0; 1e1_0", "1.5 | 2.5 | 1025.0 | 3.0 | 10000000000.0"),
        ("1e999; 1e-999; 5e-324; 9007199254740993.0", "inf | 0.0 | 5e-324 | 9007199254740992.0"),
        ("4.hash(); 0x1f.hash(); 4.e2; 1.5.abs()", "(hash 4) | (hash 31) | (Member 4 e2) | (abs 1.5)"),
        ("0x1e+1; -1", "(+ 30 1) | (negated 1)"),
    ]);
}

#[test]
fn strings() {
    check(&[
        (r#"'a"b'; "a'b"; ''; ""; "${n}""#, r#""a\"b" | "a'b" | "" | "" | "${n}""#),
        (r#""\\\'\"\n\r\t\b\f""#, r#""\\'\"\n\r\t\u{8}\u{c}""#),
        (r"'\u{41}\u{00e9}\u{01F600}'", r#""Aé😀""#),
        ("'e\u{301}\u{2028}'", r#""e\u{301}\u{2028}""#),
    ]);
}

#[test]
fn long_strings() {
    let cases = [
        ("", ""),
        ("\n  ", ""),
        ("  ", "  "),
        ("\"a\"\"b", "\"a\"\"b"),
        ("a\\\"", "a\""),
        ("\n    soup\n      bread\n    ", "soup\n  bread"),
        ("\r\n\ta\r\n\tb\r\tc\r\n\t", "a\r\nb\rc"),
        (" \n  a\n  ", "\na"),
        ("\n  a\n\n      \n b\n ", " a\n\n\nb"),
        ("\na\n   \nb\n", "a\n\nb"),
        ("\n  a\n   \n  b", "  a\n   \n  b"),
        ("\n  a\n\n  ", "a\n"),
        ("  a\n  b\n  ", "a\nb"),
        ("\n  \\t\n  \\n\n  ", "\t\n\n"),
        ("\n a\\n ", " a\n "),
    ];
    for (raw, value) in cases {
        check(&[(&format!("\"\"\"{raw}\"\"\""), &format!("{value:?}"))]);
    }
}

#[test]
fn equal_text_has_one_symbol() {
    let ast = compile_checked(r"'\u{61}'; a; 'a'").unwrap();
    let [Expr::Str(first), Expr::Lookup(second), Expr::Str(third)] = ast.exprs[..] else { panic!("{ast:?}") };
    assert_eq!((first, first, ast.symbol_text.as_str()), (second, third, "a"));
}

#[test]
fn newlines() {
    check(&[
        ("a +\n\n-\nb", "(+ a (negated b))"),
        ("a:\nb =\nc =>\n^\nd.\ne", "(Create a (Assign b {c | (Return (Member d e))}))"),
        ("f(\na,\n...\nb,\nk:\nc\n)[\ni\n]", "(at (Call f a ...b k:c) i)"),
        ("a\n  // why\n\n  .b()\n  .c", "(Member (b a) c)"),
        ("{ a\n...b }", "(Object a (Compose b))"),
        ("a\n-b\n~c\n!d", "a | (negated b) | (bitNot c) | (not d)"),
        ("a\n(b)\n[c]\n{ d }\n%{}", "a | b | (Call Array c) | (Object d) | (Entries Map)"),
        ("r.m\n(a)", "(Member r m) | a"),
        ("f()\n{ a }", "(Call f) | (Object a)"),
        ("if(c) { a }\nelse { b }", "(ifTrue c {a}) | (Child else b)"),
        ("{ a }\nuntil(c)", "(Object a) | (Call until c)"),
        ("f({ a\nb })", "(Call f (Object a b))"),
        ("\n\na; b\n\n", "a | b"),
    ]);
}

#[test]
fn operators() {
    check(&[
        (
            "!a; -a; ~a; - -a; ! !a; ~(~a)",
            "(not a) | (negated a) | (bitNot a) | (negated (negated a)) | (not (not a)) | (bitNot (bitNot a))",
        ),
        ("a * b / c % d", "(% (/ (* a b) c) d)"),
        ("a - b + c; a << b >> c", "(+ (- a b) c) | (shiftRight (shiftLeft a b) c)"),
        ("a < b <= c > d >= e", "(>= (> (<= (< a b) c) d) e)"),
        ("a == b != c === d !== e", "(NotIdentical (Identical (NotEqual (== a b) c) d) e)"),
        (
            "a || b && c == d < e | f ~ g & h << i + j * k",
            "(or a {(and b {(== c (< d (bitOr e (bitXor f (bitAnd g (shiftLeft h (+ i (* j k))))))))})})",
        ),
        (
            "a * b + c << d & e ~ f | g < h == i && j || k",
            "(or (and (== (< (bitOr (bitXor (bitAnd (shiftLeft (+ (* a b) c) d) e) f) g) h) i) {j}) {k})",
        ),
        ("-3.hash(); !a == b; n * -2", "(negated (hash 3)) | (== (not a) b) | (* n (negated 2))"),
        ("(a + b) * ((c))", "(* (+ a b) c)"),
        ("^n = 2; n = ^2; ok || (^0)", "(Return (Assign n 2)) | (Assign n (Return 2)) | (or ok {(Return 0)})"),
        ("a + x => x * 2 + 1", "(+ a {x | (+ (* x 2) 1)})"),
        ("n:-1; m:%{}; a %{}", "(Create n (negated 1)) | (Create m (Entries Map)) | (% a (Object))"),
    ]);
}

#[test]
fn objects() {
    check(&[
        ("{}; { hp: 5 }.hp", "(Object) | (Member (Object (Create hp 5)) hp)"),
        ("base { ...a; b }.describe()", "(describe (Child base (Compose a) b))"),
        ("this {}; context {}; (7) {}", "(Child #this) | (Child #context) | (Child 7)"),
        ("ready.ifTrue { go() }", "(Child (Member ready ifTrue) (Call go))"),
        ("a {}.b {}", "(Child (Member (Child a) b))"),
        ("Ship(3) { }", "(Call Ship 3 {})"),
    ]);
}

#[test]
fn closures() {
    check(&[
        ("() => {}; n => n; (n) => { n }", "{} | {n | n} | {n | n}"),
        ("(a: 1, b, c: a, ...d) => 0", "{a:1 b c:a ...d | 0}"),
        ("(a, f: (a, b) => { b }, g: { 1 } until(a)) => { a }", "{a f:{a b | b} g:(untilTrue {1} {a}) | a}"),
        ("a => b => c: a", "{a | {b | (Create c a)}}"),
        ("f(a => a\n.b, c)", "(Call f {a | (Member a b)} c)"),
        ("() =>\n{ hp: 5 }; () => ({ hp: 5 })", "{(Create hp 5)} | {(Object (Create hp 5))}"),
        ("() => { 5 }(); (() => 5)()", "(Call {5}) | (Call {5})"),
        ("a => () => { 1 }", "{a | {1}}"),
        ("a => f() { 1 }", "{a | (Call f {1})}"),
    ]);
}

#[test]
fn calls_and_sends() {
    check(&[
        ("r.m; r.m(a); (r.m)(a); f()()", "(Member r m) | (m r a) | (Call (Member r m) a) | (Call (Call f))"),
        ("super.m(a) { b }.c", "(Member (Super m a {b}) c)"),
        ("r[i]; t[k: 1]", "(at r i) | (at t (Create k 1))"),
        ("f(a, k: 1, ...b, j: f(k: 2), ...c)", "(Call f a k:1 ...b j:(Call f k:2) ...c)"),
        ("f((n: 1), r.n: 1, n = 1)", "(Call f (Create n 1) (CreateMember r n 1) (Assign n 1))"),
        ("f(a: b: 1)", "(Call f a:(Create b 1))"),
        ("r.m(k: 1) { a }.n() {}", "(n (m r k:1 {a}) {})"),
    ]);
}

#[test]
fn arrays_and_maps() {
    check(&[
        ("[]; [a, ...b, n: 1, (m: 2)]", "(Call Array) | (Call Array a ...b n:1 (Create m 2))"),
        ("%{ hp: 1; r.k: a: 2\n1 + 2:\n3 }", "(Entries Map hp 1 (Member r k) (Create a 2) (+ 1 2) 3)"),
        ("%{ 1: 2; 1: 3 }[1]", "(at (Entries Map 1 2 1 3) 1)"),
    ]);
}

#[test]
fn creation_and_assignment() {
    check(&[
        ("a: b = (c)", "(Create a (Assign b c))"),
        ("rows[0].tag: 1; r.n = (v)", "(CreateMember (at rows 0) tag 1) | (AssignMember r n v)"),
        ("pick().cells[2] = 1", "(AssignIndex (Member (Call pick) cells) 2 1)"),
        ("(\na,\nb, a\n): v", "(CreateMany a b a v)"),
        ("f((a, b): v)", "(Call f (CreateMany a b v))"),
    ]);
}

#[test]
fn control_forms() {
    check(&[
        ("if (c) /* */ { a; b }", "(ifTrue c {a b})"),
        ("1 + if(c) { a } else { b }.m()", "(+ 1 (m (ifTrueIfFalse c {a} {b})))"),
        ("if(n: f(1, ...a)) {}", "(ifTrue (Create n (Call f 1 ...a)) {})"),
        ("while(c) { a }", "(whileTrue {c} {a})"),
        ("{ a } until(f(b, c)).m", "(Member (untilTrue {a} {(Call f b c)}) m)"),
        ("() => ({ a } until(c))", "{(untilTrue {a} {c})}"),
        ("for(x in e) { a }; for(in in\nin) {}", "(each e {x | a}) | (each in {in |})"),
        ("for(x, a, b) { c }", "(each (Call Range a b) {x | c})"),
        ("for(x, a, b, s) { c }", "(eachStep (Call Range a b) s {x | c})"),
        ("for(x, k: 1, k: 2) {}", "(each (Call Range (Create k 1) (Create k 2)) {x |})"),
    ]);
}

#[test]
fn near_misses_are_ordinary_calls() {
    check(&[
        ("if(c); if(c)\n{}", "(Call if c) | (Call if c) | (Object)"),
        ("if(a, b) {}; if() {}; if(...xs) {}", "(Call if a b {}) | (Call if {}) | (Call if ...xs {})"),
        ("(if)(c) {}; r.if(c) {}", "(Call if c {}) | (if r c {})"),
        ("while(a, b) {}; until(c) {}", "(Call while a b {}) | (Call until c {})"),
        ("for(i, n) {}; for(0, a, b) {}", "(Call for i n {}) | (Call for 0 a b {})"),
        ("for(i, a, b, c, d) {}; for(i, a, b)", "(Call for i a b c d {}) | (Call for i a b)"),
        ("for(i, a, ...b) {}; for(i: 0, a, b) {}", "(Call for i a ...b {}) | (Call for i:0 a b {})"),
    ]);
}

#[test]
fn returns() {
    check(&[
        ("return n * 2; return n = 2", "(Return (* n 2)) | (Return (Assign n 2))"),
        ("return(n); return (n) + 1", "(Return n) | (Return (+ n 1))"),
        ("return - n; return ~n; return !n", "(Return (negated n)) | (Return (bitNot n)) | (Return (not n))"),
        ("return ^n; return this; return 'a'", r#"(Return (Return n)) | (Return #this) | (Return "a")"#),
        ("return [n]; return[n]", "(Return (Call Array n)) | (Return (Call Array n))"),
        ("return { hp: 1 }", "(Return (Object (Create hp 1)))"),
        ("return (a, b) => a; return () => a", "(Return {a b | a}) | (Return {a})"),
        ("return (%{ }); ^ %{ }", "(Return (Entries Map)) | (Return (Entries Map))"),
        ("return (a)\n(b).c = 1", "(Return a) | (AssignMember b c 1)"),
    ]);
}

#[test]
fn return_as_a_variable() {
    check(&[
        ("return; return\nn", "return | return | n"),
        ("return(); return(a, b); return(...xs)", "(Call return) | (Call return a b) | (Call return ...xs)"),
        ("return + n; return %{ }", "(+ return n) | (% return (Object))"),
        ("return[n] = v; return(n).tag: v", "(AssignIndex return n v) | (CreateMember (Call return n) tag v)"),
        ("return: v; return = v; return.tag", "(Create return v) | (Assign return v) | (Member return tag)"),
        ("return => 1; (return)(n)", "{return | 1} | (Call return n)"),
        ("a || return -1; %{ return -1: 2 }", "(or a {(- return 1)}) | (Entries Map (- return 1) 2)"),
    ]);
}

#[test]
fn spans_are_what_a_run_time_error_underlines() {
    let cases = [
        ("a.go(1)", "go"),
        ("super.go(1)", "go"),
        ("a.hp", "hp"),
        ("a + b", "+"),
        ("a != b", "!="),
        ("-a", "-"),
        ("a[i + 1]", "[i + 1]"),
        ("a[i] = 1", "[i]"),
        ("hp: (1)", "hp"),
        ("a.hp = 1", "hp"),
        ("(a, b): c", "(a, b)"),
        ("(a.b)(1)", "(a.b)"),
        ("if(a < b) {} else {}", "a < b"),
        ("while(a < b) {}", "a < b"),
        ("{} until(a < b)", "a < b"),
        ("for(x in a.b) {}", "a.b"),
        ("for(x, a, b) {}", "a, b"),
        (" x => { x } ", "x => { x }"),
        (" a.b { c } ", "a.b { c }"),
        (" return 1 ", "return 1"),
    ];
    check_with(&cases, |text| {
        let ast = compile_checked(text).unwrap();
        excerpt(text, ast.span(ast.top_level[0])).into()
    });
}
