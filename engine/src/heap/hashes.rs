//! What `hash()` answers. It is the same on every run, so no table is built on it that a script could flood.
//!
//! Maps file their keys by [`Value::standard_hash`], which has secrets and addresses in it, and which no script sees.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use hashbrown::HashMap;

use super::{Gc, Heap, Marker, Object, Tag, Value};

/// The objects whose hash has been asked for, held weakly. They are numbered in the order of asking.
#[derive(Default)]
pub(super) struct Identities {
    hashes: HashMap<Gc<Object>, i64>,
    count: u64,
}

impl Identities {
    /// Answers the bytes that the rest take.
    pub fn forget_unmarked(&mut self, marker: &Marker) -> usize {
        self.hashes.retain(|&object, _| marker.is_marked(object));
        self.hashes.shrink_to(4 * self.hashes.len());
        self.hashes.len() * IDENTITY_BYTES
    }
}

const IDENTITY_BYTES: usize = 32;

/// Short enough for a script to combine a few without leaving the small Integers.
fn fixed_hash(value: impl std::hash::Hash) -> i64 {
    (FixedState::default().hash_one(value) >> 16).cast_signed()
}

impl Value {
    /// Whether `hash()` answers its standard hash.
    pub(super) fn has_open_hash(self) -> bool {
        matches!(self.tag(), Tag::Int | Tag::Null | Tag::False | Tag::True | Tag::Packed)
    }
}

impl Heap {
    /// What the standard `hash()` answers. Identical values agree, so it serves as the identity hash too.
    pub fn public_hash(&mut self, value: Value) -> i64 {
        self.known_public_hash(value).unwrap_or_else(|| {
            self.identities.count += 1;
            self.identify(value, self.identities.count << 1)
        })
    }

    /// The same, unless it is an object that has not been asked yet.
    pub fn known_public_hash(&self, value: Value) -> Option<i64> {
        Some(match (value.as_object(), value.as_str()) {
            _ if value.has_open_hash() => value.standard_hash(),
            // Every Actor must agree on these.
            (Some(object), _) if object.is_immortal() => fixed_hash(object.shape().serial),
            (Some(object), _) => *self.identities.hashes.get(&object)?,
            (_, Some(text)) => fixed_hash(text.as_str()),
            _ if value.is_vector() => fixed_hash(value.canonical_lanes()),
            _ => value.with_number(|number| number.hash_by(&FixedState::default()))?,
        })
    }

    /// Gives a new object the hash of whatever else stands for the same `number`, in any heap.
    pub fn identify_as(&mut self, object: Value, number: u64) {
        self.identify(object, number << 1 | 1);
    }

    fn identify(&mut self, object: Value, number: u64) -> i64 {
        let hash = fixed_hash(number);
        self.identities.hashes.extend(object.as_object().map(|object| (object, hash)));
        self.account(IDENTITY_BYTES);
        hash
    }
}
