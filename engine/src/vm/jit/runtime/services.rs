//! The small things that machine code has Rust do. None of them collects or starts a script.
//!
//! One that answers a head of zero has done nothing, and leaves the instruction to the general way.

use std::cell::Cell;

use super::Words;
use crate::heap::{Gc, MapObject, Name, Object, Sequence, Slot, State, Str, Value, end_walk};
use crate::vm::dispatch::{self, Regs};
use crate::vm::{Field, Standard, Vm};

impl Words {
    const DECLINED: Words = Words::SURFACED;

    #[inline(always)]
    fn offer(value: Option<Value>) -> Words {
        value.map_or(Words::DECLINED, Words::of)
    }

    #[inline(always)]
    fn given(self) -> Value {
        self.value().expect("machine code passes a value")
    }

    #[inline(always)]
    fn position(found: Option<usize>) -> Words {
        Words(1, found.map_or(u64::MAX, |position| position as u64))
    }

    #[inline(always)]
    fn flag(is_set: bool) -> Words {
        Words(is_set.into(), 0)
    }
}

pub(super) extern "C" fn shade(vm: &mut Vm, slot: &Slot) {
    vm.heap.shade(slot.get());
}

/// Refills the free list for cells of `bytes`.
pub(super) extern "C" fn allocate(vm: &mut Vm, bytes: usize, ticks: i64) {
    vm.heap.ticks = ticks as i32;
    vm.heap.replenish(bytes);
}

/// Gives a sequence a buffer that has no walkers, and room for `additional` more, if memory allows.
pub extern "C" fn reserve(vm: &mut Vm, sequence: Gc<Sequence>, additional: usize) {
    _ = sequence.reserve(&mut vm.heap, additional);
}

/// Its answer is in the second word. It declines a value whose comparison must be paid for.
pub extern "C" fn is_identical(left: Words, right: Words) -> Words {
    let (left, right) = (left.given(), right.given());
    if left.is_bulky() { Words::DECLINED } else { Words(1, left.is_identical(right).into()) }
}

/// The second word is the position of a key that overrides nothing, or a negative one. It declines a bulky key.
pub extern "C" fn find(map: Gc<MapObject>, key: Words) -> Words {
    if key.given().is_bulky() { Words::DECLINED } else { Words::position(map.find(key.given())) }
}

/// These two never decline, and note in `last` where they have found it.
pub extern "C" fn find_int(map: Gc<MapObject>, key: i64, last: &Cell<usize>) -> Words {
    Words::position(map.find_int(key).inspect(|&found| last.set(found)))
}

pub extern "C" fn find_string(map: Gc<MapObject>, key: Gc<Str>, last: &Cell<usize>) -> Words {
    Words::position(map.find_string(key).inspect(|&found| last.set(found)))
}

pub extern "C" fn new_map(vm: &mut Vm, room: usize) -> Words {
    Words::of(vm.heap.map_with_room(vm.realm.shape(Standard::Map), false, room))
}

/// For a key that is not there.
pub extern "C" fn add_key(vm: &mut Vm, map: Gc<MapObject>, key: Words, value: Words) -> Words {
    Words::flag(map.append(&mut vm.heap, key.given(), value.given(), None).is_ok())
}

pub extern "C" fn remove_key(vm: &mut Vm, map: Gc<MapObject>, position: usize) -> Words {
    Words::offer(map.remove_at(&mut vm.heap, position).ok())
}

/// The String of the `count` pieces from `first` on.
pub extern "C" fn join(vm: &mut Vm, first: *const Slot, count: usize) -> Words {
    // SAFETY: machine code has just written that many values there, in the spill buffer, which the heap never touches.
    Words::of(vm.heap.string_of_pieces(unsafe { std::slice::from_raw_parts(first, count) }).value())
}

/// Starts the `each` whose registers begin at `state`, if the interpreter would walk its source itself.
pub extern "C" fn begin_walk(vm: &mut Vm, state: Regs) -> Words {
    Words::flag(vm.begin_walk(state))
}

/// Moves that `each` on, and puts what it finds in the two slots after the cursor. Answers whether there was anything.
pub extern "C" fn continue_walk(state: Regs) -> Words {
    let advanced = dispatch::advance_walk(state).inspect(|&(cursor, [first, second])| {
        (1..).zip([cursor, first, second]).for_each(|(index, value)| state.nth(index).set_unbarriered(value));
    });
    Words::flag(advanced.is_some())
}

/// The method home that a send has handed over, where nobody means the receiver.
pub extern "C" fn method_home(holder: Option<Gc<Object>>, this: Words) -> Words {
    Words::of(holder.map_or(this.given(), |holder| holder.value()))
}

pub extern "C" fn finish_walk(walked: Words) -> Words {
    end_walk(walked.given());
    Words::DECLINED
}

/// A name that an instruction reads or writes in objects of many shapes.
pub struct Member {
    pub name: Name,
    /// Where it was last found.
    pub guess: Cell<usize>,
}

impl Member {
    #[inline(always)]
    fn local<'o>(&self, object: &'o Gc<Object>) -> Option<&'o Slot> {
        let shape = object.shape();
        if !shape.has_at(self.guess.get(), self.name.string().address()) {
            self.guess.set(shape.index_of(self.name).filter(|_| !shape.is_unique())?);
            shape.list_names();
        }
        Some(&object.slots()[self.guess.get()])
    }
}

/// Reads a slot. A Closure is extracted if that takes only one small cell.
pub extern "C" fn get_member(vm: &mut Vm, member: &Member, receiver: Words) -> Words {
    let receiver = receiver.given();
    let local = receiver.as_object().and_then(|object| member.local(&object).map(Slot::get));
    if let Some(data) = local.filter(|value| !value.is_closure()) {
        return Words::of(data);
    }
    let is_simple =
        |(stored, _): &(Value, _)| !stored.is_closure() || stored.as_object().is_some_and(|it| it.is_pristine());
    let found = vm.lookup(receiver, member.name).filter(is_simple);
    Words::offer(found.and_then(|(stored, home)| vm.extract(stored, receiver, home).ok()))
}

/// Whether lookup finds a built-in method in its own place.
pub extern "C" fn is_standard(vm: &mut Vm, member: &Member, receiver: Words) -> Words {
    Words::flag(vm.entry(receiver.given(), member.name).is_standard)
}

/// Writes a slot of an object that shares its shape.
pub extern "C" fn set_member(vm: &mut Vm, member: &Member, receiver: Words, value: Words) -> Words {
    let object = receiver.given().as_object().filter(|object| object.state() != State::Frozen);
    let slot = object.as_ref().and_then(|object| member.local(object));
    Words::flag(slot.inspect(|slot| vm.heap.store(slot, value.given())).is_some())
}

/// These two answer as a native does.
pub extern "C" fn get_field(vm: &mut Vm, field: &&'static dyn Field, owner: Words) -> Words {
    field.get(vm, owner.given()).map_or(Words::NONE, Words::of)
}

pub extern "C" fn set_field(vm: &mut Vm, field: &&'static dyn Field, owner: Words, value: Words) -> Words {
    field.set(vm, owner.given(), value.given()).map_or(Words::NONE, |()| Words::of(Value::NULL))
}
