//! Reloads reach every Actor.

use protos::{Engine, Threads};

use crate::game::{FILE, Game};
use crate::support::with_each_builder;

const WORKER: &str = "n: 0\nstep: 1\nConfig: { k: 1 }\nstart: () => { o: { next: () => { n = n + step }; lock: () => Config.freeze(); k: () => Config.k }; o }\n";

fn with_workers(main: &'static str, test: impl Fn(&mut Game)) {
    for threads in [Threads::Inline, Threads::Pool(2)] {
        with_each_builder(|builder| {
            let builder = builder.threads(threads).app_module("app:worker", WORKER);
            test(&mut Game::start(builder.asset_source([(FILE, main), ("worker.protos", WORKER)]), main));
            Ok(())
        });
    }
}

#[test]
fn each_actor_keeps_its_own_state_and_a_new_one_gets_the_new_text() {
    for (name, specifier) in [("worker.protos", "./worker.protos"), ("app:worker", "app:worker")] {
        let main = format!(
            "spawn: () => Actor.spawn({specifier:?}, \"start\")\na: spawn()\nb: spawn()\nnext: (it) => it.request(\"next\").value()"
        );
        with_workers(main.leak(), |game| {
            game.expect("[g.next(g.a), g.next(g.a), g.next(g.b)]", "[1, 2, 1]");
            let report =
                game.engine.reload(name, WORKER.replace("step: 1", "step: 10").replace("n + step", "n + step * 2"));
            assert!(report.is_applied() && report.to_string().contains("Actors"), "{report}");
            game.expect("[g.next(g.a), g.next(g.b), g.next(g.spawn())]", "[22, 21, 20]");
            assert!(game.engine.reload_changed().is_empty());
        });
    }
}

const MAIN: &str = "W: import(\"./worker.protos\")\nspawn: () => Actor.spawn(\"./worker.protos\", \"start\")\n\
                    a: spawn()\nb: spawn()\nk: (it) => it.request(\"k\").value()";

#[test]
fn an_actor_that_refuses_an_edit_rolls_back_alone_and_reports() {
    with_workers(MAIN, |game| {
        game.expect("g.a.request(\"lock\").value(); g.k(g.b)", "1");
        assert!(game.engine.reload("worker.protos", WORKER.replace("k: 1", "k: 2")).is_applied());
        game.expect("[g.W.Config.k, g.k(g.a), g.k(g.b)]", "[2, 1, 2]");
        let reports = game.engine.reload_changed();
        assert!(matches!(&reports[..], [only] if only.is_from_actor() && only.needs_restart()), "{reports:?}");
    });
}

#[test]
fn what_the_root_refuses_reaches_no_actor_until_the_restart() {
    with_workers(MAIN, |game| {
        game.expect("g.W.Config.freeze(); g.k(g.a)", "1");
        assert!(!game.engine.reload("worker.protos", WORKER.replace("k: 1", "k: 2")).is_applied());
        game.expect("[g.k(g.a), g.k(g.spawn())]", "[1, 1]");
        game.engine.unload("worker.protos");
        game.expect("[import(\"./worker.protos\").Config.k, g.k(g.a), g.k(g.spawn())]", "[2, 2, 2]");
    });
}

#[test]
fn an_app_module_reloads_with_no_assets() -> protos::Result<()> {
    let mut engine = Engine::builder().app_module("app:a", "n: 1; f: () => n").build()?;
    let module = engine.load("app:a")?;
    assert!(engine.reload("app:a", "n: 1; f: () => -n").is_applied());
    assert_eq!(engine.send::<i64>(&module, "f", ())?, -1);
    assert!(!engine.reload("app:b", "1").is_applied());
    Ok(())
}
