//! What scripts send to Futures, and `future` on Closures.

use super::future::Future;
use super::scheduler::Scheduler;
use super::task::{self, Options};
use super::{combine, spawn};
use crate::builtins::arguments;
use crate::heap::Value;
use crate::vm::{Args, Native, Outcome, RealmBuilder, Standard, Vm};

const FUTURE_METHODS: &[Native] = &[
    Native::exact("value", 0, value),
    Native::exact("then", 1, then),
    Native::exact("cancel", 0, cancel),
    Native::any("all", all),
];

const OBJECT_METHODS: &[Native] = &[Native::exact("future", 0, future)];

pub fn install(realm: &mut RealmBuilder) {
    realm.methods(Standard::Future, FUTURE_METHODS);
    realm.methods(Standard::Object, OBJECT_METHODS);
}

impl Future {
    /// Every argument, each of which must be a Future.
    pub fn arguments(vm: &mut Vm, args: Args<'_>) -> Outcome<Vec<Future>> {
        (0..args.len()).map(|index| arguments::argument(vm, args, index, "a Future", Future::of)).collect()
    }
}

#[inline]
fn this(vm: &mut Vm, args: Args<'_>) -> Outcome<Future> {
    arguments::receiver(vm, args, "a Future", Future::of)
}

fn future(vm: &mut Vm, args: Args<'_>) -> Outcome {
    arguments::receiver(vm, args, "a Closure", Value::as_closure)?;
    Ok(spawn(vm, args.this(), None, &[], Options::CHILD).value())
}

fn value(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let future = this(vm, args)?;
    match future.want(vm) {
        Some(_) => future.take().into_result(vm).map_err(|error| vm.signal(error)),
        None => Err(task::suspend(&Scheduler::of(vm), vm, args, future)),
    }
}

fn then(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let source = this(vm, args)?;
    arguments::invokable(vm, args, 0)?;
    Ok(task::spawn_after(vm, source, args.get(0)).value())
}

fn cancel(vm: &mut Vm, args: Args<'_>) -> Outcome {
    this(vm, args)?.cancel(vm);
    Ok(args.this())
}

fn all(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let sources = Future::arguments(vm, args)?;
    Ok(combine::all(vm, &sources)?.value())
}
