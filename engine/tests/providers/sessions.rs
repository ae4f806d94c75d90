//! A provider's state: when it is made, who shares it, and when it ends.

use std::sync::Arc;

use protos::{Engine, ErrorKind, Function, Result, protos_module};

use crate::support::{assert_fails, with_each_engine};

/// Aligned more strictly than the heap's cells are.
#[derive(Default)]
#[repr(align(64))]
struct Game {
    title: String,
    handlers: Vec<Function>,
    _witness: Arc<()>,
}

#[protos_module("game:world")]
impl Game {
    fn rename(&mut self, title: String) {
        self.title = title;
        assert!(!self.title.is_empty(), "no title");
    }
}

mod elsewhere {
    use protos::{Function, protos_module};

    #[protos_module("game:world")]
    impl super::Game {
        fn on_hit(&mut self, handler: Function) {
            self.handlers.push(handler);
        }
    }

    #[protos_module("game:menu")]
    impl super::Game {
        fn title(&self) -> &str {
            &self.title
        }
    }
}

const TITLE: &str = r#"import("game:menu").title()"#;

#[test]
fn modules_share_one_session_with_the_host() {
    with_each_engine(|engine| {
        engine.register_provider::<Game>()?;
        assert!(engine.eval(r#"import("game:unknown")"#).is_err());
        assert!(engine.session::<Game>().is_none());
        engine.eval(r#"import("game:world").rename("first")"#)?;
        assert_eq!(engine.eval_as::<&str>(TITLE)?, "first");
        engine.session::<Game>().unwrap().title.push_str(" and second");
        assert_eq!(engine.eval_as::<&str>(TITLE)?, "first and second");
        assert!(engine.session::<String>().is_none());
        Ok(())
    });
}

#[test]
fn a_session_keeps_functions() {
    with_each_engine(|engine| {
        engine.register_provider::<Game>()?;
        engine.eval(r#"for(i, 1, 4) { bonus: [i]; import("game:world").onHit((damage) => damage + bonus[0]) }"#)?;
        engine.eval("for(i, 0, 200) { [i] }")?;
        let handlers = engine.session::<Game>().unwrap().handlers.clone();
        let results = handlers.iter().map(|handler| engine.call(handler, (10,)));
        assert_eq!(results.collect::<Result<Vec<i64>>>()?, [11, 12, 13]);
        Ok(())
    });
}

#[test]
fn a_panic_releases_the_session() {
    with_each_engine(|engine| {
        engine.register_provider::<Game>()?;
        assert_fails(engine.eval(r#"import("game:world").rename("")"#), ErrorKind::Runtime, "no title");
        engine.eval(r#"import("game:world").rename("again")"#)?;
        assert_eq!(engine.eval_as::<&str>(TITLE)?, "again");
        Ok(())
    });
}

#[test]
fn each_engine_has_its_own_session_and_drops_it() -> Result<()> {
    let witness = Arc::new(());
    let mut engines = [Engine::new(), Engine::new()];
    for engine in &mut engines {
        engine.register_provider::<Game>()?;
        assert_eq!(engine.eval_as::<&str>(TITLE)?, "");
        engine.eval(r#"World: import("game:world"); World.rename("taken"); World.onHit(() => World)"#)?;
        engine.session::<Game>().unwrap()._witness = witness.clone();
    }
    assert_eq!(Arc::strong_count(&witness), 3);
    drop(engines);
    assert_eq!(Arc::strong_count(&witness), 1);
    Ok(())
}

#[test]
fn a_factory_that_panics_is_tried_again() {
    with_each_engine(|engine| {
        let mut attempts = 0;
        engine.register_provider_with(move |environment| {
            attempts += 1;
            assert!(attempts > 1, "not yet");
            let title = format!("{} {} {attempts}", environment.scheme(), environment.provider());
            Game { title, ..Game::default() }
        })?;
        let caught = format!("ForeignError.handle(() => {TITLE}, (e) => [e.operation, e.message])");
        assert_eq!(engine.eval_as::<(&str, Option<&str>)>(caught)?, ("openSession", None));
        assert!(engine.session::<Game>().is_none());
        engine.eval(r#"import("game:world")"#)?;
        assert_eq!(engine.eval_as::<&str>(TITLE)?, "game providers::sessions::Game 2");
        Ok(())
    });
}
