//! Live Closures follow edits of their literals.

use protos::{ChangeKind, Function};

use crate::game::{summary, with_game};

#[test]
fn handles_extractions_and_warm_call_sites_follow() {
    let text = "f: (a) => a + 1\nA: { init: () => { this.v: 1 }; m: () => 1 }\nheld: [f, A.m]\n\
                all: () => { n: 0; for(i, 1, 3) { n = f(1) + A.m() + A().v + held[0](1) + held[1]() }; n }\n";
    with_game(text, |game| {
        let handle: Function = game.engine.get(&game.module, "f").unwrap();
        game.expect("g.all()", "7");
        game.edit("(a) => a + 1", "(a, b: 10, ...rest) => { c: a + b; c + rest.size() }");
        game.edit("m: () => 1", "m: () => { if(super.hasSlot(\"m\")) { ^100 }; 0 }");
        game.edit("this.v: 1", "this.w: 0; this.v: 1000");
        game.expect("g.all()", "1222");
        assert_eq!(game.engine.call::<i64>(&handle, (1, 2, 3)).unwrap(), 4);
    });
}

const BUS: &str = r#"
List: import("std:collections/list")
subscribed: List()
on: (event, handler) => subscribed.add([event, handler])
fire: (event) => subscribed.each((pair) => if(pair[0] == event) { pair[1](event) })
on("hit", (e) => print("hit one"))
on("died", (e) => print("died one"))
"#;

#[test]
fn an_edited_handler_fires_once_with_the_new_code() {
    with_game(BUS, |game| {
        assert_eq!(summary(&game.edit("hit one", "hit two")), ["Replaced the Closure at line 6"]);
        game.text = game.text.replace("died one", "died two").replace("hit two", "hit three");
        let report = game.edit("on(\"hit\"", "on(\"new\", (e) => print(\"new\"))\non(\"hit\"");
        assert_eq!(report.subjects(ChangeKind::NotRun), ["the statement at line 6"]);
        game.show(r#"g.fire("hit"); g.fire("died"); g.fire("new")"#);
        assert_eq!(game.printed(), "hit three|died two");
    });
}

#[test]
fn a_handler_is_not_mistaken_for_another() {
    with_game(BUS, |game| {
        let report = game.edit(r#"on("hit", (e) => print("hit one"))"#, r#"on("won", (e) => print("won"))"#);
        assert_eq!(report.subjects(ChangeKind::OldCode), ["the Closure at line 6"]);
        game.show(r#"g.fire("hit")"#);
        game.edit(r#"on("won", (e) => print("won"))"#, r#"on("hit", (e) => print("back"))"#);
        game.show(r#"g.fire("hit")"#);
        assert_eq!(game.printed(), "hit one|back");
    });
}

#[test]
fn handlers_that_look_alike_follow_only_where_the_match_is_unique() {
    with_game(BUS.replace("\"died\"", "\"hit\"").leak(), |game| {
        game.edit("died one", "died two");
        let before = game.text.clone();
        game.text = game.text.replace("hit one", "hit three");
        assert_eq!(game.edit("died two", "died three").subjects(ChangeKind::OldCode).len(), 2);
        game.show(r#"g.fire("hit")"#);
        game.text = before;
        game.edit("", "");
        game.edit("hit one", "hit four");
        game.show(r#"g.fire("hit")"#);
        assert_eq!(game.printed(), "hit one|died two|hit four|died two");
    });
}

const COUNTER: &str =
    "make: (first, step, name) => { n: first; () => { n = n + step; [n, first] } }\nc: make(10, 1, \"c\")\n";

#[test]
fn a_nested_closure_follows_with_the_variables_that_it_holds() {
    with_game(COUNTER, |game| {
        game.expect("g.c()", "[11, 10]");
        game.edit("n + step", "n + step * 2");
        game.expect("g.c()", "[13, 10]");
        game.edit("(first, step, name)", "(step, first, name)");
        game.expect("g.c()", "[15, 10]");
        game.edit("n = n + step * 2; [n, first]", "[n, (() => n + step)()]");
        game.expect("g.d: g.make(1, 20); [g.c(), g.d()]", "[[15, 16], [20, 21]]");
        game.edit("n: first;", "n: first; reset: () => { step = 0; n = 0 };");
        game.expect("[g.c(), g.d(), g.make(1, 30)()]", "[[15, 16], [20, 21], [30, 31]]");
    });
}

#[test]
fn a_closure_that_lacks_a_capture_keeps_its_code_until_an_edit_suits_it() {
    with_game(COUNTER, |game| {
        for (edit, lack) in [("[n, name]", "`name`"), ("first = 0", "`first` as a variable"), ("^0", "`^`")] {
            let report = game.edit("[n, first]", edit);
            assert!(report.subjects(ChangeKind::OldCode).len() == 1 && report.to_string().contains(lack), "{report}");
            game.expect("g.c()[1]", "10");
            game.edit(edit, "[n, first]");
        }
        game.edit("[n, first]", "[n, name]");
        game.expect("g.d: g.make(0, 5, \"d\"); g.d()", "[5, \"d\"]");
        game.edit("[n, name]", "-n");
        game.expect("[g.c(), g.d()]", "[-14, -10]");
    });
}

#[test]
fn the_methods_of_objects_made_by_a_function_follow() {
    let text = "Base: { v: () => 1 }\nmake: (k) => { if(true) { Base { v: () => k; w: () => -k } } }\no: make(5)\n";
    with_game(text, |game| {
        game.edit(
            "if(true) { Base { v: () => k; w: () => -k } }",
            "Base { w: () => k * 2; v: () => { ^super.v() + k } }",
        );
        game.expect("[g.o.v(), g.o.w()]", "[6, 10]");
    });
}

#[test]
fn recursive_locals_and_real_contexts_follow() {
    let text = "a: () => { down: (n) => if(n == 0) { 1 } else { down(n - 1) }; down }\n\
                b: (k) => { context.j: 2; () => k + j }\nx: a()\ny: b(1)\n";
    with_game(text, |game| {
        game.edit("{ 1 }", "{ 7 }");
        game.edit("k + j", "k - j");
        game.expect("[g.x(3), g.y()]", "[7, -1]");
    });
}

#[test]
fn a_function_whose_guards_have_failed_is_replaced_too() {
    let text = "Odd: { each: (f) => { this.f: f; f(5) } }\nsum: (xs) => { n: 0; for(x in xs) { n = n + x }; n }\n";
    with_game(text, |game| {
        game.expect("g.odd: g.Odd {}; [g.sum([1, 2]), g.sum(g.odd)]", "[3, 5]");
        game.edit("n + x", "n + x * 2");
        game.expect("[g.sum([1, 2]), g.sum(g.Odd {}), g.odd.f(1)]", "[6, 10, 7]");
        game.edit("sum:", "viaOdd: if(true) { m: 0; for(x in Odd()) { m = m + x }; m }\nsum:");
        game.expect("g.viaOdd", "5");
    });
}

#[test]
fn a_comparator_and_parallel_work_use_the_new_code() {
    let text = "less: (a, b) => a < b\nwork: () => 1\nList: import(\"std:collections/list\")\n";
    with_game(text, |game| {
        let both =
            "xs: g.List.from([2, 1, 3]); xs.sort(g.less); [xs.toArray(), g.slotValue(\"work\").parallel().value()]";
        game.expect(both, "[[1, 2, 3], 1]");
        game.edit("a < b\nwork: () => 1", "a > b\nwork: () => 2");
        game.expect(both, "[[3, 2, 1], 2]");
    });
}
