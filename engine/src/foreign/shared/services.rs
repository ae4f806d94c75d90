//! The host's side of a call into a library: making the call, and the functions that the library may use meanwhile.
//!
//! Each of those is sound if the library keeps the rules in `include/protos.h`, which whoever loaded it has promised.
//! That is the reason for every `unsafe` block here that gives no other.

use std::ffi::c_void;
use std::ptr::{self, NonNull};
use std::task::{Poll, Waker};

use num_bigint::BigInt;

use super::abi::{self, Api, Call, Out, Slice, Status, Text, Type};
use super::loader::definition;
use crate::convert::machine::{Access, Borrow, Fallible, Family, Machine};
use crate::convert::{ConversionError, Number};
use crate::diagnostics::ErrorKind;
use crate::foreign::context::Caller;
use crate::foreign::failure::{Cause, Failure};
use crate::foreign::futures::Finish;
use crate::foreign::routine::{Routine, enter};
use crate::foreign::types::TypeDefinition;
use crate::heap::{Keep, Slot, Tracer, Value};
use crate::vm::{Args, Outcome, Vm, describe};

/// Has `run` call into a library, with no receiver, arguments or session.
#[inline(always)]
pub(super) fn visit(vm: &mut Vm, run: impl FnOnce(Call, &mut Value) -> Status) -> Result<Value, Failure> {
    let (engine_id, arguments, mut result) = (vm.id, Slice::new(&[]), Value::NULL);
    let (engine, session) = (ptr::from_mut(vm).cast(), ptr::null_mut());
    let call = Call { api: &API, engine, engine_id, session, receiver: Value::NULL, arguments, may_call_back: false };
    match run(call, &mut result) {
        // Copied by words, as it was written.
        Status(error) if error.is_null() => Ok(or_null(Slot::of(&mut result).get())),
        // SAFETY: the library returns only errors that `status` made, and gives them up.
        Status(error) => Err(Failure(unsafe { Box::from_raw(error.cast()) })),
    }
}

/// Scripts must never see an omitted argument that a library has passed on.
#[inline(always)]
fn or_null(value: Value) -> Value {
    if value.is_absent() { Value::NULL } else { value }
}

#[inline(always)]
fn run(vm: &mut Vm, routine: &Routine, receiver: Value, args: &[Slot], session: *mut c_void) -> Result<Value, Failure> {
    let (arguments, may_call_back) = (Slice::new(ptr::from_ref(args) as *const [Value]), routine.signature.calls_back);
    // SAFETY: the call is as the header describes it.
    visit(vm, |call, result| unsafe {
        (routine.entry)(&Call { session, receiver, arguments, may_call_back, ..call }, result)
    })
}

/// The native of every function of a library.
pub(super) fn run_native(vm: &mut Vm, args: Args<'_>) -> Outcome {
    // SAFETY: the loader uses this only for a routine.
    let routine = unsafe { Routine::running(args) };
    enter(vm, routine.signature, routine.counts, args, |vm, session| {
        if !routine.signature.calls_back {
            return run(vm, routine, args.this(), args.slots(), session);
        }
        let loans = vm.loan_count();
        let outcome = run(vm, routine, args.this(), args.slots(), session);
        // A loan that was left open would point into a frame that has gone.
        vm.end_loans(loans);
        outcome
    })
}

pub(super) fn run_direct(vm: &mut Vm, routine: &Routine, this: Value, args: &[Slot]) -> Result<Value, Failure> {
    run(vm, routine, this, args, ptr::null_mut())
}

