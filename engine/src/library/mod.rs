//! The `std:` modules.

use crate::heap::{Gc, Object};
use crate::vm::{Native, RealmBuilder, Script, Standard, Vm};

/// One module. Its members are its natives, then what `fill` adds, then what its script publishes with `this.name:`.
pub struct Library {
    pub natives: &'static [Native],
    pub fill: fn(&mut Vm, Gc<Object>),
    pub script: Option<&'static Script>,
}

impl Library {
    const EMPTY: Library = Library { natives: &[], fill: |_, _| {}, script: None };
}

static RANGE: Library = Library {
    fill: |vm, module| {
        for prototype in [Standard::Range, Standard::InvertedRange] {
            vm.define(module, prototype.name(), vm.realm.object(prototype).value());
        }
    },
    ..Library::EMPTY
};

/// Every module, by what follows `std:`.
pub static LIBRARIES: &[(&str, &Library)] = &[("collections/range", &RANGE)];

/// Gives the library's shared prototypes their methods.
pub fn install(_realm: &mut RealmBuilder) {}
