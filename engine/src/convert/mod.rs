//! Rust values to script values, and back. The host's calls and providers' natives share all of it.
//!
//! A conversion runs no script and never reaches a safepoint, so it roots
//! nothing. Hosts write conversions too, and lifetimes hold them to that: an
//! [`Incoming`] or a [`Converted`] cannot outlive the call that was given it,
//! nor be handed to another engine. Only a handle lasts, and it has a root.

mod arguments;
mod borrows;
mod collections;
mod error;
mod handles;
mod local;
pub(crate) mod machine;
mod names;
mod number;
mod scalars;
mod serde;
mod traced;
mod vectors;

use std::cell::Cell;
use std::marker::PhantomData;

pub use self::arguments::{Arguments, IntoArgs, pass, with_arguments};
pub use self::borrows::{Claimed, Ref, RefMut, Viewed};
pub use self::collections::Bytes;
pub(crate) use self::collections::for_each_tuple;
pub use self::error::ConversionError;
pub use self::handles::{Function, Object, Value};
pub use self::local::{name_of, unavailable};
pub use self::machine::Family;
use self::machine::{Fallible, Machine};
pub use self::names::{Name, SlotName};
pub use self::number::{BigNumber, Number};
pub use self::serde::Serde;
pub use self::traced::{Traced, Tracer};
use crate::heap;

/// Bounds the Rust stack when a recursive type is read from cyclic data.
const MOST_DEPTH: u32 = 128;
/// From here on the stack is watched too, since a callback may have left little of it.
const SHALLOW_DEPTH: u32 = 8;
const LEAST_STACK_BYTES: usize = 32 * 1024;
/// How often a copy is compared with the memory limit.
const COPY_STEP_BYTES: usize = 64 * 1024;

/// The bytes that one conversion has copied. A value that shares its parts may unfold to far more than the heap holds.
pub(crate) type Copied = Cell<usize>;

/// A Rust type that can be read from a script's value. It may borrow from the engine for `'a`, as `&str` does.
#[diagnostic::on_unimplemented(message = "`{Self}` cannot be read from a script's value")]
pub trait FromScript<'a>: Sized {
    /// Reads `value`, or says why it does not fit.
    fn from_script(value: Incoming<'_, 'a>) -> Result<Self, ConversionError>;

    /// For a parameter of type `&Self`. A host type is borrowed, not copied.
    #[doc(hidden)]
    #[inline(always)]
    fn view(value: Incoming<'_, 'a>) -> Result<Viewed<'a, Self>, ConversionError> {
        Self::from_script(value).map(Viewed::Copied)
    }

    /// For a parameter of type `Self`.
    #[doc(hidden)]
    #[inline(always)]
    fn claim(value: Incoming<'_, 'a>) -> Result<Claimed<'a, Self>, ConversionError> {
        Self::from_script(value).map(Claimed::copied)
    }
}

/// A Rust type that can be given to a script by value.
#[diagnostic::on_unimplemented(message = "`{Self}` cannot be given to a script")]
pub trait IntoScript: Sized {
    /// Whether `lend` may make a loan.
    #[doc(hidden)]
    const LENDS: bool = false;

    /// Makes the script's value.
    fn into_script<'s>(self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError>;

    /// As `into_script`, for an argument of a call.
    ///
    /// # Safety
    /// The loans that this makes must be ended before anything that `self` borrows is.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn lend<'s>(self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
        self.into_script(out)
    }
}

/// A Rust type that can be given to a script by reference, alone or inside a borrowed collection.
#[diagnostic::on_unimplemented(message = "`{Self}` cannot be given to a script by reference")]
pub trait ToScript {
    /// Makes the script's value.
    fn to_script<'s>(&self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError>;
}

impl<T: ToScript + ?Sized> IntoScript for &T {
    #[inline(always)]
    fn into_script<'s>(self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
        self.to_script(out)
    }
}

