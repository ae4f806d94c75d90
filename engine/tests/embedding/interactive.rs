//! What a REPL is made of.

use protos::{HostType, protos_methods};

use crate::support::with_each_engine;

#[derive(HostType)]
struct Body {
    #[protos(get)]
    mass: f64,
}

#[protos_methods]
impl Body {
    fn push(&self) {}
}

#[test]
fn inputs_share_a_context_that_outlives_errors_and_other_entries() {
    with_each_engine(|engine| {
        engine.eval_interactive("1", "total: () => a + Array(); a: 1")?;
        assert!(engine.eval_interactive("2", "b: 2; total()").is_err() && engine.eval("a").is_err());
        let total = engine.eval_interactive("3", "Array: () => b; total()")?;
        assert_eq!(engine.inspect(&total)?, "3");
        Ok(())
    });
}

#[test]
fn completion_reads_slots_and_runs_nothing() {
    with_each_engine(|engine| {
        assert!(["print", "Map", "import"].iter().all(|&name| engine.names_after(&[]).contains(&name.into())));
        let hero = engine.eval_interactive("1", "runs: 0; hero: ({ hp: 1 }) { name: 'Ada'; act: () => runs = 1 }")?;
        engine.define(&hero, "body", Body { mass: 1.0 })?;
        for (path, names) in [
            (&[][..], &["hero", "runs"][..]),
            (&["hero"], &["hp", "name", "act", "slotNames"]),
            (&["this", "hero", "name"], &["size"]),
            (&["hero", "body"], &["mass", "push"]),
            (&["hero", "act"], &["call"]),
        ] {
            let found = engine.names_after(path);
            assert!(names.iter().all(|&name| found.contains(&name.into())) && found.is_sorted(), "{found:?}");
        }
        assert!(engine.names_after(&["hero", "nope"]).is_empty());
        let runs = engine.eval_interactive("2", "runs")?;
        assert_eq!(engine.convert::<i64>(&runs)?, 0);
        Ok(())
    });
}
