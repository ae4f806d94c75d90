//! Quotients and remainders of small Integers. A constant divisor needs no division.

use super::ranges::Range;
use super::{Builder, Step};
use crate::vm::jit::graph::{IntCC, Op, Var};
use crate::vm::jit::tiers::Traits;

impl Builder<'_> {
    /// `op` is `Divide`, which truncates, or `Remainder`.
    pub(super) fn divide(&mut self, op: Op, dividend: Var, divisor: Var) -> Step<Var> {
        let is_positive = self.compare_to(IntCC::SignedGreaterThan, divisor, 0);
        match self.graph.constant(is_positive) {
            Some(0) => return self.miss(),
            None => self.guard(is_positive)?,
            Some(_) => {
                let is_likely = self.site().has_never_seen(Traits::NEGATIVE);
                let known = self.range_of(dividend);
                if is_likely && known.low < 0 && known.high >= 0 {
                    let is_natural = self.compare_to(IntCC::SignedGreaterThanOrEqual, dividend, 0);
                    self.insist(is_natural, true)?;
                }
            }
        }
        Ok(self.divided(op, dividend, divisor))
    }

    /// The same, for a divisor that a guard has shown to be positive.
    pub(super) fn divided(&mut self, op: Op, dividend: Var, divisor: Var) -> Var {
        let (whole, by) = (self.range_of(dividend), self.range_of(divisor));
        let by = Range { low: by.low.max(1), high: by.high.max(1) };
        let range = match op {
            Op::Divide => whole.across(by, |whole, by| whole / by),
            _ => Range { low: whole.low.clamp(1 - by.high, 0), high: whole.high.clamp(0, by.high - 1) },
        };
        self.ranged(range, |builder| match builder.graph.constant(divisor).filter(|it| it.cast_signed() > 0) {
            None => builder.apply(op, dividend, divisor),
            Some(known) if op == Op::Divide => builder.quotient(dividend, known, whole.low >= 0),
            Some(known) if known.is_power_of_two() && whole.low >= 0 => {
                builder.apply_to(Op::And, dividend, known as i64 - 1)
            }
            Some(known) => {
                let quotient = builder.quotient(dividend, known, whole.low >= 0);
                let covered = builder.apply(Op::Multiply, quotient, divisor);
                builder.apply(Op::Subtract, dividend, covered)
            }
        })
    }

    /// Multiplies by the divisor's reciprocal, as Granlund and Montgomery do.
    fn quotient(&mut self, dividend: Var, divisor: u64, is_natural: bool) -> Var {
        if divisor == 1 || is_natural && divisor.is_power_of_two() {
            return self.apply_to(Op::ShiftRight, dividend, divisor.ilog2().into());
        }
        let shift = (divisor - 1).ilog2();
        let reciprocal = ((1_u128 << (64 + shift)) / u128::from(divisor) + 1) as i64;
        let high = self.apply_to(Op::MultiplyHigh { is_signed: !is_natural }, dividend, reciprocal);
        if is_natural {
            return self.apply_to(Op::ShiftRight, high, shift.into());
        }
        let scaled = self.apply(Op::Add, high, dividend);
        let (floor, sign) =
            (self.apply_to(Op::ShiftRight, scaled, shift.into()), self.apply_to(Op::ShiftRight, dividend, 63));
        self.apply(Op::Subtract, floor, sign)
    }
}
