//! Standard output, buffered unless a person is watching it.

use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const BUFFER_BYTES: usize = 32 << 10;

/// Clones share one buffer, so the command can flush what the engine wrote.
#[derive(Clone)]
pub struct Output(Arc<Mutex<BufWriter<Stdout>>>);

impl Output {
    pub fn new() -> Output {
        let stdout = io::stdout();
        let capacity = if stdout.is_terminal() { 0 } else { BUFFER_BYTES };
        Output(Arc::new(Mutex::new(BufWriter::with_capacity(capacity, stdout))))
    }

    fn writer(&self) -> MutexGuard<'_, BufWriter<Stdout>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush()
    }
}
