//! Running scripts: evaluation, and what every entry does before and after.

use std::path::Path;
use std::sync::Arc;

use super::{Engine, OnError};
use crate::compile::{Author, Unit};
use crate::convert::{FromScript, Value};
use crate::diagnostics::{Error, ErrorKind};
use crate::syntax::Source;
use crate::vm::{Escape, ModuleRef, Note, Outcome, Problem, Vm};
use crate::{Result, actors, domains, heap, modules, tasks};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Status {
    Idle,
    /// The host can see this only after a panic has unwound through the interpreter, leaving its frames behind.
    Running,
    Stopped,
}

type RunBody = fn(&mut Engine, heap::Value) -> Result<heap::Value>;
type RunTask = fn(&mut Vm, heap::Value) -> Result<heap::Value, Escape>;

impl Engine {
    /// Runs `text` in a fresh context, and answers its last value.
    ///
    /// Names from earlier evaluations are not in scope. Only the first that parses is given `process` and the
    /// other capabilities.
    pub fn eval(&mut self, text: impl AsRef<str>) -> Result<Value> {
        self.eval_as(text)
    }

    /// As [`Engine::eval`], with the value read as a `T`.
    pub fn eval_as<'a, T: FromScript<'a>>(&'a mut self, text: impl AsRef<str>) -> Result<T> {
        self.eval_named("<eval>", text)
    }

    /// As [`Engine::eval_as`], for text that diagnostics call `name`.
    pub fn eval_named<'a, T: FromScript<'a>>(&'a mut self, name: &str, text: impl AsRef<str>) -> Result<T> {
        let value = self.run_text(name, text.as_ref(), Engine::evaluate)?;
        self.receive(value, "the result")
    }

    /// Runs `text` as a whole program, as [`Engine::run_file`] does. Diagnostics call it `name`.
    pub fn run_source(&mut self, name: &str, text: impl AsRef<str>) -> Result<Value> {
        let value = self.run_text(name, text.as_ref(), Engine::run_program)?;
        Ok(Value::new(&mut *self.vm, value))
    }

    /// Compiles all that `text` could ever need and runs none of it, to test the engine itself. Answers how many
    /// versions of functions that made.
    #[doc(hidden)]
    pub fn compile_all(&mut self, text: &str) -> Result<usize> {
        self.vm.safepoint();
        Ok(self.vm.compile_all(parse(Source::new("<eval>", text))?))
    }

    pub(super) fn evaluate(&mut self, body: heap::Value) -> Result<heap::Value> {
        self.vm.watch_closely();
        self.enter(|vm| vm.call(body, 0))
    }

    fn run_program(&mut self, body: heap::Value) -> Result<heap::Value> {
        self.run_in_real_time(body, tasks::run_program)
    }

    pub(super) fn run_in_real_time(&mut self, body: heap::Value, run: RunTask) -> Result<heap::Value> {
        let _awaits_edits = self.expect_edits();
        self.drive(|vm| run(vm, body).or_else(|escape| actors::excuse_stop(vm, escape)))
    }

    /// Calls `function` with no arguments as a whole program, as [`Engine::run_file`] runs a top level.
    pub fn run_function(&mut self, function: impl AsRef<Value>) -> Result<Value> {
        self.prepare_entry()?;
        let function = self.open(function, "the function")?;
        let value = self.run_program(function)?;
        Ok(Value::new(&mut *self.vm, value))
    }

    fn run_text(&mut self, name: &str, text: &str, run: RunBody) -> Result<heap::Value> {
        self.prepare_entry()?;
        let module = self.vm.new_module(parse(Source::new(name, text))?, false, None);
        self.run_module(module, run)
    }

    /// Runs a file as a whole program, and answers its last value.
    ///
    /// The top level is a task. This returns once it and the tasks that it owns have ended, and meanwhile real time
    /// drives `std:time` at 60 frames a second.
    ///
    /// Its directory is the root of its relative imports, which cannot leave that directory. With assets, they are
    /// the root, and it must be one of them. Each call reads and runs the file again; the files that it imports run
    /// once.
    pub fn run_file(&mut self, path: impl AsRef<Path>) -> Result<Value> {
        let (key, module) = self.open_entry(path.as_ref())?;
        let outcome = self.run_module(module, Engine::run_program);
        let value = outcome.inspect_err(|_| _ = modules::live::forget(&mut self.vm, &key))?;
        Ok(Value::new(&mut *self.vm, value))
    }

    /// Runs a file as a service: its `binding` is called, and answers the behaviour of the root Actor.
    ///
    /// This returns once that Actor has stopped or failed, or nothing is left that could send to it. The engine's
    /// Process has ended by then. Time and imports are as for [`Engine::run_file`].
    pub fn serve_file(&mut self, path: impl AsRef<Path>, binding: &str) -> Result<()> {
        let (_, module) = self.open_entry(path.as_ref())?;
        self.bootstrap(module);
        let _awaits_edits = self.expect_edits();
        self.status = Status::Running;
        let outcome = actors::serve(&mut self.vm, module, binding);
        self.end_process();
        outcome
    }

