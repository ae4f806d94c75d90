//! Nodes and events as scripts see them: ordinary objects with the slots `kind` and `value`.

use super::decode::{self, Failure, Label, Target};
use super::encode::{Part, Refusal, Source};
use super::reader::{Container, Numeral};
use super::writer::Token;
use crate::diagnostics::display;
use crate::heap::{Buffer, Gc, MapObject, Marker, Name, ShapeRef, Tag, Trace, Value};
use crate::number::Number;
use crate::vm::{Standard, Vm, describe};

#[derive(Clone, Copy)]
pub enum Kind {
    Null,
    Boolean,
    String,
    Number,
    Array,
    Object,
    Name,
    ArrayStart,
    ArrayEnd,
    ObjectStart,
    ObjectEnd,
}

/// Each kind with its name and what its `value` must be, in the order of the discriminants.
const KINDS: [(Kind, &str, &str); 11] = [
    (Kind::Null, "null", "`null`"),
    (Kind::Boolean, "boolean", "a Boolean"),
    (Kind::String, "string", "a String"),
    (Kind::Number, "number", "an object whose `coefficient` and `exponent` are Integers"),
    (Kind::Array, "array", "an Array"),
    (Kind::Object, "object", "a Map"),
    (Kind::Name, "name", "a String"),
    (Kind::ArrayStart, "arrayStart", "`null`"),
    (Kind::ArrayEnd, "arrayEnd", "`null`"),
    (Kind::ObjectStart, "objectStart", "`null`"),
    (Kind::ObjectEnd, "objectEnd", "`null`"),
];

/// Makes and reads plain objects that have the same two slots.
#[derive(Clone, Copy)]
struct Pair {
    names: [Name; 2],
    /// The shapes with one slot and with both. The last keeps all the rest alive.
    shapes: [ShapeRef; 2],
}

impl Pair {
    fn new(vm: &mut Vm, names: [&str; 2]) -> Pair {
        let (names, sample) = (names.map(|name| vm.heap.intern(name)), vm.plain_object(2));
        let shapes = names.map(|name| {
            vm.heap.add_slot(sample, name, Value::NULL);
            sample.shape()
        });
        Pair { names, shapes }
    }

    #[inline(always)]
    fn make(&self, vm: &mut Vm, [first, second]: [Value; 2]) -> Value {
        let object = vm.plain_object(2);
        vm.heap.extend(object, self.shapes[0], first);
        vm.heap.extend(object, self.shapes[1], second);
        object.value()
    }

    #[inline(always)]
    fn read(&self, vm: &mut Vm, value: Value) -> Option<[Value; 2]> {
        let object = value.as_object()?;
        if object.shape() == self.shapes[1] {
            return Some([object.slots()[0].get(), object.slots()[1].get()]);
        }
        Some([vm.lookup(value, self.names[0])?.0, vm.lookup(value, self.names[1])?.0])
    }
}

/// The names and shapes of one machine's nodes.
#[derive(Clone, Copy)]
pub struct Nodes {
    node: Pair,
    decimal: Pair,
    kinds: [Name; KINDS.len()],
    frozen_array: ShapeRef,
}

impl Trace for Option<Nodes> {
    fn trace(&self, marker: &mut Marker) {
        let Some(nodes) = self else { return };
        [nodes.node.shapes[1], nodes.decimal.shapes[1], nodes.frozen_array].into_iter().for_each(|it| marker.cell(it));
        nodes.kinds.iter().for_each(|kind| marker.value(kind.value()));
    }
}

impl Nodes {
    pub fn of(vm: &mut Vm) -> Nodes {
        if let Some(nodes) = vm.extension::<Option<Nodes>>() {
            return *nodes;
        }
        let nodes = Nodes {
            node: Pair::new(vm, ["kind", "value"]),
            decimal: Pair::new(vm, ["coefficient", "exponent"]),
            kinds: KINDS.map(|(_, name, _)| vm.heap.intern(name)),
            frozen_array: vm.heap.frozen_shape(vm.realm.shape(Standard::Array)),
        };
        *vm.extension::<Option<Nodes>>().insert(nodes)
    }

    #[inline(always)]
    pub fn make(&self, vm: &mut Vm, kind: Kind, value: Value) -> Value {
        self.node.make(vm, [self.kinds[kind as usize].value(), value])
    }

    #[inline(always)]
    pub fn decimal(&self, vm: &mut Vm, coefficient: Value, exponent: Value) -> Value {
        let decimal = self.decimal.make(vm, [coefficient, exponent]);
        self.make(vm, Kind::Number, decimal)
    }

