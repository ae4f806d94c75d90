//! Slots by name: those of objects, and those of modules.

use super::cases::{Found, HostField};
use super::state::{Fact, Val};
use super::{Builder, Step};
use crate::compile::bytecode::{Label, Reg};
use crate::heap::{Gc, MOST_INLINE_SLOTS, Name, Object, ShapeRef, Slot, State, Tag, Value, layout};
use crate::syntax::ast::Symbol;
use crate::vm::Standard;
use crate::vm::jit::graph::{IntCC, Memory, Op, Place, Ty, Var, Width};
use crate::vm::jit::runtime::Recipe;
use crate::vm::jit::tiers::{Case, Tags, Watch};

#[derive(Clone, Copy, PartialEq)]
enum Reading {
    Slot(Found),
    Lane(u8),
}

/// What a slot of an object with a shape of its own holds for as long as the code is valid, if it is never assigned.
pub fn fixed_value(holder: Gc<Object>, index: usize) -> Option<Value> {
    (holder.state() == State::Frozen || !holder.shape().was_assigned(index)).then(|| holder.slots()[index].get())
}

impl Builder<'_> {
    fn slot_address(&mut self, object: Val, index: usize, name: Name) -> (Var, i32, Memory) {
        let object = self.unboxed(object);
        let slots = self.load(object, layout::SLOTS, Ty::Word, Memory::SHAPE);
        (slots, (index * size_of::<Slot>()) as i32, Memory::slots(name.string().hash()))
    }

    /// The slot as it is stored.
    pub(super) fn read(&mut self, receiver: Val, found: Found, name: Name, seen: Tags) -> Step<Val> {
        let (object, index) = match found {
            Found::Local(index) if let Some(unmade) = self.state.unmade(receiver) => {
                return Ok(self.state.resolve(unmade.contents[index]));
            }
            Found::Local(index) => (receiver, index),
            Found::Held(holder, index) if let Some(value) = fixed_value(holder, index) => {
                return Ok(self.constant(value));
            }
            Found::Held(holder, index) => (self.constant(holder.value()), index),
            Found::Host(_) => return self.miss(),
        };
        let (slots, offset, memory) = self.slot_address(object, index, name);
        self.load_slot(slots, offset, memory, seen)
    }

    pub(super) fn get_field(&mut self, receiver: Val, name: Symbol) -> Step {
        let (name, seen) = (self.name(name), self.site().result);
        let choose = |builder: &mut Self, case: &Case| match (case.tag, name.as_str()) {
            (Tag::Vec2 | Tag::Vec3, "x") => Some(Reading::Lane(0)),
            (Tag::Vec2 | Tag::Vec3, "y") => Some(Reading::Lane(1)),
            (Tag::Vec3, "z") => Some(Reading::Lane(2)),
            _ => builder.find(case, name).map(Reading::Slot),
        };
        self.dispatch(receiver, choose, |builder, receiver, reading| {
            let value = match reading {
                Reading::Lane(lane) => {
                    let lanes = builder.unboxed(receiver);
                    let single = builder.pure(Op::Lane(lane), Ty::Single, &[lanes]);
                    Val::Float(builder.pure(Op::Convert, Ty::Float, &[single]))
                }
                Reading::Slot(Found::Host(HostField(field))) => return builder.get_host_field(receiver, field),
                Reading::Slot(found) => {
                    // What the site gave may be an extraction, and so not what the slot holds.
                    builder.read(receiver, found, name, if seen.has(Tag::Bound) { Tags::default() } else { seen })?
                }
            };
            let is_closure = builder.has_tag_from(value, Tag::Closure);
            let is_data = builder.not(is_closure);
            if seen.has(Tag::Bound) {
                builder.miss_unless(is_data)?
            } else {
                builder.guard(is_data)?
            }
            builder.answer(value)
        })
    }

    pub(super) fn set_field(&mut self, receiver: Val, src: Reg, name: Symbol) -> Step {
        let name = self.name(name);
        let choose = |builder: &mut Self, case: &Case| {
            let state = case.object.map_or(case.shape.state, |object| object.state());
            let found = builder.find_local(case, name).filter(|_| state != State::Frozen)?;
            builder.may_write(found).then_some(found)
        };
        self.dispatch(receiver, choose, |builder, receiver, found| builder.write(receiver, found, name, src))
    }

    /// A slot of an object with a shape of its own is written only once no code takes it for a constant.
    fn may_write(&mut self, found: Found) -> bool {
        let Found::Held(holder, index) = found else { return true };
        self.watches.insert(Watch::state(holder.shape()));
        fixed_value(holder, index).is_none()
    }

    fn write(&mut self, receiver: Val, found: Found, name: Name, src: Reg) -> Step {
        let value = self.get(src);
        let (object, index) = match found {
            Found::Local(index) if self.state.unmade(receiver).is_some() => {
                self.edit(receiver).contents[index] = value;
                return self.next();
            }
            Found::Local(index) => (receiver, index),
            Found::Held(holder, index) => {
                // The interpreter's caches must hear of a method that comes or goes.
                let old = self.read(receiver, found, name, Tags::default())?;
                for val in [old, value] {
                    let is_closure = self.has_tag_from(val, Tag::Closure);
                    let is_data = self.not(is_closure);
                    self.guard(is_data)?;
                }
                (self.constant(holder.value()), index)
            }
            Found::Host(HostField(field)) => return self.set_host_field(receiver, field, value),
        };
        let (slots, offset, memory) = self.slot_address(object, index, name);
        self.store_slot(slots, offset, memory, value);
        self.next()
    }

    pub(super) fn create_field(&mut self, object: Reg, src: Reg, name: Symbol) -> Step {
        let name = self.name(name);
        let choose = |builder: &mut Self, case: &Case| {
            let is_plain = case.tag == Tag::Object && case.object.is_none() && case.shape.state == State::Open;
            let has_room = case.shape.slot_count() < MOST_INLINE_SLOTS && case.shape.index_of(name).is_none();
            let extended = (is_plain && has_room).then(|| builder.vm.heap.extended_shape(case.shape, name))?;
            builder.keep(extended);
            Some(extended)
        };
        self.dispatch(self.get(object), choose, |builder, object, extended| {
            let (value, index) = (builder.get(src), extended.slot_count() - 1);
            if builder.state.unmade(object).is_some() {
                return builder.extend_unmade(object, extended, [value]);
            }
            let address = builder.unboxed(object);
            let room = builder.load_half(address, layout::EXTRA, Memory::SHAPE);
            let fits = builder.compare_to(IntCC::UnsignedGreaterThan, room, index as u64);
            builder.guard(fits)?;
            let value = builder.escape(value);
            builder.fill_slot(address, (layout::OBJECT_BYTES + index * size_of::<Slot>()) as i32, value, Memory::FIXED);
            let shape = builder.cell(extended);
            builder.overwrite(
                address,
                Place { offset: layout::SHAPE, width: Width::Whole, memory: Memory::SHAPE },
                shape,
            );
            builder.learn(Fact::Shapes(address, [extended].into()));
            builder.next()
        })
    }

    /// Gives an object that has not been allocated the slots that `extended` adds to its shape, and goes on.
    pub(super) fn extend_unmade(
        &mut self,
        object: Val,
        extended: ShapeRef,
        values: impl IntoIterator<Item = Val>,
    ) -> Step {
        let unmade = self.edit(object);
        let Recipe::Object { shape, .. } = &mut unmade.recipe else { unreachable!("it is an object") };
        *shape = extended;
        unmade.contents.extend(values);
        self.next()
    }

    pub(super) fn new_object(&mut self, parent: Option<Reg>, room: u16) -> Step {
        let make = |builder: &mut Self, root| {
            let object = builder.defer_object(root, room.into());
            builder.answer(object)
        };
        let Some(parent) = parent else { return make(self, self.vm.realm.shape(Standard::Object)) };
        self.dispatch(self.get(parent), |_, case| case.object?.child_shape(), |builder, _, root| make(builder, root))
    }

    pub(super) fn defer_object(&mut self, root: ShapeRef, room: usize) -> Val {
        self.keep(root);
        self.defer(Recipe::Object { root, shape: root, room: room.min(MOST_INLINE_SLOTS) as u8 }, Vec::new())
    }

    pub(super) fn try_slot(&mut self, dst: Reg, object: Reg, name: Symbol, found: Label) -> Step {
        let (name, seen) = (self.name(name), self.site().result);
        let choose =
            |builder: &mut Self, case: &Case| Some(builder.find_local(case, name).filter(|_| case.class.is_none()));
        self.dispatch(self.get(object), choose, |builder, object, place| {
            let Some(place) = place else { return builder.next() };
            let value = builder.read(object, place, name, seen)?;
            builder.set(dst, value);
            builder.go(found as usize)
        })
    }

    /// The scope at module level or outside it that has `name`.
    fn find_outer(&mut self, name: Name) -> Option<(Gc<Object>, usize)> {
        let mut scopes = self.frame().code.module.scopes(self.vm.realm);
        scopes.find_map(|scope| Some((scope, self.index_in(scope, name)?)))
    }

    pub(super) fn get_global(&mut self, symbol: Symbol, this: Option<Reg>) -> Step {
        let name = self.name(symbol);
        match (self.find_outer(name), this) {
            (Some((scope, index)), _) => {
                let value = self.read(Val::NULL, Found::Held(scope, index), name, self.site().result)?;
                self.answer(value)
            }
            (None, Some(this)) => self.get_field(self.get(this), symbol),
            (None, None) => self.miss(),
        }
    }

    pub(super) fn find_global(&mut self, name: Symbol, this: Option<Reg>) -> Step {
        let (name, context) = (self.name(name), self.frame().code.module.context);
        match (self.find_outer(name), this) {
            (Some((scope, _)), _) => {
                let place = self.constant(if scope == context { Value::NULL } else { scope.value() });
                self.answer(place)
            }
            (None, Some(this)) => {
                let choose = |builder: &mut Self, case: &Case| {
                    builder.find_local(case, name).filter(|_| case.class.is_none()).map(drop)
                };
                self.dispatch(self.get(this), choose, |builder, this, ()| builder.answer(this))
            }
            (None, None) => self.miss(),
        }
    }

    pub(super) fn set_place(&mut self, place: Reg, src: Reg, name: Symbol) -> Step {
        let place = self.get(place);
        let is_possible = |builder: &Self, tag| {
            builder.tag_of(place).map_or(builder.site().cases.iter().any(|it| it.tag == tag), |it| it == tag)
        };
        if is_possible(self, Tag::Cell) {
            let is_cell = self.has_tag(place, Tag::Cell);
            self.split(is_cell, |builder| builder.set_cell(place, src))?;
        }
        if is_possible(self, Tag::Null) {
            let is_module = self.has_tag(place, Tag::Null);
            self.split(is_module, |builder| {
                let context = builder.constant(builder.frame().code.module.context.value());
                builder.set_field(context, src, name)
            })?;
        }
        self.set_field(place, src, name)
    }

    pub(super) fn guard_standard(&mut self, src: Reg, selector: Symbol) -> Step {
        let name = self.name(selector);
        let choose = |builder: &mut Self, case: &Case| {
            let is_standard =
                |holder: Gc<Object>, index: usize| holder.is_immortal() && holder.slots()[index].get().is_closure();
            matches!(builder.find(case, name)?, Found::Held(holder, index) if is_standard(holder, index)).then_some(())
        };
        self.dispatch(self.get(src), choose, |builder, _, ()| builder.next())
    }
}
