//! Deep copies that keep sharing and cycles. A copy is made empty and filled later, so nothing recurses.

use hashbrown::HashMap;

use crate::heap::{Gc, Object, Tag, Value};
use crate::library::math::linear_algebra;
use crate::vm::{Outcome, Standard, Vm};

pub fn deep_copy(vm: &mut Vm, value: Value) -> Outcome {
    let mut copier = Copier::default();
    let copy = copier.copy_of(vm, value)?;
    while let Some((original, copy)) = copier.unfilled.pop() {
        copier.fill(vm, original, copy)?;
    }
    Ok(copy)
}

#[derive(Default)]
struct Copier {
    copies: HashMap<Gc<Object>, Gc<Object>>,
    unfilled: Vec<(Gc<Object>, Gc<Object>)>,
}

impl Copier {
    #[inline(always)]
    fn copy_of(&mut self, vm: &mut Vm, value: Value) -> Outcome {
        value.as_object().map_or(Ok(value), |object| self.copy_of_object(vm, object, value))
    }

    fn copy_of_object(&mut self, vm: &mut Vm, original: Gc<Object>, value: Value) -> Outcome {
        if let Some(copy) = self.copies.get(&original) {
            return Ok(copy.value());
        }
        let Some(copy) = blank(vm, original, value)?.and_then(Value::as_object) else { return Ok(value) };
        vm.charge(1)?;
        vm.heap.check_room(self.copies.allocation_size())?;
        self.copies.insert(original, copy);
        self.unfilled.push((original, copy));
        Ok(copy.value())
    }

    fn fill(&mut self, vm: &mut Vm, original: Gc<Object>, copy: Gc<Object>) -> Outcome<()> {
        vm.charge(1 + original.slots().len() as u64)?;
        // No cache has seen a new object, so none need hear of its slots.
        if !vm.heap.try_copy_slots(copy, original) {
            original.entries().into_iter().for_each(|(name, value)| vm.heap.add_slot(copy, name, value));
        }
        for slot in copy.slots() {
            slot.set_unbarriered(self.copy_of(vm, slot.get())?);
        }
        let (original, copy) = (original.value(), copy.value());
        if let Some((from, to)) = original.as_sequence().zip(copy.as_sequence()) {
            vm.charge_elements(from.len())?;
            for element in from.buffer().iter() {
                to.buffer().try_push(self.copy_of(vm, element)?);
            }
        } else if let Some((from, to)) = original.as_any_map().zip(copy.as_any_map()) {
            for at in from.positions() {
                let (key, value) = (self.copy_of(vm, from.key_at(at))?, self.copy_of(vm, from.value_at(at))?);
                vm.charge(1).and_then(|()| vm.charge_for(key))?;
                to.append(&mut vm.heap, key, value, from.custom_hash(at))?;
            }
        }
        Ok(())
    }
}

/// An open object with the parent of `original`, ready for its contents. There is none for what is kept as it is.
fn blank(vm: &mut Vm, original: Gc<Object>, value: Value) -> Outcome<Option<Value>> {
    let parent = original.shape().parent;
    if original.note().is_some() {
        return linear_algebra::try_copy(vm, value).transpose();
    }
    Ok(Some(match value.tag() {
        Tag::Object if value.as_host_cell().is_none() && is_data(vm, original, parent) => {
            let shape = vm.heap.child_shape(parent);
            vm.heap.object(shape, original.slots().len())
        }
        Tag::Array | Tag::List => {
            let buffer = vm.heap.checked_buffer(value.as_sequence().map_or(0, |sequence| sequence.len()))?;
            let shape = vm.heap.child_shape(parent);
            if value.is(Tag::List) { vm.heap.list(shape, buffer) } else { vm.heap.array(shape, buffer) }
        }
        Tag::Map | Tag::IdentityMap => {
            let shape = vm.heap.child_shape(parent);
            vm.heap.map(shape, value.is(Tag::IdentityMap))
        }
        _ => {
            let Some(bytes) = value.as_bytes() else { return Ok(None) };
            vm.charge_bytes(bytes.len())?;
            let (shape, buffer) = (vm.heap.child_shape(parent), vm.heap.buffer_of(bytes.buffer().iter())?);
            vm.heap.bytes(shape, buffer)
        }
    }))
}

/// Standard objects, modules, and the direct children of prototypes such as `Range` and `Context` are not.
fn is_data(vm: &Vm, object: Gc<Object>, parent: Value) -> bool {
    let is_standard_kind = parent.as_object().is_some_and(Gc::is_immortal) && !vm.realm.is(parent, Standard::Object);
    !is_standard_kind && !object.is_immortal() && object.observer().is_none()
}
