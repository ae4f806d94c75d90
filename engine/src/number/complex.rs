//! Arithmetic with at least one Complex operand.
//!
//! Sums, and scaling by a real, work part by part, so an exact part stays exact.
//! A real is never widened to (r, 0): the extra zero would change the sign of a
//! zero, or meet an infinity and make a NaN.
//!
//! Multiplying two Complex numbers, or dividing by one, couples the parts. One
//! Float among them makes all of them Floats, and each coordinate is then
//! computed exactly and rounded once.

use num_bigint::BigInt;
use num_traits::Zero;

use super::rounding::{decompose, round_ratio, round_scaled};
use super::{Number, NumberResult};

pub(super) fn sum(left: &Number, right: &Number) -> NumberResult {
    let ((a, b), (c, d)) = (left.parts(), right.parts());
    let imaginary = match (b, d) {
        (Some(b), Some(d)) => b.plus(d)?,
        (Some(_), None) => left.imaginary(),
        (None, _) => right.imaginary(),
    };
    Number::complex(a.plus(c)?, imaginary)
}

pub(super) fn difference(left: &Number, right: &Number) -> NumberResult {
    let ((a, b), (c, d)) = (left.parts(), right.parts());
    let imaginary = match (b, d) {
        (Some(b), Some(d)) => b.minus(d)?,
        (None, Some(d)) => d.negated(),
        (_, None) => left.imaginary(),
    };
    Number::complex(a.minus(c)?, imaginary)
}

pub(super) fn product(left: &Number, right: &Number) -> NumberResult {
    match (left.parts(), right.parts()) {
        ((a, Some(b)), (c, Some(d))) if any_float(&[a, b, c, d]) => {
            from_floats(float_product(a.to_float()?, b.to_float()?, c.to_float()?, d.to_float()?))
        }
        ((a, Some(b)), (c, Some(d))) => {
            Number::complex(a.times(c)?.minus(&b.times(d)?)?, a.times(d)?.plus(&b.times(c)?)?)
        }
        ((a, Some(b)), (r, None)) | ((r, None), (a, Some(b))) => Number::complex(a.times(r)?, b.times(r)?),
        ((a, None), (c, None)) => a.times(c),
    }
}

pub(super) fn ratio(left: &Number, right: &Number) -> NumberResult {
    let zero = Number::Int(0);
    match (left.parts(), right.parts()) {
        ((a, b), (c, Some(d))) if any_float(&[a, b.unwrap_or(&zero), c, d]) => {
            let b = b.map(Number::to_float).transpose()?;
            from_floats(float_ratio(a.to_float()?, b, c.to_float()?, d.to_float()?))
        }
        ((a, b), (c, Some(d))) => {
            let b = b.unwrap_or(&zero);
            let norm = c.times(c)?.plus(&d.times(d)?)?;
            let (re, im) = (a.times(c)?.plus(&b.times(d)?)?, b.times(c)?.minus(&a.times(d)?)?);
            Number::complex(re.divide(&norm)?, im.divide(&norm)?)
        }
        ((a, Some(b)), (Number::Int(0), None)) if any_float(&[a, b]) => {
            from_floats([a.to_float()? / 0.0, b.to_float()? / 0.0])
        }
        ((a, Some(b)), (r, None)) => Number::complex(a.divide(r)?, b.divide(r)?),
        ((a, None), (c, None)) => a.divide(c),
    }
}

fn any_float(parts: &[&Number]) -> bool {
    parts.iter().any(|part| matches!(part, Number::Float(_)))
}

fn from_floats([re, im]: [f64; 2]) -> NumberResult {
    Number::complex(Number::Float(re), Number::Float(im))
}

/// (a, b) * (c, d). Every part appears in both coordinates, so a NaN reaches both.
fn float_product(a: f64, b: f64, c: f64, d: f64) -> [f64; 2] {
    let coordinates = [Products([(a, c), (-b, d)]), Products([(a, d), (b, c)])];
    let finite = [a, b, c, d].iter().all(|part| part.is_finite());
    coordinates.map(|sum| if finite { sum.rounded() } else { sum.of_unbounded_terms() })
}

