//! A message, and the ticket with which one waits for any member of a group.

use std::sync::{Arc, Mutex};

use super::backlog::Charge;
use crate::domains::Promise;
use crate::heap::{Lease, Name};
use crate::tasks::{Settled, lock};
use crate::transfer::Snapshot;
use crate::vm::{Problem, Standard, Vm};

/// What a message takes while it waits, besides what its parts have leased.
pub(super) const WAITING_BYTES: usize = size_of::<Ticket>();

pub(super) struct Message {
    selector: Selector,
    pub arguments: Snapshot,
    /// A request's Future.
    pub reply: Option<Promise>,
}

/// Most are short enough to be copied and compared as two words.
#[derive(Clone)]
enum Selector {
    /// The bytes from the lowest up, and then a one.
    Short([u64; 2]),
    Long(Arc<(Box<str>, Lease)>),
}

impl Selector {
    #[inline]
    fn words(text: &str) -> Option<[u64; 2]> {
        let pack = || text.bytes().rev().fold(1, |packed, byte| packed << 8 | u128::from(byte));
        (text.len() < size_of::<u128>()).then(pack).map(|packed| [packed as u64, (packed >> 64) as u64])
    }

    fn intern(&self, vm: &mut Vm) -> Name {
        match *self {
            Selector::Short([low, high]) => {
                let packed = u128::from(high) << 64 | u128::from(low);
                let bytes = &packed.to_le_bytes()[..packed.ilog2() as usize / 8];
                vm.heap.intern(str::from_utf8(bytes).expect("it was copied from a String"))
            }
            Selector::Long(ref text) => vm.heap.intern(&text.0),
        }
    }
}

impl Message {
    #[inline]
    pub fn new(vm: &mut Vm, selector: &str, arguments: Snapshot) -> Message {
        let long = || Selector::Long(Arc::new((selector.into(), vm.heap.lease(selector.len()))));
        let selector = Selector::words(selector).map_or_else(long, Selector::Short);
        Message { selector, arguments, reply: None }
    }

    /// `likely` spares the interning, if it is the one.
    #[inline]
    pub fn selector(&self, vm: &mut Vm, likely: Option<Name>) -> Name {
        let is_it = |name: &Name| match &self.selector {
            Selector::Short(words) => Selector::words(name.as_str()) == Some(*words),
            Selector::Long(text) => name.as_str() == &*text.0,
        };
        likely.filter(is_it).unwrap_or_else(|| self.selector.intern(vm))
    }

    /// The same contents, with no request's Future.
    #[inline(always)]
    pub fn copy(&self) -> Message {
        Message { selector: self.selector.clone(), arguments: self.arguments.clone(), reply: None }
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
        let _charge = Charge::new(vm, WAITING_BYTES, &mut None);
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
