//! Seeded runs of spawns, sends, cancels and stops. A lost wake-up shows as a wait that can never end.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use protos::{Function, protos_module};

use super::with_each_mode;

#[derive(Clone, Default)]
struct Audit(Arc<Mutex<Ledger>>);

#[derive(Default)]
struct Ledger {
    handlings: HashMap<i64, usize>,
    fates: HashMap<i64, String>,
}

#[protos_module("audit:messages")]
impl Audit {
    fn handled(&self, id: i64) {
        *self.0.lock().unwrap().handlings.entry(id).or_default() += 1;
    }

    fn ended(&self, id: i64, fate: &str) {
        self.0.lock().unwrap().fates.insert(id, fate.into());
    }
}

#[test]
fn no_message_is_lost_or_repeated() {
    for seed in 0..20 {
        with_each_mode(|builder, reports| {
            let mut engine = builder.app_module("app:random", include_str!("random.protos")).build()?;
            let (audit, mut random) = (Audit::default(), fastrand::Rng::with_seed(seed));
            let shared = audit.clone();
            engine.register_provider_with(move |_| shared.clone())?;
            let play: Function = engine.eval_as(r#"import("app:random").play"#)?;
            let steps: Vec<Vec<i64>> =
                (0..500).map(|_| vec![random.i64(0..100), random.i64(0..4), random.i64(0..4)]).collect();
            let sent: i64 = engine.call(&play, (steps,))?;

            let ledger = audit.0.lock().unwrap();
            for id in 1..=sent {
                let (fate, handlings) = (&ledger.fates[&id][..], ledger.handlings.get(&id).copied().unwrap_or(0));
                let agrees = matches!((fate, handlings), ("handled", 1) | ("refused", 0) | ("unknown", 0 | 1));
                assert!(agrees, "with seed {seed}, message {id} was {fate}, and ran {handlings} times");
            }
            let reports = reports.take();
            assert!(reports.iter().all(|report| report.message().contains("`fail()`")), "{reports:?}");
            Ok(())
        });
    }
}
