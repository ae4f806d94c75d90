//! `load`, `unload`, and where scripts come from.

use protos::{Engine, ErrorKind, OnError, Result};

use crate::game::{FILE, with_files};
use crate::support::assert_fails;

#[test]
fn load_runs_a_file_once_and_unload_forgets_it() {
    with_files([(FILE, "print(\"ran\"); n: 0")], |game| {
        game.engine.set(&game.module, "n", 3).unwrap();
        for spelling in [FILE, "./game.protos", "sub/../game.protos"] {
            let again = game.engine.load(spelling).unwrap();
            assert_eq!(game.engine.get::<i64>(&again, "n").unwrap(), 3);
        }
        assert!(game.engine.unload(FILE) && !game.engine.unload(FILE));
        assert_eq!(game.edit("n: 0", "n: 1").to_string(), "compiled game.protos, which is not loaded");
        game.expect("g.n", "1");
        assert_eq!(game.engine.get::<i64>(&game.module, "n").unwrap(), 3);
        assert_eq!(game.printed(), "ran|ran");
    });
}

#[test]
fn a_bad_name_or_an_empty_text_is_refused() {
    with_files([(FILE, "n: 1")], |game| {
        for (name, words) in [
            ("../up.protos", "outside"),
            ("/etc/a.protos", "absolute"),
            ("game", "in full"),
            ("a\\b.protos", "one `/`"),
        ] {
            assert_fails(game.engine.load(name), ErrorKind::Usage, words);
            assert!(game.engine.reload(name, "1").error().unwrap().message().contains(words));
        }
        assert_fails(game.engine.load("missing.protos"), ErrorKind::Io, "missing.protos");
        for blank in ["", " \r\n", "\u{feff}"] {
            game.refuse("n: 1", blank, "empty");
        }
        game.refuse("n: 1", "n: import(\"../up.protos\")", "outside");
        game.expect("g.n", "1");
    });
    assert_fails(Engine::new().load(FILE), ErrorKind::Io, "`.assets(dir)`");
    assert_fails(Engine::builder().assets("no/such/folder").build(), ErrorKind::Io, "no/such/folder");
}

#[test]
fn with_assets_an_error_does_not_stop_the_engine_unless_the_host_says_so() -> Result<()> {
    let builder = || Engine::builder().asset_source([(FILE, "n: 1")]);
    let mut engine = builder().build()?;
    assert!(engine.eval("fail()").is_err() && engine.load(FILE).is_ok());

    let mut engine = builder().on_error(OnError::Stop).build()?;
    engine.load(FILE)?;
    assert!(!engine.reload(FILE, "n: fail()").is_applied() && engine.reload(FILE, "n: 2").is_applied());
    assert!(engine.eval("fail()").is_err());
    assert_eq!(engine.reload(FILE, "n: 3").error().unwrap().kind(), ErrorKind::Stopped);
    Ok(())
}

#[test]
fn the_first_script_keeps_its_capabilities_when_it_is_fixed() -> Result<()> {
    let mut engine =
        Engine::builder().asset_source([(FILE, "fail()"), ("other.protos", "process")]).args(["hard"]).build()?;
    assert!(engine.load(FILE).is_err());
    assert_eq!(engine.reload(FILE, "level: process.args()[0]").to_string(), "loaded game.protos");
    let module = engine.load(FILE)?;
    assert_eq!(engine.get::<&str>(&module, "level")?, "hard");
    assert_fails(engine.load("other.protos"), ErrorKind::Runtime, "`process`");
    Ok(())
}

#[test]
fn a_source_that_panics_is_an_unreadable_file() -> Result<()> {
    struct Faulty;
    impl protos::AssetSource for Faulty {
        fn read(&self, _: &str) -> std::io::Result<Vec<u8>> {
            panic!("the archive is corrupt")
        }
    }
    let mut engine = Engine::builder().asset_source(Faulty).build()?;
    assert_fails(engine.eval("import(\"./game.protos\")"), ErrorKind::Runtime, "panicked");
    assert_fails(engine.load(FILE), ErrorKind::Io, "panicked");
    Ok(())
}
