//! Script time: one clock for the Process, and each domain's Futures that wait for it.
//!
//! A domain with something to wait for subscribes to the next tick. A timer is
//! only a deadline in its Future until somebody asks for the outcome, so one
//! that nothing waits for is collected like any object, and delays nothing.

use std::cell::{Cell, RefCell};
use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::sync::Mutex;

use super::future::{Future, Settled};
use super::outlook::Origin;
use super::port::{WeakPort, lock};
use super::scheduler::Scheduler;
use super::task::{self, TaskRef};
use crate::heap::{Marker, Value};
use crate::vm::{Args, Outcome, Vm};

/// Sixty ticks of a sixtieth of a second must make a second, however they round.
const TOLERANCE_SECONDS: f64 = 1e-9;

#[derive(Clone, Copy, Default)]
pub(super) struct Moment {
    seconds: f64,
    frame: u64,
}

#[derive(Default)]
pub(super) struct Clock(Mutex<(Moment, Vec<WeakPort>)>);

impl Clock {
    fn now(&self) -> Moment {
        lock(&self.0).0
    }

    pub fn has_subscribers(&self) -> bool {
        !lock(&self.0).1.is_empty()
    }

    pub fn post_to_subscribers(&self, event: fn(&mut Vm)) {
        let subscribers: Vec<_> = lock(&self.0).1.iter().filter_map(WeakPort::upgrade).collect();
        subscribers.iter().for_each(|port| _ = port.post(event));
    }

