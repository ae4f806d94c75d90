//! `--timeout`: one deadline for the whole run, however many engines that takes.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, Once, PoisonError};
use std::time::Duration;
use std::{process, thread};

use protos::{Engine, Interrupter};

use crate::status::{Status, complain};

/// An interrupt is lost on an engine that has not begun its entry, so it is repeated this often.
const BETWEEN_INTERRUPTS: Duration = Duration::from_millis(10);
/// After this many the command just exits: it may be blocked on a full pipe, or waiting for an edit.
const MOST_INTERRUPTS: usize = 40;

static ENGINES: Mutex<Vec<Interrupter>> = Mutex::new(Vec::new());
static HAS_PASSED: AtomicBool = AtomicBool::new(false);

/// The time runs from the first call.
pub fn watch(engine: &Engine, timeout: Duration) {
    static START: Once = Once::new();
    ENGINES.lock().unwrap_or_else(PoisonError::into_inner).push(engine.interrupter());
    START.call_once(|| _ = thread::spawn(move || enforce(timeout)));
}

pub fn has_passed() -> bool {
    HAS_PASSED.load(Ordering::SeqCst)
}

fn enforce(timeout: Duration) {
    thread::sleep(timeout);
    // Standard error may block too.
    thread::spawn(move || {
        complain(format_args!("protos: the program has run past the time limit of {timeout:?} (`--timeout`)"));
        HAS_PASSED.store(true, Ordering::SeqCst);
    });
    for _ in 0..MOST_INTERRUPTS {
        thread::sleep(BETWEEN_INTERRUPTS);
        if has_passed() {
            ENGINES.lock().unwrap_or_else(PoisonError::into_inner).iter().for_each(Interrupter::interrupt);
        }
    }
    process::exit(Status::Failed as i32);
}
