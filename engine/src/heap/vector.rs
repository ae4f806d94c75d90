//! Vectors of two and three `f32`, inside the value itself: `x` and `y` in `bits`, and `z` at the top of the head.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use foldhash::fast::RandomState;
use glam::{Vec2, Vec3, Vec4};

use super::{Tag, Value};

impl Value {
    #[inline(always)]
    pub fn vec2(vector: Vec2) -> Value {
        Value::with_extra(Tag::Vec2, 0, u64::from(vector.x.to_bits()) | u64::from(vector.y.to_bits()) << 32)
    }

    #[inline(always)]
    pub fn vec3(vector: Vec3) -> Value {
        Value::with_extra(Tag::Vec3, u64::from(vector.z.to_bits()) << 24, Value::vec2(vector.truncate()).bits())
    }

    #[inline(always)]
    pub fn is_vector(self) -> bool {
        self.is(Tag::Vec2) || self.is(Tag::Vec3)
    }

    /// The components of either kind of vector. Those of anything else mean nothing.
    #[inline(always)]
    pub fn lanes(self) -> Vec3 {
        let lane = |bits: u64| f32::from_bits(bits as u32);
        Vec3::new(lane(self.bits()), lane(self.bits() >> 32), lane(self.head() >> 32))
    }

    /// A vector of the same kind as this one.
    #[inline(always)]
    pub fn with_lanes(self, lanes: Vec3) -> Value {
        if self.is(Tag::Vec3) { Value::vec3(lanes) } else { Value::vec2(lanes.truncate()) }
    }

    /// A vector of this one's kind. `combine` is given the `x` and `y` of both, and then for a Vec3 their `z`, so that
    /// each word goes to the processor's vector unit and back whole. The other lanes mean nothing.
    #[inline(always)]
    pub fn combine_lanes(self, other: Value, combine: impl Fn(Vec4, Vec4) -> Vec4) -> Value {
        const Z: u64 = !0 << 32;
        let words = |a: u64, b: u64| {
            let lanes =
                |word: u64| Vec4::new(f32::from_bits(word as u32), f32::from_bits((word >> 32) as u32), 0.0, 0.0);
            let combined = combine(lanes(a), lanes(b));
            u64::from(combined.x.to_bits()) | u64::from(combined.y.to_bits()) << 32
        };
        let bits = words(self.bits(), other.bits());
        if self.is(Tag::Vec2) {
            return Value::with_extra(Tag::Vec2, 0, bits);
        }
        Value::with_extra(Tag::Vec3, (words(self.head() & Z, other.head() & Z) & Z) >> 8, bits)
    }

    #[inline(always)]
    pub fn as_vec2(self) -> Option<Vec2> {
        self.is(Tag::Vec2).then(|| self.lanes().truncate())
    }

    #[inline(always)]
    pub fn as_vec3(self) -> Option<Vec3> {
        self.is(Tag::Vec3).then(|| self.lanes())
    }

    /// `==` for a vector, which compares components as Floats.
    pub(super) fn vector_equals(self, other: Value) -> bool {
        self.tag() == other.tag() && self.lanes() == other.lanes()
    }

    /// `===` for a vector, which tells the zeros apart and has one NaN.
    #[inline(never)]
    pub(super) fn vector_is_identical(self, other: Value) -> bool {
        self.tag() == other.tag() && with_one_nan(self.lanes()).same_words(with_one_nan(other.lanes()))
    }

    /// The bits of the components, the same for equal vectors.
    pub(super) fn canonical_lanes(self) -> (u64, u32) {
        // Adding zero makes both zeros the same.
        let canonical = with_one_nan(self.lanes() + Vec3::ZERO);
        (canonical.bits(), (canonical.head() >> 32) as u32)
    }

    pub(super) fn vector_hash(self) -> i64 {
        static SALT: LazyLock<RandomState> = LazyLock::new(RandomState::default);
        SALT.hash_one(self.canonical_lanes()).cast_signed()
    }
}

fn with_one_nan(lanes: Vec3) -> Value {
    Value::vec3(Vec3::select(lanes.is_nan_mask(), Vec3::NAN, lanes))
}
