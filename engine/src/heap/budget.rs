//! One memory limit for all the heaps of an engine, and for what is on its way between them.
//!
//! Each heap tells the budget two figures: what it *holds*, garbage included, and what was *live* in its last cycle.
//! When the heaps hold more than the limit, the one that grows is *pressed*: it collects at its next poll, and is then
//! judged by what is live. Garbage cannot be told apart before a poll, so until then the heaps may hold twice the limit.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{Heap, OutOfMemory};

/// A heap tells the budget of its growth in steps of a sixteenth, within these.
const STEP_BYTES: (usize, usize) = (1 << 10, 256 << 10);
/// A native may use this much with no word to the budget.
const SMALL_BYTES: usize = 16 << 10;

pub struct Budget {
    limit: usize,
    held: AtomicUsize,
    live: AtomicUsize,
    /// What running natives may be using outside the heaps.
    scratch: AtomicUsize,
    heaps: AtomicUsize,
}

impl Budget {
    pub fn new(limit: usize) -> Arc<Budget> {
        // No address space is larger, and nothing below can overflow.
        let limit = limit.min(usize::MAX / 16);
        let [held, live, scratch, heaps] = Default::default();
        Arc::new(Budget { limit, held, live, scratch, heaps })
    }
}

/// Changes one heap's part of a total.
fn restate(total: &AtomicUsize, part: &Cell<usize>, now: usize) {
    if part.get() != now {
        total.fetch_add(now.wrapping_sub(part.replace(now)), Relaxed);
    }
}

/// Memory outside every heap, which counts until this is dropped.
pub struct Lease(Arc<Budget>, usize);

impl Drop for Lease {
    fn drop(&mut self) {
        self.0.held.fetch_sub(self.1, Relaxed);
        self.0.live.fetch_sub(self.1, Relaxed);
    }
}

/// One heap's dealings with the budget.
pub(super) struct Share {
    budget: Arc<Budget>,
    held: Cell<usize>,
    live: Cell<usize>,
    scratch: Cell<usize>,
    /// An allocation of up to `approved` bytes fits, while no more than `room` is in use.
    approved: Cell<usize>,
    room: Cell<usize>,
    /// The size past which the budget must be told again.
    watermark: usize,
    /// It is not pressed below this size, so that a nearly full heap does more than collect.
    respite: usize,
    /// How large it may stay although the limit has been passed, and how far that may be raised.
    reprieve: Option<(usize, usize)>,
    pub is_pressed: bool,
    /// Whether it has taken a lease since it was last judged.
    has_leased: bool,
}

impl Share {
    pub fn of(budget: Arc<Budget>) -> Share {
        budget.heaps.fetch_add(1, Relaxed);
        let [held, live, scratch, approved, room] = Default::default();
        let (watermark, respite, reprieve, is_pressed, has_leased) = Default::default();
        Share { budget, held, live, scratch, approved, room, watermark, respite, reprieve, is_pressed, has_leased }
    }

    fn held_by_others(&self) -> usize {
        self.budget.held.load(Relaxed).saturating_sub(self.held.get())
    }

    /// How much may be in use when `bytes` more are needed. A native often has its result twice over for a moment.
    fn room_for(&self, bytes: usize) -> Option<usize> {
        let Budget { limit, scratch, .. } = &*self.budget;
        let others_scratch = scratch.load(Relaxed).saturating_sub(self.scratch.get());
        let bytes = Some(bytes).filter(|bytes| bytes <= limit)?;
        let beside_scratch = (2 * limit + limit / 2).checked_sub(others_scratch + 2 * bytes)?;
        beside_scratch.min(2 * limit - bytes).checked_sub(self.held_by_others())
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        let Budget { held, live, scratch, heaps, .. } = &*self.budget;
        [(held, &self.held), (live, &self.live), (scratch, &self.scratch)]
            .into_iter()
            .for_each(|(total, part)| restate(total, part, 0));
        heaps.fetch_sub(1, Relaxed);
    }
}

impl Heap {
    pub fn budget(&self) -> &Arc<Budget> {
        &self.share.budget
    }

    pub fn limit(&self) -> usize {
        self.share.budget.limit
    }

    /// What counts against the limit. A few survivors can keep many pages, so those count if they are mostly empty.
    #[inline]
    fn size(&self) -> usize {
        self.used.max(self.space.page_bytes - self.space.page_bytes / 4)
    }

    /// What all the engine's heaps and leases take, counting garbage that no cycle has found yet.
    pub fn total_used(&self) -> usize {
        self.used + self.share.held_by_others()
    }

    /// Refuses a cell that cannot fit, and that is written in place.
    #[inline]
    pub(super) fn check_cell_room(&self, bytes: usize) -> Result<(), OutOfMemory> {
        let is_too_large = || bytes > self.limit() || self.total_used() + bytes > 2 * self.limit();
        if bytes > SMALL_BYTES && is_too_large() { Err(OutOfMemory) } else { self.check_room(bytes / 2) }
    }

    /// Refuses `bytes` that cannot fit, in the heap or as a native's working space.
    #[inline]
    pub fn check_room(&self, bytes: usize) -> Result<(), OutOfMemory> {
        let is_approved = bytes <= self.share.approved.get() && self.used < self.share.room.get();
        if is_approved { Ok(()) } else { self.approve(bytes) }
    }

