//! Natives that become instructions.
//!
//! Each builds only the cases in which it is sure to do what the native does. For the others the native is called.

use super::numbers::REALS;
use super::state::Val;
use super::{Builder, Step};
use crate::compile::bytecode::Comparison;
use crate::heap::{FIRST_LIST_ROOM, Slot, Tag, Value, layout};
use crate::vm::jit::graph::{FloatCC, IntCC, Memory, Op, Ty, Var};
use crate::vm::jit::tiers::Traits;
use crate::vm::{Intrinsic, Standard};

impl Builder<'_> {
    /// Ends the path, unless the native must be called after all.
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, this: Val, arguments: &[Val]) -> Step {
        let tag_of_this = self.tag_of(this);
        let is_map = tag_of_this == Some(Tag::Map);
        let result = match (intrinsic, arguments) {
            (Intrinsic::Elements, &[sequence])
                if let Some(tag @ (Tag::Array | Tag::List)) = self.likely_tag(sequence, 0) =>
            {
                let sequence = self.expect(sequence, tag)?;
                Val::Pointer(Tag::Buffer, self.buffer(sequence))
            }
            (Intrinsic::NewList, _) if arguments.len() <= 8 => {
                let (list, buffer) = self.allocate_sequence(
                    Tag::List,
                    self.vm.realm.shape(Standard::List),
                    arguments.len(),
                    if arguments.is_empty() { FIRST_LIST_ROOM } else { arguments.len() },
                );
                for (index, &element) in arguments.iter().enumerate() {
                    self.fill_slot(
                        buffer,
                        layout::ELEMENTS + (index * size_of::<Slot>()) as i32,
                        element,
                        Memory::FIXED,
                    );
                }
                Val::Pointer(Tag::List, list)
            }
            (Intrinsic::IsEmpty, []) if tag_of_this == Some(Tag::List) => {
                let size = self.size(this);
                let size = self.unboxed(size);
                Val::Flag(self.compare_to(IntCC::Equal, size, 0))
            }
            (Intrinsic::Last | Intrinsic::RemoveLast, []) if tag_of_this == Some(Tag::List) => {
                self.last(this, intrinsic == Intrinsic::RemoveLast)?
            }
            (Intrinsic::Swap, &[first, second]) if tag_of_this == Some(Tag::List) => {
                self.swap(this, first, second)?;
                this
            }
            (Intrinsic::ContainsKey, &[key]) if is_map && self.has_plain_keys(key) => {
                return self.map_contains(this, key);
            }
            (Intrinsic::AtIfAbsent, &[key, otherwise]) if is_map && self.has_plain_keys(key) => {
                return self.map_at_if_absent(this, key, otherwise);
            }
            (Intrinsic::Remove, &[key]) if is_map && self.has_plain_keys(key) && self.may_change_map() => {
                return self.map_remove(this, key);
            }
            (Intrinsic::TextOf, &[value]) if self.likely_tag(value, 0) == Some(Tag::Str) => {
                self.expect(value, Tag::Str)?
            }
            (Intrinsic::TextOf, &[value]) if self.likely_tag(value, 0) == Some(Tag::Int) => {
                self.joined(&[(value, Tag::Int)])?
            }
            (Intrinsic::Format, &[template, ref values @ ..]) => match self.formatted(template, values)? {
                Some(text) => text,
                None => return Ok(()),
            },
            (Intrinsic::CodePoint, &[text, ref index @ ..]) if !self.site().traits.contains(Traits::NON_ASCII) => {
                let text = self.expect(text, Tag::Str)?;
                Val::Int(self.code_at(text, index.first().copied().unwrap_or(Val::of(Value::int(0))))?)
            }
            (Intrinsic::Dot | Intrinsic::Distance | Intrinsic::DistanceSquared, &[other])
                if let Some(tag @ (Tag::Vec2 | Tag::Vec3)) = tag_of_this =>
            {
                let other = self.expect(other, tag)?;
                let (own, other) = (self.unboxed(this), self.unboxed(other));
                let difference = self.apply(Op::Subtract, own, other);
                let pair = if intrinsic == Intrinsic::Dot { [own, other] } else { [difference; 2] };
                self.dot(tag, pair, intrinsic == Intrinsic::Distance)
            }
            (Intrinsic::Length | Intrinsic::LengthSquared, [])
                if let Some(tag @ (Tag::Vec2 | Tag::Vec3)) = tag_of_this =>
            {
                let own = self.unboxed(this);
                self.dot(tag, [own; 2], intrinsic == Intrinsic::Length)
            }
            (Intrinsic::ToFloat, _) if this != Val::of(self.vm.realm.object(Standard::Float).value()) => return Ok(()),
            _ => match self.reals(arguments)?.map(|reals| self.on_reals(intrinsic, &reals)).transpose()?.flatten() {
                Some(result) => result,
                None => return Ok(()),
            },
        };
        self.answer(result)
    }

    pub(super) fn likely_tag(&self, argument: Val, position: usize) -> Option<Tag> {
        self.tag_of(argument).or_else(|| self.site().operands.get(position)?.only())
    }

    /// The arguments, if each is always a small Integer or always a Float.
    fn reals(&mut self, arguments: &[Val]) -> Step<Option<Vec<Val>>> {
        let tag =
            |(position, &argument): (usize, &Val)| self.likely_tag(argument, position).filter(|&tag| REALS.has(tag));
        let Some(tags) = arguments.iter().enumerate().map(tag).collect::<Option<Vec<Tag>>>() else { return Ok(None) };
        arguments.iter().zip(tags).map(|(&argument, tag)| self.expect(argument, tag)).collect::<Step<_>>().map(Some)
    }

    fn on_reals(&mut self, intrinsic: Intrinsic, reals: &[Val]) -> Step<Option<Val>> {
        let tags: Vec<Option<Tag>> = reals.iter().map(|&real| self.tag_of(real)).collect();
        let (are_alike, is_int) = (tags.iter().all(|tag| *tag == tags[0]), tags.first() == Some(&Some(Tag::Int)));
        Ok(Some(match (intrinsic, reals) {
            (Intrinsic::ToFloat, &[real]) => Val::Float(self.as_float(real)),
            (Intrinsic::SquareRoot, &[real]) => {
                let float = self.as_float(real);
                Val::Float(self.pure(Op::SquareRoot, Ty::Float, &[float]))
            }
            (Intrinsic::Floor | Intrinsic::Ceiling | Intrinsic::Truncate | Intrinsic::Round, &[int]) if is_int => int,
            (Intrinsic::Floor | Intrinsic::Ceiling | Intrinsic::Truncate | Intrinsic::Round, &[real]) => {
                let mut float = self.unboxed(real);
                let (size, most) =
                    (self.pure(Op::Absolute, Ty::Float, &[float]), self.bits(Ty::Float, 4e18_f64.to_bits()));
                let fits = self.pure(Op::FloatCompare(FloatCC::LessThan), Ty::Flag, &[size, most]);
                self.guard(fits)?;
                if intrinsic == Intrinsic::Round {
                    // A whole half would carry the Float just below a half up to one.
                    let nearly_half = self.bits(Ty::Float, 0.5_f64.next_down().to_bits());
                    let away = self.apply(Op::CopySign, nearly_half, float);
                    float = self.apply(Op::Add, float, away);
                } else if intrinsic != Intrinsic::Truncate {
                    float = self.pure(
                        if intrinsic == Intrinsic::Floor { Op::Floor } else { Op::Ceiling },
                        Ty::Float,
                        &[float],
                    );
                }
                Val::Int(self.pure(Op::Convert, Ty::Word, &[float]))
            }
            (Intrinsic::Absolute, &[real]) => {
                let var = self.unboxed(real);
                if is_int {
                    let fits = self.compare_to(IntCC::NotEqual, var, i64::MIN as u64);
                    self.guard(fits)?;
                }
                let size = self.pure(Op::Absolute, self.graph.inst(var).ty, &[var]);
                if is_int { Val::Int(size) } else { Val::Float(size) }
            }
            (Intrinsic::Minimum, &[a, b]) => self.replace_if(a, Comparison::Greater, b)?,
            (Intrinsic::Maximum, &[a, b]) => self.replace_if(a, Comparison::Less, b)?,
            (Intrinsic::WrappingMultiply, &[a, b]) if are_alike && is_int => {
                let (a, b) = (self.unboxed(a), self.unboxed(b));
                Val::Int(self.apply(Op::Multiply, a, b))
            }
            (Intrinsic::FloorDivide | Intrinsic::Modulo, &[a, b]) if are_alike && is_int => {
                let (a, b) = (self.unboxed(a), self.unboxed(b));
                let remainder = self.divide(Op::Remainder, a, b)?;
                let is_natural = self.range_of(remainder).low >= 0;
                let borrow = if is_natural { self.word(0) } else { self.apply_to(Op::ShiftRight, remainder, 63) };
                let (truncated, correction) = match intrinsic {
                    Intrinsic::Modulo => (remainder, self.apply(Op::And, borrow, b)),
                    _ => (self.divided(Op::Divide, a, b), borrow),
                };
                Val::Int(self.apply(Op::Add, truncated, correction))
            }
            (Intrinsic::Clamp, &[real, low, high]) if are_alike => {
                let is_in_order = self.compare_reals(Comparison::LessOrEqual, low, high)?;
                self.guard(is_in_order)?;
                let raised = self.replace_if(real, Comparison::Less, low)?;
                self.replace_if(raised, Comparison::Greater, high)?
            }
            (Intrinsic::Vec2, [_, _]) | (Intrinsic::Vec3, [_, _, _]) => {
                let first = self.as_single(reals[0]);
                let mut lanes = self.pure(Op::Splat, Ty::Lanes, &[first]);
                for (lane, &real) in (1..).zip(&reals[1..]) {
                    let single = self.as_single(real);
                    lanes = self.pure(Op::WithLane(lane), Ty::Lanes, &[lanes, single]);
                }
                Val::Vector(if intrinsic == Intrinsic::Vec2 { Tag::Vec2 } else { Tag::Vec3 }, lanes)
            }
            _ => return Ok(None),
        }))
    }

    /// `other` if `kept` compares with it so, and otherwise `kept`. Neither may be NaN. If they are of two families, the
    /// instruction is answered with `other` on a path of its own.
    fn replace_if(&mut self, kept: Val, comparison: Comparison, other: Val) -> Step<Val> {
        let tags = [kept, other].map(|val| self.tag_of(val));
        if tags.contains(&Some(Tag::Float)) {
            let floats = [kept, other].map(|val| self.as_float(val));
            let is_ordered = self.pure(Op::FloatCompare(FloatCC::Ordered), Ty::Flag, &floats);
            self.guard(is_ordered)?;
        }
        let replaces = self.compare_reals(comparison, kept, other)?;
        if tags[0] != tags[1] {
            return self.split(replaces, |builder| builder.answer(other)).map(|()| kept);
        }
        let [old, new] = [kept, other].map(|val| self.unboxed(val));
        let chosen = self.pure(Op::Select, self.graph.inst(old).ty, &[replaces, new, old]);
        Ok(if tags[0] == Some(Tag::Int) { Val::Int(chosen) } else { Val::Float(chosen) })
    }

    /// Summed in the order that glam does, with a zero for the missing lane.
    fn dot(&mut self, tag: Tag, [left, right]: [Var; 2], takes_root: bool) -> Val {
        let products = self.apply(Op::Multiply, left, right);
        let [x, y, z] = [0, 1, 2].map(|lane| self.pure(Op::Lane(lane), Ty::Single, &[products]));
        let (sum, z) = (self.apply(Op::Add, x, y), if tag == Tag::Vec3 { z } else { self.bits(Ty::Single, 0) });
        let sum = self.apply(Op::Add, sum, z);
        let single = if takes_root { self.pure(Op::SquareRoot, Ty::Single, &[sum]) } else { sum };
        Val::Float(self.pure(Op::Convert, Ty::Float, &[single]))
    }
}
