//! Rust values that scripts hold: in a cell, lent for a call, or packed into the value itself.
//!
//! A cell counts its borrows as a `RefCell` does, and two more states share that counter. A lent or moved value is
//! *gone*. And one whose handles the collector has taken over is *unrooted*:
//!
//! 1. A handle is a root, so a cycle through one would never be freed.
//! 2. When the marker reaches a cell that is not borrowed, it marks the cell's handles and drops their roots.
//! 3. Only a borrow lets Rust code at the handles, and so the next borrow first gives them new roots.
//! 4. An unrooted cell that dies has its handles spoiled before its `Drop` can see them.

use std::alloc::Layout;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::ptr::NonNull;

use super::cell::Kind;
use super::{Boxed, Gc, Heap, Keep, Marker, Object, ShapeRef, Tag, Trace, Value};

/// What the heap needs to know of a Rust type. Its address stands for the type.
pub struct Storage {
    pub name: &'static str,
    /// As a message would name a value of it.
    pub described: &'static str,
    pub layout: Layout,
    /// Whether its values are packed into 64 bits, and never have a cell.
    pub is_packed: bool,
    /// Whether a copy of its bytes may go to another Actor.
    pub is_sendable: bool,
    /// For the two functions to use as they like.
    pub context: usize,
    /// Drops the value in place.
    pub drop: unsafe fn(&Storage, NonNull<u8>),
    /// Shows the tracer every handle that the value owns, the same ones each time.
    pub trace: unsafe fn(&Storage, NonNull<u8>, &mut Tracer<'_>),
    /// The memory that the value owns outside its cell, if its type says.
    pub owned_bytes: Option<unsafe fn(&Storage, NonNull<u8>) -> usize>,
}

impl Storage {
    /// # Safety
    /// `data` must be a live value of this type, which nothing is changing.
    #[inline]
    pub unsafe fn measure(&self, data: NonNull<u8>) -> usize {
        /// Keeps the heap's sums from overflowing, whatever the host answers.
        const MOST_BYTES: usize = if usize::BITS < 64 { 1 << 28 } else { usize::MAX >> 24 };
        let Some(measure) = self.owned_bytes else { return 0 };
        // SAFETY: the caller's promise.
        let bytes = panic::catch_unwind(AssertUnwindSafe(|| unsafe { measure(self, data) }));
        bytes.map_err(std::mem::forget).unwrap_or(0).min(MOST_BYTES)
    }
}

/// A visit to the handles inside a host's value, for [`Traced`](crate::Traced) to pass along.
pub struct Tracer<'a> {
    /// Whose handles to visit.
    pub(crate) engine: u64,
    /// Answers each one's new root. With none, the handles that have no root are to be spoiled.
    pub(crate) reroot: Option<&'a mut dyn FnMut(Value) -> Option<Keep>>,
}

/// A type, as one heap knows it.
pub struct HostClass {
    pub storage: &'static Storage,
    /// The closed shape of its values.
    pub shape: ShapeRef,
}

impl Trace for HostClass {
    fn trace(&self, marker: &mut Marker) {
        marker.cell(self.shape);
    }
}

const UNUSED: isize = 0;
const EXCLUSIVE: isize = -1;
pub(super) const UNROOTED: isize = -2;
const EXPIRED: isize = -3;
const MOVED: isize = -4;

/// Why a host's value cannot be borrowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unavailable {
    Borrowed,
    MutablyBorrowed,
    Expired,
    Moved,
}

/// The count of borrows, or one of the states above.
#[derive(Default)]
pub struct Borrows(Cell<isize>);

impl Borrows {
    #[inline(always)]
    pub fn try_begin(&self, is_exclusive: bool) -> bool {
        let state = self.0.get();
        // A count that overflows is negative, which refuses everything.
        let is_free = if is_exclusive { state == UNUSED } else { (UNUSED..isize::MAX).contains(&state) };
        if is_free {
            self.0.set(if is_exclusive { EXCLUSIVE } else { state + 1 });
        }
        is_free
    }

    #[inline(always)]
    pub fn end(&self, is_exclusive: bool) {
        self.0.set(if is_exclusive { UNUSED } else { self.0.get() - 1 });
    }

    /// Ends an exclusive borrow that has taken the value away.
    pub fn end_by_moving(&self) {
        self.0.set(MOVED);
    }

    pub fn obstacle(&self) -> Unavailable {
        match self.0.get() {
            EXCLUSIVE => Unavailable::MutablyBorrowed,
            EXPIRED => Unavailable::Expired,
            MOVED => Unavailable::Moved,
            _ => Unavailable::Borrowed,
        }
    }
}

/// An object with no slots in the heap. A value that it owns follows it in the same cell.
#[repr(C, align(16))]
pub struct HostCell {
    object: Object,
    pub storage: &'static Storage,
    pub data: NonNull<u8>,
    pub borrows: Borrows,
    /// What the value owned when it was last measured.
    owned_bytes: Cell<usize>,
}

/// In the header's flags, beside those of an object.
const LENT: u16 = 1 << 8;

impl Gc<HostCell> {
    #[inline(always)]
    pub fn value(self) -> Value {
        Value::pointer(Tag::Object, self)
    }

    pub fn is_lent(self) -> bool {
        self.raw().has(LENT)
    }

    /// Starts a borrow, which [`Borrows::end`] must end.
    #[inline(always)]
    pub fn borrow(self, heap: &mut Heap, is_exclusive: bool) -> bool {
        self.borrows.try_begin(is_exclusive) || self.reroot(heap) && self.borrows.try_begin(is_exclusive)
    }

