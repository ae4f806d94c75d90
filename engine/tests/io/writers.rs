//! `TextWriter` and `BufferedWriter`.

use protos::Engine;

use crate::script;
use crate::wrappers::{check, with_mocks};

#[test]
fn text_is_checked_whole_and_written_in_order() {
    check(
        r#"
        output: stream(true)
        writer: TextWriter(output, Encoding.Latin1)
        (line, nothing): [writer.writeLine("é"), writer.writeText("")]
        fails(EncodingError, writer.writeText("a€"))
        fails(InvalidIOArgument, writer.writeLine(bytes("a")))
        (last, flush): [writer.writeText("z"), writer.flush()]
        same(output.seen(), "é\n")
        same(isPending(nothing), true)
        for(i, 0, 3) { output.finish(output) }
        for(operation in [line, nothing, last, flush]) { same(operation.value(), writer) }
        same(output.seen(), "é\n|z|flush")"#,
    );
}

#[test]
fn a_cancelled_write_leaves_no_trace() {
    check(
        r#"
        output: stream(true)
        writer: Utf8.writer(output)
        (unsent, sent, queued, kept): [writer.writeText("a"), writer.writeText("b"), writer.writeText("c"), writer.writeText("d")]
        fails(Cancelled, unsent.cancel())
        fails(Cancelled, queued.cancel())
        same(output.seen(), "b")
        target: output.latest
        fails(Cancelled, sent.cancel())
        fails(Cancelled, target)
        output.finish(output)
        same(kept.value(), writer)
        same(output.seen(), "b|d")"#,
    );
}

#[test]
fn closing_waits_for_what_is_committed_and_fails_the_rest() {
    check(
        r#"
        output: stream(true)
        writer: Utf8.owningWriter(output)
        (committed, waiting, closing): [writer.writeText("a"), writer.writeText("b"), writer.close()]
        fails(IOLifecycleError, waiting)
        same(output.seen(), "a")
        output.finish(output)
        same(committed.value(), writer)
        same(isPending(closing), true)
        output.finish(output)
        same(closing.value(), writer)
        same(output.seen(), "a|close")"#,
    );
}

#[test]
fn a_failed_write_is_final_but_a_failed_flush_is_not() {
    check(
        r#"
        (output, error): [stream(true), IOError {}]
        writer: Utf8.writer(output)
        operations: [writer.flush(), writer.writeText("a"), writer.writeText("b")]
        output.finish(IOError {})
        fails(IOError, operations[0])
        output.finish(error)
        for(operation in [operations[1], operations[2], writer.writeText(""), writer.flush(), writer.close()]) {
            same(caught(() => operation.value()), error)
        }
        same(output.seen(), "flush|a")"#,
    );
}

#[test]
fn a_buffered_writer_holds_copies_until_it_is_flushed_full_or_closed() {
    check(
        r#"
        output: stream(false)
        (writer, data): [BufferedWriter(BufferedWriter(output)), bytes("a")]
        same(writer.write(data).cancel().value(), writer)
        data[0] = 98
        writer.write(data)
        fails(InvalidIOArgument, writer.write("c"))
        same(output.seen(), "")
        same(writer.flush().value(), writer)
        same(output.seen(), "ab|flush")

        output = stream(false)
        large: Text.repeat("x", 40000)
        writer = BufferedWriter(output)
        Future.all(writer.write(bytes("a")), writer.write(bytes(large)), writer.write(bytes("z"))).value()
        same(output.seen(), "a|" + large)
        writer.close().value()
        same(output.seen(), "a|" + large + "|z")"#,
    );
}

#[test]
fn an_owned_target_is_closed_after_a_failure_and_the_first_error_wins() {
    check(
        r#"
        (output, first): [stream(true), IOError {}]
        writer: BufferedWriter.owning(output)
        writer.write(bytes("a"))
        closing: writer.close()
        output.finish(first)
        output.finish(IOError {})
        same(caught(() => closing.value()), first)
        same(output.seen(), "a|close")"#,
    );
}

#[test]
fn cancelling_a_flush_keeps_the_bytes_that_were_accepted() {
    check(
        r#"
        output: stream(true)
        writer: BufferedWriter(output)
        writer.write(bytes("a"))
        fails(Cancelled, writer.flush().cancel())
        output.finish(output)
        writer.close().value()
        same(output.seen(), "a")"#,
    );
}

#[test]
fn the_queue_is_bounded() {
    script::run(
        Engine::builder(),
        &with_mocks(
            r#"
            (writer, large): [Utf8.writer(stream(true)), Text.repeat("x", 6 << 20)]
            writer.writeText(large)
            second: writer.writeText(large)
            fails(IOCapacityExhausted, writer.writeText(large))
            second.cancel()
            same(isPending(writer.writeText(large)), true)"#,
        ),
    );
}
