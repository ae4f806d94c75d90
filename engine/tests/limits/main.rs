//! Deep, large, endless and broken programs, through the public interface and on a small stack.

mod brim;
#[path = "../corpus/mod.rs"]
mod corpus;
mod determinism;
mod fuel;
mod host;
mod library;
mod memory;
mod mutations;
mod prices;
mod runaway;
mod size;
#[path = "../small_stack/mod.rs"]
mod small_stack;
mod stack;
mod turns;

use self::small_stack::on_small_stack;
