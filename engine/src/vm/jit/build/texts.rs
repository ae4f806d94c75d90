//! Strings: reading ASCII, and joining short pieces.
//!
//! A chain of `+` stays unmade, so only its last String is ever allocated, and a number in it is written once.

use super::state::Val;
use super::{Builder, Step};
use crate::heap::{Slot, Tag, Value, layout};
use crate::vm::jit::graph::{IntCC, Memory, Op, Place, Ty, Var, Width};
use crate::vm::jit::runtime::{Recipe, services};
use crate::vm::jit::tiers::{LEAST_LONG_TEXT, Traits};

/// So that no native would have charged for the whole.
const MOST_PIECES: usize = Value::LEAST_BULK / LEAST_LONG_TEXT;
pub const FLAGS: Place = Place { offset: layout::FLAGS, width: Width::Byte, memory: Memory::FIXED };

impl Builder<'_> {
    /// The code of one scalar. It misses, unless the String is ASCII.
    pub(super) fn code_at(&mut self, text: Val, index: Val) -> Step<Var> {
        let index = self.expect(index, Tag::Int)?;
        let (text, index) = (self.unboxed(text), self.unboxed(index));
        let [len, scalars] = [layout::EXTRA, layout::SCALAR_COUNT].map(|at| self.load_half(text, at, Memory::FIXED));
        let is_ascii = self.compare(IntCC::Equal, len, scalars);
        if self.site().has_never_seen(Traits::NON_ASCII) {
            self.guard(is_ascii)?
        } else {
            self.miss_unless(is_ascii)?
        }
        // An empty String has no word after its head. This guard stays ahead of that load, wherever they move.
        let has_tail = self.compare_to(IntCC::NotEqual, len, 0);
        self.guard(has_tail)?;
        let flags = self.load_part(text, FLAGS, Ty::Word);
        let shared = self.apply_to(Op::And, flags, layout::SHARED);
        let is_shared = self.compare_to(IntCC::NotEqual, shared, 0);
        let elsewhere = self.load(text, layout::SHARED_BYTES, Ty::Word, Memory::FIXED);
        let inline = self.offset(text, layout::INLINE_BYTES.into());
        let bytes = self.pure(Op::Select, Ty::Word, &[is_shared, elsewhere, inline]);
        let is_inside = self.compare(IntCC::UnsignedLessThan, index, len);
        self.guard(is_inside)?;
        let address = self.apply(Op::Add, bytes, index);
        Ok(self.load_part(address, Place { offset: 0, ..FLAGS }, Ty::Word))
    }

    /// One scalar of a String, as a String.
    pub(super) fn character(&mut self, text: Val, index: Val) -> Step {
        let code = self.code_at(text, index)?;
        let table = self.word(self.vm.realm.characters.as_ptr().expose_provenance() as u64);
        let bytes = self.apply_to(Op::Multiply, code, size_of::<Value>() as i64);
        let address = self.apply(Op::Add, table, bytes);
        let character = self.load(address, 8, Ty::Word, Memory::FIXED);
        self.interned.insert(character);
        self.answer(Val::Pointer(Tag::Str, character))
    }

    pub(super) fn is_interned(&self, val: Val) -> bool {
        match self.state.resolve(val) {
            Val::Pointer(_, text) => self.interned.contains(&text),
            other => other.value().and_then(crate::heap::Name::of).is_some(),
        }
    }

    /// Whether the site's first operand may be joined to its subject.
    pub(super) fn joins_short_texts(&self, right: Val) -> bool {
        self.site().has_never_seen(Traits::LARGE) && self.likely_tag(right, 0) == Some(Tag::Str)
    }

    /// Insists that a String that has been made has fewer than `bytes`.
    pub(super) fn guard_shorter(&mut self, text: Val, bytes: usize) -> Step {
        let len = match text.value().and_then(Value::as_str) {
            Some(known) => self.word(known.byte_len() as u64),
            None => {
                let text = self.unboxed(text);
                self.load_half(text, layout::EXTRA, Memory::FIXED)
            }
        };
        let is_short = self.compare_to(IntCC::UnsignedLessThan, len, bytes as u64);
        if self.graph.constant(len).is_some() { self.miss_unless(is_short) } else { self.guard(is_short) }
    }

    /// Each of `parts` must be a String, or an Integer that is known to be one.
    pub(super) fn joined(&mut self, parts: &[(Val, Tag)]) -> Step<Val> {
        let mut pieces = Vec::new();
        for &(part, tag) in parts {
            let part = self.expect(part, tag)?;
            let own = self.state.unmade(part).map(|unmade| unmade.contents.clone());
            if let Some(own) = own.filter(|own| pieces.len() + own.len() + parts.len() <= MOST_PIECES) {
                pieces.extend(own);
                continue;
            }
            let part = self.escape(part);
            if tag == Tag::Str {
                self.guard_shorter(part, LEAST_LONG_TEXT)?;
            }
            pieces.push(part);
        }
        Ok(self.defer(Recipe::Text, pieces))
    }

    /// What `format` answers, if its template is a constant with nothing but `{}` in it, for Strings and small Integers.
    pub(super) fn formatted(&mut self, template: Val, values: &[Val]) -> Step<Option<Val>> {
        let Some(template) = self.state.resolve(template).value().and_then(Value::as_str) else { return Ok(None) };
        let between: Vec<&str> = template.as_str().split("{}").take(MOST_PIECES).collect();
        let is_plain = between.len() == values.len() + 1
            && 2 * between.len() <= MOST_PIECES
            && between.iter().all(|text| !text.contains(['{', '}']))
            && self.site().has_never_seen(Traits::LARGE);
        let tag = |(position, &value)| self.likely_tag(value, position).filter(|it| matches!(it, Tag::Str | Tag::Int));
        let Some(tags) = (1..).zip(values).map(tag).collect::<Option<Vec<Tag>>>().filter(|_| is_plain) else {
            return Ok(None);
        };
        let (mut parts, mut values) = (Vec::new(), values.iter().copied().zip(tags));
        for text in between {
            if !text.is_empty() {
                let text = self.vm.heap.intern(text).value();
                parts.push((self.constant(text), Tag::Str));
            }
            parts.extend(values.next());
        }
        self.joined(&parts).map(Some)
    }

    /// Makes the String of an unmade text.
    pub(super) fn make_text(&mut self, pieces: &[Val]) -> Val {
        let (spill, count) = (self.word(self.graph.addresses.spill as u64), self.word(pieces.len() as u64));
        for (index, &piece) in pieces.iter().enumerate() {
            self.fill_slot(spill, (index * size_of::<Slot>()) as i32, piece, Memory::MACHINE);
        }
        Val::Pointer(Tag::Str, self.machine_service(services::join as _, &[spill, count], Memory::FIXED).1)
    }
}
