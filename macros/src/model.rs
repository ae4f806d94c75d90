//! What an `impl` block exports.

use proc_macro2::Span;
use syn::{Attribute, Ident, Type};

pub struct Module {
    pub provider: Type,
    pub scheme: String,
    pub target: String,
    pub members: Vec<Member>,
}

pub struct Member {
    pub ident: Ident,
    pub script_name: String,
    /// Its `#[cfg]` attributes, which the compiler has not applied yet.
    pub conditions: Vec<Attribute>,
    /// Where the type of its value or result is written.
    pub result_span: Span,
    pub kind: Kind,
}

pub enum Kind {
    Constant,
    Function { session: Option<Access>, parameters: Vec<Parameter> },
}

#[derive(Clone, Copy)]
pub enum Access {
    Shared,
    Exclusive,
}

pub struct Parameter {
    pub script_name: String,
    pub type_span: Span,
    pub passing: Passing,
}

/// How an argument gets from its conversion to the function.
#[derive(Clone, Copy)]
pub enum Passing {
    /// The parameter's own type converts. That includes `&str`.
    Direct,
    /// `&T`, borrowed from a converted `T`.
    Reference,
    /// `&[T]`, borrowed from a converted `Vec<T>`.
    Slice,
}
