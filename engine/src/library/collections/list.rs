//! `std:collections/list`, and the methods of Lists.
//!
//! As with Bytes, a closed List lets its elements be replaced or reordered but
//! keeps its size, and a failed operation changes nothing.

use hashbrown::HashMap;

use super::subject::{GATHERING, changeable_list, forward_callback, fresh, from_runs, passed_sequence, subject};
use super::{copies, search, sort, walks};
use crate::builtins::{arguments, array};
use crate::heap::{Buffer, FIRST_LIST_ROOM, Gc, Sequence, Slot, State, Tag, Value};
use crate::library::{Library, bounds};
use crate::vm::{Args, Effects, Intrinsic, Native, Outcome, Script, ScriptFunction, Vm};

pub static LIBRARY: Library = Library::of(&[
    Native::any("construct", construct).doing(Intrinsic::NewList),
    Native::exact("filled", 2, filled).pure().labelled(&["n", "v"]),
    Native::exact("from", 1, from).pure().labelled(&["iterable"]),
    Native::exact("recognizes", 1, |_, args| Ok(Value::bool(args.get(0).is(Tag::List)))).pure(),
]);

pub const METHODS: &[Native] = &[
    Native::exact("size", 0, array::size::<true>),
    Native::exact("isEmpty", 0, |vm, args| Ok(Value::bool(subject::<true>(vm, args)?.len() == 0)))
        .doing(Intrinsic::IsEmpty),
    Native::exact("at", 1, array::at::<true>),
    Native::exact("atPut", 2, array::at_put::<true>),
    Native::exact("first", 0, |vm, args| Ok(subject::<true>(vm, args)?.get(0).unwrap_or(Value::NULL))).pure(),
    Native::exact("last", 0, last).doing(Intrinsic::Last),
    Native::exact("add", 1, add).labelled(&["v"]),
    Native::exact("addAll", 1, add_all).changing(Effects::Elements).labelled(&["iterable"]),
    Native::exact("insertAt", 2, insert_at).changing(Effects::Elements).labelled(&["i", "v"]),
    Native::exact("removeAt", 1, remove_at).changing(Effects::Elements).labelled(&["i"]),
    Native::exact("removeLast", 0, remove_last).doing(Intrinsic::RemoveLast).changing(Effects::Elements),
    Native::exact("swapRemove", 1, swap_remove).changing(Effects::Elements).labelled(&["i"]),
    Native::exact("remove", 1, search::remove).changing(Effects::Elements).labelled(&["v"]),
    Native::exact("clear", 0, clear).changing(Effects::Elements),
    Native::exact("retain", 1, retain).labelled(&["p"]),
    Native::exact("swap", 2, swap).doing(Intrinsic::Swap).changing(Effects::Elements).labelled(&["i", "j"]),
    Native::exact("reverse", 0, reverse).changing(Effects::Elements),
    Native::between("sort", 0, 1, sort::sort_list).labelled(&["less"]),
    Native::exact("contains", 1, search::contains::<true>).pure().labelled(&["v"]),
    Native::exact("indexOf", 1, search::index_of).pure().labelled(&["v"]),
    Native::exact("each", 1, array::each::<true>).walking(1, array::EACH),
    Native::exact("map", 1, walks::map::<true>).labelled(&["f"]).walking(1, walks::script("map")),
    Native::exact("filter", 1, walks::filter::<true>).labelled(&["p"]).walking(1, walks::script("filter")),
    Native::between("reduce", 1, 2, walks::reduce::<true>)
        .labelled(&["f", "seed"])
        .walking(2, walks::script("reduceFromSeed")),
    Native::exact("find", 1, walks::find::<true>).labelled(&["p"]).walking(1, walks::script("find")),
    Native::exact("findIndex", 1, walks::find_index::<true>).labelled(&["p"]).walking(1, walks::script("findIndex")),
    Native::exact("any", 1, walks::any::<true>).labelled(&["p"]).walking(1, walks::script("any")),
    Native::exact("all", 1, walks::all::<true>).labelled(&["p"]).walking(1, walks::script("all")),
    Native::exact("minBy", 1, walks::min_by::<true>).labelled(&["f"]).walking(1, walks::script("minBy")),
    Native::exact("slice", 2, copies::slice::<true>).pure().labelled(&["from", "to"]),
    Native::exact("toArray", 0, copies::to_array).pure(),
];

