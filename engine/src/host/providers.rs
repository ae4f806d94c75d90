//! Giving scripts the host's own code: providers, closures, shared libraries and lent values.

use std::path::Path;

use super::Engine;
use crate::Result;
use crate::convert::{FromScript, Function, Incoming};
use crate::diagnostics::{Error, ErrorKind};
use crate::foreign::{self, Environment, HostFunction, Module, bridge, declarations};

impl Engine {
    /// Lets scripts import the modules of `P`, whose session is made with `Default` on each Actor's first import.
    ///
    /// # Errors
    /// If `P` has no [`protos_module`](crate::protos_module) block, if its modules do not share one scheme, if that
    /// is malformed, reserved or taken, or if a module has two members of one name. Nothing is registered then.
    pub fn register_provider<P: Default + Send + 'static>(&mut self) -> Result<()> {
        self.register_provider_with(|_| P::default())
    }

    /// As [`Engine::register_provider`], but `factory` makes the sessions.
    ///
    /// If it panics, the import signals a `ForeignError`, and the next one tries again.
    pub fn register_provider_with<P: Send + 'static>(
        &mut self,
        factory: impl FnMut(&Environment) -> P + Send + 'static,
    ) -> Result<()> {
        foreign::register(&mut self.vm, factory).map_err(misuse)
    }

    /// Lets scripts import the modules of another runtime, through a [`bridge::Provider`]. No session is opened yet.
    ///
    /// # Errors
    /// If its scheme is malformed, reserved or taken, or its id is taken.
    pub fn register_bridge(&mut self, provider: impl bridge::Provider) -> Result<()> {
        bridge::register(&mut self.vm, provider).map_err(misuse)
    }

    /// Lets scripts import a module of closures. Any number of these may share a scheme, which no provider may have.
    ///
    /// # Errors
    /// If its name is malformed, reserved or taken, or it has two members of one name.
    pub fn register_module(&mut self, module: Module) -> Result<()> {
        foreign::register_module(&mut self.vm, module).map_err(misuse)
    }

    /// Registers every provider in a shared library. A relative path starts from the working directory, and no other
    /// place is searched. The library stays loaded until the program ends.
    ///
    /// # Errors
    /// If the file is missing or is no library, if it has no providers or speaks another version of the ABI, or if
    /// any of its providers cannot be registered. Nothing is registered then.
    ///
    /// # Safety
    /// This runs the file's code, which can do anything. It must keep the rules of the provider ABI, as a library
    /// that was built with [`export_providers!`](crate::export_providers) does.
    pub unsafe fn load_provider_library(&mut self, path: impl AsRef<Path>) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { foreign::load_library(&mut self.vm, path.as_ref()) }
    }

    /// What each registered module offers, in the order of their names.
    pub fn declarations(&self) -> Vec<declarations::Module> {
        foreign::all_declarations(&self.vm)
    }

    /// A script's Closure that runs a Rust closure. Errors call it `name`.
    pub fn new_function<Shape>(&mut self, name: &str, closure: impl HostFunction<Shape>) -> Function {
        self.vm.safepoint();
        let made = foreign::new_function(&mut self.vm, name, closure);
        let copied = Default::default();
        // SAFETY: it was just made in this engine, and a handle borrows nothing.
        Function::from_script(unsafe { Incoming::new(&mut *self.vm, made, &copied) }).expect("a Closure was made")
    }

    /// The root Actor's session of provider `P`, if a script has imported one of its modules and the engine has not
    /// stopped.
    pub fn session<P: 'static>(&mut self) -> Option<&mut P> {
        foreign::session(&mut self.vm)
    }

    /// Lets `#[lent]` parameters of type `T` reach `value` until `run` ends, and answers its result.
    ///
    /// Only the root Actor's scripts can, on this thread; that includes the tasks that a `tick` inside `run` resumes.
    /// Loans nest, and the newest of each type is the one that is used.
    #[inline]
    pub fn lend<T: 'static, R>(&mut self, value: &mut T, run: impl FnOnce(&mut Engine) -> R) -> R {
        foreign::lend(self.vm.id, value, || run(self))
    }
}

fn misuse(reason: String) -> Error {
    Error::new(ErrorKind::Usage, reason)
}
