//! Hashes that agree with `==` across families.
//!
//! A value is hashed as the first of these that can hold it exactly: an `i64`,
//! which is its own hash; a Float; its own family.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use foldhash::quality::RandomState;
use num_bigint::BigInt;

use super::Number;
use super::rounding::{self, LEAST_EXPONENT, OVERFLOW_EXPONENT, PRECISION};

impl Number {
    /// Anything equal to an `i64` hashes to that `i64`; other hashes differ from run to run.
    pub fn hash(&self) -> i64 {
        static SALT: LazyLock<RandomState> = LazyLock::new(RandomState::default);
        self.hash_by(&*SALT)
    }

    pub fn hash_by(&self, hasher: &impl BuildHasher) -> i64 {
        let hash_float = |value: f64| {
            let canonical = if value.is_nan() { f64::NAN } else { value };
            rounding::exact_int(value).unwrap_or_else(|| hasher.hash_one(canonical.to_bits()) as i64)
        };
        match self {
            Number::Int(value) => *value,
            Number::Float(value) => hash_float(*value),
            Number::Big(value) if integer_is_float(value) => hash_float(rounding::round_integer(value)),
            Number::Big(value) => hasher.hash_one(value) as i64,
            Number::Fraction(value) if fraction_is_float(value.numer(), value.denom()) => {
                hash_float(rounding::round_ratio(value.numer(), value.denom(), 0))
            }
            Number::Fraction(value) => hasher.hash_one((value.numer(), value.denom())) as i64,
            Number::Complex(parts) if parts.1.equals(&Number::Int(0)) => parts.0.hash_by(hasher),
            Number::Complex(parts) => hasher.hash_one((parts.0.hash_by(hasher), parts.1.hash_by(hasher))) as i64,
        }
    }
}

fn integer_is_float(value: &BigInt) -> bool {
    value.bits() <= OVERFLOW_EXPONENT.unsigned_abs() && significant_bits(value) <= PRECISION
}

fn fraction_is_float(numerator: &BigInt, denominator: &BigInt) -> bool {
    numerator.bits() <= PRECISION
        && significant_bits(denominator) == 1
        && denominator.bits() - 1 <= LEAST_EXPONENT.unsigned_abs()
}

/// The span from the highest set bit of the magnitude to the lowest.
fn significant_bits(value: &BigInt) -> u64 {
    value.bits() - value.trailing_zeros().unwrap_or(0)
}
