//! Principal square roots.
//!
//! An irrational root is first found as a Fraction with 64 good bits, and only then rounded. So nothing overflows or
//! underflows on the way, however far the operand is outside the range of Floats.

use num_bigint::BigInt;
use num_traits::One;

use super::Number::{Complex, Float, Int};
use super::rational::{big_parts, from_coprime};
use super::rounding::{PRECISION, decompose};
use super::{Number, NumberResult, long};

impl Number {
    /// The principal root. Each coordinate is exact if the operand is exact and the coordinate is rational.
    pub fn square_root(&self) -> NumberResult {
        match self {
            Float(value) if *value < 0.0 => Number::complex(Float(0.0), Float((-value).sqrt())),
            Float(value) => Ok(Float(value.sqrt())),
            Complex(parts) => match &**parts {
                (a @ Float(_), b) | (a, b @ Float(_)) => {
                    let (re, im) = inexact_complex_root(a, b)?;
                    Number::complex(Float(re), Float(im))
                }
                (a, b) => exact_complex_root(a, b),
            },
            exact if exact.is_negative() => Number::complex(Int(0), real_root(&exact.negated())?),
            exact => real_root(exact),
        }
    }
}

/// The root of an exact number that is not negative.
fn real_root(square: &Number) -> NumberResult {
    if let Int(small) = *square
        && small < 1 << PRECISION
    {
        let root = (small as f64).sqrt();
        return Ok(if (root as i64).pow(2) == small { Int(root as i64) } else { Float(root) });
    }
    rational_root(square)?.map_or_else(|| near_root(square)?.to_float().map(Float), Ok)
}

fn rational_root(square: &Number) -> NumberResult<Option<Number>> {
    let whole_root = |part: &BigInt| {
        let root = long::square_root(part.magnitude())?;
        Ok((long::product(&root, &root)? == *part.magnitude()).then(|| BigInt::from(root)))
    };
    let (numerator, denominator) = big_parts(square)?;
    let Some(below) = whole_root(&denominator)? else { return Ok(None) };
    whole_root(&numerator)?.map(|above| from_coprime(above, below)).transpose()
}

/// An exact number that agrees with the root in its first 64 bits.
fn near_root(square: &Number) -> NumberResult {
    let (numerator, denominator) = big_parts(square)?;
    let half_scale = (denominator.bits() as i64 - numerator.bits() as i64) / 2 + 66;
    let (scaled, _) =
        long::signed_div_rem(&(&*numerator << (2 * half_scale).max(0)), &(&*denominator << (-2 * half_scale).max(0)))?;
    times_power_of_two(scaled.sqrt(), -half_scale)
}

fn times_power_of_two(mantissa: BigInt, exponent: i64) -> NumberResult {
    Number::from(mantissa << exponent.max(0)).divide(&Number::from(BigInt::one() << (-exponent).max(0)))
}

fn squared_modulus(a: &Number, b: &Number) -> NumberResult {
    a.times(a)?.plus(&b.times(b)?)
}

fn exact_complex_root(a: &Number, b: &Number) -> NumberResult {
    // If the modulus is irrational, so are both coordinates.
    let (re, im) = match rational_root(&squared_modulus(a, b)?)? {
        Some(modulus) => {
            (real_root(&modulus.plus(a)?.divide(&Int(2))?)?, real_root(&modulus.minus(a)?.divide(&Int(2))?)?)
        }
        None => arranged(a.is_negative(), rounded_magnitudes(a, b)?.map(Float)),
    };
    Number::complex(re, if b.is_negative() { im.negated() } else { im })
}

/// The magnitudes of the root's coordinates, the larger first. Dividing for the smaller avoids a cancellation.
fn rounded_magnitudes(a: &Number, b: &Number) -> NumberResult<[f64; 2]> {
    let modulus = near_root(&squared_modulus(a, b)?)?;
    let larger = near_root(&modulus.plus(&a.clone().magnitude())?.divide(&Int(2))?)?;
    Ok([larger.to_float()?, b.divide(&larger.times(&Int(2))?)?.to_float()?.abs()])
}

fn arranged<T>(is_left_of_zero: bool, [larger, smaller]: [T; 2]) -> (T, T) {
    if is_left_of_zero { (smaller, larger) } else { (larger, smaller) }
}

fn inexact_complex_root(exact_a: &Number, exact_b: &Number) -> NumberResult<(f64, f64)> {
    /// Within this, nothing overflows or underflows before the last step.
    const MODERATE: std::ops::Range<f64> = 1e-150..1e150;
    let (a, b) = (finite_if_exact(exact_a)?, finite_if_exact(exact_b)?);
    Ok(match (a, b) {
        _ if b.is_infinite() => (f64::INFINITY, b),
        (f64::INFINITY, _) => (a, if b.is_nan() { b } else { 0f64.copysign(b) }),
        (f64::NEG_INFINITY, _) if b.is_nan() => (b, f64::INFINITY),
        (f64::NEG_INFINITY, _) => (0.0, f64::INFINITY.copysign(b)),
        _ if a.is_nan() || b.is_nan() => (f64::NAN, f64::NAN),
        _ if exact_a.equals(&Int(0)) && exact_b.equals(&Int(0)) => (0.0, b),
        _ => {
            let magnitudes = if matches!((exact_a, exact_b), (Float(_), Float(_))) && MODERATE.contains(&a.hypot(b)) {
                let larger = a.hypot(b).midpoint(a.abs()).sqrt();
                [larger, b.abs() / (2.0 * larger)]
            } else {
                rounded_magnitudes(&exactly(exact_a)?, &exactly(exact_b)?)?
            };
            let (re, im) = arranged(exact_a.is_negative(), magnitudes);
            (re, im.copysign(b))
        }
    })
}

/// A Float with the sign of `real`, which is infinite only if `real` is.
fn finite_if_exact(real: &Number) -> NumberResult<f64> {
    match real {
        Float(value) => Ok(*value),
        exact => Ok(exact.to_float()?.clamp(f64::MIN, f64::MAX)),
    }
}

/// A finite real as an Integer or a Fraction.
fn exactly(real: &Number) -> NumberResult {
    let Float(value) = real else { return Ok(real.clone()) };
    let (mantissa, exponent) = decompose(*value);
    times_power_of_two(mantissa.into(), exponent)
}
