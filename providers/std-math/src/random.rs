//! `math:random`: generators that repeat exactly.

use protos::{
    Context, ConversionError, Converted, FromScript, HostType, Incoming, IntoScript, Outgoing, Value, protos_methods,
    protos_module,
};

use crate::StdMath;
use crate::low_bits::LowBits;
use crate::xoshiro::Xoshiro;

/// Random numbers for games, the same on every platform and in every release. They are not for secrets.
#[protos_module("math:random", types(Generator))]
impl StdMath {
    /// A new generator. Only the low 64 bits of `seed` count.
    fn seeded(seed: LowBits) -> Generator {
        Generator(Xoshiro::seeded(seed.0.cast_unsigned()))
    }

    /// A new generator that goes on from where one's `state()` was taken.
    fn restored(state: &str) -> Result<Generator, &'static str> {
        Xoshiro::from_hex(state).map(Generator).ok_or("`restored` takes what a generator's `state()` answered")
    }
}

/// A sequence of random numbers. Another Actor gets a copy.
#[derive(HostType, Clone, Copy)]
#[protos(sendable)]
struct Generator(Xoshiro);

#[protos_methods]
impl Generator {
    /// A Float from `from` up to, but not including, `to`. With no arguments they are 0 and 1.
    #[inline(always)]
    fn float(&mut self, from: Option<f64>, to: Option<f64>) -> Result<f64, String> {
        let (from, to) = match (from, to) {
            (None, None) => return Ok(self.0.fraction()),
            (Some(from), Some(to)) if from < to && (to - from).is_finite() => (from, to),
            (Some(from), Some(to)) => return Err(format!("`float` needs finite bounds in order, not {from} and {to}")),
            _ => return Err("`float` takes both `from` and `to`, or neither".into()),
        };
        // Rounding can reach `to`.
        Ok((from + (to - from) * self.0.fraction()).min(to.next_down()))
    }

    /// An Integer from `from` up to, but not including, `to`.
    #[inline(always)]
    fn integer(&mut self, from: i64, to: i64) -> Result<i64, String> {
        if from >= to {
            return Err(format!("`integer` leaves out `to`, so there is nothing from {from} to {to}"));
        }
        Ok(from.wrapping_add_unsigned(self.0.below(to.abs_diff(from))))
    }

    /// `true`, with this probability.
    fn chance(&mut self, probability: f64) -> bool {
        self.0.fraction() < probability
    }

    /// One of the elements.
    fn pick(&mut self, elements: Filled) -> Element {
        let Filled(Sequence { handle, size }) = elements;
        Element { sequence: handle, index: self.0.below(size as u64) as usize }
    }

    /// Puts the elements in a random order, in place, and answers their List or Array.
    fn shuffle(&mut self, cx: &mut Context, elements: Sequence) -> protos::Result<Value> {
        // A frozen collection refuses the first write, and must not cost the generator its place.
        let (mut advanced, mut order) = (self.0, Vec::from_iter(0..elements.size));
        advanced.shuffle(&mut order);
        cx.reorder(&elements.handle, &order)?;
        self.0 = advanced;
        Ok(elements.handle)
    }

    /// A String for `restored`.
    fn state(&self) -> String {
        self.0.to_hex()
    }
}

/// An Array or a List, not copied.
struct Sequence {
    handle: Value,
    size: usize,
}

impl FromScript<'_> for Sequence {
    #[inline]
    fn from_script(mut value: Incoming<'_, '_>) -> Result<Sequence, ConversionError> {
        let size = value.size().ok_or_else(|| value.mismatch("an Array or a List"))?;
        Ok(Sequence { handle: value.read()?, size })
    }
}

/// One that has an element.
struct Filled(Sequence);

impl FromScript<'_> for Filled {
    #[inline]
    fn from_script(value: Incoming<'_, '_>) -> Result<Filled, ConversionError> {
        let sequence = Sequence::from_script(value)?;
        (sequence.size > 0).then_some(Filled(sequence)).ok_or_else(|| ConversionError::new("it is empty"))
    }
}

/// One that is read only as the answer is made, so that it needs no handle.
struct Element {
    sequence: Value,
    index: usize,
}

impl IntoScript for Element {
    #[inline]
    fn into_script<'s>(self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
        let sequence = self.sequence.into_script(out)?;
        out.element(sequence, self.index).ok_or_else(|| ConversionError::new("the element is gone"))
    }
}
