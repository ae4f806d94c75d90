//! `std:math`. The algorithms of `math` and `integer` are in the `number` layer.

mod grid;
pub mod linear_algebra;

use super::{Library, bounds};
use crate::builtins::arguments;
use crate::heap::Value;
use crate::number::{Number, NumberResult};
use crate::vm::{Args, Native, Outcome, Vm};

pub static LIBRARY: Library = Library::of(&[Native::exact("sqrt", 1, sqrt).pure().labelled(&["x"])]);

pub static INTEGER_LIBRARY: Library = Library::of(&[
    Native::any("gcd", |vm, args| of_two_integers(vm, args, Number::gcd)).pure().labelled(&["a", "b"]),
    Native::any("lcm", |vm, args| of_two_integers(vm, args, Number::lcm)).pure().labelled(&["a", "b"]),
    Native::any("factorial", factorial).pure().labelled(&["n"]),
    Native::any("pow", pow).pure().labelled(&["b", "e"]),
    Native::any("powMod", pow_mod).pure().labelled(&["b", "e", "m"]),
]);

#[inline]
fn checked<T>(vm: &mut Vm, args: Args<'_>, work: impl FnOnce() -> NumberResult<T>) -> Outcome<T> {
    vm.calculate(work)?.map_err(|error| vm.fail(format!("`{}` failed: {error}", args.name())))
}

#[inline]
fn answer(vm: &mut Vm, args: Args<'_>, work: impl FnOnce() -> NumberResult) -> Outcome {
    let number = checked(vm, args, work)?;
    vm.charge_bytes(number.heap_bytes())?;
    vm.heap.check_room(number.heap_bytes())?;
    Ok(vm.heap.number(number))
}

#[inline]
fn number(vm: &mut Vm, args: Args<'_>, index: usize) -> Outcome<Number> {
    vm.charge_for(args.get(index))?;
    arguments::argument(vm, args, index, "a Number", |value| value.with_number(Number::clone))
}

#[inline]
fn integer(vm: &mut Vm, args: Args<'_>, index: usize) -> Outcome<Number> {
    arguments::integer(vm, args, index)?;
    number(vm, args, index)
}

fn sqrt(vm: &mut Vm, args: Args<'_>) -> Outcome {
    if let Some(square @ 0.0..) = args.get(0).as_float() {
        return Ok(Value::float(square.sqrt()));
    }
    let square = number(vm, args, 0)?;
    answer(vm, args, || square.square_root())
}

#[inline]
fn of_two_integers(vm: &mut Vm, args: Args<'_>, operation: fn(&Number, &Number) -> NumberResult) -> Outcome {
    let (left, right) = (integer(vm, args, 0)?, integer(vm, args, 1)?);
    answer(vm, args, || operation(&left, &right))
}

fn check_room_for_bits(vm: &Vm, bits: u64) -> Outcome<()> {
    Ok(vm.heap.check_room(usize::try_from(bits / 8).unwrap_or(usize::MAX))?)
}

fn factorial(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let n = bounds::count(vm, args, 0, "an argument")? as u64;
    check_room_for_bits(vm, Number::factorial_bits(n))?;
    answer(vm, args, || Number::factorial(n))
}

fn pow(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (base, count) = (integer(vm, args, 0)?, bounds::count(vm, args, 1, "an exponent")? as u64);
    // A huge count has saturated, but the powers of -1 still depend on its parity.
    let is_odd = matches!(number(vm, args, 1)?.bit_and(&Number::Int(1)), Ok(Number::Int(1)));
    let exponent = count & !1 | u64::from(is_odd);
    check_room_for_bits(vm, base.power_bits(exponent))?;
    answer(vm, args, || base.power(exponent))
}

fn pow_mod(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let base = integer(vm, args, 0)?;
    bounds::count(vm, args, 1, "an exponent")?;
    if bounds::as_count(args.get(2)).is_none_or(|modulus| modulus == 0) {
        return Err(bounds::refuse(vm, args, 2, "a modulus that is an Integer, 1 or more"));
    }
    let (exponent, modulus) = (number(vm, args, 1)?, number(vm, args, 2)?);
    answer(vm, args, || base.power_modulo(&exponent, &modulus))
}
