//! ActorRefs and GroupRefs. A domain has at most one object for each, so that all references to one are `===`.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use hashbrown::{HashMap, HashSet};

use super::mailbox::Mailbox;
use super::message::{Message, Ticket};
use crate::heap::{Boxed, Gc, Marker, Object, Trace, Value};
use crate::transfer::{Crossing, Portable, Route};
use crate::vm::{Outcome, Standard, Vm};

/// Where messages can be sent.
#[derive(Clone)]
pub(super) enum Address {
    Actor(Arc<Mailbox>),
    Group(Arc<Group>),
}

pub(super) struct Group {
    members: Box<[Arc<Mailbox>]>,
    /// Counts messages, so that each member is asked first in turn.
    turn: AtomicUsize,
}

impl Address {
    pub fn group(mut members: Vec<Arc<Mailbox>>) -> Address {
        let mut seen = HashSet::new();
        members.retain(|member| seen.insert(Arc::as_ptr(member)));
        Address::Group(Arc::new(Group { members: members.into(), turn: AtomicUsize::new(0) }))
    }

    #[inline]
    pub fn of(value: Value) -> Option<Gc<Boxed<Address>>> {
        value.as_object()?.note()?.downcast()
    }

    /// This domain's reference.
    pub fn reference(&self, vm: &mut Vm) -> Value {
        let (key, prototype, mailbox) = match self {
            Address::Actor(mailbox) => (Arc::as_ptr(mailbox).addr(), Standard::ActorRef, mailbox),
            Address::Group(group) => (Arc::as_ptr(group).addr(), Standard::GroupRef, &group.members[0]),
        };
        if let Some(&known) = vm.extension::<References>().0.get_mut().get(&key) {
            vm.heap.shade_cell(known);
            return known.value();
        }
        let (note, shape) = (vm.heap.boxed(self.clone()), vm.heap.frozen_shape(vm.realm.shape(prototype)));
        let reference = vm.heap.noted_object(shape, note.raw());
        vm.heap.identify_as(reference, mailbox.number());
        vm.extension::<References>().0.get_mut().extend(reference.as_object().map(|object| (key, object)));
        reference
    }
}

impl Group {
    /// Sends `message` to one member. There is a ticket unless it was accepted at once.
    pub fn send(&self, sender: &mut Vm, message: Message) -> Option<Arc<Ticket>> {
        let (before, after) = self.members.split_at(self.turn.fetch_add(1, Relaxed) % self.members.len());
        let in_turn = after.iter().chain(before);
        let message = in_turn.clone().try_fold(message, |message, member| member.offer(message))?;
        sender.heap.hurry(self.members.len());
        let ticket = Ticket::new(sender, message, self.members.len());
        in_turn.for_each(|member| member.queue(ticket.clone()));
        Some(ticket)
    }
}

impl Trace for Address {
    fn owned_bytes(&self) -> usize {
        match self {
            Address::Actor(_) => size_of::<Mailbox>(),
            Address::Group(group) => size_of_val(&*group.members),
        }
    }
}

impl Portable for Address {
    type Parcel = Address;

    fn pack(&self, route: Route) -> Option<Address> {
        (route != Route::Parallel).then(|| self.clone())
    }

    fn unpack(address: &Address, vm: &mut Vm) -> Outcome {
        Ok(address.reference(vm))
    }
}

inventory::submit!(Crossing::of::<Address>());

/// The references of this domain, held weakly, by the address of what they name.
#[derive(Default)]
struct References(RefCell<HashMap<usize, Gc<Object>>>);

impl Trace for References {
    fn forget_unmarked(&self, marker: &Marker) {
        self.0.borrow_mut().retain(|_, reference| marker.is_marked(*reference));
    }
}
