//! Integers as bit patterns.

use protos::{BigInt, ConversionError, FromScript, Incoming, Number};

/// Any Integer, modulo 2^64. Hash functions have constants that do not fit an `i64`.
pub struct LowBits(pub i64);

impl FromScript<'_> for LowBits {
    #[inline(always)]
    fn from_script(mut value: Incoming<'_, '_>) -> Result<LowBits, ConversionError> {
        if let Ok(Number::Int(int)) = value.read() {
            return Ok(LowBits(int));
        }
        let low = value.read::<BigInt>()? & BigInt::from(u64::MAX);
        Ok(LowBits(u64::try_from(low).expect("it was masked").cast_signed()))
    }
}
