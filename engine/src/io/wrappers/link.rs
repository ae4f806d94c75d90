//! What every wrapper has: its stream, the operations that wait their turn, and closing.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

use super::send::send;
use super::{Tenure, breach};
use crate::heap::{Marker, Trace, Value};
use crate::io::stream::Failure;
use crate::tasks::{self, Canceller, Class, Future, Observer, Options, Owner, Settled, Token};
use crate::vm::{Args, Standard, Vm, describe};

/// `W` is what one operation wants.
pub struct Link<W> {
    stream: Value,
    tenure: Tenure,
    /// Cancelled operations are left in place until they are at either end.
    waiting: RefCell<VecDeque<(Future, W)>>,
    /// The one operation of the stream that is under way.
    request: Cell<Option<Future>>,
    /// The outcome of closing, from the first `close()` on.
    closed: Cell<Option<Future>>,
}

impl<W: Trace> Trace for Link<W> {
    fn trace(&self, marker: &mut Marker) {
        marker.value(self.stream);
        for (future, want) in &*self.waiting.borrow() {
            future.trace(marker);
            want.trace(marker);
        }
        [self.request.get(), self.closed.get()].into_iter().flatten().for_each(|future| future.trace(marker));
    }

    fn owned_bytes(&self) -> usize {
        self.waiting.borrow().capacity() * size_of::<(Future, W)>()
    }
}

impl<W: Trace + Copy> Link<W> {
    /// Wraps a factory's first argument, which must have the method `selector`.
    pub fn new(vm: &mut Vm, args: Args<'_>, selector: &str, tenure: Tenure) -> Result<Link<W>, Failure> {
        let (waiting, request, closed) = Default::default();
        let link = Link { stream: args.get(0), tenure, waiting, request, closed };
        let mut needed = [selector].into_iter().chain((tenure == Tenure::Owned).then_some("close"));
        match needed.find(|selector| !link.stream_has(vm, selector)) {
            Some(missing) => Err(Failure::Invalid(format!(
                "this wrapper needs a stream with `{missing}`, and was given {} that has none",
                describe(link.stream)
            ))),
            None => Ok(link),
        }
    }

    /// `Object.close` closes no resource, so it does not count.
    pub fn stream_has(&self, vm: &mut Vm, selector: &str) -> bool {
        let name = vm.heap.intern(selector);
        let found = vm.lookup(self.stream, name);
        found.is_some_and(|(method, home)| method.is_closure() && home != vm.realm.object(Standard::Object))
    }

    pub fn is_closed(&self) -> bool {
        self.closed.get().is_some()
    }

    pub fn check_open(&self) -> Result<(), Failure> {
        if self.is_closed() { Err(Failure::Closed) } else { Ok(()) }
    }

    /// Queues an operation. It is asked to cancel if its Actor ends.
    pub fn enqueue(&self, vm: &mut Vm, want: W, canceller: impl Canceller) -> Future {
        let future = Future::pending(vm);
        future.on_cancel(vm, canceller);
        future.own(vm, Owner::Root);
        let waiting = &mut *self.waiting.borrow_mut();
        while let Some(cancelled) = waiting.pop_back_if(|(future, _)| future.is_settled()) {
            release(vm, cancelled);
        }
        waiting.push_back((future, want));
        future
    }

    /// The operation whose turn it is.
    pub fn first(&self, vm: &mut Vm) -> Option<(Future, W)> {
        let waiting = &mut *self.waiting.borrow_mut();
        while let Some(finished) = waiting.pop_front_if(|(future, _)| future.is_settled()) {
            release(vm, finished);
        }
        waiting.front().copied()
    }

    pub fn request(&self) -> Option<Future> {
        self.request.get()
    }

    /// Starts an operation of the stream. When `observer` hears of it, it must call [`Link::end_request`].
    pub fn begin_request(&self, vm: &mut Vm, selector: &'static str, args: &[Value], observer: impl Observer) {
        let request = send(vm, self.stream, selector, args);
        self.request.set(Some(request));
        self.closed.get().inspect(|closed| closed.follow(vm, &[request]));
        request.observe(vm, observer);
    }

