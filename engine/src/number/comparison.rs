//! Equality, identity and order.
//!
//! Numbers compare by mathematical value. A finite Float stands for the exact
//! binary fraction it holds, and rounding never decides that two values are equal.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_traits::Signed;

use super::Number::{Big, Complex, Float, Fraction, Int};
use super::{Number, NumberError, NumberResult, rational, rounding};

impl Number {
    /// `==`: the same value, in whatever families.
    pub fn equals(&self, other: &Number) -> bool {
        match (self, other) {
            (Complex(a), Complex(b)) => a.0.equals(&b.0) && a.1.equals(&b.1),
            (Complex(parts), real) | (real, Complex(parts)) => parts.0.equals(real) && parts.1.equals(&Int(0)),
            (Float(_), _) | (_, Float(_)) => self.compare(other) == Ok(Some(Ordering::Equal)),
            _ => self.is_identical(other),
        }
    }

    /// `===`: the same family and the same value. The two zeros differ, and there is one NaN.
    pub fn is_identical(&self, other: &Number) -> bool {
        match (self, other) {
            (Int(a), Int(b)) => a == b,
            (Float(a), Float(b)) => a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan()),
            (Big(a), Big(b)) => a == b,
            (Fraction(a), Fraction(b)) => a.numer() == b.numer() && a.denom() == b.denom(),
            (Complex(a), Complex(b)) => a.0.is_identical(&b.0) && a.1.is_identical(&b.1),
            _ => false,
        }
    }

    /// The order of two reals, or `None` if either is NaN.
    pub fn compare(&self, other: &Number) -> NumberResult<Option<Ordering>> {
        let side_of_small = |big: &BigInt| if big.is_negative() { Ordering::Less } else { Ordering::Greater };
        match (self, other) {
            (Complex(_), _) | (_, Complex(_)) => Err(NumberError::NotReal),
            (Float(a), Float(b)) => Ok(a.partial_cmp(b)),
            (exact, Float(float)) => compare_with_float(exact, *float),
            (Float(float), exact) => Ok(compare_with_float(exact, *float)?.map(Ordering::reverse)),
            (Int(a), Int(b)) => Ok(Some(a.cmp(b))),
            (Big(a), Big(b)) => Ok(Some(a.cmp(b))),
            (Big(big), Int(_)) => Ok(Some(side_of_small(big))),
            (Int(_), Big(big)) => Ok(Some(side_of_small(big).reverse())),
            (Fraction(_), _) | (_, Fraction(_)) => rational::compare(self, other).map(Some),
        }
    }
}

fn compare_with_float(exact: &Number, float: f64) -> NumberResult<Option<Ordering>> {
    // Rounding is monotonic, so it can only hide a difference, never turn one around.
    let rounded = exact.to_float()?;
    if rounded != float {
        return Ok(rounded.partial_cmp(&float));
    }
    if float.is_infinite() {
        return Ok(0.0.partial_cmp(&float));
    }
    if let Int(value) = exact {
        return Ok(Some(i128::from(*value).cmp(&(float as i128))));
    }
    let (numerator, denominator) = rational::big_parts(exact)?;
    let (mantissa, exponent) = rounding::decompose(float);
    let scaled_float = (&*denominator * mantissa) << exponent.max(0);
    Ok(Some((&*numerator << (-exponent).max(0)).cmp(&scaled_float)))
}
