//! Evaluation, files, the bindings view, and what an error does to the engine.

use std::fs;

use protos::{Engine, ErrorKind, Function, Object, Result, Value};
use tempfile::TempDir;

use crate::support::{assert_fails, with_each_builder, with_each_engine};

#[test]
fn each_evaluation_has_a_fresh_context() {
    with_each_engine(|engine| {
        assert_eq!(engine.eval_as::<i64>("x: 1; x + 1")?, 2);
        assert_eq!(engine.eval_as::<i64>("x: 5; x")?, 5);
        assert_fails(engine.eval("x"), ErrorKind::Runtime, "`x`");
        let error = engine.eval_named::<()>("console", "\n  fail()").unwrap_err();
        assert!(error.to_string().contains("console:2:3"), "{error}");
        Ok(())
    });
}

#[test]
fn bindings_show_the_last_entry_that_completed() {
    with_each_engine(|engine| {
        assert_eq!(engine.bindings().names(), [""; 0]);
        engine.eval("old: 1")?;
        engine.eval(r#"title: "mine"; count: 0; bump: () => { count = count + 1 }"#)?;
        assert!(engine.eval("other: 2; fail()").is_err() && engine.eval("other: (").is_err());

        let bindings = engine.bindings();
        let (title, bump): (&str, Function) = (bindings.get("title")?, bindings.get("bump")?);
        assert_eq!((title, bindings.names()), ("mine", ["bump", "count", "title"].map(String::from).to_vec()));
        for hidden in ["old", "other", "print", "Object", "hash"] {
            assert!(!bindings.has(hidden));
            assert_fails(bindings.get::<Value>(hidden), ErrorKind::Runtime, &format!("no binding `{hidden}`"));
        }
        assert_fails(bindings.get::<i64>("title"), ErrorKind::Conversion, "the binding `title`: expected an Integer");

        engine.call::<()>(&bump, ())?;
        assert_eq!(engine.bindings().get::<i64>("count")?, 1);
        Ok(())
    });
}

#[test]
fn a_closure_is_extracted_afresh_and_then_stays() {
    with_each_engine(|engine| {
        engine.eval("n: 1; f: () => { this.n }; replace: () => { f = () => { 9 } }; same: (a, b) => { a === b }")?;
        let bindings = engine.bindings();
        let [first, second, replace, same] = ["f", "f", "replace", "same"].map(|name| bindings.get::<Function>(name));
        let (first, second, same) = (first?, second?, same?);
        assert!(engine.call::<bool>(&same, (&first, &first))? && !engine.call::<bool>(&same, (&first, second))?);

        engine.call::<()>(replace?, ())?;
        let replaced: Function = engine.bindings().get("f")?;
        engine.eval("n: 2")?;
        assert_eq!((engine.call(&first, ())?, engine.call(&replaced, ())?), (1, 9));
        Ok(())
    });
}

#[test]
fn an_escaping_error_stops_the_engine() {
    let failures: [fn(&mut Engine, &Object) -> Result<()>; 4] = [
        |engine, _| engine.eval_as("fail()"),
        |engine, object| engine.get::<Function>(object, "broken").and_then(|broken| engine.call(broken, ())),
        |engine, object| engine.send(object, "broken", ()),
        |engine, object| engine.send(object, "endless", ()),
    ];
    for fail in failures {
        with_each_builder(|builder| {
            let mut engine = builder.max_call_depth(50).build()?;
            let object =
                engine.eval_as("o: { broken: () => { this.nothing() }; endless: () => { this.endless() + 1 } }; o")?;
            assert!(fail(&mut engine, &object).is_err());
            let option = "on_error(OnError::Continue)";
            assert_fails(engine.eval("1"), ErrorKind::Stopped, option);
            assert_fails(engine.run_file("absent.protos"), ErrorKind::Stopped, option);
            assert_fails(engine.call::<()>(&object, ()), ErrorKind::Stopped, option);
            assert_fails(engine.send::<()>(&object, "hash", ()), ErrorKind::Stopped, option);
            assert_fails(engine.construct::<()>(&object, ()), ErrorKind::Stopped, option);
            assert!(!engine.bindings().has("o"));
            Ok(())
        });
    }
}

#[test]
fn failures_outside_scripts_are_harmless() {
    with_each_builder(|builder| {
        let mut engine = builder.build()?;
        let object: Object = engine.eval_as("{ hp: 1 }")?;
        assert_fails(engine.eval("1 +"), ErrorKind::Syntax, "");
        assert_fails(engine.run_file("absent.protos"), ErrorKind::Io, "absent.protos");
        assert_fails(engine.eval_as::<bool>("1"), ErrorKind::Conversion, "the result");
        assert_fails(engine.get::<i64>(&object, "mana"), ErrorKind::Runtime, "mana");
        assert_fails(engine.set(&object, "mana", 1), ErrorKind::Runtime, "mana");
        assert_fails(engine.send::<()>(&object, "onHit", ()), ErrorKind::Runtime, "onHit");
        assert_eq!(engine.eval_as::<i64>("Error.handle(() => fail(), (error) => 7)")?, 7);
        Ok(())
    });
}

fn folder(files: &[(&str, &[u8])]) -> TempDir {
    let folder = TempDir::new().unwrap();
    files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    folder
}

#[test]
fn a_file_imports_its_neighbours_once() {
    let main: &[u8] = br#"name: "main"; other: import("./other.protos"); other.runs = other.runs + 1; other.runs"#;
    let other: &[u8] = br#"runs: 0; importer: import("./main.protos").name"#;
    let folder = folder(&[("main.protos", main), ("other.protos", other)]);
    with_each_engine(|engine| {
        assert_eq!(engine.run_file(folder.path().join("main.protos"))?.as_i64(), Some(1));
        assert_eq!(engine.run_file(folder.path().join("main.protos"))?.as_i64(), Some(2));
        let other: Object = engine.bindings().get("other")?;
        assert_eq!(engine.get::<&str>(other, "importer")?, "main");
        Ok(())
    });
}

#[test]
fn a_failed_file_is_not_left_in_the_cache() {
    let folder = folder(&[("bad.protos", b"fail()"), ("user.protos", br#"import("./bad.protos")"#)]);
    with_each_engine(|engine| {
        assert_fails(engine.run_file(folder.path().join("bad.protos")), ErrorKind::Runtime, "fail()");
        assert_fails(engine.run_file(folder.path().join("user.protos")), ErrorKind::Runtime, "fail()");
        Ok(())
    });
}

#[test]
fn an_unreadable_file_is_named() {
    let folder = folder(&[("latin.protos", b"a: 1\nb: \"\xe9\"")]);
    let mut engine = Engine::new();
    assert_fails(engine.run_file(&folder), ErrorKind::Io, folder.path().to_str().unwrap());
    assert_fails(engine.run_file(folder.path().join("latin.protos")), ErrorKind::Io, "latin.protos");
    assert_fails(engine.run_file(folder.path().join("latin.protos")), ErrorKind::Io, "line 2, column 5");
}
