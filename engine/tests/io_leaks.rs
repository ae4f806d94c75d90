//! What a dropped engine leaves behind. It counts for the whole process, so it is alone in its program.
#![cfg(target_os = "linux")]

use std::time::Duration;

use protos::{Engine, Threads};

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

    // Threads are joined by the time that the engine has gone, though the system may take a moment to unlist them.
    let mut busy = Engine::builder().allow_filesystem(&folder).threads(Threads::Pool(2)).build().unwrap();
    busy.eval("(() => while(true) { }).parallel(); filesystem.entries(Path.relative()).value()").unwrap();
    assert_ne!(threads_and_descriptors(), before);
    drop(busy);
    assert_settles_at(before);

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
    assert_settles_at(before);
}

#[track_caller]
fn assert_settles_at(before: [usize; 2]) {
    let has_settled = (0..6000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        threads_and_descriptors() == before
    });
    assert!(has_settled, "{before:?} became {:?}", threads_and_descriptors());
}
