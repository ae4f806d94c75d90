//! Which part of the builder each instruction goes to.

use super::state::Val;
use super::{Builder, Step};
use crate::compile::bytecode::{Op, Otherwise, Reg};
use crate::heap::Tag;
use crate::vm::jit::flow;
use crate::vm::jit::runtime::Reason;

impl Builder<'_> {
    pub(super) fn instruction(&mut self) -> Step {
        match self.frame().op() {
            Op::Move { src, .. } => self.answer(self.get(src)),
            Op::Load { value, .. } => {
                let value = self.literal(value);
                self.answer(value)
            }
            Op::LoadContext { .. } => {
                let context = self.constant(self.frame().code.module.context.value());
                self.answer(context)
            }
            op @ (Op::NewCell { .. }
            | Op::GetCell { .. }
            | Op::SetCell { .. }
            | Op::GetCapture { .. }
            | Op::GetCapturedCell { .. }
            | Op::SetCapturedCell { .. }
            | Op::TryCapturedCell { .. }
            | Op::NewClosure { .. }) => self.variable(op),
            Op::TrySlot { dst, object, name, found } => self.try_slot(dst, object, name, found),
            Op::GetGlobal { name, this, .. } => self.get_global(name, this),
            Op::FindGlobal { name, this, .. } => self.find_global(name, this),
            Op::SetPlace { place, src, name } => self.set_place(place, src, name),
            Op::GetField { object, name, .. } => self.get_field(self.get(object), name),
            Op::SetField { object, src, name } => self.set_field(self.get(object), src, name),
            Op::CreateField { object, src, name } => self.create_field(object, src, name),
            Op::NewObject { parent, room, .. } => self.new_object(parent, room),
            Op::Unpack { first, src, count } => self.unpack(first, src, count),

            Op::Binary { op, left, right, selector, .. } => self.binary(op, left, right, selector),
            Op::Unary { op, src, selector, .. } => self.unary(op, src, selector),
            Op::SetIndex { object, index, src, .. } => self.set_index(object, index, src),
            Op::Compare { op, left, right, .. } => self.comparison(op, left, right),

            Op::Jump { target } => self.go(target as usize),
            Op::JumpIfPresent { src, target } => {
                let is_absent = self.has_tag(self.get(src), Tag::Absent);
                self.decide(is_absent, [self.frame().index + 1, target as usize])
            }
            Op::Branch { src, when, target, otherwise } => self.branch(src, when, target, otherwise),
            Op::BranchIdentical { left, right, .. } => {
                let right = self.operand(right);
                self.identical(self.get(left), right)
            }
            Op::GuardStandard { src, selector, .. } => self.guard_standard(src, selector),

            Op::Call { callee, arguments, .. } => self.call(callee, arguments),
            op @ (Op::EnterPlain { .. } | Op::EnterMethod { .. } | Op::NewHome { .. }) => self.enter(op, None),
            Op::Return { value } => {
                let value = self.operand(value);
                self.finish(self.frames.len() - 1, value)
            }
            Op::Leave { src, home, .. } => self.leave_home(self.get(src), self.get(home)),
            Op::EndEnsure { state } => {
                let is_ordinary = self.has_tag(self.get(state), Tag::Null);
                self.split(is_ordinary, Builder::next)?;
                self.leave(Reason::Planned)
            }
            Op::LeaveTo { .. } | Op::Fail(_) => self.leave(Reason::Planned),

            Op::EachStart { state, next, .. } => self.each_start(state, next),
            Op::EachNext { state, binder, pair, body } => self.each_next(state, binder, pair, body),
            Op::EachEnd { state } => {
                self.end_walk(self.get(state));
                self.next()
            }
            Op::NewRange { window } => self.new_range(window),
            Op::RangeStart { window, binder, stepped, exit, .. } => self.range_start(window, binder, stepped, exit),
            Op::RangeNext { window, binder, body } => self.range_next(window, binder, body),

            Op::AddEntry { map, window } => self.add_entry(map, window),
            Op::NewMap { dst, factory } => self.new_map(dst, factory),
            Op::NewArguments { .. } => {
                let list = self.defer_array(Vec::new());
                self.answer(list)
            }
            Op::PushArguments { list, first, count } => {
                self.push_arguments(list, (first..first + count).map(|reg| self.get(reg)).collect())
            }
            Op::SpreadArguments { list, src } => self.spread_arguments(list, src),
            Op::Compose { object, source, declared } => self.compose(object, source, declared),
            Op::NewContext { .. } => self.miss(),
        }
    }

    fn branch(&mut self, src: Reg, when: bool, target: u32, otherwise: Otherwise) -> Step {
        let (value, next) = (self.get(src), self.frame().index + 1);
        let targets = if when { [target as usize, next] } else { [next, target as usize] };
        let is_boolean = self.is_boolean(value);
        if matches!(otherwise, Otherwise::FallBack(_))
            && self.site().cases.iter().any(|it| !matches!(it.tag, Tag::True | Tag::False))
        {
            let is_other = self.not(is_boolean);
            self.split(is_other, |builder| builder.fall_back(value))?;
        } else {
            self.insist(is_boolean, true)?;
        }
        let flag = self.has_tag(value, Tag::True);
        self.decide(flag, targets)
    }

    /// Goes on with the real send that the present guard stands for.
    pub(super) fn fall_back(&mut self, receiver: Val) -> Step {
        let (proto, site) = (&self.frame().code.proto, flow::guarded_site(self.frame().op()));
        let Some(&fallback) = site.and_then(|site| proto.fallbacks.get(&site)) else {
            return self.leave(Reason::Unseen);
        };
        self.set(fallback.receiver, receiver);
        self.go(fallback.entry as usize)
    }
}
