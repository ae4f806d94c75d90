//! What a REPL or a game's console needs: one context for many inputs, their results as text, and completion.

use super::Engine;
use super::entries::parse;
use crate::convert::Value;
use crate::diagnostics::{display, slot_names};
use crate::syntax::Source;
use crate::vm::ModuleRef;
use crate::{Result, heap, tasks};

impl Engine {
    /// Runs `text` in the one context that all such inputs share, and answers its last value. Diagnostics call it
    /// `name`. To go on after an error, build the engine with [`OnError::Continue`](crate::OnError::Continue).
    ///
    /// While it waits, tasks run and real time drives `std:time`. Tasks that it starts outlive it.
    ///
    /// ```
    /// let mut engine = protos::Engine::new();
    /// engine.eval_interactive("<input>", r#"hero: { name: "Ada"; hp: 3 }"#)?;
    /// let name = engine.eval_interactive("<input>", "hero.name")?;
    /// assert_eq!(engine.inspect(&name)?, r#""Ada""#);
    /// assert!(engine.names_after(&["hero"]).contains(&"hp".into()));
    /// # Ok::<(), protos::Error>(())
    /// ```
    pub fn eval_interactive(&mut self, name: &str, text: impl AsRef<str>) -> Result<Value> {
        self.prepare_entry()?;
        let unit = parse(Source::new(name, text.as_ref()))?;
        let module = match self.last_input() {
            Some(last) => self.vm.new_version(last, unit),
            None => self.vm.new_module(unit, false, None),
        };
        self.last_input = Some(self.vm.heap.root(heap::Value::internal(module)));
        let value = self.run_module(module, |engine, body| engine.run_in_real_time(body, tasks::run_input))?;
        Ok(Value::new(&mut *self.vm, value))
    }

    fn last_input(&self) -> Option<ModuleRef> {
        self.last_input.as_ref()?.value().as_boxed()
    }

    /// The value as `print` shows it inside a collection, so with a String in quotes. It is cut short after 16 KiB.
    /// No script runs.
    pub fn inspect(&mut self, value: impl AsRef<Value>) -> Result<String> {
        self.check_idle()?;
        self.vm.begin_turn();
        self.vm.safepoint();
        let value = self.open(value, "the value")?;
        Ok(display::inspect(&mut self.vm, value))
    }

    /// The names that could follow `a.b.` in an [interactive input](Engine::eval_interactive), sorted, if `path` is
    /// `["a", "b"]`. With no path, those that are in scope. No script runs, and no code of a provider.
    pub fn names_after(&mut self, path: &[&str]) -> Vec<String> {
        if self.check_idle().is_err() {
            return Vec::new();
        }
        self.vm.safepoint();
        let context = self.last_input().map(|module| module.context.value());
        let scopes: Vec<_> = context.into_iter().chain(self.vm.realm.outer_scopes.map(|scope| scope.value())).collect();
        let mut names: Vec<String> = match path {
            [] => scopes.iter().flat_map(|&scope| own_names(scope)).collect(),
            [first, rest @ ..] => {
                let start = match *first {
                    "this" | "context" => context,
                    _ => scopes.iter().find_map(|&scope| self.stored(scope, first)),
                };
                let end = rest.iter().fold(start, |value, name| self.stored(value?, name));
                end.map_or_else(Vec::new, |value| self.members(value))
            }
        };
        names.sort_unstable();
        names.dedup();
        names
    }

    fn stored(&mut self, holder: heap::Value, name: &str) -> Option<heap::Value> {
        let name = self.vm.heap.intern(name);
        self.vm.lookup(holder, name).map(|(value, _)| value)
    }

    fn members(&self, value: heap::Value) -> Vec<String> {
        let fields = self.vm.fields(value).map(|field| field.name().into());
        slot_names(self.vm.realm, value).iter().map(ToString::to_string).chain(fields).collect()
    }
}

fn own_names(scope: heap::Value) -> impl Iterator<Item = String> {
    scope.as_object().into_iter().flat_map(|scope| scope.shape().names()).map(|name| name.to_string())
}
