//! The algorithms that call back once for each element. The loops are in `walks.protos`.

use super::subject::{GATHERING, forward, forward_callback, operand, passed_sequence, subject};
use crate::builtins::array::ELEMENTS;
use crate::heap::Value;
use crate::vm::{Args, Effects, Native, Outcome, Problem, Script, ScriptFunction, Standard, Vm, describe};

/// For the library's scripts: `refuseVerdict(name, verdict)` fails for a predicate that answered a non-Boolean.
pub const VERDICTS: &[Native] = &[Native::exact("refuseVerdict", 2, refuse_verdict)];

static SCRIPT: Script = Script::new(
    "walks.protos",
    include_str!("walks.protos"),
    &[ELEMENTS, GATHERING, VERDICTS, &[Native::exact("flattenInto", 2, flatten_into).changing(Effects::Elements)]],
);

pub const fn script(name: &'static str) -> ScriptFunction {
    ScriptFunction(&SCRIPT, name)
}

/// Natives that check their subject and hand over to the function of the script with that name.
macro_rules! walks {
    ($($native:ident: $name:literal,)*) => {$(
        pub fn $native<const LIST: bool>(vm: &mut Vm, args: Args<'_>) -> Outcome {
            static FUNCTION: ScriptFunction = ScriptFunction(&SCRIPT, $name);
            match subject::<LIST>(vm, args)?.len() {
                0 => forward::<LIST>(vm, args, &FUNCTION),
                _ => forward_callback::<LIST>(vm, args, &FUNCTION),
            }
        }
    )*};
}

walks! {
    map: "map",
    filter: "filter",
    find_index: "findIndex",
    find: "find",
    any: "any",
    all: "all",
    min_by: "minBy",
    flat_map: "flatMap",
    partition: "partition",
}

pub fn reduce<const LIST: bool>(vm: &mut Vm, args: Args<'_>) -> Outcome {
    static FROM_FIRST: ScriptFunction = ScriptFunction(&SCRIPT, "reduceFromFirst");
    static FROM_SEED: ScriptFunction = ScriptFunction(&SCRIPT, "reduceFromSeed");
    let (source, seed) = (subject::<LIST>(vm, args)?, operand::<LIST>() + 1);
    match (args.len().saturating_sub(seed), source.len()) {
        (0, 0 | 1) => Ok(source.get(0).unwrap_or(Value::NULL)),
        (0, _) => forward_callback::<LIST>(vm, args, &FROM_FIRST),
        (1, 0) => Ok(args.get(seed)),
        (1, _) => forward_callback::<LIST>(vm, args, &FROM_SEED),
        (seeds, _) => Err(vm.fail(format!("`reduce` takes at most one seed, but was given {seeds}"))),
    }
}

fn refuse_verdict(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let name = args.get(0).as_str().expect("the library's scripts pass a name");
    let (name, verdict) = (name.as_str(), describe(args.get(1)));
    let message = format!("the predicate of `{name}` must answer `true` or `false`, not {verdict}");
    Err(vm.raise(Standard::InvalidPredicateResult, Problem::text(message)))
}

fn flatten_into(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let Some(part) = args.get(1).as_array() else {
        return Err(vm.fail(format!("the callback of `flatMap` must answer an Array, not {}", describe(args.get(1)))));
    };
    vm.charge_elements(part.len())?;
    passed_sequence(args, 0).extend(&mut vm.heap, part.buffer())?;
    Ok(Value::NULL)
}
