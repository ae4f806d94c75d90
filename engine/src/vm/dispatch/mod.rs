//! The interpreter: one small function for each common case of each instruction.
//!
//! A handler ends by jumping to the next instruction's handler, so the program
//! counter and the frame stay in machine registers. Where the compiler may not
//! turn that into a jump (see `build.rs`), it returns to the loop in [`run`].
//!
//! Hazards, for whoever writes a handler:
//!
//! 1. Until it is sure to succeed, it changes nothing. [`miss`] starts over.
//! 2. Only `Vm::execute`, `Vm::invoke` and a poll can move the stack. After one
//!    of those, return to the loop, which reloads the frame.
//! 3. It takes the address of no local, or its last call could not be a jump.
//!    Anything elaborate goes in a function of its own. An incremental build does
//!    not inline `zip`, `array::map` or iterator adapters, which take addresses.
//! 4. It reads an operand only as `link` or `shortcuts` wrote it for this handler.

mod branches;
mod calls;
mod fields;
mod instr;
mod link;
mod loops;
mod operands;
mod operators;
mod shortcuts;
mod variables;
mod vectors;

pub(super) use self::calls::{answer_native, call_from_host, send_from_host};
pub(super) use self::instr::{Instr, Pc, Regs};
pub(super) use self::link::link;
#[cfg(jit)]
pub(super) use self::loops::advance_walk;
pub(super) use self::loops::{Cursor, begin_walk};
pub(super) use self::shortcuts::{CalleeKind, Shortcut};
use super::Vm;
use crate::heap::Value;

/// Runs the instruction at `pc`, and perhaps many more. Answers where the loop goes on, in the frame `vm.regs`.
pub(super) type Handler = fn(Pc, Regs, &mut Vm) -> Pc;

/// Runs until the entry ends. Answers whether it ended normally.
#[inline(always)]
pub(super) fn run(vm: &mut Vm, mut pc: Pc) -> bool {
    // An exit's own handler only answers it.
    loop {
        pc = pc.handler()(pc, vm.regs, vm);
        if pc.is_exit() {
            return pc == Pc::exit();
        }
    }
}

/// Goes on at `pc`.
#[inline(always)]
fn go(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    if cfg!(threaded) { pc.handler()(pc, regs, vm) } else { to_loop(pc, regs, vm) }
}

#[inline(always)]
fn next(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    go(pc.next(), regs, vm)
}

/// Writes the instruction's result, and goes on.
#[inline(always)]
fn answer(pc: Pc, regs: Regs, vm: &mut Vm, value: Value) -> Pc {
    regs.set(pc.a(), value);
    next(pc, regs, vm)
}

/// Goes on at `pc`, for the price of a tick.
#[inline(always)]
fn tick(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    vm.heap.ticks -= 1;
    if vm.heap.ticks < 0 { poll(pc, regs, vm) } else { go(pc, regs, vm) }
}

/// Takes the instruction's jump. One that goes `BACK` closes a loop.
#[inline(always)]
fn jump<const BACK: bool>(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    if BACK { tick(pc.target(), regs, vm) } else { go(pc.target(), regs, vm) }
}

/// Has the loop go on at `pc`.
fn to_loop(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    vm.regs = regs;
    pc
}

/// Runs the instruction the long way.
#[cold]
#[inline(never)]
fn miss(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    vm.regs = regs;
    vm.execute(pc)
}

#[cold]
#[inline(never)]
fn poll(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    vm.regs = regs;
    vm.poll(pc)
}

/// Overwrites a place in the heap, and goes on.
#[inline(always)]
fn store(pc: Pc, regs: Regs, vm: &mut Vm, slot: &crate::heap::Slot, value: Value) -> Pc {
    if vm.heap.is_marking() && vm.heap.must_shade(slot.get()) {
        return shade_and_retry(pc, regs, vm, slot.get());
    }
    slot.set_unbarriered(value);
    next(pc, regs, vm)
}

#[cold]
#[inline(never)]
fn shade_and_retry(pc: Pc, regs: Regs, vm: &mut Vm, old: Value) -> Pc {
    vm.heap.shade(old);
    to_loop(pc, regs, vm)
}
