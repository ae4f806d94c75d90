//! Rust values to script values, and back. The host's calls and providers' natives share all of it.
//!
//! A conversion runs no script and never reaches a safepoint, so it roots
//! nothing. Hosts write conversions too, and lifetimes hold them to that: an
//! [`Incoming`] or a [`Converted`] cannot outlive the call that was given it,
//! nor be handed to another engine. Only a handle lasts, and it has a root.

mod collections;
mod error;
mod handles;
mod names;
mod number;
mod scalars;

use std::marker::PhantomData;

pub(crate) use self::collections::for_each_tuple;
pub use self::error::ConversionError;
pub use self::handles::{Function, Object, Value};
pub use self::names::{Name, SlotName};
pub use self::number::{BigNumber, Number};
use crate::heap;
use crate::vm::{Vm, describe};

/// Bounds the Rust stack when a recursive type is read from cyclic data.
const MOST_DEPTH: u32 = 128;

/// A Rust type that can be read from a script's value. It may borrow from the engine for `'a`, as `&str` does.
#[diagnostic::on_unimplemented(message = "`{Self}` cannot be read from a script's value")]
pub trait FromScript<'a>: Sized {
    /// Reads `value`, or says why it does not fit.
    fn from_script(value: Incoming<'_, 'a>) -> Result<Self, ConversionError>;
}

/// A Rust type that can be given to a script by value.
#[diagnostic::on_unimplemented(message = "`{Self}` cannot be given to a script")]
pub trait IntoScript {
    /// Makes the script's value.
    fn into_script<'s>(self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError>;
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
    vm: &'s mut Vm,
    value: heap::Value,
    depth: u32,
    uncollected: PhantomData<&'a ()>,
}

impl<'s, 'a> Incoming<'s, 'a> {
    /// # Safety
    /// `value` must belong to `vm`, which must not collect or be dropped during `'a`.
    #[inline(always)]
    pub(crate) unsafe fn new(vm: &'s mut Vm, value: heap::Value) -> Incoming<'s, 'a> {
        Incoming { vm, value, depth: 0, uncollected: PhantomData }
    }

    /// Reads the value as a `T`.
    #[inline(always)]
    pub fn read<T: FromScript<'a>>(&mut self) -> Result<T, ConversionError> {
        T::from_script(Incoming { vm: self.vm, ..*self })
    }

    /// Reads one of the value's slots, local or inherited.
    pub fn slot<T: FromScript<'a>>(&mut self, name: &str) -> Result<T, ConversionError> {
        let interned = self.vm.heap.intern(name);
        let Some((stored, home)) = self.vm.lookup(self.value, interned) else {
            return Err(self.mismatch(&format!("an object with a slot `{name}`")));
        };
        let found = self.vm.extract(stored, self.value, home)?;
        self.part(found).map_err(|error| error.in_slot(name))
    }

    /// The error for a value of the wrong family. `expected` reads like `"a String"`.
    #[inline(always)]
    pub fn mismatch(&self, expected: &str) -> ConversionError {
        ConversionError::mismatch(expected, describe(self.value))
    }

    /// Reads something that the value holds.
    #[inline(always)]
    fn part<T: FromScript<'a>>(&mut self, value: heap::Value) -> Result<T, ConversionError> {
        if self.depth == MOST_DEPTH {
            return Err(ConversionError::new("the value contains itself, or is nested too deeply"));
        }
        T::from_script(Incoming { vm: self.vm, value, depth: self.depth + 1, uncollected: PhantomData })
    }
}

/// Makes `'s` invariant, so that it names one conversion in one engine.
type Brand<'s> = PhantomData<fn(&'s ()) -> &'s ()>;

/// The engine, while [`IntoScript`] makes a value in it.
pub struct Outgoing<'s> {
    vm: &'s mut Vm,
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
    /// A fresh, open object with these slots. A name may not be repeated.
    pub fn object(&mut self, slots: &[(&str, Converted<'s>)]) -> Result<Converted<'s>, ConversionError> {
        let object = self.vm.plain_object(slots.len());
        for &(name, value) in slots {
            let interned = self.vm.heap.intern(name);
            if object.slot(interned).is_some() {
                return Err(ConversionError::new(format!("the slot `{name}` is given twice")));
            }
            self.vm.add_slot(object, interned, value.0);
        }
        Ok(Converted::new(object.value()))
    }
}

/// `value` in the heap of `vm`. It is good until the next safepoint.
#[inline(always)]
pub fn to_heap(vm: &mut Vm, value: impl IntoScript) -> Result<heap::Value, ConversionError> {
    Ok(value.into_script(&mut Outgoing { vm, brand: PhantomData })?.0)
}
