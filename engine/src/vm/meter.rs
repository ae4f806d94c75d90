//! Fuel and time: what one *turn* may spend. A turn is a host's entry, or a task's run until it next waits.
//!
//! # The rule
//!
//! A turn may spend `limits.fuel` units, and the unit after those ends it, before what it would have paid for.
//!
//! 1. Starting a script's frame costs one, the engine's own scripts included. A call that is refused for its depth, and
//!    a call of a native, cost nothing.
//! 2. Taking a backward jump costs one. Nothing else in the bytecode does: no return, handler or cleanup.
//! 3. A native pays for its work with [`Vm::charge`], before it does it. The amount follows from its arguments' values
//!    alone, never from a cache, a capacity, an address or the collector. Small work is free, so a native that takes
//!    constant time, or is given short Strings and small numbers, charges nothing.
//!    Spreading an Array and composing an object pay as natives do, from 64 elements or slots up.
//! 4. Two instructions do a native's work, and pay as it would, but only for a value that `is_bulky`: `===` and `==`
//!    by [`Vm::charge_comparison`], and a Map's search by [`Vm::charge_for`] its key. Machine code must leave those
//!    values to the native or the interpreter, or a loop of such comparisons would also outrun the time limit.
//! 5. Some work pays afterwards, and the next tick finds out: copying a collection that a loop is walking, a String that
//!    cannot be extended in place or a Closure's slots, and searching a deep stack or a long ancestry in vain.
//!
//! Spending takes from `heap.ticks`, and a poll is due when that goes below zero. Only [`Vm::grant_ticks`] adds to it,
//! and never beyond the fuel that is left, so a poll lands on the exact unit. To get an early poll, call
//! `Heap::ask_for_poll`, which keeps the count. Machine code must store its ticks before it calls a native, and load
//! them afterwards.
//!
//! The clock is read only at polls and in long natives. A turn's time starts at the first of those, so a short turn
//! never reads it.

use std::time::{Duration, Instant};

use super::poll::TICKS_PER_POLL;
use super::{Limit, Outcome, Vm};
use crate::heap::{OutOfMemory, Value, units_for};
use crate::number::effort::{self, Payer};
use crate::number::{NumberError, NumberResult};

/// A native that has run out of ticks looks at the clock again after this many units.
const UNITS_PER_LOOK: u64 = 1024;

/// If polls are further apart than this, as when a loop calls a slow function of the host's, they close up.
const LONG_BETWEEN_LOOKS: Duration = Duration::from_millis(1);

#[derive(Default)]
pub(super) struct Meter {
    /// When the turn was first and last looked at, if there is a time limit.
    began: Option<Instant>,
    last_look: Option<Instant>,
    /// How many times the ticks between two polls are halved.
    haste: u32,
    /// What natives have charged since the last look.
    unwatched: u64,
    /// What the last look found.
    passed: Option<Limit>,
}

impl Vm {
    /// Gives what runs next the whole of the fuel and the time.
    #[inline(always)]
    pub fn begin_turn(&mut self) {
        self.heap.count_afresh();
    }

    /// Has a turn that has just begun go on from an earlier one, which `spent` fuel and `began` its time.
    pub fn continue_turn(&mut self, spent: u64, began: Option<Instant>) {
        self.heap.overspend(spent);
        self.heap.take_freshness();
        (self.meter.began, self.meter.last_look, self.meter.passed) = (began, None, None);
    }

    /// Starts the turn's time now, and polls often until that proves needless. It is for a turn that is slow to begin.
    pub fn watch_closely(&mut self) {
        if self.limits.time.is_some() {
            self.continue_turn(0, Some(Instant::now()));
            self.meter.haste = TICKS_PER_POLL.ilog2();
        }
    }

    /// When the turn's time began, if it has a limit.
    pub fn start_of_turn(&mut self) -> Option<Instant> {
        self.look();
        self.meter.began
    }

    /// Whether any script's frame is on the stack.
    pub fn is_running_script(&self) -> bool {
        self.calls_left < self.limits.calls()
    }

    /// Leaves up to `wanted` ticks until the next poll.
    #[inline]
    pub(super) fn grant_ticks(&mut self, wanted: i32) {
        let wanted = if self.sampler.is_some() { 0 } else { wanted.min(TICKS_PER_POLL >> self.meter.haste) };
        let left = self.limits.fuel.map(|fuel| fuel.saturating_sub(self.heap.spent()));
        self.mind_fuel_reserve();
        self.heap.set_ticks(left.and_then(|left| left.try_into().ok()).map_or(wanted, |left| wanted.min(left)));
    }

    /// Pays for `units` of a native's work, each of which is worth about a call. Fails if a limit has been passed.
    #[inline]
    pub fn charge(&mut self, units: u64) -> Outcome<()> {
        match i32::try_from(units) {
            Ok(units) if units <= self.heap.ticks => self.heap.ticks -= units,
            _ => return self.overspend(units),
        }
        Ok(())
    }

