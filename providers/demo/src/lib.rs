//! The module `demo:numbers`, as a shared library.

use protos::protos_module;

/// The provider of `demo:numbers`.
#[derive(Default)]
pub struct Demo;

/// Arithmetic on 64-bit Integers.
#[protos_module("demo:numbers")]
impl Demo {
    /// Doubles `n`.
    fn twice(n: i64) -> Result<i64, &'static str> {
        n.checked_mul(2).ok_or("too large")
    }
}

protos::export_providers!();
