//! The plugin in a real, headless app.

mod assets;
mod data;
mod game;
mod hooks;
mod manual;
mod messages;
mod world;
