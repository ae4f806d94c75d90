//! Rhai, on its default evaluator.

use anyhow::{Error, Result, anyhow};
use bench_harness::{Language, Subject};
use rhai::{AST, CallFnOptions, Engine, EvalAltResult, FuncArgs, Scope};

fn main() -> Result<()> {
    bench_harness::serve::<RhaiSubject>()
}

struct RhaiSubject {
    engine: Engine,
    /// The top-level variables, which a function called by the host can reach.
    scope: Scope<'static>,
}

struct RhaiFunction {
    program: AST,
    name: String,
}

impl RhaiSubject {
    fn call(&mut self, function: &RhaiFunction, arguments: impl FuncArgs) -> Result<i64> {
        // By default every call would run the top level again.
        let options = CallFnOptions::new().eval_ast(false);
        let RhaiFunction { program, name } = function;
        self.engine
            .call_fn_with_options(options, &mut self.scope, program, name, arguments)
            .map_err(|error| describe(&error))
    }
}

impl Subject for RhaiSubject {
    type Function = RhaiFunction;

    const LANGUAGE: Language = Language::Rhai;

    fn new() -> Result<Self> {
        Ok(Self { engine: Engine::new(), scope: Scope::new() })
    }

    fn register_native_add(&mut self) -> Result<()> {
        self.engine.register_fn("add", |a: i64, b: i64| a + b);
        Ok(())
    }

    fn eval(&mut self, source: &str) -> Result<i64> {
        self.engine.eval(source).map_err(|error| describe(&error))
    }

    fn load_function(&mut self, source: &str, name: &str) -> Result<RhaiFunction> {
        let program = self.engine.compile(source)?;
        self.engine.run_ast_with_scope(&mut self.scope, &program).map_err(|error| describe(&error))?;
        Ok(RhaiFunction { program, name: name.to_owned() })
    }

    fn call_add(&mut self, add: &RhaiFunction, a: i64, b: i64) -> Result<i64> {
        self.call(add, (a, b))
    }

    fn call_frame(&mut self, frame: &RhaiFunction) -> Result<i64> {
        self.call(frame, ())
    }
}

/// Rhai's errors are not `Send`, so only their text goes on.
fn describe(error: &EvalAltResult) -> Error {
    anyhow!("{error}")
}
