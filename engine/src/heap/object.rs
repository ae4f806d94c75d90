//! Objects: a shape and slots.
//!
//! Slots start inline, straight after the object, and move to a buffer when
//! they outgrow that room. Collections and Closures begin with the same three
//! words, so they can carry slots too.
//!
//! Nothing here checks an object's state or tells caches of a change; the
//! `vm` layer does both.

use std::cell::Cell;
use std::ptr::NonNull;

use super::cell::{Header, Kind};
use super::shape::{MOST_TREE_SLOTS, Transition};
use super::{Buffer, Gc, Heap, Marker, Name, Raw, ShapeRef, Slot, State, Tag, Trace, Value};

/// The most slots that an object is born with room for.
pub const MOST_INLINE_SLOTS: usize = 30;

/// No slots of its own and a standard parent, so every standard method means what it says.
pub(super) const PRISTINE: u16 = 1;
pub(super) const OPEN: u16 = 2;
/// The slots are in a buffer.
const OUT_OF_LINE: u16 = 4;

pub(super) fn birth_flags(parent: Value, state: State) -> u16 {
    let is_standard = parent.as_raw().is_some_and(Gc::is_immortal);
    (if is_standard { PRISTINE } else { 0 }) | if state == State::Open { OPEN } else { 0 }
}

/// The header's `extra` is how many inline slots there is room for, and zero once they have moved out.
#[repr(C)]
pub struct Object {
    header: Header,
    pub(super) shape: Cell<ShapeRef>,
    pub(super) slots: Cell<NonNull<Slot>>,
}

/// An object with a note that scripts cannot see: how an error carries its message.
#[repr(C)]
pub struct Noted {
    object: Object,
    note: Raw,
}

impl Object {
    #[inline(always)]
    pub fn shape(&self) -> ShapeRef {
        self.shape.get()
    }

    #[inline(always)]
    pub fn state(&self) -> State {
        self.shape().state
    }

    /// For a collection or Closure: whether lookup is sure to find the standard methods.
    #[inline(always)]
    pub fn is_pristine(&self) -> bool {
        self.header.has(PRISTINE)
    }

    #[inline(always)]
    pub fn is_pristine_and_open(&self) -> bool {
        self.header.has(PRISTINE | OPEN)
    }

    #[inline(always)]
    pub fn is_open(&self) -> bool {
        self.header.has(OPEN)
    }

    #[inline(always)]
    pub fn slots(&self) -> &[Slot] {
        // SAFETY: the storage holds as many initialised slots as the shape has names.
        unsafe { std::slice::from_raw_parts(self.slots.get().as_ptr(), self.shape().slot_count()) }
    }

    /// # Safety
    /// The object's shape must have a slot at `index`.
    #[inline(always)]
    pub unsafe fn slot_unchecked(&self, index: usize) -> &Slot {
        // SAFETY: the caller's promise.
        unsafe { self.slots.get().add(index).as_ref() }
    }

    /// The local slot called `name`.
    pub fn slot(&self, name: Name) -> Option<&Slot> {
        self.shape().index_of(name).map(|index| &self.slots()[index])
    }

    /// The local slots, in no promised order.
    pub fn entries(&self) -> Vec<(Name, Value)> {
        let slots = self.slots();
        self.shape().map_names(|index, name| (name, slots[index].get()))
    }

    /// Adds a slot if there is inline room, and answers whether there was.
    ///
    /// # Safety
    /// `extended` must be the shape that adds one slot to the object's present shape.
    #[inline(always)]
    pub unsafe fn try_extend(&self, extended: ShapeRef, value: Value) -> bool {
        let index = extended.slot_count() - 1;
        if index >= self.header.extra.get() as usize {
            return false;
        }
        // SAFETY: there is room. Only plain objects have any, and their `PRISTINE` flag is never read.
        // The old shape needs no barrier, because the new one points at it.
        unsafe { self.slots.get().add(index).write(Slot::new(value)) };
        self.shape.set(extended);
        true
    }

    /// The shape that the object's children start with, if it has had any.
    #[inline(always)]
    pub fn child_shape(&self) -> Option<ShapeRef> {
        self.shape().dictionary()?.child_shape
    }

    /// Whoever asked to hear of changes to the set of slots.
    pub fn observer(&self) -> Option<Raw> {
        self.shape().dictionary()?.observer
    }

    fn buffer(&self) -> Option<Gc<Buffer>> {
        let slots = self.slots.get().as_ptr().expose_provenance();
        // SAFETY: with this flag, the slots are the elements of a buffer.
        self.header.has(OUT_OF_LINE).then(|| unsafe { Gc::from_address(slots - size_of::<Buffer>()) })
    }

