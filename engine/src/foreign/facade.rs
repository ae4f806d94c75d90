//! The object that scripts get for a module of named members.

use std::sync::Arc;

use crate::compile::{Author, Unit};
use crate::heap::{Trace, Value};
use crate::syntax::Source;
use crate::vm::{Outcome, Problem, Standard, Vm};

/// A module's instance, and the Closure that still has to run its script, if it has one.
pub struct Acquired {
    pub value: Value,
    pub body: Option<Value>,
}

/// Marks a provider's module, so that it crosses to no other domain even if it holds only constants.
pub(super) struct Facade;

impl Trace for Facade {}

/// The part of a module that is written in Protos.
#[derive(Clone, Copy)]
pub(super) struct Bundled<'a> {
    /// What diagnostics call it.
    pub name: &'a str,
    pub text: &'a str,
}

impl Acquired {
    /// A module with no members yet. Those that are added before its script runs are in that script's scope.
    pub(super) fn new(vm: &mut Vm, script: Option<Bundled<'_>>) -> Outcome<Acquired> {
        let Some(Bundled { name, text }) = script else {
            let mark = vm.heap.boxed(Facade).raw();
            let value = vm.heap.noted_object(vm.realm.shape(Standard::Object), mark);
            // With a shape of its own, its members are constants to every cache.
            vm.heap.make_unique(value.as_object().expect("an object was made"));
            return Ok(Acquired { value, body: None });
        };
        let unit = Unit::new(Source::new(name, text), Author::User);
        let unit = unit.map_err(|errors| vm.raise(Standard::Error, Problem::Syntax(errors)))?;
        let module = vm.new_module(Arc::new(unit), false, None);
        Ok(Acquired { value: module.instance().value(), body: Some(vm.module_body(module)) })
    }

    pub(super) fn add(&self, vm: &mut Vm, name: &str, member: Value) -> Outcome<()> {
        let name = vm.heap.intern(name);
        vm.create_slot(self.value, name, member)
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
