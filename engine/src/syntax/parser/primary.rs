//! Operands: literals, names, groups, objects, maps, closures and super sends.

use super::Parser;
use super::expression::{Parsed, Shape};
use crate::syntax::SyntaxKind::{self, *};
use crate::syntax::hints::Site;

impl Parser<'_> {
    #[inline]
    pub(super) fn primary(&mut self) -> Parsed {
        let start = self.position;
        match self.current().kind {
            Identifier if self.is_attached(start + 1, Arrow) => {
                self.leaf(Param);
                self.closure_body(start);
            }
            Identifier if self.is_attached(start + 1, OpenParen) && self.control_form() => {}
            Identifier => {
                self.leaf(NameRef);
                return Shape::Name.into();
            }
            This | Context => {
                self.leaf(Literal);
                return Shape::OtherParent.into();
            }
            Integer | Float | Str | True | False | Null => self.leaf(Literal),
            OpenParen if self.is_closed_before(start, Arrow) => {
                self.parameters();
                self.closure_body(start);
            }
            OpenParen => return self.group(),
            OpenBracket => {
                self.arguments();
                self.finish(Array, start);
            }
            OpenBrace if self.at_until_loop() => self.until_loop(),
            OpenBrace => self.object(Object),
            Percent if self.token(start + 1).kind == OpenBrace => self.map(),
            Super => self.super_send(),
            _ => self.expected("an expression"),
        }
        Shape::Other.into()
    }

    /// `(e)`
    pub(super) fn group(&mut self) -> Parsed {
        let start = self.position;
        let mut links = 0;
        self.bracketed(|parser| links = parser.expression().links);
        self.finish(Group, start);
        Parsed { shape: Shape::OtherParent, links }
    }

    /// `=> e` or `=> { items }`
    fn closure_body(&mut self, start: usize) {
        if self.token(self.position + 1).kind == OpenBrace {
            self.bump();
            self.block();
            self.finish(Closure, start);
        } else {
            self.keyed(Closure, start);
        }
    }

    /// `{ items }`, as the body of a closure.
    pub(super) fn block(&mut self) {
        let start = self.position;
        self.bracketed(|parser| parser.sequence(Self::item));
        self.finish(Block, start);
    }

    /// `{ hp: 5; ...traits }`
    pub(super) fn object(&mut self, kind: SyntaxKind) {
        let start = self.position;
        self.bracketed(|parser| parser.sequence(Self::object_item));
        self.finish(kind, start);
    }

    fn object_item(&mut self) {
        if self.at(Ellipsis) {
            self.spread(Compose);
        } else {
            self.item();
        }
    }

    /// `%{ "hp": 5 }`
    fn map(&mut self) {
        let start = self.position;
        self.bump();
        self.bracketed(|parser| parser.sequence(Self::map_entry));
        self.finish(Map, start);
    }

    fn map_entry(&mut self) {
        let start = self.position;
        self.binary(0);
        if self.at_attached(Colon) {
            self.bump();
            self.item();
        } else {
            self.expected("`:` after the key, on its line");
        }
        self.finish(MapEntry, start);
    }

    /// `super.name(args)`
    fn super_send(&mut self) {
        let start = self.position;
        let has_selector = self.token(start + 1).kind == Dot && self.token(start + 2).kind.is_word();
        if has_selector && self.is_attached(start + 3, OpenParen) {
            self.position += 3;
            self.call_arguments();
            self.finish(SuperSend, start);
        } else {
            self.error(Site::misused_super);
            self.leaf(Error);
        }
    }
}
