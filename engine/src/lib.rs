//! Protos for Rust.

mod builtins;
mod compile;
mod diagnostics;
mod heap;
mod host;
mod library;
mod modules;
mod number;
pub mod syntax;
mod vm;

pub use diagnostics::{Error, ErrorKind, Position, StackFrame};
pub use host::run_file;
pub use vm::Stress;
