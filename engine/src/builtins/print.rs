//! `print`, and where it writes.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

use crate::diagnostics::display::{self, Notes};
use crate::heap::{Trace, Value};
use crate::transfer;
use crate::vm::{Args, Limit, Native, Outcome, Problem, Standard, Vm};

pub const FUNCTIONS: &[Native] = &[Native::exact("print", 1, print)];

/// The host's writer, which all its Actors share. With none, `print` goes to standard output.
#[derive(Clone, Default)]
pub struct Output(pub Option<Arc<Mutex<Box<dyn Write + Send>>>>);

impl Trace for Output {}

/// The pool's threads that are in `print`. Each ends its script as it leaves, if the Process has been closed meanwhile.
#[derive(Clone, Default)]
pub struct Printers(Arc<Mutex<Vec<ThreadId>>>);

impl Trace for Printers {}

impl Printers {
    pub fn includes(&self, thread: ThreadId) -> bool {
        self.lock().contains(&thread)
    }

    fn lock(&self) -> MutexGuard<'_, Vec<ThreadId>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn during<T>(&self, write: impl FnOnce() -> T) -> T {
        let id = thread::current().id();
        self.lock().push(id);
        let written = write();
        self.lock().retain(|&other| other != id);
        written
    }
}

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
    let write = || match vm.existing_extension() {
        Some(Output(Some(writer))) => writer.lock().unwrap_or_else(PoisonError::into_inner).write_all(line.as_bytes()),
        _ => io::stdout().write_all(line.as_bytes()),
    };
    let written = vm.existing_extension::<Printers>().map_or_else(write, |printers| printers.during(write));
    match written {
        _ if vm.is_closing() => Err(vm.exceed(Limit::Closing)),
        Ok(()) => Ok(Value::NULL),
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(vm.exceed(Limit::OutputClosed)),
        Err(error) => Err(vm.raise(Standard::IOError, Problem::text(format!("cannot print: {error}")))),
    }
}
