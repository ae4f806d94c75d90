//! What other threads can tell a machine while it runs.

use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, Thread};
use std::time::Duration;

use super::{Limit, Vm};

#[derive(Clone, Copy)]
pub enum Signal {
    /// The Actor has been stopped.
    Stop = 1,
    /// The host wants its thread back. It holds until the host's next entry.
    Interrupt = 2,
    /// The Process is ending.
    Close = 4,
}

/// They share a byte, so that an entry tests them all at once.
#[derive(Default)]
pub struct Signals {
    raised: AtomicU8,
    sleeper: Mutex<Option<Thread>>,
}

impl Signals {
    pub fn raise(&self, signal: Signal) {
        self.raised.fetch_or(signal as u8, Ordering::SeqCst);
        self.sleeper.lock().unwrap_or_else(PoisonError::into_inner).iter().for_each(Thread::unpark);
    }

    #[inline(always)]
    fn has(&self, signal: Signal) -> bool {
        self.raised.load(Ordering::Relaxed) & signal as u8 != 0
    }
}

/// The signals that one machine heeds.
#[derive(Default)]
pub(super) struct Antenna {
    /// Nothing until somebody could raise one.
    own: std::cell::OnceCell<Arc<Signals>>,
    roots: std::cell::OnceCell<Arc<Signals>>,
    is_guest: bool,
    /// Whether it runs on threads of its own, which an interrupt does not concern.
    is_pooled: bool,
}

impl Vm {
    /// The signals for this machine alone. The root's are those of its Process.
    pub fn signals(&self) -> &Arc<Signals> {
        let Antenna { own, is_guest, .. } = &self.antenna;
        own.get_or_init(|| if *is_guest { Arc::default() } else { self.process_signals().clone() })
    }

    pub fn process_signals(&self) -> &Arc<Signals> {
        self.antenna.roots.get_or_init(Arc::default)
    }

    /// Has a new machine heed the signals of a Process.
    pub fn tune_to(&mut self, process: Arc<Signals>, is_pooled: bool) {
        self.antenna = Antenna { roots: process.into(), is_guest: true, is_pooled, ..Antenna::default() };
    }

    #[inline(always)]
    pub fn has_signals(&self) -> bool {
        self.antenna.own.get().is_some_and(|signals| signals.raised.load(Ordering::Relaxed) != 0)
    }

    #[inline(always)]
    pub fn is_stopping(&self) -> bool {
        self.antenna.own.get().is_some_and(|signals| signals.has(Signal::Stop))
    }

    #[inline]
    pub fn is_closing(&self) -> bool {
        self.antenna.roots.get().is_some_and(|signals| signals.has(Signal::Close))
    }

    /// The signal that ends whatever script is running, if there is one.
    #[inline]
    pub fn alarm(&self) -> Option<Limit> {
        let is_interrupted = self.antenna.roots.get()?.has(Signal::Interrupt) && !self.antenna.is_pooled;
        if self.is_closing() { Some(Limit::Closing) } else { is_interrupted.then_some(Limit::Interrupted) }
    }

    /// For the root, as an entry begins: an interrupt from before now was meant for another.
    pub fn dismiss_interrupt(&self) {
        if let Some(signals) = self.antenna.own.get().filter(|signals| signals.has(Signal::Interrupt)) {
            signals.raised.fetch_and(!(Signal::Interrupt as u8), Ordering::SeqCst);
        }
    }

    /// Parks the root's thread until it is unparked or signalled, or for `longest`.
    pub fn sleep(&mut self, longest: Option<Duration>) {
        let signals = self.process_signals();
        *signals.sleeper.lock().unwrap_or_else(PoisonError::into_inner) = Some(thread::current());
        if self.alarm().is_none() {
            let _resting = self.rest();
            longest.map_or_else(thread::park, thread::park_timeout);
        }
    }
}
