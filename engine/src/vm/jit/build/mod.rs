//! From bytecode and its profile to a graph, in one pass that interprets the code abstractly.
//!
//! The builder keeps what each register holds: a constant, an unboxed number, a pointer whose tag is known, or an
//! object that has not been allocated. Calls are inlined by building the callee in the same state. Each instruction
//! ends by handing its state to those that follow, where states that meet are merged.
//!
//! An instruction builds the cases that its profile has seen, behind guards. Whatever it has seen but has no code for,
//! and at a site that keeps failing whatever its guards refuse, is a *miss*, which takes the general way.
//!
//! Invariant: an instruction's guards come before its first effect, since a guard leaves to run it again.

mod calls;
mod cases;
mod counters;
mod division;
mod emit;
mod entry;
mod general;
mod host_fields;
mod inlining;
mod instructions;
mod intrinsics;
mod loops;
mod map_literals;
mod maps;
mod merge;
mod numbers;
mod objects;
mod operators;
mod peeling;
mod ranges;
mod sequences;
mod snapshots;
mod spreads;
mod state;
mod texts;
mod ticks;
mod unmade;
mod values;
mod variables;
mod walks;

use std::any::Any;
use std::ops::RangeInclusive;

use hashbrown::{HashMap, HashSet};

pub use self::host_fields::{PlainField, Scalar};
use self::loops::Header;
use self::ranges::Range;
use self::state::{Held, State, Val};
use super::flow::{self, Cycle, Order};
use super::graph::{Graph, Ty, Var};
use super::runtime::{Exit, Reason};
use super::tiers::{Profile, Site, Watch};
use crate::compile::bytecode::Op;
use crate::heap::{Name, Raw, Value};
use crate::syntax::ast::Symbol;
use crate::vm::code::CodeRef;
use crate::vm::stack::{BASE_OFFSET, Link};
use crate::vm::{JitStress, Vm};

const MOST_GRAPH_SIZE: usize = 30_000;
/// From these versions on: each instruction has its own exit; and what has never run is compiled too.
const EXACT_GENERATION: u8 = 2;
const COMPLETE_GENERATION: u8 = 5;
/// After this many replacements that were its fault, a site's guards lead to the general way instead of an exit.
const MOST_FAILURES: u8 = 2;

/// What machine code has the addresses of.
#[derive(Default)]
pub struct Parts {
    /// Its own, then those that it has inlined.
    pub codes: Vec<CodeRef>,
    pub constants: HashSet<Raw>,
    #[expect(clippy::vec_box, reason = "the code has the address of each")]
    pub exits: Vec<Box<Exit>>,
    pub descriptions: Vec<Box<dyn Any>>,
    /// How many slots it may use, from its base on.
    pub extent: usize,
    pub is_whole_function: bool,
    /// Whether it saves the interpreter more than entering it costs.
    pub is_worth_entering: bool,
    /// Whether an ambitious compilation would inline or peel more.
    pub has_more_to_gain: bool,
}

impl Parts {
    pub fn bytes(&self) -> usize {
        let exits = self.exits.iter().map(|exit| size_of::<Exit>() + size_of_val(&*exit.writes));
        exits.sum::<usize>() + self.descriptions.len() * 96 + self.constants.len() * 16
    }
}

pub struct Built {
    pub graph: Graph,
    pub parts: Parts,
    pub watches: HashSet<Watch>,
}

/// The path that was being built has ended, in an exit or by being handed on.
struct Ended;

type Step<T = ()> = Result<T, Ended>;

/// Compiles from instruction `index`, which starts the function or a loop. Nothing, if the graph is too large.
pub fn build(vm: &mut Vm, code: CodeRef, index: usize, generation: u8, is_ambitious: bool) -> Option<Built> {
    let mut lessons = Lessons { is_ambitious, ..Lessons::default() };
    loop {
        let known = lessons.count();
        let mut builder = Builder::new(vm, generation, &mut lessons);
        // A poll in machine code may have little stack left.
        stacker::maybe_grow(128 * 1024, 1 << 20, || builder.start(code, index));
        let Builder { graph, mut parts, watches, is_too_large, .. } = builder;
        if is_too_large && lessons.is_ambitious {
            lessons = Lessons::default();
        } else if is_too_large || lessons.count() == known {
            parts.has_more_to_gain &= !is_ambitious;
            return (!is_too_large).then_some(Built { graph, parts, watches });
        }
    }
}

/// What one attempt learns at the end of a loop, for the next to know at its start.
#[derive(Default)]
struct Lessons {
    is_ambitious: bool,
    /// The hopes that have failed: that an object does not escape in a loop, or that a register keeps its form there.
    refuted: HashSet<u64>,
    /// The loops whose first pass is to be built apart.
    peeled: HashSet<u64>,
}

