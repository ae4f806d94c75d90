//! `Path`, `filesystem` and File, on a real folder.

use std::fs;

use protos::Engine;

use crate::script::{check, run};
use crate::support::with_each_builder;

/// Runs `script` in a new folder that holds `old` and `inner/deep`.
fn in_folder(script: &str) {
    with_each_builder(|builder| {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("old"), "0123456789").unwrap();
        fs::create_dir(folder.path().join("inner")).unwrap();
        fs::write(folder.path().join("inner/deep"), "deep").unwrap();
        let content = "content: (name) => text(filesystem.open(name).value().read(1000000))";
        run(builder.allow_filesystem(&folder), &format!("{content}{script}"));
        Ok(())
    });
}

#[test]
fn paths_are_compared_by_their_names() {
    let script = r#"
        same(path("a", "b") == path("a", "b"), true)
        same(path("a", "b").hash(), path("a", "b").hash())
        same(path("a") === path("a"), false)
        for(other in [path("a/b"), path("a"), path("A", "b"), "a/b", Path]) { same(path("a", "b") == other, false) }
        for(name in ["", ".", "..", 1, null]) { signals(Error, () => path(name)) }
        same(path("a").parent(), Path)
        signals(Error, () => Path.child("a"))
        table: Map()
        table[path("a")] = 1
        same(table[path("a")], 1)
    "#;
    check(|builder| builder, script);
}

#[test]
fn bad_options_fail_before_the_disk_is_touched() {
    in_folder(
        r#"
        new: path("new")
        fails(InvalidIOArgument, filesystem.open("old"))
        fails(InvalidIOArgument, filesystem.open(write: true))
        fails(InvalidIOArgument, filesystem.open(new, create: 1))
        fails(InvalidIOArgument, filesystem.open(new, read: null, create: true))
        fails(InvalidIOArgument, filesystem.open(new, read: false, create: true))
        fails(InvalidIOArgument, filesystem.open(new, truncate: true, create: true))
        fails(InvalidIOArgument, filesystem.open(new, true, true, true, true))
        fails(InvalidIOArgument, filesystem.entries(null))
        fails(InvalidIOArgument, filesystem.remove("old"))
        fails(InvalidIOArgument, filesystem.replace(path("old"), "new"))
        signals(Error, () => filesystem.open(new, append: true))
        fails(IOError, filesystem.open(new))
    "#,
    );
}

#[test]
fn each_choice_of_creation() {
    in_folder(
        r#"
        size: (opening) => opening.value().size().value()
        same(size(filesystem.open(path("old"), write: true)), 10)
        same(size(filesystem.open(path("old"), create: true)), 10)
        fails(IOError, filesystem.open(path("old"), createNew: true))
        fails(IOError, filesystem.open(path("a"), write: true))
        same(size(filesystem.open(path("a"), create: true)), 0)
        same(size(filesystem.open(path("b"), createNew: true)), 0)
        same(size(filesystem.open(path("old"), write: true, truncate: true)), 0)
        fails(IOError, filesystem.open(path("inner")))
        fails(IOError, filesystem.open(path()))
    "#,
    );
}

#[test]
fn entries_replace_and_remove() {
    in_folder(
        r#"
        listed: filesystem.entries(path()).value()
        same(listed.size(), 2)
        listed.each((entry) => same(entry.kind, if(entry.name == "old") { "regular" } else { "directory" }))
        signals(Error, () => { listed[0].name = "other" })
        fails(IOError, filesystem.entries(path("old")))

        bound: filesystem.open(path("old")).value()
        same(filesystem.replace(path("old"), path("old")).value(), filesystem)
        filesystem.replace(path("inner", "deep"), path("old")).value()
        same(content(path("old")), "deep")
        same(text(bound.read(3)), "012")
        fails(IOError, filesystem.replace(path("none"), path("old")))
        filesystem.replace(path("old"), path("inner", "moved")).value()
        fails(IOError, filesystem.remove(path("inner")))
        same(filesystem.remove(path("inner", "moved")).value(), filesystem)
        filesystem.remove(path("inner")).value()
        fails(IOError, filesystem.remove(path("inner")))
        fails(IOError, filesystem.remove(path()))
        same(filesystem.entries(path()).value().size(), 0)
    "#,
    );
}

