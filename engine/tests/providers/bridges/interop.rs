//! `std:interop`, on every kind of provider.

use protos::{HostType, Module, protos_methods, protos_module};

use super::check;
use super::toy::{IMPORT, assert_rows, with_toy};
use crate::support::with_each_engine;

#[test]
fn it_acts_on_a_bridge_s_values() {
    assert_rows(&[
        ("Interop.slotNames()", r#"["instantiate", "invoke", "readMember", "writeMember"]"#),
        ("Interop.invoke(m.echo, 1)", "1"),
        ("Interop.invoke(m.apply, (x) => x + 1, 1)", "2"),
        ("Interop.instantiate(m.Maker, 1, 2)[1]", "2"),
        (r#"u: m.undefined; Interop.writeMember(m.list(), "a", u) === u"#, "true"),
        (r#"Interop.readMember(m.list(), "missing")"#, "ForeignError"),
        (r#"Interop.readMember(m, "missing")"#, "Error"),
    ]);
}

#[test]
fn its_misuse_is_an_error_before_entry() {
    with_toy(|engine, toy| {
        let prelude = format!("{IMPORT}; t: m.list()");
        for call in [
            "invoke()",
            "invoke(t)",
            "invoke(m.Maker)",
            "invoke(m.echo, [])",
            "invoke(m.echo, x: 1)",
            "invoke(() => 1)",
            "invoke(print)",
            "invoke(m.echo.call, 1)",
            "instantiate()",
            "instantiate(m.echo)",
            "instantiate(Object)",
            "readMember(t)",
            "readMember(t, 1)",
            r#"readMember(t, "a", 1)"#,
            r#"readMember(t, name: "a")"#,
            r#"readMember(m.echo, "a")"#,
            r#"readMember({ a: 1 }, "a")"#,
            r#"readMember(Interop, "invoke")"#,
            r#"readMember(null, "a")"#,
            r#"readMember(m { a: 1 }, "small")"#,
            r#"writeMember(t, "a")"#,
            r#"writeMember(t, "a", [])"#,
            r#"writeMember(m, "a", 1)"#,
            r#"writeMember({ a: 1 }, "a", 2)"#,
        ] {
            check(engine, &prelude, &[(&format!("Interop.{call}"), "Error")])?;
            assert_eq!(["execute", "instantiate", "writeMember"].map(|line| toy.log.count(line)), [1, 0, 0], "{call}");
            toy.log.take();
        }
        Ok(())
    });
}

#[derive(HostType)]
struct Body {
    #[protos(get, set)]
    x: i64,
    #[protos(get)]
    mass: i64,
}

#[protos_methods]
impl Body {
    const HEAVIEST: i64 = 99;

    #[protos(constructor)]
    fn new(x: i64) -> Body {
        Body { x, mass: 2 }
    }

    fn moment(&self) -> i64 {
        self.x * self.mass
    }
}

#[derive(Default)]
struct Physics;

#[protos_module("physics:world", types(Body))]
impl Physics {
    const GRAVITY: i64 = 10;

    fn fall(seconds: i64) -> i64 {
        Self::GRAVITY * seconds
    }
}

#[test]
fn it_acts_on_rust_s_values() {
    with_each_engine(|engine| {
        engine.register_provider::<Physics>()?;
        engine.register_module(Module::new("host:tools").function("next", |n: i64| n + 1).script("own: () => 1"))?;
        let rows = [
            (r#"w.GRAVITY = 0; w.extra: 1; Interop.readMember(w, "GRAVITY")"#, "10"),
            (r#"Interop.readMember(w, "extra")"#, "Error"),
            (r#"Interop.readMember(w, "hash")"#, "Error"),
            (r#"Interop.writeMember(w, "GRAVITY", 1)"#, "Error"),
            (r#"Interop.invoke(Interop.readMember(w, "fall"), 2)"#, "20"),
            ("f: w.fall; f.call: () => 0; [f(1), Interop.invoke(f, 1)]", "[0, 10]"),
            ("Interop.invoke(w.fall)", "ForeignError"),
            ("Interop.invoke(w.fall, seconds: 1)", "Error"),
            ("Interop.invoke(w)", "Error"),
            ("Interop.instantiate(w.fall, 1)", "Error"),
            (r#"[Interop.instantiate(w.Body, 3).x, Interop.readMember(w.Body, "HEAVIEST")]"#, "[3, 99]"),
            (r#"[Interop.writeMember(b, "x", 5), Interop.readMember(b, "x"), b.x]"#, "[5, 5, 5]"),
            (r#"f: Interop.readMember(b, "moment"); [f(), Interop.invoke(f)]"#, "[8, 8]"),
            (r#"Interop.readMember(b, "slotNames")"#, "Error"),
            (r#"Interop.writeMember(b, "mass", 1)"#, "Error"),
            (r#"Interop.writeMember(b, "moment", 1)"#, "Error"),
            (r#"Interop.writeMember(b, "x", "far")"#, "Error"),
            (r#"Interop.invoke(Interop.readMember(import("host:tools"), "next"), 1)"#, "2"),
            (r#"Interop.invoke(import("host:tools").own)"#, "Error"),
        ];
        check(engine, r#"w: import("physics:world"); b: w.Body(4)"#, &rows)
    });
}
