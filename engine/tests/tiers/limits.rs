//! Depth, memory and being stopped.

use protos::{Function, Threads};

use crate::tier::{Tier, agreed, trace};

#[test]
fn recursion_goes_far_deeper_than_the_thread_has_room_for() {
    let program = "
        sum: n => if(n == 0) { 0 } else { box: { n: n }; sum(n - 1) + box.n }
        find: (n, found) => if(n == 0) { found(7) } else { (() => find(n - 1, found)).ensure(() => { left = left + 1 }) }
        left: 0
        search: n => { find(n, value => { ^value }); 0 }
        print([sum(30000), search(9000), left])";
    for tier in &Tier::COMPILED[..2] {
        let run = || trace(tier.builder(), program);
        let small = std::thread::Builder::new().stack_size(400 << 10);
        let printed = std::thread::scope(|scope| small.spawn_scoped(scope, run).unwrap().join().unwrap());
        assert_eq!(printed, "[450015000, 7, 9000]\n");
    }
}

#[test]
fn the_limit_on_depth_is_exact() {
    for calls in [
        "down: n => { deepest = n; down(n + 1) + 1 }",
        "leaf: n => { deepest = n }; step: n => leaf(n); down: n => { step(n); down(n + 1) + 1 }",
        "Node: { init: n => { deepest = n; this.next: Node(n + 1) } }; down: n => Node(n)",
        "down: (n, ...rest) => { deepest = n; [n + 1].each(down) }",
        "down: n => { for(k, 0, 3) { deepest = (m => m)(n) }; down(...[n + 1]) }",
    ] {
        let outcomes = agreed(|builder| {
            let mut engine = builder.max_call_depth(60).build().unwrap();
            let down: Function = engine.eval_as(format!("deepest: 0; {calls}; down")).unwrap();
            let mut attempt = || {
                let error = engine.call::<()>(&down, (0,)).unwrap_err();
                (engine.bindings().get::<i64>("deepest").unwrap(), error.to_string())
            };
            [attempt(), attempt(), attempt()]
        });
        assert!(
            outcomes.iter().all(|it| *it == outcomes[0] && it.0 > 15 && it.1.contains("max_call_depth")),
            "{outcomes:?}"
        );
    }
}

#[test]
fn fuel_runs_out_at_the_same_place() {
    for spin in [
        "while(true) { count = count + 1 }",
        "step: () => { count = count + 1 }; twice: () => { step(); step() }; while(true) { twice(); twice() }",
        "down: n => { if(n > 0) { down(n - 1); down(n - 1) }; (() => { count = count + 1 })() }; down(60)",
        "while(true) { for(k, 0, 3) { count = count + List(1, 2).reduce((p, q) => p + q, List().reduce(print, 0)) } }",
        "table: Map(); while(true) { count = count + table.atIfAbsent(count, () => 1); table[[count]] = 1 }",
        "long: Text.repeat(\"ab\", 900); while(true) { if(long + \"c\" === long + \"d\") { 0 }; count = count + 1 }",
        "Pair: { init: n => { this.n: n }; next: () => Pair(this.n + 1) }; last: Pair(0)
         while(true) { last = (last {}).next().next(); count = count + 1 }",
        "held: { get: () => 1 }; while(true) { for(k, 0, 40) { get: held.get; count = count + get() } }",
        "named: List(1, 2); named.name: 3; while(true) { for(k in named) { count = count + k } }",
        "while(true) { count = count + Error.handle(() => (() => Error().signal())(), error => 1) }",
    ] {
        let run = |tier: Tier| {
            let mut engine = tier.builder().fuel(12_345).build().unwrap();
            let imports = r#"List: import("std:collections/list"); Text: import("std:text/string")"#;
            let run: Function = engine.eval_as(format!("{imports}; count: 0; () => {{ {spin} }}")).unwrap();
            let mut attempt = || {
                let error = engine.call::<()>(&run, ()).unwrap_err();
                (engine.bindings().get::<i64>("count").unwrap(), error.to_string())
            };
            [attempt(), attempt()]
        };
        let counts = run(Tier::INTERPRETED);
        Tier::COMPILED[..2].iter().for_each(|&tier| assert_eq!(run(tier), counts, "in {tier:?}: {spin}"));
        assert!(counts[0].0 > 100 && counts[1].0 > counts[0].0 && counts[0].1.contains("fuel"), "{counts:?}");
    }
}

#[test]
fn the_limit_on_memory_ends_a_loop_with_no_calls() {
    for growth in ["kept = { next: kept }", "list.add(0)", "list.add([kept, kept])", "last: kept; kept = () => last"] {
        let program = format!(
            r#"list: import("std:collections/list")()
               grow: kept => {{ while(true) {{ {growth} }} }}
               Error.handle(() => (() => grow(null)).ensure(() => print("cleanup")), print)"#
        );
        for tier in &Tier::COMPILED[..2] {
            let report = trace(tier.builder().max_memory(1 << 20), &program);
            assert!(report.contains("max_memory") && !report.starts_with("cleanup"), "{report}");
        }
    }
}

#[test]
fn garbage_is_no_burden_on_the_limit() {
    let program = "kept: null; for(n, 0, 100000) { kept = [n, { n: n }] }; print(kept[0])";
    assert_eq!(trace(Tier::EAGER.builder().max_memory(1 << 20), program), "99999\n");
}

#[test]
fn an_engine_that_is_dropped_stops_its_actors_hot_loops() {
    for spin in
        ["n: 0; while(true) { n = (n + 1) & 255 }", "f: n => if(n == 0) { 0 } else { f(n - 1) + f(n - 1) }; f(99)"]
    {
        let actor = format!("start: () => ({{ ready: () => 1; spin: () => {{ {spin} }} }})");
        let builder = Tier::EAGER.builder().threads(Threads::Pool(1)).app_module("app:spinner", actor);
        let mut engine = builder.build().unwrap();
        let start = r#"actor: Actor.spawn("app:spinner", "start"); ready: actor.request("ready"); actor.send("spin"); ready.value()"#;
        assert_eq!(engine.eval_as::<i64>(start).unwrap(), 1);
        std::thread::sleep(std::time::Duration::from_millis(100));
        drop(engine);
    }
}
