//! A host's own tree, which can also be slow, fail and panic on demand.

use std::io;
use std::sync::{Arc, Mutex};

use protos::{Abilities, Engine, EntryKind, FileTree, OpenFile, OpenOptions};

use crate::script::{Gate, check, gate, run};

/// Every file reads as its own name, and takes at most three bytes in all.
#[derive(Default)]
struct Tree(Option<Arc<Mutex<Gate>>>);

struct File {
    name: String,
    gate: Option<Arc<Mutex<Gate>>>,
}

impl FileTree for Tree {
    fn open(&self, path: &[String], _: OpenOptions) -> io::Result<Box<dyn OpenFile>> {
        assert!(!path.is_empty());
        Ok(Box::new(File { name: path.join("|"), gate: self.0.clone() }))
    }

    fn entries(&self, path: &[String]) -> io::Result<Vec<(String, EntryKind)>> {
        Ok(vec![(if path.is_empty() { "a/b" } else { ".." }.into(), EntryKind::Regular)])
    }
}

impl OpenFile for File {
    fn abilities(&self) -> Abilities {
        Abilities { seek: self.name == "seekable", ..Abilities::default() }
    }

    fn read_at(&mut self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        io::Read::read(&mut &self.name.as_bytes()[offset as usize..], buffer)
    }

    fn write_at(&mut self, offset: u64, _: &[u8]) -> io::Result<usize> {
        self.gate.iter().for_each(|gate| gate.lock().unwrap().pass());
        if offset < 3 { Ok(1) } else { Err(io::ErrorKind::StorageFull.into()) }
    }

    fn close(&mut self) -> io::Result<()> {
        if self.name == "stuck" { Err(io::Error::other("it is stuck")) } else { Ok(()) }
    }
}

fn in_tree(script: &str) {
    check(|builder| builder.filesystem(Tree::default()), script);
}

#[test]
fn names_arrive_whole_and_what_is_left_out_is_refused() {
    in_tree(
        r#"
        file: filesystem.open(path("a/b", "c"), write: true).value()
        same(text(file.read(100)), "a/b|c")
        for(name in ["seek", "size", "sync", "truncate"]) { same(file.hasSlot(name), false) }
        same(filesystem.entries(path()).value()[0].name, "a/b")
        fails(IOError, filesystem.entries(path("odd")))
        fails(IOError, filesystem.remove(path("a")))
        fails(IOError, filesystem.replace(path("a"), path("b")))
    "#,
    );
}

#[test]
fn a_panic_fails_only_its_own_operation() {
    in_tree(r#"fails(IOError, filesystem.open(path())); filesystem.open(path("a")).value()"#);
}

#[test]
fn a_failed_write_advances_by_what_it_wrote() {
    in_tree(
        r#"
        file: filesystem.open(path("seekable"), write: true).value()
        fails(IOError, file.write(bytes("12345")))
        same(file.position().value(), 3)
    "#,
    );
}

#[test]
fn a_failed_close_repeats_the_same_error() {
    in_tree(
        r#"
        file: filesystem.open(path("stuck")).value()
        closes: [file.close(), file.close()]
        error: caught(closes[1].value)
        same(error.parent(), IOError)
        same(caught(closes[0].value), error)
        same(caught(file.close().value), error)
        fails(IOLifecycleError, file.read(1))
    "#,
    );
}

#[test]
fn close_fails_what_has_not_committed_and_waits_for_what_has() {
    let script = r#"
        file: filesystem.open(path("a"), write: true).value()
        committed: file.write(bytes("1"))
        print("wait")
        waiting: [file.write(bytes("2")), file.read(1)]
        closing: file.close().cancel()
        waiting.each((future) => fails(IOLifecycleError, future))
        fails(IOLifecycleError, file.read(1))
        print("open")
        same(closing.value(), file)
        same(committed.value(), file)
    "#;
    let (gate, keeper) = gate();
    run(Engine::builder().filesystem(Tree(Some(Arc::new(Mutex::new(gate))))).output(keeper), script);
}
