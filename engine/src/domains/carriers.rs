//! The threads that run Actors. They share one executor, and each starts with one more Actor, up to the grant.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, Weak};
use std::task::Poll;
use std::time::Duration;
use std::{io, thread};

use smol::Executor;
use smol::channel::{self, Receiver, Sender};

use crate::builtins::print::Printers;
use crate::tasks::lock;

/// How long closing waits for a `print` whose writer does not return.
const PATIENCE: Duration = Duration::from_millis(100);

/// Empty once the Actor has been dropped from outside.
type Seat = Mutex<Option<Pin<Box<dyn Future<Output = ()> + Send>>>>;

pub(super) struct Carriers {
    executor: Arc<Executor<'static>>,
    most: usize,
    /// Nothing is ever sent on these channels. Each closes as its thread ends.
    threads: Vec<(thread::JoinHandle<()>, mpsc::Receiver<()>)>,
    /// Closing this one is what ends the threads.
    running: (Sender<()>, Receiver<()>),
    /// A thread that is left behind keeps the executor, but must not keep the other Actors.
    seats: Vec<Weak<Seat>>,
    printers: Printers,
}

impl Carriers {
    pub fn new(most: usize, printers: Printers) -> Carriers {
        let (executor, threads, seats) = Default::default();
        Carriers { executor, most, threads, running: channel::bounded(1), seats, printers }
    }

    /// Fails only if there is no thread at all, and none can be started.
    pub fn spawn(&mut self, actor: impl Future<Output = ()> + Send + 'static) -> io::Result<()> {
        if self.threads.len() < self.most {
            match self.start_thread() {
                Ok(()) => {}
                Err(error) if self.threads.is_empty() => return Err(error),
                Err(_) => self.most = self.threads.len(),
            }
        }
        let seat = Arc::new(Seat::new(Some(Box::pin(actor))));
        if self.seats.len() == self.seats.capacity() {
            self.seats.retain(|seat| seat.strong_count() > 0);
            self.seats.reserve(self.seats.len());
        }
        self.seats.push(Arc::downgrade(&seat));
        let seated =
            poll_fn(move |context| lock(&seat).as_mut().map_or(Poll::Ready(()), |it| it.as_mut().poll(context)));
        self.executor.spawn(seated).detach();
        Ok(())
    }

    fn start_thread(&mut self) -> io::Result<()> {
        let (executor, running, (alive, ended)) = (self.executor.clone(), self.running.1.clone(), mpsc::channel());
        let builder = thread::Builder::new().name(format!("protos-actor-{}", self.threads.len()));
        let thread = builder.spawn(move || {
            let _alive = alive;
            _ = smol::future::block_on(executor.run(running.recv()));
        })?;
        self.threads.push((thread, ended));
        Ok(())
    }
}

/// Joins the threads, and drops every Actor. The Process has been interrupted by now.
impl Drop for Carriers {
    fn drop(&mut self) {
        self.running.0.close();
        let mut patience = PATIENCE;
        for (thread, ended) in self.threads.drain(..) {
            let id = thread.thread().id();
            loop {
                if ended.recv_timeout(patience) != Err(RecvTimeoutError::Timeout) {
                    _ = thread.join();
                    break;
                }
                // Printers wait for each other, so the rest have had their time too.
                patience = Duration::from_millis(1);
                if id == thread::current().id() || self.printers.includes(id) {
                    break;
                }
            }
        }
        for seat in self.seats.iter().filter_map(Weak::upgrade) {
            drop(seat.try_lock().map(|mut actor| actor.take()));
        }
    }
}