/// Has a library's function show `tracer` the handles of one value.
pub(super) fn trace(tracer: &mut Tracer<'_>, run: impl FnOnce(&abi::Tracer)) {
    unsafe extern "C" fn reroot(tracer: *mut c_void, value: Value) -> *mut c_void {
        // SAFETY: it is the context below.
        let reroot = unsafe { &mut *tracer.cast::<Tracer<'_>>() }.reroot.as_mut();
        root(reroot.and_then(|reroot| reroot(value)))
    }
    let (engine_id, reroot) = (tracer.engine, tracer.reroot.is_some().then_some(reroot as _));
    run(&abi::Tracer { api: &API, engine_id, context: ptr::from_mut(tracer).cast(), reroot });
}

fn root(keep: Option<Keep>) -> *mut c_void {
    keep.map_or(ptr::null_mut(), |keep| Box::into_raw(Box::new(keep)).cast())
}

fn status(failure: Failure) -> Status {
    Status(Box::into_raw(failure.0).cast())
}

#[inline(always)]
fn give<T, E: Into<Failure>>(out: Out<'_, T>, result: Result<T, E>) -> Status {
    result.map(|value| _ = out.write(value)).map_or_else(|error| status(error.into()), |()| Status::OK)
}

#[inline(always)]
fn offer<T>(out: Out<'_, T>, found: Option<T>) -> bool {
    found.map(|value| out.write(value)).is_some()
}

#[inline(always)]
fn utf8(octets: &[u8]) -> Fallible<&str> {
    std::str::from_utf8(octets).map_err(|error| ConversionError::new(format!("the text is not UTF-8: {error}")))
}

/// Octets that last until the next safepoint.
fn temporary(vm: &mut Vm, octets: &[u8]) -> Option<Text> {
    let bytes = vm.new_bytes(octets).ok()?;
    vm.octets(bytes).map(Slice::new)
}

fn calling_back(call: &Call) -> Result<(), Failure> {
    let refusal = || Failure::refused(ErrorKind::Usage, "the function did not declare `PROTOS_CALLS_BACK`".into());
    call.may_call_back.then_some(()).ok_or_else(refusal)
}

fn whole(pairs: &[Value]) -> Fallible<&[Value]> {
    let is_whole = pairs.len().is_multiple_of(2) && !pairs.iter().any(|value| value.is_absent());
    is_whole.then_some(pairs).ok_or_else(|| ConversionError::new("a pair has a part that is missing or omitted"))
}

/// The host's version of a type, if it is packed or not as the operation needs.
#[inline(always)]
fn class_that(is_packed: bool, class: &'static Type) -> Fallible<&'static TypeDefinition> {
    let found = definition(class)?;
    if found.storage.is_packed == is_packed {
        return Ok(found);
    }
    let advice = if is_packed { "is not `PROTOS_PACKED`: use `new_host`" } else { "is `PROTOS_PACKED`: use `pack`" };
    Err(ConversionError::new(format!("`{}` {advice}", found.storage.name)))
}

fn invoke_with(vm: &mut Vm, callee: Value, selector: Value, arguments: &[Value]) -> Result<Value, Failure> {
    arguments.iter().enumerate().try_for_each(|(index, &argument)| vm.pass(index, or_null(argument)))?;
    Ok(vm.invoke_script(or_null(callee), Some(selector).filter(|it| !it.is_null()), arguments.len())?)
}

struct Running(abi::Future);

impl Drop for Running {
    fn drop(&mut self) {
        // SAFETY: it is dropped once.
        self.0.drop.inspect(|drop| unsafe { drop(self.0.data) });
    }
}

async fn complete(future: Running) -> Finish {
    let future = std::sync::Mutex::new(future);
    std::future::poll_fn(|context| {
        let Running(future) = &*crate::tasks::lock(&future);
        // SAFETY: it has not answered true yet.
        let is_ready = unsafe { (future.poll)(future.data, &API, ptr::from_ref(context.waker()).cast()) };
        if is_ready { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
    Box::new(move |caller| {
        let Running(future) = &*crate::tasks::lock(&future);
        let vm = caller.as_linked().expect("the host finishes its own Futures");
        // SAFETY: it is ready, and is finished once.
        visit(vm, |call, result| unsafe { (future.finish)(future.data, &call, result) })
    })
}

/// Writes each function, and the table of them. One whose first parameter is `[call, vm]` is given the engine.
macro_rules! services {
    ($($name:ident($([$call:ident, $vm:ident],)? $($parameter:ident: $type:ty),*) $(-> $result:ty)? $body:block)*) => {
        pub(super) static API: Api = Api {$(
            $name: {
                #[allow(unused_unsafe, unused_variables)]
                unsafe extern "C" fn service($($call: &Call,)? $($parameter: $type),*) $(-> $result)? {
                    // SAFETY: see the top of this file. The host is not using the engine while the library runs.
                    unsafe {
                        $(let $vm = &mut *$call.engine.cast::<Vm>();)?
                        $body
                    }
                }
                service
            },
        )*};
    };
}

services! {
    new_error(kind: u32, text: Text) -> Status {
        let text = String::from_utf8_lossy(text.get()).into_owned();
        status(Failure(Box::new(match kind {
            abi::FAILED | abi::THROWN => Cause::Failed(text),
            abi::CRASHED => Cause::Panicked(text),
            _ => Cause::Refused(abi::error_kind(kind), text),
        })))
    }
    error_kind(error: *const c_void) -> u32 {
        match &*error.cast::<Cause>() {
            Cause::Refused(kind, _) => abi::refusal_number(*kind),
            Cause::Failed(_) => abi::FAILED,
            Cause::Panicked(_) => abi::CRASHED,
            Cause::Returned(error) if error.kind() == ErrorKind::Runtime => abi::THROWN,
            Cause::Returned(error) => abi::refusal_number(error.kind()),
        }
    }
    error_message(error: *const c_void, is_full: bool) -> Text {
        Slice::new(match &*error.cast::<Cause>() {
            Cause::Refused(_, text) | Cause::Failed(text) | Cause::Panicked(text) => text.as_bytes(),
            Cause::Returned(error) => if is_full { error.report() } else { error.message() }.as_bytes(),
        })
    }
    clone_error(error: *const c_void) -> Status { status(Failure(Box::new((*error.cast::<Cause>()).clone()))) }
    free_error(error: Status) { drop(NonNull::new(error.0).map(|error| Box::from_raw(error.cast::<Cause>().as_ptr()))) }

    family([call, vm], value: Value) -> Family { vm.family(value) }
    describe([call, vm], value: Value) -> Text { Slice::new(describe(or_null(value)).as_bytes()) }
    brief([call, vm], value: Value) -> Text {
        let brief = vm.brief(or_null(value));
        temporary(vm, brief.as_bytes()).unwrap_or(Slice::new(b"..."))
    }
    is_function([call, vm], value: Value) -> bool { vm.is_function(or_null(value)) }
    text([call, vm], value: Value, out: Out<'_, Text>) -> bool {
        offer(out, vm.text(value).map(|text| Slice::new(text as *const [u8])))
    }
    bytes([call, vm], value: Value, out: Out<'_, Text>) -> bool { offer(out, vm.octets(value).map(Slice::new)) }
    elements([call, vm], value: Value, out: Out<'_, Slice<Value>>) -> bool {
        offer(out, vm.elements(value).map(Slice::new))
    }
    ratio([call, vm], value: Value, out: Out<'_, [Text; 2]>) -> bool {
        let number = value.as_int().map(Number::Int).or_else(|| vm.big_number(value).map(Number::from_tower));
        let parts = number.and_then(|number| number.to_ratio()).and_then(|(numerator, denominator)| {
            Some([temporary(vm, &numerator.to_signed_bytes_le())?, temporary(vm, &denominator.to_signed_bytes_le())?])
        });
        offer(out, parts)
    }
    pairs([call, vm], value: Value, out: Out<'_, Slice<Value>>) -> Status { give(out, vm.pairs(or_null(value)).map(Slice::new)) }
    slot([call, vm], value: Value, name: Value, out: Out<'_, Value>) -> Status {
        give(out, vm.slot(or_null(value), name).map(|found| found.unwrap_or(Value::ABSENT)))
    }

    check_room([call, vm], bytes: usize) -> Status {
        vm.check_room(bytes).map_or_else(|error| status(error.into()), |()| Status::OK)
    }
    name([call, vm], text: Text, out: Out<'_, Value>) -> Status { give(out, utf8(text.get()).and_then(|it| vm.name(it))) }
    new_text([call, vm], text: Text, out: Out<'_, Value>) -> Status {
        give(out, utf8(text.get()).and_then(|text| vm.new_text(text)))
    }
    new_bytes([call, vm], octets: Text, out: Out<'_, Value>) -> Status { give(out, vm.new_bytes(octets.get())) }
    new_ratio([call, vm], numerator: Text, denominator: Text, out: Out<'_, Value>) -> Status {
        let [numerator, denominator] = [numerator, denominator].map(|part| BigInt::from_signed_bytes_le(part.get()));
        let number = Number::ratio(numerator, denominator);
        let number = number.ok_or_else(|| ConversionError::new("the ratio is too large, or divides by zero"));
        give(out, number.and_then(|number| vm.new_number(number.into_tower())))
    }
    new_array([call, vm], len: usize, elements: Out<'_, NonNull<Value>>, out: Out<'_, Value>) -> Status {
        give(out, vm.new_array(len).map(|(array, first)| {
            elements.write(first);
            array
        }))
    }
    new_map([call, vm], pairs: Slice<Value>, out: Out<'_, Value>) -> Status {
        give(out, whole(pairs.get()).and_then(|pairs| vm.new_map(pairs)))
    }
    new_object([call, vm], pairs: Slice<Value>, out: Out<'_, Value>) -> Status {
        give(out, whole(pairs.get()).and_then(|pairs| vm.new_object(pairs)))
    }

    keep([call, vm], value: Value) -> *mut c_void { root(vm.keep(value)) }
    release(root: *mut c_void) { drop(NonNull::new(root).map(|root| Box::from_raw(root.cast::<Keep>().as_ptr()))) }
    pin([call, vm], value: Value) {
        if call.may_call_back {
            vm.pin(value);
        }
    }

    new_host([call, vm], class: &'static Type, source: NonNull<u8>, out: Out<'_, Value>) -> Status {
        give(out, class_that(false, class).and_then(|class| vm.new_host(class, source)))
    }
    borrow([call, vm], class: &'static Type, value: Value, access: Access, out: Out<'_, Borrow>) -> Status {
        give(out, definition(class).and_then(|class| Machine::borrow(vm, class, value, access)))
    }
    pack([call, vm], class: &'static Type, bits: u64, out: Out<'_, Value>) -> Status {
        give(out, class_that(true, class).and_then(|class| vm.pack(class, bits)))
    }
    unpack([call, vm], class: &'static Type, value: Value, out: Out<'_, u64>) -> Status {
        give(out, definition(class).and_then(|class| vm.unpack(class, value)))
    }
    lend([call, vm], class: &'static Type, data: NonNull<u8>, out: Out<'_, Value>) -> Status {
        give(out, calling_back(call).and_then(|()| Ok(Machine::lend(vm, class_that(false, class)?, data)?)))
    }
    loan_count([call, vm],) -> usize { vm.loan_count() }
    end_loans([call, vm], count: usize) { vm.end_loans(count) }

    prepare([call, vm],) -> Status {
        calling_back(call).and_then(|()| Ok(vm.prepare()?)).map_or_else(status, |()| Status::OK)
    }
    charge([call, vm], units: u64) -> Status {
        calling_back(call).and_then(|()| Ok(vm.charge_fuel(units)?)).map_or_else(status, |()| Status::OK)
    }
    invoke([call, vm], callee: Value, selector: Value, arguments: Slice<Value>, out: Out<'_, Value>) -> Status {
        give(out, calling_back(call).and_then(|()| invoke_with(vm, callee, selector, arguments.get())))
    }
    get([call, vm], object: Value, name: Value, out: Out<'_, Value>) -> Status {
        give(out, calling_back(call).and_then(|()| Ok(vm.read_slot(or_null(object), name)?)))
    }
    set([call, vm], object: Value, name: Value, value: Value) -> Status {
        calling_back(call).and_then(|()| Ok(vm.write_slot(or_null(object), name, or_null(value))?)).map_or_else(status, |()| Status::OK)
    }

    spawn([call, vm], name: Text, future: abi::Future) -> Value {
        vm.spawn(utf8(name.get()).unwrap_or_default(), Box::pin(complete(Running(future))))
    }
    clone_waker(waker: *const c_void) -> *mut c_void { Box::into_raw(Box::new((*waker.cast::<Waker>()).clone())).cast() }
    wake(waker: *const c_void) { (*waker.cast::<Waker>()).wake_by_ref() }
    free_waker(waker: *mut c_void) { drop(Box::from_raw(waker.cast::<Waker>())) }
}
