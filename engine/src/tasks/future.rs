//! Futures: one outcome, and whoever is waiting for it.

use std::cell::{Cell, RefCell};

use super::outlook::Origin;
use super::scheduler::Scheduler;
use super::task::{self, TaskRef};
use super::time::{self, Timer};
use crate::heap::{Boxed, Gc, Marker, Slot, Trace, Value};
use crate::vm::{Escape, Limit, Outcome, Problem, Raised, Standard, Vm};

#[derive(Clone, Copy)]
pub enum Settled {
    Resolved(Value),
    Failed(Value),
    Cancelled,
}

/// Rust code that wants to know a Future's outcome. It runs no script.
pub trait Observer: Trace {
    fn settled(self: Box<Self>, vm: &mut Vm, source: Future, outcome: Settled);

    /// Whether the outcome no longer matters to it, so that it may be dropped unheard.
    fn is_stale(&self) -> bool {
        false
    }

    /// Whether it is sure to deal with a failure, so that none need be reported while it waits.
    fn is_asking(&self) -> bool {
        !self.is_stale()
    }

    /// Its task cannot end before the tick after `frame`.
    fn stalled(&self, _vm: &Vm, _frame: u64) {}
}

/// What `cancel()` does to a pending Future that no task backs. Without one, it is cancelled at once.
pub trait Canceller: Trace {
    fn cancel(&mut self, vm: &mut Vm, future: Future);

    /// The Future that the operation is waiting for, if it is one of this domain's.
    fn source(&self) -> Option<Future> {
        None
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Future(pub(super) Gc<Boxed<State>>);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Resolved,
    Failed,
    Cancelled,
}

pub(super) struct State {
    /// What scripts hold.
    object: Cell<Option<Gc<crate::heap::Object>>>,
    /// The outcome. A task decides it before its children let it be settled. Until then, see `origin`.
    pub value: Slot,
    pub origin: Cell<Origin>,
    kind: Cell<Kind>,
    is_settled: Cell<bool>,
    /// Somebody has taken the outcome or is sure to, so a failure is not silent.
    pub is_observed: Cell<bool>,
    /// Most Futures have one waiter and nothing else.
    waiter: Cell<Option<TaskRef>>,
    /// Its place among its owner's children, until it is settled.
    pub task: Cell<Option<TaskRef>>,
    extras: std::cell::OnceCell<Box<RefCell<Extras>>>,
}

#[derive(Default)]
pub(super) struct Extras {
    waiters: Vec<Waiter>,
    canceller: Option<Box<dyn Canceller>>,
    /// Where a task failed.
    pub escape: Option<Box<Escape>>,
    pub timer: Option<Timer>,
}

enum Waiter {
    Task(TaskRef),
    Observer(Box<dyn Observer>),
}

/// With a typical observer's own box.
const BYTES_PER_WAITER: usize = 2 * size_of::<Waiter>();

impl Waiter {
    fn is_stale(&self, future: Future) -> bool {
        match self {
            Waiter::Task(task) => !task.waits_for(future),
            Waiter::Observer(observer) => observer.is_stale(),
        }
    }
}

impl Trace for State {
    fn trace(&self, marker: &mut Marker) {
        marker.optional(self.object.get());
        marker.value(self.value.get());
        marker.optional(self.waiter.get());
        marker.optional(self.task.get());
        let Some(extras) = self.extras.get().map(|extras| extras.borrow()) else { return };
        for waiter in &extras.waiters {
            match waiter {
                Waiter::Task(task) => marker.cell(*task),
                Waiter::Observer(observer) => observer.trace(marker),
            }
        }
        extras.canceller.iter().for_each(|canceller| canceller.trace(marker));
        extras.escape.iter().for_each(|escape| escape.trace(marker));
    }

