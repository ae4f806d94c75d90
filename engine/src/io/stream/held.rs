//! What a domain has open, so that it can be released when the Process ends though the heap is still there.

use std::sync::{Arc, Mutex, MutexGuard, Weak};

use super::{Failure, Queue, lock};
use crate::heap::Trace;
use crate::vm::Vm;

/// A resource and its queues. Jobs hold clones of the handle, so the resource goes with the last of those.
pub struct Held<T, const QUEUES: usize = 1> {
    handle: Mutex<Option<T>>,
    pub queues: [Queue; QUEUES],
}

impl<T: Clone + Send + 'static, const QUEUES: usize> Held<T, QUEUES> {
    pub fn new(handle: T) -> Arc<Self> {
        Arc::new(Held { handle: Mutex::new(Some(handle)), queues: std::array::from_fn(|_| Queue::default()) })
    }

    /// Has [`revoke`] release it.
    pub fn register(self: &Arc<Self>, vm: &mut Vm) {
        let Register(resources) = vm.extension();
        if resources.len() == resources.capacity() {
            resources.retain(|resource| resource.strong_count() > 0);
            resources.reserve(resources.len());
        }
        resources.push(Arc::<Self>::downgrade(self));
    }

    pub fn handle(&self) -> Result<T, Failure> {
        self.lock().clone().ok_or(Failure::Closed)
    }

    /// Nothing, once it is closed.
    pub fn lock(&self) -> MutexGuard<'_, Option<T>> {
        lock(&self.handle)
    }

    /// Refuses later operations, and fails those that have not committed.
    pub fn close(&self) {
        let handle = self.lock().take();
        self.queues.iter().for_each(|queue| queue.dismiss(|| Err(Failure::Closed)));
        drop(handle);
    }
}

trait Resource: Send + Sync {
    fn release(&self);
}

impl<T: Clone + Send + 'static, const QUEUES: usize> Resource for Held<T, QUEUES> {
    fn release(&self) {
        self.close();
        self.queues.iter().for_each(Queue::abandon);
    }
}

#[derive(Default)]
struct Register(Vec<Weak<dyn Resource>>);

impl Trace for Register {}

/// Releases every file and socket of a domain that will run no more scripts. It flushes nothing, and waits for nothing.
pub fn revoke(vm: &Vm) {
    let resources = vm.existing_extension::<Register>().into_iter().flat_map(|register| &register.0);
    resources.filter_map(Weak::upgrade).for_each(|resource| resource.release());
}
