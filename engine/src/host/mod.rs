//! What a Rust program sees: the [`Engine`].
//!
//! Every operation that can allocate starts with a safepoint, before it opens a
//! handle or converts an argument. From there until a script starts, and again
//! from its end until the result is converted, nothing is collected.

mod assets;
mod bindings;
mod builder;
pub mod builtins;
mod calls;
mod entries;
mod grants;
mod interactive;
mod interrupter;
mod objects;
mod output;
mod profiler;
mod providers;
mod tasks;

use std::fmt;
use std::time::Duration;

pub use self::bindings::Bindings;
pub use self::builder::{Builder, OnError};
use self::entries::Status;
pub use self::interrupter::Interrupter;
pub use self::profiler::Profiler;
pub use self::tasks::Task;
use crate::Result;
use crate::convert::{self, FromScript, Incoming, IntoScript, Value};
use crate::heap::{self, Root};
use crate::vm::Vm;

/// One heap, and the scripts that run in it.
///
/// An engine has no authority but what its host gives it, and shares nothing that can change with other engines.
/// It can move between threads.
pub struct Engine {
    vm: Box<Vm>,
    status: Status,
    on_error: OnError,
    /// Until the first entry takes them.
    grants: Option<crate::io::Grants>,
    /// The context of the last evaluation that completed.
    bindings: Option<Root>,
    /// The module of the last interactive input.
    last_input: Option<Root>,
    /// Once there are any, or a reload.
    assets: Option<Box<assets::Assets>>,
    /// Set only as the engine is dropped. It comes after `vm`, whose operations the threads are waiting on.
    io_threads: Option<crate::io::Joining>,
}

impl Engine {
    /// An engine with every option at its default.
    pub fn new() -> Engine {
        Builder::default().assemble()
    }

    /// Starts choosing an engine's options.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// Reads a handle as a `T`.
    pub fn convert<'a, T: FromScript<'a>>(&'a mut self, value: impl AsRef<Value>) -> Result<T> {
        self.vm.safepoint();
        let value = self.open(value, "the value")?;
        self.receive(value, "the value")
    }

    /// Converts `value` once, for a handle that can be passed any number of times.
    pub fn new_value(&mut self, value: impl IntoScript) -> Result<Value> {
        self.vm.safepoint();
        let value = convert::to_heap(&mut *self.vm, value).map_err(|error| error.report("the value"))?;
        Ok(Value::new(&mut *self.vm, value))
    }

    /// The bytes that count against [`Builder::max_memory`], with any garbage that has not been found yet.
    pub fn memory_used(&self) -> usize {
        self.vm.heap.total_used()
    }

    /// Collects garbage for up to `duration`, so that less is left to do while scripts run.
    /// Answers whether a whole collection was completed.
    pub fn collect_for(&mut self, duration: Duration) -> bool {
        self.vm.collect_for(duration)
    }

    /// The value behind a handle. `subject` names it in an error.
    #[inline(always)]
    fn open(&self, handle: impl AsRef<Value>, subject: &str) -> Result<heap::Value> {
        handle.as_ref().open(&*self.vm).map_err(|error| error.report(subject))
    }

    /// Converts one of this engine's values for the host.
    #[inline(always)]
    fn receive<'a, T: FromScript<'a>>(&'a mut self, value: heap::Value, subject: impl fmt::Display) -> Result<T> {
        let copied = Default::default();
        // SAFETY: the engine is borrowed for all of `'a`, so nothing can make it collect.
        T::from_script(unsafe { Incoming::new(&mut *self.vm, value, &copied) }).map_err(|error| error.report(subject))
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        if self.status != Status::Running {
            crate::tasks::report_unobserved(&mut self.vm);
        }
        crate::domains::close(&self.vm);
        self.io_threads = crate::io::Joining::of(&self.vm);
    }
}

impl Default for Engine {
    fn default() -> Engine {
        Engine::new()
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Engine");
        fields.field("status", &self.status).field("memory_used", &self.memory_used()).finish_non_exhaustive()
    }
}
