//! Deep, large, endless and broken programs, through the public interface and on a small stack.

#[path = "../corpus/mod.rs"]
mod corpus;
mod fuel;
mod library;
mod mutations;
mod runaway;
mod size;

use std::{panic, thread};

/// Nothing that a script does may need more of the Rust stack than this.
const STACK_BYTES: usize = 256 << 10;

fn on_small_stack(test: impl FnOnce() + Send + 'static) {
    let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn(test).unwrap();
    thread.join().unwrap_or_else(|payload| panic::resume_unwind(payload));
}
