//! Admission, identity, ordinary syntax and facades.

use std::time::Duration;

use super::check;
use super::toy::{IMPORT, Toy, assert_rows, with_toy};

#[test]
fn scalars_are_converted_and_the_rest_are_references() {
    assert_rows(&[
        ("[m.echo(true), m.echo(false), m.echo(null)]", "[true, false, null]"),
        (r#"m.echo("h\u{e9}") + "!" === "h\u{e9}!""#, "true"),
        ("m.echo(-7) + 1", "-6"),
        ("m.echo(1 << 100) === 1 << 100", "true"),
        ("m.small === 5", "true"),
        ("m.echo(2.0) === 2.0", "true"),
        ("[m.undefined === null, m.undefined == null, m.undefined.ifNull(() => 1) === 1]", "[false, false, false]"),
        ("m.list(1).ifNotNull((list) => list[0])", "1"),
        ("m.undefined", "{}"),
    ]);
}

#[test]
fn nothing_else_crosses() {
    with_toy(|engine, toy| {
        engine.register_bridge(Toy::new("other"))?;
        let values = [
            "1 / 2",
            "Complex(1, 2)",
            "[1]",
            r#"import("std:text/utf8").encode("a")"#,
            "{ a: 1 }",
            "%{}",
            "m",
            r#""refused""#,
        ];
        for value in values.into_iter().chain([r#"import("other:main").echo"#, "value: 1"]) {
            check(engine, IMPORT, &[(&format!("m.echo({value})"), "Error")])?;
        }
        assert_eq!(toy.log.count("execute"), 0);
        Ok(())
    });
}

#[test]
fn a_key_is_an_identity() {
    assert_rows(&[
        ("t: m.list(); [m.echo(t) === t, m.echo(t) == t, m.echo(t).hash() == t.hash()]", "[true, true, true]"),
        ("[m.list() === m.list(), m.list() == m.list(), m.list() != m.list()]", "[false, false, true]"),
        ("u: m.undefined; v: u; [u === v, u == v, u.hash() == v.hash(), m.echo(u) == u]", "[true, true, true, false]"),
        ("t: m.list(); d: Map(); d[t] = 1; [d[m.echo(t)], d.containsKey(m.list())]", "[1, false]"),
        ("t: m.list(); d: IdentityMap(); d[t] = 1; [d[m.echo(t)], d.containsKey(m.list())]", "[1, false]"),
        ("[m.module === m.module, m.module === m]", "[true, false]"),
        (r#"[import("toy:MAIN") === m, import("toy:second") === m]"#, "[true, false]"),
        // The reference dies and is made again, at every stage of a cycle.
        ("for(i, 0, 300) { t: m.first; [i]; if(t !== m.first) { Error().signal() }; t = null; [i] }; 1", "1"),
    ]);
}

#[test]
fn a_hash_outlives_its_reference_and_sessions_share_no_keys() {
    with_toy(|engine, _| {
        let hash = format!("{IMPORT}; others: [m.list(), m.list()]; m.first.hash()");
        engine.eval(format!("{IMPORT}; m.list(); null"))?;
        let first: i64 = engine.eval_as(&hash)?;
        assert!(engine.collect_for(Duration::from_secs(60)));
        assert_eq!(engine.eval_as::<i64>(&hash)?, first);
        engine.register_bridge(Toy::new("other"))?;
        check(engine, IMPORT, &[(r#"import("other:main").module === m.module"#, "false")])
    });
}

#[test]
fn members_are_read_only_if_that_is_faithful() {
    assert_rows(&[
        ("m.secret", "SlotNotFound"),
        (r#"Interop.readMember(m, "secret")"#, "7"),
        ("m.undefined.anything", "SlotNotFound"),
        ("m.nothing()", "SlotNotFound"),
        ("m.small()", "Error"),
        (r#"t: m.list(); Interop.writeMember(t, "f", m.echo); t.f(3)"#, "3"),
        (r#"t: m.list(); Interop.writeMember(t, "a", 1); Error.handle(() => { t.a = 2 }, (e) => t.a)"#, "1"),
        ("t: m.list(); t.a: 2", "Error"),
        ("child: m { sum: () => small + 1 }; [child.sum(), child.echo(2)]", "[6, 2]"),
    ]);
}

#[test]
fn protected_names_are_never_foreign() {
    with_toy(|engine, _| {
        let names = r#"["call", "at", "atPut", "each", "==", "hash", "close", "match"]"#;
        let prelude = format!("{IMPORT}; t: m.list(5); {names}.each((name) => Interop.writeMember(t, name, -1))");
        let rows = [
            ("t.call", "SlotNotFound"),
            ("[t.at(0), t.atPut(0, 6), t == t, t.hash() == -1, t.each((x) => x) === t]", "[5, 6, true, false, true]"),
            (r#"[Interop.readMember(t, "call"), Interop.readMember(t, "hash")]"#, "[-1, -1]"),
            ("[t.close, t.match]", "[-1, -1]"),
            ("u: m.list(); [u.slotNames(), u.match(u), u.close() === u]", "[[], true, true]"),
        ];
        check(engine, &prelude, &rows)
    });
}

#[test]
fn only_what_is_just_executable_can_be_called() {
    assert_rows(&[
        ("f: m.echo; [f(1), f.call(2), f(...[3])]", "[1, 2, 3]"),
        ("f: m.echo.call; f(4)", "4"),
        (r#"import("std:collections/array").map([1, 2], m.echo)"#, "[1, 2]"),
        ("t: m.list(); t()", "SlotNotFound"),
        ("m.list().construct()", "SlotNotFound"),
        ("m.Maker(1)", "SlotNotFound"),
        ("m.Both(1)", "SlotNotFound"),
        ("m.Both.call", "SlotNotFound"),
        ("[Interop.invoke(m.Both), Interop.instantiate(m.Both, 9)[0]]", r#"["executed", 9]"#),
    ]);
}

#[test]
fn indexing_is_the_foreign_side_s() {
    assert_rows(&[
        (r#"t: m.list(4); t["k"] = 5; t[-1] = 6; [t[0], t["k"], t[-1], t.atPut(0.5, 7), t[0.5]]"#, "[4, 5, 6, 7, 7]"),
        ("m.list()[0]", "ForeignError"),
        ("m.list()[[0]]", "Error"),
        ("m.list().at()", "Error"),
        ("m.echo[0]", "SlotNotFound"),
        ("f: m.echo; f[0] = 1", "SlotNotFound"),
        ("m.echo(...m.list(1))", "Error"),
        ("m.boaster[0]", "Error"),
    ]);
}

#[test]
fn each_pulls_one_element_at_a_time() {
    assert_rows(&[
        ("t: m.list(1); sum: 0; t.each((x) => { sum = sum + x; if(x < 4) { t[x] = x + 1 } }); sum", "10"),
        ("count: 0; for(x in m.list(null, false, m.list())) { count = count + 1 }; count", "3"),
        ("sum: 0; m.list(1, 2).each((x) => { sum = sum + ((y) => y).parallel(x).value() }); sum", "3"),
        (r#"import("std:collections/list").from(m.list(1, 2))"#, "List[1, 2]"),
        ("m.echo.each((x) => x)", "SlotNotFound"),
        ("m.list().each(m.undefined)", "Error"),
        ("m.boaster.each((x) => x)", "Error"),
    ]);
    with_toy(|engine, toy| {
        engine.eval(format!("{IMPORT}; t: m.list(1, 2, 3); first: () => {{ t.each((x) => {{ ^x }}) }}"))?;
        let first: protos::Function = engine.bindings().get("first")?;
        toy.log.take();
        assert_eq!(engine.call::<i64>(&first, ())?, 1);
        assert_eq!(toy.log.take(), ["openIterator", "iteratorNext", "classify", "dropHandle"]);
        Ok(())
    });
}

#[test]
fn a_module_s_facade_is_an_ordinary_object() {
    assert_rows(&[
        ("m.secret: 1; m.echo: () => 2; [m.secret, m.echo(), Interop.readMember(m, \"secret\")]", "[1, 2, 7]"),
        (r#"l: import("toy:list"); l[0] = 9; [l[0], l[1], l.each((x) => x) === l]"#, "[9, 8, true]"),
        (r#"f: import("toy:function"); [f(1), Interop.invoke(f, 2)]"#, "[1, 2]"),
        (r#"import("toy:scalar")"#, "Error"),
    ]);
}

#[test]
fn a_provider_makes_facades_in_its_script() {
    with_toy(|engine, toy| {
        let rows = [
            ("[s.itself === s, s.raw === s, s.raw === s.module, s.echo(1)]", "[true, false, true, 1]"),
            ("s.target", "SlotNotFound"),
            ("p: s.point(y: 2); p.tag: 3; p[0] = 1; [p.x(), p[1], p.tag, p.each((x) => x) === p]", "[1, 2, 3, true]"),
            ("[s.point(1) == s.point(1, 5), s.point(1) === s.point(1), s.point(4).hash()]", "[true, false, 4]"),
            (r#"p: s.point(); Interop.writeMember(p, "z", 6); [p.z, Interop.readMember(p, "z")]"#, "[6, 6]"),
            (r#"import("toy:failing")"#, "Error"),
            (r#"import("toy:failing")"#, "Error"),
        ];
        check(engine, r#"s: import("toy:shapes")"#, &rows)?;
        assert_eq!(toy.log.count("acquireModule"), 3);
        Ok(())
    });
}
