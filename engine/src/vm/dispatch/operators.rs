//! Handlers for operators and indexing on the standard values. Anything else is sent.
//!
//! The standard prototypes are frozen, so a test of the tag is the only guard that a Number needs.

use std::ops::{Add as _, Div as _, Mul as _, Sub as _};

use glam::Vec4;

use super::calls::send;
use super::instr::{Operand, Pc, Regs};
use super::operands::{IndexAndValue, Nothing, One, Passing, Source};
use super::vectors::{lanewise, scale};
use super::{Handler, answer, miss, store};
use crate::heap::{Gc, MapObject, Sequence, Tag, Value};
use crate::vm::Vm;

/// What an operator does to small Integers and to Floats. No result means that the real method must decide.
pub(super) trait Operator {
    fn ints(left: i64, right: i64) -> Option<Value>;

    #[inline(always)]
    fn floats(_: f64, _: f64) -> Option<Value> {
        None
    }

    #[inline(always)]
    fn vectors(_: Value, _: Value) -> Option<Value> {
        None
    }
}

macro_rules! operators {
    ($($name:ident: |$left:ident, $right:ident| $ints:expr $(, $floats:expr, $vectors:expr)?;)*) => {$(
        pub(super) struct $name;

        impl Operator for $name {
            #[inline(always)]
            fn ints($left: i64, $right: i64) -> Option<Value> {
                $ints
            }

            $(#[inline(always)]
            fn floats($left: f64, $right: f64) -> Option<Value> {
                Some($floats)
            }

            #[inline(always)]
            fn vectors($left: Value, $right: Value) -> Option<Value> {
                $vectors
            })?
        }
    )*};
}

operators! {
    Add: |a, b| a.checked_add(b).map(Value::int), Value::float(a + b), lanewise(a, b, Vec4::add);
    Subtract: |a, b| a.checked_sub(b).map(Value::int), Value::float(a - b), lanewise(a, b, Vec4::sub);
    Multiply: |a, b| a.checked_mul(b).map(Value::int), Value::float(a * b),
        scale(a, b, Vec4::mul).or_else(|| scale(b, a, Vec4::mul)).or_else(|| lanewise(a, b, Vec4::mul));
    Divide: |a, b| (a.checked_rem(b)? == 0).then(|| Value::int(a / b)), Value::float(a / b),
        scale(a, b, Vec4::div).or_else(|| lanewise(a, b, Vec4::div));
    Quotient: |a, b| a.checked_div(b).map(Value::int);
    Remainder: |a, b| a.checked_rem(b).map(Value::int);
    And: |a, b| Some(Value::int(a & b));
    Or: |a, b| Some(Value::int(a | b));
    Xor: |a, b| Some(Value::int(a ^ b));
    ShiftLeft: |a, b| ((b as u64) < 64 && a << b >> b == a).then(|| Value::int(a << b));
    ShiftRight: |a, b| (b >= 0).then(|| Value::int(a >> b.min(63)));
}

/// An ordering or `==`, on two values of one kind.
pub(super) trait Comparison {
    fn holds<T: PartialOrd>(left: T, right: T) -> bool;
}

macro_rules! comparisons {
    ($($name:ident: $symbol:tt,)*) => {$(
        pub(super) struct $name;

        impl Comparison for $name {
            #[inline(always)]
            fn holds<T: PartialOrd>(left: T, right: T) -> bool {
                left $symbol right
            }
        }
    )*};
}

comparisons! { Less: <, LessOrEqual: <=, Greater: >, GreaterOrEqual: >=, Equal: ==, }

/// Compares two small Integers or two Floats; or one of each, where the Integer converts exactly.
#[inline(always)]
pub(super) fn compare_numbers<C: Comparison>(left: Value, right: Value) -> Option<bool> {
    if let (Some(left), Some(right)) = (left.as_int(), right.as_int()) {
        return Some(C::holds(left, right));
    }
    let exact = |value: Value| {
        value.as_float().or_else(|| value.as_int().filter(|int| int.unsigned_abs() <= 1 << 53).map(|int| int as f64))
    };
    Some(C::holds(exact(left)?, exact(right)?))
}

