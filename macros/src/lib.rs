//! The procedural macros of `protos-engine`. Use them through that crate, which re-exports them.
//!
//! A macro parses its input to a model, where every misuse is found and
//! reported on the user's own tokens, and then renders the model.

mod model;
mod parse;
mod render;

use proc_macro::TokenStream;
use quote::quote;
use syn::{DeriveInput, Error, ItemImpl, parse_macro_input};

/// Exports the functions and constants of an `impl` block as the module `"scheme:target"`.
///
/// The type is the *provider*, and its one value in each Actor is the *session*, which functions reach through
/// `&self` or `&mut self`. A provider may have any number of blocks and modules, all under one scheme. Scripts can
/// import them once the host has called `Engine::register_provider`.
///
/// After the module's name may come `types(A, B)`, which makes those host types members, and `script = "file.protos"`,
/// which bundles the part of the module that is written in Protos. That path is as for `include_str!`.
///
/// A function's `snake_case` name becomes `camelCase`, and a constant keeps its name. A result is of any `IntoScript`
/// type, or a `Result` of one; an `Err` or a panic signals a `ForeignError`. An `async fn` answers a Future.
///
/// | On an item | Does |
/// |---|---|
/// | `#[protos(name = "...")]`, `#[protos(skip)]` | Renames it; keeps it from scripts |
/// | `#[protos(blocking)]` | Runs it on a pool of threads, and answers a Future |
/// | `#[protos(named)]` | Lets callers name any of its arguments |
///
/// | Parameter | Takes |
/// |---|---|
/// | `T`, `&T`, `&[T]` | Any `FromScript` type |
/// | `&mut T` | A `HostType` |
/// | `Option<T>` at the end; `#[protos(default)]`; `#[protos(default = 1.0)]` | An argument that may be named or left out |
/// | `#[protos(named)] T` | An argument that may be named |
/// | `#[protos(rest)] Vec<T>` | All the remaining arguments |
/// | `#[lent] &T`, `#[lent] &mut T` | Nothing from the script: what the host lent with `Engine::lend` |
/// | `&mut Context` | Nothing from the script: the means to call it back |
#[proc_macro_attribute]
pub fn protos_module(arguments: TokenStream, block: TokenStream) -> TokenStream {
    let mut block = parse_macro_input!(block as ItemImpl);
    let registration = parse::module(arguments.into(), &mut block).map(|module| render::module(&module));
    beside(&block, registration)
}

/// Exports the functions and constants of an `impl` block of a [`HostType`](derive@HostType). It may have any number.
///
/// A function with `self` is a method of the type's values. The others, and the constants, are members of the type
/// itself, in each module that lists it. Parameters, results and options are as for [`macro@protos_module`], with:
///
/// | On a function | Does |
/// |---|---|
/// | The name `new`, or `#[protos(constructor)]` | Runs when a script calls the type |
/// | `#[protos(operator = "+")]` | Answers that operator; `"[]"` and `"[]="` index, and `"-"` alone negates |
/// | `#[protos(each)]` | Returns an iterator or a collection, for `each` and `for` to walk |
#[proc_macro_attribute]
pub fn protos_methods(arguments: TokenStream, block: TokenStream) -> TokenStream {
    let mut block = parse_macro_input!(block as ItemImpl);
    let registration = parse::methods(arguments.into(), &mut block).map(|methods| render::methods(&methods));
    beside(&block, registration)
}

/// The block is kept after an error too, so that its users add no errors of their own.
fn beside(block: &ItemImpl, registration: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    let registration = registration.unwrap_or_else(Error::into_compile_error);
    quote!(#block #registration).into()
}

/// Lets scripts hold a struct or an enum, as a closed object.
///
/// Give a script one by value, or lend it as a `&mut` argument of a call. Reading one back by value clones it if it is
/// `Clone`, and otherwise takes it from the script. Fields that hold handles are traced.
///
/// An enum has the slot `variant`, and its variants are members of the type: constants if none has data, and otherwise
/// functions. A marked field of a variant is `null` in the others.
///
/// | On the type | Does |
/// |---|---|
/// | `#[protos(name = "...")]` | Renames it |
/// | `#[protos(value)]` | Makes it immutable, compared by content and never allocated. It must fit in 64 bits |
/// | `#[protos(eq)]`, `#[protos(hash)]` | Uses its `PartialEq` for `==`, and its `Hash` for `hash` |
/// | `#[protos(sendable)]` | Lets a `Copy` type go to other Actors, as value types do |
/// | `#[protos(owns = Texture::bytes)]` | Counts what that function of `&self` answers against `max_memory` |
/// | `#[protos(wrapper)]` | For a `#[repr(transparent)]` struct around another crate's type: adds `From` and `from_mut` |
///
/// | On a field | Does |
/// |---|---|
/// | `#[protos(get)]`, `#[protos(get, set)]` | Makes it a slot, in `camelCase` or under a `name = "..."` |
/// | `#[protos(get(a, b), set(a))]` | Makes slots of the field's own fields |
/// | `#[protos(trace)]` | Fails to compile unless it can be traced |
#[proc_macro_derive(HostType, attributes(protos))]
pub fn derive_host_type(item: TokenStream) -> TokenStream {
    let host_type = parse::host_type(parse_macro_input!(item as DeriveInput));
    host_type.map_or_else(Error::into_compile_error, |host_type| render::host_type(&host_type)).into()
}
