//! Integer arithmetic and the Integer-only operations.
//!
//! A small operand is handed to `num-bigint` as a scalar, which takes one pass
//! over the big operand's digits and builds no second big number.

use num_bigint::{BigInt, BigUint};
use num_traits::Signed;

use super::Number::{Big, Int};
use super::{MAX_INTEGER_BITS, Number, NumberError, NumberResult, effort, long};

pub(super) fn sum(left: &Number, right: &Number) -> NumberResult {
    match (left, right) {
        (Int(a), Int(b)) => Ok(Number::from(i128::from(*a) + i128::from(*b))),
        (Big(big), Int(small)) | (Int(small), Big(big)) => bounded(big + *small),
        (Big(a), Big(b)) => bounded(a + b),
        _ => Err(NumberError::NotInteger),
    }
}

pub(super) fn difference(left: &Number, right: &Number) -> NumberResult {
    match (left, right) {
        (Int(a), Int(b)) => Ok(Number::from(i128::from(*a) - i128::from(*b))),
        (Big(a), Int(b)) => bounded(a - *b),
        (Int(a), Big(b)) => bounded(*a - b),
        (Big(a), Big(b)) => bounded(a - b),
        _ => Err(NumberError::NotInteger),
    }
}

pub(super) fn product(left: &Number, right: &Number) -> NumberResult {
    match (left, right) {
        (Int(a), Int(b)) => Ok(Number::from(i128::from(*a) * i128::from(*b))),
        (Big(_), Int(0)) | (Int(0), Big(_)) => Ok(Int(0)),
        (Big(big), Int(small)) | (Int(small), Big(big)) => {
            check_bits(big.bits() + u64::from(small.unsigned_abs().ilog2()))?;
            bounded(big * *small)
        }
        (Big(a), Big(b)) => bounded(big_product(a, b)?),
        _ => Err(NumberError::NotInteger),
    }
}

impl Number {
    /// `div`: the quotient truncated toward zero.
    pub fn quotient(&self, divisor: &Number) -> NumberResult {
        match (self, divisor) {
            (Int(_) | Big(_), Int(0)) => Err(NumberError::DivisionByZero),
            (Int(a), Int(-1)) => Ok(Number::from(-i128::from(*a))),
            (Int(a), Int(b)) => Ok(Int(a / b)),
            (Big(a), Int(b)) => Ok(Number::from(a / *b)),
            _ => self.divide_big(divisor).and_then(|(quotient, _)| bounded(quotient)),
        }
    }

    /// `mod` and `%`: the remainder, with the sign of the dividend.
    pub fn remainder(&self, divisor: &Number) -> NumberResult {
        match (self, divisor) {
            (Int(_) | Big(_), Int(0)) => Err(NumberError::DivisionByZero),
            (Int(a), Int(b)) => Ok(Int(a.wrapping_rem(*b))),
            (Big(a), Int(b)) => {
                // Below the divisor's magnitude, so below 2^63.
                let magnitude = small_remainder(a.magnitude(), b.unsigned_abs()) as i64;
                Ok(Int(if a.is_negative() { -magnitude } else { magnitude }))
            }
            _ => self.divide_big(divisor).and_then(|(_, rest)| bounded(rest)),
        }
    }

    /// `&`. Every bit operation sees an Integer as an endless two's-complement string.
    pub fn bit_and(&self, other: &Number) -> NumberResult {
        match (self, other) {
            (Int(a), Int(b)) => Ok(Int(a & b)),
            // Masking by hand is how scripts get wrapping arithmetic.
            (Big(big), Int(mask @ 0..)) | (Int(mask @ 0..), Big(big)) => Ok(Int(low_word(big) & mask)),
            _ => self.combine_big(other, |a, b| a & b),
        }
    }

    /// `|`.
    pub fn bit_or(&self, other: &Number) -> NumberResult {
        match (self, other) {
            (Int(a), Int(b)) => Ok(Int(a | b)),
            _ => self.combine_big(other, |a, b| a | b),
        }
    }

