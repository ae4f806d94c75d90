//! Input and output: capabilities, streams, and the values that name files and peers.

pub mod addresses;

use crate::vm::RealmBuilder;

/// Gives the shared prototypes of this layer their methods.
pub fn install(realm: &mut RealmBuilder) {
    addresses::install(realm);
}
