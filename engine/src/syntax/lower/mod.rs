//! From the flat tree of a valid program to the core forms of [`Ast`].
//!
//! Nodes come children first, so lowering is a stack machine and never
//! recurses: each node pops what its children left and pushes its own form.
//! An entry remembers its first token, which tells a list how many to pop.

mod salvage;

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::ast::{Arg, Ast, Expr, ExprId, Param, Run, Span, Symbol};
use super::parser::{FlatTree, Node};
use super::tokens::Token;
use super::{SyntaxKind as Kind, number, string};

pub(super) use self::salvage::salvage;

pub(super) fn lower(text: &str, flat: &FlatTree) -> Ast {
    lower_with(text, flat, Lowering::node)
}

fn lower_with<'a>(text: &'a str, flat: &'a FlatTree, lower_node: impl Fn(&mut Lowering<'a>, Node)) -> Ast {
    let size = flat.nodes.len();
    let ast = Ast {
        exprs: Vec::with_capacity(size),
        spans: Vec::with_capacity(size),
        args: Vec::with_capacity(size / 3),
        symbol_text: String::with_capacity(64),
        symbols: Vec::with_capacity(14),
        ..Ast::default()
    };
    let mut lowering = Lowering {
        text,
        tokens: &flat.tokens,
        ast,
        operands: Vec::with_capacity(16),
        params: Vec::new(),
        symbols: HashTable::with_capacity(14),
        hasher: RandomState::default(),
    };
    for &node in &flat.nodes {
        lower_node(&mut lowering, node);
    }
    let top_level = lowering.operands.iter().map(|operand| operand.id()).collect();
    Ast { top_level, ..lowering.ast }
}

/// A lowered expression that is waiting for its parent.
#[derive(Clone, Copy)]
struct Operand {
    value: Arg,
    /// Its first token, counting any parentheses around it.
    start: u32,
}

impl Operand {
    fn id(self) -> ExprId {
        self.value.value()
    }
}

struct Lowering<'a> {
    text: &'a str,
    tokens: &'a [Token],
    ast: Ast,
    operands: Vec<Operand>,
    /// Parameters that are waiting for their closure, each with the token of its name.
    params: Vec<(Param, u32)>,
    symbols: HashTable<Symbol>,
    hasher: RandomState,
}

