//! What each instruction means in every case, and how it fills its cache for the next time.
//!
//! An instruction whose handler is complete never comes here.

mod calls;
mod fallback;
mod loops;
mod names;
mod objects;

use super::code::CodeRef;
use super::dispatch::Pc;
use super::invoke::Target;
use super::stack::Frame;
use super::unwind::Goal;
use super::{Outcome, Problem, Purpose, Raised, Standard, Vm};
use crate::compile::bytecode::{BooleanUse, Certain, Constant, MOST_REGISTERS, Op, Operand, Otherwise, Reg};
use crate::heap::{Name, Value};
use crate::number::Number;
use crate::syntax::ast::Symbol;

impl Vm {
    /// Runs the instruction at `pc` of the running frame, and answers where to go on.
    pub(super) fn execute(&mut self, pc: Pc) -> Pc {
        let frame = self.frame(self.base(), pc).expect("only a script executes");
        self.execute_at(frame).unwrap_or_else(|_| self.throw(Some(frame)))
    }

    /// `frame` must be the running one.
    #[inline(always)]
    pub(super) fn execute_at(&mut self, Frame { base, code, index }: Frame) -> Outcome<Pc> {
        // A whole `Frame` would be passed in memory, and the wide load of its narrow stores would stall.
        #[inline(never)]
        fn run(vm: &mut Vm, base: usize, code: CodeRef, index: usize) -> Outcome<Pc> {
            Execution { vm, frame: Frame { base, code, index } }.run()
        }

        run(self, base, code, index)
    }

    pub(super) fn constant(&mut self, module: super::ModuleRef, constant: Constant) -> Value {
        match constant {
            Constant::Null => Value::NULL,
            Constant::Absent => Value::ABSENT,
            Constant::Map => self.realm.object(Standard::Map).value(),
            Constant::Any => self.realm.object(Standard::Any).value(),
            Constant::Bool(value) => Value::bool(value),
            Constant::Int(value) => Value::int(value),
            Constant::Float(value) => Value::float(value),
            Constant::Str(text) => module.name(&mut self.heap, text).value(),
            Constant::BigInt(index) => {
                self.heap.number(Number::from(module.unit.ast.big_integers[index as usize].clone()))
            }
        }
    }
}

/// One instruction of the running frame.
struct Execution<'a> {
    vm: &'a mut Vm,
    frame: Frame,
}