impl<T: ToScript + ?Sized> ToScript for &T {
    #[inline(always)]
    fn to_script<'s>(&self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
        (**self).to_script(out)
    }
}

/// Implements [`IntoScript`] for types that lose nothing by going through [`ToScript`].
macro_rules! by_value_too {
    ($($type:ty),*) => {$(
        impl $crate::convert::IntoScript for $type {
            #[inline(always)]
            fn into_script<'s>(self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
                self.to_script(out)
            }
        }
    )*};
}
use by_value_too;

/// A script's value, while [`FromScript`] reads it.
pub struct Incoming<'s, 'a> {
    pub(crate) machine: &'s mut dyn Machine,
    pub(crate) value: heap::Value,
    depth: u32,
    copied: &'s Copied,
    /// Whether scripts may run during `'a`, with only the outermost value sure to stay alive.
    has_callbacks: bool,
    uncollected: PhantomData<&'a ()>,
}

impl<'s, 'a> Incoming<'s, 'a> {
    /// # Safety
    /// `value` must belong to `machine`, which must not collect or be dropped during `'a`.
    #[inline(always)]
    pub(crate) unsafe fn new(machine: &'s mut dyn Machine, value: heap::Value, copied: &'s Copied) -> Self {
        Incoming { machine, value, depth: 0, copied, has_callbacks: false, uncollected: PhantomData }
    }

    /// # Safety
    /// `value` must be an argument of the running native, which must outlast `'a`, and say whether it calls back.
    #[inline(always)]
    pub(crate) unsafe fn argument(
        machine: &'s mut dyn Machine,
        value: heap::Value,
        copied: &'s Copied,
        has_callbacks: bool,
    ) -> Self {
        Incoming { machine, value, depth: 0, copied, has_callbacks, uncollected: PhantomData }
    }

    /// Reads the value as a `T`.
    #[inline(always)]
    pub fn read<T: FromScript<'a>>(&mut self) -> Result<T, ConversionError> {
        T::from_script(Incoming { machine: self.machine, ..*self })
    }

    /// Reads one of the value's slots, local or inherited.
    pub fn slot<T: FromScript<'a>>(&mut self, name: &str) -> Result<T, ConversionError> {
        self.charge(size_of::<heap::Value>())?;
        let interned = self.machine.name(name)?;
        let found = self.machine.slot(self.value, interned)?;
        let found = found.ok_or_else(|| self.mismatch(&format!("an object with a slot `{name}`")))?;
        self.part(found).map_err(|error| error.in_slot(name))
    }

    /// The error for a value of the wrong family. `expected` reads like `"a String"`.
    #[inline(always)]
    pub fn mismatch(&self, expected: &str) -> ConversionError {
        ConversionError::mismatch(expected, self.machine.describe(self.value))
    }

    /// For a parameter that takes several types. A failed `read` would cost a message.
    #[inline(always)]
    pub fn family(&mut self) -> Family {
        self.machine.family(self.value)
    }

    /// How many elements an Array or a List has.
    #[inline]
    pub fn size(&mut self) -> Option<usize> {
        self.elements().map(<[_]>::len)
    }

    /// Makes the value last for all of `'a`, so that something may be borrowed from it.
    #[inline(always)]
    pub(crate) fn hold(&mut self) {
        if self.has_callbacks && self.depth > 0 {
            self.machine.pin(self.value);
        }
    }

    /// Counts what is about to be copied against the memory limit, and pays for it.
    #[inline(always)]
    fn charge(&mut self, bytes: usize) -> Fallible<()> {
        let before = self.copied.get();
        let after = before.saturating_add(bytes);
        self.copied.set(after);
        if bytes < heap::Value::LEAST_BULK && before / COPY_STEP_BYTES == after / COPY_STEP_BYTES {
            return Ok(());
        }
        self.machine.check_room(after)?;
        self.machine.pay(if bytes < heap::Value::LEAST_BULK { COPY_STEP_BYTES } else { bytes })
    }

    /// A String's text, which is about to be copied.
    #[inline(always)]
    fn text_to_copy(&mut self) -> Fallible<&'s str> {
        // SAFETY: as in `elements`.
        let text =
            self.machine.text(self.value).map(|text| unsafe { &*text }).ok_or_else(|| self.mismatch("a String"))?;
        self.charge(text.len()).map(|()| text)
    }

    /// Those of an Array or a List.
    #[inline(always)]
    fn elements(&mut self) -> Option<&'s [heap::Value]> {
        // SAFETY: no script runs and nothing is collected while a conversion has the machine, which is for `'s`.
        self.machine.elements(self.value).map(|elements| unsafe { &*elements })
    }

    /// A Map's entries, or anything else's local slots.
    fn pairs(&mut self) -> Fallible<&'s [[heap::Value; 2]]> {
        // SAFETY: as in `elements`.
        self.machine.pairs(self.value).map(|pairs| unsafe { &*pairs }.as_chunks().0)
    }

    /// For something that the value holds.
    #[inline(always)]
    fn descend(&mut self, value: heap::Value) -> Fallible<Incoming<'_, 'a>> {
        if self.depth >= SHALLOW_DEPTH && is_too_deep(self.depth) {
            return Err(ConversionError::new("the value contains itself, or is nested too deeply"));
        }
        Ok(Incoming { machine: self.machine, value, depth: self.depth + 1, ..*self })
    }

    #[inline(always)]
    fn part<T: FromScript<'a>>(&mut self, value: heap::Value) -> Fallible<T> {
        T::from_script(self.descend(value)?)
    }
}

