//! Edits to code that has been compiled and inlined.

use protos::{Engine, Function, Object};

use crate::tier::agreed;

const GAME: &str = r#"
Rules: import("./rules.protos")
Time: import("std:time")
Unit: { init: () => { this.hp: 10 }; power: () => hp + 1 }
scale: 100
make: by => n => n * by
triple: make(3)
score: () => { total: 0; for(n, 0, 20) { total = triple(Unit().power()) * scale + Rules.bonus + Rules.extra() }; total }
latest: 0
watch: () => { while(true) { for(n, 0, 20) { latest = score() + 0 }; Time.nextFrame().value() } }
"#;
const RULES: &str = "bonus: 1\nextra: () => 0\n";

/// What the host and a waiting task compute, after each edit in turn.
fn scores(edits: &[(&str, &str, &str)]) -> Vec<(i64, i64)> {
    agreed(|builder| {
        let mut files = [("game.protos", GAME.to_owned()), ("rules.protos", RULES.to_owned())];
        let mut engine = builder.asset_source([("game.protos", GAME), ("rules.protos", RULES)]).build().unwrap();
        let game = engine.load("game.protos").unwrap();
        let watch: Function = engine.get(&game, "watch").unwrap();
        engine.spawn(&watch, ()).unwrap();
        let mut scores = vec![frame(&mut engine, &game)];
        for &(name, from, to) in edits {
            let (_, text) = files.iter_mut().find(|file| file.0 == name).unwrap();
            let edited = text.replacen(from, to, 1);
            if engine.reload(name, &edited).is_applied() {
                *text = edited;
            }
            scores.push(frame(&mut engine, &game));
        }
        scores
    })
}

fn frame(engine: &mut Engine, game: &Object) -> (i64, i64) {
    engine.tick(0.016).unwrap();
    (engine.send(game, "score", ()).unwrap(), engine.get(game, "latest").unwrap())
}

#[test]
fn edits_reach_inlined_functions_and_constants() {
    let found = scores(&[
        ("game.protos", "hp + 1", "hp + 2"),
        ("game.protos", "scale: 100", "scale: 1000"),
        ("game.protos", "n * by", "n * 2"),
        ("rules.protos", "bonus: 1", "bonus: 2"),
        ("rules.protos", "=> 0", "=> 5"),
    ]);
    assert_eq!(found, [3301, 3601, 36001, 24001, 24002, 24007].map(|score| (score, score)));
}

#[test]
fn a_waiting_frame_keeps_its_old_code() {
    assert_eq!(scores(&[("game.protos", "score() + 0", "0")]), [(3301, 3301); 2]);
}

#[test]
fn code_that_was_compiled_during_a_refused_edit_is_dropped() {
    let failing = "scale: 7\nwarm: (() => { for(n, 0, 9) { score() }; missing })()";
    assert_eq!(scores(&[("game.protos", "scale: 100", failing)]), [(3301, 3301); 2]);
}
