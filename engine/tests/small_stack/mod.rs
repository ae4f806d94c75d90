//! A thread with as little stack as a host may give the engine.

use std::{panic, thread};

/// Nothing that a script does may need more of the Rust stack than this.
const STACK_BYTES: usize = 256 << 10;

pub fn on_small_stack<T: Send>(test: impl FnOnce() -> T + Send) -> T {
    let builder = thread::Builder::new().stack_size(STACK_BYTES);
    let outcome = thread::scope(|scope| builder.spawn_scoped(scope, test).unwrap().join());
    outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))
}
