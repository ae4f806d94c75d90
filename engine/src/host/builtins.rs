//! What the prelude and the `std:` modules hold, read from the objects themselves.

use super::Engine;
use crate::heap::{Gc, Object, Value};
use crate::modules;
use crate::vm::{Standard, Vm};

/// The names that a script has with no provider.
#[derive(Clone, Debug)]
pub struct Builtins {
    /// What every file sees: `print`, and the prelude.
    pub prelude: Vec<Builtin>,
    /// The standard objects, whether or not the prelude names them.
    pub prototypes: Vec<Holder>,
    /// The `std:` modules, each named by its specifier.
    pub modules: Vec<Holder>,
}

/// A module or a standard object.
#[derive(Clone, Debug)]
pub struct Holder {
    /// As scripts spell it.
    pub name: String,
    /// The standard object that it inherits from. Only `Object` has none.
    pub parent: Option<&'static str>,
    /// Its own slots.
    pub slots: Vec<Builtin>,
}

/// One slot.
#[derive(Clone, Debug)]
pub struct Builtin {
    /// As scripts spell it.
    pub name: String,
    /// How it is called, if it holds a Closure.
    pub takes: Option<Takes>,
}

/// The arguments of a built-in function.
#[derive(Clone, Debug)]
pub struct Takes {
    /// The least and the most, unless it ignores a surplus and takes a missing one as `null`. A most of `usize::MAX`
    /// is no bound.
    pub counts: Option<(usize, usize)>,
    /// The names that a call may use, by position.
    pub labels: Vec<String>,
}

impl Builtins {
    /// Imports every `std:` module into an engine of its own, and looks.
    pub fn read() -> Builtins {
        let mut engine = Engine::new();
        let import = |(path, _)| {
            let name = format!("std:{path}");
            let module = engine.eval(format!("import({name:?})")).and_then(|module| engine.open(module, &name));
            let module = module.ok().and_then(Value::as_object).expect("a standard module imports");
            Holder { name, parent: Some(Standard::Object.name()), slots: slots(&engine.vm, module) }
        };
        let modules = modules::libraries().map(import).collect();
        let vm = &*engine.vm;
        let prototype = |&(which, name, parent): &(Standard, &str, Option<Standard>)| Holder {
            name: name.into(),
            parent: parent.map(Standard::name),
            slots: slots(vm, vm.realm.object(which)),
        };
        let prelude = vm.realm.outer_scopes.iter().flat_map(|&scope| slots(vm, scope)).collect();
        Builtins { prelude, prototypes: Standard::ALL.iter().map(prototype).collect(), modules }
    }
}

fn slots(vm: &Vm, object: Gc<Object>) -> Vec<Builtin> {
    let entries = object.entries().into_iter();
    entries.map(|(name, value)| Builtin { name: name.as_str().into(), takes: takes(vm, value) }).collect()
}

fn takes(vm: &Vm, value: Value) -> Option<Takes> {
    let closure = value.as_closure()?;
    if let Some(native) = vm.native_of(closure) {
        let most = if native.arity.most == u32::MAX { usize::MAX } else { native.arity.most as usize };
        let counts = Some((native.arity.least as usize, most)).filter(|&(least, most)| least <= most);
        let labels = native.labels.iter().map(|&label| label.into()).collect();
        return Some(Takes { counts: counts.filter(|&counts| counts != (0, usize::MAX)), labels });
    }
    let (module, literal) = vm.literal_of(closure)?;
    let unit = &module.unit;
    let named = unit.params(unit.scopes.scope_of(literal)).iter().filter(|param| !param.is_rest);
    Some(Takes { counts: None, labels: named.map(|param| unit.ast.text(param.name).into()).collect() })
}
