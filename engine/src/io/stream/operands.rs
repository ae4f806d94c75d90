//! The arguments of operations that answer Futures. A bad one fails the Future, and is not signalled.

use std::cell::Cell;

use num_traits::Signed;

use super::Failure;
use crate::heap::Value;
use crate::vm::{Args, Vm, describe};

pub fn invalid(args: Args<'_>, expected: &str, found: Value) -> Failure {
    let found = found.as_int().map_or(describe(found).into(), |number| number.to_string());
    Failure::Invalid(format!("`{}` needs {expected}, not {found}", args.name()))
}

/// The first argument, an Integer of at least `least`. One that does not fit is clamped.
pub fn integer(args: Args<'_>, least: i128, expected: &str) -> Result<i128, Failure> {
    let value = args.get(0);
    let clamped = || {
        let is_negative = value.with_number(|number| Some(number.to_big()?.is_negative()))??;
        Some(if is_negative { -(1 << 64) } else { 1 << 64 })
    };
    let number = value.as_int().map(i128::from).or_else(|| value.is_integer().then(clamped)?);
    number.filter(|&number| number >= least).ok_or_else(|| invalid(args, expected, value))
}

/// How many bytes a `read` may answer: what the script asked for, within `most` and well within the memory limit.
pub fn read_size(vm: &Vm, args: Args<'_>, most: usize) -> Result<usize, Failure> {
    let most = most.min(vm.heap.limit() / 16).max(1);
    Ok(integer(args, 1, "an Integer above zero")?.min(most as i128) as usize)
}

/// A copy of the first argument, which must be Bytes.
pub fn octets(vm: &mut Vm, args: Args<'_>) -> Result<Vec<u8>, Failure> {
    let bytes = args.get(0).as_bytes().ok_or_else(|| invalid(args, "Bytes", args.get(0)))?;
    vm.heap.spend_on(bytes.len());
    Ok(bytes.buffer().places().iter().map(Cell::get).collect())
}
