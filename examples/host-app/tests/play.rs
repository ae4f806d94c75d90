//! The game, played without a window.

mod folder;

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use host_app::{Button, Canvas, Game, Input, Setup};
use protos::Threads;
use tempfile::TempDir;

use self::folder::Folder;

impl Folder {
    /// The first wave comes at once, and is close.
    fn new() -> Folder {
        let folder = Folder::of_scripts();
        folder.edit("game.protos", "sparkCount: 2000", "sparkCount: 20");
        folder.edit("waves.protos", "Run.wait(1)", "Run.wait(0)");
        folder.edit("arena.protos", "position + vec2(Run.dice", "centre + vec2(60, 0) + vec2(Run.dice");
        folder
    }

    fn game(&self, mods: Vec<PathBuf>) -> Game {
        Game::new(Setup { mods, ..self.setup(Threads::Inline) }).unwrap()
    }
}

#[track_caller]
fn play(game: &mut Game, frames: usize) {
    (0..frames).for_each(|_| game.advance(Input::default()));
    assert!(game.error.is_none(), "{:?}", game.error);
}

#[track_caller]
fn play_until(game: &mut Game, is_done: impl Fn(&Game) -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !is_done(game) {
        assert!(Instant::now() < deadline, "{}, {:?}", game.status(), game.error);
        game.advance(Input::default());
    }
}

fn press(game: &mut Game, button: Button) {
    game.advance(Input { presses: vec![button], ..Input::default() });
}

fn score(game: &Game) -> u32 {
    game.status().rsplit(' ').next().unwrap().parse().unwrap_or(0)
}

fn picture(game: &mut Game) -> Vec<u32> {
    let mut canvas = Canvas::default();
    game.script_time = Duration::ZERO;
    game.draw(&mut canvas, Duration::ZERO, "");
    canvas.pixels
}

fn command(arguments: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_host-app")).args(arguments).env_remove("DISPLAY").output().unwrap()
}

#[test]
fn with_no_display_it_plays_itself_and_writes_a_picture() {
    let folder = TempDir::new().unwrap();
    let png = folder.path().join("last.png");
    let output = command(&["--frames", "5", "--png", png.to_str().unwrap()]);
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && text.starts_with("after 5 frames: WAVE 1"), "{output:?}");
    let least = text.lines().find_map(|line| line.strip_prefix("entities")?.split_whitespace().next()).unwrap();
    assert!(least.parse::<u32>().unwrap() >= 2000, "{text}");
    assert!(fs::read(png).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn what_cannot_be_opened_is_named() {
    for option in ["--scripts", "--mod", "--png"] {
        let output = command(&["--headless", "--frames", "0", option, "no/such/place"]);
        assert!(!output.status.success(), "{option}");
        assert!(String::from_utf8_lossy(&output.stderr).contains("no/such/place"), "{output:?}");
    }
}

#[test]
fn the_same_input_plays_the_same_game_unless_a_mod_changes_it() {
    let folder = Folder::new();
    let library = std::env::current_exe().unwrap().with_file_name(format!("{DLL_PREFIX}swarm_mod{DLL_SUFFIX}"));
    let [first, second, modded] = [vec![], vec![], vec![library]].map(|mods| {
        let mut game = folder.game(mods);
        (0..40).for_each(|_| game.advance(game.autopilot()));
        assert!(game.error.is_none() && score(&game) > 0, "{}, {:?}", game.status(), game.error);
        picture(&mut game)
    });
    assert!(first == second && first != modded);
}

#[test]
fn every_kind_of_enemy_can_be_beaten_and_a_new_game_follows() {
    let folder = Folder::new();
    let one_of_each = "waves: [{ title: \"\"; seconds: 0.1; enemies: %{ Dart: 1; Queen: 1 } }]\nunused: [";
    folder.edit("waves.protos", "waves: [", one_of_each);
    folder.edit("enemies.protos", "health: 700", "health: 20");
    folder.edit("hero.protos", "fullHealth: 100", "fullHealth: 100000");
    folder.edit("hero.protos", "this.charge: 0", "this.charge: this.novaCost");
    folder.edit("game.protos", "Run.wait(4)", "Run.wait(0.1)");
    let mut game = folder.game(Vec::new());
    play(&mut game, 40);
    press(&mut game, Button::Nova);
    play_until(&mut game, |game| score(game) >= 20 + 12 + 40);
    play_until(&mut game, |game| score(game) == 0);
    play(&mut game, 1);
}

#[test]
fn a_save_restores_the_start_of_its_wave() {
    let folder = Folder::new();
    folder.edit("waves.protos", "seconds: 6; enemies: %{ Gnat: 300 }", "seconds: 0.5; enemies: %{ Gnat: 16 }");
    let mut game = folder.game(Vec::new());
    press(&mut game, Button::Load);
    play_until(&mut game, |game| game.status().starts_with("WAVE 2"));
    let saved = game.status().to_owned();
    assert!(score(&game) > 0);
    play(&mut game, 10);
    press(&mut game, Button::Save);

    let mut later = folder.game(Vec::new());
    press(&mut later, Button::Load);
    assert_eq!(later.status(), saved);

    fs::write(folder.0.path().join("save.json"), "{\"dice\":").unwrap();
    press(&mut later, Button::Load);
    assert!(later.error.as_ref().unwrap().message().contains("bad JSON") && later.status().starts_with("WAVE 2"));
}

#[test]
fn the_game_goes_on_through_an_edit_an_error_and_its_mending() {
    let folder = Folder::new();
    let mut game = folder.game(Vec::new());
    play_until(&mut game, |game| score(game) > 0);

    folder.edit("game.protos", "WAVE {}", "ROUND {}");
    play_until(&mut game, |game| game.status().starts_with("ROUND"));
    assert!(score(&game) > 0 && game.report.as_ref().unwrap().is_applied());

    folder.edit("sparks.protos", "toHero.length()", "toHero.lenght()");
    play_until(&mut game, |game| game.error.is_some());
    assert!(game.error.as_ref().unwrap().position().unwrap().file.ends_with("sparks.protos"));

    folder.edit("sparks.protos", "lenght", "length");
    play_until(&mut game, |game| game.error.is_none());
    play(&mut game, 5);
}

#[test]
fn a_script_that_is_broken_at_the_start_loads_once_it_is_mended() {
    let folder = Folder::new();
    folder.edit("enemies.protos", "Gnat: Enemy {", "Gnat: Enemy {{(");
    let mut game = folder.game(Vec::new());
    assert!(game.error.is_some() && game.entity_count() == 0);
    folder.edit("enemies.protos", "{{(", "{");
    play_until(&mut game, |game| score(game) > 0);
    play(&mut game, 1);
}

#[test]
fn the_exported_declarations_are_current() {
    let mut engine = protos::Engine::new();
    engine.register_provider::<host_app::Api>().unwrap();
    let (api, path) = (protos_tools::Api::of(&engine), concat!(env!("CARGO_MANIFEST_DIR"), "/protos-api.json"));
    if !protos_tools::Api::load(path).is_ok_and(|saved| saved == api) {
        api.save(path).unwrap();
        panic!("{path} was out of date, and has been written again");
    }
}
