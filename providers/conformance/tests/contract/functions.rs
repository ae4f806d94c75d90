//! Imports, parameters, results, and the two kinds of failure.

use crate::support::{WAYS, Way, builder, check, check_on};

#[test]
fn each_failure_is_of_its_kind() {
    check(&[
        (r#"import("nobody:home")"#, r#"Error: cannot import "nobody:home": no provider has the scheme `nobody:`"#),
        (
            r#"import("kit:none")"#,
            r#"Error: cannot import "kit:none": its provider has only kit:all, kit:limits, kit:mixed, kit:unready"#,
        ),
        ("K.half", "SlotNotFound: ..."),
        ("K.parse(1)", "Error: argument `text` of `parse`: expected a String, found an Integer"),
        (r#"K.parse(text: "1")"#, "Error: ..."),
        ("K.parse()", "ForeignError: `parse(text)` takes 1 argument, but was given 0"),
        ("caught(() => K.parse(1, 2)).message", "null"),
        (
            r#"e: caught(() => K.parse("256")); [e.language, e.operation, e.category, e.foreignCategory, e.message, e.cause]"#,
            r#"["rust", "execute", null, null, "number too large to fit in target type", null]"#,
        ),
        (r#"f: () => caught(() => K.parse("")); [f() === f(), f().parent() === ForeignError]"#, "[false, true]"),
        ("K.explode()", "ForeignError: `explode` panicked: boom"),
        ("[caught(() => K.explode()).message, K.bump()]", "[null, 1]"),
        ("K.stranger()", "Error: the result of `stranger`: the handle belongs to another engine"),
    ]);
}

/// If each copy of the engine numbered its engines from one, the library's would reach this one's number.
#[test]
fn a_librarys_own_engines_never_pass_for_its_host() {
    let script = "refused: 0; for(i, 0, 1000) { Error.handle(K.stranger, (e) => { refused = refused + 1 }) }; refused";
    check_on(&mut Way::Loaded.engine(builder()), &[(script, "1000")]);
}

#[test]
fn a_failed_import_is_tried_again() {
    check(&[
        (r#"import("broken:module")"#, "ForeignError: `broken:` panicked: no session"),
        (r#"e: caught(() => import("broken:module")); [e.operation, e.message]"#, r#"["openSession", null]"#),
        (r#"import("kit:unready")"#, "Error: ..."),
        (r#"K.bump(); import("kit:unready").count()"#, "1"),
    ]);
}

#[test]
fn an_unhandled_failure_closes_the_sessions() {
    for way in WAYS {
        let (mut strict, mut observer) = (way.engine(protos::Engine::builder()), way.engine(builder()));
        let counter: usize = observer.eval_as(r#"import("kit:all").counter()"#).unwrap();
        let bump: protos::Function = strict.eval_as(r#"import("kit:all").bump"#).unwrap();
        check_on(&mut strict, &[(&format!("K.watchSession({counter}); K.explode()"), "ForeignError: ...")]);
        check_on(&mut observer, &[(&format!("K.drops({counter})"), "1")]);
        assert_eq!(strict.call::<u32>(&bump, ()).unwrap_err().kind(), protos::ErrorKind::Stopped);
        drop(strict);
        check_on(&mut observer, &[(&format!("K.drops({counter})"), "1")]);
    }
}

#[test]
fn parameters_may_be_optional_named_or_the_rest() {
    check(&[
        (r#"[K.greet("a"), K.greet("a", "Dr "), K.greet("a", null, 2)]"#, r#"["a!", "Dr a!", "a!a!"]"#),
        (r#"[K.greet("a", repeatCount: 2), K.greet("a", repeatCount: 1, title: "-")]"#, r#"["a!a!", "-a!"]"#),
        (
            r#"K.greet("a", repeatCount: null)"#,
            "Error: argument `repeatCount` of `greet`: expected an Integer, found `null`",
        ),
        (r#"K.greet("a", colour: 1)"#, "Error: ..."),
        (r#"K.greet("a", "b", title: "c")"#, "Error: ..."),
        (r#"K.greet(title: "b")"#, "ForeignError: `greet(name, title, repeatCount)` needs `name`, which is missing"),
        (
            "K.greet(1, 2, 3, 4)",
            "ForeignError: `greet(name, title, repeatCount)` takes 1 to 3 arguments, but was given 4",
        ),
        ("[K.area(height: 2, width: 3), K.area(4, height: 2)]", "[6, 8]"),
        ("K.area(height: 2)", "ForeignError: `area(width, height)` needs `width`, which is missing"),
        ("[K.fallback(null, 2), K.fallback(1, 2, null)]", "[[null, 2, 9], [1, 2, null]]"),
        ("K.fallback(1)", "ForeignError: ..."),
        ("[K.sum(1), K.sum(1, 2, 3), K.sum(...List.filled(5000, 1).toArray())]", "[1, 6, 5000]"),
        ("K.sum()", "ForeignError: `sum(first, others)` takes at least 1 argument, but was given 0"),
        ("K.sum(1, 2, 0.5)", "Error: argument `others` of `sum`: expected an Integer, found a Float"),
    ]);
}

#[test]
fn every_type_crosses_both_ways() {
    check(&[
        ("K.NAME", "kit"),
        (
            r#"K.scalars([true, 255, -(1 << 100), -(1 << 70), 1 / 2, "é", -2 / 3])"#,
            r#"[true, 255, -1267650600228229401496703205376, -1180591620717411303424, 0.5, "é", -2/3]"#,
        ),
        (
            r#"K.scalars([true, 256, 0, 0, 0, "e", 0])"#,
            "Error: argument `all` of `scalars`: expected an Integer from 0 to 255, found 256 at `[1]`",
        ),
        ("o: {}; f: () => 3; all: K.handles([null, o, f]); [all[0], all[1] === o, all[2]()]", "[null, true, 3]"),
        (r#"K.table(%{ "b": List(1, null); "a": [] })"#, r#"{"a": [], "b": [1.0, null]}"#),
        (
            r#"K.table(%{ "b": [1, "x"] })"#,
            r#"Error: argument `table` of `table`: expected a real Number, found a String at `["b"][1]`"#,
        ),
        (r#"K.reversed(Encoding.UTF8.encode("ab"))"#, "Bytes[98, 97]"),
        ("K.lift(K.flat(1, -2), 0.5)", "vec3(1.0, -2.0, 0.5)"),
        ("K.lift(K.lift(K.flat(0, 0), 0), 0)", "Error: argument `flat` of `lift`: expected a Vec2, found a Vec3"),
    ]);
}

#[test]
fn a_value_that_shares_its_parts_cannot_unfold_past_the_memory_limit() {
    for way in WAYS {
        check_on(
            &mut way.engine(builder().max_memory(4 << 20)),
            &[
                ("K.cells(List.filled(100, List.filled(100, 1)))", "10000"),
                ("K.cells(List.filled(50000, List.filled(50000, 1)))", "Limit: ..."),
                (
                    r#"K.lengths(...List.filled(20000, import("std:text/string").repeat("a", 1 << 20)).toArray())"#,
                    "Limit: ...",
                ),
                ("tree: [1]; for(i, 0, 60) { tree = [tree, tree] }; K.tree(tree)", "Limit: ..."),
                ("K.sum(1)", "1"),
            ],
        );
    }
}

#[test]
fn a_bundled_script_shares_its_module() {
    check(&[
        (r#"M: import("kit:mixed"); [M.steps(2), M.step(), K.bump(), M === import("kit:mixed")]"#, "[3, 4, 5, true]"),
        (
            r#"Actor.spawn("app:worker", "start").request("echo", import("kit:mixed")).value()"#,
            "NonTransferableValue: ...",
        ),
    ]);
    for way in WAYS {
        let error = way.engine(builder()).eval(r#"import("kit:mixed").stumble()"#).unwrap_err();
        assert!(error.to_string().contains("--> mixed.protos:2:"), "{error}");
    }
}
