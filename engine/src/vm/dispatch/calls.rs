//! Handlers for calls, sends and returns.

use super::fields::entry_slot;
use super::instr::{Operand, Pc, Regs};
use super::operands::{Argument, KeyAndValue, Nothing, Passing, Source};
use super::{answer, go, miss, next, to_loop};
use crate::heap::{Bound, Closure, Gc, Name, Object, Slot, Tag, Value};
use crate::vm::function::{FunctionRef, function_of};
use crate::vm::invoke::{Call, Target};
use crate::vm::lookup::{Entry, is_shape};
use crate::vm::stack::{BASE_OFFSET, Link};
use crate::vm::unwind::owns_home;
use crate::vm::{Args, Raised, Standard, Vm};

/// A Closure that is about to run.
#[derive(Clone, Copy)]
struct Activation {
    closure: Gc<Closure>,
    function: FunctionRef,
    this: Value,
    /// For a method call: who has the slot, where nobody means `this`.
    home: Option<Option<Gc<Object>>>,
}

impl Activation {
    #[inline(always)]
    fn plain(callee: Value) -> Option<Activation> {
        let closure = callee.as_plain_closure().filter(|closure| closure.object.is_pristine())?;
        Some(Activation { closure, function: function_of(closure), this: closure.this.get(), home: None })
    }

    #[inline(always)]
    fn bound(callee: Value) -> Option<Activation> {
        callee.as_bound().filter(|bound| bound.object.is_pristine()).map(Activation::extracted)
    }

    #[inline(always)]
    fn extracted(bound: Gc<Bound>) -> Activation {
        let closure = bound.closure;
        Activation { closure, function: function_of(closure), this: bound.receiver, home: Some(Some(bound.home)) }
    }

    #[inline(always)]
    fn method(entry: &Entry, this: Value) -> Option<Activation> {
        let (closure, function) = entry.method?;
        Some(Activation { closure, function, this, home: Some(entry.holder) })
    }

    /// Fills the window, but for the Closure's own slot, which may still hold the receiver.
    #[inline(always)]
    fn prepare(self, vm: &mut Vm, callee: Regs, link: Link) {
        callee.nth(0).set_unbarriered(self.this);
        callee.window().nth(1).set_unbarriered(link.0);
        if let Some(home) = self.home {
            vm.method_home = home;
        }
    }

    /// Pushes the frame of a script that was prepared, and answers where it starts. It may not fit: see [`can_start`].
    #[inline(always)]
    fn push_frame(self, vm: &mut Vm, callee: Regs) -> Pc {
        callee.window().nth(0).set_unbarriered(self.closure.value());
        vm.calls_left -= 1;
        if self.home.is_some() { self.function.method_entry.get() } else { self.function.plain_entry.get() }
    }

    /// Whether the frame that was just pushed may run without a poll. If so, it has spent its tick.
    #[inline(always)]
    fn can_start(self, vm: &mut Vm, callee: Regs) -> bool {
        if vm.calls_left < 0 || callee.address() + self.function.frame_bytes.get() > vm.stack_end || vm.heap.ticks <= 0
        {
            std::hint::cold_path();
            return false;
        }
        vm.heap.ticks -= 1;
        true
    }

    /// Answers where the loop goes on.
    #[inline(always)]
    fn start_from_loop(self, vm: &mut Vm, callee: Regs) -> Pc {
        let entry = self.push_frame(vm, callee);
        vm.regs = callee;
        if self.can_start(vm, callee) { entry } else { poll_entry(entry, callee, vm) }
    }

    #[inline(always)]
    fn start<P: Passing>(self, pc: Pc, vm: &mut Vm, callee: Regs) -> Pc {
        let entry = self.push_frame(vm, callee);
        if !self.can_start(vm, callee) {
            return poll_entry(entry, callee, vm);
        }
        go(if P::PREDICTS { pc.predict(entry) } else { entry }, callee, vm)
    }
}

#[cold]
#[inline(never)]
fn poll_entry(entry: Pc, callee: Regs, vm: &mut Vm) -> Pc {
    vm.regs = callee;
    vm.poll_entry(entry)
}

