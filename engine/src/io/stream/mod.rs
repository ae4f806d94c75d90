//! What every byte stream shares: an ordered queue, and the way from its replies to Futures.
//!
//! Jobs run away from the heap, often on another thread. So they take copies of their arguments, and end with a
//! [`Reply`] that becomes a script's value only in the domain that asked.

mod held;
pub mod operands;
mod queue;
mod start;
mod workers;

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use smol::lock::{Semaphore, SemaphoreGuardArc};

pub use self::held::{Held, revoke};
pub use self::queue::{CAPACITY, Claim, Queue, Request, Submitted};
pub use self::start::{Driver, operation, settled, start};
pub use self::workers::{Joining, Workers, share_workers};
use crate::heap::Value;
use crate::number::Number;
use crate::vm::{Outcome, Problem, Raised, Standard, Vm};

/// How an operation ended.
pub type Reply = Result<Answer, Failure>;

/// Makes an operation's result, given its receiver.
pub type Maker = Box<dyn FnOnce(&mut Vm, Value) -> Outcome + Send>;

pub enum Answer {
    Receiver,
    Count(u64),
    /// What was read. Nothing means the end.
    Bytes {
        octets: Vec<u8>,
        _room: Option<SemaphoreGuardArc>,
    },
    Made(Maker),
}

impl Answer {
    pub const END: Answer = Answer::bytes(Vec::new(), None);

    pub const fn bytes(octets: Vec<u8>, room: Option<SemaphoreGuardArc>) -> Answer {
        Answer::Bytes { octets, _room: room }
    }

    pub fn made(make: impl FnOnce(&mut Vm, Value) -> Outcome + Send + 'static) -> Answer {
        Answer::Made(Box::new(make))
    }

    fn into_value(self, vm: &mut Vm, receiver: Value) -> Outcome {
        match self {
            Answer::Receiver => Ok(receiver),
            Answer::Count(count) => Ok(match i64::try_from(count) {
                Ok(count) => Value::int(count),
                Err(_) => vm.heap.number(Number::from(num_bigint::BigInt::from(count))),
            }),
            Answer::Bytes { octets, .. } if octets.is_empty() => Ok(Value::NULL),
            Answer::Bytes { octets, .. } => {
                let buffer = vm.heap.octets(&octets)?;
                Ok(vm.heap.bytes(vm.realm.shape(Standard::Bytes), buffer))
            }
            Answer::Made(make) => make(vm, receiver),
        }
    }
}

/// Bounds how many reads a thread may finish before their domain takes them, since no memory limit sees them till then.
pub fn read_backlog() -> Arc<Semaphore> {
    Arc::new(Semaphore::new(8))
}

#[derive(Debug)]
pub enum Failure {
    /// A bad argument, found before any effect.
    Invalid(String),
    Closed,
    Full,
    Panicked,
    /// What could not be done, and why.
    System(String, io::Error),
}

impl Failure {
    /// For `map_err`. `action` follows "cannot".
    pub fn of(action: &str) -> impl FnOnce(io::Error) -> Failure {
        move |error| Failure::System(action.into(), error)
    }

    pub fn to_error(&self, vm: &mut Vm) -> Value {
        let (prototype, message) = match self {
            Failure::Invalid(message) => (Standard::InvalidIOArgument, message.clone()),
            Failure::Closed => (Standard::IOLifecycleError, "it was closed before this operation could start".into()),
            Failure::Full => {
                (Standard::IOCapacityExhausted, "too much output is queued; wait for an earlier write first".into())
            }
            Failure::Panicked => (Standard::IOError, "the host's stream or filesystem panicked".into()),
            Failure::System(action, error) => (Standard::IOError, format!("cannot {action}: {error}")),
        };
        vm.new_error(vm.realm.object(prototype).value(), Problem::text(message))
    }

    pub fn raise(&self, vm: &mut Vm) -> Raised {
        let error = self.to_error(vm);
        vm.signal(error)
    }
}

/// A host's panic is reported where it happens, and does not make the stream unusable.
pub fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Repeats a system call that a signal interrupted.
pub fn uninterrupted<T>(mut call: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    loop {
        match call() {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            outcome => return outcome,
        }
    }
}
