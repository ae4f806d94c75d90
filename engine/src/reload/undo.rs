//! The undo log. Every change that a reload makes goes through it.

use super::history::keep;
use super::slots::Place;
use crate::compile::outline::Path;
use crate::heap::Value;
use crate::vm::{Binding, FunctionRef, Outcome, Vm};

#[derive(Default)]
pub(super) struct Log(Vec<Entry>);

/// What was there before.
enum Entry {
    Code(FunctionRef, Binding),
    Slot(Place, Option<Value>, Path),
}

impl Log {
    /// The function must be kept alive.
    pub fn replace_code(&mut self, vm: &mut Vm, function: FunctionRef, with: Binding) {
        let before = vm.replace_code(function, with);
        keep(vm, Value::internal(before.module));
        self.0.push(Entry::Code(function, before));
    }

    pub fn set(&mut self, vm: &mut Vm, place: Place, value: Option<Value>, path: &Path) -> Outcome<()> {
        let before = place.get();
        place.parts().into_iter().chain(before).for_each(|part| keep(vm, part));
        place.set(vm, value)?;
        self.0.push(Entry::Slot(place, before, path.clone()));
        Ok(())
    }

    /// Answers the slots that cannot be put back, because an initializer has frozen or closed their holders.
    pub fn roll_back(self, vm: &mut Vm) -> Vec<Path> {
        let undo = |entry| match entry {
            Entry::Code(function, before) => {
                vm.replace_code(function, before);
                None
            }
            Entry::Slot(place, before, path) => {
                place.set(vm, before).map_err(|raised| vm.take_cause(raised)).err().and(Some(path))
            }
        };
        self.0.into_iter().rev().filter_map(undo).collect()
    }
}
