//! Saves as editors make them, on the real file system.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread::sleep;
use std::time::{Duration, Instant};

use protos::{AssetChanges, AssetSource, Engine, ErrorKind, Report};
use tempfile::TempDir;

use crate::game::{FILE, Game};

const TEXT: &str = "score: 0\nspeed: 1\nf: () => speed\n";
/// Several times what the watcher takes to act.
const A_WHILE: Duration = Duration::from_millis(350);

struct Project(TempDir);

impl Project {
    fn new(files: &[(&str, &str)]) -> Project {
        let project = Project(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    /// With a score to lose.
    fn running(files: &[(&str, &str)]) -> (Project, Game) {
        let project = Project::new(files);
        let mut game = Game::start(Engine::builder().assets(project.path("")), "");
        game.expect("g.score = 7", "7");
        (project, game)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("assets").join(name)
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn rename(&self, from: &str, to: &str) {
        fs::rename(self.path(from), self.path(to)).unwrap();
    }
}

fn with_speed(speed: u32) -> String {
    TEXT.replace("speed: 1", &format!("speed: {speed}"))
}

#[track_caller]
fn next_reports(engine: &mut Engine) -> Vec<Report> {
    let started = Instant::now();
    loop {
        let reports = engine.reload_changed();
        if !reports.is_empty() {
            return reports;
        }
        assert!(started.elapsed() < Duration::from_secs(20), "nothing was reloaded");
        sleep(Duration::from_millis(2));
    }
}

#[track_caller]
fn expect_no_report(engine: &mut Engine) {
    sleep(A_WHILE);
    assert_eq!(engine.reload_changed().iter().map(Report::to_string).collect::<String>(), "");
}

#[track_caller]
fn expect_one_reload(game: &mut Game, speed: u32) {
    let reports = next_reports(&mut game.engine);
    assert!(matches!(&reports[..], [only] if only.is_applied()), "{reports:?}");
    game.expect("[g.f(), g.score]", &format!("[{speed}, 7]"));
    expect_no_report(&mut game.engine);
}

#[track_caller]
fn expect_refusal(engine: &mut Engine, words: &str) {
    let reports = next_reports(engine);
    assert!(reports.iter().all(|it| !it.is_applied()) && reports[0].to_string().contains(words), "{reports:?}");
}

#[test]
fn a_save_in_place_by_rename_or_twice_at_once_is_one_reload() {
    let (project, mut game) = Project::running(&[(FILE, TEXT)]);
    project.write(FILE, with_speed(2));
    expect_one_reload(&mut game, 2);
    for speed in [3, 4] {
        project.write("game.protos.tmp", with_speed(speed));
        project.rename("game.protos.tmp", FILE);
        expect_one_reload(&mut game, speed);
    }
    project.write(FILE, with_speed(5));
    project.write(FILE, with_speed(6));
    expect_one_reload(&mut game, 6);
    project.rename(FILE, "game.protos~");
    sleep(Duration::from_millis(150));
    project.write(FILE, with_speed(8));
    expect_one_reload(&mut game, 8);
}

#[test]
fn a_save_in_two_writes_is_one_reload_of_the_whole_text() -> io::Result<()> {
    let (project, mut game) = Project::running(&[(FILE, TEXT)]);
    for speed in 2.. {
        let (text, started, mut file) = (with_speed(speed), Instant::now(), File::create(project.path(FILE))?);
        let (first, second) = text.split_at(text.find("f:").unwrap());
        file.write_all(first.as_bytes())?;
        sleep(Duration::from_millis(20));
        file.write_all(second.as_bytes())?;
        // A busy machine can oversleep, and then it was two saves.
        if started.elapsed() < Duration::from_millis(40) {
            expect_one_reload(&mut game, speed);
            break;
        }
        sleep(A_WHILE);
        game.engine.reload_changed();
    }
    Ok(())
}

#[test]
fn an_empty_file_is_never_applied_and_a_prefix_only_after_a_quiet_second() {
    let (project, mut game) = Project::running(&[(FILE, TEXT)]);
    project.write(FILE, "");
    sleep(Duration::from_secs(1));
    expect_no_report(&mut game.engine);
    let saved = Instant::now();
    project.write(FILE, "score: 0\nspeed: 1\n");
    assert!(next_reports(&mut game.engine)[0].to_string().contains("removed: f"));
    assert!(saved.elapsed() >= Duration::from_secs(1));
}

#[test]
fn a_syntax_error_or_a_bad_encoding_is_reported_and_its_fix_applies() {
    let (project, mut game) = Project::running(&[(FILE, TEXT)]);
    project.write(FILE, "speed: (");
    expect_refusal(&mut game.engine, "Syntax error");
    project.write(FILE, b"\xFF\xFEs\0");
    expect_refusal(&mut game.engine, "save it as UTF-8");
    project.write(FILE, TEXT);
    expect_one_reload(&mut game, 1);
    project.write(FILE, format!("\u{feff}{}", with_speed(2).replace('\n', "\r\n").trim_end()));
    expect_one_reload(&mut game, 2);
}

#[test]
fn a_file_that_was_broken_or_missing_at_first_load_loads_once_it_is_fixed() {
    let project = Project::new(&[(FILE, "n: (")]);
    let mut engine = Engine::builder().assets(project.path("")).build().unwrap();
    assert_eq!(engine.load(FILE).unwrap_err().kind(), ErrorKind::Syntax);
    project.write(FILE, "n: import(\"./later/lib.protos\").n");
    expect_refusal(&mut engine, "there is no `later`");
    project.write("later/lib.protos", "n: 4");
    assert_eq!(next_reports(&mut engine)[0].to_string(), "loaded game.protos");
    let module = engine.load(FILE).unwrap();
    assert_eq!(engine.get::<i64>(&module, "n").unwrap(), 4);
}

#[test]
fn other_files_and_unchanged_saves_mean_nothing() {
    let (project, mut game) = Project::running(&[(FILE, TEXT)]);
    for name in [".game.protos.swp", "game.protos~", "#game.protos#", "4913", "unused.protos", "art/hero.png"] {
        project.write(name, b"\xFF(");
    }
    project.write(FILE, TEXT);
    expect_no_report(&mut game.engine);
}

#[test]
fn a_deleted_or_renamed_file_keeps_running_until_it_is_back() {
    let (project, mut game) = Project::running(&[(FILE, TEXT)]);
    project.rename(FILE, "other.protos");
    expect_refusal(&mut game.engine, "there is no `game.protos`");
    project.rename("other.protos", FILE);
    expect_one_reload(&mut game, 1);
    fs::remove_file(project.path(FILE)).unwrap();
    expect_refusal(&mut game.engine, "keeps running");
    game.expect("g.f()", "1");
    project.write(FILE, with_speed(2));
    expect_one_reload(&mut game, 2);
}

const IMPORTER: &str = "score: 0\nLib: import(\"./lib/a.protos\")\nf: () => Lib.speed\n";

#[test]
fn a_replaced_folder_is_watched_again() {
    let (project, mut game) = Project::running(&[(FILE, IMPORTER), ("lib/a.protos", "speed: 1")]);
    project.write("next/a.protos", "speed: 2");
    project.rename("lib", "old");
    project.rename("next", "lib");
    expect_one_reload(&mut game, 2);
    project.write("old/a.protos", "speed: 99");
    project.write("lib/a.protos", "speed: 3");
    expect_one_reload(&mut game, 3);

    fs::remove_dir_all(project.path("")).unwrap();
    sleep(Duration::from_millis(150));
    project.write(FILE, IMPORTER);
    project.write("lib/a.protos", "speed: 4");
    expect_one_reload(&mut game, 4);
    project.write("lib/a.protos", "speed: 5");
    expect_one_reload(&mut game, 5);
}

#[test]
fn a_new_import_may_be_saved_later_and_may_form_a_cycle() {
    let (project, mut game) = Project::running(&[(FILE, TEXT)]);
    project.write(FILE, IMPORTER);
    expect_refusal(&mut game.engine, "there is no `lib`");
    project.write("lib/a.protos", "Game: import(\"../game.protos\")\nspeed: Game.score - 5");
    expect_one_reload(&mut game, 2);
    project.write("lib/a.protos", "Game: import(\"../game.protos\")\nspeed: 3");
    project.write(FILE, IMPORTER.replace("Lib.speed", "Lib.speed * 2"));
    sleep(A_WHILE);
    assert_eq!(next_reports(&mut game.engine).len(), 2);
    game.expect("g.f()", "6");
}

#[test]
fn files_saved_together_apply_together_and_imports_first() {
    let (project, mut game) = Project::running(&[(FILE, IMPORTER), ("lib/a.protos", "speed: 1")]);
    project.write(FILE, format!("{IMPORTER}bonus: Lib.extra + Lib.speed"));
    project.write("lib/a.protos", "speed: 2; extra: (");
    sleep(A_WHILE);
    expect_refusal(&mut game.engine, "Syntax error");
    game.expect("g.hasSlot(\"bonus\")", "false");
    project.write("lib/a.protos", "speed: 2; extra: 10");
    assert_eq!(next_reports(&mut game.engine).iter().map(Report::file).collect::<Vec<_>>(), ["lib/a.protos", FILE]);
    game.expect("g.bonus", "12");
}

#[cfg(unix)]
#[test]
fn a_link_that_leaves_the_assets_is_not_followed() {
    let (project, mut game) = Project::running(&[(FILE, TEXT), ("../secret.protos", &with_speed(2))]);
    std::os::unix::fs::symlink(project.path("../secret.protos"), project.path("link.protos")).unwrap();
    assert!(game.engine.load("link.protos").unwrap_err().message().contains("symbolic link"));
    project.rename("link.protos", FILE);
    expect_refusal(&mut game.engine, "");
    game.expect("g.f()", "1");
}

#[derive(Default)]
struct Pipeline {
    text: Mutex<String>,
    changes: Mutex<Option<AssetChanges>>,
}

impl AssetSource for Pipeline {
    fn read(&self, _: &str) -> io::Result<Vec<u8>> {
        Ok(self.text.lock().unwrap().clone().into())
    }

    fn watch(&self, changes: AssetChanges) {
        *self.changes.lock().unwrap() = Some(changes);
    }
}

#[test]
fn a_source_of_the_hosts_own_can_tell_of_changes() {
    let pipeline = Arc::new(Pipeline { text: Mutex::new(TEXT.into()), ..Pipeline::default() });
    let mut game = Game::start(Engine::builder().asset_source(pipeline.clone()), TEXT);
    game.expect("g.score = 7", "7");
    game.edit("speed: 1", "speed: 2");
    *pipeline.text.lock().unwrap() = with_speed(3);
    pipeline.changes.lock().unwrap().as_ref().unwrap().notify(FILE);
    expect_one_reload(&mut game, 3);
    drop(game);
    assert_eq!(Arc::strong_count(&pipeline), 1);
}

#[test]
fn a_file_that_has_gone_holds_up_no_other() {
    let (project, mut game) = Project::running(&[(FILE, IMPORTER), ("lib/a.protos", "speed: 1")]);
    fs::remove_file(project.path("lib/a.protos")).unwrap();
    project.write(FILE, IMPORTER.replace("Lib.speed", "Lib.speed + 1"));
    sleep(Duration::from_secs(1) + A_WHILE);
    assert!(next_reports(&mut game.engine)[0].is_applied());
    game.expect("g.f()", "2");
}
