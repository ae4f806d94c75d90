//! Providers in shared libraries.
//!
//! `abi` is the interface, which `include/protos.h` documents. The host's side of it is `loader`, which turns a
//! library's tables into the same ones that the macros write, and `services`, which the library calls. The library's
//! side, for one that is written in Rust, is `exports` and `remote`.
//!
//! No Rust type, allocation or panic crosses: each side frees what it made, through a function that it supplies.

mod abi;
mod exports;
#[cfg(all(test, unix))]
mod header;
mod loader;
mod remote;
mod services;

pub(super) use self::abi::Entry;
pub use self::abi::VERSION as ABI_VERSION;
pub(super) use self::exports::ExportedType;
pub use self::exports::{EXPORTED_BLOCKS, export_table};
pub use self::loader::load_library;
pub(super) use self::remote::entry;
