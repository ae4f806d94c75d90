//! `import`: from a specifier to a key, and from a key to one instance.
//!
//! An instance is cached before its body runs, so a cycle sees it half made.
//! The body runs in ordinary frames (see `import.protos`), and any abrupt exit
//! takes the instance out of the cache again.

mod catalogue;
mod core_root;
mod files;
pub mod live;
mod packages;
mod root;
pub mod spawning;

use std::path::Path;
use std::sync::Arc;

use hashbrown::HashMap;

pub use self::catalogue::Catalogue;
pub use self::core_root::{CoreError, read_core};
pub use self::files::{FileError, is_relative, read_source, resolve};
pub use self::packages::{Package, Packages};
pub use self::root::{AssetChanges, AssetSource, Content, Reading, Root, content_of};
use crate::builtins::arguments;
use crate::compile::{SyntaxErrors, Unit};
use crate::foreign;
use crate::heap::{Marker, Trace, Value};
use crate::library::{LIBRARIES, Library};
use crate::transfer;
use crate::vm::{
    Args, ModuleRef, Native, Outcome, Problem, Raised, RealmBuilder, Script, ScriptFunction, Standard, Vm,
};

const FUNCTIONS: &[Native] = &[Native::exact("import", 1, import)];

const NO_SCHEME: &str = "a file's path starts with `./` or `../`, and a library's with `std:`";

static SCRIPT: Script = Script::new(
    "import.protos",
    include_str!("import.protos"),
    &[&[Native::exact("admit", 2, admit), Native::exact("evict", 1, evict)]],
);
static INITIALIZE: ScriptFunction = ScriptFunction(&SCRIPT, "initialize");

pub fn install(realm: &mut RealmBuilder) {
    realm.install(realm.prelude, FUNCTIONS);
}

#[derive(Default)]
struct Modules {
    /// By key: `./` and a file's path from the root, or a specifier with its scheme.
    instances: HashMap<String, Value>,
    /// The newest version of each instance that a reload can change, by key.
    versions: HashMap<String, ModuleRef>,
    /// Where the entry file or the assets are.
    root: Option<Arc<Root>>,
    /// The root Actor reads a file afresh for each attempt at it. The others share what any of them has parsed.
    shares_units: bool,
}

impl Trace for Modules {
    fn trace(&self, marker: &mut Marker) {
        self.instances.values().for_each(|&instance| marker.value(instance));
        self.versions.values().for_each(|&module| marker.cell(module));
    }
}

impl Modules {
    fn forget(&mut self, key: &str) -> bool {
        self.versions.remove(key);
        self.instances.remove(key).is_some()
    }
}

/// An instance, and the Closure that still has to fill it.
struct Instance {
    value: Value,
    body: Option<Value>,
}

impl Instance {
    fn of(vm: &mut Vm, module: ModuleRef) -> Instance {
        Instance { value: module.instance().value(), body: Some(vm.module_body(module)) }
    }
}

/// Reads an entry file, and answers its key. Its directory becomes the root of relative imports, unless the host has
/// given assets, which it must then be among.
pub fn read_entry(vm: &mut Vm, path: &Path) -> Result<(String, Parsed), FileError> {
    let modules = vm.extension::<Modules>();
    if let Some(assets) = modules.root.as_ref().filter(|root| root.is_assets) {
        let location = assets.locate_entry(path).ok_or(FileError::Refused("it is outside the assets".into()))?;
        return Ok((file_key(&location), assets.unit(&location)?));
    }
    let (root, location) = Root::around(path);
    let parsed = root::parse(read_source(path, path)?);
    if parsed.is_ok() {
        if modules.root.as_ref().is_some_and(|old| old.directory() != root.directory()) {
            modules.instances.retain(|key, _| !key.starts_with("./"));
            modules.versions.retain(|key, _| !key.starts_with("./"));
        }
        modules.root = Some(Arc::new(root));
    }
    Ok((file_key(&location), parsed))
}

/// A module whose body the host will run, cached so that a cycle finds it. If that fails, call [`live::forget`].
pub fn entry_module(vm: &mut Vm, key: &str, unit: Arc<Unit>) -> ModuleRef {
    let module = new_module(vm, key, unit);
    vm.extension::<Modules>().instances.insert(key.into(), module.instance().value());
    module
}

fn new_module(vm: &mut Vm, key: &str, unit: Arc<Unit>) -> ModuleRef {
    let (root, location) = (vm.extension::<Modules>().root.as_ref(), live::location(key));
    let is_private = root.zip(location).is_some_and(|(root, location)| root.packages.is_module(location));
    let module = vm.new_module(unit, is_private, location.map(Box::from));
    live::set_version(vm, key, module);
    module
}

pub fn file_key(location: &str) -> String {
    format!("./{location}")
}

fn refuse(vm: &mut Vm, specifier: &str, reason: impl std::fmt::Display) -> Raised {
    let shown = &specifier[..specifier.floor_char_boundary(200)];
    vm.fail(format!("cannot import {shown:?}: {reason}"))
}

fn import(vm: &mut Vm, args: Args<'_>) -> Outcome {
    transfer::forbid_in_parallel_work(vm, "import")?;
    let specifier = arguments::string(vm, args, 0)?;
    vm.charge_for(specifier.value())?;
    let specifier = specifier.as_str();
    let location = files::is_located(specifier).then(|| locate(vm, args, specifier)).transpose()?;
    import_located(vm, args, specifier, location)
}

