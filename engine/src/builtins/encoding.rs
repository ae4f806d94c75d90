//! `Encoding`: one-shot conversions between Strings and Bytes.

use super::arguments;
use crate::heap::Value;
use crate::vm::{Args, Native, Outcome, Problem, Raised, RealmBuilder, Standard, Vm};

#[derive(Clone, Copy)]
enum Encoding {
    Utf8,
    Utf16 { is_big_endian: bool },
    Latin1,
}

const ENCODINGS: [(&str, Encoding); 4] = [
    ("UTF8", Encoding::Utf8),
    ("UTF16LE", Encoding::Utf16 { is_big_endian: false }),
    ("UTF16BE", Encoding::Utf16 { is_big_endian: true }),
    ("Latin1", Encoding::Latin1),
];

const METHODS: &[Native] = &[Native::exact("encode", 1, encode), Native::exact("decode", 1, decode)];

pub fn install(realm: &mut RealmBuilder) {
    let prototype = realm.object(Standard::Encoding);
    realm.install(prototype, METHODS);
    for (name, _) in ENCODINGS {
        let encoding = realm.child_of(prototype);
        realm.define(prototype, name, encoding.value());
    }
}

fn this(vm: &mut Vm, args: Args<'_>) -> Outcome<(&'static str, Encoding)> {
    let slots = vm.realm.object(Standard::Encoding).entries();
    arguments::receiver(vm, args, "an Encoding", |this| {
        let (name, _) = slots.iter().find(|(_, value)| value.same_words(this))?;
        ENCODINGS.into_iter().find(|(known, _)| *known == name.as_str())
    })
}

fn failure(vm: &mut Vm, message: String) -> Raised {
    vm.raise(Standard::EncodingError, Problem::text(message))
}

fn encode(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let ((name, encoding), string) = (this(vm, args)?, arguments::string(vm, args, 0)?);
    let text = string.as_str();
    let octets: Vec<u8> = match encoding {
        Encoding::Utf8 => text.into(),
        Encoding::Utf16 { is_big_endian: true } => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        Encoding::Utf16 { is_big_endian: false } => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        Encoding::Latin1 => {
            let octets: Result<_, char> = text.chars().map(|scalar| u8::try_from(scalar).map_err(|_| scalar)).collect();
            octets.map_err(|scalar| failure(vm, format!("{name} cannot hold U+{:04X}", u32::from(scalar))))?
        }
    };
    let buffer = vm.heap.buffer_of(octets.into_iter())?;
    Ok(vm.heap.bytes(vm.realm.shape(Standard::Bytes), buffer))
}

fn decode(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (name, encoding) = this(vm, args)?;
    let octets: Vec<u8> = arguments::argument(vm, args, 0, "Bytes", Value::as_bytes)?.buffer().iter().collect();
    let text = match encoding {
        Encoding::Latin1 => Some(octets.into_iter().map(char::from).collect()),
        Encoding::Utf8 => String::from_utf8(octets).ok(),
        Encoding::Utf16 { is_big_endian } => {
            let (pairs, odd) = octets.as_chunks();
            let unit = if is_big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
            char::decode_utf16(pairs.iter().copied().map(unit))
                .collect::<Result<String, _>>()
                .ok()
                .filter(|_| odd.is_empty())
        }
    };
    let text = text.ok_or_else(|| failure(vm, format!("the bytes are not valid {name}")))?;
    // Latin-1 cannot produce this scalar, so only the UTF encodings drop it.
    vm.string(text.strip_prefix('\u{FEFF}').unwrap_or(&text))
}
