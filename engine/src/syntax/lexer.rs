//! Cutting text into lexemes.
//!
//! logos finds how each lexeme begins, and the whole of most. This module
//! finishes those that a pattern cannot, or could only with Unicode tables of
//! the wrong version: comments, strings, and words beyond ASCII.

use logos::Logos;
use unicode_ident::{is_xid_continue, is_xid_start};
use unicode_normalization::is_nfc;

use super::diagnostic::{Diagnostics, quotable};
use super::{Diagnostic, Span, SyntaxKind, number, string};

// The language fixes the version. Newer NFC tables are harmless, because the
// normal form of characters that are already assigned never changes.
const _: () = assert!(matches!(unicode_ident::UNICODE_VERSION, (17, 0, 0)));
const _: () = assert!(unicode_normalization::UNICODE_VERSION.0 >= 17);

pub(super) const BYTE_ORDER_MARK: &str = "\u{feff}";

/// A piece of the text. Only blanks lie between one and the next.
pub(super) struct Lexeme {
    pub kind: SyntaxKind,
    pub span: Span,
    /// Whether an error has been reported in it.
    pub is_faulty: bool,
}

pub(super) struct Lexer<'a> {
    patterns: logos::Lexer<'a, SyntaxKind>,
    pub diagnostics: &'a mut Diagnostics,
    is_faulty: bool,
}

