//! How the host gets in and out.
//!
//! The host has a frame of its own at the bottom of the stack: slot zero takes
//! the result, and the window starts after it. Arguments are written straight
//! into that window, where they are the callee's parameters.

use super::dispatch::{self, Pc};
use super::invoke::{Call, Target};
use super::stack::Link;
use super::{Escape, Outcome, Raised, Vm};
use crate::compile::bytecode::{Reg, WINDOW_HEAD};
use crate::heap::{Name, Value};

pub(super) const RESULT: Reg = 0;
const WINDOW: Reg = 1;
pub(super) const FIRST_ARGUMENT: usize = (WINDOW + WINDOW_HEAD) as usize;

impl Vm {
    /// Sets one argument of the next [`Vm::call`] or [`Vm::send`]. There must be no safepoint in between.
    #[inline(always)]
    pub fn set_argument(&mut self, index: usize, value: Value) -> Outcome<()> {
        self.reserve_stack(FIRST_ARGUMENT + index + 1)?;
        self.stack.set(FIRST_ARGUMENT + index, value);
        Ok(())
    }

    /// The first `count` arguments that were set.
    pub fn arguments(&self, count: usize) -> Vec<Value> {
        self.stack.slots(FIRST_ARGUMENT, count).iter().map(|slot| slot.get()).collect()
    }

    /// Runs `callee(...)` to its end, with the first `count` arguments that were set.
    /// After a failure, [`Vm::take_escape`] says what happened.
    #[inline(always)]
    pub fn call(&mut self, callee: Value, count: usize) -> Outcome {
        let start = dispatch::call_from_host(self, callee, Link::new(RESULT, WINDOW, Pc::exit()), count);
        let start = start.unwrap_or_else(|| self.start(Target::Value(callee), count));
        self.run(start)
    }

    /// As [`Vm::call`], for `receiver.selector(...)`.
    #[inline]
    pub fn send(&mut self, receiver: Value, selector: Name, count: usize) -> Outcome {
        let start = dispatch::send_from_host(self, receiver, selector, Link::new(RESULT, WINDOW, Pc::exit()), count);
        let start = start.unwrap_or_else(|| self.start(Target::Send { receiver, selector }, count));
        self.run(start)
    }

    fn start(&mut self, target: Target, count: usize) -> Pc {
        let call = Call { window: WINDOW.into(), count, labels: &[], link: Link::new(RESULT, WINDOW, Pc::exit()) };
        self.invoke(call, target).unwrap_or_else(|_| self.throw(None))
    }

    #[inline(always)]
    fn run(&mut self, start: Pc) -> Outcome {
        if dispatch::run(self, start) { Ok(self.stack.get(RESULT.into())) } else { Err(Raised::ESCAPED) }
    }

    /// What made the last entry fail; or, for a [`Raised`] from any other method, what that was.
    /// It is good until the next safepoint.
    #[cold]
    pub fn take_escape(&mut self, raised: Raised) -> Escape {
        let _ = raised;
        if !self.has_escaped {
            self.escape = None;
            self.throw(None);
        }
        self.has_escaped = false;
        self.clear_stack();
        self.escape.take().expect("unwinding to the host records why")
    }
}
