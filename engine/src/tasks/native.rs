//! Rust futures, on the domain's own smol executor.
//!
//! They are polled on the domain's thread, and what they complete with is
//! delivered before any script runs again. So a cancellation either drops the
//! future or finds it settled: no result is lost in between.

use std::cell::RefCell;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Waker};

use smol::Executor;

use super::allowance;
use super::future::{Canceller, Future, Settled};
use super::ownership::Owner;
use super::scheduler::Scheduler;
use crate::heap::Trace;
use crate::vm::{Outcome, Vm};

/// So that futures which are always ready cannot starve the domain's scripts.
const POLLS_PER_ROUND: usize = 64;

/// Makes the result of a Rust future into a value, or raises its error.
pub type Completion = Box<dyn FnOnce(&mut Vm) -> Outcome + Send>;

pub(super) struct RustFutures {
    executor: RefCell<Arc<Executor<'static>>>,
    runner: RefCell<Pin<Box<dyn std::future::Future<Output = ()> + Send>>>,
    waker: Waker,
}

impl RustFutures {
    fn new(waker: Waker) -> RustFutures {
        let executor = Arc::new(Executor::new());
        let shared = executor.clone();
        // `tick` keeps strict order, which `run` does not, and inline Actors must be deterministic.
        let runner = Box::pin(async move {
            loop {
                for _ in 0..POLLS_PER_ROUND {
                    shared.tick().await;
                    allowance::spend_steps(1);
                    // The next tick starts with whoever is next, so that no inline Actor can take every one.
                    if allowance::is_spent() {
                        break;
                    }
                }
                smol::future::yield_now().await;
            }
        });
        waker.wake_by_ref();
        RustFutures { executor: RefCell::new(executor), runner: RefCell::new(runner), waker }
    }

    pub fn poll(&self) {
        _ = self.runner.borrow_mut().as_mut().poll(&mut Context::from_waker(&self.waker));
    }
}

/// The executor that is driven whenever this domain is.
pub fn executor(vm: &mut Vm) -> Arc<Executor<'static>> {
    let scheduler = Scheduler::of(vm);
    scheduler.rust_futures.get_or_init(|| RustFutures::new(scheduler.port(vm).as_waker())).executor.borrow().clone()
}

/// Drops all that the domain's executor holds, inline Actors included, once nothing will drive it again.
pub fn abandon_rust_futures(vm: &Vm) {
    if let Some(scheduler) = Scheduler::existing(vm)
        && let Some(futures) = scheduler.rust_futures.get()
    {
        drop((futures.runner.replace(Box::pin(std::future::pending())), futures.executor.take()));
    }
}

struct Running<C> {
    /// Dropping it drops the Rust future.
    _task: smol::Task<()>,
    may_cancel: C,
}

impl<C: 'static> Trace for Running<C> {}

impl<C: Fn() -> bool + 'static> Canceller for Running<C> {
    fn cancel(&mut self, vm: &mut Vm, future: Future) {
        if (self.may_cancel)() {
            future.settle(vm, Settled::Cancelled);
        }
    }
}

/// A Future of what `work` completes with. Cancelling it drops `work`, if `may_cancel` says that it has not committed.
pub fn spawn_native(
    vm: &mut Vm,
    work: impl std::future::Future<Output = Completion> + Send + 'static,
    may_cancel: impl Fn() -> bool + Send + 'static,
) -> Future {
    let (future, port) = (Future::pending(vm), super::port(vm));
    let (root, activity) = (vm.heap.root(future.value()), port.rust_future());
    let task = executor(vm).spawn(async move {
        let complete = work.await;
        port.post(move |vm| {
            let outcome = complete(vm);
            let outcome = Settled::of(vm, outcome);
            Future::of(root.value()).expect("a Future was rooted").settle(vm, outcome);
        });
        drop(activity);
    });
    future.on_cancel(vm, Running { _task: task, may_cancel });
    future.own(vm, Owner::Root);
    future
}