impl Iterator for Lexer<'_> {
    type Item = Lexeme;

    #[inline(always)]
    fn next(&mut self) -> Option<Lexeme> {
        use SyntaxKind::*;
        self.is_faulty = false;
        let kind = match self.patterns.next()? {
            Ok(kind) if kind.is_word() && self.next_byte() >= 0x80 => self.finish_word(kind),
            Ok(kind @ (Integer | Float)) => self.finish_number(kind),
            Ok(Str) => self.finish_string(),
            Ok(LineComment) => self.finish_line(LineComment),
            Ok(BlockComment) => self.finish_block_comment(),
            Ok(kind) => kind,
            Err(()) => self.finish_unmatched(),
        };
        Some(Lexeme { kind, span: self.span(), is_faulty: self.is_faulty })
    }
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, diagnostics: &'a mut Diagnostics) -> Self {
        Lexer { patterns: SyntaxKind::lexer(text), diagnostics, is_faulty: false }
    }

    fn span(&self) -> Span {
        let range = self.patterns.span();
        Span::new(range.start, range.end)
    }

    fn rest(&self) -> &'a [u8] {
        &self.patterns.source().as_bytes()[self.patterns.span().end..]
    }

    fn next_byte(&self) -> u8 {
        self.rest().first().copied().unwrap_or(0)
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) {
        let rest = self.patterns.remainder();
        self.patterns.bump(rest.find(|character| !belongs(character)).unwrap_or(rest.len()));
    }

    #[cold]
    fn report(&mut self, diagnostic: Diagnostic) {
        self.is_faulty = true;
        self.diagnostics.push(diagnostic);
    }

    fn finish_line(&mut self, kind: SyntaxKind) -> SyntaxKind {
        let rest = self.rest();
        self.patterns.bump(rest.iter().position(|byte| matches!(byte, b'\n' | b'\r')).unwrap_or(rest.len()));
        kind
    }

    fn finish_block_comment(&mut self) -> SyntaxKind {
        let rest = self.patterns.remainder();
        let length = rest.find("*/").map(|closer| closer + 2);
        if length.is_none() {
            self.report(Diagnostic::new(self.span(), "unclosed block comment").with_help("end it with `*/`"));
        }
        self.patterns.bump(length.unwrap_or(rest.len()));
        SyntaxKind::BlockComment
    }

    /// Extends a word that may go on beyond ASCII.
    fn finish_word(&mut self, kind: SyntaxKind) -> SyntaxKind {
        self.take_while(is_xid_continue);
        let word = self.patterns.slice();
        if word.is_ascii() {
            return kind;
        }
        if !is_nfc(word) {
            let message = format!("the name `{}` is not in Unicode normal form C", quotable(word, "..."));
            self.report(Diagnostic::new(self.span(), message).with_help("retype it with composed characters (NFC)"));
        }
        SyntaxKind::Identifier
    }

    /// Rejects a number that runs into more letters or digits, taking those as part of it.
    fn finish_number(&mut self, kind: SyntaxKind) -> SyntaxKind {
        let valid = self.patterns.slice();
        let runs_on = match self.rest() {
            [b'.', b'0'..=b'9', ..] => number::radix(valid) != 10,
            _ => self.patterns.remainder().starts_with(is_xid_continue),
        };
        if runs_on {
            self.take_while(is_xid_continue);
            while let [b'.', b'0'..=b'9', ..] = self.rest() {
                self.patterns.bump(1);
                self.take_while(is_xid_continue);
            }
            let excess = &self.patterns.slice()[valid.len()..];
            if matches!((excess, self.next_byte()), ("e" | "E", b'+' | b'-')) {
                self.patterns.bump(1);
            }
            self.report(number::malformed(self.span(), self.patterns.slice(), valid));
        } else if kind == SyntaxKind::Integer
            && let Err(diagnostic) = number::check_length(self.span(), valid)
        {
            self.report(diagnostic);
        }
        kind
    }

    fn finish_string(&mut self) -> SyntaxKind {
        let start = self.patterns.span().start;
        let (length, outcome) = string::scan(self.patterns.source(), start);
        self.patterns.bump(length - 1);
        if let Err(diagnostic) = outcome {
            self.report(diagnostic);
        }
        SyntaxKind::Str
    }

    /// Deals with one character that begins no pattern.
    #[cold]
    fn finish_unmatched(&mut self) -> SyntaxKind {
        let character = self.patterns.slice().chars().next().unwrap_or_default();
        let before = &self.patterns.source()[..self.patterns.span().start];
        match character {
            '\u{feff}' if before.is_empty() => SyntaxKind::ByteOrderMark,
            '#' if matches!(before, "" | BYTE_ORDER_MARK) && self.next_byte() == b'!' => {
                self.finish_line(SyntaxKind::Shebang)
            }
            '#' => self.finish_hash(before),
            '`' => self.finish_foreign_string('`'),
            '“' => self.finish_foreign_string('”'),
            '‘' => self.finish_foreign_string('’'),
            _ if is_xid_start(character) => self.finish_word(SyntaxKind::Identifier),
            _ => self.finish_stray(character),
        }
    }

    /// Takes `#` for another language's comment or, touching a name inside a line, for Lua's length.
    fn finish_hash(&mut self, before: &str) -> SyntaxKind {
        let hash = self.span();
        let before = before.trim_end_matches([' ', '\t']);
        let starts_line = before.is_empty() || before.ends_with(['\n', '\r']);
        if !starts_line && self.next_byte().is_ascii_alphabetic() {
            self.take_while(is_xid_continue);
            let name = quotable(&self.patterns.slice()[1..], "items");
            let help = format!("for a length, write `{name}.size()`; a comment starts with `//`");
            self.report(Diagnostic::new(hash, "unexpected character `#`").with_help(help));
            return SyntaxKind::Stray;
        }
        self.finish_line(SyntaxKind::LineComment);
        let comment = quotable(self.patterns.slice()[1..].trim(), "...");
        self.report(Diagnostic::new(hash, "`#` does not start a comment").with_help(format!("write `// {comment}`")));
        SyntaxKind::LineComment
    }

    /// Takes text in backquotes or curly quotes whole, so that it gives one error.
    fn finish_foreign_string(&mut self, closer: char) -> SyntaxKind {
        let (span, opener) = (self.span(), self.patterns.slice());
        self.take_while(|character| character != closer && !matches!(character, '\n' | '\r'));
        let help = format!("write a string as `\"{}\"`", quotable(&self.patterns.slice()[opener.len()..], "..."));
        if self.patterns.remainder().starts_with(closer) {
            self.patterns.bump(closer.len_utf8());
        }
        self.report(Diagnostic::new(span, format!("unexpected character {opener}")).with_help(help));
        SyntaxKind::Stray
    }

    fn finish_stray(&mut self, character: char) -> SyntaxKind {
        let span = self.span();
        self.take_while(|next| next == character);
        let code = character as u32;
        let is_visible = character.escape_debug().len() == 1 && !character.is_whitespace();
        self.report(if is_visible {
            Diagnostic::new(span, format!("unexpected character `{character}` (U+{code:04X})"))
        } else {
            Diagnostic::new(span, format!("unexpected invisible character U+{code:04X}"))
                .with_help("delete it, or replace it with a space")
        });
        SyntaxKind::Stray
    }
}
