//! The recovering parser.
//!
//! It emits a flat list of nodes, children before parents, each with the range
//! of tokens that it covers. Chains are flat too: a suffix or an operation
//! covers only its own tokens, so the parser recurses only where source nests.
//!
//! After an error the parser is *recovering*, and says no more until the next
//! item or list element. Every loop consumes a token on each pass, or ends.

mod control;
mod expression;
mod lists;
mod primary;

use super::diagnostic::Diagnostics;
use super::hints::Site;
use super::limits::MAX_NESTING;
use super::tokens::Token;
use super::{Diagnostic, Span, SyntaxKind};

#[derive(Debug)]
pub(super) struct FlatTree {
    pub tokens: Vec<Token>,
    /// In post-order, without the root. None is empty.
    pub nodes: Vec<Node>,
}

/// A node that covers the tokens `start..end`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub kind: SyntaxKind,
    pub start: u32,
    pub end: u32,
}

pub(super) fn parse(text: &str, tokens: Vec<Token>, diagnostics: &mut Diagnostics) -> FlatTree {
    diagnostics.start_pass();
    let mut parser = Parser {
        text,
        tokens: &tokens,
        position: 0,
        nodes: Vec::with_capacity(tokens.len()),
        names: Vec::new(),
        depth: 0,
        is_recovering: false,
        diagnostics,
    };
    parser.sequence(Parser::item);
    FlatTree { nodes: parser.nodes, tokens }
}

struct Parser<'a> {
    text: &'a str,
    tokens: &'a [Token],
    position: usize,
    nodes: Vec<Node>,
    /// The tokens of the labels and parameters of every list that is still open.
    names: Vec<usize>,
    depth: u32,
    is_recovering: bool,
    diagnostics: &'a mut Diagnostics,
}

