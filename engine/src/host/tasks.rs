//! The frame loop: tasks that the host starts, and `tick`.

use std::fmt;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};

use super::Engine;
use crate::Result;
use crate::convert::{IntoArgs, Value};
use crate::diagnostics::{Error, ErrorKind};
use crate::heap::{Root, Trace};
use crate::tasks::{self, Future, Observer, Options, Port, Settled};
use crate::vm::{Escape, Vm};

impl Engine {
    /// Starts `function(args...)` as a task. It first runs in the next [`Engine::tick`], and may wait across frames.
    ///
    /// Its failure does not stop the engine. If nobody has asked for the outcome a frame later, it goes to
    /// [`Builder::on_task_error`](super::Builder::on_task_error).
    pub fn spawn(&mut self, function: impl AsRef<Value>, args: impl IntoArgs) -> Result<Task> {
        self.prepare_entry()?;
        let function = self.open(function, "the function")?;
        let count = crate::convert::pass(&mut *self.vm, args)?;
        let (args, vm) = (self.vm.arguments(count), &mut *self.vm);
        let (future, shared) = (tasks::spawn(vm, function, None, &args, Options::DETACHED), Shared::default());
        future.observe(vm, Courier(shared.clone()));
        Ok(Task { shared, future: vm.heap.root(future.value()), port: tasks::port(vm) })
    }

    /// One frame: moves script time on by `dt` seconds, then runs the tasks that are ready. It never blocks.
    ///
    /// Tasks that keep making each other ready get a bounded number of turns, and go on in the next tick. So do
    /// those that are left when the tick has spent the time or the fuel that one turn may.
    pub fn tick(&mut self, dt: f64) -> Result<()> {
        // A root that has been stopped takes no other entry, but its cleanups may need ticks.
        self.check_idle()?;
        if !(dt.is_finite() && dt >= 0.0) {
            return Err(Error::new(
                ErrorKind::Usage,
                format!("`tick` needs a finite time that is not negative, not {dt}"),
            ));
        }
        self.vm.dismiss_interrupt();
        let ended = |limit| Escape::bare(Err(limit));
        self.drive(|vm| tasks::tick(vm, dt).map_err(ended))
    }
}

/// A task that the host started. Dropping it leaves the task running.
///
/// As a Rust future it gives the outcome. It makes progress only while the engine is ticked.
pub struct Task {
    shared: Shared,
    future: Root,
    port: Port,
}

impl Task {
    /// The task's result, once it and the tasks that it started have ended.
    ///
    /// A cancelled task gives an error of kind [`ErrorKind::Cancelled`].
    pub fn outcome(&self) -> Option<Result<Value>> {
        let mut state = self.shared.lock();
        state.is_asked |= state.outcome.is_some();
        state.outcome.clone()
    }

    /// Whether there is an outcome. This does not count as asking for it.
    pub fn is_finished(&self) -> bool {
        self.shared.lock().outcome.is_some()
    }

    /// Asks the task to cancel. In the next tick it stops where it waits, and its cleanups run.
    pub fn cancel(&self) {
        let future = self.future.clone();
        self.port.post(move |vm| Future::of(future.value()).expect("a Future was rooted").cancel(vm));
    }
}

impl std::future::Future for Task {
    type Output = Result<Value>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<Value>> {
        self.shared.lock().waker = Some(context.waker().clone());
        self.outcome().map_or(Poll::Pending, Poll::Ready)
    }
}

impl fmt::Debug for Task {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Task").field("is_finished", &self.is_finished()).finish_non_exhaustive()
    }
}

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    outcome: Option<Result<Value>>,
    is_asked: bool,
    waker: Option<Waker>,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Only the first outcome counts.
    fn finish(&self, outcome: impl FnOnce() -> Result<Value>) {
        let mut state = self.lock();
        state.outcome.get_or_insert_with(outcome);
        let waker = state.waker.take();
        drop(state);
        waker.into_iter().for_each(Waker::wake);
    }
}

/// Carries the outcome from the heap to the handle.
struct Courier(Shared);

impl Trace for Courier {}

impl Observer for Courier {
    fn settled(self: Box<Self>, vm: &mut Vm, source: Future, outcome: Settled) {
        let result = match outcome {
            Settled::Resolved(value) => Ok(Value::new(vm, value)),
            Settled::Cancelled => Err(Error::new(ErrorKind::Cancelled, "the task was cancelled")),
            Settled::Failed(error) => {
                let shared = self.0.clone();
                if !source.is_observed() {
                    tasks::report_later(vm, move || {
                        let state = shared.lock();
                        state.outcome.clone().filter(|_| !state.is_asked)?.err()
                    });
                }
                let escape = source.escape().unwrap_or(Escape::bare(Ok(error)));
                Err(Error::from_escape(vm, escape))
            }
        };
        self.0.finish(|| result);
    }

    /// The host cannot ask while the task's children linger, and may never.
    fn is_asking(&self) -> bool {
        false
    }
}

impl Drop for Courier {
    fn drop(&mut self) {
        self.0.finish(|| Err(Error::new(ErrorKind::Stopped, "the engine was dropped before the task ended")));
    }
}