/// Writes to the window before it is sure to succeed. That is harmless, since none of it holds an operand.
#[inline(always)]
fn activate<P: Passing>(pc: Pc, regs: Regs, vm: &mut Vm, activation: Activation) -> Pc {
    let callee = regs.callee(P::dst_and_window(pc));
    activation.prepare(vm, callee, Link::packed(P::dst_and_window(pc), pc.next()));
    P::place(pc, regs, callee);
    if P::labels(pc).is_some() {
        return invoke::<P>(pc, regs, vm, callee, activation.closure, activation.home.is_some());
    }
    if P::count(pc) < activation.function.ready_count.get() {
        return run_native::<P>(pc, regs, vm, callee, activation.closure, activation.home.is_some());
    }
    activation.start::<P>(pc, vm, callee)
}

#[inline(never)]
fn run_native<P: Passing>(pc: Pc, regs: Regs, vm: &mut Vm, callee: Regs, closure: Gc<Closure>, is_sent: bool) -> Pc {
    let (function, count) = (function_of(closure), P::count(pc));
    if !function.arity.allows(count) {
        return invoke::<P>(pc, regs, vm, callee, closure, is_sent);
    }
    callee.window().nth(0).set_unbarriered(closure.value());
    vm.regs = regs;
    // SAFETY: the window is inside the caller's frame, and this is a native's call.
    match function.run.call(vm, unsafe { Args::new(callee.window().as_ptr(), count) }) {
        Ok(result) => {
            regs.set(Operand::result(P::dst_and_window(pc)), result);
            next(pc, regs, vm)
        }
        Err(raised) => native_raised(pc, raised, vm, callee),
    }
}

#[inline(never)]
fn native_raised(pc: Pc, raised: Raised, vm: &mut Vm, callee: Regs) -> Pc {
    if vm.is_suspending() {
        return Pc::abrupt_exit();
    }
    let Ok((closure, count)) = vm.take_forward(raised) else { return vm.throw(vm.frame(vm.base(), pc)) };
    let activation = Activation { closure, function: function_of(closure), this: callee.nth(0).get(), home: None };
    if count >= activation.function.ready_count.get() {
        return activation.start_from_loop(vm, callee);
    }
    let target = Target::Activate { closure, this: activation.this, home: None };
    invoke_in(pc, vm, callee, count, &[], target)
}

/// For a prepared call whose arguments need binding.
#[inline(never)]
fn invoke<P: Passing>(pc: Pc, regs: Regs, vm: &mut Vm, callee: Regs, closure: Gc<Closure>, is_sent: bool) -> Pc {
    vm.regs = regs;
    let this = callee.nth(0).get();
    let home = if is_sent { vm.method_home.or(this.as_object()) } else { None };
    invoke_in(pc, vm, callee, P::count(pc), P::labels(pc).unwrap_or_default(), Target::Activate { closure, this, home })
}

#[inline(always)]
fn invoke_in(pc: Pc, vm: &mut Vm, callee: Regs, count: usize, labels: &[Name], target: Target) -> Pc {
    let link = callee.link();
    let call = Call { window: vm.base() + link.window(), count, labels, link };
    vm.invoke(call, target).unwrap_or_else(|_| vm.throw(vm.frame(vm.base(), pc)))
}

/// Starts a script that needs no preparation. The arguments are in place.
#[inline(always)]
pub fn call_from_host(vm: &mut Vm, callee: Value, link: Link, count: usize) -> Option<Pc> {
    start_from_host(vm, Activation::bound(callee).or_else(|| Activation::plain(callee))?, link, count)
}

/// As [`call_from_host`], for a method.
#[inline(always)]
pub fn send_from_host(vm: &mut Vm, this: Value, selector: Name, link: Link, count: usize) -> Option<Pc> {
    let (found, home) = vm.entry(this, selector).read(this)?;
    let closure = found.as_closure()?;
    let activation = Activation { closure, function: function_of(closure), this, home: Some(Some(home)) };
    start_from_host(vm, activation, link, count)
}

