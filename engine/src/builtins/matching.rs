//! `match` and `caseOf`.

use super::{arguments, array, control, map};
use crate::diagnostics::display;
use crate::heap::Value;
use crate::vm::{Args, Effects, Native, Outcome, Script, ScriptFunction, Standard, Vm, describe};

pub const OBJECT_METHODS: &[Native] =
    &[Native::exact("match", 1, match_equal).pure(), Native::exact("caseOf", 1, case_of)];
pub const ANY_METHODS: &[Native] = &[Native::exact("match", 1, |_, _| Ok(Value::TRUE)).pure()];
pub const CAPTURE_METHODS: &[Native] = &[Native::exact("match", 1, |vm, args| vm.array_of(args.from(0))).pure()];
pub const ARRAY_METHODS: &[Native] = &[Native::exact("match", 1, match_array)];
pub const MAP_METHODS: &[Native] = &[Native::exact("match", 1, match_map)];

const INTRINSICS: &[Native] = &[
    Native::exact("copy", 1, copy).pure(),
    Native::exact("join", 2, join).changing(Effects::Elements),
    Native::exact("append", 2, append).changing(Effects::Elements),
    Native::exact("noCase", 1, no_case),
];

static SCRIPT: Script =
    Script::new("matching.protos", include_str!("matching.protos"), &[INTRINSICS, map::SNAPSHOT, map::PLAIN]);
static MATCH_EQUAL: ScriptFunction = ScriptFunction(&SCRIPT, "matchEqual");
static MATCH_ARRAY: ScriptFunction = ScriptFunction(&SCRIPT, "matchArray");
static MATCH_MAP: ScriptFunction = ScriptFunction(&SCRIPT, "matchMap");
static CASE_OF: ScriptFunction = ScriptFunction(&SCRIPT, "caseOf");

fn case_of(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (cases, subject) = (arguments::argument(vm, args, 0, "a Map", Value::as_map)?, args.this());
    vm.charge_elements(cases.len())?;
    vm.charge_bytes(if subject.is_bulky() { cases.len().saturating_mul(subject.bulk()) } else { 0 })?;
    // A pattern that is not an object cannot override `match` or `==`, so a plain switch runs no script until its case.
    let may_match = |&(pattern, _): &(Value, Value)| pattern.as_object().is_some() || pattern.standard_equals(subject);
    match cases.iter().find(may_match) {
        Some((pattern, action)) if pattern.as_object().is_none() || vm.realm.is(pattern, Standard::Any) => {
            args.set(0, action);
            vm.forward(args, &control::RUN)
        }
        _ => vm.forward(args, &CASE_OF),
    }
}

fn match_equal(vm: &mut Vm, args: Args<'_>) -> Outcome {
    match args.this().as_object() {
        Some(_) => vm.forward(args, &MATCH_EQUAL),
        None => vm.charge_for(args.this()).map(|()| Value::bool(args.this().standard_equals(args.get(0)))),
    }
}

fn match_array(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let patterns = array::this::<false>(vm, args)?;
    let is_as_long = args.get(0).as_array().is_some_and(|subjects| subjects.len() == patterns.len());
    if is_as_long { vm.forward(args, &MATCH_ARRAY) } else { Ok(Value::FALSE) }
}

fn match_map(vm: &mut Vm, args: Args<'_>) -> Outcome {
    arguments::receiver(vm, args, "a Map", Value::as_map)?;
    if args.get(0).as_map().is_some() { vm.forward(args, &MATCH_MAP) } else { Ok(Value::FALSE) }
}

fn copy(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let source = arguments::array(vm, args, 0)?;
    vm.charge_elements(source.len())?;
    vm.array_of(source.buffer().iter())
}

/// Grows an Array that no user's script has seen yet.
fn append(vm: &mut Vm, args: Args<'_>) -> Outcome {
    arguments::array(vm, args, 0)?.push(&mut vm.heap, args.get(1))?;
    Ok(Value::NULL)
}

/// The result so far (`true`, or a private Array of captures), joined with what one more pattern answered.
fn join(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (so_far, answer) = (args.get(0), args.get(1));
    if let Some(matched) = answer.as_bool() {
        return Ok(if matched { so_far } else { answer });
    }
    let Some(captures) = answer.as_array().filter(|captures| captures.len() > 0) else {
        let found = if answer.as_array().is_some() { "an empty Array" } else { describe(answer) };
        return Err(vm.fail(format!("`match` must answer a Boolean or an Array of captures, not {found}")));
    };
    vm.charge_elements(captures.len())?;
    let Some(earlier) = so_far.as_array() else { return vm.array_of(captures.buffer().iter()) };
    earlier.extend(&mut vm.heap, captures.buffer())?;
    Ok(so_far)
}

fn no_case(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let subject = display::brief(vm, args.get(0));
    Err(vm.fail_with_help(format!("no case matches {subject}"), "add a last case `Any: () => ...`"))
}
