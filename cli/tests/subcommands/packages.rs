use super::manifest;
use crate::{Folder, Watching, assert_fails, printed};

/// `game` depends on `dice` and `cards`, which depend on each other.
fn packages(entry: &str) -> Folder {
    let exports = "[exports]\nroll = 'src/roll'\nall = '.'\n[dependencies.cards]\npath = '../game/cards'";
    Folder::new()
        .with("game/package.toml", manifest("[dependencies]\nd = { path = '../dés' }\nc = { path = 'cards' }"))
        .with("game/app/module.protos", entry)
        .with("game/counter/module.protos", "n: 0\nthis.step: 1\nthis.next: () => { n = n + step }")
        .with("game/plain.protos", "Counter: import('self:counter')")
        .with("game/cards/package.toml", manifest("[exports]\ndeck = 'deck'\n[dependencies]\nx.path = '../../dés'"))
        .with("game/cards/deck/module.protos", "this.Roll: import('dep:x/roll')")
        .with("game/cards/loose.protos", "")
        .with("dés/package.toml", format!("\u{feff}{}", manifest(exports).replace('\n', "\r\n")))
        .with("dés/module.protos", "this.get: (specifier) => import(specifier)")
        .with("dés/src/roll/module.protos", "this.sides: import('../table.protos').sides\nthis.open: () => this")
        .with("dés/src/table.protos", "sides: 6")
        .with("dés/hidden/module.protos", "this.secret: 7")
}

fn run(entry: &str) -> crate::Run {
    packages(entry).run_in("game", &["run", "app"])
}

#[test]
fn a_module_publishes_only_what_it_puts_on_this() {
    let entry = "
        Counter: import('self:counter')
        Counter.next()
        Counter.step = 10
        print([Counter.next(), Counter.slotNames(), Counter.parent() === Object])
        print([import('../plain.protos').Counter === Counter, import('self:app') === this, this.hasSlot('process')])";
    assert_eq!(run(entry), printed("[11, [\"next\", \"step\"], true]\n[true, true, false]\n"));
}

#[test]
fn each_package_has_its_own_meaning_for_a_specifier() {
    let entry = "
        Roll: import('dep:d/roll')
        get: import('dep:d/all').get
        print([Roll.sides, import('dep:c/deck').Roll === Roll, get('self:src/roll') === Roll, get('self:hidden').secret])
        print(Actor.spawn('dep:d/roll', 'open').request('hasSlot', 'sides').value())";
    assert_eq!(run(entry), printed("[6, true, true, 7]\ntrue\n"));
}

#[test]
fn imports_cannot_leave_their_package() {
    for (specifier, reason) in [
        ("dep:d/hidden", "`d` does not export `hidden`, only `all`, `roll`"),
        ("dep:d/src/table.protos", "does not export"),
        ("dep:x/roll", "has no dependency `x`, only `c`, `d`"),
        ("dep:d", "`dep:alias/name`"),
        ("../../dés/src/table.protos", "outside"),
        ("../cards/loose.protos", "the package in `cards/`"),
        ("self:cards/deck", "the package in `cards/`"),
        ("../counter/module.protos", "cannot be imported as a file"),
        ("self:../dés", "no `.` or `..`"),
        ("self:", "starts at its package"),
        ("self:plain.protos", "named by its folder"),
        ("self:Counter", "is spelt `counter`"),
        ("self:.", "there is no `module.protos`"),
    ] {
        assert_fails(run(&format!("import('{specifier}')")), 1, &["Runtime error: cannot import", reason]);
    }
    assert_fails(run("import('dep:d/all').get('../game/plain.protos')"), 1, &["Runtime error", "outside"]);
    for args in [&["plain.protos"][..], &["-e", "import('dep:d/roll')"]] {
        assert_fails(packages("").run_in("game", args), 1, &["Runtime error", "only code in a package"]);
    }
}

#[test]
fn options_go_on_either_side_of_the_word() {
    let folder = packages("print([context.hasSlot('entropy'), process.args()])\nthis.serve: () => { print(1); this }");
    for args in [&["run", "--allow-entropy", "app", "-h"], &["--allow-entropy", "run", "./app/", "-h"]] {
        assert_eq!(folder.run_in("game", args), printed("[true, [\"-h\"]]\n"));
    }
    assert_eq!(folder.run_in("game", &["run", "--service=serve", "app"]), printed("[false, []]\n1\n"));
    assert_eq!(folder.with("run", "print(2)").run(&["--", "run"]), printed("2\n"));
}

#[test]
fn bad_entries_and_manifests_are_named() {
    let folder = packages("");
    assert_fails(folder.run(&["run", "app"]), 1, &["protos: cannot read package.toml"]);
    assert_fails(folder.run_in("game", &["run", "nope"]), 1, &["Error: cannot read nope", "there is no `nope`"]);
    for args in [&["run"][..], &["run", "plain.protos"], &["run", "../dés"]] {
        assert_fails(folder.run_in("game", args), 2, &["protos: "]);
    }
    for (text, reason) in [
        (String::new(), "manifest-version"),
        (manifest("").replace("= 1", "= 2"), "only 1 is known"),
        (manifest("[export]"), "unknown field `export`"),
        (manifest("[exports"), "line 5"),
        (manifest("[exports]\na = '../b'"), "the export `a`"),
        (manifest("[dependencies]\na = '1.0'"), "{ path = "),
        (manifest("[dependencies]\na.path = 'gone'"), "cannot read gone"),
    ] {
        assert_fails(packages("").with("game/package.toml", text).run_in("game", &["run", "app"]), 1, &["", reason]);
    }
    assert_fails(folder.with("dés/protos.toml", "").run_in("game", &["run", "app"]), 1, &["protos: ", "protos.toml"]);
}

#[test]
fn watch_reloads_the_private_and_public_names_of_a_dependency() {
    let module = |n: u8, more: &str| format!("a: {n}\nthis.b: {n}\n{more}\nthis.onReload: () => print([a, b, this])");
    let folder = Folder::new()
        .with("package.toml", manifest("[dependencies]\nlib.path = 'lib'"))
        .with("module.protos", "import('dep:lib/it'); print('ran')")
        .with("lib/package.toml", manifest("[exports]\nit = '.'"))
        .with("lib/module.protos", module(1, "this.gone: () => 1"));
    let watching = Watching::start(&folder, &["run", "."]);
    watching.wait_for("ran");
    let _folder = folder.with("lib/module.protos", module(2, "c: 3; this.d: c + 1"));
    assert_eq!(watching.wait_for("["), "[2, 2, {b: 2, onReload: <closure>, d: 4}]");
}
