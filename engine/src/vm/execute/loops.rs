//! The starts of inlined loops that their handlers do not know.

use super::Execution;
use crate::compile::bytecode::{Label, Reg, WINDOW_HEAD};
use crate::heap::{Gc, Object, State, Value};
use crate::syntax::ast::ExprId;
use crate::vm::dispatch::{self, Cursor, Pc, Regs};
use crate::vm::{Outcome, Standard, Vm};

impl Vm {
    /// A fresh, frozen child of `Range` or `InvertedRange`.
    pub fn new_range(&mut self, prototype: Standard, start: Value, stop: Value) -> Value {
        let (range, selectors) = (self.object_of(prototype, 2), &self.realm.selectors);
        self.heap.add_slot(range, selectors.start, start);
        self.heap.add_slot(range, selectors.stop, stop);
        self.heap.restrict(range, State::Frozen);
        range.value()
    }

    /// Starts the `each` whose registers begin at `state`, unless it must be really sent.
    #[inline]
    pub(in crate::vm) fn begin_walk(&self, state: Regs) -> bool {
        let count = |&(start, stop): &(i64, i64)| {
            let values = [Value::int(stop), Cursor::Count.at(start), Value::NULL];
            values.into_iter().enumerate().for_each(|(index, value)| state.nth(index).set_unbarriered(value));
        };
        let bounds = || self.small_bounds(state.nth(2).get().as_object()?);
        dispatch::begin_walk(state) || bounds().inspect(count).is_some()
    }

    /// The bounds of a range of small Integers that walks as the standard ones do.
    fn small_bounds(&self, range: Gc<Object>) -> Option<(i64, i64)> {
        let (shape, selectors) = (range.shape(), &self.realm.selectors);
        let start = range.slot(selectors.start)?.get().as_int()?;
        let stop = range.slot(selectors.stop)?.get().as_int()?;
        let is_in_order = self.realm.is(shape.parent, Standard::Range) && start <= stop
            || self.realm.is(shape.parent, Standard::InvertedRange) && start >= stop;
        (is_in_order && shape.slot_count() == 2 && shape.state == State::Frozen).then_some((start, stop))
    }
}

impl Execution<'_> {
    pub(super) fn each_start(&mut self, state: Reg, next: Label, site: ExprId) -> Outcome<Pc> {
        let source = self.get(state + 2);
        if !self.vm.begin_walk(self.vm.stack.regs(self.frame.slot(state))) {
            return self.fall_back(site, source);
        }
        Ok(self.frame.code.pc(next as usize))
    }

    /// The range is not the standard one, or its step is wrong or huge.
    pub(super) fn range_fallback(&mut self, window: Reg, site: ExprId) -> Outcome<Pc> {
        let mut range = self.get(window);
        if range.is_absent() {
            let (from, to) = (self.get(window + WINDOW_HEAD), self.get(window + WINDOW_HEAD + 1));
            let prototype = if from.as_int() <= to.as_int() { Standard::Range } else { Standard::InvertedRange };
            range = self.vm.new_range(prototype, from, to);
        }
        self.fall_back(site, range)
    }
}
