//! Stacks that can be put aside: what a task is to the machine.
//!
//! A native suspends by returning, as it fails by returning. Its window stays
//! on the stack, and the link in it says where the answer goes when it comes.
//!
//! To *yield* is to suspend and leave the rest to whoever resumed the fiber. That
//! needs nothing of the native, so a site that has yielded stops calling it.

use super::dispatch::{self, Pc, Regs};
use super::entry::{FIRST_ARGUMENT, RESULT};
use super::fault::Pending;
use super::stack::{BASE_OFFSET, Link};
use super::unwind::Goal;
use super::{Args, Escape, Outcome, Raised, Vm};
use crate::compile::bytecode::WINDOW_HEAD;
use crate::heap::{Marker, Name, Slot, Value};

/// Where a fiber that has not started keeps what it will call.
const SELECTOR: usize = 0;
const CALLEE: usize = 1;

/// A suspended stack is cut down to what it needs if it has more slots than this, and mostly dead ones.
const MOST_KEPT_SLOTS: usize = 32;
/// One with more than this is cut down every time, rather than ever more rarely.
const MOST_SLOTS_KEPT_FOR_REUSE: usize = 4096;

/// The frames of a script that is not running. Give it back with [`Vm::discard`].
pub struct Fiber {
    slots: Box<[Slot]>,
    /// An error or a cancellation that is waiting for a cleanup to end.
    escape: Option<Box<Escape>>,
    /// Where the live slots end: after the arguments, or after the head of the suspended native's window.
    top: u32,
    depth: u32,
    has_started: bool,
    /// How often it has suspended with far more slots than it needed.
    oversized_count: u16,
    /// The colour of the last cycle that has seen all of it.
    marked_in: std::cell::Cell<u8>,
}

impl Fiber {
    pub fn has_started(&self) -> bool {
        self.has_started
    }

    /// Whether it is suspended, and not in a cleanup.
    #[inline(always)]
    pub fn is_plain(&self) -> bool {
        self.has_started && self.escape.is_none()
    }

    /// Replaces the one argument of a fiber that has not started.
    pub fn set_argument(&self, value: Value) {
        assert!(!self.has_started && self.slots[FIRST_ARGUMENT].get().is_null());
        self.slots[FIRST_ARGUMENT].set_unbarriered(value);
    }

    #[inline(always)]
    fn window(&self) -> usize {
        self.top as usize - usize::from(WINDOW_HEAD)
    }

    /// The live slots of a suspended fiber. They end with the head of the window that it waits in.
    pub(super) fn suspended_slots(&self) -> Option<&[Slot]> {
        self.has_started.then(|| &self.slots[..self.top as usize])
    }

    pub fn trace(&self, marker: &mut Marker) {
        if self.marked_in.replace(marker.colour()) != marker.colour() {
            let (live, dead) = self.slots.split_at(self.top as usize);
            marker.slots(live);
            dead.iter().for_each(|slot| slot.set_unbarriered(Value::NULL));
            self.escape.iter().for_each(|escape| escape.trace(marker));
        }
    }
}

/// How a fiber goes on.
#[derive(Clone, Copy)]
pub enum Resume {
    Start,
    /// The suspended native answers this.
    Value(Value),
    /// It signals this.
    Error(Value),
    /// It unwinds, seen by cleanups but by no handler.
    Cancel,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Yielding {
    Forbidden,
    Allowed,
    Done,
}

/// How a plain fiber's turn ended.
pub enum Pause {
    Yielded,
    Other(Option<Exit>),
}

/// How a fiber ended.
pub enum Exit {
    Returned(Value),
    Cancelled,
    Escaped(Box<Escape>),
}

impl Vm {
    /// A fiber that will run `callee(args...)`, or send `selector` to it.
    pub fn new_fiber(&mut self, callee: Value, selector: Option<Name>, args: &[Value]) -> Fiber {
        let head = [selector.map_or(Value::NULL, Name::value), callee, Value::NULL, Value::NULL];
        let slots: Box<[Slot]> = head.into_iter().chain(args.iter().copied()).map(Slot::new).collect();
        self.heap.repin(0, size_of_val(&*slots));
        let (top, marked_in) = (slots.len() as u32, self.heap.colour().into());
        Fiber { slots, escape: None, top, depth: 0, has_started: false, oversized_count: 0, marked_in }
    }

