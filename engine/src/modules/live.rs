//! The cache as the host and a reload see it: the modules that users wrote, by key.

use std::sync::Arc;

use super::{Catalogue, FileError, Modules, Packages, Parsed, Root, file_key, files};
use crate::compile::Unit;
use crate::tasks::lock;
use crate::vm::{ModuleRef, Vm};

/// The key that `specifier` means in the module at `importer`, if a user wrote it.
pub fn key_from(vm: &Vm, importer: Option<&str>, specifier: &str) -> Option<String> {
    match files::is_located(specifier) {
        true => Some(file_key(&resolve(vm, importer.unwrap_or(""), specifier).ok()?)),
        false => specifier.starts_with("app:").then(|| specifier.into()),
    }
}

/// The location that `specifier` names, from the file at `importer`.
pub(super) fn resolve(vm: &Vm, importer: &str, specifier: &str) -> Result<String, String> {
    root(vm).as_ref().map_or(&Packages::default(), |root| &root.packages).resolve(importer, specifier)
}

/// The key of what the host calls `name`: an `app:` module, or a path from the root.
pub fn key_of(vm: &Vm, name: &str) -> Result<String, &'static str> {
    if name.starts_with("app:") {
        let place = vm.existing_extension::<Catalogue>().and_then(|catalogue| catalogue.place(name));
        return place.map(|_| name.into()).ok_or("the host has given no `app_module` of that name");
    }
    if name.starts_with('/') {
        return Err("a path starts at the assets, so it cannot be absolute");
    }
    files::resolve("", name).map(|location| file_key(&location))
}

/// A file's location.
pub fn location(key: &str) -> Option<&str> {
    key.strip_prefix("./")
}

fn root(vm: &Vm) -> Option<Arc<Root>> {
    vm.existing_extension::<Modules>()?.root.clone()
}

/// A host may supply every text itself.
pub fn root_or_empty(vm: &mut Vm) -> Arc<Root> {
    vm.extension::<Modules>().root.get_or_insert_with(|| Arc::new(Root::in_source(Box::new([])))).clone()
}

pub fn set_root(vm: &mut Vm, root: Arc<Root>) {
    vm.extension::<Modules>().root = Some(root);
}

/// Reads a module afresh.
pub fn read(vm: &Vm, key: &str) -> Result<Parsed, FileError> {
    let parsed = match location(key) {
        Some(location) => root(vm).map(|root| root.unit(location)).transpose()?,
        None => vm.existing_extension::<Catalogue>().and_then(|catalogue| catalogue.unit(key)),
    };
    parsed.ok_or_else(|| FileError::Refused("this engine has no assets; build it with `.assets(dir)`".into()))
}

/// The newest version of a module that this Actor has imported.
pub fn version(vm: &Vm, key: &str) -> Option<ModuleRef> {
    vm.existing_extension::<Modules>()?.versions.get(key).copied()
}

/// Every such module, sorted by key.
pub fn versions(vm: &mut Vm) -> Vec<(String, ModuleRef)> {
    let mut all: Vec<_> =
        vm.extension::<Modules>().versions.iter().map(|(key, &module)| (key.clone(), module)).collect();
    all.sort_unstable_by(|left, right| left.0.cmp(&right.0));
    all
}

pub fn set_version(vm: &mut Vm, key: &str, module: ModuleRef) {
    vm.extension::<Modules>().versions.insert(key.into(), module);
}

/// Has the next import make a new instance. Answers whether there was one.
pub fn forget(vm: &mut Vm, key: &str) -> bool {
    vm.extension::<Modules>().forget(key)
}

/// Whether a spawned Actor may have imported the module.
pub fn is_wanted_by_actors(vm: &Vm, key: &str) -> bool {
    location(key).is_none_or(|location| root(vm).is_some_and(|root| root.is_wanted_by_actors(location)))
}

/// Changes the code that imports share, and answers what it was.
pub fn publish(vm: &Vm, key: &str, unit: Option<Arc<Unit>>) -> Option<Arc<Unit>> {
    match location(key) {
        Some(location) => root(vm)?.publish(location, unit),
        None => std::mem::replace(&mut *lock(vm.existing_extension::<Catalogue>()?.place(key)?), unit),
    }
}