    pub fn end_request(&self, vm: &mut Vm) {
        self.request.take().inspect(|request| vm.heap.shade(request.value()));
    }

    /// A fresh Future of the one outcome of closing. The first call fails each waiting operation but `committed`, and
    /// then runs `begin`, which must lead to [`Link::finish_closing`].
    pub fn close(&self, vm: &mut Vm, committed: Option<Future>, begin: impl FnOnce(&mut Vm)) -> Value {
        let closed = self.closed.get().unwrap_or_else(|| {
            let closed = Future::pending(vm);
            self.closed.set(Some(closed));
            self.request().inspect(|&request| closed.follow(vm, &[request]));
            let waiting: Vec<Future> = self.waiting.borrow().iter().map(|&(future, _)| future).collect();
            for future in waiting.into_iter().filter(|&future| Some(future) != committed) {
                let error = Failure::Closed.to_error(vm);
                future.settle(vm, Settled::Failed(error));
            }
            self.first(vm);
            begin(vm);
            if !closed.is_settled() && self.request().is_some() {
                Vigil(closed).keep(vm);
            }
            closed
        });
        let fresh = tasks::first(vm, &[closed]);
        if !fresh.is_settled() {
            fresh.on_cancel(vm, Irrevocable);
        }
        fresh.value()
    }

    /// Closes an owned stream. `so_far` is the outcome unless it is a success and that fails.
    pub fn finish_closing(&self, vm: &mut Vm, so_far: Settled) {
        let closed = self.closed.get().expect("`close` came first");
        if self.tenure == Tenure::Borrowed {
            return closed.settle(vm, so_far);
        }
        let closing = Closing { closed, so_far, _unfinished: tasks::port(vm).unfinished_write() };
        let request = send(vm, self.stream, "close", &[]);
        closed.follow(vm, &[request]);
        request.observe(vm, closing);
    }
}

/// The barrier for an operation that leaves the queue.
fn release(vm: &mut Vm, (future, want): (Future, impl Trace)) {
    vm.heap.shade_with(|marker| {
        future.trace(marker);
        want.trace(marker);
    });
}

/// The error, if any, of an operation that had to succeed.
pub fn failure_of(vm: &mut Vm, selector: &str, outcome: Settled) -> Option<Value> {
    match outcome {
        Settled::Resolved(_) => None,
        Settled::Failed(error) => Some(error),
        Settled::Cancelled => Some(breach(vm, selector, "was cancelled")),
    }
}

/// Keeps a task waiting for a close that has more sends to make, because an Actor ends as soon as it has no task.
struct Vigil(Future);

impl Vigil {
    fn keep(self, vm: &mut Vm) {
        let (value, options) = (vm.heap.intern("value"), Options { class: Class::Urgent, ..Options::DETACHED });
        tasks::spawn(vm, self.0.value(), Some(value), &[], options).observe(vm, self);
    }
}

impl Trace for Vigil {
    fn trace(&self, marker: &mut Marker) {
        self.0.trace(marker);
    }
}

impl Observer for Vigil {
    fn settled(self: Box<Self>, vm: &mut Vm, _: Future, outcome: Settled) {
        if matches!(outcome, Settled::Cancelled) && !self.0.is_settled() {
            self.keep(vm);
        }
    }
}

struct Irrevocable;

impl Trace for Irrevocable {}

impl Canceller for Irrevocable {
    fn cancel(&mut self, _: &mut Vm, _: Future) {}
}

struct Closing {
    closed: Future,
    so_far: Settled,
    /// The stream may be another wrapper, with output to push.
    _unfinished: Token,
}

impl Trace for Closing {
    fn trace(&self, marker: &mut Marker) {
        self.closed.trace(marker);
        if let Settled::Resolved(value) | Settled::Failed(value) = self.so_far {
            marker.value(value);
        }
    }
}

impl Observer for Closing {
    fn settled(self: Box<Self>, vm: &mut Vm, _: Future, outcome: Settled) {
        let outcome = match (self.so_far, failure_of(vm, "close", outcome)) {
            (Settled::Resolved(_), Some(error)) => Settled::Failed(error),
            (first, _) => first,
        };
        self.closed.settle(vm, outcome);
    }
}
