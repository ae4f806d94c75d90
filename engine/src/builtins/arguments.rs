//! The checks that natives make of their receivers and arguments. Each failure names the native.

use crate::heap::{Gc, Object, Sequence, State, Str, Tag, Value};
use crate::vm::{Args, Outcome, Purpose, Raised, Standard, Vm};

/// The receiver, as `cast` sees it. `expected` names the family for the message.
#[inline(always)]
pub fn receiver<T>(vm: &mut Vm, args: Args<'_>, expected: &str, cast: impl Fn(Value) -> Option<T>) -> Outcome<T> {
    cast(args.this()).ok_or_else(|| vm.wrong_receiver(args, expected))
}

/// Argument number `index`, as `cast` sees it.
#[inline(always)]
pub fn argument<T>(
    vm: &mut Vm,
    args: Args<'_>,
    index: usize,
    expected: &str,
    cast: impl Fn(Value) -> Option<T>,
) -> Outcome<T> {
    cast(args.get(index)).ok_or_else(|| vm.wrong_argument(args, index, expected))
}

#[inline(always)]
pub fn string(vm: &mut Vm, args: Args<'_>, index: usize) -> Outcome<Gc<Str>> {
    argument(vm, args, index, "a String", Value::as_str)
}

#[inline(always)]
pub fn array(vm: &mut Vm, args: Args<'_>, index: usize) -> Outcome<Gc<Sequence>> {
    argument(vm, args, index, "an Array", Value::as_array)
}

#[inline]
pub fn integer(vm: &mut Vm, args: Args<'_>, index: usize) -> Outcome {
    argument(vm, args, index, "an Integer", |value| value.is_integer().then_some(value))
}

#[inline]
pub fn closure(vm: &mut Vm, args: Args<'_>, index: usize) -> Outcome {
    argument(vm, args, index, "a Closure", |value| value.is_closure().then_some(value))
}

#[inline]
pub fn invokable(vm: &mut Vm, args: Args<'_>, index: usize) -> Outcome<()> {
    if vm.is_invokable(args.get(index)) { Ok(()) } else { Err(vm.wrong_argument(args, index, "something to call")) }
}

/// An Integer from zero up to, but not including, `bound`. `size` is that of the collection, for the message.
#[inline(always)]
pub fn index_below(vm: &mut Vm, args: Args<'_>, index: usize, bound: usize, size: usize) -> Outcome<usize> {
    let position = args.get(index).as_int().and_then(|position| usize::try_from(position).ok());
    position.filter(|&position| position < bound).ok_or_else(|| bad_index(vm, args.get(index), size))
}

/// The position of one of `size` elements.
#[inline(always)]
pub fn index(vm: &mut Vm, args: Args<'_>, index: usize, size: usize) -> Outcome<usize> {
    index_below(vm, args, index, size, size)
}

#[cold]
fn bad_index(vm: &mut Vm, index: Value, size: usize) -> Raised {
    match index.tag() {
        Tag::Int => vm.fail(format!("index {} is out of range: the size is {size}", index.bits() as i64)),
        Tag::BigInteger => vm.fail(format!("the index is far out of range: the size is {size}")),
        _ => vm.reject(Purpose::Index, "an index must be an Integer", index),
    }
}

/// Fails unless `object` is at most as restricted as `most`.
#[inline(always)]
pub fn changeable(vm: &mut Vm, args: Args<'_>, object: &Object, most: State) -> Outcome<()> {
    if object.is_open() || object.state() <= most { Ok(()) } else { Err(unchangeable(vm, args, object.state())) }
}

#[cold]
fn unchangeable(vm: &mut Vm, args: Args<'_>, state: State) -> Raised {
    let state = if state == State::Frozen { "frozen" } else { "closed" };
    vm.fail(format!("cannot change a {state} collection with `{}`", args.name()))
}

/// Fails unless the receiver is that very prototype.
pub fn exactly(vm: &mut Vm, args: Args<'_>, prototype: Standard) -> Outcome<()> {
    if vm.realm.is(args.this(), prototype) {
        return Ok(());
    }
    Err(vm.wrong_receiver(args, &format!("`{}` itself", prototype.name())))
}

/// The shape of what a factory makes: a child of the receiver, which must be `prototype` or descend from it.
#[inline]
pub fn product_shape(vm: &mut Vm, args: Args<'_>, prototype: Standard) -> Outcome<crate::heap::ShapeRef> {
    if vm.realm.is(args.this(), prototype) {
        return Ok(vm.realm.shape(prototype));
    }
    if !vm.realm.descends(args.this(), vm.realm.object(prototype).value()) {
        return Err(vm.wrong_receiver(args, &format!("`{}` or a child of it", prototype.name())));
    }
    Ok(vm.heap.child_shape(args.this()))
}

/// `Owner.recognizes(x)`
pub fn recognizes(vm: &mut Vm, args: Args<'_>, owner: Standard, tags: &[Tag]) -> Outcome {
    exactly(vm, args, owner)?;
    Ok(Value::bool(tags.contains(&args.get(0).tag())))
}
