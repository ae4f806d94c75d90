//! `TextReader` and `BufferedReader`.

use protos::Engine;

use crate::script;
use crate::wrappers::{check, with_mocks};

#[test]
fn lines_are_the_same_however_the_input_is_cut() {
    check(
        r#"
        samples: [
            ["x\n\ny", ["x", "", "y"]], ["x\n", ["x"]], ["", []], ["\u{FEFF}", []], ["\r\r\n\n\r", ["", "", "", ""]],
            ["\u{FEFF}\u{FEFF}é😀\r\n\u{FEFF}", ["\u{FEFF}é😀", "\u{FEFF}"]]
        ]
        for(encoding in [Encoding.UTF8, Encoding.UTF16LE, Encoding.UTF16BE]) {
            for(sample in samples) {
                raw: Encoding.Latin1.decode(encoding.encode(sample[0]))
                for(size in [1, 3, 100]) {
                    (chunks, at): [List(), 0]
                    while(at < raw.size()) {
                        end: if(at + size < raw.size()) { at + size } else { raw.size() }
                        chunks.add(Encoding.Latin1.encode(Text.slice(raw, at, end)))
                        at = end
                    }
                    shows(lines(TextReader(source(...chunks.toArray()), encoding)), Text.of(sample[1]))
                }
            }
        }"#,
    );
}

#[test]
fn reads_share_one_queue_and_take_no_more_than_they_need() {
    check(
        r#"
        input: source("a\r", "\nb\nc", octets(0xC3), octets(0xA9), null, "late")
        reader: Utf8.reader(input)
        same(reader.readLine().value(), "a")
        same(input.asked, 1)
        reads: [reader.readText(), reader.readText(), reader.readLine(), reader.readText()]
        shows(Future.all(...reads).value(), Text.of(["b\nc", "é", null, null]))
        same(input.asked, 5)

        reader = Utf8.reader(source("a\nb\n"))
        reader.readLine().value()
        same(reader.readLine().cancel().value(), "b")"#,
    );
}

#[test]
fn a_bound_counts_encoded_bytes() {
    check(
        r#"
        for(row in [[Encoding.UTF8, "\u{FEFF}é😀", 6], [Encoding.UTF16BE, "\u{FEFF}ab😀", 8], [Encoding.Latin1, "éé", 2]]) {
            (encoding, line, size): row
            open: () => TextReader(source(encoding.encode(line), encoding.encode("\r\nz")), encoding)
            fits: open()
            same(fits.readLine(size).value(), encoding.decode(encoding.encode(line)))
            for(bad in [0, -1, 1.0, null, "1"]) { fails(InvalidIOArgument, fits.readLine(bad)) }
            same(fits.readLine(1 << 70).value(), "z")

            tight: open()
            fails(LineTooLong, tight.readLine(size - 1))
            fails(LineTooLong, tight.readText())
            tight.close().value()
        }"#,
    );
}

#[test]
fn the_earliest_problem_wins_and_is_permanent() {
    check(
        r#"
        spoilt: () => Utf8.reader(source(octets(97, 10, 98, 99, 0xFF, 10), "more"))
        reader: spoilt()
        same(reader.readText().value(), "a\nbc")
        error: caught(() => reader.readText().value())
        same(error.parent(), EncodingError)
        same(caught(() => reader.readLine().value()), error)

        for(row in [[1, LineTooLong], [2, EncodingError]]) {
            reader = spoilt()
            same(reader.readLine().value(), "a")
            fails(row[1], reader.readLine(row[0]))
            fails(row[1], reader.readText())
        }
        for(row in [
            [Encoding.UTF8, octets(0xC3)], [Encoding.UTF8, octets(0xC0, 0x80)], [Encoding.UTF8, octets(0xED, 0xA0, 0x80)],
            [Encoding.UTF16LE, octets(97)], [Encoding.UTF16BE, octets(0xD8, 0)], [Encoding.UTF16BE, octets(0xDC, 0)],
            [Encoding.UTF16BE, octets(0xD8, 0, 0, 97)]
        ]) {
            fails(EncodingError, TextReader(source(row[1]), row[0]).readLine())
            signals(EncodingError, () => row[0].decode(row[1]))
        }

        error = IOError {}
        input: source("part", error, "rest\n")
        reader = Utf8.reader(input)
        for(read in [reader.readLine(), reader.readText()]) { same(caught(() => read.value()), error) }
        shows([input.asked, input.closes], "[2, 0]")"#,
    );
}

#[test]
fn a_cancelled_read_loses_nothing() {
    check(
        r#"
        input: stream(true)
        reader: Utf8.reader(input)
        (line, skipped, rest): [reader.readLine(), reader.readText(), reader.readText()]
        input.finish(bytes("half"))
        fails(Cancelled, skipped.cancel())
        fails(Cancelled, line.cancel())
        same(rest.value(), "half")
        fails(Cancelled, input.latest)

        // The source's read is withdrawn before it is sent, and then asked for again.
        reader.readLine().cancel()
        line = reader.readLine()
        input.finish(bytes("whole\n"))
        same(line.value(), "whole")

        line = reader.readLine()
        settle()
        input.latest.cancel()
        fails(Cancelled, line)"#,
    );
}

#[test]
fn closing_fails_the_waiting_reads_without_waiting_for_the_source() {
    check(
        r#"
        input: stream(true)
        reader: BufferedReader(input)
        reads: [reader.read(1), reader.read(1)]
        settle()
        reader.close().value()
        for(read in reads) { fails(IOLifecycleError, read) }
        fails(Cancelled, input.latest)"#,
    );
}

#[test]
fn a_buffered_reader_asks_again_after_an_end_or_an_error() {
    check(
        r#"
        input: source("abc", null, "d", IOError {}, "e")
        reader: BufferedReader(input)
        same(text(reader.read(2)) + "|" + text(reader.read(2)), "ab|c")
        same(input.asked, 1)
        for(bad in [0, 1.5, null]) { fails(InvalidIOArgument, reader.read(bad)) }
        same(reader.read(1).value(), null)
        same(text(reader.read(1 << 70)), "d")
        fails(IOError, reader.read(1))
        shows(lines(Utf8.owningReader(reader)), "[\"e\"]")"#,
    );
}

#[test]
fn a_huge_line_and_many_short_ones_arrive_whole() {
    let input = format!("{}\n{}", "é".repeat(4 << 20), "x\n".repeat(100_000));
    script::run(
        Engine::builder().stdin(std::io::Cursor::new(input)),
        &with_mocks(
            "
            reader: Utf8.reader(process.stdin())
            same(reader.readLine(8 << 20).value().size(), 4 << 20)
            same(lines(reader).size(), 100000)",
        ),
    );
}

#[test]
fn an_endless_line_stops_at_the_memory_limit() {
    let mut engine = Engine::builder().max_memory(2 << 20).stdin(std::io::repeat(b'x')).build().unwrap();
    let error = engine.eval("TextReader(process.stdin(), Encoding.UTF8).readLine().value()").unwrap_err();
    assert!(error.message().contains("memory"), "{error}");
}
