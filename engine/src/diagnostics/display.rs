//! Values as text, for `print`, `of` and messages. It sends nothing, so it runs no script.

use std::fmt::{self, Write};

use super::wording;
use crate::heap::{Gc, Name, Object, OutOfMemory, Storage, Tag, Value};
use crate::number::Number;
use crate::vm::{Note, Outcome, Realm, Standard, Vm};

/// Anything that has parts is written as `...` this deep, which also bounds the recursion.
const MOST_DEPTH: usize = 8;
const BRIEF_BYTES: usize = 60;
const INSPECTED_BYTES: usize = 16 << 10;
const SLOTS_BYTES: usize = 300;

/// Whether an error's hidden message is written. Scripts must not be able to read it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Notes {
    Shown,
    Hidden,
}

/// Appends `value` as `print` shows it. Shared parts are repeated, so the text can be far larger than the value.
pub fn write(vm: &mut Vm, text: &mut String, value: Value, notes: Notes) -> Outcome<()> {
    let mut printer = Printer { realm: vm.realm, most_bytes: usize::MAX, vm: Some(vm), text, notes, path: Vec::new() };
    match value.as_str() {
        Some(string) => printer.write_str(string.as_str()),
        None => printer.value(value),
    }
    .map_err(|_| OutOfMemory.into())
}

/// The start of `value` as it would be shown inside a collection, for a message.
pub fn brief(vm: &Vm, value: Value) -> String {
    start_of(vm, BRIEF_BYTES, |printer| printer.value(value))
}

/// As [`brief`], but far more of it, and with all that `print` shows.
pub fn inspect(vm: &mut Vm, value: Value) -> String {
    let (mut text, notes, most_bytes) = (String::new(), Notes::Shown, INSPECTED_BYTES);
    let mut printer = Printer { realm: vm.realm, vm: Some(vm), text: &mut text, most_bytes, notes, path: Vec::new() };
    if printer.value(value).is_err() {
        text.push_str("...");
    }
    text
}

/// The start of an error's own slots, in braces, or nothing if it is standard or has none.
pub(super) fn slots(vm: &Vm, error: Value) -> String {
    let Some(object) = error.as_object().filter(|object| !object.is_immortal()) else { return String::new() };
    let slots = object.entries();
    start_of(vm, SLOTS_BYTES, |printer| if slots.is_empty() { Ok(()) } else { printer.slots(slots) })
}

fn start_of(vm: &Vm, most_bytes: usize, write: impl FnOnce(&mut Printer<'_>) -> fmt::Result) -> String {
    let mut text = String::new();
    let mut printer =
        Printer { realm: vm.realm, vm: None, text: &mut text, most_bytes, notes: Notes::Hidden, path: Vec::new() };
    if write(&mut printer).is_err() {
        text.push_str("...");
    }
    text
}

struct Printer<'a> {
    realm: &'static Realm,
    /// Without it, the fields of a host's value are left out.
    vm: Option<&'a mut Vm>,
    text: &'a mut String,
    most_bytes: usize,
    notes: Notes,
    /// The values whose parts are being written.
    path: Vec<Value>,
}

impl Write for Printer<'_> {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        let bytes = self.text.len().saturating_add(piece.len());
        self.pay(|vm| vm.charge_bytes(piece.len()).and_then(|()| Ok(vm.heap.check_string_room(bytes)?)))?;
        let fitting = piece.floor_char_boundary(self.most_bytes.saturating_sub(self.text.len()));
        self.text.push_str(&piece[..fitting]);
        if fitting == piece.len() { Ok(()) } else { Err(fmt::Error) }
    }
}

