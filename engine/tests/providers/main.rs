//! Rust code as scripts see it.

mod bridges;
mod functions;
mod proxies;
mod registration;
mod sessions;
#[path = "../support/mod.rs"]
mod support;
