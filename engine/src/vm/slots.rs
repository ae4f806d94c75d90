//! The language's rules for reading and changing slots.
//!
//! Every change that a cache could care about goes through here.

use super::module::ResolvedSites;
use super::{Outcome, Problem, Raised, Standard, Vm, describe};
use crate::heap::{ClosureParts, Gc, Name, Object, OutOfMemory, Slot, State, Value};

impl Vm {
    /// `receiver.name`
    pub fn get_member(&mut self, receiver: Value, name: Name) -> Outcome {
        match self.lookup(receiver, name) {
            Some((stored, home)) => Ok(self.extract(stored, receiver, home)?),
            None => self.unshaped_or_missing(receiver, name),
        }
    }

    /// For a name that lookup did not find.
    pub(super) fn unshaped_or_missing(&mut self, receiver: Value, name: Name) -> Outcome {
        let found = self.unshaped_member(receiver, name)?;
        found.ok_or_else(|| self.raise(Standard::SlotNotFound, Problem::NoSlot { name, receiver }))
    }

    /// Binds `stored` to `receiver` if it is a Closure.
    pub fn extract(&mut self, stored: Value, receiver: Value, home: Gc<Object>) -> Result<Value, OutOfMemory> {
        let Some(closure) = stored.as_closure() else { return Ok(stored) };
        let bound = self.heap.bound(self.realm.shape(Standard::Object), closure, receiver, home);
        if let Some((from, to)) = stored.as_object().zip(bound.as_object()).filter(|(from, _)| !from.is_pristine()) {
            match self.heap.try_copy_slots(to, from) {
                // The price is that of `add_slots`, whatever the shapes.
                true => self.heap.spend_on(from.slots().len() * size_of::<(Name, Value)>()),
                false => self.add_slots(to, from.entries())?,
            }
        }
        Ok(bound)
    }

    /// A Closure that runs as `closure` does when it is activated directly: it has no `call` slot to get in the way.
    pub fn without_slots(&mut self, closure: Value) -> Value {
        let shape = self.realm.shape(Standard::Object);
        match (closure.as_bound(), closure.as_plain_closure()) {
            _ if closure.as_object().is_some_and(|closure| closure.is_pristine()) => closure,
            (Some(bound), _) => self.heap.bound(shape, bound.closure, bound.receiver, bound.home),
            (_, Some(plain)) => {
                let parts = ClosureParts { shape, function: plain.function, this: plain.this.get() };
                self.heap.closure(parts, plain.captures().iter().map(Slot::get)).value()
            }
            _ => closure,
        }
    }

    /// `receiver.name: value`
    pub fn create_slot(&mut self, receiver: Value, name: Name, value: Value) -> Outcome<()> {
        let object = self.changeable(receiver, State::Open, "create", name)?;
        if object.slot(name).is_some() {
            return Err(self.already_exists(name));
        }
        self.add_slot(object, name, value);
        Ok(())
    }

    /// Adds a slot to an open object that lacks it.
    pub fn add_slot(&mut self, object: Gc<Object>, name: Name, value: Value) {
        let was_unique = object.shape().is_unique();
        self.heap.add_slot(object, name, value);
        if was_unique {
            self.invalidate(name);
            self.tell_module(object);
            self.slot_has_changed(object, name);
        }
        if name == self.realm.selectors.call {
            self.call_has_changed(object);
        }
    }

    /// As [`Vm::add_slot`], for as many slots as a script likes.
    pub fn add_slots(&mut self, object: Gc<Object>, slots: Vec<(Name, Value)>) -> Result<(), OutOfMemory> {
        self.heap.check_room(size_of_val(&*slots))?;
        self.heap.spend_on(size_of_val(&*slots));
        slots.into_iter().for_each(|(name, value)| self.add_slot(object, name, value));
        Ok(())
    }

    /// As [`Vm::add_slot`], for a name that the engine supplies.
    pub fn define(&mut self, object: Gc<Object>, name: &str, value: Value) {
        let name = self.heap.intern(name);
        debug_assert!(object.slot(name).is_none(), "`{name}` is defined twice");
        self.add_slot(object, name, value);
    }

    /// `receiver.name = value`
    pub fn assign_slot(&mut self, receiver: Value, name: Name, value: Value) -> Outcome<()> {
        let Some(index) = receiver.as_object().and_then(|object| object.shape().index_of(name)) else {
            return self.assign_field(receiver, name, value);
        };
        let object = self.changeable(receiver, State::Closed, "assign", name)?;
        let slot = &object.slots()[index];
        if object.shape().is_unique() && (slot.get().is_closure() || value.is_closure()) {
            self.invalidate(name);
        }
        if object.shape().note_assignment(index) {
            self.slot_has_changed(object, name);
        }
        self.heap.store(slot, value);
        Ok(())
    }

    fn assign_field(&mut self, receiver: Value, name: Name, value: Value) -> Outcome<()> {
        let Some(field) = self.field(receiver, name) else {
            return Err(self.raise(Standard::SlotNotFound, Problem::NotLocal { name, receiver }));
        };
        if receiver.as_object().is_some() {
            self.changeable(receiver, State::Closed, "assign", name)?;
        }
        field.set(self, receiver, value)
    }

    /// Answers the value that the slot held.
    pub fn remove_slot(&mut self, receiver: Value, name: Name) -> Outcome {
        let object = self.changeable(receiver, State::Open, "remove", name)?;
        let Some(index) = object.shape().index_of(name) else { return Err(self.no_local_slot(name)) };
        let value = object.slots()[index].get();
        let moved = self.heap.remove_slot(object, index);
        for name in [name, moved] {
            self.invalidate(name);
            self.slot_has_changed(object, name);
        }
        self.tell_module(object);
        Ok(value)
    }

    /// Closes or freezes.
    pub fn restrict(&mut self, object: Gc<Object>, state: State) {
        if object.state() < state {
            self.heap.restrict(object, state);
            self.tell_module(object);
            self.state_has_changed(object);
        }
    }

    #[cold]
    pub(super) fn already_exists(&mut self, name: Name) -> Raised {
        let help = format!("to give it a new value, write `{name} = ...` instead of `{name}: ...`");
        self.fail_with_help(format!("`{name}` already exists"), help)
    }

    #[cold]
    pub fn no_local_slot(&mut self, name: Name) -> Raised {
        self.fail(format!("there is no local slot `{name}`"))
    }

    /// `receiver` as an object that is no more restricted than `most`.
    fn changeable(&mut self, receiver: Value, most: State, verb: &str, name: Name) -> Outcome<Gc<Object>> {
        let reason = match receiver.as_object() {
            Some(object) if object.state() <= most => return Ok(object),
            Some(object) if self.realm.outer_scopes.contains(&object) => {
                let help = format!("to use the name for something else, create your own with `{name}: ...`");
                return Err(self.fail_with_help(format!("cannot {verb} `{name}`: the prelude is frozen"), help));
            }
            Some(object) if object.state() == State::Closed => "the object is closed".into(),
            Some(_) => "the object is frozen".into(),
            None if self.fields(receiver).next().is_some() => format!("{} is immutable", describe(receiver)),
            None => format!("{} has no slots", describe(receiver)),
        };
        Err(self.fail(format!("cannot {verb} `{name}`: {reason}")))
    }

    /// Module-level names are cached by the address of their slot, so those caches go when a scope's slots may move.
    fn tell_module(&mut self, scope: Gc<Object>) {
        if let Some(sites) = scope.observer().and_then(|observer| observer.downcast::<ResolvedSites>()) {
            sites.forget(&mut self.heap);
        }
    }
}
