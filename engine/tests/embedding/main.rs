//! The engine as a host sees it.

mod calls;
mod conversions;
mod entries;
mod first_program;
mod handles;
mod lifecycle;
mod modules;
mod options;
#[path = "../support/mod.rs"]
mod support;
