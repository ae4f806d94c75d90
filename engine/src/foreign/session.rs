//! A provider's state in one engine.

use std::cell::RefCell;

use crate::heap::{Heap, Trace, Value};

/// What a session factory is told. It carries no authority.
#[derive(Clone, Copy, Debug)]
pub struct Environment {
    pub(super) provider: &'static str,
    pub(super) scheme: &'static str,
}

impl Environment {
    /// The provider's name for the host, which is that of its Rust type. Scripts never see it.
    pub fn provider(&self) -> &'static str {
        self.provider
    }

    /// The import scheme that the provider owns.
    pub fn scheme(&self) -> &'static str {
        self.scheme
    }
}

/// It lives in the heap, so that each native reaches it through one capture. The box allows any alignment.
struct Session<P>(RefCell<Box<P>>);

/// A session holds script values only through handles, which are roots.
impl<P: 'static> Trace for Session<P> {}

pub(super) fn open<P: Send + 'static>(heap: &mut Heap, state: P) -> Value {
    Value::internal(heap.boxed(Session(RefCell::new(Box::new(state)))))
}

/// The state of `session`, if that is a session of `P`.
///
/// # Safety
/// The engine that opened it must live for `'a`. Its registry keeps the session alive for as long.
#[inline(always)]
pub(super) unsafe fn state<'a, P: 'static>(session: Value) -> Option<&'a RefCell<Box<P>>> {
    // SAFETY: the caller's promise, and cells never move.
    session.as_boxed::<Session<P>>().map(|session| unsafe { &*std::ptr::from_ref(&session.0) })
}