    #[inline(always)]
    pub(super) fn trace_fields(&self, marker: &mut Marker) {
        marker.cell(self.shape());
        match self.buffer() {
            Some(buffer) => marker.cell(buffer),
            None => marker.slots(self.slots()),
        }
    }
}

impl Gc<Object> {
    #[inline(always)]
    pub fn value(self) -> Value {
        let tag = match self.header.kind {
            Kind::Array => Tag::Array,
            Kind::List => Tag::List,
            Kind::Bytes => Tag::Bytes,
            Kind::Map => Tag::Map,
            Kind::IdentityMap => Tag::IdentityMap,
            Kind::Closure => Tag::Closure,
            Kind::Bound => Tag::Bound,
            _ => Tag::Object,
        };
        Value::pointer(tag, self)
    }

    /// The note of an object made by [`Heap::noted_object`].
    pub fn note(self) -> Option<Raw> {
        // SAFETY: the kind says so.
        (self.header.kind == Kind::Noted).then(|| unsafe { self.cast::<Noted>() }.note)
    }

    #[inline(always)]
    pub(super) fn trace(self, marker: &mut Marker) -> usize {
        self.trace_fields(marker);
        size_of::<Object>() + self.header.extra.get() as usize * size_of::<Slot>()
    }
}

impl Gc<Noted> {
    pub(super) fn trace(self, marker: &mut Marker) -> usize {
        self.object.trace_fields(marker);
        marker.cell(self.note);
        size_of::<Noted>()
    }
}

impl Heap {
    /// The first fields of a new cell that is an object. `shape` must have no slots.
    #[inline(always)]
    pub(super) fn object_head(&self, kind: Kind, shape: ShapeRef) -> Object {
        debug_assert_eq!(shape.slot_count(), 0);
        let header = self.header(kind, shape.birth_flags, 0);
        Object { header, shape: Cell::new(shape), slots: Cell::new(NonNull::dangling()) }
    }

    /// An object with no slots yet, and room for `room` of them. `shape` must have no slots.
    #[inline]
    pub fn object(&mut self, shape: ShapeRef, room: usize) -> Value {
        let room = room.min(MOST_INLINE_SLOTS);
        let memory = self.allocate(object_bytes(room));
        self.place_object(memory, shape, room)
    }

    /// As [`Heap::object`], unless that would mean more than taking a cell from a free list.
    #[inline(always)]
    pub fn try_object(&mut self, shape: ShapeRef, room: usize) -> Option<Value> {
        let memory = self.space.pop(object_bytes(room))?;
        Some(self.place_object(memory, shape, room))
    }

    #[inline(always)]
    fn place_object(&self, memory: NonNull<u8>, shape: ShapeRef, room: usize) -> Value {
        debug_assert_eq!(shape.slot_count(), 0);
        // SAFETY: both callers allocated `object_bytes(room)`.
        let object = unsafe {
            let slots = Cell::new(memory.add(size_of::<Object>()).cast());
            Gc::place(
                memory,
                Object { header: self.header(Kind::Object, OPEN, room as u32), shape: Cell::new(shape), slots },
            )
        };
        Value::pointer(Tag::Object, object)
    }

    /// An object with no slots that carries `note`.
    pub fn noted_object(&mut self, shape: ShapeRef, note: Raw) -> Value {
        let object = self.object_head(Kind::Noted, shape);
        Value::pointer(Tag::Object, self.emplace(Noted { object, note }, 0))
    }

    /// The shape that a new child of `parent` starts with. This makes `parent` a prototype.
    pub fn child_shape(&mut self, parent: Value) -> ShapeRef {
        let Some(object) = parent.as_object() else { return self.root_shape(parent) };
        if let Some(shape) = object.child_shape() {
            return shape;
        }
        let shape = self.root_shape(parent);
        if !object.is_immortal() || self.is_immortal() {
            self.make_unique(object);
            object.shape().edit(|dictionary| dictionary.child_shape = Some(shape));
        }
        shape
    }

    /// Gives `object` a shape of its own, if it shares one.
    pub fn make_unique(&mut self, object: Gc<Object>) {
        if !object.shape().is_unique() {
            object.shape.set(self.unique_shape(object.shape(), object.state()));
            self.account(object.shape().owned_bytes());
        }
    }

    /// Has `observer` told of changes to the set of slots. An object has at most one.
    pub fn observe(&mut self, object: Gc<Object>, observer: Raw) {
        self.make_unique(object);
        object.shape().edit(|dictionary| dictionary.observer = Some(observer));
    }

    /// Adds a slot that `object` does not have.
    pub fn add_slot(&mut self, object: Gc<Object>, name: Name, value: Value) {
        if object.shape().slot_count() == MOST_TREE_SLOTS {
            self.make_unique(object);
        }
        let shape = object.shape();
        if shape.is_unique() {
            self.push_slot(object, value);
            let before = shape.owned_bytes();
            shape.edit(|dictionary| dictionary.names.insert(name, false.into()));
            self.account(shape.owned_bytes().saturating_sub(before));
        } else {
            let extended = self.extended_shape(shape, name);
            self.extend(object, extended, value);
        }
    }

