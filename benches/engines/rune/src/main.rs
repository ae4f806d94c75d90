//! Rune. It has no top-level code, so a program's result is that of its `main`.

use std::sync::Arc;

use anyhow::{Result, bail};
use bench_harness::{Language, Subject};
use rune::runtime::RuntimeContext;
use rune::termcolor::Buffer;
use rune::{Context, Diagnostics, Hash, Module, Source, Sources, Value, Vm};

fn main() -> Result<()> {
    bench_harness::serve::<RuneSubject>()
}

struct RuneSubject {
    context: Context,
    runtime: Arc<RuntimeContext>,
    vm: Vm,
}

struct RuneFunction {
    name: Hash,
    /// What `main` answered. Rune has no globals, so the host passes `frame` its state.
    state: Value,
}

impl RuneSubject {
    fn run_main(&mut self, source: &str) -> Result<Value> {
        let mut sources = Sources::new();
        sources.insert(Source::memory(source)?)?;
        let mut diagnostics = Diagnostics::without_warnings();
        let built = rune::prepare(&mut sources).with_context(&self.context).with_diagnostics(&mut diagnostics).build();
        let Ok(unit) = built else {
            let mut text = Buffer::no_color();
            diagnostics.emit(&mut text, &sources)?;
            bail!("{}", String::from_utf8_lossy(text.as_slice()));
        };
        self.vm = Vm::new(self.runtime.clone(), Arc::new(unit));
        Ok(self.vm.call(["main"], ())?)
    }
}

impl Subject for RuneSubject {
    type Function = RuneFunction;

    const LANGUAGE: Language = Language::Rune;

    fn new() -> Result<Self> {
        let context = Context::with_default_modules()?;
        let runtime = Arc::new(context.runtime()?);
        Ok(Self { context, vm: Vm::new(runtime.clone(), Arc::default()), runtime })
    }

    fn register_native_add(&mut self) -> Result<()> {
        let mut module = Module::new();
        module.function("add", |a: i64, b: i64| a + b).build()?;
        self.context.install(module)?;
        self.runtime = Arc::new(self.context.runtime()?);
        Ok(())
    }

    fn eval(&mut self, source: &str) -> Result<i64> {
        Ok(rune::from_value(self.run_main(source)?)?)
    }

    fn load_function(&mut self, source: &str, name: &str) -> Result<RuneFunction> {
        Ok(RuneFunction { name: Hash::type_hash([name]), state: self.run_main(source)? })
    }

    fn call_add(&mut self, add: &RuneFunction, a: i64, b: i64) -> Result<i64> {
        Ok(rune::from_value(self.vm.call(add.name, (a, b))?)?)
    }

    fn call_frame(&mut self, frame: &RuneFunction) -> Result<i64> {
        Ok(rune::from_value(self.vm.call(frame.name, (frame.state.clone(),))?)?)
    }
}
