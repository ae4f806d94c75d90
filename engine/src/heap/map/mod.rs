//! The storage of Map and IdentityMap: entries in insertion order, and an index over them.
//!
//! Keys and values alternate in one buffer, so that `each` walks a snapshot as
//! it does for an Array. A removed entry leaves an absent key behind, until
//! the buffer is full or mostly holes. A position is an offset in that buffer.
//!
//! A small Map, and one that is filled in counting order as an array would be,
//! need no index (see [`Search`]).

mod custom;

use std::cell::{Cell, RefCell};
use std::hash::BuildHasher;
use std::sync::LazyLock;

use hashbrown::HashTable;

use self::custom::Custom;
use super::cell::Kind;
use super::{Buffer, Gc, Heap, Marker, Object, OutOfMemory, ShapeRef, Str, Tag, Value};
use crate::number::Number;

const LEAST_ENTRIES: usize = 4;
pub const MOST_ENTRIES_WITHOUT_INDEX: usize = 8;

/// How an entry is found from its hash.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Search {
    Linear,
    /// The keys are the Integers from the Map's `first_key` on, in order, though some may have been removed.
    Counting,
    Indexed,
}

#[repr(C)]
pub struct MapObject {
    pub object: Object,
    pub(super) entries: Cell<Gc<Buffer>>,
    pub(super) first_key: Cell<i64>,
    search: Cell<Search>,
    /// Positions. It has room for all that the entries have, so it never grows by itself.
    index: RefCell<HashTable<u32>>,
    pub(super) len: Cell<u32>,
    last_found: Cell<u32>,
    /// Every entry before this position is a hole.
    first: Cell<u32>,
    /// How many searches are running a key's `hash` or `==`. The entries may not change meanwhile.
    pub searches: Cell<u32>,
    salt: u64,
    custom_hashes: RefCell<Option<Box<Custom>>>,
}

impl Gc<MapObject> {
    #[inline(always)]
    pub fn value(self) -> Value {
        Value::pointer(if self.is_by_identity() { Tag::IdentityMap } else { Tag::Map }, self)
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.len.get() as usize
    }

    #[inline(always)]
    pub fn is_by_identity(self) -> bool {
        self.raw().kind == Kind::IdentityMap
    }

    /// The keys and values, with holes. A later write may move them to another buffer.
    #[inline(always)]
    pub fn entries(self) -> Gc<Buffer> {
        self.entries.get()
    }

    /// Where a walk can begin.
    #[inline(always)]
    pub fn first_position(self) -> usize {
        self.first.get() as usize
    }

    /// Where the entries are, in order.
    pub fn positions(self) -> impl Iterator<Item = usize> {
        (self.first_position()..self.entries().len()).step_by(2).filter(move |&at| !self.key_at(at).is_absent())
    }

    /// The keys and values in order. The Map must not change meanwhile.
    pub fn iter(self) -> impl Iterator<Item = (Value, Value)> {
        self.positions().map(move |at| (self.key_at(at), self.value_at(at)))
    }

    #[inline(always)]
    fn is_indexed(self) -> bool {
        self.search.get() == Search::Indexed
    }

    /// Whether the keys seem to be the Integers from `first_key` on.
    #[cfg(jit)]
    pub fn is_in_counting_order(self) -> bool {
        let counts = |at| self.counts_from(self.first_key.get(), at);
        self.search.get() == Search::Counting || !self.is_indexed() && self.positions().all(counts)
    }

    #[inline(always)]
    pub fn key_at(self, position: usize) -> Value {
        self.entries().places()[position].get()
    }

    #[inline(always)]
    pub fn value_at(self, position: usize) -> Value {
        self.entries().places()[position + 1].get()
    }

    /// Whether any key may have been filed under a hash that a script supplied.
    #[inline(always)]
    pub fn has_custom_hashes(self) -> bool {
        self.custom_hashes.borrow().is_some()
    }

    /// Mixes in a secret, so that a script cannot choose keys that collide.
    #[inline(always)]
    fn scatter(self, hash: i64) -> u64 {
        let product = u128::from(hash as u64 ^ self.salt) * 0x9E37_79B9_7F4A_7C15;
        let folded = (product >> 64) as u64 ^ product as u64;
        folded ^ folded >> 32
    }

