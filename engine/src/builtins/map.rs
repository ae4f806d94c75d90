//! The methods of Map and IdentityMap.
//!
//! A key with the standard `hash` and `==` is found at once. Any other key's
//! search runs scripts, so it is written in `map.protos`, on the same steps.

use super::{arguments, control};
use crate::diagnostics::display;
use crate::heap::{Gc, MapObject, State, Tag, Value};
use crate::number::Number;
use crate::vm::{Args, Intrinsic, Native, Outcome, Raised, Script, ScriptFunction, Standard, Vm, describe};

pub struct Methods<const BY_IDENTITY: bool>;

impl<const BY_IDENTITY: bool> Methods<BY_IDENTITY> {
    pub const TABLE: &'static [Native] = &[
        // It is not pure: it makes its receiver a prototype, which changes that object's shape.
        Native::exact("construct", 0, construct::<BY_IDENTITY>),
        Native::exact("size", 0, |vm, args| Ok(Value::count(this::<BY_IDENTITY>(vm, args)?.len()))).pure(),
        Native::exact("at", 1, at::<BY_IDENTITY>).pure(),
        Native::exact("atPut", 2, at_put::<BY_IDENTITY>).pure(),
        Self::searching(Native::exact("containsKey", 1, contains_key::<BY_IDENTITY>), Intrinsic::ContainsKey),
        Self::searching(Native::exact("atIfAbsent", 2, at_if_absent::<BY_IDENTITY>), Intrinsic::AtIfAbsent),
        Self::searching(Native::exact("remove", 1, remove::<BY_IDENTITY>), Intrinsic::Remove),
        Native::exact("each", 1, each::<BY_IDENTITY>),
    ];

    /// The intrinsics search a Map, which the methods of IdentityMap must refuse.
    const fn searching(native: Native, intrinsic: Intrinsic) -> Native {
        if BY_IDENTITY { native.pure() } else { native.doing(intrinsic) }
    }
}

/// Adds one entry of a literal.
pub const ADD_ENTRY: &Native = &Native::exact("%{ }", 2, add_entry).pure();

/// For the engine's scripts: `snapshot(map)` is a copy that overrides nothing, with the same recorded hashes.
pub const SNAPSHOT: &[Native] = &[Native::exact("snapshot", 1, |vm, args| copy(vm, map_argument(args))).pure()];

/// For the engine's scripts: `plain(map).each(...)` walks a snapshot of the entries, whatever the Map overrides.
pub const PLAIN: &[Native] = &[Native::exact("plain", 1, |vm, args| {
    let map = map_argument(args);
    Ok(if map.object.is_pristine() { args.get(0) } else { vm.heap.map_view(vm.realm.shape(Standard::Map), map) })
})
.pure()];

/// The steps of a search. Each takes the Map first.
const STEPS: &[Native] = &[
    Native::exact("startSearch", 1, |_, args| count_search(args, 1)),
    Native::exact("endSearch", 1, |_, args| count_search(args, -1)),
    Native::exact("candidates", 2, candidates),
    Native::exact("isEqual", 1, is_equal),
    Native::exact("keyAt", 2, |_, args| Ok(map_argument(args).key_at(position_argument(args).unwrap_or(0)))),
    Native::exact("valueAt", 3, |vm, args| value_at(vm, map_argument(args), position_argument(args), args.get(2))),
    Native::exact("removeAt", 3, |vm, args| remove_at(vm, map_argument(args), position_argument(args), args.get(2))),
    Native::exact("put", 5, |vm, args| {
        put(vm, map_argument(args), position_argument(args), [args.get(2), args.get(3)], Some(args.get(4)))
    }),
    Native::exact("duplicate", 1, |vm, args| Err(duplicate(vm, args.get(0)))),
];

static SCRIPT: Script = Script::new("map.protos", include_str!("map.protos"), &[STEPS, PLAIN]);
static AT: ScriptFunction = ScriptFunction(&SCRIPT, "at");
static AT_PUT: ScriptFunction = ScriptFunction(&SCRIPT, "atPut");
static CONTAINS_KEY: ScriptFunction = ScriptFunction(&SCRIPT, "containsKey");
static AT_IF_ABSENT: ScriptFunction = ScriptFunction(&SCRIPT, "atIfAbsent");
static REMOVE: ScriptFunction = ScriptFunction(&SCRIPT, "remove");
static ADD: ScriptFunction = ScriptFunction(&SCRIPT, "add");
static EACH: ScriptFunction = ScriptFunction(&SCRIPT, "each");

