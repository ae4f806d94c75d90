//! The builder's options.

use std::io::{self, Write};
use std::sync::mpsc;

use protos::{Engine, ErrorKind, Function, OnError, Result};

use crate::support::{assert_fails, with_each_builder};

struct Writer<F>(F);

impl<F: FnMut(&[u8]) -> io::Result<()>> Write for Writer<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn print_survives_a_writer_that_panics() {
    with_each_builder(|builder| {
        let (sender, lines) = mpsc::channel();
        let writer = Writer(move |line: &[u8]| {
            assert!(line != b"2\n", "not two");
            sender.send(line.to_vec()).map_err(io::Error::other)
        });
        let mut engine = builder.output(writer).jit(false).build()?;
        engine.eval(r#"[1, 2, 3].each((n) => IOError.handle(() => print(n), (error) => print("lost")))"#)?;
        assert_eq!(lines.try_iter().flatten().collect::<Vec<u8>>(), b"1\nlost\n3\n");
        assert_fails(engine.eval("print(2)"), ErrorKind::Runtime, "the writer panicked: not two");
        Ok(())
    });
}

#[test]
fn a_broken_pipe_ends_the_entry() -> Result<()> {
    let mut engine = Engine::builder().output(Writer(|_: &[u8]| Err(io::ErrorKind::BrokenPipe.into()))).build()?;
    assert_fails(engine.eval("Error.handle(() => print(1), (error) => null)"), ErrorKind::OutputClosed, "");
    Ok(())
}

#[test]
fn only_the_first_valid_entry_has_process() {
    with_each_builder(|builder| {
        let mut engine = builder.args(["-x", "é"]).on_error(OnError::Continue).build()?;
        assert_fails(engine.eval("("), ErrorKind::Syntax, "");
        let args: Function = engine.eval_as("process.args")?;
        assert_eq!(engine.call::<Vec<&str>>(&args, ())?, ["-x", "é"]);
        let array = engine.call::<protos::Object>(&args, ())?;
        assert_fails(engine.send::<()>(array, "atPut", (0, 0)), ErrorKind::Runtime, "frozen");
        assert_fails(engine.eval("process"), ErrorKind::Runtime, "`process`");
        Ok(())
    });
    assert_eq!(Engine::new().eval_as::<usize>("process.args().size()").unwrap(), 0);
}

#[cfg(unix)]
#[test]
fn arguments_that_are_not_unicode_fail_every_time() -> Result<()> {
    use std::os::unix::ffi::OsStrExt;
    let mut engine = Engine::builder().args([std::ffi::OsStr::from_bytes(b"\xff")]).build()?;
    let twice = "Error.handle(() => process.args(), (error) => process.args())";
    assert_fails(engine.eval(twice), ErrorKind::Runtime, "argument 1 of the program is not Unicode");
    Ok(())
}

#[test]
fn call_depth_is_bounded() -> Result<()> {
    let mut engine = Engine::builder().max_call_depth(100).on_error(OnError::Continue).build()?;
    let nest: Function = engine.eval_as("nest: (n) => { if(n == 1) { 1 } else { nest(n - 1) + 1 } }; nest")?;
    for _ in 0..2 {
        assert_eq!(engine.call::<i64>(&nest, (100,))?, 100);
        assert_fails(engine.call::<i64>(&nest, (101,)), ErrorKind::Limit, "100");
    }
    Ok(())
}

#[test]
fn memory_is_bounded_for_scripts_and_for_arguments() -> Result<()> {
    let mut engine = Engine::builder().max_memory(1 << 20).on_error(OnError::Continue).build()?;
    let chain: Function = engine.eval_as("(n) => { last: null; for(i, 0, n) { last = [last] }; n }")?;
    assert_fails(engine.call::<()>(&chain, (1_000_000,)), ErrorKind::Limit, "memory");
    assert_fails(engine.call::<()>(&chain, ("x".repeat(2 << 20),)), ErrorKind::Limit, "argument 1");
    assert_fails(engine.call::<()>(&chain, vec![0; 1 << 20]), ErrorKind::Limit, "max_memory");
    assert_eq!(engine.call::<i64>(&chain, (1000,))?, 1000);
    Ok(())
}
