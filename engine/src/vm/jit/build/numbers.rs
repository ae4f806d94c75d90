//! Arithmetic and comparison on small Integers, Floats and vectors.

use super::ranges::Range;
use super::state::Val;
use super::{Builder, Step};
use crate::compile::bytecode::{Arithmetic, BinaryOp, Comparison, IntegerOp};
use crate::heap::{Tag, Value};
use crate::vm::jit::graph::{FloatCC, IntCC, Op, Ty, Var};
use crate::vm::jit::tiers::Tags;

pub const REALS: Tags = Tags::of(&[Tag::Int, Tag::Float]);
const SCALABLE: Tags = Tags::of(&[Tag::Int, Tag::Float, Tag::Vec2, Tag::Vec3]);

pub fn conditions(comparison: Comparison) -> (IntCC, FloatCC) {
    match comparison {
        Comparison::Less => (IntCC::SignedLessThan, FloatCC::LessThan),
        Comparison::LessOrEqual => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
        Comparison::Greater => (IntCC::SignedGreaterThan, FloatCC::GreaterThan),
        Comparison::GreaterOrEqual => (IntCC::SignedGreaterThanOrEqual, FloatCC::GreaterThanOrEqual),
        Comparison::Equal => (IntCC::Equal, FloatCC::Equal),
    }
}

fn plain(arithmetic: Arithmetic) -> Op {
    match arithmetic {
        Arithmetic::Add => Op::Add,
        Arithmetic::Subtract => Op::Subtract,
        Arithmetic::Multiply => Op::Multiply,
        Arithmetic::Divide => Op::Divide,
    }
}

