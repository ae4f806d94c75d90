//! What wrappers, addresses and the small capabilities do where Actors begin and end.

use protos::Threads;

use crate::script::check;

#[test]
fn addresses_cross_and_capabilities_do_not() {
    check(
        |builder| {
            let echo = "start: () => { { echo: (value) => value } }";
            builder.threads(Threads::Inline).allow_clock().allow_entropy().app_module("app:echo", echo)
        },
        r#"
        IpAddress: import("std:network/ip_addresses").IpAddress
        IpEndpoint: import("std:network/ip_endpoints").IpEndpoint
        (actor, endpoint): [Actor.spawn("app:echo", "start"), IpEndpoint(IpAddress(6, 1 << 100), 80)]
        copy: actor.request("echo", endpoint).value()
        same(IpEndpoint.recognizes(copy) && copy == endpoint && copy !== endpoint, true)
        for(local in [clock, entropy, TextReader({ read: () => null }, Encoding.UTF8)]) {
            signals(NonTransferableValue, () => actor.send("echo", local))
            signals(NonParallelValue, () => ((it) => 1).parallel(local))
        }"#,
    );
}

#[test]
fn an_actor_that_stops_finishes_a_close_first() {
    let sink = r#"start: () => {
        sink: { log: ""; note: (entry) => { this.log = this.log + entry }; seen: () => this.log }
        sink
    }"#;
    let writer = r#"start: (sink) => { { run: () => {
        BufferedWriter: import("std:io/buffered_writer").BufferedWriter
        writer: BufferedWriter.owning({
            write: (data) => sink.request("note", Encoding.UTF8.decode(data))
            close: () => sink.request("note", ", closed")
        })
        writer.write(Encoding.UTF8.encode("held"))
        writer.close()
        Actor.current().stop()
    } } }"#;
    check(
        |builder| builder.threads(Threads::Inline).app_module("app:sink", sink).app_module("app:writer", writer),
        r#"
        sink: Actor.spawn("app:sink", "start")
        writer: Actor.spawn("app:writer", "start", sink)
        writer.send("run")
        writer.termination().value()
        same(sink.request("seen").value(), "held, closed")"#,
    );
}