/// `a` = `d` compared with `c`.
pub(super) fn compare<C: Comparison, R: Source>(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    match compare_numbers::<C>(regs.get(pc.d()), R::get(pc, regs)) {
        Some(holds) => answer(pc, regs, vm, Value::bool(holds)),
        None => send::<One<R>>(pc, regs, vm),
    }
}

/// Whether the receiver of an operator is in a register, so that it can be sent to with a cache.
pub(super) trait Left: Source {
    #[inline(always)]
    fn send<P: Passing>(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
        miss(pc, regs, vm)
    }
}

impl Left for super::operands::Receiver {
    #[inline(always)]
    fn send<P: Passing>(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
        send::<P>(pc, regs, vm)
    }
}

impl Left for super::operands::IntConstant {}
impl Left for super::operands::FloatConstant {}

#[inline(always)]
fn on_ints<O: Operator>(left: Value, right: Value) -> Option<Value> {
    O::ints(left.as_int()?, right.as_int()?)
}

#[inline(always)]
fn on_floats<O: Operator, L: Source, R: Source>(left: Value, right: Value) -> Option<Value> {
    let has_float = left.is(Tag::Float) || right.is(Tag::Float);
    O::floats(L::float(left)?, R::float(right)?).filter(|_| has_float)
}

/// A site that has been seeing Integers.
pub(super) fn int_arithmetic<O: Operator, L: Left, R: Source>(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    match on_ints::<O>(L::get(pc, regs), R::get(pc, regs)) {
        Some(result) => answer(pc, regs, vm, result),
        None => arithmetic::<O, L, R>(pc, regs, vm),
    }
}

fn float_arithmetic<O: Operator, L: Left, R: Source>(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    match on_floats::<O, L, R>(L::get(pc, regs), R::get(pc, regs)) {
        Some(result) => answer(pc, regs, vm, result),
        None => arithmetic::<O, L, R>(pc, regs, vm),
    }
}

fn vector_arithmetic<O: Operator, L: Left, R: Source>(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    match O::vectors(L::get(pc, regs), R::get(pc, regs)) {
        Some(result) => answer(pc, regs, vm, result),
        None => arithmetic::<O, L, R>(pc, regs, vm),
    }
}

/// Takes any operands, and leaves the site with the handler that suits these.
#[cold]
#[inline(never)]
fn arithmetic<O: Operator, L: Left, R: Source>(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    let (left, right) = (L::get(pc, regs), R::get(pc, regs));
    let (handler, result): (Handler, _) = if left.is(Tag::Int) && right.is(Tag::Int) {
        (int_arithmetic::<O, L, R>, on_ints::<O>(left, right))
    } else if let Some(result) = on_floats::<O, L, R>(left, right) {
        (float_arithmetic::<O, L, R>, Some(result))
    } else if let Some(result) = O::vectors(left, right) {
        (vector_arithmetic::<O, L, R>, Some(result))
    } else if left.is(Tag::Int) || left.is(Tag::Float) {
        let float = |value: Value| value.as_float().or_else(|| value.as_int().map(|int| int as f64));
        (arithmetic::<O, L, R>, float(left).and_then(|left| O::floats(left, float(right)?)))
    } else {
        (object_arithmetic::<O, L, R>, None)
    };
    pc.instr().handler.set(handler);
    match result {
        Some(result) => answer(pc, regs, vm, result),
        None => L::send::<One<R>>(pc, regs, vm),
    }
}

fn object_arithmetic<O: Operator, L: Left, R: Source>(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    match L::get(pc, regs).tag() {
        Tag::Int | Tag::Float | Tag::Vec2 | Tag::Vec3 => arithmetic::<O, L, R>(pc, regs, vm),
        _ => L::send::<One<R>>(pc, regs, vm),
    }
}

