//! Handlers for jumps and conditions. Each jumps when its test comes out as `WHEN`.

use super::calls::send;
use super::instr::{Pc, Regs};
use super::operands::{Source, ToBranch};
use super::operators::{Comparison, Equal, compare_numbers};
use super::{jump, miss, next};
use crate::heap::{Tag, Value};
use crate::vm::Vm;

pub(super) fn always<const BACK: bool>(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    jump::<BACK>(pc, regs, vm)
}

pub(super) fn if_present(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    if regs.get(pc.d()).is_absent() { next(pc, regs, vm) } else { jump::<false>(pc, regs, vm) }
}

pub(super) fn branch<const WHEN: bool, const BACK: bool>(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    let value = regs.get(pc.d());
    if value.is(Value::bool(!WHEN).tag()) {
        next(pc, regs, vm)
    } else if value.is(Value::bool(WHEN).tag()) {
        jump::<BACK>(pc, regs, vm)
    } else {
        miss(pc, regs, vm)
    }
}

/// Ends a comparison, whose own `Branch` comes next and is not needed.
#[inline(always)]
fn decide<const WHEN: bool, const BACK: bool>(pc: Pc, regs: Regs, vm: &mut Vm, holds: bool) -> Pc {
    if holds == WHEN { jump::<BACK>(pc, regs, vm) } else { next(pc.next(), regs, vm) }
}

pub(super) fn order<C: Comparison, R: Source, const WHEN: bool, const BACK: bool>(
    pc: Pc,
    regs: Regs,
    vm: &mut Vm,
) -> Pc {
    let (left, right) = (regs.get(pc.d()), R::get(pc, regs));
    if let (Some(left), Some(right)) = (left.as_int(), right.as_int()) {
        return decide::<WHEN, BACK>(pc, regs, vm, C::holds(left, right));
    }
    if let (Some(left), Some(right)) = (left.as_float(), right.as_float()) {
        return decide::<WHEN, BACK>(pc, regs, vm, C::holds(left, right));
    }
    order_mixed::<C, R, WHEN, BACK>(pc, regs, vm)
}

#[inline(never)]
fn order_mixed<C: Comparison, R: Source, const WHEN: bool, const BACK: bool>(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    match compare_numbers::<C>(regs.get(pc.d()), R::get(pc, regs)) {
        Some(holds) => decide::<WHEN, BACK>(pc, regs, vm, holds),
        None => send::<ToBranch<R>>(pc, regs, vm),
    }
}

pub(super) fn equal<R: Source, const WHEN: bool, const BACK: bool>(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    let (left, right) = (regs.get(pc.d()), R::get(pc, regs));
    if let (Some(left), Some(right)) = (left.as_int(), right.as_int()) {
        return decide::<WHEN, BACK>(pc, regs, vm, left == right);
    }
    let holds = match left.as_object() {
        Some(object) => {
            let is_default = |holder| holder == vm.realm.object(crate::vm::Standard::Object);
            let entry = pc.entry_for(object.shape());
            entry.filter(|entry| entry.holder.is_some_and(is_default)).map(|_| left.same_words(right))
        }
        None if left.is_number() && right.is_number() => compare_numbers::<Equal>(left, right),
        None if left.is_vector() => None,
        None => surely_identical(left, right),
    };
    match holds {
        Some(holds) => decide::<WHEN, BACK>(pc, regs, vm, holds),
        None => send::<ToBranch<R>>(pc, regs, vm),
    }
}

/// `===`, where that is plain without reading any text or digits.
#[inline(always)]
fn surely_identical(left: Value, right: Value) -> Option<bool> {
    // A Vec3 has a component in its head, which may be any NaN.
    if left.head() != right.head() {
        return (!(right.is(Tag::Vec3) && left.is(Tag::Vec3))).then_some(false);
    }
    if left.bits() == right.bits() {
        return Some(true);
    }
    match left.tag() {
        Tag::Str => left.as_str()?.is_surely_not(right.as_str()?).then_some(false),
        Tag::Float | Tag::BigInteger | Tag::Fraction | Tag::Complex | Tag::Vec2 | Tag::Vec3 => None,
        _ => Some(false),
    }
}

pub(super) fn identical<R: Source, const WHEN: bool, const BACK: bool>(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    match surely_identical(regs.get(pc.d()), R::get(pc, regs)) {
        Some(holds) if holds == WHEN => jump::<BACK>(pc, regs, vm),
        Some(_) => next(pc, regs, vm),
        None => identical_by_content::<R, WHEN, BACK>(pc, regs, vm),
    }
}

#[inline(never)]
fn identical_by_content<R: Source, const WHEN: bool, const BACK: bool>(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    vm.regs = regs;
    let (left, right) = (regs.get(pc.d()), R::get(pc, regs));
    if vm.charge_comparison(left, right).is_err() {
        return vm.throw(vm.frame(vm.base(), pc));
    }
    match left.is_identical(right) == WHEN {
        true if BACK => vm.tick(pc.target()),
        true => pc.target(),
        false => pc.next(),
    }
}
