//! The parts of built-ins that are written in Protos.
//!
//! Whatever calls back into a script is written as one, so that its state is in
//! ordinary frames: it can be suspended, and cannot overflow the Rust stack.

use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;

use super::{Args, ModuleRef, Native, Outcome, Vm};
use crate::compile::{Author, Unit};
use crate::heap::{Closure, Gc, Trace};
use crate::syntax::Source;
use crate::syntax::ast::Expr;

/// A source file inside the engine. It is parsed once for the whole process.
pub struct Script {
    name: &'static str,
    text: &'static str,
    /// Natives that only this file can name.
    intrinsics: &'static [&'static [Native]],
    unit: OnceLock<Arc<Unit>>,
}

impl Script {
    pub const fn new(name: &'static str, text: &'static str, intrinsics: &'static [&'static [Native]]) -> Script {
        Script { name, text, intrinsics, unit: OnceLock::new() }
    }

    fn unit(&self) -> Arc<Unit> {
        let parse = || match Unit::new(Source::new(self.name, self.text), Author::Engine) {
            Ok(unit) => Arc::new(unit),
            Err(errors) => panic!("{}", errors.source.render("Syntax error", &errors.diagnostics[0])),
        };
        self.unit.get_or_init(parse).clone()
    }
}

/// What a machine runs in place of each [`Script`], by the packaged text. Clones share the compiled code.
#[derive(Clone, Default)]
pub struct Replacements(pub Arc<HashMap<&'static str, Arc<Unit>>>);

impl Trace for Replacements {}

/// A function of a [`Script`] whose top level is only `name: (...) => ...` items. Keep it in a `static`.
pub struct ScriptFunction(pub &'static Script, pub &'static str);

impl Vm {
    /// Ends a native by having `function` run in its place, with the same `this` and arguments.
    #[inline]
    pub fn forward(&mut self, args: Args<'_>, function: &'static ScriptFunction) -> Outcome {
        let closure = self.script_function(function);
        Err(self.hand_over(closure, args.len()))
    }

    /// This machine's Closure of `function`.
    #[inline]
    pub fn script_function(&mut self, function: &'static ScriptFunction) -> Gc<Closure> {
        let key = std::ptr::from_ref(function).addr();
        self.script_functions.get(&key).copied().unwrap_or_else(|| self.load_function(key, function))
    }

    /// Ends a native by doing what the standard `construct` does, with the same `this` and arguments.
    pub fn forward_to_construct(&mut self, args: Args<'_>) -> Outcome {
        Err(self.hand_over(self.realm.methods.construct, args.len()))
    }

    /// A module of `script` with its intrinsics in scope. Its body has not run.
    pub fn script_module(&mut self, script: &'static Script, is_private: bool) -> ModuleRef {
        let replacement = self.existing_extension::<Replacements>().and_then(|units| units.0.get(script.text).cloned());
        let module = self.new_module(replacement.unwrap_or_else(|| script.unit()), is_private, None);
        script.intrinsics.iter().for_each(|natives| self.install(module.context, natives));
        module
    }

    #[cold]
    fn load_function(&mut self, key: usize, &ScriptFunction(script, name): &ScriptFunction) -> Gc<Closure> {
        let script_key = std::ptr::from_ref(script).addr();
        let module = self.scripts.get(&script_key).copied().unwrap_or_else(|| self.load_functions(script));
        self.scripts.insert(script_key, module);
        let slot = module.context.slot(self.heap.intern(name));
        let closure = slot.and_then(|slot| slot.get().as_closure()).expect("the script defines the function");
        self.script_functions.insert(key, closure);
        closure
    }

    /// Makes the script's Closures directly, because a native cannot run its top level.
    fn load_functions(&mut self, script: &'static Script) -> ModuleRef {
        let module = self.script_module(script, false);
        let Unit { ast, scopes, .. } = &*module.unit;
        for &item in &ast.top_level {
            let Expr::Create { name, value } = ast.expr(item) else { unreachable!("each item is a function") };
            let function = self.function_for(module, scopes.scope_of(value));
            let closure = self.closure_without_captures(function, module.context.value());
            self.define(module.context, ast.text(name), closure);
        }
        module
    }
}
