//! Providers: Rust code that scripts import, and Rust types that they hold.
//!
//! There is one contract, `registry::Source`, and the macros, closures, shared
//! libraries and bridges are ways into it. The macros leave tables in
//! process-wide lists. Registering a provider only checks and remembers its
//! tables; its session and its modules are made when a script first imports them.
//!
//! The line between the two kinds of failure is entry. What is refused before
//! the provider's code runs is a plain Error, and what fails inside it is a
//! `ForeignError`. A provider's panic never unwinds into the interpreter.

mod blocks;
pub mod bridge;
mod call;
mod closures;
mod context;
pub mod declarations;
mod facade;
mod failure;
mod futures;
mod interop;
mod lent;
mod packing;
mod proxies;
mod registry;
mod routine;
mod session;
mod shared;
mod signature;
mod types;

pub use self::blocks::{register, session};
pub use self::closures::{HostFunction, Module, new_function, register_module};
pub use self::context::Context;
pub use self::failure::panic_text;
pub use self::interop::LIBRARY as INTEROP;
pub use self::lent::lend;
pub use self::packing::Pack;
pub use self::proxies::{ProxyField, ProxyType};
pub use self::registry::{Environment, Options, all_declarations, canonical, close, import, inherit};
pub use self::shared::load_library;
pub use self::signature::wrong_count;
pub use self::types::HostType;

/// For the code that the macros write.
pub mod generated {
    pub use super::blocks::Block;
    pub use super::call::{Call, IntoReply, Reply};
    pub use super::packing::Bits;
    pub use super::routine::{Export, Member};
    pub use super::session::Opener;
    pub use super::shared::{ABI_VERSION, EXPORTED_BLOCKS, export_table};
    pub use super::signature::{Need, Parameter, Role, Signature};
    pub use super::types::{Description, InCell, Methods, Property, TypeDefinition, conversions, probes};
    pub use crate::vm::Intrinsic;
}
