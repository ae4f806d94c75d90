//! Incremental marking from a snapshot, and its pacing.
//!
//! A cycle keeps everything that was reachable when it began, and everything
//! allocated since. Scripts run between steps, so whoever overwrites or moves a
//! pointer in a cell first shades the old one ([`Heap::store`]). Registers need
//! no barrier and there is no final rescan, because the roots are read once, at
//! the start. A weak table must shade what it hands out.

use super::buffer::Element;
use super::cell::Kind;
use super::{
    Bound, Buffer, Closure, Gc, Heap, HostCell, MapObject, Noted, Object, Raw, Sequence, ShapeRef, Slot, Str, Value,
    VarCell,
};

/// How much is allocated between two steps of a cycle.
const BYTES_PER_STEP: usize = 32 * 1024;
/// How many bytes a step marks or sweeps. It takes well under 0.25 ms.
const WORK_PER_STEP: usize = 4 * BYTES_PER_STEP;
/// The least that a heap may grow between cycles: small enough for the garbage to stay in the cache.
pub(super) const LEAST_GROWTH: usize = 512 * 1024;
/// A heap may grow by what is alive; or by twice that, which halves the marking, up to this.
const MOST_EAGER_GROWTH: usize = 8 << 20;
const ELEMENTS_PER_SLICE: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub(super) enum Phase {
    /// Between cycles. Allocation sweeps the pages that it needs.
    Resting,
    /// A cycle is due, and waits for the pages that allocation did not sweep.
    Sweeping,
    Marking,
}

/// The cells that are known to be alive but have not been looked into.
pub struct Marker {
    pub(super) colour: u8,
    pub(super) owner: u64,
    /// Whether a host's value has given up roots, so that another cycle may find more garbage.
    pub(super) has_unrooted: bool,
    grey: Vec<Raw>,
    /// Large buffers, and how far each has been scanned.
    unfinished: Vec<(Gc<Buffer>, usize)>,
}

impl Marker {
    pub(super) fn new(colour: u8) -> Marker {
        Marker { colour, owner: 0, has_unrooted: false, grey: Vec::new(), unfinished: Vec::new() }
    }

    pub fn colour(&self) -> u8 {
        self.colour
    }

    #[inline(always)]
    pub fn is_marked<T>(&self, cell: Gc<T>) -> bool {
        cell.raw().colour.get() & self.colour != 0
    }

    /// Once all but the caches are marked: whether keeping `shape` would keep an object that nothing else does.
    pub fn is_orphan(&self, shape: ShapeRef) -> bool {
        let has_lost_parent = || shape.parent.as_raw().is_some_and(|parent| !self.is_marked(parent));
        !self.is_marked(shape) && (shape.is_unique() || has_lost_parent())
    }

    #[inline(always)]
    pub fn cell<T>(&mut self, cell: Gc<T>) {
        if !self.is_marked(cell) {
            cell.raw().colour.set(self.colour);
            self.grey.push(cell.raw());
        }
    }

    #[inline(always)]
    pub fn optional<T>(&mut self, cell: Option<Gc<T>>) {
        if let Some(cell) = cell {
            self.cell(cell);
        }
    }

    #[inline(always)]
    pub fn value(&mut self, value: Value) {
        self.optional(value.as_raw());
    }

    #[inline(always)]
    pub fn slots(&mut self, slots: &[Slot]) {
        for slot in slots {
            self.value(slot.get());
        }
    }

    /// Scans until about `work` bytes are done or nothing is left. Answers the size of the cells that it reached.
    fn drain(&mut self, work: usize) -> usize {
        let (mut done, mut live_bytes) = (0, 0);
        while done < work {
            if let Some(cell) = self.grey.pop() {
                let bytes = self.scan(cell);
                live_bytes += bytes;
                done += bytes.min(ELEMENTS_PER_SLICE * size_of::<Value>());
            } else if let Some((buffer, from)) = self.unfinished.pop() {
                self.scan_slice(buffer, from);
                done += ELEMENTS_PER_SLICE * size_of::<Value>();
            } else {
                break;
            }
        }
        live_bytes
    }

    fn is_done(&self) -> bool {
        self.grey.is_empty() && self.unfinished.is_empty()
    }

