//! Instructions as the handlers see them, and the two pointers that they run on.
//!
//! [`Pc`] and [`Regs`] are followed without checks. That is sound because:
//!
//! - a frame's Closure keeps every version of its code alive, and code never moves;
//! - `link` checks each jump against the code's length, and code never runs off its end;
//! - `link` checks each register against the frame's size, and a call makes
//!   sure that the stack has room for that many before it enters;
//! - the loop reloads the frame after anything that can move the stack.

use std::cell::Cell;
use std::ptr::NonNull;

use super::{Handler, to_loop};
use crate::compile::bytecode::Reg;
use crate::heap::{Closure, Gc, Raw, ShapeRef, Slot, Value};
use crate::vm::lookup::EntryRef;
use crate::vm::stack::{BASE_OFFSET, Link};

/// By convention `a` is the result and `b` the window, or the two together are a jump;
/// `c` is the argument or the value written; `d` is the receiver.
#[repr(C, align(32))]
pub struct Instr {
    pub(super) handler: Cell<Handler>,
    pub(super) ab: Cell<u32>,
    pub(super) c: Cell<u16>,
    pub(super) d: u16,
    /// A constant, a count or an address.
    pub(super) x: Cell<u64>,
    /// The one cell that the instruction keeps alive.
    pub(super) cache: Cell<Option<Raw>>,
}

impl Instr {
    pub(super) const fn new(handler: Handler) -> Instr {
        Instr {
            handler: Cell::new(handler),
            ab: Cell::new(0),
            c: Cell::new(0),
            d: 0,
            x: Cell::new(0),
            cache: Cell::new(None),
        }
    }

    pub fn cache(&self) -> Option<Raw> {
        self.cache.get()
    }
}

/// The normal and the abrupt end of an entry.
struct Exits([Instr; 2]);

// SAFETY: only `execute` writes to an instruction, and these two never get there.
unsafe impl Sync for Exits {}

static EXITS: Exits = Exits([Instr::new(to_loop), Instr::new(to_loop)]);

/// A register, as half of its distance in bytes from the base, counted in words: what x86 addressing can scale.
#[derive(Clone, Copy)]
pub(super) struct Operand(u16);

impl Operand {
    pub const THIS: Operand = Operand(0);

    pub fn encode(reg: Reg) -> u16 {
        reg * 2
    }

    #[inline(always)]
    pub fn result(dst_and_window: u32) -> Operand {
        Operand(dst_and_window as u16)
    }

