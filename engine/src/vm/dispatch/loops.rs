//! Handlers for inlined `for` loops. `d` is where the loop's state starts, and `c` is its variable.

use super::instr::{Pc, Regs};
use super::operators::standard_sequence;
use super::{go, jump, miss, next};
use crate::compile::bytecode::WINDOW_HEAD;
use crate::heap::{Buffer, Element, Gc, Value, end_walk, past_holes};
use crate::vm::{Standard, Vm};

/// The registers of an `each`.
const WALKED: usize = 0;
const CURSOR: usize = 1;
const SOURCE: usize = 2;

/// What an `each` is walking, when that is not a plain run of elements, whose cursor is an Integer.
#[derive(Clone, Copy)]
pub enum Cursor {
    Entries,
    Octets,
    /// Toward the Integer that stands in place of a buffer.
    Count,
}

impl Cursor {
    pub fn at(self, position: i64) -> Value {
        Value::word(self as u64, position as u64)
    }

    pub fn is(self, cursor: Value) -> bool {
        cursor.head() == self.at(0).head()
    }
}

pub(super) fn each_start(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    if begin_elements(regs.from(pc.d())) { jump::<false>(pc, regs, vm) } else { each_start_other(pc, regs, vm) }
}

#[inline(never)]
fn each_start_other(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    let state = regs.from(pc.d());
    if begin_other(state) {
        return jump::<false>(pc, regs, vm);
    }
    // Only a frozen object can be a standard range. The fallback expects its receiver just where it is.
    match pc.fallback().filter(|_| state.nth(SOURCE).get().as_object().is_some_and(|object| object.is_open())) {
        Some(fallback) => go(fallback, regs, vm),
        None => miss(pc, regs, vm),
    }
}

/// Starts the `each` whose registers begin at `state`, if its source is a standard collection.
#[inline]
pub fn begin_walk(state: Regs) -> bool {
    begin_elements(state) || begin_other(state)
}

#[inline(always)]
fn begin_elements(state: Regs) -> bool {
    let source = state.nth(SOURCE).get();
    let buffer = standard_sequence(source).map(|sequence| sequence.buffer()).or_else(|| source.as_buffer());
    buffer.inspect(|&buffer| start(state, buffer, buffer.value(), Value::int(0))).is_some()
}

#[inline(always)]
fn begin_other(state: Regs) -> bool {
    let source = Some(state.nth(SOURCE).get()).filter(|it| it.as_object().is_some_and(|object| object.is_pristine()));
    if let Some(map) = source.and_then(Value::as_any_map) {
        start(state, map.entries(), map.entries().value(), Cursor::Entries.at(map.first_position() as i64));
        return true;
    }
    let octets = source.and_then(Value::as_bytes).map(|bytes| bytes.buffer());
    octets.inspect(|&octets| start(state, octets, Value::internal(octets), Cursor::Octets.at(0))).is_some()
}

#[inline(always)]
fn start<E: Element>(state: Regs, buffer: Gc<Buffer<E>>, walked: Value, cursor: Value) {
    buffer.start_walk();
    state.nth(WALKED).set_unbarriered(walked);
    state.nth(CURSOR).set_unbarriered(cursor);
}

#[inline(always)]
fn walked<E>(state: Regs) -> Gc<Buffer<E>> {
    // SAFETY: the start of the loop stored a buffer of the kind that goes with the cursor.
    unsafe { Gc::from_address(state.nth(WALKED).bits() as usize) }
}

/// Runs the body once more. A block with a `PAIR` of parameters gets both values.
#[inline(always)]
fn pass<const PAIR: bool>(pc: Pc, regs: Regs, vm: &mut Vm, cursor: Value, [first, second]: [Value; 2]) -> Pc {
    regs.from(pc.d()).nth(CURSOR).set_unbarriered(cursor);
    regs.set(pc.c(), first);
    if PAIR {
        regs.from(pc.c()).nth(1).set_unbarriered(second);
    }
    jump::<true>(pc, regs, vm)
}

pub(super) fn each_next<const PAIR: bool>(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    let state = regs.from(pc.d());
    let Some(index) = state.nth(CURSOR).get().as_int() else { return each_next_other::<PAIR>(pc, regs, vm) };
    match advance_elements(state, index) {
        Some((cursor, found)) => pass::<PAIR>(pc, regs, vm, cursor, found),
        None => next(pc, regs, vm),
    }
}

