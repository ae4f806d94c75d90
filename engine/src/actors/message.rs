//! A message, and the ticket with which one waits for any member of a group.

use std::sync::{Arc, Mutex};

use smallvec::SmallVec;

use super::backlog::Charge;
use crate::domains::Promise;
use crate::heap::Name;
use crate::tasks::{Settled, lock};
use crate::transfer::Snapshot;
use crate::vm::{Problem, Standard, Vm};

pub(super) struct Message {
    selector: SmallVec<[u8; 16]>,
    pub arguments: Snapshot,
    /// A request's Future.
    pub reply: Option<Promise>,
}

impl Message {
    pub fn new(selector: &str, arguments: Snapshot) -> Message {
        Message { selector: SmallVec::from_slice(selector.as_bytes()), arguments, reply: None }
    }

    /// `likely` spares the interning, if it is the one.
    #[inline]
    pub fn selector(&self, vm: &mut Vm, likely: Option<Name>) -> Name {
        let intern = || vm.heap.intern(str::from_utf8(&self.selector).expect("it was copied from a String"));
        likely.filter(|name| name.as_str().as_bytes() == &self.selector[..]).unwrap_or_else(intern)
    }

    pub fn bytes(&self) -> usize {
        size_of::<Ticket>() + self.selector.len() + self.arguments.bytes()
    }

    /// The same contents, with no request's Future.
    #[inline]
    pub fn copy(&self) -> Message {
        Message { selector: SmallVec::from_slice(&self.selector), arguments: self.arguments.clone(), reply: None }
    }

    /// Fails its request, if it is one, because it will never be accepted.
    pub fn refuse(&mut self) {
        if let Some(reply) = self.reply.take() {
            fail(reply, Standard::Error, "the request was not delivered: its Actor has ended");
        }
    }
}

/// Fails a request that was accepted and will never be answered.
pub(super) fn lose(reply: Promise) {
    fail(reply, Standard::RequestOutcomeUncertain, "the Actor ended after it accepted the request, without replying");
}

fn fail(reply: Promise, prototype: Standard, message: &'static str) {
    reply.settle(move |vm, _| {
        Ok(Settled::Failed(vm.new_error(vm.realm.object(prototype).value(), Problem::text(message))))
    });
}

/// A group's message that was not accepted at once. It stands in the line of each member.
pub(super) struct Ticket {
    fate: Mutex<Fate>,
}

enum Fate {
    Waiting {
        message: Message,
        /// How many have yet to refuse it.
        candidates: usize,
        _charge: Charge,
    },
    /// Kept for `retry`.
    Refused(Message),
    /// Accepted, or withdrawn.
    Gone,
}

impl Ticket {
    pub fn new(vm: &mut Vm, message: Message, candidates: usize) -> Arc<Ticket> {
        let _charge = Charge::new(vm, message.bytes(), &mut None);
        Arc::new(Ticket { fate: Mutex::new(Fate::Waiting { message, candidates, _charge }) })
    }

    pub fn is_waiting(&self) -> bool {
        matches!(*lock(&self.fate), Fate::Waiting { .. })
    }

    /// Ends the wait. Of all who try to accept or withdraw the message, one gets it.
    pub fn take(&self) -> Option<Message> {
        let mut fate = lock(&self.fate);
        match std::mem::replace(&mut *fate, Fate::Gone) {
            Fate::Waiting { message, .. } => return Some(message),
            other => *fate = other,
        }
        None
    }

    /// Another message with the same contents, if this one failed.
    pub fn copy_if_refused(&self) -> Option<Message> {
        let Fate::Refused(message) = &*lock(&self.fate) else { return None };
        Some(message.copy())
    }

    /// Records that one candidate has ended. When the last has, the message fails.
    pub fn refuse(&self) {
        let mut fate = lock(&self.fate);
        let Fate::Waiting { candidates, .. } = &mut *fate else { return };
        *candidates -= 1;
        if *candidates == 0
            && let Fate::Waiting { mut message, .. } = std::mem::replace(&mut *fate, Fate::Gone)
        {
            message.refuse();
            *fate = Fate::Refused(message);
        }
    }
}
