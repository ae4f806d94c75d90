//! `Range` and `InvertedRange`. A numeric `for` seldom gets here, because it is inlined.

use std::cmp::Ordering;

use super::arguments;
use crate::heap::{State, Value};
use crate::number::Number;
use crate::vm::{Args, Native, Outcome, Purpose, Script, ScriptFunction, Standard, Vm};

/// The methods of the prototype that counts `UP`, or down.
pub struct Methods<const UP: bool>;

impl<const UP: bool> Methods<UP> {
    pub const TABLE: &'static [Native] = &[
        Native::any("construct", construct::<UP>).pure(),
        Native::exact("init", 2, init::<UP>),
        Native::exact("each", 1, |vm, args| vm.forward(args, if UP { &EACH_UP } else { &EACH_DOWN })),
        Native::exact("eachStep", 2, each_step::<UP>),
        Native::exact("invert", 0, |vm, args| mirror::<UP>(vm, args, 0)).pure(),
        Native::exact("reverse", 0, |vm, args| mirror::<UP>(vm, args, if UP { -1 } else { 1 })).pure(),
    ];
}

static SCRIPT: Script = Script::new("range.protos", include_str!("range.protos"), &[]);
static EACH_UP: ScriptFunction = ScriptFunction(&SCRIPT, "eachUp");
static EACH_DOWN: ScriptFunction = ScriptFunction(&SCRIPT, "eachDown");
static STEP_UP: ScriptFunction = ScriptFunction(&SCRIPT, "stepUp");
static STEP_DOWN: ScriptFunction = ScriptFunction(&SCRIPT, "stepDown");

fn prototype(up: bool) -> Standard {
    if up { Standard::Range } else { Standard::InvertedRange }
}

/// Whether counting from one Integer to the other goes up. Nothing, if they are equal.
fn goes_up(from: Value, to: Value) -> Option<bool> {
    let ordering = match from.as_int().zip(to.as_int()) {
        Some((from, to)) => from.cmp(&to),
        None => from.both_numbers(to, Number::compare)?.ok()??,
    };
    ordering.is_ne().then_some(ordering == Ordering::Less)
}

fn bounds_given(vm: &mut Vm, args: Args<'_>) -> Outcome<(Value, Value)> {
    vm.charge_for(args.get(0))?;
    match (args.get(0), args.get(1)) {
        (start, stop) if args.len() == 2 && start.is_integer() && stop.is_integer() => Ok((start, stop)),
        (start, stop) if args.len() == 2 => {
            let found = if start.is_integer() { stop } else { start };
            Err(vm.reject(Purpose::Other, "the bounds of a range must be Integers", found))
        }
        _ => Err(vm.fail(format!("a range takes 2 bounds, but was given {}", args.len()))),
    }
}

fn construct<const UP: bool>(vm: &mut Vm, args: Args<'_>) -> Outcome {
    if !vm.realm.is(args.this(), prototype(UP)) {
        return vm.forward_to_construct(args);
    }
    let (start, stop) = bounds_given(vm, args)?;
    Ok(vm.new_range(prototype(goes_up(start, stop).unwrap_or(UP)), start, stop))
}

fn init<const UP: bool>(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let realm = vm.realm;
    let is_child = |this: Value| this.as_object().filter(|this| realm.is(this.shape().parent, prototype(UP)));
    let expected = if UP { "a direct child of `Range`" } else { "a direct child of `InvertedRange`" };
    let range = arguments::receiver(vm, args, expected, is_child)?;
    let (start, stop) = bounds_given(vm, args)?;
    if goes_up(start, stop) == Some(!UP) {
        return Err(vm.fail(format!("the bounds of `{}` are in the wrong order", prototype(UP).name())));
    }
    vm.create_slot(args.this(), realm.selectors.start, start)?;
    vm.create_slot(args.this(), realm.selectors.stop, stop)?;
    vm.restrict(range, State::Frozen);
    Ok(args.this())
}

fn own_bounds(vm: &mut Vm, args: Args<'_>) -> Outcome<(Value, Value)> {
    let selectors = &vm.realm.selectors;
    let mut bound = |name| vm.lookup(args.this(), name).map(|(bound, _)| bound).filter(|bound| bound.is_integer());
    let bounds = bound(selectors.start).zip(bound(selectors.stop));
    bounds.ok_or_else(|| vm.wrong_receiver(args, "a range"))
}

fn each_step<const UP: bool>(vm: &mut Vm, args: Args<'_>) -> Outcome {
    own_bounds(vm, args)?;
    if goes_up(Value::int(0), arguments::integer(vm, args, 0)?) != Some(UP) {
        let (direction, sign) = if UP { ("up", "positive") } else { ("down", "negative") };
        return Err(vm.fail(format!("this range counts {direction}, so its step must be {sign}")));
    }
    vm.forward(args, if UP { &STEP_UP } else { &STEP_DOWN })
}

/// The range in the other direction, with both bounds moved by `shift`.
fn mirror<const UP: bool>(vm: &mut Vm, args: Args<'_>, shift: i64) -> Outcome {
    let (start, stop) = own_bounds(vm, args)?;
    vm.charge_bytes(start.bulk() + stop.bulk())?;
    let mut shifted = |bound: Value| match bound.both_numbers(Value::int(shift), Number::plus) {
        Some(Ok(number)) => Ok(vm.heap.number(number)),
        _ => Err(vm.fail("the bound is too large")),
    };
    let (start, stop) = (shifted(start)?, shifted(stop)?);
    Ok(vm.new_range(prototype(!UP), stop, start))
}
