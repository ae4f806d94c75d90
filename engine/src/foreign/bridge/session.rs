//! One provider's session in one Actor: what comes in, what goes out, and the operations between.
//!
//! The session owns the handles, and a reference has only a number. So closing can drop them all before the session,
//! whatever the heap still holds.

use std::cell::{Cell, Ref, RefCell};
use std::ptr::{self, NonNull};
use std::rc::Rc;
use std::sync::Arc;

use slab::Slab;
use smallvec::SmallVec;

use super::callback::{self, Callback};
use super::contract::{self, Argument, Capabilities, Class, Provider};
use super::faults::Attempt;
use super::reference::{Live, Operands, Reference, Request};
use super::source::Registered;
use crate::convert::machine::Machine;
use crate::diagnostics::{Error, ErrorKind};
use crate::foreign::failure::{Operation, attempt, contain};
use crate::heap::Value;
use crate::number::{MAX_INTEGER_BITS, Number};
use crate::vm::{Outcome, Raised, Vm, describe};

pub(super) struct Open<P: Provider> {
    registered: Arc<Registered<P>>,
    /// Nothing, once it is closed.
    state: RefCell<Option<P::Session>>,
    /// Each is a `Box`, which stays in place and may be borrowed while the table grows.
    handles: RefCell<Slab<NonNull<P::Handle>>>,
}

/// What an operation gave.
enum Answer<H> {
    Value(H),
    Iterator(H),
    Nothing,
}

impl<P: Provider> Open<P> {
    pub fn new(registered: Arc<Registered<P>>, state: P::Session) -> Open<P> {
        Open { registered, state: RefCell::new(Some(state)), handles: RefCell::default() }
    }

    fn provider(&self) -> &P {
        self.registered.provider()
    }

