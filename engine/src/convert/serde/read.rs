//! From script values to a serde type.

use serde::de::value::{BorrowedStrDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeSeed, Deserializer, Visitor};

use crate::convert::machine::{Fallible, Family};
use crate::convert::{ConversionError, Incoming};
use crate::heap::Value;

pub struct Reader<'s, 'a>(pub Incoming<'s, 'a>);

macro_rules! scalars {
    ($($method:ident: $visit:ident),*) => {$(
        #[inline]
        fn $method<V: Visitor<'a>>(mut self, visitor: V) -> Fallible<V::Value> {
            visitor.$visit(self.0.read()?)
        }
    )*};
}

impl<'a> Reader<'_, 'a> {
    /// `fields` are a struct's, which an object may inherit.
    fn pairs<V: Visitor<'a>>(mut self, fields: &'static [&'static str], visitor: V) -> Fallible<V::Value> {
        let is_map = match self.0.family() {
            Family::Map => true,
            Family::Object | Family::Host | Family::Packed | Family::Vec2 | Family::Vec3 => false,
            _ => return Err(self.0.mismatch("an object or a Map")),
        };
        let all = self.0.pairs()?;
        let fields = if is_map { &[] } else { fields };
        visitor.visit_map(Pairs { from: self.0, all, next: 0, is_map, fields, met: 0, found: [Value::NULL; 2] })
    }
}

impl<'a> Deserializer<'a> for Reader<'_, 'a> {
    type Error = ConversionError;

    scalars!(deserialize_bool: visit_bool, deserialize_f32: visit_f32, deserialize_f64: visit_f64);
    scalars!(deserialize_i8: visit_i8, deserialize_i16: visit_i16, deserialize_i32: visit_i32);
    scalars!(deserialize_i64: visit_i64, deserialize_i128: visit_i128, deserialize_u8: visit_u8);
    scalars!(deserialize_u16: visit_u16, deserialize_u32: visit_u32, deserialize_u64: visit_u64);
    scalars!(deserialize_u128: visit_u128, deserialize_char: visit_char);
    scalars!(deserialize_string: visit_string);

    #[inline]
    fn deserialize_str<V: Visitor<'a>>(mut self, visitor: V) -> Fallible<V::Value> {
        let text: &str = self.0.read()?;
        // The visitor may well copy it.
        self.0.charge(text.len())?;
        visitor.visit_borrowed_str(text)
    }

    fn deserialize_any<V: Visitor<'a>>(mut self, visitor: V) -> Fallible<V::Value> {
        match self.0.family() {
            Family::Null => visitor.visit_unit(),
            Family::Boolean => self.deserialize_bool(visitor),
            Family::Integer => match (self.0.value.as_int(), self.0.read()) {
                (Some(small), _) => visitor.visit_i64(small),
                (_, Ok(unsigned)) => visitor.visit_u64(unsigned),
                _ if let Ok(signed) = self.0.read() => visitor.visit_i128(signed),
                _ => self.deserialize_u128(visitor),
            },
            Family::Float | Family::Fraction => self.deserialize_f64(visitor),
            Family::String => self.deserialize_str(visitor),
            Family::Bytes => self.deserialize_byte_buf(visitor),
            Family::Array | Family::List | Family::Vec2 | Family::Vec3 => self.deserialize_seq(visitor),
            Family::Map | Family::Object | Family::Host | Family::Packed => self.deserialize_map(visitor),
            Family::Complex | Family::Closure => Err(self.0.mismatch("plain data")),
        }
    }

    fn deserialize_bytes<V: Visitor<'a>>(self, visitor: V) -> Fallible<V::Value> {
        self.deserialize_byte_buf(visitor)
    }

    fn deserialize_byte_buf<V: Visitor<'a>>(mut self, visitor: V) -> Fallible<V::Value> {
        visitor.visit_byte_buf(self.0.read()?)
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Fallible<V::Value> {
        if self.0.value.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_unit<V: Visitor<'a>>(self, visitor: V) -> Fallible<V::Value> {
        if self.0.value.is_null() { visitor.visit_unit() } else { Err(self.0.mismatch("`null`")) }
    }

    fn deserialize_unit_struct<V: Visitor<'a>>(self, _: &'static str, visitor: V) -> Fallible<V::Value> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(mut self, _: &'static str, visitor: V) -> Fallible<V::Value> {
        visitor.visit_newtype_struct(Reader(self.0.descend(self.0.value)?))
    }

    fn deserialize_seq<V: Visitor<'a>>(mut self, visitor: V) -> Fallible<V::Value> {
        let Some(elements) = self.0.elements() else {
            return match self.0.family() {
                Family::Bytes => SeqDeserializer::new(self.0.read::<Vec<u8>>()?.into_iter()).deserialize_any(visitor),
                family @ (Family::Vec2 | Family::Vec3) => {
                    let lanes = self.0.value.lanes().to_array().into_iter();
                    SeqDeserializer::new(lanes.take(2 + usize::from(family == Family::Vec3))).deserialize_any(visitor)
                }
                _ => Err(self.0.mismatch("an Array or a List")),
            };
        };
        self.0.charge(size_of_val(elements))?;
        let mut access = Elements { from: self.0, elements, next: 0 };
        let read = visitor.visit_seq(&mut access)?;
        if access.next < elements.len() {
            let sizes = [access.next, elements.len()].map(|size| format!("of size {size}"));
            return Err(ConversionError::mismatch(&format!("an Array {}", sizes[0]), &format!("one {}", sizes[1])));
        }
        Ok(read)
    }

    fn deserialize_tuple<V: Visitor<'a>>(self, _: usize, visitor: V) -> Fallible<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'a>>(self, _: &'static str, _: usize, visitor: V) -> Fallible<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_map<V: Visitor<'a>>(self, visitor: V) -> Fallible<V::Value> {
        self.pairs(&[], visitor)
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Fallible<V::Value> {
        self.pairs(fields, visitor)
    }

    fn deserialize_enum<V: Visitor<'a>>(mut self, _: &str, _: &[&str], visitor: V) -> Fallible<V::Value> {
        let pair = match self.0.family() {
            Family::String => Some([self.0.value, Value::NULL]),
            Family::Object | Family::Map => self.0.pairs()?.as_array::<1>().map(|&[pair]| pair),
            _ => None,
        };
        let [name, content] = pair.ok_or_else(|| self.0.mismatch("a variant's name, or an object with one slot"))?;
        let name = self.0.part(name)?;
        visitor.visit_enum(Variant { name, content: Reader(self.0.descend(content)?) })
    }

    fn deserialize_identifier<V: Visitor<'a>>(self, visitor: V) -> Fallible<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Fallible<V::Value> {
        visitor.visit_unit()
    }
}

