//! What crosses to other Actors, and what they then share.

use protos::{Engine, Threads};

use crate::script::{Recorder, run};

const WORKER: &str = r#"
start: (given) => {
    worker: {
        echo: (value) => value
        copy: () => given.stdout().write(given.stdin().read(2).value()).then((stream) => given.args()[0]).value()
        serve: () => {
            connection: given.accept().value()
            connection.write(connection.read(100).value()).value().close().value()
            null
        }
        wait: () => IOLifecycleError.handle(() => given.accept().value(), (error) => "closed")
    }
    worker
}
"#;

fn in_each_mode(test: impl Fn(protos::Builder)) {
    for threads in [Threads::Inline, Threads::Pool(2)] {
        test(Engine::builder().threads(threads).app_module("app:worker", WORKER));
    }
}

#[test]
fn every_proxy_of_process_shares_its_streams() {
    let script = r#"
        for(round in Range(0, 2)) { same(Actor.spawn("app:worker", "start", process).request("copy").value(), "word") }
        print(text(process.stdin().read(10)))
    "#;
    in_each_mode(|builder| {
        let output = Recorder::default();
        run(builder.args(["word"]).stdin(&b"abcde"[..]).stdout(output.clone()), script);
        assert_eq!(output.text(), "abcde\n");
    });
}

#[test]
fn paths_cross_and_resources_do_not() {
    let folder = tempfile::tempdir().unwrap();
    let script = r#"
        worker: Actor.spawn("app:worker", "start", null)
        same(worker.request("echo", path("a", "b")).value(), path("a", "b"))
        grow: (base) => base.child("b")
        same(grow.parallel(path("a")).value(), path("a", "b"))
        listener: network.listenTcp(4, import("std:network/ip_addresses").IpAddress.construct(4, 0x7f000001), null).value()
        file: filesystem.open(path("a"), create: true).value()
        for(value in [filesystem, network, file, listener, listener.acceptCapability(), process.stdin()]) {
            signals(NonTransferableValue, () => worker.send("echo", value))
            signals(NonParallelValue, () => grow.parallel(value))
        }
        signals(NonParallelValue, () => grow.parallel(process))
    "#;
    in_each_mode(|builder| {
        drop(run(builder.allow_filesystem(&folder).allow_network().stdin(std::io::empty()), script))
    });
}

#[test]
fn actors_serve_one_listener_until_it_closes() {
    let script = r#"
        loopback: import("std:network/ip_addresses").IpAddress.construct(4, 0x7f000001)
        listener: network.listenTcp(4, loopback, null).value()
        endpoint: import("std:network/ip_endpoints").IpEndpoint.construct(loopback, listener.localPort())
        hire: () => Actor.spawn("app:worker", "start", listener.acceptCapability())
        workers: [hire(), hire()]
        served: [workers[0].request("serve"), workers[1].request("serve")]
        for(word in ["one", "two"]) {
            same(text(network.connectTcp(endpoint).value().write(bytes(word)).value().read(10)), word)
        }
        Future.all(...served).value()
        waiting: workers[0].request("wait")
        workers[0].request("echo", 1).value()
        listener.close().value()
        same(waiting.value(), "closed")
        same(workers[1].request("wait").value(), "closed")
    "#;
    in_each_mode(|builder| drop(run(builder.allow_network(), script)));
}
