//! Slot paths in the live heap, where a Map's entry is a slot too. Nothing here runs a script.

use crate::builtins::map;
use crate::compile::outline::Step;
use crate::heap::{Gc, MapObject, Name, Object, State, Value};
use crate::vm::{ModuleRef, Outcome, Vm};

/// A slot or an entry, which may not exist.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Slot(Gc<Object>, Name),
    Entry(Gc<MapObject>, Value),
}

impl Place {
    /// Where `path` leads in `module`, unless something on the way is missing.
    pub fn at(vm: &mut Vm, module: ModuleRef, path: &[Step]) -> Option<Place> {
        let (last, way) = path.split_last()?;
        let start = start_of(vm, module, path);
        let holder = follow_from(vm, start, way)?;
        Place::within(vm, holder, last)
    }

    fn within(vm: &mut Vm, holder: Value, step: &Step) -> Option<Place> {
        let key = match *step {
            Step::Slot(ref name) => return Some(Place::Slot(holder.as_object()?, vm.heap.intern(name))),
            Step::Text(ref text) => vm.heap.intern(text).value(),
            Step::Int(value) => Value::int(value),
            Step::Float(bits) => Value::float(f64::from_bits(bits)),
            Step::Bool(value) => Value::bool(value),
            Step::Null => Value::NULL,
        };
        Some(Place::Entry(holder.as_any_map()?, key))
    }

    /// The holder and the key.
    pub fn parts(self) -> [Value; 2] {
        match self {
            Place::Slot(object, name) => [object.value(), name.value()],
            Place::Entry(map, key) => [map.value(), key],
        }
    }

    pub fn state(self) -> State {
        match self {
            Place::Slot(object, _) => object.state(),
            Place::Entry(map, _) => map.object.state(),
        }
    }

    pub fn get(self) -> Option<Value> {
        match self {
            Place::Slot(object, name) => Some(object.slot(name)?.get()),
            Place::Entry(map, key) => Some(map.value_at(map.find(key)?)),
        }
    }

    /// Assigns, creates or, with no value, removes; by the language's rules.
    pub fn set(self, vm: &mut Vm, value: Option<Value>) -> Outcome<()> {
        match (self, self.get(), value) {
            (_, None, None) => Ok(()),
            (Place::Slot(object, name), Some(_), Some(value)) => vm.assign_slot(object.value(), name, value),
            (Place::Slot(object, name), None, Some(value)) => vm.create_slot(object.value(), name, value),
            (Place::Slot(object, name), Some(_), None) => vm.remove_slot(object.value(), name).map(drop),
            (Place::Entry(map, key), _, Some(value)) => map::put(vm, map, map.find(key), [key, value], None).map(drop),
            (Place::Entry(map, key), Some(_), None) => map::remove_at(vm, map, map.find(key), key).map(drop),
        }
    }
}

/// What reading `path` gives, with inherited slots and the elements of Arrays.
pub(super) fn follow(vm: &mut Vm, module: ModuleRef, path: &[Step]) -> Option<Value> {
    let start = start_of(vm, module, path);
    follow_from(vm, start, path)
}

/// The scope that has, or is to have, the first slot of `path`. A package's module has a private and a public one.
fn start_of(vm: &mut Vm, module: ModuleRef, path: &[Step]) -> Gc<Object> {
    let (Some(public), Some(Step::Slot(name))) = (module.public, path.first()) else { return module.instance() };
    let name = vm.heap.intern(name);
    let is_public = match module.unit.outline().declaration(&path[..1]) {
        Some(declaration) => declaration.is_on_this,
        None => module.context.slot(name).is_none(),
    };
    if is_public { public } else { module.context }
}

fn follow_from(vm: &mut Vm, start: Gc<Object>, path: &[Step]) -> Option<Value> {
    path.iter().try_fold(start.value(), |holder, step| match (step, holder.as_sequence()) {
        (&Step::Int(index), Some(sequence)) => sequence.get(index.try_into().ok()?),
        _ => match Place::within(vm, holder, step)? {
            Place::Slot(_, name) => Some(vm.lookup(holder, name)?.0),
            entry => entry.get(),
        },
    })
}
