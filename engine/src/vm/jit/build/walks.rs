//! Inlined `each`: starting a walk, each pass, and its end.

use super::sequences::{LENGTH, WALKERS};
use super::state::Val;
use super::{Builder, Step};
use crate::compile::bytecode::{Label, Reg};
use crate::heap::{Slot, Tag, Value};
use crate::vm::dispatch::Cursor;
use crate::vm::jit::graph::{IntCC, Memory, Ty, Var};
use crate::vm::jit::runtime::services;
use crate::vm::jit::tiers::{Case, Tags};

impl Builder<'_> {
    pub(super) fn each_start(&mut self, state: Reg, next: Label) -> Step {
        let each = self.vm.heap.intern("each");
        let choose = |builder: &mut Self, case: &Case| {
            // For one with slots or another parent, the interpreter sends `each`, and pays for its calls.
            let is_inlined = case.tag != Tag::Bytes && (case.shape.is_pristine() || !builder.is_metered());
            (case.tag == Tag::Buffer || is_inlined && builder.is_standard_sequence(case, each)).then_some(case.tag)
        };
        self.dispatch(self.get(state + 2), choose, |builder, source, tag| {
            let buffer = if tag == Tag::Buffer { builder.unboxed(source) } else { builder.buffer(source) };
            builder.count_walker(buffer, 1);
            builder.set(state, Val::Pointer(Tag::Buffer, buffer));
            builder.set(state + 1, Val::of(Value::int(0)));
            builder.go(next as usize)
        })
    }

    fn count_walker(&mut self, buffer: Var, change: i64) {
        let walkers = self.load_part(buffer, WALKERS, Ty::Word);
        let walkers = self.offset(walkers, change);
        self.overwrite(buffer, WALKERS, walkers);
    }

    /// Has the runtime start the walk, in the frame's own slots.
    pub(super) fn each_start_in_general(&mut self, state: Reg, next: Label) -> Step {
        let (slot, source) = (self.frame().base + usize::from(state), self.get(state + 2));
        self.store_register(slot + 2);
        let address = self.offset(self.base, self.offset_of(slot).into());
        let (has_begun, _) = self.machine_service(services::begin_walk as _, &[address], Memory::WALKERS);
        self.effect(Memory::WALKERS);
        let is_refused = self.compare_to(IntCC::Equal, has_begun, 0);
        self.split(is_refused, |builder| builder.fall_back(source))?;
        for part in 0..3 {
            let val = self.load_slot(self.base, self.offset_of(slot + part), Memory::MACHINE, Tags::default())?;
            self.set(state + part as Reg, val);
        }
        self.go(next as usize)
    }

    pub(super) fn each_next(&mut self, state: Reg, binder: Reg, is_pair: bool, body: Label) -> Step {
        let seen = self.site().result;
        self.each_tag(self.get(state + 1), self.site().operands[0], Tags::of(&[Tag::Int]), |builder, cursor, _| {
            let (buffer, index) = (builder.words(builder.get(state)).1, builder.unboxed(cursor));
            let len = builder.load_part(buffer, LENGTH, Ty::Word);
            let has_more = builder.compare(IntCC::UnsignedLessThan, index, len);
            builder.split(has_more, |builder| {
                let (address, offset) = builder.element_address(buffer, index);
                let element = builder.load_slot(address, offset, Memory::ELEMENTS, seen)?;
                let cursor = Val::Int(builder.offset(index, 1));
                builder.pass_with([cursor, element, Val::NULL], state, binder, is_pair, body)
            })?;
            builder.next()
        })
    }

    fn pass_with(
        &mut self,
        [cursor, first, second]: [Val; 3],
        state: Reg,
        binder: Reg,
        is_pair: bool,
        body: Label,
    ) -> Step {
        self.set(state + 1, cursor);
        self.set(binder, first);
        if is_pair {
            self.set(binder + 1, second);
        }
        self.go(body as usize)
    }

    /// Only a pass over a Map that finds no hole is built here.
    pub(super) fn each_next_in_general(&mut self, state: Reg, binder: Reg, is_pair: bool, body: Label) -> Step {
        let (head, position) = self.words(self.get(state + 1));
        let is_map = self.compare_to(IntCC::Equal, head, Cursor::Entries.at(0).head());
        let others = |builder: &mut Self| builder.advance_in_runtime(state, binder, is_pair, body);
        let is_other = self.not(is_map);
        self.split(is_other, others)?;
        let buffer = self.words(self.get(state)).1;
        let len = self.load_part(buffer, LENGTH, Ty::Word);
        let is_done = self.compare(IntCC::UnsignedGreaterThanOrEqual, position, len);
        self.split(is_done, Builder::next)?;
        let (address, offset) = self.element_address(buffer, position);
        let key = self.load_slot(address, offset, Memory::ELEMENTS, Tags::default())?;
        let is_hole = self.has_tag(key, Tag::Absent);
        self.split(is_hole, others)?;
        let value = self.load_slot(address, offset + size_of::<Slot>() as i32, Memory::ELEMENTS, Tags::default())?;
        let cursor = Val::Any(head, self.offset(position, 2));
        self.pass_with([cursor, key, value], state, binder, is_pair, body)
    }

    /// Has the runtime move the walk on, in the spill buffer.
    fn advance_in_runtime(&mut self, state: Reg, binder: Reg, is_pair: bool, body: Label) -> Step {
        let (spill, offset) =
            (self.word(self.graph.addresses.spill as u64), |part: usize| (part * size_of::<Slot>()) as i32);
        (0..2).for_each(|part| self.fill_slot(spill, offset(part), self.get(state + part as Reg), Memory::MACHINE));
        let (has_more, _) = self.service(services::continue_walk as _, &[spill], Memory::FIXED);
        let has_more = self.compare_to(IntCC::NotEqual, has_more, 0);
        self.split(has_more, |builder| {
            let mut load = |part| builder.load_slot(spill, offset(part), Memory::MACHINE, Tags::default());
            let found = [load(1)?, load(2)?, load(3)?];
            builder.pass_with(found, state, binder, is_pair, body)
        })?;
        self.next()
    }

    pub(super) fn end_walk(&mut self, walked: Val) {
        if let Val::Pointer(Tag::Buffer, buffer) = self.state.resolve(walked) {
            return self.count_walker(buffer, -1);
        }
        let (head, bits) = self.words(walked);
        self.service(services::finish_walk as _, &[head, bits], Memory::WALKERS);
        self.effect(Memory::WALKERS);
    }
}
