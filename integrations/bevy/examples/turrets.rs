//! A turret holds off waves of drones, with no window. Rust moves things and keeps the score, and the scripts in
//! `assets/` decide everything else.
//!
//! It plays six waves as fast as it can. With `--watch` it plays in real time, for ever: edit a script meanwhile.

use std::time::Duration;

use bevy_app::{App, AppExit, ScheduleRunnerPlugin, Startup, TaskPoolPlugin, Update};
use bevy_asset::{AssetPlugin, AssetServer};
use bevy_ecs::prelude::*;
use bevy_math::Vec3;
use bevy_reflect::Reflect;
use bevy_time::{Time, TimePlugin, TimeUpdateStrategy};
use bevy_transform::components::Transform;
use protos_bevy::{ProtosPlugin, Script, ScriptApp, ScriptError, ScriptReloaded, ScriptSystems};

const FRAME: Duration = Duration::from_micros(16_667);

#[derive(Component, Reflect)]
#[reflect(Component)]
struct Drone {
    armour: i32,
}

#[derive(Component, Reflect)]
#[reflect(Component)]
struct Velocity(Vec3);

#[derive(Resource, Reflect, Default)]
#[reflect(Resource)]
struct Score {
    wave: u32,
    points: u32,
}

#[derive(EntityEvent, Reflect)]
struct Hit {
    entity: Entity,
    damage: i32,
}

#[derive(Message, Reflect)]
struct Downed {
    bounty: u32,
}

fn main() -> AppExit {
    let is_watched = std::env::args().any(|argument| argument == "--watch");
    let mut app = App::new();
    app.add_plugins((
        TaskPoolPlugin::default(),
        TimePlugin,
        ScheduleRunnerPlugin::run_loop(if is_watched { FRAME } else { Duration::ZERO }),
        AssetPlugin {
            file_path: concat!(env!("CARGO_MANIFEST_DIR"), "/assets").into(),
            watch_for_changes_override: Some(is_watched),
            ..AssetPlugin::default()
        },
        ProtosPlugin::default(),
    ))
    .register_type::<(Drone, Velocity, Score)>()
    .add_script_entity_event::<Hit>()
    .add_script_message::<Downed>()
    .init_resource::<Score>()
    .add_systems(Startup, begin)
    .add_systems(Update, (fly, keep_score, show_reports).after(ScriptSystems));
    if !is_watched {
        app.insert_resource(TimeUpdateStrategy::ManualDuration(FRAME)).add_systems(Update, end.after(ScriptSystems));
    }
    app.run()
}

fn begin(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn(Script(assets.load("waves.protos")));
    commands.spawn(Script(assets.load("turret.protos")));
}

fn fly(mut bodies: Query<(&mut Transform, &Velocity)>, time: Res<Time>) {
    for (mut transform, velocity) in &mut bodies {
        transform.translation += velocity.0 * time.delta_secs();
    }
}

fn keep_score(mut downed: MessageReader<Downed>, mut score: ResMut<Score>) {
    score.points += downed.read().map(|it| it.bounty).sum::<u32>();
}

/// An app that has Bevy's `LogPlugin` gets these in its log.
fn show_reports(mut errors: MessageReader<ScriptError>, mut reloads: MessageReader<ScriptReloaded>) {
    errors.read().for_each(|failure| eprintln!("{}", failure.error));
    reloads.read().for_each(|reload| eprintln!("{}", reload.0));
}

fn end(score: Res<Score>, mut errors: MessageReader<ScriptError>, mut exit: MessageWriter<AppExit>) {
    if errors.read().next().is_some() {
        exit.write(AppExit::error());
    } else if score.wave > 6 {
        println!("final score: {}", score.points);
        exit.write(if score.points > 0 { AppExit::Success } else { AppExit::error() });
    }
}
