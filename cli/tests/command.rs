//! The real command, run on files as people and their editors save them.

mod subcommands;

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use tempfile::TempDir;

/// A folder to run in.
struct Folder(TempDir);

/// The exit status, standard output and standard error.
type Run = (i32, String, String);

impl Folder {
    fn new() -> Folder {
        Folder(tempfile::tempdir().unwrap())
    }

    fn with(self, path: &str, content: impl AsRef<[u8]>) -> Folder {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_protos"));
        command.args(args).current_dir(&self.0).stdin(Stdio::null());
        command
    }

    fn run(&self, args: &[&str]) -> Run {
        finish(&mut self.command(args))
    }
}

fn finish(command: &mut Command) -> Run {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

fn run_file(content: impl AsRef<[u8]>) -> Run {
    Folder::new().with("main.protos", content).run(&["main.protos"])
}

fn printed(text: &str) -> Run {
    (0, text.into(), String::new())
}

#[track_caller]
fn assert_fails((status, _, complaint): Run, expected_status: i32, parts: &[&str]) {
    assert_eq!(status, expected_status, "{complaint}");
    assert!(complaint.starts_with(parts[0]) && parts.iter().all(|part| complaint.contains(part)), "{complaint}");
}

#[test]
fn providers_are_loaded_only_from_the_listed_paths() {
    use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
    let name = format!("{DLL_PREFIX}protos_demo{DLL_SUFFIX}");
    let library = fs::read(std::env::current_exe().unwrap().with_file_name(&name)).unwrap();
    let (plugin, broken) = (format!("plugins/{name}"), format!("broken/{name}"));
    let script = "Numbers: import('demo:numbers')\nprint(Numbers.twice(21))\nprint(import('demo:numbers') === Numbers)";
    let folder = Folder::new().with("main.protos", script.replace('\'', "\"")).with(&name, &library);
    let folder = folder.with(&plugin, library).with("plugins/notes.txt", "").with(&format!("plugins/{broken}"), "");
    let folder = folder.with(&broken, "text").with("empty/notes.txt", "");
    let run = |lists: &[&[&str]]| {
        let mut command = folder.command(&[]);
        for list in lists {
            command.arg("--foreign-provider-path").arg(std::env::join_paths(*list).unwrap());
        }
        finish(command.arg("main.protos").env("LD_LIBRARY_PATH", folder.0.path().join("plugins")))
    };

    assert_eq!(run(&[&[&name]]), printed("42\ntrue\n"));
    assert_eq!(run(&[&["empty", "", "plugins"]]), printed("42\ntrue\n"));
    assert_eq!(run(&[&["empty"], &[&plugin], &["./plugins"]]), printed("42\ntrue\n"));
    assert_fails(run(&[]), 1, &["Runtime error", "no provider has the scheme `demo:`"]);
    assert_fails(run(&[&["empty", ""]]), 1, &["Runtime error", "no provider has the scheme `demo:`"]);
    assert_fails(run(&[&["plugins", "broken"]]), 1, &["Error: cannot load broken", "not a shared library"]);
    assert_fails(run(&[&["plugins"], &[&name]]), 1, &["Error: cannot load", &name, "`demo:` is already registered"]);
    fs::remove_file(folder.0.path().join(&name)).unwrap();
    assert_fails(run(&[&[&name]]), 1, &["Error: cannot load", &name]);
}

#[test]
fn a_core_under_the_home_comes_first() {
    let run = |home: Folder| finish(home.command(&["-e", "print(1)"]).env("PROTOS_HOME", home.0.path()));
    assert_eq!(run(Folder::new()), printed("1\n"));
    let (status, output, report) = run(Folder::new().with("protos/lib/core/other.protos", ""));
    assert!(status == 1 && output.is_empty() && report.contains("as part of the core"), "{report}");
}

#[test]
fn it_runs_text_with_the_math_module_and_shows_no_final_value() {
    let text = "print(import(\"math:scalar\").floor(2.5)); 7";
    assert_eq!(Folder::new().run(&["-e", text]), printed("2\n"));
    assert_eq!(Folder::new().run(&["--no-jit", "-e", text]), printed("2\n"));
    assert_eq!(Folder::new().run(&["-e", "-1"]), printed(""));
    assert_eq!(Folder::new().run(&["-e", ""]), printed(""));
}

#[test]
fn everything_after_the_entry_is_the_programs() {
    let text = "process.args().each(print)";
    let folder = Folder::new().with("main.protos", text).with("-odd.protos", text);
    for entry in [&["main.protos"][..], &["-e", text], &["--no-jit", "main.protos"], &["--", "-odd.protos"]] {
        for args in [&[][..], &["a b", "é", ""], &["--help", "-v"], &["--", "--no-jit"], &["-e", "1"]] {
            let lines: String = args.iter().map(|arg| format!("{arg}\n")).collect();
            assert_eq!(folder.run(&[entry, args].concat()), printed(&lines), "{entry:?} {args:?}");
        }
    }
}

#[test]
fn help_and_version() {
    for flag in ["-v", "--version"] {
        assert_eq!(Folder::new().run(&[flag]), printed(concat!("Protos ", env!("CARGO_PKG_VERSION"), "\n")));
    }
    for flag in ["-h", "--help"] {
        let (status, help, complaint) = Folder::new().run(&[flag]);
        assert_eq!((status, complaint.as_str()), (0, ""));
        assert!(help.contains("protos [OPTIONS] FILE") && help.contains("--no-jit"), "{help}");
    }
}

#[test]
fn bad_usage_exits_with_2() {
    for args in [&["-e"][..], &["--fast", "main.protos"]] {
        assert_fails(Folder::new().run(args), 2, &["protos: ", "--help"]);
    }
}

#[test]
fn failures_exit_with_1() {
    let syntax = run_file("print(1)\nhp += 1");
    assert_eq!(syntax.1, "");
    assert_fails(syntax, 1, &["Syntax error: ", "main.protos:2:4"]);
    assert_fails(run_file("f: () => f()\nf()"), 1, &["Runtime error: ", "max_call_depth"]);
    assert_fails(Folder::new().run(&["absent.protos"]), 1, &["Error: cannot read", "absent.protos"]);
    assert_fails(Folder::new().with("game/main.protos", "").run(&["game"]), 1, &["Error: cannot read", "game"]);
}

#[test]
fn output_comes_before_the_diagnostic() {
    let folder = Folder::new();
    let log = folder.0.path().join("log");
    let file = fs::File::create(&log).unwrap();
    let mut command = folder.command(&["-e", "print(1); fail()"]);
    assert_eq!(finish(command.stdout(file.try_clone().unwrap()).stderr(file)).0, 1);
    assert!(fs::read_to_string(log).unwrap().starts_with("1\nRuntime error: "));
}

#[test]
fn a_closed_output_ends_it_quietly() {
    let folder = Folder::new().with("actor.protos", "start: () => while(true) { print(1) }");
    for text in [
        "while(true) { Error.handle(() => print(1), e => null) }",
        "(() => while(true) { print(1) }).future()",
        r#"(() => while(true) { process.stdout().write(Encoding.UTF8.encode("1\n")).value() }).future()"#,
        r#"Actor.spawn("./actor.protos", "start").termination().value()"#,
    ] {
        fs::write(folder.0.path().join("main.protos"), text).unwrap();
        let mut child = folder.command(&["main.protos"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        assert_eq!(BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap(), "1");
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()), "{text}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_failed_write_is_reported() {
    for args in [&["-e", "print(1)"][..], &["-e", "while(true) { print(1) }"], &["--help"]] {
        let full = fs::File::options().write(true).open("/dev/full").unwrap();
        let run = finish(Folder::new().command(args).stdout(full));
        assert_fails(run, 1, &["protos: cannot write to standard output: "]);
    }
}

#[test]
fn capabilities_come_from_the_options() {
    let folder = Folder::new().with("saves/slot", "");
    let slots = r#"print(context.hasSlot("filesystem")); print(context.hasSlot("network"))"#;
    assert_eq!(folder.run(&["-e", slots]), printed("false\nfalse\n"));
    assert_eq!(folder.run(&["--allow-network", "-e", slots]), printed("false\ntrue\n"));
    let list = "print(filesystem.entries(Path.relative()).value()[0].name)";
    assert_eq!(folder.run(&["--allow-filesystem=saves", "-e", list]), printed("slot\n"));
    assert_fails(folder.run(&["--allow-filesystem=none", "-e", list]), 1, &["", "cannot grant the folder none"]);
}

#[test]
fn entropy_and_clock_each_need_their_flag() {
    let slots = r#"print([context.hasSlot("entropy"), context.hasSlot("clock")])"#;
    assert_eq!(Folder::new().run(&["-e", slots]), printed("[false, false]\n"));
    assert_eq!(Folder::new().run(&["--allow-entropy", "-e", slots]), printed("[true, false]\n"));
    assert_eq!(Folder::new().run(&["--allow-clock", "-e", slots]), printed("[false, true]\n"));
}

#[test]
fn lines_that_nobody_waits_for_are_written_before_the_end() {
    let text = r#"
        console: import("std:io/process_streams").stdoutWriter(process)
        for(i, 0, 2000) { console.writeLine("x") }"#;
    assert_eq!(run_file(text), printed(&"x\n".repeat(2000)));
}

#[test]
fn writes_that_nobody_waits_for_come_out_in_order_with_print() {
    let text = r#"
        large: Encoding.UTF8.encode(import("std:text/string").repeat("x", 100000))
        print(process.environment().get("GREETING"))
        process.stdout().write(large)
        print(1)
        process.stderr().write(Encoding.UTF8.encode("warning"))
        process.stdout().write(large)
        process.stdout().write(Encoding.UTF8.encode("end"))
    "#;
    let (run, large) = (finish(Folder::new().command(&["-e", text]).env("GREETING", "hi")), "x".repeat(100_000));
    assert!(run == (0, format!("hi\n{large}1\n{large}end"), "warning".into()), "{} {}", run.1.len(), run.2);
}

#[test]
fn a_prompt_arrives_before_its_answer_and_a_lost_reader_ends_writes_quietly() {
    let text = r#"
        print("name?")
        name: process.stdin().read(100).value()
        while(true) { process.stdout().write(name).value() }
    "#;
    let folder = Folder::new();
    let mut child = folder
        .command(&["-e", text])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert_eq!(lines.next().unwrap().unwrap(), "name?");
    std::io::Write::write_all(child.stdin.as_mut().unwrap(), b"Ada\n").unwrap();
    assert_eq!(lines.next().unwrap().unwrap(), "Ada");
    drop(lines);
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn every_editors_form_of_a_file_means_the_same() {
    let plain = "f: () => {\n  print(\"é\") // why\n}\nf()\nnope\n";
    for (text, line) in [
        (plain.to_owned(), 5),
        (format!("\u{feff}{plain}"), 5),
        (format!("#!/usr/bin/env protos\n{plain}"), 6),
        (format!("\u{feff}#!/usr/bin/env protos\r\n{plain}"), 6),
        (plain.replace('\n', "\r\n"), 5),
        (plain.replace('\n', "\r"), 5),
        (plain.replace(' ', "\t"), 5),
        (plain.trim_end().into(), 5),
    ] {
        let run = run_file(&text);
        assert_eq!(run.1, "é\n", "{text:?}");
        assert_fails(run, 1, &["Runtime error: ", &format!("main.protos:{line}:1\n"), "| nope\n  | ^^^^"]);
    }
    assert_eq!(run_file(""), printed(""));
}

#[test]
fn other_encodings_are_refused_by_name() {
    assert_fails(
        run_file(b"print(1)\nprint(\"caf\xe9\")"),
        1,
        &["", "main.protos", "invalid UTF-8 at line 2, column 11"],
    );
    let units = || "\u{feff}print(1)".encode_utf16();
    for bytes in [units().flat_map(u16::to_le_bytes).collect::<Vec<u8>>(), units().flat_map(u16::to_be_bytes).collect()]
    {
        assert_fails(run_file(bytes), 1, &["", "main.protos", "UTF-16"]);
    }
}

#[test]
fn imports_start_from_the_file_whatever_its_path() {
    let folder = Folder::new()
        .with("mon jeu/début.protos", "print(import(\"./les règles/é.protos\").n)")
        .with("mon jeu/les règles/é.protos", "\u{feff}#!protos\r\nn: 3\r\n");
    assert_eq!(folder.run(&["mon jeu/début.protos"]), printed("3\n"));
    assert_eq!(folder.run(&[folder.0.path().join("mon jeu/début.protos").to_str().unwrap()]), printed("3\n"));
}

#[test]
fn an_import_is_spelt_as_its_file_is() {
    let folder = Folder::new().with("main.protos", "import(\"./Enemy.protos\")").with("enemy.protos", "");
    assert_fails(folder.run(&["main.protos"]), 1, &["Runtime error: ", "`Enemy.protos` is spelt `enemy.protos`"]);
    #[cfg(target_os = "linux")]
    assert_fails(folder.with("Enemy.protos", "").run(&["main.protos"]), 1, &["Runtime error: ", "ambiguous"]);
}

#[cfg(unix)]
#[test]
fn only_the_entry_may_be_a_symbolic_link() {
    let folder = Folder::new().with("real.protos", "print(1)").with("main.protos", "import(\"./link.protos\")");
    std::os::unix::fs::symlink("real.protos", folder.0.path().join("link.protos")).unwrap();
    assert_eq!(folder.run(&["link.protos"]), printed("1\n"));
    assert_fails(folder.run(&["main.protos"]), 1, &["Runtime error: ", "`link.protos` is a symbolic link"]);
}

#[test]
fn a_service_serves_its_actors_on_any_threads() {
    let service = r#"serve: () => {
        Actor.spawn("./client.protos", "start", Actor.current())
        desk: { greet: (name) => { print("hello, " + name); Actor.current().stop() } }
        desk
    }"#;
    let client = r#"start: (desk) => desk.send("greet", "client")"#;
    let folder = Folder::new().with("main.protos", service).with("client.protos", client);
    for threads in [&[][..], &["--threads", "1"], &["--threads", "inline"]] {
        assert_eq!(folder.run(&[threads, &["--service=serve", "main.protos"]].concat()), printed("hello, client\n"));
    }
    assert_eq!(folder.run(&["--service=absent", "main.protos"]).0, 1);
    assert_eq!(folder.run(&["--service=serve", "-e", "1"]).0, 2);
    assert_eq!(folder.run(&["--threads", "0", "main.protos"]).0, 2);
}

/// The command under `--watch`, with its two outputs as one.
struct Watching(Child, Receiver<String>);

impl Watching {
    fn start(folder: &Folder, args: &[&str]) -> Watching {
        let ((reader, writer), (sender, lines)) = (std::io::pipe().unwrap(), mpsc::channel());
        let mut command = folder.command(&[&["--watch"], args].concat());
        let child = command.stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
        std::thread::spawn(move || {
            BufReader::new(reader).lines().map_while(Result::ok).try_for_each(|it| sender.send(it))
        });
        Watching(child, lines)
    }

    /// Answers the first line that starts with `start`.
    #[track_caller]
    fn wait_for(&self, start: &str) -> String {
        let mut lines = std::iter::from_fn(|| self.1.recv_timeout(Duration::from_secs(20)).ok()).take(2000);
        lines.find(|line| line.starts_with(start)).unwrap_or_else(|| panic!("no line starts with {start:?}"))
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn watch_outlives_errors_and_reloads_a_running_game_loop() {
    let game = |step: &str| {
        format!(
            "Lib: import(\"./lib.protos\")\nn: 0\nstep: () => {{ n = n + 1; {step} }}\n\
             while(true) {{ import(\"std:time\").nextFrame().value(); step() }}\n"
        )
    };
    let folder = Folder::new().with("game/main.protos", "step: (").with("game/lib.protos", "word: \"one\"");
    let watching = Watching::start(&folder, &["game/main.protos"]);
    watching.wait_for("Syntax error");
    let folder = folder.with("game/main.protos", game("print([Lib.word, n > 3])"));
    watching.wait_for("[\"one\", true]");

    let folder = folder.with("game/lib.protos", "word: \"two\"");
    watching.wait_for("reloaded lib.protos");
    assert_eq!(watching.wait_for("["), "[\"two\", true]");
    let folder = folder.with("game/main.protos", game("print("));
    watching.wait_for("refused main.protos");
    let folder = folder.with("game/main.protos", game("print([n > 3])"));
    watching.wait_for("  replaced: step");
    assert_eq!(watching.wait_for("["), "[true]");

    let folder = folder.with("game/main.protos", game("nope"));
    watching.wait_for("protos: the program will start again");
    let _folder = folder.with("game/main.protos", game("print([n])"));
    assert_eq!(watching.wait_for("["), "[1]");
}

#[test]
fn watch_keeps_a_finished_program_and_a_service_open_to_edits() {
    let text = |n: u8| format!("n: {n}\nserve: () => Object {{}}\nonReload: () => print(n)\nprint(\"ran\")");
    for args in [&["main.protos"][..], &["--service=serve", "main.protos"], &["link.protos"]] {
        let folder = Folder::new().with("main.protos", text(1));
        #[cfg(unix)]
        std::os::unix::fs::symlink("main.protos", folder.0.path().join("link.protos")).unwrap();
        if folder.0.path().join(args[args.len() - 1]).exists() {
            let watching = Watching::start(&folder, args);
            watching.wait_for("ran");
            let _folder = folder.with("main.protos", text(2));
            assert_eq!(watching.wait_for(""), "2");
        }
    }
    assert_eq!(Folder::new().run(&["--watch", "-e", "1"]).0, 2);
    assert_fails(Folder::new().run(&["--watch", "absent/main.protos"]), 1, &["", "absent"]);
}

#[test]
fn the_timeout_is_for_the_whole_run() {
    let folder = Folder::new().with("main.protos", "print(1)");
    let complaint = "protos: the program has run past the time limit of 200ms (`--timeout`)";
    for (option, script) in [
        ("--threads=2", "while(true) { Error.handle(() => while(true) { }, e => 0) }"),
        ("--no-jit", "f: () => f.future(); f()"),
        ("--threads=2", r#"import("std:time").after(1000).value()"#),
        ("--threads=2", "(() => while(true) { }).parallel().value()"),
        ("--threads=inline", r#"import("std:math/integer").pow(3, 100000000)"#),
    ] {
        assert_fails(folder.run(&["--timeout", "0.2", option, "-e", script]), 1, &[complaint]);
    }
    assert_fails(folder.run(&["--timeout", "0.2", "--watch", "main.protos"]), 1, &[complaint]);
    assert_eq!(folder.run(&["--timeout", "60", "main.protos"]), printed("1\n"));

    let mut unread = folder.command(&["--timeout", "0.2", "-e", "while(true) { print(1) }"]);
    let mut blocked = unread.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    assert_eq!(blocked.wait().unwrap().code(), Some(1));
}

#[test]
fn the_memory_limit_is_named() {
    for size in ["4MiB", "4M", "4 mb", "4096KiB", "4194304"] {
        let run = Folder::new().run(&["--max-memory", size, "-e", r#"s: "ab"; while(true) { s = s + s }"#]);
        assert_fails(run, 1, &["Runtime error: memory has run past the limit of 4 MiB"]);
    }
}

#[test]
fn a_limit_that_makes_no_sense_is_bad_usage() {
    for option in ["--max-memory=lots", "--max-memory=0", "--timeout=-1", "--timeout=0", "--timeout=NaN"] {
        assert_fails(Folder::new().run(&[option, "-e", "1"]), 2, &["protos: invalid value", "above zero"]);
    }
}
