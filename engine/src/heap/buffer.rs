//! The storage behind Arrays, Lists, Bytes, Maps and objects with many slots.
//!
//! A buffer is a cell of its own, so `each` can walk a snapshot for free: a
//! walk holds the buffer and counts itself as a walker, and an owner that finds
//! walkers copies the buffer before it writes.

use std::cell::Cell;
use std::marker::PhantomData;

use super::cell::{Header, Kind};
use super::{Gc, Heap, Marker, OutOfMemory, Slot, Tag, Value};

/// What a buffer can hold.
pub trait Element: Copy + 'static {
    /// The element with interior mutability, in the same layout.
    type Place;
    const KIND: Kind;

    fn read(place: &Self::Place) -> Self;
    fn write(self, place: &Self::Place);
    fn mark(self, marker: &mut Marker);
}

impl Element for Value {
    type Place = Slot;
    const KIND: Kind = Kind::Values;

    #[inline(always)]
    fn read(place: &Slot) -> Value {
        place.get()
    }

    #[inline(always)]
    fn write(self, place: &Slot) {
        place.set_unbarriered(self);
    }

    #[inline(always)]
    fn mark(self, marker: &mut Marker) {
        marker.value(self);
    }
}

impl Element for u8 {
    type Place = Cell<u8>;
    const KIND: Kind = Kind::Octets;

    #[inline(always)]
    fn read(place: &Cell<u8>) -> u8 {
        place.get()
    }

    #[inline(always)]
    fn write(self, place: &Cell<u8>) {
        place.set(self);
    }

    fn mark(self, _: &mut Marker) {}
}

/// A run of elements. The header's `extra` counts the walkers.
#[repr(C)]
pub struct Buffer<E = Value> {
    header: Header,
    pub(super) len: Cell<u32>,
    pub(super) capacity: u32,
    element: PhantomData<E>,
}

impl<E: Element> Gc<Buffer<E>> {
    #[inline(always)]
    pub fn len(self) -> usize {
        self.len.get() as usize
    }

    #[inline(always)]
    pub fn capacity(self) -> usize {
        self.capacity as usize
    }

    pub(super) fn bytes(self) -> usize {
        size_of::<Buffer<E>>() + self.capacity() * size_of::<E>()
    }

    #[inline(always)]
    pub fn places(&self) -> &[E::Place] {
        // SAFETY: the first `len` elements are initialised, and stay so even if the buffer is truncated.
        unsafe { std::slice::from_raw_parts(self.tail(), self.len()) }
    }

    #[inline(always)]
    pub fn get(self, index: usize) -> Option<E> {
        self.places().get(index).map(E::read)
    }

    /// The elements. The buffer must not shrink meanwhile.
    #[inline]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = E> + ExactSizeIterator + Clone {
        (0..self.len()).map(move |index| E::read(&self.places()[index]))
    }

    /// Appends if there is room, and answers whether there was.
    #[inline(always)]
    pub fn try_push(self, element: E) -> bool {
        let len = self.len.get();
        if len == self.capacity {
            return false;
        }
        // SAFETY: the cell has room for `capacity` elements.
        unsafe { self.tail::<E>().add(len as usize).write(element) };
        self.len.set(len + 1);
        true
    }

    /// Appends a copy of `places`, which must fit.
    #[inline]
    pub(super) fn append(self, places: &[E::Place]) {
        assert!(places.len() <= self.capacity() - self.len());
        // SAFETY: there is room, a place has the layout of its element, and no slice covers the unused part.
        unsafe { self.tail::<E>().add(self.len()).copy_from_nonoverlapping(places.as_ptr().cast(), places.len()) };
        self.len.set((self.len() + places.len()) as u32);
    }

    /// Moves the elements from `from` on, so that they start at `to` and end the buffer. No barrier.
    pub(super) fn shift_tail(self, from: usize, to: usize) {
        let count = self.len() - from;
        assert!(to <= self.len() + 1 && to <= from + 1 && to + count <= self.capacity());
        // SAFETY: both ranges are inside the capacity. The caller overwrites the one place that a shift up opens.
        unsafe { self.tail::<E>().add(to).copy_from(self.tail::<E>().add(from), count) };
        self.len.set((to + count) as u32);
    }

    /// No barrier.
    #[inline(always)]
    pub(super) fn truncate(self, len: usize) {
        self.len.set(len.min(self.len()) as u32);
    }

    #[inline(always)]
    pub fn has_walkers(self) -> bool {
        self.header.extra.get() != 0
    }

    #[inline(always)]
    pub fn start_walk(self) {
        self.header.extra.set(self.header.extra.get() + 1);
    }
}

