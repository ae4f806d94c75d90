//! Scopes: a function's prologue, inlined blocks, and `^`.

use super::expressions::Form;
use super::{Dest, Emitter, Home, HomeKind, Place};
use crate::compile::bytecode::{BoxedRange, Certain, Constant, Label, Op, Operand, Reg, RegionKind};
use crate::compile::scopes::{Scope, ScopeId, VarId};
use crate::syntax::ast::{Expr, ExprId};

impl<'a> Emitter<'a> {
    pub(super) fn function(&mut self, id: ScopeId) {
        let scope = self.scopes.scope(id);
        let Some(literal) = scope.literal else { return self.top_level(&self.ast.top_level, false) };
        let this = self.register();
        let first_param = self.registers(self.unit.params(id).len());
        let home = scope.has_return.then(|| self.registers(2));
        let method_home = scope.has_super.then(|| self.register());
        self.place = Place { this, has_receiver: true, method_home, module_context: 0 };

        let has_token = scope.captures_home() || !self.home_capturers.is_empty();
        let token = home.filter(|_| has_token);
        if token.is_some() || method_home.is_some() {
            self.emit(Op::EnterPlain { home: token, inherits_home: scope.captures_home(), method_home });
            self.proto.method_entry = self.here();
            self.emit(Op::EnterMethod { home: token, method_home });
        }
        let body = |emitter: &mut Self| {
            emitter.in_scope(id, first_param, |emitter| emitter.sequence(emitter.body_of(literal), Dest::Return));
        };
        let Some(state) = home else { return body(self) };
        let kind = if scope.is_outermost { HomeKind::Function } else { HomeKind::Dynamic };
        let landing = self.label();
        self.with_home(state, kind, has_token, landing, body);
        self.bind(landing);
        self.emit(Op::Return { value: Operand::Reg(state + 1) });
    }

    /// Runs `items` of the top level; or, with `has_receiver`, of an object literal there, whose object is `this`.
    pub(super) fn top_level(&mut self, items: &[ExprId], has_receiver: bool) {
        let (this, module_context) = (self.register(), self.register());
        self.place = Place { this, has_receiver, method_home: None, module_context };
        self.emit(Op::LoadContext { dst: module_context });
        self.sequence(items, Dest::Return);
    }

    fn with_home(&mut self, state: Reg, kind: HomeKind, has_token: bool, landing: Label, body: impl FnOnce(&mut Self)) {
        self.region(RegionKind::Home { has_token }, state, landing, |emitter| {
            emitter.home = Some(Home { state, kind, depth: emitter.open_regions.len() });
            body(emitter);
            emitter.home = None;
        });
    }

