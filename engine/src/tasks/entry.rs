//! A host's evaluation or call that waits. No user's task runs meanwhile, and no script time passes.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::allowance::{self, Allowance};
use super::driver::{self, Round};
use super::future::Future;
use super::outlook::{self, Outlook};
use super::ownership::Owner;
use super::scheduler::Scheduler;
use super::task::{self, Class, Options, Task, TaskRef};
use crate::heap::{Marker, Root, Trace, Value};
use crate::vm::{Escape, Limit, Limits, Raised, Vm};

/// A wait is not looked into before it has lasted this long, unless the domain is idle. Most replies come sooner.
const UNWATCHED_ROUNDS: usize = 2;
/// A wait that the script has bounded in time gets at least this much real time.
const LEAST_PATIENCE: Duration = Duration::from_secs(1);
/// How soon, and how rarely, other domains are asked whether they wait for the clock.
const FIRST_INQUIRY: Duration = Duration::from_millis(10);
const LONGEST_BETWEEN_INQUIRIES: Duration = Duration::from_secs(1);
/// How many turns' worth of time and fuel an entry waits for. With only one, it would end along with an Actor that
/// passed its limit, and could not hear of that.
const BUDGETS_PER_WAIT: u32 = 8;
/// How often an entry that sleeps looks at what a pool's domains have spent.
const BETWEEN_FUEL_CHECKS: Duration = Duration::from_millis(10);

/// Takes over when a host's entry gave no value. If it is waiting, this waits with it.
#[cold]
pub fn finish_entry(vm: &mut Vm, raised: Raised) -> Result<Value, Escape> {
    let Some(fiber) = vm.take_suspended_entry() else { return Err(vm.take_escape(raised)) };
    let (scheduler, entry) = (Scheduler::of(vm), Future::pending(vm));
    let options = Options { owner: Owner::Root, class: Class::Entry, adopts: false };
    let task = Task::start(&scheduler, vm, entry, Some(fiber), options);
    task::wait(&scheduler, vm, task, scheduler.entry_awaits.take().expect("only `value` suspends"));
    entry.demand(vm);
    let _root = vm.heap.root(entry.value());

    scheduler.is_exclusive.set(true);
    scheduler.host_entry.set(Some(entry));
    let (Limits { fuel, time, .. }, began) = (vm.limits(), vm.start_of_turn());
    let is_alone = scheduler.existing_port().is_none_or(|port| port.process().guests.load(Relaxed) == 0);
    scheduler.entry_usage.set((vm.heap.spent(), began.filter(|_| is_alone)));
    let time = time.and_then(|time| time.checked_mul(if is_alone { 1 } else { BUDGETS_PER_WAIT }));
    let deadline = began.zip(time).and_then(|(began, time)| began.checked_add(time));
    let fuel = fuel.map(|fuel| fuel.saturating_mul(BUDGETS_PER_WAIT.into()));
    let fatal = Allowance::new(isize::MAX, fuel, deadline).during(|| see_through(&scheduler, vm, task, fuel)).err();
    scheduler.host_entry.set(None);
    scheduler.is_exclusive.set(false);
    driver::result_of(vm, entry, fatal)
}

/// Gives the entry its turn, with what is left of its budget.
pub(super) fn resume(scheduler: &Scheduler, vm: &mut Vm, task: TaskRef) {
    let (spent, began) = scheduler.entry_usage.get();
    vm.continue_turn(spent, began);
    task::turn(scheduler, vm, task);
    let total = vm.heap.spent();
    scheduler.entry_usage.set((total, began));
    // The round is to count only what is new.
    vm.begin_turn();
    vm.continue_turn(total.saturating_sub(spent), began);
}

