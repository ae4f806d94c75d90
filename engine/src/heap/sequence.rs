//! Arrays, Lists and Bytes: an object with a buffer of elements.
//!
//! These methods keep the barrier and the walkers' snapshots right. Whether
//! the object's state allows a change is the caller's business.

use std::cell::Cell;
use std::ops::Range;

use super::buffer::Element;
use super::cell::Kind;
use super::{Buffer, Gc, Heap, Marker, Object, OutOfMemory, ShapeRef, Tag, Value};

/// The least capacity that growth gives, which an empty List starts with.
pub const FIRST_LIST_ROOM: usize = 4;

#[repr(C)]
pub struct Sequence<E = Value> {
    pub object: Object,
    pub(super) buffer: Cell<Gc<Buffer<E>>>,
}

impl<E: Element> Gc<Sequence<E>> {
    /// The current elements. A later write may move them to another buffer.
    #[inline(always)]
    pub fn buffer(self) -> Gc<Buffer<E>> {
        self.buffer.get()
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.buffer().len()
    }

    #[inline(always)]
    pub fn get(self, index: usize) -> Option<E> {
        self.buffer().get(index)
    }

    /// The buffer, with no walkers and with room for `additional` more elements.
    #[inline(always)]
    pub fn reserve(self, heap: &mut Heap, additional: usize) -> Result<Gc<Buffer<E>>, OutOfMemory> {
        let buffer = self.buffer();
        if buffer.has_walkers() || additional > buffer.capacity() - buffer.len() {
            return self.reallocate(heap, additional);
        }
        Ok(buffer)
    }

    #[cold]
    fn reallocate(self, heap: &mut Heap, additional: usize) -> Result<Gc<Buffer<E>>, OutOfMemory> {
        let needed = self.len().saturating_add(additional);
        let capacity = if additional == 0 { needed } else { needed.max(2 * self.len()).max(FIRST_LIST_ROOM) };
        self.buffer.set(heap.replacement(self.buffer(), capacity)?);
        Ok(self.buffer())
    }

    /// Replaces the element at `index`, which must be in range.
    #[inline]
    pub fn set(self, heap: &mut Heap, index: usize, element: E) -> Result<(), OutOfMemory> {
        let buffer = self.reserve(heap, 0)?;
        heap.shade_all::<E>(&buffer.places()[index..=index]);
        element.write(&buffer.places()[index]);
        Ok(())
    }

    #[inline(always)]
    pub fn push(self, heap: &mut Heap, element: E) -> Result<(), OutOfMemory> {
        self.reserve(heap, 1)?.try_push(element);
        Ok(())
    }

    /// Appends the elements of `source`, which may be this sequence's own buffer.
    pub fn extend(self, heap: &mut Heap, source: Gc<Buffer<E>>) -> Result<(), OutOfMemory> {
        self.reserve(heap, source.len())?.append(source.places());
        Ok(())
    }

    /// Inserts before `index`, which may be the length.
    pub fn insert(self, heap: &mut Heap, index: usize, element: E) -> Result<(), OutOfMemory> {
        let buffer = self.reserve(heap, 1)?;
        // Elements only move up, away from the part that the marker has scanned, so none can hide from it.
        buffer.shift_tail(index, index + 1);
        element.write(&buffer.places()[index]);
        Ok(())
    }

    /// Removes the element at `index`, which must be in range, and closes the gap.
    pub fn remove(self, heap: &mut Heap, index: usize) -> Result<E, OutOfMemory> {
        let buffer = self.reserve(heap, 0)?;
        let element = E::read(&buffer.places()[index]);
        heap.shade_before_removal::<E>(buffer.places(), index);
        buffer.shift_tail(index + 1, index);
        Ok(element)
    }

    /// Drops the elements from `len` on.
    #[inline]
    pub fn truncate(self, heap: &mut Heap, len: usize) -> Result<(), OutOfMemory> {
        let buffer = self.reserve(heap, 0)?;
        heap.shade_all::<E>(buffer.places().get(len..).unwrap_or_default());
        buffer.truncate(len);
        Ok(())
    }

    /// The buffer, ready for the places in `range` to be overwritten with no barrier.
    #[inline]
    pub fn rewritable(self, heap: &mut Heap, range: Range<usize>) -> Result<Gc<Buffer<E>>, OutOfMemory> {
        let buffer = self.reserve(heap, 0)?;
        heap.shade_all::<E>(&buffer.places()[range]);
        Ok(buffer)
    }

    /// Swaps all the elements for those of `buffer`, which must have no other owner.
    pub fn replace_buffer(self, heap: &mut Heap, buffer: Gc<Buffer<E>>) {
        heap.shade_cell(self.buffer.replace(buffer));
    }

    pub(super) fn trace(self, marker: &mut Marker) -> usize {
        marker.cell(self.buffer());
        self.object.trace_fields(marker);
        size_of::<Sequence<E>>()
    }
}

impl Heap {
    /// An Array that owns `buffer`.
    #[inline(always)]
    pub fn array(&mut self, shape: ShapeRef, buffer: Gc<Buffer>) -> Value {
        Value::pointer(Tag::Array, self.sequence(Kind::Array, shape, buffer))
    }

    /// A List that owns `buffer`.
    #[inline(always)]
    pub fn list(&mut self, shape: ShapeRef, buffer: Gc<Buffer>) -> Value {
        Value::pointer(Tag::List, self.sequence(Kind::List, shape, buffer))
    }

    /// Bytes that own `buffer`.
    pub fn bytes(&mut self, shape: ShapeRef, buffer: Gc<Buffer<u8>>) -> Value {
        Value::pointer(Tag::Bytes, self.sequence(Kind::Bytes, shape, buffer))
    }

    #[inline(always)]
    fn sequence<E>(&mut self, kind: Kind, shape: ShapeRef, buffer: Gc<Buffer<E>>) -> Gc<Sequence<E>> {
        let object = self.object_head(kind, shape);
        self.emplace(Sequence { object, buffer: Cell::new(buffer) }, 0)
    }
}
