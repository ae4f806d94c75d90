//! `std:text`. The table here is `std:text/string`: functions on Strings, subject first, that count Unicode scalars.

pub mod base64url;
pub mod builder;
pub mod color_mode;
mod compose;
mod digits;
mod format;
mod parse;
mod scalars;
mod search;
pub mod style;
pub mod styled;
mod template;

use super::Library;
use crate::vm::{Intrinsic, Native};

pub static LIBRARY: Library = Library::of(&[
    Native::exact("of", 1, compose::of).doing(Intrinsic::TextOf),
    Native::between("format", 1, u32::MAX, format::format).doing(Intrinsic::Format),
    Native::between("join", 1, 2, compose::join).pure().labelled(&["parts", "separator"]),
    Native::exact("repeat", 2, compose::repeat).pure().labelled(&["text", "count"]),
    Native::between("padStart", 2, 3, compose::pad::<true>).pure().labelled(&["text", "width", "fill"]),
    Native::between("padEnd", 2, 3, compose::pad::<false>).pure().labelled(&["text", "width", "fill"]),
    Native::between("indexOf", 2, 3, search::index_of).pure().labelled(&["text", "part", "from"]),
    Native::exact("contains", 2, search::contains).pure().labelled(&["text", "part"]),
    Native::exact("startsWith", 2, search::starts_with).pure().labelled(&["text", "part"]),
    Native::exact("endsWith", 2, search::ends_with).pure().labelled(&["text", "part"]),
    Native::exact("compare", 2, search::compare).pure().labelled(&["a", "b"]),
    Native::exact("split", 2, search::split).pure().labelled(&["text", "separator"]),
    Native::exact("replace", 3, search::replace).pure().labelled(&["text", "part", "replacement"]),
    Native::between("slice", 2, 3, scalars::slice).pure().labelled(&["text", "from", "to"]),
    Native::exact("trim", 1, scalars::trim).pure().labelled(&["text"]),
    Native::exact("upper", 1, scalars::change_case::<true>).pure().labelled(&["text"]),
    Native::exact("lower", 1, scalars::change_case::<false>).pure().labelled(&["text"]),
    Native::exact("chars", 1, scalars::chars).pure().labelled(&["text"]),
    Native::between("codePoint", 1, 2, scalars::code_point).doing(Intrinsic::CodePoint).labelled(&["text", "index"]),
    Native::any("fromCodePoint", scalars::from_code_point).pure(),
    Native::between("parseInteger", 1, 2, parse::parse_integer).pure().labelled(&["text", "radix"]),
    Native::exact("parseFloat", 1, parse::parse_float).pure().labelled(&["text"]),
]);

/// Whether `native` is this module's `compare`.
pub fn is_compare(native: &Native) -> bool {
    LIBRARY.natives.as_ptr_range().contains(&std::ptr::from_ref(native)) && native.name == "compare"
}