    /// Marks what `cell` points at, and answers its size.
    #[inline(always)]
    fn scan(&mut self, cell: Raw) -> usize {
        // SAFETY: each arm casts to the type that is allocated with that kind.
        let bytes = unsafe {
            match cell.kind {
                Kind::Object => cell.cast::<Object>().trace(self),
                Kind::Noted => cell.cast::<Noted>().trace(self),
                Kind::Array | Kind::List => cell.cast::<Sequence>().trace(self),
                Kind::Bytes => cell.cast::<Sequence<u8>>().trace(self),
                Kind::Closure => cell.cast::<Closure>().trace(self),
                Kind::Bound => cell.cast::<Bound>().trace(self),
                Kind::Map | Kind::IdentityMap => cell.cast::<MapObject>().trace(self),
                Kind::Str => cell.cast::<Str>().trace(self),
                Kind::Boxed => (cell.vtable().trace)(cell, self),
                Kind::Host => cell.cast::<HostCell>().trace(self),
                Kind::Octets => cell.cast::<Buffer<u8>>().bytes(),
                Kind::VarCell => {
                    self.value(cell.cast::<VarCell>().value.get());
                    size_of::<VarCell>()
                }
                Kind::Values => {
                    self.scan_slice(cell.cast(), 0);
                    cell.cast::<Buffer>().bytes()
                }
                Kind::Free => unreachable!("a freed cell is reachable"),
            }
        };
        bytes.next_multiple_of(16)
    }

    #[inline(always)]
    fn scan_slice(&mut self, buffer: Gc<Buffer>, from: usize) {
        let rest = buffer.places().get(from..).unwrap_or_default();
        if rest.len() > ELEMENTS_PER_SLICE {
            self.unfinished.push((buffer, from + ELEMENTS_PER_SLICE));
        }
        self.slots(&rest[..rest.len().min(ELEMENTS_PER_SLICE)]);
    }
}

/// What the owner of a heap adds to a cycle.
pub trait Roots {
    /// Starts a cycle.
    fn mark(&mut self, marker: &mut Marker);

    /// Marks a slice of what `mark` left for later. Answers whether nothing is left.
    fn mark_more(&mut self, marker: &mut Marker) -> bool;

    /// The same, for what must wait until all else is marked. It is called again if it has marked anything.
    fn mark_last(&mut self, marker: &mut Marker) -> bool;

    /// Removes the unmarked cells from the owner's weak tables.
    fn forget_unmarked(&mut self, marker: &Marker);
}

impl Heap {
    #[inline(always)]
    pub fn is_marking(&self) -> bool {
        self.phase == Phase::Marking
    }

    /// For roots that are marked in slices, while a cycle is marking.
    pub fn marker(&mut self) -> &mut Marker {
        assert!(self.is_marking());
        &mut self.marker
    }

    /// The barrier for anything that can be traced.
    #[inline(always)]
    pub fn shade_with(&mut self, trace: impl FnOnce(&mut Marker)) {
        if self.is_marking() {
            trace(&mut self.marker);
        }
    }

    /// What is marked now. It differs from one cycle to the next.
    #[inline(always)]
    pub fn colour(&self) -> u8 {
        self.marker.colour
    }

    /// Whether `old` must be shaded before a cell lets go of it.
    #[inline(always)]
    pub fn must_shade(&self, old: Value) -> bool {
        self.is_marking() && old.as_raw().is_some_and(|cell| !self.marker.is_marked(cell))
    }

    /// The barrier: keeps `value` alive through the current cycle.
    #[inline(always)]
    pub fn shade(&mut self, value: Value) {
        if self.is_marking() {
            self.marker.value(value);
        }
    }

    #[inline(always)]
    pub fn shade_cell<T>(&mut self, cell: Gc<T>) {
        self.shade(Value::internal(cell));
    }

    #[inline]
    pub(super) fn shade_all<E: Element>(&mut self, places: &[E::Place]) {
        if self.is_marking() {
            places.iter().for_each(|place| E::read(place).mark(&mut self.marker));
        }
    }

    /// The barrier for removing `places[index]` and moving the rest down by one. The marker pauses only between
    /// slices, so only the first element of a slice can move into a part that has been scanned.
    #[inline]
    pub(super) fn shade_before_removal<E: Element>(&mut self, places: &[E::Place], index: usize) {
        if self.is_marking() {
            let firsts = (index.next_multiple_of(ELEMENTS_PER_SLICE)..places.len()).step_by(ELEMENTS_PER_SLICE);
            firsts.chain([index]).for_each(|at| E::read(&places[at]).mark(&mut self.marker));
        }
    }

    /// Overwrites a place in a cell.
    #[inline(always)]
    pub fn store(&mut self, slot: &Slot, value: Value) {
        self.shade(slot.get());
        slot.set_unbarriered(value);
    }

    /// Counts newly taken memory, and asks for a poll when the collector has work to do.
    #[inline]
    pub fn account(&mut self, bytes: usize) {
        self.used += bytes;
        self.debt += bytes;
        self.note_growth();
        if self.wants_step() {
            self.ask_for_poll();
        }
    }

