//! The part of an Actor that other domains hold: its messages, its phase and its watchers.
//!
//! Invariant: a message is accepted only when none waits before it, so both kinds keep their order. A group's message
//! is accepted only by a member that is about to start it, so that none is stuck behind a slow or failing member.
//!
//! Locks are taken in this order: a mailbox, a ticket, a port.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use hashbrown::HashMap;

use super::message::{self, Message, Ticket};
use crate::domains::Promise;
use crate::tasks::{Port, lock};

/// How many messages an Actor accepts before it has started them.
const CAPACITY: usize = 1024;

pub(super) struct Mailbox {
    port: Port,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    phase: Phase,
    /// The Actor has found nothing to start, and must be told when there is something.
    is_idle: bool,
    accepted: VecDeque<Message>,
    waiting: VecDeque<Arc<Ticket>>,
    /// The Futures of `termination()`, by address.
    watchers: HashMap<u64, Promise>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Alive,
    Terminating,
    Terminated,
}

impl Mailbox {
    pub fn new(port: Port) -> Arc<Mailbox> {
        Arc::new(Mailbox { port, state: Mutex::default() })
    }

    /// Accepts `message` now, or gives it back.
    #[inline]
    pub fn offer(&self, message: Message, is_for_group: bool) -> Option<Message> {
        let mut state = lock(&self.state);
        let has_room = if is_for_group { state.is_idle } else { state.accepted.len() < CAPACITY };
        if state.phase != Phase::Alive || !has_room || !state.waiting.is_empty() {
            return Some(message);
        }
        state.accepted.push_back(message);
        self.rouse(state);
        None
    }

    /// Puts `ticket` at the back of the line.
    pub fn queue(&self, ticket: Arc<Ticket>) {
        let mut state = lock(&self.state);
        if state.phase != Phase::Alive {
            return ticket.refuse();
        }
        if state.waiting.len() == state.waiting.capacity() {
            // Withdrawn tickets would pile up before an Actor that is stuck. The spare room keeps this linear.
            state.waiting.retain(|ticket| ticket.is_waiting());
            let len = state.waiting.len();
            state.waiting.reserve(len);
        }
        state.waiting.push_back(ticket);
        state.admit(false);
        self.rouse(state);
    }

    #[inline]
    fn rouse(&self, mut state: std::sync::MutexGuard<'_, State>) {
        if std::mem::take(&mut state.is_idle) {
            drop(state);
            self.port.post(super::turns::resume);
        }
    }

    /// The message to start next. With none, the Actor is idle until it is roused.
    #[inline]
    pub fn next(&self) -> Option<Message> {
        let mut state = lock(&self.state);
        state.admit(true);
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
        let (accepted, waiting) = (std::mem::take(&mut state.accepted), std::mem::take(&mut state.waiting));
        drop(state);
        self.port.post(super::life::wind_down);
        accepted.into_iter().filter_map(|message| message.reply).for_each(message::lose);
        waiting.iter().for_each(|ticket| ticket.refuse());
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
        lock(&self.state).watchers.remove(&key);
    }
}

impl State {
    /// Accepts waiting messages while there is room.
    #[inline]
    fn admit(&mut self, wants_work: bool) {
        while self.accepted.len() < CAPACITY {
            let takes_any = wants_work && self.accepted.is_empty();
            let may_go = |ticket: &mut Arc<Ticket>| takes_any || !ticket.is_for_group || !ticket.is_waiting();
            let Some(ticket) = self.waiting.pop_front_if(may_go) else { return };
            self.accepted.extend(ticket.take());
        }
    }
}
