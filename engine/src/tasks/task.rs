//! A task's life: its turns, its cancellation, and what its result means for its Future.

use std::cell::{Cell, UnsafeCell};

use super::future::{Future, Settled, error_of};
use super::ownership::{self, Family, Owner};
use super::scheduler::Scheduler;
use crate::heap::{Boxed, Gc, Marker, Name, Trace, Value};
use crate::vm::{Args, Escape, Exit, Fiber, Limit, Pause, Raised, Resume, Standard, Vm};

pub(super) type TaskRef = Gc<Boxed<Task>>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Ordinary,
    /// Ordinary, and its failure goes to the feed at once.
    Handler,
    /// Runs even while ordinary tasks may not, as the engine's own I/O wrappers must.
    Urgent,
    /// Urgent, and not a task as far as scripts can tell: what it starts belongs to the root scope.
    Entry,
}

impl Class {
    #[inline]
    pub(super) fn is_urgent(self) -> bool {
        matches!(self, Class::Urgent | Class::Entry)
    }
}

#[derive(Clone, Copy)]
pub struct Options {
    pub owner: Owner,
    pub class: Class,
    /// Whether a Future as the result is waited for.
    pub adopts: bool,
}

impl Options {
    /// What `future()` does.
    pub const CHILD: Options = Options { owner: Owner::Current, class: Class::Ordinary, adopts: true };
    pub const DETACHED: Options = Options { owner: Owner::Root, ..Options::CHILD };
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    Queued,
    Running,
    /// For a Future: in `value()`, before a `then` starts, or to adopt its outcome. Once that is settled, the task
    /// is in the queue, or about to be.
    Waiting,
    /// The outcome is decided, and only children remain.
    Lingering,
    /// Not a script at all, but an operation that is owned like one.
    Operation,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Cancellation {
    None,
    Requested,
    Delivered,
}

pub(super) struct Task {
    pub future: Future,
    pub family: Family,
    awaited: Cell<Option<Future>>,
    /// Gone once its script has ended. With the next field it is a `RefCell`, which would cost each task 16 bytes more.
    fiber: UnsafeCell<Option<Fiber>>,
    is_fiber_lent: Cell<bool>,
    /// It [waits plainly](Task::waits_plainly), and its fiber [is plain](Fiber::is_plain). This may say no in error.
    is_plain: Cell<bool>,
    pub phase: Cell<Phase>,
    pub class: Class,
    adopts: bool,
    cancellation: Cell<Cancellation>,
    has_cancelled_children: Cell<bool>,
    is_outcome_final: Cell<bool>,
}

impl Trace for Task {
    fn trace(&self, marker: &mut Marker) {
        self.future.trace(marker);
        self.family.trace(marker);
        self.awaited.get().inspect(|awaited| awaited.trace(marker));
        // A running fiber is the machine's own stack, which is a root.
        self.with_fiber(|fiber| fiber.trace(marker));
    }
}

impl Task {
    /// Makes `future` the child of its owner. With no fiber, it stands for an operation.
    pub fn start(
        scheduler: &Scheduler,
        vm: &mut Vm,
        future: Future,
        fiber: Option<Fiber>,
        options: Options,
    ) -> TaskRef {
        scheduler.live_count.set(scheduler.live_count.get() + usize::from(fiber.is_some()));
        let task = vm.heap.boxed(Task {
            future,
            family: Family::default(),
            awaited: Cell::new(None),
            fiber: UnsafeCell::new(fiber),
            is_fiber_lent: Cell::new(false),
            is_plain: Cell::new(false),
            phase: Cell::new(Phase::Operation),
            class: options.class,
            adopts: options.adopts,
            cancellation: Cell::new(Cancellation::None),
            has_cancelled_children: Cell::new(false),
            is_outcome_final: Cell::new(false),
        });
        future.0.task.set(Some(task));
        if options.owner == Owner::Current {
            scheduler.running(vm);
        }
        note_unwinding(scheduler, vm);
        ownership::adopt(scheduler, vm, task, options.owner);
        task
    }

