//! The stack of frames, and the links between them.
//!
//! A frame's registers are not cleared when it starts, so they may hold values
//! from frames that have ended. Those are never read, but they are marked.
//! That is safe because each cycle clears the stack above the running frame:
//! whatever is in the stack was written or marked since the last cycle began.
//!
//! A deep stack is marked in slices. The cycle starts with the top frames, and
//! flags the link below them, so that returning through it marks some more first.

use std::ops::Range;

use super::code::CodeRef;
use super::dispatch::{Pc, Regs};
use super::{Outcome, Vm};
use crate::compile::bytecode::{Reg, WINDOW_HEAD};
use crate::heap::{Heap, Marker, Slot, Value};

const FIRST_SLOTS: usize = 64;
/// A stack that grew past this is given back once it is idle.
const MOST_IDLE_SLOTS: usize = 4096;
const SLOTS_PER_SLICE: usize = if cfg!(debug_assertions) { 64 } else { 4096 };

/// How far a frame's base is above its window.
pub(super) const BASE_OFFSET: usize = WINDOW_HEAD as usize - 1;

pub(super) struct Stack {
    slots: Box<[Slot]>,
    /// The part that the current cycle has yet to mark. No frame in it may run.
    unmarked: Range<usize>,
    /// A cycle has begun since this was last cleared. It did not see a stack that had been swapped out.
    pub has_begun_cycle: bool,
}

impl Stack {
    pub fn new(heap: &mut Heap) -> Stack {
        let mut stack = Stack { slots: Box::default(), unmarked: 0..0, has_begun_cycle: false };
        stack.resize(heap, FIRST_SLOTS);
        stack
    }

    fn resize(&mut self, heap: &mut Heap, len: usize) {
        heap.repin(self.slots.len() * size_of::<Slot>(), len * size_of::<Slot>());
        let mut slots = std::mem::take(&mut self.slots).into_vec();
        slots.reserve_exact(len.saturating_sub(slots.len()));
        slots.resize_with(len, || Slot::new(Value::NULL));
        self.slots = slots.into();
    }

    /// Lets other slots be searched for frames. Nothing else may happen until they are exchanged back.
    pub fn exchange(&mut self, slots: &mut Box<[Slot]>) {
        std::mem::swap(&mut self.slots, slots);
    }

    #[inline(always)]
    pub fn regs(&self, base: usize) -> Regs {
        Regs::at(self.slots[base..].as_ptr())
    }

    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn end(&self) -> usize {
        self.slots.as_ptr_range().end.addr()
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Value {
        self.slots[index].get()
    }

    #[inline(always)]
    pub fn set(&self, index: usize, value: Value) {
        self.slots[index].set_unbarriered(value);
    }

    #[inline(always)]
    pub fn slots(&self, first: usize, count: usize) -> &[Slot] {
        &self.slots[first..first + count]
    }

    /// Starts a cycle. The running frame is at `base`, and what lies from `top` on is dead.
    pub fn start_marking(&mut self, base: usize, top: usize, marker: &mut Marker) {
        self.slots[top..].iter().for_each(|slot| slot.set_unbarriered(Value::NULL));
        self.unmarked = 0..top;
        self.has_begun_cycle = true;
        self.mark_down_from(base, marker);
    }

    /// Marks the frame at `base` and a slice of its callers, so that they may run.
    pub fn mark_down_from(&mut self, mut base: usize, marker: &mut Marker) {
        let floor = base.saturating_sub(SLOTS_PER_SLICE);
        while base > floor {
            base -= BASE_OFFSET + Link(self.get(base - 1)).window();
        }
        if base > 0 {
            self.set(base - 1, Link(self.get(base - 1)).with(Link::GUARDS_UNMARKED).0);
        }
        let from = base.saturating_sub(BASE_OFFSET).clamp(self.unmarked.start, self.unmarked.end);
        marker.slots(&self.slots[from..self.unmarked.end]);
        self.leave_unmarked(self.unmarked.start..from);
    }

    /// Marks a slice at the bottom. Answers whether all is marked.
    pub fn mark_more(&mut self, marker: &mut Marker) -> bool {
        let to = self.unmarked.end.min(self.unmarked.start + SLOTS_PER_SLICE);
        marker.slots(&self.slots[self.unmarked.start..to]);
        self.leave_unmarked(to..self.unmarked.end);
        self.unmarked.is_empty()
    }

    /// An empty range must be at the bottom, since the slots may be exchanged for fewer.
    fn leave_unmarked(&mut self, rest: Range<usize>) {
        self.unmarked = if rest.is_empty() { 0..0 } else { rest };
    }
}

/// Where a call's result goes, as it is kept in the slot below the callee's base.
///
/// ```text
/// head: | window * 2 : 16 | dst * 2 : 16 | skip : 22 | flags : 2 | Tag::Word : 8 |
/// bits: the instruction to go on with
/// ```
#[derive(Clone, Copy)]
pub(super) struct Link(pub Value);

impl Link {
    /// The frame runs an `init`, so its caller gets its `this` instead of its result.
    pub const KEEPS_THIS: u64 = 1 << 8;
    /// The collector may not have marked the caller's frame yet.
    const GUARDS_UNMARKED: u64 = 1 << 9;
    const SKIP_SHIFT: u32 = 10;
    const MOST_SKIP: usize = (1 << 22) - 1;

