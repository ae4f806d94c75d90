//! Shapes: an object's parent, state and slot names, behind one pointer.
//!
//! Objects that were built alike share a shape in a tree of transitions, so a
//! cache guards a read, a write or a send with one comparison. A prototype, a
//! module, and an object that grew large or lost a slot leave the tree for a
//! shape of their own, which holds a dictionary.
//!
//! Invariant: while an object keeps its shape, its parent and state stay the
//! same and each of its slots keeps its index. A dictionary may gain slots in
//! place; anything else gives the object a new shape.

use std::cell::{Cell, OnceCell, UnsafeCell};

use indexmap::IndexMap;

use super::{Boxed, Gc, Heap, Marker, Name, Raw, Trace, Value};

/// Lookup in the tree is linear, so larger objects get a dictionary.
pub const MOST_TREE_SLOTS: usize = 64;

pub(super) const RECENT_STEPS: usize = 64;

pub type ShapeRef = Gc<Boxed<Shape>>;

/// What may still be done to an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum State {
    Open,
    Closed,
    Frozen,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Transition {
    Add(Name),
    Restrict(State),
}

pub struct Shape {
    /// Absent for `Object` alone.
    pub parent: Value,
    pub state: State,
    /// Spreads the shapes of one polymorphic site over its table.
    pub serial: u32,
    /// The flags that an object born with this shape starts with.
    pub(super) birth_flags: u16,
    count: Cell<u32>,
    /// How many slots the objects that started with this shape have come to need.
    expected_slots: Cell<u32>,
    previous: Option<ShapeRef>,
    /// The last slot, when the step from `previous` added one.
    added: Option<Name>,
    dictionary: UnsafeCell<Option<Box<Dictionary>>>,
    /// The names of a shape in the tree, once [`Shape::list_names`] has been called.
    listed: OnceCell<Box<[Name]>>,
}

#[derive(Default)]
pub(super) struct Dictionary {
    /// With each, whether its slot has been assigned since the object had a dictionary.
    pub names: IndexMap<Name, Cell<bool>, foldhash::fast::FixedState>,
    /// The shape that the object's children start with.
    pub child_shape: Option<ShapeRef>,
    /// Whoever must hear of changes to the object's set of slots.
    pub observer: Option<Raw>,
    /// The colour of the last cycle that traced it.
    traced_in: Cell<u8>,
}

impl Shape {
    #[inline(always)]
    pub fn slot_count(&self) -> usize {
        self.count.get() as usize
    }

    /// Whether its objects have no slots, and a standard parent.
    #[cfg(jit)]
    pub fn is_pristine(&self) -> bool {
        self.slot_count() == 0 && self.birth_flags & super::object::PRISTINE != 0
    }

    /// Whether the shape belongs to one object.
    #[inline(always)]
    pub fn is_unique(&self) -> bool {
        self.dictionary().is_some()
    }

    #[inline(always)]
    pub(super) fn dictionary(&self) -> Option<&Dictionary> {
        // SAFETY: only `edit` and `take_dictionary` write, and no borrow from here is kept across either.
        unsafe { &*self.dictionary.get() }.as_deref()
    }

    /// Changes the dictionary of a unique shape. `change` must not look at this shape.
    pub(super) fn edit<R>(&self, change: impl FnOnce(&mut Dictionary) -> R) -> R {
        // SAFETY: the borrow ends with `change`. Shapes that threads share are frozen before they are shared.
        let dictionary = unsafe { &mut *self.dictionary.get() }.as_deref_mut().expect("the shape is unique");
        let result = change(dictionary);
        self.count.set(dictionary.names.len() as u32);
        result
    }

    /// Empties a unique shape that its object is leaving.
    pub(super) fn take_dictionary(&self) -> Option<Box<Dictionary>> {
        self.dictionary()?;
        // SAFETY: as in `edit`.
        unsafe { &mut *self.dictionary.get() }.take()
    }

    /// Where the slot `name` is, in an object of this shape.
    pub fn index_of(&self, name: Name) -> Option<usize> {
        if let Some(dictionary) = self.dictionary() {
            return dictionary.names.get_index_of(&name);
        }
        self.steps().find(|shape| shape.added == Some(name)).map(|shape| shape.slot_count() - 1)
    }

    /// Answers whether this is the first assignment to slot number `index` of a unique shape.
    #[inline]
    pub fn note_assignment(&self, index: usize) -> bool {
        self.dictionary().is_some_and(|dictionary| !dictionary.names[index].replace(true))
    }

    /// Only a unique shape can tell that it was not.
    #[cfg(jit)]
    pub fn was_assigned(&self, index: usize) -> bool {
        self.dictionary().is_none_or(|dictionary| dictionary.names[index].get())
    }

    /// What stays the same while a unique shape's object changes its shape. It is zero for a shape in the tree.
    #[cfg(jit)]
    pub fn dictionary_address(&self) -> usize {
        self.dictionary().map_or(0, |dictionary| std::ptr::from_ref(dictionary).addr())
    }

    /// The slot names, by index.
    pub fn names(&self) -> Vec<Name> {
        self.map_names(|_, name| name)
    }

    /// What `make` answers for each slot's index and name, by index.
    #[inline]
    pub(super) fn map_names<T>(&self, make: impl Fn(usize, Name) -> T) -> Vec<T> {
        if let Some(dictionary) = self.dictionary() {
            return dictionary.names.keys().enumerate().map(|(index, &name)| make(index, name)).collect();
        }
        let mut names = Vec::with_capacity(self.slot_count());
        for shape in self.steps() {
            if let Some(name) = shape.added {
                names.push(make(shape.slot_count() - 1, name));
            }
        }
        names.reverse();
        names
    }

