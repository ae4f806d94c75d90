//! Who owns each pending task: a tree of linked lists, so that joining and leaving take constant time.

use std::cell::Cell;

use super::future::Future;
use super::scheduler::Scheduler;
use super::task::{self, Class, Options, Task, TaskRef};
use crate::heap::Marker;
use crate::vm::Vm;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    /// The running task, or the root scope if there is none.
    Current,
    /// The root scope, which waits for nothing, and is cancelled when the domain stops.
    Root,
    /// The running task or the nearest of its owners that is being cancelled, or else the root scope.
    Cleanup,
}

type Edge = Cell<Option<TaskRef>>;

#[derive(Default)]
pub(super) struct Family {
    owner: Edge,
    newer: Edge,
    older: Edge,
    newest_child: Edge,
}

impl Family {
    pub fn trace(&self, marker: &mut Marker) {
        [&self.owner, &self.newer, &self.older, &self.newest_child]
            .into_iter()
            .for_each(|edge| marker.optional(edge.get()));
    }

    pub fn is_childless(&self) -> bool {
        self.newest_child.get().is_none()
    }

    pub fn newest_child(&self) -> Option<TaskRef> {
        self.newest_child.get()
    }

    pub fn is_in_root_scope(&self) -> bool {
        self.owner.get().is_none()
    }

    /// Newest first.
    pub fn children(&self) -> Vec<Future> {
        siblings(self.newest_child.get()).map(|task| task.future).collect()
    }
}

fn siblings(newest: Option<TaskRef>) -> impl Iterator<Item = TaskRef> {
    std::iter::successors(newest, |task| task.family.older.get())
}

/// The children of the root scope.
pub(super) fn roots(scheduler: &Scheduler) -> impl Iterator<Item = TaskRef> {
    siblings(scheduler.first_root.get())
}

fn relink(vm: &mut Vm, edge: &Edge, to: Option<TaskRef>) -> Option<TaskRef> {
    edge.replace(to).inspect(|&old| vm.heap.shade_cell(old))
}

fn list_of<'a>(scheduler: &'a Scheduler, owner: &'a Option<TaskRef>) -> &'a Edge {
    owner.as_ref().map_or(&scheduler.first_root, |owner| &owner.family.newest_child)
}

pub(super) fn adopt(scheduler: &Scheduler, vm: &mut Vm, task: TaskRef, owner: Owner) {
    let current = scheduler.current.get().filter(|current| current.class != Class::Entry);
    let owner = match owner {
        Owner::Current => current,
        Owner::Root => None,
        Owner::Cleanup => std::iter::successors(current, |it| it.family.owner.get()).find(|it| it.is_cleaning_up()),
    };
    let older = relink(vm, list_of(scheduler, &owner), Some(task));
    older.inspect(|older| older.family.newer.set(Some(task)));
    task.family.older.set(older);
    task.family.owner.set(owner);
}

/// Takes a task whose Future has settled from its owner, which may have been waiting for just that.
pub(super) fn release(scheduler: &Scheduler, vm: &mut Vm, task: TaskRef) {
    let family = &task.family;
    let [owner, newer, older] = [&family.owner, &family.newer, &family.older].map(|edge| relink(vm, edge, None));
    relink(vm, newer.as_ref().map_or(list_of(scheduler, &owner), |newer| &newer.family.older), older);
    older.inspect(|older| _ = relink(vm, &older.family.newer, newer));
    owner.inspect(|&owner| task::settle_if_childless(scheduler, vm, owner));
}

/// Every pending task of the domain.
pub(super) fn all_tasks(scheduler: &Scheduler) -> impl Iterator<Item = TaskRef> {
    let mut pending = Vec::from_iter(scheduler.first_root.get());
    std::iter::from_fn(move || {
        let task = pending.pop()?;
        pending.extend(task.family.older.get().into_iter().chain(task.family.newest_child.get()));
        Some(task)
    })
}

impl Future {
    /// Has a pending Future of an operation kept alive, waited for and cancelled as a task of `owner` would be.
    pub fn own(self, vm: &mut Vm, owner: Owner) {
        if !self.is_settled() && self.0.task.get().is_none() {
            Task::start(&Scheduler::of(vm), vm, self, None, Options { owner, ..Options::CHILD });
        }
    }
}

/// Asks every task to cancel. Children are asked now, or one could start before its owner's turn came.
///
/// A send that the engine has yet to make is spared, since it may be part of a `close()`. A host's entry that is
/// waiting is abandoned.
pub fn cancel_all(vm: &mut Vm) {
    let scheduler = Scheduler::of(vm);
    scheduler.host_entry.get().inspect(|&entry| task::abandon(vm, entry));
    let futures = roots(&scheduler).filter(|task| !task.is_unstarted_entry()).map(|task| task.future).collect();
    task::cancel_trees(&scheduler, vm, futures);
}