    /// As [`Vm::charge`], for work whose units say little of its time.
    pub fn charge_and_look(&mut self, units: u64) -> Outcome<()> {
        self.charge(units)?;
        self.look().map_or(Ok(()), |limit| Err(self.exceed(limit)))
    }

    /// Pays for reading or writing `bytes` in bulk. Less than 1 KiB is free.
    #[inline]
    pub fn charge_bytes(&mut self, bytes: usize) -> Outcome<()> {
        if bytes < Value::LEAST_BULK { Ok(()) } else { self.charge(units_for(bytes)) }
    }

    /// Pays for reading or writing `count` elements in bulk. Fewer than 64 are free.
    #[inline]
    pub fn charge_elements(&mut self, count: usize) -> Outcome<()> {
        self.charge_bytes(count.saturating_mul(size_of::<Value>()))
    }

    /// Pays a unit each for `count` things that must be looked at one by one. Fewer than 64 are free.
    #[inline]
    pub fn charge_each(&mut self, count: usize) -> Outcome<()> {
        if count < Value::LEAST_BULK / size_of::<Value>() { Ok(()) } else { self.charge(count as u64) }
    }

    /// Pays for one pass over a String or a number.
    #[inline]
    pub fn charge_for(&mut self, value: Value) -> Outcome<()> {
        self.charge_bytes(value.bulk())
    }

    /// Pays for telling whether two values are the same, which is plain unless they are two cells of one size.
    #[inline]
    pub fn charge_comparison(&mut self, left: Value, right: Value) -> Outcome<()> {
        let is_plain = !left.is_bulky() || left.same_words(right) || left.bulk() != right.bulk();
        if is_plain { Ok(()) } else { self.charge_for(left) }
    }

    /// Runs arithmetic that pays as it goes. The inner error is the arithmetic's own.
    #[inline]
    pub fn calculate<T>(&mut self, work: impl FnOnce() -> NumberResult<T>) -> Outcome<NumberResult<T>> {
        match effort::paid_by(self, work) {
            Err(NumberError::Stopped) => Err(OutOfMemory.into()),
            result => Ok(result),
        }
    }

    /// As [`Vm::calculate`], for work that only a limit can stop.
    pub fn calculate_surely<T>(&mut self, work: impl FnOnce() -> NumberResult<T>) -> Outcome<T> {
        effort::paid_by(self, work).map_err(|_| OutOfMemory.into())
    }

    #[cold]
    fn overspend(&mut self, units: u64) -> Outcome<()> {
        self.heap.overspend(units);
        self.meter.unwatched = self.meter.unwatched.saturating_add(units);
        let passed = if self.meter.unwatched < UNITS_PER_LOOK { self.passed_fuel() } else { self.look() };
        passed.map_or(Ok(()), |limit| Err(self.exceed(limit)))
    }

    /// The limit that this turn has been found to pass, other than memory.
    pub(super) fn passed_earlier(&self) -> Option<Limit> {
        self.passed_fuel().or(self.meter.passed.filter(|_| !self.heap.is_fresh()))
    }

    pub(super) fn passed_fuel(&self) -> Option<Limit> {
        self.limits.fuel.filter(|&fuel| self.heap.spent() > fuel).map(Limit::Fuel)
    }

    /// Why the turn must end, if it must. Memory is the collector's to judge.
    #[inline]
    pub(super) fn look(&mut self) -> Option<Limit> {
        self.meter.unwatched = 0;
        if self.heap.take_freshness() {
            (self.meter.began, self.meter.last_look) = (None, None);
        }
        self.meter.passed = self.alarm().or_else(|| self.passed_fuel()).or_else(|| self.passed_time());
        self.meter.passed
    }

    fn passed_time(&mut self) -> Option<Limit> {
        let (time, now, meter) = (self.limits.time?, Instant::now(), &mut self.meter);
        let was_long = meter.last_look.replace(now).is_some_and(|last| now - last > LONG_BETWEEN_LOOKS);
        meter.haste = if was_long { TICKS_PER_POLL.ilog2() } else { meter.haste.saturating_sub(1) };
        (now - *meter.began.get_or_insert(now) >= time).then_some(Limit::Time(time))
    }

    /// Whether a poll would end the turn.
    #[cfg(jit)]
    pub(super) fn is_interrupted(&mut self) -> bool {
        self.look().is_some()
    }
}

impl Payer for Vm {
    fn spend(&mut self, units: u64) -> bool {
        self.charge(units).is_ok()
    }

    fn has_room(&mut self, bytes: usize) -> bool {
        self.heap.check_room(bytes).is_ok()
    }
}
