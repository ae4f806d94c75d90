//! From a whole JSON text to values, of the kind that a [`Target`] makes.

use super::reader::{Container, Event, Flaw, Numeral, Place, Reader};
use crate::diagnostics::display;
use crate::heap::{Buffer, Gc, Name, OutOfMemory, Value};
use crate::number::Number;
use crate::vm::{Outcome, Raised, Vm};

/// The name of a member, and the offset at which it is written.
pub type Label = (Name, usize);

/// Why there is no value.
pub enum Failure {
    Flaw(Box<Flaw>),
    Raised(Raised),
}

impl From<Box<Flaw>> for Failure {
    fn from(flaw: Box<Flaw>) -> Failure {
        Failure::Flaw(flaw)
    }
}

impl From<Raised> for Failure {
    fn from(raised: Raised) -> Failure {
        Failure::Raised(raised)
    }
}

impl From<OutOfMemory> for Failure {
    fn from(error: OutOfMemory) -> Failure {
        Failure::Raised(error.into())
    }
}

impl Failure {
    #[cold]
    pub fn repeated(vm: &Vm, name: Value, offset: usize) -> Failure {
        Flaw::at(offset, format!("the name {} is repeated", display::brief(vm, name))).into()
    }

    /// Signals it. `text` is what was being read, and it starts at `place`.
    #[cold]
    pub fn raise(self, vm: &mut Vm, text: &str, place: Place) -> Raised {
        match self {
            Failure::Flaw(flaw) => vm.fail(place.explain(text, &flaw)),
            Failure::Raised(raised) => raised,
        }
    }
}

/// A way to stand for JSON in the heap.
pub trait Target {
    /// For `null`, a Boolean or a String.
    fn scalar(&self, vm: &mut Vm, value: Value) -> Value;

    fn number(&self, vm: &mut Vm, numeral: Numeral<'_>, offset: usize) -> Result<Value, Failure>;

    fn array(&self, vm: &mut Vm, elements: Gc<Buffer>) -> Value;

    /// It must refuse a repeated name.
    fn object(&self, vm: &mut Vm, labels: &[Label], values: &[Value]) -> Result<Value, Failure>;
}

pub fn decode(vm: &mut Vm, text: &str, target: &impl Target) -> Outcome {
    vm.charge_bytes(text.len())?;
    assemble(vm, text, target).map_err(|failure| failure.raise(vm, text, Place::default()))
}

/// A container is made once it is closed, so that it is born with exactly the room it needs.
fn assemble(vm: &mut Vm, text: &str, target: &impl Target) -> Result<Value, Failure> {
    const USUAL_ROOM: usize = 16;
    let mut reader = Reader::default();
    let mut values: Vec<Value> = Vec::with_capacity(USUAL_ROOM);
    let mut labels: Vec<Label> = Vec::with_capacity(USUAL_ROOM);
    // Where in `values` each open container starts.
    let mut starts: Vec<usize> = Vec::new();
    loop {
        vm.heap.check_room(size_of_val(&values[..]) + size_of_val(&labels[..]) + size_of_val(&starts[..]))?;
        vm.charge(1)?;
        let Some(event) = reader.next(text, true)? else { return Ok(values[0]) };
        let value = match event {
            Event::Start(_) => {
                starts.push(values.len());
                continue;
            }
            Event::Name(name) => {
                labels.push((vm.heap.intern(name), reader.event_offset));
                continue;
            }
            Event::End(container) => {
                let start = starts.pop().expect("the reader pairs brackets");
                let made = if container == Container::Array {
                    let elements = vm.heap.buffer_of(values[start..].iter().copied())?;
                    target.array(vm, elements)
                } else {
                    let first_label = labels.len() - (values.len() - start);
                    let object = target.object(vm, &labels[first_label..], &values[start..])?;
                    labels.truncate(first_label);
                    object
                };
                values.truncate(start);
                made
            }
            Event::Null => target.scalar(vm, Value::NULL),
            Event::Boolean(value) => target.scalar(vm, Value::bool(value)),
            Event::String(text) => vm.string(text).map(|string| target.scalar(vm, string))?,
            Event::Number(numeral) => {
                target.number(vm, numeral, numeral.text.as_ptr().addr() - text.as_ptr().addr())?
            }
        };
        values.push(value);
    }
}

/// The Integer whose digits are those of `signed` and then `more`. The first may start with a sign.
#[inline(always)]
pub fn integer(vm: &mut Vm, signed: &str, more: &str, offset: usize) -> Result<Number, Failure> {
    const MOST_SMALL_DIGITS: usize = 18;
    let (is_negative, digits) = (signed.starts_with('-'), signed.strip_prefix(['+', '-']).unwrap_or(signed));
    if digits.len() + more.len() > MOST_SMALL_DIGITS {
        let number = vm.calculate(|| Number::from_digits(is_negative, &[digits, more].concat(), 10))?;
        return number.map_err(|_| Flaw::at(offset, "this number has too many digits for an Integer").into());
    }
    let magnitude = digits.bytes().chain(more.bytes()).fold(0, |total, digit| total * 10 + i64::from(digit - b'0'));
    Ok(Number::Int(if is_negative { -magnitude } else { magnitude }))
}
