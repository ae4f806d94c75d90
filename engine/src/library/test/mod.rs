//! `std:test/assertions` and `std:test/test`. Their scripts publish the members; these natives word the failures.

use super::Library;
use crate::builtins::arguments;
use crate::diagnostics::display;
use crate::heap::Value;
use crate::vm::{Args, Native, Outcome, Problem, Script, Standard, Vm, describe};

pub static ASSERTIONS_LIBRARY: Library = Library { script: Some(&ASSERTIONS), ..Library::EMPTY };
pub static TEST_LIBRARY: Library = Library { script: Some(&TEST), ..Library::EMPTY };

static ASSERTIONS: Script = Script::new(
    "assertions.protos",
    include_str!("assertions.protos"),
    &[&[
        Native::exact("signalChild", 2, signal_child),
        Native::exact("refuseCondition", 1, refuse_condition),
        Native::exact("checkPrototype", 1, check_prototype),
    ]],
);
static TEST: Script =
    Script::new("test.protos", include_str!("test.protos"), &[&[Native::exact("checkName", 1, check_name)]]);

/// Signals a fresh child of a prototype, with a message for people.
fn signal_child(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let message = arguments::string(vm, args, 1)?;
    let error = vm.new_error(args.get(0), Problem::text(message.as_str().to_owned()));
    Err(vm.signal(error))
}

fn refuse_condition(vm: &mut Vm, args: Args<'_>) -> Outcome {
    Err(vm.fail(format!("`require` needs `true` or `false`, not {}", describe(args.get(0)))))
}

fn check_prototype(vm: &mut Vm, args: Args<'_>) -> Outcome {
    if vm.realm.descends(args.get(0), vm.realm.object(Standard::Error).value()) {
        return Ok(Value::NULL);
    }
    Err(vm.fail(format!("`signals` needs `Error` or a descendant as argument 1, not {}", describe(args.get(0)))))
}

fn check_name(vm: &mut Vm, args: Args<'_>) -> Outcome {
    if args.get(0).as_str().is_some_and(|name| name.byte_len() > 0) {
        return Ok(Value::NULL);
    }
    let given = display::brief(vm, args.get(0));
    Err(vm.fail(format!("`Test` needs a name that is a non-empty String, not {given}")))
}
