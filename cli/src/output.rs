//! The standard streams. Output is buffered unless a person is watching it.
//!
//! Whoever reads a pipe may be waiting for the last line before it answers, so a thread flushes what has lain in the
//! buffer for a moment.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Thread};
use std::time::Duration;

const BUFFER_BYTES: usize = 32 << 10;
const LONGEST_DELAY: Duration = Duration::from_millis(2);

/// Clones share one buffer, so the command can flush what the engine wrote.
#[derive(Clone)]
pub struct Output(Arc<Mutex<Buffer>>);

struct Buffer {
    writer: BufWriter<Stdout>,
    flusher: Option<Thread>,
    is_flush_due: bool,
    /// From the first failure on nothing is buffered, so that the program hears of it.
    failure: Option<io::ErrorKind>,
}

impl Buffer {
    fn note<T>(&mut self, outcome: io::Result<T>) -> io::Result<T> {
        outcome.inspect_err(|error| self.failure = Some(error.kind()))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.is_flush_due = false;
        let flushed = self.writer.flush();
        self.note(flushed)
    }
}

impl Output {
    pub fn new() -> Output {
        let stdout = io::stdout();
        let capacity = if stdout.is_terminal() { 0 } else { BUFFER_BYTES };
        let writer = BufWriter::with_capacity(capacity, stdout);
        Output(Arc::new(Mutex::new(Buffer { writer, flusher: None, is_flush_due: false, failure: None })))
    }

    /// Takes all of `bytes` if they fit in the buffer, and never blocks.
    pub fn accept(&mut self, bytes: &[u8]) -> bool {
        self.0.try_lock().is_ok_and(|mut buffer| {
            let room = buffer.writer.capacity() - buffer.writer.buffer().len();
            bytes.len() < room && buffer.failure.is_none() && self.write_to(&mut buffer, bytes).is_ok()
        })
    }

    pub fn has_lost_its_reader(&self) -> bool {
        self.buffer().failure == Some(io::ErrorKind::BrokenPipe)
    }

    /// Writes a line to standard error, in one write, and after whatever the program has printed.
    pub fn say(&self, message: impl Display) {
        _ = ErrorOutput(self.clone()).write_all(format!("{message}\n").as_bytes());
    }

    fn buffer(&self) -> MutexGuard<'_, Buffer> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn write_to(&self, buffer: &mut Buffer, bytes: &[u8]) -> io::Result<()> {
        let written = buffer.writer.write_all(bytes);
        buffer.note(written)?;
        if buffer.failure.is_some() || buffer.writer.capacity() == 0 {
            return buffer.flush();
        }
        if !std::mem::replace(&mut buffer.is_flush_due, true) {
            buffer.flusher = buffer.flusher.take().or_else(|| self.start_flusher());
            buffer.flusher.iter().for_each(Thread::unpark);
        }
        Ok(())
    }

    fn start_flusher(&self) -> Option<Thread> {
        let output = self.clone();
        let flush_when_due = move || {
            loop {
                thread::park();
                thread::sleep(LONGEST_DELAY);
                _ = output.buffer().flush();
            }
        };
        Some(thread::Builder::new().spawn(flush_when_due).ok()?.thread().clone())
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_to(&mut self.buffer(), bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.buffer().flush()
    }
}

/// Standard error, which comes after whatever has been written to standard output.
pub struct ErrorOutput(pub Output);

impl Write for ErrorOutput {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        _ = self.0.flush();
        io::stderr().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}
