//! Chooses each instruction's first handler, and lays out its operands for it.
//!
//! Every register and jump passes through [`Linker`], which checks it. The handlers rely on that.

use super::instr::{Instr, Operand as Encoded};
use super::operands::{Argument, Constant, False, FloatConstant, IntConstant, Null, Receiver, StrConstant, True};
use super::operators::{self, Left, Operator};
use super::{Handler, branches, calls, fields, loops, miss, variables};
use crate::compile::bytecode::{
    self, Arguments, Arithmetic, BinaryOp, Callee, CaptureSource, Comparison, IntegerOp, Label, Op, Operand, Proto,
    Reg, UnaryOp, WINDOW_HEAD,
};
use crate::heap::{MOST_INLINE_SLOTS, Name, Raw, Value};
use crate::vm::{ModuleRef, Standard, Vm};

/// The version of a call's handler for these arguments.
macro_rules! for_arguments {
    ($($handler:ident)::+, $arguments:expr) => {{
        use super::operands::{Argument, Labelled, Nothing, One, Several};
        let handler: Handler = match $arguments {
            Arguments::Plain { count: 0, .. } => $($handler)::+::<Nothing>,
            Arguments::Plain { count: 1, .. } => $($handler)::+::<One<Argument>>,
            Arguments::Plain { .. } => $($handler)::+::<Several>,
            Arguments::Labelled { .. } => $($handler)::+::<Labelled>,
            Arguments::Gathered { .. } => miss,
        };
        handler
    }};
}
pub(super) use for_arguments;

/// The version of a branch's handler for its sense and its direction.
macro_rules! for_jump {
    ($($handler:ident)::+ [$($source:ty),*], $when:expr, $back:expr) => {{
        let handler: Handler = match ($when, $back) {
            (false, false) => $($handler)::+::<$($source,)* false, false>,
            (false, true) => $($handler)::+::<$($source,)* false, true>,
            (true, false) => $($handler)::+::<$($source,)* true, false>,
            (true, true) => $($handler)::+::<$($source,)* true, true>,
        };
        handler
    }};
}

pub fn link(vm: &mut Vm, module: ModuleRef, proto: &Proto, name_lists: &[Name], index: usize) -> Instr {
    let mut instr = Instr::new(miss);
    instr.cache = Some(vm.realm.empty_entry.raw()).into();
    let mut linker = Linker { vm, module, proto, name_lists, index, instr };
    let handler = linker.choose(proto.ops[index]);
    linker.instr.handler.set(handler);
    linker.instr
}

struct Linker<'a> {
    vm: &'a mut Vm,
    module: ModuleRef,
    proto: &'a Proto,
    name_lists: &'a [Name],
    index: usize,
    instr: Instr,
}

