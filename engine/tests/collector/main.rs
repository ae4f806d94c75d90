//! The collector frees what is dead, and nothing else.

mod allocator;
mod barriers;
mod garbage;
mod stacks;
