//! TCP, between sockets that each test makes on the loopback interface.

use std::io::Read;
use std::net::{TcpListener, TcpStream};

use protos::Engine;

use crate::script::{check, run};

const LOOPBACK: &str = r#"
IpAddress: import("std:network/ip_addresses").IpAddress
IpEndpoint: import("std:network/ip_endpoints").IpEndpoint
loopback: IpAddress(4, 0x7f000001)
listener: network.listenTcp(ipVersion: 4, address: loopback, port: null).value()
endpoint: IpEndpoint(loopback, listener.localPort())
client: network.connectTcp(endpoint).value()
server: listener.accept().value()
large: () => bytes(import("std:text/string").repeat("x", 12000000))
drain: (connection) => {
    total: 0
    chunk: connection.read(1000000).value()
    while(chunk != null) { total = total + chunk.size(); chunk = connection.read(1000000).value() }
    total
}
"#;

fn connected(script: &str) {
    check(|builder| builder.allow_network(), &format!("{LOOPBACK}{script}"));
}

#[test]
fn bad_arguments_fail_the_future() {
    connected(
        r#"
        for(bad in [
            network.listenTcp(ipVersion: 4, address: loopback),
            network.listenTcp(address: loopback, port: null),
            network.listenTcp(5, loopback, null),
            network.listenTcp(6, loopback, null),
            network.listenTcp(4, "loopback", null),
            network.listenTcp(4, loopback, 0),
            network.listenTcp(4, loopback, 65536),
            network.connectTcp(loopback),
            client.read(0),
            client.write("text")
        ]) { fails(InvalidIOArgument, bad) }
        fails(IOError, network.listenTcp(4, loopback, listener.localPort()))
    "#,
    );
}

#[test]
fn both_ends_agree_and_have_no_slots_of_their_own() {
    connected(
        r#"
        same(client.remoteEndpoint(), endpoint)
        same(server.localEndpoint(), endpoint)
        same(server.remoteEndpoint(), client.localEndpoint())
        same(client.parent(), server.parent())
        same(client.parent().parent(), Object)
        same(client.hasSlot("read") || listener.hasSlot("accept"), false)
        client.label: "open"
        signals(SlotNotFound, () => client.flush)
    "#,
    );
}

#[test]
fn reads_keep_their_order_and_a_cancelled_one_consumes_nothing() {
    connected(
        r#"
        reads: [server.read(1), server.read(1), server.read(1), server.read(10)]
        fails(Cancelled, reads[0].cancel())
        fails(Cancelled, reads[2].cancel())
        same(client.write(bytes("abc")).value(), client)
        same(text(reads[3]), "bc")
        same(text(reads[1]), "a")
    "#,
    );
}

#[test]
fn shutting_down_output_waits_for_earlier_writes_and_leaves_input_open() {
    connected(
        r#"
        client.write(large())
        client.write(bytes("end"))
        ending: client.shutdownWrite().cancel()
        fails(IOLifecycleError, client.write(bytes("late")))
        same(drain(server), 12000003)
        same(ending.value(), client.shutdownWrite().value())
        same(server.read(1).value(), null)
        server.write(bytes("reply"))
        same(text(client.read(10)), "reply")
    "#,
    );
}

#[test]
fn shutting_down_input_ends_reads_and_leaves_output_open() {
    connected(
        r#"
        waiting: server.read(1)
        same(server.shutdownRead().value(), server)
        same(waiting.value(), null)
        same(server.shutdownRead().value().read(1).value(), null)
        server.write(bytes("still"))
        same(text(client.read(10)), "still")
    "#,
    );
}

#[test]
fn close_finishes_the_committed_write_and_fails_the_rest() {
    connected(
        r#"
        committed: client.write(large()).cancel()
        fails(IOCapacityExhausted, client.write(large()))
        waiting: [client.write(bytes("lost")), client.read(1)]
        ending: client.shutdownWrite()
        closing: client.close()
        for(future in [...waiting, client.read(1), client.shutdownRead()]) { fails(IOLifecycleError, future) }
        same(drain(server), 12000000)
        same(committed.value(), closing.value())
        fails(IOError, ending)
        same(client.close().value(), client)
    "#,
    );
}

#[test]
fn a_listener_and_its_acceptors_share_one_queue() {
    connected(
        r#"
        acceptor: listener.acceptCapability()
        fails(Cancelled, listener.accept().cancel())
        accepts: [acceptor.accept(), listener.accept()]
        clients: [network.connectTcp(endpoint).value(), network.connectTcp(endpoint).value()]
        same(accepts[0].value().remoteEndpoint() == accepts[1].value().remoteEndpoint(), false)
        waiting: [acceptor.accept(), listener.accept()]
        same(listener.close().value(), listener)
        for(future in [...waiting, acceptor.accept(), listener.accept()]) { fails(IOLifecycleError, future) }
        network.listenTcp(4, loopback, listener.localPort()).value()
        client.write(bytes("open"))
        same(text(server.read(10)), "open")
    "#,
    );
}

#[test]
fn a_process_that_ends_releases_what_it_has_open() {
    let peer = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = peer.local_addr().unwrap().port();
    let script =
        format!("{LOOPBACK}kept: network.connectTcp(IpEndpoint(loopback, {port})).value(); kept.write(large())");
    let mut engine = run(Engine::builder().allow_network(), &script);
    engine.eval("fail()").unwrap_err();
    let received = peer.accept().unwrap().0.read_to_end(&mut Vec::new()).unwrap();
    assert!(received < 12_000_000, "nothing is flushed");
}

#[test]
fn dropping_an_engine_closes_a_connection_that_it_was_reading() {
    let peer = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = peer.local_addr().unwrap().port();
    let script = format!("{LOOPBACK}network.connectTcp(IpEndpoint(loopback, {port})).value().read(1)");
    let engine = run(Engine::builder().allow_network(), &script);
    let (mut connection, _): (TcpStream, _) = peer.accept().unwrap();
    drop(engine);
    assert_eq!(connection.read(&mut [0]).unwrap(), 0);
}

#[test]
fn abort_fails_even_the_committed_write_and_resets_the_peer() {
    for closing in ["", "client.close()"] {
        connected(&format!(
            r#"
            committed: client.write(large())
            waiting: [client.write(bytes("lost")), client.read(1)]
            {closing}
            same(client.abort().value(), client)
            fails(IOError, committed)
            for(future in [...waiting, client.read(1)]) {{ fails(IOLifecycleError, future) }}
            signals(IOError, () => drain(server))
            same(client.abort().value(), client.close().value())
        "#
        ));
    }
}

#[test]
fn version_6_is_apart_from_version_4() {
    if TcpListener::bind("[::1]:0").is_err() {
        return eprintln!("skipped: this machine has no IPv6 loopback");
    }
    connected(
        r#"
        six: network.listenTcp(6, IpAddress(6, 1), listener.localPort()).value()
        there: IpEndpoint(IpAddress(6, 1), six.localPort())
        near: network.connectTcp(there).value()
        far: six.accept().value()
        same(far.localEndpoint(), there)
        same(far.remoteEndpoint(), near.localEndpoint())
        near.write(bytes("six"))
        same(text(far.read(10)), "six")
        fails(IOError, network.connectTcp(IpEndpoint(IpAddress(6, 0xffff7f000001), listener.localPort())))
    "#,
    );
}