impl Linker<'_> {
    /// The first of `count` registers.
    fn run(&self, first: Reg, count: usize) -> u16 {
        assert!(usize::from(first) + count <= self.proto.frame_size, "a register is outside its frame");
        Encoded::encode(first)
    }

    fn a(&mut self, reg: Reg) -> &mut Self {
        *self.instr.ab.get_mut() |= u32::from(self.run(reg, 1));
        self
    }

    fn window(&mut self, window: Reg, argument_count: usize) -> &mut Self {
        *self.instr.ab.get_mut() |= u32::from(self.run(window, usize::from(WINDOW_HEAD) + argument_count)) << 16;
        self
    }

    fn c(&mut self, reg: Reg) -> &mut Self {
        self.instr.c.set(self.run(reg, 1));
        self
    }

    fn d(&mut self, reg: Reg) -> &mut Self {
        self.state(reg, 1)
    }

    fn state(&mut self, first: Reg, count: usize) -> &mut Self {
        self.instr.d = self.run(first, count);
        self
    }

    fn x(&mut self, x: impl Into<u64>) -> &mut Self {
        self.instr.x.set(x.into());
        self
    }

    fn cache(&mut self, cache: Raw) -> &mut Self {
        self.instr.cache.set(Some(cache));
        self
    }

    /// How many words away `target` is.
    fn distance(&self, target: Label) -> i32 {
        assert!((target as usize) < self.proto.ops.len(), "a jump is outside its code");
        let words = (i64::from(target) - self.index as i64) * (size_of::<Instr>() / 8) as i64;
        i32::try_from(words).expect("a source's size is limited")
    }

    fn jump(&mut self, target: Label) -> &mut Self {
        self.instr.ab.set(self.distance(target) as u32);
        self
    }

    fn is_back(&self, target: Label) -> bool {
        target as usize <= self.index
    }

    fn value(&mut self, value: Value) -> &mut Self {
        self.instr.set_constant(value);
        value.as_raw().inspect(|&cell| _ = self.cache(cell));
        self
    }

    fn constant(&mut self, constant: bytecode::Constant) -> &mut Self {
        let value = self.vm.constant(self.module, constant);
        self.value(value)
    }

    /// An operand whose handler knows its kind: a register goes in `c`, and a constant's bits in `x`.
    fn argument(&mut self, operand: Operand) -> &mut Self {
        match operand {
            Operand::Reg(reg) => self.c(reg),
            Operand::Constant(constant) => {
                let bits = self.vm.constant(self.module, constant).bits();
                self.x(bits)
            }
        }
    }

    /// Ends a chain of operands.
    fn by(&mut self, handler: Handler) -> Handler {
        handler
    }

    fn choose(&mut self, op: Op) -> Handler {
        match op {
            Op::Move { dst, src } => self.a(dst).c(src).by(variables::load::<Argument>),
            Op::Load { dst, value } => self.a(dst).constant(value).by(variables::load::<Constant>),
            Op::LoadContext { dst } => {
                let context = self.module.context.value();
                self.a(dst).value(context).by(variables::load::<Constant>)
            }
            Op::NewCell { dst, src: Some(src) } => self.a(dst).c(src).by(variables::new_cell::<Argument>),
            Op::NewCell { dst, src: None } => self.a(dst).value(Value::ABSENT).by(variables::new_cell::<Constant>),
            Op::GetCell { dst, cell } => self.a(dst).d(cell).by(variables::get_cell),
            Op::SetCell { cell, src } => self.c(src).d(cell).by(variables::set_cell),
            Op::GetCapture { dst, index } => self.a(dst).x(index).by(variables::get_capture),
            Op::GetCapturedCell { dst, index } => self.a(dst).x(index).by(variables::get_captured_cell),
            Op::SetCapturedCell { index, src } => self.c(src).x(index).by(variables::set_captured_cell),
            Op::TryCapturedCell { dst, index, found } => {
                self.jump(found).c(dst).x(index).by(variables::try_captured_cell)
            }
            Op::TrySlot { dst, object, found, .. } => self.jump(found).c(dst).d(object).by(fields::try_slot),
            Op::GetGlobal { dst, this, .. } | Op::FindGlobal { place: dst, this, .. } => {
                self.a(dst).d(this.unwrap_or(0)).by(miss)
            }
            Op::GetField { dst, object, .. } => self.a(dst).d(object).by(miss),
            Op::SetPlace { place: object, src, .. }
            | Op::SetField { object, src, .. }
            | Op::CreateField { object, src, .. } => self.c(src).d(object).by(miss),
            Op::NewObject { dst, parent, room } => {
                let shape = self.vm.realm.shape(Standard::Object);
                self.a(dst).x(room.min(MOST_INLINE_SLOTS as u16)).cache(shape.raw());
                parent.map_or(fields::new_object::<false>, |parent| self.d(parent).by(fields::new_object::<true>))
            }
            Op::NewClosure { dst, this, child } => self.a(dst).d(this).closure(child),

            Op::Binary { op, dst, left, right, window, .. } => self.a(dst).window(window, 1).binary(op, left, right),
            Op::Unary { op, dst, src, window, .. } => self.a(dst).window(window, 0).d(src).by(match op {
                UnaryOp::Negate => operators::negate,
                UnaryOp::Not => operators::not,
                UnaryOp::Size => operators::size,
            }),
            Op::SetIndex { object, index, src, window } => {
                let src = self.run(src, 1);
                self.a(window).window(window, 2).c(index).d(object).x(src).by(operators::set_index)
            }

            Op::Jump { target } if self.is_back(target) => self.jump(target).by(branches::always::<true>),
            Op::Jump { target } => self.jump(target).by(branches::always::<false>),
            Op::JumpIfPresent { src, target } => self.jump(target).d(src).by(branches::if_present),
            Op::Branch { src, when, target, .. } => {
                self.jump(target).d(src);
                for_jump!(branches::branch[], when, self.is_back(target))
            }
            Op::Compare { op, left, right, when, target, window } => {
                self.run(window, usize::from(WINDOW_HEAD) + 1);
                assert!(matches!(self.proto.ops[self.index + 1], Op::Branch { src, .. } if src == window));
                self.jump(target).d(left).argument(right);
                comparison(op, right, when, self.is_back(target))
            }
            Op::BranchIdentical { left, right, when, target } => {
                let back = self.jump(target).d(left).argument(right).is_back(target);
                match right {
                    Operand::Reg(_) => for_jump!(branches::identical[Argument], when, back),
                    Operand::Constant(bytecode::Constant::Bool(true)) => {
                        for_jump!(branches::identical[True], when, back)
                    }
                    Operand::Constant(bytecode::Constant::Bool(false)) => {
                        for_jump!(branches::identical[False], when, back)
                    }
                    Operand::Constant(_) => for_jump!(branches::identical[Null], when, back),
                }
            }
            Op::GuardStandard { src, .. } => self.d(src).by(fields::guard_standard),

            Op::Call { dst, window, callee, arguments } => {
                self.a(dst).arguments(window, arguments);
                match callee {
                    Callee::Value(callee) => self.d(callee).by(for_arguments!(calls::call, arguments)),
                    Callee::Method { receiver, .. } => self.d(receiver).by(for_arguments!(calls::send, arguments)),
                    Callee::Super { home, .. } => self.d(home).by(for_arguments!(calls::send_super, arguments)),
                }
            }
            Op::AddEntry { map, window } => self.a(window).window(window, 2).d(map).by(calls::add_entry),
            Op::Unpack { first, src, count } => self.c(src).state(first, count.into()).x(count).by(variables::unpack),
            Op::EnterPlain { home, inherits_home, method_home } => {
                self.homes(home, inherits_home, method_home).by(variables::enter_plain)
            }
            Op::EnterMethod { home, method_home } => self.homes(home, false, method_home).by(variables::enter_method),
            Op::NewHome { dst } => self.homes(Some(dst), false, None).by(variables::enter_method),
            Op::Return { value: Operand::Reg(src) } => self.c(src).by(calls::finish::<Argument>),
            Op::Return { value: Operand::Constant(value) } => self.constant(value).by(calls::finish::<Constant>),
            Op::Leave { src, home, is_direct: true } => self.c(src).d(home).by(calls::leave),
            Op::EndEnsure { state } => self.d(state).by(loops::end_ensure),

            Op::EachStart { state, next, site } => {
                let fallback = self.proto.fallbacks.get(&site).map_or(0, |fallback| self.distance(fallback.entry));
                self.jump(next).state(state, 3).x(fallback as u32).by(loops::each_start)
            }
            Op::EachNext { state, binder, pair, body } => {
                self.run(binder, 1 + usize::from(pair));
                self.jump(body).c(binder).state(state, 3).by(if pair {
                    loops::each_next::<true>
                } else {
                    loops::each_next::<false>
                })
            }
            Op::EachEnd { state } => self.d(state).by(loops::each_end),
            Op::NewRange { window } => self.state(window, 5).by(loops::new_range),
            Op::RangeStart { window, binder, stepped, exit, .. } => {
                let handler = if stepped { loops::range_start::<true> } else { loops::range_start::<false> };
                self.jump(exit).c(binder).state(window, 6).by(handler)
            }
            Op::RangeNext { window, binder, body } => self.jump(body).c(binder).state(window, 6).by(loops::range_next),

            Op::NewContext { .. }
            | Op::Compose { .. }
            | Op::NewMap { .. }
            | Op::NewArguments { .. }
            | Op::PushArguments { .. }
            | Op::SpreadArguments { .. }
            | Op::Leave { .. }
            | Op::LeaveTo { .. }
            | Op::Fail(_) => miss,
        }
    }

    fn arguments(&mut self, window: Reg, arguments: Arguments) {
        match arguments {
            Arguments::Plain { count, last } => _ = self.window(window, count.into()).c(last).x(count),
            Arguments::Labelled { count, labels } => {
                let labels = labels.of_parallel(self.name_lists);
                self.window(window, usize::from(count) + labels.len());
                self.instr.c.set(labels.len() as u16);
                self.x((labels.as_ptr().expose_provenance() as u64) << 8 | u64::from(count));
            }
            Arguments::Gathered { .. } => {}
        }
    }

    fn homes(&mut self, home: Option<Reg>, inherits: bool, method_home: Option<Reg>) -> &mut Self {
        let flag = |is_set: bool, flag: u64| if is_set { flag } else { 0 };
        let flags = flag(home.is_some(), variables::HAS_HOME)
            | flag(inherits, variables::INHERITS_HOME)
            | flag(method_home.is_some(), variables::HAS_METHOD_HOME);
        self.c(home.unwrap_or(0)).d(method_home.unwrap_or(0)).x(flags)
    }

    fn closure(&mut self, child: u32) -> Handler {
        let child = &self.proto.children[child as usize];
        for source in &child.captures {
            if let CaptureSource::Reg(reg) | CaptureSource::CellIn(reg) = *source {
                self.run(reg, 1);
            }
        }
        self.instr.c.set(u16::try_from(child.captures.len()).expect("captures count against the registers"));
        let function = self.vm.function_for(self.module, child.scope);
        self.x(child.captures.as_ptr().expose_provenance() as u64).cache(function.raw()).by(variables::new_closure)
    }

    fn binary(&mut self, op: BinaryOp, left: Operand, right: Operand) -> Handler {
        match left {
            Operand::Reg(left) => self.d(left),
            constant => self.argument(constant),
        };
        self.argument(right);
        match op {
            BinaryOp::Arithmetic(Arithmetic::Add) => arithmetic::<operators::Add>(left, right),
            BinaryOp::Arithmetic(Arithmetic::Subtract) => arithmetic::<operators::Subtract>(left, right),
            BinaryOp::Arithmetic(Arithmetic::Multiply) => arithmetic::<operators::Multiply>(left, right),
            BinaryOp::Arithmetic(Arithmetic::Divide) => arithmetic::<operators::Divide>(left, right),
            BinaryOp::Integer(IntegerOp::Quotient) => integer::<operators::Quotient, Receiver>(right),
            BinaryOp::Integer(IntegerOp::Remainder) => integer::<operators::Remainder, Receiver>(right),
            BinaryOp::Integer(IntegerOp::And) => integer::<operators::And, Receiver>(right),
            BinaryOp::Integer(IntegerOp::Or) => integer::<operators::Or, Receiver>(right),
            BinaryOp::Integer(IntegerOp::Xor) => integer::<operators::Xor, Receiver>(right),
            BinaryOp::Integer(IntegerOp::ShiftLeft) => integer::<operators::ShiftLeft, Receiver>(right),
            BinaryOp::Integer(IntegerOp::ShiftRight) => integer::<operators::ShiftRight, Receiver>(right),
            BinaryOp::Compare(Comparison::Less) => operators::compare::<operators::Less, Argument>,
            BinaryOp::Compare(Comparison::LessOrEqual) => operators::compare::<operators::LessOrEqual, Argument>,
            BinaryOp::Compare(Comparison::Greater) => operators::compare::<operators::Greater, Argument>,
            BinaryOp::Compare(Comparison::GreaterOrEqual) => operators::compare::<operators::GreaterOrEqual, Argument>,
            BinaryOp::Compare(Comparison::Equal) => operators::compare::<operators::Equal, Argument>,
            BinaryOp::At if matches!(right, Operand::Reg(_)) => operators::get_index::<Argument>,
            BinaryOp::At => operators::get_index::<IntConstant>,
            BinaryOp::Append => operators::append::<Argument>,
        }
    }
}