    fn owned_bytes(&self) -> usize {
        self.extras
            .get()
            .map_or(0, |extras| size_of::<Extras>() + extras.borrow().waiters.capacity() * BYTES_PER_WAITER)
    }
}

impl Future {
    #[inline]
    pub fn pending(vm: &mut Vm) -> Future {
        let state = vm.heap.boxed(State {
            object: Cell::new(None),
            value: Slot::new(Value::NULL),
            origin: Cell::new(Origin::Outside),
            kind: Cell::new(Kind::Resolved),
            is_settled: Cell::new(false),
            is_observed: Cell::new(false),
            waiter: Cell::new(None),
            task: Cell::new(None),
            extras: std::cell::OnceCell::new(),
        });
        state.object.set(vm.heap.noted_object(vm.realm.shape(Standard::Future), state.raw()).as_object());
        Future(state)
    }

    /// A Future of what a native would have answered or signalled. Passing a limit stays what it is.
    pub fn from_outcome(vm: &mut Vm, outcome: Outcome) -> Outcome<Future> {
        let outcome = match outcome.map_err(|raised| vm.take_cause(raised)) {
            Ok(value) => Settled::Resolved(value),
            Err(Ok(error)) => Settled::Failed(error),
            Err(Err(limit)) => return Err(vm.exceed(limit)),
        };
        let future = Future::pending(vm);
        future.settle(vm, outcome);
        Ok(future)
    }

    #[inline]
    pub fn of(value: Value) -> Option<Future> {
        value.as_object()?.note()?.downcast().map(Future)
    }

    #[inline]
    pub fn value(self) -> Value {
        self.0.object.get().expect("a Future is made with its object").value()
    }

    pub fn trace(self, marker: &mut Marker) {
        marker.cell(self.0);
    }

    #[inline]
    pub fn outcome(self) -> Option<Settled> {
        self.0.is_settled.get().then(|| self.decided())
    }

    #[inline]
    pub fn is_settled(self) -> bool {
        self.0.is_settled.get()
    }

    #[inline]
    pub(super) fn decided(self) -> Settled {
        match self.0.kind.get() {
            Kind::Resolved => Settled::Resolved(self.0.value.get()),
            Kind::Failed => Settled::Failed(self.0.value.get()),
            Kind::Cancelled => Settled::Cancelled,
        }
    }

    /// The value of a settled Future, if it is resolved.
    #[inline(always)]
    pub(super) fn resolution(self) -> Option<Value> {
        (self.0.kind.get() == Kind::Resolved).then(|| self.0.value.get())
    }

    #[inline]
    pub(super) fn decide(self, vm: &mut Vm, outcome: Settled) {
        let (kind, value) = match outcome {
            Settled::Resolved(value) => (Kind::Resolved, value),
            Settled::Failed(error) => (Kind::Failed, error),
            Settled::Cancelled => (Kind::Cancelled, Value::NULL),
        };
        self.0.kind.set(kind);
        vm.heap.store(&self.0.value, value);
    }

    pub(super) fn extras(&self) -> std::cell::RefMut<'_, Extras> {
        self.0.extras.get_or_init(Box::default).borrow_mut()
    }

    #[inline]
    pub(super) fn timer(self) -> Option<Timer> {
        self.0.extras.get()?.borrow().timer
    }

    /// Where its task failed, for a report. It is good until the next safepoint.
    pub fn escape(self) -> Option<Escape> {
        self.0.extras.get()?.borrow().escape.as_deref().cloned()
    }

    /// For whoever will read the outcome, whatever happens. Answers it, if it is known.
    #[inline]
    pub fn demand(self, vm: &mut Vm) -> Option<Settled> {
        self.0.is_observed.set(true);
        self.want(vm)
    }

    /// Comes before every wait. A waiter may yet give up, so this leaves a failure to be reported.
    #[inline]
    pub(super) fn want(self, vm: &mut Vm) -> Option<Settled> {
        if !self.is_settled() && self.0.origin.get() == Origin::Clock && self.timer().is_some() {
            time::arm(vm, self);
        }
        self.outcome()
    }

