//! Building the first passes of a loop apart from it, which only an ambitious compilation does.
//!
//! A short counting loop is peeled to its end, so its variable is a constant in each pass. Another loses one pass if that
//! leaves its registers in the form that every later pass does.

use super::Builder;
use crate::vm::jit::flow::{Cycle, Order};

const MOST_PASSES: usize = 8;
/// In instructions that have run: for one loop, and for all of a graph.
const MOST_LOOP_SIZE: usize = 160;
const MOST_PEELED_SIZE: usize = 600;

impl Builder<'_> {
    /// Leaves the states that are to enter the loop proper, if any, waiting at its first instruction.
    pub(super) fn peel(&mut self, order: &Order, cycle: &Cycle) {
        let first = cycle.steps[0];
        let Some(states) = self.arrive(first) else { return };
        self.merge(states);
        let size = cycle.steps.iter().filter(|&&index| !self.is_unseen(index)).count();
        let room = MOST_LOOP_SIZE.min(MOST_PEELED_SIZE.saturating_sub(self.peeled_size));
        let is_short = |&passes: &usize| passes <= MOST_PASSES && passes * size <= room;
        let all = self.counting().and_then(|counting| self.passes_left(counting)).filter(is_short);
        self.parts.has_more_to_gain |= all.is_some();
        let one = usize::from(self.lessons.peeled.contains(&self.path_from_here()) && size <= room);
        let passes = all.filter(|_| self.lessons.is_ambitious).unwrap_or(one);
        self.peeled_size += passes * size;
        let state = std::mem::take(&mut self.state);
        self.frame_mut().waiting.insert(first, vec![state]);
        for _ in 0..passes {
            self.visit(first, None);
            stacker::maybe_grow(64 * 1024, 1 << 20, || self.walk_steps(order, &cycle.steps[1..]));
            self.frame_mut().headers.retain(|index, _| !cycle.steps.contains(index));
        }
    }
}
