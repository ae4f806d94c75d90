//! `std:collections/set` and `identity_set`: Maps and IdentityMaps from member to `true`.
//!
//! `set.protos` says what each function means, in messages to the Map. The
//! natives are shortcuts for when those would run no script. A set's own kind
//! gives its key rules, so the two modules differ only in what they construct.

use crate::builtins::{arguments, map};
use crate::diagnostics::display;
use crate::heap::{Gc, MapObject, Tag, Value};
use crate::library::Library;
use crate::vm::{Args, Native, Outcome, Raised, Script, ScriptFunction, Standard, Vm};

pub static LIBRARY: Library = library(&[Native::any("construct", construct::<false>).pure()]);
pub static IDENTITY_LIBRARY: Library = library(&[Native::any("construct", construct::<true>).pure()]);

const fn library(constructor: &'static [Native]) -> Library {
    Library { fill: |vm, module| vm.install(module, FUNCTIONS), ..Library::of(constructor) }
}

const PAIR: &[&str] = &["a", "b"];

const FUNCTIONS: &[Native] = &[
    Native::any("contains", contains).pure().labelled(&["s", "x"]),
    Native::any("size", size).pure().labelled(&["s"]),
    Native::any("add", add).pure().labelled(&["s", "x"]),
    Native::any("remove", remove).pure().labelled(&["s", "x"]),
    Native::any("each", each).labelled(&["s", "block"]),
    Native::any("union", |vm, args| on_pair(vm, args, &UNION, union)).pure().labelled(PAIR),
    Native::any("intersection", |vm, args| on_pair(vm, args, &INTERSECTION, select::<true>)).pure().labelled(PAIR),
    Native::any("difference", |vm, args| on_pair(vm, args, &DIFFERENCE, select::<false>)).pure().labelled(PAIR),
    Native::any("sameMembers", |vm, args| on_pair(vm, args, &SAME_MEMBERS, same_members)).pure().labelled(PAIR),
    Native::any("isSubset", |vm, args| on_pair(vm, args, &IS_SUBSET, every::<true>)).pure().labelled(PAIR),
    Native::any("isSuperset", |vm, args| on_pair(vm, args, &IS_SUPERSET, |vm, a, b| every::<true>(vm, b, a)))
        .pure()
        .labelled(PAIR),
    Native::any("isDisjoint", |vm, args| on_pair(vm, args, &IS_DISJOINT, every::<false>)).pure().labelled(PAIR),
];

const INTRINSICS: &[Native] = &[Native::exact("emptyLike", 1, |vm, args| {
    let model = set(vm, args, 0)?;
    Ok(empty(vm, model.is_by_identity()).value())
})];

static SCRIPT: Script = Script::new("set.protos", include_str!("set.protos"), &[INTRINSICS]);
static COLLECT: ScriptFunction = ScriptFunction(&SCRIPT, "collect");
static CONTAINS: ScriptFunction = ScriptFunction(&SCRIPT, "contains");
static SIZE: ScriptFunction = ScriptFunction(&SCRIPT, "size");
static ADD: ScriptFunction = ScriptFunction(&SCRIPT, "add");
static REMOVE: ScriptFunction = ScriptFunction(&SCRIPT, "remove");
static EACH: ScriptFunction = ScriptFunction(&SCRIPT, "each");
static UNION: ScriptFunction = ScriptFunction(&SCRIPT, "union");
static INTERSECTION: ScriptFunction = ScriptFunction(&SCRIPT, "intersection");
static DIFFERENCE: ScriptFunction = ScriptFunction(&SCRIPT, "difference");
static SAME_MEMBERS: ScriptFunction = ScriptFunction(&SCRIPT, "sameMembers");
static IS_SUBSET: ScriptFunction = ScriptFunction(&SCRIPT, "isSubset");
static IS_SUPERSET: ScriptFunction = ScriptFunction(&SCRIPT, "isSuperset");
static IS_DISJOINT: ScriptFunction = ScriptFunction(&SCRIPT, "isDisjoint");

type Set = Gc<MapObject>;

/// A result, or nothing if a script must work it out. No set that a script can see has changed by then.
type Attempt<T = Value> = Outcome<Option<T>>;

#[inline(always)]
fn set(vm: &mut Vm, args: Args<'_>, index: usize) -> Outcome<Set> {
    arguments::argument(vm, args, index, "a set (a Map or an IdentityMap)", Value::as_any_map)
}

fn empty(vm: &mut Vm, by_identity: bool) -> Set {
    let prototype = if by_identity { Standard::IdentityMap } else { Standard::Map };
    vm.heap.map(vm.realm.shape(prototype), by_identity).as_any_map().expect("a Map was made")
}

fn members(set: Set) -> impl Iterator<Item = Value> {
    set.iter().map(|(member, _)| member)
}

