//! Functions and modules that need no macro.

use std::sync::Arc;

use protos::{Context, Function, Module, Result};

use crate::support::{Way, builder, check_on};

#[test]
fn a_module_is_put_together_at_run_time() -> Result<()> {
    for mut engine in Way::Linked.engines() {
        let bonus = 10;
        let module = Module::new("mod:rules")
            .constant("SIZES", vec![1, 2])
            .function("score", move |n: i64| n.checked_add(bonus).ok_or("too large"))
            .doc("Adds the bonus.")
            .function("twice", |cx: &mut Context, block: Function| cx.call::<i64>(&block, ()).map(|n| 2 * n))
            .script("\u{feff}best: () => score(SIZES[1])\r\n");
        engine.register_module(module)?;
        engine.register_module(Module::new("mod:bad").script("("))?;
        check_on(
            &mut engine,
            &[
                (r#"R: import("mod:rules"); [R.score(1), R.best(), R.twice(() => 4)]"#, "[11, 12, 8]"),
                (
                    r#"import("mod:rules").score("a")"#,
                    "Error: argument `1` of `score`: expected an Integer, found a String",
                ),
                (r#"import("mod:rules").score((1 << 63) - 1)"#, "ForeignError: `score` failed: too large"),
                (r#"import("mod:rules").score()"#, "ForeignError: `score` takes 1 argument, but was given 0"),
                (r#"e: Error(); caught(() => import("mod:rules").twice(() => e.signal())) === e"#, "true"),
                (r#"caught(() => import("mod:bad")).parent() === Error"#, "true"),
            ],
        );
        engine.register_module(Module::new("mod:late").constant("N", 1))?;
        check_on(&mut engine, &[(r#"import("mod:late").N"#, "1")]);
        assert_eq!(engine.declarations().last().unwrap().members[1].doc, "Adds the bonus.");
    }
    Ok(())
}

#[test]
fn a_bad_module_is_refused_by_name() -> Result<()> {
    let mut engine = Way::Linked.engine(builder());
    engine.register_module(Module::new("mod:rules"))?;
    let before = engine.declarations();
    for (module, reason) in [
        (Module::new("rules"), "`rules`: a module's name is `scheme:target`"),
        (Module::new("std:rules"), "`std:rules`: the scheme `std:` is reserved"),
        (
            Module::new("kit:rules"),
            "`kit:rules`: the scheme `kit:` is already registered, by `protos_conformance::Kit`",
        ),
        (Module::new("mod:rules"), "`mod:rules`: it is already registered"),
        (Module::new("a:b").constant("n", 1).function("n", || 2), "`a:b`: `a:b` has two members named `n`"),
    ] {
        assert_eq!(engine.register_module(module).unwrap_err().message(), format!("cannot register {reason}"));
    }
    assert_eq!(engine.declarations(), before);
    Ok(())
}

#[test]
fn a_closure_is_a_function_until_it_is_collected() -> Result<()> {
    for mut engine in Way::Linked.engines() {
        let name = Arc::new("orc");
        let captured = name.clone();
        let label = engine.new_function("label", move |n: u8, suffix: String| format!("{captured} {n}{suffix}"));
        let map: Function = engine.eval_as(r#"(f) => f(1, "!") + f(2, "?")"#)?;
        assert_eq!(engine.call::<&str>(&map, (&label,))?, "orc 1!orc 2?");
        assert_eq!(engine.call::<&str>(&label, (3, ""))?, "orc 3");
        drop(label);
        crate::support::collect(&mut engine);
        assert_eq!(Arc::strong_count(&name), 1);
    }
    Ok(())
}
