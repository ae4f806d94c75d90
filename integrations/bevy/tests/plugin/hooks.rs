//! The life of an entity's script, and of its tasks.

use bevy_app::{FixedUpdate, Update};
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Time};
use bevy_transform::components::Transform;
use protos_bevy::protos::{self, Context, ErrorKind, protos_module};
use protos_bevy::{ProtosPlugin, Script, ScriptApp, ScriptEntity, ScriptSystems, ScriptWorld, halt_removed_scripts};

use crate::game::{Game, Health};

const LIFE: &str = r#"
    start: () => print("start")
    update: (dt) => print(dt)
    stop: () => print(if(entity.isAlive()) { "stop" } else { "gone" })
"#;

#[test]
fn hooks_run_in_order() {
    let mut game = Game::new();
    let entity = game.run(LIFE);
    game.frames(1);
    game.world().entity_mut(entity).remove::<Script>();
    game.frames(2);
    assert_eq!(game.printed(), ["start", "0.25", "0.25", "stop"]);

    let entity = game.start("main.protos");
    game.world().despawn(entity);
    game.frames(2);
    assert_eq!(game.printed(), ["start", "0.25", "gone"]);
}

#[test]
fn replacing_a_script_stops_the_old_one_first() {
    let mut game = Game::new();
    let (entity, same) = (game.run(LIFE), game.script("main.protos"));
    game.world().entity_mut(entity).insert(same.clone()).insert(same);
    game.frames(1);
    assert_eq!(game.printed(), ["start", "0.25", "stop", "start", "0.25"]);
}

#[test]
fn a_script_that_never_started_is_not_stopped() {
    let mut game = Game::new();
    game.define("main.protos", LIFE);
    let script = game.script("main.protos");
    game.world().spawn(script).despawn();
    game.start("main.protos");
    assert_eq!(game.printed(), ["start", "0.25"]);
}

#[test]
fn entities_share_the_top_level_and_have_their_own_slots() {
    let mut game = Game::new();
    let first =
        game.run("count: 0; start: () => { count = count + 1; this.number: count }; tell: () => [number, count]");
    let second = game.start("main.protos");
    let mut tell = |entity| game.world().send_to_script::<[u8; 2]>(entity, "tell", ()).unwrap();
    assert_eq!([tell(first), tell(second)], [[1, 2], [2, 2]]);
    assert_eq!(game.eval("World.query(Script).first().script().number"), "1");
    assert_eq!(game.eval("World.spawn().script()"), "null");
}

#[test]
fn a_crowd_moves_for_long_enough_to_be_compiled() {
    let mut game = Game::new();
    game.run(
        "start: () => { this.at: entity.get(Transform) }
         update: (dt) => { at.translation = at.translation + vec3(dt, 0, 1) }",
    );
    let script = game.script("main.protos");
    let crowd = Vec::from_iter(game.world().spawn_batch((0..2000).map(|_| (script.clone(), Transform::default()))));
    game.frames(200);
    // This moves rows about under the views, and frees seats.
    for (index, &entity) in crowd[..1000].iter().enumerate() {
        if index % 2 == 0 {
            _ = game.world().despawn(entity)
        } else {
            _ = game.world().entity_mut(entity).insert(Health::default())
        }
    }
    game.frames(200);
    assert!(game.printed().is_empty());
    let places = Vec::from_iter(crowd.iter().filter_map(|&entity| game.app.world().get::<Transform>(entity)));
    assert_eq!(places.len(), 1500);
    assert!(places.iter().all(|place| place.translation.to_array() == [100.0, 0.0, 400.0]));
}

#[test]
fn a_failure_rests_one_entity_until_the_next_edit() {
    let mut game = Game::new();
    let text = "update: (dt) => { health: entity.get(Health); health.hp = health.hp - 1; health.maxHp = 99 }";
    let [first, weak, last] = [game.run(text), game.start("main.protos"), game.start("main.protos")];
    for (entity, hp) in [(first, 9), (weak, 0), (last, 9)] {
        game.world().get_mut::<Health>(entity).unwrap().hp = hp;
    }
    game.frames(3);
    let failure = game.only_error();
    assert_eq!(failure.entity, Some(weak));
    assert!(failure.error.to_string().contains("main.protos"), "{}", failure.error);
    assert_eq!([first, last].map(|entity| game.world().get::<Health>(entity).unwrap().hp), [6, 6]);

    _ = [first, last].map(|entity| game.world().despawn(entity));
    assert!(game.edit("main.protos", "update: (dt) => { entity.get(Health).hp = 5 }"));
    assert_eq!(game.world().get::<Health>(weak).unwrap().hp, 5);
}

#[test]
fn a_failed_start_is_tried_afresh_after_an_edit() {
    let mut game = Game::new();
    let hooks = r#"update: (dt) => print(hp); stop: () => print("stop")"#;
    let entity = game.run(&format!("start: () => {{ this.hp: 1; tasks.start(() => print(0)); oops() }}; {hooks}"));
    game.frames(3);
    assert_eq!(game.only_error().entity, Some(entity));
    assert!(game.edit("main.protos", &format!("start: () => {{ this.hp: 2 }}; {hooks}")));
    assert_eq!(game.printed(), ["2"]);
}