    /// The shape one step down the tree, which has `name` too.
    pub fn extended_shape(&mut self, shape: ShapeRef, name: Name) -> ShapeRef {
        self.transition(shape, Transition::Add(name))
    }

    /// Adds a slot, given the shape one step down the tree that has it.
    pub fn extend(&mut self, object: Gc<Object>, extended: ShapeRef, value: Value) {
        assert_eq!(extended.slot_count(), object.slots().len() + 1);
        self.push_slot(object, value);
        object.shape.set(extended);
        if object.header.has(OUT_OF_LINE) && extended.slot_count() <= MOST_INLINE_SLOTS {
            extended.expect_slots();
        }
    }

    /// Gives `object` all the slots of `source` at once, if it has none and the two can share a shape.
    #[inline]
    pub fn try_copy_slots(&mut self, object: Gc<Object>, source: Gc<Object>) -> bool {
        let blank = object.shape();
        let is_blank = blank.slot_count() == 0 && blank.state == State::Open && !blank.is_unique();
        let suits = |shape: &ShapeRef| is_blank && shape.parent.same_words(blank.parent);
        let Some(shape) = source.shape().before_restriction().filter(suits) else { return false };
        let slots = source.slots();
        if slots.len() > object.header.extra.get() as usize {
            self.move_slots_out(object, slots.len()).append(slots);
        } else {
            // SAFETY: there is inline room for them. If the two objects are one, there are none.
            unsafe { object.slots.get().as_ptr().copy_from(slots.as_ptr(), slots.len()) };
        }
        if !slots.is_empty() {
            object.header.set_flags(PRISTINE, false);
            self.shade_cell(object.shape.replace(shape));
        }
        true
    }

    /// Stores the value of a slot that the shape does not have yet.
    fn push_slot(&mut self, object: Gc<Object>, value: Value) {
        let count = object.slots().len();
        if count < object.header.extra.get() as usize {
            // SAFETY: there is inline room for it.
            unsafe { object.slots.get().add(count).write(Slot::new(value)) };
        } else if !object.buffer().is_some_and(|buffer| buffer.try_push(value)) {
            self.move_slots_out(object, (2 * count).max(4)).try_push(value);
        }
        object.header.set_flags(PRISTINE, false);
    }

    fn move_slots_out(&mut self, object: Gc<Object>, capacity: usize) -> Gc<Buffer> {
        let buffer = self.buffer::<Value>(capacity);
        buffer.append(object.slots());
        // The new buffer is born marked and never scanned.
        match object.buffer() {
            Some(old) => self.shade_cell(old),
            None => self.shade_all::<Value>(object.slots()),
        }
        object.slots.set(NonNull::new(buffer.tail()).expect("a buffer has an address"));
        object.header.extra.set(0);
        object.header.set_flags(OUT_OF_LINE, true);
        buffer
    }

    /// Removes the slot at `index`. The last slot takes its place, and its name is the answer.
    pub fn remove_slot(&mut self, object: Gc<Object>, index: usize) -> Name {
        object.shape.set(self.unique_shape(object.shape(), object.state()));
        let last = object.slots().len() - 1;
        let moved = object.slots()[last].get();
        self.shade(moved);
        self.store(&object.slots()[index], moved);
        if let Some(buffer) = object.buffer() {
            buffer.truncate(last);
        }
        object.shape().edit(|dictionary| {
            let moved_name = dictionary.names.keys()[last];
            dictionary.names.swap_remove_index(index);
            moved_name
        })
    }

    /// Closes or freezes `object`, unless it is that far already.
    pub fn restrict(&mut self, object: Gc<Object>, state: State) {
        let shape = object.shape();
        if state <= shape.state {
            return;
        }
        object.shape.set(match shape.is_unique() {
            true => self.unique_shape(shape, state),
            false => self.transition(shape, Transition::Restrict(state)),
        });
        object.header.set_flags(OPEN, false);
    }

    /// The shape of a closed object with no slots, given the open one.
    pub fn closed_shape(&mut self, shape: ShapeRef) -> ShapeRef {
        self.transition(shape, Transition::Restrict(State::Closed))
    }

    /// The shape of a frozen object with no slots, given the open one.
    pub fn frozen_shape(&mut self, shape: ShapeRef) -> ShapeRef {
        self.transition(shape, Transition::Restrict(State::Frozen))
    }
}

#[inline(always)]
fn object_bytes(room: usize) -> usize {
    size_of::<Object>() + room * size_of::<Slot>()
}