/// The last steps of the scripted methods. Each is named after its method, for the sake of messages.
const COMMITS: &[Native] = &[Native::exact("addAll", 2, add_gathered), Native::exact("retain", 3, drop_rejected)];

static SCRIPT: Script =
    Script::new("list.protos", include_str!("list.protos"), &[array::ELEMENTS, GATHERING, walks::VERDICTS, COMMITS]);
static GATHER: ScriptFunction = ScriptFunction(&SCRIPT, "gather");
static ADD_EACH: ScriptFunction = ScriptFunction(&SCRIPT, "addEach");
static RETAIN: ScriptFunction = ScriptFunction(&SCRIPT, "retainAccepted");

fn construct(vm: &mut Vm, args: Args<'_>) -> Outcome {
    // An empty List is nearly always about to be added to.
    let buffer = if args.len() == 0 { vm.heap.buffer(FIRST_LIST_ROOM) } else { vm.heap.buffer_of(args.from(0))? };
    Ok(fresh::<true>(vm, buffer))
}

fn filled(vm: &mut Vm, args: Args<'_>) -> Outcome {
    const MOST_AT_ONCE: usize = 1 << 18;
    let size = bounds::count(vm, args, 0, "a size")?;
    let buffer = vm.heap.checked_buffer(size)?;
    while let left @ 1.. = (size - buffer.len()).min(MOST_AT_ONCE) {
        vm.charge_elements(left)?;
        (0..left).for_each(|_| _ = buffer.try_push(args.get(1)));
    }
    Ok(fresh::<true>(vm, buffer))
}

fn from(vm: &mut Vm, args: Args<'_>) -> Outcome {
    match plain_elements(vm, args)? {
        Some(elements) => from_runs::<true>(vm, &[elements.places()]),
        None => vm.forward(args, &GATHER),
    }
}

/// The elements of the first argument, unless only its `each` can tell them.
fn plain_elements(vm: &mut Vm, args: Args<'_>) -> Outcome<Option<Gc<Buffer>>> {
    if let Some(source) = args.get(0).as_sequence().filter(|source| source.object.is_pristine()) {
        return Ok(Some(source.buffer()));
    }
    let each = vm.heap.intern("each");
    vm.lookup(args.get(0), each).map(|_| None).ok_or_else(|| vm.wrong_argument(args, 0, "something with `each`"))
}

fn last(vm: &mut Vm, args: Args<'_>) -> Outcome {
    Ok(subject::<true>(vm, args)?.buffer().places().last().map_or(Value::NULL, Slot::get))
}

fn add(vm: &mut Vm, args: Args<'_>) -> Outcome {
    changeable_list(vm, args, State::Open)?.push(&mut vm.heap, args.get(0))?;
    Ok(args.get(0))
}

fn add_all(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let list = changeable_list(vm, args, State::Open)?;
    let Some(elements) = plain_elements(vm, args)? else { return vm.forward(args, &ADD_EACH) };
    vm.charge_elements(elements.len())?;
    list.extend(&mut vm.heap, elements)?;
    Ok(args.this())
}

/// `addAll(list, gathered)`
fn add_gathered(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let list = passed_sequence(args, 0);
    arguments::changeable(vm, args, &list.object, State::Open)?;
    list.extend(&mut vm.heap, passed_sequence(args, 1).buffer())?;
    Ok(args.get(0))
}

fn insert_at(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let list = changeable_list(vm, args, State::Open)?;
    let index = bounds::gap(vm, args, 0, list.len())?;
    vm.charge_elements(list.len() - index)?;
    list.insert(&mut vm.heap, index, args.get(1))?;
    Ok(args.get(1))
}

fn remove_at(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let list = changeable_list(vm, args, State::Open)?;
    let index = bounds::element(vm, args, 0, list.len())?;
    vm.charge_elements(list.len() - index)?;
    Ok(list.remove(&mut vm.heap, index)?)
}

fn remove_last(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let list = changeable_list(vm, args, State::Open)?;
    if list.len() == 0 {
        return Err(vm.fail("`removeLast` needs an element to remove, but the List is empty"));
    }
    pop(vm, list)
}

/// The List must not be empty.
#[inline(always)]
fn pop(vm: &mut Vm, list: Gc<Sequence>) -> Outcome {
    let last = list.buffer().places()[list.len() - 1].get();
    list.truncate(&mut vm.heap, list.len() - 1)?;
    Ok(last)
}

