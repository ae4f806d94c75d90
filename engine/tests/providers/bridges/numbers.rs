//! The specification's reference provider, and registration.

use protos::bridge::{Argument, Capabilities, Class, Outcome, Provider};
use protos::{Engine, Environment, ErrorKind, Module, Result};

use super::{Log, check};
use crate::support::{assert_fails, with_each_engine};

struct Numbers {
    id: &'static str,
    scheme: &'static str,
    log: Log,
}

enum Handle {
    Module,
    Twice,
    Integer(i64),
}

impl Provider for Numbers {
    type Session = ();
    type Handle = Handle;
    type Error = ();

    fn id(&self) -> &str {
        self.id
    }

    fn scheme(&self) -> &str {
        self.scheme
    }

    fn language(&self) -> &str {
        "example-demo"
    }

    fn canonical_target(&self, target: &str) -> Result<String, String> {
        self.log.add("canonicalTarget");
        if target == "numbers" { Ok(target.into()) } else { Err("there is only `numbers`".into()) }
    }

    fn open_session(&self, environment: &Environment) -> Result<(), ()> {
        self.log.add(format!("openSession {}", environment.provider()));
        Ok(())
    }

    fn acquire_module(&self, (): &(), _: &str) -> Result<Handle, ()> {
        self.log.add("acquireModule");
        Ok(Handle::Module)
    }

    fn classify<'h>(&self, (): &(), handle: &'h Handle) -> Class<'h, Self> {
        self.log.add("classify");
        match *handle {
            Handle::Module => Class::Reference { identity: Some(0), capabilities: Capabilities::MEMBER_READ },
            Handle::Twice => Class::Reference { identity: None, capabilities: Capabilities::EXECUTABLE },
            Handle::Integer(n) => Class::Integer(n),
        }
    }

    fn accepts_argument(&self, (): &(), argument: Argument<'_, Self>) -> bool {
        self.log.add("acceptsArgument");
        matches!(argument, Argument::Integer(_) | Argument::BigInteger(_))
    }

    fn can_faithfully_read_member(&self, (): &(), _: &Handle, name: &str) -> bool {
        self.log.add("canFaithfullyReadMember");
        name == "twice"
    }

    fn read_member(&self, (): &(), _: &Handle, name: &str) -> Outcome<Self> {
        self.log.add("readMember");
        if name == "twice" { Ok(Handle::Twice) } else { Err(protos::bridge::Fault::Unsupported) }
    }

    fn execute(&self, (): &(), _: &Handle, arguments: &[Argument<'_, Self>]) -> Outcome<Self> {
        self.log.add("execute");
        let [Argument::Integer(n)] = arguments else { return Err(().into()) };
        Ok(Handle::Integer(n.checked_mul(2).ok_or(())?))
    }
}

fn register(engine: &mut Engine, id: &'static str, scheme: &'static str) -> Result<Log> {
    let log = Log::default();
    engine.register_bridge(Numbers { id, scheme, log: log.clone() }).map(|()| log)
}

const IMPORT: &str = r#"n: import("demo:numbers")"#;

#[test]
fn its_methods_run_in_the_specified_order() {
    with_each_engine(|engine| {
        let log = register(engine, "example-demo", "demo")?;
        engine.eval(r#"import("std:interop")"#)?;
        assert_fails(engine.eval(r#"import("demo:words")"#), ErrorKind::Runtime, "there is only `numbers`");
        assert_eq!(log.take(), ["canonicalTarget"]);
        engine.eval(IMPORT)?;
        assert_eq!(log.take(), ["canonicalTarget", "openSession example-demo", "acquireModule", "classify"]);
        let n: protos::Object = engine.bindings().get("n")?;
        engine.eval(IMPORT)?;
        assert_eq!(log.take(), ["canonicalTarget"]);
        assert_eq!(engine.send::<i64>(&n, "twice", (21,))?, 42);
        let read = ["canFaithfullyReadMember", "readMember", "classify"];
        assert_eq!(log.take(), [read, ["acceptsArgument", "execute", "classify"]].concat());
        Ok(())
    });
}

#[test]
fn it_gives_the_specified_outcomes() {
    with_each_engine(|engine| {
        let log = register(engine, "example-demo", "demo")?;
        let refused = [
            ("n.twice(0.5)", "Error"),
            (r#"n.twice("4")"#, "Error"),
            ("n.twice(() => 1)", "Error"),
            ("n.twice(n: 1)", "Error"),
            ("n.half", "SlotNotFound"),
            (r#"Interop.readMember(n, "half")"#, "Error"),
            (r#"import("demo:words")"#, "Error"),
            (r#"import("other:numbers")"#, "Error"),
        ];
        check(engine, IMPORT, &refused)?;
        assert_eq!(log.count("execute"), 0);
        let rows = [
            (r#"import("demo:numbers") === n"#, "true"),
            ("n.twice(21)", "42"),
            ("n.twice === n.twice", "false"),
            ("n.twice()", "ForeignError"),
            ("n.twice(1, 2)", "ForeignError"),
            ("n.twice(1 << 62)", "ForeignError"),
            (
                "ForeignError.handle(() => n.twice(), (e) => [e.language, e.operation, e.message])",
                r#"["example-demo", "execute", null]"#,
            ),
        ];
        check(engine, IMPORT, &rows)?;
        assert_eq!(log.count("acquireModule"), 1);
        Ok(())
    });
}

#[test]
fn a_bad_or_repeated_name_is_refused() -> Result<()> {
    let mut engine = Engine::new();
    register(&mut engine, "first", "a0+.-")?;
    engine.register_module(Module::new("taken:module"))?;
    for scheme in ["", "Demo", "0a", "a_b", "a:b"] {
        assert_fails(register(&mut engine, "second", scheme).map(drop), ErrorKind::Usage, "does not match");
    }
    for scheme in ["std", "self", "dep", "app", "tool-shared"] {
        assert_fails(register(&mut engine, "second", scheme).map(drop), ErrorKind::Usage, "is reserved");
    }
    assert_fails(register(&mut engine, "second", "a0+.-").map(drop), ErrorKind::Usage, "by `first`");
    assert_fails(register(&mut engine, "second", "taken").map(drop), ErrorKind::Usage, "already registered");
    assert_fails(register(&mut engine, "first", "demo").map(drop), ErrorKind::Usage, "the id `first`");
    register(&mut engine, "second", "demo")?;
    check(&mut engine, IMPORT, &[("n.twice(2)", "4")])
}
