//! The `app:` modules: source text that the host supplied under names of its own.

use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;

use crate::compile::{Author, SyntaxErrors, Unit};
use crate::heap::Trace;
use crate::syntax::Source;

/// Every `app:` module of an engine, by its whole specifier. Clones share the text and the compiled code.
#[derive(Clone, Default)]
pub struct Catalogue(Arc<HashMap<String, Entry>>);

struct Entry {
    text: String,
    unit: OnceLock<Arc<Unit>>,
}

impl Trace for Catalogue {}

impl Catalogue {
    /// Takes specifiers with their text. One bad specifier rejects them all.
    pub fn new(modules: Vec<(String, String)>) -> Result<Catalogue, String> {
        let mut entries = HashMap::with_capacity(modules.len());
        for (specifier, text) in modules {
            if specifier.strip_prefix("app:").is_none_or(str::is_empty) {
                return Err(format!("cannot add the module {specifier:?}: it must be called `app:` and then a name"));
            }
            if entries.contains_key(&specifier) {
                return Err(format!("cannot add the module {specifier:?} twice"));
            }
            entries.insert(specifier, Entry { text, unit: OnceLock::new() });
        }
        Ok(Catalogue(Arc::new(entries)))
    }

    /// The module of that very spelling, if there is one. It is parsed when it is first asked for.
    pub(super) fn unit(&self, specifier: &str) -> Option<Result<Arc<Unit>, Box<SyntaxErrors>>> {
        let entry = self.0.get(specifier)?;
        Some(entry.unit.get().cloned().map(Ok).unwrap_or_else(|| {
            let unit = Unit::new(Source::new(specifier, &entry.text), Author::User)?;
            Ok(entry.unit.get_or_init(|| Arc::new(unit)).clone())
        }))
    }
}
