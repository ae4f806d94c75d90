//! A provider's state in one Actor. The engine holds it by a bare pointer, since it may be a shared library's.

use std::any::{TypeId, type_name};
use std::cell::{Cell, UnsafeCell};
use std::ffi::c_void;
use std::ptr::NonNull;

use super::failure::contain;
use crate::convert::machine::{Access, Borrow};
use crate::convert::{ConversionError, unavailable};
use crate::heap::{Borrows, Trace, Value};

pub(super) type Close = unsafe extern "C" fn(*mut c_void);

/// It lives in the heap, so that each native reaches it through one capture.
pub(super) struct Session {
    /// Nothing, once it is closed.
    state: Cell<Option<*mut c_void>>,
    close: Option<Close>,
}

/// A session holds script values only through handles, which are roots.
impl Trace for Session {}

impl Session {
    /// # Safety
    /// `close` must take `state`, once, on any thread.
    pub unsafe fn new(state: *mut c_void, close: Option<Close>) -> Session {
        Session { state: Cell::new(Some(state)), close }
    }

    /// The state of `session`, while that is open.
    #[inline(always)]
    pub fn state(session: Value) -> Option<*mut c_void> {
        session.as_boxed::<Session>()?.state.get()
    }

    /// No native of its provider may be running.
    pub fn close(&self) {
        if let Some((state, close)) = self.state.take().zip(self.close) {
            // SAFETY: the promise of `new`, and the state has just been taken.
            unsafe { close(state) }
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.close();
    }
}

/// What the pointer of a Rust provider's session leads to.
#[repr(C)]
struct State<P> {
    id: TypeId,
    borrows: Borrows,
    value: UnsafeCell<P>,
}

pub(super) fn open<P: Send + 'static>(value: P) -> *mut c_void {
    Box::into_raw(Box::new(State { id: TypeId::of::<P>(), borrows: Borrows::default(), value: UnsafeCell::new(value) }))
        .cast()
}

/// # Safety
/// `state` must be from `open::<P>`, and is not to be used again.
pub(super) unsafe extern "C" fn close<P>(state: *mut c_void) {
    // SAFETY: the caller's promise.
    contain(|| drop(unsafe { Box::from_raw(state.cast::<State<P>>()) }));
}

/// # Safety
/// `state` must be from `open`, and outlive the borrow.
#[inline(always)]
pub(super) unsafe fn borrow<P: 'static>(state: *const c_void, access: Access) -> Result<Borrow, ConversionError> {
    // SAFETY: every state starts with its type's id, and the rest is read only if that is `P`'s.
    let state = unsafe {
        assert!(*state.cast::<TypeId>() == TypeId::of::<P>(), "a function has the session of its own provider");
        &*state.cast::<State<P>>()
    };
    match state.borrows.try_begin(access != Access::Shared) {
        true => Ok(Borrow::new(NonNull::from(&state.value).cast(), &state.borrows)),
        false => Err(unavailable(type_name::<P>(), state.borrows.obstacle())),
    }
}

/// How a shared library makes and ends the sessions of a provider.
#[derive(Clone, Copy)]
pub struct Opener {
    pub(super) open: fn() -> *mut c_void,
    pub(super) close: Close,
}

impl Opener {
    /// With `Default`.
    pub fn of<P: Default + Send + 'static>() -> Opener {
        Opener { open: || open(P::default()), close: close::<P> }
    }
}
