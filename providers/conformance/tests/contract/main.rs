//! The provider contract, for a provider that is linked in and for the same one loaded from a shared library.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};

use protos::{Engine, OnError, Stress};
use protos_conformance::Game;

/// Runs `check` on a linked and a loaded provider, each with and without the collector running at every chance.
fn with_each_engine(check: impl Fn(&mut Engine, bool)) {
    let library =
        std::env::current_exe().unwrap().with_file_name(format!("{DLL_PREFIX}protos_conformance{DLL_SUFFIX}"));
    for is_linked in [true, false] {
        for stress in [None, Some(Stress::Full), Some(Stress::Incremental)] {
            let builder = Engine::builder().on_error(OnError::Continue);
            let mut engine =
                stress.into_iter().fold(builder, |builder, it| builder.collector_stress(it)).build().unwrap();
            // SAFETY: it is this crate's own library.
            let loaded = if is_linked {
                engine.register_provider::<Game>()
            } else {
                unsafe { engine.load_provider_library(&library) }
            };
            loaded.unwrap();
            check(&mut engine, is_linked);
        }
    }
}

/// What `print` would write for the script's last value, or the message of its error.
fn shown(engine: &mut Engine, script: &str) -> String {
    let text = format!("W: import(\"game:world\"); import(\"std:text/string\").of((() => {{ {script} }})())");
    engine.eval_as(text).unwrap_or_else(|error| format!("error: {}", error.message()))
}

#[test]
fn each_feature_works() {
    with_each_engine(|engine, is_linked| {
        for (script, expected) in [
            ("W.MAX_ENEMIES", "64"),
            ("b: W.Body(1); for(i, 0, 3) { b.x = b.x + b.speed() }; b", "Body{x: 28.0, onHit: null}"),
            (
                "B: W.Body; [B(1, speed: 2).speed(), B.LIMIT, B.recognizes(B(1)), B.recognizes(1)]",
                "[2.0, 9.0, true, false]",
            ),
            ("b: W.Body(1); b.onHit = (n) => b.x + n; for(i, 0, 9) { [i] }; b.onHit(2)", "3.0"),
            ("t: 0; (W.Body(1) + W.Body(2)).each((p) => { t = t + p }); t", "12.0"),
            (
                "b: W.Body(1); b.absorb(b)",
                "error: argument `other` of `absorb`: the `Body` is already borrowed mutably",
            ),
            ("b: W.Body(1); W.consume(b, 2); b.x", "error: the receiver of `x`: the `Body` has been moved to the host"),
            ("b: W.Body(1); Error.handle(() => W.consume(b, \"2\"), (e) => b.x)", "1.0"),
            ("[W.id(3), W.id(3) === W.id(3), %{ W.id(3): 1 }[W.id(3)], W.id(4).index]", "[Id{index: 3}, true, 1, 4]"),
            ("[W.Team.Blue.variant, W.Team.Red == W.Team.Blue]", "[\"Blue\", false]"),
            ("s: W.Shape.Circle(2); [s.radius, s.side, s == W.Shape.Circle(2), s == 1]", "[2.0, null, true, false]"),
            ("W.withBody((b) => { b.x = 5 })", "5.0"),
            (
                "kept: null; W.withBody((b) => { kept = b }); kept.x",
                "error: the receiver of `x`: the `Body` has expired: it was lent for a call that has returned",
            ),
            ("o: { f: () => { W.withBody((b) => { (() => { ^7 }).ensure(() => 1) }); 8 } }; o.f()", "7"),
            ("E: Error {}; e: E(); E.handle(() => W.withBody((b) => e.signal()), (got) => got === e)", "true"),
            (
                "W.withBody((b) => W.loadLevel(\"a\").value())",
                "error: a callback from a host's function cannot wait for a Future",
            ),
            (
                "f: () => W.withBody((b) => f()); f()",
                "error: the host's functions and their callbacks are nested past the limit of the thread's stack",
            ),
            ("o: { n: 1 }; W.bump(o, \"n\"); o.n", "2"),
            ("[W.sum(1), W.sum(1, 2, 3)]", "[1, 6]"),
            (
                "P: { tags: [\"a\"] }; W.restock(P { name: \"axe\"; count: 1 })",
                "{name: \"axe\", count: 2, tags: [\"a\"]}",
            ),
            (
                "v: 2 * W.up() + W.up() / 2; [v, v.y, v.length(), v == W.up() * 2.5]",
                "[vec3(0.0, 2.5, 0.0), 2.5, 2.5, true]",
            ),
            ("[W.loadLevel(\"a\").value(), W.slow(1).value()]", "[\"a!\", 2]"),
            ("t: 0; W.onHit((d) => { t = t + d }); W.hit(3); t", "3"),
        ] {
            assert_eq!(shown(engine, script), expected, "{script}, linked: {is_linked}");
        }
    });
}
