//! `std:tasks`: races, Futures that are settled by hand, and tasks that end together.

use std::cell::{Cell, RefCell};

use super::Library;
use crate::builtins::arguments;
use crate::heap::{Boxed, Gc, Marker, Trace, Value};
use crate::tasks::{self, Future, Options, Origin, Settled};
use crate::vm::{Args, Native, Outcome, Standard, Vm};

pub static LIBRARY: Library = Library::of(&[
    Native::between("first", 1, u32::MAX, first),
    Native::exact("Promise", 0, new_promise),
    Native::exact("Scope", 0, |vm, _| Ok(opaque(vm, Standard::Scope, Scope::default()))),
]);

pub const PROMISE_METHODS: &[Native] = &[
    Native::exact("future", 0, promised_future),
    Native::exact("resolve", 1, resolve),
    Native::exact("fail", 1, fail),
];

pub const SCOPE_METHODS: &[Native] = &[Native::exact("start", 1, start), Native::exact("cancel", 0, cancel)];

fn opaque(vm: &mut Vm, prototype: Standard, state: impl Trace) -> Value {
    let state = vm.heap.boxed(state);
    vm.heap.noted_object(vm.realm.shape(prototype), state.raw())
}

fn this<T: Trace>(vm: &mut Vm, args: Args<'_>, expected: &str) -> Outcome<Gc<Boxed<T>>> {
    arguments::receiver(vm, args, expected, |this| this.as_object()?.note()?.downcast())
}

fn first(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let sources = Future::arguments(vm, args)?;
    Ok(tasks::first(vm, &sources).value())
}

struct Promise {
    /// Never shown to a script, so cancelling one of the Promise's Futures cancels no other.
    outcome: Future,
    is_decided: Cell<bool>,
}

impl Trace for Promise {
    fn trace(&self, marker: &mut Marker) {
        self.outcome.trace(marker);
    }
}

fn new_promise(vm: &mut Vm, _: Args<'_>) -> Outcome {
    let promise = Promise { outcome: Future::pending(vm).comes_from(Origin::Script), is_decided: Cell::new(false) };
    Ok(opaque(vm, Standard::Promise, promise))
}

fn promised_future(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let promise = this::<Promise>(vm, args, "a Promise")?;
    Ok(tasks::first(vm, &[promise.outcome]).value())
}

/// Answers whether this was the first decision, which is the one that counts.
fn decide(vm: &mut Vm, args: Args<'_>, settle: impl FnOnce(&mut Vm, Future)) -> Outcome {
    let promise = this::<Promise>(vm, args, "a Promise")?;
    let is_first = !promise.is_decided.replace(true);
    if is_first {
        settle(vm, promise.outcome);
    }
    Ok(Value::bool(is_first))
}

fn resolve(vm: &mut Vm, args: Args<'_>) -> Outcome {
    decide(vm, args, |vm, outcome| match Future::of(args.get(0)) {
        Some(source) => tasks::relay(vm, source, outcome),
        None => outcome.settle(vm, Settled::Resolved(args.get(0))),
    })
}

fn fail(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (realm, error) = (vm.realm, vm.realm.object(Standard::Error).value());
    let error = arguments::argument(vm, args, 0, "an Error", |value| realm.descends(value, error).then_some(value))?;
    decide(vm, args, |vm, outcome| outcome.settle(vm, Settled::Failed(error)))
}

#[derive(Default)]
struct Scope {
    tasks: RefCell<Vec<Future>>,
    is_cancelled: Cell<bool>,
}

impl Trace for Scope {
    fn trace(&self, marker: &mut Marker) {
        self.tasks.borrow().iter().for_each(|task| task.trace(marker));
    }

    fn owned_bytes(&self) -> usize {
        self.tasks.borrow().capacity() * size_of::<Future>()
    }
}

fn start(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (scope, body) = (this::<Scope>(vm, args, "a Scope")?, arguments::closure(vm, args, 0)?);
    let task = tasks::spawn(vm, body, None, &[], Options::DETACHED);
    if scope.is_cancelled.get() {
        task.cancel(vm);
        return Ok(task.value());
    }
    // No barrier is needed: a script can reach nothing through this list.
    let tasks = &mut *scope.tasks.borrow_mut();
    if tasks.len() == tasks.capacity() {
        tasks.retain(|task| !task.is_settled());
        tasks.reserve(tasks.len());
    }
    tasks.push(task);
    Ok(task.value())
}

fn cancel(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let scope = this::<Scope>(vm, args, "a Scope")?;
    scope.is_cancelled.set(true);
    scope.tasks.take().into_iter().for_each(|task| task.cancel(vm));
    Ok(args.this())
}
