//! Run-time failures in words.

pub mod display;
mod error;
mod place;
mod report;
mod text;

pub use self::error::{Error, ErrorKind};
pub use self::place::{Position, StackFrame};
use crate::vm::{Problem, Realm, describe};

/// One line that says what went wrong.
pub fn message(_realm: &Realm, problem: &Problem) -> String {
    match problem {
        Problem::Text { message, .. } => message.to_string(),
        Problem::UnknownName { name, .. } => format!("there is no `{name}` in scope"),
        Problem::NoSlot { name, receiver } => format!("{} has no slot `{name}`", describe(*receiver)),
        Problem::NotLocal { name, receiver } => format!("{} has no local slot `{name}`", describe(*receiver)),
        Problem::NotAMethod { name, found } => format!("`{name}` is {}, not a method", describe(*found)),
        Problem::NoHome => "the function that this would return from has finished".into(),
        Problem::Syntax(errors) => errors.source.render("Syntax error", &errors.diagnostics[0]),
    }
}
