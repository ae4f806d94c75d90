//! How the command ends: its exit status, and what it says on standard error.

use std::fmt::Display;
use std::io::{self, Write};

use protos::ErrorKind;

use crate::output::Output;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Completed = 0,
    Failed = 1,
    BadUsage = 2,
    Unreadable = 3,
    InternalError = 70,
    Interrupted = 130,
}

/// Flushes the output, and then reports the error, if any.
pub fn conclude(outcome: protos::Result<()>, output: &Output) -> Status {
    let status = check_written(output.clone().flush());
    match outcome {
        Err(error) if !is_closed_output(&error, output) => {
            complain(error);
            Status::Failed
        }
        _ => status,
    }
}

pub fn bad_usage(message: impl Display) -> Status {
    complain(format_args!("protos: {message}\n\nFor more information, try '--help'."));
    Status::BadUsage
}

/// A reader that has gone, as `head` does, is no failure.
pub fn check_written(written: io::Result<()>) -> Status {
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            complain(format_args!("protos: cannot write to standard output: {error}"));
            Status::Failed
        }
        _ => Status::Completed,
    }
}

/// Whether the program ended because `print` or `process.stdout()` had no reader.
pub fn is_closed_output(error: &protos::Error, output: &Output) -> bool {
    error.kind() == ErrorKind::OutputClosed
        || output.has_lost_its_reader() && error.message().contains("cannot write to a standard stream")
}

/// Unlike `eprintln!`, it does not panic when standard error is closed.
pub fn complain(message: impl Display) {
    _ = writeln!(io::stderr(), "{message}");
}
