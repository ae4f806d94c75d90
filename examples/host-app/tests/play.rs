//! Plays whole games.

use std::path::Path;
use std::process::{Command, Output};

fn host() -> Command {
    Command::new(env!("CARGO_BIN_EXE_host-app"))
}

fn play(name: &str, script: &str) -> Output {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::write(&path, script).unwrap();
    host().arg(path).output().unwrap()
}

#[test]
fn the_bundled_script_wins() {
    let output = host().output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert_eq!(
        String::from_utf8_lossy(&output.stdout),
        "wave 1: 4 enemies\nwave 2: 6 enemies\nwave 3: 8 enemies\nshot 18 of 18 enemies, with 3 lives left\n"
    );
}

#[test]
fn a_script_that_never_shoots_loses() {
    let script = r#"
        Arena: import("game:arena")
        for(i, 0, 5) { Arena.spawnEnemy(i, 50, 1) }
        game: { isOver: false; update: (dt) => { null } }"#;
    let output = play("idle.protos", script);
    assert_eq!(String::from_utf8_lossy(&output.stdout), "shot 0 of 5 enemies, with 0 lives left\n");
}

#[test]
fn a_refused_shot_is_reported_at_its_line() {
    let output = play("blind.protos", "Arena: import(\"game:arena\")\ngame: { update: (dt) => { Arena.shoot(9) } }");
    let report = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success());
    assert!(report.contains("no enemy 9 is in range") && report.contains("blind.protos:2:"), "{report}");
}
