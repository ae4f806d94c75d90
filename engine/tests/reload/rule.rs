//! What becomes of each kind of declaration.

use protos::{ChangeKind, ErrorKind, Function, Object};

use crate::game::{FILE, summary, with_files, with_game};
use crate::small_stack::on_small_stack;

#[test]
fn unchanged_text_and_comments_change_nothing_but_line_numbers() {
    with_game("n: 0\nbad: () => n.nope\nonReload: () => print(\"told\")\nprint(\"top\")\n", |game| {
        assert_eq!(game.printed(), "top");
        game.expect("g.n = 5", "5");
        let bad: Function = game.engine.get(&game.module, "bad").unwrap();
        assert_eq!(game.engine.call::<()>(&bad, ()).unwrap_err().position().unwrap().line, 2);
        for (from, to) in [("", ""), ("bad: () =>", "// one\n/* two */\nbad:   ( ) =>"), ("n: 0", "\u{feff}n: (0)")] {
            assert_eq!(game.edit(from, to).to_string(), "reloaded game.protos: no change");
        }
        assert!(game.engine.reload(FILE, game.text.replace('\n', "\r\n").trim_end()).changes().is_empty());
        assert_eq!(game.engine.call::<()>(&bad, ()).unwrap_err().position().unwrap().line, 4);
        game.expect("g.n", "5");
        assert_eq!(game.printed(), "");
    });
}

#[test]
fn edited_data_changes_and_the_rest_keeps_its_live_value() {
    with_game("speed: 2.0\nscore: 0\nstep: () => { score = score + 1; speed }\n", |game| {
        game.expect("g.step(); g.step()", "2.0");
        let report = game.edit("2.0", "3.5");
        assert_eq!(report.to_string(), "reloaded game.protos\n  reset: speed\n  kept: score");
        game.expect("[g.step(), g.score]", "[3.5, 3]");
        assert_eq!(summary(&game.edit("score: 0", "score: 0\nlives: if(score > 2) { 9 } else { 1 }")), ["Added lives"]);
        game.expect("g.lives", "9");
    });
}

#[test]
fn a_syntax_error_changes_nothing_and_its_fix_applies() {
    with_game("a: 1\nf: () => a\n", |game| {
        let report = game.save("a: 1", "a: (2 +");
        assert!(!report.is_applied() && report.error().unwrap().kind() == ErrorKind::Syntax, "{report}");
        assert!(report.to_string().contains("--> game.protos:"), "{report}");
        game.expect("g.f()", "1");
        game.edit("(2 +", "2 + 3");
        game.expect("g.f()", "5");
    });
}

const ENEMY: &str = r#"
Enemy: {
    speed: 1
    count: 0
    init: () => { this.hp: 10 }
    hit: () => { this.hp = hp - 1 }
    stats: { armour: 2 }
}
Enemy.name: () => "orc"
this.Boss: Enemy { speed: speed * 2; hit: () => super.hit() }
orc: Enemy()
"#;