    /// Gives a handler's task the fiber that it has just suspended in.
    pub fn put_aside(&self, scheduler: &Scheduler, fiber: Fiber) {
        scheduler.live_count.set(scheduler.live_count.get() + 1);
        self.lend_fiber(|place| *place = Some(fiber));
    }

    #[inline]
    pub fn waits_for(&self, future: Future) -> bool {
        self.phase.get() == Phase::Waiting && self.awaited.get() == Some(future)
    }

    /// Answers nothing if it is lent already, as it is while it runs.
    #[inline(always)]
    fn lend_fiber<R>(&self, change: impl FnOnce(&mut Option<Fiber>) -> R) -> Option<R> {
        if self.is_fiber_lent.replace(true) {
            return None;
        }
        // SAFETY: this is the only way to the fiber, and the flag keeps a second borrower out.
        let answer = change(unsafe { &mut *self.fiber.get() });
        self.is_fiber_lent.set(false);
        Some(answer)
    }

    pub fn with_fiber<R>(&self, read: impl FnOnce(&Fiber) -> R) -> Option<R> {
        self.lend_fiber(|fiber| fiber.as_ref().map(read)).flatten()
    }

    /// The Future that it waits for, or that has woken it.
    pub fn awaited(&self) -> Option<Future> {
        self.awaited.get()
    }

    /// Whether it is ordinary, and has no cancellation to notice.
    #[inline(always)]
    pub fn waits_plainly(&self) -> bool {
        !self.class.is_urgent() && !self.is_asked_to_cancel()
    }

    /// Has the running task wait for `future`. The caller must see to waking it.
    #[inline(always)]
    pub fn start_waiting(&self, future: Future) {
        self.awaited.set(Some(future));
        self.phase.set(Phase::Waiting);
    }

    /// Comes before anything but its Future ends a task's wait.
    pub fn give_up_waiting(&self, scheduler: &Scheduler) {
        scheduler.frame.note_leaver(self.awaited.get());
    }

    #[inline(always)]
    fn is_asked_to_cancel(&self) -> bool {
        self.cancellation.get() == Cancellation::Requested
    }

    /// Whether it waits for a Future that is pending.
    fn is_blocked(&self) -> bool {
        self.phase.get() == Phase::Waiting && self.awaited.get().is_some_and(|awaited| !awaited.is_settled())
    }

    /// The Future whose outcome it will take.
    fn adopted(&self) -> Option<Future> {
        self.awaited.get().filter(|_| self.is_blocked() && self.with_fiber(|_| ()).is_none())
    }

    pub fn is_unstarted_entry(&self) -> bool {
        self.class == Class::Entry && self.with_fiber(Fiber::has_started) == Some(false)
    }

    /// Whether it is running the cleanups of a cancellation.
    pub fn is_cleaning_up(&self) -> bool {
        self.cancellation.get() == Cancellation::Delivered && self.phase.get() != Phase::Lingering
    }

