//! The collector frees what is dead, and nothing else.

mod allocator;
mod barriers;
mod caches;
mod garbage;
mod stacks;
