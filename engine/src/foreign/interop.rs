//! `std:interop`: the operations on a foreign value that ordinary syntax does not mean.
//!
//! A bridge's values go to their provider. The rest are ordinary objects, which are known by a mark or by their class.

use std::ptr;

use super::bridge::{Reference, Request};
use super::facade::Facade;
use crate::builtins::arguments;
use crate::heap::{Name, Value};
use crate::library::Library;
use crate::vm::{Args, Native, Outcome, Raised, Script, ScriptFunction, Vm};

pub static LIBRARY: Library = Library::of(&[
    Native::between("invoke", 1, u32::MAX, |vm, args| run(vm, args, Request::Execute)),
    Native::between("instantiate", 1, u32::MAX, |vm, args| run(vm, args, Request::Instantiate)),
    Native::exact("readMember", 2, read_member),
    Native::exact("writeMember", 3, write_member),
]);

static SCRIPT: Script = Script::new("foreign/interop.protos", include_str!("interop.protos"), &[]);
static APPLY: ScriptFunction = ScriptFunction(&SCRIPT, "apply");

/// What the Closure of a host's Rust function is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Callable {
    Function,
    Constructor,
}

impl Callable {
    /// The last capture of such a Closure. No other word holds the address of `LIBRARY`.
    pub fn mark(self) -> Value {
        Value::word(self as u64, ptr::from_ref(&LIBRARY).addr() as u64)
    }

    fn of(value: Value) -> Option<Callable> {
        let last = value.as_closure()?.captures().last()?.get();
        [Callable::Function, Callable::Constructor].into_iter().find(|kind| kind.mark().same_words(last))
    }
}

/// `invoke` and `instantiate`.
fn run(vm: &mut Vm, args: Args<'_>, request: Request<'_>) -> Outcome {
    if let Some(reference) = Reference::behind(args.get(0)) {
        return reference.perform(vm, request, args, 1);
    }
    match (Callable::of(args.get(0)), request) {
        (Some(Callable::Constructor), _) | (Some(Callable::Function), Request::Execute) => {
            args.set(0, vm.without_slots(args.get(0)));
            vm.forward(args, &APPLY)
        }
        _ => Err(refuse(vm, args, "does not support that")),
    }
}

fn read_member(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (target, name) = (args.get(0), member_name(vm, args)?);
    if let Some(reference) = Reference::behind(target) {
        return reference.perform(vm, Request::ReadMember(name.as_str()), args, 2);
    }
    if let Some(field) = vm.class_of(target).and(vm.field(target, name)) {
        return field.get(vm, target);
    }
    // A host type's prototype and constructor are frozen, so their slots are the provider's own.
    let home = match Callable::of(target) {
        Some(Callable::Constructor) => target.as_closure().and_then(|closure| closure.value().as_object()),
        _ => vm.class_of(target).and_then(|_| vm.realm.shape_of(target).parent.as_object()),
    };
    let found = match Facade::of(target) {
        Some(facade) => facade.member(name).zip(target.as_object()),
        None => home.and_then(|home| Some((home.slot(name)?.get(), home))),
    };
    let (stored, home) = found.ok_or_else(|| refuse(vm, args, &format!("has no member `{name}`")))?;
    Ok(vm.extract(stored, target, home)?)
}

fn write_member(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (target, name, value) = (args.get(0), member_name(vm, args)?, args.get(2));
    if let Some(reference) = Reference::behind(target) {
        reference.perform(vm, Request::WriteMember(name.as_str()), args, 2)?;
    } else if vm.class_of(target).and(vm.field(target, name)).is_some() {
        vm.assign_slot(target, name, value)?;
    } else {
        return Err(refuse(vm, args, &format!("has no member `{name}` that can be written")));
    }
    Ok(value)
}

/// The name takes the place of the argument, so that it stays alive through a callback.
fn member_name(vm: &mut Vm, args: Args<'_>) -> Outcome<Name> {
    let text = arguments::string(vm, args, 1)?;
    let name = vm.heap.name_of(text);
    args.set(1, name.value());
    Ok(name)
}

/// `lack` is what is wrong with the target if it is foreign at all.
#[cold]
fn refuse(vm: &mut Vm, args: Args<'_>, lack: &str) -> Raised {
    let target = args.get(0);
    match Callable::of(target).is_some() || Facade::of(target).is_some() || vm.class_of(target).is_some() {
        true => vm.fail(format!("cannot `{}`: this foreign value {lack}", args.name())),
        false => vm.wrong_argument(args, 0, "a foreign value"),
    }
}
