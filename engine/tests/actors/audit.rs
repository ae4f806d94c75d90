//! Plays spawns, sends, cancels and stops, and checks what became of each message.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use protos::{Builder, Function, Result, protos_module};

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

/// Each step is an action below 100, and two picks below 4. A lost wake-up shows as a wait that can never end.
pub fn play(builder: Builder, steps: Vec<[u8; 3]>) -> Result<()> {
    let mut engine = builder.app_module("app:random", include_str!("random.protos")).build()?;
    let audit = Audit::default();
    let shared = audit.clone();
    engine.register_provider_with(move |_| shared.clone())?;
    let play: Function = engine.eval_as(r#"import("app:random").play"#)?;
    let sent: i64 = engine.call(&play, (steps,))?;

    let ledger = audit.0.lock().unwrap();
    for id in 1..=sent {
        let (fate, handlings) = (&ledger.fates[&id][..], ledger.handlings.get(&id).copied().unwrap_or(0));
        let agrees = matches!((fate, handlings), ("handled", 1) | ("refused", 0) | ("unknown", 0 | 1));
        assert!(agrees, "message {id} was {fate}, and ran {handlings} times");
    }
    Ok(())
}