#[inline(never)]
fn each_next_other<const PAIR: bool>(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    match advance_walk(regs.from(pc.d())) {
        Some((cursor, found)) => pass::<PAIR>(pc, regs, vm, cursor, found),
        None => next(pc, regs, vm),
    }
}

#[inline(always)]
fn advance_elements(state: Regs, index: i64) -> Option<(Value, [Value; 2])> {
    Some((Value::int(index + 1), [walked::<Value>(state).get(index as usize)?, Value::NULL]))
}

/// The next cursor of the `each` whose registers begin at `state`, and what its block gets.
#[inline(always)]
pub fn advance_walk(state: Regs) -> Option<(Value, [Value; 2])> {
    let cursor = state.nth(CURSOR).get();
    let at = cursor.bits() as i64;
    if Cursor::Entries.is(cursor) {
        let entries = walked::<Value>(state);
        let at = if entries.get(at as usize)?.is_absent() { past_holes(entries, at as usize) } else { at as usize };
        Some((Cursor::Entries.at(at as i64 + 2), [entries.get(at)?, entries.get(at + 1)?]))
    } else if Cursor::Octets.is(cursor) {
        Some((Cursor::Octets.at(at + 1), [Value::int(walked::<u8>(state).get(at as usize)?.into()), Value::NULL]))
    } else if Cursor::Count.is(cursor) {
        let stop = state.nth(WALKED).bits() as i64;
        (at != stop).then(|| (Cursor::Count.at(if at < stop { at + 1 } else { at - 1 }), [Value::int(at), Value::NULL]))
    } else {
        advance_elements(state, at)
    }
}

pub(super) fn each_end(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    end_walk(regs.get(pc.d()));
    next(pc, regs, vm)
}

/// The registers of a counting loop: a window for `Range(from, to)`, then the step.
const COUNTER: usize = WINDOW_HEAD as usize;
const END: usize = COUNTER + 1;
const STEP: usize = COUNTER + 2;

pub(super) fn new_range(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    let state = regs.from(pc.d());
    let is_small = |index: usize| state.nth(index).get().as_int().is_some();
    if !(vm.realm.is(state.nth(0).get(), Standard::Range) && is_small(COUNTER) && is_small(END)) {
        return miss(pc, regs, vm);
    }
    state.nth(0).set_unbarriered(Value::ABSENT);
    next(pc, regs, vm)
}

pub(super) fn range_start<const STEPPED: bool>(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    let state = regs.from(pc.d());
    if !state.nth(0).get().is_absent() {
        return miss(pc, regs, vm);
    }
    let (from, to) = (state.nth(COUNTER).bits() as i64, state.nth(END).bits() as i64);
    let direction = if from <= to { 1 } else { -1 };
    if STEPPED {
        let Some(step) = state.nth(STEP).get().as_int().filter(|step| step.signum() == direction) else {
            return miss(pc, regs, vm);
        };
        // The counter's value after the last pass. It may wrap, but no earlier value wraps to the same.
        let passes = from.abs_diff(to).div_ceil(step.unsigned_abs());
        state.nth(END).set_unbarriered(Value::int(from.wrapping_add((passes as i64).wrapping_mul(step))));
    } else {
        state.nth(STEP).set_unbarriered(Value::int(direction));
    }
    if from == to {
        return jump::<false>(pc, regs, vm);
    }
    regs.set(pc.c(), Value::int(from));
    next(pc, regs, vm)
}

pub(super) fn range_next(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    let state = regs.from(pc.d());
    let counter = state.nth(COUNTER).bits().wrapping_add(state.nth(STEP).bits());
    if counter == state.nth(END).bits() {
        return next(pc, regs, vm);
    }
    state.nth(COUNTER).set_unbarriered(Value::int(counter as i64));
    regs.set(pc.c(), Value::int(counter as i64));
    jump::<true>(pc, regs, vm)
}

/// Ends a cleanup that interrupted nothing.
pub(super) fn end_ensure(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    if regs.get(pc.d()).is_null() { next(pc, regs, vm) } else { miss(pc, regs, vm) }
}
