//! Sending a message to a stream from Rust, which cannot call a script.
//!
//! A short task makes the send. It is urgent, so it runs while a host's call waits, and it owns nothing, so it ends
//! as soon as the stream has answered. No task waits for the operation itself.

use std::cell::Cell;

use super::breach;
use crate::heap::{Boxed, Gc, Marker, Trace, Value};
use crate::tasks::{self, Canceller, Class, Future, Observer, Options, Owner, Settled};
use crate::vm::{Vm, describe};

/// A Future of the operation that `stream.selector(...args)` starts. Cancelling it asks that operation to cancel.
pub fn send(vm: &mut Vm, stream: Value, selector: &'static str, args: &[Value]) -> Future {
    let (name, options) =
        (vm.heap.intern(selector), Options { owner: Owner::Root, class: Class::Entry, adopts: false });
    let (task, result) = (tasks::spawn(vm, stream, Some(name), args, options), Future::pending(vm));
    let sending = vm.heap.boxed(Sending { selector, result, stage: Cell::new(task), is_withdrawn: Cell::new(false) });
    result.follow(vm, &[task]);
    result.on_cancel(vm, Watch(sending));
    task.observe(vm, Watch(sending));
    result
}

struct Sending {
    selector: &'static str,
    result: Future,
    /// The task, and then the Future that the stream answered.
    stage: Cell<Future>,
    is_withdrawn: Cell<bool>,
}

impl Trace for Sending {
    fn trace(&self, marker: &mut Marker) {
        self.result.trace(marker);
        self.stage.get().trace(marker);
    }
}

struct Watch(Gc<Boxed<Sending>>);

impl Trace for Watch {
    fn trace(&self, marker: &mut Marker) {
        marker.cell(self.0);
    }
}

impl Canceller for Watch {
    fn cancel(&mut self, vm: &mut Vm, _: Future) {
        self.0.is_withdrawn.set(true);
        self.0.stage.get().cancel(vm);
    }
}

impl Observer for Watch {
    fn settled(self: Box<Self>, vm: &mut Vm, task: Future, outcome: Settled) {
        let sending = self.0;
        let Settled::Resolved(answer) = outcome else { return sending.result.settle(vm, outcome) };
        let Some(operation) = Future::of(answer) else {
            let error = breach(vm, sending.selector, &format!("must answer a Future, not {}", describe(answer)));
            return sending.result.settle(vm, Settled::Failed(error));
        };
        vm.heap.shade(task.value());
        sending.stage.set(operation);
        tasks::relay(vm, operation, sending.result);
        if sending.is_withdrawn.get() {
            operation.cancel(vm);
        }
    }
}
