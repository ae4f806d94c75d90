//! `null`, Booleans, Strings, and Rust's own number types.

use num_bigint::BigInt;
use num_traits::ToPrimitive;

use super::{ConversionError, Converted, FromScript, Incoming, IntoScript, Outgoing, ToScript, by_value_too};
use crate::diagnostics::display;
use crate::heap::{OutOfMemory, Value};
use crate::number::{MAX_INTEGER_BITS, Number, NumberError};
use crate::vm::{Vm, describe};

by_value_too!((), bool, f32, f64, String);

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
                    None => read_wide(from.vm, from.value, BigInt::$narrow, [<$type>::MIN, <$type>::MAX]),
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
    vm: &Vm,
    value: Value,
    narrow: fn(&BigInt) -> Option<T>,
    [least, most]: [T; 2],
) -> Result<T, ConversionError> {
    if !value.is_integer() {
        return Err(ConversionError::mismatch("an Integer", describe(value)));
    }
    let fitting = value.with_number(|number| narrow(&*number.to_big()?)).flatten();
    fitting.ok_or_else(|| {
        let is_short = value.with_number(Number::heap_bytes).is_some_and(|bytes| bytes <= 32);
        let found = if is_short { display::brief(vm, value) } else { "one far outside that range".into() };
        ConversionError::mismatch(&format!("an Integer from {least} to {most}"), &found)
    })
}

impl FromScript<'_> for BigInt {
    fn from_script(from: Incoming<'_, '_>) -> Result<BigInt, ConversionError> {
        let integer = from.value.with_number(|number| Some(number.to_big()?.into_owned()));
        integer.flatten().ok_or_else(|| from.mismatch("an Integer"))
    }
}

impl IntoScript for BigInt {
    fn into_script<'s>(self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
        store_number(out.vm, self.into()).map(Converted::new)
    }
}

impl ToScript for BigInt {
    fn to_script<'s>(&self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
        self.clone().into_script(out)
    }
}

pub(super) fn store_number(vm: &mut Vm, number: Number) -> Result<Value, ConversionError> {
    if matches!(&number, Number::Big(big) if big.bits() > MAX_INTEGER_BITS) {
        return Err(ConversionError::new(NumberError::TooLarge.to_string()));
    }
    vm.heap.check_room(number.heap_bytes())?;
    Ok(vm.heap.number(number))
}

/// Takes an Integer or a Fraction too, as the nearest Float.
impl FromScript<'_> for f64 {
    #[inline(always)]
    fn from_script(from: Incoming<'_, '_>) -> Result<f64, ConversionError> {
        let small = from.value.as_float().or_else(|| from.value.as_int().map(|int| int as f64));
        small.map_or_else(|| round_big(from.value), Ok)
    }
}

#[cold]
#[inline(never)]
fn round_big(value: Value) -> Result<f64, ConversionError> {
    let nearest = value.with_number(Number::to_float).and_then(Result::ok);
    nearest.ok_or_else(|| ConversionError::mismatch(super::number::REAL, describe(value)))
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
    fn from_script(from: Incoming<'_, 'a>) -> Result<&'text str, ConversionError> {
        let string = from.value.as_str().ok_or_else(|| from.mismatch("a String"))?;
        // SAFETY: whoever made the `Incoming` promised that nothing is collected during `'a`.
        Ok(unsafe { string.as_str_unbounded() })
    }
}

impl FromScript<'_> for String {
    #[inline]
    fn from_script(from: Incoming<'_, '_>) -> Result<String, ConversionError> {
        <&str>::from_script(from).map(str::to_owned)
    }
}

impl ToScript for str {
    #[inline]
    fn to_script<'s>(&self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
        Ok(Converted::new(out.vm.string(self).map_err(|_| OutOfMemory)?))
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
