//! The threads that run Actors. They share one executor, and each starts with one more Actor, up to the grant.

use std::sync::Arc;
use std::{io, thread};

use smol::Executor;
use smol::channel::{self, Receiver, Sender};

pub(super) struct Carriers {
    executor: Arc<Executor<'static>>,
    most: usize,
    threads: Vec<thread::JoinHandle<()>>,
    /// Nothing is ever sent: closing it is what ends the threads.
    running: (Sender<()>, Receiver<()>),
}

impl Carriers {
    pub fn new(most: usize) -> Carriers {
        Carriers { executor: Arc::default(), most, threads: Vec::new(), running: channel::bounded(1) }
    }

    /// The executor, with a thread for one more Actor if the grant allows. It fails only if there is none at all.
    pub fn executor(&mut self) -> io::Result<Arc<Executor<'static>>> {
        if self.threads.len() < self.most {
            let (executor, running) = (self.executor.clone(), self.running.1.clone());
            let builder = thread::Builder::new().name(format!("protos-actor-{}", self.threads.len()));
            match builder.spawn(move || _ = smol::future::block_on(executor.run(running.recv()))) {
                Ok(thread) => self.threads.push(thread),
                Err(error) if self.threads.is_empty() => return Err(error),
                Err(_) => self.most = self.threads.len(),
            }
        }
        Ok(self.executor.clone())
    }
}

/// Joins the threads. The executor goes next, and with it every Actor.
impl Drop for Carriers {
    fn drop(&mut self) {
        self.running.0.close();
        self.threads.drain(..).for_each(|thread| _ = thread.join());
    }
}
