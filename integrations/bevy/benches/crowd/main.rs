//! 10,000 scripted entities that each move, beside a Rust system. An argument picks the rows whose names have it.

mod harness;

use bevy_app::App;
use bevy_asset::Assets;
use bevy_ecs::prelude::*;
use bevy_math::Vec3;
use bevy_reflect::Reflect;
use harness::{Baselines, populate, time_moving, transforms};
use protos_bevy::{ProtosPlugin, Script, ScriptAsset};

const NAMES: &str = r#"
    World: import("bevy:world"); vec3: import("math:vector").vec3
    Transform: World.type("Transform"); Body: World.type("Body")
"#;
const KEPT: &str = "
    start: () => { this.at: entity.get(Transform) }
    update: (dt) => { at.translation = at.translation + vec3(dt, 0, 0) }";
const FETCHED: &str = "update: (dt) => { at: entity.get(Transform); at.translation = at.translation + vec3(dt, 0, 0) }";
const TASK: &str = r#"
    Time: import("std:time")
    start: () => tasks.start(() => {
        at: entity.get(Transform)
        while(true) { step: vec3(Time.nextFrame().value(), 0, 0); at.translation = at.translation + step }
    })"#;
const QUERY: &str = "
    all: World.query(Transform)
    update: (dt) => all.each((other, at) => { at.translation = at.translation + vec3(dt, 0, 0) })";

/// Unlike `Transform`, it is known to the plugin only by reflection.
#[derive(Component, Reflect, Clone, Default)]
#[reflect(Component)]
struct Body {
    translation: Vec3,
}

fn bodies(world: &mut World) -> Vec<f32> {
    world.query::<&Body>().iter(world).map(|body| body.translation.x).collect()
}

fn scripted(text: &str, has_jit: bool) -> (App, Script) {
    let mut app = harness::app();
    app.add_plugins(ProtosPlugin::default().with_options(move |options| options.jit(has_jit))).register_type::<Body>();
    let asset = ScriptAsset::new("walk.protos", format!("{NAMES}{text}"));
    let script = Script(app.world_mut().resource_mut::<Assets<ScriptAsset>>().add(asset));
    (app, script)
}

fn main() {
    let wanted = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let baselines = Baselines::measure();
    for (name, text, has_jit) in [
        ("`update`, with a kept view", KEPT, true),
        ("The same, with the JIT off", KEPT, false),
        ("The same, on another component", &KEPT.replace("Transform", "Body"), true),
        ("`update`, with `get` in each frame", FETCHED, true),
        ("A task for each entity", TASK, true),
        ("One script, with a query", QUERY, true),
    ] {
        if !name.contains(&wanted) {
            continue;
        }
        let (mut app, script) = scripted(text, has_jit);
        if text == QUERY {
            app.world_mut().spawn(script);
            populate(&mut app, ());
        } else {
            populate(&mut app, (script, Body::default()));
        }
        baselines.show(name, time_moving(app, if text.contains("Body") { bodies } else { transforms }));
    }
}
