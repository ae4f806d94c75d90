//! Boxing and unboxing, tests of tags, and slots.

use super::state::{Fact, Val};
use super::{Builder, Step};
use crate::compile::bytecode::{Constant, Operand};
use crate::heap::{Tag, Value};
use crate::vm::jit::graph::{IntCC, Memory, Op, Ty, Var};
use crate::vm::jit::runtime::Recipe;
use crate::vm::jit::tiers::Tags;
use crate::vm::unwind::home_token;

/// How a value is held in machine registers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Int,
    Float,
    Flag,
    Vector(Tag),
    Pointer(Tag),
    Any,
}

impl Kind {
    pub fn of_tag(tag: Tag) -> Kind {
        match tag {
            Tag::Int => Kind::Int,
            Tag::Float => Kind::Float,
            Tag::False | Tag::True => Kind::Flag,
            Tag::Vec2 | Tag::Vec3 => Kind::Vector(tag),
            _ if tag >= Tag::Internal => Kind::Pointer(tag),
            _ => Kind::Any,
        }
    }

    pub fn of_tags(tags: Tags) -> Kind {
        if tags.are_within(Tags::BOOLEANS) { Kind::Flag } else { tags.only().map_or(Kind::Any, Kind::of_tag) }
    }

    pub fn types(self) -> &'static [Ty] {
        match self {
            Kind::Int | Kind::Pointer(_) => &[Ty::Word],
            Kind::Float => &[Ty::Float],
            Kind::Flag => &[Ty::Flag],
            Kind::Vector(_) => &[Ty::Lanes],
            Kind::Any => &[Ty::Word, Ty::Word],
        }
    }

    /// Takes one var for each of [`Kind::types`].
    pub fn holding(self, vars: &[Var]) -> Val {
        match self {
            Kind::Int => Val::Int(vars[0]),
            Kind::Float => Val::Float(vars[0]),
            Kind::Flag => Val::Flag(vars[0]),
            Kind::Vector(tag) => Val::Vector(tag, vars[0]),
            Kind::Pointer(tag) => Val::Pointer(tag, vars[0]),
            Kind::Any => Val::Any(vars[0], vars[1]),
        }
    }
}