    pub(super) fn body_of(&self, literal: ExprId) -> &'a [ExprId] {
        let Expr::Closure { body, .. } = self.ast.expr(literal) else { unreachable!("blocks are Closure literals") };
        body.of(&self.ast.sequences)
    }

    pub(super) fn sequence(&mut self, items: &[ExprId], dest: Dest) {
        let Some((&last, others)) = items.split_last() else {
            return self.deliver(dest, Operand::Constant(Constant::Null));
        };
        if let Expr::Return(value) = self.ast.expr(last)
            && (!others.is_empty() || self.is_call(value))
        {
            self.end_walks_early();
        }
        others.iter().for_each(|&item| self.expression(item, Dest::Discard));
        self.expression(last, dest);
    }

    fn is_call(&self, id: ExprId) -> bool {
        matches!((self.ast.expr(id), self.form(id)), (Expr::Call { .. } | Expr::Send { .. }, Form::Other))
    }

    /// For code that ends in `^`, so that a loop which changes its collection and leaves does not copy it.
    /// Only a handler could take such code back into a loop.
    fn end_walks_early(&mut self) {
        let Some(home) = self.home else { return };
        let left = self.open_regions[home.depth..].iter().rev().take_while(|(kind, _)| *kind != RegionKind::Handler);
        let walks: Vec<Reg> = left.filter(|(kind, _)| *kind == RegionKind::Walk).map(|&(_, state)| state).collect();
        for state in walks {
            self.emit(Op::EachEnd { state });
            self.emit(Op::Load { dst: state, value: Constant::Null });
        }
    }

    /// Emits `body` with the scope's locals in place. Its arguments are in the registers from `first_param` on.
    pub(super) fn in_scope(&mut self, id: ScopeId, first_param: Reg, body: impl FnOnce(&mut Self)) {
        let (scope, params) = (self.scopes.scope(id), self.unit.params(id));
        let outer = self.place;
        self.place.has_receiver = true;
        self.scoped(|emitter| {
            emitter.place_locals(scope, first_param, params.len());
            for (index, param) in params.iter().enumerate() {
                let argument = first_param.saturating_add(index as Reg);
                if let Some(default) = param.default {
                    let supplied = emitter.label();
                    emitter.emit(Op::JumpIfPresent { src: argument, target: supplied });
                    emitter.expression(default, Dest::Scratch(argument));
                    emitter.bind(supplied);
                }
                if scope.is_dynamic {
                    let object = emitter.local(scope.vars.start).reg;
                    emitter.emit(Op::CreateField { object, src: argument, name: param.name });
                } else {
                    emitter.initialize(scope.vars.start + index as VarId, argument);
                }
            }
            body(emitter);
        });
        self.place = outer;
        for var in scope.vars.clone() {
            let local = *self.local(var);
            if local.is_boxed {
                let range = local.boxed_at..self.here();
                self.proto.boxed.push(BoxedRange { reg: local.reg, range, created: local.created_at });
            } else if self.scopes.vars[var as usize].is_assigned {
                self.proto.variables.push((local.reg, local.created_at..self.here()));
            }
        }
    }

    fn place_locals(&mut self, scope: &Scope, first_param: Reg, param_count: usize) {
        for (index, var) in scope.vars.clone().enumerate() {
            // An early Closure needs the cell while the argument still waits in its register.
            let is_seen_early = self.scopes.vars[var as usize].is_seen_early;
            let is_in_place = index < param_count && !scope.is_dynamic && !is_seen_early;
            let reg = if is_in_place { first_param.saturating_add(index as Reg) } else { self.register() };
            self.local(var).reg = reg;
            if scope.is_dynamic {
                self.emit(Op::NewContext { dst: reg });
            } else if is_seen_early && self.local(var).is_boxed {
                self.emit(Op::NewCell { dst: reg, src: None });
                self.local(var).boxed_at = self.here();
            }
        }
    }

    /// Whether an inlined block is its own return home, as one in the top level is.
    pub(super) fn owns_home(&self, literal: ExprId) -> bool {
        let scope = self.scopes.scope(self.scopes.scope_of(literal));
        scope.is_outermost && scope.has_return
    }

    /// Inlines a block. Its arguments, if it takes any, are in the registers from `first_param` on.
    pub(super) fn block(&mut self, literal: ExprId, first_param: Reg, dest: Dest) {
        let (id, items) = (self.scopes.scope_of(literal), self.body_of(literal));
        if !self.owns_home(literal) {
            return self.in_scope(id, first_param, |emitter| emitter.sequence(items, dest));
        }
        self.scoped(|emitter| {
            let (state, end) = (emitter.registers(2), emitter.label());
            let next_capturer =
                emitter.home_capturers.get(emitter.home_capturers.partition_point(|&other| other <= id));
            let has_token = next_capturer.is_some_and(|&other| other < emitter.scopes.scope(id).end);
            if has_token {
                emitter.emit(Op::NewHome { dst: state });
            }
            emitter.with_home(state, HomeKind::Block(end), has_token, end, |emitter| {
                emitter.in_scope(id, first_param, |emitter| emitter.sequence(items, Dest::Scratch(state + 1)));
            });
            emitter.bind(end);
            emitter.deliver(dest, Operand::Reg(state + 1));
        });
    }

    /// `^value`
    pub(super) fn leave(&mut self, id: ExprId, value: ExprId) {
        let Some(home) = self.home else {
            self.expression(value, Dest::Discard);
            return self.emit_for(id, Op::Fail(Certain::ReturnWithoutHome));
        };
        let between = self.open_regions[home.depth..].to_vec();
        if between.is_empty() && home.kind == HomeKind::Function {
            return self.expression(value, Dest::Return);
        }
        let crosses = |wanted: RegionKind| between.iter().any(|&(kind, _)| kind == wanted);
        self.scoped(|emitter| {
            let src = emitter.operand(value, false, None);
            if home.kind == HomeKind::Dynamic {
                let is_direct = !crosses(RegionKind::Ensure) && !crosses(RegionKind::Walk);
                return emitter.emit_for(id, Op::Leave { src, home: home.state, is_direct });
            }
            if crosses(RegionKind::Ensure) {
                return emitter.emit_for(id, Op::LeaveTo { src, home: home.state });
            }
            for &(_, state) in between.iter().filter(|(kind, _)| *kind == RegionKind::Walk) {
                emitter.emit(Op::EachEnd { state });
            }
            if let HomeKind::Block(target) = home.kind {
                emitter.copy(home.state + 1, src);
                emitter.emit(Op::Jump { target });
            } else {
                emitter.emit(Op::Return { value: Operand::Reg(src) });
            }
        });
    }
}
