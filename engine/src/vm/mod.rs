//! Frames, calls, unwinding, caches and the interpreter.
//!
//! Each instruction has one complete meaning, written in safe terms in
//! `execute`. The handlers in `dispatch` are only shortcuts for the common
//! cases, and hand anything else back to it.
//!
//! Script frames live in a [`Stack`] on the heap, never on the Rust stack: a
//! built-in that must call a script hands its frame over to one (see
//! [`Vm::forward`]). Errors and `^` are return values, never Rust unwinding.

mod caches;
mod callback;
mod code;
mod compile_all;
mod dispatch;
mod entry;
mod execute;
mod fault;
mod fiber;
mod function;
mod host;
mod invoke;
#[cfg_attr(not(jit), path = "no_jit.rs")]
mod jit;
mod lookup;
mod meter;
mod module;
mod native;
mod neighbours;
mod poll;
mod realm;
mod sampler;
mod script;
mod signals;
mod slots;
mod stack;
mod unwind;
mod versions;

use std::any::{Any, TypeId};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use hashbrown::HashMap;

use self::caches::Caches;
use self::callback::Callbacks;
pub use self::callback::Departure;
use self::dispatch::Regs;
use self::fault::Pending;
pub use self::fault::{Limit, Note, Outcome, Problem, Purpose, Raised, describe};
use self::fiber::Yielding;
pub use self::fiber::{Exit, Fiber, Pause, Resume};
pub use self::function::FunctionRef;
use self::host::Hosted;
pub use self::host::{Class, Field};
use self::jit::Jit;
#[cfg(jit)]
pub use self::jit::{PlainField, Scalar};
use self::lookup::Lookups;
use self::meter::Meter;
pub use self::module::ModuleRef;
pub use self::native::{Args, Effects, Intrinsic, Native};
use self::neighbours::Address;
pub use self::neighbours::Neighbourhood;
pub use self::poll::Stress;
pub use self::realm::{Realm, RealmBuilder, Standard};
use self::sampler::Sampler;
pub use self::sampler::{Recorder, Samples};
pub use self::script::{Replacements, Script, ScriptFunction};
use self::signals::Antenna;
pub use self::signals::{Signal, Signals};
use self::stack::Stack;
pub use self::unwind::{Escape, Trace as StackTrace, TraceEntry};
pub use self::versions::{Binding, Pinning};
use crate::heap::{Budget, Closure, Gc, Heap, Object, Trace, Value};

/// What bounds a [`Vm`].
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub memory: usize,
    pub call_depth: usize,
    /// These two are for each turn: see `meter`.
    pub fuel: Option<u64>,
    pub time: Option<Duration>,
    pub jit: JitOptions,
}

/// Whether and how hot code is compiled.
#[derive(Clone, Copy, Debug, Default)]
pub struct JitOptions {
    pub is_on: bool,
    pub stress: Option<JitStress>,
    /// Says on standard error what is compiled, and why it is left.
    pub is_logged: bool,
    /// Tells `perf` the names of what is compiled.
    pub is_mapped: bool,
}

/// Ways to run machine code at every chance, for finding the compiler's faults.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JitStress {
    /// Compiles, on the script's own thread, whatever has run a few times.
    Eager,
    /// That, and the code leaves to the interpreter at random.
    Exits,
}

impl Limits {
    /// Whether turns have a budget.
    pub fn are_metered(self) -> bool {
        self.fuel.is_some() || self.time.is_some()
    }

    fn calls(self) -> isize {
        self.call_depth.try_into().unwrap_or(isize::MAX)
    }
}

/// State that a higher layer keeps in the machine, where its natives can reach it. It is a root.
trait Extension: Any + Trace {}

impl<T: Any + Trace> Extension for T {}

/// One heap, and the script that runs in it.
#[repr(C)]
pub struct Vm {
    /// The running frame. Handlers keep it in a machine register, and store it here before they leave.
    regs: Regs,
    /// The address past the stack's last slot.
    stack_end: usize,
    /// Below zero only between pushing a frame and the poll that refuses it.
    calls_left: isize,
    /// Handed from a send to the `EnterMethod` that comes next.
    method_home: Option<Gc<Object>>,
    pub realm: &'static Realm,
    /// A number that no other machine of this process has had, and never zero. Handles carry it.
    pub id: u64,
    next_home: u64,
    pub heap: Heap,
    stack: Stack,
    /// The window of the native that has just suspended.
    suspended_window: Option<usize>,
    yielding: Yielding,
    antenna: Antenna,
    /// Why the last [`Raised`] was made.
    pending: Pending,
    /// What is on its way out of the current entry.
    escape: Option<Escape>,
    /// Whether `escape` has arrived. A cleanup can still replace one that has not.
    has_escaped: bool,
    lookups: Lookups,
    caches: Caches,
    hosted: Hosted,
    callbacks: Callbacks,
    jit: Jit,
    sampler: Option<Sampler>,
    /// The Closures of the engine's own scripts, by the address of their description.
    script_functions: HashMap<usize, Gc<Closure>>,
    scripts: HashMap<usize, ModuleRef>,
    extensions: Vec<(TypeId, Box<dyn Extension>)>,
    limits: Limits,
    meter: Meter,
    /// Once it shares its budget.
    address: Option<Address>,
    pub stress: Option<Stress>,
}

