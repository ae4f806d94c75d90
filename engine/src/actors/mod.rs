//! Actors: domains that have a behaviour, and take messages.
//!
//! An Actor is one Rust future that owns a machine (`life`). Other domains hold
//! only its `mailbox`, through `references`. Its scheduler takes one message at
//! a time from there, between the turns of its tasks (`turns`).

mod backlog;
mod life;
mod mailbox;
mod message;
mod references;
mod sending;
mod turns;

use std::sync::Arc;

pub use self::life::{excuse_stop, has_stopped, serve};
use self::mailbox::Mailbox;
use self::references::Address;
use crate::builtins::arguments;
use crate::domains::Promise;
use crate::heap::{Trace, Value};
use crate::modules::spawning;
use crate::tasks::{Canceller, Future, Owner, Settled};
use crate::transfer::{self, Route, Snapshot};
use crate::vm::{Args, Native, Outcome, RealmBuilder, Standard, Vm};

const FUNCTIONS: &[Native] = &[
    Native::between("spawn", 2, u32::MAX, spawn),
    Native::exact("current", 0, current),
    Native::between("group", 1, u32::MAX, group),
];

const METHODS: &[Native] = &[Native::exact("stop", 0, stop), Native::exact("termination", 0, termination)];

pub fn install(realm: &mut RealmBuilder) {
    realm.methods(Standard::Actor, FUNCTIONS);
    realm.methods(Standard::ActorRef, METHODS);
    realm.methods(Standard::ActorRef, sending::METHODS);
    realm.methods(Standard::GroupRef, sending::METHODS);
    realm.methods(Standard::SendOperation, sending::OPERATION_METHODS);
}

fn spawn(vm: &mut Vm, args: Args<'_>) -> Outcome {
    transfer::forbid_in_parallel_work(vm, "Actor.spawn")?;
    let (specifier, _binding) = (arguments::string(vm, args, 0)?, arguments::string(vm, args, 1)?);
    let key = spawning::resolve(vm, args, specifier.as_str())?;
    let start = std::iter::once(vm.string(&key)?).chain(args.from(1));
    let start = Snapshot::of(vm, start, Route::Spawn).map_err(|refusal| refusal.signal(vm))?;
    Ok(Address::Actor(life::spawn(vm, &key, start)).reference(vm))
}

fn current(vm: &mut Vm, _: Args<'_>) -> Outcome {
    transfer::forbid_in_parallel_work(vm, "Actor.current")?;
    Ok(Address::Actor(life::own_mailbox(vm)).reference(vm))
}

fn group(vm: &mut Vm, args: Args<'_>) -> Outcome {
    transfer::forbid_in_parallel_work(vm, "Actor.group")?;
    let members = (0..args.len()).map(|index| arguments::argument(vm, args, index, "an ActorRef", mailbox_of));
    Ok(Address::group(members.collect::<Outcome<_>>()?).reference(vm))
}

fn mailbox_of(reference: Value) -> Option<Arc<Mailbox>> {
    if let Address::Actor(mailbox) = &**Address::of(reference)? { Some(mailbox.clone()) } else { None }
}

fn stop(vm: &mut Vm, args: Args<'_>) -> Outcome {
    arguments::receiver(vm, args, "an ActorRef", mailbox_of)?.stop();
    Ok(Value::NULL)
}

fn termination(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (mailbox, future) = (arguments::receiver(vm, args, "an ActorRef", mailbox_of)?, Future::pending(vm));
    if mailbox.watch(future.value().bits(), Promise::new(vm, future)) {
        future.on_cancel(vm, Watch(mailbox));
        future.own(vm, Owner::Root);
    } else {
        future.settle(vm, Settled::Resolved(args.this()));
    }
    Ok(future.value())
}

struct Watch(Arc<Mailbox>);

impl Trace for Watch {}

impl Canceller for Watch {
    fn cancel(&mut self, vm: &mut Vm, future: Future) {
        self.0.unwatch(future.value().bits());
        future.settle(vm, Settled::Cancelled);
    }
}
