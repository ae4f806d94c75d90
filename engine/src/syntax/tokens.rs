//! The parser's view of the text: tokens without trivia, brackets paired up.
//!
//! Each opening bracket knows its partner and what lies directly inside, so the
//! parser tells a group from parameters, or `if(c) { }` from a call, by looking
//! at a few tokens. It never backtracks, and recovers by jumping to a partner.
//!
//! Invariant: every closing bracket has a partner, and pairs nest properly.
//! One that closes nothing becomes [`SyntaxKind::Stray`].

use super::diagnostic::Diagnostics;
use super::lexer::{Lexeme, Lexer};
use super::{Diagnostic, Span, SyntaxKind};

#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub kind: SyntaxKind,
    /// Whether a line break, outside any block comment, lies between it and the token before.
    pub starts_line: bool,
    /// Whether an error has been reported in it.
    pub is_faulty: bool,
    /// For an opening bracket, the commas directly inside; [`Token::SPREADS`] if `...` is there too.
    commas: u8,
    pub span: Span,
    partner: u32,
}

const _: () = assert!(size_of::<Token>() == 16);

impl Token {
    const SPREADS: u8 = u8::MAX;
    const UNPAIRED: u32 = u32::MAX;

    /// The index of the bracket that pairs with this one.
    pub fn partner(&self) -> Option<usize> {
        (self.partner != Self::UNPAIRED).then_some(self.partner as usize)
    }

    /// Whether a line break before it ends a finished expression. Only `.` carries one on.
    pub fn begins_item(&self) -> bool {
        self.starts_line && self.kind != SyntaxKind::Dot
    }

    /// The commas directly inside this opening bracket, unless there are very many or there is a spread.
    pub fn plain_commas(&self) -> Option<u8> {
        (self.commas != Self::SPREADS).then_some(self.commas)
    }
}

/// Lexes `text`. The last token is always [`SyntaxKind::EndOfFile`].
pub(super) fn tokenize(text: &str, diagnostics: &mut Diagnostics) -> Vec<Token> {
    let mut lexer = Lexer::new(text, diagnostics);
    // A guess from typical code, bounded because a huge source may be one string.
    let tokens = Vec::with_capacity((text.len() / 3 + 8).min(1 << 20));
    let mut pairing = Pairing { text, tokens, open: Vec::new(), open_counts: [0; 3], line: 0 };
    let mut starts_line = true;
    let mut is_faulty = false;
    while let Some(lexeme) = lexer.next() {
        if lexeme.kind.is_trivia() {
            starts_line |= lexeme.kind == SyntaxKind::Newline;
            is_faulty = lexeme.is_faulty;
        } else {
            pairing.push(lexeme, starts_line, lexer.diagnostics);
            (starts_line, is_faulty) = (false, false);
        }
    }
    // An unclosed comment hides the closing brackets that follow it.
    if !is_faulty {
        pairing.abandon_from(0, diagnostics);
    }
    let span = Span::new(text.len(), text.len());
    pairing.push(Lexeme { kind: SyntaxKind::EndOfFile, span, is_faulty }, starts_line, diagnostics);
    pairing.tokens
}

/// A bracket that is waiting for its partner.
#[derive(Clone, Copy)]
struct Open {
    token: u32,
    line: u32,
    family: u8,
}

const OPENERS: [char; 3] = ['(', '[', '{'];
const CLOSERS: [char; 3] = [')', ']', '}'];
const BRACES: u8 = 2;

struct Pairing<'a> {
    text: &'a str,
    tokens: Vec<Token>,
    open: Vec<Open>,
    /// How many of each family are in `open`, so that no search of it is in vain.
    open_counts: [u32; 3],
    /// Counts the lines that have tokens.
    line: u32,
}

