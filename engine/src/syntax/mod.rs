//! Source text to trees.
//!
//! ```text
//! text -> tokens -> flat tree -+-> Ast         (every compile)
//!                              +-> SyntaxNode  (on demand, for tools)
//! ```
//!
//! One recovering parser serves both. It finds every error, so lowering sees
//! only valid programs and cannot fail. This layer knows nothing of values or
//! scopes: parsing never depends on what a name is bound to.

pub mod ast;
mod diagnostic;
mod hints;
mod kind;
mod lexer;
mod limits;
mod lower;
mod number;
mod parser;
mod source;
mod string;
mod tokens;
mod tree;

use ast::Ast;
pub use ast::Span;
pub use diagnostic::Diagnostic;
use diagnostic::Diagnostics;
pub use kind::SyntaxKind;
pub(crate) use limits::MAX_SOURCE_BYTES;
use parser::FlatTree;
pub use source::{InvalidUtf8, Source, decode};
pub use tree::{Leaf, Protos, SyntaxNode, SyntaxToken};

/// Parses and lowers a whole file.
///
/// # Errors
///
/// Answers the lexical and syntax errors, sorted by position: at most the first hundred.
pub fn compile_ast(text: &str) -> Result<Ast, Vec<Diagnostic>> {
    let (flat, diagnostics) = parse_flat(text);
    if diagnostics.is_empty() { Ok(lower::lower(text, &flat)) } else { Err(diagnostics) }
}

/// Parses any text, however broken, for a tool that needs its concrete syntax.
pub fn parse(text: &str) -> Parse {
    let (flat, diagnostics) = parse_flat(text);
    let text = if text.len() > limits::MAX_SOURCE_BYTES { "" } else { text };
    Parse { text: text.into(), flat, diagnostics }
}

/// The outcome of [`parse`]: a tree, and whatever was wrong with the text.
#[derive(Debug)]
pub struct Parse {
    text: Box<str>,
    flat: FlatTree,
    diagnostics: Vec<Diagnostic>,
}

impl Parse {
    /// The errors that [`compile_ast`] would answer.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Builds the concrete tree, whose text is the source, byte for byte.
    ///
    /// A source that was refused for its size has an empty tree.
    pub fn tree(&self) -> SyntaxNode {
        tree::build(&self.text, &self.flat)
    }

    /// The leaves of that tree, but for blanks. It is much quicker than building it.
    pub fn leaves(&self) -> Vec<Leaf> {
        tree::flatten(&self.text, &self.flat)
    }

    /// The core forms of whatever makes sense. With no errors, they are what [`compile_ast`] answers.
    pub fn salvage_ast(&self) -> Ast {
        lower::salvage(&self.text, &self.flat)
    }
}

fn parse_flat(mut text: &str) -> (FlatTree, Vec<Diagnostic>) {
    let mut diagnostics = Diagnostics::default();
    if text.len() > limits::MAX_SOURCE_BYTES {
        let message = format!("the source is larger than {} MiB", limits::MAX_SOURCE_BYTES >> 20);
        diagnostics.push(Diagnostic::new(Span::default(), message).with_help("split it into modules"));
        text = "";
    }
    let tokens = tokens::tokenize(text, &mut diagnostics);
    let flat = parser::parse(text, tokens, &mut diagnostics);
    (flat, diagnostics.into_sorted())
}