pub(super) fn negate(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    let operand = regs.get(pc.d());
    let float = operand.as_float().map(|float| Value::float(-float));
    match float.or_else(|| operand.as_int()?.checked_neg().map(Value::int)) {
        Some(result) => answer(pc, regs, vm, result),
        None => send::<Nothing>(pc, regs, vm),
    }
}

pub(super) fn not(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    match regs.get(pc.d()).as_bool() {
        Some(operand) => answer(pc, regs, vm, Value::bool(!operand)),
        None => send::<Nothing>(pc, regs, vm),
    }
}

#[inline(always)]
pub(super) fn standard_sequence(value: Value) -> Option<Gc<Sequence>> {
    value.as_sequence().filter(|sequence| sequence.object.is_pristine())
}

pub(super) fn size(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    let receiver = regs.get(pc.d());
    let of_text = || receiver.as_str().map(|text| text.scalar_count());
    match standard_sequence(receiver).map(|sequence| sequence.len()).or_else(of_text) {
        Some(size) => answer(pc, regs, vm, Value::count(size)),
        None => send::<Nothing>(pc, regs, vm),
    }
}

pub(super) fn get_index<R: Source>(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    let element = || standard_sequence(regs.get(pc.d()))?.get(as_index(R::get(pc, regs))?);
    match element() {
        Some(element) => answer(pc, regs, vm, element),
        None => match regs.get(pc.d()).as_any_map() {
            Some(map) => get_entry::<R>(pc, regs, vm, map),
            None => get_character::<R>(pc, regs, vm),
        },
    }
}

#[inline(never)]
fn get_character<R: Source>(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    if let Some(text) = regs.get(pc.d()).as_str().filter(|text| text.is_ascii())
        && let Some(index) = as_index(R::get(pc, regs))
        && let Some(&byte) = text.as_str().as_bytes().get(index)
    {
        return answer(pc, regs, vm, vm.realm.character(byte));
    }
    send::<One<R>>(pc, regs, vm)
}

/// A negative Integer becomes an index that is out of range.
#[inline(always)]
fn as_index(value: Value) -> Option<usize> {
    usize::try_from(value.as_int()? as u64).ok()
}

/// Where the Map has `key`, if neither of them can override anything.
#[inline(always)]
fn position_of(map: Gc<MapObject>, key: Value) -> Option<usize> {
    let is_plain = map.object.is_pristine() && (key.as_object().is_none() || map.is_by_identity());
    if is_plain && !key.is_bulky() { map.find(key) } else { None }
}

#[inline(never)]
fn get_entry<R: Source>(pc: Pc, regs: Regs, vm: &mut Vm, map: Gc<MapObject>) -> Pc {
    match position_of(map, R::get(pc, regs)) {
        Some(position) => answer(pc, regs, vm, map.value_at(position)),
        None => send::<One<R>>(pc, regs, vm),
    }
}

/// `d[c] = x`
pub(super) fn set_index(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    let sequence = regs.get(pc.d()).as_sequence().filter(|sequence| sequence.object.is_pristine_and_open());
    let buffer = sequence.map(|sequence| sequence.buffer()).filter(|buffer| !buffer.has_walkers());
    let index = as_index(regs.get(pc.c()));
    match buffer.as_ref().and_then(|buffer| buffer.places().get(index?)) {
        Some(slot) => store(pc, regs, vm, slot, regs.get(Operand::in_x(pc))),
        None => send::<IndexAndValue>(pc, regs, vm),
    }
}

/// `a` = `d.add(c)`
pub(super) fn append<R: Source>(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    let (list, element) = (regs.get(pc.d()).as_list(), R::get(pc, regs));
    match list.filter(|list| list.object.is_pristine_and_open()).map(|list| list.buffer()) {
        Some(buffer) if !buffer.has_walkers() && buffer.try_push(element) => answer(pc, regs, vm, element),
        _ => send::<One<R>>(pc, regs, vm),
    }
}
