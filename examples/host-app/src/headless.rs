//! The game playing itself as fast as it can.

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
    println!("after {frames} frames: {}", game.status());
    println!("{:<10}{:>10}{:>10}{:>10}{:>10}", "", "least", "median", "99%", "most");
    print_row("entities", entities, |count| count.to_string());
    print_row("scripts", script_times, milliseconds);
    print_row("frame", frame_times, milliseconds);
    Ok(game)
}

fn print_row<T: Copy + Default + Ord>(title: &str, mut samples: Vec<T>, show: impl Fn(T) -> String) {
    samples.sort_unstable();
    let at = |percent: usize| samples.get(samples.len().saturating_sub(1) * percent / 100).copied().unwrap_or_default();
    println!("{title:<10}{}", [0, 50, 99, 100].map(|percent| format!("{:>10}", show(at(percent)))).concat());
}
