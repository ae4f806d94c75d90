//! From a key's hash to its entry's position: open addressing, at most half full, with no removal.
//!
//! A removed entry leaves its bucket pointing at a hole until the Map is rebuilt. A bucket has the hash beside the
//! position, so a search reads one line of memory fewer than it would in a table with control bytes.

#[derive(Clone, Copy)]
struct Bucket {
    hash: u32,
    /// One more than the position, so that an empty bucket is zero.
    place: u32,
}

/// Its size is zero, or a power of two.
#[derive(Clone, Default)]
pub struct MapIndex(Box<[Bucket]>);

impl MapIndex {
    pub fn with_room(entries: usize) -> MapIndex {
        MapIndex(vec![Bucket { hash: 0, place: 0 }; (2 * entries).next_power_of_two()].into())
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.0)
    }

    /// The first bucket from `hash` on that is empty, or has that hash and a position that is `wanted`.
    #[inline(always)]
    fn probe(&self, hash: u32, mut wanted: impl FnMut(usize) -> bool) -> usize {
        let mask = self.0.len() - 1;
        let mut at = hash as usize & mask;
        loop {
            let Bucket { hash: its_hash, place } = self.0[at];
            if place == 0 || its_hash == hash && wanted(place as usize - 1) {
                return at;
            }
            at = (at + 1) & mask;
        }
    }

    #[inline(always)]
    pub fn find(&self, hash: u32, is_match: impl FnMut(usize) -> bool) -> Option<usize> {
        (self.0[self.probe(hash, is_match)].place as usize).checked_sub(1)
    }

    /// It takes over the bucket of a hole with the same hash, so that a key which comes and goes leaves no trail.
    #[inline(always)]
    pub fn insert(&mut self, hash: u32, position: usize, is_hole: impl FnMut(usize) -> bool) {
        self.0[self.probe(hash, is_hole)] = Bucket { hash, place: position as u32 + 1 };
    }
}
