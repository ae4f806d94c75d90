//! Random edits of running programs.

use fastrand::Rng;
use protos::{ChangeKind, Engine, Stress};

use crate::game::{FILE, Game};
use crate::generator::Program;

/// Keeps a task waiting inside `wait`, and Closures of every version alive. No edit can make it loop.
const DRIVER: &str = r#"
g: import("./game.protos")
made: import("std:collections/list")()
try: (f) => Error.handle(f, (error) => "!")
names: ["d0", "d1", "d2", "f0", "f1", "f2"]
read: (holder, name) => try(() => { v: holder.slotValue(name); if(name[0] == "f") { v(2) } else { v } })
look: () => {
    seen: import("std:collections/list")()
    for(name in names) {
        seen.addAll([read(g, name), try(() => read(g.A, name)), try(() => { v: g.m[name]; if(name[0] == "f") { v(2) } else { v } })])
    }
    seen.addAll([try(() => g.B.f0(1)), try(() => g.B.d1), try(() => { h: g.handler; h(3) }), try(() => g.make(1, 2)(3))])
    seen
}
held: () => made.map((f) => try(() => f(1)))
make: () => try(() => made.add(g.make(3, 4)))
(() => while(true) { import("std:time").nextFrame().value(); try(() => g.wait()) }).future()
"#;

fn start(text: &str, stress: Option<Stress>) -> Game {
    let files = [(FILE, &*text.to_owned().leak()), ("driver.protos", DRIVER)];
    let builder = Engine::builder().max_call_depth(60).asset_source(files);
    let mut game = Game::start(stress.into_iter().fold(builder, protos::Builder::collector_stress), text);
    game.engine.load("driver.protos").unwrap();
    game
}

fn ask(game: &mut Game, what: &str) -> String {
    game.show(&format!("import(\"./driver.protos\").{what}()"))
}

/// The behaviour of the module, and of the Closures that earlier versions made.
fn state(game: &mut Game) -> [String; 3] {
    [ask(game, "look"), ask(game, "held"), game.show("g.live")]
}

fn for_each_seed(test: impl Fn(&mut Rng, Option<Stress>)) {
    let count = std::env::var("PROTOS_SEEDS").map_or(24, |count| count.parse().unwrap());
    for seed in 0..count {
        println!("seed {seed}");
        test(&mut Rng::with_seed(seed), (seed % 2 == 1).then_some(Stress::Incremental));
    }
}

#[test]
fn an_edit_behaves_as_a_fresh_run_and_its_reverse_restores_the_behaviour() {
    for_each_seed(|rng, stress| {
        let mut program = Program::new(rng);
        let mut game = start(&program.text(), stress);
        game.expect("g.live = 42", "42");
        assert!(!ask(&mut game, "look").contains('!'));
        for _ in 0..8 {
            ask(&mut game, "make");
            game.tick();
            let (before, next) = (state(&mut game), program.edited(rng));
            let report = game.engine.reload(FILE, next.text());
            assert!(report.is_applied() && report.subjects(ChangeKind::NotRun).is_empty(), "{report}");
            assert_eq!(
                ask(&mut game, "look"),
                ask(&mut start(&next.text(), None), "look"),
                "{report}\n{}",
                next.text()
            );
            game.tick();
            if rng.bool() {
                program = next;
                continue;
            }
            assert!(game.engine.reload(FILE, program.text()).is_applied());
            let after = state(&mut game);
            assert_eq!([&after[0], &after[2]], [&before[0], "42"]);
            // An older Closure that lacks a capture for this text may have been able to follow the other.
            let newest = |held: &str| held.rsplit([' ', '[', '(']).next().unwrap().to_owned();
            assert_eq!(newest(&after[1]), newest(&before[1]));
        }
    });
}

/// Cuts, copies or inserts a few characters or lines.
fn damage(rng: &mut Rng, text: &str) -> String {
    const PIECES: &[&str] = &[
        "nope",
        "\nA.freeze()\n",
        "\nz: fail()\n",
        "\nz: wait()\n",
        ": B ",
        "this.",
        "context.",
        "^",
        "%",
        "}",
        ".close()",
        "\nd0: 1\n",
    ];
    let lines: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
    let mut place = || if rng.u32(..3) == 0 { rng.usize(..text.len()) } else { *rng.choice(&lines).unwrap() };
    let (at, other) = (place(), place());
    let end = text[at + 1..].find(['\n', ' ']).map_or(at, |next| at + 1 + next);
    match rng.u32(..4) {
        0 => [&text[..at], &text[end..]].concat(),
        1 => [&text[..at.min(other)], &text[at.max(other)..]].concat(),
        _ => [&text[..at], rng.choice(PIECES).unwrap(), &text[at..]].concat(),
    }
}

#[test]
fn a_refused_reload_changes_nothing() {
    let refusals = std::cell::RefCell::new(std::collections::HashSet::new());
    for_each_seed(|rng, stress| {
        let program = Program::new(rng);
        let mut game = start(&program.text(), stress);
        game.show(if rng.bool() { "g.live = 42" } else { "g.A.close()" });
        for _ in 0..12 {
            ask(&mut game, "make");
            game.tick();
            // Damage can make a function create a slot, which works only once.
            state(&mut game);
            let (before, text) = (state(&mut game), program.edited(rng).text());
            let report = game.engine.reload(FILE, damage(rng, &text));
            // Damage can pull a subscription or a `freeze` into an initializer. Those stay, as the report says.
            let has_lasting_effect =
                ["called `on`", "closed its holder"].iter().any(|it| report.to_string().contains(it));
            if !report.is_applied() && !has_lasting_effect {
                assert_eq!(state(&mut game), before, "{report}");
                refusals.borrow_mut().insert((report.error().unwrap().kind(), report.needs_restart()));
            }
        }
    });
    assert!(refusals.borrow().len() >= 4, "{refusals:?}");
}
