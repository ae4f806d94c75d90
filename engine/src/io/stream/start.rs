//! From a request to the Future that a script holds.

use std::sync::Arc;

use super::{Failure, Queue, Reply, Request, Submitted, Workers};
use crate::heap::{Marker, Trace, Value};
use crate::tasks::{self, Completion, Future};
use crate::vm::{Args, Outcome, Vm};

/// Where a queue's jobs run.
#[derive(Clone, Copy)]
pub enum Driver {
    /// For jobs that block, and for queues that Actors share.
    Thread,
    /// The executor of the one domain that uses the queue.
    Domain,
}

/// The body of a native that answers a Future. Whatever `begin` fails with, the Future fails with.
pub fn operation(vm: &mut Vm, begin: impl FnOnce(&mut Vm) -> Result<Outcome, Failure>) -> Outcome {
    begin(vm).unwrap_or_else(|failure| settled(vm, Value::NULL, Err(failure)))
}

/// How many operations have succeeded without waiting.
#[derive(Default)]
struct Streak(usize);

impl Trace for Streak {}

/// One of so many is delivered a round late, or else a task whose stream is always ready would starve the others.
const LONGEST_STREAK: usize = 256;

/// The Future of a reply that is known already.
pub fn settled(vm: &mut Vm, receiver: Value, reply: Reply) -> Outcome {
    let Streak(streak) = vm.extension();
    *streak += usize::from(reply.is_ok());
    if *streak == LONGEST_STREAK {
        *streak = 0;
        return Ok(await_reply(vm, Pending { receiver, weight: 0 }, async { reply }, || false));
    }
    let outcome = deliver(vm, receiver, reply);
    Ok(Future::from_outcome(vm, outcome)?.value())
}

fn deliver(vm: &mut Vm, receiver: Value, reply: Reply) -> Outcome {
    reply.map_err(|failure| failure.raise(vm))?.into_value(vm, receiver)
}

/// Queues `request` for the receiver of `args`, and answers its Future.
pub fn start(vm: &mut Vm, args: Args<'_>, queue: &Queue, driver: Driver, request: Request) -> Outcome {
    let weight = request.weight;
    let request = match driver {
        // On a thread, a write that has committed outlasts the Actor that began it, and the program waits for that too.
        Driver::Thread if weight > 0 && !request.is_quick => {
            let port = tasks::port(vm);
            request.holding((port.unfinished_write(), port.activity()))
        }
        _ => request,
    };
    let (ticket, needs_driver) = match queue.submit(request) {
        Submitted::Done(reply) => return settled(vm, args.this(), reply),
        Submitted::Queued { ticket, needs_driver } => (ticket, needs_driver),
    };
    match driver {
        _ if !needs_driver => {}
        Driver::Thread => vm.extension::<Workers>().drain(queue),
        Driver::Domain => tasks::executor(vm).spawn(queue.clone().drain()).detach(),
    }
    let ticket = Arc::new(ticket);
    let withdrawable = Arc::downgrade(&ticket);
    let withdraw = move || withdrawable.upgrade().is_some_and(|ticket| ticket.withdraw());
    Ok(await_reply(vm, Pending { receiver: args.this(), weight }, async move { ticket.reply().await }, withdraw))
}

/// Keeps an operation's receiver alive, and charges the operation to the memory limit.
struct Pending {
    receiver: Value,
    weight: usize,
}

impl Trace for Pending {
    fn trace(&self, marker: &mut Marker) {
        marker.value(self.receiver);
    }

    fn owned_bytes(&self) -> usize {
        const BOOKKEEPING: usize = 1024;
        BOOKKEEPING + self.weight
    }
}

fn await_reply(
    vm: &mut Vm,
    pending: Pending,
    reply: impl std::future::Future<Output = Reply> + Send + 'static,
    withdraw: impl Fn() -> bool + Send + 'static,
) -> Value {
    let unfinished = (pending.weight > 0).then(|| tasks::port(vm).unfinished_write());
    let pending = Value::internal(vm.heap.boxed(pending));
    let pending = vm.heap.root(pending);
    let completion = async move {
        let reply = reply.await;
        Box::new(move |vm: &mut Vm| {
            drop(unfinished);
            deliver(vm, pending.value().as_boxed::<Pending>().expect("it was rooted above").receiver, reply)
        }) as Completion
    };
    tasks::spawn_native(vm, completion, withdraw).value()
}
