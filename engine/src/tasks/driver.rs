//! Running a domain: one round of it, and the ways that it is driven.

use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::task::{Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use super::allowance::{self, Allowance, Tab};
use super::future::{Future, Settled, error_of};
use super::port::Port;
use super::scheduler::Scheduler;
use super::task::{self, Class, Options, TaskRef};
use super::{reports, spawn};
use crate::heap::Value;
use crate::vm::{Escape, Limit, Limits, Problem, Standard, Vm};

/// Events get a look between this many turns, so that neither starves the other.
const TURNS_PER_ROUND: usize = 256;
/// How many turns, events and polls a tick has besides those that it earns. They take some tens of milliseconds.
const STEPS_PER_TICK: isize = 100_000;
/// What a tick earns for each task that was due in it, so that a crowd's follow-ups fit in the frame too.
const STEPS_PER_DUE_TASK: usize = 4;
const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);
/// Script time does not leap over a long computation, or a timer set after one would be due at once.
const LONGEST_FRAME: Duration = Duration::from_millis(100);

pub(super) fn earn_steps_for(due_tasks: usize) {
    allowance::earn_steps(STEPS_PER_DUE_TASK * due_tasks);
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Round {
    /// There is more to do at once.
    Busy,
    /// The waker will be woken when there is.
    Idle,
}

/// An `Err` ends the Process.
pub(super) fn round(vm: &mut Vm, waker: &Waker) -> Result<Round, Limit> {
    let scheduler = Scheduler::of(vm);
    work(&scheduler, vm)?;
    Ok(rest(&scheduler, vm, waker))
}

/// Polls Rust futures, runs what was posted, then gives some tasks and messages a turn. Answers the fuel that it spent.
fn work(scheduler: &Scheduler, vm: &mut Vm) -> Result<u64, Limit> {
    let is_owed_turns = scheduler.is_owed_turns.take();
    if let Some(port) = scheduler.existing_port().filter(|port| port.take_signal()) {
        match scheduler.rust_futures.get() {
            Some(_) if is_owed_turns => port.as_waker().wake(),
            Some(futures) => {
                let _resting = vm.rest();
                futures.poll();
            }
            None => {}
        }
        for event in port.take_events() {
            vm.begin_turn();
            vm.safepoint();
            event(vm);
            allowance::spend_steps(1);
        }
    }
    let (turns, fuel) = if vm.alarm().is_some() {
        (0, 0)
    } else if !vm.limits().are_metered() {
        (take_turns(scheduler, vm, |_| true), 0)
    } else if allowance::is_spent() {
        scheduler.is_owed_turns.set(scheduler.has_ready());
        (0, 0)
    } else {
        let mut tab = Tab::open();
        (take_turns(scheduler, vm, |vm| tab.add_turn(vm)), tab.close())
    };
    allowance::spend_steps(1 + turns);
    match scheduler.fatal.take() {
        // Each further turn might collect the whole heap, only to fail too.
        Some(Limit::Memory(_)) => allowance::forfeit_steps(),
        Some(Limit::Interrupted) | None => {}
        Some(limit) => return Err(limit),
    }
    Ok(fuel)
}

/// Answers how many there were. `may_go_on` is asked after each.
#[inline(never)]
fn take_turns(scheduler: &Scheduler, vm: &mut Vm, mut may_go_on: impl FnMut(&Vm) -> bool) -> usize {
    for count in 0..TURNS_PER_ROUND {
        if scheduler.fatal.get().is_some() {
            return count;
        }
        vm.begin_turn();
        // A collector step comes first, while the task is still in nobody's hands.
        vm.safepoint();
        match scheduler.next_if_only_ordinary().map_or_else(|| choose(scheduler, vm), Next::Task) {
            Next::Task(task) => task::turn(scheduler, vm, task),
            Next::Taken => {}
            Next::Nothing => return count,
        }
        // An event may be a stop, after which no turn may begin.
        if !may_go_on(vm) || scheduler.existing_port().is_some_and(Port::is_signalled) {
            return count + 1;
        }
    }
    TURNS_PER_ROUND
}

enum Next {
    Task(TaskRef),
    /// The feed or the host's entry has just had the turn.
    Taken,
    Nothing,
}

/// Alternates between the feed and the queues, and between the two queues.
#[inline(never)]
fn choose(scheduler: &Scheduler, vm: &mut Vm) -> Next {
    let is_feeds_turn = scheduler.is_fed.get() && !scheduler.was_feeds_turn.replace(!scheduler.was_feeds_turn.get());
    if is_feeds_turn && scheduler.take_from_feed(vm) {
        return Next::Taken;
    }
    match scheduler.next_ready(!scheduler.was_urgents_turn.replace(!scheduler.was_urgents_turn.get())) {
        Some(task) if scheduler.host_entry.get() == Some(task.future) => {
            super::entry::resume(scheduler, vm, task);
            Next::Taken
        }
        Some(task) => Next::Task(task),
        None if scheduler.take_from_feed(vm) => Next::Taken,
        None => Next::Nothing,
    }
}

fn rest(scheduler: &Scheduler, vm: &mut Vm, waker: &Waker) -> Round {
    if scheduler.has_ready() {
        return Round::Busy;
    }
    reports::report_aged(scheduler, vm);
    if scheduler.existing_port().is_none_or(|port| port.go_idle(waker)) { Round::Idle } else { Round::Busy }
}

/// Runs a domain other than the root, on whatever executor polls it, until `is_done`. It is still active then.
pub async fn drive(vm: &mut Vm, is_done: impl Fn(&Vm) -> bool) -> Result<(), Limit> {
    loop {
        if poll_fn(|context| Poll::Ready(guests_round(vm, context.waker(), &is_done))).await? {
            return Ok(());
        }
        let (_resting, mut is_woken) = (vm.rest(), false);
        poll_fn(|_| if std::mem::replace(&mut is_woken, true) { Poll::Ready(()) } else { Poll::Pending }).await;
    }
}

/// Answers whether it `is_done`. If not, `waker` will be woken.
fn guests_round(vm: &mut Vm, waker: &Waker, is_done: impl Fn(&Vm) -> bool) -> Result<bool, Limit> {
    if vm.is_closing() {
        return Err(Limit::Closing);
    }
    let scheduler = Scheduler::of(vm);
    if let (fuel @ 1.., Some(_)) = (work(&scheduler, vm)?, vm.limits().fuel) {
        scheduler.port(vm).process().guests_fuel.fetch_add(fuel, Ordering::Relaxed);
    }
    if is_done(vm) {
        return Ok(true);
    }
    if rest(&scheduler, vm, waker) == Round::Busy {
        waker.wake_by_ref();
    }
    Ok(false)
}

/// One frame: moves script time on, and runs the tasks that are ready or become so. It never blocks.
pub fn tick(vm: &mut Vm, dt: f64) -> Result<(), Limit> {
    Scheduler::of(vm).port(vm).process().clock.advance(dt);
    run_ready(vm)
}

/// Runs what is ready or becomes so. Tasks that keep making each other ready are left for next time.
pub(super) fn run_ready(vm: &mut Vm) -> Result<(), Limit> {
    let Limits { fuel, time, .. } = vm.limits();
    Allowance::new(STEPS_PER_TICK, fuel, time.and_then(|time| Instant::now().checked_add(time))).during(|| {
        earn_steps_for(Scheduler::of(vm).ready_count());
        let may_go_on = |vm: &Vm| allowance::has_steps() && !allowance::is_spent() && vm.alarm().is_none();
        while round(vm, Waker::noop())? == Round::Busy && may_go_on(vm) {}
        Ok(())
    })
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

pub(super) fn thread_waker() -> Waker {
    Waker::from(Arc::new(Unpark(thread::current())))
}

/// Runs `body` as a task, with real time driving the clock, until it, its tasks and its writes have ended.
pub fn run_program(vm: &mut Vm, body: Value) -> Result<Value, Escape> {
    run_main(vm, body, Class::Ordinary)
}

/// As [`run_program`], but the tasks that it starts are not its own, so it does not wait for them.
pub fn run_input(vm: &mut Vm, body: Value) -> Result<Value, Escape> {
    run_main(vm, body, Class::Entry)
}

fn run_main(vm: &mut Vm, body: Value, class: Class) -> Result<Value, Escape> {
    let main = spawn(vm, body, None, &[], Options { class, adopts: false, ..Options::DETACHED });
    main.demand(vm);
    // A job that is running cannot be cancelled, and must not keep a stopped program.
    let fatal = run_until(vm, main, |vm| main.is_settled() || vm.is_stopping() && super::live_count(vm) == 0);
    result_of(vm, main, fatal)
}

/// Runs the root in real time until it `is_done` and its writes have ended, or until nothing more can happen and
/// `main` is not waiting. Answers the limit that ended the Process, if one did.
pub fn run_until(vm: &mut Vm, main: Future, is_done: impl Fn(&Vm) -> bool) -> Option<Limit> {
    let scheduler = Scheduler::of(vm);
    let (_root, waker, mut last_frame) = (vm.heap.root(main.value()), thread_waker(), Instant::now());
    let fatal = loop {
        let progress = match Allowance::ENDLESS.during(|| round(vm, &waker)) {
            Ok(progress) => progress,
            Err(limit) => break Some(limit),
        };
        let port = scheduler.port(vm);
        let has_passed_limit = main.escape().is_some_and(|escape| escape.cause.is_err());
        if has_passed_limit || is_done(vm) && !port.has_unfinished_writes() {
            break None;
        }
        if let Some(limit) = vm.alarm() {
            break Some(limit);
        }
        if progress == Round::Idle {
            // Quiet comes first: a domain subscribes before it stops being active.
            if port.is_process_quiet() && !port.process().clock.has_subscribers() {
                let help = "every task is waiting, and no timer, Actor or I/O is left to wake one";
                if !break_wait(&scheduler, vm, main, "this wait can never end", help) {
                    break None;
                }
                continue;
            }
            sleep(vm, Some(FRAME.saturating_sub(last_frame.elapsed())));
        }
        if last_frame.elapsed() >= FRAME {
            let now = Instant::now();
            port.process().clock.advance((now - last_frame).min(LONGEST_FRAME).as_secs_f64());
            last_frame = now;
        }
    };
    reports::report_unobserved(vm);
    fatal
}

pub(super) fn sleep(vm: &mut Vm, longest: Option<Duration>) {
    crate::builtins::print::flush(vm);
    vm.sleep(longest);
}

/// Makes `value()` signal in the task of `waiting`. Answers `false` if that is not where it is stuck.
pub(super) fn break_wait(
    scheduler: &Scheduler,
    vm: &mut Vm,
    waiting: Future,
    message: &'static str,
    help: &'static str,
) -> bool {
    let Some(task) = waiting.0.task.get().filter(|task| task.is_suspended()) else { return false };
    let problem = Problem::Text { message: message.into(), help: Some(help.into()) };
    let (error, failure) = (vm.new_error(vm.realm.object(Standard::Error).value(), problem), Future::pending(vm));
    failure.settle_in(scheduler, vm, Settled::Failed(error));
    task.give_up_waiting(scheduler);
    task::wait(scheduler, vm, task, failure);
    true
}

pub(super) fn result_of(vm: &mut Vm, entry: Future, fatal: Option<Limit>) -> Result<Value, Escape> {
    let cause = match (entry.escape(), fatal, entry.outcome()) {
        (Some(escape), ..) => return Err(escape),
        (_, None, Some(Settled::Resolved(value))) => return Ok(value),
        (_, Some(limit), _) => Err(limit),
        _ if vm.is_stopping() => Ok(error_of(vm, Standard::Cancelled, "the root Actor was stopped")),
        (_, _, Some(_)) => Ok(error_of(vm, Standard::Cancelled, "the program was cancelled")),
        (_, _, None) => Ok(error_of(vm, Standard::Error, "the program's tasks are waiting for what can never happen")),
    };
    super::abandon(vm, entry);
    Err(Escape::bare(cause))
}
