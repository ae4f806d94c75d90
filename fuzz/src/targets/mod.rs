//! The targets. Each takes any bytes, and panics only at a fault.

mod data;
mod operations;
mod programs;
mod reload;

pub struct Target {
    pub name: &'static str,
    pub run: fn(&[u8]),
    /// The first inputs, given the repository's scripts.
    pub seeds: fn(&[String]) -> Vec<Vec<u8>>,
    /// How many of its mutations follow the syntax tree.
    pub tree_share: f32,
}

pub const ALL: &[Target] = &[
    Target { name: "parser", run: programs::parse, seeds: programs::pieces, tree_share: 0.1 },
    Target { name: "compiler", run: programs::compile, seeds: programs::pieces, tree_share: 0.95 },
    Target { name: "interpreter", run: programs::interpret, seeds: programs::wholes, tree_share: 0.95 },
    Target { name: "jit", run: programs::compare_tiers, seeds: programs::wholes, tree_share: 0.98 },
    Target { name: "reload", run: reload::run, seeds: reload::seeds, tree_share: 0.95 },
    Target { name: "library", run: operations::send, seeds: operations::seeds, tree_share: 0.0 },
    Target { name: "transfer", run: operations::transfer, seeds: operations::seeds, tree_share: 0.0 },
    Target { name: "data", run: data::run, seeds: data::seeds, tree_share: 0.0 },
];
