//! From an exported function to what the machine calls.
//!
//! Each one becomes a type, so that its native is one function with the count check, the conversions and the body
//! inlined into it. A second wrapper, for the C ABI, is used if it is built into a shared library.

use std::ffi::c_void;
use std::ptr;

use super::call::{Call, Reply};
use super::context::Caller;
use super::failure::{Failure, Operation, guard};
use super::interop::Callable;
use super::session::Session;
use super::shared::{self, Entry};
use super::signature::{Role, Signature};
use super::types::{HostType, TypeDefinition};
use crate::heap::{Slot, Value};
use crate::vm::{Args, Effects, Intrinsic, Native, Outcome, Raised, Vm};

/// An exported function, constant or accessor.
pub trait Export {
    /// What it takes and answers.
    const SIGNATURE: &'static Signature<'static>;
    /// What machine code may do instead of calling it.
    const INTRINSIC: Option<Intrinsic> = None;

    /// Converts the arguments, runs the function and converts its result.
    fn run<'a>(call: &mut Call<'a>) -> Reply<'a>;
}

/// Runs a routine with a receiver and arguments that are in no window.
pub(super) type Direct = fn(&mut Vm, &'static Routine, Value, &[Slot]) -> Result<Value, Failure>;

#[derive(Clone, Copy)]
pub(super) enum Way {
    Native(&'static Native),
    /// For constants and accessors, which never call back.
    Direct(Direct),
}

/// An [`Export`] with its type forgotten, or a function of a library that was loaded.
#[derive(Clone, Copy)]
pub struct Routine {
    pub(super) signature: &'static Signature<'static>,
    /// The signature's.
    pub(super) counts: (usize, usize),
    pub(super) way: Way,
    pub(super) entry: Entry,
}

impl Routine {
    pub(super) const fn direct<F: Export>() -> Routine {
        Routine::new::<F>(Way::Direct(run_direct::<F>))
    }

    const fn new<F: Export>(way: Way) -> Routine {
        Routine { signature: F::SIGNATURE, counts: F::SIGNATURE.counts(), way, entry: shared::entry::<F> }
    }

    /// The native of a function with this signature.
    pub(super) const fn native(
        signature: &Signature<'static>,
        run: impl Fn(&mut Vm, Args<'_>) -> Outcome + Copy,
    ) -> Native {
        let effects = if signature.calls_back { Effects::Any } else { Effects::Host };
        Native::any(signature.name, run).labelled(signature.labels).seeing_omissions().changing(effects)
    }

    /// Runs a constant or an accessor.
    #[inline(always)]
    pub(super) fn run(&'static self, vm: &mut Vm, operation: Operation, this: Value, args: &[Slot]) -> Outcome {
        let Way::Direct(run) = self.way else { unreachable!("a function is called through its Closure") };
        run(vm, self, this, args).or_else(|failure| operation.conclude(vm, self.signature.name, failure, None))
    }

    /// A Closure that runs a function, or the value of a constant.
    pub(super) fn instantiate(&'static self, vm: &mut Vm, session: Value) -> Outcome {
        let routine = Value::word(0, ptr::from_ref(self).expose_provenance() as u64);
        let kind = if self.signature.role == Role::Constructor { Callable::Constructor } else { Callable::Function };
        match self.way {
            Way::Native(native) => Ok(vm.native_closure(native, &[session, routine, kind.mark()])),
            Way::Direct(_) => self.run(vm, Operation::AcquireModule, Value::NULL, &[]),
        }
    }

    /// # Safety
    /// The running native must be a routine's.
    #[inline(always)]
    pub(super) unsafe fn running(args: Args<'_>) -> &'static Routine {
        // SAFETY: only `instantiate` makes the Closures of those, and it captured a `&'static Routine`.
        unsafe { &*ptr::with_exposed_provenance(args.capture(1).bits() as usize) }
    }
}

/// One slot of a module, of a type, or of a type's prototype.
#[derive(Clone, Copy)]
pub struct Member(pub(super) Content);

#[derive(Clone, Copy)]
pub(super) enum Content {
    Routine(Routine),
    /// A function, because a constant cannot hold a reference to every static.
    LinkedType(fn() -> &'static TypeDefinition),
    LoadedType(&'static TypeDefinition),
}

impl Member {
    /// A Closure that runs `F`.
    pub const fn function<F: Export>() -> Member {
        let way = Way::Native(
            const { &Native { intrinsic: F::INTRINSIC, ..Routine::native(F::SIGNATURE, run_native::<F>) } },
        );
        Member(Content::Routine(Routine::new::<F>(way)))
    }

    /// What `F` answers.
    pub const fn constant<F: Export>() -> Member {
        Member(Content::Routine(Routine::direct::<F>()))
    }

    /// The constructor, constants and plain functions of `T`.
    pub const fn host_type<T: HostType>() -> Member {
        Member(Content::LinkedType(T::definition))
    }

    pub(super) fn routine(&self) -> Result<&Routine, &'static TypeDefinition> {
        match &self.0 {
            Content::Routine(routine) => Ok(routine),
            Content::LinkedType(definition) => Err(definition()),
            Content::LoadedType(definition) => Err(definition),
        }
    }

    pub(super) fn name(&self) -> &'static str {
        self.routine().map_or_else(|definition| definition.storage.name, |routine| routine.signature.name)
    }

    pub(super) fn instantiate(&'static self, vm: &mut Vm, session: Value) -> Outcome {
        match self.routine() {
            Ok(routine) => routine.instantiate(vm, session),
            Err(definition) => definition.instantiate(vm),
        }
    }
}

/// Never unwinds. A guard's body may not be inlined, so the `Call` is made inside it, or its engine's type and its
/// signature would be unknown there, and every conversion a virtual call.
#[inline(always)]
pub(super) fn perform<F: Export>(
    caller: &mut impl Caller,
    this: Value,
    args: &[Slot],
    session: *const c_void,
) -> Result<Value, Failure> {
    guard(
        #[inline(always)]
        move || F::run(&mut Call { caller, signature: F::SIGNATURE, this, args, session }).map(|reply| reply.0),
    )
}

fn run_direct<F: Export>(vm: &mut Vm, _: &Routine, this: Value, args: &[Slot]) -> Result<Value, Failure> {
    const { assert!(!F::SIGNATURE.uses_session && !F::SIGNATURE.calls_back) };
    perform::<F>(vm, this, args, ptr::null())
}

#[inline(always)]
fn run_native<F: Export>(vm: &mut Vm, args: Args<'_>) -> Outcome {
    enter(
        vm,
        F::SIGNATURE,
        const { F::SIGNATURE.counts() },
        args,
        #[inline(always)]
        |vm, session| perform::<F>(vm, args.this(), args.slots(), session),
    )
}

/// All that a provider's native does around `run`, which is given the session's state, and must not unwind.
#[inline(always)]
pub(super) fn enter(
    vm: &mut Vm,
    signature: &Signature<'_>,
    counts: (usize, usize),
    args: Args<'_>,
    run: impl FnOnce(&mut Vm, *mut c_void) -> Result<Value, Failure>,
) -> Outcome {
    if !signature.accepts(counts, args.slots()) {
        return Err(wrong_count(vm, signature, args));
    }
    let mut session = ptr::null_mut();
    if signature.uses_session {
        let Some(state) = Session::state(args.capture(0)) else { return Err(closed(vm, signature)) };
        session = state;
    }
    let (outcome, callbacks) = match signature.calls_back {
        true => {
            if vm.callbacks_need_frames(args) {
                vm.demand_frames(args)?;
            }
            vm.with_callbacks(args, |vm| (run(vm, session), vm.operation()))?
        }
        false => (run(vm, session), None),
    };
    match outcome {
        Ok(value) => Ok(value),
        Err(failure) => Operation::Execute.conclude(vm, signature.name, failure, callbacks),
    }
}

#[cold]
#[inline(never)]
fn wrong_count(vm: &mut Vm, signature: &Signature<'_>, args: Args<'_>) -> Raised {
    Operation::Execute.fail(vm, None, signature.refusal(args.slots()))
}

#[cold]
#[inline(never)]
fn closed(vm: &mut Vm, signature: &Signature<'_>) -> Raised {
    vm.fail(format!("cannot call `{}`: its provider's session is closed", signature.name))
}
