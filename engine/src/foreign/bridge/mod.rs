//! Bridging another runtime, whose values are known only as the program runs.
//!
//! A [`Provider`] classifies its own opaque handles and operates on them, and does nothing more. Keys, caching,
//! conversion, identity, isolation, errors and lifetime are the engine's job. Register one with
//! [`Engine::register_bridge`](crate::Engine::register_bridge). For Rust code whose signatures are known when it is
//! compiled, [`protos_module`](crate::protos_module) is shorter and faster.

mod callback;
mod contract;
mod faults;
mod projection;
mod reference;
mod session;
mod source;

pub use self::callback::Callback;
pub use self::contract::{Argument, Capabilities, Cause, Class, Description, Fault, Outcome, Provider};
pub(super) use self::reference::{Reference, Request};
pub(crate) use self::source::register;
