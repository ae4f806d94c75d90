//! Sequences, tuples and maps. Each crossing is a copy.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, Hash};

use super::{ConversionError, Converted, FromScript, Incoming, IntoScript, Outgoing, ToScript};
use crate::builtins::map;
use crate::diagnostics::display;
use crate::heap::{Buffer, Element, Gc, Value};
use crate::vm::{Standard, describe};

impl<'a> Incoming<'_, 'a> {
    #[inline]
    fn elements<E: Element, T: FromScript<'a>>(
        &mut self,
        buffer: Gc<Buffer<E>>,
        as_value: impl Fn(E) -> Value,
    ) -> Result<Vec<T>, ConversionError> {
        let mut elements = Vec::with_capacity(buffer.len());
        for (index, place) in buffer.places().iter().enumerate() {
            elements.push(self.part(as_value(E::read(place))).map_err(|error| error.at(index))?);
        }
        Ok(elements)
    }

    /// The elements of an Array or a List that has exactly `len`.
    #[inline]
    fn exactly(&self, len: usize) -> Result<Gc<Buffer>, ConversionError> {
        let expected = || format!("an Array of size {len}");
        match self.value.as_sequence().map(|sequence| sequence.buffer()) {
            Some(buffer) if buffer.len() == len => Ok(buffer),
            Some(buffer) => Err(ConversionError::mismatch(&expected(), &format!("one of size {}", buffer.len()))),
            None => Err(self.mismatch(&expected())),
        }
    }

    fn entries<K: FromScript<'a>, V: FromScript<'a>, M: FromIterator<(K, V)>>(&mut self) -> Result<M, ConversionError> {
        let map = self.value.as_any_map().ok_or_else(|| self.mismatch("a Map"))?;
        let read = |(key, value)| {
            let read_key = self.part(key).map_err(|error| error.in_key(&display::brief(self.vm, key)))?;
            Ok((read_key, self.part(value).map_err(|error| error.at(display::brief(self.vm, key)))?))
        };
        map.iter().map(read).collect()
    }
}

impl<'s> Outgoing<'s> {
    #[inline]
    fn array(
        &mut self,
        elements: impl ExactSizeIterator<Item = impl IntoScript>,
    ) -> Result<Converted<'s>, ConversionError> {
        let buffer = self.vm.heap.checked_buffer(elements.len())?;
        for (index, element) in elements.enumerate() {
            buffer.try_push(element.into_script(self).map_err(|error| error.at(index))?.0);
        }
        Ok(self.array_around(buffer))
    }

    #[inline]
    fn array_around(&mut self, buffer: Gc<Buffer>) -> Converted<'s> {
        Converted::new(self.vm.heap.array(self.vm.realm.shape(Standard::Array), buffer))
    }

    fn map(
        &mut self,
        entries: impl IntoIterator<Item = (impl IntoScript, impl IntoScript)>,
    ) -> Result<Converted<'s>, ConversionError> {
        let made = self.vm.heap.map(self.vm.realm.shape(Standard::Map), false);
        let map = made.as_any_map().expect("a Map was made");
        for (key, value) in entries {
            let key = key.into_script(self)?.0;
            let value = value.into_script(self).map_err(|error| error.at(display::brief(self.vm, key)))?.0;
            match map::try_find(self.vm, map, key) {
                Some(Some(position)) => map.set_value_at(&mut self.vm.heap, position, value)?,
                Some(None) => map.append(&mut self.vm.heap, key, value, None)?,
                None => {
                    return Err(ConversionError::mismatch("a key with the standard `hash` and `==`", describe(key)));
                }
            }
        }
        Ok(Converted::new(made))
    }
}

