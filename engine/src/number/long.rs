//! Arithmetic that takes more than linear time, cut into pieces that can be paid for.
//!
//! `num-bigint` does each piece, and all of anything that takes about a millisecond. It cannot be stopped, so larger
//! operands are split here, by the same methods that it would use. Each recursion at least nearly halves its operands.

use std::fmt::Write;

use num_bigint::{BigInt, BigUint};
use num_integer::Integer;
use num_traits::{One, Pow, Zero};

use super::NumberResult;
use super::effort::{reserve_digits, spend, spend_on_digits};

/// Two operands are taken at once if the product of their lengths, in 64-bit digits, is at most this.
const MOST_AT_ONCE: u64 = if cfg!(test) { 1 << 8 } else { 1 << 24 };
/// How many decimal digits are written at once.
const DECIMALS_AT_ONCE: usize = 16 * MOST_AT_ONCE.isqrt() as usize;

fn length(value: &BigUint) -> u64 {
    value.bits().div_ceil(64)
}

/// Pays for a product or a quotient, which is quadratic only up to 32 digits.
fn pay(left: u64, right: u64) -> NumberResult<()> {
    let (short, long) = (left.min(right), left.max(right));
    spend_on_digits(long * if short <= 32 { short } else { (32 * short).isqrt() })
}

/// `count` digits, from digit `first` up.
fn part(value: &BigUint, first: u64, count: u64) -> BigUint {
    BigUint::new(value.iter_u32_digits().skip(2 * first as usize).take(2 * count as usize).collect())
}

pub fn product(left: &BigUint, right: &BigUint) -> NumberResult<BigUint> {
    let (short, long) = if left.bits() <= right.bits() { (left, right) } else { (right, left) };
    let (short_length, long_length) = (length(short), length(long));
    if short_length * long_length <= MOST_AT_ONCE {
        pay(short_length, long_length)?;
        return Ok(left * right);
    }
    reserve_digits(3 * (short_length + long_length))?;
    if long_length < 2 * short_length {
        return toom_3(short, long, long_length.div_ceil(3));
    }
    let half = long_length.div_ceil(2);
    Ok((product(short, &part(long, half, half))? << (64 * half)) + product(short, &part(long, 0, half))?)
}

pub fn signed_product(left: &BigInt, right: &BigInt) -> NumberResult<BigInt> {
    Ok(BigInt::from_biguint(left.sign() * right.sign(), product(left.magnitude(), right.magnitude())?))
}

/// Sees each operand as a quadratic in 2^(64 `third`), and finds their product from its values at five points.
fn toom_3(left: &BigUint, right: &BigUint, third: u64) -> NumberResult<BigUint> {
    let operands = [left, right].map(|value| [0, 1, 2].map(|index| BigInt::from(part(value, index * third, third))));
    let at = |value: fn(&[BigInt; 3]) -> BigInt| signed_product(&value(&operands[0]), &value(&operands[1]));
    let (constant, leading) = (at(|[c, _, _]| c.clone())?, at(|[_, _, a]| a.clone())?);
    let (at_one, at_minus_one) = (at(|[c, b, a]| a + b + c)?, at(|[c, b, a]| a - b + c)?);
    let at_minus_two = at(|[c, b, a]| (((a << 1u8) - b) << 1u8) + c)?;
    drop(operands);

    let odd = (&at_one - &at_minus_one) >> 1u8;
    let even = at_minus_one - &constant;
    let cubic = ((&even - (at_minus_two - at_one) / 3u8) >> 1u8) + (&leading << 1u8);
    let (square, linear) = (even + &odd - &leading, odd - &cubic);
    let sum = [cubic, square, linear, constant].into_iter().fold(leading, |sum, next| (sum << (64 * third)) + next);
    Ok(sum.into_parts().1)
}

/// The divisor is not zero.
pub fn div_rem(dividend: &BigUint, divisor: &BigUint) -> NumberResult<(BigUint, BigUint)> {
    let quotient_length = (length(dividend) + 1).saturating_sub(length(divisor));
    if dividend < divisor || length(dividend) * length(divisor) <= 2 * MOST_AT_ONCE {
        pay(2 * quotient_length, length(divisor))?;
        return Ok(dividend.div_rem(divisor));
    }
    reserve_digits(2 * length(dividend))?;
    spend_on_digits(length(dividend))?;
    if length(divisor) > quotient_length + 2 {
        // The divisor's lower digits can make the quotient at most one less.
        let dropped = 64 * (length(divisor) - quotient_length - 2);
        let (guess, _) = div_rem(&(dividend >> dropped), &(divisor >> dropped))?;
        let multiple = product(&guess, divisor)?;
        return Ok(match multiple <= *dividend {
            true => (guess, dividend - multiple),
            false => (guess - 1u8, dividend + divisor - multiple),
        });
    }
    let half = quotient_length / 2;
    let (high, rest) = div_rem(&(dividend >> (64 * half)), divisor)?;
    let (low, rest) = div_rem(&((rest << (64 * half)) + part(dividend, 0, half)), divisor)?;
    Ok(((high << (64 * half)) + low, rest))
}

/// Truncates toward zero. The divisor is not zero.
pub fn signed_div_rem(dividend: &BigInt, divisor: &BigInt) -> NumberResult<(BigInt, BigInt)> {
    let (quotient, rest) = div_rem(dividend.magnitude(), divisor.magnitude())?;
    Ok((BigInt::from_biguint(dividend.sign() * divisor.sign(), quotient), BigInt::from_biguint(dividend.sign(), rest)))
}

