//! A running call of an exported function, as the code that the macros write sees it. None of it is for hosts to name.
//!
//! Everything here is inlined into the function's one wrapper, where the [`Caller`] is known. Errors are matched
//! rather than mapped, because a closure that captures the `Call` forces it out of registers on the path that
//! succeeds too.

use std::any::TypeId;
use std::ffi::c_void;
use std::fmt::Display;
use std::mem::ManuallyDrop;

use super::context::{Caller, Context};
use super::failure::Failure;
use super::signature::Signature;
use super::{futures, lent, session};
use crate::convert::machine::{Access, Borrow};
use crate::convert::{
    self, Claimed, ConversionError, Converted, Copied, FromScript, Incoming, IntoScript, Ref, RefMut, Viewed,
};
use crate::diagnostics::{Error, ErrorKind};
use crate::heap::{Slot, Value};

/// How an exported function's wrapper ends.
pub type Reply<'a> = Result<Converted<'a>, Failure>;

/// The engine, the receiver and the arguments, whose count the signature accepts.
pub struct Call<'a> {
    pub(super) caller: &'a mut dyn Caller,
    pub(super) signature: &'a Signature<'a>,
    pub(super) this: Value,
    pub(super) args: &'a [Slot],
    /// The provider's open session, if the signature uses it.
    pub(super) session: *const c_void,
}

impl<'a> Call<'a> {
    /// Stands for the receiver where an argument's index is expected.
    pub const RECEIVER: usize = usize::MAX;

    #[inline(always)]
    fn value(&self, index: usize) -> Value {
        match self.args.get(index).map(Slot::get) {
            _ if index == Call::RECEIVER => self.this,
            Some(given) if self.signature.labels.is_empty() || !given.is_absent() => given,
            _ => Value::NULL,
        }
    }

    #[inline(always)]
    fn read<T>(
        &mut self,
        index: usize,
        copied: &Copied,
        read: impl FnOnce(Incoming<'_, 'a>) -> Result<T, ConversionError>,
    ) -> Result<T, Failure> {
        let value = self.value(index);
        // SAFETY: it is an argument of this native, and `'a` ends with that.
        match read(unsafe { Incoming::argument(self.caller, value, copied, self.signature.calls_back) }) {
            Ok(argument) => Ok(argument),
            Err(error) => Err(wrong_argument(error, self.signature, index)),
        }
    }

    /// Whether the caller left the argument out.
    #[inline(always)]
    pub fn is_omitted(&self, index: usize) -> bool {
        self.args.get(index).is_none_or(|argument| argument.get().is_absent())
    }

    /// Whether the argument is `null`, or was left out.
    #[inline(always)]
    pub fn is_null(&self, index: usize) -> bool {
        self.value(index).is_null()
    }

    /// For a parameter of type `T`.
    #[inline(always)]
    pub fn owned<T: FromScript<'a>>(&mut self, index: usize) -> Result<Claimed<'a, T>, Failure> {
        self.read(index, &Copied::new(0), T::claim)
    }

    /// For a parameter of type `&T`.
    #[inline(always)]
    pub fn shared<T: FromScript<'a>>(&mut self, index: usize) -> Result<Viewed<'a, T>, Failure> {
        self.read(index, &Copied::new(0), T::view)
    }

