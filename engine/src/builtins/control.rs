//! Conditionals, loops and `ensure` as real methods, for the blocks that the compiler could not inline.

use super::arguments;
use crate::heap::Value;
use crate::vm::{Args, Limit, Native, Outcome, Purpose, Script, ScriptFunction, Vm};

pub const METHODS: &[Native] = &[
    Native::exact("not", 0, |vm, args| Ok(Value::bool(!boolean(vm, args)?))).pure(),
    Native::exact("ifTrue", 1, |vm, args| run_if(vm, args, true)),
    Native::exact("ifFalse", 1, |vm, args| run_if(vm, args, false)),
    Native::exact("ifTrueIfFalse", 2, if_true_if_false),
    Native::exact("and", 1, |vm, args| logic(vm, args, false)),
    Native::exact("or", 1, |vm, args| logic(vm, args, true)),
    Native::exact("ifNull", 1, |vm, args| if args.this().is_null() { vm.forward(args, &RUN) } else { Ok(args.this()) }),
    Native::exact(
        "ifNotNull",
        1,
        |vm, args| if args.this().is_null() { Ok(Value::NULL) } else { vm.forward(args, &RUN_ON_THIS) },
    ),
    Native::exact("whileTrue", 1, |vm, args| with_closures(vm, args, &WHILE_TRUE)),
    Native::exact("whileFalse", 1, |vm, args| with_closures(vm, args, &WHILE_FALSE)),
    Native::exact("untilTrue", 1, |vm, args| with_closures(vm, args, &UNTIL_TRUE)),
    Native::exact("untilFalse", 1, |vm, args| with_closures(vm, args, &UNTIL_FALSE)),
    Native::exact("ensure", 1, |vm, args| with_closures(vm, args, &ENSURE)),
];

static SCRIPT: Script =
    Script::new("control.protos", include_str!("control.protos"), &[&[Native::exact("direct", 1, direct)]]);
pub(super) static RUN: ScriptFunction = ScriptFunction(&SCRIPT, "run");
pub(super) static HANDLE: ScriptFunction = ScriptFunction(&SCRIPT, "handle");
static RUN_ON_THIS: ScriptFunction = ScriptFunction(&SCRIPT, "runOnThis");
static RUN_FOR_BOOLEAN: ScriptFunction = ScriptFunction(&SCRIPT, "runForBoolean");
static WHILE_TRUE: ScriptFunction = ScriptFunction(&SCRIPT, "whileTrue");
static WHILE_FALSE: ScriptFunction = ScriptFunction(&SCRIPT, "whileFalse");
static UNTIL_TRUE: ScriptFunction = ScriptFunction(&SCRIPT, "untilTrue");
static UNTIL_FALSE: ScriptFunction = ScriptFunction(&SCRIPT, "untilFalse");
static ENSURE: ScriptFunction = ScriptFunction(&SCRIPT, "ensure");

/// A block, ready to be called. Past a limit there is none: it may be a native, which no poll would stop.
fn direct(vm: &mut Vm, args: Args<'_>) -> Outcome {
    if vm.is_aborting() { Err(vm.exceed(Limit::Closing)) } else { Ok(vm.without_slots(args.get(0))) }
}

fn boolean(vm: &mut Vm, args: Args<'_>) -> Outcome<bool> {
    args.this()
        .as_bool()
        .ok_or_else(|| vm.reject(Purpose::Condition, "a condition must be `true` or `false`", args.this()))
}

fn run_if(vm: &mut Vm, args: Args<'_>, when: bool) -> Outcome {
    if boolean(vm, args)? == when { vm.forward(args, &RUN) } else { Ok(Value::NULL) }
}

fn if_true_if_false(vm: &mut Vm, args: Args<'_>) -> Outcome {
    args.set(0, args.get(usize::from(!boolean(vm, args)?)));
    vm.forward(args, &RUN)
}

fn logic(vm: &mut Vm, args: Args<'_>, stops_at: bool) -> Outcome {
    if boolean(vm, args)? == stops_at { Ok(args.this()) } else { vm.forward(args, &RUN_FOR_BOOLEAN) }
}

fn with_closures(vm: &mut Vm, args: Args<'_>, function: &'static ScriptFunction) -> Outcome {
    arguments::receiver(vm, args, "a Closure", Value::as_closure)?;
    arguments::closure(vm, args, 0)?;
    vm.forward(args, function)
}
