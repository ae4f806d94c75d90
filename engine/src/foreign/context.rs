//! Calling back into scripts from a provider's function.

use std::fmt;
use std::sync::Arc;

use super::futures::{self, Work};
use crate::Result;
use crate::convert::machine::Machine;
use crate::convert::{self, FromScript, Incoming, IntoArgs, IntoScript, SlotName, Value, name_of};
use crate::diagnostics::{Error, ErrorKind};
use crate::heap::{self, Gc, Keep, Sequence};
use crate::vm::{Departure, Outcome, Raised, Vm};

/// What a provider's function needs of an engine, beyond conversions.
pub(super) trait Caller: Machine {
    /// The engine, if it is in this program, and not across the C ABI.
    fn as_linked(&mut self) -> Option<&mut Vm>;

    /// The first step of each operation of a [`Context`], and a safepoint.
    fn prepare(&mut self) -> Result<()>;

    /// Spends fuel, and looks at the limits.
    fn charge_fuel(&mut self, units: u64) -> Result<()>;

    /// Calls `callee`, or sends it `selector`, with the first `count` arguments that were passed.
    fn invoke_script(
        &mut self,
        callee: heap::Value,
        selector: Option<heap::Value>,
        count: usize,
    ) -> Result<heap::Value>;

    fn read_slot(&mut self, object: heap::Value, name: heap::Value) -> Result<heap::Value>;

    fn write_slot(&mut self, object: heap::Value, name: heap::Value, value: heap::Value) -> Result<()>;

    /// A Future of what the function `name` will answer.
    fn spawn(&mut self, name: &'static str, work: Work) -> heap::Value;
}

/// The engine, as a provider's function sees it. Take `cx: &mut Context` as a parameter, which scripts do not supply.
///
/// A callback runs in the task that called the function, and cannot wait for a Future. If the function returns a
/// callback's error unchanged, the script's Error or `^` goes on as itself.
pub struct Context<'c> {
    caller: &'c mut dyn Caller,
}

impl<'c> Context<'c> {
    #[inline(always)]
    pub(super) fn new(caller: &'c mut dyn Caller) -> Context<'c> {
        Context { caller }
    }

    /// Pays `units` of fuel for work that the function is about to do, and has the engine look at its limits. A slow
    /// function should call it as it goes, and return its error, which ends the entry or task.
    pub fn charge(&mut self, units: u64) -> Result<()> {
        self.caller.charge_fuel(units)
    }

    /// As [`Engine::call`](crate::Engine::call).
    #[inline]
    pub fn call<'a, R: FromScript<'a>>(&'a mut self, function: impl AsRef<Value>, args: impl IntoArgs) -> Result<R> {
        let function = self.start(function, "the function")?;
        self.invoke(function, None, args)
    }

    /// As [`Engine::send`](crate::Engine::send).
    #[inline]
    pub fn send<'a, R: FromScript<'a>>(
        &'a mut self,
        receiver: impl AsRef<Value>,
        selector: impl SlotName,
        args: impl IntoArgs,
    ) -> Result<R> {
        let (receiver, selector) = (self.start(receiver, "the receiver")?, self.name(selector)?);
        self.invoke(receiver, Some(selector), args)
    }

    /// As [`Engine::get`](crate::Engine::get).
    pub fn get<'a, T: FromScript<'a>>(&'a mut self, object: impl AsRef<Value>, name: impl SlotName) -> Result<T> {
        let (object, name) = (self.start(object, "the object")?, self.name(name)?);
        let value = self.caller.read_slot(object, name)?;
        self.receive(value, "the slot")
    }

    /// As [`Engine::set`](crate::Engine::set).
    pub fn set(&mut self, object: impl AsRef<Value>, name: impl SlotName, value: impl IntoScript) -> Result<()> {
        let (object, name) = (self.start(object, "the object")?, self.name(name)?);
        let value = convert::to_heap(self.caller, value).map_err(|error| error.report("the value"))?;
        self.caller.write_slot(object, name, value)
    }

    /// As [`Engine::convert`](crate::Engine::convert).
    pub fn convert<'a, T: FromScript<'a>>(&'a mut self, value: impl AsRef<Value>) -> Result<T> {
        let value = self.start(value, "the value")?;
        self.receive(value, "the value")
    }

    /// As [`Engine::new_value`](crate::Engine::new_value).
    pub fn new_value(&mut self, value: impl IntoScript) -> Result<Value> {
        self.caller.prepare()?;
        let value = convert::to_heap(self.caller, value).map_err(|error| error.report("the value"))?;
        Ok(Value::new(self.caller, value))
    }

    /// Rearranges an Array or a List in place, as `atPut` would: place `i` gets the element that was at `order[i]`.
    pub fn reorder(&mut self, sequence: impl AsRef<Value>, order: &[usize]) -> Result<()> {
        let value = self.start(&sequence, "the sequence")?;
        let size = self.caller.elements(value).map(|elements| elements.len());
        if size != Some(order.len()) || order.iter().any(|&from| from >= order.len()) {
            return Err(Error::new(
                ErrorKind::Usage,
                "`reorder` needs an Array or a List, and an index for each place",
            ));
        }
        if let Some(vm) = self.caller.as_linked()
            && let Some(plain) = value.as_sequence().filter(|plain| plain.object.is_pristine_and_open())
        {
            return reorder_plain(vm, plain, order).map_err(|raised| Thrown::error(vm, raised));
        }
        let elements: Vec<Value> = self.convert(&sequence)?;
        (0usize..)
            .zip(order)
            .try_for_each(|(place, &from)| self.send::<()>(&sequence, "atPut", (place, &elements[from])))
    }

    /// As [`Engine::lend`](crate::Engine::lend). It lets callbacks use a `#[lent]` value that this function holds.
    pub fn lend<T: 'static, R>(&mut self, value: &mut T, run: impl FnOnce(&mut Self) -> R) -> R {
        super::lend(self.caller.id(), value, || run(self))
    }

