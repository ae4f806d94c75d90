//! How other threads reach a domain, and what the domains of one Process share.
//!
//! The Process counts what is *active*: each domain that has been posted to since
//! it was last idle, and each [`Token`] of work in flight. Work is handed on
//! before it is let go of, so at zero nothing can ever happen again but a tick.
//! That is how a wait that cannot end becomes an Error.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::task::{Wake, Waker};

use super::reports::Reporter;
use super::scheduler::Scheduler;
use super::time::Clock;
use crate::vm::{Limit, Signal, Signals, Vm};

pub(super) type Event = Box<dyn FnOnce(&mut Vm) + Send>;

/// No lock here is held while anything can panic halfway through a change.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) struct Process {
    active: AtomicUsize,
    /// The root's Rust futures are active too. They are counted apart, since they lead to no other domain.
    roots_futures: AtomicUsize,
    unfinished_writes: AtomicUsize,
    signals: Arc<Signals>,
    /// What all domains but the root have spent, if fuel is counted.
    pub guests_fuel: AtomicU64,
    /// How many of those there have been.
    pub guests: AtomicU64,
    root: Weak<Inbox>,
    pub clock: Clock,
    pub reporter: Mutex<Reporter>,
}

impl Process {
    fn release(&self, count: &AtomicUsize) {
        if count.fetch_sub(1, Ordering::SeqCst) == 1 {
            self.root.upgrade().inspect(|root| root.nudge());
        }
    }
}

struct Inbox {
    process: Arc<Process>,
    number: u64,
    state: Mutex<State>,
    /// Set whenever there may be an event or a Rust future to attend to, so that most rounds take no lock.
    is_signalled: AtomicBool,
}

#[derive(Default)]
struct State {
    events: VecDeque<Event>,
    waker: Option<Waker>,
    is_active: bool,
    is_closed: bool,
}

impl Inbox {
    fn nudge(&self) {
        let waker = lock(&self.state).waker.take();
        waker.into_iter().for_each(Waker::wake);
    }
}

/// What the domain's executor wakes.
impl Wake for Inbox {
    fn wake(self: Arc<Self>) {
        self.is_signalled.store(true, Ordering::SeqCst);
        self.nudge();
    }
}

/// The way into one domain, from any thread.
#[derive(Clone)]
pub struct Port(Arc<Inbox>);

impl Port {
    pub(super) fn root(vm: &mut Vm) -> Port {
        let reporter = Mutex::new(std::mem::take(vm.extension::<Reporter>()));
        let signals = vm.process_signals().clone();
        Port(Arc::new_cyclic(|root| {
            let (active, roots_futures, unfinished_writes, guests_fuel, guests, clock) = Default::default();
            let process = Arc::new(Process {
                active,
                roots_futures,
                unfinished_writes,
                signals,
                guests_fuel,
                guests,
                root: root.clone(),
                clock,
                reporter,
            });
            Inbox { process, number: 0, state: Mutex::default(), is_signalled: AtomicBool::new(false) }
        }))
    }

    /// The port of a new domain in the same Process.
    pub(super) fn sibling(&self, vm: &mut Vm, is_pooled: bool) -> Port {
        let process = self.0.process.clone();
        process.active.fetch_add(1, Ordering::SeqCst);
        let number = 1 + process.guests.fetch_add(1, Ordering::Relaxed);
        vm.tune_to(process.signals.clone(), is_pooled);
        let state = Mutex::new(State { is_active: true, ..State::default() });
        Port(Arc::new(Inbox { process, number, state, is_signalled: AtomicBool::new(false) }))
    }

    /// The domains of a Process are numbered as they are made.
    pub fn number(&self) -> u64 {
        self.0.number
    }

    pub(super) fn downgrade(&self) -> WeakPort {
        WeakPort(Arc::downgrade(&self.0))
    }

    pub(super) fn process(&self) -> &Process {
        &self.0.process
    }

    /// Runs `event` in the domain, between two turns and in the order posted. Only a reload's may run scripts.
    /// Answers `false`, and drops it, if the domain has ended.
    pub fn post(&self, event: impl FnOnce(&mut Vm) + Send + 'static) -> bool {
        let event = Box::new(event);
        let mut state = lock(&self.0.state);
        if state.is_closed {
            return false;
        }
        state.events.push_back(event);
        if !std::mem::replace(&mut state.is_active, true) {
            self.process().active.fetch_add(1, Ordering::SeqCst);
        }
        self.0.is_signalled.store(true, Ordering::SeqCst);
        let waker = state.waker.take();
        drop(state);
        waker.into_iter().for_each(Waker::wake);
        true
    }

