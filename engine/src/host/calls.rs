//! Calls from the host. Arguments are converted straight into the callee's frame.

use super::Engine;
use crate::Result;
use crate::convert::{self, FromScript, IntoArgs, SlotName, Value};
use crate::heap;
use crate::vm::{Outcome, Vm};

impl Engine {
    /// Runs `function(args...)`, and reads the result as an `R`. `call::<()>` discards it.
    ///
    /// `args` is a tuple, such as `()`, `(1,)` or `("a", 2.5)`, or a slice or `Vec` of one type. An argument such as
    /// `&mut body`, of a [`HostType`](crate::HostType), is lent to the script until the call returns.
    #[inline(always)]
    pub fn call<'a, R: FromScript<'a>>(&'a mut self, function: impl AsRef<Value>, args: impl IntoArgs) -> Result<R> {
        self.prepare_entry()?;
        let function = self.open(function, "the function")?;
        self.enter_with(
            args,
            #[inline(always)]
            |vm, count| vm.call(function, count),
        )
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
        self.enter_with(args, |vm, count| vm.send(receiver, selector, count))
    }

    /// `run` is given the count of the arguments.
    #[inline(always)]
    fn enter_with<'a, R: FromScript<'a>>(
        &'a mut self,
        args: impl IntoArgs,
        run: impl FnOnce(&mut Vm, usize) -> Outcome,
    ) -> Result<R> {
        let result = convert::with_arguments(
            self,
            |engine| &mut *engine.vm,
            args,
            #[inline(always)]
            |engine, count| {
                engine.enter(
                    #[inline(always)]
                    |vm| run(vm, count),
                )
            },
        )?;
        self.receive(result, "the result")
    }
}