    pub fn advance(&self, dt: f64) {
        let subscribers = {
            let (now, subscribers) = &mut *lock(&self.0);
            *now = Moment { seconds: now.seconds + dt, frame: now.frame + 1 };
            std::mem::take(subscribers)
        };
        for port in subscribers.iter().filter_map(WeakPort::upgrade) {
            port.post(move |vm| on_tick(vm, dt));
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Timer {
    /// It is due once both have been reached, so that even no delay at all waits for a tick.
    due: Moment,
    is_armed: bool,
}

impl Timer {
    pub fn is_due(self, now: Moment) -> bool {
        now.frame >= self.due.frame && now.seconds + TOLERANCE_SECONDS >= self.due.seconds
    }

    pub fn seconds_left(self, vm: &mut Vm) -> f64 {
        (self.due.seconds - now(vm)).max(0.0)
    }
}

struct Armed {
    timer: Timer,
    serial: u64,
    future: Future,
}

/// The earliest is the greatest, and ties go in the order that they were armed.
impl Ord for Armed {
    fn cmp(&self, other: &Armed) -> Ordering {
        other.timer.due.seconds.total_cmp(&self.timer.due.seconds).then(other.serial.cmp(&self.serial))
    }
}

impl PartialOrd for Armed {
    fn partial_cmp(&self, other: &Armed) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Armed {
    fn eq(&self, other: &Armed) -> bool {
        self.serial == other.serial
    }
}

impl Eq for Armed {}

/// The tasks that are in `nextFrame().value()`. There may be a great many, so a tick queues them all in one move.
#[derive(Default)]
pub(super) struct Frame {
    /// What they all wait for. It is among [`Timers::next_frame`].
    future: Cell<Option<Future>>,
    tasks: RefCell<Vec<TaskRef>>,
    /// Some of them have given up, so they may have ended, or be there twice.
    has_leavers: Cell<bool>,
}

impl Frame {
    pub fn trace(&self, marker: &mut Marker) {
        // A task that leaves while a cycle is marking is kept by that cycle anyway.
        if self.has_leavers.get() {
            self.tasks.borrow().iter().for_each(|&task| marker.cell(task));
        }
    }

    /// A task has stopped waiting for `awaited`.
    pub fn note_leaver(&self, awaited: Option<Future>) {
        self.has_leavers.set(self.has_leavers.get() || awaited == self.future.get());
    }

    /// Has `task`, which waits plainly, wait with the others if that needs no more room.
    #[inline(always)]
    fn try_join(&self, task: TaskRef, future: Future) -> bool {
        let mut tasks = self.tasks.borrow_mut();
        let joins = tasks.len() < tasks.capacity();
        if joins {
            tasks.push(task);
            task.start_waiting(future);
        }
        joins
    }

    fn make_room(&self, future: Future) {
        let tasks = &mut *self.tasks.borrow_mut();
        if tasks.len() == tasks.capacity() {
            if self.has_leavers.get() {
                tasks.retain(|task| task.waits_for(future));
            }
            tasks.reserve_exact(tasks.len() / 2 + 4);
        }
    }

    fn wake(&self, scheduler: &Scheduler) {
        let (Some(future), tasks) = (self.future.take(), &mut *self.tasks.borrow_mut()) else { return };
        match self.has_leavers.take() {
            true => tasks.drain(..).for_each(|task| scheduler.wake(task, future)),
            false => scheduler.wake_all(tasks),
        }
    }
}

#[derive(Default)]
pub(super) struct Timers {
    next_frame: Vec<Future>,
    armed: BinaryHeap<Armed>,
    serial: u64,
    is_subscribed: bool,
}

impl Timers {
    pub fn trace(&self, marker: &mut Marker) {
        let armed = self.armed.iter().map(|armed| &armed.future);
        self.next_frame.iter().chain(armed).for_each(|future| future.trace(marker));
    }

    fn disarm_unawaited(&mut self) {
        self.armed.retain(|&Armed { timer, future, .. }| {
            let is_awaited = future.is_awaited();
            future.extras().timer = Some(Timer { is_armed: is_awaited, ..timer });
            is_awaited
        });
        self.armed.reserve(self.armed.len());
    }
}

#[inline]
pub(super) fn subscribe(scheduler: &Scheduler, vm: &mut Vm) {
    if !std::mem::replace(&mut scheduler.timers.borrow_mut().is_subscribed, true) {
        let port = scheduler.port(vm);
        lock(&port.process().clock.0).1.push(port.downgrade());
    }
}

pub(super) fn moment(vm: &mut Vm) -> Moment {
    Scheduler::of(vm).port(vm).process().clock.now()
}

pub(super) fn frame(vm: &mut Vm) -> u64 {
    moment(vm).frame
}

/// Script time, in seconds.
pub fn now(vm: &mut Vm) -> f64 {
    moment(vm).seconds
}

/// The native `nextFrame()`: a Future of the next tick's `dt`.
///
/// In `nextFrame().value()`, no script sees the Future. Then this does the waiting too, and all such waits share one.
#[inline(always)]
pub fn next_frame(vm: &mut Vm, args: Args<'_>) -> Outcome {
    if vm.is_in_callback() || !args.absorb_next_send(vm.realm.selectors.value) {
        return fresh_frame_future(vm);
    }
    args.try_yield(vm).map_or_else(|| wait_for_frame(vm, args), Err)
}

/// To yield is to wait for the next frame.
#[inline(always)]
pub(super) fn after_yield(scheduler: &Scheduler, vm: &mut Vm, task: TaskRef) {
    if !scheduler.frame.future.get().is_some_and(|future| scheduler.frame.try_join(task, future)) {
        assert!(scheduler.frame.try_join(task, prepare_frame(scheduler, vm)), "room was made");
    }
}

/// The Future that the frame's waits share. There is room for one more of them afterwards.
#[cold]
fn prepare_frame(scheduler: &Scheduler, vm: &mut Vm) -> Future {
    let future = scheduler.frame.future.get().unwrap_or_else(|| fresh_next_frame(vm));
    scheduler.frame.future.set(Some(future));
    scheduler.frame.make_room(future);
    future
}

#[inline(never)]
fn fresh_frame_future(vm: &mut Vm) -> Outcome {
    Ok(fresh_next_frame(vm).value())
}

/// For a wait that cannot be a yield.
#[inline(never)]
fn wait_for_frame(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let scheduler = Scheduler::of(vm);
    let future = prepare_frame(&scheduler, vm);
    // Tasks wake in the order that they waited, so an ordinary one joins the list by this way too.
    if scheduler.running(vm).is_some_and(|task| task.waits_plainly() && scheduler.frame.try_join(task, future)) {
        task::note_unwinding(&scheduler, vm);
        return Err(vm.suspend(args));
    }
    Err(task::suspend(&scheduler, vm, args, future))
}

#[inline(never)]
fn fresh_next_frame(vm: &mut Vm) -> Future {
    let (scheduler, future) = (Scheduler::of(vm), Future::pending(vm).comes_from(Origin::Clock));
    scheduler.timers.borrow_mut().next_frame.push(future);
    subscribe(&scheduler, vm);
    future
}

/// A Future of `null`, at the first tick that is at least `seconds` later.
pub fn after(vm: &mut Vm, seconds: f64) -> Future {
    let (now, future) = (moment(vm), Future::pending(vm).comes_from(Origin::Clock));
    let due = Moment { seconds: now.seconds + seconds, frame: now.frame + 1 };
    future.extras().timer = Some(Timer { due, is_armed: false });
    future
}

/// Somebody wants the outcome of a pending timer.
pub(super) fn arm(vm: &mut Vm, future: Future) {
    let (scheduler, now) = (Scheduler::of(vm), moment(vm));
    let timer = future.extras().timer.expect("the Future is a timer's");
    if timer.is_due(now) {
        return future.settle_in(&scheduler, vm, Settled::Resolved(Value::NULL));
    }
    subscribe(&scheduler, vm);
    if !timer.is_armed {
        let timers = &mut *scheduler.timers.borrow_mut();
        if timers.armed.len() == timers.armed.capacity() {
            timers.disarm_unawaited();
        }
        timers.serial += 1;
        timers.armed.push(Armed { timer, serial: timers.serial, future });
        future.extras().timer = Some(Timer { is_armed: true, ..timer });
    }
}

fn on_tick(vm: &mut Vm, dt: f64) {
    let (scheduler, now) = (Scheduler::of(vm), moment(vm));
    let ready_before = scheduler.ready_count();
    let mut waiting = std::mem::take(&mut scheduler.timers.borrow_mut().next_frame);
    waiting.drain(..).for_each(|future| future.settle_in(&scheduler, vm, Settled::Resolved(Value::float(dt))));
    scheduler.frame.wake(&scheduler);
    // Settling runs no script, so nothing has been added meanwhile.
    scheduler.timers.borrow_mut().next_frame = waiting;
    scheduler.timers.borrow_mut().is_subscribed = false;
    while let Some(due) = next_due(&scheduler, now) {
        due.settle_in(&scheduler, vm, Settled::Resolved(Value::NULL));
    }
    if scheduler.timers.borrow().armed.iter().any(|armed| armed.future.is_awaited()) {
        subscribe(&scheduler, vm);
    }
    super::driver::earn_steps_for(scheduler.ready_count().saturating_sub(ready_before));
    super::reports::age(&scheduler, vm);
}

fn next_due(scheduler: &Scheduler, now: Moment) -> Option<Future> {
    let armed = &mut scheduler.timers.borrow_mut().armed;
    armed.peek().filter(|next| next.timer.is_due(now))?;
    armed.pop().map(|due| due.future)
}