impl Builder<'_> {
    pub(super) fn constant(&mut self, value: Value) -> Val {
        value.as_raw().inspect(|&cell| self.keep(cell));
        Val::of(value)
    }

    pub(super) fn literal(&mut self, constant: Constant) -> Val {
        let value = self.vm.constant(self.frame().code.module, constant);
        self.constant(value)
    }

    pub(super) fn operand(&mut self, operand: Operand) -> Val {
        match operand {
            Operand::Reg(reg) => self.get(reg),
            Operand::Constant(constant) => self.literal(constant),
        }
    }

    pub(super) fn tag_of(&self, val: Val) -> Option<Tag> {
        Some(match self.state.resolve(val) {
            Val::Constant(constant) => constant.0.tag(),
            Val::Int(_) => Tag::Int,
            Val::Float(_) => Tag::Float,
            Val::Vector(tag, _) | Val::Pointer(tag, _) => tag,
            Val::Home { .. } => Tag::Word,
            Val::Flag(_) | Val::Any(..) => return None,
            unmade @ Val::Unmade(_) => match self.state.unmade(unmade)?.recipe {
                Recipe::Object { .. } => Tag::Object,
                Recipe::Cell => Tag::Cell,
                Recipe::Closure(_) => Tag::Closure,
                Recipe::Array(_) => Tag::Array,
                Recipe::Text => Tag::Str,
            },
        })
    }

    pub(super) fn kind_of(&self, val: Val) -> Kind {
        if let Val::Flag(_) = self.state.resolve(val) {
            Kind::Flag
        } else {
            self.tag_of(val).map_or(Kind::Any, Kind::of_tag)
        }
    }

    /// The low byte of a head.
    pub(super) fn tag_in(&mut self, head: Var) -> Var {
        self.apply_to(Op::And, head, 0xff)
    }

    pub(super) fn has_tag(&mut self, val: Val, tag: Tag) -> Var {
        match self.state.resolve(val) {
            Val::Flag(flag) if tag == Tag::True => flag,
            Val::Flag(flag) if tag == Tag::False => self.not(flag),
            Val::Any(head, _) => self.head_is(head, tag),
            known => self.flag(self.tag_of(known) == Some(tag)),
        }
    }

    fn head_is(&mut self, head: Var, tag: Tag) -> Var {
        let compared = if matches!(tag, Tag::Vec3 | Tag::Packed | Tag::Word) { self.tag_in(head) } else { head };
        self.compare_to(IntCC::Equal, compared, tag as u64)
    }

    /// Whether the tag is `first` or a later one.
    pub(super) fn has_tag_from(&mut self, val: Val, first: Tag) -> Var {
        let Val::Any(head, _) = self.state.resolve(val) else { return self.flag(self.tag_of(val) >= Some(first)) };
        let tag = self.tag_in(head);
        self.compare_to(IntCC::UnsignedGreaterThanOrEqual, tag, first as u64)
    }

    pub(super) fn is_boolean(&mut self, val: Val) -> Var {
        let Val::Any(head, _) = self.state.resolve(val) else { return self.flag(self.kind_of(val) == Kind::Flag) };
        let above_false = self.offset(head, -(Tag::False as i64));
        self.compare_to(IntCC::UnsignedLessThan, above_false, 2)
    }

    pub(super) fn is_of_kind(&mut self, val: Val, kind: Kind) -> Var {
        match kind {
            Kind::Int => self.has_tag(val, Tag::Int),
            Kind::Float => self.has_tag(val, Tag::Float),
            Kind::Flag => self.is_boolean(val),
            Kind::Vector(tag) | Kind::Pointer(tag) => self.has_tag(val, tag),
            Kind::Any => self.flag(true),
        }
    }

    /// `val`, which is known to be of `kind` on this path.
    pub(super) fn assume_kind(&mut self, val: Val, kind: Kind) -> Val {
        let (head, bits) = match self.state.resolve(val) {
            Val::Any(head, bits) if kind != Kind::Any => (head, bits),
            known => return known,
        };
        let var = match kind {
            Kind::Float => self.pure(Op::Reinterpret, Ty::Float, &[bits]),
            Kind::Flag => self.head_is(head, Tag::True),
            Kind::Vector(_) => self.lanes_of_words(head, bits),
            _ => bits,
        };
        self.refine(val, kind.holding(&[var]))
    }

    /// `val`, which is known to have `tag` on this path.
    pub(super) fn assume(&mut self, val: Val, tag: Tag) -> Val {
        match tag {
            Tag::Null => self.refine(val, Val::NULL),
            Tag::False | Tag::True => self.refine(val, Val::of(Value::bool(tag == Tag::True))),
            _ => self.assume_kind(val, Kind::of_tag(tag)),
        }
    }

    fn refine(&mut self, val: Val, refined: Val) -> Val {
        if let Val::Any(head, _) = val {
            self.learn(Fact::Refined(head, refined));
        }
        refined
    }

    pub(super) fn expect(&mut self, val: Val, tag: Tag) -> Step<Val> {
        let has_tag = self.has_tag(val, tag);
        self.guard(has_tag)?;
        Ok(self.assume(val, tag))
    }

    fn lanes_of_words(&mut self, head: Var, bits: Var) -> Var {
        let z = self.apply_to(Op::UnsignedShiftRight, head, 32);
        self.pure(Op::FromLanePairs, Ty::Lanes, &[bits, z])
    }

    /// The one var of a value that is known to be of a kind with one.
    pub(super) fn unboxed(&mut self, val: Val) -> Var {
        match self.state.resolve(val) {
            Val::Int(var) | Val::Float(var) | Val::Flag(var) | Val::Vector(_, var) | Val::Pointer(_, var) => var,
            Val::Constant(constant) => match (constant.0, Kind::of_tag(constant.0.tag())) {
                (value, Kind::Float) => self.bits(Ty::Float, value.bits()),
                (value, Kind::Flag) => self.flag(value.is(Tag::True)),
                (value, Kind::Vector(_)) => {
                    let (head, bits) = (self.word(value.head()), self.word(value.bits()));
                    self.lanes_of_words(head, bits)
                }
                (value, _) => self.word(value.bits()),
            },
            other => self.words(other).1,
        }
    }

    /// `val` as the vars of `kind`, which it is known to be of.
    pub(super) fn as_kind(&mut self, val: Val, kind: Kind) -> Vec<Var> {
        if kind == Kind::Any {
            return <[Var; 2]>::from(self.words(val)).into();
        }
        let typed = self.assume_kind(val, kind);
        vec![self.unboxed(typed)]
    }

    /// The head and the bits. An unmade object is made.
    pub(super) fn words(&mut self, val: Val) -> (Var, Var) {
        let (head, bits) = match self.escape(val) {
            Val::Any(head, bits) => return (head, bits),
            Val::Constant(constant) => (constant.0.head(), self.word(constant.0.bits())),
            Val::Int(var) => (Tag::Int as u64, var),
            Val::Pointer(tag, var) => (tag as u64, var),
            Val::Float(var) => (Tag::Float as u64, self.pure(Op::Reinterpret, Ty::Word, &[var])),
            Val::Home { is_owned, number, .. } => (home_token(is_owned, 0).head(), number),
            Val::Flag(flag) => {
                let one_or_zero = self.pure(Op::Convert, Ty::Word, &[flag]);
                return (self.offset(one_or_zero, Tag::False as i64), self.word(0));
            }
            Val::Vector(Tag::Vec3, lanes) => {
                let [bits, z] = [0, 1].map(|pair| self.pure(Op::LanePair(pair), Ty::Word, &[lanes]));
                let z = self.apply_to(Op::ShiftLeft, z, 32);
                return (self.apply_to(Op::Or, z, Tag::Vec3 as i64), bits);
            }
            Val::Vector(tag, lanes) => (tag as u64, self.pure(Op::LanePair(0), Ty::Word, &[lanes])),
            Val::Unmade(_) => unreachable!("it has escaped"),
        };
        (self.word(head), bits)
    }

    fn recall_slot(&self, address: Var, offset: i32, memory: Memory) -> Option<Val> {
        let known = self.state.recall(|fact| match *fact {
            Fact::Holds { address: its, offset: its_offset, memory: its_memory, val }
                if (its, its_offset, its_memory) == (address, offset, memory) =>
            {
                Some(val)
            }
            _ => None,
        });
        known.map(|val| self.state.resolve(val))
    }

    /// Reads a slot. If all that it was `seen` to hold is of one kind, it leaves for anything else.
    pub(super) fn load_slot(&mut self, address: Var, offset: i32, memory: Memory, seen: Tags) -> Step<Val> {
        if let Some(known) = self.recall_slot(address, offset, memory) {
            return Ok(known);
        }
        let read = |builder: &mut Self, offset, ty| {
            let place = crate::vm::jit::graph::Place { offset, width: crate::vm::jit::graph::Width::Whole, memory };
            builder.emit(Op::Load(place), ty, &[address])
        };
        let (kind, head) =
            (if self.is_general() { Kind::Any } else { Kind::of_tags(seen) }, read(self, offset, Ty::Word));
        let fits = self.is_of_kind(Val::Any(head, head), kind);
        self.insist(fits, true)?;
        let val = match kind {
            Kind::Float => Val::Float(read(self, offset + 8, Ty::Float)),
            _ => {
                let any = Val::Any(head, read(self, offset + 8, Ty::Word));
                self.assume_kind(any, kind)
            }
        };
        if memory != Memory::MACHINE {
            self.learn(Fact::Holds { address, offset, memory, val });
        }
        Ok(val)
    }

    /// Writes a slot that needs no barrier, with no effect on what is known.
    pub(super) fn fill_slot(&mut self, address: Var, offset: i32, val: Val, memory: Memory) {
        let (head, bits) = self.stored_words(val);
        self.store(address, offset, head, memory);
        self.store(address, offset + 8, bits, memory);
    }

    fn stored_words(&mut self, val: Val) -> (Var, Var) {
        match self.state.resolve(val) {
            Val::Float(var) => (self.word(Tag::Float as u64), var),
            other => self.words(other),
        }
    }

    /// For a slot that is about to lose its value, which is probably of the same kind as `like`.
    pub(super) fn barrier(&mut self, address: Var, offset: i32, like: Val) {
        let slot = self.offset(address, offset.into());
        self.emit(Op::Barrier(matches!(self.kind_of(like), Kind::Any | Kind::Pointer(_))), Ty::Word, &[slot]);
    }

    /// Overwrites a slot in the heap.
    pub(super) fn store_slot(&mut self, address: Var, offset: i32, memory: Memory, val: Val) {
        let (val, old) = (self.escape(val), self.recall_slot(address, offset, memory));
        let old_kind = old.map_or(Kind::Any, |old| self.kind_of(old));
        if matches!(old_kind, Kind::Any | Kind::Pointer(_)) && old != Some(Val::NULL) {
            self.barrier(address, offset, val);
        }
        let (head, bits) = self.stored_words(val);
        if old_kind != self.kind_of(val) || !matches!(old_kind, Kind::Int | Kind::Float | Kind::Pointer(_)) {
            self.store(address, offset, head, memory);
        }
        self.store(address, offset + 8, bits, memory);
        self.effect(memory);
        self.learn(Fact::Holds { address, offset, memory, val });
    }
}
