//! Timing that holds up on a busy machine.

use std::time::{Duration, Instant};

use protos::Result;

/// The nanoseconds that one pass takes in the fastest of `batches`, each of which lasts for `least` or more.
/// `run` is given a count of passes.
pub fn fastest_pass(batches: u32, least: Duration, mut run: impl FnMut(u32) -> Result<()>) -> Result<f64> {
    let (mut passes, mut counted, mut fastest) = (1, Duration::ZERO, f64::INFINITY);
    // Slow batches count as several. The count keeps growing while the JIT makes passes quicker.
    while counted < batches * least {
        let started = Instant::now();
        run(passes)?;
        let taken = started.elapsed();
        if taken < least {
            passes *= 2;
        } else {
            counted += taken.min(batches * least / 3);
            fastest = fastest.min(taken.as_secs_f64() * 1e9 / f64::from(passes));
        }
    }
    Ok(fastest)
}
