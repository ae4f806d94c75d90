//! Integers of any size from their digits.

use num_bigint::{BigInt, BigUint, Sign};

use super::integer::check_bits;
use super::{Number, NumberResult, effort, long};

impl Number {
    /// The Integer that `digits` spell. There must be at least one, and each must be valid in `radix`.
    pub fn from_digits(is_negative: bool, digits: &str, radix: u32) -> NumberResult {
        let significant = digits.trim_start_matches('0');
        if significant.is_empty() {
            return Ok(Number::Int(0));
        }
        check_bits((significant.len() as f64 * f64::from(radix).log2()) as u64)?;
        let sign = if is_negative { Sign::Minus } else { Sign::Plus };
        Ok(Number::from(BigInt::from_biguint(sign, magnitude(significant.as_bytes(), radix)?)))
    }
}

/// Halving keeps a very long run of digits from taking quadratic time.
fn magnitude(digits: &[u8], radix: u32) -> NumberResult<BigUint> {
    const MOST_AT_ONCE: usize = 4096;
    if digits.len() <= MOST_AT_ONCE || radix.is_power_of_two() {
        effort::spend_on_digits(8 * digits.len() as u64)?;
        return Ok(BigUint::parse_bytes(digits, radix).expect("the digits were checked"));
    }
    let (high, low) = digits.split_at(digits.len() / 2);
    let scale = long::power(&radix.into(), low.len() as u64)?;
    Ok(long::product(&magnitude(high, radix)?, &scale)? + magnitude(low, radix)?)
}
