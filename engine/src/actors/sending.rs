//! `send`, `request`, and the methods of a SendOperation.

use std::cell::Cell;
use std::sync::Arc;

use super::message::{Message, Ticket};
use super::references::Address;
use crate::builtins::arguments;
use crate::domains::Promise;
use crate::heap::{Boxed, Gc, Marker, Trace, Value};
use crate::tasks::{Canceller, Future, Owner, Settled};
use crate::transfer::{Route, Snapshot};
use crate::vm::{Args, Native, Outcome, Standard, Vm};

pub(super) const METHODS: &[Native] =
    &[Native::between("send", 1, u32::MAX, send), Native::between("request", 1, u32::MAX, request)];

pub(super) const OPERATION_METHODS: &[Native] = &[Native::exact("cancel", 0, cancel), Native::exact("retry", 0, retry)];

/// The note of a SendOperation whose message was accepted at once.
struct Accepted;

impl Trace for Accepted {}

/// A message that had to wait, or was refused: the note of its SendOperation, or the canceller of its request.
struct Delayed {
    address: Gc<Boxed<Address>>,
    receipt: Receipt,
    is_withdrawn: Cell<bool>,
}

enum Receipt {
    Direct { number: u64, copy: Message },
    Group(Arc<Ticket>),
}

impl Trace for Delayed {
    fn trace(&self, marker: &mut Marker) {
        marker.cell(self.address);
    }

    fn owned_bytes(&self) -> usize {
        if let Receipt::Direct { copy, .. } = &self.receipt { copy.arguments.bytes() } else { 0 }
    }
}

impl Delayed {
    /// Answers whether this call kept the message from being accepted.
    fn withdraw(&self) -> bool {
        let is_withdrawn = match (&self.receipt, &**self.address) {
            (Receipt::Direct { number, .. }, Address::Actor(mailbox)) => mailbox.withdraw(*number),
            (Receipt::Group(ticket), _) => ticket.take().is_some(),
            _ => false,
        };
        self.is_withdrawn.set(self.is_withdrawn.get() || is_withdrawn);
        is_withdrawn
    }

    fn copy_if_refused(&self) -> Option<Message> {
        match (&self.receipt, &**self.address) {
            (Receipt::Direct { number, copy }, Address::Actor(mailbox)) if !self.is_withdrawn.get() => {
                mailbox.has_refused(*number).then(|| copy.copy())
            }
            (Receipt::Group(ticket), _) => ticket.copy_if_refused(),
            _ => None,
        }
    }
}

/// If the request has been accepted by now, its handler still runs, and the reply is dropped.
impl Canceller for Delayed {
    fn cancel(&mut self, vm: &mut Vm, future: Future) {
        self.withdraw();
        future.settle(vm, Settled::Cancelled);
    }
}

#[inline(always)]
fn deliver(vm: &mut Vm, address: Gc<Boxed<Address>>, message: Message) -> Option<Delayed> {
    let receipt = match &**address {
        Address::Actor(mailbox) => mailbox.send(vm, message).map(|(number, copy)| Receipt::Direct { number, copy }),
        Address::Group(group) => group.send(vm, message).map(Receipt::Group),
    };
    receipt.map(|receipt| Delayed { address, receipt, is_withdrawn: Cell::new(false) })
}

#[inline(always)]
fn compose(vm: &mut Vm, args: Args<'_>) -> Outcome<(Gc<Boxed<Address>>, Message)> {
    let address = arguments::receiver(vm, args, "an ActorRef or a GroupRef", Address::of)?;
    let selector = arguments::string(vm, args, 0)?;
    vm.charge_for(selector.value())?;
    vm.heap.check_room(selector.byte_len())?;
    let arguments = Snapshot::of(vm, args.from(1), Route::Message).map_err(|refusal| refusal.signal(vm))?;
    Ok((address, Message::new(vm, selector.as_str(), arguments)))
}

fn send(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (address, message) = compose(vm, args)?;
    Ok(start_operation(vm, address, message))
}

#[inline(always)]
fn start_operation(vm: &mut Vm, address: Gc<Boxed<Address>>, message: Message) -> Value {
    let note = match deliver(vm, address, message) {
        Some(delayed) => vm.heap.boxed(delayed).raw(),
        None => vm.heap.boxed(Accepted).raw(),
    };
    vm.heap.noted_object(vm.realm.shape(Standard::SendOperation), note)
}

fn operation(vm: &mut Vm, args: Args<'_>) -> Outcome<Option<Gc<Boxed<Delayed>>>> {
    arguments::receiver(vm, args, "a SendOperation", |this| {
        let note = this.as_object()?.note()?;
        note.downcast().map(Some).or(note.downcast::<Accepted>().map(|_| None))
    })
}

fn cancel(vm: &mut Vm, args: Args<'_>) -> Outcome {
    Ok(Value::bool(operation(vm, args)?.is_some_and(|delayed| delayed.withdraw())))
}

fn retry(vm: &mut Vm, args: Args<'_>) -> Outcome {
    match operation(vm, args)?.and_then(|delayed| Some((delayed.address, delayed.copy_if_refused()?))) {
        Some((address, message)) => Ok(start_operation(vm, address, message)),
        None => Err(vm.fail("only a send that has failed can be retried")),
    }
}

fn request(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (address, mut message) = compose(vm, args)?;
    let future = Future::pending(vm);
    message.reply = Some(Promise::new(vm, future));
    if let Some(delayed) = deliver(vm, address, message) {
        future.on_cancel(vm, delayed);
    }
    future.own(vm, Owner::Root);
    Ok(future.value())
}
