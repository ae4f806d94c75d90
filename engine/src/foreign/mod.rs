//! Providers: Rust code that scripts import.
//!
//! `#[protos_module]` leaves one [`Block`] for each `impl` in a process-wide
//! list. Registering a provider only checks and remembers its blocks; its
//! session and its modules are made when a script first imports them.
//!
//! The line between the two kinds of failure is entry. What is refused before
//! the provider's code runs is a plain Error, and what fails inside it is a
//! `ForeignError`. A provider's panic never unwinds into the interpreter.

mod export;
mod failure;
mod registry;
mod session;

pub use self::export::{Block, Call, Constant, Export, IntoReply, Member};
pub use self::failure::panic_text;
pub use self::registry::{check, import, inherit, register, session};
pub use self::session::Environment;
