//! `print`, and where it writes.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, PoisonError};

use crate::diagnostics::display::{self, Notes};
use crate::heap::{Trace, Value};
use crate::transfer;
use crate::vm::{Args, Limit, Native, Outcome, Problem, Standard, Vm};

pub const FUNCTIONS: &[Native] = &[Native::exact("print", 1, print)];

/// The host's writer, which all its Actors share. With none, `print` goes to standard output.
#[derive(Clone, Default)]
pub struct Output(pub Option<Arc<Mutex<Box<dyn Write + Send>>>>);

impl Trace for Output {}

/// Called before the engine sleeps, so that a buffered writer shows what has been printed. Its error will recur.
pub fn flush(vm: &mut Vm) {
    // Whoever holds the lock may be blocked, and flushes before it sleeps in turn.
    vm.extension::<Output>().0.iter().flat_map(|writer| writer.try_lock()).for_each(|mut writer| _ = writer.flush());
}

fn print(vm: &mut Vm, args: Args<'_>) -> Outcome {
    // A job cannot name it, but can be given it.
    transfer::forbid_in_parallel_work(vm, "print")?;
    let mut line = String::new();
    display::write(vm, &mut line, args.get(0), Notes::Shown)?;
    line.push('\n');
    let written = match &vm.extension::<Output>().0 {
        Some(writer) => writer.lock().unwrap_or_else(PoisonError::into_inner).write_all(line.as_bytes()),
        None => io::stdout().write_all(line.as_bytes()),
    };
    match written {
        Ok(()) => Ok(Value::NULL),
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(vm.exceed(Limit::OutputClosed)),
        Err(error) => Err(vm.raise(Standard::IOError, Problem::text(format!("cannot print: {error}")))),
    }
}
