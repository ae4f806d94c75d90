//! From tables to a heap. Every object is allocated before any is filled, so that cycles close, and so that a key
//! which is hashed by its address is filed under its new one.

use std::sync::Arc;

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::graph::{Body, Graph, Node, ObjectNode};
use super::{Isolated, Values};
use crate::compile::Unit;
use crate::heap::{Marker, Name, Trace, Value};
use crate::vm::{ModuleRef, Outcome, Problem, Vm};

/// Adds the copy of each node to `made`, which holds those of the graph that this one continues.
pub(super) fn unpack(vm: &mut Vm, graph: &Graph, home: Value, made: &mut Values) -> Outcome<()> {
    vm.heap.check_room(graph.bytes())?;
    made.reserve(graph.nodes.len());
    let mut octets = &graph.octets[..];
    for node in &graph.nodes {
        let copy = match node {
            Node::Text(text) => vm.string(&graph.text[text.clone()])?,
            Node::Number(number) => vm.heap.number((**number).clone()),
            Node::Opaque(parcel) => parcel(vm)?,
            Node::Object(node) => allocate(vm, node, node.parent.value(made), &mut octets, home)?,
        };
        made.push(copy);
    }
    fill(vm, graph, made)
}

fn allocate(vm: &mut Vm, node: &ObjectNode, parent: Value, octets: &mut &[u8], home: Value) -> Outcome {
    let shape = vm.heap.child_shape(parent);
    Ok(match node.body {
        Body::Plain => vm.heap.object(shape, node.names.len()),
        Body::Noted(ref words) => {
            let help = words.help.clone().map(Into::into);
            vm.new_error(parent, Problem::Text { message: words.message.clone().into(), help })
        }
        Body::Array(count) => {
            let buffer = vm.heap.checked_buffer(count as usize)?;
            vm.heap.array(shape, buffer)
        }
        Body::List(count) => {
            let buffer = vm.heap.checked_buffer(count as usize)?;
            vm.heap.list(shape, buffer)
        }
        Body::Bytes(count) => {
            let own = octets.split_off(..count as usize).expect("the octets of all Bytes are there, in order");
            let buffer = vm.heap.buffer_of(own.iter().copied())?;
            vm.heap.bytes(shape, buffer)
        }
        Body::Map { by_identity, .. } => vm.heap.map(shape, by_identity),
        Body::Native(native) => vm.native_closure(native, &[]),
        Body::Projection(ref unit) => {
            let module = module_of(vm, unit);
            vm.projected_closure(module, home)
        }
    })
}

fn fill(vm: &mut Vm, graph: &Graph, made: &[Value]) -> Outcome<()> {
    let names: SmallVec<[Name; 8]> = graph.names.iter().map(|name| vm.heap.intern(&graph.text[name.clone()])).collect();
    let mut items = graph.items.iter().map(|item| item.value(made));
    let mut custom_hashes = graph.custom_hashes.iter().peekable();
    for (node, &value) in graph.nodes.iter().zip(&made[made.len() - graph.nodes.len()..]) {
        let (Node::Object(node), Some(object)) = (node, value.as_object()) else { continue };
        // No cache has seen a new object, so none need hear of its slots.
        for (&name, value) in names[node.names.start as usize..node.names.end as usize].iter().zip(&mut items) {
            vm.heap.add_slot(object, name, value);
        }
        if let (&Body::Array(count) | &Body::List(count), Some(sequence)) = (&node.body, value.as_sequence()) {
            items.by_ref().take(count as usize).for_each(|element| _ = sequence.buffer().try_push(element));
        } else if let (&Body::Map { count, .. }, Some(map)) = (&node.body, value.as_any_map()) {
            for _ in 0..count {
                let index = graph.items.len() - items.len();
                let hash = custom_hashes.next_if(|(at, _)| *at == index).map(|(_, hash)| hash.clone());
                let (key, value) = items.next().zip(items.next()).expect("each entry has two items");
                map.append(&mut vm.heap, key, value, hash)?;
            }
        }
        vm.heap.restrict(object, node.state);
    }
    Ok(())
}

/// The modules of a job's projections, by the address of their units, so that each is linked once.
#[derive(Default)]
struct Projections(HashMap<usize, ModuleRef>);

impl Trace for Projections {
    fn trace(&self, marker: &mut Marker) {
        self.0.values().for_each(|&module| marker.cell(module));
    }
}

fn module_of(vm: &mut Vm, unit: &Arc<Unit>) -> ModuleRef {
    let key = Arc::as_ptr(unit).addr();
    if let Some(&module) = vm.existing_extension::<Projections>().and_then(|known| known.0.get(&key)) {
        return module;
    }
    let module = vm.new_module(unit.clone(), false, None);
    // An Actor may live too long to keep them all.
    if vm.existing_extension::<Isolated>().is_some() {
        vm.extension::<Projections>().0.insert(key, module);
    }
    module
}