impl Printer<'_> {
    /// The machine remembers which limit has refused.
    #[inline]
    fn pay(&mut self, charge: impl FnOnce(&mut Vm) -> Outcome<()>) -> fmt::Result {
        self.vm.as_deref_mut().map_or(Ok(()), |vm| charge(vm).map_err(|_| fmt::Error))
    }

    fn big_number(&mut self, number: &Number) -> fmt::Result {
        match &mut self.vm {
            Some(vm) => vm.calculate_surely(|| number.to_text()).map_or(Err(fmt::Error), |text| self.write_str(&text)),
            None if number.heap_bytes() < Value::LEAST_BULK => write!(self, "{number}"),
            None => write!(self, "<a number of about {} bits>", 8 * number.heap_bytes()),
        }
    }

    fn value(&mut self, value: Value) -> fmt::Result {
        self.pay(|vm| vm.charge(1))?;
        if let Some(number) = value.as_big_number() {
            return self.big_number(&number);
        }
        if let Some(written) = value.with_number(|number| write!(self, "{number}")) {
            return written;
        }
        if let Some(string) = value.as_str() {
            return self.quoted(string.as_str());
        }
        if value.is_vector() {
            let (open, count) = if value.is(Tag::Vec3) { ("vec3(", 3) } else { ("vec2(", 2) };
            // Through its shortest text, so that 0.1 is not written with the digits that widening adds.
            let shortest = |lane: f32| Number::Float(lane.to_string().parse().expect("a float's text parses"));
            let lanes = value.lanes().to_array().into_iter().take(count).map(shortest);
            return self.list([open, ")"], lanes, |printer, lane| write!(printer, "{lane}"));
        }
        if let Some(class) = value.packed_class() {
            return self.within(value, |printer| printer.host_value(value, class.storage));
        }
        let Some(object) = value.as_object() else {
            return self.write_str(value.as_bool().map_or("null", |value| if value { "true" } else { "false" }));
        };
        if value.is_closure() {
            return self.write_str("<closure>");
        }
        if object.is_immortal() {
            return self.write_str(self.realm.identify(value).map_or("<value>", Standard::name));
        }
        self.within(value, |printer| printer.parts(value, object))
    }

    /// Writes the parts of `value`, unless it is inside itself or too deep.
    fn within(&mut self, value: Value, parts: impl FnOnce(&mut Self) -> fmt::Result) -> fmt::Result {
        if self.path.iter().any(|outer| outer.same_words(value)) {
            return self.write_str("<cycle>");
        }
        if self.path.len() == MOST_DEPTH {
            return self.write_str("...");
        }
        self.path.push(value);
        parts(self)?;
        self.path.pop();
        Ok(())
    }

    fn quoted(&mut self, text: &str) -> fmt::Result {
        self.write_char('"')?;
        // A message shows only the start, so it searches no further.
        let mut rest = &text[..text.ceil_char_boundary(self.most_bytes)];
        while let Some(at) = memchr::memchr2(b'"', b'\\', rest.as_bytes()) {
            self.pay(|vm| vm.charge(1))?;
            [&rest[..at], "\\", &rest[at..=at]].into_iter().try_for_each(|piece| self.write_str(piece))?;
            rest = &rest[at + 1..];
        }
        self.write_str(rest)?;
        self.write_char('"')
    }

    fn parts(&mut self, value: Value, object: Gc<Object>) -> fmt::Result {
        if let Some(sequence) = value.as_sequence() {
            let open = if value.is(Tag::List) { "List[" } else { "[" };
            self.list([open, "]"], sequence.buffer().iter(), Self::value)
        } else if let Some(bytes) = value.as_bytes() {
            self.list(["Bytes[", "]"], bytes.buffer().iter(), |printer, octet| printer.value(Value::int(octet.into())))
        } else if let Some(map) = value.as_any_map() {
            let open = if map.is_by_identity() { "IdentityMap{" } else { "{" };
            self.list([open, "}"], map.iter(), |printer, (key, value)| {
                printer.value(key)?;
                printer.write_str(": ")?;
                printer.value(value)
            })
        } else if let Some(cell) = value.as_host_cell() {
            self.host_value(value, cell.storage)
        } else {
            self.object(value, object)
        }
    }

    /// The type's name and the fields, if those can be read now.
    fn host_value(&mut self, value: Value, storage: &Storage) -> fmt::Result {
        self.write_str(storage.name)?;
        let Some(vm) = &mut self.vm else { return Ok(()) };
        match vm.local_slots(value) {
            Ok(slots) if slots.is_empty() => Ok(()),
            Ok(slots) => self.slots(slots),
            Err(raised) => {
                _ = vm.take_cause(raised);
                self.write_str("{<unavailable>}")
            }
        }
    }

    /// The slots, after the nearest standard ancestor if that says anything.
    fn object(&mut self, value: Value, object: Gc<Object>) -> fmt::Result {
        let kind = self.realm.nearest_standard(value);
        let slots = object.entries();
        self.pay(|vm| vm.charge_each(vm.realm.ancestry(value).count()))?;
        if kind != Standard::Object {
            self.write_str(kind.name())?;
        }
        if kind == Standard::Object || !slots.is_empty() {
            self.slots(slots)?;
        }
        match Note::of(value).filter(|_| self.notes == Notes::Shown) {
            Some(note) => write!(self, ": {}", wording::problem(self.realm, &note.problem)),
            None => Ok(()),
        }
    }

    fn slots(&mut self, slots: Vec<(Name, Value)>) -> fmt::Result {
        self.list(["{", "}"], slots.into_iter(), |printer, (name, value)| {
            write!(printer, "{name}: ")?;
            printer.value(value)
        })
    }

    fn list<T>(
        &mut self,
        [open, close]: [&str; 2],
        items: impl Iterator<Item = T>,
        write_item: impl Fn(&mut Self, T) -> fmt::Result,
    ) -> fmt::Result {
        self.write_str(open)?;
        for (index, item) in items.enumerate() {
            if index > 0 {
                self.write_str(", ")?;
            }
            write_item(self, item)?;
        }
        self.write_str(close)
    }
}
