//! Calls from the host. Arguments are converted straight into the callee's frame.

use super::Engine;
use crate::Result;
use crate::convert::{self, ConversionError, FromScript, IntoScript, SlotName, ToScript, Value, for_each_tuple};
use crate::diagnostics::Error;
use crate::heap::{self, OutOfMemory};
use crate::vm::Vm;

impl Engine {
    /// Runs `function(args...)`, and reads the result as an `R`. `call::<()>` discards it.
    ///
    /// `args` is a tuple, such as `()`, `(1,)` or `("a", 2.5)`, or a slice or `Vec` of one type.
    #[inline(always)]
    pub fn call<'a, R: FromScript<'a>>(&'a mut self, function: impl AsRef<Value>, args: impl IntoArgs) -> Result<R> {
        self.prepare_entry()?;
        let function = self.open(function, "the function")?;
        let count = self.pass(args)?;
        let result = self.enter(
            #[inline(always)]
            |vm| vm.call(function, count),
        )?;
        self.receive(result, "the result")
    }

    /// Runs `receiver.selector(args...)`. If there is no such method, that error does not stop the engine.
    #[inline]
    pub fn send<'a, R: FromScript<'a>>(
        &'a mut self,
        receiver: impl AsRef<Value>,
        selector: impl SlotName,
        args: impl IntoArgs,
    ) -> Result<R> {
        self.prepare_entry()?;
        let selector = self.name(selector)?;
        self.send_prepared(receiver, selector, args)
    }

    /// Makes an instance of `prototype`, as the script `Prototype(args...)` does: its `init` gets the arguments.
    pub fn construct<'a, R: FromScript<'a>>(
        &'a mut self,
        prototype: impl AsRef<Value>,
        args: impl IntoArgs,
    ) -> Result<R> {
        self.prepare_entry()?;
        self.send_prepared(prototype, self.vm.realm.selectors.construct, args)
    }

    #[inline(always)]
    fn send_prepared<'a, R: FromScript<'a>>(
        &'a mut self,
        receiver: impl AsRef<Value>,
        selector: heap::Name,
        args: impl IntoArgs,
    ) -> Result<R> {
        let receiver = self.open(receiver, "the receiver")?;
        let count = self.pass(args)?;
        let result = self.enter(|vm| vm.send(receiver, selector, count))?;
        self.receive(result, "the result")
    }

    /// Answers how many arguments there are.
    #[inline(always)]
    pub(super) fn pass(&mut self, args: impl IntoArgs) -> Result<usize> {
        let mut arguments = Arguments { vm: &mut self.vm, count: 0 };
        args.push_to(&mut arguments)?;
        Ok(arguments.count)
    }
}

/// The arguments of a call: a tuple of up to twelve, or an array, slice or `Vec` of one type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a list of arguments",
    note = "arguments are a tuple: `()`, `(a,)` with its comma, `(a, b)`"
)]
pub trait IntoArgs {
    /// Pushes each argument in order.
    fn push_to(self, arguments: &mut Arguments<'_>) -> Result<()>;
}

/// The frame of a call that is about to start.
pub struct Arguments<'s> {
    vm: &'s mut Vm,
    count: usize,
}

impl Arguments<'_> {
    /// Adds one argument.
    #[inline(always)]
    pub fn push(&mut self, argument: impl IntoScript) -> Result<()> {
        let index = self.count;
        let value = convert::to_heap(self.vm, argument).map_err(|error| bad_argument(error, index))?;
        self.vm.set_argument(index, value).map_err(|_| bad_argument(OutOfMemory.into(), index))?;
        self.count = index + 1;
        Ok(())
    }

    #[inline]
    fn extend(&mut self, arguments: impl IntoIterator<Item = impl IntoScript>) -> Result<()> {
        arguments.into_iter().try_for_each(|argument| self.push(argument))
    }
}

#[cold]
#[inline(never)]
fn bad_argument(error: ConversionError, index: usize) -> Error {
    error.report(format_args!("argument {}", index + 1))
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
            #[inline(always)]
            fn push_to(self, arguments: &mut Arguments<'_>) -> Result<()> {
                $(arguments.push(self.$index)?;)*
                Ok(())
            }
        }
    };
}

for_each_tuple!(tuple_as_arguments);

macro_rules! sequence_as_arguments {
    ($([$($generics:tt)*] $type:ty,)*) => {$(
        impl<$($generics)*> IntoArgs for $type {
            #[inline]
            fn push_to(self, arguments: &mut Arguments<'_>) -> Result<()> {
                arguments.extend(self)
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
