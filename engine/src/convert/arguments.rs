//! The arguments of a call into a script. They are converted straight into the callee's frame.
//!
//! Only an argument may be a loan, such as `&mut body`, because only there does the engine hold the Rust reference for
//! as long as the script can use it. A host's own conversions are not trusted with that, hence the hidden methods.

use super::machine::Machine;
use super::{ConversionError, IntoScript, Outgoing, ToScript, for_each_tuple};
use crate::Result;
use crate::diagnostics::Error;
use crate::heap;

/// The arguments of a call: a tuple of up to twelve, or an array, slice or `Vec` of one type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a list of arguments",
    note = "arguments are a tuple: `()`, `(a,)` with its comma, `(a, b)`"
)]
pub trait IntoArgs: Sized {
    #[doc(hidden)]
    const LENDS: bool = false;

    /// Pushes each argument in order.
    fn push_to(self, arguments: &mut Arguments<'_>) -> Result<()>;

    /// # Safety
    /// As for [`IntoScript::lend`].
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn lend_to(self, arguments: &mut Arguments<'_>) -> Result<()> {
        self.push_to(arguments)
    }
}

/// The frame of a call that is about to start.
pub struct Arguments<'s> {
    machine: &'s mut dyn Machine,
    count: usize,
}

impl Arguments<'_> {
    /// Adds one argument.
    #[inline(always)]
    pub fn push(&mut self, argument: impl IntoScript) -> Result<()> {
        let value = super::to_heap(self.machine, argument);
        self.push_converted(value)
    }

    /// # Safety
    /// As for [`IntoScript::lend`].
    #[inline(always)]
    unsafe fn lend(&mut self, argument: impl IntoScript) -> Result<()> {
        // SAFETY: the caller's promise.
        let value = unsafe { argument.lend(&mut Outgoing::new(self.machine)) }.map(|converted| converted.0);
        self.push_converted(value)
    }

    #[inline(always)]
    fn push_converted(&mut self, value: Result<heap::Value, ConversionError>) -> Result<()> {
        let index = self.count;
        self.machine
            .pass(index, value.map_err(|error| bad_argument(error, index))?)
            .map_err(|error| bad_argument(error, index))?;
        self.count = index + 1;
        Ok(())
    }
}

#[cold]
#[inline(never)]
fn bad_argument(error: ConversionError, index: usize) -> Error {
    error.report(format_args!("argument {}", index + 1))
}

/// Sets the arguments of a call that may outlast them, and answers how many there are.
#[inline(always)]
pub fn pass(machine: &mut dyn Machine, args: impl IntoArgs) -> Result<usize> {
    let mut arguments = Arguments { machine, count: 0 };
    args.push_to(&mut arguments)?;
    Ok(arguments.count)
}

/// Sets the arguments, and has `run` make the call with their count. The loans end with it, even if it panics.
#[inline(always)]
pub fn with_arguments<C: ?Sized, A: IntoArgs, R>(
    caller: &mut C,
    machine: fn(&mut C) -> &mut dyn Machine,
    args: A,
    run: impl FnOnce(&mut C, usize) -> Result<R>,
) -> Result<R> {
    struct Loans<'c, C: ?Sized> {
        caller: &'c mut C,
        machine: fn(&mut C) -> &mut dyn Machine,
        earlier: usize,
    }

    impl<C: ?Sized> Drop for Loans<'_, C> {
        #[inline(always)]
        fn drop(&mut self) {
            (self.machine)(self.caller).end_loans(self.earlier);
        }
    }

    if !A::LENDS {
        let count = pass(machine(caller), args)?;
        return run(caller, count);
    }
    let loans = Loans { earlier: machine(caller).loan_count(), caller, machine };
    let mut arguments = Arguments { machine: machine(loans.caller), count: 0 };
    // SAFETY: whatever `args` borrows outlives this function, at the end of which the loans are ended.
    unsafe { args.lend_to(&mut arguments) }?;
    let count = arguments.count;
    run(loans.caller, count)
}

impl IntoArgs for () {
    #[inline(always)]
    fn push_to(self, _: &mut Arguments<'_>) -> Result<()> {
        Ok(())
    }
}

macro_rules! tuple_as_arguments {
    ($($type:ident $index:tt)*) => {
        impl<$($type: IntoScript),*> IntoArgs for ($($type,)*) {
            const LENDS: bool = $($type::LENDS)||*;

            #[inline(always)]
            fn push_to(self, arguments: &mut Arguments<'_>) -> Result<()> {
                $(arguments.push(self.$index)?;)*
                Ok(())
            }

            #[inline(always)]
            unsafe fn lend_to(self, arguments: &mut Arguments<'_>) -> Result<()> {
                // SAFETY: the caller's promise covers each field.
                $(unsafe { arguments.lend(self.$index) }?;)*
                Ok(())
            }
        }
    };
}

for_each_tuple!(tuple_as_arguments);

macro_rules! sequence_as_arguments {
    ($([$($generics:tt)*] $type:ty,)*) => {$(
        impl<$($generics)*> IntoArgs for $type {
            const LENDS: bool = <Self as IntoIterator>::Item::LENDS;

            #[inline]
            fn push_to(self, arguments: &mut Arguments<'_>) -> Result<()> {
                self.into_iter().try_for_each(|argument| arguments.push(argument))
            }

            #[inline]
            unsafe fn lend_to(self, arguments: &mut Arguments<'_>) -> Result<()> {
                // SAFETY: the caller's promise covers each element.
                self.into_iter().try_for_each(|argument| unsafe { arguments.lend(argument) })
            }
        }
    )*};
}

sequence_as_arguments! {
    [T: IntoScript] Vec<T>,
    [T: IntoScript, const N: usize] [T; N],
    [T: ToScript] &Vec<T>,
    [T: ToScript, const N: usize] &[T; N],
    [T: ToScript] &[T],
}
