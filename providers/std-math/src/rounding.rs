//! From any real number to an Integer, exactly.

use num_integer::Integer;
use num_traits::{FromPrimitive, Signed};
use protos::{BigInt, Number};

use crate::size;

/// From here on, every Float is whole.
const LEAST_WHOLE_FLOAT: f64 = (1u64 << 52) as f64;

#[derive(Clone, Copy)]
pub enum Rounding {
    Down,
    Up,
    /// Halves go away from zero.
    Nearest,
    TowardZero,
}

impl Rounding {
    #[inline(always)]
    pub fn apply(self, x: Number) -> Result<Number, &'static str> {
        match x {
            Number::Int(int) => Ok(Number::Int(int)),
            Number::Float(float) if float.abs() < LEAST_WHOLE_FLOAT => Ok(Number::Int(self.of_float(float))),
            other => self.of_large(other),
        }
    }

    /// By a cast, because `f64::floor` is a library call on processors that Rust targets by default.
    #[inline(always)]
    fn of_float(self, x: f64) -> i64 {
        let whole = x as i64;
        let rest = x - whole as f64;
        match self {
            Rounding::Down => whole - i64::from(rest < 0.0),
            Rounding::Up => whole + i64::from(rest > 0.0),
            Rounding::Nearest => whole + i64::from(rest >= 0.5) - i64::from(rest <= -0.5),
            Rounding::TowardZero => whole,
        }
    }

    #[cold]
    fn of_large(self, x: Number) -> Result<Number, &'static str> {
        size::check([&x])?;
        let Some((numerator, denominator)) = x.to_ratio() else {
            return BigInt::from_f64(x.to_f64()).map(Number::from).ok_or("NaN and the infinities have no Integer");
        };
        Ok(Number::from(match self {
            Rounding::Down => numerator.div_floor(&denominator),
            Rounding::Up => Integer::div_ceil(&numerator, &denominator),
            Rounding::Nearest => (&numerator * 2 + numerator.signum() * &denominator) / (denominator * 2),
            Rounding::TowardZero => numerator / denominator,
        }))
    }
}
