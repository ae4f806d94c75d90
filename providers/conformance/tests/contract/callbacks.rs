//! Scripts that a provider's function calls.

use protos::ErrorKind;

use crate::support::{WAYS, builder, check, check_on, engines};

#[test]
fn a_context_calls_sends_gets_and_sets() {
    check(&[
        ("K.apply((a, b) => K.apply(() => a + b), 1, 2)", "3"),
        ("K.apply(K.sum, ...List.filled(100, 1).toArray())", "100"),
        (r#"K.ask({ own: "!"; say: (a, b) => b + this.own }, "say")"#, "two!"),
        (
            r#"K.ask({ say: (a, b) => a }, "say")"#,
            "ForeignError: `ask` failed: the result: expected a String, found an Integer",
        ),
        (r#"K.ask({}, "say")"#, "SlotNotFound: ..."),
        (r#"o: { n: 1 }; K.increment(o, "n"); o.n"#, "2"),
        (r#"K.increment({ n: 1 }.freeze(), "n")"#, "Error: ..."),
        ("n: [5]; K.keep(() => n[0])", "null"),
        ("for(i, 0, 9) { [i] }; K.callKept()", "5"),
        (r#"K.apply(() => import("kit:mixed").steps(1))"#, "2"),
    ]);
}

#[test]
fn an_error_or_a_return_goes_on_as_itself_only_if_it_is_unchanged() {
    check(&[
        ("e: Error(); caught(() => K.apply(() => K.apply(() => e.signal()))) === e", "true"),
        ("e: Error(); caught(() => K.finally(() => e.signal(), () => { [1]; fail() })) === e", "true"),
        ("o: { f: () => { K.apply(() => K.apply(() => { ^[7] })); 8 } }; o.f()", "[7]"),
        ("o: { f: () => { K.finally(() => { ^[7] }, () => [1]); 8 } }; o.f()", "[7]"),
        ("o: { f: () => { K.swallow(2, () => { ^7 }) } }; o.f()", "2"),
        (
            "o: { f: () => { K.wrap(() => { ^7 }) } }; o.f()",
            "ForeignError: `wrap` failed: wrapped: a `^` is leaving...",
        ),
        ("caught(() => K.wrap(() => 1.half)).message", "wrapped: an Integer has no slot `half`"),
        (
            "e: Error(); K.postpone(() => e.signal()); caught(() => K.postpone(() => 1)).parent() === ForeignError",
            "true",
        ),
        ("o: { f: () => () => { ^1 } }; K.apply(o.f())", "InvalidReturn: ..."),
        (
            "log: List(); inner: () => (() => fail()).ensure(() => log.add(1))
             caught(() => (() => K.apply(inner)).ensure(() => log.add(2))); log",
            "List[1, 2]",
        ),
        ("e: Error(); caught(() => (() => e.signal()).ensure(() => K.swallow(1, () => fail()))) === e", "true"),
        ("o: { f: () => { (() => { ^1 }).ensure(() => K.swallow(1, () => { ^2 })) } }; o.f()", "1"),
    ]);
}

#[test]
fn a_callback_cannot_wait_but_can_start_tasks() {
    check(&[
        ("K.apply(() => K.later(1).value())", "Error: a callback from a host's function cannot wait for a Future"),
        ("f: K.later(1); f.value(); K.apply(() => f.value())", "1"),
        ("K.apply(() => caught(() => K.later(1).value())); K.later(2).value()", "2"),
    ]);
    for mut engine in engines() {
        let start =
            r#"K: import("kit:all"); K.apply(() => (() => K.apply(() => 2) + K.later(1).value()).future()).value()"#;
        assert_eq!(engine.run_source("tasks", start).unwrap().as_i64(), Some(3));
    }
}

#[test]
fn a_pending_cancellation_wins_over_that_error_and_no_native_can_swallow_it() {
    for (call, expected) in [
        ("K.apply(() => body.during(wait))", r#"["inner", "outer"]"#),
        ("K.wrap(wait)", r#"["inner", "outer"]"#),
        ("K.swallow(1, wait)", r#"["inner", "outer"]"#),
        (r#"K.finally(wait, () => log.add("native's"))"#, r#"["inner", "native's", "outer"]"#),
    ] {
        let script = format!(
            r#"K: import("kit:all"); log: import("std:collections/list")(); body: K.Body(1)
               noting: (work, word) => (() => Error.handle(work, (error) => log.add("handled"))).ensure(() => log.add(word))
               wait: () => noting(() => K.later(1).value(), "inner")
               task: (() => {{ task.cancel(); noting(() => {call}, "outer"); log.add("went on") }}).future()
               Cancelled.handle(() => task.value(), (error) => {{ body.x = 2; log }})"#
        );
        for mut engine in engines() {
            let log = engine.run_source("cancelled", &script).unwrap();
            assert_eq!(format!("{:?}", engine.convert::<Vec<&str>>(log).unwrap()), expected, "{call}");
        }
    }
}

#[test]
fn a_limit_leaves_nothing_borrowed() -> protos::Result<()> {
    for way in WAYS {
        let mut engine = way.engine(builder().max_call_depth(100));
        let body = engine.eval(r#"import("kit:all").Body(1)"#)?;
        let runaway = engine.eval(r#"f: () => 1 + f(); (b) => b.during(() => import("kit:all").whileReading(f))"#)?;
        assert_eq!(engine.call::<()>(runaway, (&body,)).unwrap_err().kind(), ErrorKind::Limit);
        assert_eq!(engine.send::<f64>(body, "intoX", ())?, 1.0);
        check_on(&mut engine, &[("K.bump()", "1")]);
    }
    Ok(())
}

#[test]
fn borrows_outlast_callbacks_and_end_with_a_panic() {
    check(&[
        (
            r#"texts: List("a" + K.NAME); bodies: List(K.Body(2))
               K.outlast(texts, bodies, () => { texts.clear(); bodies.clear(); for(i, 0, 50) { ["b" + K.NAME, K.Body(i)] } })"#,
            "akit 2",
        ),
        (
            r#"text: ""; for(i, 0, 300) { text = text + "a" }; before: text + " 0"
               K.outlast([text], [K.Body(0)], () => for(i, 0, 300) { text = text + "bbbbbbbbbbbbbbbb" }) == before"#,
            "true",
        ),
        ("K.whileReading(() => K.whileReading(() => 1))", "1"),
        (
            "K.whileReading(() => K.bump())",
            "Error: the session of `bump`: the `protos_conformance::Kit` is already borrowed...",
        ),
        (
            "b: K.Body(1); kept: null; caught(() => K.crashAfter(b, (lent) => { kept = lent; lent.x = 2 })); [b.x, kept, K.bump()]",
            "[2.0, Body{<unavailable>}, 1]",
        ),
    ]);
}

#[test]
fn a_stack_trace_runs_through_callbacks() {
    let script = "K: import(\"kit:all\")\ninner: () => 1.half\nmiddle: () => K.apply(inner)\nouter: () => K.apply(middle)\nouter()";
    for mut engine in engines() {
        let error = engine.eval(script).unwrap_err();
        let stack: Vec<String> = error.stack().iter().map(ToString::to_string).collect();
        assert_eq!(
            stack,
            ["inner (<eval>:2:16)", "middle (<eval>:3:17)", "outer (<eval>:4:16)", "<top level> (<eval>:5:1)"]
        );
    }
}

#[test]
fn no_native_can_swallow_a_limit() {
    for way in WAYS {
        let mut engine = way.engine(builder().max_memory(2 << 20).max_call_depth(100));
        for runaway in ["f: () => 1 + f(); f()", "all: []; while(true) { all = [all] }"] {
            let script = format!(
                r#"K: import("kit:all"); run: () => {{ K.bump(); {runaway} }}
                   (() => Error.handle(() => K.swallow(9, () => K.swallow(9, run)), K.bump)).ensure(K.bump)"#
            );
            let error = engine.eval(script).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Limit, "{error}");
        }
        let deep = "f: (n, last) => if(n == 0) { last() } else { 1 + f(n - 1, last) }";
        check_on(
            &mut engine,
            &[
                ("K.bump()", "3"),
                (&format!("{deep}; f(60, () => K.apply(() => f(60, () => 0)))"), "Limit: ..."),
                (&format!("{deep}; f(40, () => K.apply(() => f(40, () => 0)))"), "80"),
            ],
        );
    }
}

#[test]
fn natives_and_callbacks_cannot_overflow_a_small_stack() {
    let run = || {
        let limit = "Limit: the host's functions and their callbacks are nested past the limit of the thread's stack";
        for way in WAYS {
            check_on(
                &mut way.engine(builder()),
                &[
                    ("f: () => K.apply(f); f()", limit),
                    ("f: () => K.swallow(2, f); f()", limit),
                    (
                        "cycle: List(); cycle.add(cycle); f: () => { caught(() => K.tree(cycle)); K.apply(f) }; f()",
                        limit,
                    ),
                    ("K.apply(() => K.apply(() => 1))", "1"),
                ],
            );
        }
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(run).unwrap().join().unwrap();
}
