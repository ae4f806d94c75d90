//! The engine as a host sees it.

mod calls;
mod conversions;
mod entries;
mod first_program;
mod handles;
mod interactive;
mod lifecycle;
mod modules;
mod options;
mod profiler;
#[path = "../support/mod.rs"]
mod support;