impl Execution<'_> {
    #[inline(always)]
    fn run(&mut self) -> Outcome<Pc> {
        let (frame, realm) = (self.frame, self.vm.realm);
        match frame.code.proto.ops[frame.index] {
            Op::TrySlot { dst, object, name, found } => return Ok(self.try_slot(dst, object, name, found)),
            Op::GetGlobal { dst, name, this } => self.get_global(dst, name, this)?,
            Op::FindGlobal { place, name, this } => self.find_global(place, name, this)?,
            Op::SetPlace { place, src, name } => self.set_place(place, src, name)?,

            Op::GetField { dst, object, name } => self.get_field(dst, object, name)?,
            Op::SetField { object, src, name } => self.set_field(self.get(object), src, name)?,
            Op::CreateField { object, src, name } => self.create_field(object, src, name)?,
            Op::NewObject { dst, parent, room } => self.new_object(dst, parent, room),
            Op::NewContext { dst } => {
                let context = self.vm.object_of(Standard::Context, 4);
                self.set(dst, context.value());
            }
            Op::Compose { object, source, declared } => self.compose(object, source, declared)?,
            Op::NewMap { dst, factory } => self.new_map(dst, factory)?,
            Op::Unpack { src, count, .. } => return Err(self.cannot_unpack(src, count)),

            Op::Binary { dst, left, right, window, selector, .. } => {
                let (selector, receiver, argument) = (self.name(selector), self.operand(left), self.operand(right));
                return self.operator(dst, window, receiver, selector, &[argument]);
            }
            Op::Unary { dst, src, window, selector, .. } => {
                let selector = self.name(selector);
                return self.operator(dst, window, self.get(src), selector, &[]);
            }
            Op::SetIndex { object, index, src, window } => {
                let arguments = [self.get(index), self.get(src)];
                return self.operator(window, window, self.get(object), realm.selectors.at_put, &arguments);
            }
            Op::Compare { op, left, right, window, .. } => {
                let argument = self.operand(right);
                return self.operator(window, window, self.get(left), realm.selectors.comparison(op), &[argument]);
            }

            Op::Branch { src, otherwise: Otherwise::FallBack(site), .. } => return self.fall_back(site, self.get(src)),
            Op::Branch { src, otherwise: Otherwise::Fail(demand), .. } => return Err(self.not_boolean(demand, src)),
            Op::GuardStandard { src, selector, site } => {
                let (subject, selector) = (self.get(src), self.name(selector));
                if !self.cached_entry(subject, selector).is_standard {
                    return self.fall_back(site, subject);
                }
            }

            Op::Call { dst, window, callee, arguments } => return self.call(dst, window, callee, arguments),
            Op::NewArguments { dst } => self.new_arguments(dst),
            Op::PushArguments { list, first, count } => self.push_arguments(list, first, count)?,
            Op::SpreadArguments { list, src } => self.spread_arguments(list, src)?,

            Op::Leave { src, home, .. } => return self.vm.leave(Some(frame), self.get(home), self.get(src)),
            Op::LeaveTo { src, home } => {
                return Ok(self.vm.unwind(Some(frame), Goal::Region(frame.slot(home)), self.get(src)));
            }
            Op::EndEnsure { state } => {
                if let Some(goal) = Goal::from_value(self.get(state)) {
                    return Ok(self.vm.unwind_after_cleanup(frame, goal, self.get(state + 1)));
                }
            }
            Op::Fail(certain) => return Err(self.certain(certain)),

            Op::EachStart { state, next, site } => return self.each_start(state, next, site),
            Op::NewRange { window } => {
                return self.vm.invoke(self.call_in(window, window, 2), Target::Value(self.get(window)));
            }
            Op::RangeStart { window, site, .. } => return self.range_fallback(window, site),
            op => unreachable!("the handler of {op:?} is complete"),
        }
        Ok(frame.pc().next())
    }

    #[inline]
    fn get(&self, reg: Reg) -> Value {
        self.vm.stack.get(self.frame.slot(reg))
    }

    #[inline]
    fn set(&self, reg: Reg, value: Value) {
        self.vm.stack.set(self.frame.slot(reg), value);
    }

    #[inline]
    fn name(&mut self, symbol: Symbol) -> Name {
        self.frame.code.module.name(&mut self.vm.heap, symbol)
    }

    fn operand(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Reg(reg) => self.get(reg),
            Operand::Constant(constant) => self.vm.constant(self.frame.code.module, constant),
        }
    }

    /// Looks `name` up, and adds the result to this instruction's cache.
    fn cached_entry(&mut self, receiver: Value, name: Name) -> super::lookup::EntryRef {
        let entry = self.vm.entry(receiver, name);
        self.frame.pc().remember(self.vm, entry);
        entry
    }

    fn not_boolean(&mut self, demand: BooleanUse, src: Reg) -> Raised {
        let (purpose, what) = match demand {
            BooleanUse::LoopCondition => (Purpose::BlockAnswer, "a loop's condition"),
            BooleanUse::RightOperand => (Purpose::BlockAnswer, "the right side of `&&` or `||`"),
            BooleanUse::Inequality => (Purpose::Other, "what `==` answers to `!=`"),
        };
        self.vm.reject(purpose, &format!("{what} must be `true` or `false`"), self.get(src))
    }

    fn certain(&mut self, certain: Certain) -> Raised {
        match certain {
            Certain::DuplicateLocal(name) => {
                let name = self.name(name);
                self.vm.already_exists(name)
            }
            Certain::SuperWithoutHome => self.super_without_home(),
            Certain::ReturnWithoutHome => self.vm.raise(Standard::InvalidReturn, Problem::NoHome),
            Certain::TooManyRegisters => self.too_many_registers(),
        }
    }

    fn super_without_home(&mut self) -> Raised {
        self.vm.raise(Standard::InvalidSuper, Problem::text("`super` is used outside a method"))
    }

    fn too_many_registers(&mut self) -> Raised {
        let message = format!("this function needs more than {MOST_REGISTERS} locals and temporaries at once");
        self.vm.fail_with_help(message, "split it into smaller functions")
    }
}
