//! Ordinary syntax on a foreign value.
//!
//! `call`, `at`, `atPut` and `each` are methods of a prototype, of which there is one for each set of them. Any other
//! name is one that lookup does not find, and so comes to [`project`].
//!
//! A raw reference's prototype has no parent. So `Object.call` is not inherited, and a foreign `close` or `match` is
//! not hidden by `Object`'s, which answers only where the foreign value has no such member.

use std::hash::BuildHasher;

use super::contract::Capabilities;
use super::reference::{Reference, Request};
use crate::builtins::arguments;
use crate::heap::{Boxed, Gc, Marker, Name, ShapeRef, State, Trace, Value};
use crate::vm::{Args, Native, Outcome, Script, ScriptFunction, Standard, Vm};

/// A foreign member of one of these names never answers.
const PROTECTED: [&str; 6] = ["call", "at", "atPut", "each", "==", "hash"];
/// The methods of `Object` that come before a raw reference's foreign members.
const SHARED: [&str; 3] = ["==", "ifNull", "ifNotNull"];

static PROJECTED: [(Capabilities, Native); 4] = [
    (Capabilities::EXECUTABLE, Native::any("call", |vm, args| send(vm, args, Request::Execute))),
    (Capabilities::INDEXED_READ, Native::exact("at", 1, |vm, args| send(vm, args, Request::ReadElement))),
    (
        Capabilities::INDEXED_WRITE,
        Native::exact("atPut", 2, |vm, args| send(vm, args, Request::WriteElement).map(|_| args.get(1))),
    ),
    (Capabilities::ITERABLE, Native::exact("each", 1, each)),
];

/// The capabilities that have methods are the lowest bits.
const METHOD_SETS: usize = 1 << PROJECTED.len();

static SCRIPT: Script = Script::new(
    "foreign/bridge/each.protos",
    include_str!("each.protos"),
    &[&[
        Native::exact("openIterator", 1, |vm, args| {
            target(args.get(0)).expect("`each` checked it").perform(vm, Request::OpenIterator, args, 1)
        }),
        Native::exact("nextOrSelf", 1, |vm, args| {
            let next = iterator(args).perform(vm, Request::IteratorNext, args, 1)?;
            Ok(if next.is_absent() { args.get(0) } else { next })
        }),
        Native::exact("release", 1, |_, args| {
            iterator(args).release();
            Ok(Value::NULL)
        }),
    ]],
);
static EACH: ScriptFunction = ScriptFunction(&SCRIPT, "each");

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Raw,
    Facade,
}

/// By kind, and then by the set of projected methods.
#[derive(Default)]
struct Shapes([[Option<ShapeRef>; METHOD_SETS]; 2]);

impl Trace for Shapes {
    fn trace(&self, marker: &mut Marker) {
        self.0.as_flattened().iter().for_each(|&shape| marker.optional(shape));
    }
}

/// Marks a prototype, so that it crosses to no other domain.
struct Prototype;

impl Trace for Prototype {}

/// The shape that a raw reference keeps, or that a module's facade starts with.
#[inline]
pub(super) fn shape(vm: &mut Vm, kind: Kind, mut capabilities: Capabilities) -> ShapeRef {
    // With both abilities, a call could mean either.
    if capabilities.contains(Capabilities::INSTANTIABLE) {
        capabilities.remove(Capabilities::EXECUTABLE);
    }
    let methods = usize::from(capabilities.bits()) % METHOD_SETS;
    vm.extension::<Shapes>().0[kind as usize][methods].unwrap_or_else(|| {
        let shape = new_shape(vm, kind, capabilities);
        *vm.extension::<Shapes>().0[kind as usize][methods].insert(shape)
    })
}

