//! Failures that nobody asks about. The host is told a frame later, or at the end, so a typo in a task is never silent.

use std::cell::LazyCell;
use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};

use super::allowance;
use super::future::Future;
use super::port::{Port, lock};
use super::scheduler::Scheduler;
use crate::diagnostics::Error;
use crate::heap::{Marker, Trace};
use crate::vm::{Escape, Limit, Vm};

/// The host's `on_task_error`. With none, reports go to standard error.
#[derive(Default)]
pub struct Reporter(pub Option<Box<dyn FnMut(Error) + Send>>);

impl Trace for Reporter {}

/// Tells the host, from any domain of the Process.
pub fn report(port: &Port, error: Error) {
    match &mut lock(&port.process().reporter).0 {
        // The panic has been printed, and must not unwind through the scheduler.
        Some(callback) => _ = panic::catch_unwind(AssertUnwindSafe(|| callback(error))),
        None => _ = writeln!(io::stderr(), "{error}"),
    }
}

enum Failure {
    Task(Future),
    /// Answers the report, unless somebody has asked by now.
    Deferred(Box<dyn FnOnce() -> Option<Error> + Send>),
}

#[derive(Default)]
pub(super) struct Unobserved {
    /// Since the last tick began.
    fresh: Vec<Failure>,
    /// From before that. They have until this tick's turns have run.
    aged: Vec<Failure>,
}

impl Unobserved {
    pub fn trace(&self, marker: &mut Marker) {
        for failure in self.fresh.iter().chain(&self.aged) {
            if let Failure::Task(future) = failure {
                future.trace(marker);
            }
        }
    }
}

pub(super) fn watch(scheduler: &Scheduler, vm: &mut Vm, failed: Future) {
    push(scheduler, vm, Failure::Task(failed));
}

/// Has a Future that is about to fail as `escape` says reported as a task's would be.
pub fn report_unless_asked(vm: &mut Vm, future: Future, escape: Escape) {
    future.extras().escape = Some(Box::new(escape));
    if !future.0.is_observed.get() {
        watch(&Scheduler::of(vm), vm, future);
    }
}

/// Reports what `ask` answers when a failure of this moment would be reported.
pub fn report_later(vm: &mut Vm, ask: impl FnOnce() -> Option<Error> + Send + 'static) {
    push(&Scheduler::of(vm), vm, Failure::Deferred(Box::new(ask)));
}

fn push(scheduler: &Scheduler, vm: &mut Vm, failure: Failure) {
    super::time::subscribe(scheduler, vm);
    let fresh = &mut scheduler.unobserved.borrow_mut().fresh;
    if fresh.len() == fresh.capacity() {
        fresh.retain(|failure| !matches!(failure, Failure::Task(future) if future.0.is_observed.get()));
        fresh.reserve(fresh.len());
    }
    fresh.push(failure);
}

/// Called as a frame begins.
pub(super) fn age(scheduler: &Scheduler, vm: &mut Vm) {
    // A domain that is never idle has not done this yet.
    report_aged(scheduler, vm);
    let Unobserved { fresh, aged } = &mut *scheduler.unobserved.borrow_mut();
    aged.append(fresh);
}

/// Called when no task is ready.
#[inline]
pub(super) fn report_aged(scheduler: &Scheduler, vm: &mut Vm) {
    if scheduler.unobserved.borrow().aged.is_empty() || scheduler.is_exclusive.get() {
        return;
    }
    let (aged, about_to_be_taken) =
        (std::mem::take(&mut scheduler.unobserved.borrow_mut().aged), LazyCell::new(|| scheduler.awaited_by_ready()));
    let mut reported = 0;
    for failure in aged {
        match failure {
            Failure::Task(future) if future.is_observed() => {}
            // Its waiter may still give up.
            Failure::Task(future) if future.is_asked_for() || about_to_be_taken.contains(&future) => {
                scheduler.unobserved.borrow_mut().aged.push(failure);
            }
            // Putting one into words takes far longer than failing did.
            _ if reported > 0 && allowance::is_out_of_time() => scheduler.unobserved.borrow_mut().aged.push(failure),
            _ => {
                reported += 1;
                failure.report(scheduler, vm);
            }
        }
    }
}

/// Reports every failure that nobody has taken, because the domain or its program is ending.
pub fn report_unobserved(vm: &mut Vm) {
    if let Some(scheduler) = Scheduler::existing(vm) {
        let Unobserved { fresh, aged } = scheduler.unobserved.take();
        aged.into_iter().chain(fresh).for_each(|failure| failure.report(&scheduler, vm));
    }
}

impl Failure {
    fn report(self, scheduler: &Scheduler, vm: &mut Vm) {
        let error = match self {
            Failure::Task(future) if future.0.is_observed.replace(true) => None,
            Failure::Task(future) => {
                let escape = future.escape().filter(|escape| !matches!(escape.cause, Err(Limit::Closing)));
                escape.map(|escape| Error::from_escape(vm, escape))
            }
            Failure::Deferred(ask) => ask(),
        };
        error.into_iter().for_each(|error| report(scheduler.port(vm), error));
    }
}
