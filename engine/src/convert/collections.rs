//! Sequences, tuples and maps. Each crossing is a copy.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, Hash};

use super::machine::{Fallible, Family};
use super::{ConversionError, Converted, FromScript, Incoming, IntoScript, Outgoing, ToScript, by_value_too};
use crate::heap::Value;

impl<'s, 'a> Incoming<'s, 'a> {
    #[inline]
    fn each<T: FromScript<'a>>(&mut self, values: impl ExactSizeIterator<Item = Value>) -> Fallible<Vec<T>> {
        self.charge(values.len().saturating_mul(size_of::<T>().max(1)))?;
        let mut elements = Vec::with_capacity(values.len());
        for (index, value) in values.enumerate() {
            elements.push(self.part(value).map_err(|error| error.at(index))?);
        }
        Ok(elements)
    }

    /// Reads each element of an Array or a List with `read`, for a type that is known only at run time.
    pub fn elements_with<T>(
        &mut self,
        mut read: impl FnMut(Incoming<'_, 'a>) -> Result<T, ConversionError>,
    ) -> Result<Vec<T>, ConversionError> {
        let elements = self.elements().ok_or_else(|| self.mismatch("an Array or a List"))?;
        self.charge(elements.len().saturating_mul(size_of::<T>().max(1)))?;
        let read = |(index, &value)| self.descend(value).and_then(&mut read).map_err(|error| error.at(index));
        elements.iter().enumerate().map(read).collect()
    }

    /// As [`Incoming::elements_with`], for the entries of a Map, or the names and values of anything else's own slots.
    /// `read_value` is given what `read_key` has answered.
    pub fn entries_with<K, T>(
        &mut self,
        mut read_key: impl FnMut(Incoming<'_, 'a>) -> Result<K, ConversionError>,
        mut read_value: impl FnMut(K, Incoming<'_, 'a>) -> Result<T, ConversionError>,
    ) -> Result<Vec<T>, ConversionError> {
        let (is_map, pairs) = (self.family() == Family::Map, self.pairs()?);
        self.charge(pairs.len().saturating_mul(size_of::<T>().max(1)))?;
        let read = |&[key, value]: &[Value; 2]| {
            let found = self.descend(key).and_then(&mut read_key);
            let found = found.map_err(|error| if is_map { error.in_key(&self.machine.brief(key)) } else { error })?;
            self.descend(value).and_then(|value| read_value(found, value)).map_err(|error| {
                match self.machine.brief(key) {
                    key if is_map => error.at(key),
                    name => error.in_slot(name.trim_matches('"')),
                }
            })
        };
        pairs.iter().map(read).collect()
    }

    fn octets(&mut self) -> Option<&'s [u8]> {
        // SAFETY: no script runs and nothing is collected while a conversion has the machine, which is for `'s`.
        self.machine.octets(self.value).map(|octets| unsafe { &*octets })
    }

    /// The elements of an Array or a List that has exactly `len`.
    #[inline]
    fn exactly(&mut self, len: usize) -> Fallible<&'s [Value]> {
        let expected = || format!("an Array of size {len}");
        match self.elements() {
            Some(elements) if elements.len() == len => self.charge(size_of_val(elements)).map(|()| elements),
            Some(elements) => Err(ConversionError::mismatch(&expected(), &format!("one of size {}", elements.len()))),
            None => Err(self.mismatch(&expected())),
        }
    }

    fn entries<K: FromScript<'a>, V: FromScript<'a>, M: FromIterator<(K, V)>>(&mut self) -> Fallible<M> {
        if self.family() != Family::Map {
            return Err(self.mismatch("a Map"));
        }
        let pairs = self.pairs()?;
        let read = |&[key, value]: &[Value; 2]| {
            let read_key = self.part(key).map_err(|error| error.in_key(&self.machine.brief(key)))?;
            Ok((read_key, self.part(value).map_err(|error| error.at(self.machine.brief(key)))?))
        };
        pairs.iter().map(read).collect()
    }
}

