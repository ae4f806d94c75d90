//! A Rust library's side of a call: the host's engine, as conversions and callbacks want it.
//!
//! Each operation passes on its own contract, which is the same as that of the host's function. That is the reason for
//! every `unsafe` block here that gives no other.

use std::any::Any;
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::task::{Context, Wake, Waker};

use num_bigint::BigInt;
use smallvec::SmallVec;

use super::abi::{self, Api, Out, Slice, Status, Text};
use super::exports::exported_type;
use crate::Result;
use crate::convert::machine::{Access, Borrow, Fallible, Family, Machine};
use crate::convert::{self, ConversionError};
use crate::diagnostics::Error;
use crate::foreign::context::Caller;
use crate::foreign::failure::{Cause, Failure, contain};
use crate::foreign::futures::{Finish, Work};
use crate::foreign::routine::{Export, perform};
use crate::heap::{Keep, Slot, Value};
use crate::number::Number;
use crate::vm::{Class, Vm};

/// `F`, as the C ABI has a function.
pub unsafe extern "C" fn entry<F: Export>(call: &abi::Call, result: &mut Value) -> Status {
    // SAFETY: the host keeps the arguments in place until this returns, and a slot is only a value.
    let args = unsafe { &*(ptr::from_ref(call.arguments.get()) as *const [Slot]) };
    report(call.api, perform::<F>(&mut Remote::new(call), call.receiver, args, call.session), result)
}

/// Gives the host an outcome.
#[inline(always)]
pub(super) fn report<T>(api: &'static Api, outcome: Result<T, Failure>, result: &mut T) -> Status {
    outcome.map(|value| *result = value).map_or_else(|failure| to_host(api, failure), |()| Status::OK)
}

#[cold]
#[inline(never)]
fn to_host(api: &'static Api, failure: Failure) -> Status {
    let (kind, text) = match &*failure.0 {
        Cause::Refused(kind, text) => (abi::refusal_number(*kind), text.as_str()),
        Cause::Failed(text) => (abi::FAILED, text.as_str()),
        Cause::Panicked(text) => (abi::CRASHED, text.as_str()),
        Cause::Returned(error) => match error.stands_for::<Lent<ERROR>>().filter(|held| ptr::eq(held.api, api)) {
            // SAFETY: it is one of this host's errors.
            Some(held) => return unsafe { (api.clone_error)(held.pointer) },
            None => (abi::FAILED, error.message()),
        },
    };
    // SAFETY: the text is copied.
    unsafe { (api.new_error)(kind, Slice::new(text.as_bytes())) }
}

const ERROR: u8 = 0;
const ROOT: u8 = 1;
const WAKER: u8 = 2;

/// Something of the host's, which is given back when this is dropped.
struct Lent<const KIND: u8> {
    api: &'static Api,
    pointer: *mut c_void,
}

// SAFETY: the host lets errors, roots and wakers be used and freed on any thread.
unsafe impl<const KIND: u8> Send for Lent<KIND> {}
// SAFETY: as above.
unsafe impl<const KIND: u8> Sync for Lent<KIND> {}

impl<const KIND: u8> Drop for Lent<KIND> {
    fn drop(&mut self) {
        // SAFETY: it is of that kind, and this is its one owner.
        unsafe {
            match KIND {
                ERROR => (self.api.free_error)(Status(self.pointer)),
                ROOT => (self.api.release)(self.pointer),
                _ => (self.api.free_waker)(self.pointer),
            }
        }
    }
}

impl Lent<ERROR> {
    fn kind(&self) -> crate::ErrorKind {
        // SAFETY: it is a live error.
        abi::error_kind(unsafe { (self.api.error_kind)(self.pointer) })
    }

    fn message(&self, is_full: bool) -> String {
        // SAFETY: it is a live error, and its text is copied.
        unsafe { text((self.api.error_message)(self.pointer, is_full)) }.into()
    }
}

impl From<Lent<ERROR>> for ConversionError {
    #[cold]
    fn from(error: Lent<ERROR>) -> ConversionError {
        ConversionError::of_kind(error.kind(), error.message(false))
    }
}

impl From<Lent<ERROR>> for Error {
    #[cold]
    fn from(error: Lent<ERROR>) -> Error {
        Error::new(error.kind(), error.message(false)).with_report(error.message(true)).standing_for(Arc::new(error))
    }
}

impl Wake for Lent<WAKER> {
    fn wake(self: Arc<Self>) {
        // SAFETY: it is a live waker.
        unsafe { (self.api.wake)(self.pointer) }
    }
}

/// Takes a root of the host's, or null.
pub(super) fn kept(api: &'static Api, pointer: *mut c_void) -> Option<Keep> {
    (!pointer.is_null()).then(|| Arc::new(Lent::<ROOT> { api, pointer }) as Keep)
}