    #[cold]
    #[inline(never)]
    fn reroot(self, heap: &mut Heap) -> bool {
        if self.borrows.0.get() != UNROOTED {
            return false;
        }
        let engine = heap.owner();
        self.visit(engine, &mut |value| {
            heap.shade(value);
            heap.keep(value)
        });
        self.borrows.0.set(UNUSED);
        true
    }

    /// The value must be there, and not borrowed.
    fn visit(self, engine: u64, reroot: &mut dyn FnMut(Value) -> Option<Keep>) {
        // SAFETY: both callers have seen a state in which the cell's value is live and nothing else refers to it.
        unsafe { (self.storage.trace)(self.storage, self.data, &mut Tracer { engine, reroot: Some(reroot) }) }
    }

    /// Ends a loan, or drops an owned value early. Nothing may be borrowing it.
    pub fn expire(self) {
        let state = self.borrows.0.replace(EXPIRED);
        if self.is_lent() || state == EXPIRED || state == MOVED {
            return;
        }
        // The host's `Drop` runs in the middle of a sweep, which must not be left half done.
        let dropped = panic::catch_unwind(AssertUnwindSafe(|| {
            // SAFETY: the cell owns a live value, and the new state keeps everyone from it from now on.
            unsafe {
                if state == UNROOTED {
                    (self.storage.trace)(self.storage, self.data, &mut Tracer { engine: 0, reroot: None });
                }
                (self.storage.drop)(self.storage, self.data);
            }
        }));
        dropped.unwrap_or_else(std::mem::forget);
    }

    pub(super) fn trace(self, marker: &mut Marker) -> usize {
        self.object.trace_fields(marker);
        if self.is_lent() {
            return size_of::<HostCell>();
        }
        let state = self.borrows.0.get();
        if state == UNUSED {
            // SAFETY: the value is there and not borrowed. Its handles are rooted, as the host's code must find them.
            self.owned_bytes.set(unsafe { self.storage.measure(self.data) });
        }
        if state == UNUSED || state == UNROOTED {
            self.visit(marker.owner, &mut |value| {
                marker.value(value);
                marker.has_unrooted |= state == UNUSED;
                self.borrows.0.set(UNROOTED);
                None
            });
        }
        let owned_bytes = if state == EXPIRED || state == MOVED { 0 } else { self.owned_bytes.get() };
        size_of::<HostCell>() + tail_bytes(self.storage.layout) + owned_bytes
    }
}

/// Cells are aligned to 16 bytes, and a stricter type needs room to shift in.
fn tail_bytes(layout: Layout) -> usize {
    const { assert!(size_of::<HostCell>().is_multiple_of(16)) };
    layout.size() + layout.align().saturating_sub(16)
}

impl Heap {
    /// Moves the value at `source` into a cell.
    ///
    /// # Safety
    /// `source` must be a value of the class's type that is not used again, unless the type is `Copy`.
    #[inline]
    pub unsafe fn host_cell(&mut self, class: &HostClass, source: NonNull<u8>) -> Gc<HostCell> {
        let layout = class.storage.layout;
        let memory = self.allocate(size_of::<HostCell>() + tail_bytes(layout));
        // SAFETY: the memory is new, and has room for the value however far it must shift.
        unsafe {
            let tail = memory.add(size_of::<HostCell>());
            let data = tail.add(tail.align_offset(layout.align()));
            data.copy_from_nonoverlapping(source, layout.size());
            Gc::place(memory, self.host_head(class, data))
        }
    }

    /// A cell for a value that stays where it is.
    ///
    /// # Safety
    /// `data` must be a value of the class's type that nothing else uses until the cell has expired.
    #[inline]
    pub unsafe fn lent_cell(&mut self, class: &HostClass, data: NonNull<u8>) -> Gc<HostCell> {
        let cell = self.emplace(self.host_head(class, data), 0);
        cell.raw().set_flags(LENT, true);
        cell
    }

    fn host_head(&self, &HostClass { shape, storage }: &HostClass, data: NonNull<u8>) -> HostCell {
        let (borrows, owned_bytes) = Default::default();
        HostCell { object: self.object_head(Kind::Host, shape), storage, data, borrows, owned_bytes }
    }
}

impl Value {
    /// A value of a packed type. Whoever made `class` must keep it for as long as the heap lasts.
    #[inline(always)]
    pub fn packed(class: Gc<Boxed<HostClass>>, bits: u64) -> Value {
        Value::with_extra(Tag::Packed, class.address() as u64, bits)
    }

    /// The class of a packed value.
    #[inline(always)]
    pub fn packed_class(self) -> Option<Gc<Boxed<HostClass>>> {
        // SAFETY: only `packed` gives this tag, and the class outlives the value.
        self.is(Tag::Packed).then(|| unsafe { Gc::from_address((self.head() >> 8) as usize) })
    }

    #[inline(always)]
    pub fn as_host_cell(self) -> Option<Gc<HostCell>> {
        // SAFETY: the kind says so.
        self.as_object().filter(|object| object.raw().kind == Kind::Host).map(|object| unsafe { object.cast() })
    }

    /// The type of a host's value, in a cell or packed.
    #[inline]
    pub fn host_storage(self) -> Option<&'static Storage> {
        self.as_host_cell().map(|cell| cell.storage).or_else(|| Some(self.packed_class()?.storage))
    }
}
