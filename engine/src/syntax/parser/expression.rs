//! Expressions, from the loosest level to the tightest: writes and returns,
//! binary operators, prefix operators, suffixes.

use super::Parser;
use crate::syntax::SyntaxKind::{self, *};
use crate::syntax::limits::MAX_CHAIN_LINKS;
use crate::syntax::{Diagnostic, hints::Site};

/// What the rules above an expression need to know about it.
#[derive(Clone, Copy)]
pub(super) struct Parsed {
    pub shape: Shape,
    /// How many operators and suffixes lie between it and its leftmost operand.
    pub links: u32,
}

/// Decides whether an expression can be written to, or be an object's parent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Name,
    Member,
    Index,
    /// `this`, `context` or a group.
    OtherParent,
    Other,
}

impl From<Shape> for Parsed {
    fn from(shape: Shape) -> Self {
        Parsed { shape, links: 0 }
    }
}

impl Parser<'_> {
    /// `target: e`, `target = e`, `^e`, `return e`, or any tighter form.
    pub(super) fn expression(&mut self) -> Parsed {
        let start = self.position;
        match self.current().kind {
            Caret => return self.keyed(Return, start),
            Identifier if self.at_return() => return self.keyed(Return, start),
            OpenParen if self.current().plain_commas() != Some(0) && self.is_closed_before(start, Colon) => {
                self.name_list();
                return self.keyed(CreateMany, start);
            }
            _ => {}
        }
        let target = self.binary(0);
        let operator = self.current();
        if operator.starts_line || !matches!(operator.kind, Colon | Equals) {
            return target;
        }
        let kind = match (target.shape, operator.kind) {
            (Shape::Name, Colon) => Create,
            (Shape::Name, _) => Assign,
            (Shape::Member, Colon) => CreateMember,
            (Shape::Member, _) => AssignMember,
            (Shape::Index, Equals) => AssignIndex,
            _ => {
                self.error(|site| site.invalid_target(start, target.shape == Shape::Index));
                Error
            }
        };
        self.mark_target(kind);
        self.keyed(kind, start)
    }

    /// Turns the read that was just parsed into the target of a `write`.
    fn mark_target(&mut self, write: SyntaxKind) {
        match (write, self.nodes.as_mut_slice()) {
            (Create | Assign, [.., name]) => name.kind = Name,
            (CreateMember | AssignMember, [.., suffix, _chain]) => suffix.kind = MemberTarget,
            (AssignIndex, [.., suffix, _chain]) => suffix.kind = IndexTarget,
            _ => {}
        }
    }

    /// Ends a `kind` with the token at hand and a whole expression.
    pub(super) fn keyed(&mut self, kind: SyntaxKind, start: usize) -> Parsed {
        self.bump();
        self.nested(Self::item);
        self.finish(kind, start);
        Shape::Other.into()
    }

    /// An expression whose shape does not matter.
    pub(super) fn item(&mut self) {
        self.expression();
    }

    /// `a + b * c`, taking only operators that bind tighter than `floor`.
    pub(super) fn binary(&mut self, floor: u8) -> Parsed {
        let start = self.position;
        let mut left = self.unary();
        let first_operator = self.position;
        while let Some(precedence) = self.current().kind.precedence()
            && precedence > floor
            && !self.current().starts_line
        {
            let operator = self.position;
            self.bump();
            self.binary(precedence);
            self.finish(Operation, operator);
            left = self.link(left, Shape::Other, operator);
        }
        if self.position > first_operator {
            self.finish(OperatorChain, start);
        }
        left
    }

    /// `!e`, `-e`, `~e`
    #[inline]
    fn unary(&mut self) -> Parsed {
        if !matches!(self.current().kind, Bang | Minus | Tilde) {
            return self.postfix();
        }
        let start = self.position;
        let mut operand = Shape::Other.into();
        self.bump();
        self.nested(|parser| operand = parser.unary());
        self.finish(Prefix, start);
        self.link(operand, Shape::Other, start)
    }

    /// `r.name`, `r.name(args)`, `f(args)`, `r[i]`, `parent { items }`
    fn postfix(&mut self) -> Parsed {
        let start = self.position;
        let mut chain = self.primary();
        let first_suffix = self.position;
        loop {
            let suffix = self.position;
            let shape = match self.current().kind {
                Dot => self.member_or_send(),
                _ if self.current().starts_line => break,
                OpenParen => {
                    self.call_arguments();
                    self.finish(Call, suffix);
                    Shape::Other
                }
                OpenBracket => {
                    self.bracketed(Self::item);
                    self.finish(Index, suffix);
                    Shape::Index
                }
                OpenBrace if matches!(chain.shape, Shape::Name | Shape::Member | Shape::OtherParent) => {
                    self.object(ObjectBody);
                    Shape::Other
                }
                _ => break,
            };
            chain = self.link(chain, shape, suffix);
        }
        if self.position > first_suffix {
            self.finish(PostfixChain, start);
        }
        chain
    }

    fn member_or_send(&mut self) -> Shape {
        let start = self.position;
        self.bump();
        if !self.current().kind.is_word() {
            self.error(Site::missing_member_name);
            self.finish(Error, start);
            return Shape::Other;
        }
        self.bump();
        if self.at_attached(OpenParen) {
            self.call_arguments();
            self.finish(Send, start);
            Shape::Other
        } else {
            self.finish(Member, start);
            Shape::Member
        }
    }

    /// Counts one more link of a chain, which began at the token `start`.
    fn link(&mut self, chain: Parsed, shape: Shape, start: usize) -> Parsed {
        if chain.links == MAX_CHAIN_LINKS {
            let message = format!("this chain has more than {MAX_CHAIN_LINKS} operators and suffixes");
            let diagnostic = Diagnostic::new(self.span_from(start), message);
            self.diagnostics.push(diagnostic.with_help("keep a part of it in a local"));
        }
        Parsed { shape, links: chain.links + 1 }
    }
}
