//! The low-level `Provider` trait, and `std:interop`.

mod callbacks;
mod failures;
mod interop;
mod lifetime;
mod numbers;
mod toy;
mod values;

use std::sync::{Arc, Mutex};

use protos::{Engine, Result};

/// The methods that a provider has run.
#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    fn add(&self, line: impl Into<String>) {
        self.0.lock().unwrap().push(line.into());
    }

    fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap())
    }

    fn count(&self, line: &str) -> usize {
        self.0.lock().unwrap().iter().filter(|known| *known == line).count()
    }
}

/// Checks each expression after `prelude`: against what `print` would show, or the standard prototype of its error.
#[track_caller]
fn check(engine: &mut Engine, prelude: &str, rows: &[(&str, &str)]) -> Result<()> {
    for (expression, expected) in rows {
        let script = format!(
            "Interop: import(\"std:interop\"); {prelude}\nrow: () => {{ {expression} }}\n\
             import(\"std:text/string\").of(row())"
        );
        let (found, report) = match engine.eval_as::<String>(script) {
            Ok(shown) => (shown, String::new()),
            Err(error) => (error.prototype().ok_or(error.clone())?.into(), error.to_string()),
        };
        assert_eq!(found, *expected, "{expression}\n{report}");
    }
    Ok(())
}
