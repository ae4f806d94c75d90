//! Lua 5.4, LuaJIT, Luau or Luau with native code, as the build's one feature chooses.

mod crossings;

use anyhow::Result;
use bench_harness::{Entities, Goal, Kind, Language, Subject};
use mlua::state::{GcIncParams, GcMode};
use mlua::{Function, Lua};

fn main() -> Result<()> {
    bench_harness::serve::<LuaSubject>()
}

struct LuaSubject(Lua);

/// Of the settings tried, these gave the shortest worst frame. Each Lua has its own unit.
const GENTLE_STEP_MULTIPLIER: i32 = cfg_select! {
    feature = "lua54" => 1,
    feature = "luajit" => 120,
    feature = "luau" => 130,
};

impl Subject for LuaSubject {
    type Function = Function;

    const LANGUAGE: Language = if cfg!(feature = "luau") { Language::Luau } else { Language::Lua };

    fn new() -> Result<Self> {
        let lua = Lua::new();
        #[cfg(feature = "luau")]
        {
            // Native code is specialised on type information, which the interpreter has no use for.
            let type_info = u8::from(cfg!(feature = "luau-native"));
            lua.set_compiler(mlua::chunk::Compiler::new().set_optimization_level(2).set_type_info_level(type_info));
            // Luau takes its fast paths for built-ins and imports only in a sandbox.
            lua.sandbox(true)?;
        }
        Ok(Self(lua))
    }

    fn tune_collector(&mut self, goal: Goal) {
        let mode = match goal {
            #[cfg(feature = "lua54")]
            Goal::Throughput => GcMode::Generational(Default::default()),
            #[cfg(not(feature = "lua54"))]
            Goal::Throughput => GcMode::Incremental(GcIncParams::default()),
            Goal::ShortPauses => GcMode::Incremental(GcIncParams::default().step_multiplier(GENTLE_STEP_MULTIPLIER)),
        };
        self.0.gc_set_mode(mode);
    }

    fn register_native_add(&mut self) -> Result<()> {
        let add = self.0.create_function(|_, (a, b): (i64, i64)| Ok(a + b))?;
        Ok(self.0.globals().set("add", add)?)
    }

    fn register_crossings(&mut self, _: Kind) -> Result<()> {
        Ok(crossings::register(&self.0)?)
    }

    fn spawn_entities(&mut self, source: &str, count: i64) -> Result<Box<dyn Entities + '_>> {
        Ok(Box::new(crossings::Tables::spawn(&self.0, source, count)?))
    }

    fn eval(&mut self, source: &str) -> Result<i64> {
        // `Chunk::eval` would first try to compile the text as an expression.
        Ok(self.0.load(source).call(())?)
    }

    fn load_function(&mut self, source: &str, name: &str) -> Result<Function> {
        self.0.load(source).exec()?;
        Ok(self.0.globals().get(name)?)
    }

    fn call_add(&mut self, add: &Function, a: i64, b: i64) -> Result<i64> {
        Ok(add.call((a, b))?)
    }

    fn call_frame(&mut self, frame: &Function) -> Result<i64> {
        Ok(frame.call(())?)
    }

    fn reported_bytes(&self) -> usize {
        self.0.used_memory()
    }
}