struct Elements<'s, 'a> {
    from: Incoming<'s, 'a>,
    elements: &'s [Value],
    next: usize,
}

impl<'a> de::SeqAccess<'a> for Elements<'_, 'a> {
    type Error = ConversionError;

    #[inline]
    fn next_element_seed<T: DeserializeSeed<'a>>(&mut self, seed: T) -> Fallible<Option<T::Value>> {
        let Some(&element) = self.elements.get(self.next) else { return Ok(None) };
        self.next += 1;
        seed.deserialize(Reader(self.from.descend(element)?)).map(Some).map_err(|error| error.at(self.next - 1))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.elements.len() - self.next)
    }
}

struct Pairs<'s, 'a> {
    from: Incoming<'s, 'a>,
    all: &'s [[Value; 2]],
    next: usize,
    is_map: bool,
    /// The struct's fields that may yet have to be looked for among the inherited slots.
    fields: &'static [&'static str],
    /// How many of the local slots were among the fields.
    met: usize,
    found: [Value; 2],
}

impl Pairs<'_, '_> {
    fn next_local(&mut self) -> Fallible<Option<[Value; 2]>> {
        let Some(&pair) = self.all.get(self.next) else { return Ok(None) };
        if !self.fields.is_empty() {
            let name: &str = self.from.part(pair[0])?;
            self.met += usize::from(self.fields.get(self.next) == Some(&name) || self.fields.contains(&name));
            self.fields = if self.met == self.fields.len() { &[] } else { self.fields };
        }
        self.next += 1;
        Ok(Some(pair))
    }

    fn next_inherited(&mut self) -> Fallible<Option<[Value; 2]>> {
        while let Some(field) = self.fields.split_off_first() {
            let name = self.from.machine.name(field)?;
            if !self.all.iter().any(|[local, _]| local.same_words(name))
                && let Some(value) = self.from.machine.slot(self.from.value, name)?
                // Every object inherits methods, such as `hash` and `parent`.
                && self.from.machine.family(value) != Family::Closure
            {
                return Ok(Some([name, value]));
            }
        }
        Ok(None)
    }
}

impl<'a> de::MapAccess<'a> for Pairs<'_, 'a> {
    type Error = ConversionError;

    #[inline]
    fn next_key_seed<K: DeserializeSeed<'a>>(&mut self, seed: K) -> Fallible<Option<K::Value>> {
        let Some(pair) = self.next_local()?.map_or_else(|| self.next_inherited(), |pair| Ok(Some(pair)))? else {
            return Ok(None);
        };
        self.found = pair;
        let key = seed.deserialize(Reader(self.from.descend(pair[0])?));
        key.map(Some).map_err(|error| if self.is_map { error.in_key(&self.from.machine.brief(pair[0])) } else { error })
    }

    #[inline]
    fn next_value_seed<V: DeserializeSeed<'a>>(&mut self, seed: V) -> Fallible<V::Value> {
        let [key, value] = self.found;
        seed.deserialize(Reader(self.from.descend(value)?)).map_err(|error| match self.from.part(key) {
            Ok(name) if !self.is_map => error.in_slot(name),
            _ => error.at(self.from.machine.brief(key)),
        })
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.all.len() - self.next)
    }
}

struct Variant<'s, 'a> {
    name: &'a str,
    content: Reader<'s, 'a>,
}

impl<'a> de::EnumAccess<'a> for Variant<'_, 'a> {
    type Error = ConversionError;
    type Variant = Self;

    fn variant_seed<V: DeserializeSeed<'a>>(self, seed: V) -> Fallible<(V::Value, Self)> {
        Ok((seed.deserialize(BorrowedStrDeserializer::<ConversionError>::new(self.name))?, self))
    }
}

impl<'a> de::VariantAccess<'a> for Variant<'_, 'a> {
    type Error = ConversionError;

    fn unit_variant(self) -> Fallible<()> {
        self.newtype_variant()
    }

    fn newtype_variant_seed<T: DeserializeSeed<'a>>(self, seed: T) -> Fallible<T::Value> {
        seed.deserialize(self.content).map_err(|error| error.in_slot(self.name))
    }

    fn tuple_variant<V: Visitor<'a>>(self, _: usize, visitor: V) -> Fallible<V::Value> {
        self.content.deserialize_seq(visitor).map_err(|error| error.in_slot(self.name))
    }

    fn struct_variant<V: Visitor<'a>>(self, fields: &'static [&'static str], visitor: V) -> Fallible<V::Value> {
        self.content.pairs(fields, visitor).map_err(|error| error.in_slot(self.name))
    }
}
