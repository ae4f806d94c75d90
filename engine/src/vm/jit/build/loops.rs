//! The headers of loops.
//!
//! The profile says what kind each register of a loop holds, so a header is built once, with guards on the ways in.
//! Where the header hopes for more than that and the loop's end refutes it, the graph is built again.

use std::rc::Rc;

use super::state::{Held, Unmade, Val};
use super::ticks::Ticks;
use super::values::Kind;
use super::{Builder, MOST_FAILURES, Step};
use crate::compile::bytecode::Reg;
use crate::vm::jit::flow::Cycle;
use crate::vm::jit::graph::{BlockId, Counter, End, Loop, Memory, Ty, Var};
use crate::vm::jit::runtime::{Reason, Recipe};

#[derive(Clone)]
pub struct Header {
    block: BlockId,
    steps: Rc<[usize]>,
    /// Whatever came before this does not change in the loop.
    first_var: Var,
    /// The registers that are its parameters.
    carried: Vec<(Reg, Form)>,
    /// The objects that the loop is hoped to leave as they are.
    unmade: Vec<(u32, Rc<Unmade>)>,
}

/// How a register is carried from one pass to the next.
#[derive(Clone)]
enum Form {
    Seen(Kind),
    /// It has had this kind since the first pass.
    Hoped(Kind),
    /// Each pass leaves a new object that nothing else holds, so only its contents are carried.
    Contents(Recipe, Vec<Kind>),
}

impl Header {
    /// Whether going from one instruction to another ends the loop.
    pub fn is_left(&self, from: usize, to: usize) -> bool {
        self.steps.contains(&from) && !self.steps.contains(&to)
    }
}

