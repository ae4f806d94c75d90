//! Pointers to heap cells, and the header that every cell starts with.
//!
//! A [`Gc`] is a plain pointer. It is sound to follow because of one rule that
//! the whole engine keeps: cells are freed only by a collector step, steps run
//! only at the interpreter's polls and between host calls, and no Rust frame
//! keeps a `Gc` across either unless a root reaches it too. So a built-in may
//! hold and allocate any number of values without rooting them.

use std::any::TypeId;
use std::cell::Cell;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::ptr::NonNull;

use super::{Heap, Marker};

/// How the collector reads a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    Free,
    Object,
    Noted,
    Array,
    List,
    Bytes,
    Closure,
    Bound,
    VarCell,
    Str,
    Values,
    Octets,
    // Only the kinds from here on own memory outside the heap.
    Map,
    IdentityMap,
    Boxed,
    Host,
}

/// The colour of cells that every engine shares. It has both mark bits, so no collector ever writes to one.
pub(super) const IMMORTAL: u8 = 0b11;

/// The first word of every cell.
#[repr(C, align(8))]
pub struct Header {
    pub(super) kind: Kind,
    /// Marked when it shares a bit with the heap's colour, which flips at the start of each cycle.
    pub(super) colour: Cell<u8>,
    pub(super) flags: Cell<u16>,
    /// A number whose meaning each kind chooses.
    pub(super) extra: Cell<u32>,
}

impl Header {
    #[inline(always)]
    pub(super) fn has(&self, flags: u16) -> bool {
        self.flags.get() & flags == flags
    }

    pub(super) fn set_flags(&self, flags: u16, on: bool) {
        self.flags.set(if on { self.flags.get() | flags } else { self.flags.get() & !flags });
    }
}

/// A pointer to a cell that holds a `T`, which starts with a [`Header`].
#[repr(transparent)]
pub struct Gc<T>(NonNull<T>);

/// A pointer to a cell of any kind.
pub type Raw = Gc<Header>;

impl<T> Gc<T> {
    /// # Safety
    /// `address` must be that of a live cell that starts with a `T`.
    #[inline(always)]
    pub unsafe fn from_address(address: usize) -> Gc<T> {
        // SAFETY: no cell is at address zero. Saying so spares every `Option<Gc>` a test.
        unsafe {
            std::hint::assert_unchecked(address != 0);
            Gc(NonNull::new_unchecked(std::ptr::with_exposed_provenance_mut(address)))
        }
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0.as_ptr().expose_provenance()
    }

    #[inline(always)]
    pub fn raw(self) -> Raw {
        Gc(self.0.cast())
    }

    /// # Safety
    /// The cell must start with a `U`.
    #[inline(always)]
    pub unsafe fn cast<U>(self) -> Gc<U> {
        Gc(self.0.cast())
    }

    /// Where the variable part of the cell begins.
    #[inline(always)]
    pub(super) fn tail<E>(self) -> *mut E {
        self.0.as_ptr().wrapping_add(1).cast()
    }

    /// Whether every engine shares this cell, which must then never be written.
    #[inline]
    pub fn is_immortal(self) -> bool {
        self.raw().colour.get() == IMMORTAL
    }

    /// Moves `value` into freshly allocated memory.
    ///
    /// # Safety
    /// `memory` must be an unused cell with room for a `T`.
    #[inline(always)]
    pub(super) unsafe fn place(memory: NonNull<u8>, value: T) -> Gc<T> {
        // SAFETY: the caller's promise; cells are aligned to 16 bytes.
        unsafe { memory.cast().write(value) };
        Gc(memory.cast())
    }
}

impl Raw {
    /// The boxed value, if this cell holds a `T`.
    pub fn downcast<T: Trace>(self) -> Option<Gc<Boxed<T>>> {
        // SAFETY: the kind says that this is a box, and its table says of what.
        (self.kind == Kind::Boxed && self.vtable().type_id == TypeId::of::<T>()).then(|| unsafe { self.cast() })
    }

    pub(super) fn vtable(self) -> &'static VTable {
        assert!(self.kind == Kind::Boxed);
        // SAFETY: every box starts with the same two fields.
        unsafe { self.cast::<Boxed<()>>() }.vtable
    }
}

impl<T> Deref for Gc<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: the rule at the top of this file keeps the cell alive. Cells change only through `Cell`s.
        unsafe {
            debug_assert!(self.0.cast::<Header>().as_ref().kind != Kind::Free, "a freed cell was used");
            self.0.as_ref()
        }
    }
}

impl<T> Clone for Gc<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Gc<T> {}

impl<T> PartialEq for Gc<T> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Gc<T> {}

impl<T> Hash for Gc<T> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_usize(self.address());
    }
}

impl<T> fmt::Debug for Gc<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A Rust type that can live in the heap.
///
/// `trace` must mark every cell that the value points at, and `Drop` must not follow those pointers.
pub trait Trace: 'static {
    fn trace(&self, _marker: &mut Marker) {}

    /// For a root that holds cells weakly: marking is over, and the unmarked are about to be freed.
    fn forget_unmarked(&self, _marker: &Marker) {}

    /// Memory that the value owns outside the heap.
    fn owned_bytes(&self) -> usize {
        0
    }
}

pub(super) struct VTable {
    type_id: TypeId,
    /// Marks what the box points at, and answers its size.
    pub trace: unsafe fn(Raw, &mut Marker) -> usize,
    pub drop: unsafe fn(Raw),
}

/// A cell that holds any [`Trace`] type. It is how the layers above put their own data in the heap.
#[repr(C)]
pub struct Boxed<T> {
    header: Header,
    vtable: &'static VTable,
    value: T,
}

impl<T: Trace> Boxed<T> {
    const VTABLE: &'static VTable = &VTable {
        type_id: TypeId::of::<T>(),
        trace: |cell, marker| {
            // SAFETY: this table is stored only in boxes of `T`.
            let boxed = unsafe { cell.cast::<Self>() };
            boxed.value.trace(marker);
            size_of::<Self>() + boxed.value.owned_bytes()
        },
        // SAFETY: as above, and the sweeper drops a cell once.
        drop: |cell| unsafe { cell.0.cast::<Self>().drop_in_place() },
    };
}

impl<T> Deref for Boxed<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.value
    }
}

impl Heap {
    /// Moves a Rust value into the heap.
    pub fn boxed<T: Trace>(&mut self, value: T) -> Gc<Boxed<T>> {
        const { assert!(align_of::<T>() <= 16) };
        self.account(value.owned_bytes());
        let boxed = Boxed { header: self.header(Kind::Boxed, 0, 0), vtable: Boxed::<T>::VTABLE, value };
        self.emplace(boxed, 0)
    }
}
