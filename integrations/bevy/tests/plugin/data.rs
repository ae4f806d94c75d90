//! Each kind of reflected data, out to a script and back.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use bevy_asset::Handle;
use bevy_ecs::prelude::*;
use bevy_math::{IVec2, Vec2};
use bevy_reflect::prelude::*;
use protos_bevy::ScriptAsset;

use crate::game::Game;

#[derive(Component, Reflect, Default, Debug, PartialEq, Clone)]
#[reflect(Component, Default)]
struct Kit {
    title: String,
    huge: u64,
    stats: Stats,
    items: Vec<Stats>,
    slots: [Vec<u8>; 2],
    pair: (bool, char),
    prices: HashMap<String, i16>,
    tags: HashSet<u8>,
    target: Option<Vec2>,
    mood: Mood,
    cell: IVec2,
    delay: Duration,
    brain: Handle<ScriptAsset>,
    seal: Seal,
    tree: Tree,
}

#[derive(Reflect, Default, Debug, PartialEq, Clone)]
struct Stats {
    top_speed: f64,
    level: Level,
}

#[derive(Reflect, Default, Debug, PartialEq, Clone)]
struct Level(u8);

#[derive(Component, Reflect, Default, Debug, PartialEq, Clone)]
#[reflect(Component)]
enum Mood {
    #[default]
    Calm,
    Angry(u8),
    Torn(u8, u8),
    Hunting {
        prey_name: String,
    },
}

#[derive(Reflect, Default, Debug, PartialEq, Clone)]
#[reflect(opaque, Clone)]
struct Seal(u32);

#[derive(Reflect, Default, Debug, PartialEq, Clone)]
#[reflect(no_field_bounds)]
struct Tree {
    branches: Vec<Tree>,
}

#[derive(Component, Reflect)]
#[reflect(Component)]
struct Span(u8, u8);

const KIT: &str = r#"Kit: World.type("Kit"); e: World.query(Kit).first(); kit: e.get(Kit); "#;

fn game() -> (Game, Entity) {
    let mut game = Game::new();
    game.app.register_type::<(Kit, Span)>();
    let entity = game.world().spawn(Kit { seal: Seal(7), ..Kit::default() }).id();
    (game, entity)
}

#[test]
fn every_kind_of_field_is_written_and_read() {
    let (mut game, entity) = game();
    game.write("brain.protos", "");
    for (field, written, read) in [
        ("title", r#""é""#, "é"),
        ("huge", "18446744073709551615", "18446744073709551615"),
        ("stats", "{ topSpeed: 1 / 2; level: 3 }", "Stats{topSpeed: 0.5, level: 3}"),
        ("stats.level", "4", "4"),
        ("items", "[kit.stats, kit.stats]", "[{topSpeed: 0.5, level: 4}, {topSpeed: 0.5, level: 4}]"),
        ("items", r#"[%{ "topSpeed": 1; "level": 1 }]"#, "[{topSpeed: 1.0, level: 1}]"),
        ("slots", "[[1, 2], [3]]", "[[1, 2], [3]]"),
        ("slots", "[[], [4]]", "[[], [4]]"),
        ("pair", r#"[true, "x"]"#, r#"[true, "x"]"#),
        ("prices", r#"%{ "axe": 1 }"#, r#"{"axe": 1}"#),
        ("prices", r#"%{ "bow": -2 }"#, r#"{"bow": -2}"#),
        ("tags", "[5, 5]", "[5]"),
        ("target", "Vector.vec2(1, 2)", "vec2(1.0, 2.0)"),
        ("target", "null", "null"),
        ("mood", "{ Angry: 2 }", "{Angry: 2}"),
        ("mood", r#""Calm""#, "Calm"),
        ("mood", "{ Torn: [1, 2] }", "{Torn: [1, 2]}"),
        ("mood", r#"World.type("Mood")({ Hunting: { preyName: "elf" } })"#, r#"{Hunting: {preyName: "elf"}}"#),
        ("cell", "{ x: 1 }", "IVec2{x: 1, y: 0}"),
        ("delay", "1.5", "1.5"),
    ] {
        assert_eq!(game.eval(&format!("{KIT}kit.{field} = {written}; kit.{field}")), read, "{field} = {written}");
    }
    assert_eq!(game.eval(&format!(r#"{KIT}kit.brain = "brain.protos"; null"#)), "null");
    let expected = Kit {
        title: "é".into(),
        huge: u64::MAX,
        stats: Stats { top_speed: 0.5, level: Level(4) },
        items: vec![Stats { top_speed: 1.0, level: Level(1) }],
        slots: [vec![], vec![4]],
        pair: (true, 'x'),
        prices: HashMap::from([("bow".into(), -2)]),
        tags: HashSet::from([5]),
        target: None,
        mood: Mood::Hunting { prey_name: "elf".into() },
        cell: IVec2::X,
        delay: Duration::from_millis(1500),
        brain: game.script("brain.protos").0,
        seal: Seal(7),
        tree: Tree::default(),
    };
    assert_eq!(game.world().get::<Kit>(entity), Some(&expected));

    assert_eq!(game.eval(&format!("{KIT}World.spawn(Kit(e.copy(Kit))); e.despawn()")), "true");
    let world = game.world();
    assert_eq!(world.query::<&Kit>().single(world).unwrap(), &expected);
}

#[test]
fn components_without_named_fields() {
    let (mut game, _) = game();
    let script = r#"
        (Mood, Span): [World.type("Mood"), World.type("Span")]
        e: World.spawn(Mood("Calm"), Span(1, 2), Name("ann"))
        e.get(Span)._1 = 3
        [e.get(Mood), e.get(Span), e.copy(Span), e.get(Name)]"#;
    assert_eq!(game.eval(script), r#"["Calm", Span{_0: 1, _1: 3}, [1, 3], "ann"]"#);
}

#[test]
fn data_that_does_not_fit_is_refused_whole() {
    let (mut game, entity) = game();
    for (assignment, expected) in [
        ("stats = { level: 1 }", "`Stats` has no default, and needs `topSpeed`"),
        ("stats = 3", "expected an object"),
        ("items = [{ topSpeed: 1; level: 1 }, { topSpeed: 1; level: 256 }]", "at `[1].level`"),
        ("items = [{}]", "needs `topSpeed`, `level`"),
        ("slots = [[1]]", "expected an Array of size 2, found one of size 1"),
        ("pair = 1", "expected an Array of size 2"),
        ("prices = { axe: 1 }", "expected a Map"),
        ("prices = %{ 1: 1 }", "in the key 1"),
        (r#"mood = "Sad""#, "`Mood` has no variant `Sad`: it has `Calm`, `Angry`"),
        (r#"mood = "Angry""#, "write `{ Angry: ... }`"),
        ("mood = { Hunting: {} }", "needs `preyName`"),
        ("mood = { Angry: 1; Calm: null }", "a variant's name"),
        ("delay = -1", "a duration in seconds"),
        ("delay = 1e300", "a duration in seconds"),
        ("seal = 1", "a `Seal` that Rust has made"),
        ("brain = kit.seal", "an asset's path"),
        ("tree = (() => { t: { branches: [0] }; t.branches[0] = t; t })()", "contains itself"),
        ("tree = (() => { t: { branches: [] }; for(i, 0, 40) { t = { branches: [t, t] } }; t })()", "memory"),
    ] {
        game.refuses(&[(&format!("{KIT}kit.{assignment}"), expected)]);
    }
    assert_eq!(game.world().get::<Kit>(entity), Some(&Kit { seal: Seal(7), ..Kit::default() }));
}
