//! The right to settle a Future from another domain.

use crate::heap::Root;
use crate::tasks::{self, Future, Origin, Port, Settled};
use crate::vm::{Outcome, Vm};

pub struct Promise {
    port: Port,
    future: Root,
}

impl Promise {
    pub fn new(vm: &mut Vm, future: Future) -> Promise {
        Promise { port: tasks::port(vm), future: vm.heap.root(future.comes_from(Origin::Domain).value()) }
    }

    /// Says that it cannot be settled before the tick after `frame`.
    pub fn stall(&self, frame: u64) {
        let future = self.future.clone();
        self.port.post(move |vm| Future::of(future.value()).into_iter().for_each(|future| future.stall(vm, frame)));
    }

    /// Has `outcome` made in the Future's own domain, unless the Future is settled or the domain has ended by then.
    #[inline]
    pub fn settle(self, outcome: impl FnOnce(&mut Vm, Future) -> Outcome<Settled> + Send + 'static) {
        let Promise { port, future } = self;
        port.post(move |vm| {
            if let Some(future) = Future::of(future.value()).filter(|future| !future.is_settled()) {
                let outcome = outcome(vm, future).unwrap_or_else(|raised| Settled::of(vm, Err(raised)));
                future.settle(vm, outcome);
            }
        });
    }
}
