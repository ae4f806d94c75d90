//! Which of this layer's opaque objects may go to another domain. The rest never do.

use super::network::Acceptor;
use super::opaque::Opaque;
use super::path::Path;
use super::process::Process;
use crate::transfer::{Crossing, Portable, Route};
use crate::vm::{Outcome, Vm};

/// `$type` crosses as a clone of its state, by the routes that match `$routes`, and `$make` makes its object.
macro_rules! portable {
    ($type:ty, $routes:pat, $make:ident) => {
        impl Portable for $type {
            type Parcel = $type;

            fn pack(&self, route: Route) -> Option<$type> {
                matches!(route, $routes).then(|| self.clone())
            }

            fn unpack(parcel: &$type, vm: &mut Vm) -> Outcome {
                Ok(parcel.clone().$make(vm))
            }
        }

        inventory::submit!(Crossing::of::<$type>());
    };
}

portable!(Path, _, into_frozen_object);
portable!(Process, Route::Spawn | Route::Message, into_frozen_object);
portable!(Acceptor, Route::Spawn, into_object);
