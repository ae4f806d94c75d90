//! Arguments that are positions, spans and counts. Each failure names the native, the bounds and what was given.

use std::ops::Range;

use crate::diagnostics::display;
use crate::heap::Value;
use crate::number::Number;
use crate::vm::{Args, Outcome, Raised, Vm};

/// An Integer in `allowed`. `what` says what it stands for, as in "an index".
#[inline(always)]
pub fn within(vm: &mut Vm, args: Args<'_>, index: usize, what: &str, allowed: Range<usize>) -> Outcome<usize> {
    let given = args.get(index).as_int().and_then(|given| usize::try_from(given).ok());
    given.filter(|given| allowed.contains(given)).ok_or_else(|| outside(vm, args, index, what, allowed))
}

/// The position of one of `size` elements.
#[inline(always)]
pub fn element(vm: &mut Vm, args: Args<'_>, index: usize, size: usize) -> Outcome<usize> {
    within(vm, args, index, "an index", 0..size)
}

/// A position before one of `size` elements, or after the last.
#[inline(always)]
pub fn gap(vm: &mut Vm, args: Args<'_>, index: usize, size: usize) -> Outcome<usize> {
    within(vm, args, index, "an index", 0..size + 1)
}

/// A half-open part of `size` elements, from two arguments in a row.
#[inline(always)]
pub fn span(vm: &mut Vm, args: Args<'_>, index: usize, size: usize) -> Outcome<Range<usize>> {
    let from = within(vm, args, index, "a start", 0..size + 1)?;
    Ok(from..within(vm, args, index + 1, "an end", from..size + 1)?)
}

/// An Integer that is not negative. One too large for a `usize` gives the largest.
#[inline]
pub fn count(vm: &mut Vm, args: Args<'_>, index: usize, what: &str) -> Outcome<usize> {
    as_count(args.get(index)).ok_or_else(|| refuse(vm, args, index, &format!("{what} that is an Integer, 0 or more")))
}

#[inline]
pub fn as_count(value: Value) -> Option<usize> {
    value.with_number(|number| match number {
        Number::Int(count) if *count >= 0 => Some(usize::try_from(*count).unwrap_or(usize::MAX)),
        Number::Big(count) if count.sign() == num_bigint::Sign::Plus => Some(usize::MAX),
        _ => None,
    })?
}

#[cold]
fn outside(vm: &mut Vm, args: Args<'_>, index: usize, what: &str, allowed: Range<usize>) -> Raised {
    if allowed.is_empty() {
        return vm.fail(format!("`{}` needs {what}, but none is valid: the size is 0", args.name()));
    }
    let family = if args.get(index).is_integer() { "" } else { " that is an Integer" };
    refuse(vm, args, index, &format!("{what}{family} from {} to {}", allowed.start, allowed.end - 1))
}

/// Like [`Vm::wrong_argument`], but it shows the value, for when the family alone does not explain the failure.
#[cold]
pub fn refuse(vm: &mut Vm, args: Args<'_>, index: usize, expected: &str) -> Raised {
    if index >= args.len() {
        return vm.wrong_argument(args, index, expected);
    }
    let given = display::brief(vm, args.get(index));
    vm.fail(format!("`{}` needs {expected}, not {given}", args.name()))
}
