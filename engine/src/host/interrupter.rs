//! Getting the host's thread back from another thread.

use std::fmt;
use std::sync::Arc;

use super::Engine;
use crate::vm::{Signal, Signals};

/// Stops the script that an engine is running, from any thread. It may outlive the engine.
#[derive(Clone)]
pub struct Interrupter(Arc<Signals>);

impl Engine {
    /// A handle with which another thread can stop the running script.
    pub fn interrupter(&self) -> Interrupter {
        Interrupter(self.vm.signals().clone())
    }
}

impl Interrupter {
    /// Ends the entry that is running or waiting, as a limit would. In a tick, it ends the task whose turn it is, and
    /// the rest run in the next tick. While the engine is idle it does nothing.
    ///
    /// Actors and jobs on a pool's threads go on.
    pub fn interrupt(&self) {
        self.0.raise(Signal::Interrupt);
    }
}

impl fmt::Debug for Interrupter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Interrupter").finish_non_exhaustive()
    }
}