    /// For a parameter of type `&mut T`.
    #[inline(always)]
    pub fn exclusive<T: super::types::InCell>(&mut self, index: usize) -> Result<RefMut<'a, T>, Failure> {
        self.read(index, &Copied::new(0), RefMut::from_script)
    }

    /// The arguments from `first` on.
    #[inline]
    pub fn rest<T: FromScript<'a>>(&mut self, first: usize) -> Result<Vec<Claimed<'a, T>>, Failure> {
        let copied = Copied::new(0);
        (first..self.args.len()).map(|index| self.read(index, &copied, T::claim)).collect()
    }

    #[inline(always)]
    fn borrow_session<P: 'static>(&self, access: Access) -> Result<Borrow, Failure> {
        assert!(self.signature.uses_session);
        // SAFETY: with that flag it is an open session's state, and none is closed while a native runs.
        unsafe { session::borrow::<P>(self.session, access) }
            .map_err(|error| refuse(error, "the session", self.signature))
    }

    /// The session, for a function that takes `&self`.
    #[inline(always)]
    pub fn session<P: 'static>(&self) -> Result<Ref<'a, P>, Failure> {
        // SAFETY: it is a shared borrow of a `P`, which lasts as long as the native.
        Ok(unsafe { Ref::new(self.borrow_session::<P>(Access::Shared)?) })
    }

    /// The session, for a function that takes `&mut self`.
    #[inline(always)]
    pub fn session_mut<P: 'static>(&self) -> Result<RefMut<'a, P>, Failure> {
        // SAFETY: as above, and exclusive.
        Ok(unsafe { RefMut::new(self.borrow_session::<P>(Access::Exclusive)?) })
    }

    #[inline(always)]
    fn borrow_lent<T: 'static>(&mut self, access: Access) -> Result<Borrow, Failure> {
        let borrowed = match self.caller.as_linked() {
            Some(vm) => lent::borrow::<T>(vm.id, access),
            None => Err(lent::out_of_reach::<T>()),
        };
        borrowed.map_err(|error| refuse(error, "the `#[lent]` parameter", self.signature))
    }

    /// For `#[lent] value: &T`.
    #[inline(always)]
    pub fn lent<T: 'static>(&mut self) -> Result<Ref<'a, T>, Failure> {
        // SAFETY: it is a shared borrow of a `T` that a caller further down this thread's stack has lent.
        Ok(unsafe { Ref::new(self.borrow_lent::<T>(Access::Shared)?) })
    }

    /// For `#[lent] value: &mut T`.
    #[inline(always)]
    pub fn lent_mut<T: 'static>(&mut self) -> Result<RefMut<'a, T>, Failure> {
        // SAFETY: as above, and exclusive.
        Ok(unsafe { RefMut::new(self.borrow_lent::<T>(Access::Exclusive)?) })
    }

    /// For a parameter of type `&mut Context`.
    #[inline(always)]
    pub fn context(&mut self) -> Context<'_> {
        assert!(self.signature.calls_back);
        Context::new(self.caller)
    }

    /// Ends the call with what the function returned.
    #[inline(always)]
    pub fn reply(&mut self, result: impl IntoReply) -> Reply<'a> {
        let (caller, name) = (&mut *self.caller, self.signature.name);
        result.then(
            #[inline(always)]
            move |value| answer(caller, name, value).map(Converted::new),
        )
    }

    /// Ends the call with a Future of what `work` gives.
    pub fn reply_later<R: IntoReply<Value: Send + 'static>>(
        &mut self,
        name: &'static str,
        work: impl Future<Output = R> + Send + 'static,
    ) -> Reply<'a> {
        Ok(Converted::new(self.caller.spawn(name, futures::work(name, work))))
    }

    /// Refuses the call.
    #[cold]
    pub fn refuse(&self, reason: &str) -> Reply<'a> {
        Err(Failure::refused(ErrorKind::Usage, reason.into()))
    }
}

#[inline(always)]
pub(super) fn answer(caller: &mut dyn Caller, name: &str, result: impl IntoScript) -> Result<Value, Failure> {
    match convert::to_heap(caller, result) {
        Ok(value) => Ok(value),
        Err(error) => Err(wrong_result(error, name)),
    }
}

#[cold]
#[inline(never)]
fn wrong_result(error: ConversionError, name: &str) -> Failure {
    let kind = if error.kind() == ErrorKind::Limit { ErrorKind::Limit } else { ErrorKind::Usage };
    Failure::refused(kind, format!("the result of `{name}`: {error}"))
}

#[cold]
#[inline(never)]
fn wrong_argument(error: ConversionError, signature: &Signature<'_>, index: usize) -> Failure {
    match signature.parameters.get(index).or(signature.parameters.last()).filter(|_| index != Call::RECEIVER) {
        Some(parameter) => refuse(error, &format!("argument `{}`", parameter.name), signature),
        None => Failure::refused(ErrorKind::Usage, format!("the receiver of `{}`: {error}", signature.name)),
    }
}

#[cold]
#[inline(never)]
fn refuse(error: ConversionError, subject: &str, signature: &Signature<'_>) -> Failure {
    Failure::refused(error.kind(), format!("{subject} of `{}`: {error}", signature.name))
}

/// What an exported function may return.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be returned to a script",
    note = "return a type that implements `IntoScript`, or a `Result` of one whose error implements `Display`"
)]
pub trait IntoReply {
    /// What it holds when it has succeeded.
    type Value: IntoScript;

    /// Passes a success on. In a `Result`, a vector would share memory with the failure, and be slow to read back.
    fn then<R>(self, next: impl FnOnce(Self::Value) -> Result<R, Failure>) -> Result<R, Failure>;
}

impl<T: IntoScript> IntoReply for T {
    type Value = T;

    #[inline(always)]
    fn then<R>(self, next: impl FnOnce(T) -> Result<R, Failure>) -> Result<R, Failure> {
        next(self)
    }
}

impl<T: IntoScript, E: Display> IntoReply for Result<T, E> {
    type Value = T;

    #[inline(always)]
    fn then<R>(self, next: impl FnOnce(T) -> Result<R, Failure>) -> Result<R, Failure> {
        match self {
            Ok(value) => next(value),
            Err(error) => Err(returned(error)),
        }
    }
}

#[cold]
#[inline(never)]
fn returned<E: Display>(error: E) -> Failure {
    if typeid::of::<E>() != TypeId::of::<Error>() {
        return Failure::failed(error.to_string());
    }
    // SAFETY: `E` is `Error`, which has no lifetimes for the comparison to have ignored. The original is not dropped.
    unsafe { std::mem::transmute_copy::<E, Error>(&ManuallyDrop::new(error)) }.into()
}