impl Builder<'_> {
    /// The present instruction is the first of `cycle`.
    pub(super) fn open_loop(&mut self, cycle: &Cycle) -> Step {
        let (index, base, counting) = (self.frame().index, self.frame().base, self.counting());
        let changing = self.frame().profile().flow.live[index].and(cycle.assigned);
        let counter_range = counting.map(|counting| self.counter_range(counting)).transpose()?;
        let ends = counting.zip(counter_range).and_then(|(counting, range)| self.counter_ends(counting, range));
        let regs = changing.iter().filter(|&reg| counting.is_none_or(|it| reg != it.binder));
        let carried: Vec<(Reg, Form)> = regs.map(|reg| (reg, self.form_of(reg))).collect();
        let plain = carried.iter().filter(|(_, form)| !matches!(form, Form::Contents(..)));
        plain.for_each(|&(reg, _)| _ = self.escape(self.get(reg)));
        let unmade = self.settle_before_loop(&changing.iter().map(|reg| base + usize::from(reg)).collect::<Vec<_>>());

        let (block, steps) = (self.graph.add_block(), cycle.steps.clone());
        let mut header = Header { block, steps, first_var: Var(0), carried, unmade };
        let passed = self.pass_to(&header)?;
        let exit = (self.site().hoist_failures < MOST_FAILURES).then(|| self.snapshot(Reason::Hoisted));
        self.graph.loops.push(Loop { before: self.state.block, header: block, exit, counter: None });
        self.end(End::Jump(block, passed));

        (self.state.block, header.first_var) = (block, Var(self.graph.insts.len() as u32));
        for (reg, form) in &header.carried {
            let val = match form {
                Form::Seen(kind) | Form::Hoped(kind) => self.parameters(block, *kind),
                Form::Contents(recipe, kinds) => {
                    let contents = kinds.iter().map(|&kind| self.parameters(block, kind)).collect();
                    self.defer(*recipe, contents)
                }
            };
            self.set(*reg, val);
        }
        if let Some((counting, range)) = counting.zip(counter_range) {
            let counter = self.get(counting.counter());
            self.set(counting.binder, counter);
            let var = self.words(counter).1;
            self.ranges.insert(var, range);
            let own = self.graph.loops.last_mut().expect("it was pushed");
            own.counter = ends.map(|[first, last]| Counter { var, first, last });
        }
        self.state.ticks = Ticks::of(self.graph.add_parameter(block, Ty::Word), false);
        self.frame_mut().headers.insert(index, header);
        self.effect(Memory::ALL);
        self.poll();
        Ok(())
    }

    /// Whether `var` is the same in every pass of the innermost loop, and a guard on it is likely to move out.
    pub(super) fn is_invariant(&self, var: Var) -> bool {
        let mut loops = self.frames.iter().rev().filter_map(|frame| {
            let open = frame.headers.iter().filter(|(_, header)| header.steps.contains(&frame.index));
            open.max_by_key(|(_, header)| header.first_var.0).map(|(&index, header)| (frame, index, header))
        });
        loops.next().is_some_and(|(frame, index, header)| {
            var.0 < header.first_var.0 && frame.profile().site(index).hoist_failures == 0
        })
    }

    /// Names the hope that the present loop has for a register.
    fn hope_for(&self, reg: Reg) -> u64 {
        self.path_from_here() ^ u64::from(reg)
    }

    fn form_of(&self, reg: Reg) -> Form {
        let val = self.get(reg);
        let (seen, known) = (Kind::of_tags(self.frame().profile().arrival(self.frame().index, reg)), self.kind_of(val));
        let is_hopeful = self.lessons.peeled.contains(&self.path_from_here())
            && !self.lessons.refuted.contains(&self.hope_for(reg))
            && self.site().is_trusted();
        match self.state.unmade(val) {
            Some(unmade) if is_hopeful && unmade.recipe.is_data() => {
                Form::Contents(unmade.recipe, unmade.contents.iter().map(|&it| self.kind_of(it)).collect())
            }
            _ if is_hopeful && known == Kind::Float => Form::Hoped(known),
            _ if self.site().failures < MOST_FAILURES && (known == seen || matches!(val, Val::Any(..))) => {
                Form::Seen(seen)
            }
            _ => Form::Seen(Kind::Any),
        }
    }

    /// Makes the objects that are known to escape in the loop, and roots once what it does not change. Answers the
    /// objects that stay unmade, outside the `changing` slots.
    fn settle_before_loop(&mut self, changing: &[usize]) -> Vec<(u32, Rc<Unmade>)> {
        let mut live = self.live_slots();
        live.retain(|slot| !changing.contains(slot));
        let unmade = |builder: &Self| builder.state.unmade_from(live.iter().map(|&slot| builder.state.regs[slot].val));
        for (id, object) in unmade(self) {
            if self.lessons.refuted.contains(&(object.origin ^ self.path_from_here())) {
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
        for &slot in &live {
            if self.state.resolve(self.state.regs[slot].val).needs_root() {
                self.store_register(slot);
            }
        }
        // An older exit may count on what those slots held.
        self.state.exit = None;
        unmade(self)
    }

    /// What a jump to the header passes. Objects that were to stay as they are must be checked after this.
    fn pass_to(&mut self, header: &Header) -> Step<Vec<Var>> {
        let mut parts: Vec<(Reg, Val, Kind)> = Vec::new();
        for (reg, form) in &header.carried {
            let (reg, val) = (*reg, self.get(*reg));
            match (form, self.state.unmade(val)) {
                (Form::Seen(kind), _) => parts.push((reg, val, *kind)),
                (Form::Hoped(kind), _) if self.kind_of(val) == *kind => parts.push((reg, val, *kind)),
                (Form::Contents(recipe, kinds), Some(unmade))
                    if unmade.recipe == *recipe
                        && unmade.contents.iter().map(|&it| self.kind_of(it)).eq(kinds.iter().copied())
                        && self.is_held_only_by(reg) =>
                {
                    parts.extend(unmade.contents.iter().zip(kinds).map(|(&content, &kind)| (reg, content, kind)));
                }
                _ => {
                    self.lessons.refuted.insert(self.hope_for(reg));
                    self.leave(Reason::Planned)?;
                }
            }
        }
        for &(_, val, kind) in &parts {
            let fits = self.is_of_kind(val, kind);
            self.insist(fits, true)?;
        }
        let mut passed: Vec<Var> = parts.iter().flat_map(|&(_, val, kind)| self.as_kind(val, kind)).collect();
        passed.push(self.settle_ticks(0));
        Ok(passed)
    }

    /// Whether the unmade object in `reg` holds no other, and nothing else holds it.
    fn is_held_only_by(&self, reg: Reg) -> bool {
        let (own, val) = (self.frame().base + usize::from(reg), self.get(reg));
        let others = self.live_slots().into_iter().filter(|&slot| slot != own).map(|slot| self.state.regs[slot].val);
        let is_flat =
            self.state.unmade(val).is_some_and(|it| it.contents.iter().all(|&it| self.state.unmade(it).is_none()));
        is_flat && self.state.unmade_from(others).iter().all(|&(id, _)| Val::Unmade(id) != val)
    }

    /// The present instruction is the first of a loop that is open.
    pub(super) fn close_loop(&mut self) -> Step {
        let header = self.frame().headers[&self.frame().index].clone();
        // A pass may leave an object that need never be made, or a Float where there was an Integer.
        for (reg, form) in &header.carried {
            let (val, Form::Seen(kind)) = (self.get(*reg), form) else { continue };
            let is_new_data =
                self.state.unmade(val).is_some_and(|it| it.recipe.is_data()) && self.is_held_only_by(*reg);
            let is_new_float = *kind == Kind::Any && self.kind_of(val) == Kind::Float;
            self.parts.has_more_to_gain |= is_new_float;
            if is_new_data || is_new_float && self.lessons.is_ambitious {
                self.lessons.peeled.insert(self.path_from_here());
            }
        }
        let passed = self.pass_to(&header)?;
        for (id, before) in &header.unmade {
            let now = self
                .state
                .allocations
                .iter()
                .any(|(known, _)| known == id)
                .then(|| self.state.unmade(Val::Unmade(*id)));
            if now.flatten() != Some(before) {
                self.lessons.refuted.insert(before.origin ^ self.path_from_here());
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
}