// SAFETY: every pointer in a `Vm` leads to its own heap and stack, which move with it, or to the realm, which is never
// written. Whatever the higher layers store in it is `Send`, apart from such pointers.
unsafe impl Send for Vm {}

impl Vm {
    pub fn new(realm: &'static Realm, limits: Limits, budget: Arc<Budget>) -> Vm {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        // A shared library has a counter of its own, and the engines that it makes must not pass for its host's.
        let first = ((&raw const NEXT_ID).addr() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 1;
        let id = first + NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let mut heap = Heap::new(realm.names, budget, id);
        let stack = Stack::new(&mut heap);
        Vm {
            regs: stack.regs(0),
            stack_end: stack.end(),
            calls_left: limits.calls(),
            method_home: None,
            realm,
            id,
            next_home: 0,
            heap,
            stack,
            suspended_window: None,
            yielding: Yielding::Forbidden,
            antenna: Antenna::default(),
            pending: Pending::default(),
            escape: None,
            has_escaped: false,
            lookups: Lookups::default(),
            caches: Caches::default(),
            hosted: Hosted::default(),
            callbacks: Callbacks::default(),
            jit: Jit::default(),
            sampler: None,
            script_functions: HashMap::new(),
            scripts: HashMap::new(),
            extensions: Vec::new(),
            limits,
            meter: Meter::default(),
            address: None,
            stress: None,
        }
    }

    pub fn limits(&self) -> Limits {
        self.limits
    }

    /// The machine's one `T`, made on first use. It must be `Send`, apart from pointers into this heap.
    #[inline(always)]
    pub fn extension<T: Trace + Default>(&mut self) -> &mut T {
        if self.extensions.first().is_none_or(|(id, _)| *id != TypeId::of::<T>()) {
            self.bring_to_front(TypeId::of::<T>(), || Box::new(T::default()));
        }
        // SAFETY: it is stored beside the id of its type.
        unsafe { &mut *std::ptr::from_mut(&mut *self.extensions[0].1).cast::<T>() }
    }

    /// Whichever is in use is found first.
    #[inline(never)]
    fn bring_to_front(&mut self, wanted: TypeId, make: fn() -> Box<dyn Extension>) {
        let position = self.extensions.iter().position(|(id, _)| *id == wanted).unwrap_or_else(|| {
            self.extensions.push((wanted, make()));
            self.extensions.len() - 1
        });
        self.extensions.swap(0, position);
    }

    /// The machine's one `T`, if anything has made it.
    pub fn existing_extension<T: Trace>(&self) -> Option<&T> {
        self.extensions.iter().find_map(|(_, extension)| (&**extension as &dyn Any).downcast_ref())
    }

    /// Takes a clone of the `T` that `other` has, if it has one. A `T` must hold no heap pointer.
    pub fn inherit<T: Trace + Default + Clone + Send>(&mut self, other: &Vm) {
        if let Some(extension) = other.existing_extension::<T>() {
            *self.extension() = extension.clone();
        }
    }

    /// A fresh, open child of `Object`.
    pub fn plain_object(&mut self, room: usize) -> Gc<Object> {
        self.object_of(Standard::Object, room)
    }

    /// A fresh, open child of a standard prototype.
    pub fn object_of(&mut self, parent: Standard, room: usize) -> Gc<Object> {
        self.heap.object(self.realm.shape(parent), room).as_object().expect("an object was made")
    }

    /// A fresh, open Array.
    pub fn array_of(&mut self, elements: impl ExactSizeIterator<Item = Value>) -> Outcome {
        let buffer = self.heap.buffer_of(elements)?;
        Ok(self.heap.array(self.realm.shape(Standard::Array), buffer))
    }

    /// A String. One ASCII character costs no allocation.
    #[inline]
    pub fn string(&mut self, text: &str) -> Outcome {
        match *text.as_bytes() {
            [byte] => Ok(self.realm.character(byte)),
            _ => Ok(self.heap.string(text)?.value()),
        }
    }
}