/// From an Array, a List or Bytes.
impl<'a, T: FromScript<'a>> FromScript<'a> for Vec<T> {
    #[inline]
    fn from_script(mut from: Incoming<'_, 'a>) -> Result<Vec<T>, ConversionError> {
        match (from.value.as_sequence(), from.value.as_bytes()) {
            (Some(sequence), _) => from.elements(sequence.buffer(), |element| element),
            (_, Some(bytes)) => from.elements(bytes.buffer(), |byte| Value::int(byte.into())),
            _ => Err(from.mismatch("an Array or a List")),
        }
    }
}

impl<'a, T: FromScript<'a>, const N: usize> FromScript<'a> for [T; N] {
    fn from_script(mut from: Incoming<'_, 'a>) -> Result<[T; N], ConversionError> {
        let elements = from.elements(from.exactly(N)?, |element| element)?;
        Ok(elements.try_into().unwrap_or_else(|_| unreachable!("the size was checked")))
    }
}

/// Implements both outbound traits for a collection, with one of the methods of [`Outgoing`].
macro_rules! outbound {
    ($make:ident: $type:ty, [$($element:ident),*] $($other:tt)*) => {
        impl<$($element: IntoScript,)* $($other)*> IntoScript for $type {
            #[inline]
            fn into_script<'s>(self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
                out.$make(self.into_iter())
            }
        }

        impl<$($element: ToScript,)* $($other)*> ToScript for $type {
            #[inline]
            fn to_script<'s>(&self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
                out.$make(self.iter())
            }
        }
    };
}

outbound!(array: Vec<T>, [T]);
outbound!(array: [T; N], [T] const N: usize);
outbound!(map: HashMap<K, V, S>, [K, V] S);
outbound!(map: BTreeMap<K, V>, [K, V]);

impl<T: ToScript> ToScript for [T] {
    #[inline]
    fn to_script<'s>(&self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
        out.array(self.iter())
    }
}

impl<'a, K: FromScript<'a> + Eq + Hash, V: FromScript<'a>, S: BuildHasher + Default> FromScript<'a>
    for HashMap<K, V, S>
{
    fn from_script(mut from: Incoming<'_, 'a>) -> Result<Self, ConversionError> {
        from.entries()
    }
}

impl<'a, K: FromScript<'a> + Ord, V: FromScript<'a>> FromScript<'a> for BTreeMap<K, V> {
    fn from_script(mut from: Incoming<'_, 'a>) -> Result<Self, ConversionError> {
        from.entries()
    }
}

/// Calls a macro with the type parameters and field numbers of each tuple, from one field to twelve.
macro_rules! for_each_tuple {
    ($implement:ident) => {
        $crate::convert::for_each_tuple!($implement [] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
    };
    ($implement:ident [$($done:tt)*] $type:ident $index:tt $($rest:tt)*) => {
        $implement!($($done)* $type $index);
        $crate::convert::for_each_tuple!($implement [$($done)* $type $index] $($rest)*);
    };
    ($implement:ident [$($done:tt)*]) => {};
}
pub(crate) use for_each_tuple;

macro_rules! tuple_as_array {
    ($($type:ident $index:tt)*) => {
        impl<'a, $($type: FromScript<'a>),*> FromScript<'a> for ($($type,)*) {
            #[inline]
            fn from_script(mut from: Incoming<'_, 'a>) -> Result<Self, ConversionError> {
                let buffer = from.exactly([$($index),*].len())?;
                Ok(($(from.part(buffer.places()[$index].get()).map_err(|error| error.at($index))?,)*))
            }
        }

        impl<$($type: IntoScript),*> IntoScript for ($($type,)*) {
            #[inline]
            fn into_script<'s>(self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
                let elements = [$(self.$index.into_script(out).map_err(|error| error.at($index))?.0),*];
                let buffer = out.vm.heap.buffer_of(elements.into_iter())?;
                Ok(out.array_around(buffer))
            }
        }

        impl<$($type: ToScript),*> ToScript for ($($type,)*) {
            #[inline]
            fn to_script<'s>(&self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
                ($(&self.$index,)*).into_script(out)
            }
        }
    };
}

for_each_tuple!(tuple_as_array);
