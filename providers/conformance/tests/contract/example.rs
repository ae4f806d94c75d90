//! A small game, used as its host would use it.

use protos::{Engine, Function};
use protos_conformance::example::{self, World};

use crate::support::{Way, builder, check, check_on};

#[test]
fn an_engine_exposes_only_what_its_host_registered() {
    let error = Engine::new().eval(r#"import("game:world")"#).unwrap_err();
    assert!(error.message().contains("no provider has the scheme `game:`"), "{error}");
}

#[test]
fn its_members_work() {
    let level = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&level, "cave").unwrap();
    check(&[
        (r#"import("game:world").MAX_ENEMIES"#, "64"),
        (r#"W: import("game:world"); hp: 9; W.onHit((n) => { hp = hp - n }); W.hit(2); W.hit(3); hp"#, "4"),
        (&format!(r#"import("game:world").loadLevel({:?}).value()"#, level.path()), "cave"),
        (r#"caught(() => import("game:world").loadLevel("").value()).parent() === ForeignError"#, "true"),
        (r#"body: import("game:bodies").body(1, 2); body.x = body.x + body.speed(); body"#, "Body{x: 3.0}"),
        (
            r#"W: import("game:world"); W.onHit((n) => W.onHit(print)); W.hit(1)"#,
            "Error: the session of `onHit`: the `protos_conformance::example::Game` is already borrowed...",
        ),
    ]);
}

#[test]
fn the_host_shares_its_session_its_world_and_its_bodies() -> protos::Result<()> {
    let mut engine = Way::Linked.engine(builder());
    assert_eq!(example::handler_count(&mut engine), None);
    engine.eval(
        r#"World: import("game:world"); World.onHit(print); step: (body) => { body.x = body.x + body.speed() }"#,
    )?;
    assert_eq!(example::handler_count(&mut engine), Some(1));

    let step: Function = engine.bindings().get("step")?;
    assert_eq!(example::lend_body(&mut engine, &step)?, 3.0);

    let mut world = World::default();
    let id: u64 = engine.lend(&mut world, |engine| engine.eval_as(r#"import("game:world").spawnEnemy(30)"#))?;
    assert_eq!((id, world.enemies), (1, vec![30]));
    Ok(())
}

#[test]
fn a_library_is_refused_what_is_lent_and_the_hosts_own_types() {
    let mut engine = Way::Loaded.engine(builder());
    let refusal = "Error: the `#[lent]` parameter of `spawnEnemy`: the `protos_conformance::example::World` cannot be lent \
                   to a shared library...";
    engine
        .lend(&mut World::default(), |engine| check_on(engine, &[(r#"import("game:world").spawnEnemy(1)"#, refusal)]));

    let consume: Function = engine.eval_as(r#"import("kit:all").consume"#).unwrap();
    let error = engine.call::<f64>(&consume, (protos_conformance::types::Body::default(), 1)).unwrap_err();
    assert!(error.message().contains("expected a `Body`, found another type of that name"), "{error}");
}
