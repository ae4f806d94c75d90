//! Protos through the public host API alone: with its default settings, or on its interpreter after `--no-jit`.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};

use anyhow::Result;
use bench_harness::{Entities, Kind, Language, Subject};
use bench_protos::Natives;
use protos::{Engine, Function, Object};
use protos_std_math::StdMath;

fn main() -> Result<()> {
    if std::env::args().any(|argument| argument == "--no-jit") {
        bench_harness::serve::<ProtosSubject<false>>()
    } else {
        bench_harness::serve::<ProtosSubject<true>>()
    }
}

struct ProtosSubject<const JIT: bool>(Engine);

impl<const JIT: bool> Subject for ProtosSubject<JIT> {
    type Function = Function;

    const LANGUAGE: Language = Language::Protos;

    fn new() -> Result<Self> {
        let mut engine = Engine::builder().jit(JIT).build()?;
        engine.register_provider::<StdMath>()?;
        Ok(Self(engine))
    }

    fn register_native_add(&mut self) -> Result<()> {
        self.0.register_provider::<Natives>()?;
        Ok(())
    }

    fn register_crossings(&mut self, kind: Kind) -> Result<()> {
        let Kind::Loaded(_) = kind else { return self.register_native_add() };
        let library = std::env::current_exe()?.with_file_name(format!("{DLL_PREFIX}bench_protos{DLL_SUFFIX}"));
        // SAFETY: it is this package's own library.
        Ok(unsafe { self.0.load_provider_library(library) }?)
    }

    fn spawn_entities(&mut self, source: &str, count: i64) -> Result<Box<dyn Entities + '_>> {
        let spawn = self.load_function(source, "spawn")?;
        let (update, distance) = (self.0.bindings().get("update")?, self.0.bindings().get("distance")?);
        let entities = (0..count).map(|n| self.0.call(&spawn, (n,))).collect::<protos::Result<_>>()?;
        Ok(Box::new(Objects { engine: &mut self.0, entities, update, distance }))
    }

    fn eval(&mut self, source: &str) -> Result<i64> {
        Ok(self.0.eval_as(source)?)
    }

    fn load_function(&mut self, source: &str, name: &str) -> Result<Function> {
        self.0.eval(source)?;
        Ok(self.0.bindings().get(name)?)
    }

    fn call_add(&mut self, add: &Function, a: i64, b: i64) -> Result<i64> {
        Ok(self.0.call(add, (a, b))?)
    }

    fn call_frame(&mut self, frame: &Function) -> Result<i64> {
        Ok(self.0.call(frame, ())?)
    }

    fn wake_tasks(&mut self, frame: &Function) -> Result<i64> {
        self.0.tick(0.016)?;
        self.call_frame(frame)
    }

    fn reported_bytes(&self) -> usize {
        self.0.memory_used()
    }
}

struct Objects<'e> {
    engine: &'e mut Engine,
    entities: Vec<Object>,
    update: Function,
    distance: Function,
}

impl Entities for Objects<'_> {
    fn update_each(&mut self, dt: f64) -> Result<()> {
        Ok(self.entities.iter().try_for_each(|entity| self.engine.call(&self.update, (entity, dt)))?)
    }

    fn checksum(&mut self) -> Result<i64> {
        self.entities.iter().map(|entity| Ok(self.engine.call::<i64>(&self.distance, (entity,))?)).sum()
    }
}
