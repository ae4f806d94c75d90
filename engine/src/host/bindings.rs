//! The host's view of the names that a script has made.

use std::cell::RefCell;

use super::Engine;
use crate::Result;
use crate::convert::{FromScript, Incoming, SlotName};
use crate::heap::{self, Gc};
use crate::vm::{Problem, Standard};

/// The top-level names of the last evaluation that completed, with their present values. It is read-only.
///
/// It is empty before the first evaluation, and once the engine has stopped.
pub struct Bindings<'a> {
    /// Never taken to a safepoint, so that all reads can borrow from it at once.
    engine: RefCell<&'a mut Engine>,
    context: Gc<heap::Object>,
}

impl Engine {
    /// The view of the last evaluation that completed.
    pub fn bindings(&mut self) -> Bindings<'_> {
        self.vm.safepoint();
        let context = self.bindings.as_ref().and_then(|root| root.value().as_object());
        let context = context.unwrap_or_else(|| self.vm.object_of(Standard::Context, 0));
        Bindings { engine: RefCell::new(self), context }
    }
}

impl<'a> Bindings<'a> {
    /// Reads one name. A Closure is extracted afresh, and keeps working whatever is evaluated later.
    pub fn get<T: FromScript<'a>>(&self, name: impl SlotName) -> Result<T> {
        let engine = &mut **self.engine.borrow_mut();
        let (name, context) = (engine.name(name)?, self.context);
        let Some(slot) = context.slot(name) else {
            let message = format!("the last evaluation that completed has no binding `{name}`");
            let raised = engine.vm.raise(Standard::SlotNotFound, Problem::text(message));
            return Err(engine.refused(raised));
        };
        let value =
            engine.vm.extract(slot.get(), context.value(), context).map_err(|full| engine.refused(full.into()))?;
        let copied = Default::default();
        // SAFETY: this view has borrowed the engine for all of `'a`, and never lets it collect.
        let read = T::from_script(unsafe { Incoming::new(&mut *engine.vm, value, &copied) });
        read.map_err(|error| error.report(format_args!("the binding `{name}`")))
    }

    /// Whether there is such a name.
    pub fn has(&self, name: impl SlotName) -> bool {
        self.engine.borrow_mut().name(name).is_ok_and(|name| self.context.slot(name).is_some())
    }

    /// Every name, sorted.
    pub fn names(&self) -> Vec<String> {
        let mut names: Vec<String> = self.context.shape().names().iter().map(ToString::to_string).collect();
        names.sort_unstable();
        names
    }
}