impl Gc<Buffer> {
    /// Replaces the elements with the pairs of `source` whose first is not absent, with no barrier and no branch to
    /// mispredict. `source` may be this buffer. Any other must have room for one pair more than are kept.
    pub(super) fn keep_pairs_of(self, source: Gc<Buffer>) {
        let pairs = source.places().chunks_exact(2);
        self.truncate(0);
        for [first, second] in pairs.map(|pair| [pair[0].get(), pair[1].get()]) {
            assert!(self.try_push(first) && self.try_push(second));
            self.truncate(self.len() - 2 * usize::from(first.is_absent()));
        }
    }

    /// The buffer as a value, which only the engine's own scripts ever see.
    #[inline(always)]
    pub fn value(self) -> Value {
        Value::pointer(Tag::Buffer, self)
    }
}

/// Undoes `start_walk`, if `walked` is a buffer of either kind.
#[inline(always)]
pub fn end_walk(walked: Value) {
    if let Some(cell) = walked.as_raw().filter(|cell| matches!(cell.kind, Kind::Values | Kind::Octets)) {
        cell.extra.set(cell.extra.get() - 1);
    }
}

impl Heap {
    /// An empty buffer. A `capacity` that a script chose must go through [`Heap::checked_buffer`].
    #[inline(always)]
    pub fn buffer<E: Element>(&mut self, capacity: usize) -> Gc<Buffer<E>> {
        let capacity = u32::try_from(capacity).expect("buffer sizes are checked against the memory limit");
        let buffer = Buffer { header: self.header(E::KIND, 0, 0), len: Cell::new(0), capacity, element: PhantomData };
        self.emplace(buffer, capacity as usize * size_of::<E>())
    }

    #[inline]
    pub fn checked_buffer<E: Element>(&mut self, capacity: usize) -> Result<Gc<Buffer<E>>, OutOfMemory> {
        u32::try_from(capacity).map_err(|_| OutOfMemory)?;
        self.check_cell_room(capacity.saturating_mul(size_of::<E>()))?;
        Ok(self.buffer(capacity))
    }

    /// A buffer that holds exactly `elements`.
    #[inline]
    pub fn buffer_of<E: Element>(
        &mut self,
        elements: impl ExactSizeIterator<Item = E>,
    ) -> Result<Gc<Buffer<E>>, OutOfMemory> {
        let buffer = self.checked_buffer(elements.len())?;
        let mut len = 0;
        for (index, element) in (0..buffer.capacity()).zip(elements) {
            // SAFETY: the index is below the capacity.
            unsafe { buffer.tail::<E>().add(index).write(element) };
            len += 1;
        }
        // Setting it only once lets the loop be a plain fill or copy.
        buffer.len.set(len);
        Ok(buffer)
    }

    /// A buffer that holds exactly `octets`, copied as one block.
    pub fn octets(&mut self, octets: &[u8]) -> Result<Gc<Buffer<u8>>, OutOfMemory> {
        let buffer = self.checked_buffer::<u8>(octets.len())?;
        // SAFETY: the buffer is new, and has room for them.
        unsafe { buffer.tail::<u8>().copy_from_nonoverlapping(octets.as_ptr(), octets.len()) };
        buffer.len.set(buffer.capacity);
        Ok(buffer)
    }

    /// A buffer that holds exactly the elements of `runs`, one run after another.
    #[inline]
    pub fn buffer_of_runs(&mut self, runs: &[&[Slot]]) -> Result<Gc<Buffer>, OutOfMemory> {
        let buffer = self.checked_buffer::<Value>(runs.iter().map(|run| run.len()).sum())?;
        runs.iter().for_each(|run| buffer.append(run));
        Ok(buffer)
    }

    /// A copy that takes the place of `old` in its owner.
    pub(super) fn replacement<E: Element>(
        &mut self,
        old: Gc<Buffer<E>>,
        capacity: usize,
    ) -> Result<Gc<Buffer<E>>, OutOfMemory> {
        let new = self.checked_buffer(capacity)?;
        // Growing is paid for by what filled the buffer, but leaving a snapshot behind is not.
        self.spend_on(if old.has_walkers() { old.len() * size_of::<E>() } else { 0 });
        new.append(old.places());
        // The copy is born marked and never scanned, so the elements live on through the original.
        self.shade_cell(old);
        Ok(new)
    }
}
