//! Threads that drain the queues whose jobs block.
//!
//! There is one for each such queue that is busy, and it ends soon after it falls idle. smol's own pool is not used
//! because it keeps its threads for the life of the process, and because streams that stay blocked could fill it.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;
use std::{io, thread};

use smol::future::block_on;

use super::{Failure, Queue, lock};
use crate::heap::Trace;
use crate::vm::Vm;

/// Longer than a frame, so that a stream in steady use starts no new threads.
const LONGEST_IDLE: Duration = Duration::from_millis(50);
/// How long a dropped engine waits for a thread that is inside a blocking call.
const PATIENCE: Duration = Duration::from_millis(50);

/// The threads of one Process.
#[derive(Clone, Default)]
pub struct Workers(Arc<Shared>);

impl Trace for Workers {}

#[derive(Default)]
struct Shared {
    pool: Mutex<Pool>,
    has_work: Condvar,
    has_retired: Condvar,
}

#[derive(Default)]
struct Pool {
    /// Never more than there are idle threads.
    handed_over: VecDeque<Queue>,
    idle: usize,
    working: Vec<thread::JoinHandle<()>>,
    /// These are past their last job, so joining them is brief.
    retired: Vec<thread::JoinHandle<()>>,
    is_closed: bool,
}

impl Workers {
    /// Has a thread run the operations of `queue`.
    pub fn drain(&self, queue: &Queue) {
        let mut pool = lock(&self.0.pool);
        if pool.handed_over.len() < pool.idle {
            pool.handed_over.push_back(queue.clone());
            drop(pool);
            return self.0.has_work.notify_one();
        }
        let (workers, first) = (self.clone(), queue.clone());
        let work = move || {
            let queues = std::iter::once(first).chain(std::iter::from_fn(|| workers.next()));
            queues.for_each(|queue| block_on(queue.drain()));
        };
        pool.retired.retain(|thread| !thread.is_finished());
        let started = thread::Builder::new().name("protos-io".into()).spawn(work).map(|it| pool.working.push(it));
        drop(pool);
        if let Err(error) = started {
            queue.dismiss(|| Err(Failure::of("start a thread")(io::Error::from(error.kind()))));
            // Only a `close` can be left, which must run.
            block_on(queue.clone().drain());
        }
    }

    /// With none, the calling thread has retired.
    fn next(&self) -> Option<Queue> {
        let mut pool = lock(&self.0.pool);
        pool.idle += 1;
        let must_wait = |pool: &mut Pool| pool.handed_over.is_empty() && !pool.is_closed;
        let waited = self.0.has_work.wait_timeout_while(pool, LONGEST_IDLE, must_wait);
        let pool = &mut *waited.unwrap_or_else(PoisonError::into_inner).0;
        pool.idle -= 1;
        if pool.handed_over.is_empty() {
            let id = thread::current().id();
            pool.retired.extend(pool.working.extract_if(.., |thread| thread.thread().id() == id));
        }
        if pool.is_closed {
            self.0.has_retired.notify_one();
        }
        pool.handed_over.pop_front()
    }
}

/// Has a new Actor use the threads of its creator.
pub fn share_workers(creator: &mut Vm, actor: &mut Vm) {
    *actor.extension() = creator.extension::<Workers>().clone();
}

/// Dropping it joins a Process's threads. One that stays blocked is left to end when its call returns.
pub struct Joining(Workers);

impl Joining {
    pub fn of(root: &Vm) -> Option<Joining> {
        root.existing_extension().cloned().map(Joining)
    }
}

impl Drop for Joining {
    fn drop(&mut self) {
        let Shared { pool, has_work, has_retired } = &*self.0.0;
        let mut pool = lock(pool);
        pool.is_closed = true;
        has_work.notify_all();
        // An idle thread has only to be scheduled, however long that takes.
        let pool = has_retired.wait_while(pool, |pool| pool.idle > 0).unwrap_or_else(PoisonError::into_inner);
        let waited = has_retired.wait_timeout_while(pool, PATIENCE, |pool| !pool.working.is_empty());
        let retired = std::mem::take(&mut waited.unwrap_or_else(PoisonError::into_inner).0.retired);
        retired.into_iter().for_each(|thread| _ = thread.join());
    }
}
