//! Map literals. No script sees the Map until it is whole, so constant keys are compared as the code is built.

use super::calls::Activation;
use super::state::{Fact, Val};
use super::{Builder, Step};
use crate::compile::bytecode::{Op, Reg, WINDOW_HEAD};
use crate::heap::{MOST_ENTRIES_WITHOUT_INDEX, Slot, Tag, Value, layout};
use crate::vm::Standard;
use crate::vm::jit::graph::{Memory, Place, Var, Width};
use crate::vm::jit::runtime::services;

impl Builder<'_> {
    pub(super) fn new_map(&mut self, dst: Reg, factory: Reg) -> Step {
        if !self.get(factory).value().is_some_and(|factory| self.vm.realm.is(factory, Standard::Map)) {
            return self.miss();
        }
        let later = self.frame().code.proto.ops[self.frame().index + 1..].iter();
        let own = later.take_while(|op| !matches!(op, Op::NewMap { dst: next, .. } if *next == dst));
        let entries = own.filter(|op| matches!(op, Op::AddEntry { map, .. } if *map == dst));
        let room = entries.take(MOST_ENTRIES_WITHOUT_INDEX).count();
        let wanted = self.word(room as u64);
        let (_, map) = self.machine_service(services::new_map as _, &[wanted], Memory::FIXED);
        self.learn(Fact::Literal { map, keys: [].into(), room });
        self.answer(Val::Pointer(Tag::Map, map))
    }

    pub(super) fn add_entry(&mut self, map: Reg, window: Reg) -> Step {
        let (map, [key, value]) = (self.get(map), [0, 1].map(|index| self.get(window + WINDOW_HEAD + index)));
        if let (Val::Pointer(Tag::Map, map), Some(key)) = (map, key.value())
            && let Some((mut keys, room)) = self.take_literal(map)
            && keys.len() < room
            && (key.is(Tag::Int) || key.is(Tag::Str) && !key.is_bulky())
            && keys.iter().all(|known| !known.is_identical(key))
        {
            keys.push(key);
            self.write_last_entry(map, &keys, value);
            self.learn(Fact::Literal { map, keys: keys.into(), room });
            return self.answer(value);
        }
        // Every literal around this one loses its way too, since its Map may be this one by another name.
        self.state.facts.retain(|(_, fact)| !matches!(fact, Fact::Literal { .. }));
        let (closure, call) = (self.constant(self.vm.realm.methods.add_entry.value()), self.call_with(&[key, value]));
        self.activate(Activation { closure, this: map, home: None }, &call)
    }

    /// The keys that `map` has so far and its room, which are then forgotten.
    fn take_literal(&mut self, map: Var) -> Option<(Vec<Value>, usize)> {
        let is_its = |(_, fact): &mut (u32, Fact)| matches!(fact, Fact::Literal { map: its, .. } if *its == map);
        match self.state.facts.extract_if(.., is_its).next()? {
            (_, Fact::Literal { keys, room, .. }) => Some((keys.to_vec(), room)),
            _ => None,
        }
    }

    fn write_last_entry(&mut self, map: Var, keys: &[Value], value: Val) {
        let (value, entries, count) = (self.escape(value), self.entries(map), keys.len());
        for (place, val) in (2 * count - 2..).zip([Val::of(keys[count - 1]), value]) {
            self.fill_slot(entries, layout::ELEMENTS + (place * size_of::<Slot>()) as i32, val, Memory::MAPS);
        }
        for (cell, offset, length) in [(entries, layout::LENGTH, 2 * count), (map, layout::MAP_SIZE, count)] {
            let length = self.word(length as u64);
            self.overwrite(cell, Place { offset, width: Width::Half, memory: Memory::KEYS }, length);
        }
        for (number, &key) in keys.iter().enumerate() {
            let position = self.word(2 * number as u64);
            self.learn(Fact::Position { map, key: Val::of(key), position });
        }
    }
}
