//! Value types that are described at run time, and whose slots are kept by the host.

use std::alloc::Layout;
use std::fmt;

use super::failure::{Operation, guard};
use crate::convert::{ConversionError, Converted, Copied, Incoming, IntoScript, Outgoing};
use crate::heap::{Gc, Object, Storage, Value};
use crate::vm::{Class, Field, Outcome, Vm};

/// A type whose values stand for something that the host keeps, such as a component of an entity.
///
/// A value is only a key of 64 bits, so it is never allocated, and two are equal if their keys are. Each use of one of
/// its slots runs a [`ProxyField`]. A shared library cannot make such values.
pub struct ProxyType {
    storage: Storage,
    fields: Vec<Box<dyn Field + Send>>,
}

/// One slot of a [`ProxyType`]. It finds the data through [`Outgoing::lent`] and [`Incoming::lent_mut`].
pub trait ProxyField: Send + Sync + 'static {
    /// Reads the slot of the value that has this key.
    fn get<'s>(&self, key: u64, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError>;

    /// Assigns it.
    fn set(&self, key: u64, value: Incoming<'_, '_>) -> Result<(), ConversionError>;
}

impl ProxyType {
    /// A type with no slots yet, which messages and `print` call `name`.
    pub fn new(name: &'static str) -> ProxyType {
        let storage = Storage {
            name,
            described: name,
            layout: Layout::new::<u64>(),
            is_packed: true,
            is_sendable: true,
            owned_bytes: None,
            context: 0,
            drop: |_, _| {},
            trace: |_, _, _| {},
        };
        ProxyType { storage, fields: Vec::new() }
    }

    /// Adds a slot.
    ///
    /// # Panics
    /// If it has one of that name.
    pub fn add_field(&mut self, name: &'static str, field: impl ProxyField) {
        let is_new = self.fields.iter().all(|known| known.name() != name);
        assert!(is_new, "`{}` has two slots named `{name}`", self.storage.name);
        self.fields.push(Box::new(Named { name, field }));
    }

    /// The value that has this key, to give to a script. Compiled code may refer to the type for ever, so keep that in
    /// a `static`, or leak it.
    #[inline]
    pub fn with_key(&'static self, key: u64) -> impl IntoScript + Copy + use<> {
        Proxy { of: self, key }
    }

    /// The key of a script's value, if that is of this type.
    pub fn key_of(&'static self, value: Incoming<'_, '_>) -> Result<u64, ConversionError> {
        value.machine.unpack(self, value.value)
    }
}

impl fmt::Debug for ProxyType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("ProxyType").field(&self.storage.name).finish()
    }
}

impl Class for ProxyType {
    #[inline(always)]
    fn storage(&self) -> &Storage {
        &self.storage
    }

    fn field(&self, index: usize) -> Option<&dyn Field> {
        self.fields.get(index).map(|field| &**field as &dyn Field)
    }

    fn furnish(&'static self, _: &mut Vm, _: Gc<Object>) -> Outcome<()> {
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Proxy {
    of: &'static ProxyType,
    key: u64,
}

impl IntoScript for Proxy {
    #[inline]
    fn into_script<'s>(self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
        out.machine.pack(self.of, self.key).map(Converted::new)
    }
}

struct Named<F> {
    name: &'static str,
    field: F,
}

impl<F: ProxyField> Field for Named<F> {
    fn name(&self) -> &'static str {
        self.name
    }

    fn get(&'static self, vm: &mut Vm, owner: Value) -> Outcome {
        let read = guard(
            #[inline(always)]
            || match self.field.get(owner.bits(), &mut Outgoing::new(vm)) {
                Ok(value) => Ok(value.0),
                Err(error) => Err(error.refusing("read", self.name).into()),
            },
        );
        read.or_else(|failure| Operation::ReadMember.conclude(vm, self.name, failure, None))
    }

    fn set(&'static self, vm: &mut Vm, owner: Value, value: Value) -> Outcome<()> {
        let written = guard(
            #[inline(always)]
            || {
                let copied = Copied::new(0);
                // SAFETY: the value is this machine's, and nothing is collected while a field is assigned.
                let value = unsafe { Incoming::new(vm, value, &copied) };
                self.field.set(owner.bits(), value).map_err(|error| error.refusing("assign", self.name).into())
            },
        );
        written.or_else(|failure| Operation::WriteMember.conclude(vm, self.name, failure, None).map(drop))
    }
}
