//! Rust code as scripts see it.

mod bridges;
mod functions;
mod registration;
mod sessions;
#[path = "../support/mod.rs"]
mod support;
