//! `signal`, `handle` and `fail`.

use super::{arguments, control};
use crate::vm::{Args, Native, Outcome, Standard, Vm};

pub const METHODS: &[Native] = &[Native::exact("signal", 0, signal), Native::exact("handle", 2, handle)];

pub const FUNCTIONS: &[Native] = &[Native::exact("fail", 0, |vm, _| Err(vm.fail("`fail()` was called")))];

fn check_receiver(vm: &mut Vm, args: Args<'_>) -> Outcome<()> {
    let (realm, error) = (vm.realm, vm.realm.object(Standard::Error).value());
    arguments::receiver(vm, args, "`Error` or a descendant", |this| realm.descends(this, error).then_some(()))
}

fn signal(vm: &mut Vm, args: Args<'_>) -> Outcome {
    check_receiver(vm, args)?;
    Err(vm.signal(args.this()))
}

fn handle(vm: &mut Vm, args: Args<'_>) -> Outcome {
    check_receiver(vm, args)?;
    arguments::closure(vm, args, 0)?;
    arguments::closure(vm, args, 1)?;
    vm.forward(args, &control::HANDLE)
}
