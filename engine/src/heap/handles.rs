//! Values that the host holds.
//!
//! A handle can be cloned and dropped on any thread, with no access to its
//! engine. So the heap keeps one more reference to each, and takes a count of
//! one to mean that the host has let go.

use std::sync::Arc;
use std::sync::atomic::{self, Ordering};

use super::{Heap, Marker, Value};

const HANDLES_PER_SLICE: usize = 4096;

/// Keeps a value alive. The value may be used only with the heap that made the root.
#[derive(Clone, Debug)]
pub struct Root(Arc<Value>);

/// A [`Root`] that has forgotten its value, or what a shared library holds in place of one.
pub type Keep = Arc<dyn Send + Sync>;

impl Root {
    #[inline(always)]
    pub fn value(&self) -> Value {
        *self.0
    }

    fn is_dropped(&self) -> bool {
        Arc::strong_count(&self.0) == 1
    }
}

#[derive(Default)]
pub(super) struct Handles {
    roots: Vec<Root>,
    /// The roots below this index still have to be marked in this cycle.
    unmarked: usize,
}

impl Handles {
    pub fn start_marking(&mut self) {
        // A larger table is pruned in slices as it is marked, so what it has dropped lives one cycle longer.
        if self.roots.len() <= HANDLES_PER_SLICE {
            self.prune(None);
        }
        self.unmarked = self.roots.len();
    }

    /// Marks some more roots. Answers whether all are marked.
    pub fn mark_slice(&mut self, marker: &mut Marker) -> bool {
        let from = self.unmarked.saturating_sub(HANDLES_PER_SLICE);
        for index in (from..self.unmarked).rev() {
            // Even a dropped one: it may have been read after the cycle began.
            marker.value(self.roots[index].value());
            if self.roots[index].is_dropped() {
                self.roots.swap_remove(index);
            }
        }
        self.unmarked = from;
        from == 0
    }

    /// Forgets the dropped roots. `marker` is needed while a cycle is marking.
    pub fn prune(&mut self, marker: Option<&mut Marker>) {
        if let Some(marker) = marker {
            while !self.mark_slice(marker) {}
        }
        self.roots.retain(|root| !root.is_dropped());
    }
}

impl Heap {
    /// A root for `value`, unless it needs none.
    #[inline]
    pub fn keep(&mut self, value: Value) -> Option<Keep> {
        value.as_raw().filter(|cell| !cell.is_immortal()).map(|_| self.root(value).0 as Keep)
    }

    /// Keeps `value` alive until every clone of the answer is dropped.
    pub fn root(&mut self, value: Value) -> Root {
        // Most handles are dropped before the next is made. While marking, even a dropped one's value may be needed.
        if !self.is_marking()
            && let Some(last) = self.handles.roots.last_mut().filter(|last| last.is_dropped())
        {
            atomic::fence(Ordering::Acquire);
            // SAFETY: this is the one reference, no weak one is ever made, and the fence orders the others' reads.
            unsafe { Arc::as_ptr(&last.0).cast_mut().write(value) };
            return last.clone();
        }
        if self.handles.roots.len() == self.handles.roots.capacity() {
            let marker = self.is_marking().then_some(&mut self.marker);
            self.handles.prune(marker);
            // Leave as much room as is in use, so that pruning costs a constant for each root.
            self.handles.roots.reserve(self.handles.roots.len());
        }
        let root = Root(Arc::new(value));
        self.handles.roots.push(root.clone());
        root
    }
}