impl Builder<'_> {
    /// `left` is known to be a small Integer, a Float or a vector.
    pub(super) fn numeric(&mut self, op: BinaryOp, left: Val, right: Val) -> Step {
        let (left_tag, seen) = (self.tag_of(left).expect("it is known"), self.site().operands[0]);
        let handled = match op {
            BinaryOp::Arithmetic(_) => SCALABLE,
            BinaryOp::Compare(_) if REALS.has(left_tag) => REALS,
            BinaryOp::Integer(_) if left_tag == Tag::Int => Tags::of(&[Tag::Int]),
            _ => return self.miss(),
        };
        self.each_tag(right, seen, handled, |builder, right, right_tag| {
            let result = match (op, left_tag, right_tag) {
                (BinaryOp::Compare(comparison), ..) => {
                    let flag = builder.compare_reals(comparison, left, right)?;
                    return builder.answer_flag(flag);
                }
                (BinaryOp::Integer(op), ..) => builder.integer(op, left, right)?,
                (BinaryOp::Arithmetic(op), Tag::Int, Tag::Int) => builder.exact(op, left, right)?,
                (BinaryOp::Arithmetic(op), Tag::Int | Tag::Float, Tag::Int | Tag::Float) => {
                    let (left, right) = (builder.as_float(left), builder.as_float(right));
                    Val::Float(builder.apply(plain(op), left, right))
                }
                (BinaryOp::Arithmetic(op), ..) => builder.on_vectors(op, (left, left_tag), (right, right_tag))?,
                _ => unreachable!("no other operator is handled"),
            };
            builder.answer(result)
        })
    }

    fn on_vectors(&mut self, op: Arithmetic, left: (Val, Tag), right: (Val, Tag)) -> Step<Val> {
        let tag = match (op, REALS.has(left.1), REALS.has(right.1)) {
            (_, false, false) if left.1 == right.1 => left.1,
            (Arithmetic::Multiply | Arithmetic::Divide, false, true) => left.1,
            (Arithmetic::Multiply, true, false) => return self.on_vectors(op, right, left),
            _ => return self.miss(),
        };
        let [left, right] = [left, right].map(|(val, tag)| match REALS.has(tag) {
            true => {
                let single = self.as_single(val);
                self.pure(Op::Splat, Ty::Lanes, &[single])
            }
            false => self.unboxed(val),
        });
        Ok(Val::Vector(tag, self.apply(plain(op), left, right)))
    }

    /// For a small Integer or a Float.
    pub(super) fn as_float(&mut self, real: Val) -> Var {
        let var = self.unboxed(real);
        match (self.tag_of(real), self.graph.constant(var)) {
            (Some(Tag::Float), _) => var,
            (_, Some(int)) => self.bits(Ty::Float, (int.cast_signed() as f64).to_bits()),
            _ => self.pure(Op::Convert, Ty::Float, &[var]),
        }
    }

    pub(super) fn as_single(&mut self, real: Val) -> Var {
        let float = self.as_float(real);
        let inst = self.graph.inst(float);
        match (inst.op, inst.operands.first()) {
            (Op::Constant(bits), _) => self.bits(Ty::Single, (f64::from_bits(bits) as f32).to_bits().into()),
            (Op::Convert, Some(&single)) if self.graph.inst(single).ty == Ty::Single => single,
            _ => self.pure(Op::Convert, Ty::Single, &[float]),
        }
    }

    /// Each is a small Integer or a Float.
    pub(super) fn compare_reals(&mut self, comparison: Comparison, left: Val, right: Val) -> Step<Var> {
        let (for_ints, for_floats) = conditions(comparison);
        if [left, right].into_iter().all(|val| self.tag_of(val) == Some(Tag::Int)) {
            let (left, right) = (self.unboxed(left), self.unboxed(right));
            return Ok(self.compare(for_ints, left, right));
        }
        for val in [left, right] {
            if self.tag_of(val) == Some(Tag::Int) {
                let int = self.unboxed(val);
                let converts_exactly = self.is_within(int, Range::between(-(1 << 53), 1 << 53));
                self.guard(converts_exactly)?;
            }
        }
        let (left, right) = (self.as_float(left), self.as_float(right));
        Ok(self.pure(Op::FloatCompare(for_floats), Ty::Flag, &[left, right]))
    }

    /// Where a result has been seen not to be small, that is no failure.
    fn guard_small(&mut self, is_small: Var) -> Step {
        let (result, is_unknown) = (self.site().result, Tags::default());
        if result == is_unknown || result.are_within(SCALABLE) {
            self.guard(is_small)
        } else {
            self.miss_unless(is_small)
        }
    }

    fn exact(&mut self, op: Arithmetic, left: Val, right: Val) -> Step<Val> {
        let (a, b) = (self.unboxed(left), self.unboxed(right));
        if op == Arithmetic::Divide {
            let remainder = self.divide(Op::Remainder, a, b)?;
            let is_whole = self.compare_to(IntCC::Equal, remainder, 0);
            self.guard_small(is_whole)?;
            return Ok(Val::Int(self.divided(Op::Divide, a, b)));
        }
        let (checked, combine): (_, fn(i128, i128) -> i128) = match op {
            Arithmetic::Add => (Op::CheckedAdd, |a, b| a + b),
            Arithmetic::Subtract => (Op::CheckedSubtract, |a, b| a - b),
            _ => (Op::CheckedMultiply, |a, b| a * b),
        };
        let range = |builder: &Self| builder.range_of(a).across(builder.range_of(b), combine);
        if !range(self).is_inside(Range::WORD) {
            [a, b].into_iter().try_for_each(|int| self.narrow(int))?;
        }
        let (range, known) = (range(self), |var| self.graph.constant(var).map(u64::cast_signed));
        // Against a constant, one comparison does what a test of the overflow flag would take three instructions for.
        let fits = match (op, known(a), known(b)) {
            (_, Some(a), Some(b)) => {
                let folded = i64::try_from(combine(a.into(), b.into()));
                return folded.map_or_else(|_| self.miss(), |int| Ok(Val::of(Value::int(int))));
            }
            _ if range.is_inside(Range::WORD) => self.flag(true),
            (Arithmetic::Add | Arithmetic::Multiply, Some(_), None) => return self.exact(op, right, left),
            (Arithmetic::Multiply, _, Some(factor @ 2..)) => {
                self.is_within(a, Range::between(-(i64::MAX / factor), i64::MAX / factor))
            }
            (Arithmetic::Add | Arithmetic::Subtract, _, Some(amount)) if amount != i64::MIN => {
                match if op == Arithmetic::Add { amount } else { -amount } {
                    up @ 0.. => self.compare_to(IntCC::SignedLessThanOrEqual, a, (i64::MAX - up) as u64),
                    down => self.compare_to(IntCC::SignedGreaterThanOrEqual, a, (i64::MIN - down) as u64),
                }
            }
            _ => {
                let result = self.ranged(range, |builder| builder.apply(checked, a, b));
                let has_overflowed = self.pure(Op::Second, Ty::Flag, &[result]);
                if !self.is_general() && self.site().result.iter().all(|tag| SCALABLE.has(tag)) {
                    self.insist(has_overflowed, false)?;
                } else {
                    self.split(has_overflowed, Builder::miss)?;
                }
                return Ok(Val::Int(result));
            }
        };
        self.guard_small(fits)?;
        Ok(Val::Int(self.ranged(range, |builder| builder.apply(plain(op), a, b))))
    }

    fn integer(&mut self, op: IntegerOp, left: Val, right: Val) -> Step<Val> {
        let (a, b) = (self.unboxed(left), self.unboxed(right));
        if matches!(op, IntegerOp::ShiftLeft | IntegerOp::ShiftRight) {
            let is_short = self.compare_to(IntCC::UnsignedLessThan, b, 64);
            self.guard_small(is_short)?;
        }
        Ok(Val::Int(match op {
            IntegerOp::Quotient => self.divide(Op::Divide, a, b)?,
            IntegerOp::Remainder => self.divide(Op::Remainder, a, b)?,
            IntegerOp::And => {
                let masks = [a, b].map(|int| self.range_of(int)).into_iter().filter(|range| range.low >= 0);
                let range = masks.fold(Range::WORD, |range, mask| range.and(Range { low: 0, ..mask }));
                self.ranged(range, |builder| builder.apply(Op::And, a, b))
            }
            IntegerOp::Or => self.apply(Op::Or, a, b),
            IntegerOp::Xor => self.apply(Op::Xor, a, b),
            IntegerOp::ShiftRight => {
                let range = self.range_of(a).across(self.range_of(b), |int, count| int >> count.clamp(0, 63));
                self.ranged(range, |builder| builder.apply(Op::ShiftRight, a, b))
            }
            IntegerOp::ShiftLeft => {
                let shifted = self.apply(Op::ShiftLeft, a, b);
                let back = self.apply(Op::ShiftRight, shifted, b);
                let is_whole = self.compare(IntCC::Equal, back, a);
                self.guard_small(is_whole)?;
                shifted
            }
        }))
    }

    /// `operand` is known to be a small Integer, a Float or a vector.
    pub(super) fn negate(&mut self, operand: Val) -> Step {
        let (tag, var) = (self.tag_of(operand).expect("it is known"), self.unboxed(operand));
        let result = match tag {
            Tag::Int => self.exact(Arithmetic::Subtract, Val::of(Value::int(0)), operand)?,
            Tag::Float => Val::Float(self.pure(Op::Negate, Ty::Float, &[var])),
            _ => Val::Vector(tag, self.pure(Op::Negate, Ty::Lanes, &[var])),
        };
        self.answer(result)
    }
}
