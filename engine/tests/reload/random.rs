//! Random edits of running programs.

use fastrand::Rng;
use protos::{ChangeKind, Engine, Stress};

use crate::game::{FILE, Game};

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

/// For each of three holders, three data slots and three functions; then the parts of the other forms.
#[derive(Clone)]
struct Program {
    slots: [[Option<String>; 6]; 3],
    parts: [String; 4],
    padding: usize,
}

fn expression(rng: &mut Rng, names: &[&str], depth: u32) -> String {
    let inner = |rng: &mut Rng| expression(rng, names, depth - 1);
    match rng.u32(..if depth == 0 { 2 } else { 7 }) {
        0 if !names.is_empty() => (*rng.choice(names).unwrap()).into(),
        0 | 1 => rng.u32(..100).to_string(),
        2 | 3 => format!("({} {} {})", inner(rng), rng.choice(["+", "-", "*"]).unwrap(), inner(rng)),
        4 => format!("(if({} < 50) {{ {} }} else {{ {} }})", inner(rng), inner(rng), inner(rng)),
        5 => format!("((k) => k + {})({})", inner(rng), inner(rng)),
        _ => format!("(() => {{ t: 0; for(i in [1, 2]) {{ t = t + {} }}; t }})()", inner(rng)),
    }
}

impl Program {
    fn new(rng: &mut Rng) -> Program {
        let mut program = Program { slots: Default::default(), parts: Default::default(), padding: 0 };
        (0..18).for_each(|index| program.write_slot(rng, index / 6, index % 6));
        (0..4).for_each(|index| program.write_part(rng, index));
        program
    }

    fn write_slot(&mut self, rng: &mut Rng, holder: usize, index: usize) {
        let callees = ["x", "d0", "d1", "d2", "A.d0", "f0(x)", "f1(1)"];
        self.slots[holder][index] = Some(match index {
            0..3 => expression(rng, &[], 2),
            _ => format!("(x) => {}", expression(rng, &callees[..index + 2], 2)),
        });
    }

    fn write_part(&mut self, rng: &mut Rng, index: usize) {
        let names: [&[&str]; 4] = [&["a", "b", "c", "d0"], &["e", "d1", "f0(e)"], &["x", "super.f0(x)"], &["d2"]];
        self.parts[index] = expression(rng, names[index], 2);
    }

    /// Data is never removed, since it would stay.
    fn edited(&self, rng: &mut Rng) -> Program {
        let mut next = self.clone();
        for _ in 0..rng.u32(1..4) {
            let (holder, slot, part) = (rng.usize(..3), rng.usize(..6), rng.usize(..4));
            match rng.u32(..8) {
                0 => next.slots[holder][3 + slot % 3] = None,
                1 => next.padding = slot,
                2..5 => next.write_part(rng, part),
                _ => next.write_slot(rng, holder, slot),
            }
        }
        next
    }

    fn text(&self) -> String {
        let body = |holder: usize, quote: &str| {
            let slots = ["d0", "d1", "d2", "f0", "f1", "f2"].iter().zip(&self.slots[holder]);
            slots
                .filter_map(|(name, value)| Some(format!("{quote}{name}{quote}: {}\n", value.as_ref()?)))
                .collect::<String>()
        };
        let [made, handler, method, waiting] = &self.parts;
        format!(
            "{}live: 0\n{}A: {{\n{}}}\nm: %{{\n{}}}\nB: A {{ f0: (x) => {method} }}\nmake: (a, b) => (c) => {made}\n\
             handler: null\non: (f) => {{ handler = f }}\non((e) => {handler})\n\
             wait: () => {{ for(i in [1, 2]) {{ import(\"std:time\").nextFrame().value(); {waiting} }} }}\n",
            "// padding\n".repeat(self.padding),
            body(0, ""),
            body(1, ""),
            body(2, "\""),
        )
    }
}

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
