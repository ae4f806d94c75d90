//! The elements of Arrays, Lists and Bytes.

use super::state::Val;
use super::{Builder, Step};
use crate::compile::bytecode::Reg;
use crate::heap::{Slot, Tag, Value, layout};
use crate::vm::Standard;
use crate::vm::jit::graph::{IntCC, Memory, Op, Place, Ty, Var, Width};
use crate::vm::jit::runtime::{Recipe, services};
use crate::vm::jit::tiers::Tags;

pub const WALKERS: Place = Place { offset: layout::EXTRA, width: Width::Half, memory: Memory::WALKERS };
/// Whatever changes a length may change what is inside it too.
pub const LENGTH: Place = Place { offset: layout::LENGTH, width: Width::Half, memory: Memory::LENGTH };
pub const OCTET: Place = Place { offset: layout::ELEMENTS, width: Width::Byte, memory: Memory::ELEMENTS };
const RESIZING: Memory = Memory::LENGTH.or(Memory::ELEMENTS);

impl Builder<'_> {
    pub(super) fn defer_array(&mut self, elements: Vec<Val>) -> Val {
        self.defer(Recipe::Array(self.vm.realm.shape(Standard::Array)), elements)
    }

    pub(super) fn buffer(&mut self, sequence: Val) -> Var {
        let address = self.unboxed(sequence);
        self.load(address, layout::BUFFER, Ty::Word, Memory::LENGTH)
    }

    pub(super) fn size(&mut self, sequence: Val) -> Val {
        if let Some(unmade) = self.state.unmade(sequence) {
            return Val::of(Value::count(unmade.contents.len()));
        }
        let buffer = self.buffer(sequence);
        Val::Int(self.load_part(buffer, LENGTH, Ty::Word))
    }

    /// Where element `index` is, as an address and an offset.
    pub(super) fn element_address(&mut self, buffer: Var, index: Var) -> (Var, i32) {
        if let Some(known) = self.graph.constant(index).filter(|&known| known < 1 << 20) {
            return (buffer, layout::ELEMENTS + (known as usize * size_of::<Slot>()) as i32);
        }
        let bytes = self.apply_to(Op::ShiftLeft, index, size_of::<Slot>().ilog2().into());
        (self.apply(Op::Add, buffer, bytes), layout::ELEMENTS)
    }

    /// The buffer, and an index that is inside it.
    fn checked_index(&mut self, sequence: Val, index: Val) -> Step<(Var, Var)> {
        let index = self.expect(index, Tag::Int)?;
        let (index, buffer) = (self.unboxed(index), self.buffer(sequence));
        let len = self.load_part(buffer, LENGTH, Ty::Word);
        let is_inside = self.compare(IntCC::UnsignedLessThan, index, len);
        self.guard(is_inside)?;
        Ok((buffer, index))
    }

    fn checked_address(&mut self, sequence: Val, index: Val) -> Step<(Var, (Var, i32))> {
        let (buffer, index) = self.checked_index(sequence, index)?;
        Ok((buffer, self.element_address(buffer, index)))
    }

    fn element_at(&mut self, sequence: Val, index: Val, seen: Tags) -> Step<Val> {
        let position = self.state.resolve(index).value().and_then(Value::as_int);
        if let Some(&known) =
            self.state.unmade(sequence).zip(position).and_then(|(unmade, at)| unmade.contents.get(at as usize))
        {
            return Ok(self.state.resolve(known));
        }
        let (_, (address, offset)) = self.checked_address(sequence, index)?;
        self.load_slot(address, offset, Memory::ELEMENTS, seen)
    }

    pub(super) fn element(&mut self, sequence: Val, index: Val) -> Step {
        if self.tag_of(sequence) == Some(Tag::Bytes) {
            return self.octet(sequence, index, None);
        }
        let element = self.element_at(sequence, index, self.site().result)?;
        self.answer(element)
    }

    pub(super) fn first_elements(&mut self, array: Val, count: usize) -> Step<Vec<Val>> {
        (0..count).map(|index| self.element_at(array, Val::of(Value::count(index)), Tags::default())).collect()
    }

    pub(super) fn unpack(&mut self, first: Reg, src: Reg, count: u16) -> Step {
        let array = self.expect(self.get(src), Tag::Array)?;
        let elements = self.first_elements(array, count.into())?;
        (first..).zip(elements).for_each(|(reg, element)| self.set(reg, element));
        self.next()
    }

    pub(super) fn replace_element(&mut self, sequence: Val, index: Val, value: Val) -> Step {
        if self.tag_of(sequence) == Some(Tag::Bytes) {
            return self.octet(sequence, index, Some(value));
        }
        let (buffer, (address, offset)) = self.checked_address(sequence, index)?;
        self.guard_unshared(buffer)?;
        self.store_slot(address, offset, Memory::ELEMENTS, value);
        self.answer(value)
    }

    fn guard_unshared(&mut self, buffer: Var) -> Step {
        let walkers = self.load_part(buffer, WALKERS, Ty::Word);
        let is_unshared = self.compare_to(IntCC::Equal, walkers, 0);
        self.guard(is_unshared)
    }

    pub(super) fn guard_open(&mut self, object: Var) -> Step {
        let flags = Place { offset: layout::FLAGS, width: Width::Byte, memory: Memory::SHAPE };
        let flags = self.load_part(object, flags, Ty::Word);
        let open = self.apply_to(Op::And, flags, layout::OPEN);
        let is_open = self.compare_to(IntCC::NotEqual, open, 0);
        self.guard(is_open)
    }

    fn guard_changeable(&mut self, list: Val, buffer: Var) -> Step {
        let address = self.unboxed(list);
        self.guard_open(address)?;
        self.guard_unshared(buffer)
    }

    pub(super) fn last(&mut self, list: Val, removes_it: bool) -> Step<Val> {
        let size = self.size(list);
        let size = self.unboxed(size);
        let index = self.offset(size, -1);
        let (buffer, (address, offset)) = self.checked_address(list, Val::Int(index))?;
        let element = self.load_slot(address, offset, Memory::ELEMENTS, self.site().result)?;
        if removes_it {
            self.guard_changeable(list, buffer)?;
            self.barrier(address, offset, element);
            self.overwrite(buffer, LENGTH, index);
        }
        Ok(element)
    }

    pub(super) fn swap(&mut self, list: Val, first: Val, second: Val) -> Step {
        let ((buffer, first), (_, second)) = (self.checked_address(list, first)?, self.checked_address(list, second)?);
        self.guard_changeable(list, buffer)?;
        let [was_first, was_second] =
            [first, second].map(|(address, offset)| self.load_slot(address, offset, Memory::ELEMENTS, Tags::default()));
        for ((address, offset), val) in [(first, was_second?), (second, was_first?)] {
            self.store_slot(address, offset, Memory::ELEMENTS, val);
        }
        Ok(())
    }

    /// The buffer and its length, and whether it has no room for one more.
    fn room_in(&mut self, list: Val) -> (Var, Var, Var) {
        let buffer = self.buffer(list);
        let [len, walkers] = [LENGTH, WALKERS].map(|place| self.load_part(buffer, place, Ty::Word));
        let capacity = self.load_half(buffer, layout::CAPACITY, Memory::FIXED);
        // With walkers, this is at least 2^32, which no capacity is.
        let excess = self.apply_to(Op::ShiftLeft, walkers, 31);
        let excess = self.apply(Op::Add, excess, excess);
        let needed = self.apply(Op::Or, len, excess);
        (buffer, len, self.compare(IntCC::UnsignedGreaterThanOrEqual, needed, capacity))
    }

    pub(super) fn append(&mut self, list: Val, element: Val) -> Step {
        let (_, _, is_full) = self.room_in(list);
        let push = |builder: &mut Self| {
            let (buffer, len, is_full) = builder.room_in(list);
            let has_room = builder.not(is_full);
            builder.guard(has_room)?;
            let ((address, offset), element) = (builder.element_address(buffer, len), builder.escape(element));
            builder.fill_slot(address, offset, element, RESIZING);
            let longer = builder.offset(len, 1);
            builder.effect(RESIZING);
            builder.overwrite(buffer, LENGTH, longer);
            builder.answer(element)
        };
        self.split(is_full, |builder| {
            builder.graph.block_mut(builder.state.block).is_cold = true;
            let (machine, address, one) = (builder.machine(), builder.unboxed(list), builder.word(1));
            let reserve = builder.word((services::reserve as *const ()).expose_provenance() as u64);
            builder.store_ticks();
            builder.emit(Op::RareCall(RESIZING), Ty::Word, &[reserve, machine, address, one]);
            builder.load_spent_ticks();
            builder.state.forget(RESIZING);
            push(builder)
        })?;
        push(self)
    }

    /// Reads an octet; or replaces it with `value`, in Bytes that are not frozen.
    fn octet(&mut self, bytes: Val, index: Val, value: Option<Val>) -> Step {
        let (buffer, index) = self.checked_index(bytes, index)?;
        let address = self.apply(Op::Add, buffer, index);
        let Some(value) = value else {
            let octet = self.load_part(address, OCTET, Ty::Word);
            return self.answer(Val::Int(octet));
        };
        let value = self.expect(value, Tag::Int)?;
        let octet = self.unboxed(value);
        let fits = self.compare_to(IntCC::UnsignedLessThan, octet, 256);
        self.guard(fits)?;
        self.guard_unshared(buffer)?;
        self.overwrite(address, OCTET, octet);
        self.answer(value)
    }
}