impl<'a> Parser<'a> {
    /// The token at `index`, or the end of the file past that.
    fn token(&self, index: usize) -> &'a Token {
        &self.tokens[index.min(self.tokens.len() - 1)]
    }

    fn current(&self) -> &'a Token {
        &self.tokens[self.position]
    }

    fn at(&self, kind: SyntaxKind) -> bool {
        self.current().kind == kind
    }

    /// Whether the token at `index` is a `kind` on the same line as the one before it.
    fn is_attached(&self, index: usize, kind: SyntaxKind) -> bool {
        self.tokens.get(index).is_some_and(|token| token.kind == kind && !token.starts_line)
    }

    fn at_attached(&self, kind: SyntaxKind) -> bool {
        self.is_attached(self.position, kind)
    }

    fn is_attached_word(&self, index: usize, word: &str) -> bool {
        self.is_attached(index, SyntaxKind::Identifier) && self.spelling(index) == word.as_bytes()
    }

    /// Whether the bracket at `opener` is closed, with a `kind` straight after on that line.
    fn is_closed_before(&self, opener: usize, kind: SyntaxKind) -> bool {
        self.token(opener).partner().is_some_and(|closer| self.is_attached(closer + 1, kind))
    }

    fn spelling(&self, index: usize) -> &'a [u8] {
        let span = self.tokens[index].span;
        &self.text.as_bytes()[span.start as usize..span.end as usize]
    }

    fn bump(&mut self) {
        debug_assert!(!self.at(SyntaxKind::EndOfFile));
        self.position += 1;
    }

    /// Ends a node that began at the token `start`.
    fn finish(&mut self, kind: SyntaxKind, start: usize) {
        if start < self.position {
            self.nodes.push(Node { kind, start: start as u32, end: self.position as u32 });
        }
    }

    /// Makes a node of the current token.
    fn leaf(&mut self, kind: SyntaxKind) {
        self.bump();
        self.finish(kind, self.position - 1);
    }

    /// Runs `rule` one level of nesting down, or skips the text if that is too deep.
    #[inline]
    fn nested(&mut self, rule: impl FnOnce(&mut Self)) {
        // Finding the stack's bounds is slow the first time, and shallow programs need not.
        const UNCHECKED_LEVELS: u32 = 12;
        const RED_ZONE_BYTES: usize = 64 << 10;
        const SEGMENT_BYTES: usize = 1 << 20;

        self.depth += 1;
        if self.depth <= UNCHECKED_LEVELS {
            rule(self);
        } else if self.depth <= MAX_NESTING {
            stacker::maybe_grow(RED_ZONE_BYTES, SEGMENT_BYTES, || rule(self));
        } else {
            self.error_at(self.position - 1, |site| {
                site.error(format!("this is nested more than {MAX_NESTING} levels deep"))
                    .with_help("move the inner part into a function or a local")
            });
            self.skip_until(|_| false);
        }
        self.depth -= 1;
    }

    /// Parses the opening bracket at hand, its `contents`, and its partner.
    #[inline]
    fn bracketed(&mut self, contents: impl FnOnce(&mut Self)) {
        let closer = self.current().partner();
        self.bump();
        self.nested(contents);
        match closer {
            Some(closer) if closer == self.position => self.bump(),
            Some(closer) => self.skip_to_closer(closer),
            None => self.is_recovering = true,
        }
    }

    #[cold]
    fn skip_to_closer(&mut self, closer: usize) {
        let start = self.position;
        self.expected(&format!("`{}`", self.tokens[closer].span.of(self.text)));
        self.position = closer;
        self.finish(SyntaxKind::Error, start);
        self.bump();
    }

    /// Skips to a token that `stops`, or to the end of the innermost brackets.
    #[cold]
    fn skip_until(&mut self, stops: fn(&Token) -> bool) {
        let start = self.position;
        while !self.current().kind.ends_contents() && !stops(self.current()) {
            // A body of several lines, as after `function f()`, may have errors of its own.
            let opens_body = self.at(SyntaxKind::OpenBrace) && self.token(self.position + 1).starts_line;
            let follows_header = self.position > 0 && self.tokens[self.position - 1].kind != SyntaxKind::Percent;
            if opens_body && follows_header && self.depth < MAX_NESTING {
                self.object(SyntaxKind::Block);
                self.is_recovering = true;
            } else {
                self.position = self.current().partner().unwrap_or(self.position) + 1;
            }
        }
        self.finish(SyntaxKind::Error, start);
    }

    /// Reports an error at the token `index`, unless it may follow from an earlier one, and starts recovering.
    #[cold]
    fn error_at(&mut self, index: usize, describe: impl FnOnce(Site<'a>) -> Diagnostic) {
        let follows_fault = self.position > 0 && self.tokens[self.position - 1].is_faulty;
        if !self.is_recovering && !follows_fault && !self.current().is_faulty {
            self.report_at(index, describe);
        }
        self.is_recovering = true;
    }

    /// Reports an error that leaves the parser sure of where it is.
    #[cold]
    fn report_at(&mut self, index: usize, describe: impl FnOnce(Site<'a>) -> Diagnostic) {
        self.diagnostics.push_with(|| describe(Site { text: self.text, tokens: self.tokens, index }));
    }

    fn error(&mut self, describe: impl FnOnce(Site<'a>) -> Diagnostic) {
        self.error_at(self.position, describe);
    }

    /// Reports that the current token is not `wanted`, naming the likely mistake if there is one.
    #[cold]
    fn expected(&mut self, wanted: &str) {
        // With its brackets unclosed, which is reported, a construct is bound to end oddly.
        if self.at(SyntaxKind::EndOfFile) && self.has_unclosed_bracket() {
            self.is_recovering = true;
        }
        self.error(|site| site.expected(wanted));
    }

    fn has_unclosed_bracket(&self) -> bool {
        !self.is_recovering
            && self.tokens[..self.position].iter().any(|token| token.kind.is_opener() && token.partner().is_none())
    }

    /// The text of the tokens from `start` to the last one consumed.
    fn span_from(&self, start: usize) -> Span {
        Span { start: self.tokens[start].span.start, end: self.tokens[start.max(self.position - 1)].span.end }
    }
}
