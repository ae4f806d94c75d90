//! `std:data`: plain values, for saves and tables.

mod copy;
mod plain;

use super::Library;
use super::json::{decode, encode};
use crate::builtins::arguments;
use crate::builtins::encoding::BYTE_ORDER_MARK;
use crate::heap::Value;
use crate::vm::{Args, Native, Outcome, Vm};

pub static LIBRARY: Library = Library::of(&[
    Native::exact("toJson", 1, |vm, args| encode::encode(vm, args, &plain::Plain)).labelled(&["value"]),
    Native::exact("fromJson", 1, from_json).labelled(&["text"]),
    Native::exact("copy", 1, |vm, args| copy::deep_copy(vm, args.get(0))).labelled(&["value"]),
    Native::exact("setSlot", 3, set_slot).labelled(&["object", "name", "v"]),
]);

fn from_json(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let text = arguments::string(vm, args, 0)?;
    decode::decode(vm, text.as_str().strip_prefix(BYTE_ORDER_MARK).unwrap_or(text.as_str()), &plain::Plain)
}

fn set_slot(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (object, value) = (arguments::argument(vm, args, 0, "an object", Value::as_object)?, args.get(2));
    vm.charge_for(args.get(1))?;
    let name = arguments::string(vm, args, 1).map(|name| vm.heap.name_of(name))?;
    match object.slot(name).is_some() || vm.field(args.get(0), name).is_some() {
        true => vm.assign_slot(args.get(0), name, value)?,
        false => vm.create_slot(args.get(0), name, value)?,
    }
    Ok(value)
}
