//! Machine code must never change a result: whatever runs here does the same in the interpreter.

mod background;
mod generator;
mod grammar;
mod host;
mod limits;
#[path = "../printed/mod.rs"]
mod printed;
mod random;
mod reload;
mod scripts;
mod tier;
