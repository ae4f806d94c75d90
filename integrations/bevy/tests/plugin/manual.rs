//! The manual's scripts, and the example's declarations. The manual's Rust examples are doctests, and declare the types of `game`.

use protos_bevy::{Api, ScriptWorld};

use crate::game::Game;

#[test]
fn the_manuals_scripts_print_what_they_say() {
    let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/bevy.md")).unwrap();
    let scripts = Vec::from_iter(manual.split("```protos bevy").skip(1).filter_map(|rest| rest.split("```").next()));
    assert!(!scripts.is_empty());
    for script in scripts {
        let mut game = Game::new();
        game.write("example.protos", script);
        game.write("bullet.protos", "");
        game.start("example.protos");
        game.frames(10);
        let expected = Vec::from_iter(script.lines().filter_map(|line| Some(line.split_once("// expect: ")?.1)));
        assert_eq!(game.printed(), expected, "{script}");
    }
}

#[test]
fn the_examples_declarations_are_current() {
    let (api, path) =
        (Game::new().world().script_api().unwrap(), concat!(env!("CARGO_MANIFEST_DIR"), "/assets/protos-api.json"));
    if !Api::load(path).is_ok_and(|saved| saved == api) {
        api.save(path).unwrap();
        panic!("{path} was out of date, and has been written again");
    }
}
