//! The host's own modules, and where the engine's scripts come from.

use std::fs;
use std::path::Path;

use protos::{Engine, ErrorKind, OnError, Result, Threads};
use tempfile::TempDir;

use crate::support::{assert_fails, with_each_builder};

#[test]
fn an_app_module_runs_once_and_is_shared_by_entries() {
    with_each_builder(|builder| {
        let counter = "count: 0; next: () => { count = count + 1 }";
        let mut engine = builder.app_module("app:a", counter).app_module("app:b", counter).build()?;
        assert_eq!(engine.eval_as::<i64>(r#"import("app:a").next()"#)?, 1);
        assert_eq!(engine.eval_as::<i64>(r#"import("app:a").next()"#)?, 2);
        assert_eq!(engine.eval_as::<i64>(r#"import("app:b").next()"#)?, 1);
        assert!(engine.eval_as::<bool>(r#"import("app:a").parent() === Context"#)?);
        Ok(())
    });
}

#[test]
fn app_modules_have_exact_names_no_location_and_no_authority() {
    with_each_builder(|builder| {
        let mut engine = builder
            .on_error(OnError::Continue)
            .app_module("app:ui/Menu", r#"first: 1; seen: import("app:other").seen"#)
            .app_module("app:other", r#"seen: import("app:ui/Menu").slotNames()"#)
            .app_module("app:relative", r#"import("./other.protos")"#)
            .app_module("app:greedy", "process")
            .build()?;
        assert_fails(engine.eval(r#"import("app:greedy")"#), ErrorKind::Runtime, "`process`");
        assert_eq!(engine.eval_as::<Vec<&str>>(r#"import("app:ui/Menu").seen"#)?, ["first"]);
        for other in ["app:ui/menu", "app:ui/./Menu", "app:"] {
            assert_fails(engine.eval(format!("import({other:?})")), ErrorKind::Runtime, "app_module");
        }
        assert_fails(engine.eval(r#"import("app:relative")"#), ErrorKind::Runtime, "only code in a file");
        Ok(())
    });
    assert_fails(Engine::new().eval(r#"import("app:any")"#), ErrorKind::Runtime, "app_module");
}

#[test]
fn an_app_module_is_compiled_when_it_is_imported() -> Result<()> {
    let mut engine = Engine::builder().app_module("app:broken", "x: 1\ny: (").build()?;
    assert_eq!(engine.eval_as::<i64>(r#"Error.handle(() => import("app:broken"), (error) => 7)"#)?, 7);
    let error = engine.eval(r#"import("app:broken")"#).unwrap_err();
    assert!(error.kind() == ErrorKind::Syntax && error.to_string().contains("app:broken:2:"), "{error}");
    Ok(())
}

#[test]
fn one_bad_name_rejects_the_catalogue() {
    for (name, words) in [("app:", "a name"), ("menu", "a name"), ("std:x", "a name"), ("app:good", "twice")] {
        assert_fails(
            Engine::builder().app_module("app:good", "").app_module(name, "").build(),
            ErrorKind::Usage,
            words,
        );
    }
}

/// A core folder in which the file at `location` has been through `edit`.
fn core_with(location: &str, edit: impl Fn(&str) -> String) -> TempDir {
    fn copy_scripts(from: &Path, to: &Path) {
        fs::create_dir_all(to).unwrap();
        for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
            if entry.path().is_dir() {
                copy_scripts(&entry.path(), &to.join(entry.file_name()));
            } else if entry.path().extension().is_some_and(|extension| extension == "protos") {
                fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
            }
        }
    }
    let core = TempDir::new().unwrap();
    copy_scripts(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), core.path());
    let file = core.path().join(location);
    fs::write(&file, edit(&fs::read_to_string(&file).unwrap())).unwrap();
    core
}

#[test]
fn a_core_root_replaces_the_scripts_of_one_engine() -> Result<()> {
    let marked = r#"import("std:test/test").hasSlot("marker")"#;
    let core = core_with("library/test/test.protos", |text| format!("{text}\nthis.marker: 1"));
    let mut engine = Engine::builder().core_root(&core).build()?;
    drop(core);
    assert!(engine.eval_as::<bool>(marked)? && !Engine::new().eval_as::<bool>(marked)?);

    let indirect = "block: () => 1; true.ifTrue(block)";
    let core = core_with("builtins/control.protos", |text| text.replace("run: (block) => block()", "run: (b) => 2"));
    assert_eq!(Engine::builder().core_root(&core).build()?.eval_as::<i64>(indirect)?, 2);
    assert_eq!(Engine::new().eval_as::<i64>(indirect)?, 1);
    Ok(())
}

#[test]
fn a_bad_core_root_has_no_fallback() {
    let build = |core: &Path| Engine::builder().core_root(core).build();
    let location = "builtins/range.protos";
    assert_fails(build(TempDir::new().unwrap().path()), ErrorKind::Io, "as part of the core");
    assert_fails(build(core_with(location, |text| format!("{text}(")).path()), ErrorKind::Syntax, "");
    assert_fails(build(core_with(location, |_| String::new()).path()), ErrorKind::Io, "eachDown, eachUp");
    assert_fails(build(core_with(location, |text| format!("{text}\n1")).path()), ErrorKind::Io, "only the functions");

    let incomplete = core_with(location, str::to_owned);
    fs::remove_file(incomplete.path().join(location)).unwrap();
    assert_fails(build(incomplete.path()), ErrorKind::Io, "range.protos");
}

#[test]
fn an_actor_inherits_the_core_and_the_catalogue() -> Result<()> {
    let core = core_with("library/test/test.protos", |text| format!("{text}\nthis.marker: 7"));
    let mut engine = Engine::builder()
        .threads(Threads::Inline)
        .core_root(&core)
        .app_module("app:actor", r#"start: () => { { ask: () => import("app:marker").marker } }"#)
        .app_module("app:marker", r#"marker: import("std:test/test").marker"#)
        .build()?;
    assert_eq!(engine.eval_as::<i64>(r#"Actor.spawn("app:actor", "start").request("ask").value()"#)?, 7);
    Ok(())
}
