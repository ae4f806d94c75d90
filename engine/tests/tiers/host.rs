//! Host types, lent values and callbacks, from hot code.

use protos::{Builder, Context, Engine, Function, HostType, protos_methods, protos_module};

use crate::tier::agreed;

#[derive(HostType, Default, Clone, Debug, PartialEq)]
struct Body {
    #[protos(get, set)]
    x: f64,
    #[protos(get, set)]
    single: f32,
    #[protos(get, set)]
    signed: i32,
    #[protos(get, set)]
    unsigned: u32,
    #[protos(get, set)]
    wide: i64,
    #[protos(get, set)]
    name: String,
    #[protos(get)]
    id: u32,
}

#[protos_methods]
impl Body {
    fn new() -> Body {
        Body::default()
    }

    fn push(&mut self, by: f64) {
        self.x += by;
    }

    fn while_changing(&mut self, cx: &mut Context, block: Function) -> protos::Result<f64> {
        cx.call(&block, ())
    }
}

#[derive(HostType)]
struct Token(#[protos(get, name = "x")] f64);

#[derive(HostType, Clone, Copy)]
#[protos(value)]
struct Entity(#[protos(get, name = "x")] u32);

#[derive(Default)]
struct Host;

#[protos_module("test:host", types(Body))]
impl Host {
    fn token() -> Token {
        Token(2.0)
    }

    fn spend(token: Token) -> f64 {
        token.0
    }

    fn entity(index: u32) -> Entity {
        Entity(index)
    }

    fn count(#[lent] total: &mut i64, by: i64) -> i64 {
        *total += by;
        *total
    }

    fn run(cx: &mut Context, block: Function, n: i64) -> protos::Result<protos::Value> {
        cx.call(&block, (n,))
    }
}

const PRELUDE: &str = r#"Host: import("test:host"); Body: Host.Body; Text: import("std:text/string")
notes: import("std:collections/list")()
attempt: block => notes.add(Text.of(Error.handle(block, error => error)))
"#;

fn start(builder: Builder, program: &str) -> (Engine, Function) {
    let mut engine = builder.build().unwrap();
    engine.register_provider::<Host>().unwrap();
    let function = engine.eval_as(format!("{PRELUDE}{program}")).unwrap();
    (engine, function)
}

/// What each `attempt` of the program comes to, in every tier.
#[track_caller]
fn attempts(program: &str) -> Vec<String> {
    agreed(|builder| {
        let (mut engine, notes) = start(builder, &format!("{program}\n() => notes"));
        engine.call(&notes, ()).unwrap()
    })
}

#[track_caller]
fn assert_ends(notes: &[String], words: &[&str]) {
    let last = &notes[notes.len() - words.len()..];
    assert!(last.iter().zip(words).all(|(note, words)| note.contains(words)), "{last:?}");
}

#[test]
fn fields_convert_and_refuse_as_in_the_interpreter() {
    let values = "[-1, 2147483647, 2147483648, -2147483648, -2147483649, 4294967295, 4294967296, 16777217,
        1152921573326323713, 1 << 70, 1 / 3, 0.1, -0.0, 1e300, 0.0 / 0.0, 2.0, null, \"text\"]";
    for (field, usual) in [
        ("x", "0.5"),
        ("x", "1"),
        ("single", "0.5"),
        ("single", "1"),
        ("signed", "1"),
        ("unsigned", "1"),
        ("wide", "1"),
        ("name", "\"a\""),
        ("id", "1"),
    ] {
        let notes = attempts(&format!(
            "body: Body(); write: value => {{ body.{field} = value; body.{field} }}
             for(value in {values}) {{ for(n, 0, 2) {{ attempt(() => write({usual})) }}; attempt(() => write(value)) }}
             attempt(() => body.{field}); body.freeze(); attempt(() => write({usual}))"
        ));
        assert_ends(&notes, &["Error"]);
    }
}

#[test]
fn a_loop_sees_what_methods_and_aliases_do_to_a_field() {
    let program = "
        sum: (a, b) => { total: 0.0; for(n, 0, 10) { total = total + a.x; b.x = b.x + 1; a.push(0.5) }; total }
        for(n, 0, 9) { sum(Body(), Body()) }
        body: Body(); attempt(() => sum(Body(), Body())); attempt(() => sum(body, body))";
    assert_eq!(attempts(program), ["22.5", "67.5"]);
}

#[test]
fn a_value_that_is_borrowed_or_gone_is_refused() {
    let program = "
        read: it => { total: 0.0; for(n, 0, 9) { total = total + it.x }; total }
        drain: (token, last) => { for(n, 0, 9) { token.x; if(n == last) { Host.spend(token) } } }
        body: Body(); token: Host.token()
        for(n, 0, 20) { read(body); drain(Host.token(), 8) }
        attempt(() => body.whileChanging(() => read(body)))
        attempt(() => drain(token, 4))
        attempt(() => read(Host.entity(3)))";
    assert_ends(&attempts(program), &["Error", "Error", "27.0"]);
}

#[test]
fn a_field_is_not_loaded_ahead_of_the_test_of_its_owner() {
    // Creating a slot keeps the tests of shapes in the loop. `plain.x` is where a host value has its address.
    let program = "
        fill: (it, boxes) => { total: 0.0; for(box in boxes) { box.b: it.x; total = total + it.x }; total }
        Box: { init: roomy => { this.a: 0; if(roomy) { this.b: 0 } } }
        Box(true); Box(true)
        for(n, 0, 20) { fill(Body(), [Box(false), Box(false), Box(false)]) }
        for(plain in [{ x: 2.0 }, { x: 2.0 }, { x: 2.0 }]) {
            attempt(() => fill(plain, [Box(false), Box(false)]))
        }";
    assert_eq!(attempts(program), ["4.0"; 3]);
}

#[test]
fn a_loan_ends_with_its_call() {
    let program = "
        kept: null
        (body, keeps) => { if(keeps) { kept = body }; for(n, 0, 9) { body.x = body.x + 1; Host.count(1) }; (kept.ifNull(() => body)).x }";
    let (x, total, expired, unlent) = agreed(|builder| {
        let ((mut engine, step), mut body, mut total) = (start(builder, program), Body::default(), 0_i64);
        let expired = engine.lend(&mut total, |engine| {
            (0..20).for_each(|n| _ = engine.call::<f64>(&step, (&mut body, n == 19)).unwrap());
            engine.call::<f64>(&step, (&mut body, false)).unwrap_err().to_string()
        });
        let unlent = engine.call::<f64>(&step, (&mut body, false)).unwrap_err().to_string();
        (body.x, total, expired, unlent)
    });
    assert_eq!((x, total), (190.0, 189));
    assert!(expired.contains("expired") && unlent.contains("lent"), "{expired}{unlent}");
}

#[test]
fn a_callback_may_change_all_that_its_caller_assumed() {
    let program = "
        rate: 1; Unit: { power: () => 1 }; unit: Unit {}
        sum: at => {
            total: 0
            for(n, 0, 30) {
                box: { held: [n] }
                Host.run(k => { if(k == at) { rate = 10; Unit.power = () => 100 }; [k, k] }, n)
                total = total + rate + unit.power() + box.held[0] - n
            }
            total
        }
        for(n, 0, 3) { sum(-1) }
        attempt(() => sum(20))";
    assert_eq!(attempts(program), ["1140"]);
}

#[test]
fn errors_and_returns_cross_callbacks() {
    let program = "
        Mishap: Error {}
        cleanups: 0
        through: (block, n) => (() => Host.run(k => Host.run(block, k), n)).ensure(() => { cleanups = cleanups + 1 })
        find: wanted => { for(n, 0, 9) { through(k => { if(k == wanted) { ^k } }, n) }; -1 }
        fail: wanted => Mishap.handle(() => { for(n, 0, 9) { through(k => { if(k == wanted) { Mishap().signal() } }, n) }; 0 }, e => 1)
        for(n, 12, 0) { attempt(() => [find(n), fail(n)]) }
        attempt(() => cleanups)";
    assert_ends(&attempts(program), &["[2, 1]", "[1, 1]", "160"]);
}

#[test]
fn a_report_has_the_frames_on_both_sides_of_a_callback() {
    let program = "inner: n => 1 / n\nmiddle: n => Host.run(inner, n)\n() => { for(n, 40, -1) { middle(n) } }";
    let report = agreed(|builder| {
        let (mut engine, run) = start(builder, program);
        engine.call::<()>(&run, ()).unwrap_err().to_string()
    });
    assert!(report.contains("inner") && report.contains("middle"), "{report}");
}

#[test]
fn a_return_to_a_dead_home_fails_inside_the_callback() {
    let program = "
        Maker: { make: () => k => { ^k } }
        guarded: (block, n) => Host.run(k => InvalidReturn.handle(() => block(k), error => -1), n)
        for(n, 0, 30) { attempt(() => guarded(Maker.make(), n)) }";
    assert_eq!(attempts(program), ["-1"; 30]);
}

#[test]
fn a_callback_tells_live_homes_from_dead_ones_wherever_they_were_made() {
    let program = "
        Maker: { make: () => k => { ^k } }
        old: Maker.make()
        guarded: (block, n) => Host.run(k => InvalidReturn.handle(() => block(k), error => -1), n)
        repeat: (block, last) => { sum: 0; for(n, 0, 30) { sum = sum + guarded(if(n == last) { block } else { k => 1 }, n) }; sum }
        below: last => { block: k => { ^[k] }; repeat(block, last) }
        within: last => { block: k => { ^[k] }; for(n, 0, 30) { guarded(if(n == last) { block } else { k => 1 }, n) } }
        for(n, 20, 30) { attempt(() => [repeat(old, n), below(n), within(n)]) }";
    let expected: Vec<String> = (20..30).map(|n| format!("[28, [{n}], [{n}]]")).collect();
    assert_eq!(attempts(program), expected);
}

#[test]
fn the_limit_on_depth_is_exact_in_a_callback() {
    let program = "
        deepest: 0
        inner: n => { deepest = n; inner(n + 1) + 1 }
        outer: (n, block) => if(n == 0) { Host.run(block, 0) } else { outer(n - 1, block) + 1 }
        for(n, 0, 9) { outer(9, k => k) }
        () => outer(20, inner)";
    let deepest = agreed(|builder| {
        let (mut engine, run) = start(builder.max_call_depth(200), program);
        assert!(engine.call::<()>(&run, ()).unwrap_err().message().contains("max_call_depth"));
        engine.bindings().get::<i64>("deepest").unwrap()
    });
    assert_eq!(deepest, 177);
}

#[test]
fn an_engine_may_move_between_calls() {
    let program = "total: 0; add: n => { total = total + [n][0] }\n() => { for(n, 0, 50) { add(n) }; total }";
    let totals = agreed(|builder| {
        let (mut engine, run) = start(builder, program);
        let first: i64 = engine.call(&run, ()).unwrap();
        let mut boxed = Box::new(engine);
        let second: i64 = boxed.call(&run, ()).unwrap();
        let elsewhere = std::thread::Builder::new().stack_size(256 << 10);
        let (third, mut engine) = std::thread::scope(|scope| {
            elsewhere.spawn_scoped(scope, || (boxed.call::<i64>(&run, ()).unwrap(), *boxed)).unwrap().join().unwrap()
        });
        [first, second, third, engine.call(&run, ()).unwrap()]
    });
    assert_eq!(totals, [1225, 2450, 3675, 4900]);
}
