//! What could end a wait, found by following each Future to the ones that it waits for.
//!
//! A host's entry uses it to refuse a wait that needs a task or a tick, whatever else is in flight. Its view stops at
//! the edge of its domain. So while it waits for a reply, it has the domains that wait for the clock say which of
//! their requests are *stalled* until the next tick.

use hashbrown::HashSet;
use smallvec::SmallVec;

use super::future::Future;
use super::ownership;
use super::scheduler::Scheduler;
use super::task::{Class, Phase, TaskRef};
use super::time;
use crate::heap::{Marker, Trace, Value};
use crate::vm::Vm;

/// What settles a pending Future that no script's task backs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// I/O, or any other Rust future. A Future's [`Canceller`](super::Canceller) may know better.
    Outside,
    /// An Actor or a job.
    Domain,
    /// A script of this domain.
    Script,
    /// A tick.
    Clock,
    /// The Future, or any of the `Rivals`, that it holds in place of its outcome.
    Sources,
    /// An Actor that was waiting for the clock in the frame whose number it holds.
    Stalled,
}

struct Rivals(Box<[Future]>);

impl Trace for Rivals {
    fn trace(&self, marker: &mut Marker) {
        self.0.iter().for_each(|rival| rival.trace(marker));
    }

    fn owned_bytes(&self) -> usize {
        size_of_val(&*self.0)
    }
}

impl Future {
    /// Says what will settle it.
    #[inline]
    pub fn comes_from(self, origin: Origin) -> Future {
        self.0.origin.set(origin);
        self
    }

    /// Says that it waits for any one of `sources`.
    pub fn follow(self, vm: &mut Vm, sources: &[Future]) {
        let held = match sources {
            [only] => only.value(),
            _ => Value::internal(vm.heap.boxed(Rivals(sources.into()))),
        };
        self.hold(vm, Origin::Sources, held);
    }

    /// Says that its Actor cannot answer before the tick after `frame`.
    pub fn stall(self, vm: &mut Vm, frame: u64) {
        self.hold(vm, Origin::Stalled, Value::int(frame.cast_signed()));
        // This domain's own requests may be stalled in turn.
        time::subscribe(&Scheduler::of(vm), vm);
    }

    fn hold(self, vm: &mut Vm, origin: Origin, held: Value) {
        if !self.is_settled() {
            vm.heap.store(&self.comes_from(origin).0.value, held);
        }
    }
}

/// Each field is one thing that could end the wait.
#[derive(Default)]
pub(super) struct Outlook {
    /// I/O, a Rust future, or a task that is about to run.
    pub outside: bool,
    pub domain: bool,
    /// A script that is not running, and may never.
    pub script: bool,
    /// The least script time that would have to pass.
    pub seconds: Option<f64>,
}

impl Outlook {
    pub fn of(scheduler: &Scheduler, vm: &mut Vm, awaited: Future) -> Outlook {
        let mut outlook = Outlook::default();
        let (mut unvisited, mut seen) = (SmallVec::<[Future; 4]>::from_slice(&[awaited]), HashSet::new());
        let mut steps = 0;
        while let Some(future) = unvisited.pop() {
            steps += 1;
            // Most waits are too short to be worth a set.
            if steps > 8 && !seen.insert(future.0) {
                continue;
            }
            match future.0.task.get().filter(|task| task.phase.get() != Phase::Operation) {
                _ if future.is_settled() => outlook.outside = true,
                Some(task) => unvisited.extend(outlook.add_task(scheduler, task)),
                None => outlook.add_operation(vm, future, &mut unvisited),
            }
        }
        outlook
    }

    /// Answers the Future that the task waits for.
    fn add_task(&mut self, scheduler: &Scheduler, task: TaskRef) -> Option<Future> {
        match task.phase.get() {
            // It needs all its children, so any one will do.
            Phase::Lingering => return task.family.newest_child().map(|child| child.future),
            _ if scheduler.is_exclusive.get() && !task.class.is_urgent() => self.script = true,
            Phase::Waiting => return task.awaited(),
            _ => self.outside = true,
        }
        None
    }

    fn add_operation(&mut self, vm: &mut Vm, future: Future, unvisited: &mut impl Extend<Future>) {
        let held = future.0.value.get();
        match future.0.origin.get() {
            Origin::Outside => match future.source_of_operation() {
                Some(source) => unvisited.extend([source]),
                None => self.outside = true,
            },
            Origin::Stalled if held.as_int() == Some(time::frame(vm).cast_signed()) => self.add_time(0.0),
            Origin::Domain | Origin::Stalled => self.domain = true,
            Origin::Script => self.script = true,
            Origin::Clock => self.add_time(future.timer().map_or(0.0, |timer| timer.seconds_left(vm))),
            Origin::Sources => match held.as_boxed::<Rivals>() {
                Some(rivals) => unvisited.extend(rivals.0.iter().copied()),
                None => unvisited.extend(Future::of(held)),
            },
        }
    }

    fn add_time(&mut self, seconds: f64) {
        self.seconds = Some(self.seconds.map_or(seconds, |least| least.min(seconds)));
    }
}

/// Tells the observers of each handler, and of an initialisation, that only a tick could move.
pub(super) fn announce_stalls(vm: &mut Vm) {
    let (scheduler, frame) = (Scheduler::of(vm), time::frame(vm));
    for task in ownership::roots(&scheduler).filter(|task| matches!(task.class, Class::Handler | Class::Entry)) {
        if let Outlook { outside: false, domain: false, script: false, seconds: Some(_) } =
            Outlook::of(&scheduler, vm, task.future)
        {
            task.future.each_observer(|observer| observer.stalled(vm, frame));
        }
    }
}
