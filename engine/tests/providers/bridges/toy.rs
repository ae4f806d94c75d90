//! A small dynamic runtime, bridged with every capability.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use protos::bridge::{Argument, Callback, Capabilities, Cause, Class, Description, Fault, Outcome, Provider};
use protos::{BigInt, Engine, Environment, Result};

use super::{Log, check};
use crate::support::with_each_engine;

pub const IMPORT: &str = r#"m: import("toy:main")"#;

/// Checks `rows` with `m` bound to the module.
#[track_caller]
pub fn assert_rows(rows: &[(&str, &str)]) {
    with_toy(|engine, _| check(engine, IMPORT, rows));
}

pub fn with_toy(test: impl Fn(&mut Engine, &Toy) -> Result<()>) {
    with_each_engine(|engine| {
        let toy = Toy::new("toy");
        engine.register_bridge(toy.clone())?;
        test(engine, &toy)
    });
}

#[derive(Clone)]
pub struct Toy {
    scheme: &'static str,
    pub log: Log,
    /// The method that is to panic next.
    pub trap: Arc<Mutex<&'static str>>,
    pub kept: Arc<Mutex<Option<Callback<Toy>>>>,
}

pub struct Session {
    tables: RefCell<Vec<BTreeMap<String, Val>>>,
    acquisitions: Cell<u32>,
    greeting: String,
    escape: RefCell<Option<protos::Error>>,
}

#[derive(Clone)]
pub enum Val {
    Nil,
    Undefined,
    Bool(bool),
    Int(i64),
    Big(BigInt),
    Float(f64),
    Text(String),
    Module,
    Function(String),
    /// By number, which is its identity.
    Table(usize),
    /// It can be instantiated, and perhaps executed.
    Class(bool),
    Iterator(usize, Cell<usize>, Witness),
    Watched(#[expect(dead_code, reason = "it is there to be dropped")] Witness),
    /// It claims every capability, and has none.
    Boaster,
    Script(Callback<Toy>),
}

#[derive(Clone)]
pub struct Witness(Toy);

impl Drop for Witness {
    fn drop(&mut self) {
        self.0.enter("dropHandle");
    }
}

pub enum Trouble {
    Plain(&'static str),
    Caused(Box<Trouble>),
    Wrapping(protos::Error),
    Cyclic,
}

fn value_of(argument: Argument<'_, Toy>) -> Val {
    match argument {
        Argument::Null => Val::Nil,
        Argument::Boolean(value) => Val::Bool(value),
        Argument::Text(value) => Val::Text(value.into()),
        Argument::Integer(value) => Val::Int(value),
        Argument::BigInteger(value) => Val::Big(value.clone()),
        Argument::Float(value) => Val::Float(value),
        Argument::Handle(value) => value.clone(),
        Argument::Callback(value) => Val::Script(value),
    }
}

impl Session {
    fn table(&self, elements: &[Argument<'_, Toy>]) -> Val {
        let entries = elements.iter().enumerate().map(|(index, &element)| (index.to_string(), value_of(element)));
        self.tables.borrow_mut().push(entries.collect());
        Val::Table(self.tables.borrow().len() - 1)
    }

    fn get(&self, table: &Val, key: &str) -> Outcome<Toy> {
        let &Val::Table(table) = table else { return Err(Fault::Unsupported) };
        Ok(self.tables.borrow()[table].get(key).cloned().ok_or(Trouble::Plain("no such key"))?)
    }

    fn set(&self, table: &Val, key: String, value: Argument<'_, Toy>) -> Outcome<Toy, ()> {
        let &Val::Table(table) = table else { return Err(Fault::Unsupported) };
        self.tables.borrow_mut()[table].insert(key, value_of(value));
        Ok(())
    }
}

impl Toy {
    pub fn new(scheme: &'static str) -> Toy {
        Toy { scheme, log: Log::default(), trap: Arc::default(), kept: Arc::default() }
    }

    fn enter(&self, method: &str) {
        self.log.add(method);
        let is_trapped = *self.trap.lock().unwrap() == method;
        if is_trapped {
            *self.trap.lock().unwrap() = "";
            panic!("trapped {method}");
        }
    }

