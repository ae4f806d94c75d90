//! What colour each piece of a text deserves, from its syntax alone.

use protos::syntax::{self, Leaf, Span, SyntaxKind};

/// What a piece of text is, to the eye.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// A comment, or a `#!` line.
    Comment,
    /// `this`, `context` or `super`; or a word such as `if`, where it makes a control form.
    Keyword,
    /// `true`, `false` or `null`.
    Constant,
    /// An Integer or a Float.
    Number,
    /// A string in any of its forms, even an unclosed one.
    String,
    /// An operator, `=`, `=>` or `^`.
    Operator,
    /// A bare name.
    Variable,
    /// A parameter where it is declared, or the label of an argument.
    Parameter,
    /// A name after `.` that is read or written.
    Member,
    /// A name after `.` that is sent.
    Method,
}

/// The pieces of `text` in order, but for white space, punctuation and stray characters. It may have errors.
///
/// ```
/// use protos_tools::highlight::{Class, classify};
///
/// let classes: Vec<Class> = classify("if(if) { 1 }").into_iter().map(|(_, class)| class).collect();
/// assert_eq!(classes, [Class::Keyword, Class::Variable, Class::Number]);
/// ```
pub fn classify(text: &str) -> Vec<(Span, Class)> {
    syntax::parse(text).leaves().into_iter().filter_map(|leaf| Some((leaf.span, class_of(leaf)?))).collect()
}

pub(crate) fn class_of(leaf: Leaf) -> Option<Class> {
    use SyntaxKind::*;
    let is_word = leaf.kind == Identifier || leaf.kind.is_reserved_word();
    Some(match (leaf.kind, leaf.parent) {
        (LineComment | BlockComment | Shebang, _) => Class::Comment,
        (_, Member | MemberTarget) if is_word => Class::Member,
        (Super, SuperSend) => Class::Keyword,
        (_, Send | SuperSend) if is_word => Class::Method,
        (This | Context | Super, _) | (Identifier, If | While | Until | ForIn | ForRange | Return) => Class::Keyword,
        (Identifier, Param | NamedArg) => Class::Parameter,
        (Identifier, _) => Class::Variable,
        (True | False | Null, _) => Class::Constant,
        (Integer | Float, _) => Class::Number,
        (Str, _) => Class::String,
        (kind, _) if (Arrow..=ShiftRight).contains(&kind) => Class::Operator,
        _ => return None,
    })
}