impl<'s> Outgoing<'s> {
    #[inline]
    pub(super) fn array<T>(
        &mut self,
        elements: impl ExactSizeIterator<Item = T>,
        convert: impl Fn(&mut Self, T) -> Fallible<Converted<'s>>,
    ) -> Fallible<Converted<'s>> {
        let len = elements.len();
        let (array, first) = self.machine.new_array(len)?;
        for (index, element) in (0..len).zip(elements) {
            let value = convert(self, element).map_err(|error| error.at(index))?;
            // SAFETY: the Array has `len` elements, and no script has seen it or run since it was made.
            unsafe { first.add(index).write(value.0) };
        }
        Ok(Converted::new(array))
    }

    #[inline]
    fn sequence(&mut self, elements: impl ExactSizeIterator<Item = impl IntoScript>) -> Fallible<Converted<'s>> {
        self.array(elements, |out, element| element.into_script(out))
    }

    /// A fresh Map with these entries.
    pub fn map(
        &mut self,
        entries: impl Iterator<Item = (impl IntoScript, impl IntoScript)>,
    ) -> Result<Converted<'s>, ConversionError> {
        let mut pairs = Vec::with_capacity(2 * entries.size_hint().0);
        for (key, value) in entries {
            let key = key.into_script(self)?.0;
            pairs.extend([key, value.into_script(self).map_err(|error| error.at(self.machine.brief(key)))?.0]);
        }
        self.machine.new_map(&pairs).map(Converted::new)
    }
}

/// Octets that scripts see as `Bytes`, and that cross as one block. A plain `Vec<u8>` is an Array of Integers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bytes(pub Vec<u8>);

impl FromScript<'_> for Bytes {
    fn from_script(mut from: Incoming<'_, '_>) -> Fallible<Bytes> {
        let octets = from.octets().ok_or_else(|| from.mismatch("Bytes"))?;
        from.charge(octets.len()).map(|()| Bytes(octets.into()))
    }
}

impl ToScript for Bytes {
    fn to_script<'s>(&self, out: &mut Outgoing<'s>) -> Fallible<Converted<'s>> {
        out.machine.new_bytes(&self.0).map(Converted::new)
    }
}

by_value_too!(Bytes);

/// From an Array, a List or Bytes.
impl<'a, T: FromScript<'a>> FromScript<'a> for Vec<T> {
    #[inline]
    fn from_script(mut from: Incoming<'_, 'a>) -> Result<Vec<T>, ConversionError> {
        if let Some(elements) = from.elements() {
            return from.each(elements.iter().copied());
        }
        let octets = from.octets().ok_or_else(|| from.mismatch("an Array or a List"))?;
        from.each(octets.iter().map(|&octet| Value::int(octet.into())))
    }
}

impl<'a, T: FromScript<'a>, const N: usize> FromScript<'a> for [T; N] {
    fn from_script(mut from: Incoming<'_, 'a>) -> Result<[T; N], ConversionError> {
        let values = from.exactly(N)?;
        let elements = from.each(values.iter().copied())?;
        Ok(elements.try_into().unwrap_or_else(|_| unreachable!("the size was checked")))
    }
}

/// Implements both outbound traits for a collection, with one of the methods of [`Outgoing`].
macro_rules! outbound {
    (@lend map $($element:ident)*) => {};
    (@lend sequence $element:ident) => {
        const LENDS: bool = $element::LENDS;

        #[inline]
        unsafe fn lend<'s>(self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
            // SAFETY: the caller's promise covers each element.
            out.array(self.into_iter(), |out, element| unsafe { element.lend(out) })
        }
    };
    ($make:ident: $type:ty, [$($element:ident),*] $($other:tt)*) => {
        impl<$($element: IntoScript,)* $($other)*> IntoScript for $type {
            #[inline]
            fn into_script<'s>(self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
                out.$make(self.into_iter())
            }

            outbound!(@lend $make $($element)*);
        }

        impl<$($element: ToScript,)* $($other)*> ToScript for $type {
            #[inline]
            fn to_script<'s>(&self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
                out.$make(self.iter())
            }
        }
    };
}

outbound!(sequence: Vec<T>, [T]);
outbound!(sequence: [T; N], [T] const N: usize);
outbound!(map: HashMap<K, V, S>, [K, V] S);
outbound!(map: BTreeMap<K, V>, [K, V]);

impl<T: ToScript> ToScript for [T] {
    #[inline]
    fn to_script<'s>(&self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
        out.sequence(self.iter())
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
                let elements = from.exactly([$($index),*].len())?;
                Ok(($(from.part(elements[$index]).map_err(|error| error.at($index))?,)*))
            }
        }

        impl<$($type: IntoScript),*> IntoScript for ($($type,)*) {
            #[inline]
            fn into_script<'s>(self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
                let elements = [$(self.$index.into_script(out).map_err(|error| error.at($index))?),*];
                out.array(elements.into_iter(), |_, element| Ok(element))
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
