//! The two-word value.
//!
//! ```text
//! head: | 56 bits: free for the tag's own use | 8 bits: Tag |
//! bits: | an i64, an f64, a pointer, or zero                |
//! ```
//!
//! Two words hold any `i64` or `f64` without allocating, and leave room in
//! the head for the third component of a vector, or the type of a host's value.

use std::cell::Cell;
use std::num::NonZeroU64;

use super::{Bound, Boxed, Buffer, Closure, Gc, MapObject, Object, Raw, Sequence, Str, Trace, VarCell};
use crate::number::Number;

/// What a value is. The order matters: everything from `Internal` on points
/// into the heap, and everything from `Object` on begins with an [`Object`].
/// The numbers up to `Absent` are part of the C ABI.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum Tag {
    Null = 1,
    False,
    True,
    Int,
    Float,
    Vec2,
    Vec3,
    /// A local that does not exist yet, or a removed Map entry. Scripts never see one.
    Absent,
    /// A small value of one of the host's types.
    Packed,
    /// Bookkeeping of the interpreter, such as a return address, that points at nothing collectable.
    Word,
    /// Any heap cell that scripts never see.
    Internal,
    Cell,
    Buffer,
    Str,
    BigInteger,
    Fraction,
    Complex,
    Object,
    Bytes,
    Map,
    IdentityMap,
    Array,
    List,
    Closure,
    Bound,
}

/// Any script value.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Value {
    head: NonZeroU64,
    bits: u64,
}

const _: () = assert!(size_of::<Value>() == 16 && size_of::<Option<Value>>() == 16);

impl Value {
    pub const NULL: Value = Value::new(Tag::Null, 0);
    pub const FALSE: Value = Value::new(Tag::False, 0);
    pub const TRUE: Value = Value::new(Tag::True, 0);
    pub const ABSENT: Value = Value::new(Tag::Absent, 0);

    #[inline(always)]
    const fn new(tag: Tag, bits: u64) -> Value {
        Value { head: NonZeroU64::new(tag as u64).unwrap(), bits }
    }

    #[inline(always)]
    pub const fn int(value: i64) -> Value {
        Value::new(Tag::Int, value as u64)
    }

    #[inline(always)]
    pub const fn float(value: f64) -> Value {
        Value::new(Tag::Float, value.to_bits())
    }

    #[inline(always)]
    pub const fn bool(value: bool) -> Value {
        Value::new(if value { Tag::True } else { Tag::False }, 0)
    }

    /// A size or an index.
    #[inline(always)]
    pub const fn count(value: usize) -> Value {
        Value::int(value as i64)
    }

    /// A [`Tag::Word`] with 56 bits of `extra` and 64 of `bits`.
    #[inline(always)]
    pub const fn word(extra: u64, bits: u64) -> Value {
        Value::with_extra(Tag::Word, extra, bits)
    }

    #[inline(always)]
    pub(super) const fn with_extra(tag: Tag, extra: u64, bits: u64) -> Value {
        Value { head: NonZeroU64::new(extra << 8 | tag as u64).unwrap(), bits }
    }

    /// Rebuilds a value from [`Value::head`] and [`Value::bits`].
    ///
    /// # Safety
    /// `head` must come from a value, and `bits` must be valid for its tag.
    #[inline(always)]
    pub unsafe fn from_words(head: u64, bits: u64) -> Value {
        // SAFETY: the caller took `head` from a value, and no tag is zero.
        Value { head: unsafe { NonZeroU64::new_unchecked(head) }, bits }
    }

    /// Only the heap pairs a tag with a pointer, so that the casts below are sound.
    #[inline(always)]
    pub(super) fn pointer<T>(tag: Tag, cell: Gc<T>) -> Value {
        Value::new(tag, cell.address() as u64)
    }

    /// Wraps any heap cell, so that it can be stored where values are.
    #[inline(always)]
    pub fn internal<T>(cell: Gc<T>) -> Value {
        Value::pointer(Tag::Internal, cell)
    }

    #[inline(always)]
    pub fn head(self) -> u64 {
        self.head.get()
    }

    #[inline(always)]
    pub fn bits(self) -> u64 {
        self.bits
    }

    #[inline(always)]
    pub fn tag(self) -> Tag {
        // SAFETY: every constructor puts a `Tag` in the low byte.
        unsafe { std::mem::transmute::<u8, Tag>(self.head.get() as u8) }
    }

    #[inline(always)]
    pub fn is(self, tag: Tag) -> bool {
        self.head.get() as u8 == tag as u8
    }

    #[inline(always)]
    pub fn is_null(self) -> bool {
        self.is(Tag::Null)
    }

