//! The sequence that an algorithm works on: a List that is the receiver, or an Array that is the first argument.

use crate::builtins::{arguments, array};
use crate::heap::{Buffer, Gc, Sequence, Slot, State, Tag, Value};
use crate::vm::{Args, Effects, Native, Outcome, ScriptFunction, Standard, Vm};

/// For the library's scripts, which gather results in a private List because its `add` is one instruction.
pub const GATHERING: &[Native] = &[
    Native::exact("emptyList", 0, |vm, _| from_runs::<true>(vm, &[])).pure(),
    Native::exact("listWithRoomFor", 1, list_with_room_for).pure(),
    Native::exact("finishLike", 2, finish_like).changing(Effects::Elements),
];

#[inline(always)]
pub fn subject<const LIST: bool>(vm: &mut Vm, args: Args<'_>) -> Outcome<Gc<Sequence>> {
    if LIST { array::this::<true>(vm, args) } else { arguments::array(vm, args, 0) }
}

/// The receiver, which must be a List that is at most as restricted as `most`.
#[inline(always)]
pub fn changeable_list(vm: &mut Vm, args: Args<'_>, most: State) -> Outcome<Gc<Sequence>> {
    let list = subject::<true>(vm, args)?;
    arguments::changeable(vm, args, &list.object, most)?;
    Ok(list)
}

/// The index of the first argument after the subject.
pub const fn operand<const LIST: bool>() -> usize {
    if LIST { 0 } else { 1 }
}

/// Hands over to `function`, with the subject as `this`.
#[inline(always)]
pub fn forward<const LIST: bool>(vm: &mut Vm, args: Args<'_>, function: &'static ScriptFunction) -> Outcome {
    vm.forward(if LIST { args } else { args.shifted() }, function)
}

/// As [`forward`], when the first operand is about to be called. Calling a primitive would fail without naming us.
#[inline(always)]
pub fn forward_callback<const LIST: bool>(vm: &mut Vm, args: Args<'_>, function: &'static ScriptFunction) -> Outcome {
    arguments::argument(vm, args, operand::<LIST>(), "something to call", Value::as_object)?;
    forward::<LIST>(vm, args, function)
}

/// A fresh, open List or Array that owns `buffer`.
#[inline(always)]
pub fn fresh<const LIST: bool>(vm: &mut Vm, buffer: Gc<Buffer>) -> Value {
    match LIST {
        true => vm.heap.list(vm.realm.shape(Standard::List), buffer),
        false => vm.heap.array(vm.realm.shape(Standard::Array), buffer),
    }
}

/// A fresh, open List or Array with the elements of `runs`.
#[inline]
pub fn from_runs<const LIST: bool>(vm: &mut Vm, runs: &[&[Slot]]) -> Outcome {
    vm.charge_elements(runs.iter().map(|run| run.len()).sum())?;
    let buffer = vm.heap.buffer_of_runs(runs)?;
    Ok(fresh::<LIST>(vm, buffer))
}

/// An argument of an intrinsic.
#[inline(always)]
pub fn passed_sequence(args: Args<'_>, index: usize) -> Gc<Sequence> {
    args.get(index).as_sequence().expect("the library's scripts pass an Array or a List")
}

/// An argument of an intrinsic.
#[inline(always)]
pub fn passed_position(args: Args<'_>, index: usize) -> usize {
    args.get(index).as_int().expect("the library's scripts pass a position") as usize
}

fn list_with_room_for(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let buffer = vm.heap.checked_buffer(passed_sequence(args, 0).len())?;
    Ok(fresh::<true>(vm, buffer))
}

/// `finishLike(model, gathered)`: the private List as a result of the model's family, without much unused room.
fn finish_like(vm: &mut Vm, args: Args<'_>) -> Outcome {
    const HARMLESS_ROOM: usize = 16;
    let gathered = passed_sequence(args, 1);
    if gathered.buffer().capacity() > 4 * gathered.len() + HARMLESS_ROOM {
        let exact = vm.heap.buffer_of_runs(&[gathered.buffer().places()])?;
        gathered.replace_buffer(&mut vm.heap, exact);
    }
    Ok(if args.get(0).is(Tag::List) { args.get(1) } else { fresh::<false>(vm, gathered.buffer()) })
}
