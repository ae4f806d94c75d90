//! Standard input.
//!
//! A blocked read of the host's stream cannot be called back. So whatever it gives is put aside first, and a script's
//! `read` commits only as it takes from there. One that was cancelled meanwhile leaves it for the next.

use std::collections::VecDeque;
use std::io;
use std::pin::Pin;
use std::sync::Arc;

use smol::io::{AsyncRead, AsyncReadExt};
use smol::lock::{Mutex, Semaphore};

use crate::heap::Trace;
use crate::io::opaque::Opaque;
use crate::io::stream::{self, Answer, Driver, Failure, Queue, Request, operands};
use crate::vm::{Args, Native, Outcome, Standard, Vm};

pub const METHODS: &[Native] = &[Native::exact("read", 1, read)];

const READ_AHEAD: usize = 64 << 10;

/// Clones share the stream and its queue.
#[derive(Clone)]
pub struct Input {
    queue: Queue,
    source: Arc<Mutex<Source>>,
    backlog: Arc<Semaphore>,
}

impl Trace for Input {}

impl Opaque for Input {
    const PROTOTYPE: Standard = Standard::InputStream;
    const DESCRIPTION: &'static str = "standard input";
}

impl Input {
    pub fn new(reader: impl AsyncRead + Send + 'static) -> Input {
        let source = Source { reader: Box::pin(reader), ahead: None };
        Input { queue: Queue::default(), source: Arc::new(Mutex::new(source)), backlog: stream::read_backlog() }
    }
}

struct Source {
    reader: Pin<Box<dyn AsyncRead + Send>>,
    /// What no script has been given yet: bytes, an error, or no bytes for the end.
    ahead: Option<io::Result<VecDeque<u8>>>,
}

impl Source {
    async fn fill(&mut self) {
        while self.ahead.is_none() {
            let mut octets = vec![0; READ_AHEAD];
            self.ahead = match self.reader.read(&mut octets).await {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => None,
                outcome => Some(outcome.map(|count| {
                    octets.truncate(count);
                    octets.into()
                })),
            };
        }
    }

    fn take(&mut self, most: usize) -> Option<Result<Vec<u8>, Failure>> {
        Some(match self.ahead.take()? {
            Ok(mut octets) if octets.len() > most => {
                let taken = octets.drain(..most).collect();
                self.ahead = Some(Ok(octets));
                Ok(taken)
            }
            rest => rest.map(Vec::from).map_err(Failure::of("read standard input")),
        })
    }
}

fn read(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let input = Input::receiver(vm, args)?;
    stream::operation(vm, |vm| {
        let most = operands::read_size(vm, args, READ_AHEAD)?;
        if input.queue.is_idle()
            && let Some(taken) = input.source.try_lock().and_then(|mut source| source.take(most))
        {
            return Ok(stream::settled(vm, args.this(), Ok(Answer::bytes(taken?, None))));
        }
        let (source, backlog) = (input.source.clone(), input.backlog.clone());
        let request = Request::new(|claim| async move {
            let room = backlog.acquire_arc().await;
            let mut source = source.lock().await;
            source.fill().await;
            claim.commit()?;
            Ok(Answer::bytes(source.take(most).expect("it was just filled")?, Some(room)))
        });
        Ok(stream::start(vm, args, &input.queue, Driver::Thread, request))
    })
}
