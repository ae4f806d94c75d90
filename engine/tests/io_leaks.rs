//! What a dropped engine leaves behind. It counts for the whole process, so it is alone in its program.
#![cfg(target_os = "linux")]

use std::time::Duration;

use protos::Engine;

const BLOCKED: &str = r#"
loopback: import("std:network/ip_addresses").IpAddress.construct(4, 0x7f000001)
listener: network.listenTcp(4, loopback, null).value()
client: network.connectTcp(import("std:network/ip_endpoints").IpEndpoint.construct(loopback, listener.localPort())).value()
server: listener.accept().value()
client.write(Encoding.UTF8.encode(import("std:text/string").repeat("x", 12000000)))
client.read(1)
listener.accept()
process.stdin().read(1)
file: filesystem.open(Path.relative().child("open"), create: true).value()
"#;

fn threads_and_descriptors() -> [usize; 2] {
    ["/proc/self/task", "/proc/self/fd"].map(|folder| std::fs::read_dir(folder).unwrap().count())
}

#[test]
fn an_engine_starts_nothing_unasked_and_leaves_nothing_behind() {
    let folder = tempfile::tempdir().unwrap();
    let before = threads_and_descriptors();
    let mut idle = Engine::builder().allow_network().stdin(std::io::empty()).stdout(std::io::sink()).build().unwrap();
    idle.eval("print(process.stdin())").unwrap();
    assert_eq!(threads_and_descriptors(), before);

    // The reactor belongs to the process, and stays.
    let (silent, _writer) = std::io::pipe().unwrap();
    let silent = smol::Async::new(silent).unwrap();
    let before = threads_and_descriptors();
    for _ in 0..5 {
        let input = smol::Async::new(silent.get_ref().try_clone().unwrap()).unwrap();
        let mut engine =
            Engine::builder().allow_network().allow_filesystem(&folder).async_stdin(input).build().unwrap();
        engine.eval(BLOCKED).unwrap();
    }
    // The pool's threads end by themselves once they have been idle for a while.
    let has_settled = (0..600).any(|_| {
        std::thread::sleep(Duration::from_millis(100));
        threads_and_descriptors() == before
    });
    assert!(has_settled, "{before:?} became {:?}", threads_and_descriptors());
}
