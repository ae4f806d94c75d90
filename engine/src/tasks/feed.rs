//! Work that a domain takes from outside one piece at a time: an Actor's messages.
//!
//! Most handlers end without waiting or starting anything. So a handler runs
//! on the host's stack, and becomes a task only when it first does either.

use super::future::Future;
use super::scheduler::Scheduler;
use super::task::{self, Class, Options, Task, TaskRef};
use crate::heap::{Name, Value};
use crate::vm::{Escape, Exit, Vm};

pub struct Feed {
    /// Starts the next piece with [`serve`]. Answers `false` if there is none.
    pub run_next: fn(&mut Vm) -> bool,
    /// Called as soon as an error escapes a handler that is a task, whose Future fails only once its children end.
    pub on_failure: fn(&mut Vm, Escape),
}

/// How a handler's first turn ended.
pub enum Served {
    Returned(Value),
    Escaped(Escape),
    /// It became a task.
    Task(Future),
}

/// Has the scheduler take from `feed`, between the turns of its tasks, until that has nothing.
pub fn feed(vm: &mut Vm, feed: &'static Feed) {
    let scheduler = Scheduler::of(vm);
    scheduler.feed.set(Some(feed));
    scheduler.is_fed.set(true);
}

/// Sends `selector` to `receiver` now, as a task of the root scope. Only a [`Feed`] may call it.
#[inline]
pub fn serve(vm: &mut Vm, receiver: Value, selector: Name, args: &[Value]) -> Served {
    let scheduler = Scheduler::of(vm);
    scheduler.is_serving.set(true);
    vm.forget_unwinding();
    let passed = args.iter().enumerate().try_for_each(|(index, &value)| vm.set_argument(index, value));
    let outcome = passed.and_then(|()| vm.send(receiver, selector, args.len()));
    scheduler.is_serving.set(false);
    let Some(task) = scheduler.current.take() else {
        return outcome.map_or_else(|raised| Served::Escaped(vm.take_escape(raised)), Served::Returned);
    };
    if let Some(fiber) = vm.take_suspended_entry() {
        task.put_aside(&scheduler, fiber);
    } else {
        let exit = outcome.map_or_else(|raised| Exit::Escaped(Box::new(vm.take_escape(raised))), Exit::Returned);
        task::finish(&scheduler, vm, task, exit);
    }
    Served::Task(task.future)
}

impl Scheduler {
    /// The task whose turn it is. A handler becomes one here.
    #[inline]
    pub fn running(&self, vm: &mut Vm) -> Option<TaskRef> {
        if self.is_serving.replace(false) {
            let future = Future::pending(vm);
            future.demand(vm);
            let options = Options { class: Class::Handler, adopts: false, ..Options::DETACHED };
            let task = Task::start(self, vm, future, None, options);
            task.phase.set(task::Phase::Running);
            self.current.set(Some(task));
        }
        self.current.get()
    }
}
