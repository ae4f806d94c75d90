//! Conditions, compiled to jumps with no Boolean in between.

use super::expressions::{Form, compares_with};
use super::{Dest, Emitter};
use crate::compile::bytecode::{
    BinaryOp, BooleanUse, Comparison, Constant, Label, Op, Operand, Otherwise, Reg, UnaryOp,
};
use crate::compile::selectors::Control;
use crate::compile::with_stack;
use crate::syntax::ast::{Expr, ExprId};

/// Jump to `target` if the value is `when`, and go on if it is the other Boolean.
#[derive(Clone, Copy)]
pub(super) struct Test {
    pub when: bool,
    pub target: Label,
    pub otherwise: Otherwise,
    /// What a failure of `otherwise` is blamed on.
    pub blame: ExprId,
    /// Where the value goes if it has to be made.
    pub scratch: Reg,
}

impl Test {
    /// The test of the receiver of the inlined send `site`.
    pub fn guard(site: ExprId, when: bool, target: Label, scratch: Reg) -> Test {
        Test { when, target, otherwise: Otherwise::FallBack(site), blame: site, scratch }
    }

    pub fn failing(self, demand: BooleanUse, blame: ExprId) -> Test {
        Test { otherwise: Otherwise::Fail(demand), blame, ..self }
    }
}

impl Emitter<'_> {
    pub(super) fn branch(&mut self, id: ExprId, test: Test) {
        with_stack(|| self.scoped(|emitter| emitter.branch_on(id, test)));
    }

    fn branch_on(&mut self, id: ExprId, test: Test) {
        let Test { when, target, scratch, .. } = test;
        match (self.ast.expr(id), self.form(id)) {
            (Expr::Bool(value), _) if value == when => self.emit(Op::Jump { target }),
            (Expr::Bool(_), _) => {}
            (Expr::Identical { left, right, negated }, _) => {
                let is_singleton = |constant| matches!(constant, Constant::Null | Constant::Bool(_));
                let (left, right) = self.operands([left, right], Some(scratch), is_singleton);
                self.emit(Op::BranchIdentical { left, right, when: when != negated, target });
            }
            (Expr::NotEqual { left, right }, _) => {
                let test = Test { when: !when, ..test }.failing(BooleanUse::Inequality, id);
                self.compare(id, Comparison::Equal, [left, right], test);
            }
            (_, Form::Binary { op: BinaryOp::Compare(op), left, right, .. }) => {
                self.compare(id, op, [left, right], test)
            }
            (_, Form::Unary { op: UnaryOp::Not, operand, .. }) => {
                self.branch(operand, Test::guard(id, !when, target, scratch));
                self.fall_back_and_branch(id, test);
            }
            (_, Form::Control(Control::Logic { left, stops_at, right })) => {
                let past = self.label();
                self.branch(left, Test::guard(id, stops_at, if stops_at == when { target } else { past }, scratch));
                self.branch_on_block(right, test.failing(BooleanUse::RightOperand, id));
                self.fall_back_and_branch(id, test);
                self.bind(past);
            }
            _ => {
                let src = self.operand(id, false, Some(scratch));
                self.branch_on_register(src, test);
            }
        }
    }

    pub(super) fn branch_on_register(&mut self, src: Reg, test: Test) {
        self.emit_for(test.blame, Op::Branch { src, when: test.when, target: test.target, otherwise: test.otherwise });
    }

    fn compare(&mut self, id: ExprId, op: Comparison, operands: [ExprId; 2], test: Test) {
        let (left, right) = self.operands(operands, Some(test.scratch), |constant| compares_with(op, constant));
        let window = self.free_window(1);
        self.emit_for(id, Op::Compare { op, left, right, when: test.when, target: test.target, window });
        self.branch_on_register(window, test);
    }

    /// Inlines a block, and tests its value.
    pub(super) fn branch_on_block(&mut self, literal: ExprId, test: Test) {
        match self.body_of(literal).split_last() {
            Some((&last, others)) if !self.owns_home(literal) => {
                self.in_scope(self.scopes.scope_of(literal), 0, |emitter| {
                    others.iter().for_each(|&item| emitter.expression(item, Dest::Discard));
                    emitter.branch(last, test);
                });
            }
            _ => {
                self.block(literal, 0, Dest::Scratch(test.scratch));
                self.branch_on_register(test.scratch, test);
            }
        }
    }

    /// The fallback of a send inside a condition: whatever it answers is tested in turn.
    fn fall_back_and_branch(&mut self, site: ExprId, test: Test) {
        if self.fallbacks.contains(site) {
            let past = self.label();
            self.emit(Op::Jump { target: past });
            self.real_send(site, test.scratch, None, Dest::Scratch(test.scratch));
            self.branch_on_register(test.scratch, test);
            self.bind(past);
        }
    }

    /// The value of `===`, `!==` or `!=`, which is always a Boolean.
    pub(super) fn boolean(&mut self, id: ExprId, dest: Dest) {
        self.scoped(|emitter| {
            let (target, scratch) = (emitter.label(), dest.scratch().unwrap_or_else(|| emitter.register()));
            emitter.branch(id, Test::guard(id, false, target, scratch).failing(BooleanUse::Inequality, id));
            emitter.either_boolean(target, false, dest);
        });
    }

    /// Delivers `at_target` if the code before jumped to `target`, and its opposite if not.
    pub(super) fn either_boolean(&mut self, target: Label, at_target: bool, dest: Dest) {
        let end = self.label();
        self.deliver(dest, Operand::Constant(Constant::Bool(!at_target)));
        self.jump_unless_returned(dest, end);
        self.bind(target);
        self.deliver(dest, Operand::Constant(Constant::Bool(at_target)));
        self.bind(end);
    }

    pub(super) fn jump_unless_returned(&mut self, dest: Dest, target: Label) {
        if dest != Dest::Return {
            self.emit(Op::Jump { target });
        }
    }
}
