//! The operations of conversions, on an engine of this program.

use std::ffi::c_void;
use std::ptr::{self, NonNull};

use super::ConversionError;
use super::machine::{Access, Borrow, Fallible, Family, Machine};
use crate::builtins::map;
use crate::diagnostics::{ErrorKind, display, wording};
use crate::heap::{Borrows, Keep, Name, OutOfMemory, Storage, Tag, Unavailable, Value};
use crate::number::{MAX_INTEGER_BITS, Number, NumberError};
use crate::vm::{Class, Note, Raised, Standard, Vm, describe};

impl Machine for Vm {
    #[inline(always)]
    fn id(&self) -> u64 {
        self.id
    }

    #[inline]
    fn family(&mut self, value: Value) -> Family {
        match value.tag() {
            Tag::False | Tag::True => Family::Boolean,
            Tag::Int | Tag::BigInteger => Family::Integer,
            Tag::Float => Family::Float,
            Tag::Vec2 => Family::Vec2,
            Tag::Vec3 => Family::Vec3,
            Tag::Fraction => Family::Fraction,
            Tag::Complex => Family::Complex,
            Tag::Str => Family::String,
            Tag::Bytes => Family::Bytes,
            Tag::Array => Family::Array,
            Tag::List => Family::List,
            Tag::Map | Tag::IdentityMap => Family::Map,
            Tag::Closure | Tag::Bound => Family::Closure,
            Tag::Packed => Family::Packed,
            Tag::Object if value.as_host_cell().is_some() => Family::Host,
            Tag::Object => Family::Object,
            Tag::Null | Tag::Absent | Tag::Word | Tag::Internal | Tag::Cell | Tag::Buffer => Family::Null,
        }
    }

