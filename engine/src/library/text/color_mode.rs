//! `std:text/color_mode`: a user's choice of whether to colour the output.

use crate::builtins::arguments;
use crate::heap::{Gc, Object, Value};
use crate::library::{Library, bounds};
use crate::vm::{Args, Native, Outcome, Vm};

/// Each mode, and the answer that it forces.
const MODES: [(&str, Option<bool>); 3] = [("AUTO", None), ("ALWAYS", Some(true)), ("NEVER", Some(false))];

pub static LIBRARY: Library = Library {
    fill,
    ..Library::of(&[
        Native::any("recognizes", |_, args| Ok(Value::bool(mode(args.get(0)).is_some()))).labelled(&["x"]),
        Native::any("resolve", resolve).labelled(&["mode", "auto"]),
    ])
};

fn fill(vm: &mut Vm, module: Gc<Object>) {
    for (name, _) in MODES {
        let text = vm.heap.intern(name).value();
        vm.define(module, name, text);
    }
}

fn mode(value: Value) -> Option<Option<bool>> {
    let text = value.as_str()?;
    MODES.into_iter().find(|&(name, _)| name == text.as_str()).map(|(_, forced)| forced)
}

fn resolve(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let forced = mode(args.get(0)).ok_or_else(|| bounds::refuse(vm, args, 0, r#""AUTO", "ALWAYS" or "NEVER""#))?;
    let automatic = arguments::argument(vm, args, 1, "a Boolean", Value::as_bool)?;
    Ok(Value::bool(forced.unwrap_or(automatic)))
}
