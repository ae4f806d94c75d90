//! Messages and events, to scripts and from them.

use bevy_ecs::prelude::*;
use protos_bevy::{ScriptApp, ScriptWorld};

use crate::game::{Alarm, Game, Hit, Score, Sunrise};

#[test]
fn a_message_reaches_each_script_once() {
    let mut game = Game::new();
    game.app.add_script_message::<Alarm>();
    game.run("onAlarm: (alarm) => print(alarm.level)");
    game.start("main.protos");
    game.define("deaf.protos", "update: (dt) => null");
    game.start("deaf.protos");
    game.world().write_message_batch([Alarm { level: 1 }, Alarm { level: 2 }]);
    game.frames(3);
    assert_eq!(game.printed(), ["1", "1", "2", "2"]);
}

#[test]
fn a_scripts_message_reaches_rust_and_scripts_in_the_next_frame() {
    let mut game = Game::new();
    game.run("start: () => World.write(Alarm { level: 0 }); onAlarm: (it) => { print(it); World.write(Alarm { level: it.level + 1 }) }");
    let messages = game.world().resource::<Messages<Alarm>>();
    assert_eq!(Vec::from_iter(messages.get_cursor().read(messages)), [&Alarm { level: 0 }]);
    game.frames(2);
    assert_eq!(game.printed(), ["{level: 0}", "{level: 1}"]);
}

#[test]
fn an_entity_event_reaches_only_its_target() {
    let mut game = Game::new();
    game.run(r#"onHit: (hit) => print([hit.entity == entity, hit.damage]); onSunrise: () => print("dawn")"#);
    let (target, bare) = (game.start("main.protos"), game.world().spawn_empty().id());
    game.world().trigger(Hit { entity: target, damage: 3 });
    game.world().trigger(Hit { entity: bare, damage: 4 });
    game.world().trigger(Sunrise);
    game.frames(2);
    assert_eq!(game.printed(), ["[true, 3]", "dawn", "dawn"]);
}

#[test]
fn observers_run_at_once_and_cannot_reenter_the_engine() {
    let mut game = Game::new();
    game.app.add_observer(|hit: On<Hit>, mut score: ResMut<Score>, mut commands: Commands| {
        score.points += hit.damage;
        commands.entity(hit.entity).despawn();
        commands.queue(|world: &mut World| {
            let refusal = world.with_engine(|_| Ok(())).unwrap_err();
            world.resource_mut::<Score>().points += u32::from(refusal.message().contains("in use"));
        });
    });
    let script =
        "e: World.spawn(); World.trigger(Hit { entity: e; damage: 10 }); [World.resource(Score).points, e.isAlive()]";
    assert_eq!(game.eval(script), "[11, false]");
}

#[test]
fn a_failing_hook_keeps_no_other_from_its_message() {
    let mut game = Game::new();
    let first = game.run("onAlarm: (alarm) => if(entity.has(Frozen)) { oops() } else { print(1) }");
    game.start("main.protos");
    game.world().entity_mut(first).insert(crate::game::Frozen);
    game.world().write_message_batch([Alarm { level: 1 }, Alarm { level: 2 }]);
    game.frames(1);
    assert_eq!(game.only_error().entity, Some(first));
    assert_eq!(game.printed(), ["1", "1"]);
}

#[test]
fn a_type_in_the_wrong_role_is_refused() {
    Game::new().refuses(&[
        ("World.write(Health)", "`Health` is not a message, or needs `app.add_script_message`"),
        ("World.trigger(Alarm { level: 1 })", "`Alarm` is not an event"),
        ("World.write(Alarm)", "needs `level`"),
    ]);
}
