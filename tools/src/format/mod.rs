//! The one layout of Protos source.
//!
//! ```text
//! text -> lossless tree -> parts -> layout -> pieces -> printer -> text
//! ```
//!
//! Line breaks have meaning in this language, so the layout adds one only where the grammar skips it, or in place of a
//! `;`. The result is parsed again and compared with the source, so even a fault here cannot change a program.

mod layout;
mod parts;
mod printer;

use std::fmt;

use protos::syntax::ast::Ast;
use protos::syntax::{self, Diagnostic};

/// Why a text was not formatted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FormatError {
    /// It does not parse.
    Syntax(Vec<Diagnostic>),
    /// The formatted text would be another program, or too large to be one.
    ChangedMeaning,
}

impl fmt::Display for FormatError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            FormatError::Syntax(_) => "the text has syntax errors",
            FormatError::ChangedMeaning => "the formatted text would not be the same program",
        })
    }
}

impl std::error::Error for FormatError {}

/// Lays a whole file out. Its meaning and its comments stay, and formatting the result changes nothing.
///
/// ```
/// assert_eq!(protos_tools::format("hp:10;if (hp>0){heal( 2 )}")?, "hp: 10\nif(hp > 0) { heal(2) }\n");
/// # Ok::<(), protos_tools::FormatError>(())
/// ```
///
/// # Errors
///
/// If the text does not parse.
pub fn format(text: &str) -> Result<String, FormatError> {
    let program = syntax::compile_ast(text).map_err(FormatError::Syntax)?;
    let tree = syntax::parse(text).tree();
    let formatted = printer::print(&layout::of_file(&tree.green(), text));
    let is_same = formatted == text || syntax::compile_ast(&formatted).is_ok_and(|new| is_same_program(&program, &new));
    if is_same { Ok(formatted) } else { Err(FormatError::ChangedMeaning) }
}

/// Compares everything but positions.
fn is_same_program(old: &Ast, new: &Ast) -> bool {
    let Ast { exprs, sequences, args, params, name_lists, big_integers, symbol_text, symbols, top_level, .. } = old;
    (exprs, sequences, args, params, top_level) == (&new.exprs, &new.sequences, &new.args, &new.params, &new.top_level)
        && (name_lists, big_integers, symbol_text, symbols)
            == (&new.name_lists, &new.big_integers, &new.symbol_text, &new.symbols)
}
