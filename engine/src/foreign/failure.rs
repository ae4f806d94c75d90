//! `ForeignError`: what a script sees of a failure inside a provider.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};

use crate::heap::Value;
use crate::vm::{Outcome, Problem, Raised, Standard, Vm};

/// What was attempted, as the error's `operation` names it.
#[derive(Clone, Copy)]
pub(super) enum Operation {
    OpenSession,
    AcquireModule,
    Execute,
}

impl Operation {
    fn name(self) -> &'static str {
        match self {
            Operation::OpenSession => "openSession",
            Operation::AcquireModule => "acquireModule",
            Operation::Execute => "execute",
        }
    }

    /// Signals a fresh `ForeignError`. Scripts can read `message`; `diagnostic` is for people.
    #[cold]
    pub fn fail(self, vm: &mut Vm, message: Option<&str>, diagnostic: String) -> Raised {
        let error = vm.new_error(vm.realm.object(Standard::ForeignError).value(), Problem::text(diagnostic));
        let object = error.as_object().expect("an error is an object");
        for (name, text) in [
            ("language", Some("rust")),
            ("operation", Some(self.name())),
            ("category", None),
            ("foreignCategory", None),
            ("message", message),
            ("cause", None),
        ] {
            match text.map_or(Ok(Value::NULL), |text| vm.string(text)) {
                Ok(value) => vm.define(object, name, value),
                Err(raised) => return raised,
            }
        }
        vm.signal(error)
    }

    /// Runs a provider's code, and turns its panic into a `ForeignError` with no message.
    #[inline(always)]
    pub fn guard<T>(self, vm: &mut Vm, name: &str, run: impl FnOnce(&mut Vm) -> Outcome<T>) -> Outcome<T> {
        // That code reaches the machine only through conversions, which leave it consistent at every step.
        panic::catch_unwind(AssertUnwindSafe(|| run(vm))).unwrap_or_else(|panic| Err(self.panicked(vm, name, panic)))
    }

    #[cold]
    #[inline(never)]
    fn panicked(self, vm: &mut Vm, name: &str, panic: Box<dyn Any + Send>) -> Raised {
        self.fail(vm, None, format!("`{name}` panicked: {}", panic_text(panic)))
    }
}

/// What a panic was given to say.
pub fn panic_text(panic: Box<dyn Any + Send>) -> String {
    let owned = panic.downcast_ref::<String>().map(String::as_str);
    let text = owned.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("no message").into();
    // The payload's `Drop` is the host's code too.
    panic::catch_unwind(AssertUnwindSafe(|| drop(panic))).unwrap_or_else(std::mem::forget);
    text
}
