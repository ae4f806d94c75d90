//! A headless app whose assets are in memory, and whose frames last a quarter of a second.

use std::io::{self, Write};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bevy_app::{App, Last, TaskPoolPlugin};
use bevy_asset::io::memory::{Dir, MemoryAssetReader};
use bevy_asset::io::{AssetSourceBuilder, AssetSourceId};
use bevy_asset::{AssetApp, AssetPlugin, AssetServer};
use bevy_ecs::prelude::*;
use bevy_math::Vec3;
use bevy_reflect::prelude::*;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use bevy_transform::components::Transform;
use protos_bevy::protos::Threads;
use protos_bevy::{ProtosPlugin, Script, ScriptApp, ScriptError, ScriptReloaded, ScriptWorld};

#[derive(Component, Reflect, Debug, Default, PartialEq)]
#[reflect(Component, Default)]
pub struct Health {
    pub hp: u32,
    pub max_hp: u32,
}

#[derive(Component, Reflect)]
#[reflect(Component)]
pub struct Velocity(pub Vec3);

#[derive(Component, Reflect)]
#[reflect(Component)]
#[component(storage = "SparseSet")]
pub struct Frozen;

#[derive(Resource, Reflect, Default)]
#[reflect(Resource)]
pub struct Score {
    pub points: u32,
}

#[derive(Message, Reflect, Debug, PartialEq)]
pub struct Alarm {
    pub level: u8,
}

#[derive(Event, Reflect)]
pub struct Sunrise;

#[derive(EntityEvent, Reflect)]
pub struct Hit {
    pub entity: Entity,
    pub damage: u32,
}

/// Put before the scripts of `Game::run` and `Game::eval`.
const NAMES: &str = r#"
    World: import("bevy:world"); Time: import("std:time"); Vector: import("math:vector"); vec3: Vector.vec3
    Transform: World.type("Transform"); Health: World.type("Health"); Velocity: World.type("Velocity")
    Frozen: World.type("Frozen"); Score: World.type("Score"); Alarm: World.type("Alarm"); Hit: World.type("Hit")
    Script: World.type("Script"); Name: World.type("Name"); ChildOf: World.type("ChildOf")
"#;

pub struct Game {
    pub app: App,
    files: Dir,
    output: Output,
}

#[derive(Resource, Default)]
struct Heard {
    errors: Vec<ScriptError>,
    /// Whether each was applied.
    reloads: Vec<bool>,
}

