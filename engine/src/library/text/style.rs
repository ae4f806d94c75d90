//! `std:text/style`: the colours of terminal text.

use crate::heap::{Trace, Value};
use crate::io::opaque::Opaque;
use crate::library::{Library, bounds};
use crate::vm::{Args, Native, Outcome, Standard, Vm};

/// Each name, and the escape sequence that starts it.
const COLOURS: [(&str, &str); 9] = [
    ("default", ""),
    ("black", "\x1b[30m"),
    ("red", "\x1b[31m"),
    ("green", "\x1b[32m"),
    ("yellow", "\x1b[33m"),
    ("blue", "\x1b[34m"),
    ("magenta", "\x1b[35m"),
    ("cyan", "\x1b[36m"),
    ("white", "\x1b[37m"),
];

pub static LIBRARY: Library = Library::of(&[
    Native::any("construct", new_style).labelled(&["name"]),
    Native::any("Style", new_style).labelled(&["name"]),
    Native::any("recognizes", |_, args| Ok(Value::bool(Style::of(args.get(0)).is_some()))).labelled(&["x"]),
]);

pub const METHODS: &[Native] = &[
    Native::exact("==", 1, |vm, args| {
        let this = **Style::receiver(vm, args)?;
        Ok(Value::bool(Style::of(args.get(0)).is_some_and(|other| **other == this)))
    }),
    Native::exact("hash", 0, |vm, args| Ok(Value::count(Style::receiver(vm, args)?.colour))),
];

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Style {
    /// An index into [`COLOURS`].
    colour: usize,
}

impl Style {
    pub fn opening(self) -> &'static str {
        COLOURS[self.colour].1
    }

    pub fn closing(self) -> &'static str {
        if self == Style::default() { "" } else { "\x1b[0m" }
    }
}

impl Trace for Style {}

impl Opaque for Style {
    const PROTOTYPE: Standard = Standard::Style;
    const DESCRIPTION: &'static str = "a Style";
}

fn new_style(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let colour = args.get(0).as_str().and_then(|given| COLOURS.iter().position(|&(name, _)| name == given.as_str()));
    let Some(colour) = colour else {
        let names = COLOURS.map(|(name, _)| format!("{name:?}")).join(", ");
        return Err(bounds::refuse(vm, args, 0, &format!("one of {names}")));
    };
    Ok(Style { colour }.into_frozen_object(vm))
}