    /// What a node or an event stands for. A node's own nodes are not looked at.
    #[inline(always)]
    fn read(&self, vm: &mut Vm, given: Value) -> Result<Part, Box<Refusal>> {
        let Some([name, value]) = self.node.read(vm, given) else {
            return Err(Refusal::because(format!("is {} with no `kind` and `value`", describe(given))));
        };
        let known = self.kinds.iter().position(|kind| kind.value().same_words(name));
        let Some(index) = known.or_else(|| self.kinds.iter().position(|kind| kind.value().is_identical(name))) else {
            return Err(Refusal::because(format!("has the unknown `kind` {}", display::brief(vm, name))));
        };
        let (kind, name, demand) = KINDS[index];
        let bare = |token| value.is_null().then_some(Part::Scalar(token));
        let part = match kind {
            Kind::Null => bare(Token::Null),
            Kind::Boolean => value.as_bool().map(Token::Boolean).map(Part::Scalar),
            Kind::String => value.as_str().map(Token::String).map(Part::Scalar),
            Kind::Number => (self.decimal.read(vm, value))
                .filter(|[coefficient, exponent]| coefficient.is_integer() && exponent.is_integer())
                .map(|[coefficient, exponent]| Part::Scalar(Token::Decimal(coefficient, exponent))),
            Kind::Array => value.as_array().map(|array| Part::Elements(array.buffer())),
            Kind::Object => value.as_map().map(Part::Entries),
            Kind::Name => value.as_str().map(Token::Name).map(Part::Scalar),
            Kind::ArrayStart => bare(Token::Start(Container::Array)),
            Kind::ArrayEnd => bare(Token::End(Container::Array)),
            Kind::ObjectStart => bare(Token::Start(Container::Object)),
            Kind::ObjectEnd => bare(Token::End(Container::Object)),
        };
        part.ok_or_else(|| Refusal::because(format!("has the `kind` {name:?}, but its `value` is not {demand}")))
    }

    pub fn token(&self, vm: &mut Vm, event: Value) -> Result<Token, Box<Refusal>> {
        match self.read(vm, event)? {
            Part::Scalar(token) => Ok(token),
            _ => Err(Refusal::because("is a node with parts, each of which needs its own event")),
        }
    }
}

impl Source for Nodes {
    #[inline(always)]
    fn part(&self, vm: &mut Vm, node: Value) -> Result<Part, Box<Refusal>> {
        match self.read(vm, node)? {
            Part::Scalar(Token::Start(_) | Token::End(_) | Token::Name(_)) => Err(Refusal::because("is an event")),
            part => Ok(part),
        }
    }
}

impl Target for Nodes {
    #[inline(always)]
    fn scalar(&self, vm: &mut Vm, value: Value) -> Value {
        let kind = match value.tag() {
            Tag::Null => Kind::Null,
            Tag::Str => Kind::String,
            _ => Kind::Boolean,
        };
        self.make(vm, kind, value)
    }

    #[inline]
    fn number(&self, vm: &mut Vm, numeral: Numeral<'_>, offset: usize) -> Result<Value, Failure> {
        let coefficient = decode::integer(vm, numeral.whole(), numeral.fraction(), offset)?;
        let places = numeral.fraction().len() as i64;
        let exponent = match numeral.exponent() {
            "" => Number::Int(-places),
            digits => decode::integer(vm, digits, "", offset)?
                .minus(&Number::Int(places))
                .map_err(|error| vm.fail(error.to_string()))?,
        };
        let (coefficient, exponent) = (vm.heap.number(coefficient), vm.heap.number(exponent));
        Ok(self.decimal(vm, coefficient, exponent))
    }

    fn array(&self, vm: &mut Vm, elements: Gc<Buffer>) -> Value {
        let array = vm.heap.array(self.frozen_array, elements);
        self.make(vm, Kind::Array, array)
    }

    fn object(&self, vm: &mut Vm, labels: &[Label], values: &[Value]) -> Result<Value, Failure> {
        let map = empty_map(vm);
        for (&(name, offset), &value) in labels.iter().zip(values) {
            if map.find(name.value()).is_some() {
                return Err(Failure::repeated(vm, name.value(), offset));
            }
            map.append(&mut vm.heap, name.value(), value, None)?;
        }
        Ok(self.make(vm, Kind::Object, map.value()))
    }
}

pub fn empty_map(vm: &mut Vm) -> Gc<MapObject> {
    vm.heap.map(vm.realm.shape(Standard::Map), false).as_map().expect("a Map was made")
}
