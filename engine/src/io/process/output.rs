//! Standard output and standard error.
//!
//! The host's writer may block, so a script's `write` goes to a thread, unless the writer can say that it has room.
//! `print` writes from its own thread, once the writes before it have ended.

use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex};

use crate::heap::Trace;
use crate::io::opaque::Opaque;
use crate::io::stream::{self, Answer, Driver, Failure, Queue, Request, Submitted, Workers, lock, operands};
use crate::vm::{Args, Native, Outcome, Standard, Vm};

pub const METHODS: &[Native] = &[Native::exact("write", 1, write)];

trait Sink: Send {
    fn writer(&mut self) -> &mut dyn Write;

    /// Takes all of `bytes` without blocking, or else none.
    fn accept(&mut self, bytes: &[u8]) -> bool;
}

impl<W: Write + Send, F: FnMut(&mut W, &[u8]) -> bool + Send> Sink for (W, F) {
    fn writer(&mut self) -> &mut dyn Write {
        &mut self.0
    }

    fn accept(&mut self, bytes: &[u8]) -> bool {
        panic::catch_unwind(AssertUnwindSafe(|| (self.1)(&mut self.0, bytes))).unwrap_or(false)
    }
}

/// Clones share the stream and its queue.
#[derive(Clone)]
pub struct Output {
    queue: Queue,
    sink: Arc<Mutex<dyn Sink>>,
    is_flushed_by_host: bool,
}

impl Trace for Output {}

impl Opaque for Output {
    const PROTOTYPE: Standard = Standard::OutputStream;
    const DESCRIPTION: &'static str = "standard output or standard error";
}

impl Output {
    pub fn new(writer: impl Write + Send + 'static) -> Output {
        Output { is_flushed_by_host: false, ..Output::buffered(writer, |_, _| false) }
    }

    pub fn buffered<W: Write + Send + 'static>(
        writer: W,
        accept: impl FnMut(&mut W, &[u8]) -> bool + Send + 'static,
    ) -> Output {
        Output { queue: Queue::default(), sink: Arc::new(Mutex::new((writer, accept))), is_flushed_by_host: true }
    }

    fn wait_for_earlier_writes(&self) {
        if !self.queue.is_idle()
            && let Submitted::Queued { ticket, needs_driver } =
                self.queue.submit(Request::atomic(|| Ok(Answer::Receiver)))
        {
            if needs_driver {
                // The driver has just retired, which is too rare to be worth finding the engine's threads for.
                Workers::default().drain(&self.queue);
            }
            _ = smol::future::block_on(ticket.reply());
        }
    }
}

/// How `print` sees the stream.
impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.wait_for_earlier_writes();
        lock(&self.sink).writer().write_all(bytes).map(|()| bytes.len())
    }

    /// A domain calls this before it sleeps, so it must not wait for a write. That one is flushed anyway.
    fn flush(&mut self) -> io::Result<()> {
        match self.sink.try_lock() {
            Ok(mut sink) if !self.is_flushed_by_host => sink.writer().flush(),
            _ => Ok(()),
        }
    }
}

fn write(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let output = Output::receiver(vm, args)?;
    stream::operation(vm, |vm| {
        let octets = operands::octets(vm, args)?;
        if output.queue.is_idle() && output.sink.try_lock().is_ok_and(|mut sink| sink.accept(&octets)) {
            return Ok(stream::settled(vm, args.this(), Ok(Answer::Receiver)));
        }
        let (sink, size) = (output.sink.clone(), octets.len());
        // The stream has no `flush` of its own, so a write must not stay in the host's buffer.
        let request = Request::atomic(move || {
            let mut sink = lock(&sink);
            let written = sink.writer().write_all(&octets).and_then(|()| sink.writer().flush());
            written.map(|()| Answer::Receiver).map_err(Failure::of("write to a standard stream"))
        });
        Ok(stream::start(vm, args, &output.queue, Driver::Thread, request.writing(size)))
    })
}
