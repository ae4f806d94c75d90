//! How an opaque object crosses. One whose note is not a registered [`Portable`] never does.

use super::Route;
use crate::heap::{Raw, Trace};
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
