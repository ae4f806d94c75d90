//! The shape of a whole report, and what an `Error` says of itself.

use std::fs;

use protos::{Engine, Error, ErrorKind};

use crate::failure;

#[test]
fn an_error_is_one_word_that_can_cross_threads() {
    fn size<T: std::error::Error + Send + Sync + 'static>() -> usize {
        size_of::<Result<(), T>>()
    }
    assert_eq!(size::<Error>(), size_of::<usize>());
}

#[test]
fn a_runtime_error_has_its_place_help_and_stack() {
    let error = failure("Enemy: {\n  speed: 1\n  step: () => this.sped\n}\nrun: (f) => f()\nrun(() => Enemy.step())");
    let report = "\
Runtime error: an object has no slot `sped`
 --> <eval>:3:20
  |
3 |   step: () => this.sped
  |                    ^^^^
  |
  = help: did you mean `speed`?
stack, innermost first:
  step (<eval>:3:20)
  <closure> (<eval>:6:17)
  run (<eval>:5:13)
  <top level> (<eval>:6:1)";
    assert_eq!(error.to_string(), report);
    assert_eq!(format!("{error:?}"), report);
    assert_eq!((error.kind(), error.prototype()), (ErrorKind::Runtime, Some("SlotNotFound")));
    assert_eq!(error.message(), "an object has no slot `sped`");
    assert_eq!(error.position().map(|at| (at.line, at.column)), Some((3, 20)));
    assert_eq!(error.stack()[2].function, "run");
}

#[test]
fn a_long_stack_loses_its_middle() {
    let error = failure("down: (n) => if(n == 0) { fail() } else { down(n - 1) }\ndown(99)");
    assert_eq!((error.stack().len(), error.omitted_frames()), (15, 86));
    let frame = "\n  down (<eval>:1:43)";
    let end = format!("{frame}\n  ... 86 more{}\n  <top level> (<eval>:2:1)", frame.repeat(4));
    assert!(error.to_string().ends_with(&end), "{error}");
}

#[test]
fn every_syntax_error_is_shown() {
    let error = failure("let x = 1\nhp += 1");
    let report = "\
Syntax error: there is no `let`
 --> <eval>:1:1
  |
1 | let x = 1
  | ^^^
  |
  = help: create a slot with `:`, as in `x: 1`

Syntax error: `+=` is not an operator
 --> <eval>:2:4
  |
2 | hp += 1
  |    ^^
  |
  = help: write `hp = hp + 1`";
    assert_eq!(error.to_string(), report);
    assert_eq!((error.kind(), error.message(), error.prototype()), (ErrorKind::Syntax, "there is no `let`", None));
}

/// Runs `main`, which can import `./lib.protos`. The report has no folder in its paths.
fn failure_with_library(main: &str, library: &str) -> (Error, String) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("main.protos"), main).unwrap();
    fs::write(folder.path().join("lib.protos"), library).unwrap();
    let error = Engine::new().run_file(folder.path().join("main.protos")).map(drop).unwrap_err();
    let report = error.to_string().replace(&folder.path().join("").display().to_string(), "");
    (error, report)
}

#[test]
fn a_syntax_error_in_an_import_is_shown_at_both_places() {
    let (error, report) = failure_with_library("lib: import(\"./lib.protos\")", "\nhp += 1");
    let expected = "\
Runtime error: cannot import a file that has a syntax error, at lib.protos:2:4
 --> main.protos:1:6
  |
1 | lib: import(\"./lib.protos\")
  |      ^^^^^^

Syntax error: `+=` is not an operator
 --> lib.protos:2:4
  |
2 | hp += 1
  |    ^^
  |
  = help: write `hp = hp + 1`";
    assert_eq!(report, expected);
    assert_eq!((error.kind(), error.prototype()), (ErrorKind::Syntax, Some("Error")));
    assert!(error.position().unwrap().file.ends_with("lib.protos"));
    assert!(error.stack()[0].position.file.ends_with("main.protos"));
}

#[test]
fn a_scripts_own_error_has_its_name_and_slots() {
    for (text, message) in [
        ("Timeout: Error {}; e: Timeout { seconds: 3 }; e.signal()", "unhandled Timeout{seconds: 3}"),
        ("Timeout: IOError {}; Timeout.signal()", "unhandled Timeout"),
        ("IOError { path: \"a\" }.signal()", "unhandled IOError{path: \"a\"}"),
        ("Error.signal()", "unhandled Error"),
        ("ForeignError { message: \"too large\" }.signal()", "ForeignError: too large"),
        ("ForeignError { message: null }.signal()", "unhandled ForeignError{message: null}"),
    ] {
        assert_eq!(failure(text).message(), message);
    }
    let main = "lib: import(\"./lib.protos\"); lib.Timeout { seconds: 3 }.signal()";
    let (error, _) = failure_with_library(main, "Timeout: IOError {}");
    assert_eq!((error.message(), error.prototype()), ("unhandled Timeout{seconds: 3}", Some("IOError")));
}

#[test]
fn users_text_cannot_control_the_terminal() {
    for text in [
        "Error { why: \"\\u{1b}[2J\\u{9b}\\r\\u{202e}\" }.signal()",
        "%{}[\"\\u{1b}[2J\\u{7}\"]",
        "{}.removeSlot(\"\\u{1b}[2J\")",
        "x: \"\u{1b}[2J\u{9b}\u{202e}\"; nope",
        "x = \"\u{1b}[2J\u{9b}\"",
        "let x = \"\u{1b}[2J\u{9b}\"",
        "\u{1b}[2J",
    ] {
        let report = failure(text).to_string();
        assert!(!report.contains(|c: char| c != '\n' && c.is_control() || c == '\u{202e}'), "{report:?}");
    }
    assert_eq!(failure("Error { why: \"a\\nb\" }.signal()").message(), "unhandled Error{why: \"a\\nb\"}");
}

#[test]
fn huge_names_and_strings_make_small_reports() {
    let long = "x".repeat(100_000);
    for text in [
        long.clone(),
        format!("{long} = {long}"),
        format!("{{}}.{long}()"),
        format!("{long}: 1; {long}: 2"),
        format!("{long}: () => fail(); {long}()"),
        format!("let {long} = 1"),
        format!("X{long}: Error {{}}; X{long} {{ {long}: \"{long}\" }}.signal()"),
        format!("ForeignError {{ message: \"{long}\" }}.signal()"),
        format!("import(\"{long}:\")"),
    ] {
        let report = failure(&text).to_string();
        assert!(report.len() < 2_000, "{} bytes: {}", report.len(), &report[..500]);
    }
}
