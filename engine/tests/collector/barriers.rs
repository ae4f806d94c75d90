//! Moves and revives cells while the collector is marking.

use protos::{Engine, Result, Stress};

fn engine() -> Engine {
    Engine::builder().collector_stress(Stress::Incremental).build().unwrap()
}

#[test]
fn nothing_that_is_moved_is_lost() -> Result<()> {
    assert_eq!(engine().eval_as::<usize>(include_str!("shuffle.protos"))?, 0);
    Ok(())
}

/// Fills random places with what `make` answers for a few keys, and checks each as it is replaced.
/// So what belongs to a key dies often, and is often wanted again before it is freed.
fn churn<T>(make: impl Fn(&mut Engine, &str) -> Result<T>, check: impl Fn(&mut Engine, &str, T) -> Result<bool>) {
    let (mut engine, mut random) = (engine(), fastrand::Rng::with_seed(1));
    let mut kept: [Option<(String, T)>; 4] = Default::default();
    for _ in 0..3_000 {
        let key = format!("slot{}", random.u8(..12));
        let made = make(&mut engine, &key).unwrap();
        if let Some((key, made)) = kept[random.usize(..kept.len())].replace((key, made)) {
            assert!(check(&mut engine, &key, made).unwrap());
        }
    }
}

#[test]
fn revived_names_are_kept() {
    churn(
        |engine, key| Ok(engine.intern(key)),
        |engine, key, name| {
            let object = engine.new_object();
            engine.define(&object, name, ())?;
            engine.has(&object, key)
        },
    );
}

#[test]
fn revived_shapes_are_kept() {
    churn(
        |engine, key| {
            let object = engine.new_object();
            engine.define(&object, key, key).map(|()| object)
        },
        |engine, key, object| Ok(engine.get::<&str>(object, key)? == key),
    );
}

#[test]
fn revived_lookup_entries_are_kept() {
    churn(
        |engine, key| {
            let lookup = engine.eval(format!("() => Error.handle(() => Object.{key}, e => true)"))?;
            engine.call::<()>(&lookup, ()).map(|()| lookup)
        },
        |engine, _, lookup| engine.call(lookup, ()),
    );
}
