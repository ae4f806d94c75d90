//! From a heap to tables: a breadth-first walk, whose queue is the objects in the order they were numbered.

use std::ops::Range;

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::graph::{Body, Graph, Item, Node, ObjectNode, Words};
use super::{Refusal, Route, portable};
use crate::diagnostics::wording;
use crate::heap::{Closure, Gc, Object, Raw, ShapeRef, Tag, Value};
use crate::number::Number;
use crate::vm::{Note, Problem, Standard, Vm};

pub(super) const CLOSURE: &str = "a Closure";

/// A String this short is cheaper to copy again than to remember.
const MOST_REPEATED_BYTES: usize = 32;

/// What a graph has numbered, for another that continues it.
#[derive(Default)]
pub(super) struct Numbering {
    seen: HashMap<Raw, u32>,
    count: usize,
}

/// The graph of `values`. Its nodes are numbered after those of `earlier`, and may refer to them.
pub(super) fn pack(
    vm: &mut Vm,
    values: impl Iterator<Item = Value>,
    route: Route,
    earlier: &Numbering,
    roots: &mut impl Extend<Item>,
) -> Result<(Graph, Numbering), Refusal> {
    let mut packer = Packer {
        vm,
        route,
        graph: Graph::default(),
        earlier,
        seen: HashMap::new(),
        layouts: HashMap::new(),
        objects: SmallVec::new(),
    };
    for value in values {
        roots.extend([packer.item(value)?]);
    }
    let mut next = 0;
    while let Some(&object) = packer.objects.get(next) {
        packer.contents(object)?;
        next += 1;
    }
    let count = packer.graph.nodes.len();
    Ok((packer.graph, Numbering { seen: packer.seen, count }))
}

struct Packer<'a> {
    vm: &'a mut Vm,
    route: Route,
    graph: Graph,
    earlier: &'a Numbering,
    seen: HashMap<Raw, u32>,
    /// Where each shape's names are.
    layouts: HashMap<ShapeRef, Range<u32>>,
    objects: SmallVec<[Gc<Object>; 8]>,
}

