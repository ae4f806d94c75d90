//! Exported functions and constants, and how they fail.

use std::collections::BTreeMap;
use std::num::ParseIntError;

use protos::{Engine, ErrorKind, Result, Value, protos_module};

use crate::support::{assert_fails, with_each_engine};

#[derive(Default)]
struct Demo;

#[protos_module("demo:numbers")]
impl Demo {
    const MAX_ENEMIES: i64 = 64;
    const NAMES: &[&str] = &["orc", "elf"];
    #[protos(skip)]
    const FACTOR: i64 = 2;

    fn twice(n: i64) -> Result<i64, &'static str> {
        n.checked_mul(Self::FACTOR).ok_or("too large")
    }

    fn parse_as_u8(text: &str) -> Result<u8, ParseIntError> {
        text.parse()
    }

    fn first_word(text: &str) -> Option<&str> {
        text.split_whitespace().next()
    }

    fn scaled_sum(values: &[f64], (scale, offset): (f64, f64)) -> f64 {
        values.iter().sum::<f64>() * scale + offset
    }

    fn pick(table: &BTreeMap<&str, Value>, keys: Vec<&str>) -> Vec<Option<Value>> {
        keys.into_iter().map(|key| table.get(key).cloned()).collect()
    }

    fn r#loop() {}

    #[protos(name = "isOK")]
    fn is_ok() -> bool {
        true
    }

    #[cfg(false)]
    fn absent() {}

    fn explode(fuse_length: u8) {
        panic!("fuse of {fuse_length}");
    }

    fn explode_twice() {
        struct Payload;

        impl Drop for Payload {
            fn drop(&mut self) {
                std::panic::panic_any(Payload);
            }
        }

        std::panic::panic_any(Payload);
    }

    fn foreign_handle() -> Result<Value> {
        Engine::new().eval("[1]")
    }

    fn zeros(count: usize) -> Vec<u8> {
        vec![0; count]
    }
}

fn script(text: &str) -> String {
    format!("n: import(\"demo:numbers\"); {text}")
}

fn with_demo(test: impl Fn(&mut Engine) -> Result<()>) {
    with_each_engine(|engine| engine.register_provider::<Demo>().and_then(|()| test(engine)));
}

#[test]
fn members_convert_and_are_renamed() {
    with_demo(|engine| {
        for truth in [
            "n.MAX_ENEMIES == 64 && n.NAMES[1] == \"elf\"",
            "n.twice(21) == 42 && n.parseAsU8(\"7\") == 7",
            "n.firstWord(\" ab\" + \" c\") == \"ab\" && n.firstWord(\"\") == null",
            "n.scaledSum([1, 1 / 2, 0.5], [10, 1]) === 21.0",
            "o: {}; found: n.pick(%{ \"a\": o }, [\"b\", \"a\"]); found[0] == null && found[1] === o",
            "n.loop() == null && n.isOK()",
            "import(\"demo:numbers\") === n && !(n.twice === n.twice)",
            "f: n.twice; total: 0; for(i, 0, 100) { total = total + f(i) + n.twice(...[1]) }; total == 10100",
        ] {
            assert!(engine.eval_as::<bool>(script(truth))?, "{truth}");
        }
        for hidden in ["FACTOR", "absent", "isOk", "first_word", "half"] {
            assert_eq!(engine.eval(script(&format!("n.{hidden}"))).unwrap_err().prototype(), Some("SlotNotFound"));
        }
        Ok(())
    });
}

#[test]
fn what_is_refused_before_entry_is_a_plain_error() {
    with_demo(|engine| {
        for (call, words) in [
            ("n.twice(0.5)", "argument `n` of `twice`: expected an Integer, found a Float"),
            ("n.twice(\"4\")", "found a String"),
            ("n.explode(256)", "argument `fuseLength` of `explode`: expected an Integer from 0 to 255, found 256"),
            (
                "n.scaledSum([1, null], [1, 1])",
                "`values` of `scaledSum`: expected a real Number, found `null` at `[1]`",
            ),
            ("n.twice(n: 1)", "named `n`"),
            ("import(\"demo:words\")", "has only demo:numbers"),
        ] {
            let error = engine.eval(script(call)).unwrap_err();
            assert!(error.prototype() == Some("Error") && error.message().contains(words), "{call}: {error}");
        }
        Ok(())
    });
}

#[test]
fn what_fails_after_entry_is_a_foreign_error() {
    with_demo(|engine| {
        for (call, message, diagnostic) in [
            ("n.twice(1 << 62)", Some("too large"), "`twice` failed: too large"),
            ("n.parseAsU8(\"x\")", Some("invalid digit found in string"), "`parseAsU8` failed"),
            ("n.twice()", None, "`twice(n)` takes 1 argument, but was given 0"),
            ("n.twice(1, 2)", None, "was given 2"),
            ("n.explode(3)", None, "`explode` panicked: fuse of 3"),
            ("n.explodeTwice()", None, "`explodeTwice` panicked: no message"),
        ] {
            let slots = "[e.language, e.operation, e.category, e.foreignCategory, e.message, e.cause]";
            let caught = script(&format!("ForeignError.handle(() => {call}, (e) => {slots})"));
            assert_eq!(
                engine.eval_as::<Vec<Option<&str>>>(caught)?,
                [Some("rust"), Some("execute"), None, None, message, None]
            );
            assert_fails(engine.eval(script(call)), ErrorKind::Runtime, diagnostic);
        }
        Ok(())
    });
}

#[test]
fn a_result_must_fit_the_engine() -> Result<()> {
    let mut engine = Engine::builder().max_memory(1 << 20).on_error(protos::OnError::Continue).build()?;
    engine.register_provider::<Demo>()?;
    let words = "the result of `foreignHandle`: the handle belongs to another engine";
    assert_fails(engine.eval(script("n.foreignHandle()")), ErrorKind::Runtime, words);
    assert_fails(engine.eval(script("Error.handle(() => n.zeros(1 << 20), (e) => 0)")), ErrorKind::Limit, "memory");
    Ok(())
}