    pub fn new(dst: Reg, window: Reg, next: Pc) -> Link {
        Link::packed((u32::from(dst) | u32::from(window) << 16) * 2, next)
    }

    /// From the two operands as an instruction holds them.
    #[inline(always)]
    pub fn packed(dst_and_window: u32, next: Pc) -> Link {
        Link(Value::word(u64::from(dst_and_window) << 24, next.address() as u64))
    }

    #[inline(always)]
    pub fn with(self, flag: u64) -> Link {
        Link(Value::word((self.0.head() | flag) >> 8, self.0.bits()))
    }

    /// How many slots below this frame's base a search for a handler or a home may go on. The frames down to the one
    /// there have neither, and cannot gain one while this frame lives.
    #[inline]
    pub fn skip(self) -> usize {
        (self.0.head() >> Link::SKIP_SHIFT) as usize & Link::MOST_SKIP
    }

    /// Unchanged, if `skip` does not fit.
    #[inline]
    pub fn skipping(self, skip: usize) -> Link {
        let change = if skip <= Link::MOST_SKIP { (self.skip() ^ skip) as u64 } else { 0 };
        Link(Value::word((self.0.head() ^ change << Link::SKIP_SHIFT) >> 8, self.0.bits()))
    }

    #[inline(always)]
    pub fn has_flags(self) -> bool {
        self.0.head() & (Link::KEEPS_THIS | Link::GUARDS_UNMARKED) != 0
    }

    #[inline(always)]
    pub fn guards_unmarked(self) -> bool {
        self.0.head() & Link::GUARDS_UNMARKED != 0
    }

    #[inline(always)]
    pub fn keeps_this(self) -> bool {
        self.0.head() & Link::KEEPS_THIS != 0
    }

    #[inline(always)]
    pub fn dst_and_window(self) -> u32 {
        (self.0.head() >> 32) as u32
    }

    pub fn dst(self) -> usize {
        usize::from(self.dst_and_window() as u16) / 2
    }

    pub fn window(self) -> usize {
        (self.dst_and_window() >> 16) as usize / 2
    }

    #[inline(always)]
    pub fn next(self) -> Pc {
        // SAFETY: a link is only ever made from a `Pc`, and the caller's Closure keeps that code alive.
        unsafe { Pc::from_address(self.0.bits() as usize) }
    }
}

/// A script frame, at one instruction.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub base: usize,
    pub code: CodeRef,
    pub index: usize,
}

impl Frame {
    #[inline]
    pub fn pc(self) -> Pc {
        self.code.pc(self.index)
    }

    #[inline]
    pub fn slot(self, reg: Reg) -> usize {
        self.base + usize::from(reg)
    }
}

impl Vm {
    /// Where the running frame starts. The host's is zero.
    #[inline]
    pub(super) fn base(&self) -> usize {
        self.index_of(self.regs)
    }