    /// Frees a fiber. If it is suspended, its cleanups never run.
    pub fn discard(&mut self, fiber: Fiber) {
        self.heap.shade_with(|marker| fiber.trace(marker));
        self.heap.repin(size_of_val(&*fiber.slots), 0);
    }

    /// Ends a native by putting its whole stack aside.
    #[inline]
    pub fn suspend(&mut self, args: Args<'_>) -> Raised {
        if self.sampler.is_some() {
            self.profile_suspension(args);
        }
        self.suspended_window = Some(self.base() + args.link().window());
        Raised::ESCAPED
    }

    /// For the rest of the running fiber's turn.
    pub fn forbid_yield(&mut self) {
        self.yielding = Yielding::Forbidden;
    }

    /// Suspends in the native's `window`, if the running fiber may yield.
    #[inline(always)]
    pub(super) fn try_yield(&mut self, window: Regs) -> bool {
        let may_yield = self.yielding == Yielding::Allowed && !self.is_unwinding() && !self.is_in_callback();
        if may_yield {
            (self.yielding, self.suspended_window) = (Yielding::Done, Some(self.index_of(window)));
        }
        may_yield
    }

    /// Ends a native by starting to cancel the running fiber.
    pub fn cancel(&mut self) -> Raised {
        self.hold(Pending::Cancel)
    }

    /// Whether an error or a cancellation has begun to leave the running fiber.
    #[inline]
    pub fn is_unwinding(&self) -> bool {
        self.escape.is_some()
    }

    /// Before a script starts or resumes: a cleanup of the last one may have replaced its error with a `^`.
    #[inline]
    pub fn forget_unwinding(&mut self) {
        if self.escape.is_some() {
            self.escape = None;
        }
    }

    pub(super) fn start_cancelling(&mut self, frame: Option<super::stack::Frame>) -> Pc {
        self.escape = Some(Escape::bare(Ok(Value::ABSENT)));
        self.unwind(frame, Goal::Host, Value::ABSENT)
    }

    /// Runs `fiber` until it ends or suspends, while no other script is running.
    pub fn resume(&mut self, fiber: &mut Fiber, how: Resume) -> Option<Exit> {
        let idle_calls = self.switch_to(fiber);
        self.escape = fiber.escape.take().map(|escape| *escape);
        let outcome = match fiber.has_started {
            true => self.continue_at(fiber.window(), how),
            false => self.start_fiber(fiber),
        };
        self.switch_back(fiber, idle_calls, outcome)
    }

    /// Whether [`Vm::resume_plain`] may be used now.
    #[inline(always)]
    pub fn is_calm(&self) -> bool {
        self.sampler.is_none() && !self.is_unwinding()
    }

    /// As [`Vm::resume`] with a value, for a fiber that [`Fiber::is_plain`]. It may yield.
    #[inline(always)]
    pub fn resume_plain(&mut self, fiber: &mut Fiber, value: Value) -> Pause {
        let idle_calls = self.switch_to(fiber);
        self.yielding = Yielding::Allowed;
        let pc = dispatch::answer_native(self, self.stack.regs(fiber.window() + BASE_OFFSET), value);
        let has_returned = dispatch::run(self, pc);
        match (std::mem::replace(&mut self.yielding, Yielding::Forbidden), self.suspended_window) {
            (Yielding::Done, Some(window)) => {
                self.leave_suspended(fiber, window, idle_calls);
                Pause::Yielded
            }
            _ => Pause::Other(self.switch_back(fiber, idle_calls, self.result(has_returned))),
        }
    }

    /// Leaves the host's slots in `fiber`. Answers how many calls the host had left.
    #[inline(always)]
    fn switch_to(&mut self, fiber: &mut Fiber) -> isize {
        self.heap.shade_with(|marker| fiber.trace(marker));
        self.swap_stack(&mut fiber.slots);
        let idle_calls = self.calls_left;
        self.calls_left -= fiber.depth as isize;
        idle_calls
    }

    #[inline(never)]
    fn switch_back(&mut self, fiber: &mut Fiber, idle_calls: isize, outcome: Outcome) -> Option<Exit> {
        if let Some(window) = self.suspended_window {
            fiber.escape = self.escape.take().map(Box::new);
            self.leave_suspended(fiber, window, idle_calls);
            return None;
        }
        let exit = self.exit_with(outcome);
        self.restore_hosts_stack(fiber);
        Some(exit)
    }