fn swap_remove(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let list = changeable_list(vm, args, State::Open)?;
    let index = bounds::element(vm, args, 0, list.len())?;
    let last = pop(vm, list)?;
    let Some(removed) = list.get(index) else { return Ok(last) };
    list.set(&mut vm.heap, index, last)?;
    Ok(removed)
}

fn clear(vm: &mut Vm, args: Args<'_>) -> Outcome {
    // A List that is cleared every frame keeps its room, but not so much that clearing would fail to free memory.
    const MOST_KEPT_ROOM: usize = 4096;
    let list = changeable_list(vm, args, State::Open)?;
    if list.buffer().has_walkers() || list.buffer().capacity() > MOST_KEPT_ROOM {
        let empty = vm.heap.buffer(0);
        list.replace_buffer(&mut vm.heap, empty);
    } else {
        list.truncate(&mut vm.heap, 0)?;
    }
    Ok(args.this())
}

fn swap(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let list = changeable_list(vm, args, State::Closed)?;
    let (first, second) = (bounds::element(vm, args, 0, list.len())?, bounds::element(vm, args, 1, list.len())?);
    list.rewritable(&mut vm.heap, first..first + 1)?;
    let elements = list.rewritable(&mut vm.heap, second..second + 1)?;
    exchange(&elements.places()[first], &elements.places()[second]);
    Ok(args.this())
}

fn reverse(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let list = changeable_list(vm, args, State::Closed)?;
    vm.charge_elements(list.len())?;
    let elements = list.rewritable(&mut vm.heap, 0..list.len())?;
    let (front, back) = elements.places().split_at(list.len() / 2);
    front.iter().zip(back.iter().rev()).for_each(|(first, second)| exchange(first, second));
    Ok(args.this())
}

#[inline(always)]
fn exchange(first: &Slot, second: &Slot) {
    let held = first.get();
    first.set_unbarriered(second.get());
    second.set_unbarriered(held);
}

fn retain(vm: &mut Vm, args: Args<'_>) -> Outcome {
    match changeable_list(vm, args, State::Open)?.len() {
        0 => Ok(args.this()),
        _ => forward_callback::<true>(vm, args, &RETAIN),
    }
}

/// `retain(list, walked, positions)` removes the elements that were at `positions` in the walked snapshot.
///
/// Whatever else the predicate did to the List stands: it may have spawned or removed other elements.
fn drop_rejected(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (list, positions) = (passed_sequence(args, 0), passed_sequence(args, 2).buffer());
    let walked = args.get(1).as_buffer().expect("the library's scripts pass a snapshot");
    arguments::changeable(vm, args, &list.object, State::Open)?;
    let positions = positions.iter().map(|position| position.bits() as usize);
    let rejected = |position: usize| walked.places()[position].get();
    if positions.clone().all(|at| list.get(at).is_some_and(|element| element.same_words(rejected(at)))) {
        let mut positions = positions.peekable();
        let first = positions.peek().copied().unwrap_or(list.len());
        remove_where(vm, list, first, |position, _| positions.next_if_eq(&position).is_some())?;
    } else {
        let words = |element: Value| (element.head(), element.bits());
        let mut counts: HashMap<_, usize> = HashMap::new();
        positions.for_each(|position| *counts.entry(words(rejected(position))).or_default() += 1);
        remove_where(vm, list, 0, |_, element| {
            counts.get_mut(&words(element)).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
        })?;
    }
    Ok(args.get(0))
}

/// Removes the elements from position `first` on that `is_unwanted` picks, in one pass.
fn remove_where(
    vm: &mut Vm,
    list: Gc<Sequence>,
    first: usize,
    mut is_unwanted: impl FnMut(usize, Value) -> bool,
) -> Outcome<()> {
    vm.charge_elements(list.len() - first)?;
    let elements = list.rewritable(&mut vm.heap, first..list.len())?;
    let (places, mut kept) = (elements.places(), first);
    for (position, element) in places.iter().map(Slot::get).enumerate().skip(first) {
        if !is_unwanted(position, element) {
            places[kept].set_unbarriered(element);
            kept += 1;
        }
    }
    Ok(list.truncate(&mut vm.heap, kept)?)
}
