//! Failures in words.
//!
//! The machine records only the ingredients of a failure, since most are handled and never shown. When one reaches
//! the host, this layer reads the heap and the syntax tree once, and makes an [`Error`] of plain text. It sends
//! nothing, so it runs no script.
//!
//! Whatever came from a user goes through `text`, which bounds its size and takes out control characters.

pub mod display;
mod error;
mod hints;
mod place;
mod profile;
mod report;
mod site;
pub mod text;
pub mod wording;

pub use self::error::{Error, ErrorKind};
pub use self::hints::{member_habit, name_habit, nearest, slot_names};
pub use self::place::{Position, StackFrame};
pub use self::profile::{FunctionTime, Profile};

/// One line that names a limit which was passed.
pub fn limit_message(limit: crate::vm::Limit) -> String {
    wording::limit(limit).0
}
