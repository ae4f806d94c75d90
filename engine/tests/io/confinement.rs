//! Nothing leads out of the granted folder.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use protos::Engine;
use tempfile::TempDir;

use crate::script::run;

/// A folder to grant, which has `outside/secret` beside it.
fn granted() -> (TempDir, PathBuf) {
    let root = tempfile::tempdir().unwrap();
    let granted = root.path().join("granted");
    fs::create_dir_all(granted.join("inner")).unwrap();
    fs::write(granted.join("inner/secret"), "public").unwrap();
    fs::create_dir(root.path().join("outside")).unwrap();
    fs::write(root.path().join("outside/secret"), "secret").unwrap();
    (root, granted)
}

fn assert_untouched(root: &TempDir) {
    assert_eq!(fs::read_dir(root.path().join("outside")).unwrap().count(), 1);
    assert_eq!(fs::read(root.path().join("outside/secret")).unwrap(), b"secret");
}

#[test]
fn no_name_or_link_leads_out() {
    let (root, granted) = granted();
    for (link, target) in
        [("up", "../outside"), ("file", "../outside/secret"), ("dangling", "../outside/new"), ("near", "inner")]
    {
        symlink(target, granted.join(link)).unwrap();
    }
    let script = r#"
        split: [path("../outside/secret"), path(process.args()[0]), path("inner/secret"), path("inner/", "secret")]
        linked: [path("up", "secret"), path("up", "new"), path("near", "secret"), path("a\u{0}")]
        for(way in [...split, ...linked, path("file"), path("dangling")]) {
            fails(IOError, filesystem.open(way))
            fails(IOError, filesystem.open(way, write: true, create: true, truncate: true))
            fails(IOError, filesystem.open(way, createNew: true))
        }
        for(way in [...split, ...linked]) {
            fails(IOError, filesystem.remove(way))
            fails(IOError, filesystem.replace(way, path("taken")))
            fails(IOError, filesystem.replace(path("inner", "secret"), way))
        }
        fails(IOError, filesystem.entries(path("up")))
        filesystem.entries(path()).value().each((entry) => same(entry.kind == "link", entry.name != "inner"))
        filesystem.replace(path("inner", "secret"), path("file")).value()
        filesystem.remove(path("up")).value()
    "#;
    run(Engine::builder().allow_filesystem(&granted).args([root.path().join("outside/secret")]), script);
    assert_untouched(&root);
    assert_eq!(fs::read(granted.join("file")).unwrap(), b"public");
}

#[test]
fn a_directory_that_turns_into_a_link_is_not_followed() {
    let (root, granted) = granted();
    symlink("../outside", granted.join("link")).unwrap();
    let script = r#"
        for(round in Range(0, 500)) {
            file: IOError.handle(() => filesystem.open(path("door", "secret")).value(), (error) => null)
            if(file != null) { same(text(file.read(10)), "public"); file.close() }
        }
    "#;
    let is_done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for name in ["inner", "link"].into_iter().cycle().take_while(|_| !is_done.load(Ordering::Relaxed)) {
                fs::rename(granted.join(name), granted.join("door")).unwrap();
                fs::rename(granted.join("door"), granted.join(name)).unwrap();
            }
        });
        let ran = scope.spawn(|| drop(run(Engine::builder().allow_filesystem(&granted), script))).join();
        is_done.store(true, Ordering::Relaxed);
        ran.unwrap();
    });
    assert_untouched(&root);
}

#[cfg(target_os = "linux")]
#[test]
fn only_regular_files_open_and_only_unicode_names_are_listed() {
    use std::os::unix::ffi::OsStrExt;
    let (_root, granted) = granted();
    fs::remove_file(granted.join("inner/secret")).unwrap();
    let _socket = std::os::unix::net::UnixListener::bind(granted.join("inner/socket")).unwrap();
    fs::write(granted.join(std::ffi::OsStr::from_bytes(b"\xff")), "").unwrap();
    let script = r#"
        same(filesystem.entries(path("inner")).value()[0].kind, "other")
        fails(IOError, filesystem.open(path("inner", "socket")))
        fails(IOError, filesystem.entries(path()))
    "#;
    run(Engine::builder().allow_filesystem(&granted), script);
}

#[test]
fn a_folder_that_cannot_be_granted_fails_the_build() {
    let folder = tempfile::tempdir().unwrap();
    let error = protos::Engine::builder().allow_filesystem(folder.path().join("missing")).build().unwrap_err();
    assert!(error.kind() == protos::ErrorKind::Io && error.message().contains("missing"), "{error}");
}
