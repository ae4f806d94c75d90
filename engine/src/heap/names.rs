//! Interned strings, so that slot names compare by address.
//!
//! The table is weak. It sits on top of the immortal heap's table, so that the
//! prelude's shapes and an engine's own agree on every name.

use std::fmt;

use hashbrown::HashTable;

use super::string::hash_text;
use super::{Gc, Heap, Marker, Str, Value};

/// A String that is the only interned one with its text.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Name(Gc<Str>);

impl Name {
    #[inline(always)]
    pub fn string(self) -> Gc<Str> {
        self.0
    }

    #[inline(always)]
    pub fn value(self) -> Value {
        self.0.value()
    }

    /// The name that `value` is, if it is an interned String.
    #[inline(always)]
    pub fn of(value: Value) -> Option<Name> {
        value.as_str().filter(|string| string.is_interned()).map(Name)
    }

    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

#[derive(Default)]
pub struct Names {
    table: HashTable<Name>,
    immortal: Option<&'static Names>,
}

impl Names {
    pub(super) fn above(immortal: &'static Names) -> Names {
        Names { table: HashTable::new(), immortal: Some(immortal) }
    }

    fn find(&self, hash: u32, text: &str) -> Option<Name> {
        let inherited = self.immortal.and_then(|names| names.find(hash, text));
        inherited.or_else(|| self.table.find(spread(hash), |name| name.as_str() == text).copied())
    }

    pub(super) fn forget_unmarked(&mut self, marker: &Marker) {
        self.table.retain(|name| marker.is_marked(name.0));
    }
}

/// Fills both ends of the word, which are what a table reads.
#[inline(always)]
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Heap {
    pub fn intern(&mut self, text: &str) -> Name {
        let hash = hash_text(text);
        if let Some(name) = self.names.find(hash, text) {
            self.shade(name.value());
            return name;
        }
        let name = Name(self.unchecked_string(text));
        name.0.set_interned(hash);
        self.names.table.insert_unique(spread(hash), name, |name| spread(name.0.hash()));
        name
    }

    /// The name with the text of `string`.
    pub fn name_of(&mut self, string: Gc<Str>) -> Name {
        Name::of(string.value()).unwrap_or_else(|| self.intern(string.as_str()))
    }
}