#[inline(always)]
fn start_from_host(vm: &mut Vm, activation: Activation, link: Link, count: usize) -> Option<Pc> {
    if count < activation.function.ready_count.get() {
        return None;
    }
    let frame = vm.regs.callee(link.dst_and_window());
    activation.prepare(vm, frame, link);
    Some(activation.start_from_loop(vm, frame))
}

/// `a` = `d(...)`
pub(super) fn call<P: Passing>(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    match Activation::plain(regs.get(pc.d())) {
        Some(activation) => activate::<P>(pc, regs, vm, activation),
        None => call_bound::<P>(pc, regs, vm),
    }
}

#[inline(never)]
fn call_bound<P: Passing>(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    match Activation::bound(regs.get(pc.d())) {
        Some(activation) => activate::<P>(pc, regs, vm, activation),
        None => miss(pc, regs, vm),
    }
}

/// A call of `Array` itself, which is what an Array literal is.
pub(super) fn call_array<P: Passing>(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    if !vm.realm.is(regs.get(pc.d()), Standard::Array) {
        return call::<P>(pc, regs, vm);
    }
    let (count, callee) = (P::count(pc), regs.callee(pc.ab()));
    P::place(pc, regs, callee);
    let buffer = vm.heap.buffer(count);
    (1..=count).for_each(|index| _ = buffer.try_push(callee.nth(index).get()));
    let array = vm.heap.array(vm.realm.shape(Standard::Array), buffer);
    answer(pc, regs, vm, array)
}

/// A call of an object with a `call` or `construct` of its own, whose entry is cached.
pub(super) fn call_factory<P: Passing>(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    if regs.get(pc.d()).is(Tag::Object) { send::<P>(pc, regs, vm) } else { call::<P>(pc, regs, vm) }
}

/// A call of an extracted Closure that has slots, as a host type's constructor does. The cache is its entry for `call`.
pub(super) fn call_with_slots<P: Passing>(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    let is_plain = |bound: &Gc<Bound>| pc.entry_for(bound.object.shape()).is_some_and(|entry| entry.is_standard);
    match regs.get(pc.d()).as_bound().filter(is_plain) {
        Some(bound) => activate::<P>(pc, regs, vm, Activation::extracted(bound)),
        None => call::<P>(pc, regs, vm),
    }
}

/// A standard construction. The cache is the entry for `init` on the prototype's children.
pub(super) fn call_prototype<P: Passing>(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    let Some(prototype) = regs.get(pc.d()).as_object() else { return miss(pc, regs, vm) };
    let Some((shape, entry)) = prototype.child_shape().and_then(|shape| Some((shape, pc.entry_for(shape)?))) else {
        return call::<P>(pc, regs, vm);
    };
    let Some(child) = vm.heap.try_object(shape, shape.expected_slots()) else { return miss(pc, regs, vm) };
    let (count, callee) = (P::count(pc), regs.callee(pc.ab()));
    let Some(init) = Activation::method(&entry, child) else { return miss(pc, regs, vm) };
    init.prepare(vm, callee, Link::packed(pc.ab(), pc.next()).with(Link::KEEPS_THIS));
    P::place(pc, regs, callee);
    match P::labels(pc) {
        None if count >= init.function.ready_count.get() => init.start::<P>(pc, vm, callee),
        None if count == 0 && init.closure == vm.realm.methods.init => answer(pc, regs, vm, child),
        _ => invoke::<P>(pc, regs, vm, callee, init.closure, true),
    }
}

/// Adds an entry to the Map literal in `d`.
pub(super) fn add_entry(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    let closure = vm.realm.methods.add_entry;
    let activation = Activation { closure, function: function_of(closure), this: regs.get(pc.d()), home: None };
    activate::<KeyAndValue>(pc, regs, vm, activation)
}