    #[inline(always)]
    fn find_by(self, hash: i64, key: Value, is_match: impl Fn(Value, Value) -> bool + Copy) -> Option<usize> {
        let entries = self.entries();
        match self.search.get() {
            Search::Indexed => {}
            Search::Counting => {
                return counted_position(self.first_key.get(), hash)
                    .filter(|&at| entries.get(at).is_some_and(|stored| is_match(key, stored)));
            }
            Search::Linear => {
                // Most keys that are there are the very same words, which can be found with no branch to mispredict.
                let keys = entries.places().chunks_exact(2).map(|entry| entry[0].get());
                let likely = keys.clone().zip((0..).step_by(2)).fold(usize::MAX, |found, (stored, at)| {
                    std::hint::select_unpredictable(stored.bits() == key.bits(), at, found)
                });
                if entries.get(likely).is_some_and(|stored| is_match(key, stored)) {
                    return Some(likely);
                }
                return keys.into_iter().position(move |stored| is_match(key, stored)).map(|at| 2 * at);
            }
        }
        let index = self.index.borrow();
        let found = index.find(
            self.scatter(hash),
            #[inline(always)]
            move |&at| entries.get(at as usize).is_some_and(|stored| is_match(key, stored)),
        );
        found.map(|&at| at as usize)
    }

    /// The position of `key`, whose `hash` and `==` must be the standard ones unless this is an IdentityMap.
    #[inline(always)]
    pub fn find(self, key: Value) -> Option<usize> {
        // A test or a read is very often followed by a write to the same key. Only NaN may differ from itself.
        let last = self.last_found.get() as usize;
        if self.entries().get(last).is_some_and(|stored| stored.same_words(key))
            && !matches!(key.tag(), Tag::Float | Tag::Vec2 | Tag::Vec3 | Tag::Complex)
        {
            return Some(last);
        }
        let found = self.find_anew(key);
        found.inspect(|&position| self.last_found.set(position as u32))
    }

    #[inline(always)]
    fn find_anew(self, key: Value) -> Option<usize> {
        match (key.as_str(), key.as_int()) {
            (Some(text), _) => self.find_string(text),
            (_, Some(int)) => self.find_int(int),
            _ => self.find_other(key),
        }
    }

    #[inline(never)]
    pub fn find_string(self, text: Gc<Str>) -> Option<usize> {
        self.find_by(
            text.hash().into(),
            text.value(),
            #[inline(always)]
            move |_, stored| match stored.as_str() {
                Some(stored) => text == stored || text.hash() == stored.hash() && text.equals(stored),
                None => false,
            },
        )
    }

    #[inline(never)]
    pub fn find_int(self, key: i64) -> Option<usize> {
        // No other exact family can equal a small Integer.
        let may_equal =
            move |stored: Value| matches!(stored.tag(), Tag::Float | Tag::Complex) && !self.is_by_identity();
        self.find_by(
            key,
            Value::int(key),
            #[inline(always)]
            move |key, stored| key.same_words(stored) || may_equal(stored) && key.standard_equals(stored),
        )
    }

    #[inline(never)]
    fn find_other(self, key: Value) -> Option<usize> {
        match key.is_number() || key.is_vector() {
            true if self.is_by_identity() => self.find_by(key.standard_hash(), key, Value::is_identical),
            true => self.find_by(key.standard_hash(), key, Value::standard_equals),
            false => self.find_by(key.standard_hash(), key, Value::same_words),
        }
    }

    #[inline(always)]
    fn scattered_hash(self, position: usize) -> u64 {
        let custom = self.has_custom_hashes().then(|| self.custom_hash(position).map(|hash| hash.hash())).flatten();
        let key = self.key_at(position);
        // No search can find a NaN, so a Map can take any number of them, and they must not share a hash.
        let may_be_nan = matches!(key.tag(), Tag::Float | Tag::Vec2 | Tag::Vec3 | Tag::Complex);
        let is_nan = may_be_nan && !self.is_by_identity() && !key.standard_equals(key);
        self.scatter(custom.unwrap_or_else(|| if is_nan { position as i64 } else { key.standard_hash() }))
    }

    #[inline(always)]
    fn add_to_index(self, index: &mut HashTable<u32>, position: usize) {
        index.insert_unique(self.scattered_hash(position), position as u32, |&at| self.scattered_hash(at as usize));
    }

    /// The entries, with no walkers. Positions stay as they are.
    #[inline(always)]
    fn unshared(self, heap: &mut Heap) -> Result<Gc<Buffer>, OutOfMemory> {
        if self.entries().has_walkers() {
            self.entries.set(heap.replacement(self.entries(), self.entries().capacity())?);
        }
        Ok(self.entries())
    }

