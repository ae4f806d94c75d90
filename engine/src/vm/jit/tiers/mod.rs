//! When code is profiled, compiled, compiled again and given up on.
//!
//! The interpreter pays nothing to find hot code: each poll is a sample, and gives its function and the nearest callers
//! some heat. A warm function is profiled. A hot one is compiled from its entry if it is called often, and otherwise from
//! a loop. Machine code that goes on to run for long is compiled once more, *ambitiously*, if there is more to gain.

mod compiled;
mod detour;
mod log;
mod marking;
mod profile;
mod watches;

use std::cell::{Cell, OnceCell};

use smallvec::SmallVec;

pub(super) use self::compiled::{Compiled, CompiledRef};
pub(super) use self::detour::{patch, unpatch};
pub use self::marking::mark_profile;
pub use self::profile::Profile;
pub(super) use self::profile::{Case, LEAST_LONG_TEXT, MODEST, Site, Tags, Traits};
pub(super) use self::watches::{Watch, Watches};
use super::backend::{Job, Worker};
use super::runtime::{Exit, Reason};
use super::{build, flow};
use crate::compile::scopes::ScopeId;
use crate::vm::Vm;
use crate::vm::code::CodeRef;
use crate::vm::dispatch::Pc;
use crate::vm::function::FunctionRef;
use crate::vm::stack::Frame;

/// In samples, which are some microseconds apart.
const WARM: u32 = 2;
const HOT: u32 = 10;
const INSTRUCTIONS_PER_SAMPLE: usize = 64;
const SAMPLED_FRAMES: usize = 4;
/// How often each instruction is recorded at first, and when it is asked for again.
const FIRST_RECORDS: u8 = 8;
const MORE_RECORDS: u8 = 3;
/// The first version is replaced after this many failures, and each later one after twice as many as the last.
const FIRST_PATIENCE: u32 = 16;
/// After so many polls, machine code has run for several times as long as an ambitious compilation takes.
const AMBITIOUS_POLLS: u32 = 1500;
const MOST_GENERATIONS: u8 = 12;
const MOST_INSTRUCTIONS: usize = 20_000;
/// Bounds one machine's code. The collector frees that of dead functions.
const MOST_CODE_BYTES: usize = 64 << 20;

/// What the compiler knows of one version of a function.
#[derive(Default)]
pub struct Warmth {
    heat: Cell<u32>,
    /// How much hotter it must be, since the interpreter may only be on its way to code that it has already.
    reluctance: Cell<u32>,
    /// How often it has been due to be recorded.
    rounds: Cell<u32>,
    /// Whether time has been spent in it, and not only in what it calls.
    is_busy: Cell<bool>,
    profile: OnceCell<Option<Box<Profile>>>,
}

impl Warmth {
    #[inline(always)]
    pub(super) fn profile(&self) -> Option<&Profile> {
        self.profile.get()?.as_deref()
    }

    /// The profile of code that has detours, or is being compiled, or has been.
    #[inline(always)]
    pub(super) fn recorded(&self) -> &Profile {
        self.profile().expect("the code has a profile")
    }
}

impl Vm {
    /// What a poll in the interpreter does for the compiler, before the instruction at `pc`.
    pub(in crate::vm) fn sample(&mut self, pc: Pc) {
        // When the collector takes every tick, a poll says nothing about what is hot.
        if !self.limits.jit.is_on || self.stress.is_some() && self.limits.jit.stress.is_none() {
            return;
        }
        let frame = self.frame(self.base(), pc).expect("only a script polls");
        let is_early = self.end_detour(frame);
        self.install_finished();
        if self.limits.jit.stress.is_some() {
            self.heap.ask_for_poll();
        } else if is_early {
            return;
        }
        if self.heap.is_reprieved() {
            return;
        }
        frame.code.warmth.is_busy.set(true);
        // Above machine code, a link may lead to a frame that is not written.
        if self.jit.floor().is_some() {
            return self.heat(frame);
        }
        // Callers come first, since their code may take in all that they call.
        let mut frames: SmallVec<[Frame; SAMPLED_FRAMES]> = SmallVec::new();
        for frame in self.frames(Some(frame)).take(SAMPLED_FRAMES) {
            frames.extend(frames.iter().all(|known| known.code != frame.code).then_some(frame));
        }
        frames.into_iter().rev().for_each(|frame| self.heat(frame));
    }

