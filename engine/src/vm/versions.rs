//! Giving live Closures new code.
//!
//! A reload makes a new version of a [`Module`](super::Module), and points each function at its literal there. That
//! reaches every Closure, handle and cached method at once, and the next call compiles the new code.
//!
//! A frame finds its code through the Closure in its window. So each waiting frame is first *pinned*: it gets a copy
//! of its Closure, whose function keeps the old code. The collector frees that code when the frame has ended.

use hashbrown::HashMap;

use super::code::CodeRef;
use super::function::{Function, FunctionRef, Variant, function_of};
use super::stack::{BASE_OFFSET, Link};
use super::{Fiber, ModuleRef, Standard, Vm};
use crate::compile::Fallbacks;
use crate::compile::bytecode::WINDOW_HEAD;
use crate::compile::layout::{Adapter, Conversion};
use crate::compile::outline::Initializer;
use crate::compile::scopes::ScopeId;
use crate::heap::{Closure, ClosureParts, Gc, Object, Slot, Value};
use crate::syntax::Span;

/// One pass over the waiting frames of some modules. There must be no safepoint while it lasts.
pub struct Pinning {
    contexts: Vec<Gc<Object>>,
    /// By the address of an instruction that a frame waits after: the function that it is pinned to, and where that is.
    places: HashMap<usize, (FunctionRef, Span)>,
}

impl Pinning {
    /// For every version of `modules`.
    pub fn of(modules: impl Iterator<Item = ModuleRef>) -> Pinning {
        Pinning { contexts: modules.map(|module| module.context).collect(), places: HashMap::new() }
    }

    /// Lets the frames of `fiber` finish on the code that they are running.
    pub fn pin(&mut self, vm: &mut Vm, fiber: &Fiber) {
        let Some(slots) = fiber.suspended_slots() else { return };
        let mut window = slots.len() - usize::from(WINDOW_HEAD);
        loop {
            let link = Link(slots[window + 1].get());
            let Some(caller) = (window - link.window()).checked_sub(BASE_OFFSET) else { return };
            window = caller;
            let closure = slots[window].get().as_plain_closure().expect("a window starts with its Closure");
            let function = function_of(closure);
            let module = function.as_script().expect("only a script has a frame").module.get();
            if !self.contexts.contains(&module.context) {
                continue;
            }
            let &mut (pinned, _) =
                self.places.entry(link.next().address()).or_insert_with(|| pinned_at(vm, function, link));
            if !is_pinned(function) {
                let copy = vm.closure_like(closure, pinned, closure.captures().iter().map(Slot::get));
                vm.heap.store(&slots[window], copy.value());
            }
        }
    }

    /// Each place where a frame waits.
    pub fn places(&self) -> impl Iterator<Item = (ModuleRef, ScopeId, Span)> {
        let place =
            |&(function, span): &(FunctionRef, Span)| Some((function.code()?.module, function.code()?.scope, span));
        self.places.values().filter_map(place)
    }
}

fn is_pinned(function: FunctionRef) -> bool {
    function.as_script().is_some_and(|script| matches!(*script.variant.borrow(), Variant::Pinned))
}

/// A function that keeps the code which `link` returns to, and the place of that call.
fn pinned_at(vm: &mut Vm, function: FunctionRef, link: Link) -> (FunctionRef, Span) {
    let newest = function.code().expect("a frame has code");
    let mut versions = std::iter::successors(Some(newest), |code| code.previous);
    let span = versions.find_map(|code| Some(code.proto.spans[code.index_of(link.next().previous())?]));
    // The copy is born marked, so it does not keep the code alive yet.
    vm.heap.shade_cell(newest);
    let pinned = vm.heap.boxed(Function::script(newest.module, newest.scope, Variant::Pinned));
    pinned.as_script().expect("it was made as one").code.set(Some(newest));
    (pinned, span.expect("a frame runs a version of its Closure's code"))
}

/// What a function ran before [`Vm::replace_code`], for putting it back.
pub struct Binding {
    pub module: ModuleRef,
    pub scope: ScopeId,
    /// How the captures that its Closures hold become those of the literal, unless they are the same.
    pub adapter: Option<Box<Adapter>>,
}

impl Vm {
    /// Makes every Closure of `function` run another literal from its next call on. This is the only way that a
    /// function loses its code. Its frames must have been pinned.
    pub fn replace_code(&mut self, function: FunctionRef, with: Binding) -> Binding {
        let script = function.as_script().expect("only a script is replaced");
        self.drop_machine_code();
        function.ready_count.set(usize::MAX);
        function.machine.reset();
        script.code.take().inspect(|&code| self.heap.shade_cell(code));
        let module = script.module.replace(with.module);
        self.heap.shade_cell(module);
        let adapter = match script.variant.replace(with.adapter.map_or(Variant::Current, Variant::Adapted)) {
            Variant::Adapted(adapter) => Some(adapter),
            _ => None,
        };
        Binding { module, scope: script.scope.replace(with.scope), adapter }
    }

    /// A Closure that evaluates one initializer of `module`.
    pub fn initializer(&mut self, module: ModuleRef, initializer: &Initializer, this: Value) -> Value {
        let variant = Variant::Initializer(Box::new(initializer.clone()));
        let function = self.heap.boxed(Function::script(module, ScopeId::TOP_LEVEL, variant));
        self.closure_without_captures(function, this)
    }

    /// For a function with no code, whose Closure is at `window`: answers the function to run, and its code.
    #[cold]
    pub(super) fn prepare_first_call(&mut self, mut function: FunctionRef, window: usize) -> (FunctionRef, CodeRef) {
        let called = function;
        let script = called.as_script().expect("natives have no code");
        if let Variant::Adapted(adapter) = &*script.variant.borrow() {
            function = self.function_for(script.module.get(), script.scope.get());
            let closure = self.stack.get(window).as_plain_closure().expect("a window starts with its Closure");
            let captures: Vec<Value> = adapter.0.iter().map(|&how| self.convert_capture(closure, how)).collect();
            let adapted = self.closure_like(closure, function, captures.into_iter());
            self.stack.set(window, adapted.value());
        }
        (function, function.code().unwrap_or_else(|| self.compile(function, Fallbacks::default())))
    }

    fn convert_capture(&mut self, closure: Gc<Closure>, conversion: Conversion) -> Value {
        let held = |index: usize| closure.captures()[index].get();
        match conversion {
            Conversion::Keep(index) => held(index),
            Conversion::Unbox(index) => held(index).as_cell().expect("the layout says so").value.get(),
            Conversion::Box(index) => self.heap.var_cell(held(index)),
            Conversion::NoHome => Value::ABSENT,
        }
    }

    /// A Closure for a window. No script sees it, so it needs none of the original's slots.
    fn closure_like(
        &mut self,
        original: Gc<Closure>,
        function: FunctionRef,
        captures: impl ExactSizeIterator<Item = Value>,
    ) -> Gc<Closure> {
        let shape = self.realm.shape(Standard::Object);
        self.heap.closure(ClosureParts { shape, function: function.raw(), this: original.this.get() }, captures)
    }
}