impl Lowering<'_> {
    fn node(&mut self, node: Node) {
        let Node { kind, start, end } = node;
        match kind {
            Kind::Literal => {
                let literal = self.literal(start);
                self.push(literal, self.token_span(start), start);
            }
            Kind::NameRef => {
                let name = self.name(start);
                self.push(Expr::Lookup(name), self.token_span(start), start);
            }
            Kind::Member | Kind::Send | Kind::Call | Kind::Index | Kind::ObjectBody => self.suffix(node),
            Kind::Operation => self.operation(start),
            Kind::Prefix => self.prefix(start),
            Kind::Create | Kind::CreateMember | Kind::CreateMany => self.write(node),
            Kind::Assign | Kind::AssignMember | Kind::AssignIndex => self.write(node),
            Kind::If | Kind::While | Kind::Until => self.conditional_form(node),
            Kind::ForIn | Kind::ForRange => self.for_loop(node),
            Kind::Closure => self.closure(node),
            Kind::Param => self.param(node),
            Kind::Group => self.rewrap(start, Arg::Positional),
            Kind::SpreadArg => self.rewrap(start, Arg::Spread),
            Kind::NamedArg => {
                let label = self.name(start);
                self.rewrap(start, |value| Arg::Named(label, value));
            }
            Kind::Block | Kind::Object | Kind::Array | Kind::Map | Kind::Compose | Kind::Return => {
                let span = self.span(start, end);
                let expr = self.enclosing_form(kind, start, span);
                self.push(expr, span, start);
            }
            Kind::SuperSend => {
                let (selector, args) = (self.name(start + 2), self.pop_args(start));
                self.push(Expr::SuperSend { selector, args }, self.token_span(start + 2), start);
            }
            // The rest only group their children, or mark tokens that the parent reads.
            _ => {}
        }
    }

    fn literal(&mut self, token: u32) -> Expr {
        let Token { kind, span, .. } = self.tokens[token as usize];
        match kind {
            Kind::Integer => number::small_integer(span.of(self.text)).map_or_else(|| self.big(span), Expr::Int),
            Kind::Float => Expr::Float(number::float(span.of(self.text))),
            Kind::Str => Expr::Str(self.string(span)),
            Kind::True => Expr::Bool(true),
            Kind::False => Expr::Bool(false),
            Kind::This => Expr::This,
            Kind::Context => Expr::Context,
            _ => Expr::Null,
        }
    }

    fn big(&mut self, span: Span) -> Expr {
        self.ast.big_integers.push(number::big_integer(span.of(self.text)));
        Expr::BigInt(self.ast.big_integers.len() as u32 - 1)
    }

    /// Decodes straight into the symbol text, and takes that back if the symbol exists.
    fn string(&mut self, span: Span) -> Symbol {
        let start = self.ast.symbol_text.len();
        string::decode(self.text, span, &mut |piece| self.ast.symbol_text.push_str(piece))
            .expect("the lexer checked the literal");
        let value = &self.ast.symbol_text[start..];
        let hash = self.hasher.hash_one(value.as_bytes());
        match self.find_symbol(hash, value.as_bytes()) {
            Some(symbol) => {
                self.ast.symbol_text.truncate(start);
                symbol
            }
            None => self.add_symbol(hash, start),
        }
    }

    /// A form that takes everything inside it, and is underlined whole.
    fn enclosing_form(&mut self, kind: Kind, start: u32, span: Span) -> Expr {
        match kind {
            Kind::Block => Expr::Closure { params: self.pop_params(start), body: self.pop_sequence(start) },
            Kind::Object => Expr::Object { parent: None, items: self.pop_sequence(start) },
            Kind::Array => Expr::Call { callee: self.implied_lookup("Array", span), args: self.pop_args(start) },
            Kind::Map => Expr::Map { factory: self.implied_lookup("Map", span), entries: self.pop_sequence(start) },
            Kind::Compose => Expr::Compose(self.pop().id()),
            _ => Expr::Return(self.pop().id()),
        }
    }

    fn suffix(&mut self, Node { kind, start, end }: Node) {
        let (expr, span, subject) = match kind {
            Kind::Member => {
                let (object, name) = (self.pop(), self.name(start + 1));
                (Expr::Member { object: object.id(), name }, self.token_span(start + 1), object)
            }
            Kind::Send => {
                let (args, receiver, selector) = (self.pop_args(start), self.pop(), self.name(start + 1));
                (Expr::Send { receiver: receiver.id(), selector, args }, self.token_span(start + 1), receiver)
            }
            Kind::Call => {
                let (args, callee) = (self.pop_args(start), self.pop());
                (Expr::Call { callee: callee.id(), args }, self.span(callee.start, start), callee)
            }
            Kind::Index => {
                let (args, receiver, selector) = (self.pop_args(start), self.pop(), self.intern("at"));
                (Expr::Send { receiver: receiver.id(), selector, args }, self.span(start, end), receiver)
            }
            _ => {
                let (items, parent) = (self.pop_sequence(start), self.pop());
                (Expr::Object { parent: Some(parent.id()), items }, self.span(parent.start, end), parent)
            }
        };
        self.push(expr, span, subject.start);
    }

    fn prefix(&mut self, operator: u32) {
        let selector = match self.tokens[operator as usize].kind {
            Kind::Bang => "not",
            Kind::Minus => "negated",
            _ => "bitNot",
        };
        let operand = self.pop().id();
        let send = self.send(operand, selector, &[]);
        self.push(send, self.token_span(operator), operator);
    }

    fn operation(&mut self, operator: u32) {
        let Token { kind, span, .. } = self.tokens[operator as usize];
        let (right, first) = (self.pop().id(), self.pop());
        let left = first.id();
        let expr = match kind {
            Kind::NotEqual => Expr::NotEqual { left, right },
            Kind::Identical => Expr::Identical { left, right, negated: false },
            Kind::NotIdentical => Expr::Identical { left, right, negated: true },
            Kind::And | Kind::Or => {
                let deferred = self.deferred(right);
                self.send(left, if kind == Kind::And { "and" } else { "or" }, &[deferred])
            }
            Kind::ShiftLeft => self.send(left, "shiftLeft", &[right]),
            Kind::ShiftRight => self.send(left, "shiftRight", &[right]),
            Kind::Ampersand => self.send(left, "bitAnd", &[right]),
            Kind::Tilde => self.send(left, "bitXor", &[right]),
            Kind::Pipe => self.send(left, "bitOr", &[right]),
            _ => self.send(left, span.of(self.text), &[right]),
        };
        self.push(expr, span, first.start);
    }

    /// A creation or an assignment. The target left only its object and index on the stack.
    fn write(&mut self, Node { kind, start, .. }: Node) {
        let operand = self.pop();
        let value = operand.id();
        let target_end = operand.start - 1;
        let last = target_end - 1;
        let expr = match kind {
            Kind::Create => Expr::Create { name: self.name(last), value },
            Kind::Assign => Expr::Assign { name: self.name(last), value },
            Kind::CreateMember => Expr::CreateMember { object: self.pop().id(), name: self.name(last), value },
            Kind::AssignMember => Expr::AssignMember { object: self.pop().id(), name: self.name(last), value },
            Kind::AssignIndex => Expr::AssignIndex { index: self.pop().id(), object: self.pop().id(), value },
            _ => {
                let names: Vec<_> = (start + 1..last).step_by(2).map(|token| self.name(token)).collect();
                Expr::CreateMany { names: Run::push(&mut self.ast.name_lists, names), value }
            }
        };
        self.push(expr, self.span(self.partner(last), target_end), start);
    }

    /// `if`, `while` and `until`.
    fn conditional_form(&mut self, Node { kind, start, end }: Node) {
        let opener = if kind == Kind::Until { self.partner(end - 1) } else { start + 1 };
        let span = self.span(opener + 1, self.partner(opener));
        let expr = match kind {
            Kind::If => {
                let has_else = self.partner(self.partner(opener) + 1) + 1 < end;
                let selector = self.intern(if has_else { "ifTrueIfFalse" } else { "ifTrue" });
                Expr::Send { args: self.pop_args(opener + 1), receiver: self.pop().id(), selector }
            }
            Kind::While => {
                let (body, condition) = (self.pop().id(), self.pop().id());
                let condition = self.thunk(condition, span);
                self.send(condition, "whileTrue", &[body])
            }
            _ => {
                let (condition, body) = (self.pop().id(), self.pop().id());
                let condition = self.thunk(condition, span);
                self.send(body, "untilTrue", &[condition])
            }
        };
        self.push(expr, span, start);
    }

    fn for_loop(&mut self, Node { kind, start, .. }: Node) {
        let (opener, binder) = (start + 1, start + 2);
        let span = self.span(binder + 2, self.partner(opener));
        let body = self.pop().id();
        let param = Param { name: self.name(binder), default: None, is_rest: false };
        self.params.push((param, binder));
        self.give_params(body, start);
        let step = (self.tokens[opener as usize].plain_commas() == Some(3)).then(|| self.pop().id());
        let subject = if kind == Kind::ForIn {
            self.pop().id()
        } else {
            let range = Expr::Call { callee: self.implied_lookup("Range", span), args: self.pop_args(start) };
            self.add(range, span)
        };
        let send = match step {
            Some(step) => self.send(subject, "eachStep", &[step, body]),
            None => self.send(subject, "each", &[body]),
        };
        self.push(send, span, start);
    }

    fn param(&mut self, Node { start, end, .. }: Node) {
        let is_rest = self.tokens[start as usize].kind == Kind::Ellipsis;
        let name = start + u32::from(is_rest);
        let default = (end > name + 1).then(|| self.pop().id());
        let param = Param { name: self.name(name), default, is_rest };
        self.params.push((param, name));
    }

    fn closure(&mut self, Node { start, end, .. }: Node) {
        let (body, span) = (self.pop(), self.span(start, end));
        // A block has become a closure already, and no other body starts with a brace.
        let is_block = self.tokens[body.start as usize].kind == Kind::OpenBrace;
        let closure = if is_block { body.id() } else { self.thunk(body.id(), span) };
        self.ast.spans[closure.0 as usize] = span;
        self.give_params(closure, start);
        self.operands.push(Operand { value: Arg::Positional(closure), start });
    }

    /// Gives `closure` the parameters from the token `start` on.
    fn give_params(&mut self, closure: ExprId, start: u32) {
        let given = self.pop_params(start);
        if let Expr::Closure { params, .. } = &mut self.ast.exprs[closure.0 as usize] {
            *params = given;
        }
    }

    /// `() => body`
    fn thunk(&mut self, body: ExprId, span: Span) -> ExprId {
        let params = Run::push(&mut self.ast.params, []);
        let body = Run::push(&mut self.ast.sequences, [body]);
        self.add(Expr::Closure { params, body }, span)
    }

    /// The closure around the right operand of `&&` or `||`.
    fn deferred(&mut self, operand: ExprId) -> ExprId {
        self.thunk(operand, self.ast.span(operand))
    }

    fn send(&mut self, receiver: ExprId, selector: &str, args: &[ExprId]) -> Expr {
        let args = Run::push(&mut self.ast.args, args.iter().copied().map(Arg::Positional));
        Expr::Send { receiver, selector: self.intern(selector), args }
    }

    fn implied_lookup(&mut self, name: &str, span: Span) -> ExprId {
        let name = self.intern(name);
        self.add(Expr::Lookup(name), span)
    }

    fn add(&mut self, expr: Expr, span: Span) -> ExprId {
        self.ast.exprs.push(expr);
        self.ast.spans.push(span);
        ExprId(self.ast.exprs.len() as u32 - 1)
    }

    fn push(&mut self, expr: Expr, span: Span, start: u32) {
        let value = Arg::Positional(self.add(expr, span));
        self.operands.push(Operand { value, start });
    }

    fn pop(&mut self) -> Operand {
        self.operands.pop().expect("a valid node follows its children")
    }

    /// Widens the top operand to begin at `start`, and changes how it is passed.
    fn rewrap(&mut self, start: u32, wrap: impl FnOnce(ExprId) -> Arg) {
        let value = wrap(self.pop().id());
        self.operands.push(Operand { value, start });
    }

    /// Where on the stack the operands from the token `start` on begin.
    fn first_operand_from(&self, start: u32) -> usize {
        self.operands.iter().rposition(|operand| operand.start < start).map_or(0, |outer| outer + 1)
    }

    fn pop_args(&mut self, start: u32) -> Run<Arg> {
        let first = self.first_operand_from(start);
        Run::push(&mut self.ast.args, self.operands.drain(first..).map(|operand| operand.value))
    }

    fn pop_sequence(&mut self, start: u32) -> Run<ExprId> {
        let first = self.first_operand_from(start);
        Run::push(&mut self.ast.sequences, self.operands.drain(first..).map(Operand::id))
    }

    fn pop_params(&mut self, start: u32) -> Run<Param> {
        let first = self.params.iter().rposition(|&(_, token)| token < start).map_or(0, |outer| outer + 1);
        self.ast.param_spans.extend(self.params[first..].iter().map(|&(_, name)| self.tokens[name as usize].span));
        Run::push(&mut self.ast.params, self.params.drain(first..).map(|(param, _)| param))
    }

    /// The bracket that pairs with `token`, or `token` itself if it is no bracket.
    fn partner(&self, token: u32) -> u32 {
        self.tokens[token as usize].partner().map_or(token, |partner| partner as u32)
    }

    fn token_span(&self, token: u32) -> Span {
        self.tokens[token as usize].span
    }

    /// The text of the tokens `start..end`.
    fn span(&self, start: u32, end: u32) -> Span {
        Span { start: self.token_span(start).start, end: self.token_span(end - 1).end }
    }

    fn name(&mut self, token: u32) -> Symbol {
        self.intern(self.token_span(token).of(self.text))
    }

    fn intern(&mut self, text: &str) -> Symbol {
        let hash = self.hasher.hash_one(text.as_bytes());
        self.find_symbol(hash, text.as_bytes()).unwrap_or_else(|| {
            let start = self.ast.symbol_text.len();
            self.ast.symbol_text.push_str(text);
            self.add_symbol(hash, start)
        })
    }

    fn find_symbol(&self, hash: u64, text: &[u8]) -> Option<Symbol> {
        self.symbols.find(hash, |&symbol| self.ast.text(symbol).as_bytes() == text).copied()
    }

    /// Makes a symbol of the symbol text from `start` on.
    fn add_symbol(&mut self, hash: u64, start: usize) -> Symbol {
        let symbol = Symbol(self.ast.symbols.len() as u32);
        self.ast.symbols.push(Span::new(start, self.ast.symbol_text.len()));
        self.symbols.insert_unique(hash, symbol, |&other| self.hasher.hash_one(self.ast.text(other).as_bytes()));
        symbol
    }
}
