//! Objects whose state is a Rust value that scripts cannot see. A child of one has none of it.

use crate::builtins::arguments;
use crate::heap::{Boxed, Gc, State, Trace, Value};
use crate::vm::{Args, Outcome, Standard, Vm};

/// The state of one kind of opaque object.
pub trait Opaque: Trace + Sized {
    const PROTOTYPE: Standard;
    /// As a message names it.
    const DESCRIPTION: &'static str;

    /// Runs just before its object is made.
    fn on_creation(&self, _vm: &mut Vm) {}

    /// A fresh, open object with no slots.
    fn into_object(self, vm: &mut Vm) -> Value {
        self.on_creation(vm);
        let state = vm.heap.boxed(self);
        vm.heap.noted_object(vm.realm.shape(Self::PROTOTYPE), state.raw())
    }

    fn into_frozen_object(self, vm: &mut Vm) -> Value {
        let value = self.into_object(vm);
        freeze(vm, value)
    }

    fn of(value: Value) -> Option<Gc<Boxed<Self>>> {
        value.as_object()?.note()?.downcast()
    }

    fn receiver(vm: &mut Vm, args: Args<'_>) -> Outcome<Gc<Boxed<Self>>> {
        arguments::receiver(vm, args, Self::DESCRIPTION, Self::of)
    }
}

pub fn freeze(vm: &mut Vm, value: Value) -> Value {
    vm.restrict(value.as_object().expect("only objects are frozen"), State::Frozen);
    value
}
