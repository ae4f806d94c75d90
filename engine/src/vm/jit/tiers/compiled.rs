//! One piece of machine code, from its submission to its retirement.

use std::cell::Cell;
use std::sync::Arc;

use super::detour::patch;
use crate::heap::{Boxed, Gc, Marker, Trace};
use crate::vm::Vm;
use crate::vm::code::CodeRef;
use crate::vm::function::FunctionRef;
use crate::vm::jit::backend::{Job, MachineCode};
use crate::vm::jit::build::Parts;
use crate::vm::jit::{Jit, MachineFn};

pub type CompiledRef = Gc<Boxed<Compiled>>;

pub struct Compiled {
    pub function: FunctionRef,
    pub code: CodeRef,
    /// The instruction that it starts at.
    pub index: usize,
    /// How many versions came before it.
    pub generation: u8,
    pub parts: Parts,
    /// Set when it is installed.
    pub run: Cell<Option<MachineFn>>,
    /// Whether all that it assumes still holds, and nothing has replaced it.
    pub is_valid: Cell<bool>,
    pub failures: Cell<u32>,
    pub polls: Cell<u32>,
    /// What the profiles that it was built on had forgotten by then.
    losses: u64,
    job: Arc<Job>,
}

fn losses_of(parts: &Parts) -> u64 {
    parts.codes.iter().map(|code| code.warmth.recorded().losses.get()).sum()
}

impl Compiled {
    pub fn new(
        function: FunctionRef,
        code: CodeRef,
        index: usize,
        generation: u8,
        parts: Parts,
        job: Arc<Job>,
    ) -> Compiled {
        let (run, is_valid, failures, polls) = (Cell::new(None), Cell::new(true), Cell::new(0), Cell::new(0));
        let losses = losses_of(&parts);
        Compiled { function, code, index, generation, parts, run, is_valid, failures, polls, losses, job }
    }

    /// Whether it may hold something that is otherwise dead.
    pub(super) fn is_outdated(&self) -> bool {
        self.losses != losses_of(&self.parts)
    }

    fn machine_code(&self) -> Option<&MachineCode> {
        self.job.outcome.get()?.as_ref().ok().map(|(code, _)| code)
    }

    pub fn code_bytes(&self) -> usize {
        self.machine_code().map_or(0, |code| code.len().next_multiple_of(4096))
    }
}

impl Trace for Compiled {
    fn trace(&self, marker: &mut Marker) {
        marker.cell(self.function);
        self.parts.codes.iter().for_each(|&code| marker.cell(code));
        self.parts.constants.iter().for_each(|&cell| marker.cell(cell));
    }

    fn owned_bytes(&self) -> usize {
        self.code_bytes() + self.parts.bytes()
    }
}

impl Vm {
    /// Installs whatever the worker has finished, if it is still valid.
    pub(super) fn install_finished(&mut self) {
        while let Some(place) = self.jit.pending.iter().position(|compiled| compiled.job.outcome.get().is_some()) {
            let compiled = self.jit.pending.remove(place);
            match compiled.job.outcome.get().expect("it has finished") {
                _ if !compiled.is_valid.get() => {}
                Ok((code, time)) => {
                    self.announce(compiled, code, *time);
                    // SAFETY: the backend compiled a function of this type there, and `compiled` keeps it.
                    let run = unsafe {
                        std::mem::transmute::<*const (), MachineFn>(std::ptr::with_exposed_provenance(code.address()))
                    };
                    self.install_code(compiled, run);
                }
                Err(reason) => {
                    assert!(self.limits.jit.stress.is_none(), "cannot compile: {reason}");
                    self.log(compiled.code, compiled.index, format_args!("cannot be compiled: {reason}"));
                    compiled.code.warmth.recorded().site_mut(compiled.index).generation = u8::MAX;
                    compiled.is_valid.set(false);
                }
            }
        }
    }

    fn install_code(&mut self, compiled: CompiledRef, run: MachineFn) {
        let profile = compiled.code.warmth.recorded();
        let old = profile.site(compiled.index).entry;
        old.inspect(|&old| self.retire(old));
        self.heap.account(compiled.code_bytes());
        compiled.run.set(Some(run));
        profile.site_mut(compiled.index).entry = Some(compiled);
        patch(compiled.code, compiled.index);
        point_callers(compiled, true);
    }

    pub(super) fn retire(&mut self, compiled: CompiledRef) {
        self.heap.shade_cell(compiled);
        self.jit.retire(compiled);
    }
}

impl Jit {
    /// Makes sure that `compiled` is not entered again. Frames that are in it may finish.
    fn retire(&mut self, compiled: CompiledRef) {
        compiled.is_valid.set(false);
        let profile = compiled.code.warmth.recorded();
        if profile.site_mut(compiled.index).entry.take_if(|entry| *entry == compiled).is_some() {
            point_callers(compiled, false);
            self.retired.extend((self.depth > 0).then_some(compiled));
        }
    }

    /// Retires code through no fault of its own, so that it does not count among the versions.
    pub(super) fn withdraw(&mut self, compiled: CompiledRef) {
        if compiled.is_valid.get() {
            compiled.code.warmth.recorded().site_mut(compiled.index).generation = compiled.generation;
        }
        self.retire(compiled);
    }
}

/// Tells machine code where calls of the function go, if `compiled` starts where those do.
fn point_callers(compiled: CompiledRef, is_installed: bool) {
    if compiled.function.code() == Some(compiled.code) && compiled.parts.is_whole_function {
        let starts = [0, compiled.code.proto.method_entry as usize];
        let wanted = starts.into_iter().enumerate().filter(|&(_, start)| start == compiled.index);
        wanted.for_each(|(way, _)| compiled.function.machine.set(way, is_installed.then_some(compiled)));
    }
}
