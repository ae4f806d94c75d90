//! Divisors, powers and factorials of Integers.
//!
//! A power or a factorial can be vastly larger than its operands, so each can tell its size before any work is done.

use std::f64::consts::E;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed};

use super::Number::{Big, Int};
use super::integer::{bounded, check_bits};
use super::{Number, NumberError, NumberResult, effort, gcd, long};

impl Number {
    /// The greatest common divisor, which is never negative.
    pub fn gcd(&self, other: &Number) -> NumberResult {
        if let (Int(a), Int(b)) = (self, other) {
            return Ok(Number::from(i128::from(a.unsigned_abs().gcd(&b.unsigned_abs()))));
        }
        let (left, right) = self.to_big().zip(other.to_big()).ok_or(NumberError::NotInteger)?;
        Ok(Number::from(gcd::gcd(&left, &right)?))
    }

    /// The least common multiple, which is never negative.
    pub fn lcm(&self, other: &Number) -> NumberResult {
        match self.gcd(other)? {
            Int(0) => Ok(Int(0)),
            common => Ok(self.quotient(&common)?.times(other)?.magnitude()),
        }
    }

    /// About how many bits [`Number::power`] would answer.
    pub fn power_bits(&self, exponent: u64) -> u64 {
        let logarithm = match self {
            Int(base) => (base.unsigned_abs().max(1) as f64).log2(),
            Big(base) => base.bits() as f64,
            _ => 0.0,
        };
        (logarithm * exponent as f64) as u64
    }

    /// This Integer, multiplied by itself `exponent` times.
    pub fn power(&self, exponent: u64) -> NumberResult {
        if let (Int(base), Ok(exponent)) = (self, u32::try_from(exponent))
            && let Some(small) = base.checked_pow(exponent)
        {
            return Ok(Int(small));
        }
        check_bits(self.power_bits(exponent))?;
        let base = self.to_big().ok_or(NumberError::NotInteger)?;
        // Factors of two cost only a shift.
        let twos = base.trailing_zeros().unwrap_or(0);
        let magnitude = BigInt::from(long::power(&(base.magnitude() >> twos), exponent)? << (twos * exponent));
        bounded(if base.is_negative() && exponent.is_odd() { -magnitude } else { magnitude })
    }

    /// A power, reduced to the range from 0 below `modulus`. That must be positive, and `exponent` not negative.
    pub fn power_modulo(&self, exponent: &Number, modulus: &Number) -> NumberResult {
        if let (&Int(base), &Int(exponent), &Int(modulus)) = (self, exponent, modulus) {
            let times = |a: u64, b: u64| (u128::from(a) * u128::from(b) % modulus as u128) as u64;
            let base = base.rem_euclid(modulus) as u64;
            let bits = (0..i64::BITS - exponent.leading_zeros()).rev().map(|place| exponent >> place & 1 == 1);
            let power = bits.fold(times(1, 1), |power, is_set| match times(power, power) {
                square if is_set => times(square, base),
                square => square,
            });
            return Ok(Int(power as i64));
        }
        match (self.to_big(), exponent.to_big(), modulus.to_big()) {
            (Some(base), Some(exponent), Some(modulus)) => {
                let power =
                    BigInt::from(long::power_modulo(base.magnitude(), exponent.magnitude(), modulus.magnitude())?);
                let is_negative = base.is_negative() && exponent.is_odd() && power.is_positive();
                Ok(Number::from(if is_negative { &*modulus - power } else { power }))
            }
            _ => Err(NumberError::NotInteger),
        }
    }

    /// About how many bits [`Number::factorial`] would answer, by Stirling's formula.
    pub fn factorial_bits(n: u64) -> u64 {
        (n as f64 * (n as f64 / E).log2()) as u64
    }

    /// The product of the Integers from 1 to `n`.
    pub fn factorial(n: u64) -> NumberResult {
        const MOST_SMALL: u64 = 20;
        if n <= MOST_SMALL {
            return Ok(Int((1..=n as i64).product()));
        }
        check_bits(Number::factorial_bits(n))?;
        bounded(product_of_span(1, n + 1)?)
    }

    /// Whether this is a real below zero.
    pub fn is_negative(&self) -> bool {
        match self {
            Int(value) => *value < 0,
            Big(value) => value.is_negative(),
            Number::Float(value) => *value < 0.0,
            Number::Fraction(value) => value.numer().is_negative(),
            Number::Complex(_) => false,
        }
    }

    /// An exact number without its sign.
    pub(super) fn magnitude(self) -> Number {
        if self.is_negative() { self.negated() } else { self }
    }
}

/// Halving keeps the operands of each multiplication alike in size, which is when it is quickest.
fn product_of_span(from: u64, to: u64) -> NumberResult<BigInt> {
    const MOST_AT_ONCE: u64 = 32;
    if to - from <= MOST_AT_ONCE {
        effort::spend(to - from)?;
        return Ok((from..to).fold(BigInt::one(), |product, factor| product * factor));
    }
    let middle = from.midpoint(to);
    long::signed_product(&product_of_span(from, middle)?, &product_of_span(middle, to)?)
}
