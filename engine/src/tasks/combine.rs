//! Futures that are settled by other Futures, with no script in between.

use super::future::{Future, Observer, Settled};
use crate::heap::{Buffer, Gc, Marker, Trace};
use crate::vm::{Outcome, Standard, Vm};

struct Relay(Future);

impl Trace for Relay {
    fn trace(&self, marker: &mut Marker) {
        self.0.trace(marker);
    }
}

impl Observer for Relay {
    fn settled(self: Box<Self>, vm: &mut Vm, source: Future, outcome: Settled) {
        pass_on(vm, source, outcome, self.0);
    }

    fn is_stale(&self) -> bool {
        self.0.is_settled()
    }
}

/// Combining a task's Future counts as asking for its outcome, so `target` takes over the duty to report a failure.
fn pass_on(vm: &mut Vm, source: Future, outcome: Settled, target: Future) {
    if let Some(escape) = source.escape().filter(|_| !target.is_settled()) {
        super::report_unless_asked(vm, target, escape);
    }
    target.settle(vm, outcome);
}

/// Gives `target` the outcome of `source`, unless it has one by then.
pub fn relay(vm: &mut Vm, source: Future, target: Future) {
    target.follow(vm, &[source]);
    source.observe(vm, Relay(target));
}

/// A fresh Future of the first outcome among `sources`.
pub fn first(vm: &mut Vm, sources: &[Future]) -> Future {
    let target = Future::pending(vm);
    target.follow(vm, sources);
    sources.iter().for_each(|&source| source.observe(vm, Relay(target)));
    target
}

/// Waits for its sources one at a time, by index. They are in a heap buffer, so that moving on costs no tracing.
struct All {
    target: Future,
    sources: Gc<Buffer>,
    next: usize,
}

impl Trace for All {
    fn trace(&self, marker: &mut Marker) {
        self.target.trace(marker);
        marker.cell(self.sources);
    }
}

impl Observer for All {
    fn settled(self: Box<Self>, vm: &mut Vm, _: Future, _: Settled) {
        self.advance(vm);
    }

    fn is_stale(&self) -> bool {
        self.target.is_settled()
    }
}

impl All {
    /// Each source is replaced by its value, so the buffer ends as that of the answer.
    fn advance(mut self, vm: &mut Vm) {
        while let Some(source) = self.sources.get(self.next).and_then(Future::of) {
            match source.outcome() {
                Some(Settled::Resolved(value)) => vm.heap.store(&self.sources.places()[self.next], value),
                Some(outcome) => return pass_on(vm, source, outcome, self.target),
                None => {
                    self.target.follow(vm, &[source]);
                    return source.observe(vm, self);
                }
            }
            self.next += 1;
        }
        let values = vm.heap.array(vm.realm.shape(Standard::Array), self.sources);
        self.target.settle(vm, Settled::Resolved(values));
    }
}

/// Asks for a source of [`All`] ahead of its turn, for as long as the answer is open.
struct Interest(Future);

impl Trace for Interest {
    fn trace(&self, marker: &mut Marker) {
        self.0.trace(marker);
    }
}

impl Observer for Interest {
    fn settled(self: Box<Self>, _: &mut Vm, _: Future, _: Settled) {}

    fn is_stale(&self) -> bool {
        self.0.is_settled()
    }
}

/// `Future.all(...sources)`
pub(super) fn all(vm: &mut Vm, sources: &[Future]) -> Outcome<Future> {
    let target = Future::pending(vm);
    for (index, source) in sources.iter().enumerate() {
        if index > 0 || source.is_settled() {
            source.observe(vm, Interest(target));
        }
    }
    All { target, sources: vm.heap.buffer_of(sources.iter().map(|source| source.value()))?, next: 0 }.advance(vm);
    Ok(target)
}
