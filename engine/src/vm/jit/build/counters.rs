//! Counting loops: their start, each step, and what is known of the counter.

use super::ranges::Range;
use super::state::Val;
use super::{Builder, Step};
use crate::compile::bytecode::{Label, Op, Reg, WINDOW_HEAD};
use crate::heap::{Tag, Value};
use crate::vm::Standard;
use crate::vm::jit::graph::{IntCC, Op as Ir, Var};
use crate::vm::jit::tiers::{MODEST, Site, Traits};

/// The registers of a counting loop, after its window's first.
const COUNTER: Reg = WINDOW_HEAD;
const END: Reg = COUNTER + 1;
const STEP: Reg = COUNTER + 2;

/// A counting loop, whose variable and counter are the same at its start.
#[derive(Clone, Copy)]
pub struct Counting {
    pub binder: Reg,
    window: Reg,
    /// The instruction that steps it.
    last: usize,
}

impl Counting {
    pub fn counter(self) -> Reg {
        self.window + COUNTER
    }
}

impl Builder<'_> {
    /// The counting loop that the present instruction starts.
    pub(super) fn counting(&self) -> Option<Counting> {
        let (ops, index) = (&self.frame().code.proto.ops, self.frame().index);
        let own = self.frame().profile().flow.loops.iter().find(|range| *range.start() == index)?;
        let Op::RangeNext { window, binder, body } = ops[*own.end()] else { return None };
        // A loop that is first in the body may start at the same instruction.
        let is_alone =
            own.clone().filter(|&at| ops[at].clone().target_mut().is_some_and(|it| *it == body)).count() == 1;
        is_alone.then_some(Counting { binder, window, last: *own.end() })
    }

    /// How many passes are left, this one included, if that is known.
    pub(super) fn passes_left(&mut self, Counting { window, .. }: Counting) -> Option<usize> {
        let [counter, end, step] = [COUNTER, END, STEP].map(|reg| self.count_in(window + reg));
        let known = |var| self.graph.constant(var).map(u64::cast_signed);
        known(end)?.checked_sub(known(counter)?)?.checked_div(known(step)?)?.try_into().ok()
    }

    /// Before the loop: what the counter will stay within. It insists on what the profile has seen of the bounds, so
    /// that sums and products of the counter need no tests.
    pub(super) fn counter_range(&mut self, Counting { window, last, .. }: Counting) -> Step<Range> {
        let [counter, end, step] = [COUNTER, END, STEP].map(|reg| self.count_in(window + reg));
        let Site { runs, traits, counts_otherwise, .. } = *self.frame().profile().site(last);
        let is_known = runs > 0 && self.site().is_trusted();
        if is_known && !traits.contains(Traits::LARGE) {
            let low = if traits.contains(Traits::NEGATIVE) { -MODEST } else { 0 };
            for bound in [counter, end] {
                let known = self.range_of(bound);
                if known.low < low.into() || known.high > u32::MAX.into() {
                    let is_modest = self.is_within(bound, Range::between(low, MODEST));
                    self.insist(is_modest, true)?;
                }
            }
        }
        if self.graph.constant(step).is_none() && is_known && !counts_otherwise {
            let is_one = self.compare_to(IntCC::Equal, step, 1);
            self.insist(is_one, true)?;
            self.set(window + STEP, Val::of(Value::int(1)));
        }
        let step = self.count_in(window + STEP);
        let (from, to) = (self.range_of(counter), self.range_of(end));
        let ascends = self.range_of(step).low > 0;
        Ok(if ascends { Range { low: from.low, high: (to.high - 1).max(from.low) } } else { from.or(to) })
    }

    /// Before the loop: its first and last counts, if it goes by ones, and tests of those are likely to pass.
    pub(super) fn counter_ends(&mut self, Counting { window, .. }: Counting, range: Range) -> Option<[Var; 2]> {
        let [first, end, step] = [COUNTER, END, STEP].map(|reg| self.count_in(window + reg));
        let step = self.graph.constant(step).map(u64::cast_signed).filter(|step| step.unsigned_abs() == 1)?;
        let is_plain = range.is_inside(Range::between(-(1 << 40), 1 << 40)) && self.site().hoist_failures == 0;
        is_plain.then(|| [first, self.offset(end, -step)])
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
        if self.site().counts_down && !self.site().counts_up && self.site().is_trusted() {
            let descends = self.compare(IntCC::SignedGreaterThanOrEqual, from, to);
            self.insist(descends, true)?;
            return count(self, -1);
        }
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
        let passes = self.divided(Ir::Divide, rounded, stride);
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
