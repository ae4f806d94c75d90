//! Greatest common divisors of big Integers, by Euclid's algorithm with Lehmer's shortcut.
//!
//! `num-bigint`'s own is binary, which is quadratic even against a one-digit operand.

use std::borrow::Cow;

use num_bigint::{BigInt, BigUint};
use num_integer::Integer;
use num_traits::{One, ToPrimitive, Zero};

use super::integer::small_remainder;
use super::{NumberResult, effort, long};

pub(super) fn gcd(left: &BigInt, right: &BigInt) -> NumberResult<BigInt> {
    let (left, right) = (left.magnitude(), right.magnitude());
    let (mut larger, mut smaller) = (Cow::Borrowed(left.max(right)), Cow::Borrowed(left.min(right)));
    while !smaller.is_zero() {
        effort::spend_on_digits(larger.bits() / 8)?;
        match smaller.to_u64() {
            Some(1) => return Ok(BigInt::one()),
            Some(word) => return Ok(word.gcd(&small_remainder(&larger, word)).into()),
            None => {}
        }
        (larger, smaller) = match leading_steps(&larger, &smaller) {
            Some(rows) => rows.map(|row| Cow::Owned(combination(row, &larger, &smaller))).into(),
            None => {
                let (_, rest) = long::div_rem(&larger, &smaller)?;
                (smaller, Cow::Owned(rest))
            }
        };
    }
    Ok(larger.into_owned().into())
}

/// The matrix of as many of Euclid's steps as the leading bits decide, if they decide any. Both operands pass 64 bits.
fn leading_steps(larger: &BigUint, smaller: &BigUint) -> Option<[[i64; 2]; 2]> {
    const LEADING_BITS: u64 = 62;
    let leading = |value: &BigUint| (value >> (larger.bits() - LEADING_BITS)).to_i64();
    let (mut x, mut y) = (leading(larger)?, leading(smaller)?);
    let [[mut a, mut b], [mut c, mut d]] = [[1, 0], [0, 1]];
    // The true quotient lies between these two.
    while let Some(quotient) = (x + a).checked_div(y + c)
        && (x + b).checked_div(y + d) == Some(quotient)
    {
        (a, b, c, d) = (c, d, a - quotient * c, b - quotient * d);
        (x, y) = (y, x - quotient * y);
    }
    (b != 0).then_some([[a, b], [c, d]])
}

/// The factors of a row have opposite signs, and the result is never negative.
fn combination([a, b]: [i64; 2], larger: &BigUint, smaller: &BigUint) -> BigUint {
    let (first, second) = (larger * a.unsigned_abs(), smaller * b.unsigned_abs());
    if a > b { first - second } else { second - first }
}