impl Packer<'_> {
    #[inline]
    fn item(&mut self, value: Value) -> Result<Item, Refusal> {
        Item::scalar(value).map_or_else(|| self.reference(value), Ok)
    }

    fn reference(&mut self, value: Value) -> Result<Item, Refusal> {
        // The value, and each of its ancestors that has no item yet.
        let mut lineage = SmallVec::<[Value; 4]>::new();
        let mut next = value;
        let mut parent = loop {
            if let Some(item) = self.leaf(next)? {
                break item;
            }
            lineage.push(next);
            next = self.vm.realm.shape_of(next).parent;
        };
        for object in lineage.into_iter().rev().filter_map(Value::as_object) {
            let node =
                ObjectNode { body: self.body(object)?, parent, state: object.state(), names: self.names(object)? };
            parent = self.add(Some(object.raw()), Node::Object(node))?;
            self.objects.push(object);
        }
        Ok(parent)
    }

    /// The item of anything but an object that is still to be copied.
    fn leaf(&mut self, value: Value) -> Result<Option<Item>, Refusal> {
        if let Some(storage) = value.host_storage() {
            let cell = value.as_raw();
            if let Some(&index) = cell.and_then(|cell| self.seen.get(&cell).or_else(|| self.earlier.seen.get(&cell))) {
                return Ok(Some(Item::node(index as usize)));
            }
            let parcel = portable::pack_host_value(self.vm, value).ok_or_else(|| self.refuse(storage.described))?;
            return self.add(cell, Node::Opaque(parcel)).map(Some);
        }
        let Some(cell) = value.as_raw() else { return Ok(Item::scalar(value)) };
        if value.is_closure() && self.route != Route::Parallel {
            return Err(self.refuse(CLOSURE));
        }
        if cell.is_immortal() && !value.is_closure() {
            return Ok(Some(Item::shared(value)));
        }
        if let Some(&index) = self.seen.get(&cell).or_else(|| self.earlier.seen.get(&cell)) {
            return Ok(Some(Item::node(index as usize)));
        }
        self.pay(value.bulk())?;
        if let Some(string) = value.as_str() {
            let text = self.text(string.as_str());
            return self.add((text.len() > MOST_REPEATED_BYTES).then_some(cell), Node::Text(text)).map(Some);
        }
        if let Some(number) = value.with_number(Number::clone) {
            self.graph.other_bytes += size_of::<Number>() + number.heap_bytes();
            return self.add(Some(cell), Node::Number(Box::new(number))).map(Some);
        }
        let object = value.as_object().ok_or_else(|| self.refuse("a live resource"))?;
        if self.vm.realm.is(object.shape().parent, Standard::Context) {
            return Err(self.refuse("a context"));
        }
        let Some(note) = object.note().filter(|note| note.downcast::<Note>().is_none()) else { return Ok(None) };
        let parcel = portable::pack(note, self.route).ok_or_else(|| self.refuse(self.opaque_name(value)))?;
        self.add(Some(cell), Node::Opaque(parcel)).map(Some)
    }

    fn opaque_name(&self, value: Value) -> &'static str {
        match self.vm.realm.nearest_standard(value) {
            Standard::Future => "a Future",
            Standard::ActorRef => "an ActorRef",
            Standard::GroupRef => "a GroupRef",
            Standard::SendOperation => "a SendOperation",
            _ => "a capability, an open resource or a host's object",
        }
    }

    fn refuse(&self, what: &'static str) -> Refusal {
        Refusal::Holds(what, self.route)
    }

    /// Strings that share their text in the heap do not here, so a snapshot can be far larger than its source.
    #[inline]
    fn pay(&mut self, bytes: usize) -> Result<(), Refusal> {
        let tables = self.graph.bytes() + self.seen.allocation_size();
        self.vm.heap.check_room(tables + bytes).map_err(|_| Refusal::OutOfMemory)?;
        self.vm.charge_bytes(bytes).map_err(|_| Refusal::OutOfMemory)
    }

    fn add(&mut self, source: Option<Raw>, node: Node) -> Result<Item, Refusal> {
        self.pay(0)?;
        self.vm.charge(1).map_err(|_| Refusal::OutOfMemory)?;
        let index = u32::try_from(self.earlier.count + self.graph.nodes.len()).map_err(|_| Refusal::OutOfMemory)?;
        self.graph.nodes.push(node);
        self.seen.extend(source.map(|source| (source, index)));
        Ok(Item::node(index as usize))
    }

    fn text(&mut self, text: &str) -> Range<usize> {
        self.graph.text.push_str(text);
        self.graph.text.len() - text.len()..self.graph.text.len()
    }

    fn names(&mut self, object: Gc<Object>) -> Result<Range<u32>, Refusal> {
        let shape = object.shape();
        if shape.slot_count() == 0 {
            return Ok(0..0);
        }
        if let Some(names) = self.layouts.get(&shape) {
            return Ok(names.clone());
        }
        let first = self.graph.names.len() as u32;
        for name in shape.names() {
            self.pay(name.as_str().len())?;
            let text = self.text(name.as_str());
            self.graph.names.push(text);
        }
        Ok(self.layouts.entry(shape).or_insert(first..self.graph.names.len() as u32).clone())
    }

    fn body(&mut self, object: Gc<Object>) -> Result<Body, Refusal> {
        let value = object.value();
        Ok(if let Some(sequence) = value.as_sequence() {
            if value.is(Tag::List) { Body::List(sequence.len() as u32) } else { Body::Array(sequence.len() as u32) }
        } else if let Some(bytes) = value.as_bytes() {
            self.pay(bytes.len())?;
            self.graph.octets.extend(bytes.buffer().iter());
            Body::Bytes(bytes.len() as u32)
        } else if let Some(map) = value.as_any_map() {
            Body::Map { count: map.len() as u32, by_identity: map.is_by_identity() }
        } else if let Some(closure) = value.as_closure() {
            self.code(closure)?
        } else if let Some(note) = Note::of(value) {
            let help = if let Problem::Text { help, .. } = &note.problem { help.as_deref() } else { None };
            let words = Words { message: wording::problem(self.vm.realm, &note.problem), help: help.map(String::from) };
            self.graph.other_bytes += size_of::<Words>() + words.message.len();
            Body::Noted(Box::new(words))
        } else {
            Body::Plain
        })
    }

    fn code(&self, closure: Gc<Closure>) -> Result<Body, Refusal> {
        if let Some((module, literal)) = self.vm.literal_of(closure) {
            return Ok(Body::Projection(module.unit.projection(literal)));
        }
        // What a native captures is its host's state.
        let native = self.vm.native_of(closure).filter(|_| closure.captures().is_empty());
        native.map(Body::Native).ok_or_else(|| self.refuse("a host's function"))
    }

    /// Lists an object's slots and elements, numbering whatever they lead to.
    fn contents(&mut self, object: Gc<Object>) -> Result<(), Refusal> {
        self.pay(size_of_val(object.slots()))?;
        object.slots().iter().try_for_each(|slot| self.push(slot.get()))?;
        if let Some(sequence) = object.value().as_sequence() {
            self.pay(sequence.len() * size_of::<Item>())?;
            self.graph.items.reserve(sequence.len());
            sequence.buffer().iter().try_for_each(|element| self.push(element))?;
        } else if let Some(map) = object.value().as_any_map() {
            self.pay(2 * map.len() * size_of::<Item>())?;
            for position in map.positions() {
                let index = self.graph.items.len();
                self.graph.custom_hashes.extend(map.custom_hash(position).map(|hash| (index, hash)));
                self.push(map.key_at(position))?;
                self.push(map.value_at(position))?;
            }
        }
        Ok(())
    }

    #[inline]
    fn push(&mut self, value: Value) -> Result<(), Refusal> {
        let item = self.item(value)?;
        self.graph.items.push(item);
        Ok(())
    }
}
