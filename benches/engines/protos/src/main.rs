//! Protos on its interpreter, through the public host API alone.

use anyhow::Result;
use bench_harness::{Language, Subject};
use protos::{Engine, Function, protos_module};
use protos_std_math::StdMath;

fn main() -> Result<()> {
    bench_harness::serve::<ProtosSubject>()
}

struct ProtosSubject(Engine);

#[derive(Default)]
struct Natives;

#[protos_module("bench:natives")]
impl Natives {
    fn add(a: i64, b: i64) -> i64 {
        a + b
    }
}

impl Subject for ProtosSubject {
    type Function = Function;

    const LANGUAGE: Language = Language::Protos;

    fn new() -> Result<Self> {
        let mut engine = Engine::builder().jit(false).build()?;
        engine.register_provider::<StdMath>()?;
        Ok(Self(engine))
    }

    fn register_native_add(&mut self) -> Result<()> {
        self.0.register_provider::<Natives>()?;
        Ok(())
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
