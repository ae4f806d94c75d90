//! The methods of Arrays. `size`, `at`, `atPut` and `each` serve Lists too.

use super::arguments::{self, recognizes};
use crate::heap::{Gc, Sequence, State, Tag, Value};
use crate::vm::{Args, Intrinsic, Native, Outcome, Script, ScriptFunction, Standard, Vm};

pub const METHODS: &[Native] = &[
    Native::any("construct", construct),
    Native::exact("size", 0, size::<false>),
    Native::exact("at", 1, at::<false>),
    Native::exact("atPut", 2, at_put::<false>),
    Native::exact("each", 1, each::<false>),
    Native::exact("recognizes", 1, |vm, args| recognizes(vm, args, Standard::Array, &[Tag::Array])).pure(),
];

/// For the engine's scripts: `for(x in elements(a))` walks a snapshot of an Array or List, whatever it overrides.
pub const ELEMENTS: &[Native] = &[Native::exact("elements", 1, |vm, args| {
    Ok(arguments::argument(vm, args, 0, "an Array or a List", Value::as_sequence)?.buffer().value())
})
.doing(Intrinsic::Elements)];

static SCRIPT: Script = Script::new("array.protos", include_str!("array.protos"), &[ELEMENTS]);
pub const EACH: ScriptFunction = ScriptFunction(&SCRIPT, "each");

/// The receiver, which must be a List or else an Array.
#[inline(always)]
pub fn this<const LIST: bool>(vm: &mut Vm, args: Args<'_>) -> Outcome<Gc<Sequence>> {
    match LIST {
        true => arguments::receiver(vm, args, "a List", Value::as_list),
        false => arguments::receiver(vm, args, "an Array", Value::as_array),
    }
}

fn construct(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let shape = arguments::product_shape(vm, args, Standard::Array)?;
    let buffer = vm.heap.buffer_of(args.from(0))?;
    Ok(vm.heap.array(shape, buffer))
}

pub fn size<const LIST: bool>(vm: &mut Vm, args: Args<'_>) -> Outcome {
    Ok(Value::count(this::<LIST>(vm, args)?.len()))
}

pub fn at<const LIST: bool>(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let buffer = this::<LIST>(vm, args)?.buffer();
    Ok(buffer.places()[arguments::index(vm, args, 0, buffer.len())?].get())
}

pub fn at_put<const LIST: bool>(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let sequence = this::<LIST>(vm, args)?;
    arguments::changeable(vm, args, &sequence.object, State::Closed)?;
    let index = arguments::index(vm, args, 0, sequence.len())?;
    sequence.set(&mut vm.heap, index, args.get(1))?;
    Ok(args.get(1))
}

pub fn each<const LIST: bool>(vm: &mut Vm, args: Args<'_>) -> Outcome {
    this::<LIST>(vm, args)?;
    arguments::invokable(vm, args, 0)?;
    vm.forward(args, &EACH)
}
