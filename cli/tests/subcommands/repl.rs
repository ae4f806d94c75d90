use crate::{Folder, Run, assert_fails, printed};

fn session(input: impl AsRef<[u8]>) -> Run {
    Folder::new().run_with_input(&[], input)
}

#[test]
fn inputs_share_one_context_and_show_their_values() {
    let input = "\u{feff}f: () => n\r\n\n// nothing\nn: 'é'\nf()\nn = [1]\nprint(f())\nprocess.args()";
    assert_eq!(session(input), printed("<closure>\n\"é\"\n\"é\"\n[1]\n[1]\nnull\n[]\n"));
    assert_eq!(session(""), printed(""));
    assert!(session("import('std:text/string').repeat('x', 100000)").1.len() < 20_000);
}

#[test]
fn an_input_goes_on_while_it_is_open() {
    let input = "o: {\n a: [1,\n 2] // }\n\n b: '('\n}\n1 +\n2\no.\na\n\"\"\"\n{\n\"\"\".size()\n/* (\n*/ x:\n4\n";
    assert_eq!(session(input), printed("{a: [1, 2], b: \"(\"}\n3\n[1, 2]\n1\n4\n"));
    assert_eq!(session(format!("[{}0].size()", "0,\n".repeat(10_000))), printed("10001\n"));
}

#[test]
fn no_error_ends_it() {
    let (status, output, complaints) =
        session(b"n: 1\nnope\nn += 1\nf('a\n)\nn: 2\n'\xe9'\n:what\nf: () => f(); f()\nn\n(");
    assert_eq!((status, &*output), (0, "1\n1\n"));
    let parts =
        ["<input 2>:1:1", "`+=`", "<input 4>", "closes nothing", "already exists", "UTF-8", ":help", "depth", "`(`"];
    assert!(parts.iter().all(|part| complaints.contains(part)), "{complaints}");
}

#[test]
fn an_input_may_wait_and_its_tasks_outlive_it() {
    let input = "p: import('std:tasks').Promise(); 1\nt: (() => p.future().value() + 1).future(); 2\n\
                 import('std:time').after(0.01).value(); p.resolve(3); t.value()";
    assert_eq!(session(input), printed("1\n2\n4\n"));
}

#[test]
fn commands() {
    assert!(session(":help").1.contains(":quit"));
    assert_eq!(session("1\n:quit\n2"), printed("1\n"));
    assert_eq!(session(" :exit \n2"), printed(""));
    assert_fails(Folder::new().run(&["--watch"]), 2, &["protos: ", "need a FILE"]);
}
