//! The wording of the parser's errors.
//!
//! The parser says only where it is stuck and on what. A [`Site`] looks at the
//! tokens around that place to name the mistake, and to show the rewrite in the
//! user's own words. Nothing here affects what parses.

mod habits;
mod operators;

use super::SyntaxKind::{self, *};
use super::diagnostic::quotable;
use super::tokens::Token;
use super::{Diagnostic, Span};

/// A token at which something is wrong.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub text: &'a str,
    pub tokens: &'a [Token],
    pub index: usize,
}

impl<'a> Site<'a> {
    pub fn error(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self.token().span, message)
    }

    /// The error for a token that is not `wanted`.
    pub fn expected(self, wanted: &str) -> Diagnostic {
        self.known_mistake().unwrap_or_else(|| self.plainly_expected(wanted))
    }

    fn known_mistake(self) -> Option<Diagnostic> {
        if self.kind() == UnknownOperator {
            return Some(self.unknown_operator());
        }
        self.foreign_habit().or_else(|| self.misplaced_token())
    }

    fn plainly_expected(self, wanted: &str) -> Diagnostic {
        match self.previous() {
            Some(last) if self.kind() == EndOfFile => {
                let end = last.token().span.end;
                Diagnostic::new(Span { start: end, end }, format!("expected {wanted}, found the end of the file"))
            }
            _ if self.kind() == Str => self.error(format!("expected {wanted}, found a string")),
            _ => self.error(format!("expected {wanted}, found `{}`", self.word())),
        }
    }

    /// A token of the language that cannot stand here.
    fn misplaced_token(self) -> Option<Diagnostic> {
        let (word, previous) = (self.word(), self.previous().map(Site::kind));
        let after_operand = self.follows_operand();
        let starts_line = self.token().starts_line;
        let (message, help) = match self.kind() {
            Ellipsis => (
                "`...` cannot be used here".into(),
                "it belongs in arguments, array literals, object bodies and parenthesized parameters".into(),
            ),
            Caret if after_operand => ("`^` is not a binary operator".into(), "exclusive or is `a ~ b`".into()),
            Caret => ("`^` cannot be an operand".into(), format!("write `({})`", self.rest("^value"))),
            Semicolon if starts_line || matches!(previous, Some(Semicolon | OpenBrace)) => {
                ("this `;` has no item before it".into(), "remove it: `;` only separates items on one line".into())
            }
            CloseParen if previous == Some(OpenParen) => {
                ("`()` is not an expression".into(), "write `null` for no value, or `() => ...` for a closure".into())
            }
            kind if starts_line && after_operand && (kind.precedence().is_some() || kind.is_binding()) => {
                (format!("a line cannot start with `{word}`"), format!("move `{word}` to the end of the line before"))
            }
            Plus if !after_operand => ("there is no unary `+`".into(), "remove it".into()),
            Arrow => (
                "`=>` must follow parameters".into(),
                "write `x => ...`, `(a, b) => ...` or `() => ...`, with no reserved word as a name".into(),
            ),
            OpenBrace if after_operand && !starts_line => (
                "unexpected `{`".into(),
                "a call takes one trailing block; as an object's parent, this value needs parentheses".into(),
            ),
            _ => return None,
        };
        Some(self.error(message).with_help(help))
    }

    pub fn expected_name(self, wanted: &str) -> Diagnostic {
        if self.kind().is_reserved_word() { self.reserved_word() } else { self.plainly_expected(wanted) }
    }

    fn reserved_word(self) -> Diagnostic {
        self.error(format!("`{}` is a reserved word", self.word())).with_help("it can be a name only after `.`")
    }

    pub fn repeated(self, role: &str) -> Diagnostic {
        self.error(format!("the {role} `{}` is repeated", self.word()))
    }

    /// At what follows a `.`.
    pub fn missing_member_name(self) -> Diagnostic {
        let error = self.plainly_expected("a name after `.`");
        match self.kind() {
            Dot => error.with_help("there is no `..`: join strings with `+`, and count with `Range(a, b)`"),
            _ => error,
        }
    }

    pub fn misused_super(self) -> Diagnostic {
        let selector = self.ahead(2);
        let selector = if self.ahead(1).kind() == Dot && selector.kind().is_word() { selector.word() } else { "name" };
        self.error("`super` is not a value").with_help(format!("it can only send: `super.{selector}(...)`"))
    }

    /// At a `:` or `=` that follows something, from the token `start` on, that it cannot write to.
    pub fn invalid_target(self, start: usize, is_index: bool) -> Diagnostic {
        let first = self.at(start);
        if start + 1 == self.index && first.kind().is_reserved_word() {
            return first.reserved_word();
        }
        let (message, help) = if is_index {
            let (target, value) = (first.up_to(self, "items[i]"), self.ahead(1).rest("value"));
            ("an index cannot be created with `:`", format!("write `{target} = {value}`"))
        } else if self.kind() == Colon {
            ("cannot create a slot here", "`:` follows a name, a member `a.b`, or names `(a, b)`".into())
        } else {
            ("cannot assign to this", "`=` follows a name, a member `a.b`, or an index `a[i]`; `==` compares".into())
        };
        Diagnostic::new(first.span_up_to(self), message).with_help(help)
    }

    /// At what follows an element of a list.
    pub fn missing_comma(self) -> Diagnostic {
        match self.kind() {
            Comma => self.error("a line cannot start with `,`").with_help("move it to the end of the line before"),
            Semicolon => self.plainly_expected("`,`").with_help("`,` separates the elements of a list"),
            _ if self.token().starts_line => self
                .known_mistake()
                .unwrap_or_else(|| self.plainly_expected("`,`").with_help("add `,` to the end of the line before")),
            _ => self.expected("`,` or a closing bracket"),
        }
    }

    /// At the last `;` of a line or `,` of a list, where the item or list starts at the token `start`.
    pub fn trailing_separator(self, start: usize) -> Diagnostic {
        let closer = if self.kind() == Comma { self.ahead(1).word() } else { "" };
        let help = match self.at(start).up_to(self, "") {
            "" => "remove it".into(),
            kept => format!("remove it: `{kept}{closer}`"),
        };
        self.error(format!("a trailing `{}` is not allowed", self.word())).with_help(help)
    }

    /// At a `,` between the items that start at the token `start`.
    pub fn comma_in_sequence(self, start: usize) -> Diagnostic {
        let next = self.ahead(1);
        let help = if next.token().starts_line || next.kind().ends_contents() {
            "remove it: a line break is enough, and the last item needs nothing".into()
        } else if let Some(rewritten) = self.at(start).previous().and_then(Site::with_semicolons) {
            format!("write `{rewritten}`")
        } else {
            "write `;`, or start a new line".into()
        };
        self.error("items are separated by `;` or a new line, not `,`").with_help(help)
    }

    /// The braces that open here, if they are short, with `;` for each `,` directly inside.
    fn with_semicolons(self) -> Option<String> {
        let closer = self.at(self.token().partner()?);
        if self.up_to(closer, "").is_empty() {
            return None;
        }
        let is_map = self.previous().is_some_and(|before| before.kind() == Percent);
        let mut rewritten = String::from(if is_map { "%" } else { "" });
        let (mut copied, mut site) = (self.token().span.start, self.ahead(1));
        while site.index < closer.index {
            if site.kind() == Comma {
                rewritten += Span { start: copied, end: site.token().span.start }.of(self.text);
                rewritten += if site.index + 1 < closer.index { ";" } else { "" };
                copied = site.token().span.end;
            }
            site = site.skip();
        }
        Some(rewritten + Span { start: copied, end: closer.token().span.end }.of(self.text))
    }

    /// At the `=` after a parameter's name.
    pub fn default_with_equals(self) -> Diagnostic {
        let help = format!("write `{}: {}`", self.operand_before("name"), self.ahead(1).rest("value"));
        self.error("a parameter's default is written with `:`").with_help(help)
    }

    /// At an `else`.
    pub fn else_without_block(self) -> Diagnostic {
        let next = self.ahead(1);
        if next.word() == "if" {
            return Diagnostic::new(self.span_up_to(next.ahead(1)), "there is no `else if`")
                .with_help(next.nested_if());
        }
        self.error("`else` needs a block on the same line").with_help("write `} else { ... }`")
    }

    /// At a `for`.
    pub fn for_without_block(self) -> Diagnostic {
        let header = self.up_to(self.ahead(1).skip(), "for(x in items)");
        self.error("this `for` needs a block on the same line").with_help(format!("write `{header} {{ ... }}`"))
    }

    fn token(self) -> &'a Token {
        &self.tokens[self.index]
    }

    fn kind(self) -> SyntaxKind {
        self.token().kind
    }

    fn word(self) -> &'a str {
        quotable(self.token().span.of(self.text), "...")
    }

    fn at(self, index: usize) -> Self {
        Site { index: index.min(self.tokens.len() - 1), ..self }
    }

    fn ahead(self, count: usize) -> Self {
        self.at(self.index + count)
    }

    fn previous(self) -> Option<Self> {
        self.index.checked_sub(1).map(|index| self.at(index))
    }

    /// The next token, stepping over brackets that open here.
    fn skip(self) -> Self {
        self.at(self.token().partner().unwrap_or(0).max(self.index) + 1)
    }

    fn follows_operand(self) -> bool {
        self.previous().is_some_and(|before| before.kind().is_atom() || before.kind().is_closer())
    }

    /// The first token from here on, outside brackets, that `stops` or that ends the item.
    fn find(self, stops: impl Fn(Self) -> bool) -> Self {
        let mut site = self;
        while !(stops(site) || site.kind().ends_contents() || matches!(site.kind(), Comma | Semicolon)) {
            site = site.skip();
            if site.token().starts_line {
                break;
            }
        }
        site
    }

    fn span_up_to(self, end: Self) -> Span {
        let start = self.token().span.start;
        Span { start, end: end.previous().map_or(start, |last| last.token().span.end.max(start)) }
    }

    /// The text from here to just before `end`, if it can be quoted.
    fn up_to(self, end: Self, stand_in: &'a str) -> &'a str {
        quotable(self.span_up_to(end).of(self.text), stand_in)
    }

    /// The text from here to the end of the item, if it can be quoted.
    fn rest(self, stand_in: &'a str) -> &'a str {
        self.up_to(self.find(|_| false), stand_in)
    }

    /// The text of the postfix chain that ends just before here, if it can be quoted.
    fn operand_before(self, stand_in: &'a str) -> &'a str {
        let mut first = self;
        while first.follows_operand()
            && let Some(last) = first.previous()
        {
            first = self.at(last.token().partner().unwrap_or(last.index));
            match first.previous() {
                Some(dot) if dot.kind() == Dot => first = dot,
                _ if first.kind().is_opener() && !first.token().starts_line => {}
                _ => break,
            }
        }
        first.up_to(self, stand_in)
    }
}

impl SyntaxKind {
    /// Whether it binds what is on its left to what is on its right.
    fn is_binding(self) -> bool {
        matches!(self, Arrow | Equals | Colon)
    }
}
