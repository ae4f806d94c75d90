//! The contextual forms: `if`, `while`, `until`, `for` and `return`.
//!
//! These words are ordinary names unless the tokens around them have just the
//! right shape, so each form is a test, by lookahead alone, and then a rule.

use super::Parser;
use crate::syntax::SyntaxKind::*;
use crate::syntax::hints::Site;

impl Parser<'_> {
    /// At a name and `(`: parses the control form that they begin, if they do.
    pub(super) fn control_form(&mut self) -> bool {
        let header = self.position + 1;
        let has_block = || self.is_closed_before(header, OpenBrace);
        let has_binder = || self.token(header + 1).kind == Identifier;
        match self.spelling(self.position) {
            b"if" if self.holds_one_expression(header) && has_block() => self.conditional(),
            b"while" if self.holds_one_expression(header) && has_block() => self.while_loop(),
            b"for" if has_binder() && self.is_attached_word(header + 2, "in") => self.for_in(),
            b"for" if has_binder() && self.holds_counting_header(header) && has_block() => self.for_range(),
            _ => return false,
        }
        true
    }

    fn holds_one_expression(&self, opener: usize) -> bool {
        self.token(opener).plain_commas() == Some(0) && !self.token(opener + 1).kind.ends_contents()
    }

    fn holds_counting_header(&self, opener: usize) -> bool {
        matches!(self.token(opener).plain_commas(), Some(2 | 3)) && self.is_attached(opener + 2, Comma)
    }

    /// `if(c) { a } else { b }`
    fn conditional(&mut self) {
        let start = self.position;
        self.guarded_block();
        if self.is_attached_word(self.position, "else") {
            self.bump();
            if self.at_attached(OpenBrace) {
                self.block();
            } else {
                self.error_at(self.position - 1, Site::else_without_block);
                self.skip_until(|token| token.begins_item() || matches!(token.kind, Semicolon | Comma));
            }
        }
        self.finish(If, start);
    }

    /// `while(c) { a }`
    fn while_loop(&mut self) {
        let start = self.position;
        self.guarded_block();
        self.finish(While, start);
    }

    fn guarded_block(&mut self) {
        self.bump();
        self.group();
        self.block();
    }

    pub(super) fn at_until_loop(&self) -> bool {
        self.current().partner().is_some_and(|closer| {
            self.is_attached_word(closer + 1, "until")
                && self.is_attached(closer + 2, OpenParen)
                && self.holds_one_expression(closer + 2)
        })
    }

    /// `{ a } until(c)`
    pub(super) fn until_loop(&mut self) {
        let start = self.position;
        self.block();
        self.bump();
        self.group();
        self.finish(Until, start);
    }

    /// `for(x in e) { a }`
    fn for_in(&mut self) {
        let start = self.position;
        self.bump();
        self.bracketed(|parser| {
            parser.leaf(Name);
            parser.bump();
            parser.item();
        });
        if self.at_attached(OpenBrace) {
            self.block();
        } else {
            self.error_at(start, Site::for_without_block);
        }
        self.finish(ForIn, start);
    }

    /// `for(x, a, b) { a }` or `for(x, a, b, step) { a }`
    fn for_range(&mut self) {
        let start = self.position;
        self.bump();
        self.bracketed(|parser| {
            parser.leaf(Name);
            parser.bump();
            parser.item();
            while parser.at_attached(Comma) {
                parser.bump();
                parser.item();
            }
        });
        self.block();
        self.finish(ForRange, start);
    }

    /// At a name that starts an expression: whether it is `return` meaning `^`.
    #[inline]
    pub(super) fn at_return(&self) -> bool {
        let operand = self.position + 1;
        if self.spelling(self.position) != b"return" || self.token(operand).starts_line {
            return false;
        }
        match self.token(operand).kind {
            Bang | Minus | Tilde | Caret => true,
            OpenParen if !self.holds_one_expression(operand) => self.is_closed_before(operand, Arrow),
            OpenParen | OpenBracket | OpenBrace => !self.suffixes_end_in_write(operand),
            kind => kind.is_atom(),
        }
    }

    /// Whether only brackets and `.name` lie between `index` and a `=` or `:`.
    fn suffixes_end_in_write(&self, mut index: usize) -> bool {
        loop {
            let token = self.token(index);
            match (token.kind, token.partner()) {
                (Dot, _) if self.token(index + 1).kind.is_word() => index += 2,
                _ if token.starts_line => return false,
                (OpenParen | OpenBracket | OpenBrace, Some(closer)) => index = closer + 1,
                (kind, _) => return matches!(kind, Equals | Colon),
            }
        }
    }
}
