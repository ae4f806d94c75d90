//! `send`, `request`, and the methods of a SendOperation.

use std::sync::Arc;

use super::message::{Message, Ticket};
use super::references::Address;
use crate::builtins::arguments;
use crate::domains::Promise;
use crate::heap::{Boxed, Gc, Trace, Value};
use crate::tasks::{Canceller, Future, Owner, Settled};
use crate::transfer::{Route, Snapshot};
use crate::vm::{Args, Native, Outcome, Standard, Vm};

pub(super) const METHODS: &[Native] =
    &[Native::between("send", 1, u32::MAX, send), Native::between("request", 1, u32::MAX, request)];

pub(super) const OPERATION_METHODS: &[Native] = &[Native::exact("cancel", 0, cancel), Native::exact("retry", 0, retry)];

/// The note of a SendOperation. A message that was accepted at once leaves nothing to remember.
struct Operation(Option<(Address, Arc<Ticket>)>);

impl Trace for Operation {}

#[inline]
fn compose(vm: &mut Vm, args: Args<'_>) -> Outcome<(Gc<Boxed<Address>>, Message)> {
    let address = arguments::receiver(vm, args, "an ActorRef or a GroupRef", Address::of)?;
    let selector = arguments::string(vm, args, 0)?;
    let arguments = Snapshot::of(vm, args.from(1), Route::Message).map_err(|refusal| refusal.signal(vm))?;
    Ok((address, Message::new(selector.as_str(), arguments)))
}

fn send(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (address, message) = compose(vm, args)?;
    Ok(dispatch(vm, &address, message))
}

#[inline]
fn dispatch(vm: &mut Vm, address: &Address, message: Message) -> Value {
    let operation = Operation(address.deliver(vm, message).map(|ticket| (address.clone(), ticket)));
    let note = vm.heap.boxed(operation);
    vm.heap.noted_object(vm.realm.shape(Standard::SendOperation), note.raw())
}

fn operation(vm: &mut Vm, args: Args<'_>) -> Outcome<Gc<Boxed<Operation>>> {
    arguments::receiver(vm, args, "a SendOperation", |this| this.as_object()?.note()?.downcast())
}

fn cancel(vm: &mut Vm, args: Args<'_>) -> Outcome {
    Ok(Value::bool(operation(vm, args)?.0.as_ref().is_some_and(|(_, ticket)| ticket.take().is_some())))
}

fn retry(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let operation = operation(vm, args)?;
    match operation.0.as_ref().and_then(|(address, ticket)| Some((address, ticket.copy_if_refused()?))) {
        Some((address, message)) => Ok(dispatch(vm, address, message)),
        None => Err(vm.fail("only a send that has failed can be retried")),
    }
}

fn request(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (address, mut message) = compose(vm, args)?;
    let future = Future::pending(vm);
    message.reply = Some(Promise::new(vm, future));
    if let Some(ticket) = address.deliver(vm, message) {
        future.on_cancel(vm, Withdrawal(ticket));
    }
    future.own(vm, Owner::Root);
    Ok(future.value())
}

/// Cancels a request that had to wait. If it has been accepted since, its handler still runs, and the reply is dropped.
struct Withdrawal(Arc<Ticket>);

impl Trace for Withdrawal {}

impl Canceller for Withdrawal {
    fn cancel(&mut self, vm: &mut Vm, future: Future) {
        drop(self.0.take());
        future.settle(vm, Settled::Cancelled);
    }
}