    #[inline(always)]
    fn leave_suspended(&mut self, fiber: &mut Fiber, window: usize, idle_calls: isize) {
        self.put_aside(fiber, window, idle_calls);
        if self.stack.len() > MOST_KEPT_SLOTS {
            self.shrink_if_oversized(fiber, window);
        }
        self.restore_hosts_stack(fiber);
    }

    #[inline(always)]
    fn restore_hosts_stack(&mut self, fiber: &mut Fiber) {
        self.swap_stack(&mut fiber.slots);
        fiber.marked_in.set(self.heap.colour());
        // That stack holds nothing that is needed, but it must not point at what a cycle has freed meanwhile.
        if self.stack.has_begun_cycle {
            std::hint::cold_path();
            self.stack.has_begun_cycle = false;
            self.clear_stack();
        }
    }

    /// A task that goes deep in every turn is left its slots more and more often, so that it need not regrow them.
    #[inline(never)]
    fn shrink_if_oversized(&mut self, fiber: &mut Fiber, window: usize) {
        if self.stack.len() / 4 <= window {
            return;
        }
        fiber.oversized_count = fiber.oversized_count.wrapping_add(1);
        if fiber.oversized_count.is_power_of_two() || self.stack.len() > MOST_SLOTS_KEPT_FOR_REUSE {
            let frames = self.frames(self.caller_at(window + BASE_OFFSET));
            let ends = frames.map(|frame| frame.base + frame.code.proto.frame_size);
            self.resize_stack(ends.fold(window + usize::from(WINDOW_HEAD), usize::max));
        }
    }

    #[inline(never)]
    fn start_fiber(&mut self, fiber: &mut Fiber) -> Outcome {
        fiber.has_started = true;
        let (callee, count) = (self.stack.get(CALLEE), fiber.top as usize - FIRST_ARGUMENT);
        match Name::of(self.stack.get(SELECTOR)) {
            Some(selector) => self.send(callee, selector, count),
            None => self.call(callee, count),
        }
    }

    #[inline(never)]
    fn exit_with(&mut self, outcome: Outcome) -> Exit {
        let exit = match outcome.map_err(|raised| self.take_escape(raised)) {
            Ok(value) => Exit::Returned(value),
            Err(escape) if escape.is_cancellation() => Exit::Cancelled,
            Err(escape) => Exit::Escaped(Box::new(escape)),
        };
        self.escape = None;
        exit
    }

    fn continue_at(&mut self, window: usize, how: Resume) -> Outcome {
        let waiting = |vm: &mut Vm| {
            vm.set_base(window - Link(vm.stack.get(window + 1)).window());
            vm.caller_at(window + BASE_OFFSET)
        };
        let pc = match how {
            Resume::Value(value) => dispatch::answer_native(self, self.stack.regs(window + BASE_OFFSET), value),
            Resume::Error(error) => {
                let frame = waiting(self);
                self.signal(error);
                self.throw(frame)
            }
            Resume::Cancel => {
                let frame = waiting(self);
                self.start_cancelling(frame)
            }
            Resume::Start => unreachable!("a fiber starts once"),
        };
        let has_returned = dispatch::run(self, pc);
        self.result(has_returned)
    }

    fn result(&self, has_returned: bool) -> Outcome {
        if has_returned { Ok(self.stack.get(RESULT.into())) } else { Err(Raised::ESCAPED) }
    }

    /// Records in `fiber` where the suspended script is.
    #[inline(always)]
    fn put_aside(&mut self, fiber: &mut Fiber, window: usize, idle_calls: isize) {
        self.finish_marking_stack();
        self.suspended_window = None;
        fiber.top = (window + usize::from(WINDOW_HEAD)) as u32;
        fiber.depth = (idle_calls - std::mem::replace(&mut self.calls_left, idle_calls)) as u32;
    }

    /// If the host's own entry has just suspended, turns it into a fiber, and gives the host a new stack.
    pub fn take_suspended_entry(&mut self) -> Option<Fiber> {
        let window = self.suspended_window?;
        let mut fiber = self.new_fiber(Value::NULL, None, &[]);
        self.put_aside(&mut fiber, window, self.limits.calls());
        (fiber.has_started, fiber.escape) = (true, self.escape.take().map(Box::new));
        self.swap_stack(&mut fiber.slots);
        Some(fiber)
    }
}
