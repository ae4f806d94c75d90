//! The algorithm behind `math:random`: Blackman and Vigna's xoshiro256++, seeded by SplitMix64.
//!
//! Replays and saves depend on every bit that this file produces, so none of it may ever change. That is also why it
//! is written here: the usual crates may change how they sample a range from one release to the next.

use std::array;

/// Never all zeros.
#[derive(Clone, Copy, Debug)]
pub struct Xoshiro([u64; 4]);

impl Xoshiro {
    pub fn seeded(mut seed: u64) -> Xoshiro {
        Xoshiro(array::from_fn(|_| {
            seed = seed.wrapping_add(0x9e37_79b9_7f4a_7c15);
            let mixed = (seed ^ seed >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
            mixed ^ mixed >> 31
        }))
    }

    /// Text, because many readers of JSON round an Integer beyond 53 bits.
    pub fn to_hex(self) -> String {
        self.0.map(|word| format!("{word:016x}")).concat()
    }

    pub fn from_hex(text: &str) -> Option<Xoshiro> {
        let is_hex = text.len() == 64 && text.bytes().all(|digit| digit.is_ascii_hexdigit());
        let word = |index: usize| u64::from_str_radix(&text[16 * index..][..16], 16).expect("it is 16 hex digits");
        is_hex.then(|| array::from_fn(word)).filter(|&words| words != [0; 4]).map(Xoshiro)
    }

    #[inline(always)]
    fn bits(&mut self) -> u64 {
        let [a, b, c, d] = self.0;
        self.0 = [a ^ d ^ b, b ^ c ^ a, c ^ a ^ b << 17, (d ^ b).rotate_left(45)];
        a.wrapping_add(d).rotate_left(23).wrapping_add(a)
    }

    /// A multiple of 2^-53 that is below 1.
    #[inline(always)]
    pub fn fraction(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Lemire's method: the high half of a product, unless its low half shows that it is one of the surplus.
    #[inline(always)]
    pub fn below(&mut self, bound: u64) -> u64 {
        loop {
            let product = u128::from(self.bits()) * u128::from(bound);
            if product as u64 >= bound || product as u64 >= bound.wrapping_neg() % bound {
                return (product >> 64) as u64;
            }
        }
    }

    /// Fisher and Yates's, from the last element down.
    pub fn shuffle<T>(&mut self, elements: &mut [T]) {
        for last in (1..elements.len()).rev() {
            elements.swap(last, self.below(last as u64 + 1) as usize);
        }
    }
}
