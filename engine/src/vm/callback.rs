//! Scripts that a native calls: the one place where the machine nests on the Rust stack.
//!
//! The native's own stack is parked, so it cannot move under the native, and callbacks get another. To them the
//! native is a host: whatever leaves a callback is an [`Escape`], which the native may take up again with
//! [`Vm::resume_escape`]. A callback cannot suspend, because the Rust frames below it cannot.

use super::dispatch::Pc;
use super::fault::Pending;
use super::stack::Frame;
use super::{Args, Escape, Limit, Outcome, Raised, Vm, jit};
use crate::compile::bytecode::WINDOW_HEAD;
use crate::heap::{Marker, Slot, Value};

/// What a callback may need of the Rust stack before it reaches the next native that calls back.
const LEAST_STACK_BYTES: usize = if cfg!(debug_assertions) { 96 * 1024 } else { 48 * 1024 };
const FIRST_SLOTS: usize = 32;
/// A frame has at least three slots, so a callback's limit on depth is never off by more than one part in 192.
const DEPTH_PER_UNCOUNTED_SLOT: usize = 64;

/// A stack whose top is the window of a running native.
struct Parked {
    slots: Box<[Slot]>,
    /// The frame that called the native, unless that was the host's.
    caller: (usize, Pc),
    top: usize,
    /// An error that is waiting for the cleanup which called the native.
    escape: Option<Box<Escape>>,
    /// Whether a cancellation has left a callback. It goes on from the native, whatever that answers.
    is_cancelled: bool,
    /// How many values were pinned before.
    pins: usize,
    serial: u64,
    machine_code: jit::Parked,
}

#[derive(Default)]
pub(super) struct Callbacks {
    parked: Vec<Parked>,
    last_serial: u64,
    spare_stacks: Vec<Box<[Slot]>>,
    /// What the running natives have borrowed from inside their arguments.
    pins: Vec<Value>,
    /// A limit that a callback has passed. It ends the native's caller too, whatever the native answers.
    limit: Option<Escape>,
    /// The home that a `^` on its way out of a callback is looking for.
    pub leaving_for: Option<Value>,
}

impl Callbacks {
    pub fn trace(&self, marker: &mut Marker) {
        let clear = |dead: &[Slot]| dead.iter().for_each(|slot| slot.set_unbarriered(Value::NULL));
        for parked in &self.parked {
            let (live, dead) = parked.slots.split_at(parked.top);
            marker.slots(live);
            clear(dead);
            parked.escape.iter().for_each(|escape| escape.trace(marker));
        }
        self.spare_stacks.iter().for_each(|stack| clear(stack));
        self.pins.iter().for_each(|&pinned| marker.value(pinned));
        self.limit.iter().for_each(|escape| escape.trace(marker));
    }
}

/// What left a callback. The values in it are good until the next safepoint.
#[derive(Clone)]
pub enum Departure {
    Escape(Escape),
    Return { home: Value, value: Value },
}

impl Vm {
    /// Runs the body of a native that may call scripts, with [`Vm::call`] and [`Vm::send`]. Its arguments stay alive.
    /// It must have heeded [`Vm::callbacks_need_frames`], and `run` must not unwind.
    #[inline]
    pub fn with_callbacks<T>(&mut self, args: Args<'_>, run: impl FnOnce(&mut Vm) -> T) -> Outcome<T> {
        self.park(args)?;
        let result = run(self);
        self.unpark().map(|()| result)
    }

    /// Whether a native must [demand the frames](Vm::demand_frames) before it calls back. A callback can neither count nor
    /// search those in machine code, which matters if they may be a noticeable part of the depth that is left, or own a home.
    #[inline]
    pub fn callbacks_need_frames(&self, args: Args<'_>) -> bool {
        let Some(floor) = self.jit.floor() else { return false };
        let uncounted = self.base() + args.link().window() - floor;
        let is_deep = self.calls_left < (DEPTH_PER_UNCOUNTED_SLOT * uncounted) as isize;
        is_deep || self.jit.may_own_home(self.next_home)
    }

