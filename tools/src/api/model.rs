//! Modules and their members, as they stand in a file of declarations.

use std::fmt;
use std::ops::{Not, Range};

use protos::declarations::{self, Kind};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Module {
    pub specifier: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub doc: String,
    pub members: Vec<Member>,
}

/// A function, a slot or a type.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Member {
    pub name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub doc: String,
    /// Only a function has these.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parameters: Option<Vec<Parameter>>,
    /// That of a function's answer or of a slot's value.
    #[serde(rename = "type", skip_serializing_if = "String::is_empty")]
    pub type_name: String,
    /// A function that ignores a surplus argument, and takes a missing one as `null`.
    #[serde(skip_serializing_if = "Not::not")]
    pub is_lenient: bool,
    #[serde(skip_serializing_if = "Not::not")]
    pub is_writable: bool,
    #[serde(skip_serializing_if = "Not::not")]
    pub is_type: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub constructor: Option<Box<Member>>,
    /// A type's own functions and constants.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<Member>,
    /// The fields and methods of a type's values.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub value_members: Vec<Member>,
    /// What a built-in type inherits from.
    #[serde(skip)]
    pub parent: Option<&'static str>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Parameter {
    pub name: String,
    #[serde(rename = "type", skip_serializing_if = "String::is_empty")]
    pub type_name: String,
    #[serde(skip_serializing_if = "Not::not")]
    pub is_optional: bool,
    #[serde(skip_serializing_if = "Not::not")]
    pub is_rest: bool,
    #[serde(skip_serializing_if = "Not::not")]
    pub is_named: bool,
}

impl Member {
    pub fn parameters(&self) -> &[Parameter] {
        self.parameters.as_deref().unwrap_or_default()
    }

    /// The least and the most arguments. A most of `usize::MAX` is no bound.
    pub fn counts(&self) -> (usize, usize) {
        let parameters = self.parameters();
        let least = parameters.iter().take_while(|parameter| !parameter.is_optional && !parameter.is_rest).count();
        (least, if parameters.iter().any(|parameter| parameter.is_rest) { usize::MAX } else { parameters.len() })
    }

    /// Its doc, and for a type that of its constructor too.
    pub fn full_doc(&self) -> String {
        let constructor = self.constructor.iter().map(|constructor| constructor.doc.as_str());
        Vec::from_iter([self.doc.as_str()].into_iter().chain(constructor)).join("\n\n").trim().into()
    }

    /// Its signature under another name, and where each parameter is in that.
    pub fn signature(&self, name: &str) -> (String, Vec<Range<usize>>) {
        if let Some(constructor) = &self.constructor {
            return constructor.signature(name);
        }
        let (mut text, mut places) = (name.to_owned(), Vec::new());
        let Some(parameters) = &self.parameters else { return (text + &typed(": ", &self.type_name), places) };
        text.push('(');
        for Parameter { name, type_name, is_optional, is_rest, .. } in parameters {
            text.push_str(if places.is_empty() { "" } else { ", " });
            let (before, after) = if *is_rest { ("...", "") } else { ("", if *is_optional { "?" } else { "" }) };
            let start = text.len();
            text.extend([before, name, after, &typed(": ", type_name)]);
            places.push(start..text.len());
        }
        (text + ")" + &typed(" -> ", &self.type_name), places)
    }
}

fn typed(separator: &str, type_name: &str) -> String {
    if type_name.is_empty() { String::new() } else { format!("{separator}{type_name}") }
}

impl fmt::Display for Member {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.signature(&self.name).0)
    }
}

impl From<declarations::Member> for Member {
    fn from(declarations::Member { name, doc, kind }: declarations::Member) -> Member {
        let member = Member { name, doc, ..Member::default() };
        let all = |members: Vec<declarations::Member>| members.into_iter().map(Member::from).collect();
        match kind {
            Kind::Function { parameters, result } => Member {
                parameters: Some(parameters.into_iter().map(Into::into).collect()),
                type_name: result,
                ..member
            },
            Kind::Slot { type_name, is_writable } => Member { type_name, is_writable, ..member },
            Kind::Type { constructor, members, value_members } => Member {
                is_type: true,
                constructor: constructor.map(|constructor| Box::new(Member::from(*constructor))),
                members: all(members),
                value_members: all(value_members),
                ..member
            },
        }
    }
}

impl From<declarations::Parameter> for Parameter {
    fn from(parameter: declarations::Parameter) -> Parameter {
        let declarations::Parameter { name, type_name, is_optional, is_rest, is_named } = parameter;
        Parameter { name, type_name, is_optional, is_rest, is_named }
    }
}

pub fn named<'a>(members: &'a [Member], name: &str) -> Option<&'a Member> {
    members.iter().find(|member| member.name == name)
}
