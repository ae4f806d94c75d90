//! `std:collections/map`: what Map and IdentityMap lack. No function here sends anything, not even `hash`.

use super::subject::fresh;
use crate::builtins::{arguments, map};
use crate::heap::{Gc, MapObject, State, Value};
use crate::library::Library;
use crate::vm::{Args, Native, Outcome, Vm};

pub static LIBRARY: Library = Library::of(&[
    Native::exact("keys", 1, |vm, args| subject(vm, args).and_then(|map| column(vm, map, |(key, _)| key))).pure(),
    Native::exact("values", 1, |vm, args| subject(vm, args).and_then(|map| column(vm, map, |(_, value)| value))).pure(),
    Native::exact("copy", 1, |vm, args| subject(vm, args).and_then(|map| map::copy(vm, map))).pure(),
    Native::exact("clear", 1, clear),
]);

fn subject(vm: &mut Vm, args: Args<'_>) -> Outcome<Gc<MapObject>> {
    arguments::argument(vm, args, 0, "a Map or an IdentityMap", Value::as_any_map)
}

/// A fresh Array with one side of each entry.
pub fn column(vm: &mut Vm, map: Gc<MapObject>, side: impl Fn((Value, Value)) -> Value) -> Outcome {
    vm.charge_elements(2 * map.len())?;
    let buffer = vm.heap.checked_buffer(map.len())?;
    map.iter().for_each(|entry| _ = buffer.try_push(side(entry)));
    Ok(fresh::<false>(vm, buffer))
}

fn clear(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let map = subject(vm, args)?;
    arguments::changeable(vm, args, &map.object, State::Open)?;
    map::check_changeable(vm, map, State::Open)?;
    map.clear(&mut vm.heap);
    Ok(args.get(0))
}
