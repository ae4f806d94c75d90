//! Capabilities and byte streams, through the public API.

mod confinement;
mod files;
mod network;
mod process;
mod script;
#[allow(dead_code)]
#[path = "../support/mod.rs"]
mod support;
mod virtual_tree;
