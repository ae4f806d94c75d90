//! The countdown to the next poll, which is also the count of what a turn has spent.
//!
//! Invariant: `granted - ticks` is what the turn has spent. So spending is one decrement, and beginning a turn is one
//! store. Whoever changes `ticks` for any other reason than to spend them must do it here.

use super::{Heap, Value};

/// Added to `granted` once a turn has been looked at. Beginning the next one overwrites it.
const SEEN: i64 = 1 << 62;

/// The cost of reading or writing `bytes` in bulk. A unit is about as much work as a call.
#[inline(always)]
pub fn units_for(bytes: usize) -> u64 {
    const BYTES_PER_UNIT: usize = 64;
    if bytes < Value::LEAST_BULK { 0 } else { (bytes / BYTES_PER_UNIT) as u64 }
}

impl Heap {
    /// Spending is counted up to this, which takes years.
    pub const MOST_SPENT: u64 = 1 << 60;

    /// Starts the count of what is spent again.
    #[inline(always)]
    pub fn count_afresh(&mut self) {
        self.granted = self.ticks.into();
    }

    #[inline(always)]
    pub fn is_fresh(&self) -> bool {
        self.granted < SEEN / 2
    }

    /// Whether this is the first call since [`Heap::count_afresh`].
    #[inline]
    pub fn take_freshness(&mut self) -> bool {
        let is_fresh = self.is_fresh();
        self.granted += if is_fresh { SEEN } else { 0 };
        is_fresh
    }

    /// The units that have been spent since [`Heap::count_afresh`].
    #[inline(always)]
    pub fn spent(&self) -> u64 {
        let seen = if self.is_fresh() { 0 } else { SEEN };
        (self.granted - seen - i64::from(self.ticks)).max(0).cast_unsigned()
    }

    /// The same, more quickly, for a turn that has not been looked at. For any other it is beyond [`Heap::MOST_SPENT`].
    #[inline(always)]
    pub fn spent_if_fresh(&self) -> i64 {
        self.granted - i64::from(self.ticks)
    }

    /// Leaves `ticks` until the next poll, and spends nothing.
    #[inline(always)]
    pub fn set_ticks(&mut self, ticks: i32) {
        self.granted += i64::from(ticks) - i64::from(self.ticks);
        self.ticks = ticks;
    }

    /// Has the next call, loop pass or return poll.
    #[inline(always)]
    pub fn ask_for_poll(&mut self) {
        self.set_ticks(0);
    }

    /// Brings the next poll `ticks` nearer, for work that takes time but is not the same on every run.
    #[inline]
    pub fn hurry(&mut self, ticks: usize) {
        self.set_ticks(self.ticks.saturating_sub_unsigned(ticks.try_into().unwrap_or(u32::MAX)).max(0));
    }

    /// Pays for a pass over `bytes` that cannot be refused. If that is too much, the next tick ends the turn.
    #[inline]
    pub fn spend_on(&mut self, bytes: usize) {
        if let units @ 1.. = units_for(bytes) {
            self.overspend(units);
        }
    }

    /// Spends more than the ticks that are left.
    pub fn overspend(&mut self, units: u64) {
        self.ask_for_poll();
        self.granted += units.min(Heap::MOST_SPENT.saturating_sub(self.spent())).cast_signed();
    }
}
