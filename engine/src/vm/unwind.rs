//! Errors, `^` and limits on their way out.
//!
//! Unwinding has two phases. The first finds where it will end, as the stack
//! slot that holds a handler's prototype or a home's token. The second pops
//! frames down to there, stopping at each `ensure`, whose `EndEnsure` resumes it.
//!
//! Every cleanup of a deep stack may start an unwinding of its own, so starting one must not cost the depth. Searches
//! leave shortcuts in the links, and a trace grows as the frames are popped.

use std::sync::Arc;

use hashbrown::HashSet;

use super::code::CodeRef;
use super::dispatch::Pc;
use super::fault::Pending;
use super::stack::{Frame, Link};
use super::{Departure, Limit, ModuleRef, Note, Outcome, Problem, Raised, Standard, Vm};
use crate::compile::bytecode::{Op, Region, RegionKind};
use crate::compile::scopes::ScopeId;
use crate::compile::{Author, Unit};
use crate::heap::{Marker, Value, end_walk};
use crate::syntax::Span;

/// How many frames a trace keeps at each end.
const INNERMOST_FRAMES: usize = 10;
const OUTERMOST_FRAMES: usize = 5;

/// What ended an entry abruptly.
#[derive(Clone)]
pub struct Escape {
    pub cause: Result<Value, Limit>,
    pub trace: Trace,
    /// The module of the innermost frame.
    pub module: Option<ModuleRef>,
}

impl Escape {
    /// One that left no frame.
    pub fn bare(cause: Result<Value, Limit>) -> Escape {
        Escape { cause, trace: Trace::default(), module: None }
    }

    /// A cancellation travels as an error that is absent.
    pub fn is_cancellation(&self) -> bool {
        self.cause.is_ok_and(Value::is_absent)
    }

    /// Adds instruction `index` of `code` as the outermost place so far, if a user wrote it.
    fn pass(&mut self, code: CodeRef, index: usize) {
        if code.module.unit.author != Author::User || self.is_cancellation() {
            return;
        }
        let (unit, trace) = (&code.module.unit, &mut self.trace);
        self.module.get_or_insert(code.module);
        if trace.outer.len() == OUTERMOST_FRAMES {
            trace.outer.remove(0);
            trace.omitted += 1;
        }
        let end = if trace.inner.len() < INNERMOST_FRAMES { &mut trace.inner } else { &mut trace.outer };
        end.push(TraceEntry { unit: unit.clone(), scope: code.scope, span: code.proto.spans[index] });
    }

    pub fn trace(&self, marker: &mut Marker) {
        self.cause.into_iter().for_each(|error| marker.value(error));
        marker.optional(self.module);
    }
}

/// The users' frames, innermost first, with the middle of a long stack left out.
#[derive(Clone, Default)]
pub struct Trace {
    pub inner: Vec<TraceEntry>,
    pub omitted: usize,
    pub outer: Vec<TraceEntry>,
}

#[derive(Clone)]
pub struct TraceEntry {
    pub unit: Arc<Unit>,
    pub scope: ScopeId,
    pub span: Span,
}

/// Where unwinding ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Goal {
    /// At the region whose state is in this stack slot.
    Region(usize),
    Host,
    /// At the native that made this callback, on the way to the home with this number.
    Beyond(u64),
    /// At the host, past a limit: only the engine's own cleanups run.
    Abort,
}

impl Goal {
    fn to_value(self) -> Value {
        Value::int(match self {
            Goal::Region(slot) => slot as i64,
            Goal::Host => -1,
            Goal::Abort => -2,
            Goal::Beyond(home) => -3 - home as i64,
        })
    }

    /// Nothing, if the body of the `ensure` ended normally.
    pub fn from_value(value: Value) -> Option<Goal> {
        Some(match value.as_int()? {
            -1 => Goal::Host,
            -2 => Goal::Abort,
            home @ ..=-3 => Goal::Beyond((-3 - home) as u64),
            slot => Goal::Region(slot as usize),
        })
    }
}

/// A return home is a number that no other has. Only its owner's copy has this mark.
const OWNED: u64 = 1;

#[inline(always)]
pub(super) fn home_token(is_owned: bool, number: u64) -> Value {
    Value::word(if is_owned { OWNED } else { 0 }, number)
}

#[inline(always)]
pub(super) fn owns_home(token: Value) -> bool {
    token.head() >> 8 == OWNED
}

#[inline(always)]
pub(super) fn inherited_home(token: Value) -> Value {
    home_token(false, token.bits())
}

impl Frame {
    /// The regions around the instruction, innermost first.
    fn regions(&self) -> impl Iterator<Item = &Region> {
        self.code.proto.regions_at(self.index as u32)
    }
}

impl Vm {
    #[inline(always)]
    pub(super) fn new_home(&mut self) -> Value {
        self.next_home += 1;
        home_token(true, self.next_home)
    }

