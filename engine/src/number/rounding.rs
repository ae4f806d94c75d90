//! Between exact values and Floats.
//!
//! Every conversion narrows its input to a wide mantissa whose lowest bit is
//! *sticky*: set if anything nonzero was dropped. That is enough for
//! `round_scaled` to round just once, into the subnormals too.
//!
//! `BigInt::to_f64` is not used: it overlooks some of the bits it drops, and so
//! takes a value just above a tie for the tie itself.

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive, Zero};

use super::{effort, long};

/// The bits of precision in a Float.
pub(super) const PRECISION: u64 = f64::MANTISSA_DIGITS as u64;
/// The smallest subnormal is two to this power.
pub(super) const LEAST_EXPONENT: i64 = -1074;
/// Every finite Float is below two to this power.
pub(super) const OVERFLOW_EXPONENT: i64 = f64::MAX_EXP as i64;

/// The `i64` that a Float equals, if there is one.
pub(super) fn exact_int(value: f64) -> Option<i64> {
    let truncated = value as i64;
    // The cast saturates, and `i64::MAX` rounds back up to 2^63.
    (truncated as f64 == value && truncated != i64::MAX).then_some(truncated)
}

/// Splits a finite Float into `mantissa * 2^exponent`.
pub(super) fn decompose(value: f64) -> (i64, i64) {
    let implicit_bit = 1 << (PRECISION - 1);
    let bits = value.abs().to_bits() as i64;
    let (fraction, biased_exponent) = (bits % implicit_bit, bits / implicit_bit);
    let mantissa = if biased_exponent == 0 { fraction } else { fraction + implicit_bit };
    (if value < 0.0 { -mantissa } else { mantissa }, LEAST_EXPONENT + (biased_exponent - 1).max(0))
}

pub(super) fn round_integer(value: &BigInt) -> f64 {
    let mut digits = value.iter_u64_digits().rev();
    let top = digits.by_ref().take(2).fold(0, |high: u128, digit| high << 64 | u128::from(digit));
    let exponent = digits.len() as i64 * 64;
    let sticky = digits.any(|digit| digit != 0);
    round_scaled(value.is_negative(), top | u128::from(sticky), exponent)
}

/// The Float nearest to `numerator / denominator * 2^exponent`. The denominator is positive.
pub(super) fn round_ratio(numerator: &BigInt, denominator: &BigInt, exponent: i64) -> f64 {
    if exponent == 0 && numerator.bits().max(denominator.bits()) <= PRECISION {
        return round_integer(numerator) / round_integer(denominator);
    }
    // Scaled like this, the quotient has 63 or 64 bits.
    let scale = denominator.bits() as i64 - numerator.bits() as i64 + 63;
    let (quotient, rest) = effort::unpaid(|| match scale >= 0 {
        true => long::div_rem(&(numerator.magnitude() << scale), denominator.magnitude()),
        false => long::div_rem(numerator.magnitude(), &(denominator.magnitude() << -scale)),
    });
    let mantissa = quotient.to_u128().expect("the quotient was scaled to 64 bits");
    round_scaled(numerator.is_negative(), mantissa | u128::from(!rest.is_zero()), exponent - scale)
}

/// The Float nearest to `±mantissa * 2^exponent`, ties to even.
pub(super) fn round_scaled(negative: bool, mantissa: u128, exponent: i64) -> f64 {
    let magnitude = round_magnitude(mantissa, exponent);
    if negative { -magnitude } else { magnitude }
}

fn round_magnitude(mantissa: u128, exponent: i64) -> f64 {
    let width = i64::from(u128::BITS - mantissa.leading_zeros());
    let top = exponent + width;
    if mantissa == 0 || top < LEAST_EXPONENT {
        return 0.0;
    }
    if top > OVERFLOW_EXPONENT {
        return f64::INFINITY;
    }
    let last_place = (top - PRECISION as i64).max(LEAST_EXPONENT);
    let kept_width = (top - last_place) as u32;
    let aligned = mantissa << mantissa.leading_zeros();
    let kept = aligned.unbounded_shr(u128::BITS - kept_width) as u64;
    let (dropped, half) = (aligned << kept_width, 1 << (u128::BITS - 1));
    let round_up = dropped > half || (dropped == half && kept % 2 == 1);
    // Adding lets the implicit bit, and any carry from rounding, spill into the exponent field.
    let exponent_field = ((last_place - LEAST_EXPONENT) as u64) << (PRECISION - 1);
    f64::from_bits(exponent_field + kept + u64::from(round_up))
}