    fn describe(&self, value: Value) -> &'static str {
        describe(value)
    }

    fn brief(&mut self, value: Value) -> String {
        display::brief(self, value)
    }

    #[inline(always)]
    fn text(&mut self, value: Value) -> Option<*const str> {
        value.as_str().map(|string| ptr::from_ref(string.as_str()))
    }

    fn octets(&mut self, value: Value) -> Option<*const [u8]> {
        value.as_bytes().map(|bytes| ptr::from_ref(bytes.buffer().places()) as *const [u8])
    }

    #[inline]
    fn elements(&mut self, value: Value) -> Option<*const [Value]> {
        value.as_sequence().map(|sequence| ptr::from_ref(sequence.buffer().places()) as *const [Value])
    }

    fn pairs(&mut self, value: Value) -> Fallible<*const [Value]> {
        let buffer;
        if let Some(map) = value.as_any_map() {
            buffer = self.heap.checked_buffer::<Value>(2 * map.len())?;
            map.iter().for_each(|(key, value)| _ = buffer.try_push(key) && buffer.try_push(value));
        } else {
            let slots = self.local_slots(value).map_err(|raised| absorb(self, raised))?;
            buffer = self.heap.checked_buffer::<Value>(2 * slots.len())?;
            slots.into_iter().for_each(|(name, value)| _ = buffer.try_push(name.value()) && buffer.try_push(value));
        }
        Ok(ptr::from_ref(buffer.places()) as *const [Value])
    }

    fn slot(&mut self, value: Value, name: Value) -> Fallible<Option<Value>> {
        let name = name_of(self, name)?;
        match self.lookup(value, name) {
            Some((stored, home)) => Ok(Some(self.extract(stored, value, home)?)),
            None => self.unshaped_member(value, name).map_err(|raised| absorb(self, raised)),
        }
    }

    fn big_number(&mut self, value: Value) -> Option<Number> {
        // Whoever asks is likely to make several passes over it.
        self.heap.spend_on(if value.is_bulky() { 8 * value.bulk() } else { 0 });
        value.as_big_number().filter(|_| !value.is(Tag::Complex)).map(|number| Number::clone(&number))
    }

    #[inline]
    fn is_function(&mut self, value: Value) -> bool {
        value.is_closure()
            || self.is_invokable(value) && !self.finds_standard(value, self.realm.selectors.call, Standard::Object)
    }

    #[inline]
    fn keep(&mut self, value: Value) -> Option<Keep> {
        self.heap.keep(value)
    }

    fn pin(&mut self, value: Value) {
        Vm::pin(self, value);
    }

    #[cold]
    fn check_room(&mut self, bytes: usize) -> Fallible<()> {
        Ok(self.heap.check_room(bytes)?)
    }

    #[inline]
    fn pay(&mut self, bytes: usize) -> Fallible<()> {
        if bytes < Value::LEAST_BULK || !self.is_running_script() {
            return Ok(());
        }
        self.charge_bytes(bytes).map_err(|raised| absorb(self, raised))
    }

    #[inline]
    fn name(&mut self, text: &str) -> Fallible {
        self.heap.check_string_room(text.len())?;
        Ok(self.heap.intern(text).value())
    }

    #[inline]
    fn new_text(&mut self, text: &str) -> Fallible {
        self.pay(text.len())?;
        Ok(self.string(text).map_err(|_| OutOfMemory)?)
    }

    fn new_bytes(&mut self, octets: &[u8]) -> Fallible {
        self.pay(octets.len())?;
        let buffer = self.heap.octets(octets)?;
        Ok(self.heap.bytes(self.realm.shape(Standard::Bytes), buffer))
    }

    #[inline]
    fn new_array(&mut self, len: usize) -> Fallible<(Value, NonNull<Value>)> {
        self.pay(len.saturating_mul(size_of::<Value>()))?;
        let buffer = self.heap.buffer_of(std::iter::repeat_n(Value::NULL, len))?;
        Ok((self.heap.array(self.realm.shape(Standard::Array), buffer), NonNull::from(buffer.places()).cast()))
    }

    fn new_map(&mut self, pairs: &[Value]) -> Fallible {
        self.pay(size_of_val(pairs))?;
        let made = self.heap.map(self.realm.shape(Standard::Map), false);
        let map = made.as_any_map().expect("a Map was made");
        for &[key, value] in pairs.as_chunks().0 {
            match map::try_find_unpaid(self, map, key) {
                Some(Some(position)) => map.set_value_at(&mut self.heap, position, value)?,
                Some(None) => map.append(&mut self.heap, key, value, None)?,
                None => {
                    return Err(ConversionError::mismatch("a key with the standard `hash` and `==`", describe(key)));
                }
            }
        }
        Ok(made)
    }

    fn new_object(&mut self, pairs: &[Value]) -> Fallible {
        self.heap.check_room(size_of_val(pairs))?;
        let object = self.plain_object(pairs.len() / 2);
        for &[name, value] in pairs.as_chunks().0 {
            let name = name_of(self, name)?;
            if object.slot(name).is_some() {
                return Err(ConversionError::new(format!("the slot `{name}` is given twice")));
            }
            // No cache has seen a new object, so none need hear of its slots.
            self.heap.add_slot(object, name, value);
        }
        Ok(object.value())
    }

    fn new_number(&mut self, number: Number) -> Fallible {
        if matches!(&number, Number::Big(big) if big.bits() > MAX_INTEGER_BITS) {
            return Err(ConversionError::new(NumberError::TooLarge.to_string()));
        }
        self.heap.check_room(number.heap_bytes())?;
        Ok(self.heap.number(number))
    }

    #[inline]
    unsafe fn new_host(&mut self, class: &'static dyn Class, source: NonNull<u8>) -> Fallible {
        // SAFETY: the caller's promise.
        let owned_bytes = unsafe { class.storage().measure(source) };
        self.heap.check_room(class.storage().layout.size() + owned_bytes)?;
        if owned_bytes > 0 {
            self.heap.account(owned_bytes);
        }
        let class = self.host_class(class).map_err(|raised| absorb(self, raised))?;
        // SAFETY: the caller's promise.
        Ok(unsafe { self.heap.host_cell(&class, source) }.value())
    }

    #[inline]
    unsafe fn lend(&mut self, class: &'static dyn Class, data: NonNull<u8>) -> Fallible {
        // SAFETY: the caller's promise.
        unsafe { Vm::lend(self, class, data) }.map_err(|raised| absorb(self, raised))
    }

    #[inline]
    fn loan_count(&mut self) -> usize {
        Vm::loan_count(self)
    }

    #[inline]
    fn end_loans(&mut self, count: usize) {
        Vm::end_loans(self, count);
    }

    #[inline(always)]
    fn borrow(&mut self, class: &'static dyn Class, value: Value, access: Access) -> Fallible<Borrow> {
        let storage = class.storage();
        let Some(cell) = value.as_host_cell().filter(|cell| ptr::eq(cell.storage, storage)) else {
            return Err(wrong_type(storage, value));
        };
        if access == Access::Owning && cell.is_lent() {
            return Err(unusable(storage, "is only lent to the script, so it cannot be taken"));
        }
        if !cell.borrow(&mut self.heap, access != Access::Shared) {
            return Err(unavailable(storage.name, cell.borrows.obstacle()));
        }
        Ok(Borrow::new(cell.data, &cell.borrows))
    }

    #[inline]
    fn pack(&mut self, class: &'static dyn Class, bits: u64) -> Fallible {
        Ok(Value::packed(self.host_class(class).map_err(|raised| absorb(self, raised))?, bits))
    }

    #[inline(always)]
    fn unpack(&mut self, class: &'static dyn Class, value: Value) -> Fallible<u64> {
        match value.packed_class() {
            Some(found) if ptr::eq(found.storage, class.storage()) => Ok(value.bits()),
            _ => Err(wrong_type(class.storage(), value)),
        }
    }

    #[inline(always)]
    fn pass(&mut self, index: usize, value: Value) -> Fallible<()> {
        Ok(self.set_argument(index, value).map_err(|_| OutOfMemory)?)
    }
}

