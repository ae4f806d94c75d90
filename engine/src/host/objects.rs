//! Reading and writing slots from the host. No script runs, so no failure here stops the engine.

use std::fmt;

use super::Engine;
use crate::Result;
use crate::convert::{self, FromScript, IntoScript, Name, Object, SlotName, Value};
use crate::diagnostics::Error;
use crate::heap;
use crate::vm::{Outcome, Raised, Vm};

impl Engine {
    /// Reads `object.name`, local or inherited. A Closure comes back bound to `object`.
    #[inline]
    pub fn get<'a, T: FromScript<'a>>(&'a mut self, object: impl AsRef<Value>, name: impl SlotName) -> Result<T> {
        let (object, name) = self.locate(object, name)?;
        let value = self.vm.get_member(object, name).map_err(|raised| self.refused(raised))?;
        self.receive(value, fmt::from_fn(move |formatter| write!(formatter, "the slot `{name}`")))
    }

    /// Whether [`Engine::get`] would find a slot.
    pub fn has(&mut self, object: impl AsRef<Value>, name: impl SlotName) -> Result<bool> {
        let (object, name) = self.locate(object, name)?;
        let has_field = self.vm.realm.ancestry(object).any(|owner| self.vm.field(owner, name).is_some());
        Ok(has_field || self.vm.lookup(object, name).is_some())
    }

    /// Does `object.name = value`. The slot must be the object's own, and the object not frozen.
    #[inline]
    pub fn set(&mut self, object: impl AsRef<Value>, name: impl SlotName, value: impl IntoScript) -> Result<()> {
        self.write(object, name, value, Vm::assign_slot)
    }

    /// Does `object.name: value`. The slot must be new, and the object open.
    pub fn define(&mut self, object: impl AsRef<Value>, name: impl SlotName, value: impl IntoScript) -> Result<()> {
        self.write(object, name, value, Vm::create_slot)
    }

    /// A fresh, open object with no slots.
    pub fn new_object(&mut self) -> Object {
        const LIKELY_SLOTS: usize = 4;
        self.vm.safepoint();
        let object = self.vm.plain_object(LIKELY_SLOTS);
        Object::new(&mut self.vm, object)
    }

    /// Looks a name up once, for code that uses it in every frame.
    pub fn intern(&mut self, name: &str) -> Name {
        self.vm.safepoint();
        Name::new(&mut self.vm, name)
    }

    #[inline(always)]
    pub(super) fn name(&mut self, name: impl SlotName) -> Result<heap::Name> {
        let interned = name.spelling().resolve(&mut *self.vm).map_err(|error| error.report("the name"))?;
        Ok(heap::Name::of(interned).expect("it was interned"))
    }

    #[inline(always)]
    fn locate(&mut self, object: impl AsRef<Value>, name: impl SlotName) -> Result<(heap::Value, heap::Name)> {
        self.vm.safepoint();
        Ok((self.open(object, "the object")?, self.name(name)?))
    }

    #[inline(always)]
    fn write(
        &mut self,
        object: impl AsRef<Value>,
        name: impl SlotName,
        value: impl IntoScript,
        store: impl FnOnce(&mut Vm, heap::Value, heap::Name, heap::Value) -> Outcome<()>,
    ) -> Result<()> {
        let (object, name) = self.locate(object, name)?;
        let value = convert::to_heap(&mut *self.vm, value);
        let value = value.map_err(|error| error.report(format_args!("the value for `{name}`")))?;
        store(&mut self.vm, object, name, value).map_err(|raised| self.refused(raised))
    }

    #[cold]
    #[inline(never)]
    pub(super) fn refused(&mut self, raised: Raised) -> Error {
        let escape = self.vm.take_escape(raised);
        Error::from_escape(&mut self.vm, escape)
    }
}
