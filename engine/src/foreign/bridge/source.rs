//! A [`Provider`], as one more way into the engine's provider contract.

use std::any::{Any, type_name};
use std::rc::Rc;
use std::sync::Arc;

use super::contract::Provider;
use super::faults::Attempt;
use super::projection::{self, Kind};
use super::reference::{self, Live, Reference};
use super::session::Open;
use crate::foreign::declarations;
use crate::foreign::facade::{Acquired, Bundled};
use crate::foreign::failure::{Operation, attempt, contain};
use crate::foreign::registry::{Environment, Providers, Source};
use crate::heap::{Trace, Value};
use crate::vm::{Outcome, Standard, Vm, describe};

pub(super) struct Registered<P> {
    /// Taken only to drop it.
    provider: Option<P>,
    pub language: String,
}

impl<P> Registered<P> {
    #[inline]
    pub fn provider(&self) -> &P {
        self.provider.as_ref().expect("it has not been dropped")
    }

    #[inline]
    pub fn attempt(&self, operation: Operation, callbacks: Option<u64>) -> Attempt<'_, P> {
        Attempt { provider: self.provider(), language: &self.language, operation, callbacks }
    }
}

impl<P> Drop for Registered<P> {
    fn drop(&mut self) {
        contain(|| drop(self.provider.take()));
    }
}

struct Bridge<P> {
    environment: Environment,
    registered: Arc<Registered<P>>,
}

/// What stands for a session in the heap.
struct Session(Rc<dyn Live>);

impl Trace for Session {}

impl Drop for Session {
    fn drop(&mut self) {
        self.0.close();
    }
}

impl<P: Provider> Source for Bridge<P> {
    fn environment(&self) -> &Environment {
        &self.environment
    }

    fn canonical_target(&self, target: &str) -> Result<String, String> {
        attempt(|| self.registered.provider().canonical_target(target)).map_err(panicked)?
    }

    fn open(&self, vm: &mut Vm, environment: &Environment) -> Outcome {
        self.registered.attempt(Operation::OpenSession, None).run(vm, |vm| {
            let open = Open::new(self.registered.clone(), self.registered.provider().open_session(environment)?);
            Ok(Ok(Value::internal(vm.heap.boxed(Session(Rc::new(open))))))
        })
    }

    fn acquire(&self, vm: &mut Vm, session: Value, target: &str) -> Outcome<Acquired> {
        let name = &format!("{}:{target}", self.environment.scheme());
        let refuse = |vm: &mut Vm, reason: String| vm.fail(format!("cannot import {name:?}: {reason}"));
        let script = attempt(|| self.registered.provider().facade_script(target));
        let script = script.map_err(|panic| refuse(vm, panicked(panic)))?;
        let session = session.as_boxed::<Session>().and_then(|it| (it.0.clone() as Rc<dyn Any>).downcast().ok());
        let session: Rc<Open<P>> = session.expect("`open` made it");
        let raw = session.acquire(vm, target)?;
        let Some(module) = Reference::of_raw(raw) else {
            return Err(refuse(vm, format!("its provider gave {}, and a module must be a reference", describe(raw))));
        };
        let shape = projection::shape(vm, Kind::Facade, module.capabilities);
        let value = reference::facade(vm, shape, module);
        let Some(text) = script.as_deref() else { return Ok(Acquired { value, body: None }) };
        let (scope, maker) = (vm.object_of(Standard::Context, 0), vm.native_closure(projection::FACADE, &[]));
        vm.define(scope, "target", raw);
        vm.define(scope, projection::FACADE.name, maker);
        Ok(Acquired { value, body: Some(Bundled { name, text }.body(vm, scope, value.as_object())?) })
    }

    fn close(&self, session: Value) {
        session.as_boxed::<Session>().inspect(|session| session.0.close());
    }

    fn declarations(&self) -> Vec<declarations::Module> {
        attempt(|| self.registered.provider().declarations()).unwrap_or_default()
    }
}

fn panicked(text: String) -> String {
    format!("its provider panicked: {text}")
}

/// Makes the modules of `provider` importable, or says why not and changes nothing.
pub fn register<P: Provider>(vm: &mut Vm, provider: P) -> Result<(), String> {
    let mut registered = Registered { provider: Some(provider), language: String::new() };
    let provider = registered.provider();
    let names = attempt(|| (Environment::new(provider.id(), provider.scheme()), provider.language().to_owned()));
    let added = names.map_err(|panic| format!("it panicked: {panic}")).and_then(|(environment, language)| {
        let providers = vm.extension::<Providers>();
        // A repeated scheme is the better thing to report, and `add` does that.
        let is_namesake =
            |other: &Environment| other.provider() == environment.provider() && other.scheme() != environment.scheme();
        if providers.0.iter().any(|other| is_namesake(other.source.environment())) {
            return Err(format!("the id `{}` is already registered", environment.provider()));
        }
        registered.language = language;
        providers.add(vec![Arc::new(Bridge { environment, registered: Arc::new(registered) })])
    });
    added.map_err(|reason| format!("cannot register `{}`: {reason}", type_name::<P>()))
}