    fn state(&self) -> Option<Ref<'_, P::Session>> {
        Ref::filter_map(self.state.borrow(), Option::as_ref).ok()
    }

    fn open_state(&self, vm: &mut Vm) -> Outcome<Ref<'_, P::Session>> {
        self.state().ok_or_else(|| vm.fail("this foreign value's session is closed"))
    }

    /// # Safety
    /// The handle's reference must stay alive, and unreleased, for as long as the answer is used.
    unsafe fn handle<'a>(&self, _while_open: &'a P::Session, number: usize) -> &'a P::Handle {
        // SAFETY: only `release` and `close` free one, and `close` needs the session that is borrowed here.
        unsafe { self.handles.borrow()[number].as_ref() }
    }

    /// The raw reference of a module.
    pub fn acquire(self: &Rc<Self>, vm: &mut Vm, target: &str) -> Outcome {
        let state = self.open_state(vm)?;
        let attempt = self.registered.attempt(Operation::AcquireModule, None);
        attempt.run(vm, |vm| Ok(self.admit(vm, self.provider().acquire_module(&state, target)?)))
    }

    /// The script's value of a handle. It unwinds if the provider panics.
    pub fn admit(self: &Rc<Self>, vm: &mut Vm, handle: P::Handle) -> Outcome {
        let state = self.open_state(vm)?;
        let (identity, capabilities) = match self.provider().classify(&state, &handle) {
            Class::Absent => return Ok(Value::NULL),
            Class::Boolean(value) => return Ok(Value::bool(value)),
            Class::Text(text) => return vm.string(&text),
            Class::Integer(value) => return Ok(Value::int(value)),
            Class::Float(value) => return Ok(Value::float(value)),
            Class::BigInteger(value) if value.bits() <= MAX_INTEGER_BITS => {
                vm.heap.check_room(value.bits() as usize / 8)?;
                return Ok(vm.heap.number(value.into_owned().into()));
            }
            Class::Callback(callback) if let Some(original) = callback.function(vm) => return Ok(original),
            Class::BigInteger(_) | Class::Callback(_) => (None, Capabilities::empty()),
            Class::Reference { identity, capabilities } => (identity, capabilities),
        };
        let known = identity.and_then(|identity| Reference::known(vm, &**self, identity));
        Ok(known.unwrap_or_else(|| self.hold(vm, handle, identity, capabilities)))
    }

    fn hold(self: &Rc<Self>, vm: &mut Vm, held: P::Handle, identity: Option<u64>, capabilities: Capabilities) -> Value {
        let handle = Cell::new(Some(self.handles.borrow_mut().insert(NonNull::from(Box::leak(Box::new(held))))));
        let bytes = (size_of::<P::Handle>() + 2 * size_of::<usize>()).try_into().unwrap_or(u32::MAX);
        Reference { session: self.clone(), handle, identity, capabilities, bytes }.into_value(vm)
    }

    /// What the provider gets for a scalar or for one of this session's raw references.
    ///
    /// # Safety
    /// `value` must stay alive for as long as the answer is used.
    #[inline]
    unsafe fn export<'a>(&self, state: &'a P::Session, value: Value) -> Option<Argument<'a, P>> {
        let scalar = value.as_int().map(Argument::Integer).or_else(|| value.as_float().map(Argument::Float));
        // SAFETY: the caller's promise covers each of these, since no cell moves.
        scalar.or_else(|| unsafe {
            if let Some(text) = value.as_str() {
                Some(Argument::Text(text.as_str_unbounded()))
            } else if let Some(reference) = Reference::of_raw(value) {
                let number = reference.handle.get().filter(|_| ptr::addr_eq(Rc::as_ptr(&reference.session), self))?;
                Some(Argument::Handle(self.handle(state, number)))
            } else if let Some(number) = value.as_big_number() {
                let Number::Big(big) = &**number else { return None };
                Some(Argument::BigInteger(&*ptr::from_ref(big)))
            } else {
                value.as_bool().map(Argument::Boolean).or(value.is_null().then_some(Argument::Null))
            }
        })
    }

    /// Says why `value`, which is `argument` if it can cross, does not reach the provider.
    #[inline]
    fn screen<'a>(
        &self,
        state: &P::Session,
        value: Value,
        argument: Option<Argument<'a, P>>,
    ) -> Result<Argument<'a, P>, String> {
        let verdict = argument.map(|argument| attempt(|| self.provider().accepts_argument(state, argument)));
        match (argument, verdict) {
            (Some(argument), Some(Ok(true))) => Ok(argument),
            (_, verdict) => Err(refusal(&self.registered.language, value, verdict)),
        }
    }

    /// Gives `read` what a callback answered. Nothing may collect meanwhile.
    pub fn read_answer<R>(&self, answer: Value, read: impl FnOnce(Argument<'_, P>) -> R) -> crate::Result<R> {
        let state = self.state().expect("no session is closed during one of its operations");
        // SAFETY: `read` cannot keep it, or reach the machine.
        let answer = self.screen(&state, answer, unsafe { self.export(&state, answer) });
        answer.map(read).map_err(|why| Error::new(ErrorKind::Conversion, format!("the callback's answer: {why}")))
    }

    /// Appends the operands to `arguments`, and counts the callbacks that it makes, also if it fails.
    fn gather<'a>(
        self: &Rc<Self>,
        vm: &mut Vm,
        state: &'a P::Session,
        (args, first): Operands<'a>,
        arguments: &mut impl Extend<Argument<'a, P>>,
        callbacks: &mut usize,
    ) -> Outcome<()> {
        for (index, value) in (first..).zip(args.from(first)) {
            // SAFETY: it is an argument of the running native.
            let argument = unsafe { self.export(state, value) }.or_else(|| {
                (Reference::of_raw(value).is_none() && vm.is_function(value)).then(|| {
                    *callbacks += 1;
                    Argument::Callback(Callback::new(vm, value, self.clone()))
                })
            });
            let refuse = |why| vm.fail(format!("argument {} of `{}`: {why}", index + 1, args.name()));
            arguments.extend([self.screen(state, value, argument).map_err(refuse)?]);
        }
        Ok(())
    }

    #[inline]
    fn operate(
        &self,
        state: &P::Session,
        handle: &P::Handle,
        request: Request<'_>,
        arguments: &[Argument<'_, P>],
    ) -> contract::Outcome<P, Answer<P::Handle>> {
        let (provider, nothing) = (self.provider(), |()| Answer::Nothing);
        match request {
            Request::ReadMember(name) => provider.read_member(state, handle, name).map(Answer::Value),
            Request::WriteMember(name) => provider.write_member(state, handle, name, arguments[0]).map(nothing),
            Request::Execute => provider.execute(state, handle, arguments).map(Answer::Value),
            Request::Instantiate => provider.instantiate(state, handle, arguments).map(Answer::Value),
            Request::ReadElement => provider.read_element(state, handle, arguments[0]).map(Answer::Value),
            Request::WriteElement => provider.write_element(state, handle, arguments[0], arguments[1]).map(nothing),
            Request::OpenIterator => provider.open_iterator(state, handle).map(Answer::Iterator),
            Request::IteratorNext => Ok(provider.iterator_next(state, handle)?.map_or(Answer::Nothing, Answer::Value)),
        }
    }
}