#[inline(always)]
fn this<const BY_IDENTITY: bool>(vm: &mut Vm, args: Args<'_>) -> Outcome<Gc<MapObject>> {
    let (tag, name) = if BY_IDENTITY { (Tag::IdentityMap, "an IdentityMap") } else { (Tag::Map, "a Map") };
    arguments::receiver(vm, args, name, |this| this.as_any_map().filter(|_| this.is(tag)))
}

/// Searches for `key`, unless that would run a script.
#[inline(always)]
pub fn try_find(vm: &mut Vm, map: Gc<MapObject>, key: Value) -> Outcome<Option<Option<usize>>> {
    vm.charge_for(key).map(|()| try_find_unpaid(vm, map, key))
}

#[inline(always)]
pub fn try_find_unpaid(vm: &mut Vm, map: Gc<MapObject>, key: Value) -> Option<Option<usize>> {
    let is_plain = key.as_object().is_none() || map.is_by_identity() || is_plain_object_key(vm, map, key);
    if is_plain { Some(map.find(key)) } else { None }
}

#[inline(never)]
fn is_plain_object_key(vm: &mut Vm, map: Gc<MapObject>, key: Value) -> bool {
    !map.has_custom_hashes() && vm.has_default_equality(key)
}

/// Fails unless the entries may change now, and the Map is at most as restricted as `most`.
#[inline(always)]
pub fn check_changeable(vm: &mut Vm, map: Gc<MapObject>, most: State) -> Outcome<()> {
    if map.searches.get() == 0 && (map.object.is_open() || map.object.state() <= most) {
        return Ok(());
    }
    Err(vm.fail(match map.object.state() {
        State::Frozen => "cannot change a frozen Map",
        state if state > most => "cannot add or remove the keys of a closed Map",
        _ => "cannot change a Map while it is running a key's `hash` or `==`",
    }))
}

/// A fresh, open Map or IdentityMap with the same entries. It runs no script.
pub fn copy(vm: &mut Vm, source: Gc<MapObject>) -> Outcome {
    let prototype = if source.is_by_identity() { Standard::IdentityMap } else { Standard::Map };
    vm.charge_elements(4 * source.len())?;
    let map = vm.heap.map(vm.realm.shape(prototype), source.is_by_identity());
    map.as_any_map().expect("a Map was made").copy_from(&mut vm.heap, source)?;
    Ok(map)
}

#[cold]
fn key_failure(vm: &mut Vm, key: Value, before: &str, after: &str) -> Raised {
    let key = display::brief(vm, key);
    vm.fail(format!("{before} {key}{after}"))
}

fn missing(vm: &mut Vm, key: Value) -> Raised {
    key_failure(vm, key, "the Map has no key", "")
}

fn duplicate(vm: &mut Vm, key: Value) -> Raised {
    key_failure(vm, key, "the key", " appears twice in this Map literal")
}

#[inline(always)]
fn value_at(vm: &mut Vm, map: Gc<MapObject>, position: Option<usize>, key: Value) -> Outcome {
    position.map(|position| map.value_at(position)).ok_or_else(|| missing(vm, key))
}

/// Replaces the value at `position`, or adds an entry. `hash` is what the key answered, if it was asked.
#[inline(always)]
pub fn put(
    vm: &mut Vm,
    map: Gc<MapObject>,
    position: Option<usize>,
    [key, value]: [Value; 2],
    hash: Option<Value>,
) -> Outcome {
    check_changeable(vm, map, if position.is_some() { State::Closed } else { State::Open })?;
    if let Some(position) = position {
        map.set_value_at(&mut vm.heap, position, value)?;
    } else {
        let custom = hash.filter(|hash| hash.as_int().is_none_or(|hash| Some(hash) != vm.heap.known_public_hash(key)));
        map.append(&mut vm.heap, key, value, custom.and_then(|hash| hash.with_number(Number::clone)))?;
    }
    Ok(value)
}

