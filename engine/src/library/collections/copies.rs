//! Fresh sequences that are cut and joined from others, with no callback.

use super::subject::{fresh, from_runs, operand, subject};
use crate::builtins::arguments;
use crate::heap::Slot;
use crate::library::bounds;
use crate::vm::{Args, Outcome, Vm};

pub fn slice<const LIST: bool>(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let source = subject::<LIST>(vm, args)?.buffer();
    let span = bounds::span(vm, args, operand::<LIST>(), source.len())?;
    from_runs::<LIST>(vm, &[&source.places()[span]])
}

pub fn to_array(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let source = subject::<true>(vm, args)?.buffer();
    from_runs::<false>(vm, &[source.places()])
}

pub fn append(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let source = subject::<false>(vm, args)?.buffer();
    from_runs::<false>(vm, &[source.places(), &[Slot::new(args.get(1))]])
}

pub fn concat(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (first, second) = (subject::<false>(vm, args)?.buffer(), arguments::array(vm, args, 1)?.buffer());
    from_runs::<false>(vm, &[first.places(), second.places()])
}

pub fn insert_at(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let source = subject::<false>(vm, args)?.buffer();
    let (before, after) = source.places().split_at(bounds::gap(vm, args, 1, source.len())?);
    from_runs::<false>(vm, &[before, &[Slot::new(args.get(2))], after])
}

pub fn remove_at(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let source = subject::<false>(vm, args)?.buffer();
    let (before, rest) = source.places().split_at(bounds::element(vm, args, 1, source.len())?);
    from_runs::<false>(vm, &[before, &rest[1..]])
}

pub fn reverse(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let source = subject::<false>(vm, args)?.buffer();
    vm.charge_elements(source.len())?;
    vm.array_of(source.iter().rev())
}

/// `take`, or else `drop`.
pub fn cut<const TAKES: bool>(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let source = subject::<false>(vm, args)?.buffer();
    let (taken, rest) = source.places().split_at(bounds::count(vm, args, 1, "a count")?.min(source.len()));
    from_runs::<false>(vm, &[if TAKES { taken } else { rest }])
}

pub fn zip(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (first, second) = (subject::<false>(vm, args)?.buffer(), arguments::array(vm, args, 1)?.buffer());
    let pairs = vm.heap.checked_buffer(first.len().min(second.len()))?;
    for (left, right) in first.iter().zip(second.iter()) {
        vm.charge(1)?;
        pairs.try_push(vm.array_of([left, right].into_iter())?);
    }
    Ok(fresh::<false>(vm, pairs))
}
