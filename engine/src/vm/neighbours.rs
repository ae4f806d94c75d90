//! The machines that share a memory budget.
//!
//! One that is short of memory must not fail for another's garbage. So a machine with nothing to do *rests*: it leaves
//! its address in a berth, where a neighbour may find it and collect it.

use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use slab::Slab;

use super::Vm;

/// Every berth of one Process.
#[derive(Clone, Default)]
pub struct Neighbourhood(Arc<Mutex<Slab<Arc<Berth>>>>);

/// Empty while its machine runs, and once a neighbour has collected it.
type Berth = Mutex<Option<Sleeper>>;

struct Sleeper(NonNull<Vm>);

// SAFETY: it stands for a `&mut Vm`, and a `Vm` is `Send`.
unsafe impl Send for Sleeper {}

/// A machine's place in a neighbourhood.
pub(super) struct Address {
    neighbourhood: Neighbourhood,
    key: usize,
    berth: Arc<Berth>,
}

impl Drop for Address {
    fn drop(&mut self) {
        lock(&self.neighbourhood.0).remove(self.key);
    }
}

/// Keeps a machine borrowed for as long as its berth may name it. It must not be forgotten.
pub struct Resting<'a>(Option<Arc<Berth>>, PhantomData<&'a mut Vm>);

impl Drop for Resting<'_> {
    fn drop(&mut self) {
        self.0.iter().for_each(|berth| *lock(berth) = None);
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Vm {
    pub fn move_to(&mut self, neighbourhood: &Neighbourhood) {
        let berth = Arc::<Berth>::default();
        let key = lock(&neighbourhood.0).insert(berth.clone());
        self.address = Some(Address { neighbourhood: neighbourhood.clone(), key, berth });
    }

    /// Lets neighbours collect this machine. As at a safepoint, no script may be running and no value held unrooted.
    pub fn rest(&mut self) -> Resting<'_> {
        self.heap.release_scratch();
        let berth = self.address.as_ref().map(|address| address.berth.clone());
        berth.iter().for_each(|berth| *lock(berth) = Some(Sleeper(NonNull::from(&mut *self))));
        Resting(berth, PhantomData)
    }

    /// Collects every neighbour that rests, and has run since it was last collected so.
    pub(super) fn collect_neighbours(&self) {
        let Some(Address { neighbourhood, .. }) = &self.address else { return };
        let berths: Vec<Arc<Berth>> = lock(&neighbourhood.0).iter().map(|(_, berth)| berth.clone()).collect();
        for berth in berths {
            let mut berth = lock(&berth);
            // SAFETY: a `Resting` has the machine borrowed, and cannot end while the berth is locked.
            berth.take().into_iter().for_each(|Sleeper(mut vm)| unsafe { vm.as_mut() }.collect_while_idle());
        }
    }
}
