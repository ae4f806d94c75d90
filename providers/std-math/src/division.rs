//! Division that rounds down, so that the remainder has the divisor's sign.
//!
//! It is exact unless an operand is a Float. Then the result is a Float, and a
//! zero divisor gives NaN or an infinity, as `/` does.

use num_integer::Integer;
use num_traits::Zero;
use protos::{BigInt, Number};

use crate::size;

#[inline(always)]
pub fn quotient(a: Number, b: Number) -> Result<Number, &'static str> {
    match (a, b) {
        (Number::Int(a), Number::Int(b)) if b > 0 => Ok(Number::Int(a.div_euclid(b))),
        (a @ Number::Float(_), b) | (a, b @ Number::Float(_)) => Ok(float_quotient(a.to_f64(), b.to_f64()).into()),
        (a, b) => exact_quotient(a, b),
    }
}

#[inline(always)]
pub fn remainder(a: Number, b: Number) -> Result<Number, &'static str> {
    match (a, b) {
        (Number::Int(a), Number::Int(b)) if b > 0 => Ok(Number::Int(a.rem_euclid(b))),
        (a @ Number::Float(_), b) | (a, b @ Number::Float(_)) => Ok(float_remainder(a.to_f64(), b.to_f64()).into()),
        (a, b) => exact_remainder(a, b),
    }
}

/// Agrees with [`float_remainder`] even where `a / b` rounds up to a whole number.
fn float_quotient(a: f64, b: f64) -> f64 {
    let rest = a % b;
    if rest.is_nan() {
        return a / b;
    }
    ((a - rest) / b).round() - f64::from(needs_wrapping(rest, b))
}

fn float_remainder(a: f64, b: f64) -> f64 {
    let rest = a % b;
    if needs_wrapping(rest, b) { rest + b } else { rest.copysign(b) }
}

fn needs_wrapping(rest: f64, divisor: f64) -> bool {
    rest != 0.0 && (rest < 0.0) != (divisor < 0.0)
}

#[cold]
fn exact_quotient(a: Number, b: Number) -> Result<Number, &'static str> {
    let [a, b, _] = over_one_denominator(a, b)?;
    Ok(a.div_floor(&b).into())
}

#[cold]
fn exact_remainder(a: Number, b: Number) -> Result<Number, &'static str> {
    let [a, b, denominator] = over_one_denominator(a, b)?;
    Number::ratio(a.mod_floor(&b), denominator).ok_or("the result is too large")
}

/// Both numerators, then the denominator.
fn over_one_denominator(a: Number, b: Number) -> Result<[BigInt; 3], &'static str> {
    size::check([&a, &b])?;
    let ((a, under_a), (b, under_b)) = a.to_ratio().zip(b.to_ratio()).expect("neither is a Float");
    if b.is_zero() {
        return Err("division by zero");
    }
    Ok([a * &under_b, b * &under_a, under_a * under_b])
}