/// # Safety
/// It must be text that the host answered, and last for `'a`.
#[inline(always)]
unsafe fn text<'a>(text: Text) -> &'a str {
    // SAFETY: the host's text is always UTF-8.
    unsafe { std::str::from_utf8_unchecked(text.get()) }
}

#[inline(always)]
fn exported(class: &'static dyn Class) -> &'static abi::Type {
    exported_type((class as &dyn Any).downcast_ref().expect("a shared library cannot use a `ProxyType`"))
}

struct Remote<'c> {
    call: &'c abi::Call,
    arguments: SmallVec<[Value; 4]>,
}

impl<'c> Remote<'c> {
    #[inline(always)]
    fn new(call: &'c abi::Call) -> Remote<'c> {
        Remote { call, arguments: SmallVec::new() }
    }

    #[inline(always)]
    fn check(&self, Status(pointer): Status) -> Result<(), Lent<ERROR>> {
        if pointer.is_null() { Ok(()) } else { Err(Lent { api: self.call.api, pointer }) }
    }

    /// `run` must write its answer if it succeeds.
    #[inline(always)]
    unsafe fn answer<T>(&self, run: impl FnOnce(Out<'_, T>) -> Status) -> Result<T, Lent<ERROR>> {
        let mut out = MaybeUninit::uninit();
        // SAFETY: the caller's promise.
        self.check(run(&mut out)).map(|()| unsafe { out.assume_init() })
    }
}

/// Calls one of the host's functions: as it is, one that may fail with an answer, or one that may have no answer.
macro_rules! host {
    (try $this:ident.$name:ident($($argument:expr),*)) => {
        // SAFETY: see the top of this file.
        unsafe { $this.answer(|out| ($this.call.api.$name)($this.call, $($argument,)* out)) }
    };
    (if $this:ident.$name:ident($value:expr) => |$found:pat_param| $read:expr) => {{
        let mut out = MaybeUninit::uninit();
        // SAFETY: see the top of this file. The answer was written if there is one.
        unsafe { ($this.call.api.$name)($this.call, $value, &mut out).then(|| out.assume_init()).map(|$found| $read) }
    }};
    ($this:ident.$name:ident($($argument:expr),*)) => {
        // SAFETY: see the top of this file.
        unsafe { ($this.call.api.$name)($this.call, $($argument),*) }
    };
}

impl Machine for Remote<'_> {
    #[inline(always)]
    fn id(&self) -> u64 {
        self.call.engine_id
    }

    fn family(&mut self, value: Value) -> Family {
        host!(self.family(value))
    }

    fn describe(&self, value: Value) -> &'static str {
        let described = host!(self.describe(value));
        // SAFETY: the host never frees these.
        unsafe { text(described) }
    }

    fn brief(&mut self, value: Value) -> String {
        let brief = host!(self.brief(value));
        // SAFETY: it is copied at once.
        unsafe { text(brief) }.into()
    }

    #[inline]
    fn text(&mut self, value: Value) -> Option<*const str> {
        host!(if self.text(value) => |found| ptr::from_ref(text(found)))
    }

    fn octets(&mut self, value: Value) -> Option<*const [u8]> {
        host!(if self.bytes(value) => |found| ptr::from_ref(found.get()))
    }

    fn elements(&mut self, value: Value) -> Option<*const [Value]> {
        host!(if self.elements(value) => |found| ptr::from_ref(found.get()))
    }

    fn pairs(&mut self, value: Value) -> Fallible<*const [Value]> {
        let pairs = host!(try self.pairs(value))?;
        // SAFETY: they are there now.
        Ok(unsafe { pairs.get() })
    }

    fn slot(&mut self, value: Value, name: Value) -> Fallible<Option<Value>> {
        Ok(Some(host!(try self.slot(value, name))?).filter(|found| !found.is_absent()))
    }

    fn big_number(&mut self, value: Value) -> Option<Number> {
        let [numerator, denominator] =
            host!(if self.ratio(value) => |parts| parts.map(|part| BigInt::from_signed_bytes_le(part.get())))?;
        convert::Number::ratio(numerator, denominator).map(convert::Number::into_tower)
    }

    fn is_function(&mut self, value: Value) -> bool {
        host!(self.is_function(value))
    }

    fn keep(&mut self, value: Value) -> Option<Keep> {
        kept(self.call.api, host!(self.keep(value)))
    }

    fn pin(&mut self, value: Value) {
        host!(self.pin(value));
    }

    fn check_room(&mut self, bytes: usize) -> Fallible<()> {
        Ok(self.check(host!(self.check_room(bytes)))?)
    }

    fn name(&mut self, text: &str) -> Fallible {
        Ok(host!(try self.name(Slice::new(text.as_bytes())))?)
    }

    #[inline]
    fn new_text(&mut self, text: &str) -> Fallible {
        Ok(host!(try self.new_text(Slice::new(text.as_bytes())))?)
    }

    fn new_bytes(&mut self, octets: &[u8]) -> Fallible {
        Ok(host!(try self.new_bytes(Slice::new(octets)))?)
    }

