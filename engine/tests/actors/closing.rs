//! Ending a Process whose Actors and jobs are busy or waiting.

use std::cell::RefCell;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, mpsc};

use protos::{Engine, Result, Threads, protos_module};

use super::Reports;

/// Every session holds a clone, and so does every thread that has used one, until it exits.
#[derive(Clone, Default)]
struct Probe(Arc<Counts>);

#[derive(Default)]
struct Counts {
    touches: AtomicUsize,
    cleanups: AtomicUsize,
}

impl Probe {
    #[track_caller]
    fn assert_ended(&self, holders: usize) {
        assert_eq!((Arc::strong_count(&self.0), self.0.cleanups.load(SeqCst)), (holders, 0));
    }
}

thread_local!(static HELD: RefCell<Option<Probe>> = const { RefCell::new(None) });

#[protos_module("probe:calls")]
impl Probe {
    fn touch(&self) {
        HELD.set(Some(self.clone()));
        self.0.touches.fetch_add(1, SeqCst);
    }

    fn clean_up(&self) {
        self.0.cleanups.fetch_add(1, SeqCst);
    }
}

const BUSY: &str = r#"
    Probe: import("probe:calls")
    spinning: () => (() => while(true) { Probe.touch() }).ensure(() => Probe.cleanUp())
    waiting: () => {
        Probe.touch()
        behaviour: {
            hang: () => (() => Actor.current().termination().value()).ensure(() => Probe.cleanUp())
            ping: () => null
        }
        behaviour
    }"#;

fn busy_engine(probe: &Probe, reports: &Reports) -> Result<Engine> {
    let mut engine = reports.builder().threads(Threads::Pool(2)).app_module("app:busy", BUSY).build()?;
    let shared = probe.clone();
    engine.register_provider_with(move |_| shared.clone())?;
    engine.eval(
        r#"waiter: Actor.spawn("app:busy", "waiting")
           waiter.send("hang", waiter)
           waiter.request("ping").value()
           for(n, 0, 4) { Actor.spawn("app:busy", "spinning").send("any") }
           (() => (() => while(true) { }).parallel().value()).parallel()
           for(n, 0, 4) { (() => while(true) { }).parallel() }"#,
    )?;
    while probe.0.touches.load(SeqCst) < 100 {
        std::thread::yield_now();
    }
    Ok(engine)
}

#[test]
fn dropping_an_engine_joins_its_threads_and_frees_its_actors() -> Result<()> {
    let (probe, reports) = (Probe::default(), Reports::default());
    drop(busy_engine(&probe, &reports)?);
    probe.assert_ended(1);
    assert_eq!(reports.take().len(), 0);
    Ok(())
}

#[test]
fn a_failure_of_the_root_ends_every_actor() -> Result<()> {
    let probe = Probe::default();
    let mut engine = busy_engine(&probe, &Reports::default())?;
    engine.eval("fail()").unwrap_err();
    // Only the factory is left.
    probe.assert_ended(2);
    Ok(())
}

#[test]
fn dropping_an_engine_frees_its_inline_actors() -> Result<()> {
    let (probe, builder) = (Probe::default(), Reports::default().builder());
    let mut engine = builder.threads(Threads::Inline).app_module("app:busy", BUSY).build()?;
    let shared = probe.clone();
    engine.register_provider_with(move |_| shared.clone())?;
    engine
        .eval(r#"waiter: Actor.spawn("app:busy", "waiting"); waiter.send("hang"); waiter.request("ping").value()"#)?;
    drop(engine);
    HELD.take();
    probe.assert_ended(1);
    Ok(())
}

#[test]
fn dropping_an_engine_releases_the_listener_that_an_actor_waits_on() {
    super::with_each_mode(|builder, _| {
        let server = "start: (acceptor) => ({ serve: () => acceptor.accept().value(); ping: () => null })";
        let mut engine = builder.allow_network().app_module("app:server", server).build()?;
        let port: u16 = engine.eval_as(
            r#"loopback: import("std:network/ip_addresses").IpAddress.construct(4, 0x7f000001)
               listener: network.listenTcp(4, loopback, null).value()
               server: Actor.spawn("app:server", "start", listener.acceptCapability())
               server.send("serve")
               server.request("ping").value()
               listener.localPort()"#,
        )?;
        let bind = || std::net::TcpListener::bind(("127.0.0.1", port));
        bind().unwrap_err();
        drop(engine);
        bind().unwrap();
        Ok(())
    });
}

/// Says that a write has begun, and blocks it until the other end of `released` is dropped.
struct Stuck {
    entered: mpsc::Sender<()>,
    released: mpsc::Receiver<()>,
}

impl std::io::Write for Stuck {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        _ = self.entered.send(());
        _ = self.released.recv();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

#[test]
fn dropping_an_engine_does_not_wait_for_a_print_that_is_stuck() -> Result<()> {
    let (probe, (entered, has_entered), (release, released)) = (Probe::default(), mpsc::channel(), mpsc::channel());
    let printer = r#"Probe: import("probe:calls"); start: () => { print(1); Probe.cleanUp() }"#;
    let builder = Reports::default().builder().threads(Threads::Pool(1)).output(Stuck { entered, released });
    let mut engine = builder.app_module("app:busy", BUSY).app_module("app:printer", printer).build()?;
    let shared = probe.clone();
    engine.register_provider_with(move |_| shared.clone())?;
    engine
        .eval(r#"Actor.spawn("app:busy", "waiting").request("ping").value(); Actor.spawn("app:printer", "start")"#)?;
    has_entered.recv().unwrap();
    let before = Arc::strong_count(&probe.0);
    drop(engine);
    // The other Actor's session has gone.
    probe.assert_ended(before - 1);

    drop(release);
    while Arc::strong_count(&probe.0) > 1 {
        std::thread::yield_now();
    }
    probe.assert_ended(1);
    Ok(())
}
