//! The methods of Bytes.

use super::arguments;
use crate::heap::{Gc, Sequence, State, Value};
use crate::vm::{Args, Effects, Native, Outcome, Script, ScriptFunction, Standard, Vm};

pub const METHODS: &[Native] = &[
    Native::exact("construct", 0, construct),
    Native::exact("size", 0, |vm, args| Ok(Value::count(this(vm, args)?.len()))).pure(),
    Native::exact("at", 1, at).pure(),
    Native::exact("atPut", 2, at_put).changing(Effects::Elements),
    Native::exact("add", 1, add).changing(Effects::Elements),
    Native::exact("removeAt", 1, remove_at).changing(Effects::Elements),
    Native::exact("each", 1, each),
];

static SCRIPT: Script =
    Script::new("bytes.protos", include_str!("bytes.protos"), &[&[Native::exact("plain", 1, plain)]]);
static EACH: ScriptFunction = ScriptFunction(&SCRIPT, "each");

/// Fresh, open Bytes.
pub fn new(vm: &mut Vm, octets: &mut [u8]) -> Outcome {
    let buffer = vm.heap.octets(octets)?;
    Ok(vm.heap.bytes(vm.realm.shape(Standard::Bytes), buffer))
}

fn this(vm: &mut Vm, args: Args<'_>) -> Outcome<Gc<Sequence<u8>>> {
    arguments::receiver(vm, args, "Bytes", Value::as_bytes)
}

fn changeable(vm: &mut Vm, args: Args<'_>, most: State) -> Outcome<Gc<Sequence<u8>>> {
    let bytes = this(vm, args)?;
    arguments::changeable(vm, args, &bytes.object, most)?;
    Ok(bytes)
}

fn octet(vm: &mut Vm, args: Args<'_>, index: usize) -> Outcome<u8> {
    let octet = arguments::integer(vm, args, index)?.as_int().and_then(|octet| u8::try_from(octet).ok());
    octet.ok_or_else(|| vm.fail("an octet must be from 0 to 255"))
}

fn construct(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (shape, buffer) = (arguments::product_shape(vm, args, Standard::Bytes)?, vm.heap.buffer(0));
    Ok(vm.heap.bytes(shape, buffer))
}

fn at(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let buffer = this(vm, args)?.buffer();
    Ok(Value::int(buffer.places()[arguments::index(vm, args, 0, buffer.len())?].get().into()))
}

fn at_put(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let bytes = changeable(vm, args, State::Closed)?;
    let (index, octet) = (arguments::index(vm, args, 0, bytes.len())?, octet(vm, args, 1)?);
    bytes.set(&mut vm.heap, index, octet)?;
    Ok(args.get(1))
}

fn add(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (bytes, octet) = (changeable(vm, args, State::Open)?, octet(vm, args, 0)?);
    bytes.push(&mut vm.heap, octet)?;
    Ok(args.get(0))
}

fn remove_at(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let bytes = changeable(vm, args, State::Open)?;
    let index = arguments::index(vm, args, 0, bytes.len())?;
    vm.charge_bytes(bytes.len() - index)?;
    Ok(Value::int(bytes.remove(&mut vm.heap, index)?.into()))
}

fn each(vm: &mut Vm, args: Args<'_>) -> Outcome {
    this(vm, args)?;
    arguments::invokable(vm, args, 0)?;
    vm.forward(args, &EACH)
}

/// Bytes that override nothing and share the argument's buffer, to be walked at once and never written.
fn plain(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let buffer = arguments::argument(vm, args, 0, "Bytes", Value::as_bytes)?.buffer();
    Ok(vm.heap.bytes(vm.realm.shape(Standard::Bytes), buffer))
}
