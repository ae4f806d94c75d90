//! Objects that are allocated only on the paths where they escape.

use std::rc::Rc;

use super::Builder;
use super::state::{Allocation, Fact, Unmade, Val};
use crate::heap::layout::{self, Header};
use crate::heap::{ShapeRef, Slot, Tag};
use crate::vm::Standard;
use crate::vm::jit::graph::{Memory, Op, Place, Ty, Var, Width};
use crate::vm::jit::runtime::Recipe;

const SLOT: usize = size_of::<Slot>();
/// So that an unmade Array's buffer, or a Closure, is a small cell.
pub const MOST_CONTENTS: usize = 24;
/// On one path. Every exit lists those that are live, and one escape may make them all.
const MOST_ALLOCATIONS: usize = 256;

impl Builder<'_> {
    pub(super) fn defer(&mut self, recipe: Recipe, contents: Vec<Val>) -> Val {
        self.serial += 1;
        self.is_too_large |= self.state.allocations.len() >= MOST_ALLOCATIONS;
        let origin = self.path_from_here();
        self.state.allocations.push((self.serial, Allocation::Unmade(Rc::new(Unmade { recipe, contents, origin }))));
        Val::Unmade(self.serial)
    }

    /// Tells the present instruction of the present frame from every other.
    pub(super) fn path_from_here(&self) -> u64 {
        (self.frame().path ^ self.frame().code.pc(self.frame().index).address() as u64)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15)
            .rotate_left(29)
    }

    fn record(&mut self, val: Val) -> &mut Allocation {
        let Val::Unmade(id) = val else { unreachable!("only an unmade object has a record") };
        &mut self.state.allocations.iter_mut().rev().find(|(known, _)| *known == id).expect("it has a record").1
    }

    /// `val` must be unmade.
    pub(super) fn edit(&mut self, val: Val) -> &mut Unmade {
        let Allocation::Unmade(unmade) = self.record(val) else { unreachable!("it has been made") };
        Rc::make_mut(unmade)
    }

    /// `val`, as something that can be stored or passed.
    pub(super) fn escape(&mut self, val: Val) -> Val {
        let Some(unmade) = self.state.unmade(val).cloned() else { return self.state.resolve(val) };
        let count = unmade.contents.len();
        let (tag, cell, first) = match unmade.recipe {
            Recipe::Text => {
                let made = self.make_text(&unmade.contents);
                *self.record(val) = Allocation::Made(made);
                return made;
            }
            Recipe::Object { shape, room, .. } => {
                let room = count.max(room.into());
                let cell = self.allocate_object(Header::object(room), layout::OBJECT_BYTES + room * SLOT, shape);
                let slots = self.offset(cell, layout::OBJECT_BYTES as i64);
                self.store(cell, layout::SLOTS, slots, Memory::FIXED);
                let place = Place { offset: layout::SLOTS, width: Width::Whole, memory: Memory::SHAPE };
                self.learn(Fact::Loaded { address: cell, place, ty: Ty::Word, result: slots });
                (Tag::Object, cell, (cell, layout::OBJECT_BYTES))
            }
            Recipe::Cell => {
                let cell = self.allocate(Header::var_cell(), layout::CELL_VALUE as usize + SLOT);
                (Tag::Cell, cell, (cell, layout::CELL_VALUE as usize))
            }
            Recipe::Closure(function) => {
                let shape = self.vm.realm.shape(Standard::Object);
                let cell =
                    self.allocate_bare(Header::closure(shape), layout::CAPTURES as usize + (count - 1) * SLOT, shape);
                let (function, captures) = (self.cell(function), self.word(count as u64 - 1));
                self.store(cell, layout::FUNCTION, function, Memory::FIXED);
                self.store(cell, layout::CAPTURE_COUNT, captures, Memory::FIXED);
                (Tag::Closure, cell, (cell, layout::CAPTURES as usize - SLOT))
            }
            Recipe::Array(shape) => {
                let (array, buffer) = self.allocate_sequence(Tag::Array, shape, count, count);
                (Tag::Array, array, (buffer, layout::ELEMENTS as usize))
            }
        };
        let made = Val::Pointer(tag, cell);
        *self.record(val) = Allocation::Made(made);
        for (index, &content) in unmade.contents.iter().enumerate() {
            let offset = if tag == Tag::Closure && index == 0 { layout::THIS } else { (first.1 + index * SLOT) as i32 };
            // Each object of a chain makes the next.
            stacker::maybe_grow(64 * 1024, 1 << 20, || self.fill_slot(first.0, offset, content, Memory::FIXED));
        }
        made
    }

    /// An Array or a List, and its buffer, whose first `len` elements the caller must fill.
    pub(super) fn allocate_sequence(&mut self, tag: Tag, shape: ShapeRef, len: usize, capacity: usize) -> (Var, Var) {
        let buffer = self.allocate(Header::buffer(), layout::ELEMENTS as usize + capacity * SLOT);
        let sizes = self.word((len | capacity << 32) as u64);
        self.store(buffer, layout::LENGTH, sizes, Memory::FIXED);
        let sequence = self.allocate_bare(Header::sequence(tag, shape), layout::BUFFER as usize + 8, shape);
        self.store(sequence, layout::BUFFER, buffer, Memory::FIXED);
        (sequence, buffer)
    }

    /// An object with no room for slots.
    fn allocate_bare(&mut self, header: Header, bytes: usize, shape: ShapeRef) -> Var {
        let (cell, nowhere) = (self.allocate_object(header, bytes, shape), self.word(align_of::<Slot>() as u64));
        self.store(cell, layout::SLOTS, nowhere, Memory::FIXED);
        cell
    }

    fn allocate_object(&mut self, header: Header, bytes: usize, shape: ShapeRef) -> Var {
        let (cell, address) = (self.allocate(header, bytes), self.cell(shape));
        self.store(cell, layout::SHAPE, address, Memory::FIXED);
        self.learn(Fact::Shapes(cell, [shape].into()));
        cell
    }

    fn allocate(&mut self, header: Header, bytes: usize) -> Var {
        let cell = self.emit(Op::Allocate { bytes: bytes as u32 }, Ty::Word, &[self.state.ticks.var]);
        (self.state.ticks.var, self.state.ticks.is_stored) = (self.emit(Op::Second, Ty::Word, &[cell]), false);
        let address = self.vm.heap.colour_address();
        let address = self.word(address as u64);
        let colour =
            self.load_part(address, Place { offset: 0, width: Width::Byte, memory: Memory::MACHINE }, Ty::Word);
        let colour = self.apply_to(Op::ShiftLeft, colour, layout::COLOUR_SHIFT);
        let header = self.apply_to(Op::Or, colour, header.0 as i64);
        self.store(cell, 0, header, Memory::FIXED);
        cell
    }
}
