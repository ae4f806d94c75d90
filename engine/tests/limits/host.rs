//! An engine that can run the lists of scripts, and that keeps its reports.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use protos::{Builder, Engine, ErrorKind, Function, JitStress, OnError, Result, Threads, Value};
use protos_std_math::StdMath;

pub struct Host {
    pub engine: Engine,
    reports: Arc<Mutex<Vec<String>>>,
}

impl Host {
    /// Actors are inline, and the engine survives errors.
    pub fn builder() -> Builder {
        let builder = Engine::builder().threads(Threads::Inline).on_error(OnError::Continue);
        builder.app_module("app:helper", include_str!("helper.protos"))
    }

    pub fn new(builder: Builder) -> Host {
        let reports = Arc::<Mutex<Vec<String>>>::default();
        let shared = reports.clone();
        let report = move |error: protos::Error| shared.lock().unwrap().push(error.message().into());
        let mut engine = builder.on_task_error(report).build().unwrap();
        engine.register_provider::<StdMath>().unwrap();
        Host { engine, reports }
    }

    pub fn eval(&mut self, script: &str) -> Result<Value> {
        let spawn = r#"spawn: () => Actor.spawn("app:helper", "start")"#;
        self.engine.eval(format!("{}{spawn}\n{script}", include_str!("prelude.protos")))
    }

    pub fn function(&mut self, name: &str) -> Function {
        self.engine.bindings().get(name).unwrap()
    }

    pub fn number(&mut self, name: &str) -> i64 {
        self.engine.bindings().get(name).unwrap()
    }

    pub fn reports(&self) -> Vec<String> {
        self.reports.lock().unwrap().clone()
    }
}

pub const TIERS: [fn(Builder) -> Builder; 2] =
    [|builder| builder.jit(false), |builder| builder.jit_stress(JitStress::Eager)];

/// The lines of one of the lists beside this file.
pub fn scripts(list: &str) -> Vec<String> {
    let text = std::fs::read_to_string(format!("{}/tests/limits/{list}.protos", env!("CARGO_MANIFEST_DIR"))).unwrap();
    text.lines().filter(|line| !line.starts_with("//")).map(String::from).collect()
}

/// Reports every line that fails.
#[track_caller]
pub fn check_each(list: &str, mut check: impl FnMut(&str) -> Result<(), String>) {
    let failure = |script: String| {
        let started = Instant::now();
        let outcome = check(&script);
        println!("{:8.0?} {script}", started.elapsed());
        outcome.err().map(|why| format!("{script}\n    {why}"))
    };
    let failures: Vec<String> = scripts(list).into_iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

pub fn passes<T>(outcome: Result<T>, limit: &str) -> Result<(), String> {
    let error = outcome.err().ok_or("it completed")?;
    let is_named = error.kind() == ErrorKind::Limit && error.message().contains(limit);
    if is_named { Ok(()) } else { Err(error.message().into()) }
}

#[track_caller]
pub fn assert_passes<T>(outcome: Result<T>, limit: &str, script: &str) {
    assert_eq!(passes(outcome, limit), Ok(()), "{script}");
}
