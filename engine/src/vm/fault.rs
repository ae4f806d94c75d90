//! How a failure is reported: the error object for the script, and a hidden note for people.
//!
//! Standard errors have no slots, so the message travels in a note beside the
//! object. Most errors are handled and never shown, so the commonest keep only
//! their ingredients, and are put into words when somebody asks.

use std::borrow::Cow;
use std::cell::Cell;
use std::time::Duration;

use super::code::CodeRef;
use super::{Departure, Standard, Vm};
use crate::compile::SyntaxErrors;
use crate::heap::{Boxed, Closure, Gc, Marker, Name, OutOfMemory, Tag, Trace, Value};

/// Proof that the machine has been told why an operation gave no value.
#[derive(Debug)]
pub struct Raised(());

impl Raised {
    /// For an entry whose unwinding has reached the host, and for a suspension. Neither leaves anything pending.
    pub(super) const ESCAPED: Raised = Raised(());
}

pub type Outcome<T = Value> = Result<T, Raised>;

impl From<OutOfMemory> for Raised {
    /// Needs no access to the machine, because running out of memory is what [`Pending`] says by default.
    #[inline]
    fn from(_: OutOfMemory) -> Raised {
        Raised(())
    }
}

/// An end that no handler or cleanup can prevent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Memory(usize),
    CallDepth(usize),
    Fuel(u64),
    Time(Duration),
    /// Natives that call back have nearly filled the Rust stack.
    CallbackDepth,
    /// Whoever was reading the output has gone.
    OutputClosed,
    /// The Process is being closed.
    Closing,
    /// The host has used its interrupter.
    Interrupted,
}

#[derive(Default)]
pub(super) enum Pending {
    #[default]
    OutOfMemory,
    Limit(Limit),
    Error(Value),
    /// What left a native's callback goes on from the native.
    Resume(Box<Departure>),
    Cancel,
    /// Not a failure: a native wants this Closure to take over its frame and its `count` arguments.
    Forward {
        closure: Gc<Closure>,
        count: usize,
    },
    /// Nor is this: the native in this window must see its callers, and some of them are in machine code.
    #[cfg_attr(not(jit), expect(dead_code, reason = "there is no machine code"))]
    Again {
        window: usize,
        count: usize,
    },
}

/// What went wrong.
pub enum Problem {
    Text {
        message: Cow<'static, str>,
        help: Option<Cow<'static, str>>,
    },
    /// `found` is of the wrong family for its purpose.
    WrongValue {
        message: String,
        purpose: Purpose,
        found: Value,
    },
    /// A bare name is nowhere. `this` is the receiver that was searched too.
    UnknownName {
        name: Name,
        this: Option<Value>,
        is_assignment: bool,
    },
    NoSlot {
        name: Name,
        receiver: Value,
    },
    /// An assignment to a slot that the receiver inherits or lacks.
    NotLocal {
        name: Name,
        receiver: Value,
    },
    /// The slot of a send holds something other than a Closure.
    NotAMethod {
        name: Name,
        found: Value,
    },
    /// The home of a `^` has finished, or there is none.
    NoHome,
    /// An imported file does not parse.
    Syntax(Box<SyntaxErrors>),
}

/// What a value was used as, which decides the hint.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The receiver of `if`, `!`, `&&` or `||`.
    Condition,
    /// A loop's condition, or the right side of `&&` or `||`.
    BlockAnswer,
    Index,
    /// Something to join to a String.
    Text,
    Spread,
    Other,
}

impl Problem {
    pub fn text(message: impl Into<Cow<'static, str>>) -> Problem {
        Problem::Text { message: message.into(), help: None }
    }
}

/// What an error that the engine made carries, unseen by scripts.
pub struct Note {
    pub problem: Problem,
    /// The instruction that first signalled it, which a later `signal()` does not move.
    pub(super) origin: Cell<Option<(CodeRef, usize)>>,
}

impl Note {
    pub fn of(error: Value) -> Option<Gc<Boxed<Note>>> {
        error.as_object()?.note()?.downcast()
    }
}

impl Trace for Note {
    fn trace(&self, marker: &mut Marker) {
        marker.optional(self.origin.get().map(|(code, _)| code));
        let (name, value) = match self.problem {
            Problem::UnknownName { name, this, .. } => (name, this.unwrap_or(Value::NULL)),
            Problem::NoSlot { name, receiver: value }
            | Problem::NotLocal { name, receiver: value }
            | Problem::NotAMethod { name, found: value } => (name, value),
            Problem::WrongValue { found, .. } => return marker.value(found),
            Problem::Text { .. } | Problem::NoHome | Problem::Syntax(_) => return,
        };
        marker.value(name.value());
        marker.value(value);
    }

