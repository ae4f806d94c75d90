//! The providers that one engine's host has registered, and importing from them.

use std::any::{TypeId, type_name};
use std::ops::Deref;
use std::sync::{Arc, Mutex, PoisonError};

use super::export::Block;
use super::failure::Operation;
use super::session::{self, Environment};
use crate::heap::{Heap, Marker, Trace, Value};
use crate::vm::{Outcome, Standard, Vm};

const RESERVED_SCHEMES: [&str; 5] = ["std", "self", "dep", "app", "tool-shared"];

#[derive(Default)]
struct Providers(Vec<Provider>);

struct Provider {
    registration: Arc<Registration>,
    session: Option<Value>,
}

/// What all the Actors of an engine share.
struct Registration {
    id: TypeId,
    environment: Environment,
    /// In an order that does not depend on the linker's.
    blocks: Vec<&'static Block>,
    factory: Mutex<Factory>,
}

impl Deref for Provider {
    type Target = Registration;

    fn deref(&self) -> &Registration {
        &self.registration
    }
}

type Factory = Box<dyn FnMut(&mut Heap, &Environment) -> Value + Send>;

impl Trace for Providers {
    fn trace(&self, marker: &mut Marker) {
        self.0.iter().filter_map(|provider| provider.session).for_each(|session| marker.value(session));
    }
}

/// Makes every module of `P` importable, or says why not and changes nothing.
pub fn register<P: Send + 'static>(
    vm: &mut Vm,
    mut factory: impl FnMut(&Environment) -> P + Send + 'static,
) -> Result<(), String> {
    let factory: Factory = Box::new(move |heap, environment| session::open(heap, factory(environment)));
    add(vm.extension(), TypeId::of::<P>(), type_name::<P>(), factory)
        .map_err(|reason| format!("cannot register `{}`: {reason}", type_name::<P>()))
}

fn add(providers: &mut Providers, id: TypeId, name: &'static str, factory: Factory) -> Result<(), String> {
    let mut blocks: Vec<&Block> = inventory::iter::<Block>().filter(|block| block.provider == id).collect();
    blocks.sort_unstable_by_key(|block| (block.scheme, block.target, block.members.first().map(|first| first.name)));
    let scheme = only_scheme(&blocks)?;
    if let Some(owner) = providers.0.iter().find(|provider| provider.environment.scheme == scheme) {
        return Err(format!("the scheme `{scheme}:` is already registered, by `{}`", owner.environment.provider));
    }
    // The macro has checked each block alone.
    blocks.chunk_by(|a, b| a.target == b.target).filter(|module| module.len() > 1).try_for_each(check_members)?;
    let environment = Environment { provider: name, scheme };
    let registration = Arc::new(Registration { id, environment, blocks, factory: Mutex::new(factory) });
    providers.0.push(Provider { registration, session: None });
    Ok(())
}

/// Gives a new Actor the providers of its creator, with no session open.
pub fn inherit(actor: &mut Vm, creator: &Vm) {
    if let Some(Providers(providers)) = creator.existing_extension() {
        let unopened = |provider: &Provider| Provider { registration: provider.registration.clone(), session: None };
        *actor.extension() = Providers(providers.iter().map(unopened).collect());
    }
}

fn only_scheme(blocks: &[&Block]) -> Result<&'static str, String> {
    let scheme = blocks.first().ok_or("it has no `impl` block marked `#[protos_module(\"scheme:target\")]`")?.scheme;
    if let Some(other) = blocks.iter().find(|block| block.scheme != scheme) {
        return Err(format!("a provider has one scheme, but its modules use `{scheme}:` and `{}:`", other.scheme));
    }
    let is_well_formed = scheme.starts_with(|first: char| first.is_ascii_lowercase())
        && scheme.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'+' | b'.' | b'-'));
    if !is_well_formed {
        return Err(format!("the scheme `{scheme}:` does not match `[a-z][a-z0-9+.-]*`"));
    }
    if RESERVED_SCHEMES.contains(&scheme) {
        return Err(format!("the scheme `{scheme}:` is reserved"));
    }
    Ok(scheme)
}

fn check_members(module: &[&Block]) -> Result<(), String> {
    let mut names: Vec<&str> = module.iter().flat_map(|block| block.members).map(|member| member.name).collect();
    names.sort_unstable();
    match names.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => Err(format!("`{}:{}` has two members named `{}`", module[0].scheme, module[0].target, pair[0])),
        None => Ok(()),
    }
}

/// Says why there is no module `scheme:target`, if there is none. It opens no session.
pub fn check(vm: &mut Vm, scheme: &str, target: &str) -> Result<(), String> {
    find(vm, scheme, target).map(drop)
}

/// The index of a module's provider, and the module's blocks.
fn find(vm: &mut Vm, scheme: &str, target: &str) -> Result<(usize, Vec<&'static Block>), String> {
    let providers = &vm.extension::<Providers>().0;
    let Some(index) = providers.iter().position(|provider| provider.environment.scheme == scheme) else {
        return Err(format!("no provider has the scheme `{scheme}:`"));
    };
    let blocks = &providers[index].blocks;
    let module: Vec<&Block> = blocks.iter().copied().filter(|block| block.target == target).collect();
    if module.is_empty() {
        let mut known: Vec<String> = blocks.iter().map(|block| format!("{scheme}:{}", block.target)).collect();
        known.dedup();
        return Err(format!("its provider has only {}", known.join(", ")));
    }
    Ok((index, module))
}

/// Marks a provider's module, so that it crosses to no other domain even if it holds only constants.
struct Facade;

impl Trace for Facade {}

/// A fresh instance of the module `scheme:target`. The inner `Err` is why there is no such module.
pub fn import(vm: &mut Vm, scheme: &str, target: &str) -> Outcome<Result<Value, String>> {
    let (index, module) = match find(vm, scheme, target) {
        Ok(found) => found,
        Err(reason) => return Ok(Err(reason)),
    };
    let session = vm.extension::<Providers>().0[index].session.map_or_else(|| open_session(vm, index), Ok)?;
    let mark = vm.heap.boxed(Facade).raw();
    let facade = vm.heap.noted_object(vm.realm.shape(Standard::Object), mark).as_object().expect("an object was made");
    // With a shape of its own, its members are constants to every cache.
    vm.heap.make_unique(facade);
    for member in module.into_iter().flat_map(|block| block.members) {
        let (name, value) = (vm.heap.intern(member.name), (member.make)(vm, session)?);
        vm.create_slot(facade.value(), name, value)?;
    }
    Ok(Ok(facade.value()))
}

fn open_session(vm: &mut Vm, index: usize) -> Outcome {
    let provider = vm.extension::<Providers>().0[index].registration.clone();
    let name = format!("{}:", provider.environment.scheme);
    let opened = Operation::OpenSession.guard(vm, &name, |vm| {
        let mut factory = provider.factory.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(factory(&mut vm.heap, &provider.environment))
    });
    vm.extension::<Providers>().0[index].session = opened.as_ref().ok().copied();
    opened
}

/// The session of `P`, if a script has imported from it.
pub fn session<P: 'static>(vm: &mut Vm) -> Option<&mut P> {
    let provider = vm.existing_extension::<Providers>()?.0.iter().find(|provider| provider.id == TypeId::of::<P>())?;
    // SAFETY: the answer borrows the whole engine, so that lives on, and no native can run and borrow the state too.
    unsafe { session::state::<P>(provider.session?).map(|state| &mut **state.as_ptr()) }
}
