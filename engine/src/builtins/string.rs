//! The methods of Strings. The rest is in `std:text/string`.

use super::arguments::{self, recognizes};
use crate::heap::{Gc, Str, Tag, Value};
use crate::vm::{Args, Native, Outcome, Purpose, Standard, Vm};

pub const METHODS: &[Native] = &[
    Native::exact("size", 0, |vm, args| Ok(Value::count(this(vm, args)?.scalar_count()))),
    Native::exact("at", 1, at).pure(),
    Native::exact("+", 1, concat).pure(),
    Native::any("concat", concat).pure(),
    Native::exact("hash", 0, |vm, args| this(vm, args).and_then(|_| super::object::hash(vm, args))).pure(),
    Native::exact("recognizes", 1, |vm, args| recognizes(vm, args, Standard::String, &[Tag::Str])).pure(),
];

#[inline]
fn this(vm: &mut Vm, args: Args<'_>) -> Outcome<Gc<Str>> {
    arguments::receiver(vm, args, "a String", Value::as_str)
}

fn at(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let string = this(vm, args)?;
    let index = arguments::index(vm, args, 0, string.scalar_count())?;
    if string.is_ascii() {
        return Ok(vm.realm.character(string.as_str().as_bytes()[index]));
    }
    let rest = &string.as_str()[string.byte_offset(index)..];
    vm.string(&rest[..rest.ceil_char_boundary(1)])
}

fn concat(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let mut joined = this(vm, args)?;
    for part in args.from(0) {
        let part =
            part.as_str().ok_or_else(|| vm.reject(Purpose::Text, "only a String can be joined to a String", part))?;
        vm.charge_for(part.value())?;
        joined = vm.heap.concat(joined, part)?;
    }
    Ok(joined.value())
}
