//! Tools that read Protos source without running it. They share the engine's parser.

mod format;

pub use format::{FormatError, format};
pub mod highlight;