    fn park(&mut self, args: Args<'_>) -> Outcome<()> {
        if self.is_aborting() || stacker::remaining_stack().is_some_and(|left| left < LEAST_STACK_BYTES) {
            return Err(self.exceed(Limit::CallbackDepth));
        }
        self.finish_marking_stack();
        let mut slots = self.callbacks.spare_stacks.pop().unwrap_or_else(|| {
            self.heap.repin(0, FIRST_SLOTS * size_of::<Slot>());
            (0..FIRST_SLOTS).map(|_| Slot::new(Value::NULL)).collect()
        });
        let (base, link) = (self.base(), args.link());
        let top = base + link.window() + usize::from(WINDOW_HEAD) + args.len();
        self.swap_stack(&mut slots);
        let (escape, pins) = (self.escape.take().map(Box::new), self.callbacks.pins.len());
        self.callbacks.last_serial += 1;
        let (caller, serial) = ((base, link.next().previous()), self.callbacks.last_serial);
        let machine_code = self.jit.park();
        self.callbacks.parked.push(Parked {
            slots,
            caller,
            top,
            escape,
            is_cancelled: false,
            pins,
            serial,
            machine_code,
        });
        Ok(())
    }

    fn unpark(&mut self) -> Outcome<()> {
        let Parked { mut slots, caller, escape, is_cancelled, pins, machine_code, .. } =
            self.callbacks.parked.pop().expect("a stack is parked");
        self.jit.unpark(machine_code, self.next_home);
        self.finish_marking_stack();
        self.trim_stack();
        self.swap_stack(&mut slots);
        self.set_base(caller.0);
        self.callbacks.spare_stacks.push(slots);
        self.callbacks.pins.truncate(pins);
        self.escape = escape.map(|escape| *escape);
        match self.callbacks.limit.take() {
            Some(limit) => Err(self.resume_escape(Departure::Escape(limit))),
            None if is_cancelled => Err(self.cancel()),
            None => Ok(()),
        }
    }

    #[inline(always)]
    pub fn is_in_callback(&self) -> bool {
        !self.callbacks.parked.is_empty()
    }

    /// A number for this call of the native whose callbacks are running, which no other call has.
    #[inline]
    pub fn operation(&self) -> Option<u64> {
        self.callbacks.parked.last().map(|parked| parked.serial)
    }

    /// Keeps `value` alive until the running native ends.
    pub fn pin(&mut self, value: Value) {
        self.callbacks.pins.push(value);
    }

    /// The limit that an earlier callback of the running native has passed.
    #[inline]
    pub fn passed_limit(&self) -> Option<&Escape> {
        self.callbacks.limit.as_ref()
    }

    /// What made a callback fail.
    #[cold]
    pub fn take_departure(&mut self, raised: Raised) -> Departure {
        let escape = self.take_escape(raised);
        match (self.callbacks.leaving_for.take(), escape.cause) {
            (Some(home), Ok(value)) => return Departure::Return { home, value },
            (_, Err(_)) => self.callbacks.limit = Some(escape.clone()),
            _ if let Some(parked) = self.callbacks.parked.last_mut() => parked.is_cancelled |= escape.is_cancellation(),
            _ => {}
        }
        Departure::Escape(escape)
    }

    /// Ends a native by letting what left its callback go on.
    #[cold]
    pub fn resume_escape(&mut self, departure: Departure) -> Raised {
        self.hold(Pending::Resume(Box::new(departure)))
    }

    /// Whether `is_there` holds for the frames of any native that is waiting for a callback. Those from the
    /// outermost in machine code upwards are left out.
    pub(super) fn any_parked(&mut self, is_there: impl Fn(&Vm, Option<Frame>) -> bool) -> bool {
        (0..self.callbacks.parked.len()).any(|index| {
            let parked = &self.callbacks.parked[index];
            let ((base, pc), floor) = (parked.caller, parked.machine_code.floor());
            // Only the search sees the exchange, so the running frame's registers may be left as they are.
            self.stack.exchange(&mut self.callbacks.parked[index].slots);
            let is_found = is_there(self, floor.map_or_else(|| self.frame(base, pc), |floor| self.caller_at(floor)));
            self.stack.exchange(&mut self.callbacks.parked[index].slots);
            is_found
        })
    }
}