impl Lessons {
    fn count(&self) -> usize {
        self.refuted.len() + self.peeled.len()
    }
}

/// The outermost function, or one that is being inlined.
struct Frame {
    code: CodeRef,
    /// Where its registers start in the state's.
    base: usize,
    range: RangeInclusive<usize>,
    index: usize,
    /// A copy of the present instruction's profile.
    site: Site,
    /// How it was called, if it is inlined.
    link: Option<Link>,
    /// Tells it from every other frame of the graph, and is the same in each attempt.
    path: u64,
    /// By instruction: the states that have reached it.
    waiting: HashMap<usize, Vec<State>>,
    headers: HashMap<usize, Header>,
    misses: Vec<State>,
    returns: Vec<State>,
}

impl Frame {
    fn new(code: CodeRef, base: usize, link: Option<Link>, path: u64) -> Frame {
        let (waiting, headers, misses, returns, site) = Default::default();
        Frame {
            code,
            base,
            range: 0..=code.proto.ops.len() - 1,
            index: 0,
            site,
            link,
            path,
            waiting,
            headers,
            misses,
            returns,
        }
    }

    fn profile(&self) -> &Profile {
        self.code.warmth.recorded()
    }

    fn op(&self) -> Op {
        self.code.proto.ops[self.index]
    }
}

struct Builder<'a> {
    vm: &'a mut Vm,
    generation: u8,
    lessons: &'a mut Lessons,
    graph: Graph,
    parts: Parts,
    watches: HashSet<Watch>,
    constants: HashMap<(Ty, u64), Var>,
    ranges: HashMap<Var, Range>,
    /// The Strings that are known to be the only interned ones with their text.
    interned: HashSet<Var>,
    /// The address of the outermost frame.
    base: Var,
    frames: Vec<Frame>,
    state: State,
    /// Numbers facts and unmade objects.
    serial: u32,
    /// How many instructions have been built.
    step_count: usize,
    inlined_size: usize,
    peeled_size: usize,
    has_calls: bool,
    is_too_large: bool,
}

