//! Arithmetic and comparison on small Integers, Floats and vectors.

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
                let converts_exactly = self.is_within(int, 1 << 53);
                self.guard(converts_exactly)?;
            }
        }
        let (left, right) = (self.as_float(left), self.as_float(right));
        Ok(self.pure(Op::FloatCompare(for_floats), Ty::Flag, &[left, right]))
    }

    /// Whether `int` is at most `bound` from zero.
    fn is_within(&mut self, int: Var, bound: u64) -> Var {
        if self.bound_of(int, 0) <= u128::from(bound) {
            return self.flag(true);
        }
        let shifted = self.offset(int, bound as i64);
        self.compare_to(IntCC::UnsignedLessThanOrEqual, shifted, 2 * bound)
    }

    /// How far from zero an Integer may be, going by how it was made.
    fn bound_of(&self, int: Var, depth: u32) -> u128 {
        const UNKNOWN: u128 = 1 << 63;
        let inst = self.graph.inst(int);
        let of = |index: usize| if depth < 5 { self.bound_of(inst.operands[index], depth + 1) } else { UNKNOWN };
        let constant = || inst.operands.get(1).and_then(|&right| self.graph.constant(right)).map(u64::cast_signed);
        let bound = match inst.op {
            Op::Constant(bits) => bits.cast_signed().unsigned_abs().into(),
            Op::Load(place) if place.width != crate::vm::jit::graph::Width::Whole => 1 << 32,
            Op::Add | Op::Subtract => of(0) + of(1),
            Op::Multiply => of(0) * of(1),
            Op::Remainder => of(1),
            Op::Divide => of(0),
            Op::And if let Some(mask @ 0..) = constant() => mask as u128,
            Op::ShiftRight if let Some(count @ 0..64) = constant() => (of(0) >> count) + 1,
            _ => UNKNOWN,
        };
        bound.min(UNKNOWN)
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
            return Ok(Val::Int(self.apply(Op::Divide, a, b)));
        }
        let known = |var| self.graph.constant(var).map(u64::cast_signed);
        let (checked, fold, bound): (_, fn(i64, i64) -> Option<i64>, _) = match op {
            Arithmetic::Add => (Op::CheckedAdd, i64::checked_add, self.bound_of(a, 0) + self.bound_of(b, 0)),
            Arithmetic::Subtract => (Op::CheckedSubtract, i64::checked_sub, self.bound_of(a, 0) + self.bound_of(b, 0)),
            _ => (Op::CheckedMultiply, i64::checked_mul, self.bound_of(a, 0) * self.bound_of(b, 0)),
        };
        // Against a constant, one comparison does what a test of the overflow flag would take three instructions for.
        let fits = match (op, known(a), known(b)) {
            (_, Some(a), Some(b)) => return fold(a, b).map_or_else(|| self.miss(), |int| Ok(Val::of(Value::int(int)))),
            _ if bound <= i64::MAX as u128 => self.flag(true),
            (Arithmetic::Add | Arithmetic::Multiply, Some(_), None) => return self.exact(op, right, left),
            (Arithmetic::Multiply, _, Some(factor @ 2..)) => self.is_within(a, (i64::MAX / factor) as u64),
            (Arithmetic::Add | Arithmetic::Subtract, _, Some(amount)) if amount != i64::MIN => {
                match if op == Arithmetic::Add { amount } else { -amount } {
                    up @ 0.. => self.compare_to(IntCC::SignedLessThanOrEqual, a, (i64::MAX - up) as u64),
                    down => self.compare_to(IntCC::SignedGreaterThanOrEqual, a, (i64::MIN - down) as u64),
                }
            }
            _ => {
                let result = self.apply(checked, a, b);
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
        Ok(Val::Int(self.apply(plain(op), a, b)))
    }

    pub(super) fn divide(&mut self, op: Op, dividend: Var, divisor: Var) -> Step<Var> {
        let is_positive = self.compare_to(IntCC::SignedGreaterThan, divisor, 0);
        if self.graph.constant(is_positive) == Some(0) {
            return self.miss();
        }
        self.guard(is_positive)?;
        Ok(self.apply(op, dividend, divisor))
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
            IntegerOp::And => self.apply(Op::And, a, b),
            IntegerOp::Or => self.apply(Op::Or, a, b),
            IntegerOp::Xor => self.apply(Op::Xor, a, b),
            IntegerOp::ShiftRight => self.apply(Op::ShiftRight, a, b),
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
