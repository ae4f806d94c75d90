//! Sessions, host values and futures whose drops can be counted from a script.

use std::sync::Mutex;
use std::time::Duration;

use protos::{Function, HostType, Value, protos_methods, protos_module};

use crate::{Kit, crash};

/// For each counter, how many of its witnesses have been dropped.
static DROPS: Mutex<Vec<u32>> = Mutex::new(Vec::new());

/// Adds one to its counter as it is dropped.
pub struct Witness(usize);

impl Drop for Witness {
    fn drop(&mut self) {
        DROPS.lock().unwrap()[self.0] += 1;
    }
}

impl protos::FromScript<'_> for Witness {
    fn from_script(mut counter: protos::Incoming<'_, '_>) -> Result<Witness, protos::ConversionError> {
        counter.read().map(Witness)
    }
}

#[derive(HostType)]
struct Node {
    #[protos(get, set, trace)]
    on_hit: Option<Function>,
    #[protos(get, set)]
    links: Vec<(String, Value)>,
    _witness: Witness,
}

#[protos_methods]
impl Node {
    fn new(counter: Witness) -> Node {
        Node { on_hit: None, links: Vec::new(), _witness: counter }
    }
}

/// What an `async fn` holds while it waits.
#[derive(HostType, Clone, Copy)]
#[protos(sendable)]
struct Lock(&'static smol::lock::Mutex<()>);

/// Leaves its handle behind as it is dropped.
#[derive(HostType)]
struct Testator(Value, usize);

static BEQUESTS: Mutex<Vec<(usize, Value)>> = Mutex::new(Vec::new());

impl Drop for Testator {
    fn drop(&mut self) {
        BEQUESTS.lock().unwrap().push((self.1, self.0.clone()));
        crash("in a drop")
    }
}

#[protos_module("kit:all", types(Node))]
impl Kit {
    fn counter() -> usize {
        let mut drops = DROPS.lock().unwrap();
        drops.push(0);
        drops.len() - 1
    }

    fn drops(counter: usize) -> u32 {
        DROPS.lock().unwrap()[counter]
    }

    fn watch_session(&mut self, counter: Witness) {
        self.witness = Some(counter);
    }

    fn testator(value: Value, key: usize) -> Testator {
        Testator(value, key)
    }

    fn bequest(key: usize) -> Option<Value> {
        BEQUESTS.lock().unwrap().iter().find(|bequest| bequest.0 == key).map(|bequest| bequest.1.clone())
    }

    async fn never(counter: Witness) {
        std::future::pending::<()>().await;
        drop(counter);
    }

    fn lock() -> Lock {
        // Listed, so that a leak checker does not report them.
        static ALL: Mutex<Vec<Lock>> = Mutex::new(Vec::new());
        let lock = Lock(Box::leak(Box::default()));
        ALL.lock().unwrap().push(lock);
        lock
    }

    fn is_locked(lock: &Lock) -> bool {
        lock.0.try_lock().is_none()
    }

    async fn hold(lock: Lock, is_forever: bool) {
        let _guard = lock.0.lock().await;
        if is_forever {
            std::future::pending::<()>().await;
        }
    }

    async fn later(value: Option<Value>, #[protos(default)] is_fatal: bool) -> Result<Value, &'static str> {
        smol::Timer::after(Duration::from_millis(1)).await;
        if is_fatal { crash("too late") } else { value.ok_or("nothing") }
    }

    #[protos(blocking)]
    fn slowly(n: u8) -> u8 {
        std::thread::sleep(Duration::from_millis(1));
        n.checked_add(1).unwrap_or_else(|| crash("overflow"))
    }
}
