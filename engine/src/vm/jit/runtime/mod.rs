//! Entering machine code, and going on in the interpreter once it has left.

pub(super) mod calls;
mod exits;
pub(super) mod services;

use std::cell::Cell;

pub(super) use self::exits::{Exit, Reason, Recipe, Source};
use super::graph::Addresses;
use super::tiers::CompiledRef;
use crate::compile::bytecode::WINDOW_HEAD;
use crate::heap::{Slot, Value};
use crate::vm::dispatch::{Pc, Regs};
use crate::vm::fault::Pending;
use crate::vm::native::Words;
use crate::vm::poll::TICKS_PER_POLL;
use crate::vm::stack::{BASE_OFFSET, Frame, Link};
use crate::vm::{Args, Outcome, Vm};

/// What machine code leaves of the Rust stack, for the natives that it calls.
const STACK_RESERVE: usize = if cfg!(debug_assertions) { 160 * 1024 } else { 96 * 1024 };
/// Past this it surfaces, so that no pause has to mark or rebuild very many frames at once.
const MOST_STACK_BYTES: usize = 256 * 1024;
/// No frame's base is nearer than this to its caller's, which bounds their count without counting them.
const LEAST_FRAME_BYTES: usize = WINDOW_HEAD as usize * size_of::<Slot>();
/// What one function's machine code may spend with no poll.
pub(super) const MOST_UNPOLLED_TICKS: u64 = 2048;
/// Machine code runs only while it cannot reach the end of the fuel before it has polled.
const FUEL_RESERVE: u64 = 2 * (TICKS_PER_POLL as u64 + MOST_UNPOLLED_TICKS);
pub(super) const SPILL_WORDS: usize = 1024;

impl Words {
    /// What code answers when it has surfaced.
    const SURFACED: Words = Words::NONE;
}

/// Runs a frame whose window is filled. It neither reads the link nor counts the call.
pub type MachineFn = unsafe extern "C" fn(&mut Vm, Regs) -> Words;

/// Where machine code calls a function: plainly, and as a method.
#[repr(C)]
pub struct Entries {
    runs: [Cell<MachineFn>; 2],
    /// For those that the interpreter should enter: the instruction, and how many slots the code may use.
    starts: [Cell<Option<(Pc, usize)>>; 2],
}

impl Entries {
    const INTERPRETED: [MachineFn; 2] = [calls::interpret::<false>, calls::interpret::<true>];

    pub(super) fn set(&self, way: usize, compiled: Option<CompiledRef>) {
        self.runs[way].set(compiled.and_then(|it| it.run.get()).unwrap_or(Entries::INTERPRETED[way]));
        let worthy = compiled.filter(|it| it.parts.is_worth_entering);
        self.starts[way].set(worthy.map(|it| (it.code.pc(it.index), it.parts.extent)));
    }

    /// The code that starts at `pc`, and its extent. This spares a call the longer way through the profile.
    #[inline(always)]
    pub(super) fn at(&self, pc: Pc) -> Option<(MachineFn, usize)> {
        let way = |way: usize| self.starts[way].get().filter(|it| it.0 == pc).map(|it| (self.runs[way].get(), it.1));
        way(0).or_else(|| way(1))
    }

    /// For a function whose code is replaced.
    pub fn reset(&self) {
        (0..2).for_each(|way| self.set(way, None));
    }
}

impl Default for Entries {
    fn default() -> Entries {
        Entries { runs: Entries::INTERPRETED.map(Cell::new), starts: Default::default() }
    }
}

/// One entry from the interpreter.
#[derive(Clone, Copy, Default)]
pub(super) struct Activation {
    pub floor: Option<usize>,
    /// No frame from the floor upwards owns a return home unless a later one than this has been made.
    pub last_home: u64,
    /// Where the stack was. If it has moved since, the frames' addresses are good only as distances from this.
    start: usize,
    /// The address of the frame that was entered.
    entered: usize,
    /// No frame may pass this address, which keeps to both the stack's size and the limit on depth.
    pub frame_limit: usize,
    /// No call may start with the stack pointer below this.
    pub machine_limit: usize,
}

