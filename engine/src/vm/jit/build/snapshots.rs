//! Describing the interpreter's frames, for an exit.
//!
//! A guard takes the last exit if nothing has had an effect since: the interpreter then repeats a few instructions,
//! inlined ones included. So most guards need no exit of their own, and no inlined frame or unmade object.

use super::state::Val;
use super::{Builder, EXACT_GENERATION, Step};
use crate::heap::Tag;
use crate::vm::jit::flow::Registers;
use crate::vm::jit::graph::{self, End, ExitId, IntCC, Memory, Op, Ty, Var};
use crate::vm::jit::runtime::{Exit, Reason, SPILL_WORDS, Source};
use crate::vm::unwind::home_token;

/// An old exit keeps old values in machine registers.
const MOST_STEPS_SHARED: usize = 32;

#[derive(Default)]
struct Spill {
    vars: Vec<(Var, u16)>,
    words: u16,
    objects: Vec<u32>,
}

impl Builder<'_> {
    /// An exit that runs the present instruction again, if need be after some of those before it.
    pub(super) fn exit(&mut self) -> ExitId {
        let most_steps = if self.generation < EXACT_GENERATION { MOST_STEPS_SHARED } else { 0 };
        // A metered exit puts back a count of ticks, which means nothing once a poll or an allocation has set another.
        let has_count = |exit: ExitId| self.graph.exits[exit.0 as usize].spilled[0] == self.state.ticks.var;
        let is_recent =
            |&(exit, step): &_| self.step_count - step <= most_steps && (!self.is_metered() || has_count(exit));
        if let Some((exit, step)) = self.state.exit.filter(is_recent) {
            if let Reason::Guard { is_exact } = &mut self.parts.exits[exit.0 as usize].reason {
                *is_exact &= step == self.step_count;
            }
            return exit;
        }
        let exit = self.snapshot(Reason::Guard { is_exact: true });
        self.state.exit = Some((exit, self.step_count));
        exit
    }

    /// Ends the path, for the interpreter to run the present instruction.
    pub(super) fn leave(&mut self, reason: Reason) -> Step {
        self.store_ticks();
        let exit = self.snapshot(reason);
        self.graph.block_mut(self.state.block).is_cold |= reason == Reason::Unseen && self.state.block.0 != 0;
        Err(self.end(End::Exit(exit)))
    }

    /// A new exit, to just before the present instruction.
    pub(super) fn snapshot(&mut self, reason: Reason) -> ExitId {
        self.snapshot_with(self.frame().profile().flow.live[self.frame().index], reason)
    }

    /// A new exit, where the innermost frame needs `live`.
    pub(super) fn snapshot_with(&mut self, live: Registers, reason: Reason) -> ExitId {
        let held = self.slots_with(live).into_iter().map(|slot| (slot, self.state.regs[slot]));
        let unstored: Vec<(usize, Val)> =
            held.filter(|(_, held)| !held.is_stored).map(|(slot, held)| (slot, held.val)).collect();
        let objects = self.state.unmade_from(unstored.iter().map(|&(_, val)| val));
        let mut spill = Spill { objects: objects.iter().map(|&(id, _)| id).collect(), ..Spill::default() };
        // A call has left its own count, and code with no room to start has spent nothing.
        let is_metered = self.is_metered() && !matches!(reason, Reason::Call | Reason::NoRoom);
        let owed_ticks =
            is_metered.then(|| self.source(Val::Int(self.state.ticks.var), &mut spill)).map(|_| self.state.ticks.owed);
        let mut writes: Vec<_> =
            unstored.iter().map(|&(slot, val)| (slot as u32, self.source(val, &mut spill))).collect();
        writes.extend(
            self.frames.iter().filter_map(|frame| Some((frame.base as u32 - 1, Source::Constant(frame.link?.0)))),
        );
        let contents = |vals: &[Val], spill: &mut Spill| vals.iter().map(|&val| self.source(val, spill)).collect();
        let recipes =
            objects.iter().map(|(_, unmade)| (unmade.recipe, contents(&unmade.contents, &mut spill))).collect();
        let waiting = &self.frames[..self.frames.len() - usize::from(reason != Reason::Call)];
        let (frame, calls) = (self.frame(), waiting.iter().map(|frame| (frame.code, frame.index)).collect());
        let exit = Box::new(Exit {
            code: frame.code,
            index: frame.index,
            base: frame.base,
            reason,
            writes,
            recipes,
            calls,
            is_last_counted: reason == Reason::Call,
            owed_ticks,
            native: None,
            owner: Default::default(),
            count: Default::default(),
        });
        self.is_too_large |= usize::from(spill.words) > SPILL_WORDS;
        let (spilled, description) =
            (spill.vars.iter().map(|&(var, _)| var).collect(), std::ptr::from_ref(&*exit).expose_provenance());
        self.graph.exits.push(graph::Exit { spilled, description });
        self.parts.exits.push(exit);
        ExitId(self.graph.exits.len() as u32 - 1)
    }

    fn source(&self, val: Val, spill: &mut Spill) -> Source {
        let mut at = |var: Var| {
            spill.vars.iter().find(|(known, _)| *known == var).map(|&(_, at)| at).unwrap_or_else(|| {
                spill.vars.push((var, spill.words));
                let next = spill.words.saturating_add(if self.graph.inst(var).ty == Ty::Lanes { 2 } else { 1 });
                std::mem::replace(&mut spill.words, next)
            })
        };
        match self.state.resolve(val) {
            Val::Constant(constant) => Source::Constant(constant.0),
            Val::Int(var) => Source::Bits { head: Tag::Int as u64, at: at(var) },
            Val::Float(var) => Source::Bits { head: Tag::Float as u64, at: at(var) },
            Val::Pointer(tag, var) => Source::Bits { head: tag as u64, at: at(var) },
            Val::Home { is_owned, number, .. } => Source::Bits { head: home_token(is_owned, 0).head(), at: at(number) },
            Val::Flag(var) => Source::Flag(at(var)),
            Val::Vector(tag, var) => Source::Lanes(tag, at(var)),
            Val::Any(head, bits) => Source::Both { head: at(head), bits: at(bits) },
            Val::Unmade(id) => {
                Source::Recipe(spill.objects.iter().position(|&it| it == id).expect("it was found") as u16)
            }
        }
    }

    /// For testing: at some instructions, leaves now and then for no reason.
    pub(super) fn maybe_leave(&mut self) {
        const MULTIPLIER: u64 = 6_364_136_223_846_793_005;
        self.vm.jit.dice = self.vm.jit.dice.wrapping_mul(MULTIPLIER).wrapping_add(1);
        if self.vm.jit.dice >> 62 != 0 {
            return;
        }
        let address = self.address_of(|vm| &raw mut vm.jit.dice);
        let old = self.load(address, 0, Ty::Word, Memory::MACHINE);
        let product = self.apply_to(Op::Multiply, old, MULTIPLIER as i64);
        let new = self.offset(product, 1);
        self.store(address, 0, new, Memory::MACHINE);
        let stays = self.compare_to(IntCC::UnsignedGreaterThanOrEqual, new, 1 << 60);
        let exit = self.snapshot(Reason::Planned);
        self.emit(Op::Guard { holds: true, exit }, Ty::Flag, &[stays]);
    }
}