    /// The outcome of a settled Future, for a script.
    #[inline]
    pub(super) fn take(self) -> Settled {
        self.0.is_observed.set(true);
        self.decided()
    }

    /// Whether a failure has been reported, or taken by somebody.
    pub fn is_observed(self) -> bool {
        self.0.is_observed.get()
    }

    fn tell(self, vm: &mut Vm, observer: Box<dyn Observer>) {
        let takes_it = !observer.is_stale();
        observer.settled(vm, self, self.decided());
        self.0.is_observed.set(self.is_observed() || takes_it);
    }

    /// Tells `observer` the outcome, at once if it is known.
    pub fn observe(self, vm: &mut Vm, observer: impl Observer) {
        match self.want(vm) {
            Some(_) => self.tell(vm, Box::new(observer)),
            None => self.add_waiter(vm, Waiter::Observer(Box::new(observer))),
        }
    }

    pub fn on_cancel(self, vm: &mut Vm, canceller: impl Canceller) {
        vm.heap.account(size_of::<Extras>() + size_of_val(&canceller));
        assert!(self.extras().canceller.replace(Box::new(canceller)).is_none(), "a Future has one canceller");
    }

    #[inline(always)]
    pub(super) fn add_task(self, vm: &mut Vm, task: TaskRef) {
        if self.0.waiter.get().is_none() && self.0.extras.get().is_none() {
            return self.0.waiter.set(Some(task));
        }
        self.add_waiter(vm, Waiter::Task(task));
    }

    #[inline(always)]
    fn add_waiter(self, vm: &mut Vm, waiter: Waiter) {
        let mut extras = self.extras();
        if extras.waiters.len() == extras.waiters.capacity() {
            drop(extras);
            self.make_room_for_waiter(vm);
            extras = self.extras();
        }
        extras.waiters.push(waiter);
    }

    /// A Future that never settles must not collect everyone who has given up on it.
    #[inline(never)]
    fn make_room_for_waiter(self, vm: &mut Vm) {
        vm.heap.shade_with(|marker| self.0.trace(marker));
        let waiters = &mut self.extras().waiters;
        waiters.retain(|waiter| !waiter.is_stale(self));
        waiters.reserve_exact(waiters.len().max(1));
        vm.heap.account(size_of::<Extras>() + (waiters.capacity() - waiters.len()) * BYTES_PER_WAITER);
    }

    /// Whether anybody is still waiting for it.
    pub(super) fn is_awaited(self) -> bool {
        self.has_waiter(|observer| !observer.is_stale())
    }

    /// Whether anybody is waiting who would deal with a failure.
    pub(super) fn is_asked_for(self) -> bool {
        self.has_waiter(|observer| observer.is_asking())
    }

    fn has_waiter(self, counts: impl Fn(&dyn Observer) -> bool) -> bool {
        let is_waiting = |waiter: &Waiter| match waiter {
            Waiter::Task(task) => task.waits_for(self),
            Waiter::Observer(observer) => counts(&**observer),
        };
        self.0.waiter.get().is_some_and(|task| task.waits_for(self))
            || self.0.extras.get().is_some_and(|extras| extras.borrow().waiters.iter().any(is_waiting))
    }

    /// Visits the tasks that have waited for it. Some may have given up.
    pub(super) fn each_task(self, mut visit: impl FnMut(TaskRef)) {
        self.0.waiter.get().into_iter().for_each(&mut visit);
        let Some(extras) = self.0.extras.get() else { return };
        for waiter in &extras.borrow().waiters {
            if let Waiter::Task(task) = *waiter {
                visit(task);
            }
        }
    }

    pub(super) fn each_observer(self, mut visit: impl FnMut(&dyn Observer)) {
        for waiter in &self.extras().waiters {
            if let Waiter::Observer(observer) = waiter {
                visit(&**observer);
            }
        }
    }

    pub(super) fn source_of_operation(self) -> Option<Future> {
        self.0.extras.get()?.borrow().canceller.as_ref()?.source()
    }

