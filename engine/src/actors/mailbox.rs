//! The part of an Actor that other domains hold: its messages, its phase and its watchers.
//!
//! Invariant: a message is accepted only when none waits before it, so both kinds keep their order. A group's message
//! is accepted only by a member that is about to start it, so that none is stuck behind a slow or failing member.
//!
//! Locks are taken in this order: a mailbox, a ticket, a port.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};

use indexmap::IndexMap;

use super::backlog::Charge;
use super::message::{self, Message, Ticket, WAITING_BYTES};
use crate::domains::Promise;
use crate::heap::Lease;
use crate::tasks::{Port, lock};
use crate::vm::{Signal, Signals, Vm};

/// How many messages an Actor accepts before it has started them.
const CAPACITY: usize = 1024;

pub(super) struct Mailbox {
    port: Port,
    state: Mutex<State>,
    /// The Actor's machine reads them, to know of a stop before its next turn.
    pub signals: Arc<Signals>,
}

#[derive(Default)]
struct State {
    phase: Phase,
    /// The Actor has found nothing to start, and must be told when there is something.
    is_idle: bool,
    accepted: VecDeque<Message>,
    waiting: VecDeque<Waiter>,
    /// Some place in the line may have been given up.
    may_have_gaps: bool,
    last_number: u64,
    /// Once the Actor has stopped: every message from this number on was refused, or withdrawn.
    first_refused: u64,
    /// The Futures of `termination()`, by address, in an order that does not depend on it.
    watchers: IndexMap<u64, Promise>,
    /// For the room that `accepted` has grown to.
    lease: Option<Lease>,
}

/// A place in the line. Numbers rise from its front to its back.
struct Waiter {
    number: u64,
    claim: Claim,
    /// For this message, and for those just before it that have none.
    charge: Option<Charge>,
}

enum Claim {
    Direct(Message),
    Group(Arc<Ticket>),
    Withdrawn,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Alive,
    Terminating,
    Terminated,
}

impl Mailbox {
    pub fn new(port: Port, signals: Arc<Signals>) -> Arc<Mailbox> {
        Arc::new(Mailbox { port, state: Mutex::default(), signals })
    }

    pub fn number(&self) -> u64 {
        self.port.number()
    }

    /// Takes a message from `sender`. If it is not accepted at once, answers its number and a copy for `retry`.
    #[inline]
    pub fn send(&self, sender: &mut Vm, mut message: Message) -> Option<(u64, Message)> {
        let mut state = lock(&self.state);
        if state.phase != Phase::Alive {
            message.refuse();
            return Some((state.first_refused, message));
        }
        let mut receipt = None;
        if state.accepted.len() < CAPACITY && state.waiting.is_empty() {
            if state.accepted.len() == state.accepted.capacity() {
                state.accepted.reserve(1);
                state.lease = Some(sender.heap.lease(state.accepted.capacity() * size_of::<Message>()));
            }
            state.accepted.push_back(message);
        } else {
            let mut none = None;
            let previous = state.waiting.back_mut().map_or(&mut none, |last| &mut last.charge);
            let (charge, copy) = (Charge::new(sender, WAITING_BYTES, previous), message.copy());
            receipt = Some((state.join_line(Claim::Direct(message), Some(charge)), copy));
        }
        self.rouse(state);
        receipt
    }

    /// Accepts a group's message if the Actor is ready and has nothing else to start, or gives it back.
    pub fn offer(&self, message: Message) -> Option<Message> {
        let mut state = lock(&self.state);
        if state.phase != Phase::Alive || !state.is_idle {
            return Some(message);
        }
        state.accepted.push_back(message);
        self.rouse(state);
        None
    }

    /// Puts a group's `ticket` at the back of the line.
    pub fn queue(&self, ticket: Arc<Ticket>) {
        let mut state = lock(&self.state);
        if state.phase != Phase::Alive {
            return ticket.refuse();
        }
        state.may_have_gaps = true;
        state.join_line(Claim::Group(ticket), None);
        self.rouse(state);
    }

    /// Takes back a message that is still waiting, and answers whether it was.
    pub fn withdraw(&self, number: u64) -> bool {
        let mut state = lock(&self.state);
        let Ok(index) = state.waiting.binary_search_by_key(&number, |waiter| waiter.number) else { return false };
        state.may_have_gaps = true;
        let claim = std::mem::replace(&mut state.waiting[index].claim, Claim::Withdrawn);
        let Claim::Direct(_) = claim else { return false };
        let charge = state.waiting.range_mut(index..).find_map(|waiter| waiter.charge.as_mut());
        charge.expect("the last of a run has its charge").refund(WAITING_BYTES);
        true
    }

