//! `math:scalar`: functions of single numbers.

use std::cmp::Ordering;
use std::f64::consts;

use protos::{Number, protos_module};

use crate::low_bits::LowBits;
use crate::rounding::Rounding;
use crate::{StdMath, division, size};

/// Rounding, bounds, powers and trigonometry, for any real number.
// `inline(always)` lets a `Number` stay in registers, from the argument to the result.
#[protos_module("math:scalar")]
impl StdMath {
    /// Half a turn, in radians.
    const PI: f64 = consts::PI;
    /// A whole turn, in radians.
    const TAU: f64 = consts::TAU;
    /// The base of the natural logarithm.
    const E: f64 = consts::E;

    /// The greatest Integer that is not above `x`.
    #[inline(always)]
    #[protos(same_as = "floor")]
    fn floor(x: Number) -> Result<Number, &'static str> {
        Rounding::Down.apply(x)
    }

    /// The least Integer that is not below `x`.
    #[inline(always)]
    #[protos(same_as = "ceil")]
    fn ceil(x: Number) -> Result<Number, &'static str> {
        Rounding::Up.apply(x)
    }

    /// The nearest Integer. Halves go away from zero.
    #[inline(always)]
    #[protos(same_as = "round")]
    fn round(x: Number) -> Result<Number, &'static str> {
        Rounding::Nearest.apply(x)
    }

    /// The Integer part of `x`.
    #[inline(always)]
    #[protos(same_as = "truncate")]
    fn truncate(x: Number) -> Result<Number, &'static str> {
        Rounding::TowardZero.apply(x)
    }

    /// `x` without its sign, in the same family.
    #[inline(always)]
    #[protos(same_as = "abs")]
    fn abs(x: Number) -> Number {
        match x {
            Number::Float(float) => Number::Float(float.abs()),
            exact if exact < Number::Int(0) => -exact,
            exact => exact,
        }
    }

    /// -1, 0 or 1; as a Float if `x` is one. A Float zero or NaN answers itself.
    #[inline(always)]
    fn sign(x: Number) -> Number {
        match x {
            Number::Int(int) => Number::Int(int.signum()),
            Number::Float(float) => Number::Float(if float == 0.0 { float } else { float.signum() }),
            big => Number::Int(if big < Number::Int(0) { -1 } else { 1 }),
        }
    }

    /// The lesser argument, unchanged: `a` if they are equal, and NaN if either is.
    #[inline(always)]
    #[protos(same_as = "min")]
    fn min(a: Number, b: Number) -> Result<Number, &'static str> {
        replace_if(a, Ordering::Greater, b)
    }

    /// The greater argument, unchanged: `a` if they are equal, and NaN if either is.
    #[inline(always)]
    #[protos(same_as = "max")]
    fn max(a: Number, b: Number) -> Result<Number, &'static str> {
        replace_if(a, Ordering::Less, b)
    }

    /// `x`, or the bound that it passes, unchanged.
    #[inline(always)]
    #[protos(same_as = "clamp")]
    fn clamp(x: Number, low: Number, high: Number) -> Result<Number, &'static str> {
        size::check_order(&low, &high)?;
        if low.partial_cmp(&high).is_none_or(Ordering::is_gt) {
            return Err("`low` must not be above `high`, and neither may be NaN");
        }
        Self::min(Self::max(x, low)?, high)
    }

    /// `a / b`, rounded down. It is an Integer unless an argument is a Float.
    #[inline(always)]
    #[protos(same_as = "floorDiv")]
    fn floor_div(a: Number, b: Number) -> Result<Number, &'static str> {
        division::quotient(a, b)
    }

    /// What `floorDiv` leaves over. It has the sign of `b`.
    #[inline(always)]
    #[protos(same_as = "mod")]
    fn r#mod(a: Number, b: Number) -> Result<Number, &'static str> {
        division::remainder(a, b)
    }

    /// The low 64 bits of the product of two Integers, as a signed Integer.
    #[protos(same_as = "wrappingMul")]
    fn wrapping_mul(a: LowBits, b: LowBits) -> i64 {
        a.0.wrapping_mul(b.0)
    }

    /// The point `t` of the way from `a` to `b`: exactly `a` at 0, and exactly `b` at 1.
    fn lerp(a: f64, b: f64, t: f64) -> f64 {
        if t == 1.0 { b } else { a + (b - a) * t }
    }

    /// The square root. That of a negative number is NaN.
    #[protos(same_as = "sqrt")]
    fn sqrt(x: f64) -> f64 {
        x.sqrt()
    }

    /// `base` to the power `exponent`.
    fn pow(base: f64, exponent: f64) -> f64 {
        base.powf(exponent)
    }

    /// `E` to the power `x`.
    fn exp(x: f64) -> f64 {
        x.exp()
    }

    /// The natural logarithm.
    fn log(x: f64) -> f64 {
        x.ln()
    }

    /// The sine.
    fn sin(radians: f64) -> f64 {
        radians.sin()
    }

    /// The cosine.
    fn cos(radians: f64) -> f64 {
        radians.cos()
    }

    /// The tangent.
    fn tan(radians: f64) -> f64 {
        radians.tan()
    }

    /// The arcsine, in radians.
    fn asin(x: f64) -> f64 {
        x.asin()
    }

    /// The arccosine, in radians.
    fn acos(x: f64) -> f64 {
        x.acos()
    }

    /// The arctangent, in radians.
    fn atan(x: f64) -> f64 {
        x.atan()
    }

    /// The angle of the point `(x, y)`, from `-PI` to `PI`.
    fn atan2(y: f64, x: f64) -> f64 {
        y.atan2(x)
    }

    /// The distance from the origin to `(x, y)`.
    fn hypot(x: f64, y: f64) -> f64 {
        x.hypot(y)
    }

    /// Whether `x` is the Float NaN.
    #[protos(name = "isNaN")]
    fn is_nan(x: f64) -> bool {
        x.is_nan()
    }

    /// Whether `x` is neither NaN nor an infinity. Every Integer and Fraction is finite.
    #[inline(always)]
    fn is_finite(x: Number) -> bool {
        !matches!(x, Number::Float(float) if !float.is_finite())
    }
}

/// `other` if `kept` compares with it as `order`, and otherwise `kept`.
#[inline(always)]
fn replace_if(kept: Number, order: Ordering, other: Number) -> Result<Number, &'static str> {
    size::check_order(&kept, &other)?;
    Ok(match kept.partial_cmp(&other) {
        Some(found) if found == order => other,
        Some(_) => kept,
        None => Number::Float(f64::NAN),
    })
}