    /// Ends the domain: what was posted is dropped, and nothing more can be.
    pub fn close(&self) {
        let State { events, is_active, .. } =
            std::mem::replace(&mut *lock(&self.0.state), State { is_closed: true, ..State::default() });
        // Dropping an event may post another, which must be counted before this domain stops being.
        drop(events);
        if is_active {
            self.process().release(&self.process().active);
        }
    }

    /// Says that something is in flight which may yet post to a domain.
    pub fn activity(&self) -> Token {
        Token::new(self, |process| &process.active)
    }

    /// As [`Port::activity`], for what will post to this domain only, and from its own thread.
    pub(super) fn rust_future(&self) -> Token {
        let is_root = self.process().root.as_ptr() == Arc::as_ptr(&self.0);
        if is_root { Token::new(self, |process| &process.roots_futures) } else { self.activity() }
    }

    /// Keeps a program from ending until a write that was accepted is done.
    pub fn unfinished_write(&self) -> Token {
        Token::new(self, |process| &process.unfinished_writes)
    }

    /// Makes every script of the Process end at its next poll, now and from now on.
    pub fn interrupt_process(&self) {
        self.process().signals.raise(Signal::Close);
    }

    /// Has the root's entry end with `limit`, which no domain can go on after.
    pub fn end_process(&self, limit: Limit) {
        if let Some(root) = self.process().root.upgrade() {
            Port(root).post(move |vm| Scheduler::of(vm).fatal.set(Some(limit)));
        }
    }

    #[inline]
    pub(super) fn is_signalled(&self) -> bool {
        self.0.is_signalled.load(Ordering::Relaxed)
    }

    /// Only the root may ask this, or the next.
    pub(super) fn is_process_quiet(&self) -> bool {
        self.are_domains_quiet() && self.process().roots_futures.load(Ordering::SeqCst) == 0
    }

    /// Whether nothing can happen but in the root's Rust futures.
    pub(super) fn are_domains_quiet(&self) -> bool {
        self.process().active.load(Ordering::SeqCst) == 0
    }

    pub(super) fn has_unfinished_writes(&self) -> bool {
        self.process().unfinished_writes.load(Ordering::SeqCst) != 0
    }

    pub(super) fn as_waker(&self) -> Waker {
        Waker::from(self.0.clone())
    }

    /// Answers whether the port was signalled since the last call.
    #[inline]
    pub(super) fn take_signal(&self) -> bool {
        self.0.is_signalled.load(Ordering::Relaxed) && self.0.is_signalled.swap(false, Ordering::SeqCst)
    }

    pub(super) fn take_events(&self) -> VecDeque<Event> {
        std::mem::take(&mut lock(&self.0.state).events)
    }

    /// Stops counting as active until `waker` is woken. Answers `false` instead if something has arrived.
    pub(super) fn go_idle(&self, waker: &Waker) -> bool {
        let mut state = lock(&self.0.state);
        if !state.events.is_empty() || self.0.is_signalled.load(Ordering::SeqCst) {
            return false;
        }
        state.waker = Some(waker.clone());
        let was_active = std::mem::take(&mut state.is_active);
        drop(state);
        if was_active {
            self.process().release(&self.process().active);
        }
        true
    }
}

/// How the Process refers to a domain, which refers to it.
pub(super) struct WeakPort(Weak<Inbox>);

impl WeakPort {
    pub fn upgrade(&self) -> Option<Port> {
        self.0.upgrade().map(Port)
    }
}

/// Counts for its Process until it is dropped.
pub struct Token {
    process: Arc<Process>,
    count: fn(&Process) -> &AtomicUsize,
}

impl Token {
    fn new(port: &Port, count: fn(&Process) -> &AtomicUsize) -> Token {
        count(port.process()).fetch_add(1, Ordering::SeqCst);
        Token { process: port.0.process.clone(), count }
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        self.process.release((self.count)(&self.process));
    }
}
