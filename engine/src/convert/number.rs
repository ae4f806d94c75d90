//! A real number that keeps its family on the way through Rust.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::ops::Neg;

use num_bigint::BigInt;

use super::machine::Machine;
use super::{ConversionError, Converted, FromScript, Incoming, IntoScript, Outgoing, ToScript};
use crate::heap::Value;
use crate::number::Number as Tower;

pub(super) const REAL: &str = "a real Number";

/// An Integer, a Fraction or a Float, with nothing lost. Comparison is exact across families, as in scripts.
#[derive(Clone, Debug)]
pub enum Number {
    /// An Integer that fits an `i64`.
    Int(i64),
    /// A Float.
    Float(f64),
    /// Any other Integer, or a Fraction. [`Number::to_ratio`] reads it.
    Big(BigNumber),
}

/// An Integer beyond `i64`, or a Fraction.
#[derive(Clone, Debug)]
pub struct BigNumber(Box<Tower>);

impl Number {
    /// The exact quotient: an Integer if it is whole. Nothing, if the denominator is zero or the result is too large.
    pub fn ratio(numerator: BigInt, denominator: BigInt) -> Option<Number> {
        Tower::from(numerator).divide(&denominator.into()).ok().map(Number::from_tower)
    }

    /// The numerator and the positive denominator, in lowest terms. Nothing, for a Float.
    pub fn to_ratio(&self) -> Option<(BigInt, BigInt)> {
        match &*self.operand().tower() {
            Tower::Fraction(fraction) => Some((fraction.numer().clone(), fraction.denom().clone())),
            other => Some((other.to_big()?.into_owned(), BigInt::from(1))),
        }
    }

    /// The nearest `f64`, ties to even.
    #[inline(always)]
    pub fn to_f64(&self) -> f64 {
        match self {
            Number::Int(int) => *int as f64,
            Number::Float(float) => *float,
            Number::Big(big) => big.0.to_float().expect("it is not a Complex"),
        }
    }

    /// `real` must not be a Complex.
    pub(crate) fn from_tower(real: Tower) -> Number {
        match real {
            Tower::Int(int) => Number::Int(int),
            Tower::Float(float) => Number::Float(float),
            big => Number::Big(BigNumber(Box::new(big))),
        }
    }

    pub(crate) fn into_tower(self) -> Tower {
        self.operand().tower().into_owned()
    }

    #[inline(always)]
    fn operand(&self) -> View<'_> {
        match self {
            Number::Int(int) => View::Int(*int),
            Number::Float(float) => View::Float(*float),
            Number::Big(big) => View::Big(&big.0),
        }
    }
}

/// What slow paths take. Lending them the `Number` itself would keep it out of registers on the fast ones.
#[derive(Clone, Copy)]
enum View<'a> {
    Int(i64),
    Float(f64),
    Big(&'a Tower),
}

impl<'a> View<'a> {
    fn tower(self) -> Cow<'a, Tower> {
        match self {
            View::Int(int) => Cow::Owned(Tower::Int(int)),
            View::Float(float) => Cow::Owned(Tower::Float(float)),
            View::Big(big) => Cow::Borrowed(big),
        }
    }

    #[cold]
    fn compare(self, other: View<'_>) -> Option<Ordering> {
        self.tower().compare(&other.tower()).expect("neither is a Complex")
    }

    #[cold]
    fn negated(self) -> Number {
        Number::from_tower(self.tower().negated())
    }
}

impl From<i64> for Number {
    #[inline(always)]
    fn from(int: i64) -> Number {
        Number::Int(int)
    }
}

impl From<f64> for Number {
    #[inline(always)]
    fn from(float: f64) -> Number {
        Number::Float(float)
    }
}

impl From<BigInt> for Number {
    fn from(integer: BigInt) -> Number {
        Number::from_tower(integer.into())
    }
}

impl Neg for Number {
    type Output = Number;

    #[inline(always)]
    fn neg(self) -> Number {
        match self {
            Number::Int(int) if int != i64::MIN => Number::Int(-int),
            Number::Float(float) => Number::Float(-float),
            _ => self.operand().negated(),
        }
    }
}

impl PartialOrd for Number {
    #[inline(always)]
    fn partial_cmp(&self, other: &Number) -> Option<Ordering> {
        let is_exact_as_float = |int: i64| int.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS;
        match (self, other) {
            (Number::Int(left), Number::Int(right)) => left.partial_cmp(right),
            (Number::Float(left), Number::Float(right)) => left.partial_cmp(right),
            (&Number::Float(left), &Number::Int(right)) if is_exact_as_float(right) => {
                left.partial_cmp(&(right as f64))
            }
            (&Number::Int(left), Number::Float(right)) if is_exact_as_float(left) => (left as f64).partial_cmp(right),
            _ => self.operand().compare(other.operand()),
        }
    }
}

impl PartialEq for Number {
    #[inline(always)]
    fn eq(&self, other: &Number) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

/// As `print` writes it.
impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.operand().tower().fmt(formatter)
    }
}

impl FromScript<'_> for Number {
    #[inline(always)]
    fn from_script(mut from: Incoming<'_, '_>) -> Result<Number, ConversionError> {
        match (from.value.as_int(), from.value.as_float()) {
            (Some(int), _) => Ok(Number::Int(int)),
            (_, Some(float)) => Ok(Number::Float(float)),
            _ => {
                let big = read_big(from.machine, from.value)?;
                from.charge(big.0.heap_bytes()).map(|()| Number::Big(big))
            }
        }
    }
}

#[cold]
#[inline(never)]
fn read_big(machine: &mut dyn Machine, value: Value) -> Result<BigNumber, ConversionError> {
    let big = machine.big_number(value).map(|big| BigNumber(Box::new(big)));
    big.ok_or_else(|| ConversionError::mismatch(REAL, machine.describe(value)))
}

impl IntoScript for Number {
    #[inline(always)]
    fn into_script<'s>(self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
        match self {
            Number::Int(int) => int.into_script(out),
            Number::Float(float) => float.into_script(out),
            Number::Big(big) => write_big(out.machine, big).map(Converted::new),
        }
    }
}

#[cold]
#[inline(never)]
fn write_big(machine: &mut dyn Machine, big: BigNumber) -> Result<Value, ConversionError> {
    machine.new_number(*big.0)
}

impl ToScript for Number {
    #[inline]
    fn to_script<'s>(&self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
        self.clone().into_script(out)
    }
}
