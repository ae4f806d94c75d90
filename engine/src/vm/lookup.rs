//! Slot lookup, and the entries that remember its results.
//!
//! An [`Entry`] says where one name is, starting from one shape. Instructions
//! cache entries, and guard them with one comparison of shapes. Every object on
//! a delegation chain has a unique shape, and a change to such an object empties
//! the shape of each entry for that name, so the same comparison checks validity.

use std::cell::Cell;

use hashbrown::HashMap;

use super::function::{FunctionRef, function_of};
use super::{Field, Vm};
use crate::heap::{Boxed, Buffer, Closure, Gc, Marker, Name, Object, ShapeRef, Slot, State, Trace, Value};

pub(super) type EntryRef = Gc<Boxed<Entry>>;

#[derive(Default)]
pub(super) struct Entry {
    /// The same as `shape`, if there is a `method`.
    pub method_shape: Cell<Option<ShapeRef>>,
    /// The Closure in the slot, if it is the same for every receiver of this shape.
    pub method: Option<(Gc<Closure>, FunctionRef)>,
    /// Who has the slot. Nobody means each receiver itself.
    pub holder: Option<Gc<Object>>,
    /// Emptied when the entry goes stale.
    pub shape: Cell<Option<ShapeRef>>,
    /// Nothing means that the name was not found.
    pub index: Option<usize>,
    /// What stands for the slot, if it is one of the receiver's own fields. There is no index then.
    pub field: Option<&'static dyn Field>,
    pub is_local: bool,
    pub is_writable: bool,
    /// The method is a built-in, in its own place.
    pub is_standard: bool,
    /// The method is a native that yields whenever it may.
    pub yields: Cell<bool>,
    /// The shape after creating this slot, once that has been done.
    pub extended: Cell<Option<ShapeRef>>,
    /// An entry that matches no shape may stand for a table of entries, indexed by the shape's serial.
    pub ways: Option<Gc<Buffer>>,
    pub name: Option<Name>,
}

impl Entry {
    pub fn table(ways: Gc<Buffer>) -> Entry {
        Entry { ways: Some(ways), ..Entry::default() }
    }

    /// Once all but the caches are marked: whether keeping it would keep what nothing else does.
    pub fn is_orphan(&self, marker: &Marker) -> bool {
        let has_lost_holder = self.holder.is_some_and(|holder| !marker.is_marked(holder));
        self.name.is_some() && (has_lost_holder || self.shape.get().is_none_or(|shape| marker.is_orphan(shape)))
    }

    /// The object that has the slot.
    #[inline(always)]
    pub fn home(&self, receiver: Value) -> Option<Gc<Object>> {
        self.holder.or_else(|| receiver.as_object())
    }

    /// The stored value, for a receiver of this entry's shape.
    #[inline]
    pub fn read(&self, receiver: Value) -> Option<(Value, Gc<Object>)> {
        let (index, home) = (self.index?, self.home(receiver)?);
        Some((home.slots()[index].get(), home))
    }
}

/// Whether an entry's guard passes, in one comparison.
#[inline(always)]
pub(super) fn is_shape(guard: &Cell<Option<ShapeRef>>, shape: ShapeRef) -> bool {
    guard.get().map_or(0, Gc::address) == shape.address()
}

impl Trace for Entry {
    fn trace(&self, marker: &mut Marker) {
        marker.optional(self.shape.get());
        marker.optional(self.method.map(|(closure, _)| closure));
        marker.optional(self.holder);
        marker.optional(self.extended.get());
        marker.optional(self.ways);
        marker.optional(self.name.map(Name::string));
    }
}

const RECENT_ENTRIES: usize = 32;

/// Every valid entry, held weakly.
#[derive(Default)]
pub(super) struct Lookups {
    by_name: HashMap<Name, HashMap<ShapeRef, EntryRef>>,
    /// Spares built-ins and the host, which have no site to cache in, the two searches. These may be stale.
    recent: [Option<EntryRef>; RECENT_ENTRIES],
}

impl Lookups {
    pub fn forget_unmarked(&mut self, marker: &Marker) {
        self.recent.fill(None);
        self.by_name.retain(|_, entries| {
            entries.retain(|_, entry| marker.is_marked(*entry));
            !entries.is_empty()
        });
    }
}

