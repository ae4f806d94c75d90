//! Maps whose keys have no `hash` or `==` of their own.
//!
//! A search answers a position, which is remembered until some Map's keys change. So a test, a read and a write of one
//! key search once.

use std::cell::Cell;

use super::sequences::WALKERS;
use super::state::{Fact, Val};
use super::{Builder, Step};
use crate::heap::{Slot, Tag, Value, layout};
use crate::vm::jit::graph::{BlockId, End, IntCC, Memory, Op, Ty, Var};
use crate::vm::jit::runtime::services;
use crate::vm::jit::tiers::{Tags, Traits};

/// The outcome of a search.
#[derive(Clone, Copy)]
struct Search {
    map: Var,
    key: Val,
    position: Var,
    is_found: Var,
}

impl Builder<'_> {
    /// Whether `key`, which is the site's first operand, is likely to be plain.
    pub(super) fn has_plain_keys(&self, key: Val) -> bool {
        let seen = self.tag_of(key).map_or(self.site().operands[0], |tag| Tags::of(&[tag]));
        seen.iter().all(|tag| tag < Tag::Object)
    }

    /// A site that changes a Map which is being walked, or is not open, is left to the native.
    pub(super) fn may_change_map(&self) -> bool {
        self.site().is_trusted()
    }

    pub(super) fn entries(&mut self, map: Var) -> Var {
        self.load(map, layout::ENTRIES, Ty::Word, Memory::KEYS)
    }

    fn search(&mut self, map: Val, key: Val) -> Step<Search> {
        let key = match self.likely_tag(key, 0).filter(|_| self.site().is_trusted()) {
            Some(tag @ (Tag::Int | Tag::Str)) => self.expect(key, tag)?,
            _ => key,
        };
        let is_object = self.has_tag_from(key, Tag::Object);
        let is_plain = self.not(is_object);
        self.guard(is_plain)?;
        let (map, key) = (self.unboxed(map), self.escape(key));
        let known = self.state.recall(|fact| match *fact {
            Fact::Position { map: its_map, key: its_key, position } if (its_map, its_key) == (map, key) => {
                Some(position)
            }
            _ => None,
        });
        let position = match known {
            Some(position) => position,
            None => {
                self.position_of(map, key).inspect(|&position| self.learn(Fact::Position { map, key, position }))?
            }
        };
        Ok(Search { map, key, position, is_found: self.compare_to(IntCC::SignedGreaterThanOrEqual, position, 0) })
    }

    /// It is negative if the key is not there.
    fn position_of(&mut self, map: Var, key: Val) -> Step<Var> {
        let ((head, bits), tag) = (self.words(key), self.tag_of(key));
        let service = match tag {
            Some(Tag::Int) => services::find_int as *const (),
            Some(Tag::Str) => {
                self.guard_shorter(key, Value::LEAST_BULK)?;
                services::find_string as _
            }
            _ => return self.ask(services::find as _, &[map, head, bits]),
        };
        let last = self.describe(Cell::new(0_usize));
        let ask = |builder: &mut Self| builder.service(service, &[map, bits, last], Memory::FIXED).1;
        let guess = match tag {
            Some(Tag::Int) if !self.site().traits.contains(Traits::SCATTERED) => {
                let first = self.load(map, layout::FIRST_KEY, Ty::Word, Memory::KEYS);
                let number = self.apply(Op::Subtract, bits, first);
                self.apply_to(Op::Multiply, number, 2)
            }
            // A constant tends to be where it last was.
            _ if key.value().is_some() => self.load(last, 0, Ty::Word, Memory::MACHINE),
            _ => return Ok(ask(self)),
        };
        let entries = self.entries(map);
        let len = self.load_half(entries, layout::LENGTH, Memory::KEYS);
        let (facts, wrong, after) = (self.state.facts.clone(), self.graph.add_block(), self.graph.add_block());
        let is_inside = self.compare(IntCC::UnsignedLessThan, guess, len);
        self.go_on_if(is_inside, wrong);
        let (address, offset) = self.element_address(entries, guess);
        for (part, word) in [(8, bits), (0, head)] {
            let stored = self.load(address, offset + part, Ty::Word, Memory::MACHINE);
            let is_same = self.compare(IntCC::Equal, stored, word);
            self.go_on_if(is_same, wrong);
        }
        self.end(End::Jump(after, vec![guess]));
        (self.state.block, self.state.facts) = (wrong, facts);
        self.graph.block_mut(wrong).is_cold = true;
        let asked = ask(self);
        self.end(End::Jump(after, vec![asked]));
        self.state.block = after;
        Ok(self.graph.add_parameter(after, Ty::Word))
    }

    fn go_on_if(&mut self, flag: Var, otherwise: BlockId) {
        let next = self.graph.add_block();
        self.end(End::Branch(flag, [next, otherwise]));
        self.state.block = next;
    }

    /// Where the value of a key that was found is.
    fn value_address(&mut self, search: Search) -> (Var, i32) {
        let entries = self.entries(search.map);
        let (address, offset) = self.element_address(entries, search.position);
        (address, offset + size_of::<Slot>() as i32)
    }

    fn found_value(&mut self, search: Search, seen: Tags) -> Step<Val> {
        let (address, offset) = self.value_address(search);
        self.load_slot(address, offset, Memory::MAP_VALUES, seen)
    }

    pub(super) fn map_size(&mut self, map: Val) -> Step {
        let map = self.unboxed(map);
        let size = self.load_half(map, layout::MAP_SIZE, Memory::KEYS);
        self.answer(Val::Int(size))
    }

    pub(super) fn map_contains(&mut self, map: Val, key: Val) -> Step {
        let search = self.search(map, key)?;
        self.answer_flag(search.is_found)
    }

    pub(super) fn map_at(&mut self, map: Val, key: Val) -> Step {
        let search = self.search(map, key)?;
        self.guard(search.is_found)?;
        let value = self.found_value(search, self.site().result)?;
        self.answer(value)
    }

    pub(super) fn map_at_if_absent(&mut self, map: Val, key: Val, otherwise: Val) -> Step {
        let search = self.search(map, key)?;
        self.split(search.is_found, |builder| {
            let value = builder.found_value(search, builder.site().result)?;
            builder.answer(value)
        })?;
        let is_literal = self.state.unmade(otherwise).is_some() && self.tag_of(otherwise) == Some(Tag::Closure);
        if !is_literal || self.is_metered() && !self.is_sure_to_inline(otherwise) {
            return self.miss();
        }
        // The native would have a script call the block.
        self.spend_if_metered();
        self.call_value(otherwise, &self.call_with(&[]))
    }

    /// Insists that the Map is open, and that nothing is walking or searching it.
    fn guard_changeable_map(&mut self, map: Var) -> Step {
        self.guard_open(map)?;
        let entries = self.entries(map);
        let users = [self.load_half(map, layout::SEARCHES, Memory::KEYS), self.load_part(entries, WALKERS, Ty::Word)];
        let users = self.apply(Op::Or, users[0], users[1]);
        let is_unused = self.compare_to(IntCC::Equal, users, 0);
        self.guard(is_unused)
    }

    /// Has the runtime change the keys, and answers what it does. It declines, with no effect, if memory is short.
    fn change_keys(&mut self, service: *const (), arguments: &[Var]) -> Step<Val> {
        let (head, bits) = self.machine_service(service, arguments, Memory::MAPS);
        let is_done = self.compare_to(IntCC::NotEqual, head, 0);
        self.guard(is_done)?;
        self.effect(Memory::MAPS);
        Ok(Val::Any(head, bits))
    }

    pub(super) fn map_put(&mut self, map: Val, key: Val, value: Val) -> Step {
        let search = self.search(map, key)?;
        self.guard_changeable_map(search.map)?;
        let value = self.escape(value);
        self.split(search.is_found, |builder| {
            let (address, offset) = builder.value_address(search);
            builder.store_slot(address, offset, Memory::MAP_VALUES, value);
            builder.answer(value)
        })?;
        let (key, words) = (self.words(search.key), self.words(value));
        self.change_keys(services::add_key as _, &[search.map, key.0, key.1, words.0, words.1])?;
        self.answer(value)
    }

    pub(super) fn map_remove(&mut self, map: Val, key: Val) -> Step {
        let search = self.search(map, key)?;
        self.guard(search.is_found)?;
        self.guard_changeable_map(search.map)?;
        let value = self.change_keys(services::remove_key as _, &[search.map, search.position])?;
        self.answer(value)
    }
}
