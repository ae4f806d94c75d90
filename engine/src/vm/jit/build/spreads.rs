//! Spreading an Array into arguments, and an object into another. What they are gathered in is never allocated.

use super::cases::Found;
use super::state::Val;
use super::unmade::MOST_CONTENTS;
use super::{Builder, Step};
use crate::compile::bytecode::Reg;
use crate::heap::{MOST_INLINE_SLOTS, Name, ShapeRef, Tag, Value};
use crate::syntax::ast::{Run, Symbol};
use crate::vm::jit::graph::IntCC;
use crate::vm::jit::runtime::Recipe;
use crate::vm::jit::tiers::{Case, Tags};

impl Builder<'_> {
    /// The elements of an Array that has not been allocated.
    pub(super) fn unmade_elements(&self, array: Val) -> Option<Vec<Val>> {
        let unmade = self.state.unmade(array).filter(|unmade| matches!(unmade.recipe, Recipe::Array(_)))?;
        Some(unmade.contents.iter().map(|&element| self.state.resolve(element)).collect())
    }

    pub(super) fn push_arguments(&mut self, list: Reg, more: Vec<Val>) -> Step {
        let list = self.get(list);
        if self.unmade_elements(list).is_none_or(|known| known.len() + more.len() > MOST_CONTENTS) {
            return self.miss();
        }
        self.edit(list).contents.extend(more);
        self.next()
    }

    pub(super) fn spread_arguments(&mut self, list: Reg, src: Reg) -> Step {
        let source = self.get(src);
        let elements = match (self.unmade_elements(source), self.site().only_length()) {
            (Some(elements), _) => elements,
            (None, Some(length)) if self.site().is_trusted() => {
                let array = self.expect_length(source, IntCC::Equal, length)?;
                self.first_elements(array, length)?
            }
            // A longer one must be paid for.
            _ if list == src => {
                self.expect_length(source, IntCC::UnsignedLessThan, Value::LEAST_BULK / size_of::<Value>())?;
                return self.next();
            }
            _ => return self.miss(),
        };
        if list != src {
            return self.push_arguments(list, elements);
        }
        let copy = self.defer_array(elements);
        self.set(list, copy);
        self.next()
    }

    fn expect_length(&mut self, array: Val, condition: IntCC, length: usize) -> Step<Val> {
        let array = self.expect(array, Tag::Array)?;
        let size = self.size(array);
        let size = self.unboxed(size);
        let holds = self.compare_to(condition, size, length as u64);
        self.guard(holds).map(|()| array)
    }

    /// Brings the slots of `source` into an object that is being built, but for those that its body declares.
    pub(super) fn compose(&mut self, object: Reg, source: Reg, declared: Run<Symbol>) -> Step {
        let (code, object) = (self.frame().code, self.get(object));
        let Some(Recipe::Object { shape: before, .. }) = self.state.unmade(object).map(|unmade| unmade.recipe) else {
            return self.miss();
        };
        let brought = |shape: ShapeRef| -> Vec<(usize, Name)> {
            let declared = declared.of_parallel(&code.name_lists);
            shape.names().into_iter().enumerate().filter(|(_, name)| !declared.contains(name)).collect()
        };
        let choose = |_: &mut Self, case: &Case| {
            let is_plain = case.tag == Tag::Object && case.object.is_none() && case.class.is_none();
            let fits = before.slot_count() + case.shape.slot_count() <= MOST_INLINE_SLOTS;
            let are_new = || brought(case.shape).iter().all(|&(_, name)| before.index_of(name).is_none());
            (is_plain && fits && are_new()).then_some(case.shape)
        };
        self.dispatch(self.get(source), choose, |builder, source, shape| {
            let (mut extended, mut values) = (before, Vec::new());
            for (index, name) in brought(shape) {
                values.push(builder.read(source, Found::Local(index), name, Tags::default())?);
                extended = builder.vm.heap.extended_shape(extended, name);
            }
            builder.keep(extended);
            builder.extend_unmade(object, extended, values)
        })
    }
}