pub fn power(base: &BigUint, exponent: u64) -> NumberResult<BigUint> {
    let half_length = base.bits().saturating_sub(1).saturating_mul(exponent) / 128;
    if exponent < 2 || half_length.saturating_mul(half_length) <= MOST_AT_ONCE {
        pay(half_length, half_length)?;
        return Ok(Pow::pow(base, exponent));
    }
    let root = power(base, exponent / 2)?;
    let square = product(&root, &root)?;
    if exponent.is_even() { Ok(square) } else { product(&square, base) }
}

/// The modulus is not zero.
pub fn power_modulo(base: &BigUint, exponent: &BigUint, modulus: &BigUint) -> NumberResult<BigUint> {
    let (_, base) = div_rem(base, modulus)?;
    let work = (exponent.bits() + 1).saturating_mul((length(modulus) + 4).pow(2));
    if work <= 2 * MOST_AT_ONCE {
        spend_on_digits(2 * work)?;
        return Ok(base.modpow(exponent, modulus));
    }
    let times = |left: &BigUint, right: &BigUint| Ok(div_rem(&product(left, right)?, modulus)?.1);
    (0..exponent.bits()).rev().try_fold(BigUint::one() % modulus, |power, place| {
        spend(16)?;
        let square = times(&power, &power)?;
        if exponent.bit(place) { times(&square, &base) } else { Ok(square) }
    })
}

/// Rounded down.
pub fn square_root(square: &BigUint) -> NumberResult<BigUint> {
    if length(square).pow(2) <= MOST_AT_ONCE / 16 {
        pay(8 * length(square), length(square))?;
        return Ok(square.sqrt());
    }
    // The upper half gives a guess that is a little too large, from which Newton's method descends.
    let dropped = square.bits() / 4;
    let mut root = (square_root(&(square >> (2 * dropped)))? + 1u8) << dropped;
    loop {
        let next = (div_rem(square, &root)?.0 + &root) >> 1u8;
        if next >= root {
            return Ok(root);
        }
        root = next;
    }
}

pub fn decimal(value: &BigUint) -> NumberResult<String> {
    // Each is the square of the last, and the value is below the square of the last of all.
    let mut powers: Vec<BigUint> = Vec::new();
    let covered_bits = |powers: &[BigUint]| powers.last().map_or(3 * DECIMALS_AT_ONCE as u64, |it| 2 * (it.bits() - 1));
    while covered_bits(&powers) < value.bits() {
        reserve_digits(5 * length(value))?;
        let first = || power(&BigUint::from(10u8), DECIMALS_AT_ONCE as u64);
        powers.push(powers.last().map_or_else(first, |last| product(last, last))?);
    }
    let mut text = String::new();
    write_decimal(&mut text, value, &powers, 0)?;
    Ok(text)
}

/// Writes at least `width` digits.
fn write_decimal(text: &mut String, value: &BigUint, powers: &[BigUint], width: usize) -> NumberResult<()> {
    let Some((power, lower)) = powers.split_last() else {
        pay(4 * length(value), length(value))?;
        let digits = value.to_string();
        text.extend(std::iter::repeat_n('0', width.saturating_sub(digits.len())));
        _ = text.write_str(&digits);
        return Ok(());
    };
    let ((high, low), low_width) = (div_rem(value, power)?, DECIMALS_AT_ONCE << lower.len());
    if high.is_zero() && width == 0 {
        return write_decimal(text, &low, lower, 0);
    }
    write_decimal(text, &high, lower, width.saturating_sub(low_width))?;
    write_decimal(text, &low, lower, low_width)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Long runs of equal bits are what reach the carries and the corrections.
    fn number(random: &mut fastrand::Rng, most_digits: usize) -> BigUint {
        let mut digits = Vec::new();
        for _ in 0..random.usize(1..4) {
            let (run, kind) = (random.usize(..=2 * most_digits / 3), random.u8(..4));
            digits.extend((0..run).map(|_| [0, u32::MAX].get(kind as usize).copied().unwrap_or(random.u32(..))));
        }
        BigUint::new(digits)
    }

    #[test]
    fn the_pieces_add_up_to_what_the_library_answers() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..400 {
            let (a, b) = (number(&mut random, 200), number(&mut random, 120) + 1u8);
            assert_eq!(product(&a, &b).unwrap(), &a * &b);
            assert_eq!(div_rem(&a, &b).unwrap(), a.div_rem(&b));
            assert_eq!(div_rem(&(&a * &b + &b - 1u8), &b).unwrap(), (a.clone(), &b - 1u8));
            assert_eq!(square_root(&a).unwrap(), a.sqrt());
            assert_eq!(square_root(&(&b * &b - 1u8)).unwrap(), &b - 1u8);
            assert_eq!(decimal(&a).unwrap(), a.to_string());
            let (small, exponent) = (number(&mut random, 3), random.u32(..60));
            assert_eq!(power(&small, exponent.into()).unwrap(), Pow::pow(&small, exponent));
            let modulus = number(&mut random, 12) + 1u8;
            assert_eq!(power_modulo(&a, &small, &modulus).unwrap(), a.modpow(&small, &modulus));
        }
        let round = Pow::pow(BigUint::from(10u8), 8 * DECIMALS_AT_ONCE);
        assert_eq!(decimal(&round).unwrap(), round.to_string());
    }
}
