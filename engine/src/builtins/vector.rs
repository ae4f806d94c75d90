//! The methods of `Vec2` and `Vec3`. A vector of two is one of three whose `z` is zero, so both share each method.

use glam::{Vec2, Vec3};

use super::arguments;
use crate::heap::{Tag, Value};
use crate::number::Number;
use crate::vm::{Args, Intrinsic, Native, Outcome, Vm, describe};

pub const METHODS: &[Native] = &[
    Native::exact("+", 1, |vm, args| pair(vm, args).map(|(a, b)| args.this().with_lanes(a + b))),
    Native::exact("-", 1, |vm, args| pair(vm, args).map(|(a, b)| args.this().with_lanes(a - b))),
    Native::exact("*", 1, |vm, args| scaled(vm, args).map(|(a, b)| args.this().with_lanes(a * b))),
    Native::exact("/", 1, |vm, args| scaled(vm, args).map(|(a, b)| args.this().with_lanes(a / b))),
    Native::exact("negated", 0, |vm, args| Ok(args.this().with_lanes(-this(vm, args)?))),
    Native::exact("==", 1, |vm, args| this(vm, args).map(|_| Value::bool(args.this().standard_equals(args.get(0)))))
        .pure(),
    Native::exact("hash", 0, |vm, args| this(vm, args).and_then(|_| super::object::hash(vm, args))).pure(),
    Native::exact("dot", 1, |vm, args| pair(vm, args).map(|(a, b)| float(a.dot(b)))).doing(Intrinsic::Dot),
    Native::exact("cross", 1, cross).pure(),
    Native::exact("length", 0, |vm, args| Ok(float(this(vm, args)?.length()))).doing(Intrinsic::Length),
    Native::exact("lengthSquared", 0, |vm, args| Ok(float(this(vm, args)?.length_squared())))
        .doing(Intrinsic::LengthSquared),
    Native::exact("distance", 1, |vm, args| pair(vm, args).map(|(a, b)| float(a.distance(b))))
        .doing(Intrinsic::Distance),
    Native::exact("distanceSquared", 1, |vm, args| pair(vm, args).map(|(a, b)| float(a.distance_squared(b))))
        .doing(Intrinsic::DistanceSquared),
    Native::exact("normalized", 0, normalized).pure(),
    Native::exact("normalizedOrZero", 0, |vm, args| Ok(args.this().with_lanes(this(vm, args)?.normalize_or_zero())))
        .pure(),
    Native::exact("lerp", 2, lerp).pure(),
    Native::exact("min", 1, |vm, args| pair(vm, args).map(|(a, b)| args.this().with_lanes(a.min(b)))).pure(),
    Native::exact("max", 1, |vm, args| pair(vm, args).map(|(a, b)| args.this().with_lanes(a.max(b)))).pure(),
    Native::exact("clamp", 2, clamp).pure(),
    Native::exact("clampLength", 1, clamp_length).pure(),
    Native::exact("angle", 0, |vm, args| Ok(float(planar(vm, args)?.to_angle()))).pure(),
    Native::exact("perpendicular", 0, |vm, args| Ok(Value::vec2(planar(vm, args)?.perp()))).pure(),
    Native::exact("rotated", 1, rotated).pure(),
];

#[inline(always)]
fn float(float: f32) -> Value {
    Value::float(float.into())
}

#[inline(always)]
fn this(vm: &mut Vm, args: Args<'_>) -> Outcome<Vec3> {
    arguments::receiver(vm, args, "a vector", |this| this.is_vector().then(|| this.lanes()))
}

#[inline(always)]
fn planar(vm: &mut Vm, args: Args<'_>) -> Outcome<Vec2> {
    arguments::receiver(vm, args, "a Vec2", Value::as_vec2)
}

/// An argument of the receiver's kind.
#[inline(always)]
fn alike(vm: &mut Vm, args: Args<'_>, index: usize) -> Outcome<Vec3> {
    let other = args.get(index);
    if other.is(args.this().tag()) {
        Ok(other.lanes())
    } else {
        Err(vm.wrong_argument(args, index, describe(args.this())))
    }
}

/// The receiver, and a first argument of the same kind.
#[inline(always)]
fn pair(vm: &mut Vm, args: Args<'_>) -> Outcome<(Vec3, Vec3)> {
    Ok((this(vm, args)?, alike(vm, args, 0)?))
}

/// As [`pair`], where a real Number stands for a vector full of it.
fn scaled(vm: &mut Vm, args: Args<'_>) -> Outcome<(Vec3, Vec3)> {
    match real(args.get(0)) {
        Some(factor) => Ok((this(vm, args)?, Vec3::splat(factor))),
        None if args.get(0).is_vector() => pair(vm, args),
        None => Err(vm.wrong_argument(args, 0, &format!("a real Number or {}", describe(args.this())))),
    }
}

#[inline(always)]
fn real(value: Value) -> Option<f32> {
    value.as_float().or_else(|| value.with_number(Number::to_float)?.ok()).map(|float| float as f32)
}

/// `factor * vector`, if that is what they are.
pub(super) fn multiple(factor: Value, vector: Value) -> Option<Value> {
    vector.is_vector().then(|| Some(vector.with_lanes(vector.lanes() * real(factor)?)))?
}

/// In the plane it is a Float: the `z` that the product would have.
fn cross(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let product = pair(vm, args).map(|(a, b)| a.cross(b))?;
    Ok(if args.this().is(Tag::Vec3) { Value::vec3(product) } else { float(product.z) })
}

fn normalized(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let unit = this(vm, args)?.try_normalize().ok_or_else(|| {
        let message = "cannot normalize a vector whose length is zero or not finite";
        vm.fail_with_help(message, "use `normalizedOrZero()` if that can happen")
    })?;
    Ok(args.this().with_lanes(unit))
}

fn lerp(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (from, to) = pair(vm, args)?;
    Ok(args.this().with_lanes(from.lerp(to, arguments::argument(vm, args, 1, "a real Number", real)?)))
}

fn clamp(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (vector, low) = pair(vm, args)?;
    Ok(args.this().with_lanes(vector.max(low).min(alike(vm, args, 1)?)))
}

fn clamp_length(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (vector, length) = (this(vm, args)?, |value| real(value).filter(|&length| length >= 0.0));
    let most = arguments::argument(vm, args, 0, "a real Number that is not negative", length)?;
    Ok(args.this().with_lanes(vector.clamp_length_max(most)))
}

fn rotated(vm: &mut Vm, args: Args<'_>) -> Outcome {
    Ok(Value::vec2(planar(vm, args)?.rotate_angle(arguments::argument(vm, args, 0, "a real Number", real)?)))
}
