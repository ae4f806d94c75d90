//! What providers offer, as plain data for checkers, editors and manuals.
//!
//! [`Engine::declarations`](crate::Engine::declarations) gives those of every registered module. They come from the
//! Rust signatures and doc comments, and reading them opens no session. A type's name is for people to read, and is
//! empty where it is not known.

use std::collections::HashMap;
use std::fmt;
use std::sync::LazyLock;

use super::blocks::Block;
use super::routine;
use super::signature::{Need, Role, Signature};
use super::types::{HostType, TypeDefinition, is_inherited};

/// One module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Module {
    /// What scripts import.
    pub specifier: String,
    /// The doc comments of its `impl` blocks.
    pub doc: String,
    /// Those that are not written in Protos.
    pub members: Vec<Member>,
    /// The text of its script, whose top-level names are members too.
    pub script: Option<String>,
}

/// One slot. `Display` writes its signature, such as `spawn(hp: Integer, name?: String) -> Integer`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    /// As scripts spell it.
    pub name: String,
    /// Its doc comment.
    pub doc: String,
    /// What it holds.
    pub kind: Kind,
}

/// What a [`Member`] holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A function or a method.
    Function {
        /// The required come first.
        parameters: Vec<Parameter>,
        /// The type of its answer.
        result: String,
    },
    /// A constant or a field.
    Slot {
        /// The type of its value.
        type_name: String,
        /// Whether it is a field that scripts can assign.
        is_writable: bool,
    },
    /// A host type.
    Type {
        /// What calling the type runs.
        constructor: Option<Box<Member>>,
        /// The type's own functions and constants.
        members: Vec<Member>,
        /// The fields and methods of its values.
        value_members: Vec<Member>,
    },
}

/// One that scripts supply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// As scripts spell it.
    pub name: String,
    /// Its type, or that of each of its arguments.
    pub type_name: String,
    /// Whether a call may leave it out.
    pub is_optional: bool,
    /// Whether it takes all the remaining arguments.
    pub is_rest: bool,
    /// Whether a call may give it by name.
    pub is_named: bool,
}

/// The declaration of a host type, whether or not a module lists it.
pub fn of_type<T: HostType>() -> Member {
    of_definition(T::definition())
}

pub(super) fn of_member(member: &routine::Member) -> Member {
    member.routine().map_or_else(of_definition, |routine| of_signature(routine.signature))
}

pub(super) fn of_signature(signature: &Signature<'_>) -> Member {
    let parameters = signature.parameters.iter().enumerate().map(|(index, parameter)| Parameter {
        name: parameter.name.into(),
        type_name: respell(parameter.type_name),
        is_optional: parameter.need != Need::Required,
        is_rest: parameter.need == Need::Rest,
        is_named: signature.labels.get(index).is_some_and(|label| !label.is_empty()),
    });
    let (name, type_name) = ("block".into(), "Closure".into());
    let block = Parameter { name, type_name, is_optional: false, is_rest: false, is_named: false };
    let kind = match signature.role {
        Role::Constant => Kind::Slot { type_name: respell(signature.result), is_writable: false },
        Role::Each => Kind::Function { parameters: vec![block], result: String::new() },
        _ => Kind::Function { parameters: parameters.collect(), result: respell(signature.result) },
    };
    Member { name: signature.name.into(), doc: signature.doc.into(), kind }
}

fn of_definition(definition: &TypeDefinition) -> Member {
    let fields = definition.fields.iter().map(|field| Member {
        kind: Kind::Slot { type_name: respell(field.get.signature.result), is_writable: field.set.is_some() },
        ..of_signature(field.get.signature)
    });
    let (mut constructor, mut members, mut value_members) = (None, Vec::new(), fields.collect::<Vec<_>>());
    for routine in definition.routines() {
        let member = of_signature(routine.signature);
        match routine.signature.role {
            Role::Constructor => {
                constructor = Some(Box::new(Member { name: definition.storage.name.into(), ..member }))
            }
            _ if is_inherited(routine) => value_members.push(member),
            _ => members.push(member),
        }
    }
    let kind = Kind::Type { constructor, members, value_members };
    Member { name: definition.storage.name.into(), doc: definition.doc.into(), kind }
}

/// A macro sees only the Rust name of a type. This puts in the scripts' name, for the host types that have another.
pub(super) fn respell(type_name: &str) -> String {
    // Nothing, where two types share a Rust name and differ for scripts.
    static NAMES: LazyLock<HashMap<&str, Option<&str>>> = LazyLock::new(|| {
        let members = inventory::iter::<&Block>().flat_map(|block| block.members);
        let mut names = HashMap::new();
        for definition in members.filter_map(|member| member.routine().err()) {
            let Some(rust_name) = definition.rust_name.and_then(|path| path().rsplit("::").next()) else { continue };
            let name = Some(definition.storage.name);
            let known = names.entry(rust_name).or_insert(name);
            *known = name.filter(|_| *known == name);
        }
        names
    });
    let is_mark = |scalar: char| !scalar.is_alphanumeric() && scalar != '_';
    let pieces = type_name.split_inclusive(is_mark).map(|piece| piece.split_at(piece.trim_end_matches(is_mark).len()));
    pieces.flat_map(|(word, mark)| [NAMES.get(word).copied().flatten().unwrap_or(word), mark]).collect()
}

/// Writes `separator` and `type_name`, if that is known.
fn typed(separator: &str, type_name: &str) -> String {
    if type_name.is_empty() { String::new() } else { format!("{separator}{type_name}") }
}

impl fmt::Display for Member {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            Kind::Function { parameters, result } => {
                let parameters: Vec<String> = parameters.iter().map(ToString::to_string).collect();
                write!(formatter, "{}({}){}", self.name, parameters.join(", "), typed(" -> ", result))
            }
            Kind::Slot { type_name, .. } => write!(formatter, "{}{}", self.name, typed(": ", type_name)),
            Kind::Type { constructor: Some(constructor), .. } => constructor.fmt(formatter),
            Kind::Type { .. } => formatter.write_str(&self.name),
        }
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (before, after) = if self.is_rest { ("...", "") } else { ("", if self.is_optional { "?" } else { "" }) };
        write!(formatter, "{before}{}{after}{}", self.name, typed(": ", &self.type_name))
    }
}
