//! Starting a message, and replying to it.

use super::life::{self, Actor};
use super::message::{self, Message};
use crate::domains::Promise;
use crate::heap::{Trace, Value};
use crate::tasks::{self, Feed, Future, Observer, Served, Settled};
use crate::transfer::{Route, Snapshot};
use crate::vm::Vm;

const MESSAGES: Feed = Feed { run_next, on_failure: life::fail };

/// Has the scheduler look in the mailbox again.
pub(super) fn resume(vm: &mut Vm) {
    tasks::feed(vm, &MESSAGES);
}

fn run_next(vm: &mut Vm) -> bool {
    let Actor { mailbox: Some(mailbox), behaviour: Some(behaviour), last_selector, .. } = vm.extension() else {
        return false;
    };
    let (behaviour, last, Some(message)) = (*behaviour, *last_selector, mailbox.next()) else { return false };
    let selector = message.selector(vm, last);
    if last != Some(selector) {
        vm.extension::<Actor>().last_selector = Some(selector);
    }
    let Message { arguments, reply, .. } = message;
    let reply = Reply(reply);
    let restored = arguments.restore(vm);
    // Its lease must not count against the handler.
    drop(arguments);
    let served = match restored {
        Ok(values) => tasks::serve(vm, behaviour, selector, &values),
        Err(raised) => Served::Escaped(vm.take_escape(raised)),
    };
    match served {
        Served::Returned(result) => reply.answer(vm, result),
        Served::Escaped(escape) => life::fail(vm, escape),
        Served::Task(future) => future.observe(vm, reply),
    }
    true
}

/// What a started message owes its sender. Dropping it says that the outcome is uncertain.
struct Reply(Option<Promise>);

impl Reply {
    #[inline]
    fn answer(mut self, vm: &mut Vm, result: Value) {
        let Some(promise) = self.0.take() else { return };
        let copy = Snapshot::of(vm, [result], Route::Message);
        promise.settle(move |vm, _| match copy {
            Ok(copy) => Ok(Settled::Resolved(copy.restore(vm)?[0])),
            Err(refusal) => refusal.error(vm).map(Settled::Failed),
        });
    }
}

impl Drop for Reply {
    #[inline]
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(message::lose);
    }
}

impl Trace for Reply {}

impl Observer for Reply {
    fn settled(self: Box<Self>, vm: &mut Vm, _: Future, outcome: Settled) {
        if let Settled::Resolved(result) = outcome {
            self.answer(vm, result);
        }
    }

    fn stalled(&self, _: &Vm, frame: u64) {
        self.0.iter().for_each(|promise| promise.stall(frame));
    }
}
