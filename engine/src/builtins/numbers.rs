//! The methods of the numeric families. The arithmetic itself is in the `number` layer.

use std::cmp::Ordering;

use super::arguments::{self, recognizes};
use super::object;
use crate::heap::{Tag, Value};
use crate::number::{Number, NumberError, NumberResult};
use crate::vm::{Args, Intrinsic, Native, Outcome, Raised, RealmBuilder, Standard, Vm, describe};

pub fn install(realm: &mut RealmBuilder) {
    for (owner, methods) in [
        (Standard::Number, NUMBER),
        (Standard::Integer, Arithmetic::<INTEGER>::TABLE),
        (Standard::Integer, INTEGER_ONLY),
        (Standard::SmallInteger, SMALL_INTEGER_ONLY),
        (Standard::BigInteger, BIG_INTEGER_ONLY),
        (Standard::Fraction, Arithmetic::<FRACTION>::TABLE),
        (Standard::Float, Arithmetic::<FLOAT>::TABLE),
        (Standard::Float, FLOAT_ONLY),
        (Standard::Complex, Arithmetic::<COMPLEX>::TABLE),
        (Standard::Complex, COMPLEX_ONLY),
    ] {
        realm.methods(owner, methods);
    }
}

/// Indexes into [`FAMILIES`].
const ANY: usize = 0;
const INTEGER: usize = 1;
const FRACTION: usize = 2;
const FLOAT: usize = 3;
const COMPLEX: usize = 4;

const FAMILIES: [(Standard, &str, &[Tag]); 5] = [
    (Standard::Number, "a Number", &[Tag::Int, Tag::Float, Tag::BigInteger, Tag::Fraction, Tag::Complex]),
    (Standard::Integer, "an Integer", &[Tag::Int, Tag::BigInteger]),
    (Standard::Fraction, "a Fraction", &[Tag::Fraction]),
    (Standard::Float, "a Float", &[Tag::Float]),
    (Standard::Complex, "a Complex", &[Tag::Complex]),
];

const NUMBER: &[Native] = &[
    Native::exact("==", 1, |vm, args| Ok(Value::bool(operands::<ANY>(vm, args)?.standard_equals(args.get(0))))).pure(),
    Native::exact("<", 1, |vm, args| order(vm, args, Ordering::is_lt)).pure(),
    Native::exact("<=", 1, |vm, args| order(vm, args, Ordering::is_le)).pure(),
    Native::exact(">", 1, |vm, args| order(vm, args, Ordering::is_gt)).pure(),
    Native::exact(">=", 1, |vm, args| order(vm, args, Ordering::is_ge)).pure(),
    Native::exact("hash", 0, |vm, args| member::<ANY>(vm, args).and_then(|_| object::hash(vm, args))).pure(),
    Native::exact("real", 0, |vm, args| unary::<ANY>(vm, args, |number| Ok(number.real()))).pure(),
    Native::exact("imaginary", 0, |vm, args| unary::<ANY>(vm, args, |number| Ok(number.imaginary()))).pure(),
];

/// What each of the four families holds as its own slots.
struct Arithmetic<const FAMILY: usize>;

impl<const FAMILY: usize> Arithmetic<FAMILY> {
    const TABLE: &'static [Native] = &[
        Native::exact("+", 1, |vm, args| binary::<FAMILY>(vm, args, Number::plus)).pure(),
        Native::exact("-", 1, |vm, args| binary::<FAMILY>(vm, args, Number::minus)).pure(),
        Native::exact("*", 1, |vm, args| {
            let multiple = super::vector::multiple(args.this(), args.get(0));
            multiple.map_or_else(|| binary::<FAMILY>(vm, args, Number::times), Ok)
        })
        .pure(),
        Native::exact("/", 1, |vm, args| binary::<FAMILY>(vm, args, Number::divide)).pure(),
        Native::exact("negated", 0, |vm, args| unary::<FAMILY>(vm, args, |number| Ok(number.negated()))).pure(),
        Native::exact("recognizes", 1, |vm, args| recognizes(vm, args, FAMILIES[FAMILY].0, FAMILIES[FAMILY].2)).pure(),
    ];
}

const INTEGER_ONLY: &[Native] = &[
    Native::exact("div", 1, |vm, args| binary::<INTEGER>(vm, args, Number::quotient)).pure(),
    Native::exact("mod", 1, |vm, args| binary::<INTEGER>(vm, args, Number::remainder)).pure(),
    Native::exact("%", 1, |vm, args| binary::<INTEGER>(vm, args, Number::remainder)).pure(),
    Native::exact("bitAnd", 1, |vm, args| binary::<INTEGER>(vm, args, Number::bit_and)).pure(),
    Native::exact("bitOr", 1, |vm, args| binary::<INTEGER>(vm, args, Number::bit_or)).pure(),
    Native::exact("bitXor", 1, |vm, args| binary::<INTEGER>(vm, args, Number::bit_xor)).pure(),
    Native::exact("shiftLeft", 1, |vm, args| binary::<INTEGER>(vm, args, Number::shift_left)).pure(),
    Native::exact("shiftRight", 1, |vm, args| binary::<INTEGER>(vm, args, Number::shift_right)).pure(),
    Native::exact("bitNot", 0, |vm, args| match args.this().as_int() {
        Some(int) => Ok(Value::int(!int)),
        None => unary::<INTEGER>(vm, args, Number::bit_not),
    })
    .pure(),
    Native::exact("construct", 1, |vm, args| convert(vm, args, Standard::Integer, Number::to_integer)).pure(),
];

