use super::{manifest, untimed};
use crate::{Folder, Run, assert_fails, printed};

fn suite(cases: &str) -> String {
    format!("Test: import('std:test/test')\nrequire: import('std:test/assertions').require\nn: 0\ntests: [{cases}]")
}

fn test(folder: &Folder, args: &[&str]) -> Run {
    let (status, output, complaint) = folder.run(&[&["test"], args].concat());
    (status, untimed(&output).replace('\\', "/"), complaint)
}

#[test]
fn cases_are_found_isolated_and_reported_in_order() {
    let count = "() => { n = n + 1; print('quiet'); require(n == 1) }";
    let slow = "Test('é waits', () => import('std:time').after(0.05).value())";
    let folder = Folder::new()
        .with("a.protos", suite(&format!("{slow}, {count}, Test('again', {count})")))
        .with("game.protos", "fail() // no tests here")
        .with("z/b.protos", "\u{feff}this.tests: [() => import('../a.protos')]\r\n");
    let all = "ok    a.protos::é waits\nok    a.protos::#2\nok    a.protos::again\nok    z/b.protos::#1\n";
    for args in [&[][..], &["--jobs", "1"], &["-j4", "a.protos", "."], &["--file", "a.protos", "--directory", "z"]] {
        assert_eq!(test(&folder, args), printed(&format!("{all}\n4 passed, 0 failed\n")));
    }
    assert_eq!(test(&folder, &["--list-cases"]), printed(&all.replace("ok    ", "")));
    for args in [["--filter", "aga"], ["--case", "again"], ["--case", "a.protos::again"]] {
        let expected = "ok    a.protos::again\nquiet\n\n1 passed, 0 failed, 3 filtered out\n";
        assert_eq!(test(&folder, &[&args[..], &["--show-output"]].concat()), printed(expected));
    }
    assert_fails(test(&folder, &["--case", "aga"]), 1, &["protos: none of the 4 cases"]);
}

#[test]
fn every_kind_of_failure_fails() {
    for (text, part) in [
        (suite("() => { for(i, 0, 20000) { print(i) }; nope }"), "19999\nRuntime error"),
        (suite("() => { (() => require(false)).future(); null }"), "assertion failed"),
        (suite("() => import('std:tasks').Promise().future().value()"), "can never end"),
        (suite("() => { f: () => f(); f() }"), "max_call_depth"),
        (suite("{ name: 'idle' }"), "case 1 is {name: \"idle\"}, not a `Test"),
        (suite("1"), "case 1 is 1"),
        (suite("() => {"), "unclosed"),
        ("tests: 1".into(), "`tests`"),
        ("tests: [() => 1]; fail()".into(), "a.protos:1:19"),
    ] {
        let (status, output, complaint) =
            test(&Folder::new().with("a.protos", &text).with("b.protos", suite("() => 1")), &[]);
        assert!(output.contains(part) && output.ends_with("1 passed, 1 failed\n"), "{text}\n{output}");
        assert!(output.len() < 70_000);
        assert_eq!((status, &*complaint), (1, ""));
    }
}

#[test]
fn missing_tests_are_no_success() {
    let folder = Folder::new().with("a.protos", "");
    assert_fails(test(&folder, &[]), 1, &["protos: found no tests"]);
    assert!(matches!(test(&folder, &["a.protos"]), (1, output, _) if output.contains("does not create `tests`")));
    assert_fails(test(&folder, &["absent"]), 3, &["protos: cannot read absent"]);
    assert_fails(test(&folder, &["--jobs", "0"]), 2, &["protos: "]);
    let run = test(&folder.with("b.protos", b"\xff\xfe").with("c.protos", suite("() => 1")), &[]);
    assert!(run.1.contains("1 passed"));
    assert_fails(run, 3, &["protos: cannot read b.protos", "UTF-16"]);
}

#[test]
fn a_file_has_its_package_and_the_options() {
    let case = "() => require(import('self:lib').n == 1 && entropy != null && import('math:scalar').abs(-1) == 1)";
    let folder = Folder::new().with("game/package.toml", manifest("")).with("game/lib/module.protos", "this.n: 1");
    let folder = folder.with("game/tests/a.protos", suite(case));
    for place in ["", "game", "game/tests"] {
        assert_eq!(folder.run_in(place, &["test", "--allow-entropy"]).0, 0);
    }
    assert_eq!(folder.run_in("game/lib", &["--allow-entropy", "test", "../tests"]).0, 0);
    assert_eq!(test(&folder, &[]).0, 1);
    assert_fails(test(&folder.with("game/package.toml", "?"), &[]), 3, &["protos: ", "package.toml is invalid"]);
}
