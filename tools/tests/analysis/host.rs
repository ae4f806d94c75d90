//! A small game's modules, and a folder of its scripts.

use std::fs;
use std::path::PathBuf;

use protos::syntax::Source;
use protos::{Engine, HostType, Module, Vec2, protos_methods, protos_module};
use protos_tools::{Api, Checker, Report};
use tempfile::TempDir;

#[derive(Default)]
struct Game;

/// Bodies and walls.
#[protos_module("game:world", types(Mover))]
impl Game {
    /// The side of a tile.
    const TILE: f64 = 16.0;

    /// Makes an enemy | or a friend.
    ///
    /// It starts at rest.
    fn spawn_enemy(hp: u32, name: Option<String>) -> Mover {
        Mover { x: f64::from(hp), name: name.unwrap_or_default() }
    }

    fn bodies() -> Vec<Mover> {
        Vec::new()
    }

    async fn load(name: String) -> String {
        name
    }
}

/// Something that moves.
#[derive(HostType)]
#[protos(name = "Body")]
struct Mover {
    /// Where it is.
    #[protos(get, set)]
    x: f64,
    #[protos(get)]
    name: String,
}

#[protos_methods]
impl Mover {
    /// How fast it goes.
    fn velocity(&self) -> Vec2 {
        Vec2::ZERO
    }
}

pub fn api() -> Api {
    let mut engine = Engine::new();
    engine.register_provider::<Game>().unwrap();
    engine.register_module(Module::new("mod:tools").function("twice", |n: i64| 2 * n)).unwrap();
    Api::of(&engine).with_name("me", "Body", "The body that runs the script.")
}

pub struct Project(TempDir);

impl Project {
    /// Its path needs escaping in a URI.
    pub fn new(files: &[(&str, &str)]) -> Project {
        let project = Project(TempDir::with_prefix("my gäme #").unwrap());
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn check(&self, name: &str) -> std::io::Result<Report> {
        let source = Source::new(name, fs::read_to_string(self.path(name))?);
        Checker::new(Api::default()).check(source, Some(&self.path(name)))
    }
}
