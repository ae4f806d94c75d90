//! What small Integers are known to lie between, which spares them tests of overflow and of sign.
//!
//! A range never spares the guard of a load or of a divisor: those may move out of a loop, ahead of what the range rests on.

use super::state::Fact;
use super::{Builder, Step};
use crate::vm::jit::graph::{IntCC, Op, Var, Width};
use crate::vm::jit::tiers::{MODEST, Traits};

/// Both ends are included. It is wide enough for a product of two words.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Range {
    pub low: i128,
    pub high: i128,
}

impl Range {
    pub const WORD: Range = Range::between(i64::MIN, i64::MAX);

    pub const fn between(low: i64, high: i64) -> Range {
        Range { low: low as i128, high: high as i128 }
    }

    pub fn or(self, other: Range) -> Range {
        Range { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn and(self, other: Range) -> Range {
        Range { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    pub fn is_inside(self, other: Range) -> bool {
        self.low >= other.low && self.high <= other.high
    }

    /// The results of `combine`, which must take its extremes at the ends of both.
    pub fn across(self, other: Range, combine: fn(i128, i128) -> i128) -> Range {
        let ends = [(self.low, other.low), (self.low, other.high), (self.high, other.low), (self.high, other.high)];
        let results = ends.map(|(left, right)| combine(left, right)).map(|it| Range { low: it, high: it });
        results.into_iter().reduce(Range::or).expect("there are four")
    }
}

impl Builder<'_> {
    /// On the present path.
    pub(super) fn range_of(&self, int: Var) -> Range {
        let flags = self.state.facts.iter().filter_map(|(_, fact)| match *fact {
            Fact::Flag(flag, holds) => self.implied_by(flag, holds, int),
            _ => None,
        });
        flags.fold(self.range_everywhere(int), Range::and)
    }

    fn range_everywhere(&self, int: Var) -> Range {
        match self.graph.inst(int).op {
            Op::Constant(bits) => Range::between(bits.cast_signed(), bits.cast_signed()),
            Op::Load(place) if place.width == Width::Byte => Range::between(0, u8::MAX.into()),
            Op::Load(place) if place.width == Width::Half => Range::between(0, u32::MAX.into()),
            Op::Load(place) if place.width == Width::SignedHalf => Range::between(i32::MIN.into(), i32::MAX.into()),
            _ => self.ranges.get(&int).copied().unwrap_or(Range::WORD),
        }
    }

    /// What the outcome of a comparison says of `int`.
    fn implied_by(&self, flag: Var, holds: bool, int: Var) -> Option<Range> {
        use cranelift_codegen::ir::condcodes::CondCode;
        let (Op::Compare(condition), &[left, right]) = (self.graph.inst(flag).op, &self.graph.inst(flag).operands[..])
        else {
            return None;
        };
        let condition = if holds { condition } else { condition.complement() };
        let (condition, other, shift) = match (self.graph.inst(left).op, &self.graph.inst(left).operands[..]) {
            _ if left == int => (condition, right, 0),
            _ if right == int => (condition.swap_args(), left, 0),
            // As `is_within` writes it.
            (Op::Add, &[shifted, by]) if shifted == int && condition == IntCC::UnsignedLessThanOrEqual => {
                (condition, right, i64::try_from(self.graph.constant(by)?).ok()?.into())
            }
            _ => return None,
        };
        let Range { low, high } = self.range_everywhere(other);
        Some(match condition {
            IntCC::Equal => Range { low, high },
            IntCC::SignedLessThan => Range { high: high - 1, ..Range::WORD },
            IntCC::SignedLessThanOrEqual => Range { high, ..Range::WORD },
            IntCC::SignedGreaterThan => Range { low: low + 1, ..Range::WORD },
            IntCC::SignedGreaterThanOrEqual => Range { low, ..Range::WORD },
            IntCC::UnsignedLessThan if low >= 0 => Range { low: 0, high: high - 1 },
            IntCC::UnsignedLessThanOrEqual if low >= 0 => Range { low: -shift, high: high - shift },
            _ => return None,
        })
    }

    /// Answers what `make` does, which is known to be in `range`. One that was made before is used on other paths too.
    pub(super) fn ranged(&mut self, range: Range, make: impl FnOnce(&mut Self) -> Var) -> Var {
        let first_new = self.graph.insts.len() as u32;
        let var = make(self);
        if var.0 >= first_new {
            self.ranges.insert(var, range.and(Range::WORD));
        }
        var
    }

    /// `range` must hold zero.
    pub(super) fn is_within(&mut self, int: Var, range: Range) -> Var {
        if self.range_of(int).is_inside(range) {
            return self.flag(true);
        }
        let shifted = self.offset(int, -range.low as i64);
        self.compare_to(IntCC::UnsignedLessThanOrEqual, shifted, (range.high - range.low) as u64)
    }

    /// Insists that `int` is as modest as it has been, if that guard can move out of a loop.
    pub(super) fn narrow(&mut self, int: Var) -> Step {
        let is_likely = self.site().has_never_seen(Traits::LARGE);
        let is_wide = !self.range_of(int).is_inside(Range::between(-(1 << 32), 1 << 32));
        if is_likely && is_wide && self.is_invariant(int) && self.graph.constant(int).is_none() {
            let is_modest = self.is_within(int, Range::between(-MODEST, MODEST));
            self.insist(is_modest, true)?;
        }
        Ok(())
    }
}
