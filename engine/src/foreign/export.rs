//! What the code that `#[protos_module]` writes is built from. None of it is for hosts to name.
//!
//! Each exported function becomes a type, so that its native is one function
//! with the count check, the conversions and the body inlined into it. Errors
//! are matched rather than mapped, because a closure that captures the `Call`
//! forces it out of registers on the path that succeeds too.

use std::any::TypeId;
use std::cell::{Ref, RefCell, RefMut};
use std::fmt::Display;

use super::failure::Operation;
use super::session;
use crate::convert::{self, ConversionError, Converted, FromScript, Incoming, IntoScript};
use crate::heap::Value;
use crate::vm::{Args, Native, Outcome, Raised, Vm};

/// One `impl` block: all or part of one module.
pub struct Block {
    pub(super) provider: TypeId,
    pub(super) scheme: &'static str,
    pub(super) target: &'static str,
    pub(super) members: &'static [Member],
}

inventory::collect!(Block);

impl Block {
    /// The part of the module `scheme:target` that an `impl P` has.
    pub const fn new<P: 'static>(scheme: &'static str, target: &'static str, members: &'static [Member]) -> Block {
        Block { provider: TypeId::of::<P>(), scheme, target, members }
    }
}

/// One slot of a module.
pub struct Member {
    pub(super) name: &'static str,
    /// Makes the slot's value, given the session.
    pub(super) make: fn(&mut Vm, Value) -> Outcome,
}

impl Member {
    /// A Closure that runs `F`.
    pub const fn function<F: Export>() -> Member {
        Member {
            name: F::NAME,
            make: |vm, session| Ok(vm.native_closure(const { &Native::any(F::NAME, run::<F>) }, &[session])),
        }
    }

    /// The value of `C`.
    pub const fn constant<C: Constant>() -> Member {
        Member {
            name: C::NAME,
            make: |vm, _| {
                Operation::AcquireModule.guard(vm, C::NAME, |vm| {
                    convert::to_heap(vm, C::value()).map_err(|error| error.raise(vm, format_args!("`{}`", C::NAME)))
                })
            },
        }
    }
}

/// An exported constant.
pub trait Constant {
    /// Its name in scripts.
    const NAME: &'static str;

    /// Its value.
    fn value() -> impl IntoScript;
}

/// An exported function.
pub trait Export {
    /// Its name in scripts.
    const NAME: &'static str;
    /// The names of the parameters that scripts supply.
    const PARAMETERS: &'static [&'static str];

    /// Converts the arguments, runs the function and converts its result.
    fn run<'a>(call: &mut Call<'a>) -> Outcome<Converted<'a>>;
}

fn run<F: Export>(vm: &mut Vm, args: Args<'_>) -> Outcome {
    if args.len() != F::PARAMETERS.len() {
        return Err(wrong_count(vm, F::NAME, F::PARAMETERS, args.len()));
    }
    Operation::Execute.guard(vm, F::NAME, |vm| {
        F::run(&mut Call { vm, args, name: F::NAME, parameters: F::PARAMETERS }).map(|reply| reply.0)
    })
}

#[cold]
#[inline(never)]
fn wrong_count(vm: &mut Vm, name: &str, parameters: &[&str], given: usize) -> Raised {
    let expected = match parameters.len() {
        0 => "no arguments".into(),
        1 => "1 argument".into(),
        count => format!("{count} arguments"),
    };
    let diagnostic = format!("`{name}({})` takes {expected}, but was given {given}", parameters.join(", "));
    Operation::Execute.fail(vm, None, diagnostic)
}

/// A running call of an exported function.
pub struct Call<'a> {
    vm: &'a mut Vm,
    args: Args<'a>,
    name: &'static str,
    parameters: &'static [&'static str],
}

impl<'a> Call<'a> {
    /// Argument number `index`.
    #[inline(always)]
    pub fn argument<T: FromScript<'a>>(&mut self, index: usize) -> Outcome<T> {
        // SAFETY: `'a` ends with the native, and nothing is collected while a native runs.
        match T::from_script(unsafe { Incoming::new(self.vm, self.args.get(index)) }) {
            Ok(argument) => Ok(argument),
            Err(error) => Err(wrong_argument(self.vm, error, self.name, self.parameters[index])),
        }
    }

    /// The session, for a function that takes `&self`.
    #[inline(always)]
    pub fn session<P: 'static>(&self) -> Ref<'a, P> {
        Ref::map(self.session_state::<P>().borrow(), |state| &**state)
    }

    /// The session, for a function that takes `&mut self`.
    #[inline(always)]
    pub fn session_mut<P: 'static>(&self) -> RefMut<'a, P> {
        RefMut::map(self.session_state::<P>().borrow_mut(), |state| &mut **state)
    }

    #[inline(always)]
    fn session_state<P: 'static>(&self) -> &'a RefCell<Box<P>> {
        // SAFETY: the engine is borrowed for `'a`.
        unsafe { session::state(self.args.capture(0)) }.expect("a function has the session of its own provider")
    }
}

#[cold]
#[inline(never)]
fn wrong_argument(vm: &mut Vm, error: ConversionError, function: &str, parameter: &str) -> Raised {
    error.raise(vm, format_args!("argument `{parameter}` of `{function}`"))
}

/// What an exported function may return.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be returned to a script",
    note = "return a type that implements `IntoScript`, or a `Result` of one whose error implements `Display`"
)]
pub trait IntoReply {
    /// Ends `call`.
    fn reply<'a>(self, call: &mut Call<'a>) -> Outcome<Converted<'a>>;
}

impl<T: IntoScript> IntoReply for T {
    #[inline(always)]
    fn reply<'a>(self, call: &mut Call<'a>) -> Outcome<Converted<'a>> {
        match convert::to_heap(call.vm, self) {
            Ok(result) => Ok(Converted::new(result)),
            Err(error) => Err(wrong_result(call.vm, error, call.name)),
        }
    }
}

#[cold]
#[inline(never)]
fn wrong_result(vm: &mut Vm, error: ConversionError, function: &str) -> Raised {
    error.raise(vm, format_args!("the result of `{function}`"))
}

impl<T: IntoScript, E: Display> IntoReply for Result<T, E> {
    #[inline(always)]
    fn reply<'a>(self, call: &mut Call<'a>) -> Outcome<Converted<'a>> {
        match self {
            Ok(result) => result.reply(call),
            Err(error) => Err(returned_error(call.vm, error, call.name)),
        }
    }
}

#[cold]
#[inline(never)]
fn returned_error(vm: &mut Vm, error: impl Display, function: &str) -> Raised {
    let message = error.to_string();
    Operation::Execute.fail(vm, Some(&message), format!("`{function}` failed: {message}"))
}
