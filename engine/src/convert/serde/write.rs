//! From a serde type to script values.

use serde::ser::{self, Serialize};

use crate::convert::machine::Fallible;
use crate::convert::{ConversionError, Converted, IntoScript, Outgoing};
use crate::heap::Value;

pub struct Writer<'o, 's> {
    out: &'o mut Outgoing<'s>,
    /// The parts of every compound that is unfinished, outermost first.
    parts: Vec<Value>,
}

impl<'o, 's> Writer<'o, 's> {
    pub fn new(out: &'o mut Outgoing<'s>) -> Self {
        Writer { out, parts: Vec::new() }
    }

    fn begin<'w>(&'w mut self, variant: Option<&'static str>) -> Fallible<Compound<'w, 'o, 's>> {
        Ok(Compound { first: self.parts.len(), writer: self, variant })
    }

    fn in_variant(&mut self, variant: Option<&str>, content: Value) -> Fallible<Converted<'s>> {
        variant.map_or(Ok(Converted::new(content)), |name| self.out.object(&[(name, Converted::new(content))]))
    }
}

pub struct Compound<'w, 'o, 's> {
    writer: &'w mut Writer<'o, 's>,
    first: usize,
    variant: Option<&'static str>,
}

impl<'s> Compound<'_, '_, 's> {
    fn push(&mut self, part: &(impl Serialize + ?Sized)) -> Fallible<()> {
        let value = part.serialize(&mut *self.writer)?;
        self.writer.parts.push(value.0);
        Ok(())
    }

    fn push_element(&mut self, element: &(impl Serialize + ?Sized)) -> Fallible<()> {
        let index = self.writer.parts.len() - self.first;
        self.push(element).map_err(|error| error.at(index))
    }

    fn push_slot(&mut self, name: &'static str, value: &(impl Serialize + ?Sized)) -> Fallible<()> {
        self.writer.parts.push(self.writer.out.machine.name(name)?);
        self.push(value).map_err(|error| error.in_slot(name))
    }

    fn finish(self, make: impl FnOnce(&mut Outgoing<'s>, &[Value]) -> Fallible) -> Fallible<Converted<'s>> {
        let made = make(self.writer.out, &self.writer.parts[self.first..])?;
        self.writer.parts.truncate(self.first);
        self.writer.in_variant(self.variant, made)
    }
}

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {$(
        #[inline]
        fn $method(self, value: $type) -> Fallible<Converted<'s>> {
            value.into_script(self.out)
        }
    )*};
}

impl<'w, 'o, 's> ser::Serializer for &'w mut Writer<'o, 's> {
    type Ok = Converted<'s>;
    type Error = ConversionError;
    type SerializeSeq = Compound<'w, 'o, 's>;
    type SerializeTuple = Self::SerializeSeq;
    type SerializeTupleStruct = Self::SerializeSeq;
    type SerializeTupleVariant = Self::SerializeSeq;
    type SerializeMap = Self::SerializeSeq;
    type SerializeStruct = Self::SerializeSeq;
    type SerializeStructVariant = Self::SerializeSeq;

    scalars!(serialize_bool: bool, serialize_f32: f32, serialize_f64: f64, serialize_char: char, serialize_str: &str);
    scalars!(serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64, serialize_i128: i128);
    scalars!(serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64, serialize_u128: u128);

    fn serialize_bytes(self, octets: &[u8]) -> Fallible<Self::Ok> {
        self.out.machine.new_bytes(octets).map(Converted::new)
    }

    fn serialize_none(self) -> Fallible<Self::Ok> {
        self.serialize_unit()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Fallible<Self::Ok> {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Fallible<Self::Ok> {
        Ok(Converted::new(Value::NULL))
    }

    fn serialize_unit_struct(self, _: &'static str) -> Fallible<Self::Ok> {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Fallible<Self::Ok> {
        self.out.machine.name(variant).map(Converted::new)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Fallible<Self::Ok> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Fallible<Self::Ok> {
        let content = value.serialize(&mut *self).map_err(|error| error.in_slot(variant))?;
        self.in_variant(Some(variant), content.0)
    }

    fn serialize_seq(self, _: Option<usize>) -> Fallible<Self::SerializeSeq> {
        self.begin(None)
    }

    fn serialize_tuple(self, _: usize) -> Fallible<Self::SerializeSeq> {
        self.begin(None)
    }

    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Fallible<Self::SerializeSeq> {
        self.begin(None)
    }

    fn serialize_tuple_variant(self, _: &str, _: u32, variant: &'static str, _: usize) -> Fallible<Self::SerializeSeq> {
        self.begin(Some(variant))
    }

    fn serialize_map(self, _: Option<usize>) -> Fallible<Self::SerializeSeq> {
        self.begin(None)
    }

    fn serialize_struct(self, _: &'static str, _: usize) -> Fallible<Self::SerializeSeq> {
        self.begin(None)
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Fallible<Self::SerializeSeq> {
        self.begin(Some(variant))
    }
}

macro_rules! compounds {
    ($($trait:ident { $($method:ident($($name:ident: $type:ty)?) => $push:ident),* } $make:expr;)*) => {$(
        impl<'s> ser::$trait for Compound<'_, '_, 's> {
            type Ok = Converted<'s>;
            type Error = ConversionError;

            $(#[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, $($name: $type,)? part: &T) -> Fallible<()> {
                self.$push($($name,)? part)
            })*

            fn end(self) -> Fallible<Converted<'s>> {
                self.finish($make)
            }
        }
    )*};
}

fn array(out: &mut Outgoing<'_>, elements: &[Value]) -> Fallible {
    out.array(elements.iter(), |_, &element| Ok(Converted::new(element))).map(|made| made.0)
}

compounds! {
    SerializeSeq { serialize_element() => push_element } array;
    SerializeTuple { serialize_element() => push_element } array;
    SerializeTupleStruct { serialize_field() => push_element } array;
    SerializeTupleVariant { serialize_field() => push_element } array;
    SerializeMap { serialize_key() => push, serialize_value() => push } |out, pairs| out.machine.new_map(pairs);
    SerializeStruct { serialize_field(name: &'static str) => push_slot } |out, pairs| out.machine.new_object(pairs);
    SerializeStructVariant { serialize_field(name: &'static str) => push_slot } |out, pairs| out.machine.new_object(pairs);
}