/// The key of a module that is not a file. A provider chooses the spelling of its own.
fn key_of_named(vm: &mut Vm, specifier: &str) -> Outcome<String> {
    match specifier.split_once(':') {
        None | Some(("std" | "app", _)) => Ok(specifier.into()),
        Some((scheme, target)) => foreign::canonical(vm, scheme, target).map_err(|why| refuse(vm, specifier, why)),
    }
}

/// Ends a native of one argument with the module's instance. A file comes with its `location`.
fn import_located(vm: &mut Vm, args: Args<'_>, specifier: &str, location: Option<String>) -> Outcome {
    let key = location.as_deref().map_or_else(|| key_of_named(vm, specifier), |location| Ok(file_key(location)))?;
    if let Some(&instance) = vm.extension::<Modules>().instances.get(&key) {
        return Ok(instance);
    }
    let instance = match (location, specifier.split_once(':')) {
        (Some(location), _) => load_file(vm, specifier, location)?,
        (None, Some(("std", path))) => load_library(vm, specifier, path)?,
        (None, Some(("app", _))) => load_app_module(vm, specifier)?,
        (None, Some((scheme, _))) => {
            let acquired = foreign::import(vm, scheme, &key[scheme.len() + 1..])?;
            Instance { value: acquired.value, body: acquired.body }
        }
        (None, None) => return Err(refuse(vm, specifier, NO_SCHEME)),
    };
    let Some(body) = instance.body else {
        vm.extension::<Modules>().instances.insert(key, instance.value);
        return Ok(instance.value);
    };
    let attempt = [body, vm.string(&key)?, instance.value];
    args.set(0, vm.array_of(attempt.into_iter())?);
    vm.forward(args, &INITIALIZE)
}

/// The path from the root that `specifier` means in the file that is importing it.
fn locate(vm: &mut Vm, args: Args<'_>, specifier: &str) -> Outcome<String> {
    vm.demand_frames(args)?;
    let importer = vm.calling_module(args);
    let has_assets = vm.extension::<Modules>().root.as_ref().is_some_and(|root| root.is_assets);
    let location = importer.as_ref().and_then(|module| module.location.as_deref());
    let Some(importer) = location.or((has_assets || !is_relative(specifier)).then_some("")) else {
        return Err(refuse(vm, specifier, "only code in a file has relative imports, unless the host gives `assets`"));
    };
    live::resolve(vm, importer, specifier).map_err(|reason| refuse(vm, specifier, reason))
}

/// A file's code, or its syntax errors.
pub type Parsed = Result<Arc<Unit>, Box<SyntaxErrors>>;

fn parse_file(vm: &mut Vm, specifier: &str, location: &str, is_shared: bool) -> Outcome<Parsed> {
    let root = vm.extension::<Modules>().root.as_ref().expect("a module with a location has a root");
    let parsed = if is_shared { root.shared_unit(location) } else { root.unit(location) };
    parsed.map_err(|error| refuse(vm, specifier, error))
}

fn parse_app_module(vm: &mut Vm, specifier: &str) -> Outcome<Parsed> {
    let unit = vm.existing_extension::<Catalogue>().and_then(|catalogue| catalogue.unit(specifier));
    unit.ok_or_else(|| refuse(vm, specifier, "the host has given no `app_module` of that name"))
}

fn load_file(vm: &mut Vm, specifier: &str, location: String) -> Outcome<Instance> {
    let is_shared = vm.extension::<Modules>().shares_units;
    let parsed = parse_file(vm, specifier, &location, is_shared)?;
    load_parsed(vm, parsed, &file_key(&location))
}

fn load_app_module(vm: &mut Vm, specifier: &str) -> Outcome<Instance> {
    let parsed = parse_app_module(vm, specifier)?;
    load_parsed(vm, parsed, specifier)
}

fn load_parsed(vm: &mut Vm, parsed: Parsed, key: &str) -> Outcome<Instance> {
    let unit = parsed.map_err(|errors| vm.raise(Standard::Error, Problem::Syntax(errors)))?;
    let module = new_module(vm, key, unit);
    Ok(Instance::of(vm, module))
}

/// Every standard module, by what follows `std:`.
pub fn libraries() -> impl Iterator<Item = (&'static str, &'static Library)> {
    LIBRARIES.iter().copied().chain([("interop", &foreign::INTEROP)])
}

fn find_library(vm: &mut Vm, specifier: &str, path: &str) -> Outcome<&'static Library> {
    libraries().find(|(known, _)| *known == path).map(|(_, library)| library).ok_or_else(|| {
        let mut known: Vec<String> = libraries().map(|(known, _)| format!("std:{known}")).collect();
        known.sort_unstable();
        refuse(vm, specifier, format!("the standard library has only {}", known.join(", ")))
    })
}

fn load_library(vm: &mut Vm, specifier: &str, path: &str) -> Outcome<Instance> {
    let library = find_library(vm, specifier, path)?;
    let module = library.script.map(|script| vm.script_module(script, true));
    let public = module.map_or_else(|| vm.plain_object(0), |module| module.instance());
    // With a shape of its own, its members are constants to every cache.
    vm.heap.make_unique(public);
    vm.install(public, library.natives);
    (library.fill)(vm, public);
    Ok(module.map_or(Instance { value: public.value(), body: None }, |module| Instance::of(vm, module)))
}

fn key_argument(args: Args<'_>) -> String {
    args.get(0).as_str().expect("the engine's script passes a key").as_str().into()
}

fn admit(vm: &mut Vm, args: Args<'_>) -> Outcome {
    vm.extension::<Modules>().instances.insert(key_argument(args), args.get(1));
    Ok(Value::NULL)
}

fn evict(vm: &mut Vm, args: Args<'_>) -> Outcome {
    vm.extension::<Modules>().forget(&key_argument(args));
    Ok(Value::NULL)
}
