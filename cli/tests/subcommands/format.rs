use std::fs;

use crate::{Folder, assert_fails, printed};

const MESSY: &str = "\u{feff}é:1;b:2 // ü\r\n";
const TIDY: &str = "é: 1\nb: 2 // ü\n";

#[test]
fn by_default_it_only_prints() {
    let folder = Folder::new().with("a.protos", MESSY);
    assert_eq!(folder.run(&["format", "a.protos"]), printed(TIDY));
    assert_eq!(folder.run_with_input(&["format"], MESSY), printed(TIDY));
    assert_eq!(folder.run(&["format", "--check", "a.protos"]), (1, "a.protos\n".into(), String::new()));
    assert_eq!(folder.run_with_input(&["format", "--check"], TIDY), printed(""));
    assert_eq!(folder.read("a.protos"), MESSY);
    for args in [&["."][..], &["a.protos", "a.protos"], &["--write"], &["--write", "-"], &["--write", "--check", "."]] {
        assert_fails(folder.run(&[&["format"], args].concat()), 2, &["protos: "]);
    }
}

#[test]
fn bad_files_are_named_and_left_alone_while_the_rest_are_written() {
    let folder = Folder::new().with("a.protos", "é:1\né += (").with("b.protos", b"x:'\xe9'").with("c/d.protos", MESSY);
    let folder = folder.with("c/tidy.protos", TIDY).with(".git/e.protos", MESSY).with("notes.txt", MESSY);
    let run = folder.run(&["format", "--write", ".", "absent.protos"]);
    assert_eq!(run.1.replace('\\', "/"), "c/d.protos\n");
    let parts = ["Syntax error", "a.protos:2:3", "b.protos: invalid UTF-8 at line 1, column 4", "read absent.protos"];
    assert_fails(run, 1, &parts);
    let texts = ["a.protos", "c/d.protos", ".git/e.protos", "notes.txt"].map(|path| folder.read(path));
    assert_eq!(texts, ["é:1\né += (", TIDY, MESSY, MESSY]);
    assert_eq!(fs::read_dir(folder.0.path().join("c")).unwrap().count(), 2);
}

#[cfg(unix)]
#[test]
fn writing_keeps_permissions_and_links() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::new().with("real", MESSY).with("first", MESSY).with("locked", MESSY);
    let path = |name: &str| folder.0.path().join(name);
    fs::set_permissions(path("real"), fs::Permissions::from_mode(0o751)).unwrap();
    fs::set_permissions(path("locked"), fs::Permissions::from_mode(0o444)).unwrap();
    symlink("real", path("link")).unwrap();
    fs::hard_link(path("first"), path("second")).unwrap();

    let run = folder.run(&["format", "--write", "link", "second", "locked"]);
    assert_fails(run, 1, &["protos: cannot write locked: it is read-only"]);
    assert_eq!(["real", "first", "second", "locked"].map(|name| folder.read(name)), [TIDY, TIDY, TIDY, MESSY]);
    assert!(path("link").is_symlink());
    assert_eq!(path("real").metadata().unwrap().permissions().mode() & 0o7777, 0o751);
    assert_eq!(fs::read_dir(folder.0.path()).unwrap().count(), 5);
}
