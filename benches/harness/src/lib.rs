//! The measures, written once for every engine.
//!
//! Each engine is a small binary that implements [`Subject`] and calls [`serve`].
//! The driver starts that binary once for each [`Sample`], so no run inherits
//! another's heap.

mod allocator;
mod crossing;
mod language;
mod measure;
mod sample;
mod timing;

use anyhow::{Context, Result, bail};

pub use crossing::{CROSSINGS, Crossing, Item, Kind};
pub use language::Language;
pub use measure::{Group, Measure};
pub use sample::{Figure, Sample};

#[derive(Clone, Copy)]
pub enum Goal {
    Throughput,
    ShortPauses,
}

/// An engine, as the measures see it. Every script answers an integer checksum.
pub trait Subject: Sized {
    /// A script function, resolved ahead of the calls that are timed.
    type Function;

    const LANGUAGE: Language;

    fn new() -> Result<Self>;

    /// Chooses the collector settings that best serve `goal`.
    fn tune_collector(&mut self, _goal: Goal) {}

    /// Gives scripts a native `add(a, b)`, through the engine's safe binding API.
    fn register_native_add(&mut self) -> Result<()>;

    /// Gives scripts the natives that those of `crossings/` use.
    fn register_crossings(&mut self, _kind: Kind) -> Result<()> {
        bail!("this engine has no natives for the crossings")
    }

    /// Runs the script of `updates`, and keeps what its `spawn(n)` answers for each `n` below `count`.
    fn spawn_entities(&mut self, _source: &str, _count: i64) -> Result<Box<dyn Entities + '_>> {
        bail!("this engine has no entities")
    }

    /// Compiles and runs a whole program.
    fn eval(&mut self, source: &str) -> Result<i64>;

    /// Runs a program and finds the function that it defines as `name`.
    fn load_function(&mut self, source: &str, name: &str) -> Result<Self::Function>;

    fn call_add(&mut self, add: &Self::Function, a: i64, b: i64) -> Result<i64>;

    fn call_frame(&mut self, frame: &Self::Function) -> Result<i64>;

    /// Gives every waiting task one turn. By default, the script's `frame` does that itself.
    fn wake_tasks(&mut self, frame: &Self::Function) -> Result<i64> {
        self.call_frame(frame)
    }

    /// The engine's own count of its bytes, for a heap that may bypass Rust's allocator.
    fn reported_bytes(&self) -> usize {
        0
    }
}

/// Script objects that the host holds handles to.
pub trait Entities {
    /// Calls `update(entity, dt)` on each.
    fn update_each(&mut self, dt: f64) -> Result<()>;

    /// The sum of `distance(entity)`.
    fn checksum(&mut self) -> Result<i64>;
}

/// The `main` of an engine's binary: takes `MEASURE [--quick]` and prints one sample.
pub fn serve<S: Subject>() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let name = arguments.next().context("expected the name of a measure")?;
    let quick = arguments.any(|argument| argument == "--quick");
    println!("{}", timing::take_sample::<S>(&Measure::named(&name)?, quick)?);
    Ok(())
}
