//! Script values that the host keeps.
//!
//! A handle may be on another thread than its engine, or outlive it. So it
//! never follows its pointer by itself: only the engine that made it can, and
//! that engine's number is compared first. Numbers are never reused.

use std::fmt;

use super::machine::{Family, Machine};
use super::{ConversionError, Converted, FromScript, Incoming, Outgoing, ToScript, by_value_too};
use crate::heap::{self, Gc, Keep, Tracer};
use crate::vm::Vm;

const NO_ENGINE: u64 = 0;

/// Any script value, kept alive until the last clone is dropped. It works only with the engine that made it.
///
/// [`Engine::convert`](crate::Engine::convert) reads it as any Rust type.
#[derive(Clone)]
pub struct Value {
    value: heap::Value,
    engine: u64,
    /// Scalars and the prelude's objects need none, and nor does a handle that its owner's cell marks.
    root: Option<Keep>,
    family: Family,
}

impl Value {
    #[inline]
    pub(crate) fn new(machine: &mut dyn Machine, value: heap::Value) -> Value {
        Value { value, engine: machine.id(), root: machine.keep(value), family: machine.family(value) }
    }

    /// The value itself, if it is in the heap of `machine`.
    #[inline(always)]
    pub(crate) fn open(&self, machine: &dyn Machine) -> Result<heap::Value, ConversionError> {
        if self.engine == machine.id() {
            Ok(self.value)
        } else {
            Err(ConversionError::wrong_engine(self.engine == NO_ENGINE))
        }
    }

    pub(super) fn visit(&mut self, tracer: &mut Tracer<'_>) {
        match &mut tracer.reroot {
            Some(reroot) if self.engine == tracer.engine => self.root = reroot(self.value),
            None if self.root.is_none() => self.engine = NO_ENGINE,
            _ => {}
        }
    }

    /// Whether this is `null`.
    pub fn is_null(&self) -> bool {
        self.value.is_null()
    }

    /// The value of a Boolean.
    pub fn as_bool(&self) -> Option<bool> {
        self.value.as_bool()
    }

    /// The value of an Integer that fits.
    pub fn as_i64(&self) -> Option<i64> {
        self.value.as_int()
    }

    /// The value of a Float.
    pub fn as_f64(&self) -> Option<f64> {
        self.value.as_float()
    }

    fn debug_as(&self, type_name: &str, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.as_i64(), self.as_f64()) {
            (Some(int), _) => write!(formatter, "{type_name}({int})"),
            (_, Some(float)) => write!(formatter, "{type_name}({float:?})"),
            _ if self.is_null() => write!(formatter, "{type_name}(null)"),
            _ if let Some(boolean) = self.as_bool() => write!(formatter, "{type_name}({boolean})"),
            _ => write!(formatter, "{type_name}({:?})", self.family),
        }
    }
}

impl FromScript<'_> for Value {
    #[inline]
    fn from_script(from: Incoming<'_, '_>) -> Result<Value, ConversionError> {
        Ok(Value::new(from.machine, from.value))
    }
}

impl AsRef<Value> for Value {
    #[inline(always)]
    fn as_ref(&self) -> &Value {
        self
    }
}

/// A [`Value`] that can have slots: a plain object, a collection, a Closure or a host's value.
#[derive(Clone)]
pub struct Object(pub(super) Value);

impl Object {
    pub(crate) fn new(vm: &mut Vm, object: Gc<heap::Object>) -> Object {
        Object(Value::new(vm, object.value()))
    }
}

impl FromScript<'_> for Object {
    #[inline]
    fn from_script(mut from: Incoming<'_, '_>) -> Result<Object, ConversionError> {
        if !(Family::Bytes..=Family::Host).contains(&from.family()) {
            return Err(from.mismatch("an object"));
        }
        Ok(Object(Value::new(from.machine, from.value)))
    }
}

/// A [`Value`] that is a Closure, or an object that overrides `call`.
#[derive(Clone)]
pub struct Function(pub(super) Value);

impl FromScript<'_> for Function {
    #[inline]
    fn from_script(from: Incoming<'_, '_>) -> Result<Function, ConversionError> {
        if from.machine.is_function(from.value) {
            return Ok(Function(Value::new(from.machine, from.value)));
        }
        Err(from.mismatch("a Closure"))
    }
}

macro_rules! narrower_than_value {
    ($($type:ident),*) => {$(
        impl AsRef<Value> for $type {
            #[inline(always)]
            fn as_ref(&self) -> &Value {
                &self.0
            }
        }

        impl From<$type> for Value {
            fn from(handle: $type) -> Value {
                handle.0
            }
        }
    )*};
}

narrower_than_value!(Object, Function);

macro_rules! handles {
    ($($type:ident),*) => {$(
        impl ToScript for $type {
            #[inline(always)]
            fn to_script<'s>(&self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
                self.as_ref().open(out.machine).map(Converted::new)
            }
        }

        by_value_too!($type);

        /// Shows a scalar, or else only the family: the rest is in the engine.
        impl fmt::Debug for $type {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.as_ref().debug_as(stringify!($type), formatter)
            }
        }
    )*};
}

handles!(Value, Object, Function);
