//! A message, and what becomes of one that has to wait.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use smallvec::SmallVec;

use crate::domains::Promise;
use crate::heap::{Name, Trace};
use crate::tasks::{self, Port, Settled, lock};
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

    pub fn selector(&self, vm: &mut Vm) -> Name {
        vm.heap.intern(str::from_utf8(&self.selector).expect("it was copied from a String"))
    }

    pub fn bytes(&self) -> usize {
        size_of::<Ticket>() + self.selector.len() + self.arguments.bytes()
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

/// A message that was not accepted at once. It stands in the line of each Actor that could take it.
pub(super) struct Ticket {
    pub is_for_group: bool,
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
    pub fn new(vm: &mut Vm, message: Message, candidates: usize, is_for_group: bool) -> Arc<Ticket> {
        let _charge = Charge::new(vm, message.bytes());
        Arc::new(Ticket { is_for_group, fate: Mutex::new(Fate::Waiting { message, candidates, _charge }) })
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
        Some(Message { selector: message.selector.clone(), arguments: message.arguments.clone(), reply: None })
    }

    /// Records that one candidate has ended. When the last has, the message fails.
    pub fn refuse(&self) {
        let mut fate = lock(&self.fate);
        let Fate::Waiting { candidates, .. } = &mut *fate else { return };
        *candidates -= 1;
        if *candidates == 0
            && let Fate::Waiting { mut message, .. } = std::mem::replace(&mut *fate, Fate::Gone)
        {
            match message.reply.take() {
                Some(reply) => fail(reply, Standard::Error, "the request was not delivered: its Actor has ended"),
                None => *fate = Fate::Refused(message),
            }
        }
    }
}

/// The bytes of a domain's messages that nobody has accepted. They count against its memory limit.
#[derive(Default)]
struct Backlog {
    account: Option<Arc<Account>>,
    /// What the heap was last told.
    pinned: usize,
}

impl Trace for Backlog {}

struct Account {
    bytes: AtomicUsize,
    sender: Port,
}

/// One waiting message's part of the backlog.
struct Charge {
    account: Arc<Account>,
    bytes: usize,
}

impl Charge {
    fn new(vm: &mut Vm, bytes: usize) -> Charge {
        let account = vm.extension::<Backlog>().account.clone().unwrap_or_else(|| {
            let account = Arc::new(Account { bytes: AtomicUsize::new(0), sender: tasks::port(vm) });
            vm.extension::<Backlog>().account.insert(account).clone()
        });
        account.bytes.fetch_add(bytes, Relaxed);
        repin(vm);
        Charge { account, bytes }
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        const NEGLIGIBLE_BYTES: usize = 16 << 10;
        let before = self.account.bytes.fetch_sub(self.bytes, Relaxed);
        // The sender is told only when its backlog has halved, to spare it a wake-up for each message.
        if before >= NEGLIGIBLE_BYTES && before.leading_zeros() != (before - self.bytes).leading_zeros() {
            self.account.sender.post(repin);
        }
    }
}

fn repin(vm: &mut Vm) {
    let backlog = vm.extension::<Backlog>();
    let now = backlog.account.as_ref().map_or(0, |account| account.bytes.load(Relaxed));
    let before = std::mem::replace(&mut backlog.pinned, now);
    vm.heap.repin(before.saturating_sub(now), now.saturating_sub(before));
}