    #[inline]
    pub(super) fn index_of(&self, regs: Regs) -> usize {
        (regs.address() - self.stack.regs(0).address()) / size_of::<Slot>()
    }

    #[inline]
    pub(super) fn set_base(&mut self, base: usize) {
        self.regs = self.stack.regs(base);
    }

    /// The frame at `base`, which is running `pc`; or nothing, for the host.
    #[inline]
    pub(super) fn frame(&self, base: usize, pc: Pc) -> Option<Frame> {
        let newest = (base >= BASE_OFFSET).then(|| self.function_at(base))?.code();
        let mut versions = std::iter::successors(newest, |code| code.previous);
        let found = versions.find_map(|code| Some(Frame { base, code, index: code.index_of(pc)? }));
        Some(found.expect("a frame runs a version of its Closure's code"))
    }

    /// The frame that called `frame`, at the instruction that did; unless that was the host, or machine code.
    #[inline]
    pub(super) fn caller(&self, frame: Frame) -> Option<Frame> {
        self.caller_at(frame.base)
    }

    /// As [`Vm::caller`], for the frame at `base`.
    #[inline]
    pub(super) fn caller_at(&self, base: usize) -> Option<Frame> {
        let link = Some(Link(self.stack.get(base - 1))).filter(|link| !link.next().is_exit())?;
        self.frame(base - BASE_OFFSET - link.window(), link.next().previous())
    }

    /// `frame` and its callers.
    pub(super) fn frames(&self, frame: Option<Frame>) -> impl Iterator<Item = Frame> {
        std::iter::successors(frame, |&frame| self.caller(frame))
    }

    /// Lets the frame at `base` run, or be written, whatever the collector has left to mark.
    pub(super) fn mark_before_use(&mut self, base: usize) {
        if base < self.stack.unmarked.end && !self.stack.unmarked.is_empty() {
            self.stack.mark_down_from(base, self.heap.marker());
        }
    }

    #[inline]
    pub(super) fn finish_marking_stack(&mut self) {
        while !self.stack.unmarked.is_empty() {
            self.stack.mark_more(self.heap.marker());
        }
    }

    /// Exchanges the stack's slots, which must be wholly marked, for others. No frame is running afterwards.
    #[inline(always)]
    pub(super) fn swap_stack(&mut self, slots: &mut Box<[Slot]>) {
        debug_assert!(self.stack.unmarked.is_empty());
        // SAFETY: each is read once, and then overwritten. The read is volatile because `mem::swap` would go through a
        // vector register, and so wait for the last swap's two stores.
        unsafe {
            let own = std::ptr::read_volatile(&self.stack.slots);
            std::ptr::write(&mut self.stack.slots, std::ptr::read(slots));
            std::ptr::write(slots, own);
        }
        self.stack_end = self.stack.end();
        self.set_base(0);
    }

    /// Makes sure of `len` slots. The stack may move.
    #[inline]
    pub(super) fn reserve_stack(&mut self, len: usize) -> Outcome<()> {
        if len > self.stack.slots.len() {
            let len = len.max(self.stack.slots.len() * 2);
            self.heap.check_room(len * size_of::<Slot>())?;
            self.resize_stack(len);
        }
        Ok(())
    }

    /// Drops what ended frames left behind, which new frames would otherwise keep alive. Only while no script runs.
    pub fn clear_stack(&mut self) {
        self.trim_stack();
        self.stack.slots.iter().for_each(|slot| slot.set_unbarriered(Value::NULL));
    }

    /// Only while no script runs.
    pub(super) fn trim_stack(&mut self) {
        if self.stack.slots.len() > MOST_IDLE_SLOTS {
            debug_assert!(self.stack.unmarked.is_empty(), "returning to the host marks the whole stack");
            self.stack.unmarked = 0..0;
            self.resize_stack(MOST_IDLE_SLOTS);
        }
    }

    #[cold]
    pub(super) fn resize_stack(&mut self, len: usize) {
        let base = self.base();
        self.stack.resize(&mut self.heap, len);
        self.jit.stack_has_moved();
        self.stack_end = self.stack.end();
        self.set_base(base);
    }
}
