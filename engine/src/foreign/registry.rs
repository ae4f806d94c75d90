//! The provider contract, the providers that one engine's host has registered, and importing from them.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::declarations;
use super::facade::Acquired;
use crate::heap::{Marker, Trace, Value};
use crate::vm::{Outcome, Vm};

const RESERVED_SCHEMES: [&str; 5] = ["std", "self", "dep", "app", "tool-shared"];

/// What a session factory is told. It carries no authority.
#[derive(Clone, Debug)]
pub struct Environment {
    provider: String,
    scheme: String,
    options: BTreeMap<String, String>,
}

impl Environment {
    pub(super) fn new(provider: &str, scheme: &str) -> Environment {
        Environment { provider: provider.into(), scheme: scheme.into(), options: BTreeMap::new() }
    }

    /// The provider's name for the host: that of its Rust type, or a bridge's id. Scripts never see it.
    pub fn provider(&self) -> &str {
        &self.provider
    }

    /// The import scheme that the provider owns.
    pub fn scheme(&self) -> &str {
        &self.scheme
    }

    /// What the host has set with [`Builder::provider_option`](crate::Builder::provider_option) for this scheme.
    pub fn option(&self, name: &str) -> Option<&str> {
        self.options.get(name).map(String::as_str)
    }

    /// All of those, in the order of their names.
    pub fn options(&self) -> impl Iterator<Item = (&str, &str)> {
        self.options.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }
}

/// The host's options, by scheme and then by name.
#[derive(Clone, Default)]
pub struct Options(Option<Arc<BTreeMap<String, BTreeMap<String, String>>>>);

impl Trace for Options {}

impl Options {
    pub fn set(&mut self, scheme: String, name: String, value: String) {
        Arc::make_mut(self.0.get_or_insert_default()).entry(scheme).or_default().insert(name, value);
    }

    pub fn install(self, vm: &mut Vm) {
        if self.0.is_some() {
            *vm.extension() = self;
        }
    }
}

/// A provider, as the engine sees every one. All the Actors of an engine share it. None of its methods may unwind.
pub(super) trait Source: Any + Send + Sync {
    fn environment(&self) -> &Environment;

    /// The one spelling of a module's name, or why there is no such module.
    fn canonical_target(&self, target: &str) -> Result<String, String>;

    /// A value of the heap that stands for a new session.
    fn open(&self, vm: &mut Vm, environment: &Environment) -> Outcome;

    /// A fresh instance of a module, by its canonical name.
    fn acquire(&self, vm: &mut Vm, session: Value, target: &str) -> Outcome<Acquired>;

    /// Ends a session for good. Freeing its value must do the same.
    fn close(&self, session: Value);

    fn declarations(&self) -> Vec<declarations::Module>;
}

#[derive(Default)]
pub(super) struct Providers(pub Vec<Registered>);

pub(super) struct Registered {
    pub source: Arc<dyn Source>,
    pub session: Option<Value>,
}

impl Trace for Providers {
    fn trace(&self, marker: &mut Marker) {
        self.0.iter().filter_map(|provider| provider.session).for_each(|session| marker.value(session));
    }
}

impl Providers {
    pub fn position(&self, scheme: &str) -> Option<usize> {
        self.0.iter().position(|provider| provider.source.environment().scheme == scheme)
    }

    /// Registers all of `sources`, or says why not and changes nothing.
    pub fn add(&mut self, sources: Vec<Arc<dyn Source>>) -> Result<(), String> {
        let before = self.0.len();
        for source in sources {
            self.check(source.environment()).inspect_err(|_| self.0.truncate(before))?;
            self.0.push(Registered { source, session: None });
        }
        Ok(())
    }

    fn check(&self, Environment { scheme, .. }: &Environment) -> Result<(), String> {
        let is_well_formed = scheme.starts_with(|first: char| first.is_ascii_lowercase())
            && scheme.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'+' | b'.' | b'-'));
        if !is_well_formed {
            return Err(format!("the scheme `{scheme}:` does not match `[a-z][a-z0-9+.-]*`"));
        }
        if RESERVED_SCHEMES.contains(&scheme.as_str()) {
            return Err(format!("the scheme `{scheme}:` is reserved"));
        }
        self.position(scheme).map_or(Ok(()), |owner| {
            let owner = &self.0[owner].source.environment().provider;
            Err(format!("the scheme `{scheme}:` is already registered, by `{owner}`"))
        })
    }
}

/// Gives a new Actor the providers of its creator, with no session open.
pub fn inherit(actor: &mut Vm, creator: &Vm) {
    actor.inherit::<Options>(creator);
    if let Some(Providers(providers)) = creator.existing_extension() {
        let unopened = |provider: &Registered| Registered { source: provider.source.clone(), session: None };
        *actor.extension() = Providers(providers.iter().map(unopened).collect());
    }
}

/// Closes every session, the last provider's first. No script may run afterwards.
pub fn close(vm: &Vm) {
    for provider in vm.existing_extension::<Providers>().into_iter().flat_map(|providers| providers.0.iter().rev()) {
        provider.session.inspect(|&session| provider.source.close(session));
    }
}

/// The one spelling of `scheme:target`, or why there is no such module. It opens no session.
pub fn canonical(vm: &mut Vm, scheme: &str, target: &str) -> Result<String, String> {
    let providers = vm.extension::<Providers>();
    let index = providers.position(scheme).ok_or_else(|| format!("no provider has the scheme `{scheme}:`"))?;
    Ok(format!("{scheme}:{}", providers.0[index].source.canonical_target(target)?))
}

/// A fresh instance of a module whose name is from [`canonical`].
pub fn import(vm: &mut Vm, scheme: &str, target: &str) -> Outcome<Acquired> {
    let providers = vm.extension::<Providers>();
    let index = providers.position(scheme).expect("the name was checked");
    let (source, session) = (providers.0[index].source.clone(), providers.0[index].session);
    let session = session.map_or_else(|| open(vm, &*source), Ok)?;
    vm.extension::<Providers>().0[index].session = Some(session);
    source.acquire(vm, session, target)
}

fn open(vm: &mut Vm, source: &dyn Source) -> Outcome {
    let mut environment = source.environment().clone();
    let options = vm.existing_extension::<Options>().and_then(|options| options.0.as_ref()?.get(&environment.scheme));
    environment.options = options.cloned().unwrap_or_default();
    source.open(vm, &environment)
}

/// Those of every registered provider's modules, by name.
pub fn all_declarations(vm: &Vm) -> Vec<declarations::Module> {
    let providers = vm.existing_extension::<Providers>().into_iter().flat_map(|providers| &providers.0);
    let mut modules: Vec<_> = providers.flat_map(|provider| provider.source.declarations()).collect();
    modules.sort_by(|left, right| left.specifier.cmp(&right.specifier));
    modules
}
