//! `process`: what the host tells a program about how it was started.

use std::ffi::OsString;

use crate::heap::{State, Trace, Value};
use crate::vm::{Args, Native, Outcome, Vm};

const METHODS: &[Native] = &[Native::exact("args", 0, args)];

/// The program's arguments, without its name.
#[derive(Default)]
pub struct Arguments(pub Vec<OsString>);

impl Trace for Arguments {}

/// The object that only an engine's first entry is given.
pub fn new(vm: &mut Vm) -> Value {
    let process = vm.plain_object(METHODS.len());
    vm.install(process, METHODS);
    vm.restrict(process, State::Frozen);
    process.value()
}

fn args(vm: &mut Vm, _: Args<'_>) -> Outcome {
    let mut strings = Vec::new();
    for (index, argument) in vm.extension::<Arguments>().0.clone().into_iter().enumerate() {
        let not_unicode = || format!("argument {} of the program is not Unicode: {argument:?}", index + 1);
        let text = argument.to_str().ok_or_else(|| vm.fail(not_unicode()))?;
        strings.push(vm.string(text)?);
    }
    let array = vm.array_of(strings.into_iter())?;
    vm.restrict(array.as_object().expect("an Array is an object"), State::Frozen);
    Ok(array)
}