    #[inline(always)]
    fn start(&mut self, handle: impl AsRef<Value>, subject: &str) -> Result<heap::Value> {
        self.caller.prepare()?;
        handle.as_ref().open(self.caller).map_err(|error| error.report(subject))
    }

    #[inline(always)]
    fn name(&mut self, name: impl SlotName) -> Result<heap::Value> {
        name.spelling().resolve(self.caller).map_err(|error| error.report("the name"))
    }

    #[inline(always)]
    fn invoke<'a, R: FromScript<'a>>(
        &'a mut self,
        callee: heap::Value,
        selector: Option<heap::Value>,
        args: impl IntoArgs,
    ) -> Result<R> {
        let run = |cx: &mut Self, count| cx.caller.invoke_script(callee, selector, count);
        let result = convert::with_arguments(self, |cx| cx.caller, args, run)?;
        self.receive(result, "the result")
    }

    #[inline(always)]
    fn receive<'a, T: FromScript<'a>>(&'a mut self, value: heap::Value, subject: &str) -> Result<T> {
        let copied = Default::default();
        // SAFETY: the context is borrowed for all of `'a`, and nothing else can make the engine collect.
        T::from_script(unsafe { Incoming::new(self.caller, value, &copied) }).map_err(|error| error.report(subject))
    }
}

fn reorder_plain(vm: &mut Vm, sequence: Gc<Sequence>, order: &[usize]) -> Outcome<()> {
    vm.charge_each(order.len())?;
    let buffer = sequence.rewritable(&mut vm.heap, 0..order.len())?;
    let places = buffer.places();
    let moved: Vec<heap::Value> = order.iter().map(|&from| places[from].get()).collect();
    places.iter().zip(moved).for_each(|(place, element)| place.set_unbarriered(element));
    Ok(())
}

impl fmt::Debug for Context<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Context").finish_non_exhaustive()
    }
}

/// For a native that is inside `Vm::with_callbacks`; `as_linked` and `spawn` are for any native.
impl Caller for Vm {
    #[inline(always)]
    fn as_linked(&mut self) -> Option<&mut Vm> {
        Some(self)
    }

    #[inline]
    fn prepare(&mut self) -> Result<()> {
        self.safepoint();
        Ok(())
    }

    fn charge_fuel(&mut self, units: u64) -> Result<()> {
        self.charge_and_look(units).map_err(|raised| Thrown::error(self, raised))
    }

    #[inline]
    fn invoke_script(
        &mut self,
        callee: heap::Value,
        selector: Option<heap::Value>,
        count: usize,
    ) -> Result<heap::Value> {
        if let Some(limit) = self.passed_limit().cloned() {
            return Err(Error::from_escape(self, limit));
        }
        self.forget_unwinding();
        let outcome = match selector.map(|selector| slot_name(self, selector)).transpose()? {
            Some(selector) => self.send(callee, selector, count),
            None => self.call(callee, count),
        };
        outcome.map_err(|raised| Thrown::error(self, raised))
    }

    fn read_slot(&mut self, object: heap::Value, name: heap::Value) -> Result<heap::Value> {
        let name = slot_name(self, name)?;
        self.get_member(object, name).map_err(|raised| Thrown::error(self, raised))
    }

    fn write_slot(&mut self, object: heap::Value, name: heap::Value, value: heap::Value) -> Result<()> {
        let name = slot_name(self, name)?;
        self.assign_slot(object, name, value).map_err(|raised| Thrown::error(self, raised))
    }

    fn spawn(&mut self, name: &'static str, work: Work) -> heap::Value {
        futures::spawn(self, name, work)
    }
}

#[inline]
fn slot_name(vm: &mut Vm, name: heap::Value) -> Result<heap::Name> {
    name_of(vm, name).map_err(|error| error.report("the name"))
}

/// What left a callback, inside the [`Error`] that stands for it.
pub(super) struct Thrown {
    engine: u64,
    operation: Option<u64>,
    departure: Departure,
    _roots: [Option<Keep>; 2],
}

// SAFETY: its pointers are followed only by the engine that `engine` names, and the roots keep them good.
unsafe impl Send for Thrown {}
// SAFETY: as above.
unsafe impl Sync for Thrown {}

impl Thrown {
    #[cold]
    #[inline(never)]
    pub fn error(vm: &mut Vm, raised: Raised) -> Error {
        let departure = vm.take_departure(raised);
        let (error, held) = match &departure {
            // The engine carries this on by itself, so the error need not stand for it.
            Departure::Escape(escape) if escape.is_cancellation() => {
                return Error::new(ErrorKind::Runtime, "the task is being cancelled");
            }
            Departure::Escape(escape) => {
                (Error::from_escape(vm, escape.clone()), [escape.cause.ok(), escape.module.map(heap::Value::internal)])
            }
            Departure::Return { value, .. } => {
                let help = "return this error unchanged, and the script's function returns";
                (
                    Error::described(ErrorKind::Runtime, "a `^` is leaving the callback", Some(help)),
                    [Some(*value), None],
                )
            }
        };
        let _roots = held.map(|value| vm.heap.keep(value?));
        error.standing_for(Arc::new(Thrown { engine: vm.id, operation: vm.operation(), departure, _roots }))
    }

    /// What `error` stands for, if that left a callback of this very operation.
    pub fn by(error: &Error, vm: &Vm, operation: Option<u64>) -> Option<Departure> {
        let thrown: &Thrown = error.stands_for()?;
        (thrown.engine == vm.id && operation.is_some() && thrown.operation == operation)
            .then(|| thrown.departure.clone())
    }
}