    /// Earns a little of a step with no allocation, so that a script which stops allocating is rid of the barrier.
    #[inline]
    pub fn age(&mut self) {
        self.release_scratch();
        self.debt += if self.is_marking() { BYTES_PER_STEP / 64 } else { 0 };
    }

    #[inline]
    pub fn wants_step(&self) -> bool {
        let is_busy = self.phase != Phase::Resting || self.space.has_unswept_large_cells();
        self.is_pressed() || if is_busy { self.debt >= BYTES_PER_STEP } else { self.used >= self.threshold }
    }

    /// Does the share of a cycle that recent allocation has earned.
    pub fn step(&mut self, roots: &mut impl Roots) {
        if self.phase == Phase::Resting {
            self.debt = 0;
            if self.used < self.threshold {
                self.space.sweep(WORK_PER_STEP, self.marker.colour, true);
                return;
            }
        }
        self.debt = self.debt.saturating_sub(BYTES_PER_STEP);
        // Huge allocations can outrun short steps. A longer pause is then better than unbounded growth.
        if self.used / 2 > self.threshold {
            while !self.advance(usize::MAX, roots) {}
        } else {
            self.advance(WORK_PER_STEP, roots);
        }
    }

    /// Takes short steps while `has_time`, until a whole cycle has run and been swept. Answers whether one has.
    pub fn collect_while(&mut self, roots: &mut impl Roots, has_time: impl Fn() -> bool) -> bool {
        const WORK: usize = WORK_PER_STEP / 4;
        // A cycle under way keeps what was alive when it began, so it does not count.
        let mut cycles_left = 1 + usize::from(self.is_marking());
        while has_time() {
            if cycles_left > 0 {
                cycles_left -= usize::from(self.advance(WORK, roots));
            } else if std::mem::take(&mut self.marker.has_unrooted) {
                cycles_left = 1;
            } else if self.space.sweep(WORK, self.marker.colour, false) {
                self.space.release_spares();
                return true;
            }
        }
        false
    }

    /// Does the least possible work, so that tests see scripts run in the middle of every cycle.
    pub fn crawl(&mut self, roots: &mut impl Roots) {
        self.advance(if self.is_marking() { 256 } else { usize::MAX }, roots);
    }

    /// Frees everything that is unreachable now.
    pub fn collect(&mut self, roots: &mut impl Roots) {
        while self.is_marking() && !self.advance(usize::MAX, roots) {}
        loop {
            self.handles.prune(None);
            self.marker.has_unrooted = false;
            while !self.advance(usize::MAX, roots) {}
            if !self.marker.has_unrooted {
                break;
            }
        }
        self.space.sweep(usize::MAX, self.marker.colour, false);
        self.space.release_spares();
        self.publish_exactly();
    }

    fn advance(&mut self, work: usize, roots: &mut impl Roots) -> bool {
        if !self.is_marking() {
            self.phase = Phase::Sweeping;
            if self.space.sweep(work, self.marker.colour, false) {
                self.start_marking(roots);
            }
            return false;
        }
        self.live_bytes += self.marker.drain(work);
        let marker = &mut self.marker;
        let is_rest_done =
            marker.is_done() && roots.mark_more(marker) && self.handles.mark_slice(marker) && marker.is_done();
        let is_done = is_rest_done && roots.mark_last(marker) && marker.is_done();
        if is_done {
            self.finish_marking(roots);
        }
        is_done
    }

    fn start_marking(&mut self, roots: &mut impl Roots) {
        self.phase = Phase::Marking;
        self.marker.colour ^= 0b11;
        self.live_bytes = 0;
        self.used_at_snapshot = self.used;
        self.handles.start_marking();
        roots.mark(&mut self.marker);
    }

    fn finish_marking(&mut self, roots: &mut impl Roots) {
        roots.forget_unmarked(&self.marker);
        self.names.forget_unmarked(&self.marker);
        self.transitions.retain(|_, shape| self.marker.is_marked(*shape));
        self.recent_steps.fill(None);
        self.space.start_sweeping();
        self.phase = Phase::Resting;
        self.live_bytes += self.pinned_bytes + self.identities.forget_unmarked(&self.marker);
        self.used = self.live_bytes + self.used.saturating_sub(self.used_at_snapshot);
        // What was allocated meanwhile may be garbage, and must not raise each cycle above the last.
        let growth = (2 * self.live_bytes).clamp(LEAST_GROWTH, self.live_bytes.max(MOST_EAGER_GROWTH));
        self.threshold = self.used.min(self.live_bytes + growth) + growth;
        self.debt = 0;
        self.publish_live(self.live_bytes);
        self.publish();
    }
}
