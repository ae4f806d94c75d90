//! Script time: one clock for the Process, and each domain's Futures that wait for it.
//!
//! A domain with something to wait for subscribes to the next tick. A timer is
//! only a deadline in its Future until somebody asks for the outcome, so one
//! that nothing waits for is collected like any object, and delays nothing.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::sync::Mutex;

use super::future::{Future, Settled};
use super::port::{WeakPort, lock};
use super::scheduler::Scheduler;
use super::task;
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

#[derive(Default)]
pub(super) struct Timers {
    next_frame: Vec<Future>,
    /// One of those, for all the tasks that only wait for it, and how many did last time.
    shared: Option<Future>,
    shared_count: usize,
    armed: BinaryHeap<Armed>,
    serial: u64,
    is_subscribed: bool,
}

impl Timers {
    pub fn trace(&self, marker: &mut Marker) {
        let armed = self.armed.iter().map(|armed| &armed.future);
        self.next_frame.iter().chain(armed).for_each(|future| future.trace(marker));
    }

    /// Whether only a tick can settle `future`.
    pub fn needs_tick(&self, future: Future) -> bool {
        future.timer().is_some() || self.next_frame.iter().rev().any(|&other| other == future)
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

/// Script time, in seconds.
pub fn now(vm: &mut Vm) -> f64 {
    moment(vm).seconds
}

/// The native `nextFrame()`: a Future of the next tick's `dt`.
///
/// In `nextFrame().value()`, no script sees the Future. Then this does the waiting too, and all such waits share one.
pub fn next_frame(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let scheduler = Scheduler::of(vm);
    if !args.absorb_next_send(vm.realm.selectors.value) {
        return Ok(fresh_next_frame(&scheduler, vm).value());
    }
    let shared = scheduler.timers.borrow().shared;
    let shared = shared.unwrap_or_else(|| {
        let (future, timers) = (fresh_next_frame(&scheduler, vm), &mut *scheduler.timers.borrow_mut());
        future.expect_waiters(timers.shared_count);
        *timers.shared.insert(future)
    });
    Err(task::suspend(&scheduler, vm, args, shared))
}

#[inline(never)]
fn fresh_next_frame(scheduler: &Scheduler, vm: &mut Vm) -> Future {
    let future = Future::pending(vm);
    scheduler.timers.borrow_mut().next_frame.push(future);
    subscribe(scheduler, vm);
    future
}

/// A Future of `null`, at the first tick that is at least `seconds` later.
pub fn after(vm: &mut Vm, seconds: f64) -> Future {
    let (now, future) = (moment(vm), Future::pending(vm));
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
    let shared = scheduler.timers.borrow_mut().shared.take();
    scheduler.timers.borrow_mut().shared_count = shared.map_or(0, Future::waiter_count);
    let mut waiting = std::mem::take(&mut scheduler.timers.borrow_mut().next_frame);
    waiting.drain(..).for_each(|future| future.settle_in(&scheduler, vm, Settled::Resolved(Value::float(dt))));
    // Settling runs no script, so nothing has been added meanwhile.
    scheduler.timers.borrow_mut().next_frame = waiting;
    scheduler.timers.borrow_mut().is_subscribed = false;
    while let Some(due) = next_due(&scheduler, now) {
        due.settle_in(&scheduler, vm, Settled::Resolved(Value::NULL));
    }
    if scheduler.timers.borrow().armed.iter().any(|armed| armed.future.is_awaited()) {
        subscribe(&scheduler, vm);
    }
    super::reports::age(&scheduler);
}

fn next_due(scheduler: &Scheduler, now: Moment) -> Option<Future> {
    let armed = &mut scheduler.timers.borrow_mut().armed;
    armed.peek().filter(|next| next.timer.is_due(now))?;
    armed.pop().map(|due| due.future)
}
