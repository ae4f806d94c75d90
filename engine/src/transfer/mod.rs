//! Copying values between domains: the one format of messages, replies and parallel work.
//!
//! A [`Snapshot`] holds a whole reachable graph as flat tables, with no pointer
//! into any heap but the shared one. Taking it and restoring it are loops over
//! those tables, so neither cycles nor depth matter, and no script runs.

mod graph;
mod pack;
mod portable;
mod unpack;

use std::sync::Arc;

use smallvec::SmallVec;

use self::graph::{Graph, Item};
use self::pack::Numbering;
pub use self::portable::{Crossing, Portable};
use crate::heap::{State, Trace, Value};
use crate::vm::{Outcome, Problem, Raised, Standard, Vm};

/// So few scalars take no more than the message that carries them.
const MOST_UNCOUNTED_ROOTS: usize = 8;

/// Where a snapshot is going, which decides what it may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// The arguments of `Actor.spawn`.
    Spawn,
    /// A message or a reply.
    Message,
    /// Into or out of parallel work.
    Parallel,
}

/// Some values, and all that they reach. It can be restored any number of times, on any thread.
#[derive(Default)]
pub struct Snapshot {
    roots: SmallVec<[Item; 2]>,
    /// Scalars need none.
    graph: Option<Arc<Graph>>,
}

impl Clone for Snapshot {
    #[inline]
    fn clone(&self) -> Snapshot {
        let roots = match self.roots[..] {
            [only] => SmallVec::from_buf_and_len([only; 2], 1),
            _ => SmallVec::from_slice(&self.roots),
        };
        Snapshot { roots, graph: self.graph.clone() }
    }
}

/// The values of a restored [`Snapshot`]. They are good until the next safepoint.
pub type Values = SmallVec<[Value; 4]>;

/// Values that many snapshots have in common. With any one of those, they are one graph.
///
/// It knows its objects by their addresses, so it must not outlast a safepoint.
pub struct Common {
    pub snapshot: Snapshot,
    numbering: Numbering,
    route: Route,
}

impl Common {
    pub fn of(vm: &mut Vm, values: impl IntoIterator<Item = Value>, route: Route) -> Result<Common, Refusal> {
        let mut roots = SmallVec::new();
        let (graph, numbering) = pack::pack(vm, values.into_iter(), route, &Numbering::default(), &mut roots)?;
        Ok(Common { snapshot: Snapshot::leased(vm, roots, graph), numbering, route })
    }

    /// Copies what `values` add. Only [`Snapshot::restore_with`] can restore that.
    pub fn with(&self, vm: &mut Vm, values: impl IntoIterator<Item = Value>) -> Result<Snapshot, Refusal> {
        Snapshot::after(vm, values, self.route, &self.numbering)
    }
}

/// Why there is no snapshot.
#[derive(Clone, Copy, Debug)]
pub enum Refusal {
    /// The graph holds what these words name.
    Holds(&'static str, Route),
    /// Or out of time or fuel, which the machine remembers.
    OutOfMemory,
}

impl Snapshot {
    /// Copies `values` as one graph.
    #[inline]
    pub fn of(vm: &mut Vm, values: impl IntoIterator<Item = Value>, route: Route) -> Result<Snapshot, Refusal> {
        Snapshot::after(vm, values, route, &Numbering::default())
    }

    #[inline]
    fn after(
        vm: &mut Vm,
        values: impl IntoIterator<Item = Value>,
        route: Route,
        earlier: &Numbering,
    ) -> Result<Snapshot, Refusal> {
        let (mut values, mut roots) = (values.into_iter(), SmallVec::new());
        while let Some(value) = values.next() {
            let Some(item) = Item::scalar(value) else {
                let (graph, _) = pack::pack(vm, std::iter::once(value).chain(values), route, earlier, &mut roots)?;
                return Ok(Snapshot::leased(vm, roots, graph));
            };
            roots.push(item);
        }
        if roots.len() > MOST_UNCOUNTED_ROOTS {
            vm.charge_each(roots.len()).map_err(|_| Refusal::OutOfMemory)?;
            return Ok(Snapshot::leased(vm, roots, Graph::default()));
        }
        Ok(Snapshot { roots, graph: None })
    }

