//! Inlined control flow, and the real sends that its guards fall back to.

use super::conditions::Test;
use super::{Dest, Emitter};
use crate::compile::Author;
use crate::compile::bytecode::{
    Arguments, BooleanUse, Callee, Comparison, Constant, Fallback, Op, Operand, Reg, RegionKind, WINDOW_HEAD,
};
use crate::compile::selectors::Control;
use crate::syntax::ast::{Expr, ExprId};

const NULL: Operand = Operand::Constant(Constant::Null);

impl Emitter<'_> {
    pub(super) fn control(&mut self, site: ExprId, control: Control, dest: Dest) {
        self.scoped(|emitter| match control {
            Control::If { condition, when, then, otherwise } => {
                emitter.choice(site, condition, when, then, otherwise, dest)
            }
            Control::Logic { left, stops_at, right } => emitter.logic(site, left, stops_at, right, dest),
            Control::Loop { condition, body, tests_first, repeats_when } => {
                emitter.repetition(site, condition, body, tests_first, repeats_when, dest);
            }
            Control::Each { source, body } => emitter.each(site, source, body, dest),
            Control::Count { call, range, from, to, step, body } => {
                let window = emitter.range(call, [range, from, to]);
                emitter.count(site, window, step, body, dest);
            }
            Control::Ensure { body, cleanup } => emitter.ensure(site, body, cleanup, dest),
            Control::Handle { prototype, body, handler } => emitter.handle(site, prototype, body, handler, dest),
            Control::IfNull { subject, when, block } => emitter.if_null(site, subject, when, block, dest),
            Control::Switch { subject, factory, cases } => {
                let ast = emitter.ast;
                emitter.switch(site, subject, factory, cases.of(&ast.sequences).as_chunks().0, dest);
            }
        });
    }

    fn scratch_for(&mut self, dest: Dest) -> Reg {
        dest.scratch().unwrap_or_else(|| self.register())
    }

    fn choice(&mut self, site: ExprId, condition: ExprId, when: bool, then: ExprId, other: Option<ExprId>, dest: Dest) {
        let (scratch, skip, end) = (self.scratch_for(dest), self.label(), self.label());
        self.branch(condition, Test::guard(site, !when, skip, scratch));
        self.block(then, 0, dest);
        if other.is_some() || dest != Dest::Discard {
            self.jump_unless_returned(dest, end);
        }
        self.bind(skip);
        match other {
            Some(other) => self.block(other, 0, dest),
            None => self.deliver(dest, NULL),
        }
        self.fall_back(site, scratch, None, dest);
        self.bind(end);
    }

    fn logic(&mut self, site: ExprId, left: ExprId, stops_at: bool, right: ExprId, dest: Dest) {
        let (scratch, stop) = (self.scratch_for(dest), self.label());
        let test = Test::guard(site, stops_at, stop, scratch);
        self.branch(left, test);
        self.branch_on_block(right, test.failing(BooleanUse::RightOperand, site));
        self.either_boolean(stop, stops_at, dest);
        self.fall_back(site, scratch, None, dest);
    }

    /// The condition comes last, so that a pass takes one jump.
    fn repetition(&mut self, site: ExprId, condition: ExprId, body: ExprId, tests_first: bool, when: bool, dest: Dest) {
        let result = (dest != Dest::Discard).then(|| self.scratch_for(dest));
        let each_pass = result.map_or(Dest::Discard, Dest::Scratch);
        let (again, test) = (self.label(), self.label());
        if tests_first {
            self.deliver(each_pass, NULL);
            self.emit_for(site, Op::Jump { target: test });
        }
        self.bind(again);
        self.block(body, 0, each_pass);
        self.bind(test);
        let scratch = self.register();
        self.branch_on_block(
            condition,
            Test::guard(site, when, again, scratch).failing(BooleanUse::LoopCondition, site),
        );
        self.deliver(dest, result.map_or(NULL, Operand::Reg));
    }

    fn each(&mut self, site: ExprId, source: ExprId, body: ExprId, dest: Dest) {
        let state = self.registers(2);
        self.push(source);
        let pair = self.unit.params(self.scopes.scope_of(body)).len() == 2;
        let (binder, again, next) = (self.registers(1 + usize::from(pair)), self.label(), self.label());
        self.emit_for(site, Op::EachStart { state, next, site });
        self.region(RegionKind::Walk, state, next, |emitter| {
            emitter.bind(again);
            emitter.block(body, binder, Dest::Discard);
            emitter.bind(next);
            emitter.emit_for(site, Op::EachNext { state, binder, pair, body: again });
        });
        self.emit(Op::EachEnd { state });
        self.deliver(dest, Operand::Reg(state + 2));
        self.fall_back(site, state + 2, None, dest);
    }

    /// Evaluates `Range(from, to)` in a new window.
    fn range(&mut self, call: ExprId, [range, from, to]: [ExprId; 3]) -> Reg {
        let window = self.registers(0);
        self.push(range);
        self.registers(usize::from(WINDOW_HEAD) - 1);
        self.push(from);
        self.push(to);
        self.emit_for(call, Op::NewRange { window });
        window
    }

    fn count(&mut self, site: ExprId, window: Reg, step: Option<ExprId>, body: ExprId, dest: Dest) {
        let step_reg = self.register();
        if let Some(step) = step {
            self.expression(step, Dest::Scratch(step_reg));
        }
        let (binder, again, exit) = (self.register(), self.label(), self.label());
        self.emit_for(site, Op::RangeStart { window, binder, stepped: step.is_some(), exit, site });
        self.bind(again);
        self.block(body, binder, Dest::Discard);
        self.emit_for(site, Op::RangeNext { window, binder, body: again });
        self.bind(exit);
        self.deliver(dest, NULL);
        self.fall_back(site, window, step.map(|_| step_reg), dest);
    }

    fn ensure(&mut self, site: ExprId, body: ExprId, cleanup: ExprId, dest: Dest) {
        let (state, landing) = (self.registers(2), self.label());
        self.region(RegionKind::Ensure, state, landing, |emitter| emitter.block(body, 0, Dest::Scratch(state + 1)));
        self.deliver(Dest::Scratch(state), NULL);
        self.bind(landing);
        self.block(cleanup, 0, Dest::Discard);
        self.emit_for(site, Op::EndEnsure { state });
        self.deliver(dest, Operand::Reg(state + 1));
    }

    fn handle(&mut self, site: ExprId, prototype: ExprId, body: ExprId, handler: ExprId, dest: Dest) {
        let (state, landing, end) = (self.registers(0), self.label(), self.label());
        self.push(prototype);
        let error = self.register();
        if self.unit.author == Author::User {
            self.guard_standard(site, state);
        }
        self.region(RegionKind::Handler, state, landing, |emitter| emitter.block(body, 0, dest));
        self.jump_unless_returned(dest, end);
        self.bind(landing);
        self.block(handler, error, dest);
        self.fall_back(site, state, None, dest);
        self.bind(end);
    }

    fn if_null(&mut self, site: ExprId, subject: ExprId, when: bool, block: ExprId, dest: Dest) {
        let (skip, end) = (self.label(), self.label());
        // The block's parameter takes over this register, so it cannot be the destination.
        let value = dest.scratch().filter(|_| when).unwrap_or_else(|| self.register());
        self.expression(subject, Dest::Scratch(value));
        self.guard_standard(site, value);
        self.emit(Op::BranchIdentical { left: value, right: NULL, when: !when, target: skip });
        self.block(block, value, dest);
        self.jump_unless_returned(dest, end);
        self.bind(skip);
        self.deliver(dest, Operand::Reg(value));
        self.fall_back(site, value, None, dest);
        self.bind(end);
    }

    fn switch(&mut self, site: ExprId, subject: ExprId, factory: ExprId, cases: &[[ExprId; 2]], dest: Dest) {
        let (value, scratch, standard, end) = (self.register(), self.register(), self.register(), self.label());
        self.expression(subject, Dest::Scratch(value));
        self.guard_standard(site, value);

        let any = cases.last().map(|&[key, _]| key).filter(|&key| self.constant(key).is_none());
        let (refused, start) = (self.label(), self.label());
        for (name, expected) in [(factory, Constant::Map)].into_iter().chain(any.map(|key| (key, Constant::Any))) {
            self.expression(name, Dest::Scratch(scratch));
            self.emit(Op::Load { dst: standard, value: expected });
            self.emit(Op::BranchIdentical {
                left: scratch,
                right: Operand::Reg(standard),
                when: false,
                target: refused,
            });
        }
        self.emit(Op::Jump { target: start });
        // This guard always fails. It comes before the blocks so that what they use is still live at it.
        self.bind(refused);
        self.emit(Op::Load { dst: scratch, value: Constant::Null });
        self.branch_on_register(scratch, Test::guard(site, true, start, scratch));
        self.bind(start);

        for &[key, block] in cases {
            let next = self.label();
            if let Some(pattern) = self.constant(key) {
                self.unless_equal(key, pattern, value, Test::guard(site, false, next, scratch));
            }
            self.block(block, 0, dest);
            self.jump_unless_returned(dest, end);
            self.bind(next);
        }
        if any.is_none() {
            // With no cases, the real method signals the right Error.
            self.emit(Op::Load { dst: standard, value: Constant::Map });
            self.emit_for(site, Op::NewMap { dst: standard, factory: standard });
            self.send_with(site, value, Some(standard), dest);
            self.jump_unless_returned(dest, end);
        }
        if self.fallbacks.contains(site) {
            // The subject stays where it is, since not every guard is of it.
            self.proto.fallbacks.insert(site, Fallback { entry: self.here(), receiver: scratch });
            self.send_with(site, value, None, dest);
        }
        self.bind(end);
    }

    /// Takes the jump of `test` unless `pattern == subject`, which is never the subject's own method.
    fn unless_equal(&mut self, key: ExprId, pattern: Constant, subject: Reg, test: Test) {
        let Test { when, target, scratch, .. } = test;
        if let Constant::Null | Constant::Bool(_) = pattern {
            return self.emit(Op::BranchIdentical { left: subject, right: Operand::Constant(pattern), when, target });
        }
        self.emit(Op::Load { dst: scratch, value: pattern });
        let (op, right, window) = (Comparison::Equal, Operand::Reg(subject), self.free_window(1));
        self.emit_for(key, Op::Compare { op, left: scratch, right, when, target, window });
        self.branch_on_register(window, test.failing(BooleanUse::Inequality, key));
    }

    fn guard_standard(&mut self, site: ExprId, src: Reg) {
        let Expr::Send { selector, .. } = self.ast.expr(site) else { unreachable!("a site is a send") };
        self.emit_for(site, Op::GuardStandard { src, selector, site });
    }

    /// Follows an inlined form with its real send, if this version has one.
    fn fall_back(&mut self, site: ExprId, receiver: Reg, first_argument: Option<Reg>, dest: Dest) {
        if self.fallbacks.contains(site) {
            let past = self.label();
            self.jump_unless_returned(dest, past);
            self.real_send(site, receiver, first_argument, dest);
            self.bind(past);
        }
    }

    /// Where the guards of `site` go when they fail.
    pub(super) fn real_send(&mut self, site: ExprId, receiver: Reg, first_argument: Option<Reg>, dest: Dest) {
        self.proto.fallbacks.insert(site, Fallback { entry: self.here(), receiver });
        self.send_with(site, receiver, first_argument, dest);
    }

    /// Sends what `site` stands for. Every argument but `first_argument` is a literal.
    fn send_with(&mut self, site: ExprId, receiver: Reg, first_argument: Option<Reg>, dest: Dest) {
        let Expr::Send { selector, args, .. } = self.ast.expr(site) else { unreachable!("a site is a send") };
        let args = args.of(&self.ast.args);
        self.produce(dest, |emitter, _, dst| {
            let (window, mut last) = (emitter.registers(WINDOW_HEAD.into()), 0);
            for (index, arg) in args.iter().enumerate() {
                last = emitter.register();
                match first_argument.filter(|_| index == 0) {
                    Some(src) => emitter.copy(last, src),
                    None => emitter.expression(arg.value(), Dest::Scratch(last)),
                }
            }
            let arguments = Arguments::Plain { count: args.len() as u16, last };
            emitter.emit_for(site, Op::Call { dst, window, callee: Callee::Method { receiver, selector }, arguments });
        });
    }
}