    /// An operand kept in `x`.
    #[inline(always)]
    pub fn in_x(pc: Pc) -> Operand {
        Operand(pc.x() as u16)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Pc(NonNull<Instr>);

impl Pc {
    #[inline]
    pub fn within(instrs: &[Instr], index: usize) -> Pc {
        // The pointer comes from the whole slice, so it may step through it.
        Pc(NonNull::from(instrs).cast().with_addr(NonNull::from(&instrs[index]).addr()))
    }

    #[inline(always)]
    pub fn exit() -> Pc {
        Pc::within(&EXITS.0, 0)
    }

    pub fn abrupt_exit() -> Pc {
        Pc::within(&EXITS.0, 1)
    }

    #[inline(always)]
    pub fn is_exit(self) -> bool {
        self.address().wrapping_sub(Pc::exit().address()) < size_of::<Exits>()
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0.as_ptr().expose_provenance()
    }

    /// # Safety
    /// `address` must be that of an instruction in live code.
    #[inline(always)]
    pub unsafe fn from_address(address: usize) -> Pc {
        // SAFETY: the caller's promise.
        Pc(unsafe { NonNull::new_unchecked(std::ptr::with_exposed_provenance_mut(address)) })
    }

    #[inline(always)]
    fn offset(self, bytes: isize) -> Pc {
        // SAFETY: code is nowhere near address zero.
        Pc(unsafe { NonNull::new_unchecked(self.0.as_ptr().wrapping_byte_offset(bytes)) })
    }

    #[inline(always)]
    pub fn next(self) -> Pc {
        self.offset(size_of::<Instr>() as isize)
    }

    /// The call that a return address follows.
    #[inline(always)]
    pub fn previous(self) -> Pc {
        self.offset(-(size_of::<Instr>() as isize))
    }

    #[inline(always)]
    pub(super) fn target(self) -> Pc {
        self.offset(self.ab() as i32 as isize * 8)
    }

    /// Where the instruction's fallback is, if it keeps one in `x`.
    #[inline(always)]
    pub(super) fn fallback(self) -> Option<Pc> {
        (self.x() != 0).then(|| self.offset(self.x() as i32 as isize * 8))
    }

    #[inline(always)]
    pub(super) fn instr(&self) -> &Instr {
        // SAFETY: see the top of this file.
        unsafe { self.0.as_ref() }
    }

    #[inline(always)]
    pub fn handler(self) -> Handler {
        self.instr().handler.get()
    }

    #[cfg(jit)]
    pub fn replace_handler(self, handler: Handler) -> Handler {
        self.instr().handler.replace(handler)
    }

    #[inline(always)]
    pub(super) fn ab(self) -> u32 {
        self.instr().ab.get()
    }

    #[inline(always)]
    pub(super) fn a(self) -> Operand {
        Operand(self.ab() as u16)
    }

    #[inline(always)]
    pub(super) fn c(self) -> Operand {
        Operand(self.instr().c.get())
    }

    #[inline(always)]
    pub(super) fn d(self) -> Operand {
        Operand(self.instr().d)
    }

    #[inline(always)]
    pub(super) fn x(self) -> u64 {
        self.instr().x.get()
    }

    /// Answers `entry`, but from the top of `x` when the site went there last time too.
    ///
    /// Every operand is found through the program counter, so the chain of loads from one call's to the next bounds
    /// the speed of calls. This makes it one load long, and leaves the rest to a branch that the processor predicts.
    #[inline(always)]
    pub(super) fn predict(self, entry: Pc) -> Pc {
        if self.x() >> 16 != entry.address() as u64 {
            std::hint::cold_path();
            self.instr().x.set((entry.address() as u64) << 16 | self.x() & 0xffff);
            return entry;
        }
        // SAFETY: it equals `entry`. The read is volatile so that the compiler cannot use `entry` instead.
        unsafe { Pc::from_address((self.instr().x.as_ptr().read_volatile() >> 16) as usize) }
    }

    /// The value whose tag is in `c` and whose bits are in `x`.
    #[inline(always)]
    pub(super) fn constant(self) -> Value {
        // SAFETY: hazard 4: `set_constant` wrote both from a value, and the cache keeps it alive.
        unsafe { Value::from_words(self.instr().c.get().into(), self.x()) }
    }

    /// # Safety
    /// The handler must be one that is always paired with a cache of this type.
    #[inline(always)]
    pub(super) unsafe fn cache<T>(self) -> Gc<T> {
        // SAFETY: the caller's promise.
        unsafe { self.instr().cache().unwrap_unchecked().cast() }
    }

    /// The cached entry, or the one that stands for the site's table.
    #[inline(always)]
    pub(super) fn entry(self) -> EntryRef {
        // SAFETY: hazard 4: a handler that looks up names starts with the empty entry, and only gets others.
        unsafe { self.cache() }
    }

    #[inline(always)]
    pub(super) fn shape(self) -> ShapeRef {
        // SAFETY: hazard 4: a handler that bets on one shape is installed together with it.
        unsafe { self.cache() }
    }
}

/// The base of a frame.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Regs(*const Slot);

impl Regs {
    #[inline(always)]
    pub fn at(base: *const Slot) -> Regs {
        Regs(base)
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0.addr()
    }

    /// The frame as it would be if it began at `operand`, for instructions that use a run of registers.
    #[inline(always)]
    pub(super) fn from(self, operand: Operand) -> Regs {
        Regs(self.0.wrapping_byte_add(usize::from(operand.0) * 8))
    }

    /// The frame as it would be if it began so many slots higher.
    #[cfg(jit)]
    #[inline(always)]
    pub fn above(self, slots: usize) -> Regs {
        Regs(self.0.wrapping_add(slots))
    }

    #[inline(always)]
    pub fn nth(&self, index: usize) -> &Slot {
        // SAFETY: see the top of this file. `link` checks the whole run that an instruction uses.
        unsafe { &*self.0.add(index) }
    }

    #[inline(always)]
    pub(super) fn get(self, operand: Operand) -> Value {
        self.from(operand).nth(0).get()
    }

    #[inline(always)]
    pub(super) fn set(self, operand: Operand, value: Value) {
        self.from(operand).nth(0).set_unbarriered(value);
    }

    /// The frame that a call through this window has.
    #[inline(always)]
    pub(super) fn callee(self, dst_and_window: u32) -> Regs {
        Regs(self.from(Operand((dst_and_window >> 16) as u16)).0.wrapping_add(BASE_OFFSET))
    }

    /// The window that this frame was called through.
    #[inline(always)]
    pub(super) fn window(self) -> Regs {
        Regs(self.0.wrapping_sub(BASE_OFFSET))
    }

    #[inline(always)]
    pub fn as_ptr(self) -> *const Slot {
        self.0
    }

    #[inline(always)]
    pub(super) fn link(self) -> Link {
        Link(self.window().nth(1).get())
    }

    /// Gives `result` to whoever called this frame, and answers the caller's.
    #[inline(always)]
    pub(super) fn deliver(self, link: Link, result: Value) -> Regs {
        let packed = link.dst_and_window();
        let caller = Regs(self.window().0.wrapping_byte_sub((packed >> 16) as usize * 8));
        caller.set(Operand::result(packed), result);
        caller
    }

    /// One of the running Closure's captures.
    #[inline(always)]
    pub(super) fn capture(self, index: usize) -> Value {
        // SAFETY: a window starts with its Closure, which has every capture that its literal's code names.
        unsafe {
            let closure = Gc::<Closure>::from_address(self.window().nth(0).bits() as usize);
            closure.captures().get_unchecked(index).get()
        }
    }
}
