//! A turret defends the centre of an arena. Rust owns the arena and the frame loop; a script sends the waves and aims.
//!
//! `cargo run -p host-app` plays `scripts/game.protos`. Give it a path to play another script.

mod arena;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use protos::{Engine, Error, ErrorKind, Object, Result};
use protos_std_math::StdMath;

use crate::arena::Arena;

const FRAME_SECONDS: f64 = 1.0 / 60.0;
const MOST_FRAMES: u32 = 60 * 120;
const COLLECTION_INTERVAL_FRAMES: u32 = 60;

fn main() -> ExitCode {
    let bundled = || concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/game.protos").into();
    match play(std::env::args_os().nth(1).map_or_else(bundled, PathBuf::from)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn play(script: PathBuf) -> Result<()> {
    let mut engine = Engine::builder().max_memory(16 << 20).build()?;
    engine.register_provider::<StdMath>()?;
    engine.register_provider_with(|_| Arena::with_lives(3))?;
    engine.run_file(script)?;

    let game: Object = engine.bindings().get("game")?;
    let (update, is_over) = (engine.intern("update"), engine.intern("isOver"));
    for frame in 1..=MOST_FRAMES {
        engine.send::<()>(&game, &update, (FRAME_SECONDS,))?;
        arena(&mut engine)?.advance(FRAME_SECONDS);
        if engine.get(&game, &is_over)? || arena(&mut engine)?.is_lost() {
            break;
        }
        if frame % COLLECTION_INTERVAL_FRAMES == 0 {
            engine.collect_for(Duration::from_millis(1));
        }
    }
    println!("{}", arena(&mut engine)?);
    Ok(())
}

fn arena(engine: &mut Engine) -> Result<&mut Arena> {
    engine.session().ok_or_else(|| Error::new(ErrorKind::Usage, "the script must import \"game:arena\""))
}