/// A fresh set of `members`.
pub fn try_collect(vm: &mut Vm, by_identity: bool, members: impl Iterator<Item = Value>) -> Attempt<Set> {
    let set = empty(vm, by_identity);
    try_extend(vm, set, members)
}

fn try_extend(vm: &mut Vm, set: Set, members: impl Iterator<Item = Value>) -> Attempt<Set> {
    for member in members {
        vm.charge(1)?;
        match map::try_find(vm, set, member)? {
            None => return Ok(None),
            Some(None) => set.append(&mut vm.heap, member, Value::TRUE, None)?,
            Some(Some(_)) => {}
        }
    }
    Ok(Some(set))
}

fn construct<const BY_IDENTITY: bool>(vm: &mut Vm, args: Args<'_>) -> Outcome {
    match try_collect(vm, BY_IDENTITY, args.from(0))? {
        Some(set) => Ok(set.value()),
        None => vm.forward(args, &COLLECT),
    }
}

/// Searches the first argument for the second.
#[inline(always)]
fn try_search(vm: &mut Vm, args: Args<'_>) -> Attempt<(Set, Option<usize>)> {
    let set = set(vm, args, 0)?;
    let position = if set.object.is_pristine() { map::try_find(vm, set, args.get(1))? } else { None };
    Ok(position.map(|position| (set, position)))
}

fn contains(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let Some((_, position)) = try_search(vm, args)? else { return vm.forward(args, &CONTAINS) };
    Ok(Value::bool(position.is_some()))
}

fn size(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let set = set(vm, args, 0)?;
    if set.object.is_pristine() { Ok(Value::count(set.len())) } else { vm.forward(args, &SIZE) }
}

fn add(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let Some((set, position)) = try_search(vm, args)? else { return vm.forward(args, &ADD) };
    map::put(vm, set, position, [args.get(1), Value::TRUE], None)?;
    Ok(args.get(0))
}

fn remove(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let Some((set, position)) = try_search(vm, args)? else { return vm.forward(args, &REMOVE) };
    if position.is_none() && set.object.is_open() {
        return Err(not_a_member(vm, args.get(1)));
    }
    map::remove_at(vm, set, position, args.get(1))?;
    Ok(args.get(0))
}

#[cold]
fn not_a_member(vm: &mut Vm, given: Value) -> Raised {
    let given = display::brief(vm, given);
    vm.fail(format!("`remove` needs a member of the set, and {given} is not one"))
}

fn each(vm: &mut Vm, args: Args<'_>) -> Outcome {
    set(vm, args, 0)?;
    vm.forward(args, &EACH)
}

fn on_pair(
    vm: &mut Vm,
    args: Args<'_>,
    function: &'static ScriptFunction,
    shortcut: fn(&mut Vm, Set, Set) -> Attempt,
) -> Outcome {
    let (a, b) = (set(vm, args, 0)?, set(vm, args, 1)?);
    let result = if a.object.is_pristine() && b.object.is_pristine() { shortcut(vm, a, b)? } else { None };
    result.map_or_else(|| vm.forward(args, function), Ok)
}

fn union(vm: &mut Vm, a: Set, b: Set) -> Attempt {
    let result = empty(vm, a.is_by_identity());
    // Copying the table is several times quicker than filing each member again.
    let is_copyable =
        |(member, value): (Value, Value)| value.is(Tag::True) && (a.is_by_identity() || member.as_object().is_none());
    vm.charge_elements(2 * a.len())?;
    if a.iter().all(is_copyable) {
        result.copy_from(&mut vm.heap, a)?;
    } else if try_extend(vm, result, members(a))?.is_none() {
        return Ok(None);
    }
    Ok(try_extend(vm, result, members(b))?.map(Set::value))
}

/// The members of `a` that are in `b`, or else those that are not.
fn select<const IS_IN: bool>(vm: &mut Vm, a: Set, b: Set) -> Attempt {
    let result = empty(vm, a.is_by_identity());
    for member in members(a) {
        vm.charge(1)?;
        let Some(position) = map::try_find(vm, b, member)? else { return Ok(None) };
        if position.is_some() == IS_IN && try_extend(vm, result, std::iter::once(member))?.is_none() {
            return Ok(None);
        }
    }
    Ok(Some(result.value()))
}

/// Whether every member of `a` is in `b`, or else whether none is.
fn every<const IS_IN: bool>(vm: &mut Vm, a: Set, b: Set) -> Attempt {
    for member in members(a) {
        vm.charge(1)?;
        let Some(position) = map::try_find(vm, b, member)? else { return Ok(None) };
        if position.is_some() != IS_IN {
            return Ok(Some(Value::FALSE));
        }
    }
    Ok(Some(Value::TRUE))
}

fn same_members(vm: &mut Vm, a: Set, b: Set) -> Attempt {
    if a.len() == b.len() { every::<true>(vm, a, b) } else { Ok(Some(Value::FALSE)) }
}
