//! Who is granted what, `process`, and the standard streams.

use std::io::{self, Read, Write};

use protos::{Engine, ErrorKind, OnError};

use crate::script::{Gate, Recorder, check, gate, run};
use crate::support::assert_fails;

#[test]
fn capabilities_are_absent_unless_granted_and_go_to_the_first_entry() {
    let folder = tempfile::tempdir().unwrap();
    let slots = r#"[context.hasSlot("process"), context.hasSlot("filesystem"), context.hasSlot("network")]"#;
    for (builder, expected) in [
        (Engine::builder(), [true, false, false]),
        (Engine::builder().allow_filesystem(&folder), [true, true, false]),
        (Engine::builder().allow_network(), [true, false, true]),
    ] {
        let mut engine = builder.build().unwrap();
        assert_eq!(engine.eval_as::<Vec<bool>>(slots).unwrap(), expected);
        assert_eq!(engine.eval_as::<Vec<bool>>(slots).unwrap(), [false; 3]);
    }
    assert_fails(Engine::builder().allow_filesystem(folder.path().join("none")).build(), ErrorKind::Io, "cannot grant");
}

#[test]
fn prototypes_and_children_hold_no_authority() {
    let folder = tempfile::tempdir().unwrap();
    let script = r#"
        same(process.parent(), Process)
        same(network.parent(), Network)
        signals(Error, () => Process.args())
        signals(Error, () => Network.listenTcp(4, null, null))
        signals(Error, () => (process { }).args())
        signals(Error, () => (network { }).connectTcp(null))
        signals(Error, () => (filesystem { }).entries(path()))
    "#;
    check(|builder| builder.allow_network().allow_filesystem(&folder), script);
}

#[test]
fn a_stream_that_was_not_supplied_signals() {
    let mut engine = Engine::builder().on_error(OnError::Continue).build().unwrap();
    let process: protos::Object = engine.eval_as("process").unwrap();
    for stream in ["stdin", "stdout", "stderr"] {
        for selector in [stream.to_owned(), format!("{stream}Encoding")] {
            let words = format!("has no `{stream}`");
            assert_fails(engine.send::<()>(&process, selector.as_str(), ()), ErrorKind::Runtime, &words);
        }
    }
}

#[test]
fn the_environment_is_what_the_host_gave() {
    let script = r#"
        variables: process.environment()
        same(variables.get("b"), "2")
        same(variables.get("PATH"), null)
        same(variables.contains("é"), true)
        same(variables.contains("c"), false)
        all: ""
        same(variables.each((name, value) => { all = all + name + value }), variables)
        same(all, "A1b2é")
        signals(Error, () => variables.each(1))
        for(name in [1, "", "a=b", "a\u{0}"]) {
            signals(Error, () => variables.get(name))
            signals(Error, () => variables.contains(name))
        }
    "#;
    check(|builder| builder.environment([("é", ""), ("b", "2"), ("A", "1")]), script);
    check(|builder| builder, "process.environment().each(fail)");
    check(|builder| builder.environment([("a", "1"), ("a", "2")]), "signals(Error, process.environment)");
}

#[cfg(unix)]
#[test]
fn host_text_that_is_not_unicode_is_an_encoding_error() {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;
    let script = r#"
        variables: process.environment()
        same(variables.contains("z"), true)
        same(variables.get("a"), "fine")
        signals(EncodingError, () => variables.get("z"))
        signals(EncodingError, () => variables.each((name, value) => fail()))
        signals(EncodingError, process.args)
    "#;
    let bad = OsStr::from_bytes(b"\xff");
    check(|builder| builder.environment([("a", OsStr::new("fine")), ("z", bad)]).args([bad]), script);
}

#[test]
fn reads_of_standard_input_share_one_order() {
    let script = r#"
        same(process.stdinEncoding(), Encoding.UTF8)
        input: process.stdin()
        for(bad in [0, -1, 1.0, null, -100000000000000000000]) { fails(InvalidIOArgument, input.read(bad)) }
        signals(Error, () => input.read())
        signals(SlotNotFound, () => input.write(bytes("")))
        first: input.read(2)
        second: process.stdin().read(1)
        same(text(input.read(100000000000000000000)), "def")
        same(text(second) + text(first), "cab")
        same(input.read(1).value(), null)
    "#;
    check(|builder| builder.stdin(&b"abcdef"[..]), script);
}

