//! Cells, captures, Closure literals and return homes.

use super::state::Val;
use super::unmade::MOST_CONTENTS;
use super::{Builder, Step};
use crate::compile::bytecode::{CaptureSource, Op, Reg};
use crate::heap::{Slot, Tag, Value, layout};
use crate::vm::jit::graph::{Memory, Ty};
use crate::vm::jit::runtime::{Reason, Recipe, services};
use crate::vm::jit::tiers::Tags;
use crate::vm::stack::BASE_OFFSET;

impl Builder<'_> {
    pub(super) fn variable(&mut self, op: Op) -> Step {
        let seen = self.site().result;
        let value = match op {
            Op::NewCell { src, .. } => {
                self.defer(Recipe::Cell, vec![src.map_or(Val::of(Value::ABSENT), |src| self.get(src))])
            }
            Op::GetCell { cell, .. } => self.read_cell(self.get(cell), seen)?,
            Op::SetCell { cell, src } => return self.set_cell(self.get(cell), src),
            Op::GetCapture { index, .. } => self.capture(index, seen)?,
            Op::GetCapturedCell { index, .. } => {
                let cell = self.captured_cell(index)?;
                self.read_cell(cell, seen)?
            }
            Op::SetCapturedCell { index, src } => {
                let cell = self.captured_cell(index)?;
                return self.set_cell(cell, src);
            }
            Op::TryCapturedCell { dst, index, found } => {
                let cell = self.captured_cell(index)?;
                let value =
                    self.read_cell(cell, if self.is_unseen(self.frame().index + 1) { seen } else { Tags::default() })?;
                let is_absent = self.has_tag(value, Tag::Absent);
                self.split(is_absent, Builder::next)?;
                self.set(dst, value);
                return self.go(found as usize);
            }
            Op::NewClosure { this, child, .. } => return self.new_closure(this, child),
            _ => unreachable!("{op:?} is not about a variable"),
        };
        self.answer(value)
    }

    fn read_cell(&mut self, cell: Val, seen: Tags) -> Step<Val> {
        if let Some(unmade) = self.state.unmade(cell) {
            return Ok(self.state.resolve(unmade.contents[0]));
        }
        let address = self.words(cell).1;
        self.load_slot(address, layout::CELL_VALUE, Memory::CELL, seen)
    }

    pub(super) fn set_cell(&mut self, cell: Val, src: Reg) -> Step {
        let value = self.get(src);
        if self.state.unmade(cell).is_some() {
            self.edit(cell).contents[0] = value;
        } else {
            let address = self.words(cell).1;
            self.store_slot(address, layout::CELL_VALUE, Memory::CELL, value);
        }
        self.next()
    }

    /// The `this` of a Closure, and then its captures, by number.
    pub(super) fn part_of_closure(&mut self, closure: Val, part: usize, seen: Tags) -> Step<Val> {
        if let Some(unmade) = self.state.unmade(closure) {
            return Ok(self.state.resolve(unmade.contents[part]));
        }
        if let Some(known) = self.state.resolve(closure).value().and_then(Value::as_plain_closure) {
            return Ok(self.constant(part.checked_sub(1).map_or(&known.this, |index| &known.captures()[index]).get()));
        }
        let offset =
            part.checked_sub(1).map_or(layout::THIS, |index| layout::CAPTURES + (index * size_of::<Slot>()) as i32);
        let address = self.words(closure).1;
        self.load_slot(address, offset, Memory::FIXED, seen)
    }

    fn capture(&mut self, index: u32, seen: Tags) -> Step<Val> {
        self.part_of_closure(self.state.regs[self.frame().base - BASE_OFFSET].val, 1 + index as usize, seen)
    }

    fn captured_cell(&mut self, index: u32) -> Step<Val> {
        let cell = self.capture(index, Tags::default())?;
        Ok(self.assume(cell, Tag::Cell))
    }

    fn new_closure(&mut self, this: Reg, child: u32) -> Step {
        let code = self.frame().code;
        let child = &code.proto.children[child as usize];
        if child.captures.len() > MOST_CONTENTS {
            return self.leave(Reason::Planned);
        }
        let mut contents = vec![self.get(this)];
        for source in &child.captures {
            contents.push(match *source {
                CaptureSource::Reg(reg) => self.get(reg),
                CaptureSource::CellIn(reg) => self.read_cell(self.get(reg), Tags::default())?,
                CaptureSource::Capture(index) => self.capture(index, Tags::default())?,
                CaptureSource::Absent => Val::of(Value::ABSENT),
            });
        }
        let function = self.vm.function_for(code.module, child.scope);
        self.keep(function);
        let closure = self.defer(Recipe::Closure(function), contents);
        self.answer(closure)
    }

    /// A prologue's instruction. `sent_home` is the method home of an inlined send.
    pub(super) fn enter(&mut self, op: Op, sent_home: Option<Val>) -> Step {
        let (home, inherits, method_home) = match op {
            Op::EnterPlain { home, inherits_home, method_home } => (home, inherits_home, method_home),
            Op::EnterMethod { home, method_home } => (home, false, method_home),
            Op::NewHome { dst } => (Some(dst), false, None),
            _ => unreachable!("{op:?} is not a prologue"),
        };
        if let Some(reg) = home {
            let token = if inherits { self.inherited_home()? } else { self.new_home() };
            self.set(reg, token);
        }
        let is_plain = matches!(op, Op::EnterPlain { .. });
        if let Some(reg) = method_home {
            let holder = match sent_home {
                _ if is_plain => self.capture(inherits.into(), Tags::default())?,
                Some(holder) => holder,
                None => self.handed_home(),
            };
            self.set(reg, holder);
        }
        self.go(self.frame().index + 1 + usize::from(is_plain))
    }

    fn inherited_home(&mut self) -> Step<Val> {
        Ok(match self.capture(0, Tags::default())? {
            Val::Home { path, number, .. } => Val::Home { path, is_owned: false, number },
            other => {
                let number = self.words(other).1;
                Val::Home { path: u64::MAX, is_owned: false, number }
            }
        })
    }

    pub(super) fn new_home(&mut self) -> Val {
        let address = self.address_of(|vm| &raw mut vm.next_home);
        let last = self.load(address, 0, Ty::Word, Memory::MACHINE);
        let number = self.offset(last, 1);
        self.store(address, 0, number, Memory::MACHINE);
        // A block that is its own home belongs to no frame that could simply return.
        let path = if matches!(self.frame().op(), Op::NewHome { .. }) { u64::MAX } else { self.frame().path };
        Val::Home { path, is_owned: true, number }
    }

    /// The method home that the caller of the outermost frame has handed over.
    fn handed_home(&mut self) -> Val {
        let address = self.address_of(|vm| &raw mut vm.method_home);
        let holder = self.load(address, 0, Ty::Word, Memory::MACHINE);
        let (head, bits) = self.words(self.get(0));
        let (head, bits) = self.service(services::method_home as _, &[holder, head, bits], Memory::FIXED);
        Val::Any(head, bits)
    }
}
