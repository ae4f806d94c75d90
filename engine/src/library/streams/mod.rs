//! `std:io`, and the modules of `std:text` that stand for one Encoding each.

use super::{Library, publish};
use crate::builtins::encoding::Encoding;
use crate::io::wrappers::{Tenure, files, text_reader, text_writer};
use crate::vm::{Native, Script, Standard};

pub static BUFFERED_READER: Library =
    Library { fill: |vm, module| publish(vm, module, Standard::BufferedReader), ..Library::EMPTY };
pub static BUFFERED_WRITER: Library =
    Library { fill: |vm, module| publish(vm, module, Standard::BufferedWriter), ..Library::EMPTY };
pub static FILES: Library = Library { script: Some(&files::SCRIPT), ..Library::EMPTY };
pub static PROCESS_STREAMS: Library = Library { script: Some(&PROCESS_SCRIPT), ..Library::EMPTY };

pub static UTF8: Library = Library::of(Shortcuts::<{ Encoding::Utf8 as usize }>::MEMBERS);
pub static UTF16LE: Library = Library::of(Shortcuts::<{ Encoding::Utf16Le as usize }>::MEMBERS);
pub static UTF16BE: Library = Library::of(Shortcuts::<{ Encoding::Utf16Be as usize }>::MEMBERS);
pub static LATIN1: Library = Library::of(Shortcuts::<{ Encoding::Latin1 as usize }>::MEMBERS);

static PROCESS_SCRIPT: Script = Script::new("process_streams.protos", include_str!("process_streams.protos"), &[]);

struct Shortcuts<const INDEX: usize>;

impl<const INDEX: usize> Shortcuts<INDEX> {
    const ENCODING: Encoding = Encoding::ALL[INDEX];

    const MEMBERS: &'static [Native] = &[
        Native::any("encode", |vm, args| Self::ENCODING.encode_argument(vm, args)).labelled(&["text"]),
        Native::any("decode", |vm, args| Self::ENCODING.decode_argument(vm, args)).labelled(&["bytes"]),
        Native::any("reader", |vm, args| text_reader::wrap(vm, args, Self::ENCODING, Tenure::Borrowed))
            .labelled(&["source"]),
        Native::any("owningReader", |vm, args| text_reader::wrap(vm, args, Self::ENCODING, Tenure::Owned))
            .labelled(&["source"]),
        Native::any("writer", |vm, args| text_writer::wrap(vm, args, Self::ENCODING, Tenure::Borrowed))
            .labelled(&["target"]),
        Native::any("owningWriter", |vm, args| text_writer::wrap(vm, args, Self::ENCODING, Tenure::Owned))
            .labelled(&["target"]),
    ];
}
