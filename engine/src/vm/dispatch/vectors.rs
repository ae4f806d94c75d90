//! The common cases of vectors: arithmetic with small Numbers, and reading a component.

use glam::Vec4;

use super::instr::{Pc, Regs};
use super::{Handler, answer, miss};
use crate::heap::{Tag, Value};
use crate::vm::Vm;

/// For two vectors of one kind.
#[inline(always)]
pub(super) fn lanewise(left: Value, right: Value, combine: impl Fn(Vec4, Vec4) -> Vec4) -> Option<Value> {
    (left.is_vector() && right.is(left.tag())).then(|| left.combine_lanes(right, combine))
}

/// For a vector, and a Float or a small Integer.
#[inline(always)]
pub(super) fn scale(vector: Value, factor: Value, combine: impl Fn(Vec4, f32) -> Vec4) -> Option<Value> {
    let factor = factor.as_float().or_else(|| factor.as_int().map(|int| int as f64))? as f32;
    vector.is_vector().then(|| vector.combine_lanes(vector, |lanes, _| combine(lanes, factor)))
}

pub(super) const GET_LANE: [Handler; 3] = [get_lane::<0>, get_lane::<1>, get_lane::<2>];

fn get_lane<const LANE: usize>(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    let vector = regs.get(pc.d());
    if vector.is(Tag::Vec3) || LANE < 2 && vector.is(Tag::Vec2) {
        return answer(pc, regs, vm, Value::float(vector.lanes().to_array()[LANE].into()));
    }
    miss(pc, regs, vm)
}