    #[inline(always)]
    pub fn is_absent(self) -> bool {
        self.is(Tag::Absent)
    }

    /// Whether scripts see this as a Closure, extracted or not.
    #[inline(always)]
    pub fn is_closure(self) -> bool {
        self.tag() >= Tag::Closure
    }

    #[inline(always)]
    pub fn is_number(self) -> bool {
        matches!(self.tag(), Tag::Int | Tag::Float | Tag::BigInteger | Tag::Fraction | Tag::Complex)
    }

    #[inline(always)]
    pub fn is_integer(self) -> bool {
        matches!(self.tag(), Tag::Int | Tag::BigInteger)
    }

    #[inline(always)]
    pub fn as_int(self) -> Option<i64> {
        self.is(Tag::Int).then_some(self.bits as i64)
    }

    #[inline(always)]
    pub fn as_float(self) -> Option<f64> {
        self.is(Tag::Float).then_some(f64::from_bits(self.bits))
    }

    #[inline(always)]
    pub fn as_bool(self) -> Option<bool> {
        match self.tag() {
            Tag::True => Some(true),
            Tag::False => Some(false),
            _ => None,
        }
    }

    #[inline(always)]
    fn cast<T>(self, is_that_type: bool) -> Option<Gc<T>> {
        // SAFETY: each caller passes the test of the tags that `pointer` is given with a `T`.
        is_that_type.then(|| unsafe { Gc::from_address(self.bits as usize) })
    }

    #[inline(always)]
    pub fn as_raw(self) -> Option<Raw> {
        self.cast(self.tag() >= Tag::Internal)
    }

    /// The slots and shape of anything that has them.
    #[inline(always)]
    pub fn as_object(self) -> Option<Gc<Object>> {
        self.cast(self.tag() >= Tag::Object)
    }

    #[inline(always)]
    pub fn as_str(self) -> Option<Gc<Str>> {
        self.cast(self.is(Tag::Str))
    }

    #[inline(always)]
    pub fn as_big_number(self) -> Option<Gc<Boxed<Number>>> {
        self.cast(matches!(self.tag(), Tag::BigInteger | Tag::Fraction | Tag::Complex))
    }

    #[inline(always)]
    pub fn as_array(self) -> Option<Gc<Sequence>> {
        self.cast(self.is(Tag::Array))
    }

    #[inline(always)]
    pub fn as_list(self) -> Option<Gc<Sequence>> {
        self.cast(self.is(Tag::List))
    }

    /// An Array or a List.
    #[inline(always)]
    pub fn as_sequence(self) -> Option<Gc<Sequence>> {
        self.cast(matches!(self.tag(), Tag::Array | Tag::List))
    }

    #[inline(always)]
    pub fn as_bytes(self) -> Option<Gc<Sequence<u8>>> {
        self.cast(self.is(Tag::Bytes))
    }

    /// A Map or an IdentityMap.
    #[inline(always)]
    pub fn as_any_map(self) -> Option<Gc<MapObject>> {
        self.cast(matches!(self.tag(), Tag::Map | Tag::IdentityMap))
    }

    #[inline(always)]
    pub fn as_map(self) -> Option<Gc<MapObject>> {
        self.cast(self.is(Tag::Map))
    }

    /// A Closure that was not extracted.
    #[inline(always)]
    pub fn as_plain_closure(self) -> Option<Gc<Closure>> {
        self.cast(self.is(Tag::Closure))
    }

    #[inline(always)]
    pub fn as_bound(self) -> Option<Gc<Bound>> {
        self.cast(self.is(Tag::Bound))
    }

    /// The code and captures of any Closure, without the binding of an extracted one.
    #[inline(always)]
    pub fn as_closure(self) -> Option<Gc<Closure>> {
        self.as_plain_closure().or_else(|| self.as_bound().map(|bound| bound.closure))
    }

    #[inline(always)]
    pub fn as_cell(self) -> Option<Gc<VarCell>> {
        self.cast(self.is(Tag::Cell))
    }

    #[inline(always)]
    pub fn as_buffer(self) -> Option<Gc<Buffer>> {
        self.cast(self.is(Tag::Buffer))
    }

    /// The Rust value inside a [`Value::internal`], if it is a `T`.
    pub fn as_boxed<T: Trace>(self) -> Option<Gc<Boxed<T>>> {
        self.as_raw()?.downcast()
    }

