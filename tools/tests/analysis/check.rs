//! Each rule, with what it must report and what it must not.

use protos::syntax::Source;
use protos_tools::{Checker, Report, Rule, Severity};

use crate::host::{Project, api};

const IMPORTS: &str = "World: import('game:world'); Math: import('math:scalar'); Text: import('std:text/string')
Time: import('std:time'); List: import('std:collections/list')\n";

fn check(text: &str) -> Report {
    Checker::new(api()).check(Source::new("a.protos", format!("{IMPORTS}{text}")), None).unwrap()
}

/// Each row is a script, what its one finding underlines, and a part of its words.
#[track_caller]
fn reports(severity: Severity, rule: Rule, rows: &[(&str, &str, &str)]) {
    for (text, marked, words) in rows {
        let report = check(text);
        let [finding] = &report.findings[..] else { panic!("{text}\n{report}") };
        let found = (finding.severity, finding.rule, finding.diagnostic.span.of(report.source.text()));
        assert_eq!(found, (severity, rule, *marked), "{text}");
        assert!(report.to_string().contains(words), "{text}\n{report}");
    }
}

#[track_caller]
fn accepts(texts: &[&str]) {
    texts.iter().for_each(|text| assert_eq!(check(text).to_string(), "", "{text}"));
}

#[test]
fn syntax_errors_stand_alone() {
    reports(Severity::Error, Rule::Syntax, &[("hp: nowhere\nhp += 1", "+=", "write `hp = hp + 1`")]);
}

#[test]
fn unknown_names() {
    reports(
        Severity::Error,
        Rule::UnknownName,
        &[
            ("speed: 1; print(sped)", "sped", "did you mean `speed`?"),
            ("prnt(1)", "prnt", "did you mean `print`?"),
            ("f: (count) => cuont + 1", "cuont", "did you mean `count`?"),
            ("x = 1", "x", "write `x: ...`"),
            ("print(x)\nx: 1", "x", "not created until line 4"),
            ("f: () => { print(x); x: 1 }", "x", "not created until"),
            ("if(true) { x: 1 }\nprint(x)", "x", "local to its block"),
            ("%{ hp: 1 }", "hp", "`\"hp\"`"),
            ("while(true) { break }", "break", "there is no `break`"),
            ("print(nil)", "nil", "write `null`"),
            ("o: { hp: 1 }\nf: () => hp", "hp", "no `hp`"),
            ("größe: 1; print(grüße)", "grüße", "`größe`"),
        ],
    );
    reports(Severity::Warning, Rule::UnknownName, &[("o: { hp: 1; f: () => mana }", "mana", "no `mana`")]);
    accepts(&[
        "f: () => g(); g: () => f()",
        "f: () => { g: () => later; later: 1; g() }",
        "o: { hp: 1; twice: hp * 2; f: () => hp + twice }",
        "Base: { f: () => mana }; child: Base { init: () => { this.mana: 1 } }",
        "f: () => hp; o: { hp: 1; m: f }",
        "this.x: 1; print(x)",
        "context.x: 1; print(x)",
        "Deck: Array { top: () => at(size() - 1) }",
        "(a, b): [1, 2]; print(a + b)",
        "print(process.args()); f: () => [filesystem, network, entropy, clock]",
    ]);
}

#[test]
fn duplicates() {
    reports(
        Severity::Error,
        Rule::Duplicate,
        &[
            ("x: 1\nx: 2", "x", "on line 3"),
            ("f: (x) => { x: 2 }", "x", "write `x = ...`"),
            ("{ hp: 1; hp: 2 }", "hp", "already"),
        ],
    );
    accepts(&["x: 1; f: () => { x: 2 }", "x: 1; context.removeSlot('x'); x: 2"]);
}

#[test]
fn imports() {
    reports(
        Severity::Error,
        Rule::UnknownModule,
        &[
            ("import('std:tiem')", "'std:tiem'", "did you mean `std:time`?"),
            ("import('std:list')", "'std:list'", "`std:collections/list`"),
            ("import('game:wrld')", "'game:wrld'", "`game:world`"),
            ("import('enemy')", "'enemy'", "starts with `./`"),
        ],
    );
    accepts(&["import('other:thing').anything(1)", "import('app:x')", "f: (import) => import('nothing')"]);
}

