//! Slots by name, and the literals that make objects.

use hashbrown::HashSet;

use super::Execution;
use crate::compile::bytecode::Reg;
use crate::heap::{Gc, MOST_TREE_SLOTS, Name, Object, ShapeRef, Value};
use crate::syntax::ast::{Run, Symbol};
use crate::vm::dispatch::Shortcut;
use crate::vm::{Outcome, Raised, Standard, describe};

/// Where other shapes may have `name` too, if it is a local slot in this one.
fn guess(shape: ShapeRef, name: Name) -> Option<u8> {
    let index = shape.index_of(name).filter(|_| !shape.is_unique())?;
    shape.list_names();
    index.try_into().ok()
}

/// Which component of a vector `name` is.
fn lane(receiver: Value, name: Name) -> Option<usize> {
    ["x", "y", "z"].iter().position(|&lane| receiver.is_vector() && lane == name.as_str())
}

impl Execution<'_> {
    /// Whether the instruction has no cache yet, so that it may bet on seeing one shape only.
    fn is_first_run(&self) -> bool {
        self.frame.pc().is_unspecialised()
    }

    fn take(&mut self, shortcut: Shortcut<'_>) {
        self.frame.pc().take_shortcut(self.vm, shortcut);
    }

    /// How to read `name` from receivers like this one and others.
    pub(super) fn reader(&self, receiver: Value, name: Name) -> Shortcut<'static> {
        let index = guess(self.vm.realm.shape_of(receiver), name);
        index.map_or(Shortcut::GetAnyField, |index| Shortcut::GetGuessedField { name, index })
    }

    pub(super) fn get_field(&mut self, dst: Reg, object: Reg, name: Symbol) -> Outcome<()> {
        let (receiver, name) = (self.get(object), self.name(name));
        let shape = self.vm.realm.shape_of(receiver);
        let is_data =
            |&index: &usize| receiver.as_object().is_some_and(|object| !object.slots()[index].get().is_closure());
        match shape.index_of(name).filter(|_| self.is_first_run()).filter(is_data) {
            Some(index) => self.take(Shortcut::GetField { shape, index }),
            None if self.is_first_run()
                && let Some(lane) = lane(receiver, name) =>
            {
                self.take(Shortcut::GetLane(lane))
            }
            None => {
                let shortcut = self.reader(receiver, name);
                self.take(shortcut);
                self.cached_entry(receiver, name);
            }
        }
        let value = self.vm.get_member(receiver, name)?;
        self.set(dst, value);
        Ok(())
    }

    pub(super) fn set_field(&mut self, receiver: Value, src: Reg, name: Symbol) -> Outcome<()> {
        let name = self.name(name);
        self.vm.assign_slot(receiver, name, self.get(src))?;
        let shape = self.vm.realm.shape_of(receiver);
        match shape.index_of(name).filter(|_| self.is_first_run() && !shape.is_unique()) {
            Some(index) => self.take(Shortcut::SetField { shape, index }),
            None => {
                self.take(Shortcut::SetGuessedField { name, index: guess(shape, name).unwrap_or(0) });
                self.cached_entry(receiver, name);
            }
        }
        Ok(())
    }

    pub(super) fn create_field(&mut self, object: Reg, src: Reg, name: Symbol) -> Outcome<()> {
        let (receiver, name) = (self.get(object), self.name(name));
        let before = self.vm.realm.shape_of(receiver);
        let is_cacheable = !before.is_unique() && before.slot_count() < MOST_TREE_SLOTS;
        let is_first_run = self.is_first_run();
        let is_new_shape = is_cacheable && !is_first_run && !self.frame.pc().creates_from(before);
        let entry = is_new_shape.then(|| self.vm.entry(receiver, name));
        self.vm.create_slot(receiver, name, self.get(src))?;
        let after = self.vm.realm.shape_of(receiver);
        if is_cacheable && is_first_run {
            self.take(Shortcut::CreateField { before, after });
        } else if let Some(entry) = entry {
            entry.extended.set(Some(after));
            self.take(Shortcut::CreateAnyField);
            self.frame.pc().remember(self.vm, entry);
        }
        Ok(())
    }

    pub(super) fn new_object(&mut self, dst: Reg, parent: Option<Reg>, room: u16) {
        let shape = match parent {
            Some(parent) => self.vm.heap.child_shape(self.get(parent)),
            None => self.vm.realm.shape(Standard::Object),
        };
        self.frame.pc().set_cache(&mut self.vm.heap, shape.raw());
        let object = self.vm.heap.object(shape, room.into());
        self.set(dst, object);
    }

    pub(super) fn compose(&mut self, object: Reg, source: Reg, declared: Run<Symbol>) -> Outcome<()> {
        let (code, target) = (self.frame.code, self.get(object));
        let declared = declared.of_parallel(&code.name_lists);
        let is_whole = |from: &Gc<Object>| {
            let is_small = !from.shape().is_unique() && from.value().as_host_cell().is_none();
            is_small && declared.iter().all(|&name| from.slot(name).is_none())
        };
        if let Some((to, from)) = target.as_object().zip(self.get(source).as_object().filter(is_whole))
            && self.vm.heap.try_copy_slots(to, from)
        {
            return self.vm.charge_each(from.slots().len());
        }
        let mut slots = self.vm.local_slots(self.get(source))?;
        self.vm.charge_each(slots.len())?;
        if declared.len() <= MOST_TREE_SLOTS {
            slots.retain(|(name, _)| !declared.contains(name));
        } else {
            let declared: HashSet<&Name> = declared.iter().collect();
            slots.retain(|(name, _)| !declared.contains(name));
        }
        let is_taken = |name: Name| target.as_object().is_some_and(|target| target.slot(name).is_some());
        if let Some(&(name, _)) = slots.iter().find(|&&(name, _)| is_taken(name)) {
            let help = format!("declare `{name}` in this body, or leave one out with `...source.without(\"{name}\")`");
            return Err(self
                .vm
                .fail_with_help(format!("composition brings in `{name}`, which the object already has"), help));
        }
        self.vm.heap.check_room(size_of_val(&*slots))?;
        let Some(open) = target.as_object().filter(|target| target.is_open()) else {
            return slots.into_iter().try_for_each(|(name, value)| self.vm.create_slot(target, name, value));
        };
        slots.into_iter().for_each(|(name, value)| self.vm.add_slot(open, name, value));
        Ok(())
    }

    pub(super) fn new_map(&mut self, dst: Reg, factory: Reg) -> Outcome<()> {
        let (factory, realm) = (self.get(factory), self.vm.realm);
        let shape = if realm.is(factory, Standard::Map) {
            realm.shape(Standard::Map)
        } else if self.vm.finds_standard(factory, realm.selectors.call, Standard::Object)
            && self.vm.finds_standard(factory, realm.selectors.construct, Standard::Map)
        {
            self.vm.heap.child_shape(factory)
        } else {
            return Err(self
                .vm
                .fail("a map literal needs the name `Map` to mean the standard `Map`, or a plain child of it"));
        };
        let map = self.vm.heap.map(shape, false);
        self.set(dst, map);
        Ok(())
    }

    pub(super) fn cannot_unpack(&mut self, src: Reg, count: u16) -> Raised {
        let value = self.get(src);
        let found = value.as_array().map_or_else(|| describe(value).into(), |array| format!("one of {}", array.len()));
        self.vm.fail(format!("creating {count} names needs an Array of at least {count} elements, not {found}"))
    }
}
