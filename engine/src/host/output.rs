//! The host's writer, kept from unwinding through the interpreter.

use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};

use crate::foreign::panic_text;

/// A writer whose panics are errors.
pub(super) struct Guarded<W>(pub W);

impl<W: Write> Write for Guarded<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        guard(|| self.0.write(bytes))
    }

    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        guard(|| self.0.write_all(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        guard(|| self.0.flush())
    }
}

fn guard<T>(write: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    panic::catch_unwind(AssertUnwindSafe(write))
        .unwrap_or_else(|panic| Err(io::Error::other(format!("the writer panicked: {}", panic_text(panic)))))
}
