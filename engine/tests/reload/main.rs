//! Assets and hot reload, as a host and a designer see them.

mod actors;
#[path = "../collector/allocator.rs"]
#[allow(dead_code)]
mod allocator;
mod assets;
mod closures;
mod game;
mod generator;
mod memory;
#[path = "../printed/mod.rs"]
mod printed;
mod random;
mod rollback;
mod rule;
#[path = "../small_stack/mod.rs"]
mod small_stack;
#[path = "../support/mod.rs"]
#[allow(dead_code)]
mod support;
mod traces;
mod waiting;
mod watcher;
