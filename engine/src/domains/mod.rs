//! What Actors and parallel jobs have in common: a machine of their own, and a thread to run it on.
//!
//! Nothing here exists until a script first spawns one or the other, and no thread until then either.

mod carriers;
mod promise;
mod workers;

use std::io;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};

use smol::Executor;

use self::carriers::Carriers;
pub use self::promise::Promise;
use self::workers::Workers;
use crate::builtins::print::Printers;
use crate::heap::{Budget, Lease, Trace};
use crate::tasks::{self, Port, lock};
use crate::vm::{Limits, Neighbourhood, Realm, Replacements, Stress, Vm};

/// What a domain takes besides its heap: its machine, its tables and its place in an executor.
pub const DOMAIN_BYTES: usize = 8 << 10;

/// Where an engine may run Actors and parallel work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Threads {
    /// There are no Actors but the root: one that is spawned terminates at once. Parallel work runs as with `Inline`.
    #[default]
    Forbidden,
    /// On the host's thread, in the same order every time, while an entry waits and during a tick.
    Inline,
    /// On up to this many threads for Actors, and this many for parallel work. They start when first needed.
    /// Zero counts as one.
    Pool(usize),
}

impl Trace for Threads {}

/// How many Actors and started jobs a Process may have at once.
#[derive(Clone, Copy)]
pub struct MostDomains(pub usize);

impl Default for MostDomains {
    fn default() -> MostDomains {
        MostDomains(100_000)
    }
}

impl Trace for MostDomains {}

/// What every domain of one engine shares.
pub struct Process {
    pub threads: Threads,
    realm: &'static Realm,
    limits: Limits,
    budget: Arc<Budget>,
    neighbourhood: Neighbourhood,
    most_domains: MostDomains,
    domain_count: AtomicUsize,
    printers: Printers,
    stress: Option<Stress>,
    replacements: Option<Replacements>,
    root: Port,
    /// The root's executor, unless there is a pool.
    inline: Weak<Executor<'static>>,
    /// Gone once the Process has ended.
    pools: Mutex<Option<Pools>>,
}

#[derive(Default)]
struct Pools {
    carriers: Option<Carriers>,
    workers: Option<Workers>,
}

#[derive(Default)]
struct Membership(Option<Arc<Process>>);

impl Trace for Membership {}

/// The machine of an Actor or a job. However it ends, the failures that nobody asked about are reported.
pub struct Domain {
    vm: Box<Vm>,
    process: Arc<Process>,
    is_admitted: bool,
    _lease: Lease,
}

impl Domain {
    /// Says why it may not run, if it is one too many.
    pub fn check_admitted(&self) -> Result<(), String> {
        let MostDomains(most) = self.process.most_domains;
        let refusal = || format!("there are {most} Actors and jobs already, which is the engine's `max_domains`");
        if self.is_admitted { Ok(()) } else { Err(refusal()) }
    }
}

impl Deref for Domain {
    type Target = Vm;

    fn deref(&self) -> &Vm {
        &self.vm
    }
}

impl DerefMut for Domain {
    fn deref_mut(&mut self) -> &mut Vm {
        &mut self.vm
    }
}

impl Drop for Domain {
    fn drop(&mut self) {
        tasks::report_unobserved(&mut self.vm);
        self.process.domain_count.fetch_sub(self.is_admitted.into(), Relaxed);
    }
}

impl Process {
    /// A machine that has joined none is the root of a new one.
    pub fn of(vm: &mut Vm) -> Arc<Process> {
        if let Some(process) = &vm.extension::<Membership>().0 {
            return process.clone();
        }
        let threads = vm.existing_extension().copied().unwrap_or_default();
        let process = Arc::new(Process {
            threads,
            realm: vm.realm,
            limits: vm.limits(),
            budget: vm.heap.budget().clone(),
            neighbourhood: Neighbourhood::default(),
            most_domains: vm.existing_extension().copied().unwrap_or_default(),
            domain_count: AtomicUsize::new(0),
            printers: Printers::default(),
            stress: vm.stress,
            replacements: vm.existing_extension().cloned(),
            root: tasks::port(vm),
            inline: if let Threads::Pool(_) = threads { Weak::new() } else { Arc::downgrade(&tasks::executor(vm)) },
            pools: Mutex::new(Some(Pools::default())),
        });
        vm.move_to(&process.neighbourhood);
        vm.extension::<Membership>().0.insert(process).clone()
    }

    /// An empty machine with the root's limits. It counts as active until it is first idle, or dropped.
    pub fn new_domain(self: &Arc<Process>) -> Domain {
        let mut vm = Box::new(Vm::new(self.realm, self.limits, self.budget.clone()));
        vm.move_to(&self.neighbourhood);
        vm.stress = self.stress;
        tasks::join_process(&mut vm, &self.root, matches!(self.threads, Threads::Pool(_)));
        vm.extension::<Membership>().0 = Some(self.clone());
        self.replacements.iter().for_each(|replacements| *vm.extension() = replacements.clone());
        let one_more = |count| (count < self.most_domains.0).then_some(count + 1);
        let is_admitted = self.domain_count.fetch_update(Relaxed, Relaxed, one_more).is_ok();
        Domain { _lease: vm.heap.lease(DOMAIN_BYTES), vm, process: self.clone(), is_admitted }
    }

    /// Lets closing leave an Actor's thread behind while it is blocked in `print`.
    pub fn watch_printing(&self, actor: &mut Vm) {
        if let Threads::Pool(_) = self.threads {
            *actor.extension() = self.printers.clone();
        }
    }

    /// Fails if no thread can be started. Once the Process has ended, `actor` is just dropped.
    pub fn spawn_actor(&self, actor: impl Future<Output = ()> + Send + 'static) -> io::Result<()> {
        if let (Threads::Pool(most), Some(pools)) = (self.threads, lock(&self.pools).as_mut()) {
            pools.carriers.get_or_insert_with(|| Carriers::new(most.max(1), self.printers.clone())).spawn(actor)?;
        } else if let Some(executor) = self.inline.upgrade() {
            executor.spawn(actor).detach();
        }
        Ok(())
    }

    /// As [`Process::spawn_actor`], for parallel work.
    pub fn spawn_job(&self, job: impl Future<Output = ()> + Send + 'static) -> io::Result<()> {
        if let (Threads::Pool(count), Some(pools)) = (self.threads, lock(&self.pools).as_mut()) {
            let workers = pools.workers.take().map_or_else(|| Workers::new(count.max(1)), Ok)?;
            pools.workers.insert(workers).spawn(job);
        } else if let Some(executor) = self.inline.upgrade() {
            executor.spawn(job).detach();
        }
        Ok(())
    }
}

/// Ends every domain but the root, which `vm` must be, and joins every thread that is not stuck in `print`. No script
/// of theirs runs afterwards.
pub fn close(vm: &Vm) {
    if let Some(Membership(Some(process))) = vm.existing_extension() {
        process.root.interrupt_process();
        // A thread that is being joined may be about to ask for the lock.
        let pools = lock(&process.pools).take();
        drop(pools);
        tasks::abandon_rust_futures(vm);
    }
}
