//! Endless recursion and growth end in an error that names the limit, whatever the script does about it.

use protos::{Builder, Engine, ErrorKind, JitStress, OnError};

use crate::on_small_stack;

const MEMORY: usize = 4 << 20;
const TOO_DEEP: &str = "calls are nested past the limit of 2000 (`max_call_depth`)";
const TOO_LARGE: &str = "memory has run past the limit of 4 MiB (`max_memory`)";

/// In each tier, one engine runs them all, and must work after each.
fn check(message: &str, scripts: &[&str]) {
    for builder in [Engine::builder().jit(false), Engine::builder().jit_stress(JitStress::Eager)] {
        on_small_stack(|| check_in(builder, message, scripts));
    }
}

fn check_in(builder: Builder, message: &str, scripts: &[&str]) {
    let mut engine = builder.max_call_depth(2_000).max_memory(MEMORY).on_error(OnError::Continue).build().unwrap();
    for script in scripts {
        let error = engine.eval(script).map(drop).expect_err(script);
        assert_eq!((error.kind(), error.message()), (ErrorKind::Limit, message), "{script}");
        assert!(error.help().unwrap().contains("a recursion that never ends"));
        let work = "f: (n) => if(n == 0) { [] } else { [f(n - 1), n] }; f(1990)[1]";
        assert_eq!(engine.eval_as::<i64>(work).map_err(|error| error.to_string()), Ok(1990), "after {script}");
    }
}

#[test]
fn the_default_depth_is_named() {
    on_small_stack(|| {
        let error = Engine::new().eval("f: () => 1 + f(); f()").map(drop).unwrap_err();
        assert_eq!(error.message(), "calls are nested past the limit of 200000 (`max_call_depth`)");
        assert_eq!(error.stack()[0].function, "f");
    });
}

#[test]
fn endless_recursion() {
    check(
        TOO_DEEP,
        &[
            "f: () => f(); f()",
            "f: (x: f()) => x; f()",
            "f: (...xs) => f(...xs); f(1)",
            "f: (x) => [1].each(f); f(0)",
            "f: (k) => %{ 1: 2 }.each(f); f(0)",
            "f: (i) => Range(0, 1).each(f); f(0)",
            "f: () => true.ifTrue(f); f()",
            "key: { hash: () => %{ this: 1 }.size() }; key.hash()",
            "key: { hash: () => 1; ...{ eq: (o) => m[o] }.alias(\"eq\", \"==\") }; m: %{ key {}: 1 }; m[key {}]",
            "P: { init: () => P() }; P()",
            r#"List: import("std:collections/list"); less: (a, b) => List(1, 2).sort(less); less(1, 2)"#,
            r#"List: import("std:collections/list"); f: (x) => List(1).map(f); f(1)"#,
            "o: { call: () => o() }; o()",
            "f: () => 1; f.call: f.call; f.call = () => f(); f()",
            "o: { match: (x) => x.caseOf(%{ o: () => 1 }) }; o.match(1)",
        ],
    );
}

#[test]
fn handlers_and_cleanups_cannot_defeat_the_depth() {
    check(
        TOO_DEEP,
        &[
            "f: () => f(); Error.handle(f, e => 0)",
            "f: () => Error.handle(() => f(), e => f()); f()",
            "f: () => Error.handle(() => fail(), e => f()); f()",
            "f: () => (() => f()).ensure(() => f()); f()",
            "f: () => f.ensure(f); f()",
            "f: () => (() => f()).ensure(() => ^0); f()",
            "f: () => (() => f()).ensure(() => while(true) {}); f()",
            "f: () => (() => fail()).ensure(() => f()); Error.handle(f, e => 0)",
        ],
    );
}

#[test]
fn runaway_memory() {
    check(
        TOO_LARGE,
        &[
            "xs: null; while(true) { xs = { next: xs } }",
            "xs: []; while(true) { xs = [...xs, ...xs, 1] }",
            "s: \"ab\"; while(true) { s = s + s }",
            "m: %{}; while(true) { m[m.size()] = 1 }",
            "f: () => 1; while(true) { g: f; f = () => g() }",
            "n: 1; while(true) { n = n << (1 << 20) }",
            "n: 1 << 100000000; for(i, 0, 100000) { [i] }",
            "xs: import(\"std:collections/list\")(); while(true) { xs.add(1) }",
            "xs: [1]; for(i, 0, 7) { xs = [xs, xs, xs, xs, xs, xs, xs, xs, xs, xs] }; print(xs)",
            "xs: null; while(true) { Error.handle(() => while(true) { xs = [xs] }, e => xs = null) }",
            "xs: null; f: () => (() => while(true) { xs = [xs] }).ensure(() => ^0); f()",
        ],
    );
}

#[test]
fn sizes_given_to_the_library() {
    check(
        TOO_LARGE,
        &[
            r#"import("std:collections/list").filled(1 << 31, 0)"#,
            r#"import("std:collections/list").filled(1 << 70, 0)"#,
            r#"xs: import("std:collections/list")(1); while(true) { xs.addAll(xs) }"#,
            r#"import("std:text/string").repeat("abc", 1 << 62)"#,
            r#"import("std:text/string").padStart("a", 1 << 70, "xy")"#,
            r#"import("std:text/string").format("{:*^99999999999999999999}", 1)"#,
            r#"import("std:text/string").format("{:01$}", 1, 1 << 40)"#,
            r#"T: import("std:text/string"); s: T.repeat("a", 1000000); T.replace(s, "a", s)"#,
            r#"T: import("std:text/string"); s: T.repeat("a", 1000000); T.replace(s, "", s)"#,
            r#"T: import("std:text/string"); s: T.repeat("a", 100000); T.join(T.chars(s), s)"#,
            r#"T: import("std:text/string"); s: T.repeat("a", 1000000); T.split(s, "a")"#,
            r#"T: import("std:text/string"); T.format(T.repeat("{0}", 100000), T.repeat("a", 1000000))"#,
        ],
    );
}

#[test]
fn garbage_does_not_count_against_the_limit() {
    let mut engine = Engine::builder().max_memory(MEMORY).build().unwrap();
    engine.eval("for(i, 0, 200000) { [i, { v: i }] }").unwrap();
}

#[test]
fn frames_count_as_memory() {
    on_small_stack(|| {
        let mut engine = Engine::builder().max_call_depth(usize::MAX).max_memory(MEMORY).build().unwrap();
        assert_eq!(engine.eval("f: () => 1 + f(); f()").map(drop).unwrap_err().message(), TOO_LARGE);
    });
}
