//! The profiler, and the thread that is its clock.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::Engine;
use crate::Result;
use crate::diagnostics::{Error, ErrorKind, Profile};
use crate::vm::Recorder;

const PERIOD: Duration = Duration::from_millis(1);

/// Samples the scripts of the engines that are [given it](Engine::profile), about a thousand times a second.
///
/// They run in the interpreter meanwhile. Dropping it gives them their speed back.
///
/// ```
/// let (mut engine, profiler) = (protos::Engine::new(), protos::Profiler::start()?);
/// engine.profile(&profiler)?;
/// engine.eval("count: () => for(i, 0, 100_000) {}; count()")?;
/// println!("{}", profiler.report());
/// # Ok::<(), protos::Error>(())
/// ```
pub struct Profiler {
    recorder: Arc<Recorder>,
    /// Dropping the sender ends the thread.
    clock: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Profiler {
    /// Makes a profiler with no samples.
    ///
    /// # Errors
    /// If its thread cannot be started.
    pub fn start() -> Result<Profiler> {
        let (recorder, (sender, stop), started) = (Arc::<Recorder>::default(), mpsc::channel(), Instant::now());
        let shared = recorder.clone();
        let tick = move || {
            while stop.recv_timeout(PERIOD) == Err(RecvTimeoutError::Timeout) {
                shared.clock.store(started.elapsed().as_micros() as u64, Relaxed);
            }
            shared.clock.store(Recorder::STOPPED, Relaxed);
        };
        let thread = thread::Builder::new().name("protos-profiler".into()).spawn(tick);
        let thread = thread.map_err(|error| Error::new(ErrorKind::Io, format!("cannot start a profiler: {error}")))?;
        Ok(Profiler { recorder, clock: Some((sender, thread)) })
    }

    /// All that has been sampled so far. Any thread may ask, even while scripts run.
    pub fn report(&self) -> Profile {
        Profile::of(&self.recorder.samples())
    }
}

impl Drop for Profiler {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.clock.take() {
            drop(sender);
            _ = thread.join();
        }
    }
}

impl fmt::Debug for Profiler {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Profiler").finish_non_exhaustive()
    }
}

impl Engine {
    /// Has `profiler` sample this engine until it is dropped, with the Actors and parallel jobs that it starts
    /// meanwhile. It replaces any other.
    ///
    /// # Errors
    /// If the engine has stopped.
    pub fn profile(&mut self, profiler: &Profiler) -> Result<()> {
        self.check_idle()?;
        self.vm.record_into(Some(profiler.recorder.clone()));
        Ok(())
    }
}
