//! What a tick, or an entry that waits, may spend on turns before the host gets its thread back.
//!
//! It belongs to the thread, so inline Actors and jobs spend it too.

use std::cell::Cell;
use std::time::{Duration, Instant};

use crate::heap::Heap;
use crate::vm::{Limit, Limits, Vm};

/// While turns are short, the clock is read ever more rarely, down to once in this many.
const MOST_TURNS_PER_LOOK: u32 = 256;
/// Turns that take longer than this between two looks are not short.
const SHORT_STRETCH: Duration = Duration::from_micros(200);

#[derive(Clone, Copy)]
pub(super) struct Allowance {
    /// Turns, events and polls, which bound a tick that has no other limit.
    steps: isize,
    fuel: u64,
    deadline: Option<Deadline>,
}

#[derive(Clone, Copy)]
struct Deadline {
    at: Instant,
    last_look: Instant,
    turns_per_look: u32,
}

thread_local! {
    static LEFT: Cell<Allowance> = const { Cell::new(Allowance::ENDLESS) };
}

fn update<R>(change: impl FnOnce(&mut Allowance) -> R) -> R {
    let mut left = LEFT.get();
    let answer = change(&mut left);
    LEFT.set(left);
    answer
}

impl Allowance {
    pub const ENDLESS: Allowance = Allowance { steps: isize::MAX, fuel: u64::MAX, deadline: None };

    pub fn new(steps: isize, fuel: Option<u64>, deadline: Option<Instant>) -> Allowance {
        let deadline = deadline.map(|at| Deadline { at, last_look: Instant::now(), turns_per_look: 1 });
        Allowance { steps, fuel: fuel.map_or(u64::MAX, |fuel| fuel.max(1)), deadline }
    }

    /// Makes it the thread's for a while. A host's function may be running another engine, so there can be an outer one.
    pub fn during<R>(self, run: impl FnOnce() -> R) -> R {
        struct Restore(Allowance);

        impl Drop for Restore {
            fn drop(&mut self) {
                LEFT.set(self.0);
            }
        }

        let _outer = Restore(LEFT.replace(self));
        run()
    }
}

pub(super) fn spend_steps(count: usize) {
    update(|left| left.steps = left.steps.saturating_sub_unsigned(count));
}

pub(super) fn earn_steps(count: usize) {
    update(|left| left.steps = left.steps.saturating_add_unsigned(count));
}

/// Ends a tick after the round that it is in.
pub(super) fn forfeit_steps() {
    update(|left| left.steps = isize::MIN);
}

pub(super) fn has_steps() -> bool {
    LEFT.get().steps > 0
}

/// Whether no more turns may start, as far as the last look at the clock has shown.
pub(super) fn is_spent() -> bool {
    let left = LEFT.get();
    left.fuel == 0 || left.deadline.is_some_and(|deadline| deadline.last_look >= deadline.at)
}

/// Looks at the clock, and answers which of `limits` has used the allowance up.
pub(super) fn passed(limits: Limits) -> Option<Limit> {
    look();
    let fuel = limits.fuel.filter(|_| LEFT.get().fuel == 0).map(Limit::Fuel);
    fuel.or(limits.time.filter(|_| is_spent()).map(Limit::Time))
}

pub(super) fn is_out_of_time() -> bool {
    look();
    time_left() == Some(Duration::ZERO)
}

pub(super) fn time_left() -> Option<Duration> {
    LEFT.get().deadline.map(|deadline| deadline.at.saturating_duration_since(deadline.last_look))
}

/// Answers how many short turns may run before the next.
fn look() -> u32 {
    update(|left| {
        let Some(Deadline { last_look, turns_per_look, .. }) = &mut left.deadline else { return u32::MAX };
        let before = std::mem::replace(last_look, Instant::now());
        *turns_per_look =
            if *last_look - before < SHORT_STRETCH { (2 * *turns_per_look).min(MOST_TURNS_PER_LOOK) } else { 1 };
        *turns_per_look
    })
}

/// What one round of a domain spends. A short turn costs it two subtractions.
pub(super) struct Tab {
    fuel_at_first: i64,
    fuel_left: i64,
    turns_to_look: u32,
}

impl Tab {
    pub fn open() -> Tab {
        let Allowance { fuel, deadline, .. } = LEFT.get();
        let fuel = fuel.min(Heap::MOST_SPENT).cast_signed();
        Tab { fuel_at_first: fuel, fuel_left: fuel, turns_to_look: deadline.map_or(u32::MAX, |it| it.turns_per_look) }
    }

    /// Adds the turn that has just ended, and answers whether another may start.
    #[inline(always)]
    pub fn add_turn(&mut self, vm: &Vm) -> bool {
        self.fuel_left -= vm.heap.spent_if_fresh();
        self.turns_to_look -= 1;
        self.fuel_left > 0 && self.turns_to_look > 0 || self.reckon(vm)
    }

    #[cold]
    fn reckon(&mut self, vm: &Vm) -> bool {
        self.fuel_left += vm.heap.spent_if_fresh() - vm.heap.spent().cast_signed();
        self.turns_to_look = look();
        self.fuel_left > 0 && !is_spent()
    }

    /// Answers the fuel that was spent.
    pub fn close(self) -> u64 {
        look();
        let spent = (self.fuel_at_first - self.fuel_left).max(0).cast_unsigned();
        update(|left| left.fuel = left.fuel.saturating_sub(spent));
        spent
    }
}
