//! The numeric tower: Integers, Fractions, Floats and Complex numbers.
//!
//! These are plain values that know nothing of the heap or the interpreter.
//! This file picks the rule for each pair of families; the rules themselves
//! live in one submodule each.
//!
//! Invariant: a `Number` is normalised, so every value has one representation
//! within its family. The constructors here keep that up; code that builds a
//! variant by hand must respect the rule stated on it.

mod comparison;
mod complex;
mod digits;
mod display;
pub mod effort;
mod gcd;
mod hashing;
mod integer;
pub mod long;
mod powers;
mod rational;
mod root;
mod rounding;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::fmt;

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{FromPrimitive, ToPrimitive};

/// The most bits that the magnitude of an Integer, or of a Fraction's part, may take.
pub const MAX_INTEGER_BITS: u64 = 1 << 28;

/// A number of any family.
#[derive(Clone, Debug)]
pub enum Number {
    /// A `SmallInteger`.
    Int(i64),
    /// Every NaN counts as the same value.
    Float(f64),
    /// Never fits an `i64`.
    Big(BigInt),
    /// In lowest terms, with a denominator above one.
    Fraction(Box<BigRational>),
    /// The real and imaginary parts. Neither is Complex, and the second is not the Integer zero.
    Complex(Box<(Number, Number)>),
}

/// Why an operation has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberError {
    /// An exact number was divided by an exact zero.
    DivisionByZero,
    /// An Integer-only operation met another family.
    NotInteger,
    /// An operation on reals met a Complex.
    NotReal,
    /// A shift count was below zero.
    NegativeShift,
    /// Converting to an Integer would have needed rounding.
    NotWhole,
    /// The result would pass [`MAX_INTEGER_BITS`].
    TooLarge,
    /// Whoever pays for the work has refused to (see [`effort`]).
    Stopped,
}

/// The outcome of an operation on numbers.
pub type NumberResult<T = Number> = Result<T, NumberError>;

impl Number {
    /// The `+` operator.
    pub fn plus(&self, other: &Number) -> NumberResult {
        match Rule::for_operands(self, other) {
            Rule::Integer => integer::sum(self, other),
            Rule::Rational => rational::sum(self, other),
            Rule::Float => Ok(Number::Float(self.to_float()? + other.to_float()?)),
            Rule::Complex => complex::sum(self, other),
        }
    }

    /// The `-` operator.
    pub fn minus(&self, other: &Number) -> NumberResult {
        match Rule::for_operands(self, other) {
            Rule::Integer => integer::difference(self, other),
            Rule::Rational => rational::difference(self, other),
            Rule::Float => Ok(Number::Float(self.to_float()? - other.to_float()?)),
            Rule::Complex => complex::difference(self, other),
        }
    }

    /// The `*` operator.
    pub fn times(&self, other: &Number) -> NumberResult {
        match Rule::for_operands(self, other) {
            Rule::Integer => integer::product(self, other),
            Rule::Rational => rational::product(self, other),
            Rule::Float => Ok(Number::Float(self.to_float()? * other.to_float()?)),
            Rule::Complex => complex::product(self, other),
        }
    }

    /// The `/` operator, which never truncates: two Integers give an Integer or a Fraction.
    pub fn divide(&self, other: &Number) -> NumberResult {
        match Rule::for_operands(self, other) {
            Rule::Integer | Rule::Rational => rational::ratio(self, other),
            Rule::Float => Ok(Number::Float(self.to_float()? / other.to_float()?)),
            Rule::Complex => complex::ratio(self, other),
        }
    }

    /// Prefix `-`, which flips the sign of a Float zero too.
    pub fn negated(&self) -> Number {
        match self {
            Number::Int(value) => Number::from(-i128::from(*value)),
            Number::Float(value) => Number::Float(-value),
            Number::Big(value) => Number::from(-value),
            Number::Fraction(value) => Number::Fraction(Box::new(-&**value)),
            Number::Complex(parts) => Number::Complex(Box::new((parts.0.negated(), parts.1.negated()))),
        }
    }

    /// `Float(x)`: the nearest Float, ties to even.
    pub fn to_float(&self) -> NumberResult<f64> {
        match self {
            Number::Int(value) => Ok(*value as f64),
            Number::Float(value) => Ok(*value),
            Number::Big(value) => Ok(rounding::round_integer(value)),
            Number::Fraction(value) => Ok(rounding::round_ratio(value.numer(), value.denom(), 0)),
            Number::Complex(_) => Err(NumberError::NotReal),
        }
    }

