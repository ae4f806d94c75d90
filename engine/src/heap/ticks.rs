//! The countdown to the next poll, which is also the count of what a turn has spent.
//!
//! Invariant: `granted - ticks` is what the turn has spent. So spending is one decrement, and beginning a turn is one
//! store. Whoever changes `ticks` for any other reason than to spend them must do it here.

use super::Heap;

/// Added to `granted` once a turn has been looked at. Beginning the next one overwrites it.
const SEEN: i64 = 1 << 62;
/// Spending is counted up to this, which takes years.
const MOST_SPENT: u64 = 1 << 60;

impl Heap {
    /// Starts the count of what is spent again.
    #[inline(always)]
    pub fn count_afresh(&mut self) {
        self.granted = self.ticks.into();
    }

    /// Whether this is the first call since [`Heap::count_afresh`].
    #[inline]
    pub fn take_freshness(&mut self) -> bool {
        let is_fresh = self.granted < SEEN / 2;
        self.granted += if is_fresh { SEEN } else { 0 };
        is_fresh
    }

    /// The units that have been spent since [`Heap::count_afresh`].
    #[inline(always)]
    pub fn spent(&self) -> u64 {
        let seen = if self.granted < SEEN / 2 { 0 } else { SEEN };
        (self.granted - seen - i64::from(self.ticks)).max(0).cast_unsigned()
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

    /// Spends more than the ticks that are left.
    pub fn overspend(&mut self, units: u64) {
        self.ask_for_poll();
        self.granted += units.min(MOST_SPENT.saturating_sub(self.spent())).cast_signed();
    }
}
