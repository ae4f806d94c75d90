//! Keys with a `hash` or `==` of their own.
//!
//! An entry's recorded hash is its key's public hash, unless a script's own
//! `hash` supplied it; only those are stored. The index goes by standard hashes,
//! which are secret, so a search by a script's hash also needs a directory.

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::{MapObject, Search, counted_position};
use crate::heap::{Gc, Heap, Value};
use crate::number::Number;

/// What a Map keeps once a key's own `hash` or `==` has been used on it.
#[derive(Clone, Default)]
pub(super) struct Custom {
    /// By position.
    hashes: HashMap<u32, Number>,
    /// The positions of the keys that the index knows by a secret, under their public hashes. Some may be holes.
    directory: HashMap<i64, SmallVec<[u32; 4]>>,
    /// Where the entries begin that the directory has yet to hear of.
    unlisted: usize,
    /// What the hashes own, and what the directory has grown by.
    bytes: usize,
}

impl Custom {
    pub fn add(&mut self, position: usize, hash: Number) {
        self.bytes += hash.heap_bytes();
        self.hashes.insert(position as u32, hash);
    }

    pub fn remove(&mut self, position: usize) -> Option<Number> {
        self.hashes.remove(&(position as u32)).inspect(|hash| self.bytes -= hash.heap_bytes())
    }

    /// For when the entries at `positions` are moved together.
    pub fn close_holes(&mut self, positions: impl Iterator<Item = usize>) {
        let mut old = std::mem::take(self);
        positions.zip((0..).step_by(2)).for_each(|(from, to)| _ = old.remove(from).map(|hash| self.add(to, hash)));
    }

    pub fn owned_bytes(&self) -> usize {
        size_of::<Custom>() + self.hashes.allocation_size() + self.directory.allocation_size() + self.bytes
    }
}

impl Gc<MapObject> {
    /// Tells the directory of one more entry, and answers its key. With none, the directory is complete.
    pub fn list_next(self, heap: &mut Heap) -> Option<Value> {
        let mut custom = self.custom_hashes.borrow_mut();
        let Custom { hashes, directory, unlisted, bytes } = &mut **custom.get_or_insert_default();
        let (key, position) = (self.entries().get(*unlisted)?, *unlisted as u32);
        *unlisted += 2;
        if !(key.is_absent() || key.has_open_hash() || hashes.contains_key(&position)) {
            let positions = directory.entry(heap.public_hash(key)).or_default();
            if positions.last().is_some_and(|&last| self.key_at(last as usize).is_absent()) {
                positions.pop();
            }
            positions.push(position);
            *bytes += size_of::<u64>();
            heap.account(2 * size_of::<(i64, SmallVec<[u32; 4]>)>());
        }
        Some(key)
    }

    /// The positions of the entries whose recorded hash is the Integer `hash`, in order. The directory must be complete.
    pub fn positions_with_hash(self, hash: &Number) -> Vec<usize> {
        let mut positions = self.indexed_positions(hash);
        if let (Some(custom), Number::Int(hash)) = (self.custom_hashes.borrow_mut().as_mut(), hash)
            && let Some(listed) = custom.directory.get_mut(hash)
        {
            listed.retain(|at| !self.key_at(*at as usize).is_absent());
            positions.extend(listed.iter().map(|&at| at as usize));
        }
        positions.sort_unstable();
        positions
    }

    fn indexed_positions(self, hash: &Number) -> Vec<usize> {
        let has_hash =
            |&at: &usize| match self.custom_hashes.borrow().as_ref().and_then(|it| it.hashes.get(&(at as u32))) {
                Some(custom) => custom.equals(hash),
                None => self.key_at(at).has_open_hash() && Number::Int(self.key_at(at).standard_hash()).equals(hash),
            };
        match self.search.get() {
            Search::Indexed => {}
            Search::Counting => {
                let is_entry = |&at: &usize| self.entries().get(at).is_some_and(|key| !key.is_absent());
                return counted_position(self.first_key.get(), hash.hash())
                    .filter(is_entry)
                    .filter(has_hash)
                    .into_iter()
                    .collect();
            }
            Search::Linear => return self.positions().filter(has_hash).collect(),
        }
        let index = self.index.borrow();
        let candidates = index.iter_hash(self.scatter(hash.hash())).map(|&at| at as usize);
        candidates.filter(has_hash).collect()
    }

    /// What the key's own `hash` answered, unless that was its public hash.
    pub fn custom_hash(self, position: usize) -> Option<Number> {
        self.custom_hashes.borrow().as_ref()?.hashes.get(&(position as u32)).cloned()
    }
}