    #[inline(always)]
    pub fn set_value_at(self, heap: &mut Heap, position: usize, value: Value) -> Result<(), OutOfMemory> {
        let entries = self.unshared(heap)?;
        heap.store(&entries.places()[position + 1], value);
        Ok(())
    }

    /// Adds a last entry for a key that is not there. `custom_hash` is what the key's own `hash` answered.
    #[inline(always)]
    pub fn append(
        self,
        heap: &mut Heap,
        key: Value,
        value: Value,
        custom_hash: Option<Number>,
    ) -> Result<(), OutOfMemory> {
        if self.entries().len() == self.entries().capacity() {
            self.rebuild(heap, (2 * self.len()).max(LEAST_ENTRIES))?;
        }
        let entries = self.unshared(heap)?;
        let position = entries.len();
        if let Some(hash) = custom_hash {
            heap.account(2 * size_of::<Number>() + hash.heap_bytes());
            self.custom_hashes.borrow_mut().get_or_insert_default().add(position, hash);
        }
        entries.try_push(key);
        entries.try_push(value);
        self.len.set(self.len.get() + 1);
        match self.search.get() {
            Search::Indexed => self.add_to_index(&mut self.index.borrow_mut(), position),
            Search::Counting if !self.counts_from(self.first_key.get(), position) => self.make_index(heap),
            _ => {}
        }
        Ok(())
    }

    /// Removes the entry at `position` and answers its value. Other positions may change.
    #[inline(always)]
    pub fn remove_at(self, heap: &mut Heap, position: usize) -> Result<Value, OutOfMemory> {
        let entries = self.unshared(heap)?;
        if self.is_indexed() {
            let (hash, mut index) = (self.scattered_hash(position), self.index.borrow_mut());
            index.find_entry(hash, |&at| at as usize == position).map(|entry| entry.remove()).ok();
        }
        if let Some(custom) = self.custom_hashes.borrow_mut().as_mut() {
            custom.remove(position);
        }
        self.len.set(self.len.get() - 1);
        let value = self.value_at(position);
        heap.store(&entries.places()[position], Value::ABSENT);
        heap.store(&entries.places()[position + 1], Value::NULL);
        while entries.get(self.first_position()).is_some_and(Value::is_absent) {
            self.first.set(self.first.get() + 2);
        }
        if entries.len() > 8 * (self.len() + LEAST_ENTRIES) {
            // The entry is gone either way. With no memory for this, the holes only stay longer.
            _ = self.rebuild(heap, (2 * self.len()).max(LEAST_ENTRIES));
        }
        Ok(value)
    }

    pub fn clear(self, heap: &mut Heap) {
        let empty = heap.buffer(0);
        heap.shade_cell(self.entries.replace(empty));
        self.index.take();
        self.custom_hashes.take();
        self.len.set(0);
        self.search.set(Search::Linear);
        self.first.set(0);
    }

    /// Fills this empty Map with the entries of `source` and their recorded hashes.
    pub fn copy_from(self, heap: &mut Heap, source: Gc<MapObject>) -> Result<(), OutOfMemory> {
        heap.check_room(source.owned_bytes())?;
        self.entries.set(heap.replacement(source.entries(), source.entries().capacity())?);
        self.len.set(source.len.get());
        self.search.set(source.search.get());
        self.first_key.set(source.first_key.get());
        self.index.replace(source.index.borrow().clone());
        self.custom_hashes.replace(source.custom_hashes.borrow().clone());
        self.first.set(source.first.get());
        heap.account(self.owned_bytes());
        Ok(())
    }

