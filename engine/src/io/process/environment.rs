//! The Environment: a read-only view of the variables that the host supplied.

use std::ffi::{OsStr, OsString};
use std::sync::Arc;

use crate::builtins::arguments;
use crate::heap::{Trace, Value};
use crate::io::opaque::Opaque;
use crate::vm::{Args, Native, Outcome, Problem, Script, ScriptFunction, Standard, Vm};

pub const METHODS: &[Native] = &[
    Native::exact("get", 1, get),
    Native::exact("contains", 1, |vm, args| Ok(Value::bool(find(vm, args)?.is_some()))),
    Native::exact("each", 1, each),
];

static SCRIPT: Script =
    Script::new("environment.protos", include_str!("environment.protos"), &[&[Native::exact("entries", 1, entries)]]);
static EACH: ScriptFunction = ScriptFunction(&SCRIPT, "each");

/// Names and values, ordered by name. For Unicode names that is scalar order.
#[derive(Clone, Default)]
pub struct Variables(Option<Arc<[(OsString, OsString)]>>);

impl Trace for Variables {}

impl Opaque for Variables {
    const PROTOTYPE: Standard = Standard::Environment;
    const DESCRIPTION: &'static str = "an Environment";
}

impl Variables {
    pub fn new(mut variables: Vec<(OsString, OsString)>) -> Variables {
        variables.sort();
        Variables(Some(variables.into()))
    }

    fn all(&self) -> &[(OsString, OsString)] {
        self.0.as_deref().unwrap_or_default()
    }

    pub fn view(&self, vm: &mut Vm) -> Outcome {
        let mut seen = hashbrown::HashSet::new();
        if let Some((name, _)) = self.all().iter().find(|(name, _)| !seen.insert(key(name))) {
            return Err(vm.fail(format!("the environment has two variables called {name:?}")));
        }
        Ok(self.clone().into_frozen_object(vm))
    }
}

/// What the system compares names by.
fn key(name: &OsStr) -> std::borrow::Cow<'_, OsStr> {
    if cfg!(windows) { name.to_ascii_uppercase().into() } else { name.into() }
}

/// The host's text as a String. `subject` names it if it is not Unicode.
pub fn decode(vm: &mut Vm, text: &OsStr, subject: impl FnOnce() -> String) -> Outcome {
    match text.to_str() {
        Some(text) => vm.string(text),
        None => Err(vm.raise(Standard::EncodingError, Problem::text(format!("{} is not Unicode", subject())))),
    }
}

fn find(vm: &mut Vm, args: Args<'_>) -> Outcome<Option<(OsString, OsString)>> {
    let (variables, name) = (Variables::receiver(vm, args)?, arguments::string(vm, args, 0)?);
    let name = name.as_str();
    if name.is_empty() || name.contains(['=', '\0']) {
        return Err(vm.fail("the name of an environment variable cannot be empty, or hold `=` or a NUL"));
    }
    let wanted = key(name.as_ref());
    Ok(variables.all().iter().find(|(name, _)| key(name) == wanted).cloned())
}

fn decode_value(vm: &mut Vm, (name, value): &(OsString, OsString)) -> Outcome {
    decode(vm, value, || format!("the value of the environment variable {name:?}"))
}

fn get(vm: &mut Vm, args: Args<'_>) -> Outcome {
    find(vm, args)?.map_or(Ok(Value::NULL), |variable| decode_value(vm, &variable))
}

fn each(vm: &mut Vm, args: Args<'_>) -> Outcome {
    Variables::receiver(vm, args)?;
    arguments::invokable(vm, args, 0)?;
    vm.forward(args, &EACH)
}

/// An Array of each name and value, all decoded before the first is used.
fn entries(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let variables = arguments::argument(vm, args, 0, Variables::DESCRIPTION, Variables::of)?;
    let mut entries = Vec::new();
    for variable @ (name, _) in variables.all() {
        let name = decode(vm, name, || format!("the name of the environment variable {name:?}"))?;
        let value = decode_value(vm, variable)?;
        entries.push(vm.array_of([name, value].into_iter())?);
    }
    vm.array_of(entries.into_iter())
}