    /// Runs `use_number` on any Number, borrowing a big one in place.
    #[inline]
    pub fn with_number<R>(self, use_number: impl FnOnce(&Number) -> R) -> Option<R> {
        match self.tag() {
            Tag::Int => Some(use_number(&Number::Int(self.bits as i64))),
            Tag::Float => Some(use_number(&Number::Float(f64::from_bits(self.bits)))),
            _ => self.as_big_number().map(|number| use_number(&number)),
        }
    }

    /// From this size on, one pass over a value is no longer a small, constant cost.
    pub const LEAST_BULK: usize = 1024;

    /// The bytes of a String's text or a number's digits. Anything else has none.
    #[inline(always)]
    pub fn bulk(self) -> usize {
        #[inline(never)]
        fn of_number(number: &Number) -> usize {
            number.heap_bytes()
        }
        self.as_str()
            .map_or_else(|| self.as_big_number().map_or(0, |number| of_number(&number)), |text| text.byte_len())
    }

    #[inline(always)]
    pub fn is_bulky(self) -> bool {
        self.bulk() >= Value::LEAST_BULK
    }

    /// Whether both words match. That is `===`, except for NaN and for values compared by content.
    #[inline(always)]
    pub fn same_words(self, other: Value) -> bool {
        self.bits == other.bits && self.head == other.head
    }

    /// The language's `===`.
    #[inline]
    pub fn is_identical(self, other: Value) -> bool {
        if self.same_words(other) {
            return true;
        }
        if self.is_vector() {
            return self.vector_is_identical(other);
        }
        if self.head != other.head {
            return false;
        }
        if let (Some(left), Some(right)) = (self.as_str(), other.as_str()) {
            return left.equals(right);
        }
        self.is_number() && self.both_numbers(other, Number::is_identical).unwrap_or(false)
    }

    /// What the standard `==` answers: exact equality for Numbers and vectors, and otherwise identity.
    #[inline]
    pub fn standard_equals(self, other: Value) -> bool {
        match (self.as_int(), other.as_int()) {
            (Some(left), Some(right)) => left == right,
            _ if self.is_number() => self.both_numbers(other, Number::equals).unwrap_or(false),
            _ if self.is_vector() => self.vector_equals(other),
            _ => self.is_identical(other),
        }
    }

    /// What Maps file a key by. Equal values agree, but it differs from run to run, so no script may see it.
    #[inline(always)]
    pub fn standard_hash(self) -> i64 {
        match self.tag() {
            Tag::Int => self.bits as i64,
            Tag::Null | Tag::False | Tag::True => -(self.head() as i64) << 40,
            // The heap never moves a cell, so its address lasts as long as it does.
            tag if tag >= Tag::Object => (self.bits >> 4) as i64,
            _ => self.as_str().map_or_else(|| self.content_hash(), |text| text.hash().into()),
        }
    }

    #[inline(never)]
    fn content_hash(self) -> i64 {
        if self.is_vector() { self.vector_hash() } else { self.with_number(Number::hash).unwrap_or(self.bits as i64) }
    }

    /// Runs `combine` if both values are Numbers.
    #[inline(never)]
    pub fn both_numbers<R>(self, other: Value, combine: impl FnOnce(&Number, &Number) -> R) -> Option<R> {
        self.with_number(|left| other.with_number(|right| combine(left, right))).flatten()
    }
}

/// A place that holds a value: a register, a slot, an element or a capture.
#[repr(transparent)]
pub struct Slot(Cell<Value>);

impl Slot {
    #[inline(always)]
    pub const fn new(value: Value) -> Slot {
        Slot(Cell::new(value))
    }

    #[inline(always)]
    pub fn of(value: &mut Value) -> &Slot {
        // SAFETY: a slot is only a `Cell` of a value.
        unsafe { &*std::ptr::from_mut(value).cast() }
    }

    #[inline(always)]
    pub fn get(&self) -> Value {
        let place = self.0.as_ptr();
        // SAFETY: no reference into a slot is ever handed out, and slots that threads share are never written.
        // The volatile read keeps the two loads apart: one 16-byte load after two 8-byte stores stalls the processor.
        unsafe {
            let head = (&raw const (*place).head).cast::<u64>().read_volatile();
            std::hint::assert_unchecked(head != 0);
            Value::from_words(head, (*place).bits)
        }
    }

    /// The second word alone, for whoever knows the tag.
    #[inline(always)]
    pub fn bits(&self) -> u64 {
        self.0.get().bits
    }

    /// Writes with no barrier: right for a register, for a place that holds nothing yet, and after
    /// [`Heap::must_shade`](super::Heap::must_shade) said no. Otherwise use [`Heap::store`](super::Heap::store).
    #[inline(always)]
    pub fn set_unbarriered(&self, value: Value) {
        self.0.set(value);
    }
}