    /// Deals with whatever was raised at `frame`. Answers where to go on, which may be the exit.
    #[cold]
    pub(super) fn throw(&mut self, frame: Option<Frame>) -> Pc {
        if self.is_suspending() {
            return Pc::abrupt_exit();
        }
        if let Some(exit) = self.surface_to_throw(frame) {
            return exit;
        }
        if let (Pending::Again { window, count }, Some(frame)) = (&self.pending, frame) {
            return self.call_again(frame, *window, *count);
        }
        if let Pending::Cancel = self.pending {
            self.pending = Pending::default();
            return self.start_cancelling(frame);
        }
        let (cause, earlier) = match std::mem::take(&mut self.pending) {
            Pending::Resume(departure) => match *departure {
                Departure::Escape(escape) => (escape.cause, Some(escape)),
                Departure::Return { home, value } => {
                    return self.leave(frame, home, value).unwrap_or_else(|_| self.throw(frame));
                }
            },
            pending => {
                self.pending = pending;
                (self.take_cause(Raised::ESCAPED), None)
            }
        };
        if self.is_aborting() {
            return self.unwind(frame, Goal::Abort, Value::NULL);
        }
        let Ok(error) = cause else {
            self.record_escape(cause, frame, None, earlier);
            self.heap.ask_for_poll();
            return self.unwind(frame, Goal::Abort, Value::NULL);
        };
        let note = Note::of(error);
        if let Some(note) = note.filter(|note| note.origin.get().is_none()) {
            note.origin.set(self.users_frames(frame).next().map(|frame| (frame.code, frame.index)));
        }
        let Some(slot) = self.find_handler(frame, error) else {
            self.pay_for_search(frame);
            self.record_escape(cause, frame, note.and_then(|note| note.origin.get()), earlier);
            return self.unwind(frame, Goal::Host, error);
        };
        self.heap.shade(self.stack.get(slot));
        self.stack.set(slot, Value::ABSENT);
        self.unwind(frame, Goal::Region(slot), error)
    }

    fn find_handler(&mut self, frame: Option<Frame>, error: Value) -> Option<usize> {
        const LONG_ANCESTRY: usize = 64;
        if self.realm.ancestry(error).nth(LONG_ANCESTRY).is_none() {
            let handles = |kind, prototype| kind == RegionKind::Handler && self.realm.descends(error, prototype);
            return self.find_region(frame, handles);
        }
        // Walking a long one again for each of many handlers would take quadratic time.
        let words = |value: Value| (value.head(), value.bits());
        let ancestors: HashSet<_> = self.realm.ancestry(error).map(words).collect();
        self.heap.overspend(ancestors.len() as u64);
        self.find_region(frame, |kind, prototype| kind == RegionKind::Handler && ancestors.contains(&words(prototype)))
    }

    /// For a search from `frame` that has found nothing, and so pops none of the frames that it passed.
    fn pay_for_search(&mut self, frame: Option<Frame>) {
        let searched = std::iter::successors(frame, |frame| self.next_with_goal(frame.base)).count();
        self.heap.spend_on(searched * size_of::<Value>());
    }

    /// Whether what was raised is a suspension, which needs no unwinding: the loop just ends.
    #[inline]
    pub(super) fn is_suspending(&self) -> bool {
        self.suspended_window.is_some()
    }

    /// Whether a limit has been passed, so that no more of the user's code may run.
    pub fn is_aborting(&self) -> bool {
        self.escape.as_ref().is_some_and(|escape| escape.cause.is_err())
    }

    /// `^value`, to the owner of `token`.
    pub(super) fn leave(&mut self, frame: Option<Frame>, token: Value, value: Value) -> Outcome<Pc> {
        let is_home = |kind, state: Value| {
            kind == RegionKind::Home { has_token: true } && owns_home(state) && state.bits() == token.bits()
        };
        if let Some(slot) = self.find_region(frame, is_home) {
            return Ok(self.unwind(frame, Goal::Region(slot), value));
        }
        if let Some(exit) = self.surface_to_repeat(frame) {
            return Ok(exit);
        }
        self.pay_for_search(frame);
        if self.any_parked(|vm, frame| vm.find_region(frame, is_home).is_some()) {
            return Ok(self.unwind(frame, Goal::Beyond(token.bits()), value));
        }
        Err(self.raise(Standard::InvalidReturn, Problem::NoHome))
    }

    /// The state slot of the innermost region whose kind and state pass `is_wanted`.
    fn find_region(&self, frame: Option<Frame>, is_wanted: impl Fn(RegionKind, Value) -> bool) -> Option<usize> {
        std::iter::successors(frame, |frame| self.next_with_goal(frame.base))
            .find_map(|frame| self.region_in(frame, &is_wanted))
    }

