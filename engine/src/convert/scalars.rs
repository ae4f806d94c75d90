//! `null`, Booleans, Strings, and Rust's own number types.

use num_bigint::BigInt;
use num_traits::ToPrimitive;

use super::machine::{Family, Machine};
use super::{ConversionError, Converted, FromScript, Incoming, IntoScript, Outgoing, ToScript, by_value_too};
use crate::heap::Value;

by_value_too!((), bool, f32, f64, char, String);

/// Discards any value.
impl FromScript<'_> for () {
    #[inline(always)]
    fn from_script(_: Incoming<'_, '_>) -> Result<(), ConversionError> {
        Ok(())
    }
}

impl ToScript for () {
    #[inline(always)]
    fn to_script<'s>(&self, _: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
        Ok(Converted::new(Value::NULL))
    }
}

impl FromScript<'_> for bool {
    #[inline(always)]
    fn from_script(from: Incoming<'_, '_>) -> Result<bool, ConversionError> {
        from.value.as_bool().ok_or_else(|| from.mismatch("`true` or `false`"))
    }
}

impl ToScript for bool {
    #[inline(always)]
    fn to_script<'s>(&self, _: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
        Ok(Converted::new(Value::bool(*self)))
    }
}

macro_rules! integers {
    ($($type:ty: $narrow:ident),*) => {$(
        impl FromScript<'_> for $type {
            #[inline(always)]
            fn from_script(from: Incoming<'_, '_>) -> Result<$type, ConversionError> {
                match from.value.as_int().and_then(|int| int.$narrow()) {
                    Some(int) => Ok(int),
                    None => read_wide(from.machine, from.value, BigInt::$narrow, [<$type>::MIN, <$type>::MAX]),
                }
            }
        }

        impl ToScript for $type {
            #[inline(always)]
            fn to_script<'s>(&self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
                match self.to_i64() {
                    Some(int) => Ok(Converted::new(Value::int(int))),
                    None => BigInt::from(*self).into_script(out),
                }
            }
        }

        by_value_too!($type);
    )*};
}

integers!(i8: to_i8, i16: to_i16, i32: to_i32, i64: to_i64, i128: to_i128, isize: to_isize);
integers!(u8: to_u8, u16: to_u16, u32: to_u32, u64: to_u64, u128: to_u128, usize: to_usize);

/// Everything but a small Integer that fits.
#[cold]
#[inline(never)]
fn read_wide<T: std::fmt::Display>(
    machine: &mut dyn Machine,
    value: Value,
    narrow: fn(&BigInt) -> Option<T>,
    [least, most]: [T; 2],
) -> Result<T, ConversionError> {
    let integer = read_integer(machine, value)?;
    narrow(&integer).ok_or_else(|| {
        let found = if integer.bits() <= 256 { machine.brief(value) } else { "one far outside that range".into() };
        ConversionError::mismatch(&format!("an Integer from {least} to {most}"), &found)
    })
}

fn read_integer(machine: &mut dyn Machine, value: Value) -> Result<BigInt, ConversionError> {
    if machine.family(value) != Family::Integer {
        return Err(ConversionError::mismatch("an Integer", machine.describe(value)));
    }
    let big = || Some(machine.big_number(value)?.to_big()?.into_owned());
    Ok(value.as_int().map(BigInt::from).or_else(big).expect("an Integer is small or big"))
}

impl FromScript<'_> for BigInt {
    fn from_script(mut from: Incoming<'_, '_>) -> Result<BigInt, ConversionError> {
        let integer = read_integer(from.machine, from.value)?;
        from.charge(integer.bits() as usize / 8).map(|()| integer)
    }
}

impl IntoScript for BigInt {
    fn into_script<'s>(self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
        out.machine.new_number(self.into()).map(Converted::new)
    }
}

impl ToScript for BigInt {
    fn to_script<'s>(&self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
        self.clone().into_script(out)
    }
}

/// Takes an Integer or a Fraction too, as the nearest Float.
impl FromScript<'_> for f64 {
    #[inline(always)]
    fn from_script(from: Incoming<'_, '_>) -> Result<f64, ConversionError> {
        let small = from.value.as_float().or_else(|| from.value.as_int().map(|int| int as f64));
        small.map_or_else(|| round_big(from.machine, from.value), Ok)
    }
}

#[cold]
#[inline(never)]
fn round_big(machine: &mut dyn Machine, value: Value) -> Result<f64, ConversionError> {
    let nearest = machine.big_number(value).and_then(|big| big.to_float().ok());
    nearest.ok_or_else(|| ConversionError::mismatch(super::number::REAL, machine.describe(value)))
}

impl ToScript for f64 {
    #[inline(always)]
    fn to_script<'s>(&self, _: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
        Ok(Converted::new(Value::float(*self)))
    }
}

impl FromScript<'_> for f32 {
    #[inline(always)]
    fn from_script(from: Incoming<'_, '_>) -> Result<f32, ConversionError> {
        f64::from_script(from).map(|float| float as f32)
    }
}

impl ToScript for f32 {
    #[inline(always)]
    fn to_script<'s>(&self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
        f64::from(*self).to_script(out)
    }
}

impl<'a: 'text, 'text> FromScript<'a> for &'text str {
    #[inline(always)]
    fn from_script(mut from: Incoming<'_, 'a>) -> Result<&'text str, ConversionError> {
        from.hold();
        // SAFETY: the String is now sure to last for `'a`, and its text never changes or moves.
        from.machine.text(from.value).map(|text| unsafe { &*text }).ok_or_else(|| from.mismatch("a String"))
    }
}

impl FromScript<'_> for String {
    #[inline]
    fn from_script(mut from: Incoming<'_, '_>) -> Result<String, ConversionError> {
        from.text_to_copy().map(String::from)
    }
}

/// A String of one scalar.
impl FromScript<'_> for char {
    fn from_script(mut from: Incoming<'_, '_>) -> Result<char, ConversionError> {
        let found = |from: &mut Incoming<'_, '_>| from.machine.brief(from.value);
        let only = from.read::<&str>()?.parse();
        only.map_err(|_| ConversionError::mismatch("a String of one character", &found(&mut from)))
    }
}

impl ToScript for char {
    fn to_script<'s>(&self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
        self.encode_utf8(&mut [0; 4]).to_script(out)
    }
}

impl ToScript for str {
    #[inline]
    fn to_script<'s>(&self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
        out.machine.new_text(self).map(Converted::new)
    }
}

impl ToScript for String {
    #[inline]
    fn to_script<'s>(&self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
        self.as_str().to_script(out)
    }
}

/// `null` is `None`.
impl<'a, T: FromScript<'a>> FromScript<'a> for Option<T> {
    #[inline(always)]
    fn from_script(from: Incoming<'_, 'a>) -> Result<Option<T>, ConversionError> {
        if from.value.is_null() { Ok(None) } else { T::from_script(from).map(Some) }
    }
}

impl<T: IntoScript> IntoScript for Option<T> {
    const LENDS: bool = T::LENDS;

    #[inline(always)]
    unsafe fn lend<'s>(self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
        // SAFETY: the caller's promise.
        self.map_or(Ok(Converted::new(Value::NULL)), |value| unsafe { value.lend(out) })
    }

    #[inline(always)]
    fn into_script<'s>(self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
        self.map_or(Ok(Converted::new(Value::NULL)), |value| value.into_script(out))
    }
}

impl<T: ToScript> ToScript for Option<T> {
    #[inline(always)]
    fn to_script<'s>(&self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
        self.as_ref().into_script(out)
    }
}
