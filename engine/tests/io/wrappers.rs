//! What all wrappers share, and the modules that make them. Each script is an `eval`, so no ordinary task runs.

use std::fs;

use protos::Engine;

use crate::script::{self, Recorder};

pub fn with_mocks(script: &str) -> String {
    format!("{}{script}", include_str!("mocks.protos"))
}

/// Runs `script` with streams that are written in Protos.
pub fn check(script: &str) {
    script::check(|builder| builder, &with_mocks(script));
}

const EACH_WRAPPER: &str = r#"
    wrappers: [
        [BufferedReader, [], (it) => it.read(1)],
        [BufferedWriter, [], (it) => it.flush()],
        [TextReader, [Encoding.UTF8], (it) => it.readLine()],
        [TextWriter, [Encoding.UTF8], (it) => it.writeText("x")]
    ]
    eachWrapper: (test) => wrappers.each((row) => test(...row))
"#;

#[test]
fn a_factory_checks_its_stream_at_once() {
    check(&format!(
        r#"{EACH_WRAPPER}
        eachWrapper((Wrapper, rest, use) => {{
            for(bad in [null, "text", {{}}, {{ read: 1; write: 1 }}]) {{
                signals(InvalidIOArgument, () => Wrapper(bad, ...rest))
            }}
            unclosable: {{ read: () => null; write: () => null }}
            signals(InvalidIOArgument, () => Wrapper.owning(unclosable, ...rest))
            wrapper: Wrapper(stream(false), ...rest)
            signals(SlotNotFound, () => wrapper.finish())
            signals(Error, () => use(wrapper {{}}))
            signals(Error, () => use(Wrapper))
            Wrapper(unclosable, ...rest).close().value()
        }})
        for(bad in [null, "UTF8", Encoding, Encoding.UTF8 {{}}]) {{
            signals(InvalidIOArgument, () => TextReader(source(), bad))
            signals(InvalidIOArgument, () => TextWriter.owning(stream(false), bad))
        }}"#
    ));
}

#[test]
fn closing_happens_once_and_reaches_only_an_owned_stream() {
    check(&format!(
        r#"{EACH_WRAPPER}
        eachWrapper((Wrapper, rest, use) => {{
            below: stream(true)
            borrower: Wrapper(below, ...rest)
            same(borrower.close().value(), borrower)
            fails(IOLifecycleError, use(borrower))
            same(below.seen(), "")

            owner: Wrapper.owning(below, ...rest)
            (first, second): [owner.close().cancel(), owner.close()]
            fails(IOLifecycleError, use(owner))
            same(first !== second && isPending(first), true)
            below.finish(below)
            for(closing in [first, second, owner.close()]) {{ same(closing.value(), owner) }}
            same(below.seen(), "close")

            (unlucky, error): [Wrapper.owning(below, ...rest), IOError {{}}]
            closing: unlucky.close()
            below.finish(error)
            for(again in [closing, unlucky.close()]) {{ same(caught(() => again.value()), error) }}
            fails(IOLifecycleError, use(unlucky))
        }})"#
    ));
}

#[test]
fn a_stream_that_breaks_the_protocol_fails_the_operation() {
    check(&format!(
        r#"{EACH_WRAPPER}
        eachWrapper((Wrapper, rest, use) => {{
            fails(IOError, use(Wrapper({{ read: () => 1; write: () => 1; flush: () => 1 }}, ...rest)))
            fails(SlotNotFound, use(Wrapper({{ read: () => typo; write: () => typo; flush: () => typo }}, ...rest)))
        }})
        for(reply in [1, octets(), bytes(Text.repeat("x", 65537))]) {{
            fails(IOError, BufferedReader(source(reply)).read(1))
        }}"#
    ));
}

#[test]
fn each_encoding_has_a_module() {
    check(
        r#"
        for(row in [["utf8", "Ã©"], ["utf16le", "é\u{0}"], ["utf16be", "\u{0}é"], ["latin1", "é"]]) {
            (module, raw): [import("std:text/" + row[0]), Encoding.Latin1.encode(row[1])]
            shows(module.slotNames(), "[\"decode\", \"encode\", \"owningReader\", \"owningWriter\", \"reader\", \"writer\"]")
            same(Encoding.Latin1.decode(module.encode("é", "surplus")), row[1])
            same(module.decode(bytes: raw), "é")
            (input, output): [source(raw, raw), stream(false)]
            for(reader in [module.reader(input), module.owningReader(input)]) {
                same(reader.readText().value(), "é")
                reader.close().value()
            }
            for(writer in [module.writer(output), module.owningWriter(output)]) {
                writer.writeText("é").value().close().value()
            }
            same(input.closes, 1)
            same(output.seen(), Text.join([row[1], row[1], "close"], "|"))
        }"#,
    );
}