    /// It counts against the engine's memory for as long as any copy of it lasts.
    fn leased(vm: &mut Vm, roots: SmallVec<[Item; 2]>, mut graph: Graph) -> Snapshot {
        graph.lease = Some(vm.heap.lease(graph.bytes() + size_of_val(&roots[..])));
        Snapshot { roots, graph: Some(Arc::new(graph)) }
    }

    /// Makes the copies in `vm`. A `^` in a projected Closure has nowhere to go.
    #[inline(always)]
    pub fn restore(&self, vm: &mut Vm) -> Outcome<Values> {
        if let (None, [only]) = (&self.graph, &self.roots[..]) {
            return Ok(Values::from_buf_and_len([only.value(&[]); 4], 1));
        }
        self.restore_after(vm, Value::ABSENT, &mut Values::new())
    }

    /// Restores a [`Common`]'s snapshot and an `addition` to it. Projected Closures capture the return home `home`.
    pub fn restore_with(&self, vm: &mut Vm, addition: &Snapshot, home: Value) -> Outcome<(Values, Values)> {
        let mut made = Values::new();
        Ok((self.restore_after(vm, home, &mut made)?, addition.restore_after(vm, home, &mut made)?))
    }

    /// As [`Snapshot::restore`], but nothing in the copies can be changed.
    pub fn restore_frozen(&self, vm: &mut Vm) -> Outcome<Values> {
        let mut made = Values::new();
        let values = self.restore_after(vm, Value::ABSENT, &mut made)?;
        made.iter().filter_map(|copy| copy.as_object()).for_each(|object| vm.heap.restrict(object, State::Frozen));
        Ok(values)
    }

    #[inline]
    fn restore_after(&self, vm: &mut Vm, home: Value, made: &mut Values) -> Outcome<Values> {
        if let Some(graph) = &self.graph {
            unpack::unpack(vm, graph, home, made)?;
        }
        Ok(self.roots.iter().map(|item| item.value(made)).collect())
    }

    /// The memory that it owns.
    pub fn bytes(&self) -> usize {
        let roots = if self.roots.spilled() { size_of_val(&self.roots[..]) } else { 0 };
        roots + self.graph.as_ref().map_or(0, |graph| graph.bytes())
    }
}

impl Refusal {
    /// The error that stands for it. Running out of memory has none, since no script may handle that.
    pub fn error(self, vm: &mut Vm) -> Outcome {
        let Refusal::Holds(what, route) = self else { return Err(crate::heap::OutOfMemory.into()) };
        let (prototype, message) = match route {
            Route::Parallel => (Standard::NonParallelValue, format!("{what} cannot enter or leave parallel work")),
            _ => (Standard::NonTransferableValue, format!("{what} cannot be sent to another Actor")),
        };
        let help = (what == pack::CLOSURE && route != Route::Parallel)
            .then_some("nor can an object that has or inherits a method; send plain data".into());
        Ok(vm.new_error(vm.realm.object(prototype).value(), Problem::Text { message: message.into(), help }))
    }

    #[cold]
    pub fn signal(self, vm: &mut Vm) -> Raised {
        self.error(vm).map_or_else(|raised| raised, |error| vm.signal(error))
    }
}

/// Marks the machine of a parallel job.
#[derive(Default)]
pub struct Isolated;

impl Trace for Isolated {}

/// Fails inside parallel work, where `operation` is not to be had.
pub fn forbid_in_parallel_work(vm: &mut Vm, operation: &str) -> Outcome<()> {
    match vm.existing_extension::<Isolated>() {
        Some(_) => Err(vm.fail(format!("`{operation}` cannot be used in parallel work"))),
        None => Ok(()),
    }
}
