//! One run of a source file: its scopes, and what its code shares.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use super::code::CodeRef;
use super::function::{Function, FunctionRef, Variant};
use super::{Realm, Standard, Vm};
use crate::compile::Unit;
use crate::compile::scopes::ScopeId;
use crate::heap::{Boxed, ClosureParts, Gc, Heap, Marker, Name, Object, Trace, Value};
use crate::syntax::ast::Symbol;

pub type ModuleRef = Gc<Boxed<Module>>;

pub struct Module {
    pub unit: Arc<Unit>,
    /// Where top-level creations go.
    pub context: Gc<Object>,
    /// What importers see, if that is not the context.
    pub public: Option<Gc<Object>>,
    /// The file's path from the root of its program, which its relative imports start from.
    pub location: Option<Box<str>>,
    /// By symbol, interned on first use.
    names: Box<[Cell<Option<Name>>]>,
    /// By scope.
    functions: Box<[Cell<Option<FunctionRef>>]>,
    /// Shared with the versions that reloads make of this module.
    pub(super) resolved_sites: Gc<Boxed<ResolvedSites>>,
}

/// The instructions that have cached where a module-level name is, or that it is not here.
#[derive(Default)]
pub(super) struct ResolvedSites(RefCell<Vec<(CodeRef, usize)>>);

impl ResolvedSites {
    pub fn add(&self, code: CodeRef, index: usize) {
        self.0.borrow_mut().push((code, index));
    }

    /// Sends every cached module-level name back to a full search.
    pub fn forget(&self, heap: &mut Heap) {
        for (code, index) in self.0.borrow_mut().drain(..) {
            heap.shade_cell(code);
            code.pc(index).forget_name();
        }
    }
}

impl Trace for ResolvedSites {
    fn trace(&self, marker: &mut Marker) {
        self.0.borrow().iter().for_each(|&(code, _)| marker.cell(code));
    }
}

impl Module {
    fn new(
        unit: Arc<Unit>,
        context: Gc<Object>,
        public: Option<Gc<Object>>,
        location: Option<Box<str>>,
        resolved_sites: Gc<Boxed<ResolvedSites>>,
    ) -> Module {
        let names = vec![Cell::new(None); unit.ast.symbols.len()].into();
        let functions = vec![Cell::new(None); unit.scopes.scopes.len()].into();
        Module { unit, context, public, location, names, functions, resolved_sites }
    }

    #[inline]
    pub fn name(&self, heap: &mut Heap, symbol: Symbol) -> Name {
        let place = &self.names[symbol.0 as usize];
        place.get().unwrap_or_else(|| {
            let name = heap.intern(self.unit.ast.text(symbol));
            place.set(Some(name));
            name
        })
    }

    /// What `import` answers, and `this` at the top level.
    pub fn instance(&self) -> Gc<Object> {
        self.public.unwrap_or(self.context)
    }

    /// Where a name that no function holds may be, nearest first. Parallel work has no `print`.
    pub fn scopes(&self, realm: &Realm) -> impl Iterator<Item = Gc<Object>> + use<> {
        let outer = realm.outer_scopes.into_iter().skip(self.unit.is_projection.into());
        [self.context].into_iter().chain(self.public).chain(outer)
    }

    /// What the Closures of a literal run, if any code that makes them has been linked.
    pub fn function(&self, scope: ScopeId) -> Option<FunctionRef> {
        self.functions[scope.0 as usize].get()
    }

    /// Has this version make a literal's Closures with the function that an older version made them with.
    pub fn adopt(&self, scope: ScopeId, function: FunctionRef) {
        assert!(self.functions[scope.0 as usize].replace(Some(function)).is_none());
    }
}

impl Trace for Module {
    fn trace(&self, marker: &mut Marker) {
        marker.cell(self.context);
        marker.optional(self.public);
        self.names.iter().for_each(|name| marker.optional(name.get().map(Name::string)));
        self.functions.iter().for_each(|function| marker.optional(function.get()));
        marker.cell(self.resolved_sites);
    }

    fn owned_bytes(&self) -> usize {
        self.unit.bytes() + 8 * (self.names.len() + self.functions.len())
    }
}

impl Vm {
    /// A module whose body has not run. With `is_private`, its instance is an object apart from its context.
    pub fn new_module(&mut self, unit: Arc<Unit>, is_private: bool, location: Option<Box<str>>) -> ModuleRef {
        let (context, public) = (self.object_of(Standard::Context, 0), is_private.then(|| self.plain_object(0)));
        self.module_in(unit, context, public, location)
    }

    /// As [`Vm::new_module`], with new objects of the caller's as its scopes.
    pub fn module_in(
        &mut self,
        unit: Arc<Unit>,
        context: Gc<Object>,
        public: Option<Gc<Object>>,
        location: Option<Box<str>>,
    ) -> ModuleRef {
        let resolved_sites = self.heap.boxed(ResolvedSites::default());
        for scope in [context].into_iter().chain(public) {
            self.heap.observe(scope, resolved_sites.raw());
        }
        self.heap.boxed(Module::new(unit, context, public, location, resolved_sites))
    }

    /// `module` with other code, and the same scopes.
    pub fn new_version(&mut self, module: ModuleRef, unit: Arc<Unit>) -> ModuleRef {
        self.drop_machine_code();
        // The list would keep the old code alive.
        module.resolved_sites.forget(&mut self.heap);
        let location = module.location.clone();
        self.heap.boxed(Module::new(unit, module.context, module.public, location, module.resolved_sites))
    }

    /// A Closure that runs the module's top level.
    pub fn module_body(&mut self, module: ModuleRef) -> Value {
        // Not kept in the module, so that its code is freed once it has run.
        let function = self.heap.boxed(Function::script(module, ScopeId::TOP_LEVEL, Variant::Current));
        self.closure_without_captures(function, module.instance().value())
    }

    /// A Closure of the one literal of a projection's module. It captures only `home`, if it has a `^`.
    pub fn projected_closure(&mut self, module: ModuleRef, home: Value) -> Value {
        let scope = module.unit.scopes.scope(ScopeId::PROJECTED);
        let function = self.function_for(module, ScopeId::PROJECTED).raw();
        let parts = ClosureParts { shape: self.realm.shape(Standard::Object), function, this: Value::NULL };
        let homes = &[home, Value::ABSENT][usize::from(!scope.captures_home())..=usize::from(scope.has_super)];
        self.heap.closure(parts, homes.iter().copied()).value()
    }

    pub(super) fn closure_without_captures(&mut self, function: FunctionRef, this: Value) -> Value {
        let parts = ClosureParts { shape: self.realm.shape(Standard::Object), function: function.raw(), this };
        self.heap.closure(parts, std::iter::empty()).value()
    }

    pub(super) fn function_for(&mut self, module: ModuleRef, scope: ScopeId) -> FunctionRef {
        let place = &module.functions[scope.0 as usize];
        let function =
            place.get().unwrap_or_else(|| self.heap.boxed(Function::script(module, scope, Variant::Current)));
        place.set(Some(function));
        function
    }
}
