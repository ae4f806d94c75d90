//! What a reload needs of a domain while none of its tasks is running.

use super::future::Future;
use super::ownership;
use super::scheduler::Scheduler;
use super::task::{self, Options, Task};
use crate::heap::Value;
use crate::vm::{Escape, Fiber, Outcome, Resume, Vm};

/// Cleanups that keep waiting are given up after this many.
const MOST_CANCELLATIONS: usize = 64;

/// Why a call that may not wait has no value.
pub enum Unfinished {
    Escaped(Escape),
    Waited,
}

/// Visits the stack of every task that has one.
pub fn for_each_fiber(vm: &mut Vm, mut visit: impl FnMut(&mut Vm, &Fiber)) {
    let Some(scheduler) = Scheduler::existing(vm) else { return };
    for task in ownership::all_tasks(&scheduler) {
        task.with_fiber(|fiber| visit(vm, fiber));
    }
}

/// Runs `callee()`. If it waits, it is cancelled there, so that its cleanups run.
pub fn call_without_waiting(vm: &mut Vm, callee: Value) -> Result<Value, Unfinished> {
    let outcome = call(vm, callee);
    let Some(mut fiber) = vm.take_suspended_entry() else {
        return outcome.map_err(|raised| Unfinished::Escaped(vm.take_escape(raised)));
    };
    (0..MOST_CANCELLATIONS).find_map(|_| vm.resume(&mut fiber, Resume::Cancel));
    Scheduler::of(vm).entry_awaits.take();
    vm.discard(fiber);
    Err(Unfinished::Waited)
}

/// Runs `callee()`. If it waits, it goes on as a task of the root scope.
pub fn start_now(vm: &mut Vm, callee: Value) -> Result<(), Escape> {
    let outcome = call(vm, callee);
    let Some(fiber) = vm.take_suspended_entry() else {
        return outcome.map(drop).map_err(|raised| vm.take_escape(raised));
    };
    let (scheduler, future) = (Scheduler::of(vm), Future::pending(vm));
    let task = Task::start(&scheduler, vm, future, Some(fiber), Options::DETACHED);
    task::wait(&scheduler, vm, task, scheduler.entry_awaits.take().expect("only `value` suspends"));
    Ok(())
}

fn call(vm: &mut Vm, callee: Value) -> Outcome {
    vm.begin_turn();
    vm.forget_unwinding();
    vm.call(callee, 0)
}
