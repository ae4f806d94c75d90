//! The procedural macros of `protos-engine`. Use them through that crate, which re-exports them.
//!
//! A macro parses its input to a model, where every misuse is found and
//! reported on the user's own tokens, and then renders the model.

mod model;
mod parse;
mod render;

use proc_macro::TokenStream;
use quote::quote;
use syn::{ItemImpl, parse_macro_input};

/// Exports the functions and constants of an `impl` block as the module `"scheme:target"`.
///
/// The type is the *provider*, and its one value in an engine is the *session*, which functions reach through
/// `&self` or `&mut self`. A provider may have any number of blocks and modules, all under one scheme. Scripts can
/// import them once the host has called `Engine::register_provider`.
///
/// - A function's `snake_case` name becomes `camelCase`. A constant keeps its name.
/// - A parameter is of any `FromScript` type, a shared reference to one, or a slice of them.
/// - The result is of any `IntoScript` type, or a `Result` of one. An `Err` or a panic signals a `ForeignError`.
/// - `#[protos(name = "...")]` renames an item, and `#[protos(skip)]` keeps it from scripts.
#[proc_macro_attribute]
pub fn protos_module(specifier: TokenStream, block: TokenStream) -> TokenStream {
    let mut block = parse_macro_input!(block as ItemImpl);
    let registration = match parse::module(specifier.into(), &mut block) {
        Ok(module) => render::module(&module),
        Err(errors) => errors.to_compile_error(),
    };
    // The block is kept after an error too, so that its users add no errors of their own.
    quote!(#block #registration).into()
}
