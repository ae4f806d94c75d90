//! Handlers for slots and object literals.
//!
//! A site first bets on one shape. When that fails, it bets on one index, which
//! holds for the children of related prototypes, since they run the same `init`.
//! Behind that are lookup entries, which serve any shape.

use super::instr::{Pc, Regs};
use super::{answer, jump, miss, next, store, to_loop};
use crate::heap::{Gc, Object, ShapeRef, Slot, Value};
use crate::vm::lookup::{Entry, EntryRef};
use crate::vm::{Field, Outcome, Vm};

/// The receiver, if it has this shape.
#[inline(always)]
fn receiver_of_shape(pc: Pc, regs: Regs, shape: usize) -> Option<Gc<Object>> {
    regs.get(pc.d()).as_object().filter(|object| object.shape().address() == shape)
}

/// Slot number `x` of an object that has the cached shape.
#[inline(always)]
fn known_slot(object: &Gc<Object>, pc: Pc) -> &Slot {
    // SAFETY: `x` was found in that shape.
    unsafe { object.slot_unchecked(pc.x() as usize) }
}

/// The slot that `entry` found, for a receiver that has the entry's shape.
#[inline(always)]
pub(super) fn entry_slot<'a>(entry: &Entry, home: &'a Gc<Object>) -> Option<&'a Slot> {
    // SAFETY: the index is in the receiver's shape, or in the holder's: removing a slot of that would have
    // invalidated the entry.
    Some(unsafe { home.slot_unchecked(entry.index?) })
}

/// The receiver, and the site's entry for it.
#[inline(always)]
pub(super) fn receiver_entry(pc: Pc, regs: Regs, vm: &Vm) -> Option<(Value, EntryRef)> {
    let receiver = regs.get(pc.d());
    Some((receiver, pc.entry_for(vm.realm.shape_of(receiver))?))
}

/// `a` = a local slot of `d`.
pub(super) fn get_field(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    match receiver_of_shape(pc, regs, pc.shape().address()).map(|object| known_slot(&object, pc).get()) {
        Some(value) if !value.is_closure() => answer(pc, regs, vm, value),
        _ => miss(pc, regs, vm),
    }
}

/// The receiver and the site's guess, if that is where it has the slot. `x` is the name's address, then the guess.
#[inline(always)]
fn guessed_slot(pc: Pc, regs: Regs) -> Option<(Gc<Object>, usize)> {
    let (object, index) = (regs.get(pc.d()).as_object()?, usize::from(pc.x() as u8));
    object.shape().has_at(index, (pc.x() >> 8) as usize).then_some((object, index))
}

pub(super) fn get_guessed_field(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    // SAFETY: the shape has a name at that index.
    match guessed_slot(pc, regs).map(|(object, index)| unsafe { object.slot_unchecked(index) }.get()) {
        Some(value) if !value.is_closure() => answer(pc, regs, vm, value),
        _ => get_any_field(pc, regs, vm),
    }
}

pub(super) fn set_guessed_field(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    match guessed_slot(pc, regs).filter(|(object, _)| object.is_open()) {
        // SAFETY: the shape has a name at that index.
        Some((object, index)) => store(pc, regs, vm, unsafe { object.slot_unchecked(index) }, regs.get(pc.c())),
        None => set_any_field(pc, regs, vm),
    }
}

#[inline(never)]
pub(super) fn get_any_field(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    let Some((receiver, entry)) = receiver_entry(pc, regs, vm) else { return miss(pc, regs, vm) };
    let Some(home) = entry.home(receiver) else { return get_host_field(pc, regs, vm, entry) };
    match entry_slot(&entry, &home).map(Slot::get) {
        Some(value) if value.is_closure() => extract(pc, regs, vm, value, home),
        Some(value) => answer(pc, regs, vm, value),
        None => get_host_field(pc, regs, vm, entry),
    }
}

#[inline(never)]
fn get_host_field(pc: Pc, regs: Regs, vm: &mut Vm, entry: EntryRef) -> Pc {
    let Some(field) = entry.field else { return miss(pc, regs, vm) };
    match field.get(vm, regs.get(pc.d())) {
        Ok(value) => answer(pc, regs, vm, value),
        Err(_) => throw(pc, regs, vm),
    }
}

#[inline(never)]
fn set_host_field(pc: Pc, regs: Regs, vm: &mut Vm, entry: EntryRef) -> Pc {
    let Some(field) = entry.field else { return miss(pc, regs, vm) };
    match assign(vm, field, regs.from(pc.d()).nth(0), regs.from(pc.c()).nth(0)) {
        Ok(()) => next(pc, regs, vm),
        Err(_) => throw(pc, regs, vm),
    }
}

