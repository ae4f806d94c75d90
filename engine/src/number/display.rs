//! How numbers print.
//!
//! Floats follow Java's `Double.toString`: the shortest digits that read back,
//! always with a point, and with an exponent outside [0.001, 10^7).

use std::fmt::{self, Write};

use num_bigint::BigInt;
use num_traits::Signed;

use super::{Number, NumberResult, effort, long};

impl Number {
    /// What `Display` writes, in pieces that are paid for.
    pub fn to_text(&self) -> NumberResult<String> {
        let signed = |value: &BigInt| {
            let mut digits = long::decimal(value.magnitude())?;
            digits.insert_str(0, if value.is_negative() { "-" } else { "" });
            Ok(digits)
        };
        Ok(match self {
            Number::Int(_) | Number::Float(_) => self.to_string(),
            Number::Big(value) => signed(value)?,
            Number::Fraction(value) => signed(value.numer())? + "/" + &signed(value.denom())?,
            Number::Complex(parts) => format!("Complex({}, {})", parts.0.to_text()?, parts.1.to_text()?),
        })
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Number::Int(value) => write!(f, "{value}"),
            Number::Float(value) => write_float(f, *value),
            _ => f.write_str(&effort::unpaid(|| self.to_text())),
        }
    }
}

fn write_float(f: &mut fmt::Formatter<'_>, value: f64) -> fmt::Result {
    if value.is_nan() {
        f.write_str("NaN")
    } else if value.is_infinite() {
        f.write_str(if value < 0.0 { "-Infinity" } else { "Infinity" })
    } else if value == 0.0 || (1e-3..1e7).contains(&value.abs()) {
        f.write_str(zmij::Buffer::new().format_finite(value))
    } else if has_one_digit(value) {
        // Java fills the place after the point with the nearest digit, as in 4.9E-324.
        write!(f, "{value:.1E}")
    } else {
        write!(f, "{value:E}")
    }
}

/// Whether a single significant digit reads back as this Float.
fn has_one_digit(value: f64) -> bool {
    /// A sink that fails at the first decimal point.
    struct RejectPoint;

    impl Write for RejectPoint {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            if text.contains('.') { Err(fmt::Error) } else { Ok(()) }
        }
    }

    write!(RejectPoint, "{value:E}").is_ok()
}
