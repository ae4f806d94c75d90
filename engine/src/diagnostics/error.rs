//! The one error type that hosts see.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use super::place::{Position, Stack, StackFrame};
use super::text;

/// Why a call into the engine failed.
///
/// It is plain data, though a callback's keeps the script's error alive. Both `Display` and `Debug` write the full report, with
/// the source line, the help and the script's stack.
#[derive(Clone)]
pub struct Error(pub(super) Box<Details>);

#[derive(Clone)]
pub(super) struct Details {
    pub kind: ErrorKind,
    pub message: String,
    pub help: Option<String>,
    pub position: Option<Position>,
    pub stack: Stack,
    pub prototype: Option<&'static str>,
    pub report: String,
    /// What left a callback, so that it can go on as itself.
    pub original: Option<Arc<dyn Any + Send + Sync>>,
}

/// The broad cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A source, or a file that it imports, does not parse.
    Syntax,
    /// A script signalled an error that nothing handled.
    Runtime,
    /// A script passed the limit on memory, call depth, time or fuel, or was interrupted.
    Limit,
    /// Whoever was reading the output of `print` has gone.
    OutputClosed,
    /// A file could not be read.
    Io,
    /// A value does not fit the Rust type that was asked for.
    Conversion,
    /// The host asked for something that the engine does not allow.
    Usage,
    /// An earlier error ended the engine's Process.
    Stopped,
    /// A task was cancelled.
    Cancelled,
    /// An edit cannot be applied to the running program.
    Reload,
}

impl ErrorKind {
    /// How a report begins.
    pub(super) fn title(self) -> &'static str {
        match self {
            ErrorKind::Syntax => "Syntax error",
            ErrorKind::Runtime | ErrorKind::Limit => "Runtime error",
            ErrorKind::Conversion => "Conversion error",
            ErrorKind::Reload => "Reload error",
            ErrorKind::OutputClosed | ErrorKind::Io | ErrorKind::Usage | ErrorKind::Stopped | ErrorKind::Cancelled => {
                "Error"
            }
        }
    }
}

impl Error {
    /// An error with no place in any script.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Error {
        Error::described(kind, &message.into(), None)
    }

    /// As [`Error::new`], with advice on how to put it right.
    pub(crate) fn described(kind: ErrorKind, message: &str, help: Option<&str>) -> Error {
        let (message, help) = (text::line(message), help.map(text::line));
        let mut report = format!("{}: {message}", kind.title());
        report.extend(help.iter().map(|help| format!("\n  = help: {help}")));
        let stack = Stack::default();
        Error(Box::new(Details { kind, message, help, position: None, stack, prototype: None, report, original: None }))
    }

    /// Adds a last line to the report.
    pub(crate) fn with_note(mut self, note: &str) -> Error {
        self.0.report += &format!("\nnote: {note}");
        self
    }

    pub(crate) fn with_report(mut self, report: String) -> Error {
        self.0.report = report;
        self
    }

    pub(crate) fn report(&self) -> &str {
        &self.0.report
    }

    pub(crate) fn standing_for(mut self, original: Arc<dyn Any + Send + Sync>) -> Error {
        self.0.original = Some(original);
        self
    }

    pub(crate) fn stands_for<T: Any>(&self) -> Option<&T> {
        self.0.original.as_ref()?.downcast_ref()
    }

    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What went wrong, in one line.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// How to put it right, if the engine has a suggestion.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// Where in a script it went wrong.
    pub fn position(&self) -> Option<&Position> {
        self.0.position.as_ref()
    }

    /// The script's calls, innermost first. A long stack has only its two ends: see [`Error::omitted_frames`].
    pub fn stack(&self) -> &[StackFrame] {
        &self.0.stack.frames
    }

    /// How many calls were left out of the middle of [`Error::stack`].
    pub fn omitted_frames(&self) -> usize {
        self.0.stack.omitted
    }

    /// The nearest standard prototype of the error that a script signalled, such as `"SlotNotFound"` or `"Error"`.
    pub fn prototype(&self) -> Option<&'static str> {
        self.0.prototype
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.report)
    }
}

/// The report again, because this is what `main` and `unwrap` show.
impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl std::error::Error for Error {}
