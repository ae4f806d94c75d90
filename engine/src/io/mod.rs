//! Input and output: capabilities, streams, and the values that name files and peers.

pub mod addresses;
mod clock;
mod crossing;
mod entropy;
pub mod files;
mod grants;
mod network;
pub mod opaque;
mod path;
pub mod process;
mod stream;
pub mod wrappers;

pub use self::grants::Grants;
pub use self::stream::{Joining, revoke, share_workers};
use crate::vm::{RealmBuilder, Standard};

/// Gives the shared prototypes of this layer their methods.
pub fn install(realm: &mut RealmBuilder) {
    addresses::install(realm);
    network::install(realm);
    process::install(realm);
    wrappers::install(realm);
    realm.methods(Standard::Clock, clock::METHODS);
    realm.methods(Standard::Entropy, entropy::METHODS);
    realm.methods(Standard::Path, path::METHODS);
    realm.methods(Standard::Filesystem, files::METHODS);
}