/// Apart from the handler, because the second value is passed on the Rust stack.
#[inline(never)]
fn assign(vm: &mut Vm, field: &'static dyn Field, owner: &Slot, value: &Slot) -> Outcome<()> {
    field.set(vm, owner.get(), value.get())
}

#[cold]
#[inline(never)]
fn throw(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    vm.regs = regs;
    vm.throw(vm.frame(vm.base(), pc))
}

#[inline(never)]
fn extract(pc: Pc, regs: Regs, vm: &mut Vm, stored: Value, home: Gc<Object>) -> Pc {
    let Ok(bound) = vm.extract(stored, regs.get(pc.d()), home) else { return miss(pc, regs, vm) };
    regs.set(pc.a(), bound);
    to_loop(pc.next(), regs, vm)
}

/// The result goes to `c`, because `a` and `b` are the jump.
pub(super) fn try_slot(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    let Some((receiver, entry)) = receiver_entry(pc, regs, vm) else { return miss(pc, regs, vm) };
    let home = receiver.as_object().filter(|_| entry.is_local);
    let Some(value) = home.and_then(|home| entry_slot(&entry, &home).map(Slot::get)) else { return next(pc, regs, vm) };
    regs.set(pc.c(), value);
    jump::<false>(pc, regs, vm)
}

/// `a` = `d`, if that has the name as a local slot.
pub(super) fn find_on_receiver(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    match receiver_entry(pc, regs, vm) {
        Some((receiver, entry)) if entry.is_local => answer(pc, regs, vm, receiver),
        _ => miss(pc, regs, vm),
    }
}

pub(super) fn guard_standard(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    match receiver_entry(pc, regs, vm) {
        Some((_, entry)) if entry.is_standard => next(pc, regs, vm),
        _ => miss(pc, regs, vm),
    }
}

/// Writes `c` to a slot of `d`. The shape is a shared one, so no cache depends on the slot's value.
pub(super) fn set_field(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    let Some(object) = receiver_of_shape(pc, regs, pc.shape().address()) else { return miss(pc, regs, vm) };
    store(pc, regs, vm, known_slot(&object, pc), regs.get(pc.c()))
}

#[inline(never)]
fn set_any_field(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    let Some(object) = regs.get(pc.d()).as_object() else { return miss(pc, regs, vm) };
    let Some(entry) = pc.entry_for(object.shape()).filter(|entry| entry.is_writable) else { return miss(pc, regs, vm) };
    match entry_slot(&entry, &object) {
        Some(slot) if entry.holder.is_none() || !slot.get().is_closure() => store(pc, regs, vm, slot, regs.get(pc.c())),
        _ => set_host_field(pc, regs, vm, entry),
    }
}

/// Gives `d`, which has the shape at address `x`, the cached shape and `c` as its new slot.
pub(super) fn create_field(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    let Some(object) = receiver_of_shape(pc, regs, pc.x() as usize) else { return miss(pc, regs, vm) };
    extend(pc, regs, vm, object, pc.shape())
}

pub(super) fn create_any_field(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    let Some(object) = regs.get(pc.d()).as_object() else { return miss(pc, regs, vm) };
    let Some(extended) = pc.entry_for(object.shape()).and_then(|entry| entry.extended.get()) else {
        return miss(pc, regs, vm);
    };
    extend(pc, regs, vm, object, extended)
}

#[inline(always)]
fn extend(pc: Pc, regs: Regs, vm: &mut Vm, object: Gc<Object>, extended: ShapeRef) -> Pc {
    // SAFETY: both callers checked that the object has the shape which `extended` was made from.
    if unsafe { object.try_extend(extended, regs.get(pc.c())) } {
        return next(pc, regs, vm);
    }
    extend_out_of_line(pc, regs, vm, object, extended)
}

#[inline(never)]
fn extend_out_of_line(pc: Pc, regs: Regs, vm: &mut Vm, object: Gc<Object>, extended: ShapeRef) -> Pc {
    vm.heap.extend(object, extended, regs.get(pc.c()));
    to_loop(pc.next(), regs, vm)
}

/// `a` = an object of the cached shape, with room for `x` slots. That must be a child of `d`, if it `HAS_PARENT`.
pub(super) fn new_object<const HAS_PARENT: bool>(pc: Pc, regs: Regs, vm: &mut Vm) -> Pc {
    if HAS_PARENT && !pc.shape().parent.same_words(regs.get(pc.d())) {
        return miss(pc, regs, vm);
    }
    match vm.heap.try_object(pc.shape(), pc.x() as usize) {
        Some(object) => answer(pc, regs, vm, object),
        None => miss(pc, regs, vm),
    }
}
