//! Strings that are put together from values and pieces.

use super::builder::Builder;
use crate::builtins::arguments;
use crate::heap::{Gc, Str, Tag, Value};
use crate::library::bounds;
use crate::vm::{Args, Outcome, Vm};

pub fn of(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let value = args.get(0);
    if let Some(int) = value.as_int() {
        return vm.string(itoa::Buffer::new().format(int));
    }
    if value.is(Tag::Str) {
        return Ok(value);
    }
    let mut builder = Builder::new();
    builder.push_value(vm, value)?;
    builder.finish(vm)
}

pub fn join(vm: &mut Vm, args: Args<'_>) -> Outcome {
    const PARTS_AT_ONCE: usize = 1024;
    let parts = arguments::argument(vm, args, 0, "an Array or a List", Value::as_sequence)?.buffer();
    let separator = optional_string(vm, args, 1)?;
    let separator = separator.as_ref().map_or("", |separator| separator.as_str());
    let known_bytes = parts.iter().filter_map(Value::as_str).map(|part| part.byte_len());
    let separator_bytes = separator.len().saturating_mul(parts.len().saturating_sub(1));
    let mut builder = Builder::new();
    vm.charge_elements(parts.len())?;
    builder.reserve(vm, known_bytes.fold(separator_bytes, usize::saturating_add))?;
    for (position, part) in parts.places().iter().enumerate() {
        if position % PARTS_AT_ONCE == 0 {
            vm.charge_each(PARTS_AT_ONCE.min(parts.len() - position))?;
        }
        if position > 0 && !separator.is_empty() {
            builder.push(vm, separator)?;
        }
        builder.push_value(vm, part.get())?;
    }
    builder.finish(vm)
}

pub fn repeat(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (text, count) = (arguments::string(vm, args, 0)?, bounds::count(vm, args, 1, "a count")?);
    let mut builder = Builder::new();
    builder.repeat(vm, text.as_str(), count)?;
    builder.finish(vm)
}

/// `padStart`, or else `padEnd`. A fill of several scalars is repeated, and cut to fit.
pub fn pad<const AT_START: bool>(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (text, width) = (arguments::string(vm, args, 0)?, bounds::count(vm, args, 1, "a width")?);
    let fill = optional_string(vm, args, 2)?.or(vm.realm.character(b' ').as_str());
    let Some(fill) = fill.filter(|fill| fill.byte_len() > 0) else {
        return Err(bounds::refuse(vm, args, 2, "a fill of at least one character"));
    };
    if width <= text.scalar_count() {
        return Ok(text.value());
    }
    let missing = width - text.scalar_count();
    let mut builder = Builder::new();
    builder.push(vm, if AT_START { "" } else { text.as_str() })?;
    builder.repeat(vm, fill.as_str(), missing / fill.scalar_count())?;
    builder.push(vm, &fill.as_str()[..fill.byte_offset(missing % fill.scalar_count())])?;
    builder.push(vm, if AT_START { text.as_str() } else { "" })?;
    builder.finish(vm)
}

fn optional_string(vm: &mut Vm, args: Args<'_>, index: usize) -> Outcome<Option<Gc<Str>>> {
    (index < args.len()).then(|| arguments::string(vm, args, index)).transpose()
}
