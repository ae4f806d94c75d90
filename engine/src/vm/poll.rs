//! Polls: the only points at which the collector runs and limits are checked.
//!
//! Every call and every loop pass spends a tick, and the last one polls.
//! Allocation takes the rest of the ticks away when the collector has work.
//! Returns and unwinding spend none, but they do poll once none is left.
//! `meter` has the rule by which ticks are also fuel.

use std::any::TypeId;
use std::time::{Duration, Instant};

use hashbrown::HashMap;

use super::caches::Caches;
use super::code::CodeRef;
use super::dispatch::Pc;
use super::jit::Jit;
use super::lookup::Lookups;
use super::stack::Stack;
use super::{Callbacks, Escape, Extension, Hosted, Limit, ModuleRef, Outcome, Realm, Vm};
use crate::compile::bytecode::Op;
use crate::heap::{Gc, Heap, Marker, Object, Roots};

/// A prime, so that the polls in a loop do not all sample the same call.
pub(super) const TICKS_PER_POLL: i32 = 1021;
/// While the collector is behind, its steps come this close together.
const TICKS_WHEN_BEHIND: i32 = 256;

/// Ways to run the collector at every chance, for finding its faults.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stress {
    /// A whole collection at each poll, which exposes a missing root.
    Full,
    /// A tiny step at each poll, which exposes a missing barrier.
    Incremental,
}

struct MachineRoots<'a> {
    stack: &'a mut Stack,
    /// Where the innermost frame with a whole chain of links starts, and where the live part of the stack ends.
    base: usize,
    top: usize,
    realm: &'a Realm,
    lookups: &'a mut Lookups,
    caches: &'a mut Caches,
    hosted: &'a Hosted,
    callbacks: &'a Callbacks,
    jit: &'a mut Jit,
    scripts: &'a HashMap<usize, ModuleRef>,
    extensions: &'a [(TypeId, Box<dyn Extension>)],
    escape: Option<&'a Escape>,
    method_home: Option<Gc<Object>>,
}

impl Roots for MachineRoots<'_> {
    fn mark(&mut self, marker: &mut Marker) {
        self.stack.start_marking(self.base, self.top, marker);
        self.scripts.values().for_each(|&module| marker.cell(module));
        self.extensions.iter().for_each(|(_, extension)| extension.trace(marker));
        self.hosted.trace(marker);
        self.callbacks.trace(marker);
        self.jit.trace(marker);
        marker.optional(self.method_home);
        self.escape.inspect(|escape| escape.trace(marker));
    }

    fn mark_more(&mut self, marker: &mut Marker) -> bool {
        self.stack.mark_more(marker)
    }

    fn mark_last(&mut self, marker: &mut Marker) -> bool {
        let are_caches_marked = self.caches.mark_more(self.realm, marker);
        if are_caches_marked {
            self.jit.mark_code(marker);
        }
        are_caches_marked
    }

    fn forget_unmarked(&mut self, marker: &Marker) {
        self.caches.forget_unmarked();
        self.lookups.forget_unmarked(marker);
        self.jit.forget_unmarked(marker);
        self.extensions.iter().for_each(|(_, extension)| extension.forget_unmarked(marker));
    }
}

impl Vm {
    /// Spends a tick before the running frame goes on at `pc`.
    #[inline]
    pub(super) fn tick(&mut self, pc: Pc) -> Pc {
        self.heap.ticks -= 1;
        if self.heap.ticks < 0 { self.poll(pc) } else { pc }
    }

    /// For the way out of a stack, where every frame may allocate and none need call or loop.
    pub(super) fn poll_if_asked(&mut self, pc: Pc) -> Pc {
        // Only a tick may find that the fuel is gone, since machine code has no polls like this one.
        if self.heap.ticks <= 0 && self.passed_fuel().is_none() { self.poll(pc) } else { pc }
    }

    /// Polls before a frame that was just pushed starts. If the frame is one too many, its caller fails.
    #[cold]
    pub(super) fn poll_entry(&mut self, entry: Pc) -> Pc {
        let frame = self.frame(self.base(), entry).expect("a frame was pushed");
        let fits = match self.calls_left {
            0.. => self.reserve_stack(frame.base + frame.code.proto.frame_size),
            _ => Err(self.exceed(Limit::CallDepth(self.limits.call_depth))),
        };
        if fits.is_err() {
            if let Some(exit) = self.surface_to_enter(frame) {
                return exit;
            }
            self.calls_left += 1;
            return self.throw(self.caller(frame));
        }
        self.profile(|vm| vm.caller(frame));
        self.tick(entry)
    }

