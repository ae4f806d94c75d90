//! The ordered queue of one stream, in plain async Rust.
//!
//! An operation is a job that runs when those before it have ended. Until it commits, it can be withdrawn, which
//! drops the job; a job therefore commits before its first irreversible effect.
//!
//! The queue is drained by a driver of its own, not by those who wait for it, so a busy Actor cannot hold up a stream
//! that it shares. There is a driver only while there are operations.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::panic::{self, AssertUnwindSafe};
use std::pin::Pin;
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};

use smol::channel::{self, Receiver, Sender};

use super::{Failure, Reply, lock};

/// How many bytes of output may wait behind a stream. One write of any size fits in an empty queue.
pub const CAPACITY: usize = 16 << 20;

pub type Job = Pin<Box<dyn Future<Output = Reply> + Send>>;

/// Decides the race between an operation's first effect and its withdrawal.
#[derive(Clone, Default)]
pub struct Claim(Arc<AtomicU8>);

impl Claim {
    const OPEN: u8 = 0;
    const COMMITTED: u8 = 1;
    const WITHDRAWN: u8 = 2;

    /// Fails if the operation has been withdrawn. Nobody sees that failure.
    pub fn commit(&self) -> Result<(), Failure> {
        if self.decide(Claim::COMMITTED) { Ok(()) } else { Err(Failure::Closed) }
    }

    fn decide(&self, phase: u8) -> bool {
        let decided = self.0.compare_exchange(Claim::OPEN, phase, Ordering::AcqRel, Ordering::Acquire);
        decided.is_ok() || decided == Err(phase)
    }

    fn is_withdrawn(&self) -> bool {
        self.0.load(Ordering::Acquire) == Claim::WITHDRAWN
    }
}

/// An operation that has not been queued yet.
pub struct Request {
    claim: Claim,
    job: Job,
    /// The bytes of output that the job holds.
    pub weight: usize,
    /// Whether the job's first step cannot block, so that the caller may take it.
    pub is_quick: bool,
}

impl Request {
    pub fn new<F: Future<Output = Reply> + Send + 'static>(job: impl FnOnce(Claim) -> F) -> Request {
        let claim = Claim::default();
        Request { job: Box::pin(job(claim.clone())), claim, weight: 0, is_quick: false }
    }

    /// A request that commits as its turn comes.
    pub fn atomic(job: impl FnOnce() -> Reply + Send + 'static) -> Request {
        Request::new(|claim| async move { claim.commit().and_then(|()| job()) })
    }

    /// Commits at once, so that nothing can withdraw it.
    pub fn irrevocable(self) -> Request {
        self.claim.decide(Claim::COMMITTED);
        self
    }

    pub fn quick(self, is_quick: bool) -> Request {
        Request { is_quick, ..self }
    }

    /// Keeps `guard` until the job has ended or been dropped.
    pub fn holding(self, guard: impl Send + 'static) -> Request {
        let job = self.job;
        let job = Box::pin(async move {
            let _guard = guard;
            job.await
        });
        Request { job, ..self }
    }

    /// Counts against the queue's capacity. Even an empty write takes some room.
    pub fn writing(self, bytes: usize) -> Request {
        Request { weight: bytes + 256, ..self }
    }
}

struct Operation {
    claim: Claim,
    job: Mutex<Option<Job>>,
    weight: usize,
    reply: Sender<Reply>,
}

impl Operation {
    /// Answers whether it has no effect, now or later.
    fn withdraw(&self) -> bool {
        let is_withdrawn = self.claim.decide(Claim::WITHDRAWN);
        if is_withdrawn {
            self.drop_job();
        }
        is_withdrawn
    }

    /// A job that is blocked on another thread is dropped by its driver instead.
    fn drop_job(&self) {
        if let Ok(mut job) = self.job.try_lock() {
            *job = None;
        }
    }

    /// Ready with nothing if it was withdrawn.
    fn poll(&self, context: &mut Context<'_>) -> Poll<Option<Reply>> {
        let mut job = lock(&self.job);
        let reply = match job.as_mut().filter(|_| !self.claim.is_withdrawn()) {
            Some(job) => Some(std::task::ready!(step(job, context))),
            None => None,
        };
        *job = None;
        Poll::Ready(reply.filter(|_| self.claim.commit().is_ok()))
    }
}

/// Jobs call the host's streams and files, whose panics must not unwind through the engine.
fn step(job: &mut Job, context: &mut Context<'_>) -> Poll<Reply> {
    panic::catch_unwind(AssertUnwindSafe(|| job.as_mut().poll(context))).unwrap_or(Poll::Ready(Err(Failure::Panicked)))
}