#[test]
fn members() {
    reports(
        Severity::Error,
        Rule::UnknownMember,
        &[
            ("World.spawnEnmy(1)", "spawnEnmy", "did you mean `spawnEnemy`?"),
            ("World.spawn_enemy(1)", "spawn_enemy", "did you mean `spawnEnemy`?"),
            ("f: () => World.TILES", "TILES", "`TILE`"),
            ("import('math:scalar').flor(1)", "flor", "`floor`"),
            ("M: Math; M.pi", "pi", "`PI`"),
            ("Text.splt('a', 'b')", "splt", "`split`"),
            ("body: World.spawnEnemy(1); body.y = 2", "y", "`Body` has no member `y`"),
            ("World.spawnEnemy(1).velocity().lenght()", "lenght", "`length`"),
            ("for(body in World.bodies()) { body.velocty() }", "velocty", "`velocity`"),
            ("World.load('a').value().length", "length", "size()"),
            ("f: () => me.velocty()", "velocty", "`velocity`"),
            ("import('math:vector').quat.IDENTITY.invers()", "invers", "`inverse`"),
            ("World.Body.make()", "make", "the type `Body`"),
            ("import('math:random').seeded(1).flaot()", "flaot", "`float`"),
            ("xs: List(); xs.push(1)", "push", "`xs.add(...)`"),
            ("[1].push(2)", "push", "fixed size"),
        ],
    );
    accepts(&[
        "World.hasSlot('x'); World.Body.recognizes(1); World.TILE + 1",
        "Math.double: (x) => x * 2; Math.double(1)",
        "M: Math; M = Text; M.split('a', 'b')",
        "f: (Math) => Math.anything",
        "xs: [1]; xs.tag: 1; xs.tag",
        "Array: (...xs) => ({ all: xs }); [1].all",
        "import('math:vector').vec3(1, 2, 3).z + World.spawnEnemy(1).x",
    ]);
}

#[test]
fn arguments() {
    reports(
        Severity::Error,
        Rule::Arguments,
        &[
            ("World.spawnEnemy()", "spawnEnemy", "takes 1 to 2 arguments, but was given 0"),
            ("World.spawnEnemy(1, 'a', 3)", "spawnEnemy", "it is `spawnEnemy(hp: Integer, name?: String?) -> Body`"),
            ("World.spawnEnemy(1, nmae: 'a')", "spawnEnemy", "did you mean `name`?"),
            ("World.spawnEnemy(name: 'a')", "spawnEnemy", "needs `hp`"),
            ("World.spawnEnemy(1, 'a', name: 'b')", "spawnEnemy", "both by position and by name"),
            ("World.spawnEnemy(1, 2, 3, ...[])", "spawnEnemy", "was given 3"),
            ("World.bodies() { }", "bodies", "takes no arguments"),
            ("vec2: import('math:vector').vec2; vec2(1)", "vec2", "takes 2 arguments"),
            ("import('math:vector').quat(1)", "quat", "takes 4 arguments"),
            ("import('mod:tools').twice(1, 2)", "twice", "takes 1 argument"),
            ("World.spawnEnemy(1).x()", "x", "leave out the parentheses"),
            ("Text.trim()", "trim", "takes 1 argument"),
            ("print(1, 2)", "print", "takes 1 argument"),
        ],
    );
    accepts(&[
        "World.spawnEnemy(...[1]); World.spawnEnemy(1, name: 'a'); Text.padStart('a', 2, fill: '0')",
        "import('std:collections/array').reverse([1], 2)",
        "Math.floor = (a, b) => a; Math.floor(1, 2)",
        "blank: Range { }; blank.init(1, 2)",
        "f: (a) => a; f(); f(1, 2); List(1, 2, 3)",
    ]);
}