    #[cold]
    pub(super) fn poll(&mut self, pc: Pc) -> Pc {
        if self.sampler.is_some() && self.profile_poll(pc) {
            return pc;
        }
        let passed = if self.is_aborting() { Some(Limit::Closing) } else { self.look() };
        self.grant_ticks(TICKS_PER_POLL);
        self.heap.age();
        if self.sampler.is_none() {
            self.sample(pc);
        }
        if !self.heap.wants_step() && self.stress.is_none() && passed.is_none() {
            return pc;
        }
        let frame = self.frame(self.base(), pc).expect("only a script polls");
        if let Some(limit) = passed {
            self.heap.ask_for_poll();
            self.exceed(limit);
            return self.throw(Some(frame));
        }
        match self.collect_before(frame.code, frame.index, frame.base) {
            Ok(()) => pc,
            Err(_) => self.throw(Some(frame)),
        }
    }

    /// For the innermost frame, which is at `base` and about to run instruction `index`.
    pub(super) fn collect_before(&mut self, code: CodeRef, index: usize, base: usize) -> Outcome<()> {
        // The home that a send hands over is read by the very next instruction, and is stale anywhere else.
        self.method_home = self.method_home.filter(|_| matches!(code.proto.ops[index], Op::EnterMethod { .. }));
        self.collect_as_needed(Some(base + code.proto.frame_size))
    }

    /// A poll for the host, which must hold no value but through a root.
    #[inline]
    pub fn safepoint(&mut self) {
        if self.heap.ticks <= 0 {
            self.idle_poll();
        }
    }

    #[cold]
    fn idle_poll(&mut self) {
        self.grant_ticks(if self.limits.jit.stress.is_some() { 0 } else { TICKS_PER_POLL });
        self.heap.age();
        if self.heap.wants_step() || self.stress.is_some() {
            self.become_idle();
            // Past the limit, the next script to run is the one that is stopped.
            if self.collect_as_needed(None).is_err() {
                self.pending = super::Pending::default();
            }
        }
        self.skip_idle_time();
    }

    fn become_idle(&mut self) {
        self.method_home = None;
        self.trim_stack();
    }

    /// Collects for up to `duration`, while no script runs. Answers whether nothing is left to do.
    pub fn collect_for(&mut self, duration: Duration) -> bool {
        let started = Instant::now();
        self.become_idle();
        self.with_roots(0, |heap, roots| heap.collect_while(roots, || started.elapsed() < duration))
    }

    /// Frees everything that is unreachable, while no script runs.
    pub(super) fn collect_while_idle(&mut self) {
        self.become_idle();
        self.with_roots(0, |heap, roots| heap.collect(roots));
    }

    /// `top` is where the live part of the stack ends, if a script is running.
    fn collect_as_needed(&mut self, top: Option<usize>) -> Outcome<()> {
        let stress = self.stress;
        let is_pressed = self.with_roots(top.unwrap_or(0), |heap, roots| {
            match stress {
                _ if heap.is_pressed() => {}
                Some(Stress::Full) => heap.collect(roots),
                Some(Stress::Incremental) => heap.crawl(roots),
                None => heap.step(roots),
            }
            heap.is_pressed().then(|| heap.collect(roots)).is_some()
        });
        if is_pressed && self.heap.is_crowded() {
            self.collect_neighbours();
        }
        let verdict = if is_pressed { self.heap.judge(top.is_none()) } else { Ok(()) };
        self.grant_ticks(match stress {
            Some(_) => 0,
            None if self.heap.wants_step() => TICKS_WHEN_BEHIND,
            None => TICKS_PER_POLL,
        });
        verdict.map_err(|_| self.exceed(Limit::Memory(self.limits.memory)))
    }

    fn with_roots<R>(&mut self, top: usize, collect: impl FnOnce(&mut Heap, &mut MachineRoots<'_>) -> R) -> R {
        let mut roots = MachineRoots {
            base: self.jit.floor().unwrap_or_else(|| self.base()),
            jit: &mut self.jit,
            stack: &mut self.stack,
            top,
            realm: self.realm,
            lookups: &mut self.lookups,
            caches: &mut self.caches,
            hosted: &self.hosted,
            callbacks: &self.callbacks,
            scripts: &self.scripts,
            extensions: &self.extensions,
            escape: self.escape.as_ref(),
            method_home: self.method_home,
        };
        collect(&mut self.heap, &mut roots)
    }
}
