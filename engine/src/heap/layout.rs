//! Where things are in cells and in the heap, for machine code that reads, writes and allocates them itself.

use std::mem::offset_of;

use super::cell::{self, Kind};
use super::collector::Phase;
use super::{Bound, Boxed, Buffer, Closure, Heap, HostCell, MapObject, Object, Sequence, ShapeRef, Str, Tag, VarCell};

pub const FLAGS: i32 = offset_of!(cell::Header, flags) as i32;
pub const EXTRA: i32 = offset_of!(cell::Header, extra) as i32;
pub const COLOUR_SHIFT: i64 = 8 * offset_of!(cell::Header, colour) as i64;

pub const OPEN: i64 = super::object::OPEN as i64;
pub const SHAPE: i32 = offset_of!(Object, shape) as i32;
pub const SLOTS: i32 = offset_of!(Object, slots) as i32;
pub const OBJECT_BYTES: usize = size_of::<Object>();

pub const BUFFER: i32 = offset_of!(Sequence, buffer) as i32;
pub const LENGTH: i32 = offset_of!(Buffer, len) as i32;
pub const CAPACITY: i32 = offset_of!(Buffer, capacity) as i32;
pub const ELEMENTS: i32 = size_of::<Buffer>() as i32;

pub const ENTRIES: i32 = offset_of!(MapObject, entries) as i32;
pub const FIRST_KEY: i32 = offset_of!(MapObject, first_key) as i32;
pub const MAP_SIZE: i32 = offset_of!(MapObject, len) as i32;
pub const SEARCHES: i32 = offset_of!(MapObject, searches) as i32;

pub const FUNCTION: i32 = offset_of!(Closure, function) as i32;
pub const THIS: i32 = offset_of!(Closure, this) as i32;
pub const CAPTURE_COUNT: i32 = offset_of!(Closure, capture_count) as i32;
pub const CAPTURES: i32 = size_of::<Closure>() as i32;
pub const BOUND_CLOSURE: i32 = offset_of!(Bound, closure) as i32;
pub const BOUND_RECEIVER: i32 = offset_of!(Bound, receiver) as i32;
pub const BOUND_HOME: i32 = offset_of!(Bound, home) as i32;
pub const CELL_VALUE: i32 = offset_of!(VarCell, value) as i32;

pub const SCALAR_COUNT: i32 = offset_of!(Str, scalars) as i32;
pub const INLINE_BYTES: i32 = size_of::<Str>() as i32;
/// Where a String that is [`SHARED`] has the address of its bytes.
pub const SHARED_BYTES: i32 = INLINE_BYTES + offset_of!(super::string::Share, bytes) as i32;
pub const SHARED: i64 = super::string::SHARED as i64;
pub const INTERNED: i64 = super::string::INTERNED as i64;

/// Where a box has its value.
pub const BOXED: i32 = size_of::<Boxed<()>>() as i32;

pub const HOST_DATA: i32 = offset_of!(HostCell, data) as i32;
pub const HOST_BORROWS: i32 = offset_of!(HostCell, borrows) as i32;
pub const HOST_UNROOTED: i64 = super::host::UNROOTED as i64;

/// The first word of a new cell, but for its colour.
#[derive(Clone, Copy)]
pub struct Header(pub u64);

impl Header {
    fn new(kind: Kind, flags: u16, extra: usize) -> Header {
        Header(kind as u64 | u64::from(flags) << (8 * FLAGS) | (extra as u64) << (8 * EXTRA))
    }

    pub fn object(room: usize) -> Header {
        Header::new(Kind::Object, super::object::OPEN, room)
    }

    pub fn var_cell() -> Header {
        Header::new(Kind::VarCell, 0, 0)
    }

    pub fn buffer() -> Header {
        Header::new(Kind::Values, 0, 0)
    }

    pub fn closure(shape: ShapeRef) -> Header {
        Header::new(Kind::Closure, shape.birth_flags, 0)
    }

    pub fn sequence(tag: Tag, shape: ShapeRef) -> Header {
        Header::new(if tag == Tag::List { Kind::List } else { Kind::Array }, shape.birth_flags, 0)
    }
}

impl Heap {
    /// That of a byte, and its value while the collector is marking.
    pub fn phase_address(&mut self) -> (usize, u8) {
        ((&raw mut self.phase).expose_provenance(), Phase::Marking as u8)
    }

    pub fn colour_address(&mut self) -> usize {
        (&raw mut self.marker.colour).expose_provenance()
    }

    /// One pointer for each 16 bytes of size. A free cell's second word is the next.
    pub fn free_lists_address(&mut self) -> usize {
        self.space.free.as_mut_ptr().expose_provenance()
    }

    /// Replaces the empty free list for small cells of `bytes`.
    pub fn replenish(&mut self, bytes: usize) {
        let taken = self.space.replenish(bytes, self.marker.colour);
        self.account(taken);
    }
}

impl Tag {
    pub fn all() -> impl Iterator<Item = Tag> {
        use Tag::*;
        #[rustfmt::skip]
        const ALL: [Tag; Bound as usize] = [
            Null, False, True, Int, Float, Vec2, Vec3, Absent, Packed, Word, Internal, Cell, Buffer, Str, BigInteger,
            Fraction, Complex, Object, Bytes, Map, IdentityMap, Array, List, Closure, Bound,
        ];
        ALL.into_iter()
    }
}