    /// Answers the file's key too.
    fn open_entry(&mut self, path: &Path) -> Result<(String, ModuleRef)> {
        self.prepare_entry()?;
        let unreadable = |error| Error::new(ErrorKind::Io, format!("cannot read {}: {error}", path.display()));
        let (key, parsed) = modules::read_entry(&mut self.vm, path).map_err(unreadable)?;
        let module = modules::entry_module(&mut self.vm, &key, parsed.map_err(|errors| Error::from_syntax(*errors))?);
        Ok((key, module))
    }

    /// Gives the first module its capabilities.
    fn bootstrap(&mut self, module: ModuleRef) {
        if let Some(grants) = self.grants.take() {
            grants.bestow(&mut self.vm, module.context);
        }
    }

    pub(super) fn run_module(&mut self, module: ModuleRef, run: RunBody) -> Result<heap::Value> {
        self.bootstrap(module);
        let context = self.vm.heap.root(module.context.value());
        let body = self.vm.module_body(module);
        self.vm.clear_stack();
        let value = run(self, body)?;
        self.bindings = Some(context).filter(|_| self.status != Status::Stopped);
        Ok(value)
    }

    /// The first step of every entry.
    #[inline(always)]
    pub(super) fn prepare_entry(&mut self) -> Result<()> {
        self.check_idle()?;
        if self.vm.has_signals() {
            self.heed_signals()?;
        }
        self.vm.begin_turn();
        self.vm.safepoint();
        Ok(())
    }

    #[cold]
    fn heed_signals(&mut self) -> Result<()> {
        self.vm.dismiss_interrupt();
        if self.vm.is_stopping() {
            return Err(self.wait_or_fail(Ok(heap::Value::NULL)).err().unwrap_or_else(|| self.refusal()));
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn check_idle(&self) -> Result<()> {
        if self.status == Status::Idle { Ok(()) } else { Err(self.refusal()) }
    }

    #[cold]
    fn refusal(&self) -> Error {
        let message = match self.status {
            Status::Stopped if actors::has_stopped(&self.vm) => "this engine's root Actor has ended",
            Status::Idle => "this engine's root Actor has been stopped, and only `tick` can still run its cleanups",
            Status::Stopped => {
                "an earlier error stopped this engine; to go on after errors, build it with \
                 `.on_error(OnError::Continue)`"
            }
            _ => "a panic interrupted this engine while it was running a script",
        };
        Error::new(ErrorKind::Stopped, message)
    }

    /// Runs a script, after [`Engine::prepare_entry`]. The answer is good until the next safepoint.
    #[inline(always)]
    pub(super) fn enter(&mut self, run: impl FnOnce(&mut Vm) -> Outcome) -> Result<heap::Value> {
        self.status = Status::Running;
        let outcome = run(&mut self.vm);
        self.status = Status::Idle;
        match outcome {
            Ok(value) if !self.vm.is_stopping() => Ok(value),
            _ => self.wait_or_fail(outcome),
        }
    }

    #[cold]
    #[inline(never)]
    fn wait_or_fail(&mut self, outcome: Outcome) -> Result<heap::Value> {
        self.drive(|vm| {
            let ending = outcome.or_else(|raised| tasks::finish_entry(vm, raised));
            tasks::heed_stop(vm, ending)
        })
    }

    /// Runs the scheduler, after [`Engine::prepare_entry`].
    pub(super) fn drive<T>(&mut self, run: impl FnOnce(&mut Vm) -> Result<T, Escape>) -> Result<T> {
        self.status = Status::Running;
        let outcome = run(&mut self.vm);
        self.status = Status::Idle;
        if actors::has_stopped(&self.vm) {
            self.end_process();
        }
        outcome.map_err(|escape| self.escaped(escape))
    }

    fn end_process(&mut self) {
        self.status = Status::Stopped;
        self.bindings = None;
        domains::close(&self.vm);
        crate::io::revoke(&self.vm);
        crate::foreign::close(&self.vm);
    }

    #[cold]
    fn escaped(&mut self, escape: Escape) -> Error {
        if self.on_error == OnError::Stop && !found_no_method(&escape) {
            self.end_process();
        }
        Error::from_escape(&mut self.vm, escape)
    }
}

/// Whether the host sent a selector that the receiver lacks, so that no script ran at all.
fn found_no_method(escape: &Escape) -> bool {
    let note = escape.cause.ok().and_then(Note::of);
    escape.trace.inner.is_empty()
        && note.is_some_and(|note| matches!(note.problem, Problem::NoSlot { .. } | Problem::NotAMethod { .. }))
}

pub(super) fn parse(source: Source) -> Result<Arc<Unit>> {
    Unit::new(source, Author::User).map(Arc::new).map_err(|errors| Error::from_syntax(*errors))
}
