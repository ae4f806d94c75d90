//! Capabilities and byte streams, through the public API.

mod actors;
mod confinement;
mod entropy_and_clock;
mod files;
mod network;
mod process;
mod readers;
mod script;
mod sharing;
#[allow(dead_code)]
#[path = "../support/mod.rs"]
mod support;
mod virtual_tree;
mod wrappers;
mod writers;