fn integer<O: Operator, L: Left>(right: Operand) -> Handler {
    match right {
        Operand::Reg(_) => operators::int_arithmetic::<O, L, Argument>,
        Operand::Constant(_) => operators::int_arithmetic::<O, L, IntConstant>,
    }
}

fn arithmetic<O: Operator>(left: Operand, right: Operand) -> Handler {
    use bytecode::Constant::Float;
    match (left, right) {
        (Operand::Constant(Float(_)), _) => operators::int_arithmetic::<O, FloatConstant, Argument>,
        (Operand::Constant(_), _) => operators::int_arithmetic::<O, IntConstant, Argument>,
        (_, Operand::Constant(Float(_))) => operators::int_arithmetic::<O, Receiver, FloatConstant>,
        _ => integer::<O, Receiver>(right),
    }
}

fn comparison(op: Comparison, right: Operand, when: bool, back: bool) -> Handler {
    use bytecode::Constant::{Float, Int, Str};
    fn order<C: operators::Comparison>(right: Operand, when: bool, back: bool) -> Handler {
        match right {
            Operand::Reg(_) => for_jump!(branches::order[C, Argument], when, back),
            Operand::Constant(Int(_)) => for_jump!(branches::order[C, IntConstant], when, back),
            Operand::Constant(_) => for_jump!(branches::order[C, FloatConstant], when, back),
        }
    }
    match (op, right) {
        (Comparison::Less, _) => order::<operators::Less>(right, when, back),
        (Comparison::LessOrEqual, _) => order::<operators::LessOrEqual>(right, when, back),
        (Comparison::Greater, _) => order::<operators::Greater>(right, when, back),
        (Comparison::GreaterOrEqual, _) => order::<operators::GreaterOrEqual>(right, when, back),
        (Comparison::Equal, Operand::Reg(_)) => for_jump!(branches::equal[Argument], when, back),
        (Comparison::Equal, Operand::Constant(Int(_))) => for_jump!(branches::equal[IntConstant], when, back),
        (Comparison::Equal, Operand::Constant(Float(_))) => for_jump!(branches::equal[FloatConstant], when, back),
        (Comparison::Equal, Operand::Constant(Str(_))) => for_jump!(branches::equal[StrConstant], when, back),
        (Comparison::Equal, Operand::Constant(_)) => for_jump!(branches::equal[Null], when, back),
    }
}
