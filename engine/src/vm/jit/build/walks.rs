//! Inlined `each`: starting a walk, each pass, and its end.

use super::sequences::{LENGTH, OCTET, WALKERS};
use super::state::Val;
use super::{Builder, Step};
use crate::compile::bytecode::{Label, Reg};
use crate::heap::{Slot, Tag, Value};
use crate::vm::dispatch::Cursor;
use crate::vm::jit::graph::{IntCC, Memory, Op, Ty, Var};
use crate::vm::jit::runtime::services;
use crate::vm::jit::tiers::{Case, Tags, Traits};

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

    /// Builds one kind of walk that the site has seen, and leaves the others, and a Map's holes, to the runtime.
    pub(super) fn each_next_in_general(&mut self, state: Reg, binder: Reg, is_pair: bool, body: Label) -> Step {
        let ((head, position), traits) = (self.words(self.get(state + 1)), self.site().traits);
        let kind = [(Traits::COUNTED, Cursor::Count), (Traits::OCTETS, Cursor::Octets)]
            .into_iter()
            .find_map(|(seen, kind)| traits.contains(seen).then_some(kind))
            .unwrap_or(Cursor::Entries);
        let is_other = self.compare_to(IntCC::NotEqual, head, kind.at(0).head());
        let others = |builder: &mut Self| {
            builder.graph.block_mut(builder.state.block).is_cold = true;
            builder.advance_in_runtime(state, binder, is_pair, body)
        };
        self.split(is_other, others)?;
        let pass = |builder: &mut Self, next, [first, second]: [Val; 2]| {
            builder.pass_with([Val::Any(head, next), first, second], state, binder, is_pair, body)
        };
        let walked = self.words(self.get(state)).1;
        if let Cursor::Count = kind {
            let is_done = self.compare(IntCC::Equal, position, walked);
            self.split(is_done, Builder::next)?;
            let ascends = self.compare(IntCC::SignedLessThan, position, walked);
            let [up, down] = [1, -1].map(|step| self.offset(position, step));
            let next = self.pure(Op::Select, Ty::Word, &[ascends, up, down]);
            return pass(self, next, [Val::Int(position), Val::NULL]);
        }
        let len = self.load_part(walked, LENGTH, Ty::Word);
        let is_done = self.compare(IntCC::UnsignedGreaterThanOrEqual, position, len);
        self.split(is_done, Builder::next)?;
        if let Cursor::Octets = kind {
            let (address, next) = (self.apply(Op::Add, walked, position), self.offset(position, 1));
            let octet = self.load_part(address, OCTET, Ty::Word);
            return pass(self, next, [Val::Int(octet), Val::NULL]);
        }
        let (address, offset) = self.element_address(walked, position);
        let key = self.load_slot(address, offset, Memory::ELEMENTS, Tags::default())?;
        let is_hole = self.has_tag(key, Tag::Absent);
        self.split(is_hole, others)?;
        let value = self.load_slot(address, offset + size_of::<Slot>() as i32, Memory::ELEMENTS, Tags::default())?;
        let next = self.offset(position, 2);
        pass(self, next, [key, value])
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
