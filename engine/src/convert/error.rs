//! Why a value did not convert, and where inside it.

use std::fmt;

use crate::diagnostics::{Error, ErrorKind};
use crate::heap::OutOfMemory;

/// How many steps of a long path a message shows, from the outside in.
const MOST_STEPS_SHOWN: usize = 12;

/// Why a value does not fit a type. The engine adds which argument, result or slot it was.
#[derive(Debug)]
pub struct ConversionError(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    reason: String,
    /// From the offending part outwards.
    path: Vec<String>,
}

impl ConversionError {
    /// An error with any wording.
    #[cold]
    pub fn new(reason: impl Into<String>) -> ConversionError {
        ConversionError::of_kind(ErrorKind::Conversion, reason.into())
    }

    #[cold]
    pub(crate) fn of_kind(kind: ErrorKind, reason: String) -> ConversionError {
        ConversionError(Box::new(Details { kind, reason, path: Vec::new() }))
    }

    #[cold]
    pub(crate) fn mismatch(expected: &str, found: &str) -> ConversionError {
        ConversionError::new(format!("expected {expected}, found {found}"))
    }

    #[cold]
    pub(super) fn wrong_engine(is_spoiled: bool) -> ConversionError {
        let reason =
            if is_spoiled { "was in a host's value that has been collected" } else { "belongs to another engine" };
        ConversionError::of_kind(ErrorKind::Usage, format!("the handle {reason}"))
    }

    #[cold]
    pub(super) fn at(mut self, index: impl fmt::Display) -> ConversionError {
        self.0.path.push(format!("[{index}]"));
        self
    }

    #[cold]
    pub(super) fn in_slot(mut self, name: &str) -> ConversionError {
        self.0.path.push(format!(".{name}"));
        self
    }

    #[cold]
    pub(super) fn in_key(mut self, key: &str) -> ConversionError {
        self.0.reason = format!("{} (in the key {key})", self.0.reason);
        self.0.path.clear();
        self
    }

    /// Names the slot that could not be used.
    #[cold]
    #[inline(never)]
    pub(crate) fn refusing(mut self, verb: &str, slot: &str) -> ConversionError {
        self.0.reason = format!("cannot {verb} `{slot}`: {}", self.0.reason);
        self
    }

    /// For the host. `subject` is what was being converted.
    #[cold]
    pub(crate) fn report(self, subject: impl fmt::Display) -> Error {
        Error::new(self.0.kind, format!("{subject}: {self}"))
    }

    pub(crate) fn kind(&self) -> ErrorKind {
        self.0.kind
    }
}

impl From<OutOfMemory> for ConversionError {
    #[cold]
    fn from(_: OutOfMemory) -> ConversionError {
        ConversionError::of_kind(ErrorKind::Limit, "it does not fit in `max_memory`".into())
    }
}

impl fmt::Display for ConversionError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { reason, path, .. } = &*self.0;
        formatter.write_str(reason)?;
        if path.is_empty() {
            return Ok(());
        }
        let shown: String = path.iter().rev().take(MOST_STEPS_SHOWN).map(String::as_str).collect();
        write!(formatter, " at `{shown}{}`", if path.len() > MOST_STEPS_SHOWN { "..." } else { "" })
    }
}

impl std::error::Error for ConversionError {}
