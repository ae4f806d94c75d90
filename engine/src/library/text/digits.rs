//! The digits of a real number's magnitude, in the styles of `format`.
//!
//! Rounding is of the exact value, with ties to even, whatever the family.

use std::fmt::Write;

use num_bigint::BigUint;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{One, Zero};

use crate::number::{Number, NumberResult, long};

/// Rust's own formatting panics near a precision of 65,535, so far longer ones are worked out exactly.
const MOST_STANDARD_PRECISION: usize = 1000;
/// How many digits follow the point when a Fraction is given an exponent but no precision.
const FRACTION_PRECISION: usize = 15;

/// In base 2, 8 or 16, as `letter` says. `number` must be an Integer.
pub fn write_radix(text: &mut String, number: &Number, letter: u8) {
    fn write<T: std::fmt::Binary + std::fmt::Octal + std::fmt::LowerHex + std::fmt::UpperHex>(
        text: &mut String,
        magnitude: T,
        letter: u8,
    ) {
        _ = match letter {
            b'b' => write!(text, "{magnitude:b}"),
            b'o' => write!(text, "{magnitude:o}"),
            b'x' => write!(text, "{magnitude:x}"),
            _ => write!(text, "{magnitude:X}"),
        };
    }
    match number {
        Number::Int(int) => write(text, int.unsigned_abs(), letter),
        _ => write(text, ratio(number).0, letter),
    }
}

/// With exactly `precision` digits after the point. `number` must be finite.
pub fn write_fixed(text: &mut String, number: &Number, precision: usize) -> NumberResult<()> {
    if let Some(scaled) = small_scaled(number, precision) {
        write_with_point(text, itoa::Buffer::new().format(scaled), precision);
        return Ok(());
    }
    match number {
        Number::Float(float) if precision <= MOST_STANDARD_PRECISION => _ = write!(text, "{:.precision$}", float.abs()),
        _ => write_with_point(text, &scaled(&ratio(number), precision as i64)?, precision),
    }
    Ok(())
}

/// As `1.5e3`. With no precision, as many digits as the value needs. `number` must be finite.
pub fn write_exponent(text: &mut String, number: &Number, precision: Option<usize>, letter: u8) -> NumberResult<()> {
    let start = text.len();
    match (number, precision) {
        (Number::Float(float), None) => _ = write!(text, "{:e}", float.abs()),
        (Number::Float(float), Some(precision @ ..=MOST_STANDARD_PRECISION)) => {
            _ = write!(text, "{:.precision$e}", float.abs());
        }
        _ => {
            let (digits, exponent) = match precision {
                None if number.is_integer() => {
                    let digits = long::decimal(&ratio(number).0)?;
                    let exponent = digits.len() as i64 - 1;
                    (digits, exponent)
                }
                _ => significant(&ratio(number), precision.unwrap_or(FRACTION_PRECISION))?,
            };
            let shown = precision.map_or(digits.trim_end_matches('0').len().max(1), |_| digits.len());
            write_with_point(text, &digits[..shown], shown - 1);
            _ = write!(text, "e{exponent}");
        }
    }
    if letter == b'E' {
        text[start..].make_ascii_uppercase();
    }
    Ok(())
}

/// Writes `digits` with a point before the last `precision` of them.
fn write_with_point(text: &mut String, digits: &str, precision: usize) {
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(precision));
    text.push_str(if whole.is_empty() { "0" } else { whole });
    if precision > 0 {
        text.push('.');
        text.extend(std::iter::repeat_n('0', precision - fraction.len()));
        text.push_str(fraction);
    }
}

/// The magnitude times 10^`precision`, rounded, for the everyday cases that need no big numbers.
fn small_scaled(number: &Number, precision: usize) -> Option<u64> {
    const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    const SHIFT_OF_ONE: u64 = 1023 + FRACTION_BITS as u64;
    let scale = 10u64.checked_pow(precision.try_into().ok()?)?;
    let bits = match number {
        Number::Int(int) => return int.unsigned_abs().checked_mul(scale),
        Number::Float(0.0) => return Some(0),
        Number::Float(float) => float.abs().to_bits(),
        _ => return None,
    };
    // The Float is `mantissa / 2^shift`.
    let shift = SHIFT_OF_ONE.checked_sub(bits >> FRACTION_BITS).filter(|shift| (1..128).contains(shift))?;
    let mantissa = bits & ((1 << FRACTION_BITS) - 1) | 1 << FRACTION_BITS;
    let product = u128::from(mantissa) * u128::from(scale);
    let is_odd = product >> shift & 1;
    ((product + (1 << (shift - 1)) - 1 + is_odd) >> shift).try_into().ok()
}

/// A numerator and a denominator.
type Ratio = (BigUint, BigUint);

fn ratio(number: &Number) -> Ratio {
    let parts = |exact: &BigRational| (exact.numer().magnitude().clone(), exact.denom().magnitude().clone());
    match number {
        Number::Float(float) => parts(&BigRational::from_float(*float).expect("the Float is finite")),
        Number::Fraction(fraction) => parts(fraction),
        _ => (number.to_big().expect("the number is real").magnitude().clone(), BigUint::one()),
    }
}

/// The digits of the ratio times 10^`power`, rounded.
fn scaled((numerator, denominator): &Ratio, power: i64) -> NumberResult<String> {
    let times_ten_to = |value, power: i64| long::product(value, &long::power(&10u8.into(), power.max(0) as u64)?);
    let denominator = times_ten_to(denominator, -power)?;
    let (quotient, remainder) = long::div_rem(&times_ten_to(numerator, power)?, &denominator)?;
    let rounds_up = (remainder << 1u8) + u8::from(quotient.is_odd()) > denominator;
    long::decimal(&(quotient + u8::from(rounds_up)))
}

/// The first `precision + 1` significant digits, rounded, and the power of ten of the first.
fn significant(ratio: &Ratio, precision: usize) -> NumberResult<(String, i64)> {
    if ratio.0.is_zero() {
        return Ok(("0".repeat(precision + 1), 0));
    }
    // The search starts too low, because a guess that is too high could round up to the right count of digits.
    let bits = ratio.0.bits() as i64 - ratio.1.bits() as i64;
    let lowest = ((bits - 1) as f64 * std::f64::consts::LOG10_2).floor() as i64 - 1;
    let mut attempts = (lowest..).map(|exponent| Ok((scaled(ratio, precision as i64 - exponent)?, exponent)));
    let is_last =
        |attempt: &NumberResult<(String, _)>| !matches!(attempt, Ok((digits, _)) if digits.len() > precision + 1);
    attempts.find(is_last).expect("the digits get fewer")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(write: impl FnOnce(&mut String) -> NumberResult<()>) -> String {
        let mut text = String::new();
        write(&mut text).unwrap();
        text
    }

    #[test]
    fn floats_and_equal_fractions_round_as_in_rust() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            // Short mantissas make ties common.
            let mantissa = (random.u64(..) >> random.u32(11..64)) as f64;
            let (float, precision) = (mantissa * 2f64.powi(random.i32(-90..20)), random.usize(0..24));
            let fraction = Number::Fraction(Box::new(BigRational::from_float(float).unwrap()));
            for number in [Number::Float(float), fraction] {
                assert_eq!(written(|text| write_fixed(text, &number, precision)), format!("{float:.precision$}"));
                let with_exponent = written(|text| write_exponent(text, &number, Some(precision), b'e'));
                assert_eq!(with_exponent, format!("{float:.precision$e}"));
            }
        }
    }
}
