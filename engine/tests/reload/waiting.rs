//! Reloads while tasks wait.

use protos::{ChangeKind, Function};

use crate::game::{FILE, Game, with_files, with_game};

const LOOP: &str = r#"
Time: import("std:time")
word: "a"
say: (n) => print([word, n])
pause: () => { Time.nextFrame().value(); "old" }
run: (source) => {
    n: 0
    while(true) { print(pause()); for(x in source()) { n = n + x }; say(n) }
}
source: () => [1]
"#;

fn start(game: &mut Game) {
    let [run, source]: [Function; 2] = ["run", "source"].map(|name| game.engine.get(&game.module, name).unwrap());
    game.engine.spawn(&run, (&source,)).unwrap();
    game.tick();
}

#[test]
fn a_waiting_task_finishes_its_frames_and_calls_new_code() {
    with_game(LOOP, |game| {
        start(game);
        assert_eq!(game.tick(), r#"old|["a", 1]"#);
        assert_eq!(game.edit("[word, n]", "[n, word]").subjects(ChangeKind::OldCode), [""; 0]);
        assert_eq!(game.edit("\"old\"", "local: \"new\"; local").subjects(ChangeKind::OldCode), ["pause"]);
        assert_eq!(game.tick(), r#"old|[2, "a"]"#);
        game.edit("word: \"a\"", &format!("{}word: \"b\"", (0..100).map(|n| format!("v{n}: 0\n")).collect::<String>()));
        assert_eq!(game.tick(), r#"new|[3, "b"]"#);
    });
}

#[test]
fn a_loop_on_old_code_is_reported_and_still_survives_a_failed_guard() {
    with_game(LOOP, |game| {
        start(game);
        game.edit("", "// moved\n");
        let report = game.edit("n + x", "n + 100 * x");
        assert!(report.to_string().contains("still on old code: run (a task waits at its old line 8"), "{report}");
        game.edit("=> [1]", "=> Object { each: (f) => f(5) }");
        assert_eq!(game.tick(), r#"old|["a", 5]"#);
        assert_eq!(game.edit("n + 100 * x", "n + x").subjects(ChangeKind::OldCode), [""; 0]);
        assert_eq!(game.tick(), r#"old|["a", 10]"#);
    });
}

#[test]
fn waiting_frames_keep_their_captures_homes_and_cleanups() {
    let text = r#"
Time: import("std:time")
twice: (f) => { f(); f() }
run: (n) => {
    (() => twice(() => { Time.nextFrame().value(); n = n + 1; if(n == 2) { ^print(n) } })).ensure(() => print("end"))
}
"#;
    with_game(text, |game| {
        game.show("g.task: (() => g.run(0)).future()");
        game.engine.eval(format!("g: import(\"./{FILE}\"); (() => g.run(0)).future()")).unwrap();
        game.tick();
        game.edit("print(\"end\")", "print(\"new end\")");
        game.edit("^print(n)", "^print(-n)");
        assert_eq!(game.tick() + &game.tick(), "-2|end|-2|end");
    });
}

#[test]
fn a_top_level_that_waits_in_a_game_loop_takes_edits_and_resumes() {
    const MAIN: &str = "Time: import(\"std:time\")\nn: 0\nstep: () => { n = n + 1 }\n\
                        while(n < 20) { Time.nextFrame().value(); print(step()) }\nlate: 1\nshow: () => late\nprint(show())\n";
    with_files([(FILE, "(() => import(\"./main.protos\")).future()"), ("main.protos", MAIN)], |game| {
        game.tick();
        assert_eq!(game.tick(), "1");
        let text = MAIN.replace("n + 1", "n + 10").replace("late: 1", "late: 2").replace("=> late", "=> -late");
        let report = game.engine.reload("main.protos", &text);
        assert_eq!(report.subjects(ChangeKind::OldCode), ["late"], "{report}");
        assert_eq!(game.tick(), "11");
        let text = text.replace("n < 20", "n < 99");
        assert!(game.engine.reload("main.protos", &text).subjects(ChangeKind::OldCode).contains(&"the top level"));
        assert_eq!(game.tick(), "21|-1");
        assert_eq!(game.engine.reload("main.protos", text + "\n").subjects(ChangeKind::Reset), ["late"]);
        game.expect("import(\"./main.protos\").show()", "-2");
    });
}
