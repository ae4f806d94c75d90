//! An initializer that fails or waits takes the whole reload back.

use protos::ChangeKind;

use crate::game::{FILE, Game, with_files, with_game};
use crate::support::with_each_builder;

const TEXT: &str =
    "a: 1\nf: () => 1\ngone: () => 1\nA: { x: 1 }\nm: %{ 1: 1 }\nlast: 0\nonReload: () => print(\"told\")\n";
const EDITED: &str = "a: 2\nf: () => 2\nA: { x: 2; y: 2 }\nm: %{ 1: 2; 2: 2 }\nnew: print(f())\nlast: 0\n";
const STATE: &str = "[g.a, g.f(), g.gone(), g.A, g.m, g.hasSlot(\"new\"), g.last]";

#[test]
fn a_failure_undoes_everything_and_names_what_it_cannot() {
    for (initializer, words) in [
        ("nope", "`nope`"),
        ("import(\"std:time\").after(1).value()", "`last` waits in its initializer"),
        ("(() => { r: () => 1 + r(); r() })()", "depth"),
    ] {
        with_each_builder(|builder| {
            let mut game = Game::start(builder.max_call_depth(50).asset_source([(FILE, TEXT)]), TEXT);
            let before = game.show(STATE);
            let report = game.refuse(TEXT, &EDITED.replace("last: 0", &format!("last: {initializer}")), words);
            assert_eq!(report.subjects(ChangeKind::Refused), ["last"]);
            assert!(
                report.to_string().contains("not undone: new (its initializer may have called `f`, called `print`)"),
                "{report}"
            );
            assert!(!report.needs_restart());
            assert_eq!((game.show(STATE), game.printed()), (before, "2".into()));
            game.edit(TEXT, EDITED);
            game.expect("[g.a, g.f(), g.A.y, g.m[2]]", "[2, 2, 2, 2]");
            Ok(())
        });
    }
}

#[test]
fn an_import_that_waits_is_not_left_half_made() {
    let slow = "(() => import(\"std:time\").after(1).value()).ensure(() => print(\"cleaned\"))\nready: true";
    with_files([(FILE, "a: 1"), ("slow.protos", slow)], |game| {
        game.refuse("a: 1", "a: import(\"./slow.protos\")", "waits");
        assert_eq!(game.printed(), "cleaned");
        assert!(!game.engine.unload("slow.protos"));
    });
}

#[test]
fn a_slot_that_cannot_be_put_back_is_reported() {
    with_game("A: { x: 1 }\n", |game| {
        let report = game.refuse("x: 1 }", "x: 2 }\nb: A.freeze().nope", "frozen or closed its holder");
        assert_eq!(report.subjects(ChangeKind::NotUndone), ["b", "A.x"]);
    });
}

#[test]
fn an_edit_that_needed_another_applies_after_it() {
    with_files([(FILE, "Lib: import(\"./lib.protos\")\na: 1"), ("lib.protos", "x: 1")], |game| {
        assert!(!game.save("a: 1", "a: Lib.y").is_applied());
        assert!(game.engine.load("optional.protos").is_err());
        assert!(game.engine.reload("lib.protos", "x: 2").is_applied() && game.engine.reload_changed().is_empty());
        assert!(game.engine.reload("lib.protos", "x: 1; y: 7").is_applied());
        game.expect("g.a", "7");
        assert_eq!(game.engine.reload_changed()[0].to_string(), "reloaded game.protos\n  reset: a\n  kept: Lib");
    });
}
