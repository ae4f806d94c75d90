//! The measures that are a script's loop around one crossing, and the Rust data that crosses.

use serde::{Deserialize, Serialize};

/// A script of `crossings/`, whose `run(passes, size)` answers a checksum.
#[derive(PartialEq)]
pub struct Crossing {
    pub name: &'static str,
    pub title: &'static str,
    pub(crate) script: &'static str,
    pub(crate) passes: i64,
    pub(crate) size: i64,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// The Luas run it too, and Protos aims to be so many times as fast as the best.
    Compared(f64),
    /// Of the peers, only Luau has vectors.
    Vectors,
    /// For Protos alone, to compare with the next kind.
    Linked,
    /// For Protos alone, with the natives in a shared library. It names the same measure with them linked in.
    Loaded(&'static str),
}

const TWICE: Kind = Kind::Compared(2.0);

const fn crossing(name: &'static str, title: &'static str, kind: Kind) -> Crossing {
    Crossing { name, title, script: name, passes: 1_000_000, size: 0, kind }
}

impl Crossing {
    const fn running(self, script: &'static str, passes: i64, size: i64) -> Crossing {
        Crossing { script, passes, size, ..self }
    }
}

pub static CROSSINGS: [Crossing; 17] = [
    crossing("host_type", "`body.x = body.x + body.speed()`", Kind::Compared(5.0)),
    crossing("method", "A host type's method", TWICE),
    crossing("field_read", "Reading its field", TWICE),
    crossing("field_write", "Writing its field", TWICE),
    crossing("linked_add", "A linked `add(a, b)`", Kind::Linked).running("add", 1_000_000, 0),
    crossing("loaded_add", "A shared library's `add(a, b)`", Kind::Loaded("linked_add")).running("add", 1_000_000, 0),
    crossing("loaded_method", "A shared library's method", Kind::Loaded("method")).running("method", 1_000_000, 0),
    crossing("vector_operators", "Four vector operators", Kind::Vectors),
    crossing("vector_methods", "A vector made, measured and normalised", Kind::Vectors),
    crossing("string_small", "A String of 16 bytes, in and out", TWICE).running("string", 500_000, 16),
    crossing("string_large", "A String of 64 KiB, in and out", TWICE).running("string", 5_000, 65_536),
    crossing("vec_small", "A `Vec` of 4 floats, in and out", TWICE).running("vec", 200_000, 4),
    crossing("vec_large", "A `Vec` of 10,000 floats, in and out", TWICE).running("vec", 300, 10_000),
    crossing("serde_small", "A serde struct, in and out", TWICE).running("struct", 50_000, 1),
    crossing("serde_large", "1,000 serde structs, in and out", TWICE).running("structs", 50, 1_000),
    crossing("callback_small", "A native that calls back once", TWICE).running("callback", 300_000, 1),
    crossing("callback_large", "A native that calls back 1,000 times", TWICE).running("callback", 1_000, 1_000),
];

#[derive(Serialize, Deserialize)]
pub struct Item {
    name: String,
    count: u32,
    weight: f64,
    is_equipped: bool,
}

impl Item {
    pub fn many(count: usize) -> Vec<Item> {
        (0..count).map(|n| Item { name: format!("potion {n}"), count: 0, weight: 0.5, is_equipped: n == 0 }).collect()
    }

    pub fn restocked(self) -> Item {
        Item { count: self.count + 1, ..self }
    }
}
