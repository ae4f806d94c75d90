use crate::{Folder, assert_fails};

const GAME: &str = "spin: () => for(i, 0, 1000) {}\nfor(i, 0, 1000) { spin() }\nprint('done')";

#[test]
fn it_writes_a_table_and_stacks_however_the_program_ends() {
    let folder = Folder::new().with("a.protos", GAME).with("b.protos", format!("{GAME}; fail()"));
    let (status, output, table) = folder.run(&["--profile", "a.protos"]);
    assert_eq!((status, &*output), (0, "done\n"));
    assert!(table.lines().nth(2).unwrap().ends_with("%  spin (a.protos:1:7)"), "{table}");
    assert!(folder.read("profile.folded").contains("<top level> (a.protos:1:1);spin (a.protos:1:7) "));

    assert_fails(folder.run(&["--profile=out", "b.protos"]), 1, &["Runtime error", "spin (b.protos:1:7)"]);
    assert!(folder.read("out").contains("spin"));
}

#[test]
fn a_bad_file_is_refused_before_the_run() {
    let folder = Folder::new().with("a.protos", GAME);
    let run = folder.run(&["--profile=absent/out", "a.protos"]);
    assert_eq!(run.1, "");
    assert_fails(run, 1, &["Error: cannot write absent/out"]);
    assert_fails(folder.run(&["--profile=a.protos", "a.protos"]), 2, &["protos: ", "cannot be a script"]);
    assert_eq!(folder.read("a.protos"), GAME);
}
