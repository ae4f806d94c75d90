//! Joining the paths that reach one instruction.

use std::rc::Rc;

use super::Builder;
use super::ranges::Range;
use super::state::{Allocation, Held, State, Unmade, Val};
use super::ticks::Ticks;
use super::values::Kind;
use crate::vm::jit::graph::{BlockId, End, Ty, Var};

/// The paths, and what each passes to the block where they meet.
struct Meeting {
    block: BlockId,
    paths: Vec<(State, Vec<Var>)>,
    /// So that a value which several registers hold gets one parameter.
    joined: Vec<(Vec<Val>, Val)>,
}

impl Builder<'_> {
    /// Makes the present state one that covers all of `states`, which are before the present instruction.
    pub(super) fn merge(&mut self, mut states: Vec<State>) {
        if states.len() == 1 {
            self.state = states.remove(0);
            return;
        }
        let live = self.live_slots();
        let kept = loop {
            match agree_on_unmade(&states, &live) {
                Ok(kept) => break kept,
                Err(column) => {
                    states.iter_mut().zip(column).for_each(|(state, val)| _ = self.within(state, |it| it.escape(val)))
                }
            }
        };
        let owed = states.iter().map(|state| state.ticks.owed).min().unwrap_or(0);
        states.iter_mut().for_each(|state| _ = self.within(state, |it| it.settle_ticks(owed)));
        let (first, block) = (&states[0], self.graph.add_block());
        let is_shared =
            |serial: u32| states.iter().all(|state| state.facts.binary_search_by_key(&serial, |it| it.0).is_ok());
        let mut merged = State {
            block,
            regs: vec![Held::default(); states.iter().map(|state| state.regs.len()).max().unwrap_or(0)],
            facts: first.facts.iter().filter(|(serial, _)| is_shared(*serial)).cloned().collect(),
            allocations: Vec::new(),
            ticks: Ticks {
                is_stored: states.iter().all(|state| state.ticks.is_stored),
                is_poll_due: states.iter().any(|state| state.ticks.is_poll_due),
                ..first.ticks
            },
            exit: first.exit.filter(|_| states.iter().all(|state| state.exit == first.exit)),
        };
        let mut meeting =
            Meeting { block, paths: states.into_iter().map(|state| (state, Vec::new())).collect(), joined: Vec::new() };
        for slot in live {
            let is_stored = meeting.paths.iter().all(|(state, _)| state.regs[slot].is_stored);
            merged.regs[slot] = Held { val: self.join(&mut meeting, |state| state.regs[slot].val), is_stored };
        }
        for (id, unmade) in kept {
            let content =
                |state: &State, index: usize| state.unmade(Val::Unmade(id)).expect("all agree").contents[index];
            let contents = (0..unmade.contents.len())
                .map(|index| self.join(&mut meeting, |state| content(state, index)))
                .collect();
            merged.allocations.push((id, Allocation::Unmade(Rc::new(Unmade { contents, ..*unmade }))));
        }
        if meeting.paths.iter().any(|(state, _)| state.ticks.var != merged.ticks.var) {
            merged.ticks.var = self.graph.add_parameter(block, Ty::Word);
            meeting.paths.iter_mut().for_each(|(state, passed)| passed.push(state.ticks.var));
        }
        for (state, passed) in meeting.paths {
            self.graph.block_mut(state.block).end = End::Jump(block, passed);
        }
        self.state = merged;
    }

    fn within<R>(&mut self, state: &mut State, build: impl FnOnce(&mut Self) -> R) -> R {
        std::mem::swap(&mut self.state, state);
        let result = build(self);
        std::mem::swap(&mut self.state, state);
        result
    }

    fn join(&mut self, meeting: &mut Meeting, pick: impl Fn(&State) -> Val) -> Val {
        let column: Vec<Val> = meeting.paths.iter().map(|(state, _)| state.forward(pick(state))).collect();
        if column.iter().all(|val| *val == column[0]) {
            return column[0];
        }
        if let Some(&(_, joined)) = meeting.joined.iter().find(|(known, _)| *known == column) {
            return joined;
        }
        let kinds =
            meeting.paths.iter_mut().zip(&column).map(|((state, _), &val)| self.within(state, |it| it.kind_of(val)));
        let kind = kinds.reduce(|left, right| if left == right { left } else { Kind::Any }).unwrap_or(Kind::Any);
        for ((state, passed), &val) in meeting.paths.iter_mut().zip(&column) {
            passed.extend(self.within(state, |it| it.as_kind(val, kind)));
        }
        let joined = self.parameters(meeting.block, kind);
        if let Val::Int(parameter) = joined {
            let ranges = meeting
                .paths
                .iter_mut()
                .filter_map(|(state, passed)| passed.last().map(|&int| self.within(state, |it| it.range_of(int))));
            let range = ranges.reduce(Range::or);
            self.ranges.extend(range.map(|range| (parameter, range)));
        }
        meeting.joined.push((column, joined));
        joined
    }

    pub(super) fn parameters(&mut self, block: BlockId, kind: Kind) -> Val {
        kind.holding(&kind.types().iter().map(|&ty| self.graph.add_parameter(block, ty)).collect::<Vec<_>>())
    }
}

/// The objects that can stay unmade, or else what each state holds in one place where they disagree.
fn agree_on_unmade(states: &[State], live: &[usize]) -> Result<Vec<(u32, Rc<Unmade>)>, Vec<Val>> {
    let column =
        |pick: &dyn Fn(&State) -> Val| states.iter().map(|state| state.forward(pick(state))).collect::<Vec<_>>();
    let mut kept: Vec<(u32, Rc<Unmade>)> = Vec::new();
    if states.iter().all(|state| state.allocations.is_empty()) {
        return Ok(kept);
    }
    let mut waiting: Vec<Vec<Val>> = live.iter().map(|&slot| column(&|state| state.regs[slot].val)).collect();
    while let Some(vals) = waiting.pop() {
        let Some(&Val::Unmade(id)) = vals.iter().find(|val| matches!(val, Val::Unmade(_))) else { continue };
        let own = Val::Unmade(id);
        if vals.iter().any(|val| *val != own) {
            return Err(vals);
        }
        let unmade = |state: &State| state.unmade(own).expect("it was forwarded").clone();
        let first = unmade(&states[0]);
        if states
            .iter()
            .any(|state| unmade(state).recipe != first.recipe || unmade(state).contents.len() != first.contents.len())
        {
            return Err(vals);
        }
        if kept.iter().all(|(known, _)| *known != id) {
            waiting.extend((0..first.contents.len()).map(|index| column(&|state| unmade(state).contents[index])));
            kept.push((id, first));
        }
    }
    Ok(kept)
}