#[cold]
#[inline(never)]
fn is_too_deep(depth: u32) -> bool {
    depth == MOST_DEPTH || stacker::remaining_stack().is_some_and(|left| left < LEAST_STACK_BYTES)
}

/// Makes `'s` invariant, so that it names one conversion in one engine.
type Brand<'s> = PhantomData<fn(&'s ()) -> &'s ()>;

/// The engine, while [`IntoScript`] makes a value in it.
pub struct Outgoing<'s> {
    pub(crate) machine: &'s mut dyn Machine,
    brand: Brand<'s>,
}

/// A value that an [`Outgoing`] has made.
#[derive(Clone, Copy)]
pub struct Converted<'s>(pub(crate) heap::Value, Brand<'s>);

impl Converted<'_> {
    #[inline(always)]
    pub(crate) fn new(value: heap::Value) -> Self {
        Converted(value, PhantomData)
    }
}

impl<'s> Outgoing<'s> {
    #[inline(always)]
    pub(crate) fn new(machine: &'s mut dyn Machine) -> Outgoing<'s> {
        Outgoing { machine, brand: PhantomData }
    }

    /// An element of an Array or a List, as it is stored.
    #[inline]
    pub fn element(&mut self, sequence: Converted<'s>, index: usize) -> Option<Converted<'s>> {
        // SAFETY: the pointer is good until the next safepoint.
        let elements = unsafe { &*self.machine.elements(sequence.0)? };
        elements.get(index).copied().map(Converted::new)
    }

    /// A fresh, open object with these slots. A name may not be repeated.
    pub fn object(&mut self, slots: &[(&str, Converted<'s>)]) -> Result<Converted<'s>, ConversionError> {
        let mut pairs = smallvec::SmallVec::<[heap::Value; 16]>::new();
        for &(name, value) in slots {
            pairs.extend([self.machine.name(name)?, value.0]);
        }
        self.machine.new_object(&pairs).map(Converted::new)
    }
}

/// `value` in the heap of `machine`. It is good until the next safepoint.
#[inline(always)]
pub fn to_heap(machine: &mut dyn Machine, value: impl IntoScript) -> Result<heap::Value, ConversionError> {
    Ok(value.into_script(&mut Outgoing::new(machine))?.0)
}
