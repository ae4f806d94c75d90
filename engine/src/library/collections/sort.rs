//! Stable sorting. Real numbers with no comparator are sorted here, and anything else by `sort.protos`.

use std::cmp::Ordering;

use super::subject::{
    GATHERING, changeable_list, forward, forward_callback, fresh, from_runs, operand, passed_position, passed_sequence,
    subject,
};
use crate::builtins::arguments;
use crate::heap::{Gc, Sequence, Slot, State, Tag, Value};
use crate::number::Number;
use crate::vm::{Args, Native, Outcome, Problem, Script, ScriptFunction, Standard, Vm, describe};

const INTRINSICS: &[Native] = &[
    Native::exact("copy", 1, |vm, args| from_runs::<true>(vm, &[passed_sequence(args, 0).buffer().places()])),
    Native::exact("copyRun", 5, copy_run),
    Native::exact("precedes", 2, precedes),
    Native::exact("sort", 3, commit),
];

static SCRIPT: Script = Script::new("sort.protos", include_str!("sort.protos"), &[GATHERING, INTRINSICS]);
static SORT_LIST: ScriptFunction = ScriptFunction(&SCRIPT, "sortList");
static SORTED_ARRAY: ScriptFunction = ScriptFunction(&SCRIPT, "sortedArray");

pub fn sort_list(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let list = changeable_list(vm, args, State::Closed)?;
    if needs_script::<true>(args, list) {
        return forward_sort::<true>(vm, args, &SORT_LIST);
    }
    sort_reals(list.rewritable(&mut vm.heap, 0..list.len())?.places());
    Ok(args.this())
}

pub fn sorted_array(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let source = subject::<false>(vm, args)?;
    if needs_script::<false>(args, source) {
        return forward_sort::<false>(vm, args, &SORTED_ARRAY);
    }
    let sorted = vm.heap.buffer_of_runs(&[source.buffer().places()])?;
    sort_reals(sorted.places());
    Ok(fresh::<false>(vm, sorted))
}

/// NaN is left to the script, because Rust's sorts may panic on an order that is not total.
fn needs_script<const LIST: bool>(args: Args<'_>, source: Gc<Sequence>) -> bool {
    let is_ordered = |element: Value| match element.as_float() {
        Some(float) => !float.is_nan(),
        None => element.is_integer() || element.is(Tag::Fraction),
    };
    source.len() > 1 && (args.len() > operand::<LIST>() || !source.buffer().iter().all(is_ordered))
}

fn forward_sort<const LIST: bool>(vm: &mut Vm, args: Args<'_>, function: &'static ScriptFunction) -> Outcome {
    match args.len() > operand::<LIST>() {
        true => forward_callback::<LIST>(vm, args, function),
        false => forward::<LIST>(vm, args, function),
    }
}

fn sort_reals(places: &[Slot]) {
    let elements = || places.iter().map(Slot::get);
    if elements().all(|element| element.is(Tag::Int)) {
        sort_by_key(places, |bits| bits, Value::int);
    } else if elements().all(|element| element.is(Tag::Float) && element.bits() != (-0.0f64).to_bits()) {
        // Flipping the magnitude of a negative Float makes its bits sort as an Integer, and flips them back too.
        let flip = |bits: i64| bits ^ ((bits >> 63) & i64::MAX);
        sort_by_key(places, flip, |key| Value::float(f64::from_bits(flip(key) as u64)));
    } else {
        let mut sorted: Vec<Value> = elements().collect();
        sorted.sort_by(|&left, &right| compare_reals(left, right));
        places.iter().zip(sorted).for_each(|(place, element)| place.set_unbarriered(element));
    }
}

/// For elements that cannot be told apart when equal, so that an unstable sort will do.
fn sort_by_key(places: &[Slot], key_of: impl Fn(i64) -> i64, element_of: impl Fn(i64) -> Value) {
    let mut keys: Vec<i64> = places.iter().map(|place| key_of(place.bits() as i64)).collect();
    keys.sort_unstable();
    places.iter().zip(keys).for_each(|(place, key)| place.set_unbarriered(element_of(key)));
}

#[inline]
fn compare_reals(left: Value, right: Value) -> Ordering {
    let exact = |value: Value| {
        value.as_float().or_else(|| value.as_int().filter(|int| int.unsigned_abs() <= 1 << 53).map(|int| int as f64))
    };
    let order = match exact(left).zip(exact(right)) {
        Some((left, right)) => left.partial_cmp(&right),
        None => left.both_numbers(right, Number::compare).and_then(Result::ok).flatten(),
    };
    order.expect("reals other than NaN are ordered")
}

/// `copyRun(source, from, to, target, at)`, between two private Lists.
fn copy_run(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (source, at) = (passed_sequence(args, 0).buffer(), passed_position(args, 4));
    let run = &source.places()[passed_position(args, 1)..passed_position(args, 2)];
    let target = passed_sequence(args, 3).rewritable(&mut vm.heap, at..at + run.len())?;
    target.places()[at..].iter().zip(run).for_each(|(place, element)| place.set_unbarriered(element.get()));
    Ok(Value::NULL)
}

/// `precedes(less(a, b), less(b, a))` answers the first, if the two make sense together.
fn precedes(vm: &mut Vm, args: Args<'_>) -> Outcome {
    if let Some(answer) = args.from(0).find(|answer| answer.as_bool().is_none()) {
        let message = format!("the comparator of `sort` must answer `true` or `false`, not {}", describe(answer));
        let help = Some("it says whether `a` comes before `b`, as in `(a, b) => a.score < b.score`".into());
        return Err(vm.raise(Standard::InvalidComparatorResult, Problem::Text { message: message.into(), help }));
    }
    if args.from(0).all(|answer| answer.is(Tag::True)) {
        let message = "the comparator of `sort` says that each of two elements comes before the other".into();
        let help = Some("it must answer `false` for a tie: use `<`, not `<=`".into());
        return Err(vm.raise(Standard::InvalidComparatorOrder, Problem::Text { message, help }));
    }
    Ok(args.get(0))
}

/// `sort(list, original, sorted)` gives the List its new order, unless that would undo a comparator's changes.
fn commit(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (list, original) = (passed_sequence(args, 0), passed_sequence(args, 1).buffer());
    arguments::changeable(vm, args, &list.object, State::Closed)?;
    let is_same = |(now, before): (Value, Value)| now.same_words(before);
    if list.len() != original.len() || !list.buffer().iter().zip(original.iter()).all(is_same) {
        return Err(vm.fail("the List was changed while `sort` was comparing its elements"));
    }
    list.replace_buffer(&mut vm.heap, passed_sequence(args, 2).buffer());
    Ok(args.get(0))
}