    pub fn has_refused(&self, number: u64) -> bool {
        let state = lock(&self.state);
        state.phase != Phase::Alive && number >= state.first_refused
    }

    #[inline(always)]
    fn rouse(&self, mut state: MutexGuard<'_, State>) {
        if std::mem::take(&mut state.is_idle) {
            drop(state);
            self.port.post(super::turns::resume);
        }
    }

    /// The message to start next. With none, the Actor is idle until it is roused.
    #[inline]
    pub fn next(&self) -> Option<Message> {
        let mut state = lock(&self.state);
        if state.accepted.is_empty() {
            state.admit(true);
        }
        let message = state.accepted.pop_front();
        state.admit(false);
        state.is_idle = message.is_none();
        if state.is_idle && state.waiting.capacity() > CAPACITY {
            state.waiting = VecDeque::new();
        }
        message
    }

    /// Accepts nothing more, loses what has not started, and has the Actor wind down.
    pub fn stop(&self) {
        let mut state = lock(&self.state);
        if state.phase != Phase::Alive {
            return;
        }
        state.phase = Phase::Terminating;
        state.first_refused = state.waiting.front().map_or(state.last_number + 1, |first| first.number);
        state.lease = None;
        let (accepted, waiting) = (std::mem::take(&mut state.accepted), std::mem::take(&mut state.waiting));
        // In this order, whoever sees the flag will find the event.
        self.port.post(super::life::wind_down);
        self.signals.raise(Signal::Stop);
        drop(state);
        accepted.into_iter().filter_map(|message| message.reply).for_each(message::lose);
        for waiter in waiting {
            match waiter.claim {
                Claim::Direct(mut message) => message.refuse(),
                Claim::Group(ticket) => ticket.refuse(),
                Claim::Withdrawn => {}
            }
        }
    }

    /// Tells the requests that have not started that none will before the tick after `frame`.
    pub fn stall(&self, frame: u64) {
        let state = lock(&self.state);
        let waiting = state.waiting.iter().filter_map(|waiter| match &waiter.claim {
            Claim::Direct(message) => Some(message),
            _ => None,
        });
        state.accepted.iter().chain(waiting).flat_map(|message| &message.reply).for_each(|reply| reply.stall(frame));
    }

    /// Records that no code of the Actor will run again, and answers its watchers.
    pub fn terminate(&self) -> impl Iterator<Item = Promise> + use<> {
        self.stop();
        let mut state = lock(&self.state);
        state.phase = Phase::Terminated;
        std::mem::take(&mut state.watchers).into_values()
    }

    /// Answers `false` if the Actor has terminated already.
    pub fn watch(&self, key: u64, watcher: Promise) -> bool {
        let mut state = lock(&self.state);
        state.phase != Phase::Terminated && state.watchers.insert(key, watcher).is_none()
    }

    pub fn unwatch(&self, key: u64) {
        lock(&self.state).watchers.swap_remove(&key);
    }
}

impl State {
    #[inline(always)]
    fn join_line(&mut self, claim: Claim, charge: Option<Charge>) -> u64 {
        if self.may_have_gaps && self.waiting.len() == self.waiting.capacity() {
            // Empty places would pile up before an Actor that is stuck. The spare room keeps this linear.
            self.waiting
                .retain(|waiter| waiter.claim.stands() || waiter.charge.as_ref().is_some_and(|it| !it.is_spent()));
            self.waiting.reserve(self.waiting.len());
        }
        self.last_number += 1;
        self.waiting.push_back(Waiter { number: self.last_number, claim, charge });
        if self.accepted.len() < CAPACITY {
            self.admit(false);
        }
        self.last_number
    }

    /// Accepts waiting messages while there is room.
    #[inline]
    fn admit(&mut self, wants_work: bool) {
        while self.accepted.len() < CAPACITY {
            let takes_any = wants_work && self.accepted.is_empty();
            let must_stay = |claim: &Claim| matches!(claim, Claim::Group(ticket) if !takes_any && ticket.is_waiting());
            let Some(waiter) = self.waiting.pop_front_if(|first| !must_stay(&first.claim)) else { return };
            match waiter.claim {
                Claim::Direct(message) => self.accepted.push_back(message),
                Claim::Group(ticket) => self.accepted.extend(ticket.take()),
                Claim::Withdrawn => {}
            }
        }
    }
}

impl Claim {
    fn stands(&self) -> bool {
        match self {
            Claim::Direct(_) => true,
            Claim::Group(ticket) => ticket.is_waiting(),
            Claim::Withdrawn => false,
        }
    }
}
