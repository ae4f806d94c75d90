//! `process`: the arguments, environment and standard streams that the host supplied, and nothing more.

mod environment;
mod input;
mod output;

use std::ffi::OsString;
use std::sync::Arc;

pub use self::environment::Variables;
pub use self::input::Input;
pub use self::output::Output;
use super::opaque::{Opaque, freeze};
use crate::heap::Trace;
use crate::vm::{Args, Native, Outcome, RealmBuilder, Standard, Vm};

const METHODS: &[Native] = &[
    Native::exact("args", 0, args),
    Native::exact("environment", 0, |vm, args| Process::receiver(vm, args)?.environment.view(vm)),
    Native::exact("stdin", 0, |vm, args| stream(vm, args, |process| &process.stdin)),
    Native::exact("stdout", 0, |vm, args| stream(vm, args, |process| &process.stdout)),
    Native::exact("stderr", 0, |vm, args| stream(vm, args, |process| &process.stderr)),
    Native::exact("stdinEncoding", 0, |vm, args| encoding(vm, args, |process| &process.stdin)),
    Native::exact("stdoutEncoding", 0, |vm, args| encoding(vm, args, |process| &process.stdout)),
    Native::exact("stderrEncoding", 0, |vm, args| encoding(vm, args, |process| &process.stderr)),
];

pub fn install(realm: &mut RealmBuilder) {
    realm.methods(Standard::Process, METHODS);
    realm.methods(Standard::Environment, environment::METHODS);
    realm.methods(Standard::InputStream, input::METHODS);
    realm.methods(Standard::OutputStream, output::METHODS);
}

/// A clone is a proxy: it has the same content, and shares each stream's queue.
#[derive(Clone, Default)]
pub struct Process {
    /// Without the program's name.
    pub args: Option<Arc<[OsString]>>,
    pub environment: Variables,
    pub stdin: Option<Input>,
    pub stdout: Option<Output>,
    pub stderr: Option<Output>,
}

impl Trace for Process {}

impl Opaque for Process {
    const PROTOTYPE: Standard = Standard::Process;
    const DESCRIPTION: &'static str = "`process`";
}

fn args(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let process = Process::receiver(vm, args)?;
    let mut strings = Vec::new();
    for (index, argument) in process.args.as_deref().unwrap_or_default().iter().enumerate() {
        strings.push(environment::decode(vm, argument, || format!("argument {} of the program", index + 1))?);
    }
    let array = vm.array_of(strings.into_iter())?;
    Ok(freeze(vm, array))
}

fn supplied<T: Clone>(vm: &mut Vm, args: Args<'_>, pick: fn(&Process) -> &Option<T>) -> Outcome<T> {
    let process = Process::receiver(vm, args)?;
    pick(&process).clone().ok_or_else(|| {
        let name = args.name().trim_end_matches("Encoding");
        let help = format!("a host supplies it with `Engine::builder().{name}(...)`");
        vm.fail_with_help(format!("this process has no `{name}`"), help)
    })
}

fn stream<T: Opaque + Clone>(vm: &mut Vm, args: Args<'_>, pick: fn(&Process) -> &Option<T>) -> Outcome {
    Ok(supplied(vm, args, pick)?.into_object(vm))
}

fn encoding<T: Clone>(vm: &mut Vm, args: Args<'_>, pick: fn(&Process) -> &Option<T>) -> Outcome {
    supplied(vm, args, pick)?;
    let name = vm.heap.intern("UTF8");
    vm.get_member(vm.realm.object(Standard::Encoding).value(), name)
}
