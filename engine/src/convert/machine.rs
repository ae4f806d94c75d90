//! What conversions need of an engine.
//!
//! A provider in a shared library has no engine of its own, and reaches its host's through the C ABI. So every
//! conversion is written against these few operations, which both implement. Scalars and vectors need none of them.

use std::ffi::c_void;
use std::ptr::NonNull;

use super::ConversionError;
use crate::heap::{Keep, Value};
use crate::number::Number;
use crate::vm::Class;

pub type Fallible<T = Value> = Result<T, ConversionError>;

/// The broad kind of a value. Those from `Bytes` to `Host` can have slots. The numbers are part of the C ABI.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd)]
#[repr(u32)]
#[non_exhaustive]
#[allow(missing_docs, reason = "they are the language's own names")]
pub enum Family {
    Null,
    Boolean,
    Integer,
    Float,
    Vec2,
    Vec3,
    Fraction,
    Complex,
    String,
    Bytes,
    Array,
    List,
    Map,
    Closure,
    Object,
    Host,
    /// A host's value that has no cell.
    Packed,
}

/// How a borrow ends. The numbers are part of the C ABI.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Access {
    Shared,
    Exclusive,
    /// Exclusive, of a value that the script owns, which the borrower may take away.
    Owning,
}

/// A borrow of a host's value, which must be ended once.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Borrow {
    pub data: NonNull<u8>,
    pub count: NonNull<c_void>,
    /// Takes `count`. Ending it as [`Access::Owning`] says that the value was taken.
    pub end: unsafe extern "C" fn(NonNull<c_void>, Access),
}

/// Every value that is passed must be one of this engine's, and every pointer that is answered is good until the next
/// safepoint. No operation runs a script.
pub trait Machine {
    /// The number that this engine's handles carry.
    fn id(&self) -> u64;

    fn family(&mut self, value: Value) -> Family;

    /// The family or the host's type, as a message would name it.
    fn describe(&self, value: Value) -> &'static str;

    /// The start of the value's text, for a message.
    fn brief(&mut self, value: Value) -> String;

    fn text(&mut self, value: Value) -> Option<*const str>;

    fn octets(&mut self, value: Value) -> Option<*const [u8]>;

    /// Those of an Array or a List.
    fn elements(&mut self, value: Value) -> Option<*const [Value]>;

    /// A Map's keys and values, or anything else's local slot names and values, in turn.
    fn pairs(&mut self, value: Value) -> Fallible<*const [Value]>;

    /// A slot, local or inherited. `name` must be from [`Machine::name`].
    fn slot(&mut self, value: Value, name: Value) -> Fallible<Option<Value>>;

    /// A Fraction, or an Integer beyond `i64`.
    fn big_number(&mut self, value: Value) -> Option<Number>;

    /// Whether it is a Closure, or overrides `call`.
    fn is_function(&mut self, value: Value) -> bool;

    /// A root, if the value needs one.
    fn keep(&mut self, value: Value) -> Option<Keep>;

    /// Keeps the value until the running native, which calls back, has ended.
    fn pin(&mut self, value: Value);

    /// Fails if the heap could not take this much more.
    fn check_room(&mut self, bytes: usize) -> Fallible<()>;

    /// Pays for a copy that a running script has caused. A shared library does not pay for what it reads.
    fn pay(&mut self, _bytes: usize) -> Fallible<()> {
        Ok(())
    }

    /// The interned String.
    fn name(&mut self, text: &str) -> Fallible;

    fn new_text(&mut self, text: &str) -> Fallible;

    fn new_bytes(&mut self, octets: &[u8]) -> Fallible;

    /// An Array of `len` nulls, and the first of them, for the caller to overwrite.
    fn new_array(&mut self, len: usize) -> Fallible<(Value, NonNull<Value>)>;

    /// Takes keys and values in turn.
    fn new_map(&mut self, pairs: &[Value]) -> Fallible;

    /// Takes names, as Strings, and values in turn.
    fn new_object(&mut self, pairs: &[Value]) -> Fallible;

    /// It must not be a Complex.
    fn new_number(&mut self, number: Number) -> Fallible;

    /// Moves a value into the heap, unless this fails.
    ///
    /// # Safety
    /// `source` must be a value of `class`, which must not be packed.
    unsafe fn new_host(&mut self, class: &'static dyn Class, source: NonNull<u8>) -> Fallible;

    /// # Safety
    /// `data` must be a value of `class` that nothing else uses until [`Machine::end_loans`] has ended this loan.
    unsafe fn lend(&mut self, class: &'static dyn Class, data: NonNull<u8>) -> Fallible;

    fn loan_count(&mut self) -> usize;

    /// Ends all but the first `count` loans.
    fn end_loans(&mut self, count: usize);

    fn borrow(&mut self, class: &'static dyn Class, value: Value, access: Access) -> Fallible<Borrow>;

    fn pack(&mut self, class: &'static dyn Class, bits: u64) -> Fallible;

    fn unpack(&mut self, class: &'static dyn Class, value: Value) -> Fallible<u64>;

    /// Sets an argument of the next call. They are set in order.
    fn pass(&mut self, index: usize, value: Value) -> Fallible<()>;
}
