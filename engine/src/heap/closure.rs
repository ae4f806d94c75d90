//! Closures, extractions, and the cells of captured variables.

use super::cell::{Header, Kind};
use super::{Gc, Heap, Marker, Object, Raw, ShapeRef, Slot, Tag, Value};

/// Code and what it captured. The captures follow it in the same cell, and never change.
#[repr(C)]
pub struct Closure {
    pub object: Object,
    /// What the `vm` layer runs. All the Closures of one literal share it.
    pub function: Raw,
    pub this: Slot,
    pub(super) capture_count: usize,
}

/// A Closure that was read as a member, and so remembers its receiver.
#[repr(C)]
pub struct Bound {
    pub object: Object,
    pub closure: Gc<Closure>,
    pub receiver: Value,
    /// The object that held the slot.
    pub home: Gc<Object>,
}

/// A variable that Closures share because it changes, or does not exist yet.
#[repr(C)]
pub struct VarCell {
    header: Header,
    pub value: Slot,
}

impl Gc<Closure> {
    #[inline(always)]
    pub fn value(self) -> Value {
        Value::pointer(Tag::Closure, self)
    }

    #[inline(always)]
    pub fn captures(&self) -> &[Slot] {
        // SAFETY: `Heap::closure` initialised this many.
        unsafe { std::slice::from_raw_parts(self.tail(), self.capture_count) }
    }

    pub(super) fn trace(self, marker: &mut Marker) -> usize {
        self.object.trace_fields(marker);
        marker.cell(self.function);
        marker.value(self.this.get());
        marker.slots(self.captures());
        size_of::<Closure>() + self.capture_count * size_of::<Slot>()
    }
}

impl Gc<Bound> {
    pub(super) fn trace(self, marker: &mut Marker) -> usize {
        self.object.trace_fields(marker);
        marker.cell(self.closure);
        marker.value(self.receiver);
        marker.cell(self.home);
        size_of::<Bound>()
    }
}

/// Everything in a Closure but its captures.
#[derive(Clone, Copy)]
pub struct ClosureParts {
    pub shape: ShapeRef,
    pub function: Raw,
    pub this: Value,
}

impl Heap {
    #[inline(always)]
    pub fn closure(&mut self, parts: ClosureParts, mut captures: impl ExactSizeIterator<Item = Value>) -> Gc<Closure> {
        self.closure_with(parts, captures.len(), |_| captures.next().unwrap_or(Value::NULL))
    }

    /// As [`Heap::closure`], with a function from each index to its capture.
    #[inline(always)]
    pub fn closure_with(
        &mut self,
        parts: ClosureParts,
        capture_count: usize,
        mut capture: impl FnMut(usize) -> Value,
    ) -> Gc<Closure> {
        let object = self.object_head(Kind::Closure, parts.shape);
        let head = Closure { object, function: parts.function, this: Slot::new(parts.this), capture_count };
        let closure = self.emplace(head, capture_count * size_of::<Slot>());
        for index in 0..capture_count {
            // SAFETY: the new cell has room for this many after its head.
            unsafe { closure.tail::<Value>().add(index).write(capture(index)) };
        }
        closure
    }

    pub fn bound(&mut self, shape: ShapeRef, closure: Gc<Closure>, receiver: Value, home: Gc<Object>) -> Value {
        let object = self.object_head(Kind::Bound, shape);
        Value::pointer(Tag::Bound, self.emplace(Bound { object, closure, receiver, home }, 0))
    }

    #[inline(always)]
    pub fn var_cell(&mut self, value: Value) -> Value {
        let cell = VarCell { header: self.header(Kind::VarCell, 0, 0), value: Slot::new(value) };
        Value::pointer(Tag::Cell, self.emplace(cell, 0))
    }
}