impl Borrow {
    /// For a borrow that `borrows` has just begun.
    #[inline(always)]
    pub(crate) fn new(data: NonNull<u8>, borrows: &Borrows) -> Borrow {
        #[inline(always)]
        unsafe extern "C" fn end(count: NonNull<c_void>, access: Access) {
            // SAFETY: it is the count below, and whatever is borrowed outlives its borrow.
            let borrows = unsafe { count.cast::<Borrows>().as_ref() };
            if access == Access::Owning { borrows.end_by_moving() } else { borrows.end(access == Access::Exclusive) }
        }
        Borrow { data, count: NonNull::from(borrows).cast(), end }
    }
}

/// A String as a slot's name.
#[inline]
pub fn name_of(vm: &mut Vm, name: Value) -> Fallible<Name> {
    let text = name.as_str().ok_or_else(|| ConversionError::mismatch("a String as a slot's name", describe(name)))?;
    Ok(vm.heap.name_of(text))
}

/// What was raised, as the reason that a conversion failed.
#[cold]
fn absorb(vm: &mut Vm, raised: Raised) -> ConversionError {
    match vm.take_cause(raised).map(|error| (error, Note::of(error))) {
        Ok((_, Some(note))) => ConversionError::new(wording::problem(vm.realm, &note.problem)),
        Ok((error, None)) => ConversionError::new(wording::error_object(vm, error, None)),
        Err(_) => OutOfMemory.into(),
    }
}

#[cold]
#[inline(never)]
fn wrong_type(expected: &Storage, found: Value) -> ConversionError {
    if found.host_storage().is_some_and(|found| found.name == expected.name) {
        let advice = "a shared library has types of its own, and its host's cannot cross into it";
        return ConversionError::mismatch(expected.described, &format!("another type of that name ({advice})"));
    }
    ConversionError::mismatch(expected.described, describe(found))
}

#[cold]
#[inline(never)]
fn unusable(storage: &Storage, reason: &str) -> ConversionError {
    ConversionError::of_kind(ErrorKind::Usage, format!("the `{}` {reason}", storage.name))
}

/// Why the value of this type cannot be borrowed.
#[cold]
#[inline(never)]
pub fn unavailable(name: &str, obstacle: Unavailable) -> ConversionError {
    let reason = match obstacle {
        Unavailable::Borrowed => "is already borrowed, so it cannot be borrowed mutably",
        Unavailable::MutablyBorrowed => "is already borrowed mutably",
        Unavailable::Expired => "has expired: it was lent for a call that has returned",
        Unavailable::Moved => "has been moved to the host",
    };
    ConversionError::of_kind(ErrorKind::Usage, format!("the `{name}` {reason}"))
}