    fn owned_bytes(&self) -> usize {
        match &self.problem {
            Problem::Text { message: Cow::Owned(message), .. } | Problem::WrongValue { message, .. } => message.len(),
            Problem::Syntax(errors) => errors.source.text().len(),
            _ => 0,
        }
    }
}

impl Vm {
    /// Signals `error` itself.
    pub fn signal(&mut self, error: Value) -> Raised {
        self.pending = Pending::Error(error);
        Raised(())
    }

    /// A fresh child of `prototype` with no slots, which people will see as `problem`.
    pub fn new_error(&mut self, prototype: Value, problem: Problem) -> Value {
        let note = self.heap.boxed(Note { problem, origin: Cell::new(None) });
        let shape = self.heap.child_shape(prototype);
        self.heap.noted_object(shape, note.raw())
    }

    /// Signals a fresh child of `prototype`.
    #[cold]
    pub fn raise(&mut self, prototype: Standard, problem: Problem) -> Raised {
        let error = self.new_error(self.realm.object(prototype).value(), problem);
        self.signal(error)
    }

    /// Signals a plain `Error`.
    #[cold]
    pub fn fail(&mut self, message: impl Into<Cow<'static, str>>) -> Raised {
        self.raise(Standard::Error, Problem::text(message))
    }

    /// Signals a plain `Error`, with a hint of what to write instead.
    #[cold]
    pub fn fail_with_help(
        &mut self,
        message: impl Into<Cow<'static, str>>,
        help: impl Into<Cow<'static, str>>,
    ) -> Raised {
        self.raise(Standard::Error, Problem::Text { message: message.into(), help: Some(help.into()) })
    }

    /// Signals a plain `Error` that says "`demand`, not" and the family of `found`.
    #[cold]
    pub fn reject(&mut self, purpose: Purpose, demand: &str, found: Value) -> Raised {
        let message = format!("{demand}, not {}", describe(found));
        self.raise(Standard::Error, Problem::WrongValue { message, purpose, found })
    }

    /// Ends the entry.
    #[cold]
    pub fn exceed(&mut self, limit: Limit) -> Raised {
        self.pending = Pending::Limit(limit);
        Raised(())
    }

    pub(super) fn hold(&mut self, pending: Pending) -> Raised {
        self.pending = pending;
        Raised(())
    }

    /// Takes back what was raised, before anything has unwound: the error, or the limit.
    pub fn take_cause(&mut self, _: Raised) -> Result<Value, Limit> {
        match std::mem::take(&mut self.pending) {
            Pending::Error(error) => Ok(error),
            Pending::Limit(limit) => Err(limit),
            Pending::OutOfMemory => Err(self.passed_earlier().unwrap_or(Limit::Memory(self.limits.memory))),
            Pending::Resume(_) | Pending::Forward { .. } | Pending::Again { .. } | Pending::Cancel => {
                unreachable!("these are taken up at once")
            }
        }
    }

    pub(super) fn hand_over(&mut self, closure: Gc<Closure>, count: usize) -> Raised {
        self.pending = Pending::Forward { closure, count };
        Raised(())
    }
}

/// The family of a value, as a message would name it.
pub fn describe(value: Value) -> &'static str {
    match value.tag() {
        _ if let Some(storage) = value.host_storage() => storage.described,
        Tag::Vec2 => "a Vec2",
        Tag::Vec3 => "a Vec3",
        Tag::Null => "`null`",
        Tag::False => "`false`",
        Tag::True => "`true`",
        Tag::Int | Tag::BigInteger => "an Integer",
        Tag::Float => "a Float",
        Tag::Fraction => "a Fraction",
        Tag::Complex => "a Complex",
        Tag::Str => "a String",
        Tag::Bytes => "Bytes",
        Tag::Map => "a Map",
        Tag::IdentityMap => "an IdentityMap",
        Tag::Array => "an Array",
        Tag::List => "a List",
        Tag::Closure | Tag::Bound => "a Closure",
        Tag::Object | Tag::Packed | Tag::Absent | Tag::Word | Tag::Internal | Tag::Cell | Tag::Buffer => "an object",
    }
}