    fn heat(&mut self, frame: Frame) {
        let (Warmth { heat, reluctance, rounds, .. }, proto) = (&frame.code.warmth, &frame.code.proto);
        // A profile costs in proportion to the code, so large code must have taken more time to earn one.
        let delay = (proto.ops.len() / INSTRUCTIONS_PER_SAMPLE) as u32;
        let (warm, hot) = if self.limits.jit.stress.is_some() { (1, 3) } else { (WARM + delay, HOT + delay) };
        heat.set(heat.get() + 1);
        if heat.get() >= hot + reluctance.get() {
            heat.set(warm);
            self.promote(frame);
        } else if heat.get() == warm && frame.code.scope == ScopeId::TOP_LEVEL && !flow::is_in_loop(proto, frame.index)
        {
            heat.set(0);
        } else if heat.get() == warm || heat.get() == warm.midpoint(hot) {
            // Ever more rarely, since some code stays in the interpreter.
            rounds.set(rounds.get().saturating_add(1));
            if rounds.get().is_power_of_two() {
                self.record(frame.code, MORE_RECORDS);
            }
        }
    }

    /// Has each instruction of `code` recorded at least `count` more times.
    fn record(&mut self, code: CodeRef, count: u8) {
        let (proto, is_new) = (&code.proto, code.warmth.profile.get().is_none());
        let fits = proto.frame_size <= flow::MOST_REGISTERS && proto.ops.len() <= MOST_INSTRUCTIONS;
        if let Some(profile) = code.warmth.profile.get_or_init(|| fits.then(|| Box::new(Profile::new(proto)))) {
            self.heap.account(if is_new { profile.bytes() } else { 0 });
            self.arm(code, if is_new { FIRST_RECORDS } else { count });
            // Its blocks may be inlined here, even though something else calls them.
            let blocks = proto.children.iter().filter(|_| is_new && count > 0);
            blocks.filter_map(|child| code.module.function(child.scope)?.code()).for_each(|it| self.record(it, 0));
        }
    }

    /// Compiles the outermost part of the frame's function that runs again and again, and has no code yet.
    fn promote(&mut self, frame: Frame) {
        let (code, proto) = (frame.code, &frame.code.proto);
        let Some(profile) = code.warmth.profile() else { return };
        if self.jit.pending.iter().any(|compiled| compiled.parts.codes.contains(&code)) {
            return;
        }
        let around = profile.flow.loops.iter().filter(|range| range.contains(&frame.index));
        let waits = |index: usize| profile.site(index).suspends;
        let loops = around.filter(|range| !(*range).clone().any(waits)).map(|range| *range.start());
        let entries = [0, proto.method_entry as usize].into_iter().filter(|_| !(0..proto.ops.len()).any(waits));
        let is_wanted = |&index: &usize| {
            let site = profile.site(index);
            site.runs >= 2 && site.entry.is_none() && site.generation < MOST_GENERATIONS
        };
        let Some(index) = entries.chain(loops).find(is_wanted) else { return };
        code.warmth.reluctance.set(if self.limits.jit.stress.is_some() { 0 } else { 3 * HOT });
        self.start_compiling(self.function_at(frame.base), code, index);
    }

    fn start_compiling(&mut self, function: FunctionRef, code: CodeRef, index: usize) {
        let profile = code.warmth.recorded();
        self.settle_home();
        if self.limits.jit.stress.is_none() {
            self.jit.worker = self.jit.worker.take().or_else(Worker::shared);
        }
        let (generation, is_ambitious) = (profile.site(index).generation, profile.site(index).is_ambitious);
        profile.site_mut(index).generation += 1;
        self.log(code, index, format_args!("is hot"));
        let has_room = self.jit.watches.code_bytes() < MOST_CODE_BYTES;
        let Some(built) = has_room.then(|| build::build(self, code, index, generation, is_ambitious)).flatten() else {
            profile.site_mut(index).generation = MOST_GENERATIONS;
            return self.log(code, index, format_args!("is too large to compile"));
        };
        let job = Job::new(built.graph, built.parts.codes.iter().any(|code| code.warmth.is_busy.get()));
        let compiled = self.heap.boxed(Compiled::new(function, code, index, generation, built.parts, job.clone()));
        compiled.parts.exits.iter().for_each(|exit| exit.owner.set(Some(compiled)));
        self.jit.watches.add(compiled, built.watches);
        self.jit.pending.push(compiled);
        if self.limits.jit.stress.is_some() {
            job.run_here();
            return self.install_finished();
        }
        self.jit.worker.iter().for_each(|worker| worker.submit(&job));
    }