    /// Closes the holes, and leaves room for about `room` entries.
    #[cold]
    fn rebuild(self, heap: &mut Heap, room: usize) -> Result<(), OutOfMemory> {
        let old = self.entries();
        if old.len() == 2 * self.len() {
            self.entries.set(heap.replacement(old, 2 * room)?);
        } else {
            // The marker may be partway through the buffer, and would miss what moves down.
            let fits = (3 * room / 2..=4 * room).contains(&old.capacity()) && room > MOST_ENTRIES_WITHOUT_INDEX;
            let stays = fits && !old.has_walkers() && !heap.is_marking();
            let new = if stays { old } else { heap.checked_buffer::<Value>(2 * room)? };
            if let Some(custom) = self.custom_hashes.borrow_mut().as_mut() {
                custom.close_holes(self.positions());
            }
            new.keep_pairs_of(old);
            heap.shade_cell(self.entries.replace(new));
            self.first.set(0);
        }
        let first_key = self.entries().get(0).and_then(Value::as_int).filter(|_| !self.is_indexed());
        if room <= MOST_ENTRIES_WITHOUT_INDEX {
            self.index.take();
            self.search.set(Search::Linear);
        } else if let Some(first_key) =
            first_key.filter(|&first| self.positions().all(|at| self.counts_from(first, at)))
        {
            self.first_key.set(first_key);
            self.search.set(Search::Counting);
        } else {
            self.make_index(heap);
        }
        Ok(())
    }

    #[inline(always)]
    fn counts_from(self, first_key: i64, position: usize) -> bool {
        self.key_at(position).as_int().and_then(|key| counted_position(first_key, key)) == Some(position)
    }

    /// Makes a new index, with as much room as the entries have.
    #[cold]
    fn make_index(self, heap: &mut Heap) {
        let (room, mut index) = (self.entries().capacity() / 2, self.index.borrow_mut());
        let before = index.allocation_size();
        index.clear();
        if !(room..4 * room).contains(&index.capacity()) {
            *index = HashTable::with_capacity(room);
        }
        self.positions().for_each(|position| self.add_to_index(&mut index, position));
        heap.account(index.allocation_size().saturating_sub(before));
        self.search.set(Search::Indexed);
    }

    pub(super) fn trace(self, marker: &mut Marker) -> usize {
        self.object.trace_fields(marker);
        marker.cell(self.entries());
        size_of::<MapObject>() + self.owned_bytes()
    }

    /// What it has besides its entries.
    pub fn owned_bytes(self) -> usize {
        self.index.borrow().allocation_size() + self.custom_hashes.borrow().as_deref().map_or(0, Custom::owned_bytes)
    }
}

/// Where the run of holes that starts at `first` ends. A hole's value remembers that, for the next walk to jump there.
#[inline]
pub fn past_holes(entries: Gc<Buffer>, first: usize) -> usize {
    let (places, mut at) = (entries.places(), first);
    while places.get(at).is_some_and(|key| key.get().is_absent()) {
        at = places[at + 1].get().as_int().map_or(at + 2, |end| end as usize);
    }
    places[first + 1].set_unbarriered(Value::count(at));
    at
}

#[inline(always)]
fn counted_position(first_key: i64, key: i64) -> Option<usize> {
    u32::try_from(key.wrapping_sub(first_key) as u64).ok().and_then(|offset| (offset as usize).checked_mul(2))
}

impl Heap {
    /// A Map that shares the entries of `source`. It is good for one walk, started at once, and for nothing else.
    pub fn map_view(&mut self, shape: ShapeRef, source: Gc<MapObject>) -> Value {
        let view = self.map(shape, false);
        let map = view.as_any_map().expect("a Map was made");
        map.entries.set(source.entries());
        map.first.set(source.first.get());
        view
    }

    /// An empty Map, or IdentityMap.
    pub fn map(&mut self, shape: ShapeRef, by_identity: bool) -> Value {
        self.map_with_room(shape, by_identity, 0)
    }

    /// The same, with room for so many entries. They must be few enough to need no index.
    #[inline]
    pub fn map_with_room(&mut self, shape: ShapeRef, by_identity: bool, room: usize) -> Value {
        debug_assert!(room <= MOST_ENTRIES_WITHOUT_INDEX);
        static SALT: LazyLock<u64> = LazyLock::new(|| foldhash::fast::RandomState::default().hash_one(0));
        let (kind, tag) = if by_identity { (Kind::IdentityMap, Tag::IdentityMap) } else { (Kind::Map, Tag::Map) };
        let map = MapObject {
            object: self.object_head(kind, shape),
            entries: Cell::new(self.buffer(2 * room.max(LEAST_ENTRIES))),
            first_key: Cell::new(0),
            search: Cell::new(Search::Linear),
            index: RefCell::default(),
            len: Cell::new(0),
            last_found: Cell::new(0),
            first: Cell::new(0),
            searches: Cell::new(0),
            salt: *SALT,
            custom_hashes: RefCell::default(),
        };
        Value::pointer(tag, self.emplace(map, 0))
    }
}
