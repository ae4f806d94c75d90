//! Any serde type, as plain script values.

mod read;
mod write;

use std::fmt::Display;
use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Serialize};

use super::{ConversionError, Converted, FromScript, Incoming, IntoScript, Outgoing, ToScript};

/// Converts a type through its serde implementation. Each crossing is a copy.
///
/// | Rust | Script |
/// |---|---|
/// | A struct | An object, with serde's names for its slots. It is also read from a Map, and from inherited slots |
/// | A map | A Map. It is also read from an object |
/// | A sequence or tuple | An Array. It is also read from a List |
/// | `None`, `()` | `null` |
/// | A variant with no data | Its name, as a String |
/// | Any other variant | An object with one slot, which has the variant's name |
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Serde<T>(pub T);

impl<T> Deref for Serde<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Serde<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<'a, T: Deserialize<'a>> FromScript<'a> for Serde<T> {
    fn from_script(from: Incoming<'_, 'a>) -> Result<Self, ConversionError> {
        T::deserialize(read::Reader(from)).map(Serde)
    }
}

impl<T: Serialize> ToScript for Serde<T> {
    fn to_script<'s>(&self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
        self.0.serialize(&mut write::Writer::new(out))
    }
}

impl<T: Serialize> IntoScript for Serde<T> {
    fn into_script<'s>(self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
        self.to_script(out)
    }
}

impl serde::ser::Error for ConversionError {
    fn custom<T: Display>(reason: T) -> ConversionError {
        ConversionError::new(reason.to_string())
    }
}

impl serde::de::Error for ConversionError {
    fn custom<T: Display>(reason: T) -> ConversionError {
        ConversionError::new(reason.to_string())
    }

    fn missing_field(name: &'static str) -> ConversionError {
        ConversionError::new(format!("the slot `{name}` is missing"))
    }
}
