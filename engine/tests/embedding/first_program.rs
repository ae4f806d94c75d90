//! The first program that a host writes, exactly as it is advertised.

use protos::{Engine, Function, protos_module};

#[derive(Default)]
struct Demo;

#[protos_module("demo:numbers")]
impl Demo {
    /// Doubles `n`.
    fn twice(n: i64) -> Result<i64, &'static str> {
        n.checked_mul(2).ok_or("too large")
    }
}

fn main() -> protos::Result<()> {
    let mut engine = Engine::new();
    engine.register_provider::<Demo>()?;
    engine.eval(r#"Numbers: import("demo:numbers"); print(Numbers.twice(21))"#)?;

    engine.eval("add: (a, b) => { a + b }")?;
    let add: Function = engine.bindings().get("add")?;
    let sum: i64 = engine.call(&add, (2, 3))?;
    assert_eq!(sum, 5);
    Ok(())
}

#[test]
fn runs() -> protos::Result<()> {
    main()
}

/// The default output is the process's own, so another process has to read it.
#[test]
fn prints_42() {
    let this_binary = std::env::current_exe().unwrap();
    let output = std::process::Command::new(this_binary).args(["--exact", "first_program::runs"]).output().unwrap();
    assert!(String::from_utf8(output.stdout).unwrap().contains("42\n"));
}
