//! `std:text/styled_text`, and `std:text/ansi`, which renders it.
//!
//! A styled text is a tree that shares its parts, so joining in a loop is linear overall. No part is empty, and no
//! text merely wraps another, so rendering takes time in proportion to the result.

use super::builder::Builder;
use super::style::Style;
use crate::builtins::arguments;
use crate::heap::{Marker, Trace, Value};
use crate::io::opaque::Opaque;
use crate::library::Library;
use crate::vm::{Args, Native, Outcome, Standard, Vm};

pub static LIBRARY: Library = Library::of(&[
    Native::between("construct", 1, 2, new_text).labelled(&["text", "style"]),
    Native::between("StyledText", 1, 2, new_text).labelled(&["text", "style"]),
    Native::any("concat", concat),
    Native::any("recognizes", |_, args| Ok(Value::bool(StyledText::of(args.get(0)).is_some()))).labelled(&["x"]),
]);

pub static ANSI_LIBRARY: Library = Library::of(&[Native::any("render", render).labelled(&["styledText", "enabled"])]);

#[derive(Clone)]
struct StyledText {
    /// Strings, and styled texts.
    parts: Vec<Value>,
    /// Of the parts that are Strings.
    style: Style,
    bytes: usize,
}

impl Trace for StyledText {
    fn trace(&self, marker: &mut Marker) {
        self.parts.iter().for_each(|&part| marker.value(part));
    }

    fn owned_bytes(&self) -> usize {
        size_of_val(&self.parts[..])
    }
}

impl Opaque for StyledText {
    const PROTOTYPE: Standard = Standard::StyledText;
    const DESCRIPTION: &'static str = "a StyledText";
}

fn byte_len(part: Value) -> Option<usize> {
    part.as_str().map(|text| text.byte_len()).or_else(|| Some(StyledText::of(part)?.bytes))
}

/// A styled text of the first `count` arguments.
fn join(vm: &mut Vm, args: Args<'_>, count: usize, style: Style) -> Outcome {
    let mut text = StyledText { parts: Vec::with_capacity(count), style, bytes: 0 };
    for index in 0..count {
        if let bytes @ 1.. = arguments::argument(vm, args, index, "a String or a StyledText", byte_len)? {
            text.parts.push(args.get(index));
            text.bytes = text.bytes.saturating_add(bytes);
        }
    }
    vm.heap.check_string_room(text.bytes)?;
    if let [only] = text.parts[..]
        && let Some(wrapped) = StyledText::of(only)
    {
        vm.charge_elements(wrapped.parts.len())?;
        text = StyledText::clone(&wrapped);
    }
    Ok(text.into_frozen_object(vm))
}

fn new_text(vm: &mut Vm, args: Args<'_>) -> Outcome {
    arguments::string(vm, args, 0)?;
    let style = match args.len() {
        1 => Style::default(),
        _ => **arguments::argument(vm, args, 1, Style::DESCRIPTION, Style::of)?,
    };
    join(vm, args, 1, style)
}

fn concat(vm: &mut Vm, args: Args<'_>) -> Outcome {
    join(vm, args, args.len(), Style::default())
}

fn render(vm: &mut Vm, args: Args<'_>) -> Outcome {
    arguments::argument(vm, args, 0, StyledText::DESCRIPTION, StyledText::of)?;
    let is_enabled = arguments::argument(vm, args, 1, "a Boolean", Value::as_bool)?;
    let (mut output, mut current) = (Builder::new(), Style::default());
    let mut waiting = vec![(args.get(0), current)];
    while let Some((part, style)) = waiting.pop() {
        vm.charge(1)?;
        if let Some(text) = part.as_str() {
            if is_enabled && style != current {
                output.push(vm, current.closing())?;
                output.push(vm, style.opening())?;
                current = style;
            }
            output.push(vm, text.as_str())?;
        } else if let Some(text) = StyledText::of(part) {
            waiting.extend(text.parts.iter().rev().map(|&part| (part, text.style)));
        }
    }
    output.push(vm, current.closing())?;
    output.finish(vm)
}
