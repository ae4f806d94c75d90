//! One domain's queues, and everything else that its tasks share.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Instant;

use hashbrown::HashSet;

use super::feed::Feed;
use super::future::Future;
use super::native::RustFutures;
use super::port::Port;
use super::queue::Queue;
use super::reports::Unobserved;
use super::task::{Phase, TaskRef};
use super::time::{Frame, Timers};
use crate::heap::{Marker, Trace};
use crate::vm::{Limit, Vm};

/// A root of the collector, so its own fields need no barrier.
#[derive(Default)]
pub(super) struct Scheduler {
    pub current: Cell<Option<TaskRef>>,
    ordinary: Queue,
    urgent: Queue,
    /// Only urgent tasks may run.
    pub is_exclusive: Cell<bool>,
    pub feed: Cell<Option<&'static Feed>>,
    /// The feed may have more.
    pub is_fed: Cell<bool>,
    /// So that the feed and the two queues alternate, however short the rounds are.
    pub was_feeds_turn: Cell<bool>,
    pub was_urgents_turn: Cell<bool>,
    /// A handler is running that is not a task yet.
    pub is_serving: Cell<bool>,
    /// The first child of the root scope.
    pub first_root: Cell<Option<TaskRef>>,
    /// How many tasks have a script that has not ended.
    pub live_count: Cell<usize>,
    /// What the host's own entry has just suspended on.
    pub entry_awaits: Cell<Option<Future>>,
    /// That entry, while it waits. The waiting keeps it alive.
    pub host_entry: Cell<Option<Future>>,
    /// Futures whose observers have yet to hear.
    pub settled: RefCell<VecDeque<Future>>,
    pub is_notifying: Cell<bool>,
    /// What it has spent of its fuel, and when its time began.
    pub entry_usage: Cell<(u64, Option<Instant>)>,
    /// A task ran into something that ends the round, and perhaps the whole Process.
    pub fatal: Cell<Option<Limit>>,
    /// Inline Actors used up the last tick, so this domain's own tasks go first in the next.
    pub is_owed_turns: Cell<bool>,
    pub frame: Frame,
    pub timers: RefCell<Timers>,
    pub unobserved: RefCell<Unobserved>,
    pub rust_futures: OnceCell<RustFutures>,
    port: OnceCell<Port>,
}

/// Shared, so that it can be used while the machine is borrowed. No clone outlives the call that took it.
#[derive(Default)]
struct Installed(Rc<Scheduler>);

impl Trace for Installed {
    fn trace(&self, marker: &mut Marker) {
        marker.optional(self.0.first_root.get());
        self.0.frame.trace(marker);
        self.0.timers.borrow().trace(marker);
        self.0.unobserved.borrow().trace(marker);
    }
}

impl Drop for Scheduler {
    fn drop(&mut self) {
        self.port.get().inspect(|port| port.close());
    }
}

impl Scheduler {
    #[inline(always)]
    pub fn of(vm: &mut Vm) -> Rc<Scheduler> {
        vm.extension::<Installed>().0.clone()
    }

    pub fn existing(vm: &Vm) -> Option<Rc<Scheduler>> {
        vm.existing_extension::<Installed>().map(|installed| installed.0.clone())
    }

    /// A domain that has joined no Process is the root of a new one.
    pub fn port(&self, vm: &mut Vm) -> &Port {
        self.port.get_or_init(|| Port::root(vm))
    }

    pub fn existing_port(&self) -> Option<&Port> {
        self.port.get()
    }

    #[inline]
    pub fn enqueue(&self, task: TaskRef) {
        task.phase.set(Phase::Queued);
        let queue = if task.class.is_urgent() { &self.urgent } else { &self.ordinary };
        queue.push(task);
    }

    #[inline]
    pub fn wake(&self, task: TaskRef, settled: Future) {
        if task.waits_for(settled) {
            self.enqueue(task);
        }
    }

    /// Queues ordinary tasks whose Future has settled, without touching them. So they still say that they wait.
    pub fn wake_all(&self, tasks: &mut Vec<TaskRef>) {
        self.ordinary.extend(tasks);
        tasks.clear();
    }

    pub fn ready_count(&self) -> usize {
        self.ordinary.waiting().len() + self.urgent.waiting().len()
    }

    /// The Futures whose outcomes the ready tasks are about to take.
    pub fn awaited_by_ready(&self) -> HashSet<Future> {
        let (ordinary, urgent) = (self.ordinary.waiting(), self.urgent.waiting());
        ordinary.iter().chain(&*urgent).filter_map(|task| task.awaited()).collect()
    }

    /// Takes a task that will never run out of its queue.
    pub fn dequeue(&self, task: TaskRef) {
        [&self.ordinary, &self.urgent].into_iter().for_each(|queue| queue.remove(task));
    }

    #[inline]
    pub fn next_ready(&self, prefers_urgent: bool) -> Option<TaskRef> {
        let urgent = || self.urgent.pop();
        let ordinary = || self.next_ordinary();
        if prefers_urgent { urgent().or_else(ordinary) } else { ordinary().or_else(urgent) }
    }

    /// The next task, if nothing else has a claim on the turn.
    #[inline(always)]
    pub fn next_if_only_ordinary(&self) -> Option<TaskRef> {
        if self.is_fed.get() || !self.urgent.is_empty() { None } else { self.next_ordinary() }
    }

    #[inline(always)]
    fn next_ordinary(&self) -> Option<TaskRef> {
        if self.is_exclusive.get() { None } else { self.ordinary.pop() }
    }

    /// Lets the feed start one piece of work, and answers whether it did.
    #[inline]
    pub fn take_from_feed(&self, vm: &mut Vm) -> bool {
        let Some(feed) = self.feed.get().filter(|_| self.is_fed.get() && !self.is_exclusive.get()) else {
            return false;
        };
        self.is_fed.set((feed.run_next)(vm));
        self.is_fed.get()
    }

    pub fn has_ready(&self) -> bool {
        !self.urgent.is_empty() || !self.is_exclusive.get() && (self.is_fed.get() || !self.ordinary.is_empty())
    }
}

/// How anything outside reaches this domain.
pub fn port(vm: &mut Vm) -> Port {
    Scheduler::of(vm).port(vm).clone()
}

/// Makes a new machine a domain of the Process that `other` is in. It counts as active until its first idle round.
pub fn join_process(vm: &mut Vm, other: &Port, is_pooled: bool) -> Port {
    let port = other.sibling(vm, is_pooled);
    assert!(Scheduler::of(vm).port.set(port.clone()).is_ok(), "a domain is in one Process");
    port
}

/// While it is set, only urgent tasks run.
pub fn set_exclusive(vm: &mut Vm, is_exclusive: bool) {
    Scheduler::of(vm).is_exclusive.set(is_exclusive);
}

/// How many tasks have a script that has not ended.
pub fn live_count(vm: &Vm) -> usize {
    Scheduler::existing(vm).map_or(0, |scheduler| scheduler.live_count.get())
}
