//! How the outermost frame starts: its registers, and its checks for room.

use super::state::{Held, State, Val};
use super::{Builder, Frame, MOST_FAILURES, Step};
use crate::compile::bytecode::RegionKind;
use crate::heap::{Slot, Tag};
use crate::vm::code::CodeRef;
use crate::vm::jit::graph::{ExitId, Inst, IntCC, Memory, Op as Ir, Ty};
use crate::vm::jit::runtime::Reason;
use crate::vm::stack::BASE_OFFSET;

impl Builder<'_> {
    pub(super) fn start(&mut self, code: CodeRef, index: usize) {
        let mut frame = Frame::new(code, BASE_OFFSET, None, 0);
        let is_entry = code.proto.is_entry(index);
        let own_loop = frame.profile().flow.loops.iter().find(|range| *range.start() == index).filter(|_| !is_entry);
        frame.range = own_loop.cloned().unwrap_or(frame.range);
        frame.index = index;
        self.parts.is_whole_function = is_entry;
        self.push_frame(frame);
        self.state.regs.fill(Held { val: Val::NULL, is_stored: true });
        let no_room = is_entry.then(|| self.snapshot(Reason::NoRoom));
        self.load_ticks();
        let prologue = self.graph.blocks[0].insts.len();
        if is_entry && self.is_metered() {
            self.spend_tick();
            self.poll();
        }
        if !is_entry && code.proto.regions.iter().any(|region| region.kind == RegionKind::Home { has_token: true }) {
            // The frame may own a home already. Using up a number is what tells a callback so.
            self.new_home();
        }
        let first = self.exit();
        if self.load_registers().is_ok() {
            self.walk(index);
        }
        self.parts.is_worth_entering = self.step_count > 8 || !self.graph.loops.is_empty();
        no_room.inspect(|&no_room| self.add_prologue(prologue, no_room, first));
    }

    fn load_registers(&mut self) -> Step {
        let closure = self.load(self.base, self.offset_of(0) + 8, Ty::Word, Memory::MACHINE);
        self.state.regs[0].val = Val::Pointer(Tag::Closure, closure);
        let Frame { code, index, base, .. } = *self.frame();
        let profile = code.warmth.recorded();
        let is_trusted = profile.site(index).failures < MOST_FAILURES;
        let (given, is_entry) = (1 + code.proto.params.len(), self.parts.is_whole_function);
        // `this` is often live but never read, and whatever does read it has its own guard.
        for reg in profile.flow.live[index].iter().filter(|&reg| !is_entry || usize::from(reg) < given) {
            let (slot, seen) = (
                base + usize::from(reg),
                if is_trusted && reg != 0 { profile.arrival(index, reg) } else { Default::default() },
            );
            self.state.regs[slot].val = self.load_slot(self.base, self.offset_of(slot), Memory::MACHINE, seen)?;
        }
        Ok(())
    }

    /// Only now is it known how much room the function needs, and whether it calls.
    fn add_prologue(&mut self, at: usize, no_room: ExitId, first: ExitId) {
        let mut rest = self.graph.blocks[0].insts.split_off(at);
        let loaded_ticks = *self.graph.blocks[0].insts.last().expect("the ticks were loaded");
        self.state = State::default();
        let [frame_limit, machine_limit] = [
            self.address_of(|vm| &raw mut vm.jit.activation.frame_limit),
            self.address_of(|vm| &raw mut vm.jit.activation.machine_limit),
        ]
        .map(|limit| self.load(limit, 0, Ty::Word, Memory::MACHINE));
        let end = self.offset(self.base, (self.parts.extent * size_of::<Slot>()) as i64);
        let fits = self.compare(IntCC::UnsignedLessThanOrEqual, end, frame_limit);
        self.emit(Ir::Guard { holds: true, exit: no_room }, Ty::Flag, &[fits]);
        if self.has_calls {
            let pointer = self.emit(Ir::StackPointer, Ty::Word, &[]);
            let fits = self.compare(IntCC::UnsignedGreaterThanOrEqual, pointer, machine_limit);
            self.emit(Ir::Guard { holds: true, exit: no_room }, Ty::Flag, &[fits]);
        }
        if self.has_calls && !self.is_metered() {
            // The poll takes the load's place, so that all that used the one uses the other.
            self.graph.blocks[0].insts.retain(|&var| var != loaded_ticks);
            self.load_ticks();
            self.spend_tick();
            let fewer = self.settle_ticks(0);
            self.graph.insts[loaded_ticks.0 as usize] =
                Inst { op: Ir::Poll(first), ty: Ty::Word, operands: [fewer][..].into() };
            self.graph.blocks[0].insts.push(loaded_ticks);
            self.state.ticks.var = loaded_ticks;
            self.store_ticks();
        }
        self.graph.blocks[0].insts.append(&mut rest);
    }
}
