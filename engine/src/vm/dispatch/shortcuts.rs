//! How an instruction changes once it has seen some values: its handler, and its cache.

use super::instr::{Instr, Pc};
use super::link::for_arguments;
use super::operands::{Constant, Nothing};
use super::{Handler, calls, fields, miss, variables, vectors};
use crate::compile::bytecode::{Arguments, Op};
use crate::heap::{Buffer, Closure, Gc, Heap, Marker, Name, Raw, Shape, ShapeRef, Slot, Value};
use crate::vm::lookup::{Entry, EntryRef, is_shape};
use crate::vm::stack::Link;
use crate::vm::{Realm, Vm};

/// A site's table of entries is searched this far from a shape's own place.
const PROBES: usize = 4;
const FIRST_WAYS: usize = 8;
const MOST_WAYS: usize = 256;

/// In `b` of an instruction on a module-level name: its module will tell it when its scopes change.
const IS_RESOLVED: u32 = 1 << 16;

/// A quicker way to do what an instruction just did.
pub enum Shortcut<'a> {
    GetGlobal(&'a Slot),
    SetGlobal(&'a Slot),
    /// The value must be one that the module keeps alive.
    Load(Value),
    FindOnReceiver,
    SetCell,
    GetField {
        shape: ShapeRef,
        index: usize,
    },
    SetField {
        shape: ShapeRef,
        index: usize,
    },
    CreateField {
        before: ShapeRef,
        after: ShapeRef,
    },
    GetAnyField,
    /// A component of a vector.
    GetLane(usize),
    /// Tries slot number `index` first.
    GetGuessedField {
        name: Name,
        index: u8,
    },
    SetGuessedField {
        name: Name,
        index: u8,
    },
    CreateAnyField,
    Call {
        kind: CalleeKind,
        arguments: Arguments,
    },
}

#[derive(Clone, Copy)]
pub enum CalleeKind {
    Array,
    Prototype,
    Factory,
    ClosureWithSlots,
}

impl Instr {
    pub(super) fn set_constant(&self, value: Value) {
        self.c.set(value.tag() as u16);
        self.x.set(value.bits());
    }
}

impl Pc {
    fn has_handler(self, handler: Handler) -> bool {
        std::ptr::fn_addr_eq(self.handler(), handler)
    }

    /// Installs `shortcut`. One that goes through entries keeps those of the same shortcut.
    pub fn take_shortcut(self, vm: &mut Vm, shortcut: Shortcut<'_>) {
        let instr = self.instr();
        let address = |slot: &Slot| std::ptr::from_ref(slot).expose_provenance() as u64;
        let guess = |name: Name, index: u8| (name.string().address() as u64) << 8 | u64::from(index);
        let (handler, x, shape): (Handler, _, _) = match shortcut {
            Shortcut::GetGlobal(slot) => (variables::get_global, Some(address(slot)), None),
            Shortcut::SetGlobal(slot) => (variables::set_global, Some(address(slot)), None),
            Shortcut::Load(value) => {
                instr.set_constant(value);
                (variables::load::<Constant>, None, None)
            }
            Shortcut::FindOnReceiver => (fields::find_on_receiver, None, None),
            Shortcut::SetCell => (variables::set_if_cell, None, None),
            Shortcut::GetField { shape, index } => (fields::get_field, Some(index as u64), Some(shape)),
            Shortcut::SetField { shape, index } => (fields::set_field, Some(index as u64), Some(shape)),
            // `after` points at `before`, so that address cannot be reused.
            Shortcut::CreateField { before, after } => {
                (fields::create_field, Some(before.address() as u64), Some(after))
            }
            Shortcut::GetAnyField => (fields::get_any_field, None, None),
            Shortcut::GetLane(lane) => (vectors::GET_LANE[lane], None, None),
            Shortcut::GetGuessedField { name, index } => (fields::get_guessed_field, Some(guess(name, index)), None),
            Shortcut::SetGuessedField { name, index } => (fields::set_guessed_field, Some(guess(name, index)), None),
            Shortcut::CreateAnyField => (fields::create_any_field, None, None),
            Shortcut::Call { kind: CalleeKind::Array, arguments } => {
                (for_arguments!(calls::call_array, arguments), None, None)
            }
            Shortcut::Call { kind: CalleeKind::Factory, arguments } => {
                (for_arguments!(calls::call_factory, arguments), None, None)
            }
            Shortcut::Call { kind: CalleeKind::ClosureWithSlots, arguments } => {
                (for_arguments!(calls::call_with_slots, arguments), None, None)
            }
            Shortcut::Call { kind: CalleeKind::Prototype, arguments } => {
                (for_arguments!(calls::call_prototype, arguments), None, None)
            }
        };
        // The handlers that read a slot through entries all agree on what an entry means.
        let is_reader = |handler| {
            [fields::get_any_field, fields::get_guessed_field]
                .into_iter()
                .any(|reader: Handler| std::ptr::fn_addr_eq(handler, reader))
        };
        if shape.is_some() || !(self.has_handler(handler) || is_reader(handler) && is_reader(self.handler())) {
            self.set_cache(&mut vm.heap, shape.map_or(vm.realm.empty_entry.raw(), Gc::raw));
        }
        x.inspect(|&x| instr.x.set(x));
        instr.handler.set(handler);
    }

    /// Whether no shortcut has been taken. Only speed depends on this, since a function may have two addresses.
    pub fn is_unspecialised(self) -> bool {
        self.has_handler(miss)
    }

    /// Whether the site already bets on creating its slot in objects of this shape.
    pub fn creates_from(self, shape: ShapeRef) -> bool {
        self.has_handler(fields::create_field) && self.x() == shape.address() as u64
    }

    /// This instruction's link, if it sends `selector` to the answer of `call` and nothing else reads that answer.
    /// It may say no in error, as it does before the send has first run.
    #[inline]
    pub fn link_of_send_to(self, call: Link, selector: Name) -> Option<Link> {
        // A receiver that is in the send's own window is a temporary, which the send overwrites.
        let window = u32::from(self.instr().d);
        let is_it = self.has_handler(calls::send::<Nothing>)
            && call.dst_and_window() == window * 0x1_0001
            && self.ab() >> 16 == window
            && self.entry().name == Some(selector);
        is_it.then(|| Link::packed(self.ab(), self.next()))
    }

    /// Has this instruction yield with no call, if it is a send that has found `native`. The next must be absorbable.
    pub fn learn_to_yield(self, native: Gc<Closure>) {
        let is_send = self.has_handler(calls::send::<Nothing>) || self.has_handler(calls::send_to_yield);
        if is_send && self.entry().method.is_some_and(|(closure, _)| closure == native) {
            self.entry().yields.set(true);
            self.instr().handler.set(calls::send_to_yield);
        }
    }

    /// Answers whether the site was not marked already.
    pub fn mark_resolved(self) -> bool {
        self.instr().ab.replace(self.ab() | IS_RESOLVED) & IS_RESOLVED == 0
    }

    /// Undoes whatever the site assumed about a module-level name.
    pub fn forget_name(self) {
        self.instr().ab.set(self.ab() & !IS_RESOLVED);
        self.instr().handler.set(miss);
    }

    pub fn set_cache(self, heap: &mut Heap, cache: Raw) {
        self.instr().cache.replace(Some(cache)).inspect(|&old| heap.shade_cell(old));
    }

    /// Marks the cache of this instruction, which is `op`, but for what is dead. The site then misses, and learns again.
    #[inline]
    pub(in crate::vm) fn mark_cache(self, op: &Op, realm: &Realm, marker: &mut Marker) {
        let instr = self.instr();
        let Some(cache) = instr.cache().filter(|&cache| !marker.is_marked(cache)) else { return };
        if let Some(entry) = cache.downcast::<Entry>() {
            if entry.is_orphan(marker) {
                return instr.cache.set(Some(realm.empty_entry.raw()));
            }
            for way in entry.ways.iter().flat_map(|ways| ways.places()) {
                if way.get().as_boxed::<Entry>().is_some_and(|entry| entry.is_orphan(marker)) {
                    way.set_unbarriered(Value::internal(realm.empty_entry));
                }
            }
        } else if cache.downcast::<Shape>().is_some_and(|shape| marker.is_orphan(shape)) {
            if let Op::CreateField { .. } = op {
                // It guards on the address of the shape before.
                instr.x.set(0);
            }
            return instr.cache.set(Some(realm.unused_shape.raw()));
        }
        marker.cell(cache);
    }

    /// The valid entry that the site has for `shape`.
    #[inline(always)]
    pub(in crate::vm) fn entry_for(self, shape: ShapeRef) -> Option<EntryRef> {
        let first = self.entry();
        if is_shape(&first.shape, shape) {
            return Some(first);
        }
        let ways = first.ways?;
        for probe in 0..PROBES {
            let (_, entry) = way(ways, shape, probe);
            if is_shape(&entry.shape, shape) {
                return Some(entry);
            }
        }
        None
    }

    /// Adds `entry` to a site whose cache is made of entries.
    pub fn remember(self, vm: &mut Vm, entry: EntryRef) {
        let first = self.instr().cache().and_then(|cache| cache.downcast::<Entry>()).expect("the site caches entries");
        let Some(shape) = entry.shape.get().filter(|&shape| self.entry_for(shape).is_none()) else { return };
        match first.ways {
            None if first.shape.get().is_none() => self.set_cache(&mut vm.heap, entry.raw()),
            Some(ways) if try_insert(&mut vm.heap, ways, entry) => {}
            Some(ways) if ways.len() == MOST_WAYS => {
                vm.heap.store(&ways.places()[way(ways, shape, 0).0], Value::internal(entry))
            }
            old => {
                let len = old.map_or(FIRST_WAYS, |ways| ways.len() * 2);
                let ways = vm.heap.buffer(len);
                while ways.try_push(Value::internal(vm.realm.empty_entry)) {}
                let known = old.into_iter().flat_map(|old| old.iter()).filter_map(Value::as_boxed::<Entry>);
                for entry in known.chain([first, entry]) {
                    try_insert(&mut vm.heap, ways, entry);
                }
                let table = vm.heap.boxed(Entry::table(ways));
                self.set_cache(&mut vm.heap, table.raw());
            }
        }
    }
}

/// One of the places where a table may have the entry for `shape`, and what is there.
#[inline(always)]
fn way(ways: Gc<Buffer>, shape: ShapeRef, probe: usize) -> (usize, EntryRef) {
    let index = (shape.serial as usize).wrapping_add(probe) & (ways.len() - 1);
    // SAFETY: a table's length is a power of two, and it holds nothing but entries.
    (index, unsafe { Gc::from_address(ways.places().get_unchecked(index).bits() as usize) })
}

fn try_insert(heap: &mut Heap, ways: Gc<Buffer>, entry: EntryRef) -> bool {
    let Some(shape) = entry.shape.get() else { return true };
    let unused = (0..PROBES).map(|probe| way(ways, shape, probe)).find(|(_, other)| other.shape.get().is_none());
    unused.inspect(|&(index, _)| heap.store(&ways.places()[index], Value::internal(entry))).is_some()
}
