//! Reflection, states and the default protocol: the plain slots of `Object`.

use super::arguments;
use crate::heap::{Name, State, Value};
use crate::vm::{Args, Native, Outcome, Vm, describe};

pub const METHODS: &[Native] = &[
    Native::exact("hasSlot", 1, has_slot).pure(),
    Native::exact("slotValue", 1, |vm, args| local_slot(vm, args).map(|(_, value)| value)).pure(),
    Native::exact("slotNames", 0, slot_names).pure(),
    Native::exact("parent", 0, parent).pure(),
    Native::exact("removeSlot", 1, remove_slot),
    Native::exact("close", 0, |vm, args| restrict(vm, args, State::Closed)),
    Native::exact("freeze", 0, |vm, args| restrict(vm, args, State::Frozen)),
    Native::exact("without", 1, without),
    Native::exact("alias", 2, alias),
    Native::intercepted("call"),
    Native::intercepted("construct"),
    Native::exact("init", 0, |_, args| Ok(args.this())).pure(),
    Native::exact("==", 1, |vm, args| {
        vm.charge_comparison(args.this(), args.get(0))?;
        Ok(Value::bool(args.this().is_identical(args.get(0))))
    })
    .pure(),
    Native::exact("hash", 0, hash).pure(),
];

pub fn hash(vm: &mut Vm, args: Args<'_>) -> Outcome {
    vm.charge_for(args.this())?;
    Ok(Value::int(vm.heap.public_hash(args.this())))
}

fn name(vm: &mut Vm, args: Args<'_>, index: usize) -> Outcome<Name> {
    let text = arguments::string(vm, args, index)?;
    vm.charge_for(text.value())?;
    Ok(vm.heap.name_of(text))
}

fn has_local(vm: &Vm, receiver: Value, name: Name) -> bool {
    receiver.as_object().is_some_and(|object| object.slot(name).is_some()) || vm.field(receiver, name).is_some()
}

/// The local slot that the first argument names.
fn local_slot(vm: &mut Vm, args: Args<'_>) -> Outcome<(Name, Value)> {
    let (receiver, name) = (args.this(), name(vm, args, 0)?);
    let value = match receiver.as_object().and_then(|object| object.slot(name).map(|slot| slot.get())) {
        Some(value) => value,
        None => vm.field(receiver, name).ok_or_else(|| vm.no_local_slot(name))?.get(vm, receiver)?,
    };
    Ok((name, value))
}

fn has_slot(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let name = name(vm, args, 0)?;
    Ok(Value::bool(has_local(vm, args.this(), name)))
}

fn slot_names(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let mut names = vm.realm.shape_of(args.this()).names();
    names.extend(vm.fields(args.this()).map(|field| vm.heap.intern(field.name())));
    vm.charge_each(names.len() * names.len().max(1).ilog2() as usize)?;
    vm.charge_bytes(names.iter().map(|name| name.as_str().len()).sum())?;
    // UTF-8 sorts as its scalars do.
    names.sort_unstable_by(|left, right| left.as_str().cmp(right.as_str()));
    vm.array_of(names.into_iter().map(Name::value))
}

fn parent(vm: &mut Vm, args: Args<'_>) -> Outcome {
    vm.realm.ancestry(args.this()).nth(1).ok_or_else(|| vm.fail("`Object` has no parent"))
}

fn remove_slot(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let name = name(vm, args, 0)?;
    vm.remove_slot(args.this(), name)
}

fn restrict(vm: &mut Vm, args: Args<'_>, state: State) -> Outcome {
    let receiver = args.this();
    if receiver.is_number() {
        return Err(vm.fail(format!("cannot `{}` {}: a Number has no state", args.name(), describe(receiver))));
    }
    receiver.as_object().inspect(|&object| vm.restrict(object, state));
    Ok(receiver)
}

fn object_with(vm: &mut Vm, slots: Vec<(Name, Value)>) -> Outcome {
    let object = vm.plain_object(slots.len());
    vm.add_slots(object, slots)?;
    Ok(object.value())
}

fn without(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (unwanted, _) = local_slot(vm, args)?;
    let mut slots = vm.local_slots(args.this())?;
    slots.retain(|&(name, _)| name != unwanted);
    object_with(vm, slots)
}

fn alias(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let new = name(vm, args, 1)?;
    let (_, value) = local_slot(vm, args)?;
    if has_local(vm, args.this(), new) {
        return Err(vm.fail(format!("cannot make an alias `{new}`: there is a local slot of that name")));
    }
    let mut slots = vm.local_slots(args.this())?;
    slots.push((new, value));
    object_with(vm, slots)
}