pub fn remove_at(vm: &mut Vm, map: Gc<MapObject>, position: Option<usize>, key: Value) -> Outcome {
    check_changeable(vm, map, State::Open)?;
    let position = position.ok_or_else(|| missing(vm, key))?;
    Ok(map.remove_at(&mut vm.heap, position)?)
}

fn construct<const BY_IDENTITY: bool>(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let shape = arguments::product_shape(vm, args, if BY_IDENTITY { Standard::IdentityMap } else { Standard::Map })?;
    Ok(vm.heap.map(shape, BY_IDENTITY))
}

fn at<const BY_IDENTITY: bool>(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (map, key) = (this::<BY_IDENTITY>(vm, args)?, args.get(0));
    let Some(position) = try_find(vm, map, key)? else { return vm.forward(args, &AT) };
    value_at(vm, map, position, key)
}

fn at_put<const BY_IDENTITY: bool>(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (map, key) = (this::<BY_IDENTITY>(vm, args)?, args.get(0));
    let Some(position) = try_find(vm, map, key)? else {
        check_changeable(vm, map, State::Closed)?;
        return vm.forward(args, &AT_PUT);
    };
    put(vm, map, position, [key, args.get(1)], None)
}

fn contains_key<const BY_IDENTITY: bool>(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let map = this::<BY_IDENTITY>(vm, args)?;
    let Some(position) = try_find(vm, map, args.get(0))? else { return vm.forward(args, &CONTAINS_KEY) };
    Ok(Value::bool(position.is_some()))
}

fn at_if_absent<const BY_IDENTITY: bool>(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let map = this::<BY_IDENTITY>(vm, args)?;
    match try_find(vm, map, args.get(0))? {
        None => vm.forward(args, &AT_IF_ABSENT),
        Some(Some(position)) => Ok(map.value_at(position)),
        Some(None) => {
            args.set(0, args.get(1));
            vm.forward(args, &control::RUN)
        }
    }
}

fn remove<const BY_IDENTITY: bool>(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (map, key) = (this::<BY_IDENTITY>(vm, args)?, args.get(0));
    let Some(position) = try_find(vm, map, key)? else {
        check_changeable(vm, map, State::Open)?;
        return vm.forward(args, &REMOVE);
    };
    remove_at(vm, map, position, key)
}

fn each<const BY_IDENTITY: bool>(vm: &mut Vm, args: Args<'_>) -> Outcome {
    this::<BY_IDENTITY>(vm, args)?;
    arguments::invokable(vm, args, 0)?;
    vm.forward(args, &EACH)
}

fn add_entry(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (map, key) = (this::<false>(vm, args)?, args.get(0));
    match try_find(vm, map, key)? {
        None => vm.forward(args, &ADD),
        Some(None) => put(vm, map, None, [key, args.get(1)], None),
        Some(Some(_)) => Err(duplicate(vm, key)),
    }
}

fn map_argument(args: Args<'_>) -> Gc<MapObject> {
    args.get(0).as_any_map().expect("the engine's scripts pass a Map")
}

fn position_argument(args: Args<'_>) -> Option<usize> {
    args.get(1).as_int().map(|position| position as usize)
}

fn count_search(args: Args<'_>, change: i32) -> Outcome {
    let searches = &map_argument(args).searches;
    searches.set(searches.get().wrapping_add_signed(change));
    Ok(Value::NULL)
}

fn candidates(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (map, hash) = (map_argument(args), args.get(1));
    vm.charge_for(hash)?;
    while let Some(key) = map.list_next(&mut vm.heap) {
        vm.charge(1).and_then(|()| vm.charge_for(key))?;
    }
    match hash.with_number(|hash| map.positions_with_hash(hash)).filter(|_| hash.is_integer()) {
        Some(positions) => {
            vm.charge_each(positions.len()).and_then(|()| vm.array_of(positions.into_iter().map(Value::count)))
        }
        None => Err(vm.fail(format!("a key's `hash` must answer an Integer, not {}", describe(hash)))),
    }
}

fn is_equal(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let answer = args.get(0);
    let message = || format!("a key's `==` must answer `true` or `false`, not {}", describe(answer));
    answer.as_bool().map(|_| answer).ok_or_else(|| vm.fail(message()))
}
