//! The hard limits on source text. Passing one is a syntax error that names it.

/// Keeps every offset and index well inside 32 bits.
pub const MAX_SOURCE_BYTES: usize = 256 << 20;

/// Brackets, unbraced closure bodies, prefix operators, returns and assigned values, one inside another.
pub(super) const MAX_NESTING: u32 = 1_000;

/// Operators and suffixes applied one to the result of another, as in `a + b + c` or `a.b().c`.
pub(super) const MAX_CHAIN_LINKS: u32 = 200_000;

/// Converting decimal digits to a big Integer takes quadratic time.
pub(super) const MAX_INTEGER_DIGITS: usize = 100_000;

/// Past this many errors, more are only noise.
pub(super) const MAX_DIAGNOSTICS: usize = 100;
