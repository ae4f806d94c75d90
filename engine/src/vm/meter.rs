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
//! 4. Two instructions do a native's work, and pay as it would, but only for a value that `is_bulky`: `===` and `==`
//!    by [`Vm::charge_comparison`], and a Map's search by [`Vm::charge_for`] its key. Machine code must leave those
//!    values to the native or the interpreter, or a loop of such comparisons would also outrun the time limit.
//!
//! Spending takes from `heap.ticks`, and a poll is due when that goes below zero. Only [`Vm::grant_ticks`] adds to it,
//! and never beyond the fuel that is left, so a poll lands on the exact unit. To get an early poll, call
//! `Heap::ask_for_poll`, which keeps the count. Machine code must store its ticks before it calls a native, and load
//! them afterwards.
//!
//! The clock is read only at polls and in long natives. A turn's time starts at the first of those, so a short turn
//! never reads it.

use std::time::Instant;

use super::{Limit, Outcome, Vm};
use crate::heap::Value;

/// A unit is about as much work as copying or comparing this much.
const BYTES_PER_UNIT: usize = 64;
/// A native that has run out of ticks looks at the clock again after this many units.
const UNITS_PER_LOOK: u64 = 1024;

#[derive(Default)]
pub(super) struct Meter {
    /// When the turn was first looked at, if there is a time limit.
    began: Option<Instant>,
    /// What natives have charged since the last look.
    unwatched: u64,
}

impl Vm {
    /// Gives what runs next the whole of the fuel and the time.
    #[inline(always)]
    pub fn begin_turn(&mut self) {
        self.heap.count_afresh();
    }

    /// Leaves up to `wanted` ticks until the next poll.
    #[inline]
    pub(super) fn grant_ticks(&mut self, wanted: i32) {
        let wanted = if self.sampler.is_some() { 0 } else { wanted };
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

    /// Pays for reading or writing `bytes` in bulk. Less than 1 KiB is free.
    #[inline]
    pub fn charge_bytes(&mut self, bytes: usize) -> Outcome<()> {
        if bytes < Value::LEAST_BULK { Ok(()) } else { self.charge((bytes / BYTES_PER_UNIT) as u64) }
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

    #[cold]
    fn overspend(&mut self, units: u64) -> Outcome<()> {
        self.heap.overspend(units);
        self.meter.unwatched = self.meter.unwatched.saturating_add(units);
        let passed = if self.meter.unwatched < UNITS_PER_LOOK { self.passed_fuel() } else { self.look() };
        passed.map_or(Ok(()), |limit| Err(self.exceed(limit)))
    }

    fn passed_fuel(&self) -> Option<Limit> {
        self.limits.fuel.filter(|&fuel| self.heap.spent() > fuel).map(Limit::Fuel)
    }

    /// Why the turn must end, if it must. Memory is the collector's to judge.
    #[inline]
    pub(super) fn look(&mut self) -> Option<Limit> {
        self.meter.unwatched = 0;
        if self.is_closing() {
            return Some(Limit::Interrupted);
        }
        self.passed_fuel().or_else(|| {
            let (time, now) = (self.limits.time?, Instant::now());
            if self.heap.take_freshness() {
                self.meter.began = None;
            }
            (now - *self.meter.began.get_or_insert(now) >= time).then_some(Limit::Time(time))
        })
    }

    /// Whether a poll would end the turn.
    #[cfg(jit)]
    pub(super) fn is_interrupted(&mut self) -> bool {
        self.look().is_some()
    }
}
