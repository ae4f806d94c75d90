//! Calls, sends and slots.

use protos::{ErrorKind, Function, Object};

use crate::support::{assert_fails, with_each_engine};

#[test]
fn arguments_bind_as_a_script_binds_them() {
    with_each_engine(|engine| {
        let all: Function = engine.eval_as("(...all) => { all }")?;
        let pair: Function = engine.eval_as("(a, b: 5) => { [a, b] }")?;
        // Twice, because a function's first call takes another path.
        for _ in 0..2 {
            assert_eq!(engine.call::<(Option<i64>, i64)>(&pair, ())?, (None, 5));
            assert_eq!(engine.call::<(i64, i64)>(&pair, (1,))?, (1, 5));
            assert_eq!(engine.call::<(&str, f64)>(&pair, ("one", 2.5))?, ("one", 2.5));
        }
        let many: Vec<String> = (0..1000).map(|n| n.to_string()).collect();
        assert_eq!(engine.call::<Vec<String>>(&all, &many)?, many);
        assert_eq!(engine.call::<Vec<String>>(&all, &many[..2])?, ["0", "1"]);
        assert_eq!(engine.call::<Vec<u8>>(&all, vec![1, 2])?, [1, 2]);
        assert_eq!(engine.call::<Vec<u8>>(&all, [3])?, [3]);
        assert_eq!(engine.call::<Vec<u8>>(&all, (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11))?, Vec::from_iter(0..12));
        Ok(())
    });
}

#[test]
fn whatever_a_script_can_call_the_host_can() {
    with_each_engine(|engine| {
        let native: Function = engine.eval_as("[4, 5].at")?;
        assert_eq!(engine.call::<i64>(native, (1,))?, 5);
        let custom: Function = engine.eval_as("{ k: 3; call: (n) => { k * n } }")?;
        assert_eq!(engine.call::<i64>(custom, (2,))?, 6);
        assert_fails(engine.eval_as::<Function>("{ k: 3 }"), ErrorKind::Conversion, "expected a Closure");
        assert_fails(engine.eval_as::<Function>("3"), ErrorKind::Conversion, "found an Integer");
        Ok(())
    });
}

#[test]
fn sends_find_own_inherited_and_built_in_methods() {
    with_each_engine(|engine| {
        engine.eval(
            "Base: { init: (hp) => { this.hp: hp }; hit: (n) => { hp = hp - n; ^hp } }
             Armoured: Base { hit: (n) => { super.hit(n - 1) } }
             own: Armoured { hp: 50; hit: (n) => { super.hit(n * 10) } }",
        )?;
        let (armoured, own): (Object, Object) = (engine.bindings().get("Armoured")?, engine.bindings().get("own")?);
        let (knight, hit): (Object, _) = (engine.construct(&armoured, (10,))?, engine.intern("hit"));
        assert_eq!((engine.send(&knight, "hit", (3,))?, engine.send(&knight, &hit, (3,))?), (8, 6));
        assert_eq!((engine.send(&own, &hit, (1,))?, engine.send(&own, &hit, (1,))?), (41, 32));

        let negate: Function = engine.eval_as("(n) => { -n }")?;
        engine.set(&armoured, &hit, negate)?;
        assert_eq!(engine.send::<i64>(&knight, &hit, (3,))?, -3);

        let six = engine.new_value(6)?;
        assert_eq!(engine.send::<i64>(six, "*", (7,))?, 42);
        Ok(())
    });
}

#[test]
fn slots_follow_the_rules_of_scripts() {
    with_each_engine(|engine| {
        let child: Object = engine.eval_as("Parent: { kind: 1; twice: () => { this.hp * 2 } }; Parent { hp: 2 }")?;
        let hp = engine.intern("hp");
        assert!(engine.has(&child, "kind")? && engine.has(&child, &hp)? && !engine.has(&child, "mana")?);
        engine.set(&child, &hp, 21)?;
        let twice: Function = engine.get(&child, String::from("twice"))?;
        assert_eq!((engine.get(&child, "kind")?, engine.call(twice, ())?), (1, 42));
        assert_fails(engine.get::<bool>(&child, &hp), ErrorKind::Conversion, "the slot `hp`");
        assert_fails(engine.set(&child, "kind", 2), ErrorKind::Runtime, "kind");
        assert_fails(engine.define(&child, "hp", 2), ErrorKind::Runtime, "already exists");

        engine.send::<()>(&child, "freeze", ())?;
        assert_fails(engine.set(&child, &hp, 0), ErrorKind::Runtime, "frozen");
        let shared: Object = engine.eval_as("Array")?;
        assert_fails(engine.define(shared, "mine", 0), ErrorKind::Runtime, "frozen");
        Ok(())
    });
}

#[test]
fn the_host_builds_objects() {
    with_each_engine(|engine| {
        let object = engine.new_object();
        for n in 0..100 {
            engine.define(&object, format!("slot{n}"), format!("text {n}"))?;
        }
        let read: Function = engine.eval_as("(o) => { o.slot0 + o.slot99 }")?;
        assert_eq!(engine.call::<&str>(read, (object,))?, "text 0text 99");
        Ok(())
    });
}

#[test]
fn a_failed_call_runs_its_cleanups_and_leaves_no_frames() {
    with_each_engine(|engine| {
        engine.eval("cleaned: 0; f: (n) => { (() => { 10.div(n) }).ensure(() => { cleaned = cleaned + 1 }) }")?;
        let f: Function = engine.bindings().get("f")?;
        for _ in 0..3 {
            assert_fails(engine.call::<i64>(&f, (0,)), ErrorKind::Runtime, "zero");
            assert_eq!(engine.call::<i64>(&f, (5,))?, 2);
        }
        assert_eq!(engine.bindings().get::<i64>("cleaned")?, 6);
        Ok(())
    });
}
