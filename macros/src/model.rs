//! What the macros export.

use proc_macro2::{Span, TokenStream};
use syn::{Attribute, Ident, LitStr, Type, Visibility};

/// An `impl` block.
pub struct Block {
    pub owner: Type,
    pub members: Vec<Member>,
}

pub struct Module {
    pub block: Block,
    pub scheme: String,
    pub target: String,
    pub doc: String,
    pub types: Vec<Type>,
    pub script: Option<LitStr>,
}

pub struct Member {
    pub ident: Ident,
    pub signature: Signature,
    /// Its `#[cfg]` attributes, which the compiler has not applied yet.
    pub conditions: Vec<Attribute>,
    /// Where the type of its value or result is written.
    pub result_span: Span,
    pub running: Running,
    /// In the order of the Rust signature, `self` included.
    pub inputs: Vec<Input>,
}

/// What scripts see of a function, a constant or a field.
#[derive(Clone)]
pub struct Signature {
    pub name: String,
    pub doc: String,
    pub role: Role,
    pub parameters: Vec<Parameter>,
    pub result: String,
    pub uses_session: bool,
    pub calls_back: bool,
    /// Named as the engine's are.
    pub intrinsic: Option<&'static str>,
}

impl Signature {
    pub fn new(name: &str, doc: &str, role: Role, result: &str) -> Signature {
        let (name, doc, result) = (name.into(), doc.into(), result.into());
        Signature {
            name,
            doc,
            role,
            parameters: Vec::new(),
            result,
            uses_session: false,
            calls_back: false,
            intrinsic: None,
        }
    }
}

/// Named as the engine's are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Function,
    Method,
    Constant,
    Constructor,
    Each,
}

/// Named as the engine's are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Required,
    Optional,
    Rest,
}

#[derive(Clone)]
pub struct Parameter {
    pub name: String,
    pub type_name: String,
    pub need: Need,
    pub is_named: bool,
}

impl Parameter {
    pub fn required(name: &str, type_name: &str) -> Parameter {
        Parameter { name: name.into(), type_name: type_name.into(), need: Need::Required, is_named: false }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Running {
    AtOnce,
    Async,
    Blocking,
}

/// One parameter of the Rust function.
pub struct Input {
    /// Where its type is written.
    pub span: Span,
    pub source: Source,
    pub passing: Passing,
    /// Whether it is an `Option`, and `passing` is of what that holds.
    pub is_nullable: bool,
    pub default: Option<TokenStream>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Argument(usize),
    /// The arguments from this one on.
    Rest(usize),
    Receiver,
    Session,
    Lent,
    Context,
}

/// How an argument gets from its conversion to the function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passing {
    /// The parameter's own type converts. That includes `&str`.
    Owned,
    Shared,
    Exclusive,
    /// `&[T]`, borrowed from a converted `Vec<T>`.
    Slice,
}

pub struct HostType {
    pub ident: Ident,
    pub visibility: Visibility,
    pub name: String,
    pub doc: String,
    pub is_packed: bool,
    pub is_sendable: bool,
    /// A function from a value to the bytes that it points to.
    pub owns: Option<proc_macro2::TokenStream>,
    pub has_eq: bool,
    pub has_hash: bool,
    pub is_wrapper: bool,
    /// A struct has one, with no name.
    pub variants: Vec<Variant>,
    pub is_enum: bool,
}

pub struct Variant {
    /// How a pattern or a literal of it begins.
    pub path: TokenStream,
    pub name: String,
    pub doc: String,
    pub is_skipped: bool,
    pub fields: Vec<Field>,
}

pub struct Field {
    pub member: syn::Member,
    pub name: String,
    pub rust_type: Type,
    pub type_name: String,
    pub must_trace: bool,
    pub slots: Vec<Slot>,
}

/// A field, or one of its own, that scripts can read.
pub struct Slot {
    pub signature: Signature,
    pub inner: Option<Ident>,
    pub is_writable: bool,
    pub span: Span,
}
