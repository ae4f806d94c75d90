//! Names that the compiler could not place: those in real scopes, in the module, and on the receiver.

use super::Execution;
use crate::compile::bytecode::{Label, Reg};
use crate::heap::{Gc, Name, Object, State, Value};
use crate::syntax::ast::Symbol;
use crate::vm::dispatch::{Pc, Shortcut};
use crate::vm::{Outcome, Problem, Raised, Standard};

impl Execution<'_> {
    pub(super) fn try_slot(&mut self, dst: Reg, object: Reg, name: Symbol, found: Label) -> Pc {
        let (object, name) = (self.get(object), self.name(name));
        let entry = self.cached_entry(object, name);
        let Some((value, _)) = entry.read(object).filter(|_| entry.is_local) else { return self.frame.pc().next() };
        self.set(dst, value);
        self.frame.code.pc(found as usize)
    }

    /// The scope at module level or outside it that has `name`, and the slot's index.
    fn find_outer(&self, name: Name) -> Option<(Gc<Object>, usize)> {
        let mut scopes = self.frame.code.module.scopes(self.vm.realm);
        scopes.find_map(|scope| Some((scope, scope.shape().index_of(name)?)))
    }

    /// Takes `shortcut` until the module's scopes next change.
    fn resolve(&mut self, shortcut: Shortcut<'_>) {
        let pc = self.frame.pc();
        if pc.mark_resolved() {
            self.frame.code.module.resolved_sites.add(self.frame.code, self.frame.index);
        }
        pc.take_shortcut(self.vm, shortcut);
    }

    fn unknown(&mut self, name: Name, this: Option<Value>, is_assignment: bool) -> Raised {
        self.vm.raise(Standard::SlotNotFound, Problem::UnknownName { name, this, is_assignment })
    }

    pub(super) fn get_global(&mut self, dst: Reg, name: Symbol, this: Option<Reg>) -> Outcome<()> {
        let (name, this) = (self.name(name), this.map(|this| self.get(this)));
        if let Some((scope, index)) = self.find_outer(name) {
            let slot = &scope.slots()[index];
            self.resolve(Shortcut::GetGlobal(slot));
            self.set(dst, slot.get());
            return Ok(());
        }
        let Some(receiver) = this else { return Err(self.unknown(name, this, false)) };
        self.resolve(self.reader(receiver, name));
        let value = match self.cached_entry(receiver, name).read(receiver) {
            Some((stored, home)) => self.vm.extract(stored, receiver, home)?,
            None => self.vm.unshaped_member(receiver, name)?.ok_or_else(|| self.unknown(name, this, false))?,
        };
        self.set(dst, value);
        Ok(())
    }

    pub(super) fn find_global(&mut self, place: Reg, name: Symbol, this: Option<Reg>) -> Outcome<()> {
        let (name, this) = (self.name(name), this.map(|this| self.get(this)));
        if let Some((scope, _)) = self.find_outer(name) {
            let holder = if scope == self.frame.code.module.context { Value::NULL } else { scope.value() };
            self.resolve(Shortcut::Load(holder));
            self.set(place, holder);
            return Ok(());
        }
        self.resolve(Shortcut::FindOnReceiver);
        match this.filter(|&receiver| self.cached_entry(receiver, name).is_local) {
            Some(receiver) => self.set(place, receiver),
            None => return Err(self.unknown(name, this, true)),
        }
        Ok(())
    }

    pub(super) fn set_place(&mut self, place: Reg, src: Reg, name: Symbol) -> Outcome<()> {
        let (place, value) = (self.get(place), self.get(src));
        if let Some(cell) = place.as_cell() {
            self.frame.pc().take_shortcut(self.vm, Shortcut::SetCell);
            self.vm.heap.store(&cell.value, value);
            return Ok(());
        }
        let (context, symbol, name) = (self.frame.code.module.context, name, self.name(name));
        if place.as_object().unwrap_or(context).slot(name).is_none() {
            return Err(self.vm.fail(format!("cannot assign `{name}`: it was removed while its value was evaluated")));
        }
        if !place.is_null() {
            return self.set_field(place, src, symbol);
        }
        if let Some(slot) = context.slot(name).filter(|_| context.state() != State::Frozen) {
            self.resolve(Shortcut::SetGlobal(slot));
        }
        self.vm.assign_slot(context.value(), name, value)
    }
}
