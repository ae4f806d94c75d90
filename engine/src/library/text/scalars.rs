//! Strings taken apart, and scalars one by one.

use super::builder::Builder;
use crate::builtins::arguments;
use crate::heap::{Gc, Str, Value};
use crate::library::bounds;
use crate::vm::{Args, Outcome, Standard, Vm};

pub fn slice(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let text = arguments::string(vm, args, 0)?;
    let size = text.scalar_count();
    let span = match args.len() {
        2 => bounds::within(vm, args, 1, "a start", 0..size + 1)?..size,
        _ => bounds::span(vm, args, 1, size)?,
    };
    part_of(vm, text, &text.as_str()[text.byte_offset(span.start)..text.byte_offset(span.end)])
}

pub fn trim(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let text = arguments::string(vm, args, 0)?;
    let trimmed = text.as_str().trim();
    vm.charge_elements(text.byte_len() - trimmed.len())?;
    part_of(vm, text, trimmed)
}

/// A String for `part`, which lies within `whole`.
#[inline]
pub fn part_of(vm: &mut Vm, whole: Gc<Str>, part: &str) -> Outcome {
    if part.len() == whole.byte_len() {
        Ok(whole.value())
    } else {
        vm.charge_bytes(part.len()).and_then(|()| vm.string(part))
    }
}

/// `upper`, or else `lower`.
pub fn change_case<const UPPER: bool>(vm: &mut Vm, args: Args<'_>) -> Outcome {
    const MOST_AT_ONCE: usize = 64 << 10;
    let text = arguments::string(vm, args, 0)?;
    let mut builder = Builder::new();
    if !text.is_ascii() {
        // Only the lower case of a sigma depends on its neighbours.
        let most_at_once = if UPPER || !text.as_str().contains('Σ') { MOST_AT_ONCE } else { usize::MAX };
        let mut rest = text.as_str();
        while !rest.is_empty() {
            let piece;
            (piece, rest) = rest.split_at(rest.ceil_char_boundary(most_at_once));
            vm.heap.check_string_room(piece.len())?;
            vm.charge_elements(piece.len())?;
            builder.push(vm, &if UPPER { piece.to_uppercase() } else { piece.to_lowercase() })?;
        }
        return builder.finish(vm);
    }
    builder.push(vm, text.as_str())?;
    if UPPER {
        builder.text.make_ascii_uppercase()
    } else {
        builder.text.make_ascii_lowercase()
    }
    builder.finish(vm)
}

pub fn chars(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let text = arguments::string(vm, args, 0)?;
    let scalars = vm.heap.checked_buffer(text.scalar_count())?;
    for scalar in text.as_str().chars() {
        vm.charge(1)?;
        scalars.try_push(vm.string(scalar.encode_utf8(&mut [0; 4]))?);
    }
    Ok(vm.heap.array(vm.realm.shape(Standard::Array), scalars))
}

pub fn code_point(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let text = arguments::string(vm, args, 0)?;
    let index = if args.len() > 1 { bounds::element(vm, args, 1, text.scalar_count())? } else { 0 };
    match text.as_str()[text.byte_offset(index)..].chars().next() {
        Some(scalar) => Ok(Value::int(u32::from(scalar).into())),
        None => Err(bounds::refuse(vm, args, 0, "at least one character")),
    }
}

pub fn from_code_point(vm: &mut Vm, args: Args<'_>) -> Outcome {
    const EXPECTED: &str = "an Integer from 0 to 0x10FFFF that is not a surrogate";
    let mut builder = Builder::new();
    for (index, code) in args.from(0).enumerate() {
        let scalar = code.as_int().and_then(|code| char::from_u32(code.try_into().ok()?));
        let scalar = scalar.ok_or_else(|| bounds::refuse(vm, args, index, EXPECTED))?;
        builder.push(vm, scalar.encode_utf8(&mut [0; 4]))?;
    }
    builder.finish(vm)
}
