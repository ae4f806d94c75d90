//! Deep, large, endless and broken programs, through the public interface and on a small stack.

#[path = "../corpus/mod.rs"]
mod corpus;
mod fuel;
mod library;
mod mutations;
mod runaway;
mod size;
#[path = "../small_stack/mod.rs"]
mod small_stack;
mod stack;

use self::small_stack::on_small_stack;
