//! Raw references, and the facades that present them. Nothing here knows a provider's types.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

use hashbrown::HashMap;

use super::contract::Capabilities;
use super::projection::{self, Kind};
use crate::foreign::failure::Operation;
use crate::heap::{Boxed, Gc, Marker, Object, ShapeRef, Trace, Value};
use crate::vm::{Args, Outcome, Vm};

/// An operation on a handle.
#[derive(Clone, Copy)]
pub enum Request<'a> {
    ReadMember(&'a str),
    WriteMember(&'a str),
    Execute,
    Instantiate,
    ReadElement,
    WriteElement,
    OpenIterator,
    /// Answers the absent value at the end.
    IteratorNext,
}

impl Request<'_> {
    /// Its name, and what it needs.
    pub(super) fn terms(self) -> (Operation, Capabilities) {
        match self {
            Request::ReadMember(_) => (Operation::ReadMember, Capabilities::MEMBER_READ),
            Request::WriteMember(_) => (Operation::WriteMember, Capabilities::MEMBER_WRITE),
            Request::Execute => (Operation::Execute, Capabilities::EXECUTABLE),
            Request::Instantiate => (Operation::Instantiate, Capabilities::INSTANTIABLE),
            Request::ReadElement => (Operation::ReadElement, Capabilities::INDEXED_READ),
            Request::WriteElement => (Operation::WriteElement, Capabilities::INDEXED_WRITE),
            Request::OpenIterator => (Operation::OpenIterator, Capabilities::ITERABLE),
            Request::IteratorNext => (Operation::IteratorNext, Capabilities::empty()),
        }
    }
}

/// A running native, and which of its arguments is the first to go to the provider.
pub(super) type Operands<'a> = (Args<'a>, usize);

/// A session, which holds its handles by number. None of its methods unwinds.
pub(super) trait Live: Any {
    fn perform(self: Rc<Self>, vm: &mut Vm, handle: usize, request: Request<'_>, from: Option<Operands<'_>>)
    -> Outcome;

    fn is_faithful(&self, vm: &mut Vm, handle: usize, name: &str) -> Outcome<bool>;

    fn release(&self, handle: usize);

    fn close(&self);
}

/// The note of a raw reference.
pub struct Reference {
    pub(super) session: Rc<dyn Live>,
    /// Nothing, for an iterator whose `each` has ended.
    pub(super) handle: Cell<Option<usize>>,
    pub(super) identity: Option<u64>,
    pub(super) capabilities: Capabilities,
    /// What the session takes to hold the handle.
    pub(super) bytes: u32,
}

impl Trace for Reference {
    fn owned_bytes(&self) -> usize {
        self.bytes as usize
    }
}

impl Drop for Reference {
    fn drop(&mut self) {
        self.release();
    }
}

/// The note of a facade.
struct Presented(Gc<Boxed<Reference>>);

impl Trace for Presented {
    fn trace(&self, marker: &mut Marker) {
        marker.cell(self.0);
    }
}

/// The references that have identity keys, by session and key, held weakly: `===` compares addresses.
#[derive(Default)]
struct Identities(RefCell<HashMap<(usize, u64), Gc<Object>>>);

impl Trace for Identities {
    fn forget_unmarked(&self, marker: &Marker) {
        self.0.borrow_mut().retain(|_, reference| marker.is_marked(*reference));
    }
}

impl Reference {
    /// What `value` is, if it is a raw reference.
    #[inline]
    pub(super) fn of_raw(value: Value) -> Option<Gc<Boxed<Reference>>> {
        value.as_object()?.note()?.downcast()
    }

    /// The target behind a raw reference or a facade.
    #[inline]
    pub fn behind(value: Value) -> Option<Gc<Boxed<Reference>>> {
        let note = value.as_object()?.note()?;
        note.downcast().or_else(|| note.downcast::<Presented>().map(|presented| presented.0))
    }

    /// The live raw reference that has this key.
    pub(super) fn known(vm: &mut Vm, session: &dyn Live, identity: u64) -> Option<Value> {
        let known = vm.extension::<Identities>().0.get_mut().get(&key(session, identity))?.value();
        vm.heap.shade(known);
        Some(known)
    }

    /// Its object, which is frozen.
    pub(super) fn into_value(self, vm: &mut Vm) -> Value {
        let key = self.identity.map(|identity| key(&*self.session, identity));
        let (shape, note) = (projection::shape(vm, Kind::Raw, self.capabilities), vm.heap.boxed(self));
        let value = vm.heap.noted_object(shape, note.raw());
        if let Some((key, object)) = key.zip(value.as_object()) {
            vm.extension::<Identities>().0.get_mut().insert(key, object);
        }
        value
    }

    /// Runs `request` with the arguments of the running native, from number `first` on.
    #[inline]
    pub fn perform(&self, vm: &mut Vm, request: Request<'_>, args: Args<'_>, first: usize) -> Outcome {
        let (operation, needed) = request.terms();
        match self.handle.get().filter(|_| self.capabilities.contains(needed)) {
            Some(handle) => self.session.clone().perform(vm, handle, request, Some((args, first))),
            None => Err(vm.fail(format!("this foreign value does not support `{}`", operation.name()))),
        }
    }

    /// `x.name`, if that is faithful.
    pub(super) fn read_faithfully(&self, vm: &mut Vm, name: &str) -> Outcome<Option<Value>> {
        match self.handle.get().filter(|_| self.capabilities.contains(Capabilities::MEMBER_READ)) {
            Some(handle) if self.session.is_faithful(vm, handle, name)? => {
                self.session.clone().perform(vm, handle, Request::ReadMember(name), None).map(Some)
            }
            _ => Ok(None),
        }
    }

    pub(super) fn release(&self) {
        self.handle.take().inspect(|&handle| self.session.release(handle));
    }
}

/// A session is never freed before its machine, so its address is its own.
fn key(session: &dyn Live, identity: u64) -> (usize, u64) {
    (std::ptr::from_ref(session).addr(), identity)
}

/// An empty object of this shape that presents `target`.
pub(super) fn facade(vm: &mut Vm, shape: ShapeRef, target: Gc<Boxed<Reference>>) -> Value {
    let note = vm.heap.boxed(Presented(target));
    vm.heap.noted_object(shape, note.raw())
}
