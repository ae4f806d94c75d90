//! The one thread that compiles for every engine of the process. It ends with the last engine that has used it.

use std::cmp::Reverse;
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError, Weak};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use cranelift_codegen::Context;

use super::MachineCode;
use crate::vm::jit::graph::Graph;

pub struct Job {
    /// The smallest go first, since they soonest give something back.
    size: usize,
    graph: Mutex<Graph>,
    /// The code and how long it took, or why there is none.
    pub outcome: OnceLock<Result<(MachineCode, Duration), String>>,
}

impl Job {
    pub fn new(graph: Graph, is_urgent: bool) -> Arc<Job> {
        Arc::new(Job {
            size: if is_urgent { graph.insts.len() } else { usize::MAX },
            graph: Mutex::new(graph),
            outcome: OnceLock::new(),
        })
    }

    pub fn run_here(&self) {
        stacker::maybe_grow(512 * 1024, 4 << 20, || self.run(&mut Context::new()));
    }

    fn run(&self, context: &mut Context) {
        let (graph, started) =
            (std::mem::take(&mut *self.graph.lock().unwrap_or_else(PoisonError::into_inner)), Instant::now());
        let compiled = panic::catch_unwind(AssertUnwindSafe(|| super::compile(graph, context)));
        let compiled = compiled.unwrap_or_else(|_| Err("the compiler panicked".into()));
        _ = self.outcome.set(compiled.map(|code| (code, started.elapsed())));
    }
}

pub struct Worker {
    /// A job that its engine has dropped is skipped.
    jobs: Option<Sender<(usize, Weak<Job>)>>,
    thread: Option<JoinHandle<()>>,
}

impl Worker {
    /// Nothing, if no thread can be started.
    pub fn shared() -> Option<Arc<Worker>> {
        static RUNNING: Mutex<Weak<Worker>> = Mutex::new(Weak::new());
        let mut running = RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
        running.upgrade().or_else(|| Worker::start().map(Arc::new).inspect(|worker| *running = Arc::downgrade(worker)))
    }

    fn start() -> Option<Worker> {
        let (jobs, queue) = mpsc::channel();
        let (has_started, start) = mpsc::channel::<()>();
        let work = move || {
            drop(has_started);
            LazyLock::force(&super::TARGET);
            let mut context = Context::new();
            let mut waiting: Vec<(usize, Weak<Job>)> = Vec::new();
            loop {
                waiting.extend(queue.try_iter());
                waiting.sort_by_key(|&(size, _)| Reverse(size));
                let Some((_, job)) = waiting.pop().or_else(|| queue.recv().ok()) else { return };
                job.upgrade().inspect(|job| job.run(&mut context));
            }
        };
        let thread = thread::Builder::new().name("protos-jit".into()).stack_size(8 << 20).spawn(work).ok()?;
        // A new thread may be queued behind its maker for milliseconds. Waiting lets the system part the two.
        _ = start.recv();
        Some(Worker { jobs: Some(jobs), thread: Some(thread) })
    }

    pub fn submit(&self, job: &Arc<Job>) {
        self.jobs.iter().for_each(|jobs| _ = jobs.send((job.size, Arc::downgrade(job))));
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.jobs = None;
        self.thread.take().map(JoinHandle::join);
    }
}
