//! A script's callable, in a provider's hands.
//!
//! A [`Callback`] is only a number, so a foreign runtime can wrap it as one of its own functions, and it keeps nothing
//! alive. It reaches the machine through the thread's gate, which is open only while the provider's own code is running
//! in an operation whose stack is parked. Whoever passes through the gate closes it behind them.

use std::any::Any;
use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;
use std::ptr::NonNull;
use std::rc::Rc;

use super::contract::{Argument, Fault, Outcome, Provider};
use super::reference::Live;
use super::session::Open;
use crate::diagnostics::{Error, ErrorKind};
use crate::foreign::context::{Caller, Thrown};
use crate::heap::{Trace, Value};
use crate::vm::Vm;

thread_local! {
    static GATE: Cell<Option<NonNull<Vm>>> = const { Cell::new(None) };
}

/// What the gate led to before. Dropping it puts that back.
struct Gate(Option<NonNull<Vm>>);

impl Drop for Gate {
    fn drop(&mut self) {
        GATE.set(self.0);
    }
}

/// Lets `run` call this machine's callbacks. It must be inside `Vm::with_callbacks`.
pub(super) fn with_open_gate<T>(vm: &mut Vm, run: impl FnOnce() -> T) -> T {
    let _gate = Gate(GATE.replace(Some(NonNull::from(vm))));
    run()
}

/// The callbacks of the running operations, oldest first.
#[derive(Default)]
struct Handed {
    entries: Vec<Entry>,
    last_serial: u64,
}

struct Entry {
    serial: u64,
    function: Value,
    session: Rc<dyn Live>,
}

/// Each function is an argument of a running native, which keeps it alive.
impl Trace for Handed {}

/// Ends the newest `count` callbacks.
pub(super) fn expire(vm: &mut Vm, count: usize) {
    let entries = &mut vm.extension::<Handed>().entries;
    entries.truncate(entries.len() - count);
}

/// A script's callable, which provider `P` may call until the operation that it was handed to ends.
pub struct Callback<P> {
    engine: u64,
    serial: u64,
    provider: PhantomData<fn() -> P>,
}

impl<P: Provider> Callback<P> {
    /// `function` must be an argument of the running native, which must [`expire`] the callback.
    pub(super) fn new(vm: &mut Vm, function: Value, session: Rc<Open<P>>) -> Callback<P> {
        let (engine, handed) = (vm.id, vm.extension::<Handed>());
        handed.last_serial += 1;
        handed.entries.push(Entry { serial: handed.last_serial, function, session });
        Callback { engine, serial: handed.last_serial, provider: PhantomData }
    }

    fn entry(self, vm: &mut Vm) -> Option<&Entry> {
        let entries = &(vm.id == self.engine).then(|| vm.extension::<Handed>())?.entries;
        entries.binary_search_by_key(&self.serial, |entry| entry.serial).ok().map(|index| &entries[index])
    }

    /// What it stands for, until it expires.
    pub(super) fn function(self, vm: &mut Vm) -> Option<Value> {
        self.entry(vm).map(|entry| entry.function)
    }

    /// Calls it, in the task that started the operation, and gives its answer to `read`. It cannot wait for a Future.
    ///
    /// # Errors
    /// Always a [`Fault::Callback`]: if an Error or a `^` leaves it, or if its answer cannot cross or is not accepted.
    /// A call that is late, or is made on another thread, is refused before any script runs.
    pub fn call<R>(
        self,
        arguments: impl IntoIterator<Item = P::Handle>,
        read: impl FnOnce(Argument<'_, P>) -> R,
    ) -> Outcome<P, R> {
        let refusal = || {
            let reason = "a callback can be called only during the operation that it was handed to, on that thread";
            Fault::Callback(Error::new(ErrorKind::Usage, reason))
        };
        let gate = Gate(GATE.take());
        // SAFETY: `with_open_gate` is running on this thread and has given up its borrow. The gate stays closed for as
        // long as this one lasts, so it is the only one.
        let vm = unsafe { gate.0.ok_or_else(refusal)?.as_mut() };
        let entry = self.entry(vm).ok_or_else(refusal)?;
        let session = (entry.session.clone() as Rc<dyn Any>).downcast::<Open<P>>().expect("it is a session of `P`");
        let function = entry.function;
        let answer = run(vm, &session, function, arguments).map_err(Fault::Callback)?;
        session.read_answer(answer, read).map_err(Fault::Callback)
    }
}

fn run<P: Provider>(
    vm: &mut Vm,
    session: &Rc<Open<P>>,
    function: Value,
    arguments: impl IntoIterator<Item = P::Handle>,
) -> crate::Result<Value> {
    vm.prepare()?;
    let mut count = 0;
    for handle in arguments {
        let passed = session.admit(vm, handle).and_then(|value| vm.set_argument(count, value));
        passed.map_err(|raised| Thrown::error(vm, raised))?;
        count += 1;
    }
    vm.invoke_script(function, None, count)
}

impl<P> Clone for Callback<P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P> Copy for Callback<P> {}

impl<P> fmt::Debug for Callback<P> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Callback")
    }
}
