//! The game playing itself as fast as it can.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use host_app::{Canvas, Game, Setup};

/// Draws only the last frame.
pub fn play(setup: Setup, frames: usize, canvas: &mut Canvas) -> crate::Result<Game> {
    let mut game = Game::new(setup)?;
    let (mut frame_times, mut script_times, mut entities) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..frames {
        let started = Instant::now();
        game.advance(game.autopilot());
        frame_times.push(started.elapsed());
        script_times.push(game.script_time);
        entities.push(game.entity_count());
    }
    game.draw(canvas, frame_times.last().copied().unwrap_or_default(), "autopilot");

    let milliseconds = |time: Duration| format!("{:.2} ms", time.as_secs_f64() * 1e3);
    let lines = [
        format!("after {frames} frames: {}", game.status()),
        format!("{:<10}{:>10}{:>10}{:>10}{:>10}", "", "least", "median", "99%", "most"),
        row("entities", entities, |count| count.to_string()),
        row("scripts", script_times, milliseconds),
        row("frame", frame_times, milliseconds),
    ];
    io::stdout().write_all((lines.join("\n") + "\n").as_bytes())?;
    Ok(game)
}

fn row<T: Copy + Default + Ord>(title: &str, mut samples: Vec<T>, show: impl Fn(T) -> String) -> String {
    samples.sort_unstable();
    let at = |percent: usize| samples.get(samples.len().saturating_sub(1) * percent / 100).copied().unwrap_or_default();
    format!("{title:<10}{}", [0, 50, 99, 100].map(|percent| format!("{:>10}", show(at(percent)))).concat())
}
