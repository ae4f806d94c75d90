//! What machine code assumes of the heap with no guard, and the changes that end it.

use hashbrown::HashMap;

use super::CompiledRef;
use crate::heap::{Gc, Marker, Name, Object, ShapeRef};
use crate::vm::Vm;

/// One assumption.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Watch(usize, usize);

impl Watch {
    /// The object with this shape of its own has `name` where it has now, or lacks it; and if that slot has never been
    /// assigned, it is not.
    pub fn slot(shape: ShapeRef, name: Name) -> Watch {
        Watch(shape.dictionary_address(), name.string().address())
    }

    /// That object is not closed or frozen any further.
    pub fn state(shape: ShapeRef) -> Watch {
        Watch(shape.dictionary_address(), 0)
    }

    /// The Closure has no `call` slot.
    pub fn plain_call(closure: Gc<Object>) -> Watch {
        Watch(closure.address(), 1)
    }
}

/// Every piece of code that is valid, held weakly.
#[derive(Default)]
pub struct Watches {
    all: Vec<CompiledRef>,
    by_watch: HashMap<Watch, Vec<CompiledRef>>,
}

impl Watches {
    pub fn add(&mut self, compiled: CompiledRef, watches: impl IntoIterator<Item = Watch>) {
        self.all.push(compiled);
        watches.into_iter().for_each(|watch| self.by_watch.entry(watch).or_default().push(compiled));
    }

    pub fn valid(&self) -> impl Iterator<Item = CompiledRef> {
        self.all.iter().copied().filter(|compiled| compiled.is_valid.get())
    }

    pub fn code_bytes(&self) -> usize {
        self.all.iter().map(|compiled| compiled.code_bytes()).sum()
    }

    pub fn forget_unmarked(&mut self, marker: &Marker) {
        let keep_marked = |list: &mut Vec<CompiledRef>| {
            list.retain(|&compiled| marker.is_marked(compiled));
            !list.is_empty()
        };
        keep_marked(&mut self.all);
        self.by_watch.retain(|_, list| keep_marked(list));
    }
}

impl Vm {
    /// `object`, which has a shape of its own, has gained, lost or moved `name`, or assigned it for the first time.
    #[inline]
    pub(in crate::vm) fn slot_has_changed(&mut self, object: Gc<Object>, name: Name) {
        self.break_watch(|| Watch::slot(object.shape(), name));
    }

    /// `object` has been closed or frozen.
    pub(in crate::vm) fn state_has_changed(&mut self, object: Gc<Object>) {
        self.break_watch(|| Watch::state(object.shape()));
    }

    /// `object` has gained a `call` slot.
    pub(in crate::vm) fn call_has_changed(&mut self, object: Gc<Object>) {
        self.break_watch(|| Watch::plain_call(object));
    }

    #[inline]
    fn break_watch(&mut self, watch: impl FnOnce() -> Watch) {
        if !self.jit.watches.by_watch.is_empty()
            && let Some(broken) = self.jit.watches.by_watch.remove(&watch())
        {
            for compiled in broken {
                if compiled.is_valid.get() {
                    self.log(
                        compiled.code,
                        compiled.index,
                        format_args!("is dropped: a slot that it relied on has changed"),
                    );
                }
                self.retire(compiled);
            }
            self.jit.epoch += 1;
        }
    }

    /// Drops every piece of machine code.
    pub(in crate::vm) fn drop_machine_code(&mut self) {
        self.jit.watches.by_watch.clear();
        for compiled in std::mem::take(&mut self.jit.watches.all) {
            self.heap.shade_cell(compiled);
            self.jit.withdraw(compiled);
        }
        self.jit.epoch += 1;
    }

    /// Machine code has this machine's address in it, so it goes if the machine has moved.
    #[inline(always)]
    pub(in crate::vm::jit) fn settle_home(&mut self) {
        let here = std::ptr::from_mut(self).expose_provenance();
        if self.jit.home != here {
            self.jit.home = here;
            self.drop_machine_code();
        }
    }
}
