//! Exact arithmetic here cannot be interrupted, so it refuses operands that would keep the engine from its limits.

use protos::{BigInt, Number};

/// The most that the sizes of the two longest numerators and denominators may come to, multiplied.
const MOST_SQUARE_BITS: u64 = 1 << 34;

/// For the numbers that are about to be multiplied or divided by each other.
#[inline(always)]
pub fn check<const N: usize>(operands: [&Number; N]) -> Result<(), &'static str> {
    if operands.iter().any(|operand| matches!(operand, Number::Big(_))) {
        check_big(operands.map(Number::clone))
    } else {
        Ok(())
    }
}

/// Comparing takes a multiplication only if there is a Fraction.
#[inline(always)]
pub fn check_order(a: &Number, b: &Number) -> Result<(), &'static str> {
    let is_fraction =
        |x: &Number| matches!(x, Number::Big(_)) && x.to_ratio().is_some_and(|(_, below)| below.bits() > 1);
    if is_fraction(a) || is_fraction(b) { check([a, b]) } else { Ok(()) }
}

#[cold]
fn check_big<const N: usize>(operands: [Number; N]) -> Result<(), &'static str> {
    let parts = operands.iter().filter_map(Number::to_ratio).flat_map(<[BigInt; 2]>::from);
    let [longest, second] =
        parts.map(|part| part.bits()).fold([0; 2], |[a, b], bits| [a.max(bits), b.max(a.min(bits))]);
    if longest * second <= MOST_SQUARE_BITS {
        Ok(())
    } else {
        Err("these numbers are too long; use `div`, `mod` and `<`")
    }
}