    #[inline]
    fn region_in(&self, frame: Frame, is_wanted: impl Fn(RegionKind, Value) -> bool) -> Option<usize> {
        let mut slots = frame.regions().map(|region| (region.kind, frame.slot(region.state)));
        slots.find(|&(kind, slot)| is_wanted(kind, self.stack.get(slot))).map(|(_, slot)| slot)
    }

    /// The nearest frame below the one at `base` that has a handler or owns a home. It halves the way for the next search.
    #[inline]
    fn next_with_goal(&self, mut base: usize) -> Option<Frame> {
        let is_goal = |kind, state: Value| match kind {
            RegionKind::Handler => !state.is_absent(),
            kind => kind == RegionKind::Home { has_token: true } && owns_home(state),
        };
        let (link, mut previous) = (|base: usize| Link(self.stack.get(base - 1)), None);
        loop {
            let next = match link(base).skip() {
                0 => match self.caller_at(base)? {
                    caller if self.region_in(caller, is_goal).is_some() => return Some(caller),
                    caller => caller.base,
                },
                skip => base - skip,
            };
            if let Some(previous) = previous.replace(base) {
                self.stack.set(previous - 1, link(previous).skipping(previous - next).0);
            }
            base = next;
        }
    }

    /// Goes on unwinding. The cleanup may have begun another error's escape, and then dropped it with a `^`.
    pub(super) fn unwind_after_cleanup(&mut self, frame: Frame, goal: Goal, value: Value) -> Pc {
        let is_recorded = |escape: &Escape| escape.cause.is_ok_and(|error| error.same_words(value));
        if goal == Goal::Host && !self.escape.as_ref().is_some_and(is_recorded) {
            self.record_escape(Ok(value), Some(frame), Note::of(value).and_then(|note| note.origin.get()), None);
        }
        self.unwind(Some(frame), goal, value)
    }

    /// Pops frames until `goal` or a cleanup, and answers where to go on.
    pub(super) fn unwind(&mut self, mut next: Option<Frame>, goal: Goal, value: Value) -> Pc {
        while let Some(frame) = next {
            self.mark_before_use(frame.base);
            for region in frame.regions() {
                let slot = frame.slot(region.state);
                match region.kind {
                    // A return from inside a walk has ended it already, and may then poll.
                    RegionKind::Walk if matches!(frame.code.proto.ops[frame.index], Op::Return { .. }) => {}
                    RegionKind::Walk => end_walk(self.stack.get(slot)),
                    RegionKind::Ensure if goal == Goal::Abort && frame.code.module.unit.author == Author::User => {}
                    RegionKind::Handler | RegionKind::Home { .. } if goal != Goal::Region(slot) => {}
                    kind => {
                        if kind == RegionKind::Ensure {
                            self.stack.set(slot, goal.to_value());
                        }
                        self.stack.set(slot + 1, value);
                        self.set_base(frame.base);
                        let landing = frame.code.pc(region.landing as usize);
                        // A poll can pass a limit, which must not skip a cleanup of the engine's own.
                        let is_users = frame.code.module.unit.author == Author::User;
                        return if is_users { self.poll_if_asked(landing) } else { landing };
                    }
                }
            }
            self.calls_left += 1;
            next = self.caller(frame);
            if let (Goal::Host | Goal::Abort, Some(caller), Some(escape)) = (goal, next, &mut self.escape) {
                escape.pass(caller.code, caller.index);
            }
        }
        if let Goal::Beyond(home) = goal {
            self.callbacks.leaving_for = Some(home_token(false, home));
            self.escape = Some(Escape::bare(Ok(value)));
        }
        self.mark_before_use(0);
        self.has_escaped = true;
        self.set_base(0);
        Pc::abrupt_exit()
    }

    fn users_frames(&self, frame: Option<Frame>) -> impl Iterator<Item = Frame> {
        self.frames(frame).filter(|frame| frame.code.module.unit.author == Author::User)
    }

    /// The module whose code called the running native, leaving out the engine's own scripts.
    pub fn calling_module(&self, args: super::Args<'_>) -> Option<ModuleRef> {
        let frame = self.frame(self.base(), args.link().next().previous());
        self.users_frames(frame).next().map(|frame| frame.code.module)
    }

    /// Starts the trace. `origin` is where the error was first signalled, which leads it if that was somewhere else.
    /// `earlier` is how it left a callback, and its frames come before all of these.
    fn record_escape(
        &mut self,
        cause: Result<Value, Limit>,
        frame: Option<Frame>,
        origin: Option<(CodeRef, usize)>,
        earlier: Option<Escape>,
    ) {
        let mut escape = earlier.unwrap_or(Escape::bare(cause));
        let innermost = || self.users_frames(frame).next().map(|frame| (frame.code, frame.index));
        if let Some((code, index)) =
            origin.filter(|&origin| escape.trace.inner.is_empty() && innermost() != Some(origin))
        {
            escape.pass(code, index);
        }
        frame.inspect(|frame| escape.pass(frame.code, frame.index));
        self.escape = Some(escape);
    }
}