    /// Whether its script is suspended in `value()`.
    pub fn is_suspended(&self) -> bool {
        self.is_blocked() && self.with_fiber(Fiber::has_started) == Some(true)
    }
}

/// Starts a task that runs `callee(args...)`, or sends `selector` to it. Its first turn comes later.
pub fn spawn(vm: &mut Vm, callee: Value, selector: Option<Name>, args: &[Value], mut options: Options) -> Future {
    let (scheduler, future, fiber) = (Scheduler::of(vm), Future::pending(vm), vm.new_fiber(callee, selector, args));
    // The root scope is cancelled only once. What a cleanup adds to it later must end with that cleanup instead.
    let is_late = options.owner == Owner::Root && !options.class.is_urgent() && vm.is_stopping();
    if is_late {
        options.owner = Owner::Cleanup;
    }
    let task = Task::start(&scheduler, vm, future, Some(fiber), options);
    scheduler.enqueue(task);
    if is_late && task.family.is_in_root_scope() {
        future.cancel(vm);
    }
    future
}

/// `source.then(transform)`
pub(super) fn spawn_after(vm: &mut Vm, source: Future, transform: Value) -> Future {
    let (scheduler, future) = (Scheduler::of(vm), Future::pending(vm));
    let fiber = vm.new_fiber(transform, None, &[Value::NULL]);
    let task = Task::start(&scheduler, vm, future, Some(fiber), Options::CHILD);
    source.want(vm);
    wait(&scheduler, vm, task, source);
    future
}

/// Gives `task` its next turn once `future`, which has been wanted, is settled.
#[inline(always)]
pub(super) fn wait(scheduler: &Scheduler, vm: &mut Vm, task: TaskRef, future: Future) {
    task.awaited.replace(Some(future)).inspect(|old| vm.heap.shade_cell(old.0));
    task.phase.set(Phase::Waiting);
    if future.is_settled() { scheduler.enqueue(task) } else { future.add_task(vm, task) }
}

/// Ends the native `value()`, on a Future that is pending.
#[inline(always)]
pub(super) fn suspend(scheduler: &Scheduler, vm: &mut Vm, args: Args<'_>, future: Future) -> Raised {
    let running = scheduler.running(vm);
    if vm.is_in_callback() && !running.is_some_and(|task| task.is_asked_to_cancel()) {
        let help = "do the waiting in a task of its own, with `(() => { ... }).future()`";
        return vm.fail_with_help("a callback from a host's function cannot wait for a Future", help);
    }
    if vm.is_unwinding() {
        note_unwinding(scheduler, vm);
    }
    match running {
        Some(task) if task.is_asked_to_cancel() => {
            task.cancellation.set(Cancellation::Delivered);
            return vm.cancel();
        }
        Some(task) => wait(scheduler, vm, task, future),
        None => scheduler.entry_awaits.set(Some(future)),
    }
    vm.suspend(args)
}

/// Children are cancelled as their owner's unwinding begins. None can run before a cleanup waits or starts another,
/// so it is enough to look then.
pub(super) fn note_unwinding(scheduler: &Scheduler, vm: &mut Vm) {
    let task = scheduler.current.get().filter(|_| vm.is_unwinding());
    if let Some(task) = task.filter(|task| !task.has_cancelled_children.replace(true)) {
        cancel(scheduler, vm, task.family.children());
    }
}

/// Runs one turn of a task from the queue.
#[inline(always)]
pub(super) fn turn(scheduler: &Scheduler, vm: &mut Vm, task: TaskRef) {
    let awaited = task.awaited.take().inspect(|awaited| vm.heap.shade_cell(awaited.0));
    let Some(value) = awaited.and_then(Future::resolution).filter(|_| task.is_plain.get() && vm.is_calm()) else {
        return unusual_turn(scheduler, vm, task, awaited);
    };
    begin_turn(scheduler, task);
    let pause = task.lend_fiber(
        #[inline(always)]
        |place| vm.resume_plain(place.as_mut().expect("a plain task has a fiber"), value),
    );
    match pause.expect("a task in the queue is not running") {
        Pause::Yielded => {
            scheduler.current.set(None);
            super::time::after_yield(scheduler, vm, task);
        }
        Pause::Other(exit) => end_turn(scheduler, vm, task, exit),
    }
}

#[inline(never)]
fn unusual_turn(scheduler: &Scheduler, vm: &mut Vm, task: TaskRef, awaited: Option<Future>) {
    let resume = |place: &mut Option<Fiber>| {
        let fiber = place.as_mut()?;
        let how = resumption(vm, task, fiber, awaited)?;
        begin_turn(scheduler, task);
        Some(vm.resume(fiber, how))
    };
    match task.lend_fiber(resume).flatten() {
        Some(exit) => end_turn(scheduler, vm, task, exit),
        None => {
            end_script(scheduler, vm, task);
            inherit(scheduler, vm, task, awaited);
        }
    }
}

#[inline(always)]
fn begin_turn(scheduler: &Scheduler, task: TaskRef) {
    task.phase.set(Phase::Running);
    scheduler.current.set(Some(task));
}

#[inline(never)]
fn end_turn(scheduler: &Scheduler, vm: &mut Vm, task: TaskRef, exit: Option<Exit>) {
    scheduler.current.set(None);
    task.is_plain.set(task.waits_plainly() && task.with_fiber(Fiber::is_plain) == Some(true));
    if let Some(exit) = exit {
        end_script(scheduler, vm, task);
        finish(scheduler, vm, task, exit);
    }
}

/// How a task goes on. Nothing, if its script is never to start.
#[inline]
fn resumption(vm: &mut Vm, task: TaskRef, fiber: &Fiber, awaited: Option<Future>) -> Option<Resume> {
    if task.is_asked_to_cancel() {
        return fiber.has_started().then(|| {
            task.cancellation.set(Cancellation::Delivered);
            Resume::Cancel
        });
    }
    match awaited.map(Future::take) {
        None => Some(Resume::Start),
        Some(outcome) if fiber.has_started() => Some(outcome.into_result(vm).map_or_else(Resume::Error, Resume::Value)),
        Some(Settled::Resolved(value)) => {
            fiber.set_argument(value);
            Some(Resume::Start)
        }
        Some(_) => None,
    }
}

#[inline(never)]
fn end_script(scheduler: &Scheduler, vm: &mut Vm, task: TaskRef) {
    task.is_plain.set(false);
    if let Some(fiber) = task.lend_fiber(Option::take).flatten() {
        vm.discard(fiber);
        scheduler.live_count.set(scheduler.live_count.get() - 1);
    }
}

/// Takes the outcome of a settled `source`, unless the task has been asked to cancel.
#[inline(never)]
fn inherit(scheduler: &Scheduler, vm: &mut Vm, task: TaskRef, source: Option<Future>) {
    match source.filter(|_| !task.is_asked_to_cancel()) {
        Some(source) => take_outcome(scheduler, vm, task, source),
        None => conclude(scheduler, vm, task, Settled::Cancelled, true),
    }
}

fn take_outcome(scheduler: &Scheduler, vm: &mut Vm, task: TaskRef, source: Future) {
    if let Settled::Failed(error) = source.take() {
        let escape = source.escape().unwrap_or(Escape::bare(Ok(error)));
        task.future.extras().escape = Some(Box::new(escape));
    }
    conclude(scheduler, vm, task, source.decided(), false);
}

#[inline(never)]
pub(super) fn finish(scheduler: &Scheduler, vm: &mut Vm, task: TaskRef, exit: Exit) {
    match exit {
        Exit::Returned(value) => match Future::of(value).filter(|_| task.adopts) {
            Some(result) => adopt_result(scheduler, vm, task, result),
            None => conclude(scheduler, vm, task, Settled::Resolved(value), false),
        },
        Exit::Escaped(escape) => {
            if let Err(limit @ (Limit::OutputClosed | Limit::Closing | Limit::Interrupted | Limit::Memory(_))) =
                escape.cause
            {
                scheduler.fatal.set(scheduler.fatal.get().or(Some(limit)));
            }
            if let Some(feed) = scheduler.feed.get().filter(|_| task.class == Class::Handler) {
                (feed.on_failure)(vm, (*escape).clone());
            }
            let outcome = escape.cause.map_or_else(|limit| Settled::of_limit(vm, limit), Settled::Failed);
            task.future.extras().escape = Some(escape);
            conclude(scheduler, vm, task, outcome, true);
        }
        Exit::Cancelled => conclude(scheduler, vm, task, Settled::Cancelled, true),
    }
}

fn adopt_result(scheduler: &Scheduler, vm: &mut Vm, task: TaskRef, result: Future) {
    let chain = std::iter::successors(Some(result), |future| future.0.task.get()?.adopted());
    // Each link of a loop would be among the adopters too, so the shorter of the two bounds the walk.
    if chain.zip(adopters(task.future)).any(|(future, _)| future == task.future) {
        let error = error_of(vm, Standard::FutureResolutionCycle, "the task answered a Future that waits for its own");
        task.future.extras().escape = Some(Box::new(Escape::bare(Ok(error))));
        return conclude(scheduler, vm, task, Settled::Failed(error), false);
    }
    if result.want(vm).is_some() {
        return take_outcome(scheduler, vm, task, result);
    }
    if task.is_asked_to_cancel() {
        return inherit(scheduler, vm, task, None);
    }
    wait(scheduler, vm, task, result);
}

/// `first`, and every Future that will take its outcome, directly or not.
fn adopters(first: Future) -> impl Iterator<Item = Future> {
    let mut unvisited = Vec::new();
    std::iter::successors(Some(first), move |&future| {
        future.each_task(|task| unvisited.extend((task.adopted() == Some(future)).then_some(task.future)));
        unvisited.pop()
    })
}

/// Decides the outcome, which is settled once the children are.
fn conclude(scheduler: &Scheduler, vm: &mut Vm, task: TaskRef, outcome: Settled, cancels_children: bool) {
    task.phase.set(Phase::Lingering);
    task.future.decide(vm, outcome);
    // The report does not wait for the children, which may never end.
    if matches!(outcome, Settled::Failed(_)) && !task.future.0.is_observed.get() {
        super::reports::watch(scheduler, vm, task.future);
    }
    // A handler that was running when its Actor was stopped still replies.
    task.is_outcome_final.set(task.class == Class::Handler && vm.is_stopping());
    if cancels_children || task.cancellation.get() == Cancellation::Delivered && vm.is_stopping() {
        cancel(scheduler, vm, task.family.children());
    }
    settle_if_childless(scheduler, vm, task);
}

pub(super) fn settle_if_childless(scheduler: &Scheduler, vm: &mut Vm, task: TaskRef) {
    if task.phase.get() == Phase::Lingering && task.family.is_childless() && !task.future.is_settled() {
        task.future.settle_in(scheduler, vm, task.future.decided());
    }
}

/// Asks each of `futures` to cancel.
pub(super) fn cancel(scheduler: &Scheduler, vm: &mut Vm, futures: Vec<Future>) {
    ask_to_cancel(scheduler, vm, futures, false);
}

/// Asks each of `futures` to cancel, and everything that they own.
pub(super) fn cancel_trees(scheduler: &Scheduler, vm: &mut Vm, futures: Vec<Future>) {
    ask_to_cancel(scheduler, vm, futures, true);
}

fn ask_to_cancel(scheduler: &Scheduler, vm: &mut Vm, mut futures: Vec<Future>, is_deep: bool) {
    while let Some(future) = futures.pop() {
        if future.is_settled() {
            continue;
        }
        let Some(task) = future.0.task.get().filter(|task| task.phase.get() != Phase::Operation) else {
            future.cancel_operation(vm);
            continue;
        };
        if is_deep || task.phase.get() == Phase::Lingering {
            futures.extend(task.family.children());
        }
        if task.phase.get() == Phase::Lingering {
            if matches!(future.decided(), Settled::Resolved(_)) && !task.is_outcome_final.get() {
                future.decide(vm, Settled::Cancelled);
            }
        } else if task.cancellation.get() == Cancellation::None {
            task.cancellation.set(Cancellation::Requested);
            task.is_plain.set(false);
            if task.is_blocked() {
                task.give_up_waiting(scheduler);
                scheduler.enqueue(task);
            } else if task.phase.get() == Phase::Running {
                vm.forbid_yield();
            }
        }
    }
}

/// Ends a task that is not running, without its cleanups.
pub fn abandon(vm: &mut Vm, future: Future) {
    let scheduler = Scheduler::of(vm);
    let Some(task) = future.0.task.get().filter(|task| task.with_fiber(|_| ()).is_some()) else { return };
    if task.is_blocked() {
        task.give_up_waiting(&scheduler);
    } else {
        scheduler.dequeue(task);
    }
    end_script(&scheduler, vm, task);
    conclude(&scheduler, vm, task, Settled::Cancelled, true);
}