    /// Infix `~`.
    pub fn bit_xor(&self, other: &Number) -> NumberResult {
        match (self, other) {
            (Int(a), Int(b)) => Ok(Int(a ^ b)),
            _ => self.combine_big(other, |a, b| a ^ b),
        }
    }

    /// Prefix `~`.
    pub fn bit_not(&self) -> NumberResult {
        match self {
            Int(value) => Ok(Int(!value)),
            Big(value) => bounded(!value),
            _ => Err(NumberError::NotInteger),
        }
    }

    /// `<<`, which never drops a bit.
    pub fn shift_left(&self, count: &Number) -> NumberResult {
        match (self, shift_count(self, count)?) {
            (Int(0), _) => Ok(Int(0)),
            (Int(value), count @ ..=64) => Ok(Number::from(i128::from(*value) << count)),
            (_, count) => {
                let value = self.to_big().ok_or(NumberError::NotInteger)?;
                check_bits(value.bits().saturating_add(count))?;
                effort::spend_on_digits(count / 64)?;
                Ok(Number::from(&*value << count))
            }
        }
    }

    /// Rounds toward negative infinity, so a long shift leaves 0 or -1.
    pub fn shift_right(&self, count: &Number) -> NumberResult {
        match (self, shift_count(self, count)?) {
            (Int(value), count) => Ok(Int(value >> count.min(63))),
            (Big(value), count) => Ok(Number::from(value >> count.min(value.bits()))),
            _ => Err(NumberError::NotInteger),
        }
    }

    fn divide_big(&self, divisor: &Number) -> NumberResult<(BigInt, BigInt)> {
        let (dividend, divisor) = self.to_big().zip(divisor.to_big()).ok_or(NumberError::NotInteger)?;
        long::signed_div_rem(&dividend, &divisor)
    }

    fn combine_big(&self, other: &Number, operation: impl FnOnce(&BigInt, &BigInt) -> BigInt) -> NumberResult {
        let (left, right) = self.to_big().zip(other.to_big()).ok_or(NumberError::NotInteger)?;
        bounded(operation(&left, &right))
    }
}

/// Checks both operands of a shift. A big count saturates, which is as good as endless.
fn shift_count(shifted: &Number, count: &Number) -> NumberResult<u64> {
    match (shifted, count) {
        (Int(_) | Big(_), Int(count)) => u64::try_from(*count).map_err(|_| NumberError::NegativeShift),
        (Int(_) | Big(_), Big(count)) if count.is_negative() => Err(NumberError::NegativeShift),
        (Int(_) | Big(_), Big(_)) => Ok(u64::MAX),
        _ => Err(NumberError::NotInteger),
    }
}

/// The lowest 64 bits in two's complement.
fn low_word(value: &BigInt) -> i64 {
    let low = value.iter_u64_digits().next().unwrap_or(0) as i64;
    if value.is_negative() { low.wrapping_neg() } else { low }
}

/// `dividend % divisor` without the quotient that `num-bigint` would allocate. The divisor is not zero.
pub(super) fn small_remainder(dividend: &BigUint, divisor: u64) -> u64 {
    let step = |rest: u64, digit: u64| ((u128::from(rest) << 64 | u128::from(digit)) % u128::from(divisor)) as u64;
    dividend.iter_u64_digits().rev().fold(0, step)
}

/// Multiplies, unless the operands' lengths already show that the product is too large.
pub(super) fn big_product(left: &BigInt, right: &BigInt) -> NumberResult<BigInt> {
    check_bits((left.bits() + right.bits()).saturating_sub(1))?;
    long::signed_product(left, right)
}

/// Normalises a result, which a last carry may have taken past the limit, and pays for the pass that wrote it.
pub(super) fn bounded(value: BigInt) -> NumberResult {
    check_bits(value.bits())?;
    effort::spend_on_digits(value.bits() / 64)?;
    Ok(Number::from(value))
}

pub(super) fn check_bits(bits: u64) -> NumberResult<()> {
    if bits > MAX_INTEGER_BITS { Err(NumberError::TooLarge) } else { Ok(()) }
}