    /// The functions that are handed a callback first.
    fn call_back(&self, session: &Session, name: &str, f: Callback<Toy>, rest: &[Argument<'_, Toy>]) -> Outcome<Toy> {
        let call = || f.call(rest.iter().copied().map(value_of), value_of);
        let escape = || match call() {
            Err(Fault::Callback(error)) => error,
            _ => panic!("it was to fail"),
        };
        match name {
            "apply" => call(),
            "twice" => call().and_then(|_| call()),
            "thenLast" => call().map(|_| value_of(*rest.last().unwrap())),
            "swallow" => Ok(call().and_then(|_| call()).or_else(|_| call()).unwrap_or(Val::Nil)),
            "wrap" => Err(Trouble::Wrapping(escape()).into()),
            "stash" => Ok(Val::Bool(session.escape.replace(Some(escape())).is_some())),
            "keep" => {
                *self.kept.lock().unwrap() = Some(f);
                call()
            }
            "elsewhere" => {
                let is_refused = move || matches!(f.call([], |_| ()), Err(Fault::Callback(_)));
                Ok(Val::Bool(std::thread::spawn(is_refused).join().unwrap()))
            }
            _ => Ok(Val::Script(f)),
        }
    }
}

const FUNCTIONS: &str = "echo list fail chain cyclic apply twice thenLast swallow wrap stash rethrow keep callKept \
                         kept elsewhere watched greeting";

const SHAPES: &str = r#"
Interop: import("std:interop")
Point: {
    x: () => this[0]
    equals: (other) => this[0] == other[0]
    hash: () => this[0]
}.alias("equals", "==")
this.point: (x: 0, y: 0) => facade(Interop.instantiate(target.Maker, x, y), Point)
this.raw: target
this.itself: import("toy:shapes")
"#;

impl Provider for Toy {
    type Session = Session;
    type Handle = Val;
    type Error = Trouble;

    fn scheme(&self) -> &str {
        self.scheme
    }

    fn language(&self) -> &str {
        self.enter("language");
        "toy"
    }

    fn canonical_target(&self, target: &str) -> Result<String, String> {
        self.enter("canonicalTarget");
        Ok(target.to_lowercase())
    }

    fn open_session(&self, environment: &Environment) -> Result<Session, Trouble> {
        self.enter("openSession");
        if environment.option("broken").is_some() {
            return Err(Trouble::Plain("broken"));
        }
        let greeting = format!("{:?}", environment.options().collect::<Vec<_>>());
        Ok(Session { tables: RefCell::default(), acquisitions: Cell::new(0), greeting, escape: RefCell::default() })
    }

    fn close_session(&self, _: Session) {
        self.enter("closeSession");
    }

    fn acquire_module(&self, session: &Session, target: &str) -> Result<Val, Trouble> {
        self.enter("acquireModule");
        match target {
            "flaky" if session.acquisitions.replace(1) == 0 => Err(Trouble::Plain("not yet")),
            "list" => Ok(session.table(&[Argument::Integer(7), Argument::Integer(8)])),
            "function" => Ok(Val::Function("echo".into())),
            "scalar" => Ok(Val::Int(1)),
            _ => Ok(Val::Module),
        }
    }

    fn facade_script(&self, target: &str) -> Option<Cow<'_, str>> {
        self.enter("facadeScript");
        [("shapes", SHAPES), ("failing", "Error().signal()")].iter().find(|it| it.0 == target).map(|it| it.1.into())
    }

    fn classify<'h>(&self, _: &Session, handle: &'h Val) -> Class<'h, Toy> {
        self.enter("classify");
        let (identity, capabilities) = match handle {
            Val::Nil => return Class::Absent,
            &Val::Bool(value) => return Class::Boolean(value),
            &Val::Int(value) => return Class::Integer(value),
            Val::Big(value) => return Class::BigInteger(Cow::Borrowed(value)),
            &Val::Float(value) => return Class::Float(value),
            Val::Text(value) => return Class::Text(value.into()),
            &Val::Script(callback) => return Class::Callback(callback),
            Val::Iterator(..) => panic!("an iterator is never classified"),
            Val::Undefined | Val::Watched(_) => (None, Capabilities::empty()),
            Val::Module => (Some(u64::MAX), Capabilities::MEMBER_READ),
            Val::Function(_) => (None, Capabilities::EXECUTABLE),
            Val::Class(false) => (None, Capabilities::INSTANTIABLE),
            Val::Class(true) => (None, Capabilities::INSTANTIABLE | Capabilities::EXECUTABLE),
            Val::Boaster => (None, Capabilities::all()),
            &Val::Table(number) => {
                (Some(number as u64), Capabilities::all() - Capabilities::EXECUTABLE - Capabilities::INSTANTIABLE)
            }
        };
        Class::Reference { identity, capabilities }
    }

    fn accepts_argument(&self, _: &Session, argument: Argument<'_, Toy>) -> bool {
        self.enter("acceptsArgument");
        !matches!(argument, Argument::Text("refused"))
    }

    fn can_faithfully_read_member(&self, session: &Session, handle: &Val, name: &str) -> bool {
        self.enter("canFaithfullyReadMember");
        name != "secret" && member(session, handle, name).is_ok()
    }

