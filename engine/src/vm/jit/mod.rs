//! Hot bytecode to machine code.
//!
//! | Part | Job |
//! |---|---|
//! | `tiers` | Finds hot code by sampling at polls, records what its instructions see, and installs and retires code |
//! | `build` | Turns bytecode and that record into a `graph`: inlined, unboxed, and with guards for all that it assumes |
//! | `backend` | Optimises a graph and has Cranelift compile it, on another thread |
//! | `runtime` | Enters machine code, serves its calls, and rebuilds the interpreter's frames when it leaves |
//!
//! Machine code runs on the machine stack, and takes its arguments in the window, as the interpreter does. Its
//! frames keep their places in the script's stack, but hold only the pointers that a call must keep alive.
//!
//! So nothing may walk frames, or move the stack, below running machine code. Whatever needs to first *surfaces*:
//! each machine frame writes its interpreter frames and returns, and the interpreter then does what was wanted.
//! Errors, `^`, suspension, a broken assumption and a full machine stack all take that one way.

mod backend;
mod build;
mod flow;
mod graph;
mod runtime;
mod tiers;

use std::sync::Arc;

use self::backend::Worker;
pub use self::build::{PlainField, Scalar};
use self::runtime::{Activation, Resume};
pub(super) use self::runtime::{Entries, MachineFn};
use self::tiers::{CompiledRef, Watches};
pub(super) use self::tiers::{Warmth, mark_profile};
use super::code::CodeRef;
use crate::heap::{Marker, Value};

/// One machine's share of the compiler.
#[derive(Default)]
pub(super) struct Jit {
    /// The innermost entry into machine code, on the running stack.
    activation: Activation,
    /// How many entries are unfinished, on any stack.
    depth: usize,
    /// It changes when running machine code must surface as soon as its present call returns.
    epoch: u64,
    /// What the interpreter is to do once the frames have surfaced.
    resume: Option<Resume>,
    /// Where exits put what was in machine registers.
    spill: Box<[u64]>,
    /// What a poll in machine code has found there.
    held: Vec<Value>,
    /// The instruction whose detour is lifted, so that it can run.
    displaced: Option<(CodeRef, usize)>,
    /// The ticks that were taken away to get an early poll.
    banked_ticks: Option<i32>,
    /// The address that this machine had when its code was compiled.
    home: usize,
    /// Waiting for the worker.
    pending: Vec<CompiledRef>,
    /// Replaced or invalid, but perhaps still running.
    retired: Vec<CompiledRef>,
    watches: Watches,
    worker: Option<Arc<Worker>>,
    /// For [`JitStress::Exits`](super::JitStress).
    dice: u64,
}

impl Jit {
    pub fn trace(&self, marker: &mut Marker) {
        self.held.iter().for_each(|&value| marker.value(value));
        marker.optional(self.displaced.map(|(code, _)| code));
        self.retired.iter().for_each(|&compiled| marker.cell(compiled));
    }

    pub fn forget_unmarked(&mut self, marker: &Marker) {
        self.pending.retain(|&compiled| marker.is_marked(compiled));
        self.watches.forget_unmarked(marker);
    }

    /// The base of the outermost frame of the running stack that is in machine code.
    #[inline(always)]
    pub fn floor(&self) -> Option<usize> {
        self.activation.floor
    }

    /// Whether a frame from the floor upwards may own a return home, given the last that was made.
    #[inline(always)]
    pub fn may_own_home(&self, last_home: u64) -> bool {
        last_home != self.activation.last_home
    }

    pub fn stack_has_moved(&mut self) {
        self.epoch += 1;
    }

    /// For a stack that is parked. Give the answer back with [`Jit::unpark`].
    pub fn park(&mut self) -> Parked {
        Parked(std::mem::take(&mut self.activation))
    }

    /// The homes that the callbacks made have ended with them.
    pub fn unpark(&mut self, parked: Parked, last_home: u64) {
        self.activation = parked.0;
        self.activation.last_home = last_home;
    }
}

pub(super) struct Parked(Activation);

impl Parked {
    pub fn floor(&self) -> Option<usize> {
        self.0.floor
    }
}
