//! JSON as plain objects, Lists and numbers. Whatever is not listed here as having a form is refused.

use crate::heap::{Buffer, Gc, MOST_TREE_SLOTS, Object, Tag, Value};
use crate::library::json::decode::{self, Failure, Label, Target};
use crate::library::json::encode::{Part, Refusal, Source};
use crate::library::json::reader::{Flaw, Numeral};
use crate::library::json::writer::Token;
use crate::number::Number;
use crate::vm::{Standard, Vm, describe};

pub struct Plain;

impl Source for Plain {
    #[inline(always)]
    fn part(&self, vm: &mut Vm, value: Value) -> Result<Part, Box<Refusal>> {
        let part = match value.tag() {
            Tag::Null => Some(Part::Scalar(Token::Null)),
            Tag::False | Tag::True => value.as_bool().map(Token::Boolean).map(Part::Scalar),
            Tag::Int | Tag::BigInteger => Some(Part::Scalar(Token::Decimal(value, Value::int(0)))),
            Tag::Float => value.as_float().filter(|float| float.is_finite()).map(Token::Float).map(Part::Scalar),
            Tag::Str => value.as_str().map(Token::String).map(Part::Scalar),
            Tag::Array | Tag::List => (value.as_sequence())
                .filter(|sequence| sequence.object.is_pristine())
                .map(|sequence| Part::Elements(sequence.buffer())),
            Tag::Object => value.as_object().filter(|&object| is_plain(vm, object)).map(Part::Slots),
            _ => None,
        };
        part.ok_or_else(|| refusal(vm, value))
    }
}

#[inline(always)]
fn is_plain(vm: &Vm, object: Gc<Object>) -> bool {
    vm.realm.is(object.shape().parent, Standard::Object) && object.note().is_none() && !object.is_immortal()
}

#[cold]
fn refusal(vm: &Vm, value: Value) -> Box<Refusal> {
    let family = describe(value);
    let (reason, help) = match value.tag() {
        Tag::Float => (format!("is {}", value.with_number(Number::to_string).unwrap_or_default()), None),
        Tag::Fraction => (format!("is {family}"), Some("convert it with `Float(x)`, or divide with `div`")),
        Tag::Bytes => (format!("is {family}"), Some("make a String of them with `std:text/base64url`")),
        Tag::Map | Tag::IdentityMap => {
            (format!("is {family}"), Some("save a List of its entries, or an object filled with `setSlot`"))
        }
        Tag::Array | Tag::List => (format!("is {family} with slots or a parent of its own"), None),
        Tag::Object if value.as_host_cell().is_none() => match vm.realm.nearest_standard(value) {
            Standard::Object if value.as_object().and_then(Gc::note).is_none() => {
                ("has a parent other than `Object`".into(), Some("save its own slots alone with `{ ...object }`"))
            }
            Standard::Object => ("is not plain data".into(), None),
            kind => (format!("is not plain data ({})", kind.name()), None),
        },
        _ => (format!("is {family}"), None),
    };
    Box::new(Refusal { reason: format!("{reason}, which `fromJson` would not restore").into(), help })
}

impl Target for Plain {
    #[inline(always)]
    fn scalar(&self, _: &mut Vm, value: Value) -> Value {
        value
    }

    #[inline(always)]
    fn number(&self, vm: &mut Vm, numeral: Numeral<'_>, offset: usize) -> Result<Value, Failure> {
        if numeral.is_integer() {
            return decode::integer(vm, numeral.text, "", offset).map(|integer| vm.heap.number(integer));
        }
        let float = numeral.text.parse::<f64>().ok().filter(|float| float.is_finite());
        Ok(Value::float(float.ok_or_else(|| Flaw::at(offset, "this number is too large for a Float"))?))
    }

    #[inline(always)]
    fn array(&self, vm: &mut Vm, elements: Gc<Buffer>) -> Value {
        vm.heap.list(vm.realm.shape(Standard::List), elements)
    }

    fn object(&self, vm: &mut Vm, labels: &[Label], values: &[Value]) -> Result<Value, Failure> {
        let object = vm.plain_object(labels.len());
        if labels.len() > MOST_TREE_SLOTS {
            vm.heap.make_unique(object);
        }
        for (&(name, offset), &value) in labels.iter().zip(values) {
            if object.slot(name).is_some() {
                return Err(Failure::repeated(vm, name.value(), offset));
            }
            // No cache has seen a new object, so none need hear of its slots.
            vm.heap.add_slot(object, name, value);
        }
        Ok(object.value())
    }
}