#[test]
fn a_limit_ends_one_hook_alone() {
    for runaway in [
        "spin: (n) => while(true) { n }",
        "spin: (n) => spin(n) + 1",
        r#"spin: (n) => { text: "x"; while(true) { text = text + text } }"#,
    ] {
        let mut game = Game::new();
        let text = format!("{runaway}; update: (dt) => if(entity.has(Frozen)) {{ spin(0) }} else {{ print(1) }}");
        let (wild, _tame) = (game.run(&text), game.start("main.protos"));
        game.printed();
        game.world().entity_mut(wild).insert(crate::game::Frozen);
        game.frames(2);
        let failure = game.only_error();
        assert_eq!((failure.entity, failure.error.kind()), (Some(wild), ErrorKind::Limit));
        assert_eq!(game.printed(), ["1", "1"]);
    }
}

#[test]
fn a_hook_cannot_wait() {
    let mut game = Game::new();
    let entity = game.run("update: (dt) => Time.after(1).value()");
    assert_eq!(game.only_error().entity, Some(entity));
}

#[test]
fn tasks_wait_for_game_time_and_end_with_their_entity() {
    let mut game = Game::new();
    let entity = game.run(
        r#"beat: () => while(true) { Time.after(0.5).value(); print("beat") }
           start: () => tasks.start(() => beat.ensure(() => print("cleanup")))"#,
    );
    game.frames(5);
    assert_eq!(game.printed(), ["beat", "beat"]);
    game.world().despawn(entity);
    game.frames(5);
    assert_eq!(game.printed(), ["cleanup"]);
}

#[test]
fn a_failed_task_is_reported() {
    let mut game = Game::new();
    game.run("start: () => tasks.start(() => oops())");
    game.frames(2);
    assert!(game.only_error().error.message().contains("oops"));
}

#[derive(Default)]
struct Reaper;

#[protos_module("game:reaper")]
impl Reaper {
    fn reap(cx: &mut Context, entity: ScriptEntity, #[lent] world: &mut World) -> protos::Result<()> {
        world.despawn(entity.into());
        halt_removed_scripts(cx, world)
    }
}

#[test]
fn a_despawned_entity_has_no_further_turn_in_that_frame() {
    let in_task = "start: () => tasks.start(() => while(true) { Time.nextFrame().value(); this.act() })";
    for turn in ["update: (dt) => this.act()", in_task] {
        for kill in ["other.despawn()", "other.remove(Script)", r#"import("game:reaper").reap(other)"#] {
            let mut game = Game::new();
            game.app.add_script_provider::<Reaper>();
            game.run(&format!(
                r#"{turn}
                   act: () => if(World.resource(Score).points > 0) {{
                       print("act")
                       for(other in World.query(Script)) {{ if(other != entity) {{ {kill} }} }}
                   }}
                   stop: () => print("stop")"#
            ));
            game.start("main.protos");
            game.eval("World.resource(Score).points = 1");
            game.frames(1);
            assert_eq!(game.printed(), ["act", "stop"], "{turn}, {kill}");
        }
    }
}

#[test]
fn a_script_that_spawns_itself_does_so_once_a_frame() {
    let mut game = Game::new();
    game.run(r#"start: () => { World.spawn(Script("main.protos")); entity.despawn() }; stop: () => print("stop")"#);
    game.frames(2);
    assert_eq!(game.printed(), ["stop"; 3]);
}

#[test]
fn a_disabled_entity_is_paused() {
    let mut game = Game::new();
    let (entity, script) = (game.run(LIFE), game.script("main.protos"));
    game.world().entity_mut(entity).insert(Disabled);
    let unborn = game.world().spawn((script, Disabled)).id();
    game.frames(2);
    assert_eq!(game.printed(), ["start", "0.25"]);
    assert_eq!(game.eval("World.query(Script).size()"), "0");
    _ = [entity, unborn].map(|entity| _ = game.world().entity_mut(entity).remove::<Disabled>());
    game.frames(1);
    assert_eq!(game.printed(), ["start", "0.25", "0.25"]);
}

#[test]
fn scripts_follow_their_schedule_and_its_conditions() {
    let mut game = Game::with(None, ProtosPlugin::default().in_schedule(FixedUpdate));
    game.app.insert_resource(Time::<Fixed>::from_hz(8.0));
    game.run(LIFE);
    game.printed();
    game.frames(1);
    assert_eq!(game.printed(), ["0.125", "0.125"]);

    let mut game = Game::new();
    game.run(LIFE);
    game.app.configure_sets(Update, ScriptSystems.run_if(|| false));
    game.frames(2);
    assert_eq!(game.printed(), ["start", "0.25"]);
}