const SMALL_INTEGER_ONLY: &[Native] =
    &[Native::exact("recognizes", 1, |vm, args| recognizes(vm, args, Standard::SmallInteger, &[Tag::Int])).pure()];

const BIG_INTEGER_ONLY: &[Native] =
    &[Native::exact("recognizes", 1, |vm, args| recognizes(vm, args, Standard::BigInteger, &[Tag::BigInteger])).pure()];

const FLOAT_ONLY: &[Native] = &[Native::exact("construct", 1, |vm, args| {
    convert(vm, args, Standard::Float, |number| number.to_float().map(Number::Float))
})
.doing(Intrinsic::ToFloat)];

const COMPLEX_ONLY: &[Native] = &[Native::exact("construct", 2, complex).pure()];

#[inline]
fn member<const FAMILY: usize>(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (_, name, tags) = FAMILIES[FAMILY];
    arguments::receiver(vm, args, name, |this| tags.contains(&this.tag()).then_some(this))
}

/// The receiver, once a pass over it and the argument is paid for.
#[inline]
fn operands<const FAMILY: usize>(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (this, other) = (member::<FAMILY>(vm, args)?, args.get(0));
    vm.charge_bytes(this.bulk() + if other.is_number() { other.bulk() } else { 0 }).map(|()| this)
}

/// Nothing means that an operand is not a Number.
#[inline]
fn calculate<T>(vm: &mut Vm, work: impl FnOnce() -> Option<NumberResult<T>>) -> Outcome<Option<NumberResult<T>>> {
    vm.calculate(|| work().transpose()).map(Result::transpose)
}

fn number_argument(vm: &mut Vm, args: Args<'_>, index: usize) -> Outcome<Number> {
    vm.charge_for(args.get(index))?;
    arguments::argument(vm, args, index, "a Number", |value| value.with_number(Number::clone))
}

#[inline]
fn answer(vm: &mut Vm, args: Args<'_>, result: Option<NumberResult>) -> Outcome {
    match result {
        Some(Ok(number)) => {
            vm.heap.check_room(number.heap_bytes())?;
            Ok(vm.heap.number(number))
        }
        Some(Err(error)) => Err(failure(vm, args, error)),
        None => Err(vm.wrong_argument(args, 0, "a Number")),
    }
}

#[cold]
fn failure(vm: &mut Vm, args: Args<'_>, error: NumberError) -> Raised {
    match error {
        NumberError::NotInteger => vm.wrong_argument(args, 0, "an Integer"),
        NumberError::NotWhole => vm.fail_with_help(
            format!("`Integer(x)` never rounds, and this is {} that is not whole", describe(args.get(0))),
            "use `floor`, `ceil`, `round` or `truncate` from `import(\"math:scalar\")`",
        ),
        error => vm.fail(error.to_string()),
    }
}

fn unary<const FAMILY: usize>(vm: &mut Vm, args: Args<'_>, operation: fn(&Number) -> NumberResult) -> Outcome {
    let result = operands::<FAMILY>(vm, args)?.with_number(operation);
    answer(vm, args, result)
}

fn binary<const FAMILY: usize>(
    vm: &mut Vm,
    args: Args<'_>,
    operation: fn(&Number, &Number) -> NumberResult,
) -> Outcome {
    let this = operands::<FAMILY>(vm, args)?;
    let result = calculate(vm, || this.both_numbers(args.get(0), operation))?;
    answer(vm, args, result)
}

fn order(vm: &mut Vm, args: Args<'_>, holds: fn(Ordering) -> bool) -> Outcome {
    let this = operands::<ANY>(vm, args)?;
    match calculate(vm, || this.both_numbers(args.get(0), Number::compare))? {
        Some(Ok(ordering)) => Ok(Value::bool(ordering.is_some_and(holds))),
        Some(Err(error)) => Err(failure(vm, args, error)),
        None => Err(vm.wrong_argument(args, 0, "a Number")),
    }
}

#[inline]
fn convert(vm: &mut Vm, args: Args<'_>, owner: Standard, conversion: impl Fn(&Number) -> NumberResult) -> Outcome {
    arguments::exactly(vm, args, owner)?;
    vm.charge_for(args.get(0))?;
    answer(vm, args, args.get(0).with_number(conversion))
}

fn complex(vm: &mut Vm, args: Args<'_>) -> Outcome {
    arguments::exactly(vm, args, Standard::Complex)?;
    let result = Number::complex(number_argument(vm, args, 0)?, number_argument(vm, args, 1)?);
    answer(vm, args, Some(result))
}
