//! Why a provider's function gave no value, and what a script sees of that.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};

use super::context::Thrown;
use crate::convert::ConversionError;
use crate::diagnostics::{Error, ErrorKind};
use crate::heap::{OutOfMemory, Value};
use crate::vm::{Outcome, Problem, Raised, Standard, Vm};

const RUST: &str = "rust";

/// It is made without the engine, which a shared library does not have.
#[derive(Clone)]
pub struct Failure(pub(super) Box<Cause>);

#[derive(Clone)]
pub(super) enum Cause {
    /// The provider's code did not run, or what it answered cannot cross.
    Refused(ErrorKind, String),
    Failed(String),
    Panicked(String),
    /// It returned one of the engine's own errors, which may be what left its callback.
    Returned(Error),
}

impl Failure {
    pub(super) fn refused(kind: ErrorKind, reason: String) -> Failure {
        Failure(Box::new(Cause::Refused(kind, reason)))
    }

    pub(super) fn failed(message: String) -> Failure {
        Failure(Box::new(Cause::Failed(message)))
    }

    #[cold]
    #[inline(never)]
    pub(super) fn panicked(panic: Box<dyn Any + Send>) -> Failure {
        Failure(Box::new(Cause::Panicked(panic_text(panic))))
    }
}

impl From<ConversionError> for Failure {
    #[cold]
    fn from(error: ConversionError) -> Failure {
        Failure::refused(error.kind(), error.to_string())
    }
}

impl From<Error> for Failure {
    #[cold]
    fn from(error: Error) -> Failure {
        Failure(Box::new(Cause::Returned(error)))
    }
}

/// Runs a provider's code, and catches its panic.
#[inline(always)]
pub(super) fn guard<T>(run: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    // That code reaches the machine only through conversions and callbacks, which leave it consistent at every step.
    panic::catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|panic| Err(Failure::panicked(panic)))
}

/// Runs a provider's code that has no failure of its own. The error is what its panic said.
#[inline]
pub(super) fn attempt<T>(run: impl FnOnce() -> T) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(run)).map_err(panic_text)
}

/// Runs a provider's code whose failure nobody could be told of, such as a `Drop`.
pub(super) fn contain(run: impl FnOnce()) {
    _ = attempt(run);
}

/// What was attempted, as the error's `operation` names it.
#[derive(Clone, Copy)]
pub(super) enum Operation {
    OpenSession,
    AcquireModule,
    Execute,
    ReadMember,
    WriteMember,
    Instantiate,
    ReadElement,
    WriteElement,
    OpenIterator,
    IteratorNext,
}

impl Operation {
    pub fn name(self) -> &'static str {
        match self {
            Operation::OpenSession => "openSession",
            Operation::AcquireModule => "acquireModule",
            Operation::Execute => "execute",
            Operation::ReadMember => "readMember",
            Operation::WriteMember => "writeMember",
            Operation::Instantiate => "instantiate",
            Operation::ReadElement => "readElement",
            Operation::WriteElement => "writeElement",
            Operation::OpenIterator => "openIterator",
            Operation::IteratorNext => "iteratorNext",
        }
    }

    /// Ends the native `name`. `callbacks` is its number as an operation, if it may have called back.
    #[cold]
    #[inline(never)]
    pub fn conclude(self, vm: &mut Vm, name: &str, failure: Failure, callbacks: Option<u64>) -> Outcome {
        self.conclude_in(RUST, vm, name, failure, callbacks)
    }

    /// As [`Operation::conclude`], for any language.
    #[cold]
    pub fn conclude_in(
        self,
        language: &str,
        vm: &mut Vm,
        name: &str,
        failure: Failure,
        callbacks: Option<u64>,
    ) -> Outcome {
        let message = match *failure.0 {
            Cause::Refused(ErrorKind::Limit, _) => return Err(OutOfMemory.into()),
            // A value is simply not equal to one of another type.
            Cause::Refused(ErrorKind::Conversion, _) if name == "==" => return Ok(Value::FALSE),
            Cause::Refused(_, reason) => return Err(vm.fail(reason)),
            Cause::Panicked(text) => {
                return Err(self.fail_in(language, vm, None, format!("`{name}` panicked: {text}")));
            }
            Cause::Failed(message) => message,
            Cause::Returned(error) => match Thrown::by(&error, vm, callbacks) {
                Some(departure) => return Err(vm.resume_escape(departure)),
                None => error.message().into(),
            },
        };
        Err(self.fail_in(language, vm, Some(&message), format!("`{name}` failed: {message}")))
    }

    /// Signals a fresh `ForeignError` of Rust's. Scripts can read `message`; `diagnostic` is for people.
    #[cold]
    pub fn fail(self, vm: &mut Vm, message: Option<&str>, diagnostic: String) -> Raised {
        self.fail_in(RUST, vm, message, diagnostic)
    }

    fn fail_in(self, language: &str, vm: &mut Vm, message: Option<&str>, diagnostic: String) -> Raised {
        let account = Account { language, category: None, foreign_category: None, message, cause: Value::NULL };
        self.error(vm, &account, diagnostic).map_or_else(|raised| raised, |error| vm.signal(error))
    }

    /// A fresh `ForeignError`.
    pub fn error(self, vm: &mut Vm, account: &Account<'_>, diagnostic: String) -> Outcome {
        let error = vm.new_error(vm.realm.object(Standard::ForeignError).value(), Problem::text(diagnostic));
        let object = error.as_object().expect("an error is an object");
        for (name, text) in [
            ("language", Some(account.language)),
            ("operation", Some(self.name())),
            ("category", account.category),
            ("foreignCategory", account.foreign_category),
            ("message", account.message),
        ] {
            let value = text.map_or(Ok(Value::NULL), |text| vm.string(text))?;
            vm.define(object, name, value);
        }
        vm.define(object, "cause", account.cause);
        Ok(error)
    }
}

/// The slots of a `ForeignError`, but for its `operation`.
pub(super) struct Account<'a> {
    pub language: &'a str,
    pub category: Option<&'a str>,
    pub foreign_category: Option<&'a str>,
    pub message: Option<&'a str>,
    pub cause: Value,
}

/// What a panic was given to say.
pub fn panic_text(panic: Box<dyn Any + Send>) -> String {
    let owned = panic.downcast_ref::<String>().map(String::as_str);
    let text = owned.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("no message").into();
    // The payload's `Drop` is the host's code too.
    panic::catch_unwind(AssertUnwindSafe(|| drop(panic))).unwrap_or_else(std::mem::forget);
    text
}
