//! Spending ticks, and polling.
//!
//! The count is in a register, and what a stretch of code spends is taken from it in one go. With no fuel it need only
//! fall now and then. With fuel the code is *metered*: it spends just what the interpreter would, and each exit puts the
//! count back as it was there. It still polls only now and then, so it leaves the last of the fuel to the interpreter.

use super::Builder;
use crate::vm::jit::graph::{Memory, Op, Place, Ty, Var, Width};

const TICKS: Place = Place { offset: 0, width: Width::SignedHalf, memory: Memory::MACHINE };

#[derive(Clone, Copy, PartialEq)]
pub struct Ticks {
    /// What is left, but for `owed`.
    pub var: Var,
    pub owed: u16,
    /// Whether the machine's own count is `var`.
    pub is_stored: bool,
    /// Whether a call may have spent a great many since the last poll.
    pub is_poll_due: bool,
}

impl Ticks {
    pub fn of(var: Var, is_stored: bool) -> Ticks {
        Ticks { var, owed: 0, is_stored, is_poll_due: false }
    }
}

impl Builder<'_> {
    pub(super) fn is_metered(&self) -> bool {
        self.vm.limits.fuel.is_some()
    }

    pub(super) fn spend_tick(&mut self) {
        self.state.ticks.owed += 1;
        self.is_too_large |= u64::from(self.state.ticks.owed) > crate::vm::jit::runtime::MOST_UNPOLLED_TICKS;
    }

    /// For a script's frame that machine code does not make.
    pub(super) fn spend_if_metered(&mut self) {
        if self.is_metered() {
            self.spend_tick();
        }
    }

    /// The count, with all but `kept` of what is owed taken from it.
    pub(super) fn settle_ticks(&mut self, kept: u16) -> Var {
        let Ticks { var, owed, .. } = self.state.ticks;
        if owed > kept {
            let var = self.offset(var, -i64::from(owed - kept));
            self.state.ticks = Ticks { var, owed: kept, is_stored: false, ..self.state.ticks };
        }
        self.state.ticks.var
    }

    /// After something that may have changed the machine's count, and is no more than a small allocation.
    pub(super) fn load_ticks(&mut self) {
        let address = self.word(self.graph.addresses.ticks as u64);
        let var = self.load_part(address, TICKS, Ty::Word);
        self.state.ticks = Ticks { is_poll_due: self.state.ticks.is_poll_due, ..Ticks::of(var, true) };
    }

    /// After a call that may have spent any amount.
    pub(super) fn load_spent_ticks(&mut self) {
        self.load_ticks();
        self.state.ticks.is_poll_due = self.is_metered();
    }

    pub(super) fn store_ticks(&mut self) {
        let var = self.settle_ticks(0);
        if !std::mem::replace(&mut self.state.ticks.is_stored, true) {
            let address = self.word(self.graph.addresses.ticks as u64);
            self.emit(Op::Store(TICKS), Ty::Word, &[address, var]);
        }
    }

    /// Polls before the present instruction, if no tick is left.
    pub(super) fn poll(&mut self) {
        let ticks = self.settle_ticks(0);
        // The collector takes what the exit holds for roots, so it must be of this very point.
        self.state.exit = None;
        let exit = self.exit();
        self.state.ticks = Ticks::of(self.emit(Op::Poll(exit), Ty::Word, &[ticks]), self.state.ticks.is_stored);
    }
}
