//! The cost of one awaited read or write: `cargo bench --bench io`.

use std::time::Instant;

use protos::{Engine, Function};

const SETUP: &str = r#"
file: filesystem.open(Path.relative().child("data"), write: true, create: true).value()
loopback: import("std:network/ip_addresses").IpAddress.construct(4, 0x7f000001)
listener: network.listenTcp(4, loopback, null).value()
client: network.connectTcp(import("std:network/ip_endpoints").IpEndpoint.construct(loopback, listener.localPort())).value()
server: listener.accept().value()
input: process.stdin()
output: process.stdout()
errors: process.stderr()

repeat: (step) => (size, count) => {
    block: Encoding.UTF8.encode(import("std:text/string").repeat("x", size))
    file.seek(0).value()
    for(round in Range(0, count)) { step(block) }
}
receive: (stream, size) => {
    left: size
    while(left > 0) { left = left - stream.read(left).value().size() }
}
fileWrite: repeat((block) => file.write(block).value())
fileRead: repeat((block) => receive(file, block.size()))
tcpOneWay: repeat((block) => { client.write(block); receive(server, block.size()) })
tcpAwaited: repeat((block) => {
    first: server.read(1)
    client.write(block)
    receive(server, block.size() - first.value().size())
})
stdin: repeat((block) => receive(input, block.size()))
bufferedOutput: repeat((block) => output.write(block).value())
threadedOutput: repeat((block) => errors.write(block).value())
"#;

const CASES: [&str; 7] =
    ["fileWrite", "fileRead", "tcpOneWay", "tcpAwaited", "stdin", "bufferedOutput", "threadedOutput"];

fn main() -> protos::Result<()> {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let builder = Engine::builder().allow_filesystem(&folder).allow_network().stdin(std::io::repeat(0));
    let mut engine = builder.buffered_stdout(std::io::sink(), |_, _| true).stderr(std::io::sink()).build()?;
    engine.eval(SETUP)?;
    for (size, count) in [(16, 5000), (64 << 10, 500), (1 << 20, 40)] {
        for case in CASES {
            let function: Function = engine.bindings().get(case)?;
            let mut best = f64::INFINITY;
            for _ in 0..5 {
                let start = Instant::now();
                engine.call::<()>(&function, (size, count))?;
                best = best.min(start.elapsed().as_secs_f64() / f64::from(count));
            }
            println!("{case:16}{size:8} B{:10.2} us{:10.0} MB/s", best * 1e6, f64::from(size) / best / 1e6);
        }
    }
    Ok(())
}
