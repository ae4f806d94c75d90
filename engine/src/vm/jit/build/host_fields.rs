//! The fields of host types. Plain numbers are loads and stores, and the others are calls.

use std::any::TypeId;

use super::state::Val;
use super::{Builder, Step};
use crate::heap::{Tag, layout};
use crate::vm::Field;
use crate::vm::jit::graph::{IntCC, Memory, Op, Place, Ty, Var, Width};
use crate::vm::jit::runtime::services;

/// A number inside a host's value.
#[derive(Clone, Copy)]
pub struct PlainField {
    pub offset: usize,
    pub scalar: Scalar,
    pub is_writable: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scalar {
    F32,
    F64,
    I32,
    U32,
    I64,
}

impl Scalar {
    pub fn of(id: TypeId) -> Option<Scalar> {
        let ids =
            [TypeId::of::<f32>(), TypeId::of::<f64>(), TypeId::of::<i32>(), TypeId::of::<u32>(), TypeId::of::<i64>()];
        let scalars = [Scalar::F32, Scalar::F64, Scalar::I32, Scalar::U32, Scalar::I64];
        ids.iter().position(|&known| known == id).map(|index| scalars[index])
    }
}

impl Builder<'_> {
    pub(super) fn get_host_field(&mut self, owner: Val, field: &'static dyn Field) -> Step {
        let plain = self.load_plain_field(owner, field)?;
        let value = plain.map_or_else(|| self.access(services::get_field as _, field, &[owner]), Ok)?;
        self.answer(value)
    }

    pub(super) fn set_host_field(&mut self, owner: Val, field: &'static dyn Field, value: Val) -> Step {
        if !self.store_plain_field(owner, field, value)? {
            self.access(services::set_field as _, field, &[owner, value])?;
        }
        self.next()
    }

    fn access(&mut self, service: *const (), field: &'static dyn Field, operands: &[Val]) -> Step<Val> {
        let words: Vec<Var> = operands.iter().flat_map(|&val| <[Var; 2]>::from(self.words(val))).collect();
        let (field, target) = (self.describe(field), self.word(service.expose_provenance() as u64));
        self.call_directly(target, field, &words, Memory::HOST, None)
    }

    /// Where a field is, if it is a plain number of a value in a cell. Its owner must be neither borrowed nor gone.
    fn plain_place(&mut self, owner: Val, field: &dyn Field) -> Step<Option<(Var, Place, Scalar)>> {
        let Some(PlainField { offset, scalar, .. }) = field.plain().filter(|_| self.tag_of(owner) == Some(Tag::Object))
        else {
            return Ok(None);
        };
        let cell = self.unboxed(owner);
        // Only the test of its shape says that it is a host's cell, so no load may leave a loop that keeps that test.
        let borrows = self.load(cell, layout::HOST_BORROWS, Ty::Word, Memory::HOST.or(Memory::SHAPE));
        // The collector changes an unused cell to an unrooted one, and a number does not care which it is.
        let [is_unused, is_unrooted] =
            [0, layout::HOST_UNROOTED].map(|state| self.compare_to(IntCC::Equal, borrows, state as u64));
        let is_free = self.logic(Op::Or, is_unused, is_unrooted);
        self.guard(is_free)?;
        let width = match scalar {
            Scalar::I32 => Width::SignedHalf,
            Scalar::U32 => Width::Half,
            Scalar::F32 | Scalar::F64 | Scalar::I64 => Width::Whole,
        };
        let data = self.load(cell, layout::HOST_DATA, Ty::Word, Memory::SHAPE);
        Ok(Some((data, Place { offset: offset as i32, width, memory: Memory::HOST }, scalar)))
    }

    fn load_plain_field(&mut self, owner: Val, field: &dyn Field) -> Step<Option<Val>> {
        Ok(self.plain_place(owner, field)?.map(|(data, place, scalar)| match scalar {
            Scalar::F64 => Val::Float(self.load_part(data, place, Ty::Float)),
            Scalar::F32 => {
                let single = self.load_part(data, place, Ty::Single);
                Val::Float(self.pure(Op::Convert, Ty::Float, &[single]))
            }
            Scalar::I64 | Scalar::I32 | Scalar::U32 => Val::Int(self.load_part(data, place, Ty::Word)),
        }))
    }

    /// Answers whether it has been written.
    fn store_plain_field(&mut self, owner: Val, field: &dyn Field, value: Val) -> Step<bool> {
        let is_float = field.plain().is_some_and(|plain| matches!(plain.scalar, Scalar::F32 | Scalar::F64));
        let tag = self.likely_tag(value, 0).filter(|&tag| tag == Tag::Int || is_float && tag == Tag::Float);
        let Some(tag) = tag.filter(|_| field.plain().is_some_and(|plain| plain.is_writable)) else { return Ok(false) };
        let Some((data, place, scalar)) = self.plain_place(owner, field)? else { return Ok(false) };
        let value = self.expect(value, tag)?;
        let stored = match scalar {
            Scalar::F64 => self.as_float(value),
            Scalar::F32 => self.as_single(value),
            Scalar::I64 => self.unboxed(value),
            Scalar::I32 | Scalar::U32 => {
                let int = self.unboxed(value);
                let above_least = self.offset(int, if scalar == Scalar::I32 { 1 << 31 } else { 0 });
                let fits = self.compare_to(IntCC::UnsignedLessThan, above_least, 1 << 32);
                self.guard(fits)?;
                int
            }
        };
        self.overwrite(data, place, stored);
        Ok(true)
    }
}