#[test]
fn pitfalls() {
    let warns = |rule, rows| reports(Severity::Warning, rule, rows);
    warns(
        Rule::Shadowing,
        &[
            ("x: 0; if(true) { x: x + 1 }", "x", "write `x = ...`"),
            ("x: 0; for(i in [1]) { x: i + 2 * x; print(x) }", "x", "a new `x`"),
            ("x: 0; bump: () => { x: x + 1 }", "x", "a new `x`"),
        ],
    );
    warns(Rule::Interpolation, &[("hp: 1; print('hp ${hp}')", "'hp ${hp}'", "Text.format(\"{}\", hp)")]);
    warns(
        Rule::DroppedFuture,
        &[
            ("Time.after(1)", "after", "`.value()`"),
            ("f: () => { Time.after(1); print(1) }", "after", "nothing waits"),
            ("f: () => while(true) { if(true) { Time.nextFrame() } }", "nextFrame", "nothing waits"),
        ],
    );
    warns(Rule::CountsDown, &[("f: (n) => for(i, 1, n) { print(i) }", "1, n", "counts down")]);
    warns(Rule::Unreachable, &[("f: () => { ^1; print(2); ^nowhere; print(3) }", "print", "unreachable")]);
    warns(Rule::Identity, &[("print(1 !== { a: 1 })", "!==", "always `true`")]);
    accepts(&[
        "x: 0; o: { x: x + 1 }; if(true) { y: x + 1; x = x + y }",
        "print('echo ${HOME} costs $1 {} ${')",
        "Time.after(1).value(); f: () => Time.after(1); t: Time.after(1); Time.after(1).then(print)",
        "n: 3; for(i, 0, n) { }; for(i, 1, n + 1) { }; for(i, 1, 5) { }",
        "f: (a) => { if(a) { return 1 }; 2 }",
    ]);
}

#[test]
fn what_is_run_to_see_it_fail_is_left_alone() {
    accepts(&[
        "SlotNotFound.handle(() => missing, (error) => null)",
        "fails: (body) => Error.handle(() => { body(); false }, (error) => true)\nfails(() => Math.floor())",
        "import('std:test/assertions').signals(Error, () => Text.nothing)",
    ]);
    let long = "Error.handle(() => { print(1); print(2); print(3); Math.flor(1) }, (error) => null)";
    reports(Severity::Error, Rule::UnknownMember, &[(long, "flor", "`floor`")]);
    reports(Severity::Error, Rule::UnknownName, &[("Error.handle(() => 1, (error) => eror)", "eror", "`error`")]);
}

#[test]
fn a_comment_silences_one_line() {
    accepts(&["one // check: ignore", "// check: ignore, since the host defines it\none"]);
    reports(Severity::Error, Rule::UnknownName, &[("one // check: ignore\ntwo", "two", "no `two`")]);
}

#[test]
fn other_files_are_read() {
    let project = Project::new(&[
        ("base.protos", "speed: 1\nBase: { update: () => think() }"),
        ("child.protos", "Lib: import('./base.protos')\nLib.Base { think: () => Lib.sped }\nimport('./gone.protos')"),
        ("package.toml", ""),
        ("dice/module.protos", "secret: 1\nthis.roll: () => secret"),
        ("main.protos", "Dice: import('self:dice'); Dice.roll(); Dice.secret"),
    ]);
    assert_eq!(project.check("base.protos").unwrap().to_string(), "");
    let report = project.check("child.protos").unwrap();
    assert_eq!((report.count(Severity::Warning), report.count(Severity::Error)), (1, 1), "{report}");
    assert!(report.to_string().contains("did you mean `speed`?") && report.to_string().contains("no such file"));
    let report = project.check("main.protos").unwrap();
    assert!(report.findings.len() == 1 && report.to_string().contains("no member `secret`"), "{report}");
}

#[test]
fn json_counts_scalars_however_the_file_was_saved() {
    for text in ["x: 1\n'😀é' + nope\n", "\u{feff}x: 1\r\n'😀é' + nope", "#!protos\r'😀é' + nope\r"] {
        let report = Checker::new(api()).check(Source::new("a.protos", text), None).unwrap();
        let expected = serde_json::json!([{
            "file": "a.protos", "line": 2, "column": 8, "endLine": 2, "endColumn": 12,
            "severity": "error", "rule": "unknown-name", "message": "there is no `nope` here", "help": null,
        }]);
        assert_eq!(Report::to_json([&report]).parse::<serde_json::Value>().unwrap(), expected);
    }
}