#[derive(Clone, Default)]
struct Output(Arc<Mutex<Vec<u8>>>);

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Game {
    pub fn new() -> Game {
        Game::with(None, ProtosPlugin::default())
    }

    /// With a folder, that is watched and holds the assets. `extra://` is always in memory.
    pub fn with(folder: Option<&Path>, plugin: ProtosPlugin) -> Game {
        let (mut app, files, output) = (App::new(), Dir::default(), Output::default());
        let in_memory = || {
            let root = files.clone();
            AssetSourceBuilder::new(move || Box::new(MemoryAssetReader { root: root.clone() }))
        };
        let mut assets = AssetPlugin { watch_for_changes_override: Some(folder.is_some()), ..AssetPlugin::default() };
        match folder {
            Some(folder) => assets.file_path = folder.to_str().unwrap().into(),
            None => _ = app.register_asset_source(AssetSourceId::Default, in_memory()),
        }
        let writer = output.clone();
        let plugin = plugin.with_options(move |options| {
            options
                .output(writer.clone())
                .threads(Threads::Inline)
                .max_memory(64 << 20)
                .max_call_depth(500)
                .fuel(20_000_000)
        });
        app.register_asset_source("extra", in_memory())
            .add_plugins((TaskPoolPlugin::default(), TimePlugin, assets, plugin))
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(250)))
            .register_type::<(Health, Velocity, Frozen, Score)>()
            .init_resource::<Score>()
            .init_resource::<Heard>()
            .add_script_message::<Alarm>()
            .add_script_event::<Sunrise>()
            .add_script_entity_event::<Hit>()
            .add_systems(Last, listen)
            .update();
        Game { app, files, output }
    }

    pub fn world(&mut self) -> &mut World {
        self.app.world_mut()
    }

    pub fn write(&self, path: &str, text: impl AsRef<[u8]>) {
        self.files.insert_asset(Path::new(path), text.as_ref().to_vec());
    }

    /// As [`Game::write`], after the usual names.
    pub fn define(&self, path: &str, text: &str) {
        self.write(path, format!("{NAMES}{text}"));
    }

    pub fn script(&self, path: &'static str) -> Script {
        Script(self.app.world().resource::<AssetServer>().load(path))
    }

    /// Spawns an entity, and runs up to the end of the frame in which its script starts or fails.
    pub fn start(&mut self, path: &'static str) -> Entity {
        let components = (self.script(path), Transform::default(), Health { hp: 10, max_hp: 10 });
        let entity = self.world().spawn(components).id();
        self.until(|game| {
            let world = game.world();
            let is_gone = world.get::<Script>(entity).is_none();
            is_gone || world.script_of(entity).is_some() || !world.resource::<Heard>().errors.is_empty()
        });
        entity
    }

    /// Defines and starts `main.protos`.
    pub fn run(&mut self, text: &str) -> Entity {
        self.define("main.protos", text);
        self.start("main.protos")
    }

    /// Saves a file, and runs up to the frame that has its report. Answers whether the edit was applied.
    pub fn edit(&mut self, path: &'static str, text: &str) -> bool {
        self.define(path, text);
        self.app.world().resource::<AssetServer>().reload(path);
        self.next_reload()
    }

    pub fn next_reload(&mut self) -> bool {
        self.until(|game| !game.world().resource::<Heard>().reloads.is_empty());
        self.world().resource_mut::<Heard>().reloads.drain(..).all(|is_applied| is_applied)
    }

    pub fn frames(&mut self, count: usize) {
        (0..count).for_each(|_| self.app.update());
    }

    /// Assets are read on other threads, so they take any number of frames.
    pub fn until(&mut self, is_done: impl Fn(&mut Game) -> bool) {
        let began = Instant::now();
        while !is_done(self) {
            assert!(began.elapsed() < Duration::from_secs(60), "it never happened: {:?}", self.errors());
            std::thread::sleep(Duration::from_millis(1));
            self.app.update();
        }
    }

    /// What `print` would show of the last value, or else the error's message.
    pub fn eval(&mut self, text: &str) -> String {
        let text = format!("{NAMES}import(\"std:text/string\").of((() => {{ {text} }})())");
        self.world().with_engine(|engine| engine.eval_as(text)).unwrap_or_else(|error| error.message().into())
    }

    /// Each script must fail with a message that has its text.
    #[track_caller]
    pub fn refuses(&mut self, cases: &[(&str, &str)]) {
        for (script, expected) in cases {
            let message = self.eval(script);
            assert!(message.contains(expected), "{script}\n  gave: {message}\n  not: {expected}");
        }
    }

    /// The lines since the last call. There must have been no errors.
    #[track_caller]
    pub fn printed(&mut self) -> Vec<String> {
        let errors = self.errors();
        assert!(errors.is_empty(), "{}", errors[0].error);
        let bytes = std::mem::take(&mut *self.output.0.lock().unwrap());
        String::from_utf8(bytes).unwrap().lines().map(String::from).collect()
    }

    /// Those since the last call.
    pub fn errors(&mut self) -> Vec<ScriptError> {
        std::mem::take(&mut self.world().resource_mut::<Heard>().errors)
    }

    #[track_caller]
    pub fn only_error(&mut self) -> ScriptError {
        let [error] = self.errors().try_into().expect("there is one error");
        error
    }
}

fn listen(
    mut errors: MessageReader<ScriptError>,
    mut reloads: MessageReader<ScriptReloaded>,
    mut heard: ResMut<Heard>,
) {
    heard.errors.extend(errors.read().cloned());
    heard.reloads.extend(reloads.read().map(|reload| reload.0.is_applied()));
}