#[cold]
fn new_shape(vm: &mut Vm, kind: Kind, capabilities: Capabilities) -> ShapeRef {
    vm.set_projector(project);
    let methods = || PROJECTED.iter().filter(|(needed, _)| capabilities.contains(*needed));
    let empty = match kind {
        Kind::Raw => vm.heap.root_shape(Value::ABSENT),
        Kind::Facade if methods().next().is_none() => return vm.realm.shape(Standard::Object),
        Kind::Facade => vm.realm.shape(Standard::Object),
    };
    let mark = vm.heap.boxed(Prototype).raw();
    let prototype = vm.heap.noted_object(empty, mark).as_object().expect("an object was made");
    methods().for_each(|(_, native)| vm.install(prototype, std::slice::from_ref(native)));
    if kind == Kind::Raw {
        vm.install(prototype, const { &[Native::exact("hash", 0, hash)] });
        for name in SHARED {
            let method = vm.realm.object(Standard::Object).slot(vm.heap.intern(name)).map(|slot| slot.get());
            vm.define(prototype, name, method.expect("`Object` has it"));
        }
    }
    let open = vm.heap.child_shape(prototype.value());
    vm.restrict(prototype, State::Frozen);
    if kind == Kind::Raw { vm.heap.frozen_shape(open) } else { open }
}

/// The target of the nearest raw reference or facade, from `value` up.
#[inline]
fn target(value: Value) -> Option<Gc<Boxed<Reference>>> {
    let parent = |child: &Value| child.as_object().map(|child| child.shape().parent);
    std::iter::successors(Some(value), parent).find_map(Reference::behind)
}

fn iterator(args: Args<'_>) -> Gc<Boxed<Reference>> {
    Reference::of_raw(args.get(0)).expect("the engine's script passes an iterator")
}

/// A member that is not on the Protos side.
fn project(vm: &mut Vm, receiver: Value, name: Name) -> Outcome<Option<Value>> {
    let Some(target) = target(receiver) else { return Ok(None) };
    let home = match name.as_str() {
        // A facade with a parent of its provider's choosing has the projected methods too.
        name if PROTECTED.contains(&name) => shape(vm, Kind::Raw, target.capabilities).parent.as_object(),
        name if let Some(member) = target.read_faithfully(vm, name)? => return Ok(Some(member)),
        "construct" | "init" => None,
        _ => Some(vm.realm.object(Standard::Object)),
    };
    let method = home.and_then(|home| Some((home.slot(name)?.get(), home)));
    Ok(method.map(|(method, home)| vm.extract(method, receiver, home)).transpose()?)
}

#[inline]
fn send(vm: &mut Vm, args: Args<'_>, request: Request<'_>) -> Outcome {
    arguments::receiver(vm, args, "a foreign value", target)?.perform(vm, request, args, 0)
}

/// The block runs in ordinary frames, so it may wait, and never reaches the provider.
fn each(vm: &mut Vm, args: Args<'_>) -> Outcome {
    arguments::receiver(vm, args, "a foreign value", target)?;
    arguments::invokable(vm, args, 0)?;
    vm.forward(args, &EACH)
}

/// A reference with a key may be freed and made again elsewhere, so its hash cannot be its address.
fn hash(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let identity = Reference::of_raw(args.this()).and_then(|reference| reference.identity);
    // The key may be an address of the other runtime's, of which scripts are to learn little.
    let of_key = |key| (foldhash::quality::FixedState::default().hash_one(key) >> 40).cast_signed();
    Ok(Value::int(identity.map_or_else(|| vm.heap.public_hash(args.this()), of_key)))
}

/// `facade(reference, parent)`, for a provider's script.
pub(super) const FACADE: &Native = &Native::exact("facade", 2, |vm, args| {
    let target = arguments::argument(vm, args, 0, "a foreign value", Reference::behind)?;
    let parent = arguments::argument(vm, args, 1, "an object", |parent| parent.as_object().map(|_| parent))?;
    let shape = vm.heap.child_shape(parent);
    Ok(super::reference::facade(vm, shape, target))
});