impl<P: Provider> Live for Open<P> {
    fn perform(
        self: Rc<Self>,
        vm: &mut Vm,
        handle: usize,
        request: Request<'_>,
        from: Option<Operands<'_>>,
    ) -> Outcome {
        if let Some((args, first)) = from
            && vm.callbacks_need_frames(args)
            && (vm.is_in_callback() || args.from(first).any(|value| vm.is_function(value)))
        {
            vm.demand_frames(args)?;
        }
        let state = self.open_state(vm)?;
        // SAFETY: its reference is the receiver or an argument of the running native, or else nothing can collect. Only
        // the `each` that is waiting for this operation can release an iterator.
        let handle = unsafe { self.handle(&state, handle) };
        let (mut arguments, mut callbacks) = (SmallVec::<[Argument<'_, P>; 4]>::new(), 0);
        let gathered = from.map_or(Ok(()), |from| self.gather(vm, &state, from, &mut arguments, &mut callbacks));
        let run = |vm: &mut Vm, number: Option<u64>| {
            let attempt: Attempt<'_, P> = self.registered.attempt(request.terms().0, number);
            attempt.run(vm, |vm| {
                let operate = || self.operate(&state, handle, request, &arguments);
                Ok(match if number.is_some() { callback::with_open_gate(vm, operate) } else { operate() }? {
                    Answer::Value(value) => self.admit(vm, value),
                    Answer::Iterator(iterator) => Ok(self.hold(vm, iterator, None, Capabilities::empty())),
                    Answer::Nothing => Ok(Value::ABSENT),
                })
            })
        };
        // Inside a callback, the provider may still call those of the operations further out.
        let outcome = gathered.and_then(|()| match from.filter(|_| callbacks > 0 || vm.is_in_callback()) {
            Some((args, _)) => vm.with_callbacks(args, |vm| run(vm, vm.operation()))?,
            None => run(vm, None),
        });
        if callbacks > 0 {
            callback::expire(vm, callbacks);
        }
        outcome
    }

    fn is_faithful(&self, vm: &mut Vm, handle: usize, name: &str) -> Outcome<bool> {
        let state = self.open_state(vm)?;
        // SAFETY: nothing can collect or release it meanwhile.
        let handle = unsafe { self.handle(&state, handle) };
        attempt(|| self.provider().can_faithfully_read_member(&state, handle, name))
            .map_err(|panic| unreadable(vm, name, &panic))
    }

    fn release(&self, handle: usize) {
        let released = self.handles.borrow_mut().try_remove(handle);
        // SAFETY: `hold` leaked it, it has left the table, and its one reference is done with it.
        released.inspect(|handle| contain(|| drop(unsafe { Box::from_raw(handle.as_ptr()) })));
    }

    fn close(&self) {
        let Some(state) = self.state.take() else { return };
        let numbers: Vec<usize> = self.handles.borrow().iter().map(|(number, _)| number).collect();
        numbers.into_iter().rev().for_each(|number| self.release(number));
        contain(|| self.provider().close_session(state));
    }
}

/// `verdict` is what `accepts_argument` did, if the value could cross.
#[cold]
fn refusal(language: &str, value: Value, verdict: Option<Result<bool, String>>) -> String {
    let what = if Reference::of_raw(value).is_some() { "a foreign value" } else { describe(value) };
    match verdict {
        Some(Err(panic)) => format!("the {language} provider panicked as it was offered {what}: {panic}"),
        Some(Ok(_)) => format!("the {language} provider does not accept {what}"),
        None if Reference::of_raw(value).is_some() => format!("another provider's value cannot cross to {language}"),
        None => format!("{what} cannot cross to {language}"),
    }
}

#[cold]
fn unreadable(vm: &mut Vm, name: &str, panic: &str) -> Raised {
    vm.fail(format!("cannot read `{name}`: its provider panicked: {panic}"))
}
