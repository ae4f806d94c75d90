//! Threads that drain the queues whose jobs block.
//!
//! There is one for each such queue that is busy, and it ends soon after it falls idle. smol's own pool is not used
//! because it keeps its threads for the life of the process, and because streams that stay blocked could fill it.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;
use std::{io, thread};

use smol::future::block_on;

use super::{Failure, Queue, lock};

/// Longer than a frame, so that a stream in steady use starts no new threads.
const LONGEST_IDLE: Duration = Duration::from_millis(50);

struct Pool {
    /// Never more than there are idle threads.
    handed_over: VecDeque<Queue>,
    idle: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { handed_over: VecDeque::new(), idle: 0 });
static HAS_WORK: Condvar = Condvar::new();

pub fn drain_on_thread(queue: &Queue) {
    let mut pool = lock(&POOL);
    if pool.handed_over.len() < pool.idle {
        pool.handed_over.push_back(queue.clone());
        drop(pool);
        return HAS_WORK.notify_one();
    }
    drop(pool);
    let first = queue.clone();
    let work = move || std::iter::once(first).chain(std::iter::from_fn(next)).for_each(|queue| block_on(queue.drain()));
    if let Err(error) = thread::Builder::new().name("protos-io".into()).spawn(work) {
        queue.dismiss(|| Err(Failure::of("start a thread")(io::Error::from(error.kind()))));
        // Only a `close` can be left, which must run.
        block_on(queue.clone().drain());
    }
}

fn next() -> Option<Queue> {
    let mut pool = lock(&POOL);
    pool.idle += 1;
    let waited = HAS_WORK.wait_timeout_while(pool, LONGEST_IDLE, |pool| pool.handed_over.is_empty());
    let (mut pool, _) = waited.unwrap_or_else(PoisonError::into_inner);
    pool.idle -= 1;
    pool.handed_over.pop_front()
}
