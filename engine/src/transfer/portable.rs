//! How an opaque object crosses. One whose note is not a registered [`Portable`] never does.

use std::mem::MaybeUninit;
use std::ptr::NonNull;

use super::Route;
use crate::heap::{Raw, Trace, Value};
use crate::vm::{Outcome, Vm};

/// The note of an opaque object that may cross. Register it with `inventory::submit!(Crossing::of::<T>())`.
///
/// The object's own slots and state are not copied: `unpack` makes the whole of the other side's object.
pub trait Portable: Trace {
    /// What travels. It must hold no heap pointer.
    type Parcel: Send + Sync + 'static;

    /// Nothing, if the object may not take this route.
    fn pack(&self, route: Route) -> Option<Self::Parcel>;

    /// Makes the object in the domain that it has reached. It must run no script.
    fn unpack(parcel: &Self::Parcel, vm: &mut Vm) -> Outcome;
}

/// A packed [`Portable`] of any type.
pub(super) type Parcel = Box<dyn Fn(&mut Vm) -> Outcome + Send + Sync>;

/// The registration of one [`Portable`].
pub struct Crossing(fn(Raw, Route) -> Option<Parcel>);

inventory::collect!(Crossing);

impl Crossing {
    pub const fn of<T: Portable>() -> Crossing {
        Crossing(|note, route| {
            let parcel = T::pack(&**note.downcast::<T>()?, route)?;
            Some(Box::new(move |vm| T::unpack(&parcel, vm)))
        })
    }
}

pub(super) fn pack(note: Raw, route: Route) -> Option<Parcel> {
    inventory::iter::<Crossing>().find_map(|crossing| crossing.0(note, route))
}

/// A copy of a packed value, or of one whose type says that it is sendable.
pub(super) fn pack_host_value(vm: &Vm, value: Value) -> Option<Parcel> {
    let (class, bits) = (vm.class_of(value)?, value.bits());
    let Some(cell) = value.as_host_cell() else {
        return Some(Box::new(move |vm| Ok(Value::packed(vm.host_class(class)?, bits))));
    };
    if !(cell.storage.is_sendable && cell.borrows.try_begin(false)) {
        return None;
    }
    // SAFETY: the value is there and borrowed, and bytes that may be uninitialised can stand for any part of it.
    let bytes: Box<[MaybeUninit<u8>]> =
        unsafe { std::slice::from_raw_parts(cell.data.as_ptr().cast(), cell.storage.layout.size()) }.into();
    cell.borrows.end(false);
    Some(Box::new(move |vm| {
        let class = vm.host_class(class)?;
        // SAFETY: a sendable type is `Copy`, so its bytes are a value of it.
        Ok(unsafe { vm.heap.host_cell(&class, NonNull::from(&*bytes).cast()) }.value())
    }))
}
