//! Bare names: reading, assigning, creating and capturing them.

use super::{Dest, Emitter, Local};
use crate::compile::bytecode::{CaptureSource, Certain, Child, Constant, Label, Op, Operand, Reg};
use crate::compile::scopes::{Candidate, VarId};
use crate::syntax::ast::{ExprId, Symbol};

/// Where a variable is, as this function sees it.
#[derive(Clone, Copy)]
enum Location {
    Reg(Reg),
    Cell(Reg),
    Capture(u32),
    CapturedCell(u32),
}

impl<'a> Emitter<'a> {
    pub(super) fn local(&mut self, var: VarId) -> &mut Local {
        &mut self.locals[(var - self.first_var) as usize]
    }

    fn locate(&mut self, var: VarId) -> Location {
        if var >= self.first_var {
            let local = self.local(var);
            return if local.is_boxed { Location::Cell(local.reg) } else { Location::Reg(local.reg) };
        }
        let position = self.captures.partition_point(|capture| capture.var < var);
        let index = self.first_capture + position as u32;
        if self.captures[position].is_cell { Location::CapturedCell(index) } else { Location::Capture(index) }
    }

    /// Where the name may be. A local of this very function that is not created yet is surely absent.
    fn places(&self, id: ExprId) -> impl Iterator<Item = Candidate> + use<'a> {
        let first_var = self.first_var;
        let is_absent = move |place: &Candidate| matches!(*place, Candidate::Maybe(var) if var >= first_var);
        self.scopes.candidates_of(id).iter().copied().filter(move |place| !is_absent(place))
    }

    /// The variable that a name surely means.
    fn only_var(&self, id: ExprId) -> Option<VarId> {
        match self.places(id).next() {
            Some(Candidate::Definite(var)) => Some(var),
            _ => None,
        }
    }

    /// The register that holds the name `id`, if it can stand as an operand while later ones are evaluated.
    pub(super) fn register_of(&mut self, id: ExprId, later_is_complex: bool) -> Option<Reg> {
        let var = self.only_var(id)?;
        let facts = self.scopes.vars[var as usize];
        let may_change = facts.is_assigned || facts.is_seen_early;
        match self.locate(var) {
            Location::Reg(reg) if !(may_change && later_is_complex) => Some(reg),
            _ => None,
        }
    }

    fn load(&mut self, dst: Reg, var: VarId) {
        match self.locate(var) {
            Location::Reg(src) => self.copy(dst, src),
            Location::Cell(cell) => self.emit(Op::GetCell { dst, cell }),
            Location::Capture(index) => self.emit(Op::GetCapture { dst, index }),
            Location::CapturedCell(index) => self.emit(Op::GetCapturedCell { dst, index }),
        }
    }

    fn store(&mut self, var: VarId, src: Reg) {
        match self.locate(var) {
            Location::Reg(dst) => self.copy(dst, src),
            Location::Cell(cell) => self.emit(Op::SetCell { cell, src }),
            Location::CapturedCell(index) => self.emit(Op::SetCapturedCell { index, src }),
            Location::Capture(_) => unreachable!("an assigned variable is captured as a cell"),
        }
    }

    /// The register of the real object that `place` stands for. Nowhere stands for the module's context.
    pub(super) fn scope_object(&mut self, place: Option<Candidate>) -> Reg {
        match place {
            None => self.place.module_context,
            Some(Candidate::Context(var)) if var >= self.first_var => self.local(var).reg,
            Some(Candidate::Context(var)) => {
                let dst = self.register();
                self.load(dst, var);
                dst
            }
            Some(_) => self.place.this,
        }
    }

    fn receiver(&self) -> Option<Reg> {
        self.place.has_receiver.then_some(self.place.this)
    }

    /// Reads `name` into `dst` and jumps, if it is in the doubtful `place`. `holder` is given the cell or object.
    fn try_place(&mut self, place: Candidate, name: Symbol, dst: Reg, holder: Option<Reg>, found: Label) {
        if let Candidate::Maybe(var) = place {
            let Location::CapturedCell(index) = self.locate(var) else { unreachable!("early captures are cells") };
            if let Some(dst) = holder {
                self.emit(Op::GetCapture { dst, index });
            }
            return self.emit(Op::TryCapturedCell { dst, index, found });
        }
        self.scoped(|emitter| {
            let object = emitter.scope_object(Some(place));
            emitter.copy(holder.unwrap_or(object), object);
            emitter.emit(Op::TrySlot { dst, object, name, found });
        });
    }

    /// Tries each doubtful place in turn, and answers the variable that comes after them, if any.
    fn try_places(&mut self, id: ExprId, name: Symbol, dst: Reg, holder: Option<Reg>, found: Label) -> Option<VarId> {
        for place in self.places(id) {
            match place {
                Candidate::Definite(var) => return Some(var),
                _ => self.try_place(place, name, dst, holder, found),
            }
        }
        None
    }

    pub(super) fn read_name(&mut self, id: ExprId, name: Symbol, dest: Dest) {
        if let Some(reg) = self.register_of(id, false) {
            return self.deliver(dest, Operand::Reg(reg));
        }
        self.produce(dest, |emitter, _, dst| {
            let found = emitter.label();
            match emitter.try_places(id, name, dst, None, found) {
                Some(var) => emitter.load(dst, var),
                None => emitter.emit_for(id, Op::GetGlobal { dst, name, this: emitter.receiver() }),
            }
            emitter.bind(found);
        });
    }

    pub(super) fn assign_name(&mut self, id: ExprId, name: Symbol, value: ExprId, dest: Dest) {
        self.scoped(|emitter| {
            let src = match emitter.only_var(id) {
                Some(var) => emitter.assign_var(var, value),
                None => emitter.assign_place(id, name, value),
            };
            emitter.deliver(dest, Operand::Reg(src));
        });
    }

    fn assign_var(&mut self, var: VarId, value: ExprId) -> Reg {
        if let (Location::Reg(reg), false) = (self.locate(var), self.scopes.is_complex(value)) {
            self.expression(value, Dest::Final(reg));
            return reg;
        }
        let src = self.operand(value, false, None);
        self.store(var, src);
        src
    }

    /// The destination is chosen before the value is evaluated, and may be gone by the time it is written.
    fn assign_place(&mut self, id: ExprId, name: Symbol, value: ExprId) -> Reg {
        let (place, chosen) = (self.register(), self.label());
        let last_var = self.scoped(|emitter| {
            let unused = emitter.register();
            emitter.try_places(id, name, unused, Some(place), chosen)
        });
        match last_var {
            Some(_) => self.emit(Op::Load { dst: place, value: Constant::Absent }),
            None => self.emit_for(id, Op::FindGlobal { place, name, this: self.receiver() }),
        }
        self.bind(chosen);
        let src = self.operand(value, false, None);
        let (elsewhere, done) = (self.label(), self.label());
        if let Some(var) = last_var {
            self.emit(Op::JumpIfPresent { src: place, target: elsewhere });
            self.store(var, src);
            self.emit(Op::Jump { target: done });
        }
        self.bind(elsewhere);
        self.emit_for(id, Op::SetPlace { place, src, name });
        self.bind(done);
        src
    }

    pub(super) fn create_name(&mut self, id: ExprId, name: Symbol, value: ExprId, dest: Dest) {
        let place = self.scopes.candidates_of(id).first().copied();
        self.scoped(|emitter| match place {
            Some(Candidate::Definite(var)) if !emitter.scopes.vars[var as usize].is_seen_early => {
                let reg = emitter.local(var).reg;
                emitter.expression(value, Dest::Scratch(reg));
                emitter.deliver(dest, Operand::Reg(reg));
                emitter.initialize(var, reg);
            }
            _ => {
                let src = emitter.operand(value, false, None);
                emitter.create_in(id, place, name, src);
                emitter.deliver(dest, Operand::Reg(src));
            }
        });
    }

    pub(super) fn create_names(&mut self, id: ExprId, names: &[Symbol], value: ExprId, dest: Dest) {
        self.scoped(|emitter| {
            let src = emitter.operand(value, false, None);
            let first = emitter.registers(names.len());
            emitter.emit_for(id, Op::Unpack { first, src, count: names.len() as u16 });
            let mut places = emitter.scopes.candidates_of(id).iter().copied();
            for (index, &name) in names.iter().enumerate() {
                emitter.create_in(id, places.next(), name, first.saturating_add(index as Reg));
            }
            emitter.deliver(dest, Operand::Reg(src));
        });
    }

    fn create_in(&mut self, id: ExprId, place: Option<Candidate>, name: Symbol, src: Reg) {
        match place {
            Some(Candidate::Definite(var)) => self.initialize(var, src),
            Some(Candidate::Duplicate) => self.emit_for(id, Op::Fail(Certain::DuplicateLocal(name))),
            _ => {
                let object = self.scope_object(place);
                self.emit_for(id, Op::CreateField { object, src, name });
            }
        }
    }

    /// Gives a local its first value.
    pub(super) fn initialize(&mut self, var: VarId, src: Reg) {
        let local = *self.local(var);
        if local.is_boxed && !self.scopes.vars[var as usize].is_seen_early {
            self.emit(Op::NewCell { dst: local.reg, src: Some(src) });
            self.local(var).boxed_at = self.here();
        } else {
            self.store(var, src);
        }
        self.local(var).created_at = self.here();
    }

    /// Makes a real Closure.
    pub(super) fn closure(&mut self, literal: ExprId, dst: Reg) {
        let id = self.scopes.scope_of(literal);
        let scope = self.scopes.scope(id);
        let in_register = |reg: Option<Reg>| reg.map_or(CaptureSource::Absent, CaptureSource::Reg);
        let mut captures = Vec::new();
        captures.extend(scope.captures_home().then(|| in_register(self.home.map(|home| home.state))));
        captures.extend(scope.has_super.then(|| in_register(self.place.method_home)));
        for capture in self.scopes.captures(id) {
            captures.push(match self.locate(capture.var) {
                Location::Cell(reg) if !capture.is_cell => CaptureSource::CellIn(reg),
                Location::Reg(reg) | Location::Cell(reg) => CaptureSource::Reg(reg),
                Location::Capture(index) | Location::CapturedCell(index) => CaptureSource::Capture(index),
            });
        }
        let child = self.proto.children.len() as u32;
        self.proto.children.push(Child { scope: id, captures: captures.into() });
        self.emit_for(literal, Op::NewClosure { dst, this: self.place.this, child });
    }
}
