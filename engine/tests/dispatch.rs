//! In an optimised build, each instruction's handler jumps to the next. Rust does not promise that, so this checks
//! it: a handler that calls instead would show as a native running ever deeper in the Rust stack.

use protos::{Engine, protos_module};

/// The stack addresses that `mark` has run at.
#[derive(Default)]
struct Probe {
    marks: Vec<usize>,
}

#[protos_module("test:probe")]
impl Probe {
    fn mark(&mut self) {
        let local = 0_u8;
        self.marks.push(std::ptr::from_ref(std::hint::black_box(&local)).addr());
    }
}

const SETTING: &str = r#"
    Probe: import("test:probe")
    List: import("std:collections/list")
    Base: { init: (x) => { this.x: x; this.y: 2.5 }; get: () => x; bump: () => { x = x + 1 }; shared: 1; leave: () => ^1 }
    Derived: Base { get: () => super.get() }
    Vector: { ...{ same: (other) => this }.alias("same", "+"); ...{ less: (other) => true }.alias("less", "<") }
    Factory: { construct: () => 1 }
    identity: (x, y) => x
    counter: 0
"#;

const LOCALS: &str = r#"
    n: 3; half: 0.5; text: "ab"; built: "a" + "b"; nothing: null
    base: Base(1); bases: [base, Derived(2)]; bound: base.get; own: { method: () => 1 }
    array: [1, 2]; list: List(1, 2); map: %{ "a": 1; 2: 3 }; bytes: Encoding.UTF8.encode("ab"); range: Range(0, 2)
    shared: 0; fixed: 1
    early: () => late
    late: 1
    change: () => { shared = shared + fixed }
    nested: { leave: () => ^1; home: () => super.parent() }
    custom: { each: (block) => block(1) }
"#;

/// One for each line. Between them, they reach every family of handlers. A line is kept short, since an instruction
/// that returns to the loop hides what those before it left behind.
const STATEMENTS: &str = r#"
    copy: n; constant: 1
    n + n; n - 1; 2 * n; n / 3; n % 2; n.div(2); n & 1; n | 1; n ~ 1; n << 1; n >> 1; -n
    for(x in [n, half, text]) { x + x }
    half + half; half - 1; 2.0 * half; half / 3.0; n * half; -half; n < n; half >= half; !true
    Vector + Vector; Vector + 1; text + text; text.size(); array.size()
    if(n < 4 && half > 0.1 && n >= half && Vector < Vector && n != 4 && half == 0.5) { 1 } else { 2 }
    if(text == "ab" && text == built && base != null && nothing === null && base !== own) { 1 }
    if(text === built) { 1 }
    array[0]; list[n - 3]; map["a"]; map[2]; text[0]; bytes[0]
    array[0] = 1; map[2] = 1; list.add(1); list.removeLast()
    base.x; base.shared; base.x = 2; Base.shared = 1
    base.get
    for(each in bases) { each.x = each.x; each.get(); each.bump() }
    { a: 1; b: a }; Base { z: 1 }; Base(1); Derived(2); Object(); Factory(); %{ 1: 2 }; [n, n]
    grown: {}; grown.a: 1; grown.b: 2; grown.c: 3
    identity(1, 2); bound(); own.method(); base.leave(); nested.leave(); nested.home()
    identity(1)
    identity(y: 1)
    change(); shared = shared + 1; early(); fresh: 0; () => { fresh = n }
    counter = counter + 1
    (first, second): array
    for(x in map) { x }; for(x in bytes) { x }; for(x in custom) { x }; map.each((k, v) => v)
    for(x in range) { x }
    for(x, 0, 2) { x }; for(x, 4, 0, -2) { x }; k: 0; while(k < 2) { k = k + 1 }
    Error.handle(() => 1, (error) => 2); (() => 1).ensure(() => 2); nothing.ifNull(() => 1)
"#;

#[test]
fn no_handler_grows_the_rust_stack() {
    for statement in STATEMENTS.trim().lines() {
        assert_eq!(stack_spread(statement), 0, "`{}` leaves frames on the Rust stack", statement.trim());
    }
}

/// How far apart in the Rust stack the marks around `statement` are, once its caches are warm.
fn stack_spread(statement: &str) -> usize {
    let mut engine = Engine::builder().jit(false).build().unwrap();
    engine.register_provider::<Probe>().unwrap();
    let program = format!(
        "{SETTING} run: () => {{ {LOCALS}\n for(i, 0, 20) {{ Probe.mark(); {statement}; Probe.mark() }} }}; run()"
    );
    engine.eval(&program).unwrap_or_else(|error| panic!("{error}"));
    let probe = engine.session::<Probe>().unwrap();
    let warm = &probe.marks[20..];
    warm.iter().max().unwrap() - warm.iter().min().unwrap()
}
