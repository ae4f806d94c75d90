//! Cases that are too rare for the generator, and reports.

use crate::tier::{Tier, agreed, assert_prints, trace};

#[test]
fn a_report_has_every_inlined_frame() {
    let program = "
        Point: { init: x => { this.x: 10 / x }; scaled: by => Point(by).x * x }
        inner: n => Point(1).scaled(n)
        outer: n => { for(k in [n]) { (() => inner(k)).ensure(() => { if(k == 0) { print(\"cleanup\") } }) } }
        deep: (n, depth) => if(depth == 0) { outer(n) } else { deep(n, depth - 1) }
        for(n, 40, -1) { deep(n, 20) }";
    let report = agreed(|builder| trace(builder, program));
    assert!(
        ["cleanup", "division by zero", "init", "scaled", "inner", "outer"].iter().all(|it| report.contains(it)),
        "{report}"
    );
}

#[test]
fn a_report_describes_values_that_were_never_allocated() {
    for (mistake, words) in [
        ("({ health: n }).helth", "health"),
        ("[n, n][2]", "the size is 2"),
        ("[n].length", "size"),
        ("\"hp \" + n", "String"),
        ("if(n) { 1 }", "not an Integer"),
        ("({ make: () => () => { ^n } }).make()()", "leaves `make`"),
        ("({ init: a => a })(b: n)", "no parameter named `b`"),
        ("((a, b): [n])", "error"),
    ] {
        let program = format!("run: n => {mistake}\nfor(n, 0, 30) {{ Error.handle(() => run(n), e => e) }}\nrun(1)");
        let report = agreed(|builder| trace(builder, &program));
        assert!(report.contains(words), "{report}");
    }
}

#[test]
fn a_method_of_identity_maps_refuses_a_map() {
    let program = r#"
        Odd: Map { ...IdentityMap.without("construct").without("at").without("atPut") }
        odd: Odd(); odd[1] = 2
        ask: key => odd.containsKey(key)
        fetch: key => odd.atIfAbsent(key, () => 0)
        refusals: 0
        for(n, 0, 30) { for(use in [ask, fetch]) { Error.handle(() => use(1), e => { refusals = refusals + 1 }) } }
        print(refusals)"#;
    assert_prints(program, "60");
}

#[test]
fn an_object_that_makes_a_map_becomes_a_prototype() {
    let program = "
        make: n => Map { cards: n; sample: this(); bonus: () => 1 }
        total: 0
        for(n, 0, 40) {
            Deck: make(n)
            total = total + Deck.sample.bonus()
            Deck.bonus = () => 5
            total = total + Deck.sample.bonus()
        }
        print(total)";
    assert_prints(program, "240");
}

#[test]
fn the_receiver_of_a_real_send_is_not_restored_over_a_callee() {
    let program = "
        odd: { or: block => 0 }
        fail: (a, b, c, d, e, f, g, h, ...rest) => { Error.handle(() => nowhere, error => 0); a + b + c + d + e + f + g + h }
        ones: [1, 1, 1, 1, 1, 1, 1, 1]
        same: (a, b, c, d, e, f, g, h) => a
        run: test => { same(0); total: fail(...ones); [0, 0, 0, 0, test || false]; total }
        run(odd)
        total: 0
        for(n, 0, 40) { total = total + run(false) }
        print(total)";
    assert_prints(program, "320");
}

#[test]
fn a_long_chain_of_objects_does_not_overflow_the_stack() {
    for length in [250, 4000] {
        let links = "x = [x]\n".repeat(length);
        let program = format!("chain: x => {{\n{links}x }}\nfor(n, 0, 12) {{ chain(n) }}\nprint(chain(0).size())");
        let run = move || trace(Tier::EAGER.builder(), &program);
        assert_eq!(std::thread::Builder::new().stack_size(256 << 10).spawn(run).unwrap().join().unwrap(), "1\n");
    }
}

#[test]
fn tasks_that_wait_for_frames_keep_their_inlined_frames() {
    let program = r#"
        Time: import("std:time")
        total: 0
        wait: (n, box) => { if(n % 9 == 8) { box.dt = Time.nextFrame().value() }; box }
        walk: step => { for(n, 0, 90) { gain: wait(n, { dt: 0; by: step }); total = total + gain.dt * gain.by } }
        walk"#;
    let total = agreed(|builder| {
        let mut engine = builder.build().unwrap();
        let walk: protos::Function = engine.eval_as(program).unwrap();
        let _tasks = [1, 2].map(|step| engine.spawn(&walk, (step,)).unwrap());
        (0..12).for_each(|_| engine.tick(0.5).unwrap());
        engine.bindings().get::<f64>("total").unwrap()
    });
    assert_eq!(total, 15.0);
}

#[test]
fn an_import_in_an_inlined_function_is_relative_to_its_own_module() {
    let files = [
        ("main.protos", "near: import(\"./sub/near.protos\"); total: 0; for(n, 0, 40) { total = total + near.load() }"),
        ("sub/near.protos", "load: () => import(\"./value.protos\").value"),
        ("sub/value.protos", "value: 2"),
        ("value.protos", "value: 1000"),
    ];
    let total = agreed(|builder| {
        let mut engine = builder.asset_source(files).build().unwrap();
        let main = engine.load("main.protos").unwrap();
        engine.get::<i64>(&main, "total").unwrap()
    });
    assert_eq!(total, 80);
}
