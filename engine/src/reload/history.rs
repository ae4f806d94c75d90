//! What an Actor remembers of a module's earlier versions, beyond the one that it runs.
//!
//! Code and removed Closures are held weakly, so the history is as large as what the program still uses.

use std::cell::RefCell;

use hashbrown::HashMap;

use super::lineage::Lineage;
use crate::compile::outline::{Declaration, Fingerprint, Kind, Path};
use crate::heap::{Gc, Marker, Object, Trace, Value};
use crate::vm::{ModuleRef, Vm};

/// The last text of a declaration that the live slot stands for.
#[derive(Clone, Copy)]
pub(super) struct LastText {
    pub kind: Kind,
    pub fingerprint: Fingerprint,
    /// The Closure that was taken out of its slot.
    pub removed: Option<Gc<Object>>,
}

impl LastText {
    pub fn of(declaration: &Declaration) -> LastText {
        LastText { kind: declaration.kind, fingerprint: declaration.fingerprint, removed: None }
    }
}

/// Where the running version's outline does not tell: a declaration is gone, or has yet to be applied.
pub(super) type LastTexts = HashMap<Path, Option<LastText>>;

/// What leads up to one version of a module.
pub(super) struct History {
    pub texts: LastTexts,
    pub lineage: Lineage,
}

impl History {
    /// Put it back before the next safepoint, and [`keep`] whatever is used of it. To keep it all would save
    /// everything from every collection that a reload falls into.
    pub fn take(vm: &mut Vm, version: ModuleRef) -> History {
        let known = vm.extension::<Memory>().histories.get_mut().remove(&version);
        known.unwrap_or_else(|| History { texts: LastTexts::new(), lineage: Lineage::of(&version.unit) })
    }

    pub fn put(self, vm: &mut Vm, version: ModuleRef) {
        vm.extension::<Memory>().histories.get_mut().insert(version, self);
    }

    pub fn forget(vm: &mut Vm, version: ModuleRef) {
        vm.extension::<Memory>().histories.get_mut().remove(&version);
    }
}

#[derive(Default)]
struct Memory {
    histories: RefCell<HashMap<ModuleRef, History>>,
    /// What the reload under way needs while initializers run.
    kept: Vec<Value>,
}

/// Keeps `value` alive until [`release`].
pub(super) fn keep(vm: &mut Vm, value: Value) {
    vm.heap.shade(value);
    vm.extension::<Memory>().kept.push(value);
}

pub(super) fn release(vm: &mut Vm) {
    vm.extension::<Memory>().kept = Vec::new();
}

impl Trace for Memory {
    fn trace(&self, marker: &mut Marker) {
        self.kept.iter().for_each(|&value| marker.value(value));
        // A Closure with slots has a state to regain.
        let histories = self.histories.borrow();
        let removed = histories.values().flat_map(|history| history.texts.values()).filter_map(|text| (*text)?.removed);
        removed.filter(|closure| !closure.is_pristine()).for_each(|closure| marker.cell(closure));
    }

    fn forget_unmarked(&self, marker: &Marker) {
        self.histories.borrow_mut().retain(|&version, history| {
            history.texts.retain(|_, text| text.and_then(|text| text.removed).is_none_or(|it| marker.is_marked(it)));
            history.lineage.forget_unmarked(marker);
            marker.is_marked(version)
        });
    }
}
