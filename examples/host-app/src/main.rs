//! The game's command: in a window if there can be one, and otherwise headless.

mod headless;
#[cfg(feature = "window")]
mod window;

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use host_app::{Canvas, Game, Setup};
use protos::Threads;

/// Swarm, a small game whose scripts can be edited while it runs.
#[derive(Parser)]
struct Options {
    /// Play without a window, the same way each time, and print statistics
    #[arg(long)]
    headless: bool,
    /// Stop after N frames; when headless, the default is 3600
    #[arg(long, value_name = "N")]
    frames: Option<usize>,
    /// Write the last frame
    #[arg(long, value_name = "FILE")]
    png: Option<PathBuf>,
    /// The folder of game.protos
    #[arg(long, value_name = "DIR", default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts"))]
    scripts: PathBuf,
    /// Load a shared library of providers; may be repeated
    #[arg(long = "mod", value_name = "FILE")]
    mods: Vec<PathBuf>,
    /// Where F5 saves the game
    #[arg(long, value_name = "FILE", default_value = "swarm-save.json")]
    save: PathBuf,
}

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    run(Options::parse()).unwrap_or_else(|error| {
        eprintln!("{error}");
        ExitCode::FAILURE
    })
}

fn run(Options { headless, frames, png, scripts, mods, save }: Options) -> Result<ExitCode> {
    let mut canvas = Canvas::default();
    let game = play(Setup { scripts, save_file: save, mods, threads: Threads::Inline }, headless, frames, &mut canvas)?;
    if let Some(path) = png {
        canvas.save_png(&path).map_err(|why| format!("cannot write {}: {why}", path.display()))?;
    }
    Ok(if game.error.is_some() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn play(setup: Setup, is_headless: bool, frames: Option<usize>, canvas: &mut Canvas) -> Result<Game> {
    if !is_headless {
        #[cfg(feature = "window")]
        match window::open() {
            Ok(window) => return window::play(window, setup, frames.unwrap_or(usize::MAX), canvas),
            Err(why) => eprintln!("{why}. With no window, the game plays itself."),
        }
        #[cfg(not(feature = "window"))]
        eprintln!("This build has no window, so the game plays itself.");
    }
    headless::play(setup, frames.unwrap_or(3600), canvas)
}