impl<'a> Builder<'a> {
    fn new(vm: &'a mut Vm, generation: u8, lessons: &'a mut Lessons) -> Builder<'a> {
        let mut graph = Graph { addresses: vm.addresses(), ..Graph::default() };
        let first = graph.add_block();
        let base = graph.add_parameter(first, Ty::Word);
        let (parts, watches, constants, ranges, interned, frames, state) = Default::default();
        let (serial, step_count, inlined_size, peeled_size, has_calls, is_too_large) = Default::default();
        Builder {
            vm,
            generation,
            lessons,
            graph,
            parts,
            watches,
            constants,
            ranges,
            interned,
            base,
            frames,
            state,
            serial,
            step_count,
            inlined_size,
            peeled_size,
            has_calls,
            is_too_large,
        }
    }

    fn push_frame(&mut self, frame: Frame) {
        let end = frame.base + frame.code.proto.frame_size;
        self.state.regs.resize(end.max(self.state.regs.len()), Held::default());
        self.parts.extent = self.parts.extent.max(end - BASE_OFFSET);
        if !self.parts.codes.contains(&frame.code) {
            self.parts.codes.push(frame.code);
        }
        self.frames.push(frame);
    }

    fn frame(&self) -> &Frame {
        self.frames.last().expect("a function is being built")
    }

    fn frame_mut(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a function is being built")
    }

    fn site(&self) -> &Site {
        &self.frame().site
    }

    fn name(&mut self, symbol: Symbol) -> Name {
        self.frame().code.module.clone().name(&mut self.vm.heap, symbol)
    }

    /// Builds the innermost frame, starting with the present state at instruction `entry`.
    fn walk(&mut self, entry: usize) {
        let order = Order::of(&self.frame().code.proto, entry, &self.frame().range);
        _ = self.hand_to(entry);
        self.walk_steps(&order, &order.steps);
    }

    fn walk_steps(&mut self, order: &Order, steps: &[usize]) {
        for &index in steps {
            let cycle = order.cycles.iter().find(|cycle| cycle.steps[0] == index);
            cycle.inspect(|cycle| self.peel(order, cycle));
            self.visit(index, cycle);
        }
    }

    /// Builds one instruction for the states that have reached it, as the start of a loop if there is a `cycle`.
    fn visit(&mut self, index: usize, cycle: Option<&Cycle>) {
        let Some(mut states) = self.arrive(index) else { return };
        let apart: Vec<State> = states.extract_if(.., |state| cycle.is_none() && self.is_free_in(state)).collect();
        for state in apart {
            self.state = state;
            _ = self.instruction();
        }
        if !states.is_empty() {
            self.merge(states);
            _ = cycle.map_or(Ok(()), |cycle| self.open_loop(cycle)).and_then(|()| self.step());
        }
        let misses = std::mem::take(&mut self.frame_mut().misses);
        if !misses.is_empty() {
            self.merge(misses);
            _ = self.general();
        }
    }

    /// Moves to an instruction, and answers the states that have reached it.
    fn arrive(&mut self, index: usize) -> Option<Vec<State>> {
        let states = self.frame_mut().waiting.remove(&index)?;
        self.is_too_large |= self.graph.insts.len() > MOST_GRAPH_SIZE;
        let site = self.frame().profile().site(index).clone();
        (self.frame_mut().index, self.frame_mut().site) = (index, site);
        self.step_count += 1;
        (!self.is_too_large).then_some(states)
    }

    /// Whether the instruction needs no code in `state`, so that merging first would only lose what is known.
    fn is_free_in(&self, state: &State) -> bool {
        match self.frame().op() {
            Op::Jump { .. } | Op::Move { .. } | Op::Load { .. } => true,
            Op::Return { .. } => self.frames.len() > 1,
            Op::Branch { src, .. }
            | Op::BranchIdentical { left: src, right: crate::compile::bytecode::Operand::Constant(_), .. } => {
                matches!(state.regs[self.frame().base + usize::from(src)].val, Val::Constant(_))
            }
            _ => false,
        }
    }

    fn is_unseen(&self, index: usize) -> bool {
        self.generation < COMPLETE_GENERATION && self.frame().profile().site(index).runs == 0
    }

    fn step(&mut self) -> Step {
        if self.is_unseen(self.frame().index) && !matches!(self.frame().op(), Op::Return { .. }) {
            return self.leave(Reason::Unseen);
        }
        if self.site().suspends {
            return self.leave(Reason::Planned);
        }
        if self.state.ticks.is_poll_due {
            self.poll();
        }
        if self.vm.limits.jit.stress == Some(JitStress::Exits) {
            self.maybe_leave();
        }
        self.instruction()
    }

    /// Goes on at instruction `index` of the innermost frame.
    fn go(&mut self, index: usize) -> Step {
        if index <= self.frame().index {
            self.spend_tick();
        }
        self.hand_to(index)
    }

    fn hand_to(&mut self, index: usize) -> Step {
        if !self.frame().range.contains(&index) {
            return self.at(index, |builder| builder.leave(Reason::EndOfLoop));
        }
        if self.frame().headers.contains_key(&index) {
            return self.at(index, Builder::close_loop);
        }
        let mut state = std::mem::take(&mut self.state);
        // An exit from inside a loop would keep the old values of its variables beside the new ones.
        state.exit =
            state.exit.filter(|_| self.frame().headers.values().all(|it| !it.is_left(self.frame().index, index)));
        self.frame_mut().waiting.entry(index).or_default().push(state);
        Err(Ended)
    }

    /// Runs `build` as if the frame were at another instruction.
    fn at(&mut self, index: usize, build: impl FnOnce(&mut Self) -> Step) -> Step {
        let here = std::mem::replace(&mut self.frame_mut().index, index);
        self.step_count += 1;
        let ended = build(self);
        self.frame_mut().index = here;
        ended
    }

    fn next(&mut self) -> Step {
        self.go(self.frame().index + 1)
    }

    /// Gives the instruction its result, and goes on.
    fn answer(&mut self, value: Val) -> Step {
        flow::result(self.frame().op()).inspect(|&dst| self.set(dst, value));
        self.next()
    }

    /// Gives a comparison its outcome, and goes on or jumps.
    fn answer_flag(&mut self, flag: Var) -> Step {
        let (when, target, next) = match self.frame().op() {
            Op::Compare { when, target, .. } => (when, target as usize, self.frame().index + 2),
            Op::BranchIdentical { when, target, .. } => (when, target as usize, self.frame().index + 1),
            _ => {
                let known = self.graph.constant(flag).map(|bits| Val::of(Value::bool(bits != 0)));
                return self.answer(known.unwrap_or(Val::Flag(flag)));
            }
        };
        self.decide(flag, if when { [target, next] } else { [next, target] })
    }

    /// Goes to the first instruction if `flag` is set, and to the second if not.
    fn decide(&mut self, flag: Var, [yes, no]: [usize; 2]) -> Step {
        let is_cold = |index: usize| self.frame().range.contains(&index) && self.is_unseen(index);
        if let Some((holds, target)) = [(true, yes, no), (false, no, yes)]
            .into_iter()
            .find(|it| is_cold(it.2) && !is_cold(it.1))
            .map(|it| (it.0, it.1))
        {
            self.insist(flag, holds)?;
            return self.go(target);
        }
        self.split(flag, |builder| builder.go(yes))?;
        self.go(no)
    }

    /// Has the instruction go the general way.
    fn miss<T>(&mut self) -> Step<T> {
        let state = std::mem::take(&mut self.state);
        self.frame_mut().misses.push(state);
        Err(Ended)
    }
}
