//! Exact arithmetic where a Fraction is an operand or the result.
//!
//! Parts that fit an `i64` are combined in 128 bits, where nothing overflows.
//! Larger ones cancel common factors before multiplying, to keep the
//! intermediate values short.
//!
//! `BigRational` only stores the result. Its own operators use a binary GCD
//! that is quadratic even against a one-digit operand, and its ordering
//! recurses once for each term of a continued fraction.

use std::borrow::Cow;
use std::cmp::Ordering;

use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{One, Signed, ToPrimitive};

use super::gcd::gcd;
use super::integer::{big_product, bounded, check_bits};
use super::{Number, NumberError, NumberResult, long};

pub(super) fn sum(left: &Number, right: &Number) -> NumberResult {
    match (small_parts(left), small_parts(right)) {
        (Some((a, b)), Some((c, d))) => Ok(reduce_small(a * d + c * b, b * d)),
        _ => combine_over_common_denominator(left, right, |x, y| x + y),
    }
}

pub(super) fn difference(left: &Number, right: &Number) -> NumberResult {
    match (small_parts(left), small_parts(right)) {
        (Some((a, b)), Some((c, d))) => Ok(reduce_small(a * d - c * b, b * d)),
        _ => combine_over_common_denominator(left, right, |x, y| x - y),
    }
}

pub(super) fn product(left: &Number, right: &Number) -> NumberResult {
    if let (Some((a, b)), Some((c, d))) = (small_parts(left), small_parts(right)) {
        return Ok(reduce_small(a * c, b * d));
    }
    let ((a, b), (c, d)) = (big_parts(left)?, big_parts(right)?);
    multiply_reduced(&a, &b, &c, &d)
}

pub(super) fn ratio(left: &Number, right: &Number) -> NumberResult {
    if let Number::Int(0) = right {
        return Err(NumberError::DivisionByZero);
    }
    if let (Some((a, b)), Some((c, d))) = (small_parts(left), small_parts(right)) {
        return Ok(reduce_small(a * d * c.signum(), b * c.abs()));
    }
    let ((a, b), (c, d)) = (big_parts(left)?, big_parts(right)?);
    multiply_reduced(&a, &b, &d, &c)
}

pub(super) fn compare(left: &Number, right: &Number) -> NumberResult<Ordering> {
    if let (Some((a, b)), Some((c, d))) = (small_parts(left), small_parts(right)) {
        return Ok((a * d).cmp(&(c * b)));
    }
    let ((a, b), (c, d)) = (big_parts(left)?, big_parts(right)?);
    Ok(long::signed_product(&a, &d)?.cmp(&long::signed_product(&c, &b)?))
}

/// The numerator and denominator, if both fit an `i64`.
fn small_parts(number: &Number) -> Option<(i128, i128)> {
    match number {
        Number::Int(value) => Some((i128::from(*value), 1)),
        Number::Fraction(value) => Some((value.numer().to_i64()?.into(), value.denom().to_i64()?.into())),
        _ => None,
    }
}

/// The numerator and denominator of an exact number.
pub(super) fn big_parts(number: &Number) -> NumberResult<(Cow<'_, BigInt>, Cow<'_, BigInt>)> {
    match number {
        Number::Fraction(value) => Ok((Cow::Borrowed(value.numer()), Cow::Borrowed(value.denom()))),
        _ => Ok((number.to_big().ok_or(NumberError::NotInteger)?, Cow::Owned(BigInt::one()))),
    }
}

/// Normalises a quotient whose denominator is positive.
fn reduce_small(numerator: i128, denominator: i128) -> Number {
    let (numerator, denominator) = match (i64::try_from(numerator), i64::try_from(denominator)) {
        // Division in 64 bits is one instruction; in 128 it is a library call.
        (Ok(numerator), Ok(denominator)) => {
            let common = denominator.gcd(&(numerator % denominator));
            (i128::from(numerator / common), i128::from(denominator / common))
        }
        _ => {
            let common = denominator.gcd(&(numerator % denominator));
            (numerator / common, denominator / common)
        }
    };
    if denominator == 1 {
        return Number::from(numerator);
    }
    Number::Fraction(Box::new(BigRational::new_raw(numerator.into(), denominator.into())))
}

/// a/b ± c/d. Only a factor that b and d share can cancel from the result.
fn combine_over_common_denominator(
    left: &Number,
    right: &Number,
    combine: impl FnOnce(BigInt, BigInt) -> BigInt,
) -> NumberResult {
    let ((a, b), (c, d)) = (big_parts(left)?, big_parts(right)?);
    let shared = gcd(&b, &d)?;
    let b_alone = cancel(&b, &shared)?;
    let numerator = combine(big_product(&a, &*cancel(&d, &shared)?)?, big_product(&c, &b_alone)?);
    let common = gcd(&numerator, &shared)?;
    let denominator = big_product(&b_alone, &*cancel(&d, &common)?)?;
    from_coprime(if common.is_one() { numerator } else { long::signed_div_rem(&numerator, &common)?.0 }, denominator)
}

/// a/b * c/d, where each quotient is in lowest terms and neither b nor d is zero.
fn multiply_reduced(a: &BigInt, b: &BigInt, c: &BigInt, d: &BigInt) -> NumberResult {
    let (in_a_and_d, in_c_and_b) = (gcd(a, d)?, gcd(c, b)?);
    let numerator = cancelled_product(cancel(a, &in_a_and_d)?, cancel(c, &in_c_and_b)?)?;
    let denominator = cancelled_product(cancel(b, &in_c_and_b)?, cancel(d, &in_a_and_d)?)?;
    from_coprime(numerator, denominator)
}

/// Multiplies, reusing an operand when the other is one, as it is whenever an Integer takes part.
fn cancelled_product(left: Cow<'_, BigInt>, right: Cow<'_, BigInt>) -> NumberResult<BigInt> {
    if right.is_one() {
        Ok(left.into_owned())
    } else if left.is_one() {
        Ok(right.into_owned())
    } else {
        big_product(&left, &right)
    }
}

pub(super) fn from_coprime(numerator: BigInt, denominator: BigInt) -> NumberResult {
    let (numerator, denominator) =
        if denominator.is_negative() { (-numerator, -denominator) } else { (numerator, denominator) };
    if denominator.is_one() {
        return bounded(numerator);
    }
    check_bits(numerator.bits().max(denominator.bits()))?;
    Ok(Number::Fraction(Box::new(BigRational::new_raw(numerator, denominator))))
}

fn cancel<'a>(value: &'a BigInt, factor: &BigInt) -> NumberResult<Cow<'a, BigInt>> {
    Ok(if factor.is_one() { Cow::Borrowed(value) } else { Cow::Owned(long::signed_div_rem(value, factor)?.0) })
}
