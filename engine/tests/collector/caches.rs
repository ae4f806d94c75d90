//! A function that lives on keeps nothing alive for having once used it.

use std::time::Duration;

use protos::{Builder, Engine, Function, JitStress, Result, Stress, Value};

const BALLAST: usize = 1 << 20;

/// What is done with `it`, and what a level gives for that. Each answers the level's `number`.
const USES: &[(&str, &str)] = &[
    ("it.own", "P { own: number }"),
    ("it.own = it.own + 0; it.own", "P { own: number }"),
    ("it.inherited", "P {}"),
    ("it.method()", "P {}"),
    ("it.method()", "P"),
    ("it + 0", "P {}"),
    ("it()", "() => number"),
    ("it()", "P.method"),
    ("it(0).own", "P"),
    ("child: it { own: 0 }; child.more: 1; child.inherited", "P"),
    ("sum: 0; for(one in it) { sum = sum + one.method() }; sum.div(3)", "[P {}, P { a: 1 }, P { b: 1 }]"),
];

fn builders() -> [Builder; 3] {
    let eager = || Engine::builder().jit_stress(JitStress::Eager);
    [Engine::builder().jit(false), eager(), eager().collector_stress(Stress::Incremental)]
}

fn collected(engine: &mut Engine) -> Result<usize> {
    engine.eval("null")?;
    assert!(engine.collect_for(Duration::MAX));
    Ok(engine.memory_used())
}

#[test]
fn a_level_that_is_unloaded_is_freed() -> Result<()> {
    for (body, given) in USES {
        for builder in builders() {
            let mut engine = builder.build()?;
            let user: Value = engine.eval(format!("(it) => {{ {body} }}"))?;
            let user: Function = engine.convert(user)?;
            // Enough of them for every site to give up on them.
            for number in 0..12 {
                let it: Value = engine.eval(format!(
                    r#"number: {number}; ballast: import("std:text/string").repeat("x", {BALLAST})
                       methods: {{ method: () => number; plus: (n) => number + n }}
                       P: {{ ...methods.alias("plus", "+"); inherited: number; init: (n) => {{ this.own: number }} }}
                       {given}"#
                ))?;
                for _ in 0..20 {
                    assert_eq!(engine.call::<i64>(&user, (&it,))?, number, "{body}");
                }
                assert!(collected(&mut engine)? > BALLAST, "{body}");
                drop(it);
                assert!(collected(&mut engine)? < BALLAST, "`{body}` keeps level {number}");
            }
        }
    }
    Ok(())
}
