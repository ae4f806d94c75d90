//! Loops: their headers, and counting.
//!
//! The profile says what kind each register of a loop holds, so a header is built once, with guards on the ways in.

use std::rc::Rc;

use super::state::{Held, Unmade, Val};
use super::values::Kind;
use super::{Builder, MOST_FAILURES, Step};
use crate::compile::bytecode::{Label, Op, Reg, WINDOW_HEAD};
use crate::heap::{Tag, Value};
use crate::vm::Standard;
use crate::vm::jit::flow::Registers;
use crate::vm::jit::graph::{BlockId, End, IntCC, Loop, Memory, Op as Ir, Ty, Var};
use crate::vm::jit::runtime::Reason;

#[derive(Clone)]
pub struct Header {
    block: BlockId,
    /// The registers that are its parameters.
    carried: Vec<(Reg, Kind)>,
    /// The objects that the loop is hoped to leave as they are.
    unmade: Vec<(u32, Rc<Unmade>)>,
}

/// The registers of a counting loop, after its window's first.
const COUNTER: Reg = WINDOW_HEAD;
const END: Reg = COUNTER + 1;
const STEP: Reg = COUNTER + 2;

impl Builder<'_> {
    /// The present instruction is the first of a loop that assigns these registers.
    pub(super) fn open_loop(&mut self, assigned: Registers) -> Step {
        let (code, index, base) = (self.frame().code, self.frame().index, self.frame().base);
        let profile = code.warmth.profile().expect("only profiled code is compiled");
        let carried = profile.flow.live[index].and(assigned);
        carried.iter().for_each(|reg| _ = self.escape(self.get(reg)));
        let unmade = self.settle_before_loop(&carried.iter().map(|reg| base + usize::from(reg)).collect::<Vec<_>>());

        let twin = self.counter_twin();
        let kind = |reg: Reg| {
            let (seen, known) = (Kind::of_tags(profile.arrival(index, reg)), self.kind_of(self.get(reg)));
            let is_likely = known == seen || matches!(self.get(reg), Val::Any(..));
            if is_likely && self.site().failures < MOST_FAILURES { seen } else { Kind::Any }
        };
        let carried = carried
            .iter()
            .filter(|&reg| twin.is_none_or(|(binder, _)| reg != binder))
            .map(|reg| (reg, kind(reg)))
            .collect();
        let header = Header { block: self.graph.add_block(), carried, unmade };
        let passed = self.pass_to(&header)?;
        let exit = (self.site().hoist_failures == 0).then(|| self.snapshot(Reason::Hoisted));
        self.graph.loops.push(Loop { before: self.state.block, header: header.block, exit });
        self.end(End::Jump(header.block, passed));

        self.state.block = header.block;
        for &(reg, kind) in &header.carried {
            let val = self.parameters(header.block, kind);
            self.set(reg, val);
        }
        twin.inspect(|&(binder, counter)| self.set(binder, self.get(counter)));
        let ticks = self.graph.add_parameter(header.block, Ty::Word);
        self.frame_mut().headers.insert(index, header);
        self.effect(Memory::ALL);
        let exit = self.exit();
        (self.state.ticks, self.state.are_ticks_stored) = (self.emit(Ir::Poll(exit), Ty::Word, &[ticks]), false);
        Ok(())
    }

    /// Makes the objects that are known to escape in the loop, and roots once what it does not change. Answers the
    /// objects that stay unmade.
    fn settle_before_loop(&mut self, carried: &[usize]) -> Vec<(u32, Rc<Unmade>)> {
        let live = self.live_slots();
        let unmade = |builder: &Self| builder.state.unmade_from(live.iter().map(|&slot| builder.state.regs[slot].val));
        for (id, object) in unmade(self) {
            if self.escaping.contains(&(object.origin ^ self.path_from_here())) {
                self.escape(Val::Unmade(id));
            }
        }
        // Merges forget which objects have been made, so nothing in the loop may refer to one by its record.
        for (id, _) in unmade(self) {
            let contents = self
                .state
                .unmade(Val::Unmade(id))
                .map(|it| it.contents.iter().map(|&val| self.state.forward(val)).collect());
            self.edit(Val::Unmade(id)).contents = contents.unwrap_or_default();
        }
        for &slot in live.iter().filter(|slot| !carried.contains(slot)) {
            if self.state.resolve(self.state.regs[slot].val).needs_root() {
                self.store_register(slot);
            }
        }
        // An older exit may count on what those slots held.
        self.state.exit = None;
        unmade(self)
    }

    /// A counting loop's variable and its counter, which are the same at its start.
    fn counter_twin(&self) -> Option<(Reg, Reg)> {
        let (ops, index) = (&self.frame().code.proto.ops, self.frame().index);
        let own = self.frame().profile().flow.loops.iter().find(|range| *range.start() == index)?;
        let Op::RangeNext { window, binder, body } = ops[*own.end()] else { return None };
        // A loop that is first in the body may start at the same instruction.
        let is_alone =
            own.clone().filter(|&at| ops[at].clone().target_mut().is_some_and(|it| *it == body)).count() == 1;
        is_alone.then_some((binder, window + COUNTER))
    }

    fn pass_to(&mut self, header: &Header) -> Step<Vec<Var>> {
        for &(reg, kind) in &header.carried {
            let fits = self.is_of_kind(self.get(reg), kind);
            self.insist(fits, true)?;
        }
        let mut passed: Vec<Var> =
            header.carried.iter().flat_map(|&(reg, kind)| self.as_kind(self.get(reg), kind)).collect();
        passed.push(self.state.ticks);
        Ok(passed)
    }

    /// The present instruction is the first of a loop that is open.
    pub(super) fn close_loop(&mut self) -> Step {
        let header = self.frame().headers[&self.frame().index].clone();
        let passed = self.pass_to(&header)?;
        for (id, before) in &header.unmade {
            let now = self
                .state
                .allocations
                .iter()
                .any(|(known, _)| known == id)
                .then(|| self.state.unmade(Val::Unmade(*id)));
            if now.flatten() != Some(before) {
                self.escaping.insert(before.origin ^ self.path_from_here());
            }
        }
        Err(self.end(End::Jump(header.block, passed)))
    }

    /// Gives a register's own slot its value.
    pub(super) fn store_register(&mut self, slot: usize) {
        let Held { val, is_stored } = self.state.regs[slot];
        if !is_stored {
            self.fill_slot(self.base, self.offset_of(slot), val, Memory::MACHINE);
            self.state.regs[slot].is_stored = true;
        }
    }

    pub(super) fn new_range(&mut self, window: Reg) -> Step {
        let range = self.vm.realm.object(Standard::Range).value();
        let is_standard = self.same_words(self.get(window), Val::of(range));
        self.guard(is_standard)?;
        [COUNTER, END].into_iter().try_for_each(|bound| self.expect(self.get(window + bound), Tag::Int).map(drop))?;
        self.answer(Val::of(Value::ABSENT))
    }

    /// A register that the interpreter itself takes to be an Integer.
    fn count_in(&mut self, reg: Reg) -> Var {
        self.words(self.get(reg)).1
    }

    pub(super) fn range_start(&mut self, window: Reg, binder: Reg, is_stepped: bool, exit: Label) -> Step {
        let is_counting = self.has_tag(self.get(window), Tag::Absent);
        self.guard(is_counting)?;
        let (from, to) = (self.count_in(window + COUNTER), self.count_in(window + END));
        let ascends = self.compare(IntCC::SignedLessThanOrEqual, from, to);
        let step = is_stepped.then(|| self.expect(self.get(window + STEP), Tag::Int)).transpose()?;
        let count = |builder: &mut Self, direction: i64| {
            let (end, step) = match step {
                Some(step) => (builder.last_count(from, to, step, direction)?, step),
                None => (builder.get(window + END), Val::of(Value::int(direction))),
            };
            let (is_empty, first) = (builder.compare(IntCC::Equal, from, to), builder.get(window + COUNTER));
            // The loop's own registers change only now, so this must be a real branch: no guard may come after.
            builder.split(is_empty, |builder| builder.go(exit as usize))?;
            builder.set(window + END, end);
            builder.set(window + STEP, step);
            builder.set(binder, first);
            builder.next()
        };
        if self.site().counts_down || self.is_general() {
            self.split(ascends, |builder| count(builder, 1))?;
            return count(self, -1);
        }
        self.insist(ascends, true)?;
        count(self, 1)
    }

    /// The counter's value after the last pass.
    fn last_count(&mut self, from: Var, to: Var, step: Val, direction: i64) -> Step<Val> {
        let (step, signed) =
            (self.unboxed(step), |builder: &mut Self, var| builder.apply_to(Ir::Multiply, var, direction));
        let distance = self.apply(Ir::Subtract, to, from);
        let [stride, distance] = [step, distance].map(|var| signed(self, var));
        // Both are small enough that nothing below wraps.
        let below = self.offset(stride, -1);
        let both = self.apply(Ir::Or, below, distance);
        let is_small = self.compare_to(IntCC::UnsignedLessThan, both, 1 << 62);
        self.guard(is_small)?;
        let rounded = self.apply(Ir::Add, distance, below);
        let passes = self.apply(Ir::Divide, rounded, stride);
        let covered = self.apply(Ir::Multiply, passes, step);
        Ok(Val::Int(self.apply(Ir::Add, from, covered)))
    }

    pub(super) fn range_next(&mut self, window: Reg, binder: Reg, body: Label) -> Step {
        let [counter, end, step] = [COUNTER, END, STEP].map(|reg| self.count_in(window + reg));
        let counter = self.apply(Ir::Add, counter, step);
        let goes_on = self.compare(IntCC::NotEqual, counter, end);
        self.split(goes_on, |builder| {
            [window + COUNTER, binder].into_iter().for_each(|reg| builder.set(reg, Val::Int(counter)));
            builder.go(body as usize)
        })?;
        self.next()
    }
}
