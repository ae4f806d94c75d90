//! Running scripts that check themselves, and streams that a test controls.

use std::io::{self, Write};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};

use protos::{Builder, Engine};

use crate::support::with_each_builder;

/// What every script may use. `fails` takes a Future, so whatever is signalled at once escapes it.
const HELPERS: &str = r#"
same: (found, expected) => { if(found != expected) { fail() } }
bytes: (text) => Encoding.UTF8.encode(text)
text: (future) => Encoding.UTF8.decode(future.value())
path: (...names) => { made: Path.relative(); names.each((name) => { made = made.child(name) }); made }
caught: (body) => Error.handle(() => { body(); null }, (error) => error)
signals: (kind, body) => same(caught(body).parent(), kind)
fails: (kind, future) => signals(kind, () => future.value())
"#;

#[track_caller]
pub fn run(builder: Builder, script: &str) -> Engine {
    let mut engine = builder.build().unwrap();
    if let Err(error) = engine.eval(format!("{HELPERS}{script}")) {
        panic!("{error}");
    }
    engine
}

/// Runs `script` plainly and under each kind of collector stress.
pub fn check(grant: impl Fn(Builder) -> Builder, script: &str) {
    with_each_builder(|builder| {
        run(grant(builder), script);
        Ok(())
    });
}

/// A writer whose clones share what it took.
#[derive(Clone, Default)]
pub struct Recorder(Arc<Mutex<Vec<u8>>>);

impl Recorder {
    pub fn text(&self) -> String {
        String::from_utf8(self.0.lock().unwrap().clone()).unwrap()
    }
}

impl Write for Recorder {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Holds a worker thread in a call until the script lets it go.
pub struct Gate {
    entered: Sender<()>,
    opened: Receiver<()>,
}

/// The writer for `print`. Printing `"wait"` returns once a thread is at the gate, and `"open"` lets all through.
pub struct Keeper {
    entered: Receiver<()>,
    closed: Option<Sender<()>>,
}

pub fn gate() -> (Gate, Keeper) {
    let (entered, closed) = (mpsc::channel(), mpsc::channel());
    (Gate { entered: entered.0, opened: closed.1 }, Keeper { entered: entered.1, closed: Some(closed.0) })
}

impl Gate {
    pub fn pass(&self) {
        _ = self.entered.send(());
        _ = self.opened.recv();
    }
}

impl Write for Keeper {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        match line {
            b"wait\n" => self.entered.recv().unwrap(),
            _ => self.closed = None,
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
