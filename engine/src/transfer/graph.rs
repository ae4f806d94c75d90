//! The tables of a snapshot.
//!
//! Invariant: a node comes after its parent's, so that all can be allocated in order.

use std::ops::Range;
use std::sync::Arc;

use super::portable::Parcel;
use crate::compile::Unit;
use crate::heap::{Lease, State, Tag, Value};
use crate::number::Number;
use crate::vm::Native;

/// A value that means the same in every heap, or the number of a node.
#[derive(Clone, Copy)]
pub(super) struct Item(Value);

impl Item {
    #[inline]
    pub fn scalar(value: Value) -> Option<Item> {
        (value.as_raw().is_none() && !value.is(Tag::Packed)).then_some(Item(value))
    }

    /// For a value of the heap that all domains share.
    pub fn shared(value: Value) -> Item {
        Item(value)
    }

    pub fn node(index: usize) -> Item {
        Item(Value::word(0, index as u64))
    }

    /// `made` holds the copy of each node.
    #[inline]
    pub fn value(self, made: &[Value]) -> Value {
        if self.0.is(Tag::Word) { made[self.0.bits() as usize] } else { self.0 }
    }
}

#[derive(Default)]
pub(super) struct Graph {
    pub nodes: Vec<Node>,
    /// For each object in turn, its slots' values and then its elements.
    pub items: Vec<Item>,
    /// The slot names of each shape, as ranges of `text`.
    pub names: Vec<Range<usize>>,
    pub text: String,
    pub octets: Vec<u8>,
    /// The hashes that Map keys answered themselves, by the keys' indexes in `items`, in order.
    pub custom_hashes: Vec<(usize, Number)>,
    /// What the nodes own besides.
    pub other_bytes: usize,
    /// For all of it, once it is complete.
    pub lease: Option<Lease>,
}

pub(super) enum Node {
    Text(Range<usize>),
    Number(Box<Number>),
    Opaque(Parcel),
    Object(ObjectNode),
}

pub(super) struct ObjectNode {
    pub body: Body,
    pub parent: Item,
    pub state: State,
    /// A range of [`Graph::names`].
    pub names: Range<u32>,
}

/// What an object has besides slots. A count is of elements or entries.
pub(super) enum Body {
    Plain,
    /// An error that the engine made.
    Noted(Box<Words>),
    Array(u32),
    List(u32),
    Bytes(u32),
    Map {
        count: u32,
        by_identity: bool,
    },
    Native(&'static Native),
    /// A literal, compiled apart from its surroundings.
    Projection(Arc<Unit>),
}

pub(super) struct Words {
    pub message: String,
    pub help: Option<String>,
}

impl Graph {
    pub fn bytes(&self) -> usize {
        size_of::<Graph>()
            + size_of_val(&self.nodes[..])
            + size_of_val(&self.items[..])
            + size_of_val(&self.names[..])
            + size_of_val(&self.custom_hashes[..])
            + self.text.len()
            + self.octets.len()
            + self.other_bytes
    }
}
