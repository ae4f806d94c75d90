//! Values, shapes, objects and the collector.
//!
//! Each engine has one [`Heap`]: precise, non-moving and collected
//! incrementally. The prelude lives in one more heap, which is built once per
//! process, shared by every engine, and never collected or written.
//!
//! This layer knows nothing of code or of the language's rules. `cell` states
//! why its pointers are sound, and `collector` what writers owe the marker.

mod budget;
mod buffer;
mod cell;
mod closure;
mod collector;
mod handles;
mod hashes;
mod host;
#[cfg(jit)]
pub mod layout;
mod map;
mod names;
mod object;
mod sequence;
mod shape;
mod short_bytes;
mod space;
mod string;
mod ticks;
mod value;
mod vector;

use std::cell::Cell;
use std::ptr::NonNull;
use std::sync::Arc;

use hashbrown::HashMap;

use self::budget::Share;
pub use self::budget::{Budget, Lease};
pub use self::buffer::{Buffer, Element, end_walk};
pub use self::cell::{Boxed, Gc, Raw, Trace};
use self::cell::{Header, IMMORTAL, Kind};
pub use self::closure::{Bound, Closure, ClosureParts, VarCell};
use self::collector::{LEAST_GROWTH, Phase};
pub use self::collector::{Marker, Roots};
use self::handles::Handles;
pub use self::handles::{Keep, Root};
use self::hashes::Identities;
pub use self::host::{Borrows, HostCell, HostClass, Storage, Tracer, Unavailable};
#[cfg(jit)]
pub use self::map::MOST_ENTRIES_WITHOUT_INDEX;
pub use self::map::{MapObject, past_holes};
pub use self::names::{Name, Names};
pub use self::object::{MOST_INLINE_SLOTS, Noted, Object};
pub use self::sequence::{FIRST_LIST_ROOM, Sequence};
use self::shape::Transition;
pub use self::shape::{MOST_TREE_SLOTS, Shape, ShapeRef, State};
use self::space::Space;
pub use self::string::Str;
pub use self::ticks::units_for;
pub use self::value::{Slot, Tag, Value};
use crate::number::Number;

/// An allocation was refused because of the memory limit. If the turn has passed another limit, that is the one named.
#[derive(Clone, Copy, Debug)]
pub struct OutOfMemory;

pub struct Heap {
    /// Calls and loop passes left until the interpreter's next poll. Allocation takes them away to ask for one.
    pub ticks: i32,
    granted: i64,
    phase: Phase,
    marker: Marker,
    space: Space,
    /// What survived the last cycle, plus what has been allocated since.
    used: usize,
    used_at_snapshot: usize,
    live_bytes: usize,
    /// Memory outside the heap that no cell owns, such as the stack.
    pinned_bytes: usize,
    /// The value of `used` at which the next cycle starts.
    threshold: usize,
    /// Bytes allocated that no step has paid for.
    debt: usize,
    share: Share,
    handles: Handles,
    identities: Identities,
    names: Names,
    /// The edges of the shape trees, held weakly.
    transitions: HashMap<(ShapeRef, Transition), ShapeRef>,
    /// Where some of those edges led lately, which spares hashing them. It is emptied before any shape is freed.
    recent_steps: [Option<ShapeRef>; shape::RECENT_STEPS],
    shape_serial: u32,
}

impl Heap {
    /// A heap within `budget`, on top of the immortal one whose names these are.
    /// `owner` is the number that handles into it carry.
    pub fn new(immortal_names: &'static Names, budget: Arc<Budget>, owner: u64) -> Heap {
        let mut heap = Heap::with(0b01, Names::above(immortal_names), budget);
        heap.marker.owner = owner;
        heap
    }

    /// The heap in which to build what every engine shares. Finish it with [`Heap::leak`].
    pub fn immortal() -> Heap {
        Heap::with(IMMORTAL, Names::default(), Budget::new(usize::MAX))
    }

    fn with(colour: u8, names: Names, budget: Arc<Budget>) -> Heap {
        Heap {
            ticks: 0,
            granted: 0,
            phase: Phase::Resting,
            marker: Marker::new(colour),
            space: Space::new(),
            used: 0,
            used_at_snapshot: 0,
            live_bytes: 0,
            pinned_bytes: 0,
            threshold: LEAST_GROWTH,
            debt: 0,
            share: Share::of(budget),
            handles: Handles::default(),
            identities: Identities::default(),
            names,
            transitions: HashMap::new(),
            recent_steps: [None; shape::RECENT_STEPS],
            shape_serial: 0,
        }
    }

    /// Makes every cell last as long as the process. None may be written from now on.
    pub fn leak(self) -> &'static Names {
        &Box::leak(Box::new(self)).names
    }

    fn is_immortal(&self) -> bool {
        self.marker.colour == IMMORTAL
    }

    fn owner(&self) -> u64 {
        self.marker.owner
    }

    /// Records that memory which no cell owns went from `before` to `after` bytes.
    pub fn repin(&mut self, before: usize, after: usize) {
        self.pinned_bytes = self.pinned_bytes + after - before;
        self.used = self.used.saturating_sub(before);
        self.account(after);
    }

    /// New cells are born marked, so a cycle under way need not look at them.
    #[inline(always)]
    fn header(&self, kind: Kind, flags: u16, extra: u32) -> Header {
        Header { kind, colour: Cell::new(self.marker.colour), flags: Cell::new(flags), extra: Cell::new(extra) }
    }

    #[inline(always)]
    fn allocate(&mut self, bytes: usize) -> NonNull<u8> {
        self.space.pop(bytes).unwrap_or_else(|| self.refill(bytes))
    }

    #[cold]
    #[inline(never)]
    fn refill(&mut self, bytes: usize) -> NonNull<u8> {
        let (memory, taken) = self.space.refill(bytes, self.marker.colour);
        self.account(taken);
        memory
    }

    /// A new cell that starts with `head`, and has `tail_bytes` more for the caller to fill.
    #[inline(always)]
    fn emplace<T>(&mut self, head: T, tail_bytes: usize) -> Gc<T> {
        let memory = self.allocate(size_of::<T>() + tail_bytes);
        // SAFETY: the memory is new, and large enough.
        unsafe { Gc::place(memory, head) }
    }

    /// Any Number as a value. Only the big families allocate.
    pub fn number(&mut self, number: Number) -> Value {
        let tag = match number {
            Number::Int(value) => return Value::int(value),
            Number::Float(value) => return Value::float(value),
            Number::Big(_) => Tag::BigInteger,
            Number::Fraction(_) => Tag::Fraction,
            Number::Complex(_) => Tag::Complex,
        };
        Value::pointer(tag, self.boxed(number))
    }
}

impl Trace for Number {
    fn owned_bytes(&self) -> usize {
        self.heap_bytes()
    }
}
