//! `std:text/base64url`: Base64 with `-` and `_`, and no padding. Each run of bytes has exactly one spelling.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};

use crate::builtins::{arguments, bytes};
use crate::heap::Value;
use crate::library::Library;
use crate::vm::{Args, Native, Outcome, Vm};

pub static LIBRARY: Library = Library::of(&[
    Native::any("encode", encode).pure().labelled(&["bytes"]),
    Native::any("decode", decode).pure().labelled(&["text"]),
]);

fn encode(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let buffer = arguments::argument(vm, args, 0, "Bytes", Value::as_bytes)?.buffer();
    vm.heap.check_string_room(buffer.len().div_ceil(3).saturating_mul(4))?;
    vm.charge_bytes(4 * buffer.len())?;
    vm.string(&BASE64_URL_SAFE_NO_PAD.encode(buffer.iter().collect::<Vec<u8>>()))
}

fn decode(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let text = arguments::string(vm, args, 0)?;
    vm.charge_bytes(4 * text.byte_len())?;
    match BASE64_URL_SAFE_NO_PAD.decode(text.as_str()) {
        Ok(mut octets) => bytes::new(vm, &mut octets),
        Err(_) => Err(vm.fail(format!("`decode` needs unpadded base64url, but {}", flaw(text.as_str())))),
    }
}

fn flaw(text: &str) -> String {
    match text.char_indices().find(|&(_, scalar)| !scalar.is_ascii_alphanumeric() && !"-_".contains(scalar)) {
        Some((index, scalar)) => format!("there is {scalar:?} at index {index}"),
        None if text.len() % 4 == 1 => format!("no bytes give a length of {}", text.len()),
        None => "the spare bits of the last character are not zero".into(),
    }
}