    /// Gives a pending Future its outcome. A settled one is left alone.
    pub fn settle(self, vm: &mut Vm, outcome: Settled) {
        if !self.is_settled() {
            let scheduler = Scheduler::of(vm);
            self.settle_in(&scheduler, vm, outcome);
        }
    }

    #[inline]
    pub(super) fn settle_in(self, scheduler: &Scheduler, vm: &mut Vm, outcome: Settled) {
        if self.0.is_settled.replace(true) {
            return;
        }
        self.decide(vm, outcome);
        if let Some(task) = self.0.waiter.take() {
            vm.heap.shade_cell(task);
            scheduler.wake(task, self);
        }
        if self.0.extras.get().is_none() && self.0.task.get().is_none() {
            return;
        }
        // One outcome can lead to a million others, so they take turns rather than recurse.
        scheduler.settled.borrow_mut().push_back(self);
        if !scheduler.is_notifying.replace(true) {
            while let Some(future) = { scheduler.settled.borrow_mut().pop_front() } {
                future.notify(scheduler, vm);
            }
            scheduler.is_notifying.set(false);
        }
    }

    fn notify(self, scheduler: &Scheduler, vm: &mut Vm) {
        vm.heap.shade_with(|marker| self.0.trace(marker));
        if self.0.extras.get().is_some() {
            let canceller = self.extras().canceller.take();
            drop(canceller);
            let waiters = std::mem::take(&mut self.extras().waiters);
            for waiter in waiters {
                match waiter {
                    Waiter::Task(task) => scheduler.wake(task, self),
                    Waiter::Observer(observer) => self.tell(vm, observer),
                }
            }
        }
        if let Some(task) = self.0.task.take() {
            super::ownership::release(scheduler, vm, task);
        }
    }

    /// What the script's `cancel()` does.
    pub fn cancel(self, vm: &mut Vm) {
        let scheduler = Scheduler::of(vm);
        task::cancel(&scheduler, vm, vec![self]);
    }

    /// Cancels a pending Future that no script's task backs.
    pub(super) fn cancel_operation(self, vm: &mut Vm) {
        if self.timer().is_some_and(|timer| timer.is_due(time::moment(vm))) {
            return self.settle(vm, Settled::Resolved(Value::NULL));
        }
        vm.heap.shade_with(|marker| self.0.trace(marker));
        let canceller = self.0.extras.get().and_then(|extras| extras.borrow_mut().canceller.take());
        let Some(mut canceller) = canceller else { return self.settle(vm, Settled::Cancelled) };
        canceller.cancel(vm, self);
        if !self.is_settled() {
            self.extras().canceller = Some(canceller);
        }
    }
}

impl Settled {
    /// What `value()` answers or signals.
    #[inline]
    pub(super) fn into_result(self, vm: &mut Vm) -> Result<Value, Value> {
        match self {
            Settled::Resolved(value) => Ok(value),
            Settled::Failed(error) => Err(error),
            Settled::Cancelled => Err(error_of(vm, Standard::Cancelled, "the Future was cancelled")),
        }
    }

    /// The outcome of work that passed `limit`.
    pub(super) fn of_limit(vm: &mut Vm, limit: Limit) -> Settled {
        Settled::Failed(error_of(vm, Standard::Error, crate::diagnostics::limit_message(limit)))
    }

    /// The outcome of work that gave `outcome`, whatever that is.
    pub fn of(vm: &mut Vm, outcome: Result<Value, Raised>) -> Settled {
        match outcome.map_err(|raised| vm.take_cause(raised)) {
            Ok(value) => Settled::Resolved(value),
            Err(Ok(error)) => Settled::Failed(error),
            Err(Err(limit)) => Settled::of_limit(vm, limit),
        }
    }
}

pub(super) fn error_of(vm: &mut Vm, prototype: Standard, message: impl Into<std::borrow::Cow<'static, str>>) -> Value {
    vm.new_error(vm.realm.object(prototype).value(), Problem::text(message))
}
