//! The threads that run parallel work.
//!
//! A job is a Rust future, and each of its wake-ups is one rayon task. So a job
//! that waits for its children holds no worker, however deeply they nest.
//! Which job a rayon task runs is chosen here, because rayon's own order would
//! let one that keeps waking starve the rest.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, Weak};
use std::{io, thread};

use async_task::{Runnable, ScheduleInfo, Task, WithInfo};
use hashbrown::HashMap;
use rayon_core::{ThreadPool, ThreadPoolBuilder};

use crate::tasks::lock;

pub(super) struct Workers {
    /// Gone once the Process is closing.
    pool: Option<Arc<ThreadPool>>,
    threads: Vec<thread::JoinHandle<()>>,
    /// A waiting job is otherwise held only by its own waker.
    jobs: Arc<Mutex<HashMap<u64, Task<()>>>>,
    started: u64,
    ready: Arc<Mutex<Ready>>,
}

/// The jobs that can run.
#[derive(Default)]
struct Ready {
    /// Those that other jobs started or woke. The newest goes first, so that a tree of jobs is walked depth first.
    nested: VecDeque<Runnable>,
    others: VecDeque<Runnable>,
    taken: usize,
}

impl Ready {
    /// Once in this many, each queue's oldest job goes first.
    const FAIRNESS: usize = 64;

    fn take(&mut self) -> Option<Runnable> {
        self.taken += 1;
        let oldest = match self.taken % Ready::FAIRNESS {
            0 => self.others.pop_front(),
            1 => self.nested.pop_front(),
            _ => None,
        };
        oldest.or_else(|| self.nested.pop_back()).or_else(|| self.others.pop_front())
    }
}

impl Workers {
    pub fn new(count: usize) -> io::Result<Workers> {
        let mut threads = Vec::new();
        let builder = ThreadPoolBuilder::new().num_threads(count).spawn_handler(|worker| {
            let builder = thread::Builder::new().name(format!("protos-worker-{}", worker.index()));
            builder.spawn(|| worker.run()).map(|thread| threads.push(thread))
        });
        let pool = builder.build();
        let mut workers = Workers { pool: None, threads, jobs: Arc::default(), started: 0, ready: Arc::default() };
        workers.pool = Some(Arc::new(pool.map_err(io::Error::other)?));
        Ok(workers)
    }

    pub fn spawn(&mut self, job: impl Future<Output = ()> + Send + 'static) {
        self.started += 1;
        let (number, jobs) = (self.started, self.jobs.clone());
        let pool = self.pool.as_ref().map_or_else(Weak::new, Arc::downgrade);
        let job = async move {
            job.await;
            lock(&jobs).remove(&number).into_iter().for_each(Task::detach);
        };
        let ready = self.ready.clone();
        let schedule = move |runnable: Runnable, info: ScheduleInfo| {
            let Some(pool) = pool.upgrade() else { return };
            match pool.current_thread_index().filter(|_| !info.woken_while_running) {
                Some(_) => lock(&ready).nested.push_back(runnable),
                None => lock(&ready).others.push_back(runnable),
            }
            let ready = ready.clone();
            pool.spawn(move || {
                let next = lock(&ready).take();
                next.map(Runnable::run);
            });
        };
        let (runnable, task) = async_task::spawn(job, WithInfo(schedule));
        lock(&self.jobs).insert(number, task);
        runnable.schedule();
    }
}

/// Starts no more jobs, joins the threads, and then drops the jobs that were waiting.
impl Drop for Workers {
    fn drop(&mut self) {
        self.pool = None;
        let queued = std::mem::take(&mut *lock(&self.ready));
        drop(queued);
        self.threads.drain(..).for_each(|thread| _ = thread.join());
        let waiting = std::mem::take(&mut *lock(&self.jobs));
        drop(waiting);
    }
}