    #[cold]
    fn approve(&self, bytes: usize) -> Result<(), OutOfMemory> {
        let fitting = |bytes| Some((bytes, self.share.room_for(bytes).filter(|&room| self.used <= room)?));
        let ample = bytes.saturating_add(bytes / 16).max(SMALL_BYTES);
        let (approved, room) = fitting(ample).or_else(|| fitting(bytes)).ok_or(OutOfMemory)?;
        self.share.approved.set(approved);
        self.share.room.set(room);
        restate(&self.share.budget.scratch, &self.share.scratch, if approved > SMALL_BYTES { 2 * approved } else { 0 });
        Ok(())
    }

    /// Says that no native is running.
    #[inline]
    pub fn release_scratch(&mut self) {
        if self.share.scratch.get() != 0 {
            restate(&self.share.budget.scratch, &self.share.scratch, 0);
            self.share.room.set(0);
        }
    }

    #[inline]
    pub(super) fn note_growth(&mut self) {
        if self.size() > self.share.watermark {
            self.publish();
        }
    }

    /// Tells the budget what the heap holds, and presses it if that is too much.
    #[cold]
    pub fn publish(&mut self) {
        let (size, limit, share) = (self.size(), self.limit(), &mut self.share);
        let (others, step) = (share.held_by_others(), (size / 16).clamp(STEP_BYTES.0, STEP_BYTES.1));
        restate(&share.budget.held, &share.held, size);
        share.room.set(0);
        let is_overrun = others > 0 && others + size > limit + limit / 2;
        let unpressed = limit.saturating_sub(others).max(if is_overrun { share.live.get() } else { share.respite });
        share.is_pressed |= size > unpressed;
        share.watermark = if size > unpressed { size + step } else { unpressed.min(size + step) };
    }

    /// Tells the budget what a cycle has found.
    pub(super) fn publish_live(&mut self, bytes: usize) {
        let share = &mut self.share;
        restate(&share.budget.live, &share.live, bytes);
        // Nothing else would end it, since a heap that has shrunk is not judged.
        if share.budget.live.load(Relaxed) <= share.budget.limit / 2 && share.reprieve.take().is_some() {
            share.respite = 0;
        }
    }

    /// Counts `bytes` that no heap owns. This heap answers for them at its next poll.
    pub fn lease(&mut self, bytes: usize) -> Lease {
        let budget = self.share.budget.clone();
        budget.live.fetch_add(bytes, Relaxed);
        if budget.held.fetch_add(bytes, Relaxed) + bytes > budget.limit {
            self.answer_for(bytes);
        }
        Lease(budget, bytes)
    }

    /// Takes the blame for `bytes` that it has made the budget count elsewhere.
    pub fn answer_for(&mut self, bytes: usize) {
        self.share.has_leased = true;
        self.share.respite = self.share.respite.saturating_sub(bytes);
        self.publish();
        if self.share.is_pressed {
            self.ask_for_poll();
        }
    }

    /// Whether it has been left more than the limit, and so has no room for what a script can do without.
    #[cfg(jit)]
    pub fn is_reprieved(&self) -> bool {
        self.share.reprieve.is_some()
    }

    pub fn is_pressed(&self) -> bool {
        self.share.is_pressed
    }

    /// Tells the budget the heap's exact size, just after a whole collection.
    pub(super) fn publish_exactly(&mut self) {
        self.publish_live(self.size());
        restate(&self.share.budget.held, &self.share.held, self.size());
    }

    /// Whether the others' garbage might be all that keeps this heap from fitting.
    pub fn is_crowded(&self) -> bool {
        self.size() <= self.limit() && self.size() + self.share.held_by_others() > self.limit()
    }

    /// Whether a heap that was pressed, and has just been collected, may go on.
    ///
    /// If it `is_idle`, what the limit left behind is forgiven, so that a script can be run to let go of it. Only the
    /// first time gives room to grow; but a script is stopped after its allocation, so each may leave a little more.
    pub fn judge(&mut self, is_idle: bool) -> Result<(), OutOfMemory> {
        let (size, share) = (self.size(), &mut self.share);
        let Budget { limit, held, live, heaps, .. } = &*share.budget;
        // One that has little is spared, since whoever has much will be judged when it grows.
        let is_to_blame = share.has_leased || size >= limit / 4 / heaps.load(Relaxed);
        let is_over = live.load(Relaxed) > *limit && is_to_blame || held.load(Relaxed) > limit + limit / 2;
        let respite = size + (size / 32).max(SMALL_BYTES.min(limit / 32));
        if !is_over {
            share.reprieve = None;
        } else if is_idle {
            let (most, ceiling) = share.reprieve.get_or_insert((respite, respite + limit / 8));
            *most = size.clamp(*most, *ceiling);
        }
        let is_spared = share.reprieve.is_some_and(|(most, _)| size <= most && (is_idle || !share.has_leased));
        if is_over && !is_spared {
            return Err(OutOfMemory);
        }
        let respite = share.reprieve.map_or(respite, |(most, _)| most);
        (share.respite, share.is_pressed, share.has_leased) = (respite, false, false);
        self.publish();
        Ok(())
    }
}
