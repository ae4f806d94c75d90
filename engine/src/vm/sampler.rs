//! Finds out where time goes, for the profiler.
//!
//! A poll comes every thousandth tick, which says little about time: one slow native between two ticks would never be
//! seen. So a machine that is sampled runs no machine code, and polls at every call, loop pass and return. Between two
//! of those only one function runs. If the recorder's clock has moved meanwhile, that function's stack gets the time.
//!
//! The clock is a word that another thread writes, so most of these polls cost one load.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hashbrown::HashMap;
use indexmap::IndexMap;

use super::dispatch::Pc;
use super::stack::Frame;
use super::{Args, TraceEntry, Vm};
use crate::compile::Author;
use crate::syntax::Span;

/// A sample keeps this many of the innermost frames, so deep recursion cannot make it slow.
const MOST_FRAMES: usize = 512;

/// What any number of machines record into.
#[derive(Default)]
pub struct Recorder {
    /// Microseconds; or [`Recorder::STOPPED`].
    pub clock: AtomicU64,
    samples: Mutex<Samples>,
}

#[derive(Default)]
pub struct Samples {
    /// By the address of the unit, which each keeps alive, and the scope. The span is that of the literal.
    pub functions: IndexMap<(usize, u32), TraceEntry>,
    /// The microseconds of each stack: indexes of `functions`, innermost first.
    pub stacks: HashMap<Box<[u32]>, u64>,
}

impl Recorder {
    pub const STOPPED: u64 = u64::MAX;

    pub fn samples(&self) -> MutexGuard<'_, Samples> {
        self.samples.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Samples {
    fn add(&mut self, frames: &[Frame], microseconds: u64) {
        let index = |frame: &Frame| {
            let (unit, scope) = (&frame.code.module.unit, frame.code.scope);
            let entry = self.functions.entry((Arc::as_ptr(unit).addr(), scope.0));
            let index = entry.index() as u32;
            let span = unit.scopes.scope(scope).literal.map_or(Span::default(), |literal| unit.ast.span(literal));
            entry.or_insert_with(|| TraceEntry { unit: unit.clone(), scope, span });
            index
        };
        let stack: Box<[u32]> =
            frames.iter().filter(|it| it.code.module.unit.author == Author::User).map(index).collect();
        if !stack.is_empty() {
            *self.stacks.entry(stack).or_default() += microseconds;
        }
    }
}

pub(super) struct Sampler {
    recorder: Arc<Recorder>,
    /// The time up to which all is accounted for.
    seen: u64,
    /// Each sample is followed by a whole poll, so limits are noticed as often as the clock moves.
    is_poll_due: bool,
}

impl Vm {
    /// Samples this machine until the recorder stops. No script may be running.
    pub fn record_into(&mut self, recorder: Option<Arc<Recorder>>) {
        if let Some(recorder) = recorder {
            self.drop_machine_code();
            self.heap.ask_for_poll();
            self.sampler = Some(Sampler { recorder, seen: 0, is_poll_due: false });
            self.skip_idle_time();
        }
    }

    pub fn recorder(&self) -> Option<Arc<Recorder>> {
        self.sampler.as_ref().map(|sampler| sampler.recorder.clone())
    }

    /// Before a script starts or resumes. The time of a native that is calling back is still its caller's.
    pub(super) fn skip_idle_time(&mut self) {
        if !self.is_in_callback() {
            self.take_elapsed();
        }
    }

    /// The start of a poll. Answers whether the rest of it has nothing to do.
    #[inline]
    pub(super) fn profile_poll(&mut self, pc: Pc) -> bool {
        self.profile(|vm| vm.frame(vm.base(), pc));
        self.heap.ask_for_poll();
        let is_due = self.sampler.as_mut().is_none_or(|sampler| std::mem::take(&mut sampler.is_poll_due));
        !is_due && !self.heap.wants_step() && self.stress.is_none() && !self.is_aborting() && self.limits.fuel.is_none()
    }

    /// For a native that is about to suspend, since its caller will not poll again in this turn.
    #[cold]
    pub(super) fn profile_suspension(&mut self, args: Args<'_>) {
        self.profile(|vm| vm.frame(vm.base(), args.link().next().previous()));
    }

    /// Gives the time since the last call to the stack of the `running` frame.
    #[inline]
    pub(super) fn profile(&mut self, running: impl FnOnce(&Vm) -> Option<Frame>) {
        if let Some(microseconds) = self.take_elapsed() {
            self.add_sample(running(self), microseconds);
        }
    }

    #[inline]
    fn take_elapsed(&mut self) -> Option<u64> {
        let sampler = self.sampler.as_mut()?;
        let now = sampler.recorder.clock.load(Relaxed);
        if now == sampler.seen {
            return None;
        } else if now == Recorder::STOPPED {
            self.sampler = None;
            return None;
        }
        sampler.is_poll_due = true;
        Some(now - std::mem::replace(&mut sampler.seen, now))
    }

    #[cold]
    fn add_sample(&mut self, running: Option<Frame>, microseconds: u64) {
        let own: Vec<Frame> = self.frames(running).take(MOST_FRAMES).collect();
        let waiting = RefCell::new(Vec::new());
        self.any_parked(|vm, frame| {
            waiting.borrow_mut().push(Vec::from_iter(vm.frames(frame).take(MOST_FRAMES)));
            false
        });
        let outer = waiting.into_inner().into_iter().rev().flatten();
        let frames: Vec<Frame> = own.into_iter().chain(outer).take(MOST_FRAMES).collect();
        self.sampler.iter().for_each(|sampler| sampler.recorder.samples().add(&frames, microseconds));
    }
}
