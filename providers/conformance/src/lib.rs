//! Providers that use every feature of the macros, for the tests to link in and to load.

#![forbid(unsafe_code)]

mod callbacks;
mod data;
pub mod example;
mod functions;
pub mod lifetimes;
mod limits;
pub mod types;

use protos::{Function, protos_module};

/// The provider of `kit:all`, whose blocks are spread over this crate's files, and of some smaller modules.
#[derive(Default)]
pub struct Kit {
    /// Shared by all its modules.
    pub count: u32,
    kept: Option<Function>,
    kept_error: Option<protos::Error>,
    witness: Option<lifetimes::Witness>,
}

/// Part script, and part native.
#[protos_module("kit:mixed", script = "mixed.protos")]
impl Kit {
    /// Counts, and answers the count.
    fn step(&mut self) -> u32 {
        self.count += 1;
        self.count
    }
}

#[protos_module("kit:unready", script = "unready.protos")]
impl Kit {
    fn count(&self) -> u32 {
        self.count
    }
}

/// A provider whose session never opens.
pub struct Broken;

impl Default for Broken {
    fn default() -> Broken {
        crash("no session")
    }
}

#[protos_module("broken:module")]
impl Broken {}

/// Panics without writing to standard error, which no test can capture from a library.
fn crash(text: &'static str) -> ! {
    std::panic::resume_unwind(Box::new(text))
}

protos::export_providers!();