    fn new_array(&mut self, len: usize) -> Fallible<(Value, NonNull<Value>)> {
        let mut first = MaybeUninit::uninit();
        let array = host!(try self.new_array(len, &mut first))?;
        // SAFETY: it succeeded, so it wrote both.
        Ok((array, unsafe { first.assume_init() }))
    }

    fn new_map(&mut self, pairs: &[Value]) -> Fallible {
        Ok(host!(try self.new_map(Slice::new(pairs)))?)
    }

    fn new_object(&mut self, pairs: &[Value]) -> Fallible {
        Ok(host!(try self.new_object(Slice::new(pairs)))?)
    }

    fn new_number(&mut self, number: Number) -> Fallible {
        let number = convert::Number::from_tower(number);
        let Some((numerator, denominator)) = number.to_ratio() else { return Ok(Value::float(number.to_f64())) };
        let [numerator, denominator] = [numerator, denominator].map(|part| part.to_signed_bytes_le());
        Ok(host!(try self.new_ratio(Slice::new(&*numerator), Slice::new(&*denominator)))?)
    }

    #[inline]
    unsafe fn new_host(&mut self, class: &'static dyn Class, source: NonNull<u8>) -> Fallible {
        Ok(host!(try self.new_host(exported(class), source))?)
    }

    unsafe fn lend(&mut self, class: &'static dyn Class, data: NonNull<u8>) -> Fallible {
        Ok(host!(try self.lend(exported(class), data))?)
    }

    fn loan_count(&mut self) -> usize {
        host!(self.loan_count())
    }

    fn end_loans(&mut self, count: usize) {
        host!(self.end_loans(count));
    }

    #[inline(always)]
    fn borrow(&mut self, class: &'static dyn Class, value: Value, access: Access) -> Fallible<Borrow> {
        Ok(host!(try self.borrow(exported(class), value, access))?)
    }

    #[inline(always)]
    fn pack(&mut self, class: &'static dyn Class, bits: u64) -> Fallible {
        Ok(host!(try self.pack(exported(class), bits))?)
    }

    #[inline(always)]
    fn unpack(&mut self, class: &'static dyn Class, value: Value) -> Fallible<u64> {
        Ok(host!(try self.unpack(exported(class), value))?)
    }

    #[inline]
    fn pass(&mut self, index: usize, value: Value) -> Fallible<()> {
        self.arguments.truncate(index);
        self.arguments.push(value);
        Ok(())
    }
}

impl Caller for Remote<'_> {
    #[inline(always)]
    fn as_linked(&mut self) -> Option<&mut Vm> {
        None
    }

    fn prepare(&mut self) -> Result<()> {
        Ok(self.check(host!(self.prepare()))?)
    }

    fn charge_fuel(&mut self, units: u64) -> Result<()> {
        Ok(self.check(host!(self.charge(units)))?)
    }

    fn invoke_script(&mut self, callee: Value, selector: Option<Value>, count: usize) -> Result<Value> {
        Ok(host!(try self.invoke(callee, selector.unwrap_or(Value::NULL), Slice::new(&self.arguments[..count])))?)
    }

    fn read_slot(&mut self, object: Value, name: Value) -> Result<Value> {
        Ok(host!(try self.get(object, name))?)
    }

    fn write_slot(&mut self, object: Value, name: Value, value: Value) -> Result<()> {
        Ok(self.check(host!(self.set(object, name, value)))?)
    }

    fn spawn(&mut self, name: &'static str, work: Work) -> Value {
        let data = Box::into_raw(Box::new(Running { work, finish: None })).cast();
        host!(self.spawn(Slice::new(name.as_bytes()), abi::Future { data, poll, finish, drop: Some(drop_running) }))
    }
}

/// What the `data` of a future points at. The host uses it from one thread at a time.
struct Running {
    work: Work,
    finish: Option<Finish>,
}

unsafe extern "C" fn poll(data: *mut c_void, api: &'static Api, waker: *const c_void) -> bool {
    // SAFETY: see `Running`. The waker is the host's.
    let (running, pointer) = unsafe { (&mut *data.cast::<Running>(), (api.clone_waker)(waker)) };
    let waker = Waker::from(Arc::new(Lent::<WAKER> { api, pointer }));
    running.work.as_mut().poll(&mut Context::from_waker(&waker)).map(|finish| running.finish = Some(finish)).is_ready()
}

unsafe extern "C" fn finish(data: *mut c_void, call: &abi::Call, result: &mut Value) -> Status {
    // SAFETY: see `Running`.
    let finish = unsafe { &mut *data.cast::<Running>() }.finish.take().expect("the host finishes a ready future once");
    report(call.api, finish(&mut Remote::new(call)), result)
}

unsafe extern "C" fn drop_running(data: *mut c_void) {
    // SAFETY: the host drops it once.
    contain(|| drop(unsafe { Box::from_raw(data.cast::<Running>()) }));
}
