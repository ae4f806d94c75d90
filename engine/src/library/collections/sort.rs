//! Stable sorting. `sort_keys` does it when no script need run, and `sort.protos` otherwise.

use super::sort_keys::Keys;
use super::subject::{
    GATHERING, changeable_list, forward, forward_callback, fresh, from_runs, operand, passed_position, passed_sequence,
    subject,
};
use crate::builtins::arguments;
use crate::heap::{State, Tag, Value};
use crate::vm::{Args, Effects, Native, Outcome, Problem, Script, ScriptFunction, Standard, Vm, describe};

/// What `parallelSort` shares with `sort`.
pub(super) const SORTING: &[Native] =
    &[Native::exact("precedes", 2, precedes), Native::any("stableSort", sorted_array)];

const INTRINSICS: &[Native] = &[
    Native::exact("copy", 1, |vm, args| from_runs::<true>(vm, &[passed_sequence(args, 0).buffer().places()])),
    Native::exact("copyRun", 5, copy_run).changing(Effects::Elements),
    Native::exact("sort", 3, commit),
];

static SCRIPT: Script = Script::new("sort.protos", include_str!("sort.protos"), &[GATHERING, SORTING, INTRINSICS]);
static SORT_LIST: ScriptFunction = ScriptFunction(&SCRIPT, "sortList");
static SORTED_ARRAY: ScriptFunction = ScriptFunction(&SCRIPT, "sortedArray");

pub fn sort_list(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let list = changeable_list(vm, args, State::Closed)?;
    let Some(keys) = Keys::of(vm, list.buffer(), comparator::<true>(args))? else {
        return forward_sort::<true>(vm, args, &SORT_LIST);
    };
    let elements = list.rewritable(&mut vm.heap, 0..list.len())?;
    keys.sort(vm, elements.places())?;
    Ok(args.this())
}

pub fn sorted_array(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let source = subject::<false>(vm, args)?.buffer();
    let Some(keys) = Keys::of(vm, source, comparator::<false>(args))? else {
        return forward_sort::<false>(vm, args, &SORTED_ARRAY);
    };
    let sorted = vm.heap.buffer_of_runs(&[source.places()])?;
    keys.sort(vm, sorted.places())?;
    Ok(fresh::<false>(vm, sorted))
}

/// An explicit `null` is a comparator, if a useless one.
fn comparator<const LIST: bool>(args: Args<'_>) -> Option<Value> {
    args.from(operand::<LIST>()).next()
}

fn forward_sort<const LIST: bool>(vm: &mut Vm, args: Args<'_>, function: &'static ScriptFunction) -> Outcome {
    match comparator::<LIST>(args) {
        Some(_) => forward_callback::<LIST>(vm, args, function),
        None => forward::<LIST>(vm, args, function),
    }
}

/// `copyRun(source, from, to, target, at)`, between two private Lists.
fn copy_run(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (source, at) = (passed_sequence(args, 0).buffer(), passed_position(args, 4));
    let run = &source.places()[passed_position(args, 1)..passed_position(args, 2)];
    vm.charge_elements(run.len())?;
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
