//! `std:time`: script time, which the host's `tick` moves.

use super::Library;
use crate::builtins::arguments;
use crate::heap::{Marker, Trace, Value};
use crate::tasks::{self, Future, Observer, Settled, time};
use crate::vm::{Args, Native, Outcome, Problem, Standard, Vm};

pub static LIBRARY: Library = Library {
    fill: |vm, module| vm.define(module, "TimedOut", vm.realm.object(Standard::TimedOut).value()),
    ..Library::of(&[
        Native::exact("now", 0, |vm, _| Ok(Value::float(time::now(vm)))).pure(),
        Native::exact("nextFrame", 0, time::next_frame),
        Native::exact("after", 1, |vm, args| Ok(timer(vm, args, 0)?.value())),
        Native::exact("timeout", 2, timeout),
    ])
};

fn timer(vm: &mut Vm, args: Args<'_>, index: usize) -> Outcome<Future> {
    let real = |value: Value| value.with_number(|number| number.to_float().ok()).flatten();
    let seconds = arguments::argument(vm, args, index, "a number of seconds", real)?;
    if seconds.is_nan() {
        return Err(vm.fail(format!("`{}` needs a number of seconds, not NaN", args.name())));
    }
    Ok(time::after(vm, seconds.max(0.0)))
}

/// Fails its Future when a timer is due.
struct Deadline(Future);

impl Trace for Deadline {
    fn trace(&self, marker: &mut Marker) {
        self.0.trace(marker);
    }
}

impl Observer for Deadline {
    fn settled(self: Box<Self>, vm: &mut Vm, _: Future, _: Settled) {
        let error = vm.new_error(vm.realm.object(Standard::TimedOut).value(), Problem::text("the time ran out"));
        self.0.settle(vm, Settled::Failed(error));
    }

    fn is_stale(&self) -> bool {
        self.0.is_settled()
    }
}

fn timeout(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (source, timer) = (arguments::argument(vm, args, 0, "a Future", Future::of)?, timer(vm, args, 1)?);
    let result = tasks::first(vm, &[source]);
    result.follow(vm, &[source, timer]);
    timer.observe(vm, Deadline(result));
    Ok(result.value())
}