/// What the interpreter does once the frames have surfaced. A `base` is that of the frame which goes on.
pub(super) enum Resume {
    /// After an exit that machine code took by itself.
    Exit {
        base: usize,
        exit: *const Exit,
    },
    Go {
        base: usize,
        pc: Pc,
        result: Option<(usize, Value)>,
    },
    /// Ends the call in this window.
    Deliver {
        window: usize,
        value: Value,
    },
    /// Deals with what has been raised.
    Throw {
        base: usize,
        pc: Pc,
    },
    /// Enforces a limit.
    Poll {
        base: usize,
        pc: Pc,
    },
    /// Starts a frame that may be one too many.
    Enter {
        base: usize,
        pc: Pc,
    },
}

impl Vm {
    pub(super) fn addresses(&mut self) -> Addresses {
        if self.jit.spill.is_empty() {
            self.jit.spill = vec![0; SPILL_WORDS].into();
        }
        let (phase, marking) = self.heap.phase_address();
        Addresses {
            machine: self.jit.home,
            ticks: (&raw mut self.heap.ticks).expose_provenance(),
            phase,
            marking,
            free_lists: self.heap.free_lists_address(),
            spill: self.jit.spill.as_mut_ptr().expose_provenance(),
            leave: exits::leave as *const () as usize,
            poll: exits::poll as *const () as usize,
            shade: services::shade as *const () as usize,
            allocate: services::allocate as *const () as usize,
        }
    }

    #[inline(always)]
    fn is_short_of_fuel(&self) -> bool {
        self.limits.fuel.is_some_and(|fuel| fuel < self.heap.spent() + FUEL_RESERVE)
    }

    /// For whoever grants ticks: machine code that is waiting below must not go on to spend the last of the fuel.
    #[inline]
    pub(in crate::vm) fn mind_fuel_reserve(&mut self) {
        self.jit.epoch += u64::from(self.jit.floor().is_some() && self.is_short_of_fuel());
    }

    /// Runs the frame at `base` in machine code. Answers where the interpreter goes on; or nothing, if there is no room to start.
    #[inline(always)]
    pub(super) fn run_compiled(&mut self, base: usize, (run, extent): (MachineFn, usize), is_call: bool) -> Option<Pc> {
        let outer = self.jit.activation;
        let here = (&raw const outer).addr();
        let (machine_limit, last_home) = match outer.floor {
            Some(_) => (outer.machine_limit, outer.last_home),
            None => {
                (here - stacker::remaining_stack()?.checked_sub(STACK_RESERVE)?.min(MOST_STACK_BYTES), self.next_home)
            }
        };
        let depth_bytes = usize::try_from(self.calls_left).ok()?.saturating_mul(LEAST_FRAME_BYTES);
        if here < machine_limit
            || depth_bytes < extent * size_of::<Slot>()
            || self.is_short_of_fuel()
            || self.reserve_stack(base + extent).is_err()
        {
            return None;
        }
        // Metered code pays for its own call, which the interpreter has done already.
        self.heap.ticks += i32::from(is_call && self.limits.fuel.is_some());
        let regs = self.regs;
        self.jit.activation = Activation {
            floor: outer.floor.or(Some(base)),
            last_home,
            start: self.stack.regs(0).address(),
            entered: regs.address(),
            frame_limit: self.stack_end.min(regs.address().saturating_add(depth_bytes)),
            machine_limit,
        };
        self.jit.depth += 1;
        // SAFETY: the code was compiled for this machine and this instruction, all that it assumes holds, and the
        // stack has room for its frames. If it is retired meanwhile, it is kept until `depth` is zero.
        let words = unsafe { run(self, regs) };
        self.jit.depth -= 1;
        self.jit.activation = outer;
        let next = match words.value() {
            Some(value) => self.finish_call(base - BASE_OFFSET, value),
            None => self.resume_surfaced(),
        };
        if !self.jit.retired.is_empty() && self.jit.depth == 0 {
            self.jit.retired.clear();
        }
        Some(next)
    }

