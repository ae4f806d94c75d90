//! What stands in for `jit` in a build without it: there is never any machine code.

use super::code::CodeRef;
use super::dispatch::Pc;
use super::stack::Frame;
use super::{Args, Outcome, Vm};
use crate::heap::{Gc, Marker, Name, Object};

#[derive(Default)]
pub(super) struct Jit {}
#[derive(Default)]
pub(super) struct Warmth {}
#[derive(Default)]
pub(super) struct Entries {}
pub(super) struct Parked;

impl Jit {
    pub fn trace(&self, _: &mut Marker) {}

    pub fn mark_code(&mut self, _: &mut Marker) {}

    pub fn forget_unmarked(&mut self, _: &Marker) {}

    pub fn floor(&self) -> Option<usize> {
        None
    }

    pub fn may_own_home(&self, _: u64) -> bool {
        false
    }

    pub fn stack_has_moved(&mut self) {}

    pub fn park(&mut self) -> Parked {
        Parked
    }

    pub fn unpark(&mut self, _: Parked, _: u64) {}
}

pub(super) fn mark_profile(_: CodeRef, _: &mut Marker) {}

impl Entries {
    pub fn reset(&self) {}
}

impl Vm {
    pub(super) fn mind_fuel_reserve(&mut self) {}

    pub(super) fn sample(&mut self, _: Pc) {}

    pub(super) fn slot_has_changed(&mut self, _: Gc<Object>, _: Name) {}

    pub(super) fn state_has_changed(&mut self, _: Gc<Object>) {}

    pub(super) fn call_has_changed(&mut self, _: Gc<Object>) {}

    pub(super) fn drop_machine_code(&mut self) {}

    pub(super) fn surface_to_throw(&mut self, _: Option<Frame>) -> Option<Pc> {
        None
    }

    pub(super) fn surface_to_repeat(&mut self, _: Option<Frame>) -> Option<Pc> {
        None
    }

    pub(super) fn surface_to_enter(&mut self, _: Frame) -> Option<Pc> {
        None
    }

    pub fn demand_frames(&mut self, _: Args<'_>) -> Outcome<()> {
        Ok(())
    }
}

impl Parked {
    pub fn floor(&self) -> Option<usize> {
        None
    }
}