    /// What a poll in machine code does for the compiler. Answers whether the code should leave, for a better version.
    pub(super) fn sample_compiled(&mut self, compiled: CompiledRef) -> bool {
        self.install_finished();
        compiled.polls.set(compiled.polls.get().saturating_add(1));
        let due = if self.limits.jit.stress.is_some() { 4 } else { AMBITIOUS_POLLS };
        if compiled.polls.get() == due && compiled.parts.has_more_to_gain && compiled.is_valid.get() {
            let Compiled { function, code, index, generation, .. } = **compiled;
            let mut site = code.warmth.recorded().site_mut(index);
            // A replacement that is on its way will get here by itself.
            if site.generation == generation + 1 {
                (site.generation, site.is_ambitious) = (generation, true);
                drop(site);
                self.start_compiling(function, code, index);
            }
        }
        !compiled.is_valid.get() && !compiled.parts.is_whole_function
    }

    /// Learns from an exit that was just taken. `frame` is the one that goes on.
    pub(super) fn after_exit(&mut self, exit: &Exit, frame: Frame) {
        let compiled = exit.owner.get().expect("running code has an owner");
        match exit.reason {
            Reason::Planned | Reason::NoRoom | Reason::Call => return,
            Reason::EndOfLoop => return self.heat(frame),
            Reason::Unseen | Reason::Guard { .. } | Reason::Hoisted => {}
        }
        exit.count.set(exit.count.get().saturating_add(1));
        compiled.failures.set(compiled.failures.get().saturating_add(1));
        if exit.count.get().is_power_of_two() {
            compiled.parts.codes.iter().for_each(|&code| self.arm(code, MORE_RECORDS));
        }
        let patience = if self.limits.jit.stress.is_some() { 2 } else { FIRST_PATIENCE } << compiled.generation;
        if compiled.failures.get() == patience && compiled.is_valid.get() {
            self.replace(compiled, patience);
        }
    }

    /// Compiles again, with what the failures have taught. The old code runs meanwhile.
    fn replace(&mut self, compiled: CompiledRef, patience: u32) {
        for exit in compiled.parts.exits.iter().filter(|exit| exit.count.get() > 0) {
            let (count, reason) = (exit.count.get(), exit.reason.words());
            self.log(exit.code, exit.index, format_args!("left machine code {count} times: {reason}"));
            let mut site = exit.code.warmth.recorded().site_mut(exit.index);
            match exit.reason {
                _ if count < patience / 4 => {}
                Reason::Guard { is_exact: true } => site.failures = site.failures.saturating_add(1),
                Reason::Hoisted => site.hoist_failures = site.hoist_failures.saturating_add(1),
                _ => {}
            }
        }
        if compiled.generation + 1 >= MOST_GENERATIONS {
            self.log(compiled.code, compiled.index, format_args!("fails too often, and stays in the interpreter"));
            return self.retire(compiled);
        }
        self.start_compiling(compiled.function, compiled.code, compiled.index);
    }

    /// Notes that a task has waited at `exit`. Leaving and entering machine code would cost more than it saves there.
    pub(super) fn after_suspension(&mut self, exit: &Exit) {
        for &(code, index) in &exit.calls {
            code.warmth.recorded().site_mut(index).suspends = true;
        }
        let compiled = exit.owner.get().expect("running code has an owner");
        exit.count.set(exit.count.get().saturating_add(1));
        if exit.count.get() == FIRST_PATIENCE {
            self.log(exit.code, exit.index, format_args!("waits, so only the loops that do not are compiled"));
            self.retire(compiled);
        }
    }
}
