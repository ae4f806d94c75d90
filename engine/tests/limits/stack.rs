//! Whatever is deep, the thread's stack holds: for the host's operations, and in a callback that has left little of it.

use std::time::Duration;

use protos::{
    Context, Engine, ErrorKind, Function, HostType, JitStress, OnError, Result, Serde, Threads, Value, protos_module,
};
use serde_json::Value as Json;

use crate::on_small_stack;

#[derive(Default)]
struct Host;

#[derive(HostType)]
struct Link(#[protos(get, trace)] Value);

#[protos_module("test:host")]
impl Host {
    fn apply(cx: &mut Context, block: Function) -> Result<Value> {
        cx.call(block, ())
    }

    /// The report of the block's failure.
    fn report(cx: &mut Context, block: Function) -> Option<String> {
        cx.call::<()>(block, ()).err().map(|error| error.to_string())
    }

    fn echo(data: Serde<Json>) -> Serde<Json> {
        data
    }

    fn link(next: Value) -> Link {
        Link(next)
    }
}

const NAMES: &str = r#"
Host: import("test:host")
Data: import("std:data")
List: import("std:collections/list")
Text: import("std:text/string")
nest: (count, wrap) => { nested: 1; for(i, 0, count) { nested = wrap(nested) }; nested }
"#;

/// Interpreted, with the compiler's thread, and with compiling on this one.
fn in_each_tier(test: impl Fn(Engine) + Sync) {
    let deep = format!("value: () => {}1{}", "if(true) { (() => ".repeat(300), ")() }".repeat(300));
    for builder in [Engine::builder().jit(false), Engine::builder(), Engine::builder().jit_stress(JitStress::Eager)] {
        let builder = builder.on_error(OnError::Continue).threads(Threads::Inline).output(std::io::sink());
        let builder = builder.app_module("app:deep", &deep).app_module("app:broken", "[".repeat(2_000));
        on_small_stack(|| {
            let mut engine = builder.build().unwrap();
            engine.register_provider::<Host>().unwrap();
            test(engine);
        });
    }
}

/// Each answers `true`.
const HEAVY_WORK: &[&str] = &[
    r#"import("app:deep").value() == 1"#,
    r#"Text.contains(Host.report(() => import("app:broken")), "levels deep")"#,
    r#"Text.contains(Host.report(() => { lenght: nest(99, (x) => { { x: [x] } }); length }), "lenght")"#,
    r#"Text.contains(Host.report(() => Error { x: nest(99, (x) => %{ 1: [x] }) }.signal()), "...")"#,
    "print(nest(99, (x) => %{ List(x): { y: 1 } })); true",
    r#"cycle: List(); cycle.add(cycle); Text.contains(Host.report(() => Host.echo(cycle)), "too deeply")"#,
    "Host.echo(nest(7, (x) => { { x: x } }))[\"x\"].size() == 1",
    "Data.toJson(Data.copy(nest(999, (x) => [x]))).size() == 1999",
    "big: (1 << 90000) - 1; Text.parseInteger(Text.of(big * big)).div(big) == big",
    "List.from(Range(0, 3000)).sort((a, b) => a > b).sort((a, b) => a - b < 0)[0] == 0",
    "down: (n) => if(n == 0) { 0 } else { 1 + down(n - 1) }; down(5000) == 5000",
    "down: (n) => if(n == 0) { 0 } else { [n].each((x) => down(x - 1)).size() }; down(2000) == 1",
    "((x) => x).parallel(nest(999, (x) => [x])).cancel(); true",
];

#[test]
fn heavy_work_fits_in_the_innermost_callback() {
    in_each_tier(|mut engine| {
        for work in HEAVY_WORK {
            let dive = "(levels) => if(levels == 0) { work() } else { Host.apply(() => dive(levels - 1)) }";
            let count = "deepest: 0; probe: () => { deepest = deepest + 1; Host.apply(probe) }";
            engine
                .eval(format!("{NAMES}{count}\nwork: () => {{ {work} }}\ndive: {dive}\nfound: () => deepest"))
                .unwrap();
            let [probe, found, dive]: [Function; 3] =
                ["probe", "found", "dive"].map(|it| engine.bindings().get(it).unwrap());
            assert_eq!(engine.call::<()>(probe, ()).unwrap_err().kind(), ErrorKind::Limit);
            let outcomes =
                (0..engine.call::<u32>(found, ()).unwrap()).rev().map(|it| engine.call::<bool>(&dive, (it,)));
            let mut outcomes = outcomes.filter(|it| !it.as_ref().is_err_and(|error| error.kind() == ErrorKind::Limit));
            assert_eq!(outcomes.next().map(|it| it.map_err(|error| error.to_string())), Some(Ok(true)), "{work}");
        }
    });
}

#[test]
fn deep_values_are_refused_by_conversions_collected_and_dropped() {
    in_each_tier(|mut engine| {
        for wrap in [
            "[x]",
            "%{ 1: x }",
            "{ { x: x } }",
            "Host.link(x)",
            "(() => x).future().then((y) => [y])",
            "{ f: () => x; f.self: f; f }",
            "{ context }",
        ] {
            let make = format!("{NAMES}nest(10000, (x) => {wrap})");
            let [dropped, _kept] = [(); 2].map(|()| engine.eval(&make).unwrap());
            _ = engine.convert::<Serde<Json>>(&dropped);
            assert!(format!("{dropped:?}").len() < 100);
            drop(dropped);
            engine.tick(0.0).unwrap();
            assert!(engine.collect_for(Duration::MAX));
        }
        let error = engine.eval_as::<Serde<Json>>(format!("{NAMES}nest(200, (x) => [x])")).unwrap_err();
        assert!(error.message().contains("nested too deeply"), "{error}");
        engine.eval(format!("{NAMES}all: [nest(10000, Host.link), nest(10000, (x) => (() => x).future())]")).unwrap();
    });
}

#[test]
fn tasks_that_own_each_other_are_cancelled_at_any_depth() {
    in_each_tier(|mut engine| {
        let script = r#"
            Tasks: import("std:tasks")
            (cleaned, bottom): [0, Tasks.Promise()]
            own: (n) => (() => {
                if(n == 0) { bottom.resolve(null) } else { own(n - 1) }
                (() => Tasks.Promise().future().value()).ensure(() => { cleaned = cleaned + 1 })
            }).future()
            top: own(9999)
            bottom.future().value()
            Cancelled.handle(() => top.cancel().value(), (error) => cleaned)"#;
        assert_eq!(engine.run_source("owners", script).unwrap().as_i64(), Some(10_000));
    });
}

#[test]
fn a_long_chain_of_imports_loads_and_reloads() {
    const FILES: usize = 2_000;
    in_each_tier(|mut engine| {
        let text = |n: usize, step: u8| format!("next: import(\"./{}.protos\")\nsum: () => next.sum() + {step}", n + 1);
        assert!(engine.reload(format!("{FILES}.protos"), "sum: () => 0").is_applied());
        assert!((0..FILES).all(|n| engine.reload(format!("{n}.protos"), text(n, 1)).is_applied()));
        let first = engine.load("0.protos").unwrap();
        assert!(engine.reload(format!("{}.protos", FILES - 1), text(FILES - 1, 2)).is_applied());
        assert_eq!(engine.send::<usize>(first, "sum", ()).unwrap(), FILES + 1);
    });
}