impl Pairing<'_> {
    #[inline(always)]
    fn push(&mut self, Lexeme { kind, span, is_faulty }: Lexeme, starts_line: bool, diagnostics: &mut Diagnostics) {
        use SyntaxKind::*;
        self.line += u32::from(starts_line);
        self.tokens.push(Token { kind, starts_line, is_faulty, commas: 0, span, partner: Token::UNPAIRED });
        match kind {
            OpenParen => self.open(0),
            OpenBracket => self.open(1),
            OpenBrace => self.open(BRACES),
            CloseParen => self.close(0, diagnostics),
            CloseBracket => self.close(1, diagnostics),
            CloseBrace => self.close(BRACES, diagnostics),
            Comma | Ellipsis => {
                if let Some(open) = self.open.last() {
                    let commas = &mut self.tokens[open.token as usize].commas;
                    *commas = if kind == Comma { commas.saturating_add(1) } else { Token::SPREADS };
                }
            }
            Str if is_faulty => self.excuse_swallowed_closers(span),
            _ => {}
        }
    }

    fn open(&mut self, family: u8) {
        self.open.push(Open { token: self.tokens.len() as u32 - 1, line: self.line, family });
        self.open_counts[usize::from(family)] += 1;
    }

    fn pop(&mut self) -> Option<Open> {
        self.open.pop().inspect(|open| self.open_counts[usize::from(open.family)] -= 1)
    }

    #[inline]
    fn close(&mut self, family: u8, diagnostics: &mut Diagnostics) {
        let is_expected = self.open.last().is_some_and(|open| open.family == family);
        if (is_expected || self.repair(family, diagnostics))
            && let Some(open) = self.pop()
        {
            let closer = self.tokens.len() - 1;
            self.tokens[open.token as usize].partner = closer as u32;
            self.tokens[closer].partner = open.token;
        }
    }

    /// Reports a closer that does not match. Answers whether it should close what is then innermost.
    #[cold]
    fn repair(&mut self, family: u8, diagnostics: &mut Diagnostics) -> bool {
        if self.open_counts[usize::from(family)] > 0
            && let Some(partner) = self.open.iter().rposition(|open| open.family == family)
        {
            self.abandon_from(partner + 1, diagnostics);
            return true;
        }
        let index = self.tokens.len() - 1;
        let closer = &mut self.tokens[index];
        closer.is_faulty = true;
        let found = CLOSERS[usize::from(family)];
        if let Some(open) = self.open.last().filter(|open| open.line == self.line && open.family != BRACES) {
            let expected = CLOSERS[usize::from(open.family)];
            if !self.text[closer.span.end as usize..].starts_with(expected) {
                diagnostics.push(Diagnostic::new(closer.span, format!("expected `{expected}`, found `{found}`")));
                return true;
            }
        }
        closer.kind = SyntaxKind::Stray;
        diagnostics.push(Diagnostic::new(closer.span, format!("this `{found}` closes nothing")));
        false
    }

    /// Gives up on the brackets from `depth` inwards, reporting the innermost of each line.
    fn abandon_from(&mut self, depth: usize, diagnostics: &mut Diagnostics) {
        let mut reported_line = None;
        while self.open.len() > depth
            && let Some(open) = self.pop()
        {
            let opener = &self.tokens[open.token as usize];
            if reported_line.replace(open.line) != Some(open.line) && !opener.is_faulty {
                let family = usize::from(open.family);
                diagnostics.push_with(|| {
                    Diagnostic::new(opener.span, format!("unclosed `{}`", OPENERS[family]))
                        .with_help(format!("add the matching `{}`", CLOSERS[family]))
                });
            }
        }
    }

    /// An unclosed string may have taken the closers of the brackets around it, which is no second error.
    #[cold]
    fn excuse_swallowed_closers(&mut self, string: Span) {
        let reaches_end = string.end as usize == self.text.len();
        let closers = string.of(self.text).matches(CLOSERS).count();
        for open in self.open.iter().rev().take(if reaches_end { usize::MAX } else { closers }) {
            self.tokens[open.token as usize].is_faulty = true;
        }
    }
}