#[test]
fn a_file_has_only_the_selectors_that_it_can_honour() {
    in_folder(
        r#"
        reader: filesystem.open(path("old")).value()
        writer: filesystem.open(path("old"), read: false, write: true).value()
        for(name in ["close", "position", "seek", "seekBy", "seekToEnd", "size", "sync"]) {
            same(reader.hasSlot(name) && writer.hasSlot(name), true)
        }
        signals(SlotNotFound, () => reader.write)
        signals(SlotNotFound, () => reader.truncate)
        signals(SlotNotFound, () => writer.read)
        signals(SlotNotFound, () => writer.flush)
    "#,
    );
}

#[test]
fn positions_sizes_and_gaps() {
    in_folder(
        r#"
        file: filesystem.open(path("old"), write: true).value()
        same(file.seek(2).value(), 2)
        same(file.write(bytes("ab")).value(), file)
        same(text(file.read(2)), "45")
        same(file.seekBy(-1).value(), 5)
        fails(IOError, file.seekBy(-6))
        fails(IOError, file.seek(100000000000000000000))
        for(bad in [file.seek(-1), file.seekBy(1.0), file.truncate(-1), file.read(0), file.write("a")]) {
            fails(InvalidIOArgument, bad)
        }
        same(file.position().value(), 5)
        same(file.truncate(100000000000000000000).value().size().value(), 10)
        same(file.truncate(4).value().position().value(), 5)
        same(file.read(1).value(), null)
        file.write(bytes("z"))
        same(file.sync().value(), file)
        same(content(path("old")), "01ab\u{0}z")
        same(file.seekToEnd().value(), 6)

        other: filesystem.open(path("old"), write: true).value()
        other.seekToEnd()
        other.write(bytes("new")).value()
        same(text(file.read(100000000000000000000)), "new")
        file.seek(9223372036854775807)
        same(file.read(1000000).value(), null)
        fails(IOError, file.write(bytes("a")))
        same(file.size().value(), 9)
    "#,
    );
}

#[test]
fn small_operations_wait_behind_large_ones() {
    in_folder(
        r#"
        file: filesystem.open(path("new"), write: true, create: true).value()
        file.write(bytes(import("std:text/string").repeat("x", 1000000)))
        file.write(bytes("end"))
        file.seekBy(-4)
        same(text(file.read(10)), "xend")
        first: file.close()
        second: file.close()
        same(first === second, false)
        same(first.value(), second.value())
        for(late in [file.read(1), file.write(bytes("")), file.size(), file.sync()]) { fails(IOLifecycleError, late) }
    "#,
    );
}

#[test]
fn a_task_whose_reads_never_wait_lets_others_run() {
    let folder = tempfile::tempdir().unwrap();
    let script = r#"
        file: filesystem.open(Path.relative().child("empty"), create: true).value()
        hasRun: false
        other: () => { hasRun = true }
        other.future()
        for(round in Range(0, 300)) { file.read(1).value() }
        if(!hasRun) { fail() }
    "#;
    Engine::builder().allow_filesystem(&folder).build().unwrap().run_source("main", script).unwrap();
}

#[test]
fn a_greedy_read_of_a_huge_file_stays_within_the_memory_limit() {
    let folder = tempfile::tempdir().unwrap();
    fs::File::create(folder.path().join("sparse")).unwrap().set_len(1 << 32).unwrap();
    let script = r#"
        file: filesystem.open(path("sparse")).value()
        for(round in Range(0, 100)) { same(file.read(1000000000000).value().size() > 0, true) }
    "#;
    run(Engine::builder().max_memory(2 << 20).allow_filesystem(&folder), script);
}
