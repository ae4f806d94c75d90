//! The `app:` modules: source text that the host supplied under names of its own.

use std::sync::{Arc, Mutex};

use hashbrown::HashMap;

use crate::compile::{Author, SyntaxErrors, Unit};
use crate::heap::Trace;
use crate::syntax::Source;
use crate::tasks::lock;

/// Every `app:` module of an engine, by its whole specifier. Clones share the text and the compiled code.
#[derive(Clone, Default)]
pub struct Catalogue(Arc<HashMap<String, Entry>>);

struct Entry {
    text: String,
    /// Once it has been parsed, or reloaded.
    unit: Mutex<Option<Arc<Unit>>>,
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
            entries.insert(specifier, Entry { text, unit: Mutex::default() });
        }
        Ok(Catalogue(Arc::new(entries)))
    }

    /// The module of that very spelling, if there is one. It is parsed when it is first asked for.
    pub(super) fn unit(&self, specifier: &str) -> Option<Result<Arc<Unit>, Box<SyntaxErrors>>> {
        let entry = self.0.get(specifier)?;
        let parsed = lock(&entry.unit).clone();
        Some(parsed.map(Ok).unwrap_or_else(|| {
            let unit = Unit::new(Source::new(specifier, &entry.text), Author::User)?;
            Ok(lock(&entry.unit).get_or_insert_with(|| Arc::new(unit)).clone())
        }))
    }

    /// Where the code of a module is kept.
    pub(super) fn place(&self, specifier: &str) -> Option<&Mutex<Option<Arc<Unit>>>> {
        self.0.get(specifier).map(|entry| &entry.unit)
    }
}
