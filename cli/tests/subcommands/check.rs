use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::{Folder, assert_fails, printed};

const WRONG: &str = "import('math:scalar').flor(1)";
const API: &str = r#"{ "format": 1, "modules": [{ "specifier": "game:hud", "members": [{ "name": "WIDTH" }] }] }"#;

#[test]
fn check_and_lint_differ_in_what_fails() {
    let folder = Folder::new().with("good.protos", "print(1)").with("wrong.protos", WRONG);
    let folder = folder.with("odd.protos", "print('${hp}')").with("broken.protos", "a += 1");
    for (file, statuses) in [
        ("good.protos", [0, 0, 0, 0]),
        ("odd.protos", [0, 1, 0, 1]),
        ("wrong.protos", [1, 1, 0, 1]),
        ("broken.protos", [1, 1, 1, 1]),
        ("absent.protos", [1, 1, 3, 3]),
    ] {
        let commands = [&["check"][..], &["check", "--fail-on-warning"], &["lint"], &["lint", "--fail-on-warning"]];
        assert_eq!(commands.map(|command| folder.run(&[command, &[file]].concat()).0), statuses, "{file}");
    }
    assert_eq!(folder.run(&["check", "good.protos"]), printed(""));
    assert_eq!(folder.run(&["check"]).2, "2 errors and 1 warning in 3 files\n");
    assert!(folder.run_with_input(&["lint"], WRONG).1.contains("<stdin>:1:23"));
    assert_fails(folder.run(&["check", "--output", "xml"]), 2, &["protos: "]);
}

#[test]
fn bad_paths_are_named_while_the_rest_are_checked() {
    let folder = Folder::new().with("a.protos", b"x: '\xe9'").with("b.protos", WRONG).with("empty/notes.txt", "");
    let run = folder.run(&["check", "--output", "json", "a.protos", "absent", "empty", "b.protos"]);
    assert_eq!(run.1.parse::<Value>().unwrap()[0]["file"], "b.protos");
    assert_fails(run, 1, &["protos: cannot read a.protos", "invalid UTF-8", "read absent", "files in empty"]);
    assert_fails(folder.run(&["check", "--declarations", "b.protos"]), 1, &["protos: ", "declarations in b.protos"]);
}

#[test]
fn declarations_come_from_a_file_or_a_library() {
    let library = std::env::current_exe().unwrap().with_file_name(format!("{DLL_PREFIX}protos_demo{DLL_SUFFIX}"));
    let script = "import('game:hud').WIDHT\nimport('demo:numbers').twice()";
    let folder = Folder::new().with("api.json", API).with("a.protos", script);
    assert_eq!(folder.run(&["check"]), printed(""));
    let options = ["--declarations", "api.json", "--foreign-provider-path", library.to_str().unwrap()];
    let (status, found, _) = folder.run(&[&["check"], &options[..]].concat());
    assert!(status == 1 && found.contains("did you mean `WIDTH`?") && found.contains("takes 1 argument"), "{found}");
    let page = folder.run(&[&["reference"], &options[..]].concat()).1;
    assert!(page.contains("`WIDTH`") && page.contains("`twice(n: Integer) -> Integer` | Doubles"), "{page}");
    assert!(folder.run(&["reference"]).1.starts_with("# Library reference"));
}

#[test]
fn the_language_server_speaks_on_the_standard_streams() {
    let document = json!({ "uri": "untitled:a", "languageId": "protos", "version": 1, "text": WRONG });
    let mut input = Vec::new();
    for message in [
        Message::from(Request::new(1.into(), "initialize".into(), json!({ "capabilities": {} }))),
        Notification::new("textDocument/didOpen".into(), json!({ "textDocument": document })).into(),
        Request::new(2.into(), "shutdown".into(), Value::Null).into(),
        Notification::new("exit".into(), Value::Null).into(),
    ] {
        message.write(&mut input).unwrap();
    }
    let folder = Folder::new();
    let (status, output, complaint) = folder.run_with_input(&["language-server", "--stdio"], input);
    assert_eq!((status, &*complaint, output.matches("Content-Length").count()), (0, "", 3));
    assert!(output.contains("did you mean `floor`?"));
    assert_fails(folder.run(&["language-server"]), 1, &["protos: ", "`shutdown`"]);
    assert_fails(folder.run_with_input(&["language-server"], "hello\n"), 1, &["protos: ", "malformed header"]);
}
