//! Number literals: their values, and what is wrong with a malformed one.

use num_bigint::BigInt;

use super::diagnostic::quotable;
use super::limits::MAX_INTEGER_DIGITS;
use super::{Diagnostic, Span};

/// The radix that a literal's prefix names.
pub(super) fn radix(literal: &str) -> u32 {
    match literal.as_bytes() {
        [b'0', b'x' | b'X', ..] => 16,
        [b'0', b'o' | b'O', ..] => 8,
        [b'0', b'b' | b'B', ..] => 2,
        _ => 10,
    }
}

/// The value of each digit of an Integer literal, most significant first.
fn digits(literal: &str) -> impl Iterator<Item = u8> {
    let prefix = if radix(literal) == 10 { 0 } else { 2 };
    literal.bytes().skip(prefix).filter_map(|byte| char::from(byte).to_digit(16)).map(|digit| digit as u8)
}

/// The value of a valid Integer literal, if it fits 64 bits.
pub(super) fn small_integer(literal: &str) -> Option<i64> {
    let radix = i64::from(radix(literal));
    digits(literal).try_fold(0_i64, |value, digit| value.checked_mul(radix)?.checked_add(digit.into()))
}

pub(super) fn big_integer(literal: &str) -> BigInt {
    let digits: Vec<u8> = digits(literal).collect();
    BigInt::from_radix_be(num_bigint::Sign::Plus, &digits, radix(literal)).expect("the lexer checked the digits")
}

pub(super) fn float(literal: &str) -> f64 {
    literal.parse().or_else(|_| literal.replace('_', "").parse()).expect("the lexer checked the form")
}

#[inline]
pub(super) fn check_length(span: Span, literal: &str) -> Result<(), Diagnostic> {
    if literal.len() > MAX_INTEGER_DIGITS && digits(literal).count() > MAX_INTEGER_DIGITS {
        return Err(Diagnostic::new(span, format!("this Integer literal has more than {MAX_INTEGER_DIGITS} digits")));
    }
    Ok(())
}

/// Explains why `whole` is no number, given the `valid` number that it starts with.
pub(super) fn malformed(span: Span, whole: &str, valid: &str) -> Diagnostic {
    let excess = &whole[valid.len()..];
    let help = match radix(whole) {
        _ if excess.starts_with('_') || excess.get(1..2) == Some("_") => "`_` may only stand between two digits",
        10 if matches!(excess, "e" | "E" | "e+" | "E+" | "e-" | "E-") => "an exponent needs digits, as in `1e3`",
        10 => "a number takes no suffix, and a name cannot start with a digit",
        _ if excess.starts_with('.') => "only a decimal number can have a fraction",
        2 => "`0b` is followed by the digits 0 and 1",
        8 => "`0o` is followed by the digits 0 to 7",
        _ => "`0x` is followed by the digits 0 to 9 and a to f",
    };
    Diagnostic::new(span, format!("malformed number `{}`", quotable(whole, "..."))).with_help(help)
}
