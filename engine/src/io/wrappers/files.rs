//! `std:io/files`: whole files, through any object that has a filesystem's `open`.

use super::{breach, encoding_operand, text_writer};
use crate::builtins::bytes;
use crate::heap::{Trace, Value};
use crate::io::stream::{Failure, operands, operation};
use crate::tasks::{self, Class, Future, Observer, Options, Settled, Token};
use crate::vm::{Args, Native, Outcome, Script, Vm};

pub static SCRIPT: Script = Script::new("files.protos", include_str!("files.protos"), &[INTRINSICS]);

const INTRINSICS: &[Native] = &[
    Native::exact("start", 1, |vm, args| Ok(start(vm, args).value())),
    Native::exact("startWriting", 1, start_writing),
    Native::exact("append", 2, append),
    Native::exact("readText", 2, |vm, args| {
        encoding_operand(vm, args).map(|_| Value::NULL).map_err(|failure| failure.raise(vm))
    }),
    Native::exact("writeBytes", 1, |vm, args| content(vm, |vm| operands::octets(vm, args).map(Ok))),
    Native::exact("writeText", 2, |vm, args| {
        content(vm, |vm| encoding_operand(vm, args).and_then(|encoding| text_writer::encoded(vm, args, encoding, "")))
    }),
];

/// Runs a Closure as an I/O operation: with no owning task, and even while a host's call waits.
pub fn start(vm: &mut Vm, args: Args<'_>) -> Future {
    tasks::spawn(vm, args.get(0), None, &[], Options { class: Class::Urgent, ..Options::DETACHED })
}

fn start_writing(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let (task, unfinished) = (start(vm, args), Unfinished { _token: tasks::port(vm).unfinished_write() });
    task.observe(vm, unfinished);
    Ok(task.value())
}

/// Keeps a program from ending before the file is written.
struct Unfinished {
    _token: Token,
}

impl Trace for Unfinished {}

impl Observer for Unfinished {
    fn settled(self: Box<Self>, _: &mut Vm, _: Future, _: Settled) {}
}

fn append(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let Some((content, chunk)) = args.get(0).as_bytes().zip(args.get(1).as_bytes()) else {
        let error = breach(vm, "read", "must give `null` or Bytes");
        return Err(vm.signal(error));
    };
    vm.charge_bytes(chunk.len())?;
    content.extend(&mut vm.heap, chunk.buffer())?;
    Ok(Value::NULL)
}

/// A settled Future of fresh Bytes.
fn content(vm: &mut Vm, octets: impl FnOnce(&mut Vm) -> Result<Outcome<Vec<u8>>, Failure>) -> Outcome {
    operation(vm, |vm| {
        let outcome = octets(vm)?.and_then(|mut octets| bytes::new(vm, &mut octets));
        Ok(Future::from_outcome(vm, outcome).map(Future::value))
    })
}