#[test]
fn an_object_keeps_its_identity_and_its_children_see_edits() {
    with_game(ENEMY, |game| {
        let orc: Object = game.engine.get(&game.module, "orc").unwrap();
        game.expect("g.first: g.Enemy; g.Enemy.count = 7; g.orc.hit()", "9");
        assert_eq!(summary(&game.edit("hp - 1", "hp - 4")), ["Replaced Enemy.hit"]);
        assert_eq!(game.engine.send::<i64>(&orc, "hit", ()).unwrap(), 5);
        assert_eq!(
            summary(&game.edit("armour: 2", "armour: 3; roar: () => armour")),
            ["Reset Enemy.stats.armour", "Added Enemy.stats.roar"]
        );
        assert_eq!(summary(&game.edit("\"orc\"", "\"troll\"")), ["Replaced Enemy.name"]);
        game.expect("[g.first === g.Enemy, g.orc.count, g.orc.stats.roar(), g.orc.name()]", r#"[true, 7, 3, "troll"]"#);
    });
}

#[test]
fn an_initializer_sees_what_it_would_in_a_fresh_run() {
    with_game(ENEMY, |game| {
        game.edit("speed * 2", "speed * 3");
        game.edit("speed * 3", "this.speed * 5");
        game.expect("g.Boss.speed", "5");
        game.expect("g.speed: 10; g.Boss.close(); g.Boss", "{speed: 5, hit: <closure>}");
        game.edit("this.speed * 5", "speed * 7");
        game.expect("g.removeSlot(\"speed\"); g.Boss", "{speed: 70, hit: <closure>}");
        game.refuse("count: 0", "count: count + 1", "`count`");
        game.edit("count: 0", "count: speed + 1; me: this; viaThis: () => this");
        game.expect(
            r#"f: g.Enemy.slotValue("viaThis"); [g.Enemy.count, g.Enemy.me === g.Enemy, f() === g.Enemy]"#,
            "[2, true, true]",
        );
    });
}

#[test]
fn a_slot_is_the_same_however_it_is_declared() {
    with_game("n: 0\nA: { f: () => 1; m: 0 }\n(x, y): [1, 2]\n", |game| {
        game.expect("g.n = 1; g.A.m = 2; g.x = 3", "3");
        let report = game.edit("n: 0\nA: { f: () => 1; m: 0 }", "A: { this.f: () => 1 }\nA.m: 0\nthis.n: 0");
        assert_eq!(summary(&report), [""; 0]);
        game.expect("[g.n, g.A.m, g.x]", "[1, 2, 3]");
        game.edit("[1, 2]", "[print(\"once\"), 6]");
        game.expect("[g.x, g.y]", "[null, 6]");
        assert_eq!(game.printed(), "once");
        game.refuse(", 6]", "]", "at least 2 elements");
    });
}

#[test]
fn an_entry_with_a_constant_key_is_a_slot() {
    with_game(r#"k: 9; m: %{ "hp": 1; 2: { n: 0 }; -1: () => 1; k: 0 }; same: m"#, |game| {
        game.expect(r#"g.m["hp"] = 5; g.m[2].n = 6; g.m["own"] = 7"#, "7");
        let report = game.edit("{ n: 0 }; -1: () => 1", "{ n: 0; o: 1 }; -1: () => 2; true: 3");
        assert_eq!(summary(&report), ["Added m[2].o", "Replaced m[-1]", "Added m[true]"]);
        game.expect(r#"m: g.same; f: m[-1]; [m["hp"], m[2].n, m[2].o, f(), m[true], m["own"]]"#, "[5, 6, 1, 2, 3, 7]");
        assert_eq!(summary(&game.edit("\"hp\": 1", "\"hp\": 2")), [r#"Reset m["hp"]"#]);
        assert_eq!(summary(&game.edit("k: 0", "k: 1")), ["Reset m", "Stale same"]);
    });
}

#[test]
fn a_new_parent_and_what_freeze_or_close_forbids_need_a_restart() {
    let text = "n: 1\nA: { a: 1; f: () => 1 }.freeze()\nB: A { b: 1; g: () => 1 }\nB.close()\nm: %{ 1: 1 }.freeze()\n";
    with_game(text, |game| {
        for (from, to, words) in [
            ("B: A", "B: Object", "the parent of `B`"),
            ("a: 1", "a: 2", "cannot change `A.a`: its holder is frozen"),
            ("b: 1", "b: 1; c: 1", "cannot add `B.c`: its holder is closed"),
            ("; g: () => 1", "", "cannot remove `B.g`"),
            ("1: 1", "1: 2", "cannot change `m[1]`"),
        ] {
            game.text = game.text.replace("n: 1", "n: print(2)");
            assert!(game.refuse(from, to, words).needs_restart());
            game.expect("g.n", "1");
            assert_eq!(game.printed(), "");
        }
        game.text = text.into();
        game.edit("f: () => 1", "f: () => 2");
        game.edit("b: 1", "b: 3");
        game.expect("[g.B.f(), g.B.b]", "[2, 3]");

        assert!(game.save("a: 1", "a: 4").needs_restart());
        assert!(game.engine.unload(FILE));
        game.engine.load(FILE).unwrap();
        game.edit("n: 1", "n: 5");
        game.expect("[g.A.a, g.n]", "[4, 5]");
    });
}

#[test]
fn what_was_computed_from_an_edit_is_stale() {
    let text = "size: 2\narea: size * size\ncost: area + 1\nviaCall: later()\nlazy: [() => size]\nalias: f\nresult: f()\n\
                A: { w: 1; twice: w * 2 }\nB: { ...A }\nown: A.w\nlocal: [1].each((size) => size)\n";
    let text = format!("f: () => 1\nlater: () => helper()\nhelper: () => size\n{text}").leak();
    with_game(text, |game| {
        assert_eq!(game.edit("size: 2", "size: 3").subjects(ChangeKind::Stale), ["area", "cost", "viaCall"]);
        game.expect("g.area", "4");
        assert_eq!(game.edit("f: () => 1", "f: () => 2").subjects(ChangeKind::Stale), ["result"]);
        assert_eq!(game.edit("w: 1", "w: 2").subjects(ChangeKind::Stale), ["A.twice", "own", "B"]);
        assert_eq!(game.edit("w: 2", "w: 2; grow: () => 1").subjects(ChangeKind::Stale), ["B"]);
        game.edit("own:", "Base: A()\nC: Base { c: 1 }\nown:");
        assert_eq!(game.edit("Base: A()", "Base: B()").subjects(ChangeKind::Stale), ["C"]);
    });
}

#[test]
fn a_removed_closure_goes_and_removed_data_stays() {
    with_game("n: 0\nf: () => 1\nuser: () => f()\nA: { hit: () => 1; hp: 3 }\na: A()\n", |game| {
        game.expect("g.user(); g.a.hit(); g.n = 4", "4");
        assert_eq!(summary(&game.edit("n: 0\nf: () => 1\n", "")), ["Removed n", "Removed f"]);
        assert!(game.show("g.user()").starts_with("! "));
        game.edit("hit: () => 1; ", "");
        assert!(game.show("g.a.hit()").contains("no slot `hit`"));
        game.edit("hp: 3", "hp: 3; miss: () => hp");
        assert_eq!(summary(&game.edit("A: { hp: 3; miss: () => hp }", "")), ["Removed A"]);
        game.expect("[g.n, g.a.miss()]", "[4, 3]");
    });
}

#[test]
fn a_declaration_that_comes_back_regains_its_value_and_identity() {
    const CUT: &str = "n: 0\nm: 0\nf: () => 1\nA: { hp: 1; hit: () => 1 }\n";
    with_game(format!("{CUT}end: 0").leak(), |game| {
        let handle: Function = game.engine.get(&game.module, "f").unwrap();
        game.expect(r#"g.n = 4; g.m = 5; g.A.hp = 6; g.held: [g.slotValue("f"), g.A]; 0"#, "0");
        game.edit(CUT, "");
        game.edit("end: 0", "end: 1");
        let report = game.edit("", &CUT.replace("m: 0", "m: 1").replace("=> 1", "=> 2"));
        assert_eq!(report.subjects(ChangeKind::Added), ["n", "m", "f", "A", "A.hp", "A.hit"]);
        game.expect(
            r#"[g.n, g.m, g.A.hp, g.A.hit(), g.held[0] === g.slotValue("f"), g.held[1] === g.A]"#,
            "[4, 1, 6, 2, true, true]",
        );
        assert_eq!(game.engine.call::<i64>(&handle, ()).unwrap(), 2);
    });
}

#[test]
fn slots_declared_outside_a_value_move_to_its_replacement() {
    with_game("make: (n) => { o: { base: n }; o }\nA: make(1)\nA.count: 0\nA.get: () => base + count\n", |game| {
        game.expect("g.A.count = 10", "10");
        game.edit("make(1)", "make(2)");
        game.expect("g.A.get()", "12");
    });
}

#[test]
fn a_declaration_can_change_its_kind() {
    with_game("x: 1\nuse: () => x\n", |game| {
        game.edit("x: 1", "x: () => 2");
        game.expect("g.x()", "2");
        game.edit("() => 2", "{ a: 3 }");
        game.expect("g.use().a; g.x = null", "null");
        game.edit("a: 3", "a: 4");
        game.expect("g.use().a", "4");
        game.refuse("use:", "x: 5\nuse:", "`x` is declared twice");
    });
}

#[test]
fn bare_statements_never_run_again() {
    with_game("print(1)\nA: { print(2) }\n", |game| {
        game.printed();
        let report = game.edit("print(1)", "print(3)\nprint(4)");
        assert_eq!(summary(&report), ["NotRun the statement at line 1", "NotRun the statement at line 2"]);
        assert_eq!(summary(&game.edit("print(2)", "print(5)")), ["NotRun the statement at line 3"]);
        assert_eq!(game.printed(), "");
    });
}

#[test]
fn on_reload_runs_once_after_a_change_and_can_migrate() {
    let text = "E: { init: () => { this.hp: 1 } }\ne: E()\nonReload: () => print(E.hasSlot(\"mana\"))\n";
    with_game(text, |game| {
        game.edit("E: {", "E: { mana: 5; other: 1;");
        assert_eq!(game.printed(), "true");
        game.expect("g.e.mana", "5");
        assert!(game.show("g.e.mana = 1").starts_with("! "));
        game.edit("print(E.hasSlot(\"mana\"))", "{ e.mana: E.mana }");
        game.expect("g.e.mana = 1", "1");

        let report = game.save("mana: 5", "mana: 6");
        assert!(report.is_applied() && report.error().unwrap().message().contains("already exists"), "{report}");
        game.expect("g.E.mana", "6");

        game.edit("e.mana: E.mana", "import(\"std:time\").nextFrame().value(); print(\"later\")");
        assert_eq!(game.tick(), "later");
    });
}

#[test]
fn importers_see_an_edit_of_what_they_import() {
    let main =
        "Lib: import(\"./lib/rules.protos\")\ndamage: Lib.damage\ncopy: Lib.base\nhit: () => damage() + Lib.base\n";
    with_files([(FILE, main), ("lib/rules.protos", "base: 1\ndamage: () => 10\n")], |game| {
        game.expect("g.hit()", "11");
        let report = game.engine.reload("lib/rules.protos", "base: 2\ndamage: () => 20\n");
        assert_eq!(
            report.to_string(),
            "reloaded lib/rules.protos\n  replaced: damage\n  reset: base\n  stale: copy (in game.protos)"
        );
        game.expect("g.hit()", "22");
    });
}

#[test]
fn huge_and_deep_declarations_are_no_trouble() {
    let deep = |leaf: u8| format!("deep: {}{leaf}{}", "{ a: ".repeat(400), " }".repeat(400));
    on_small_stack(|| {
        let mut engine = protos::Engine::new();
        for leaf in [1, 2] {
            let (sum, chain) = (format!("{leaf}{}", " + 1".repeat(20_000)), ".me".repeat(20_000));
            let curried = format!("{}{leaf}", "(x) => ".repeat(900));
            let text = format!("{}\nsum: {sum}\no: {{ me: this }}\no{chain}.x: 1\nf: {curried}\n", deep(leaf));
            assert!(engine.reload(FILE, text).is_applied());
            engine.load(FILE).unwrap();
        }
        let read = format!("g: import(\"./{FILE}\"); g.deep{} + g.sum + g.f{}", ".a".repeat(400), "(0)".repeat(900));
        assert_eq!(engine.eval_as::<i64>(read).unwrap(), 20_006);
    });
}
