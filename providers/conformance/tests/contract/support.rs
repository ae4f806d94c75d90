//! Engines with the providers, and tables of scripts for them.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};

use protos::{Builder, Engine, JitStress, OnError, Result, Stress, Threads};
use protos_conformance::{Broken, Kit, example};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way {
    Linked,
    Loaded,
}

pub const WAYS: [Way; 2] = [Way::Linked, Way::Loaded];

/// An Actor that answers what it is sent, and runs the provider's functions.
const WORKER: &str = r#"
K: import("kit:all")
start: () => {
    worker: { echo: (value) => value; bump: () => K.bump(); watch: (counter) => K.watchSession(counter) }
    worker.hold: (lock) => { this.held: K.hold(lock, true); K.later(1).value() }
    worker.ring: (counter) => { node: K.Node(counter); node.onHit = () => node; this.node: node; null }
    worker.rival: (team) => K.rival(team)
    worker.spawnEnemy: () => Error.handle(() => import("game:world").spawnEnemy(1), (error) => "refused")
    worker
}"#;

pub fn builder() -> Builder {
    Engine::builder().on_error(OnError::Continue).threads(Threads::Inline).app_module("app:worker", WORKER)
}

/// Plain, with the collector running at every chance, and compiled at once.
pub fn builders() -> [Builder; 4] {
    let [full, incremental] = [Stress::Full, Stress::Incremental].map(|stress| builder().collector_stress(stress));
    [builder(), full, incremental, builder().jit_stress(JitStress::Eager)]
}

pub fn library() -> PathBuf {
    std::env::current_exe().unwrap().with_file_name(format!("{DLL_PREFIX}protos_conformance{DLL_SUFFIX}"))
}

pub fn load(engine: &mut Engine, path: impl AsRef<Path>) -> Result<()> {
    // SAFETY: the tests load only libraries that this package builds.
    unsafe { engine.load_provider_library(path) }
}

impl Way {
    pub fn engine(self, builder: Builder) -> Engine {
        let mut engine = builder.build().unwrap();
        if self == Way::Loaded {
            load(&mut engine, library()).unwrap();
        } else {
            engine.register_provider::<Kit>().unwrap();
            engine.register_provider::<Broken>().unwrap();
            example::register(&mut engine).unwrap();
        }
        engine
    }

    pub fn engines(self) -> [Engine; 4] {
        builders().map(|builder| self.engine(builder))
    }
}

pub fn engines() -> impl Iterator<Item = Engine> {
    WAYS.into_iter().flat_map(Way::engines)
}

/// What `print` would write for the script's last value, or its error. In it, `K` is the module `kit:all`.
pub fn shown(engine: &mut Engine, script: &str) -> String {
    let names =
        r#"K: import("kit:all"); List: import("std:collections/list"); caught: (f) => Error.handle(f, (e) => e)"#;
    let text = format!("{names}\nresult: (() => {{ {script} }})()\nimport(\"std:text/string\").of(result)");
    engine.eval_as(text).unwrap_or_else(|error| {
        format!("{}: {}", error.prototype().map_or_else(|| format!("{:?}", error.kind()), Into::into), error.message())
    })
}

/// Runs each script in turn. An expectation that ends in `...` is only a beginning.
#[track_caller]
pub fn check_on(engine: &mut Engine, table: &[(&str, &str)]) {
    let failures = table.iter().filter_map(|&(script, expected)| {
        let found = shown(engine, script);
        let is_right = found == expected || expected.strip_suffix("...").is_some_and(|start| found.starts_with(start));
        (!is_right).then(|| format!("{script}\n  expected {expected}\n     found {found}\n"))
    });
    let failures: String = failures.collect();
    assert!(failures.is_empty(), "\n{failures}");
}

/// As [`check_on`], in every kind of engine.
#[track_caller]
pub fn check(table: &[(&str, &str)]) {
    for way in WAYS {
        for (mut engine, stress) in way.engines().into_iter().zip(["no", "full", "incremental", "compiler"]) {
            println!("{way:?}, under {stress} stress");
            check_on(&mut engine, table);
        }
    }
}

pub fn collect(engine: &mut Engine) {
    engine.eval("null").unwrap();
    assert!(engine.collect_for(std::time::Duration::from_secs(60)));
}
