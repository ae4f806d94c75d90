//! Errors as data. [`Source::render`](super::Source::render) turns one into text.

use super::Span;
use super::limits::MAX_DIAGNOSTICS;

/// Something wrong at one place in a source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// What is wrong, in one line.
    pub message: String,
    /// The text to underline. An empty span points between two characters.
    pub span: Span,
    /// How to put it right.
    pub help: Option<String>,
}

impl Diagnostic {
    /// A diagnostic with no help.
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Diagnostic { message: message.into(), span, help: None }
    }

    /// Adds advice on how to put it right.
    #[must_use]
    pub fn with_help(self, help: impl Into<String>) -> Self {
        Diagnostic { help: Some(help.into()), ..self }
    }
}

/// The errors of one parse, bounded in number.
///
/// Each pass has an allowance of its own, so that the lexer's late errors
/// cannot crowd out the parser's early ones.
#[derive(Default)]
pub(super) struct Diagnostics {
    found: Vec<Diagnostic>,
    pass_start: usize,
}

impl Diagnostics {
    pub fn start_pass(&mut self) {
        self.pass_start = self.found.len();
    }

    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.push_with(|| diagnostic);
    }

    /// Skips the work of wording an error that would be dropped.
    #[cold]
    pub fn push_with(&mut self, describe: impl FnOnce() -> Diagnostic) {
        if self.found.len() - self.pass_start < MAX_DIAGNOSTICS {
            self.found.push(describe());
        }
    }

    pub fn into_sorted(mut self) -> Vec<Diagnostic> {
        self.found.sort_by_key(|diagnostic| diagnostic.span.start);
        self.found.truncate(MAX_DIAGNOSTICS);
        self.found
    }
}

/// The user's text if it is short enough to quote in a message, or else `stand_in`.
pub(super) fn quotable<'a>(text: &'a str, stand_in: &'a str) -> &'a str {
    const LONGEST_QUOTE: usize = 60;
    let fits = (1..=LONGEST_QUOTE).contains(&text.len()) && !text.contains(['\n', '\r']);
    if fits { text } else { stand_in }
}

impl Span {
    pub(super) fn new(start: usize, end: usize) -> Self {
        Span { start: start as u32, end: end as u32 }
    }

    /// The part of `text` that it covers.
    pub fn of(self, text: &str) -> &str {
        &text[self.start as usize..self.end as usize]
    }
}
