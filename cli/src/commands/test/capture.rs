//! What a case writes, kept for its report.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The end is what explains a failure.
const KEPT_BYTES: usize = 64 << 10;

/// Clones share the text.
#[derive(Clone, Default)]
pub struct Capture(Arc<Mutex<Tail>>);

#[derive(Default)]
struct Tail {
    bytes: VecDeque<u8>,
    dropped: usize,
}

impl Capture {
    /// Nothing, or whole lines.
    pub fn text(&self) -> String {
        let Tail { bytes, dropped } = &mut *self.tail();
        let text = String::from_utf8_lossy(bytes.make_contiguous());
        let start = if *dropped > 0 { format!("[{dropped} bytes are left out]\n") } else { String::new() };
        format!("{start}{text}{}", if text.is_empty() || text.ends_with('\n') { "" } else { "\n" })
    }

    fn tail(&self) -> MutexGuard<'_, Tail> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Write for Capture {
    fn write(&mut self, new: &[u8]) -> io::Result<usize> {
        let Tail { bytes, dropped } = &mut *self.tail();
        bytes.extend(new);
        *dropped += bytes.drain(..bytes.len().saturating_sub(KEPT_BYTES)).len();
        Ok(new.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
