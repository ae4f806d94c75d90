//! How the host names a slot.

use super::machine::Machine;
use super::{ConversionError, Value};
use crate::heap;
use crate::vm::Vm;

/// A slot's name, looked up once by [`Engine::intern`](crate::Engine::intern) instead of on every use.
#[derive(Clone, Debug)]
pub struct Name(Value);

impl Name {
    pub(crate) fn new(vm: &mut Vm, text: &str) -> Name {
        let name = vm.heap.intern(text);
        Name(Value::new(vm, name.value()))
    }
}

/// What can name a slot: a `&str`, a `String` or a [`Name`].
pub trait SlotName {
    #[doc(hidden)]
    fn spelling(&self) -> Spelling<'_>;
}

/// No host can name this, which seals [`SlotName`].
pub enum Spelling<'a> {
    Text(&'a str),
    Interned(&'a Name),
}

impl Spelling<'_> {
    /// The interned String.
    #[inline(always)]
    pub(crate) fn resolve(self, machine: &mut dyn Machine) -> Result<heap::Value, ConversionError> {
        match self {
            Spelling::Text(text) => machine.name(text),
            Spelling::Interned(name) => name.0.open(machine),
        }
    }
}

impl SlotName for str {
    #[inline(always)]
    fn spelling(&self) -> Spelling<'_> {
        Spelling::Text(self)
    }
}

impl SlotName for String {
    #[inline(always)]
    fn spelling(&self) -> Spelling<'_> {
        Spelling::Text(self)
    }
}

impl SlotName for Name {
    #[inline(always)]
    fn spelling(&self) -> Spelling<'_> {
        Spelling::Interned(self)
    }
}

impl<T: SlotName + ?Sized> SlotName for &T {
    #[inline(always)]
    fn spelling(&self) -> Spelling<'_> {
        (**self).spelling()
    }
}