#[test]
fn the_standard_streams_carry_text() {
    let (output, errors) = (Recorder::default(), Recorder::default());
    script::run(
        Engine::builder().stdin("né\r\nlast".as_bytes()).stdout(output.clone()).stderr(errors.clone()),
        r#"
        Streams: import("std:io/process_streams")
        input: Streams.stdinReader(process)
        Streams.stdoutWriter(process).writeLine(input.readLine().value()).value().flush().value().close().value()
        Streams.stderrWriter(process).writeText(input.readLine().value()).value()"#,
    );
    assert_eq!((output.text(), errors.text()), ("né\n".into(), "last".into()));
}

#[test]
fn whole_files_are_read_and_written() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("large"), vec![b'x'; 3 << 20]).unwrap();
    script::check(
        |builder| builder.allow_filesystem(&folder),
        r#"
        Files: import("std:io/files")
        same(Files.readBytes(filesystem, path("large")).value().size(), 3 << 20)
        content: bytes("a long first version")
        writing: Files.writeBytes(filesystem, path("slot"), content)
        content[0] = 0
        same(writing.value(), null)
        same(Files.readText(filesystem, path("slot")).value(), "a long first version")
        Files.writeText(filesystem, path("slot"), "é", encoding: Encoding.Latin1).value()
        fails(EncodingError, Files.readText(filesystem, path("slot")))

        fails(EncodingError, Files.writeText(filesystem, path("slot"), "€", Encoding.Latin1))
        fails(InvalidIOArgument, Files.writeText(filesystem, path("slot"), 1))
        fails(InvalidIOArgument, Files.writeBytes(filesystem, path("slot"), "text"))
        fails(InvalidIOArgument, Files.readText(filesystem, path("slot"), "UTF8"))
        fails(InvalidIOArgument, Files.readBytes(filesystem, "slot"))
        fails(IOError, Files.readBytes(filesystem, path("absent")))
        same(Files.readText(filesystem, path("slot"), Encoding.Latin1).value(), "é")
        Files.writeText(filesystem, path("empty"), "").value()
        same(Files.readText(filesystem, path("empty")).value(), "")"#,
    );
    assert_eq!(fs::read(folder.path().join("slot")).unwrap(), [0xE9]);
}

#[test]
fn a_whole_file_is_closed_whatever_happens() {
    check(
        r#"
        Files: import("std:io/files")
        (broken, slow): [source("a", IOError {}), stream(true)]
        fails(IOError, Files.readBytes({ open: () => ready(broken) }, path()))
        same(broken.closes, 1)

        reading: Files.readBytes({ open: () => ready(slow) }, path())
        settle()
        reading.cancel()
        slow.finish(slow)
        fails(Cancelled, reading)
        same(slow.seen(), "read|close")"#,
    );
}

#[test]
fn json_adapters_advance_while_the_host_waits() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in.json"), "\u{feff}{\r\n  \"hp\": [1, 2.50]\r\n}").unwrap();
    let mut engine = protos::Engine::builder().allow_filesystem(&folder).build().unwrap();
    let script = r#"
        Json: import("std:json/json")
        Utf8: import("std:text/utf8")
        source: Utf8.owningReader(filesystem.open(Path.relative().child("in.json")).value())
        target: Utf8.owningWriter(filesystem.open(Path.relative().child("out.json"), write: true, create: true).value())
        output: Json.writeEvents(target)
        input: Json.readEvents(source, (event) => output.feed(event).value())
        while(input.read().value()) { null }
        output.finish().value()
        target.close().value()"#;
    engine.eval(script).unwrap();
    assert_eq!(std::fs::read_to_string(folder.path().join("out.json")).unwrap(), r#"{"hp":[1,250e-2]}"#);
}