    /// Lets [`Shape::has_at`] answer for this shape, if it is in the tree.
    pub fn list_names(&self) {
        // Shared shapes have no slots or are unique, so this never writes to one.
        if self.slot_count() > 0 && !self.is_unique() {
            self.listed.get_or_init(|| self.names().into());
        }
    }

    /// Whether the name at this address is known to be slot number `index`. Related shapes tend to agree on that.
    #[inline(always)]
    pub fn has_at(&self, index: usize, name: usize) -> bool {
        self.listed.get().and_then(|names| names.get(index)).is_some_and(|found| found.string().address() == name)
    }

    /// This shape and those that led to it.
    fn steps(&self) -> impl Iterator<Item = &Shape> {
        std::iter::successors(Some(self), |shape| shape.previous.as_ref().map(|previous| &***previous))
    }

    #[inline(always)]
    pub fn expected_slots(&self) -> usize {
        self.expected_slots.get() as usize
    }
}

impl ShapeRef {
    /// For a shape in the tree, the one with the same slots that is open.
    pub(super) fn before_restriction(self) -> Option<ShapeRef> {
        let mut steps = std::iter::successors(Some(self).filter(|_| !self.is_unique()), |shape| shape.previous);
        steps.find(|shape| shape.state == State::Open).filter(|open| open.slot_count() == self.slot_count())
    }

    /// Tells the root of this tree how many slots its objects come to need, so that the next is born with room.
    pub(super) fn expect_slots(self) {
        let root = std::iter::successors(Some(self), |shape| shape.previous).last().unwrap_or(self);
        if !root.is_immortal() {
            root.expected_slots.set(root.expected_slots.get().max(self.count.get()));
        }
    }
}

impl Trace for Shape {
    fn trace(&self, marker: &mut Marker) {
        marker.value(self.parent);
        marker.optional(self.previous);
        marker.optional(self.added.map(Name::string));
        if let Some(dictionary) = self.dictionary() {
            dictionary.trace(marker);
        }
    }

    fn owned_bytes(&self) -> usize {
        let listed = self.listed.get().map_or(0, |names| size_of_val(&**names));
        listed + self.dictionary().map_or(0, |dictionary| size_of::<Dictionary>() + dictionary.names.capacity() * 32)
    }
}

impl Dictionary {
    fn trace(&self, marker: &mut Marker) {
        self.traced_in.set(marker.colour);
        self.names.keys().for_each(|name| marker.cell(name.string()));
        marker.optional(self.child_shape);
        marker.optional(self.observer);
    }
}

impl Heap {
    fn shape(&mut self, parent: Value, state: State) -> Shape {
        self.shape_serial = self.shape_serial.wrapping_add(1);
        Shape {
            parent,
            state,
            serial: self.shape_serial,
            birth_flags: super::object::birth_flags(parent, state),
            count: Cell::new(0),
            expected_slots: Cell::new(0),
            previous: None,
            added: None,
            dictionary: UnsafeCell::new(None),
            listed: OnceCell::new(),
        }
    }

    /// The root of a new tree.
    pub fn root_shape(&mut self, parent: Value) -> ShapeRef {
        let shape = self.shape(parent, State::Open);
        self.boxed(shape)
    }

    /// A unique shape with the slots of `old`, whose own dictionary moves over.
    pub(super) fn unique_shape(&mut self, old: ShapeRef, state: State) -> ShapeRef {
        let dictionary = old.take_dictionary().inspect(|dictionary| {
            // The new shape is born marked and never scanned, so mark for it, once a cycle.
            if self.is_marking() && dictionary.traced_in.get() != self.marker.colour {
                dictionary.trace(&mut self.marker);
            }
        });
        let dictionary = dictionary.unwrap_or_else(|| {
            Box::new(Dictionary {
                names: old.names().into_iter().map(|name| (name, false.into())).collect(),
                ..Default::default()
            })
        });
        self.shade_cell(old);
        let shape = Shape { count: Cell::new(dictionary.names.len() as u32), ..self.shape(old.parent, state) };
        let shape = self.boxed(shape);
        // SAFETY: nothing else has seen the new shape. Attaching afterwards keeps a move from being counted as growth.
        unsafe { *shape.dictionary.get() = Some(dictionary) };
        shape
    }

    /// The shape one step down the tree from `from`.
    #[inline]
    pub(super) fn transition(&mut self, from: ShapeRef, step: Transition) -> ShapeRef {
        let (state, added) = match step {
            Transition::Add(name) => (from.state, Some(name)),
            Transition::Restrict(state) => (state, None),
        };
        let place = (from.serial as usize ^ added.map_or(0, |name| name.string().address() >> 4)) % RECENT_STEPS;
        let is_it = |shape: &ShapeRef| shape.previous == Some(from) && shape.added == added && shape.state == state;
        let shape = self.recent_steps[place].filter(is_it).or_else(|| self.transitions.get(&(from, step)).copied());
        let shape = shape.unwrap_or_else(|| self.new_step(from, step, state, added));
        self.recent_steps[place] = Some(shape);
        self.shade_cell(shape);
        shape
    }

    #[cold]
    fn new_step(&mut self, from: ShapeRef, step: Transition, state: State, added: Option<Name>) -> ShapeRef {
        // The new shape is born marked and never scanned, and the object that leaves `from` may be its last holder.
        self.shade_cell(from);
        let count = Cell::new(from.count.get() + u32::from(added.is_some()));
        let shape = Shape { count, previous: Some(from), added, ..self.shape(from.parent, state) };
        let shape = self.boxed(shape);
        self.transitions.insert((from, step), shape);
        shape
    }
}
