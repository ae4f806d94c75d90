//! Swarm, a small game. Rust owns the world, the input and the drawing, and the scripts own the rules.
//!
//! Start with `game.rs`, which is all that it takes to host the engine, and `api.rs`, which is what the scripts see.

mod api;
mod autopilot;
mod canvas;
mod draw;
mod game;
mod input;
mod screen;
mod world;

pub use api::Api;
pub use canvas::Canvas;
pub use game::{FRAME_SECONDS, Game, Setup};
pub use input::{Button, Input};
