//! The `math:` modules, written against the engine's public API alone.
//!
//! ```
//! let mut engine = protos::Engine::new();
//! engine.register_provider::<protos_std_math::StdMath>()?;
//! let tile: i64 = engine.eval_as(r#"import("math:scalar").floor(70.5 / 16)"#)?;
//! assert_eq!(tile, 4);
//! # Ok::<(), protos::Error>(())
//! ```

mod division;
mod low_bits;
mod mat4;
mod quat;
mod random;
mod rounding;
mod scalar;
mod size;
mod vector;
mod xoshiro;

pub use mat4::Mat4;
pub use quat::Quat;

/// The provider of `math:scalar`, `math:vector` and `math:random`.
#[derive(Clone, Copy, Debug, Default)]
pub struct StdMath;
