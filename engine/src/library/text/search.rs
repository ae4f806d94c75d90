//! Finding one String in another. UTF-8 lets a search of bytes match only whole scalars.

use memchr::memmem;

use super::builder::Builder;
use super::scalars;
use crate::builtins::arguments;
use crate::heap::{Gc, Str, Value};
use crate::library::bounds;
use crate::vm::{Args, Outcome, Standard, Vm};

#[inline(always)]
fn two_strings(vm: &mut Vm, args: Args<'_>) -> Outcome<(Gc<Str>, Gc<Str>)> {
    Ok((arguments::string(vm, args, 0)?, arguments::string(vm, args, 1)?))
}

/// The byte offset of the first `part` in `text`, in linear time.
#[inline]
fn find(text: &str, part: &str) -> Option<usize> {
    // Preparing a real searcher costs about as much as this many false starts.
    const MOST_FALSE_STARTS: usize = 4;
    let (text, part) = (text.as_bytes(), part.as_bytes());
    let Some((&first, rest)) = part.split_first() else { return Some(0) };
    let mut from = 0;
    for _ in 0..MOST_FALSE_STARTS {
        let at = from + memchr::memchr(first, &text[from..])?;
        from = at + 1;
        if rest.is_empty() || text.get(from) == rest.first() && text[from..].starts_with(rest) {
            return Some(at);
        }
    }
    memmem::find(&text[from..], part).map(|at| from + at)
}

/// As [`find`]. It pays afterwards, for what it has had to read.
#[inline]
fn search(vm: &mut Vm, text: &str, part: &str) -> Outcome<Option<usize>> {
    let found = find(text, part);
    vm.charge_bytes(found.unwrap_or(text.len()) + part.len()).map(|()| found)
}

/// The stretches of `text` around each `separator`, which must not be empty.
fn pieces<'a>(text: &'a str, separator: &'a str) -> impl Iterator<Item = &'a str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest?;
        let end = find(text, separator);
        rest = end.map(|end| &text[end + separator.len()..]);
        Some(&text[..end.unwrap_or(text.len())])
    })
}

pub fn index_of(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (text, part) = two_strings(vm, args)?;
    let from = if args.len() > 2 { bounds::within(vm, args, 2, "a start", 0..text.scalar_count() + 1)? } else { 0 };
    let rest = &text.as_str()[text.byte_offset(from)..];
    // Only the skipped text is counted, so that a loop over every occurrence is linear.
    let scalars = |bytes: usize| if text.is_ascii() { bytes } else { rest[..bytes].chars().count() };
    Ok(search(vm, rest, part.as_str())?.map_or(Value::NULL, |skipped| Value::count(from + scalars(skipped))))
}

pub fn contains(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (text, part) = two_strings(vm, args)?;
    Ok(Value::bool(search(vm, text.as_str(), part.as_str())?.is_some()))
}

pub fn starts_with(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (text, part) = two_strings(vm, args)?;
    vm.charge_for(part.value())?;
    Ok(Value::bool(text.as_str().starts_with(part.as_str())))
}

pub fn ends_with(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (text, part) = two_strings(vm, args)?;
    vm.charge_for(part.value())?;
    Ok(Value::bool(text.as_str().ends_with(part.as_str())))
}

pub fn compare(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (left, right) = two_strings(vm, args)?;
    vm.charge_bytes(left.byte_len().min(right.byte_len()))?;
    // UTF-8 sorts as its scalars do.
    Ok(Value::int(left.as_str().cmp(right.as_str()) as i64))
}

pub fn split(vm: &mut Vm, args: Args<'_>) -> Outcome {
    const FIRST_ROOM: usize = 4;
    let (text, separator) = two_strings(vm, args)?;
    if separator.byte_len() == 0 {
        return scalars::chars(vm, args);
    }
    vm.charge_bytes(text.byte_len() + separator.byte_len())?;
    let buffer = vm.heap.buffer(FIRST_ROOM);
    let result = vm.heap.array(vm.realm.shape(Standard::Array), buffer);
    let array = result.as_array().expect("an Array was made");
    for piece in pieces(text.as_str(), separator.as_str()) {
        vm.charge(1)?;
        let piece = scalars::part_of(vm, text, piece)?;
        array.push(&mut vm.heap, piece)?;
    }
    Ok(result)
}

pub fn replace(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let ((text, part), replacement) = (two_strings(vm, args)?, arguments::string(vm, args, 2)?);
    let (source, part, replacement) = (text.as_str(), part.as_str(), replacement.as_str());
    vm.charge_bytes(source.len() + part.len())?;
    if part.is_empty() {
        // As in Rust, the empty String occurs around every scalar.
        let added = replacement.len().saturating_mul(text.scalar_count() + 1);
        vm.heap.check_string_room(added.saturating_add(source.len()))?;
        return join(vm, source.split(part), replacement);
    }
    let growth = replacement.len().saturating_sub(part.len());
    // Counting takes a search of its own, so it is done only when the result might not fit.
    let size_with = |occurrences: usize| growth.saturating_mul(occurrences).saturating_add(source.len());
    if size_with(source.len()) > vm.heap.limit() {
        let count = pieces(source, part).try_fold(0, |count, _| vm.charge(1).map(|()| count + 1))?;
        vm.heap.check_string_room(size_with(count - 1))?;
    }
    join(vm, pieces(source, part), replacement)
}

#[inline]
fn join<'a>(vm: &mut Vm, pieces: impl Iterator<Item = &'a str>, separator: &str) -> Outcome {
    let mut builder = Builder::new();
    for (position, piece) in pieces.enumerate() {
        if position > 0 {
            vm.charge(1)?;
            builder.push(vm, separator)?;
        }
        builder.push(vm, piece)?;
    }
    builder.finish(vm)
}
