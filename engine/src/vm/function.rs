//! What a Closure runs: a native, or the current code of one literal.

use std::cell::Cell;

use super::Vm;
use super::code::CodeRef;
use super::dispatch::Pc;
use super::module::ModuleRef;
use super::native::{Arity, Native, NativeFn};
use crate::compile::Fallbacks;
use crate::compile::scopes::ScopeId;
use crate::heap::{Boxed, Closure, ClosureParts, Gc, Heap, Marker, ShapeRef, Slot, Trace, Value};
use crate::syntax::ast::ExprId;

pub(super) type FunctionRef = Gc<Boxed<Function>>;

/// The cell that all the Closures of one literal share, so that new code reaches them all.
pub(super) struct Function {
    /// With this many positional arguments, a frame needs no preparation. It is out of reach for a native, for a
    /// function with a rest parameter, and until the first call has compiled the code.
    pub ready_count: Cell<usize>,
    pub frame_bytes: Cell<usize>,
    pub plain_entry: Cell<Pc>,
    pub method_entry: Cell<Pc>,
    /// A native's, copied here to save a load. No count suits a script.
    pub arity: Arity,
    pub run: NativeFn,
    body: Body,
}

enum Body {
    Native(&'static Native),
    Script { module: ModuleRef, scope: ScopeId, code: Cell<Option<CodeRef>> },
}

impl Function {
    fn new(body: Body) -> Function {
        const SCRIPT: &Native = &Native::intercepted("");
        let native = if let Body::Native(native) = body { native } else { SCRIPT };
        Function {
            ready_count: Cell::new(usize::MAX),
            frame_bytes: Cell::new(0),
            plain_entry: Cell::new(Pc::exit()),
            method_entry: Cell::new(Pc::exit()),
            arity: native.arity,
            run: native.run,
            body,
        }
    }

    pub fn script(module: ModuleRef, scope: ScopeId) -> Function {
        Function::new(Body::Script { module, scope, code: Cell::new(None) })
    }

    pub fn native(&self) -> Option<&'static Native> {
        if let Body::Native(native) = self.body { Some(native) } else { None }
    }

    /// The newest version of a script's code, once it has been called.
    #[inline]
    pub fn code(&self) -> Option<CodeRef> {
        if let Body::Script { code, .. } = &self.body { code.get() } else { None }
    }
}

impl Trace for Function {
    fn trace(&self, marker: &mut Marker) {
        if let Body::Script { module, code, .. } = &self.body {
            marker.cell(*module);
            marker.optional(code.get());
        }
    }
}

#[inline(always)]
pub(super) fn function_of(closure: Gc<Closure>) -> FunctionRef {
    // SAFETY: this layer makes every Closure, always with a `Function`.
    unsafe { closure.function.cast() }
}

pub(super) fn native_closure(
    heap: &mut Heap,
    shape: ShapeRef,
    native: &'static Native,
    captures: &[Value],
) -> Gc<Closure> {
    let function = heap.boxed(Function::new(Body::Native(native))).raw();
    heap.closure(ClosureParts { shape, function, this: Value::NULL }, captures.iter().copied())
}

impl Vm {
    /// The native that a Closure runs, unless it runs a script.
    pub fn native_of(&self, closure: Gc<Closure>) -> Option<&'static Native> {
        function_of(closure).native()
    }

    /// The literal that a Closure was made from. A native has none.
    pub fn literal_of(&self, closure: Gc<Closure>) -> Option<(ModuleRef, ExprId)> {
        let Body::Script { module, scope, .. } = function_of(closure).body else { return None };
        Some((module, module.unit.scopes.scope(scope).literal?))
    }

    /// Compiles a script function, and makes that the version which calls run from now on.
    pub(super) fn compile(&mut self, function: FunctionRef, fallbacks: Fallbacks) -> CodeRef {
        let Body::Script { module, scope, code: current } = &function.body else {
            unreachable!("natives have no code")
        };
        // Frames may still be running the old version. The new one is born marked, so it does not keep that alive yet.
        let previous = current.get().inspect(|&previous| self.heap.shade_cell(previous));
        let code = self.link(*module, *scope, fallbacks, previous);
        current.set(Some(code));
        function.ready_count.set(if code.proto.has_rest() { usize::MAX } else { code.proto.params.len() });
        function.frame_bytes.set(code.proto.frame_size * size_of::<Slot>());
        function.plain_entry.set(code.pc(0));
        function.method_entry.set(code.pc(code.proto.method_entry as usize));
        code
    }
}