/// `most_fuel` is what the other domains may spend meanwhile.
fn see_through(scheduler: &Scheduler, vm: &mut Vm, task: TaskRef, most_fuel: Option<u64>) -> Result<(), Limit> {
    let guests_fuel = || scheduler.existing_port().map_or(0, |port| port.process().guests_fuel.load(Relaxed));
    let (limits, guests_fuel_before) = (vm.limits(), guests_fuel());
    let (entry, waker, mut wait) = (task.future, driver::thread_waker(), None);
    let (mut last_awaited, mut rounds) = (None, 0);
    loop {
        let is_idle = driver::round(vm, &waker)? == Round::Idle;
        if entry.is_settled() {
            return Ok(());
        }
        let is_outspent = |_: &u64| most_fuel.is_some_and(|most| guests_fuel().wrapping_sub(guests_fuel_before) > most);
        let passed = vm.alarm().or_else(|| allowance::passed(limits));
        passed.or(limits.fuel.filter(is_outspent).map(Limit::Fuel)).map_or(Ok(()), Err)?;
        rounds = if std::mem::replace(&mut last_awaited, task.awaited()) == last_awaited { rounds + 1 } else { 0 };
        let Some(awaited) = last_awaited.filter(|_| is_idle || rounds >= UNWATCHED_ROUNDS) else { continue };
        wait.take_if(|wait: &mut Wait| Future::of(wait.awaited.value()) != Some(awaited));
        match wait.get_or_insert_with(|| Wait::new(vm, awaited)).judge(scheduler, vm, entry, is_idle) {
            Verdict::Refuse(message) => {
                let help = "a call or an evaluation does not run tasks or move time. Start this with `engine.spawn`, \
                            and run it with `engine.tick`";
                driver::break_wait(scheduler, vm, entry, message, help);
            }
            Verdict::Wait(longest) if is_idle => {
                let bounds = [longest, allowance::time_left(), most_fuel.map(|_| BETWEEN_FUEL_CHECKS)];
                driver::sleep(vm, bounds.into_iter().flatten().min());
            }
            Verdict::Wait(_) => {}
        }
    }
}

/// One `value()` of the entry.
struct Wait {
    awaited: Root,
    began: Instant,
    /// Counted from `began`.
    next_inquiry: Duration,
}

enum Verdict {
    Refuse(&'static str),
    /// Look again after this long, at the latest.
    Wait(Option<Duration>),
}

impl Wait {
    fn new(vm: &mut Vm, awaited: Future) -> Wait {
        Wait { awaited: vm.heap.root(awaited.value()), began: Instant::now(), next_inquiry: FIRST_INQUIRY }
    }

    fn judge(&mut self, scheduler: &Scheduler, vm: &mut Vm, entry: Future, is_idle: bool) -> Verdict {
        let (outlook, port) = (Outlook::of(scheduler, vm, entry), scheduler.port(vm));
        let is_possible = match (outlook.outside, outlook.domain) {
            (true, _) => !(is_idle && port.is_process_quiet()),
            (false, true) => !(is_idle && port.are_domains_quiet()),
            // A wrapper's send may be about to run a script.
            (false, false) => outlook.script && scheduler.has_ready(),
        };
        if !is_possible {
            return Verdict::Refuse("only a task or `tick` could end this wait, so it needs `spawn`");
        }
        let waited = self.began.elapsed();
        // Inline Actors that are still at work must give the same result however slow they are.
        let seconds = outlook.seconds.filter(|_| is_idle || outlook.outside);
        let patience = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let patience = patience.map(|patience| patience.max(LEAST_PATIENCE));
        if patience.is_some_and(|patience| waited >= patience) {
            return Verdict::Refuse("this wait has outlasted its timer, which only `tick` moves, so it needs `spawn`");
        }
        if outlook.domain && waited >= self.next_inquiry {
            self.next_inquiry = waited + waited.min(LONGEST_BETWEEN_INQUIRIES);
            port.process().clock.post_to_subscribers(outlook::announce_stalls);
        }
        let next_look = patience.into_iter().chain(outlook.domain.then_some(self.next_inquiry)).min();
        Verdict::Wait(next_look.map(|next_look| next_look - waited))
    }
}

/// How an entry ended.
struct Ending(Result<Value, Escape>);

impl Trace for Ending {
    fn trace(&self, marker: &mut Marker) {
        match &self.0 {
            Ok(value) => marker.value(*value),
            Err(escape) => escape.trace(marker),
        }
    }
}

/// If the root has been stopped, lets its tasks unwind as far as they can without waiting. Answers `ending`.
pub fn heed_stop(vm: &mut Vm, ending: Result<Value, Escape>) -> Result<Value, Escape> {
    if !vm.is_stopping() {
        return ending;
    }
    let ending = vm.heap.boxed(Ending(ending));
    let _root = vm.heap.root(Value::internal(ending));
    driver::run_ready(vm).map_err(|limit| Escape::bare(Err(limit)))?;
    ending.0.clone()
}