/// (a, b) / (c, d), where a real dividend has no b.
fn float_ratio(a: f64, b: Option<f64>, c: f64, d: f64) -> [f64; 2] {
    if a.is_nan() || b.is_some_and(f64::is_nan) || c.is_nan() || d.is_nan() {
        return [f64::NAN; 2];
    }
    if c == 0.0 && d == 0.0 {
        let infinity = f64::INFINITY.copysign(c);
        return [infinity * a, infinity * b.unwrap_or(f64::NAN)];
    }
    match (a.is_infinite() || b.is_some_and(f64::is_infinite), c.is_infinite() || d.is_infinite()) {
        (false, false) => numerators(a, b, c, d).map(|sum| sum.rounded_over(Products([(c, c), (d, d)]))),
        (true, true) => [f64::NAN; 2],
        // With factors of ±1 and ±0, plain IEEE arithmetic gets a sum's sign right.
        (true, false) => numerators(direction(a), b.map(direction), c, d).map(|sum| sum.ieee() * f64::INFINITY),
        (false, true) => numerators(a, b, direction(c), direction(d)).map(|sum| 0.0_f64.copysign(sum.ieee())),
    }
}

/// ac + bd and bc - ad.
fn numerators(a: f64, b: Option<f64>, c: f64, d: f64) -> [Products; 2] {
    // Negative zero is the one addend that changes nothing.
    let times_b = |factor| b.map_or((-0.0, 1.0), |b| (b, factor));
    [Products([(a, c), times_b(d)]), Products([times_b(c), (-a, d)])]
}

/// ±1 for an infinity and ±0 for anything else.
fn direction(part: f64) -> f64 {
    f64::from(part.is_infinite()).copysign(part)
}

/// The sum of two products, not yet evaluated.
#[derive(Clone, Copy)]
struct Products([(f64, f64); 2]);

impl Products {
    fn ieee(self) -> f64 {
        let [(a, b), (c, d)] = self.0;
        a * b + c * d
    }

    /// The sum when some factor is not finite. A finite product cannot matter, however large.
    fn of_unbounded_terms(self) -> f64 {
        self.0.iter().filter(|(x, y)| !(x.is_finite() && y.is_finite())).map(|(x, y)| x * y).sum()
    }

    /// The sign for a sum that is exactly zero: negative only if both terms are.
    fn signed_zero(self) -> f64 {
        if self.0.iter().all(|(x, y)| x.is_sign_negative() != y.is_sign_negative()) { -0.0 } else { 0.0 }
    }

    /// Each product of finite factors as `mantissa * 2^exponent`, in at most 106 bits.
    fn exact_terms(self) -> [(i128, i64); 2] {
        self.0.map(|(x, y)| {
            let ((x_mantissa, x_exponent), (y_mantissa, y_exponent)) = (decompose(x), decompose(y));
            (i128::from(x_mantissa) * i128::from(y_mantissa), x_exponent + y_exponent)
        })
    }

    /// The sum, rounded once, without allocating.
    fn rounded(self) -> f64 {
        // The larger term is aligned to fill this many bits. The smaller then loses bits only
        // if it is too small to cancel much, and a sticky bit can stand for them.
        const WIDTH: i64 = 126;
        let terms = self.exact_terms();
        let top = |&(mantissa, exponent): &(i128, i64)| {
            mantissa.unsigned_abs().checked_ilog2().map(|highest| exponent + i64::from(highest) + 1)
        };
        let unit = terms.iter().filter_map(top).max().unwrap_or(0) - WIDTH;
        let align = |(mantissa, exponent): (i128, i64)| {
            if exponent >= unit {
                return mantissa.unbounded_shl((exponent - unit) as u32);
            }
            let lost = (unit - exponent).min(WIDTH) as u32;
            mantissa >> lost | i128::from(mantissa.trailing_zeros() < lost)
        };
        match align(terms[0]) + align(terms[1]) {
            0 => self.signed_zero(),
            sum => round_scaled(sum < 0, sum.unsigned_abs(), unit),
        }
    }

    /// The sum divided by a positive one, rounded once.
    fn rounded_over(self, divisor: Products) -> f64 {
        let ((numerator, up), (denominator, down)) = (self.exact(), divisor.exact());
        if numerator.is_zero() { self.signed_zero() } else { round_ratio(&numerator, &denominator, up - down) }
    }

    fn exact(self) -> (BigInt, i64) {
        match self.exact_terms() {
            [(0, _), (mantissa, exponent)] | [(mantissa, exponent), (0, _)] => (mantissa.into(), exponent),
            [(x, x_exponent), (y, y_exponent)] => {
                let unit = x_exponent.min(y_exponent);
                ((BigInt::from(x) << (x_exponent - unit)) + (BigInt::from(y) << (y_exponent - unit)), unit)
            }
        }
    }
}
