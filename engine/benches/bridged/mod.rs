//! The engine's share of each operation on a bridge's value.

use std::cell::Cell;
use std::convert::Infallible;

use protos::bridge::{Argument, Capabilities, Class, Fault, Outcome, Provider};
use protos::{Engine, Environment, Function, Result};

struct Bare;

enum Handle {
    Integer(i64),
    Object(Option<u64>),
    Countdown(Cell<i64>),
}

impl Provider for Bare {
    type Session = ();
    type Handle = Handle;
    type Error = Infallible;

    fn scheme(&self) -> &str {
        "bare"
    }

    fn language(&self) -> &str {
        "bare"
    }

    fn open_session(&self, _: &Environment) -> Result<(), Infallible> {
        Ok(())
    }

    fn acquire_module(&self, (): &(), _: &str) -> Result<Handle, Infallible> {
        Ok(Handle::Object(None))
    }

    fn classify<'h>(&self, (): &(), handle: &'h Handle) -> Class<'h, Bare> {
        let capabilities = Capabilities::all() - Capabilities::INSTANTIABLE;
        match *handle {
            Handle::Object(identity) => Class::Reference { identity, capabilities },
            Handle::Integer(value) => Class::Integer(value),
            Handle::Countdown(_) => Class::Absent,
        }
    }

    fn accepts_argument(&self, (): &(), _: Argument<'_, Bare>) -> bool {
        true
    }

    fn can_faithfully_read_member(&self, (): &(), _: &Handle, _: &str) -> bool {
        true
    }

    fn read_member(&self, (): &(), _: &Handle, name: &str) -> Outcome<Bare> {
        Ok(if name == "size" { Handle::Integer(1) } else { Handle::Object(None) })
    }

    fn execute(&self, (): &(), _: &Handle, arguments: &[Argument<'_, Bare>]) -> Outcome<Bare> {
        match *arguments {
            [Argument::Integer(value)] => Ok(Handle::Integer(value)),
            [Argument::Callback(callback)] => callback.call([Handle::Integer(1)], |_| Handle::Integer(1)),
            _ => Err(Fault::Unsupported),
        }
    }

    fn read_element(&self, (): &(), _: &Handle, index: Argument<'_, Bare>) -> Outcome<Bare> {
        let Argument::Integer(key) = index else { return Err(Fault::Unsupported) };
        Ok(Handle::Object(Some(key.cast_unsigned())))
    }

    fn open_iterator(&self, (): &(), _: &Handle) -> Outcome<Bare> {
        Ok(Handle::Countdown(Cell::new(PASSES.into())))
    }

    fn iterator_next(&self, (): &(), iterator: &Handle) -> Outcome<Bare, Option<Handle>> {
        let Handle::Countdown(left) = iterator else { return Err(Fault::Unsupported) };
        Ok(Some(left.replace(left.get() - 1)).filter(|&left| left > 0).map(Handle::Integer))
    }
}

const PASSES: u32 = 10_000;

pub fn run() -> Result<()> {
    let mut engine = Engine::new();
    engine.register_bridge(Bare)?;
    let mut time = |name: &str, passes: u32, body: &str| {
        let setup = r#"x: import("bare:main").value; same: (n) => n; next: 0"#;
        let run: Function = engine.eval_as(format!("{setup}; () => {{ {body} }}"))?;
        super::time(&format!("bridge, {name}"), passes, || engine.call::<()>(&run, ()))
    };
    for pass in ["x(i)", "x.size", "x.method(i)", "x(same)", "x[0]", "x[next = next + 1]"] {
        time(pass, PASSES, &format!("for(i, 0, {PASSES}) {{ {pass} }}"))?;
    }
    time("an element of each", PASSES, "x.each(same)")?;
    let hold = "held: Map(); for(i, 0, 100000) { held[i] = x[next = next + 1] }";
    time("one of 100,000 keyed references, kept", 100_000, hold)
}