    /// `Integer(x)`, which refuses to round.
    pub fn to_integer(&self) -> NumberResult {
        match self {
            Number::Int(_) | Number::Big(_) => Ok(self.clone()),
            Number::Float(value) => match rounding::exact_int(*value) {
                Some(whole) => Ok(Number::Int(whole)),
                None if value.fract() == 0.0 => BigInt::from_f64(*value).map(Number::Big).ok_or(NumberError::NotWhole),
                None => Err(NumberError::NotWhole),
            },
            Number::Fraction(_) => Err(NumberError::NotWhole),
            Number::Complex(_) => Err(NumberError::NotReal),
        }
    }

    /// The value of any Integer, small or big.
    pub fn to_big(&self) -> Option<Cow<'_, BigInt>> {
        match self {
            Number::Int(value) => Some(Cow::Owned(BigInt::from(*value))),
            Number::Big(value) => Some(Cow::Borrowed(value)),
            _ => None,
        }
    }

    /// `Complex(re, im)`, which is just `re` when `im` is the Integer zero.
    pub fn complex(re: Number, im: Number) -> NumberResult {
        match (re, im) {
            (Number::Complex(_), _) | (_, Number::Complex(_)) => Err(NumberError::NotReal),
            (re, Number::Int(0)) => Ok(re),
            parts => Ok(Number::Complex(Box::new(parts))),
        }
    }

    /// The real part; a real answers itself.
    pub fn real(&self) -> Number {
        self.parts().0.clone()
    }

    /// The imaginary part; any real answers the Integer zero.
    pub fn imaginary(&self) -> Number {
        self.parts().1.map_or(Number::Int(0), Number::clone)
    }

    /// Whether this is of the Integer family. A whole Float is not.
    pub fn is_integer(&self) -> bool {
        matches!(self, Number::Int(_) | Number::Big(_))
    }

    /// The memory owned outside the enum itself, for pacing the collector.
    pub fn heap_bytes(&self) -> usize {
        let digit_bytes = |value: &BigInt| value.iter_u64_digits().len() * size_of::<u64>();
        match self {
            Number::Int(_) | Number::Float(_) => 0,
            Number::Big(value) => digit_bytes(value),
            Number::Fraction(value) => {
                size_of::<BigRational>() + digit_bytes(value.numer()) + digit_bytes(value.denom())
            }
            Number::Complex(parts) => size_of::<(Number, Number)>() + parts.0.heap_bytes() + parts.1.heap_bytes(),
        }
    }

    /// The real part, and the imaginary part of a Complex.
    fn parts(&self) -> (&Number, Option<&Number>) {
        match self {
            Number::Complex(parts) => (&parts.0, Some(&parts.1)),
            real => (real, None),
        }
    }
}

/// Which arithmetic applies to two operands: that of the wider family.
enum Rule {
    Integer,
    Rational,
    Float,
    Complex,
}

impl Rule {
    #[inline]
    fn for_operands(left: &Number, right: &Number) -> Rule {
        match (left, right) {
            (Number::Complex(_), _) | (_, Number::Complex(_)) => Rule::Complex,
            (Number::Float(_), _) | (_, Number::Float(_)) => Rule::Float,
            (Number::Fraction(_), _) | (_, Number::Fraction(_)) => Rule::Rational,
            _ => Rule::Integer,
        }
    }
}

impl From<BigInt> for Number {
    fn from(value: BigInt) -> Number {
        match value.to_i64() {
            Some(small) => Number::Int(small),
            None => Number::Big(value),
        }
    }
}

impl From<i128> for Number {
    fn from(value: i128) -> Number {
        match i64::try_from(value) {
            Ok(small) => Number::Int(small),
            Err(_) => Number::Big(BigInt::from(value)),
        }
    }
}

impl fmt::Display for NumberError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            NumberError::DivisionByZero => f.write_str("division by zero"),
            NumberError::NotInteger => f.write_str("this operation works on Integers only"),
            NumberError::NotReal => f.write_str("expected a real number, found a Complex"),
            NumberError::NegativeShift => f.write_str("a shift count cannot be negative"),
            NumberError::NotWhole => f.write_str("only a finite whole number converts to an Integer"),
            NumberError::Stopped => f.write_str("a limit has stopped the calculation"),
            NumberError::TooLarge => write!(f, "the result would need more than {MAX_INTEGER_BITS} bits"),
        }
    }
}

impl std::error::Error for NumberError {}