#[derive(Default)]
struct State {
    /// The first is the one that is running.
    operations: VecDeque<Arc<Operation>>,
    /// How many of them `Ticket::withdraw` has emptied since they were last swept out.
    withdrawn: usize,
    weight: usize,
    is_driven: bool,
    driver: Option<Waker>,
}

impl State {
    fn sweep(&mut self) {
        self.operations.retain(|operation| !operation.claim.is_withdrawn());
        self.withdrawn = 0;
    }
}

/// Clones are the same queue.
#[derive(Clone, Default)]
pub struct Queue(Arc<Mutex<State>>);

pub enum Submitted {
    Done(Reply),
    /// If `needs_driver`, the caller must have [`Queue::drain`] run.
    Queued {
        ticket: Ticket,
        needs_driver: bool,
    },
}

impl Queue {
    pub fn is_idle(&self) -> bool {
        lock(&self.0).operations.is_empty()
    }

    /// A quick request on an idle queue starts at once, outside the queue, so it is ordered only within its own thread.
    pub fn submit(&self, mut request: Request) -> Submitted {
        if request.is_quick
            && self.is_idle()
            && let Poll::Ready(reply) = step(&mut request.job, &mut Context::from_waker(Waker::noop()))
        {
            return Submitted::Done(reply);
        }
        let Request { claim, job, weight, .. } = request;
        let mut state = lock(&self.0);
        if weight > 0 && state.weight > 0 && state.weight + weight > CAPACITY {
            return Submitted::Done(Err(Failure::Full));
        }
        let (reply, receiver) = channel::bounded(1);
        let operation = Arc::new(Operation { claim, job: Mutex::new(Some(job)), weight, reply });
        state.weight += weight;
        state.operations.push_back(operation.clone());
        let ticket = Ticket { queue: self.clone(), operation, receiver };
        Submitted::Queued { ticket, needs_driver: !std::mem::replace(&mut state.is_driven, true) }
    }

    /// Ends every operation that has not committed, with no effect and with the reply that `reply` makes.
    pub fn dismiss(&self, reply: impl Fn() -> Reply) {
        let operations = lock(&self.0).operations.clone();
        for operation in operations.iter().filter(|operation| self.withdraw(operation)) {
            _ = operation.reply.try_send(reply());
        }
        lock(&self.0).sweep();
    }

    /// Drops even the jobs that have committed. Nobody may be waiting for them.
    pub fn abandon(&self) {
        let operations = lock(&self.0).operations.clone();
        operations.iter().for_each(|operation| operation.drop_job());
    }

    fn withdraw(&self, operation: &Operation) -> bool {
        let mut state = lock(&self.0);
        if operation.claim.is_withdrawn() || !operation.withdraw() {
            return false;
        }
        state.weight -= operation.weight;
        state.withdrawn += 1;
        if 2 * state.withdrawn > state.operations.len() {
            state.sweep();
        }
        let driver = state.driver.take();
        drop(state);
        driver.into_iter().for_each(Waker::wake);
        true
    }

    /// Runs operations until there are none.
    pub async fn drain(self) {
        while let Some(operation) = self.first() {
            let reply = poll_fn(|context| {
                lock(&self.0).driver = Some(context.waker().clone());
                operation.poll(context)
            })
            .await;
            let mut state = lock(&self.0);
            state.operations.pop_front_if(|first| Arc::ptr_eq(first, &operation));
            // The room is free before anybody learns that the write has ended.
            if let Some(reply) = reply {
                state.weight -= operation.weight;
                drop(state);
                _ = operation.reply.try_send(reply);
            }
        }
    }

    /// With none, the driver retires.
    fn first(&self) -> Option<Arc<Operation>> {
        let mut state = lock(&self.0);
        state.is_driven = !state.operations.is_empty();
        state.driver = None;
        state.operations.front().cloned()
    }
}

/// A place in a queue. Dropping it withdraws the operation, unless that has committed.
pub struct Ticket {
    queue: Queue,
    operation: Arc<Operation>,
    receiver: Receiver<Reply>,
}

impl Ticket {
    /// Answers whether this call ended the operation, with no effect and no reply.
    pub fn withdraw(&self) -> bool {
        self.queue.withdraw(&self.operation)
    }

    pub async fn reply(&self) -> Reply {
        self.receiver.recv().await.expect("the ticket keeps the sender alive")
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.withdraw();
    }
}