impl Vm {
    /// Where `name` is, for `receiver` and everything of its shape.
    #[inline]
    pub(super) fn entry(&mut self, receiver: Value, name: Name) -> EntryRef {
        let shape = self.realm.shape_of(receiver);
        let place = (shape.serial as usize ^ name.string().hash() as usize) % RECENT_ENTRIES;
        let entry = match self.lookups.recent[place] {
            Some(entry) if is_shape(&entry.shape, shape) && entry.name == Some(name) => entry,
            _ => self.search(receiver, shape, name),
        };
        self.lookups.recent[place] = Some(entry);
        self.heap.shade_cell(entry);
        entry
    }

    #[inline(never)]
    fn search(&mut self, receiver: Value, shape: ShapeRef, name: Name) -> EntryRef {
        let known = self.lookups.by_name.get(&name).and_then(|entries| entries.get(&shape)).copied();
        known.unwrap_or_else(|| self.new_entry(receiver, shape, name))
    }

    fn new_entry(&mut self, receiver: Value, shape: ShapeRef, name: Name) -> EntryRef {
        let before_field = self.realm.ancestry(receiver).take_while(|&owner| self.field(owner, name).is_none());
        let mut searched = 0;
        let mut objects = before_field.filter_map(Value::as_object).inspect(|_| searched += 1);
        let found = objects.find_map(|object| Some((object, object.shape().index_of(name)?)));
        drop(objects);
        self.heap.hurry(searched / 16);
        let is_local = found.is_some_and(|(object, _)| Some(object) == receiver.as_object());
        let holder = found.map(|(object, _)| object).filter(|_| !is_local || shape.is_unique());
        let index = found.map(|(_, index)| index);
        let method = holder.zip(index).and_then(|(holder, index)| Slot::get(&holder.slots()[index]).as_closure());
        let field = self.field(receiver, name);
        let entry = self.heap.boxed(Entry {
            method_shape: Cell::new(method.map(|_| shape)),
            method: method.map(|closure| (closure, function_of(closure))),
            holder,
            shape: Cell::new(Some(shape)),
            index,
            field,
            is_local,
            is_writable: (is_local || field.is_some()) && shape.state != State::Frozen,
            is_standard: method.is_some() && holder.is_some_and(Gc::is_immortal),
            name: Some(name),
            ..Entry::default()
        });
        self.lookups.by_name.entry(name).or_default().insert(shape, entry);
        entry
    }

    /// Called when an object with a unique shape gains or loses `name`, or replaces a Closure there.
    pub(super) fn invalidate(&mut self, name: Name) {
        for entry in self.lookups.by_name.remove(&name).unwrap_or_default().into_values() {
            // The shape may have no other referrer, but nothing can reach it through the entry any more.
            entry.shape.set(None);
            entry.method_shape.set(None);
        }
        // A cached construction is the entry of its last step alone.
        let selectors = &self.realm.selectors;
        if name == selectors.call {
            self.invalidate(selectors.construct);
        } else if name == selectors.construct {
            self.invalidate(selectors.init);
        }
    }

    /// The stored value that lookup finds, and the object that has it.
    pub fn lookup(&mut self, receiver: Value, name: Name) -> Option<(Value, Gc<Object>)> {
        self.entry(receiver, name).read(receiver)
    }

    /// Whether lookup finds a built-in method in its own place.
    pub fn finds_standard(&mut self, receiver: Value, name: Name, home: super::Standard) -> bool {
        let entry = self.entry(receiver, name);
        entry.is_standard && entry.holder == Some(self.realm.object(home))
    }

    /// Whether `hash` and `==` on an object are those of `Object`.
    pub fn has_default_equality(&mut self, object: Value) -> bool {
        let selectors = &self.realm.selectors;
        let equals = selectors.comparison(crate::compile::bytecode::Comparison::Equal);
        [selectors.hash, equals].into_iter().all(|name| self.finds_standard(object, name, super::Standard::Object))
    }

    /// Whether looking up `call` finds a Closure.
    pub fn is_invokable(&mut self, value: Value) -> bool {
        value.is_closure() && value.as_object().is_some_and(|closure| closure.is_pristine())
            || self.lookup(value, self.realm.selectors.call).is_some_and(|(call, _)| call.is_closure())
    }
}
