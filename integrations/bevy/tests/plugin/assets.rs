//! Loading, imports and edits.

use std::fs;

use bevy_asset::Assets;
use protos_bevy::protos::ErrorKind;
use protos_bevy::{ProtosPlugin, Script, ScriptAsset, ScriptWorld};

use crate::game::Game;

#[test]
fn saving_a_file_changes_its_code_and_keeps_its_state() {
    let folder = tempfile::tempdir().unwrap();
    let save = |name, text: &str| fs::write(folder.path().join(name), text).unwrap();
    let text = r#"rules: import("./rules.protos"); start: () => { this.hp: rules.hp }; tell: () => [hp, rules.hp, 1]"#;
    save("main.protos", text);
    save("rules.protos", "hp: 10");
    let mut game = Game::with(Some(folder.path()), ProtosPlugin::default());
    let entity = game.start("main.protos");
    let tell = |game: &mut Game| game.world().send_to_script::<[u8; 3]>(entity, "tell", ()).unwrap();

    save("main.protos", &text.replace("1]", "2]"));
    assert!(game.next_reload());
    assert_eq!(tell(&mut game), [10, 10, 2]);
    save("rules.protos", "hp: 20");
    assert!(game.next_reload());
    assert_eq!(tell(&mut game), [10, 20, 2]);
}

#[test]
fn a_missing_file_is_reported_once_and_runs_when_it_is_made() {
    let folder = tempfile::tempdir().unwrap();
    let mut game = Game::with(Some(folder.path()), ProtosPlugin::default());
    let entity = game.start("late.protos");
    game.frames(3);
    assert!(game.only_error().error.message().contains("late.protos"));
    fs::write(folder.path().join("late.protos"), "start: () => print(1)").unwrap();
    game.until(|game| game.world().script_of(entity).is_some());
    assert_eq!(game.printed(), ["1"]);
}

#[test]
fn a_broken_edit_leaves_the_old_code_running() {
    let mut game = Game::new();
    game.run("update: (dt) => print(1)");
    assert!(!game.edit("main.protos", "update: (dt) => print(2"));
    assert_eq!(game.printed().last().unwrap(), "1");
    assert!(game.edit("main.protos", "update: (dt) => print(3)"));
    assert_eq!(game.printed().last().unwrap(), "3");
}

#[test]
fn a_script_that_failed_to_load_starts_once_it_is_fixed() {
    for (broken, kind) in [("start: (", ErrorKind::Syntax), ("oops()", ErrorKind::Runtime)] {
        let mut game = Game::new();
        game.run(broken);
        game.frames(3);
        assert_eq!(game.only_error().error.kind(), kind);
        assert!(game.edit("main.protos", r#"print("top"); start: () => print("start")"#));
        assert_eq!(game.printed(), ["top", "start"]);
    }
}

#[test]
fn an_edit_may_add_hooks_and_imports_and_take_hooks_away() {
    let mut game = Game::new();
    game.run("speed: 1");
    game.write("new.protos", "word: 7");
    assert!(game.edit("main.protos", r#"new: import("./new.protos"); update: (dt) => print(new.word)"#));
    assert_eq!(game.printed(), ["7"]);
    assert!(game.edit("main.protos", r#"speed: 2; new: import("./new.protos")"#));
    game.printed();
    game.frames(2);
    assert!(game.printed().is_empty());
}

#[test]
fn imports_are_relative_and_may_form_a_cycle() {
    for path in ["ai/orc.protos", "extra://ai/orc.protos"] {
        let mut game = Game::new();
        game.write("ai/orc.protos", "// import(\"./no.protos\")\nstart: () => print(import(\n'../lib/a.protos').go())");
        game.write("lib/a.protos", r#"go: () => import("./b.protos").go(); word: "far""#);
        game.write("lib/b.protos", r#"go: () => import("./a.protos").word; me: () => import("./b.protos")"#);
        game.start(path);
        assert_eq!(game.printed(), ["far"]);
    }
}

#[test]
fn an_actor_loads_its_script_from_the_assets() {
    let mut game = Game::new();
    game.write("worker.protos", "open: () => { { double: (n) => 2 * n } }");
    game.run(
        r#"start: () => tasks.start(() => print(Actor.spawn("./worker.protos", "open").request("double", 4).value()))"#,
    );
    game.frames(3);
    assert_eq!(game.printed(), ["8"]);
}

#[test]
fn a_bad_import_is_named() {
    for (import, expected) in [("./absent.protos", "absent.protos"), ("../out.protos", "outside")] {
        let mut game = Game::new();
        game.run(&format!("other: import({import:?})"));
        let error = game.only_error().error;
        assert!(error.message().contains(expected), "{error}");
    }
}

#[test]
fn files_are_read_as_people_save_them() {
    let mut game = Game::new();
    game.write("windows.protos", "\u{feff}other: import(\"./é ü.protos\")\r\nstart: () => print(other.word)\r\n");
    game.write("é ü.protos", "word: \"ça\"");
    game.write("empty.protos", "");
    game.write("wide.protos", b"\xff\xfea\0:\x001\0");
    game.start("windows.protos");
    game.start("empty.protos");
    assert_eq!(game.printed(), ["ça"]);
    game.start("wide.protos");
    assert!(game.only_error().error.message().contains("UTF-8"));
}

#[test]
fn a_script_need_not_be_a_file() {
    let mut game = Game::new();
    let asset = |number| ScriptAsset::new("made.protos", format!("update: (dt) => print({number})"));
    let handle = game.world().resource_mut::<Assets<ScriptAsset>>().add(asset(1));
    game.world().spawn(Script(handle.clone()));
    game.frames(1);
    assert_eq!(game.printed(), ["1"]);
    game.world().resource_mut::<Assets<ScriptAsset>>().insert(&handle, asset(2)).unwrap();
    assert!(game.next_reload());
    assert_eq!(game.printed().last().unwrap(), "2");
}