/// `a` = `d.selector(...)`
#[inline(never)]
pub(super) fn send<P: Passing>(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    let (receiver, entry) = (regs.get(pc.d()), pc.entry());
    if !is_shape(&entry.method_shape, vm.realm.shape_of(receiver)) {
        return send_to_any::<P>(pc, regs, vm);
    }
    // SAFETY: only an entry with a method has a `method_shape`.
    activate::<P>(pc, regs, vm, unsafe { Activation::method(&entry, receiver).unwrap_unchecked() })
}

/// A [`send`] whose native would absorb the next instruction and yield.
pub(super) fn send_to_yield(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    let (entry, absorbed) = (pc.entry(), pc.next());
    let window = regs.callee(absorbed.ab()).window();
    if entry.yields.get() && is_shape(&entry.method_shape, vm.realm.shape_of(regs.get(pc.d()))) && vm.try_yield(window)
    {
        window.nth(1).set_unbarriered(Link::packed(absorbed.ab(), absorbed.next()).0);
        return to_loop(Pc::abrupt_exit(), regs, vm);
    }
    send::<Nothing>(pc, regs, vm)
}

/// Gives `value` to the frame that called a suspended native, whose own frame would be `callee`.
#[inline(always)]
pub fn answer_native(vm: &mut Vm, callee: Regs, value: Value) -> Pc {
    let link = callee.link();
    vm.regs = callee.deliver(link, value);
    link.next()
}

/// For a site with several shapes, and for a method that is each receiver's own.
#[inline(never)]
fn send_to_any<P: Passing>(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    let this = regs.get(pc.d());
    let Some(entry) = pc.entry_for(vm.realm.shape_of(this)) else { return miss(pc, regs, vm) };
    let in_slot = || {
        let closure = entry_slot(&entry, &entry.home(this)?).map(Slot::get)?.as_closure()?;
        Some(Activation { closure, function: function_of(closure), this, home: Some(entry.holder) })
    };
    match Activation::method(&entry, this).or_else(in_slot) {
        Some(activation) => activate::<P>(pc, regs, vm, activation),
        None => miss(pc, regs, vm),
    }
}

/// `a` = `super.selector(...)`, where `d` is the method home.
pub(super) fn send_super<P: Passing>(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    let parent = regs.get(pc.d()).as_object().and_then(|home| home.shape().parent.as_object());
    let entry = parent.and_then(|parent| pc.entry_for(parent.shape()));
    match entry.and_then(|entry| Activation::method(&entry, regs.get(Operand::THIS))) {
        Some(activation) => activate::<P>(pc, regs, vm, activation),
        None => miss(pc, regs, vm),
    }
}

#[inline(always)]
pub(super) fn finish<S: Source>(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    let link = regs.link();
    if link.has_flags() || vm.heap.ticks <= 0 {
        return finish_flagged(pc, regs, vm, S::get(pc, regs));
    }
    vm.calls_left += 1;
    go(link.next(), regs.deliver(link, S::get(pc, regs)), vm)
}

#[inline(never)]
fn finish_flagged(pc: Pc, regs: Regs, vm: &mut Vm, result: Value) -> Pc {
    let link = regs.link();
    let result = if link.keeps_this() { regs.get(Operand::THIS) } else { result };
    if link.guards_unmarked() || vm.heap.ticks <= 0 {
        return finish_for_collector(pc, regs, vm, result);
    }
    vm.calls_left += 1;
    go(link.next(), regs.deliver(link, result), vm)
}

/// `result` is also in the frame or its code, so a poll keeps it.
#[cold]
#[inline(never)]
fn finish_for_collector(pc: Pc, regs: Regs, vm: &mut Vm, result: Value) -> Pc {
    let link = regs.link();
    vm.regs = regs;
    let next = vm.poll_if_asked(pc);
    if next != pc {
        return next;
    }
    vm.calls_left += 1;
    vm.mark_before_use(vm.base() - BASE_OFFSET - link.window());
    vm.regs = regs.deliver(link, result);
    link.next()
}

/// `^c`, which is a plain return if this frame owns the home in `d`.
pub(super) fn leave(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    if owns_home(regs.get(pc.d())) { finish::<Argument>(pc, regs, vm) } else { miss(pc, regs, vm) }
}
