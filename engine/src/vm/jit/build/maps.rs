//! Reading Maps.

use std::cell::Cell;

use super::state::Val;
use super::{Builder, Step};
use crate::heap::{Slot, Tag, layout};
use crate::vm::jit::graph::{IntCC, Memory, Ty};
use crate::vm::jit::runtime::services;
use crate::vm::jit::tiers::Tags;

impl Builder<'_> {
    /// Whether `key`, which is the site's operand number `operand`, is likely to have no `hash` or `==` of its own.
    pub(super) fn has_plain_keys(&self, key: Val, operand: usize) -> bool {
        let seen = self.tag_of(key).map_or(self.site().operands[operand], |tag| Tags::of(&[tag]));
        seen.iter().all(|tag| tag < Tag::Object)
    }

    /// Builds `then` with the key's value, or an absent one.
    pub(super) fn find_in_map(&mut self, map: Val, key: Val, then: impl Fn(&mut Self, Val) -> Step) -> Step {
        let is_object = self.has_tag_from(key, Tag::Object);
        let is_plain = self.not(is_object);
        self.guard(is_plain)?;
        let (map, (head, bits), last) = (self.unboxed(map), self.words(key), self.describe(Cell::new(0_usize)));
        let search = |builder: &mut Self| {
            let (head, bits) = builder.service(services::map_get as _, &[map, head, bits, last], Memory::FIXED);
            then(builder, Val::Any(head, bits))
        };
        if key.value().is_some_and(|key| matches!(key.tag(), Tag::Str | Tag::Int)) {
            // A constant tends to be where it last was. No native declares that it changes Maps, so nothing is reused.
            let position = self.load(last, 0, Ty::Word, Memory::MACHINE);
            let entries = self.load(map, layout::ENTRIES, Ty::Word, Memory::MACHINE);
            let len = self.load_half(entries, layout::LENGTH, Memory::MACHINE);
            let is_inside = self.compare(IntCC::UnsignedLessThan, position, len);
            self.split(is_inside, |builder| {
                let (address, offset) = builder.element_address(entries, position);
                let stored = builder.load_slot(address, offset, Memory::MACHINE, Tags::default())?;
                let is_it = builder.same_words(stored, key);
                builder.split(is_it, |builder| {
                    let offset = offset + size_of::<Slot>() as i32;
                    let value = builder.load_slot(address, offset, Memory::MACHINE, Tags::default())?;
                    then(builder, value)
                })?;
                search(builder)
            })?;
        }
        search(self)
    }
}
