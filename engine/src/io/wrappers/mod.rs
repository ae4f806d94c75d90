//! Readers and writers that wrap any object with the stream protocol, a script's own included.
//!
//! A wrapper is a queue of operations and a buffer. Whatever the buffer can serve is
//! answered at once. For the rest it sends one message at a time to its stream (see
//! `send`), and carries on when the Future that it gets back is settled.

mod buffered_reader;
pub mod files;
mod lines;
mod link;
mod reader;
mod send;
pub mod text_reader;
pub mod text_writer;
mod writer;

use super::stream::{Failure, operands};
use crate::builtins::encoding::Encoding;
use crate::heap::Value;
use crate::vm::{Args, Problem, RealmBuilder, Standard, Vm};

pub(super) fn install(realm: &mut RealmBuilder) {
    realm.methods(Standard::BufferedReader, buffered_reader::METHODS);
    realm.methods(Standard::BufferedWriter, writer::BUFFERED_METHODS);
    realm.methods(Standard::TextReader, text_reader::METHODS);
    realm.methods(Standard::TextWriter, text_writer::METHODS);
}

/// Whether closing a wrapper closes its stream.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tenure {
    Borrowed,
    Owned,
}

/// The second argument.
fn encoding_operand(vm: &mut Vm, args: Args<'_>) -> Result<Encoding, Failure> {
    Encoding::of(vm, args.get(1)).ok_or_else(|| operands::invalid(args, "an Encoding", args.get(1)))
}

/// A fresh `IOError` for a stream that did not keep to the protocol.
fn breach(vm: &mut Vm, selector: &str, what_happened: &str) -> Value {
    let problem = Problem::text(format!("the stream's `{selector}` {what_happened}"));
    vm.new_error(vm.realm.object(Standard::IOError).value(), problem)
}
