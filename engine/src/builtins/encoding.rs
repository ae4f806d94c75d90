//! `Encoding`: conversions between Strings and Bytes.

use std::cell::Cell;

use super::arguments;
use crate::heap::Value;
use crate::vm::{Args, Native, Outcome, Problem, RealmBuilder, Standard, Vm};

/// Decoding drops one of these from the very start. Latin-1 cannot produce it.
pub const BYTE_ORDER_MARK: char = '\u{FEFF}';

#[derive(Clone, Copy)]
pub enum Encoding {
    Utf8,
    Utf16Le,
    Utf16Be,
    Latin1,
}

const METHODS: &[Native] = &[
    Native::exact("encode", 1, |vm, args| this(vm, args)?.encode_argument(vm, args)).pure(),
    Native::exact("decode", 1, |vm, args| this(vm, args)?.decode_argument(vm, args)).pure(),
];

pub fn install(realm: &mut RealmBuilder) {
    let prototype = realm.object(Standard::Encoding);
    realm.install(prototype, METHODS);
    for encoding in Encoding::ALL {
        let object = realm.child_of(prototype);
        realm.define(prototype, encoding.name(), object.value());
    }
}

fn this(vm: &mut Vm, args: Args<'_>) -> Outcome<Encoding> {
    Encoding::of(vm, args.this()).ok_or_else(|| vm.wrong_receiver(args, "an Encoding"))
}

/// How far decoding got.
pub struct Decoded {
    pub consumed: usize,
    /// Whether the rest is wrong whatever follows it, rather than merely cut off.
    pub is_malformed: bool,
}

impl Encoding {
    /// In the order of their discriminants.
    pub const ALL: [Encoding; 4] = [Encoding::Utf8, Encoding::Utf16Le, Encoding::Utf16Be, Encoding::Latin1];

    fn name(self) -> &'static str {
        ["UTF8", "UTF16LE", "UTF16BE", "Latin1"][self as usize]
    }

    /// Which one `value` is. A child or a look-alike is none.
    pub fn of(vm: &mut Vm, value: Value) -> Option<Encoding> {
        let prototype = vm.realm.object(Standard::Encoding);
        Encoding::ALL.into_iter().find(|encoding| {
            prototype.slot(vm.heap.intern(encoding.name())).is_some_and(|slot| slot.get().same_words(value))
        })
    }

    /// Fresh Bytes for a native's first argument.
    pub fn encode_argument(self, vm: &mut Vm, args: Args<'_>) -> Outcome {
        let string = arguments::string(vm, args, 0)?;
        let mut octets = self.encode(vm, string.as_str())?;
        super::bytes::new(vm, &mut octets)
    }

    /// The String for a native's first argument.
    pub fn decode_argument(self, vm: &mut Vm, args: Args<'_>) -> Outcome {
        let buffer = arguments::argument(vm, args, 0, "Bytes", Value::as_bytes)?.buffer();
        vm.heap.check_room(buffer.len())?;
        vm.charge_bytes(4 * buffer.len())?;
        let (octets, mut text): (Vec<u8>, _) = (buffer.places().iter().map(Cell::get).collect(), String::new());
        if self.decode(&octets, &mut text).consumed < octets.len() {
            let error = self.malformed(vm);
            return Err(vm.signal(error));
        }
        vm.string(text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&text))
    }

    pub fn encode(self, vm: &mut Vm, text: &str) -> Outcome<Vec<u8>> {
        vm.charge_bytes(4 * text.len())?;
        vm.heap.check_room(self.encoded_len(text))?;
        Ok(match self {
            Encoding::Utf8 => text.into(),
            Encoding::Utf16Le => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Encoding::Utf16Be => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Encoding::Latin1 => {
                let octets = text.chars().map(|scalar| u8::try_from(scalar).map_err(|_| u32::from(scalar)));
                octets.collect::<Result<_, _>>().map_err(|code| {
                    vm.raise(Standard::EncodingError, Problem::text(format!("Latin1 cannot hold U+{code:04X}")))
                })?
            }
        })
    }

    /// How many bytes `text` was decoded from.
    pub fn encoded_len(self, text: &str) -> usize {
        match self {
            Encoding::Utf8 => text.len(),
            Encoding::Utf16Le | Encoding::Utf16Be => 2 * text.encode_utf16().count(),
            Encoding::Latin1 => text.chars().count(),
        }
    }

    /// Appends to `text` the whole scalars that `octets` begins with.
    pub fn decode(self, octets: &[u8], text: &mut String) -> Decoded {
        match self {
            Encoding::Utf8 => decode_utf8(octets, text),
            Encoding::Utf16Le => decode_utf16(octets, u16::from_le_bytes, text),
            Encoding::Utf16Be => decode_utf16(octets, u16::from_be_bytes, text),
            Encoding::Latin1 => {
                text.extend(octets.iter().copied().map(char::from));
                Decoded { consumed: octets.len(), is_malformed: false }
            }
        }
    }

    /// A fresh error for bytes that do not decode.
    pub fn malformed(self, vm: &mut Vm) -> Value {
        let problem = Problem::text(format!("the bytes are not valid {}", self.name()));
        vm.new_error(vm.realm.object(Standard::EncodingError).value(), problem)
    }
}

fn decode_utf8(octets: &[u8], text: &mut String) -> Decoded {
    let (valid, is_malformed) = match str::from_utf8(octets) {
        Ok(all) => (all, false),
        Err(error) => (octets.utf8_chunks().next().map_or("", |chunk| chunk.valid()), error.error_len().is_some()),
    };
    text.push_str(valid);
    Decoded { consumed: valid.len(), is_malformed }
}

fn decode_utf16(octets: &[u8], unit: fn([u8; 2]) -> u16, text: &mut String) -> Decoded {
    const LEADING_SURROGATES: std::ops::Range<u16> = 0xD800..0xDC00;
    let mut consumed = 0;
    for scalar in char::decode_utf16(octets.as_chunks().0.iter().copied().map(unit)) {
        match scalar {
            Ok(scalar) => {
                text.push(scalar);
                consumed += 2 * scalar.len_utf16();
            }
            Err(error) => {
                let is_cut_off =
                    octets.len() - consumed < 4 && LEADING_SURROGATES.contains(&error.unpaired_surrogate());
                return Decoded { consumed, is_malformed: !is_cut_off };
            }
        }
    }
    Decoded { consumed, is_malformed: false }
}
