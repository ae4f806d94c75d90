//! Tasks that are ready, in order. Taking one only moves an index, which is most of what a crowd's wake has to do.

use std::cell::{Cell, Ref, RefCell};

use super::task::TaskRef;

#[derive(Default)]
pub(super) struct Queue {
    tasks: RefCell<Vec<TaskRef>>,
    /// So many at the front have been taken, and may have been freed.
    taken: Cell<usize>,
}

impl Queue {
    #[inline(always)]
    pub fn pop(&self) -> Option<TaskRef> {
        let task = *self.tasks.borrow().get(self.taken.get())?;
        self.taken.set(self.taken.get() + 1);
        Some(task)
    }

    #[inline]
    pub fn push(&self, task: TaskRef) {
        self.extend(&[task]);
    }

    #[inline(always)]
    pub fn extend(&self, more: &[TaskRef]) {
        let tasks = &mut *self.tasks.borrow_mut();
        if tasks.len() + more.len() > tasks.capacity() && self.taken.get() >= tasks.len() / 2 {
            tasks.drain(..self.taken.take());
        }
        tasks.extend_from_slice(more);
    }

    pub fn remove(&self, task: TaskRef) {
        let tasks = &mut *self.tasks.borrow_mut();
        tasks.drain(..self.taken.take());
        tasks.retain(|&other| other != task);
    }

    pub fn waiting(&self) -> Ref<'_, [TaskRef]> {
        Ref::map(self.tasks.borrow(), |tasks| &tasks[self.taken.get()..])
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.tasks.borrow().len() == self.taken.get()
    }
}