    /// Returns from the frame in `window`.
    #[inline(always)]
    fn finish_call(&mut self, window: usize, value: Value) -> Pc {
        let link = Link(self.stack.get(window + 1));
        let (base, value) =
            (window - link.window(), if link.keeps_this() { self.stack.get(window + BASE_OFFSET) } else { value });
        if link.guards_unmarked() {
            self.mark_before_use(base);
        }
        self.calls_left += 1;
        self.set_base(base);
        self.stack.set(base + link.dst(), value);
        link.next()
    }

    #[inline(never)]
    fn resume_surfaced(&mut self) -> Pc {
        // With nothing to do, a native has suspended.
        let Some(resume) = self.jit.resume.take() else { return Pc::abrupt_exit() };
        match resume {
            Resume::Exit { base, exit } => {
                // SAFETY: its code was running, and nothing has been collected since.
                let exit = unsafe { &*exit };
                let frame = Frame { base, code: exit.code, index: exit.index };
                self.set_base(base);
                self.after_exit(exit, frame);
                self.displace(frame)
            }
            Resume::Go { base, pc, result } => {
                self.set_base(base);
                result.inspect(|&(slot, value)| self.stack.set(slot, value));
                pc
            }
            Resume::Deliver { window, value } => self.finish_call(window, value),
            Resume::Throw { base, pc } => {
                self.set_base(base);
                self.throw(self.frame(base, pc))
            }
            Resume::Enter { base, pc } => {
                self.set_base(base);
                let next = self.poll_entry(pc);
                // Entering machine code again might find no room again.
                let frame = (next == pc).then(|| self.frame(base, pc)).flatten();
                frame.filter(|frame| frame.code.warmth.profile().is_some()).map_or(next, |frame| self.displace(frame))
            }
            Resume::Poll { base, pc } => {
                self.set_base(base);
                self.poll(pc)
            }
        }
    }

    /// If machine code is waiting below, has it surface, and answers what ends the interpreter's loop.
    fn surface(&mut self, resume: impl FnOnce() -> Resume) -> Option<Pc> {
        self.jit.floor()?;
        self.jit.resume = Some(resume());
        Some(Pc::abrupt_exit())
    }

    /// For what has been raised at `frame`.
    pub(in crate::vm) fn surface_to_throw(&mut self, frame: Option<Frame>) -> Option<Pc> {
        frame.and_then(|frame| self.surface(|| Resume::Throw { base: frame.base, pc: frame.pc() }))
    }

    /// For an instruction that has done nothing yet, and needs all the frames.
    pub(in crate::vm) fn surface_to_repeat(&mut self, frame: Option<Frame>) -> Option<Pc> {
        frame.and_then(|frame| self.surface(|| Resume::Go { base: frame.base, pc: frame.pc(), result: None }))
    }

    /// For a frame that seems not to fit, since the depth is only estimated above machine code.
    pub(in crate::vm) fn surface_to_enter(&mut self, frame: Frame) -> Option<Pc> {
        self.surface(|| Resume::Enter { base: frame.base, pc: frame.pc() })
    }

    /// For a native that has done nothing yet, and will look at its callers. If this fails, it will be run again.
    pub fn demand_frames(&mut self, args: Args<'_>) -> Outcome<()> {
        let window = self.base() + args.link().window();
        self.jit.floor().map_or(Ok(()), |_| Err(self.hold(Pending::Again { window, count: args.len() })))
    }

    /// The place in the stack of a frame that machine code has the address of.
    #[inline(always)]
    fn base_of(&self, regs: Regs) -> usize {
        (regs.address() - self.jit.activation.start) / size_of::<Slot>()
    }
}
