//! A host's evaluation or call that waits. No user's task runs meanwhile, and no script time passes.

use std::time::{Duration, Instant};

use super::driver::{self, Round};
use super::future::Future;
use super::outlook::{self, Outlook};
use super::ownership::Owner;
use super::scheduler::Scheduler;
use super::task::{self, Class, Options, Task, TaskRef};
use crate::heap::{Marker, Root, Trace, Value};
use crate::vm::{Escape, Limit, Raised, Vm};

/// A wait is not looked into before it has lasted this long, unless the domain is idle. Most replies come sooner.
const UNWATCHED_ROUNDS: usize = 2;
/// A wait that the script has bounded in time gets at least this much real time.
const LEAST_PATIENCE: Duration = Duration::from_secs(1);
/// How soon, and how rarely, other domains are asked whether they wait for the clock.
const FIRST_INQUIRY: Duration = Duration::from_millis(10);
const LONGEST_BETWEEN_INQUIRIES: Duration = Duration::from_secs(1);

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
    let fatal = see_through(&scheduler, vm, task).err();
    scheduler.host_entry.set(None);
    scheduler.is_exclusive.set(false);
    driver::result_of(vm, entry, fatal)
}

fn see_through(scheduler: &Scheduler, vm: &mut Vm, task: TaskRef) -> Result<(), Limit> {
    let (entry, waker, mut wait) = (task.future, driver::thread_waker(), None);
    let (mut last_awaited, mut rounds) = (None, 0);
    loop {
        let is_idle = driver::round(vm, &waker)? == Round::Idle;
        if entry.is_settled() {
            return Ok(());
        }
        rounds = if std::mem::replace(&mut last_awaited, task.awaited()) == last_awaited { rounds + 1 } else { 0 };
        let Some(awaited) = last_awaited.filter(|_| is_idle || rounds >= UNWATCHED_ROUNDS) else { continue };
        wait.take_if(|wait: &mut Wait| Future::of(wait.awaited.value()) != Some(awaited));
        match wait.get_or_insert_with(|| Wait::new(vm, awaited)).judge(scheduler, vm, entry, is_idle) {
            Verdict::Refuse(message) => {
                let help = "a call or an evaluation does not run tasks or move time. Start this with `engine.spawn`, \
                            and run it with `engine.tick`";
                driver::break_wait(scheduler, vm, entry, message, help);
            }
            Verdict::Wait(longest) if is_idle => driver::sleep(vm, longest),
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
