//! What a Closure runs: a native, or the current code of one literal.

use std::cell::{Cell, RefCell};

use super::Vm;
use super::code::CodeRef;
use super::dispatch::Pc;
use super::jit::Entries;
use super::module::ModuleRef;
use super::native::{Arity, Native, NativeFn};
use super::stack::BASE_OFFSET;
use crate::compile::Fallbacks;
use crate::compile::layout::Adapter;
use crate::compile::outline::Initializer;
use crate::compile::scopes::ScopeId;
use crate::heap::{Boxed, Closure, ClosureParts, Gc, Heap, Marker, ShapeRef, Slot, Trace, Value};
use crate::syntax::ast::ExprId;

pub type FunctionRef = Gc<Boxed<Function>>;

/// The cell that all the Closures of one literal share, so that new code reaches them all.
pub struct Function {
    /// With this many positional arguments, a frame needs no preparation. It is out of reach for a native, for a
    /// function with a rest parameter, and until the first call has compiled the code.
    pub(super) ready_count: Cell<usize>,
    pub(super) frame_bytes: Cell<usize>,
    pub(super) plain_entry: Cell<Pc>,
    pub(super) method_entry: Cell<Pc>,
    pub(super) machine: Entries,
    /// A native's, copied here to save a load. No count suits a script.
    pub(super) arity: Arity,
    pub(super) run: NativeFn,
    body: Body,
}

enum Body {
    Native(&'static Native),
    Script(Script),
}

pub(super) struct Script {
    pub module: Cell<ModuleRef>,
    pub scope: Cell<ScopeId>,
    pub code: Cell<Option<CodeRef>>,
    pub variant: RefCell<Variant>,
}

/// See `versions` for all but the first.
pub(super) enum Variant {
    Current,
    /// Its Closures hold other captures than the literal now takes, so it never has code of its own.
    Adapted(Box<Adapter>),
    /// What a frame that was waiting during a reload finishes on.
    Pinned,
    Initializer(Box<Initializer>),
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
            machine: Entries::default(),
            arity: native.arity,
            run: native.run,
            body,
        }
    }

    pub(super) fn script(module: ModuleRef, scope: ScopeId, variant: Variant) -> Function {
        let (module, scope, code, variant) = (module.into(), scope.into(), None.into(), variant.into());
        Function::new(Body::Script(Script { module, scope, code, variant }))
    }

    #[inline]
    pub(super) fn as_script(&self) -> Option<&Script> {
        if let Body::Script(script) = &self.body { Some(script) } else { None }
    }

    pub(super) fn native(&self) -> Option<&'static Native> {
        if let Body::Native(native) = self.body { Some(native) } else { None }
    }

    /// The newest version of a script's code, once it has been called.
    #[inline]
    pub(super) fn code(&self) -> Option<CodeRef> {
        self.as_script()?.code.get()
    }
}

impl Trace for Function {
    fn trace(&self, marker: &mut Marker) {
        if let Some(script) = self.as_script() {
            marker.cell(script.module.get());
            marker.optional(script.code.get());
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
    /// The function of the frame at `base`.
    #[inline(always)]
    pub(super) fn function_at(&self, base: usize) -> FunctionRef {
        function_of(self.stack.get(base - BASE_OFFSET).as_plain_closure().expect("a window starts with its Closure"))
    }

    /// The native that a Closure runs, unless it runs a script.
    pub fn native_of(&self, closure: Gc<Closure>) -> Option<&'static Native> {
        function_of(closure).native()
    }

    /// The literal that a Closure was made from. A native has none.
    pub fn literal_of(&self, closure: Gc<Closure>) -> Option<(ModuleRef, ExprId)> {
        let (module, scope) = function_of(closure).as_script().map(|it| (it.module.get(), it.scope.get()))?;
        Some((module, module.unit.scopes.scope(scope).literal?))
    }

    /// Compiles a script function, and makes that the version which calls run from now on.
    pub(super) fn compile(&mut self, function: FunctionRef, fallbacks: Fallbacks) -> CodeRef {
        let script = function.as_script().expect("natives have no code");
        let (module, scope) = (script.module.get(), script.scope.get());
        let proto = match &*script.variant.borrow() {
            Variant::Initializer(initializer) => module.unit.compile_initializer(initializer, &fallbacks),
            _ => module.unit.compile(scope, &fallbacks),
        };
        // Frames may still be running the old version. The new one is born marked, so it does not keep that alive yet.
        let previous = script.code.get().inspect(|&previous| self.heap.shade_cell(previous));
        let code = self.link(module, scope, proto, fallbacks, previous);
        script.code.set(Some(code));
        function.machine.reset();
        function.ready_count.set(if code.proto.has_rest() { usize::MAX } else { code.proto.params.len() });
        function.frame_bytes.set(code.proto.frame_size * size_of::<Slot>());
        function.plain_entry.set(code.pc(0));
        function.method_entry.set(code.pc(code.proto.method_entry as usize));
        code
    }
}