/// Gives each of its outcomes in turn.
struct Scripted(Gate, std::vec::IntoIter<io::Result<&'static str>>);

impl Read for Scripted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.pass();
        self.1.next().expect("too many reads")?.as_bytes().read(buffer)
    }
}

#[test]
fn a_cancelled_read_consumes_nothing_and_an_error_comes_once() {
    let script = r#"
        input: process.stdin()
        blocked: input.read(10)
        print("wait")
        fails(Cancelled, blocked.cancel())
        print("open")
        same(text(input.read(10)), "one")
        fails(IOError, input.read(10))
        same(text(input.read(10)), "two")
        fails(IOError, input.read(10))
    "#;
    let (gate, keeper) = gate();
    let outcomes = vec![Ok("one"), Err(io::Error::other("a hiccup")), Ok("two")];
    run(Engine::builder().stdin(Scripted(gate, outcomes.into_iter())).output(keeper), script);
}

#[test]
fn print_and_writes_come_out_in_order() {
    let script = r#"
        for(round in Range(0, 50)) {
            copied: bytes("a")
            process.stdout().write(copied)
            copied.atPut(0, 63)
            process.stdout().write(bytes("bb"))
            print("c")
        }
        errors: process.stderr()
        same(errors.write(bytes("e")).value(), errors)
        fails(InvalidIOArgument, errors.write("e"))
        same(process.stdoutEncoding(), process.stderrEncoding())
    "#;
    let accepts: [fn(&mut Recorder, &[u8]) -> bool; 2] =
        [|_, _| false, |output, bytes| bytes.len() == 2 && output.write_all(bytes).is_ok()];
    for accept in accepts {
        let (output, errors) = (Recorder::default(), Recorder::default());
        run(Engine::builder().buffered_stdout(output.clone(), accept).stderr(errors.clone()), script);
        assert_eq!((output.text(), errors.text()), ("abbc\n".repeat(50), "e".into()));
    }
}

struct Slow(Gate, Recorder);

impl Write for Slow {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.pass();
        self.1.write(&bytes[..1]).map(|_| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn output_is_bounded_and_only_uncommitted_writes_cancel() {
    let script = r#"
        large: (letter) => bytes(import("std:text/string").repeat(letter, 10000000))
        output: process.stdout()
        committed: output.write(bytes("a"))
        print("wait")
        waiting: output.write(large("b"))
        fails(IOCapacityExhausted, output.write(large("c")))
        committed.cancel()
        fails(Cancelled, waiting.cancel())
        last: output.write(large("d"))
        print("open")
        same(committed.value(), output)
        last.value()
    "#;
    let ((gate, keeper), output) = (gate(), Recorder::default());
    run(Engine::builder().stdout(Slow(gate, output.clone())).output(keeper), script);
    assert_eq!(output.text(), "ad");
}

#[test]
fn dropping_an_engine_does_not_wait_for_a_blocked_write() {
    let ((gate, mut keeper), output) = (gate(), Recorder::default());
    let engine = run(Engine::builder().stdout(Slow(gate, output.clone())), "process.stdout().write(bytes(\"a\"))");
    keeper.write_all(b"wait\n").unwrap();
    drop(engine);
    assert_eq!(output.text(), "");
}

#[test]
fn queued_output_counts_against_the_memory_limit() {
    let script = r#"
        block: Encoding.UTF8.encode(import("std:text/string").repeat("x", 100000))
        for(round in Range(0, 100)) { process.stdout().write(block) }
    "#;
    let (_reader, writer) = std::io::pipe().unwrap();
    let mut engine = Engine::builder().max_memory(2 << 20).stdout(writer).build().unwrap();
    assert!(engine.eval(script).unwrap_err().message().contains("memory"));
}

/// Gives each thread that reads it a clone of the count, which that thread keeps until it exits.
struct Marking(std::sync::Arc<()>);

impl io::Read for Marking {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        thread_local!(static MARK: std::cell::Cell<Option<std::sync::Arc<()>>> = const { std::cell::Cell::new(None) });
        MARK.set(Some(self.0.clone()));
        Ok(0)
    }
}

#[test]
fn dropping_an_engine_joins_its_idle_threads() {
    let count = std::sync::Arc::new(());
    drop(run(Engine::builder().stdin(Marking(count.clone())), "process.stdin().read(1).value()"));
    assert_eq!(std::sync::Arc::strong_count(&count), 1);
}
