//! Engines with small limits and no grants, and a record of all that they say.

use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use protos::{Builder, Engine, Error, Function, OnError, Stress, Threads};
use protos_std_math::StdMath;

pub const FUEL: u64 = 30_000;
const MOST_BYTES_SAID: usize = 64 << 10;
const FRAMES: usize = 4;

/// What scripts printed, and the reports of their failures.
#[derive(Clone, Default)]
pub struct Transcript(Arc<Mutex<Vec<u8>>>);

impl Transcript {
    pub fn note<T>(&self, outcome: Result<T, Error>) -> Option<T> {
        outcome.inspect_err(|error| _ = writeln!(self.0.lock().unwrap(), "{:?}: {error}", error.kind())).ok()
    }

    pub fn text(&self) -> String {
        String::from_utf8(self.0.lock().unwrap().clone()).expect("scripts print only text")
    }
}

impl Write for Transcript {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut said = self.0.lock().unwrap();
        if said.len() > MOST_BYTES_SAID { Err(io::ErrorKind::BrokenPipe.into()) } else { said.write(bytes) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// An interpreter that stops by itself. `choice` picks how its collector is pressed.
pub fn interpreter(choice: usize) -> Builder {
    let builder = Engine::builder().jit(false);
    match choice % 3 {
        0 => builder.fuel(FUEL),
        1 => builder.fuel(FUEL / 3).collector_stress(Stress::Incremental),
        _ => builder.fuel(FUEL / 30).collector_stress(Stress::Full),
    }
}

pub fn build(builder: Builder) -> (Engine, Transcript) {
    let transcript = Transcript::default();
    let reports = transcript.clone();
    let builder = builder.on_error(OnError::Continue).threads(Threads::Inline).max_domains(20);
    let builder = builder.max_memory(1 << 20).max_call_depth(150).output(transcript.clone());
    let mut engine = builder.on_task_error(move |error| _ = reports.note::<()>(Err(error))).build().unwrap();
    engine.register_provider::<StdMath>().unwrap();
    (engine, transcript)
}

/// Runs `text` and then a few frames. In a task its names are registers rather than slots, and it may wait.
pub fn run(builder: Builder, text: &str, is_task: bool) -> String {
    let (mut engine, transcript) = build(builder);
    if is_task {
        let body = engine.eval_as::<Function>(format!("() => {{\n{text}\n}}"));
        transcript.note(body.and_then(|body| engine.spawn(body, ())));
    } else {
        transcript.note(engine.eval(text));
    }
    for _ in 0..FRAMES {
        transcript.note(engine.tick(0.5));
    }
    drop(engine);
    transcript.text()
}
