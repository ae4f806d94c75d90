//! Calls that are really made, and the general way of each instruction.

use std::mem::offset_of;

use super::calls::{Activation, Call};
use super::state::Val;
use super::{Builder, Step};
use crate::compile::bytecode::{Callee, Op, Reg, WINDOW_HEAD};
use crate::heap::{Closure, Gc, Name, Slot, Value, layout};
use crate::vm::function::Function;
use crate::vm::jit::flow::{self, Registers};
use crate::vm::jit::graph::{IntCC, Memory, Op as Ir, Ty, Var};
use crate::vm::jit::runtime::services::{self, Member};
use crate::vm::jit::runtime::{Reason, Source, calls};
use crate::vm::native::{Effects, Native};
use crate::vm::stack::{BASE_OFFSET, Link};

impl Builder<'_> {
    /// What the present instruction does for its misses.
    pub(super) fn general(&mut self) -> Step {
        let selectors = &self.vm.realm.selectors;
        match self.frame().op() {
            Op::Binary { left, right, selector, .. } => {
                let (name, receiver, argument) = (self.name(selector), self.operand(left), self.operand(right));
                self.invoke(calls::Callee::Send(name), receiver, &self.call_with(&[argument]))
            }
            Op::Compare { op, left, right, .. } => {
                let argument = self.operand(right);
                self.invoke(calls::Callee::Send(selectors.comparison(op)), self.get(left), &self.call_with(&[argument]))
            }
            Op::Unary { src, selector, .. } => {
                let name = self.name(selector);
                self.invoke(calls::Callee::Send(name), self.get(src), &self.call_with(&[]))
            }
            Op::SetIndex { object, index, src, .. } => {
                let call = self.call_with(&[self.get(index), self.get(src)]);
                self.invoke(calls::Callee::Send(selectors.at_put), self.get(object), &call)
            }
            Op::Call { callee, arguments, window, .. } => match (callee, self.written_call(arguments)) {
                (Callee::Value(callee), Some(call)) => self.invoke(calls::Callee::Value, self.get(callee), &call),
                (Callee::Method { receiver, selector }, Some(call)) => {
                    let name = self.name(selector);
                    self.invoke(calls::Callee::Send(name), self.get(receiver), &call)
                }
                _ => self.execute(Some(window)),
            },
            Op::GetField { object, name, .. } => {
                let name = self.name(name);
                let (head, bits) = self.use_member(services::get_member as _, name, &[object], Memory::FIXED);
                let is_found = self.compare_to(IntCC::NotEqual, head, 0);
                self.split(is_found, |builder| builder.answer(Val::Any(head, bits)))?;
                self.execute(None)
            }
            Op::SetField { object, src, name } => {
                let name = self.name(name);
                let memory = Memory::slots(name.string().hash());
                let (is_done, _) = self.use_member(services::set_member as _, name, &[object, src], memory);
                self.effect(memory);
                let is_done = self.compare_to(IntCC::NotEqual, is_done, 0);
                self.split(is_done, Builder::next)?;
                self.execute(None)
            }
            Op::GuardStandard { src, selector, .. } => {
                let name = self.name(selector);
                let (is_standard, _) = self.use_member(services::is_standard as _, name, &[src], Memory::FIXED);
                let is_standard = self.compare_to(IntCC::NotEqual, is_standard, 0);
                self.split(is_standard, Builder::next)?;
                self.fall_back(self.get(src))
            }
            Op::EachStart { state, next, .. } => self.each_start_in_general(state, next),
            Op::EachNext { state, binder, pair, body } => self.each_next_in_general(state, binder, pair, body),
            Op::GetGlobal { .. }
            | Op::FindGlobal { .. }
            | Op::SetPlace { .. }
            | Op::CreateField { .. }
            | Op::NewObject { .. }
            | Op::NewContext { .. }
            | Op::Compose { .. }
            | Op::NewMap { .. }
            | Op::NewArguments { .. }
            | Op::PushArguments { .. }
            | Op::SpreadArguments { .. } => self.execute(None),
            _ => self.leave(Reason::Planned),
        }
    }

    fn use_member(&mut self, service: *const (), name: Name, operands: &[Reg], writes: Memory) -> (Var, Var) {
        let mut arguments = vec![self.describe(Member { name, guess: Default::default() })];
        operands.iter().for_each(|&reg| arguments.extend(<[Var; 2]>::from(self.words(self.get(reg)))));
        self.machine_service(service, &arguments, writes)
    }

    fn describe_step(&self, call: Option<(&Call, calls::Callee)>) -> calls::Step {
        let frame = self.frame();
        let (link, count, labels, callee) = match call {
            Some((call, callee)) => {
                (call.link, call.arguments.len() - call.labels.len(), call.labels[..].into(), callee)
            }
            None => (Link(Value::NULL), 0, Box::default(), calls::Callee::Value),
        };
        calls::Step {
            code: frame.code,
            index: frame.index,
            base: frame.base - BASE_OFFSET,
            link,
            count,
            labels,
            callee,
        }
    }

    fn waiting_registers(&self) -> Registers {
        self.frame().profile().flow.live_during[self.frame().index]
    }

    /// Calls code that may surface. `link` is that of a frame which the code runs but has not counted.
    fn call_out(&mut self, target: Var, frame: Var, others: &[Var], writes: Memory, link: Option<Link>) -> Step<Val> {
        self.store_ticks();
        let machine = self.machine();
        let (head, bits) = self.call_address(target, &[&[machine, frame], others].concat(), writes);
        self.effect(writes);
        let exit = self.snapshot_with(self.waiting_registers(), Reason::Call);
        if let Some(link) = link {
            let (slot, description) = (self.frame().base + link.window() + 1, &mut self.parts.exits[exit.0 as usize]);
            description.writes.push((slot as u32, Source::Constant(link.0)));
            description.is_last_counted = false;
        }
        let has_returned = self.compare_to(IntCC::NotEqual, head, 0);
        self.emit(Ir::Guard { holds: true, exit }, Ty::Flag, &[has_returned]);
        self.load_spent_ticks();
        Ok(Val::Any(head, bits))
    }

    /// Calls Rust code that starts no script, and leaves it to the exit to deal with a failure.
    pub(super) fn call_directly(
        &mut self,
        target: Var,
        first: Var,
        others: &[Var],
        writes: Memory,
        call: Option<(&Call, calls::Callee)>,
    ) -> Step<Val> {
        let (value, step) = (self.call_out(target, first, others, writes, None)?, self.describe_step(call));
        self.parts.exits.last_mut().expect("a call has an exit").native = Some(Box::new(step));
        Ok(value)
    }

    /// Puts every pointer that is needed after a call in the stack, below its window. `kept` are slots to leave alone.
    fn root(&mut self, window: usize, kept: Registers) {
        self.has_calls = true;
        let (live, end) = (self.slots_with(self.waiting_registers()), self.frame().base + window);
        let kept: Vec<usize> = kept.iter().map(|reg| self.frame().base + usize::from(reg)).collect();
        let val_in = |builder: &Self, slot: usize| builder.state.resolve(builder.state.regs[slot].val);
        let unmade = self.state.unmade_from(live.iter().map(|&slot| val_in(self, slot)));
        let mut loose: Vec<Val> = Vec::new();
        for content in unmade.iter().flat_map(|(_, unmade)| &unmade.contents).map(|&it| self.state.resolve(it)) {
            if content.needs_root()
                && !loose.contains(&content)
                && !live.iter().any(|&slot| val_in(self, slot) == content)
            {
                loose.push(content);
            }
        }
        let is_taken = |slot: usize| {
            kept.contains(&slot)
                || live.contains(&slot) && (self.state.regs[slot].is_stored || val_in(self, slot).needs_root())
        };
        // The outermost frame's `this` stays where it is, for a caller that wants it.
        let free: Vec<usize> = (BASE_OFFSET + 1..end).filter(|&slot| !is_taken(slot)).take(loose.len()).collect();
        if free.len() < loose.len() {
            unmade.iter().for_each(|&(id, _)| _ = self.escape(Val::Unmade(id)));
        } else {
            free.into_iter()
                .zip(loose)
                .for_each(|(slot, val)| self.fill_slot(self.base, self.offset_of(slot), val, Memory::MACHINE));
        }
        for slot in live {
            if val_in(self, slot).needs_root() {
                self.store_register(slot);
            }
        }
    }

    /// Writes the window from slot `first` on, after rooting all else if the call `may_collect`. Answers its base.
    fn pass(&mut self, call: &Call, head: [Option<Val>; WINDOW_HEAD as usize], may_collect: bool) -> Var {
        let passed = head.into_iter().chain(call.arguments.iter().copied().map(Some));
        let passed: Vec<Option<Val>> = passed.map(|val| val.map(|val| self.escape(val))).collect();
        if may_collect {
            self.root(call.link.window(), Registers::default());
        }
        let window = self.frame().base + call.link.window();
        self.parts.extent = self.parts.extent.max(window + passed.len() - BASE_OFFSET);
        for (slot, val) in (window..).zip(passed) {
            val.inspect(|&val| self.fill_slot(self.base, self.offset_of(slot), val, Memory::MACHINE));
        }
        self.offset(self.base, self.offset_of(window + BASE_OFFSET).into())
    }

    fn run_step(&mut self, service: *const (), call: Option<(&Call, calls::Callee)>, writes: Memory) -> Step {
        let step = self.describe_step(call);
        let (step, target) = (self.describe(step), self.word(service.expose_provenance() as u64));
        let value = self.call_out(target, self.base, &[step], writes, None)?;
        self.answer(value)
    }

    /// `subject` is the callee or the receiver.
    fn invoke(&mut self, callee: calls::Callee, subject: Val, call: &Call) -> Step {
        let head =
            if let calls::Callee::Value = callee { [Some(subject), None, None] } else { [None, None, Some(subject)] };
        self.pass(call, head, true);
        self.run_step(calls::invoke as _, Some((call, callee)), Memory::ALL)
    }

    pub(super) fn call_native(
        &mut self,
        closure: Gc<Closure>,
        native: &'static Native,
        this: Val,
        call: &Call,
    ) -> Step {
        let has_forwarded = self.site().has_more_callees || !self.site().callees.is_empty();
        let effects = if has_forwarded { Effects::Any } else { native.effects };
        let writes = match effects {
            Effects::None => Memory::MAPS,
            Effects::Host => Memory::HOST,
            Effects::Elements => Memory::LENGTH.or(Memory::ELEMENTS).or(Memory::MAPS),
            Effects::Any => {
                self.pass(call, [None, None, Some(this)], true);
                let callee = calls::Callee::Native { closure, run: native.run };
                return self.run_step(calls::native as _, Some((call, callee)), Memory::ALL);
            }
        };
        // It starts no script, so nothing needs a root, and only a failure needs the runtime.
        let (own, link) = (self.constant(closure.value()), Val::of(call.link.0));
        let callee = self.pass(call, [Some(own), Some(link), Some(this)], false);
        let window = self.offset(callee, -((BASE_OFFSET * size_of::<Slot>()) as i64));
        let frame = self.offset(self.base, self.offset_of(self.frame().base).into());
        let running = self.address_of(|vm| &raw mut vm.regs);
        self.store(running, 0, frame, Memory::MACHINE);
        let (target, count) = (self.word(native.run.address() as u64), self.word(call.arguments.len() as u64));
        let callee = calls::Callee::Native { closure, run: native.run };
        let value = self.call_directly(target, window, &[count], writes, Some((call, callee)))?;
        self.answer(value)
    }

    /// Calls a script through its function's entry. It has enough arguments.
    pub(super) fn call_script(&mut self, function: Var, activation: Activation, call: &Call) -> Step {
        let (closure, this) = (self.escape(activation.closure), self.escape(activation.this));
        let home = activation.home.map(|home| self.words(home).1);
        let frame = self.pass(call, [Some(closure), None, Some(this)], true);
        if let Some(home) = home {
            let address = self.address_of(|vm| &raw mut vm.method_home);
            self.store(address, 0, home, Memory::MACHINE);
        }
        let entry = layout::BOXED + offset_of!(Function, machine) as i32 + if home.is_some() { 8 } else { 0 };
        let target = self.load(function, entry, Ty::Word, Memory::MACHINE);
        let value = self.call_out(target, frame, &[], Memory::ALL, Some(call.link))?;
        self.answer(if call.link.keeps_this() { this } else { value })
    }

    /// Has the interpreter run the instruction. Only one with a window can start a script.
    fn execute(&mut self, window: Option<Reg>) -> Step {
        let operands = flow::read(&self.frame().code.proto, self.frame().index);
        let slots: Vec<usize> = operands.iter().map(|reg| self.frame().base + usize::from(reg)).collect();
        slots.iter().for_each(|&slot| _ = self.escape(self.state.regs[slot].val));
        slots.iter().for_each(|&slot| self.store_register(slot));
        window.inspect(|&window| self.root(window.into(), operands));
        self.run_step(calls::execute as _, None, Memory::ALL)
    }
}
