//! The object that scripts get for a module of named members.

use std::cell::RefCell;
use std::sync::Arc;

use crate::compile::{Author, Unit};
use crate::heap::{Boxed, Gc, Marker, Name, Object, Trace, Value};
use crate::syntax::Source;
use crate::vm::{Outcome, Problem, Standard, Vm};

/// A module's instance, and the Closure that still has to run its script, if it has one.
pub struct Acquired {
    pub value: Value,
    pub body: Option<Value>,
}

/// The note of a provider's module or type: the members that the provider gave it, whatever scripts have done to its
/// slots since. With it, the object crosses to no other domain even if it holds only constants.
#[derive(Default)]
pub(super) struct Facade(RefCell<Vec<(Name, Value)>>);

impl Trace for Facade {
    fn trace(&self, marker: &mut Marker) {
        for &(name, member) in self.0.borrow().iter() {
            marker.value(name.value());
            marker.value(member);
        }
    }
}

impl Facade {
    /// An empty child of `parent` that has this note.
    pub fn object(vm: &mut Vm, parent: Standard) -> Gc<Object> {
        let note = vm.heap.boxed(Facade::default()).raw();
        vm.heap.noted_object(vm.realm.shape(parent), note).as_object().expect("an object was made")
    }

    pub fn of(value: Value) -> Option<Gc<Boxed<Facade>>> {
        value.as_object()?.note()?.downcast()
    }

    pub fn member(&self, name: Name) -> Option<Value> {
        self.0.borrow().iter().find_map(|&(known, member)| (known == name).then_some(member))
    }

    /// Gives a new module or type a member.
    pub fn add(vm: &mut Vm, owner: Value, name: &str, member: Value) -> Outcome<()> {
        let name = vm.heap.intern(name);
        Facade::of(owner).inspect(|facade| facade.0.borrow_mut().push((name, member)));
        vm.create_slot(owner, name, member)
    }
}

/// The part of a module that is written in Protos.
#[derive(Clone, Copy)]
pub(super) struct Bundled<'a> {
    /// What diagnostics call it.
    pub name: &'a str,
    pub text: &'a str,
}

impl Bundled<'_> {
    /// The Closure that runs it in `context`. Its `this` is `public`, or else the context.
    pub fn body(self, vm: &mut Vm, context: Gc<Object>, public: Option<Gc<Object>>) -> Outcome {
        let unit = Unit::new(Source::new(self.name, self.text), Author::User);
        let unit = unit.map_err(|errors| vm.raise(Standard::Error, Problem::Syntax(errors)))?;
        let module = vm.module_in(Arc::new(unit), context, public, None);
        Ok(vm.module_body(module))
    }
}

impl Acquired {
    /// A module with no members yet. Those that are added before its script runs are in that script's scope.
    pub(super) fn new(vm: &mut Vm, script: Option<Bundled<'_>>) -> Outcome<Acquired> {
        let object = Facade::object(vm, if script.is_some() { Standard::Context } else { Standard::Object });
        // With a shape of its own, its members are constants to every cache.
        vm.heap.make_unique(object);
        Ok(Acquired { value: object.value(), body: script.map(|script| script.body(vm, object, None)).transpose()? })
    }

    pub(super) fn add(&self, vm: &mut Vm, name: &str, member: Value) -> Outcome<()> {
        Facade::add(vm, self.value, name, member)
    }
}

/// Says which of the names of `owner`'s members is repeated, if any is.
pub(super) fn check_unique<'a>(owner: &str, names: impl Iterator<Item = &'a str>) -> Result<(), String> {
    let mut names: Vec<&str> = names.collect();
    names.sort_unstable();
    let repeated = names.windows(2).find(|pair| pair[0] == pair[1]);
    repeated.map_or(Ok(()), |pair| Err(format!("`{owner}` has two members named `{}`", pair[0])))
}

/// Why a provider with these modules has no other.
pub(super) fn no_such_module<'a>(scheme: &str, targets: impl Iterator<Item = &'a str>) -> String {
    let mut known: Vec<String> = targets.map(|target| format!("{scheme}:{target}")).collect();
    known.dedup();
    format!("its provider has only {}", known.join(", "))
}