    fn read_member(&self, session: &Session, handle: &Val, name: &str) -> Outcome<Toy> {
        self.enter("readMember");
        member(session, handle, name)
    }

    fn write_member(&self, session: &Session, handle: &Val, name: &str, value: Argument<'_, Toy>) -> Outcome<Toy, ()> {
        self.enter("writeMember");
        if let Argument::Callback(callback) = value {
            callback.call([], |_| ())?;
        }
        session.set(handle, name.into(), value)
    }

    fn execute(&self, session: &Session, handle: &Val, arguments: &[Argument<'_, Toy>]) -> Outcome<Toy> {
        self.enter("execute");
        let kept = *self.kept.lock().unwrap();
        let name = match handle {
            Val::Function(name) => name.as_str(),
            Val::Class(_) => return Ok(Val::Text("executed".into())),
            _ => return Err(Fault::Unsupported),
        };
        match (name, arguments) {
            ("list", _) => Ok(session.table(arguments)),
            (_, [Argument::Callback(callback), rest @ ..]) => self.call_back(session, name, *callback, rest),
            ("echo", &[argument]) => Ok(value_of(argument)),
            ("greeting", []) => Ok(Val::Text(session.greeting.clone())),
            ("watched", []) => Ok(Val::Watched(Witness(self.clone()))),
            ("kept", []) => Ok(Val::Script(kept.unwrap())),
            ("callKept", _) => kept.unwrap().call(arguments.iter().copied().map(value_of), value_of),
            ("rethrow", []) => Err(Fault::Callback(session.escape.take().unwrap())),
            ("cyclic", []) => Err(Trouble::Cyclic.into()),
            ("chain", &[Argument::Integer(length)]) => {
                Err((1..length).fold(Trouble::Plain("root"), |cause, _| Trouble::Caused(cause.into())).into())
            }
            _ => Err(Trouble::Plain("it failed").into()),
        }
    }

    fn instantiate(&self, session: &Session, _: &Val, arguments: &[Argument<'_, Toy>]) -> Outcome<Toy> {
        self.enter("instantiate");
        Ok(session.table(arguments))
    }

    fn read_element(&self, session: &Session, handle: &Val, index: Argument<'_, Toy>) -> Outcome<Toy> {
        self.enter("readElement");
        session.get(handle, &format!("{index:?}"))
    }

    fn write_element(
        &self,
        session: &Session,
        handle: &Val,
        index: Argument<'_, Toy>,
        value: Argument<'_, Toy>,
    ) -> Outcome<Toy, ()> {
        self.enter("writeElement");
        session.set(handle, format!("{index:?}"), value)
    }

    fn open_iterator(&self, _: &Session, handle: &Val) -> Outcome<Toy> {
        self.enter("openIterator");
        let &Val::Table(table) = handle else { return Err(Fault::Unsupported) };
        Ok(Val::Iterator(table, Cell::new(0), Witness(self.clone())))
    }

    fn iterator_next(&self, session: &Session, iterator: &Val) -> Outcome<Toy, Option<Val>> {
        self.enter("iteratorNext");
        let Val::Iterator(table, position, _witness) = iterator else { panic!("it is not an iterator") };
        Ok(session.get(&Val::Table(*table), &position.replace(position.get() + 1).to_string()).ok())
    }

    fn describe_failure<'e>(&self, error: &'e Trouble) -> Description<'e, Trouble> {
        self.enter("describeFailure");
        let cause = match error {
            &Trouble::Plain(message) => {
                let (category, foreign_category) = (Some("value".into()), Some("ToyError".into()));
                return Description { category, foreign_category, ..Description::message(message) };
            }
            Trouble::Caused(cause) => Cause::Foreign(&**cause),
            Trouble::Wrapping(error) => Cause::Callback(error),
            Trouble::Cyclic => Cause::Foreign(error),
        };
        Description { cause: Some(cause), ..Description::default() }
    }
}

fn member(session: &Session, handle: &Val, name: &str) -> Outcome<Toy> {
    Ok(match (handle, name) {
        (Val::Module, "undefined") => Val::Undefined,
        (Val::Module, "module") => Val::Module,
        (Val::Module, "boaster") => Val::Boaster,
        (Val::Module, "Maker" | "Both") => Val::Class(name == "Both"),
        (Val::Module, "secret") => Val::Int(7),
        (Val::Module, "small") => Val::Big(5.into()),
        (Val::Module, "first") => Val::Table(0),
        (Val::Module, _) if FUNCTIONS.split_whitespace().any(|known| known == name) => Val::Function(name.into()),
        _ => return session.get(handle, name),
    })
}
