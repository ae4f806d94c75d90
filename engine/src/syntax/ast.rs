//! The core forms that every piece of surface syntax lowers to.
//!
//! There is no node for a branch or a loop: `if(c) { a }` is a [`Expr::Send`]
//! of `ifTrue` with a closure literal, exactly as the language defines it.
//!
//! Nodes live in flat arenas and refer to each other by index, so dropping a
//! tree never recurses. A child always has a lower [`ExprId`] than its parent.

use std::marker::PhantomData;

use num_bigint::BigInt;

/// A half-open range of byte offsets into the source text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    /// The first byte.
    pub start: u32,
    /// One past the last byte.
    pub end: u32,
}

/// An index into [`Ast::exprs`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ExprId(pub u32);

/// A name or the value of a string literal. Equal text has one symbol in a tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol(pub u32);

/// A run of neighbours in one of the tree's arenas.
#[derive(Debug, PartialEq, Eq)]
pub struct Run<T> {
    start: u32,
    len: u32,
    element: PhantomData<T>,
}

impl<T> Clone for Run<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Run<T> {}

impl<T> Run<T> {
    /// Appends `items` to `arena`, and answers where they went.
    pub fn push(arena: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Self {
        let start = arena.len();
        arena.extend(items);
        Run { start: start as u32, len: (arena.len() - start) as u32, element: PhantomData }
    }

    /// The items, given the arena that they were pushed to.
    pub fn of(self, arena: &[T]) -> &[T] {
        self.of_parallel(arena)
    }

    /// The same places of a table that has one row for each item of the arena.
    pub fn of_parallel<U>(self, arena: &[U]) -> &[U] {
        &arena[self.start as usize..][..self.len as usize]
    }
}

/// One argument of a call or send.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arg {
    /// `e`, and a trailing block.
    Positional(ExprId),
    /// `...e`
    Spread(ExprId),
    /// `label: e`
    Named(Symbol, ExprId),
}

impl Arg {
    /// The expression that is evaluated.
    pub fn value(self) -> ExprId {
        let (Arg::Positional(value) | Arg::Spread(value) | Arg::Named(_, value)) = self;
        value
    }
}

/// One parameter of a closure literal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Param {
    /// The local that it binds.
    pub name: Symbol,
    /// What it takes when no argument is supplied.
    pub default: Option<ExprId>,
    /// Whether it is `...name`, which is always last.
    pub is_rest: bool,
}

/// A core form.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "each variant shows its fields in the source form")]
pub enum Expr {
    /// `null`
    Null,
    /// `true` or `false`
    Bool(bool),
    /// An Integer literal that fits 64 bits.
    Int(i64),
    /// A larger Integer literal, as an index into [`Ast::big_integers`].
    BigInt(u32),
    /// A Float literal.
    Float(f64),
    /// A string literal, with its escapes decoded.
    Str(Symbol),
    /// A bare name.
    Lookup(Symbol),
    /// `this`
    This,
    /// `context`
    Context,
    /// `object.name`
    Member { object: ExprId, name: Symbol },
    /// `receiver.selector(args)`, an operator, `r[i]`, or a control form.
    Send { receiver: ExprId, selector: Symbol, args: Run<Arg> },
    /// `super.selector(args)`
    SuperSend { selector: Symbol, args: Run<Arg> },
    /// `callee(args)`, and `[args]` as a call of the name `Array`.
    Call { callee: ExprId, args: Run<Arg> },
    /// `name: value`
    Create { name: Symbol, value: ExprId },
    /// `object.name: value`
    CreateMember { object: ExprId, name: Symbol, value: ExprId },
    /// `(a, b): value`
    CreateMany { names: Run<Symbol>, value: ExprId },
    /// `name = value`
    Assign { name: Symbol, value: ExprId },
    /// `object.name = value`
    AssignMember { object: ExprId, name: Symbol, value: ExprId },
    /// `object[index] = value`
    AssignIndex { object: ExprId, index: ExprId, value: ExprId },
    /// `left === right`, or `left !== right` when `negated`.
    Identical { left: ExprId, right: ExprId, negated: bool },
    /// `left != right`
    NotEqual { left: ExprId, right: ExprId },
    /// `parent { items }`
    Object { parent: Option<ExprId>, items: Run<ExprId> },
    /// `...source`, only as a direct item of an [`Expr::Object`].
    Compose(ExprId),
    /// `%{ k: v }`. `factory` is a lookup of `Map`; `entries` alternates keys and values.
    Map { factory: ExprId, entries: Run<ExprId> },
    /// A closure literal, or a block of a control form.
    Closure { params: Run<Param>, body: Run<ExprId> },
    /// `^value` or `return value`
    Return(ExprId),
}

/// A whole lowered file.
#[derive(Debug, Default)]
pub struct Ast {
    /// Every expression, children before parents.
    pub exprs: Vec<Expr>,
    /// For each expression, the text that a run-time error should underline:
    /// the selector or operator of a send, the name of a member, creation or
    /// assignment, the brackets of an index, the condition of an `if`, the
    /// callee of a call, and otherwise the whole expression.
    pub spans: Vec<Span>,
    /// The arena of bodies, object items and map entries.
    pub sequences: Vec<ExprId>,
    /// The arena of argument lists.
    pub args: Vec<Arg>,
    /// The arena of parameter lists.
    pub params: Vec<Param>,
    /// For each parameter, where its name is.
    pub param_spans: Vec<Span>,
    /// The arena of the name lists of [`Expr::CreateMany`].
    pub name_lists: Vec<Symbol>,
    /// The Integer literals that do not fit 64 bits.
    pub big_integers: Vec<BigInt>,
    /// The text of every symbol, end to end.
    pub symbol_text: String,
    /// Where each symbol lies in [`Ast::symbol_text`].
    pub symbols: Vec<Span>,
    /// The items of the top level.
    pub top_level: Vec<ExprId>,
}

impl Ast {
    /// The expression with this index.
    pub fn expr(&self, id: ExprId) -> Expr {
        self.exprs[id.0 as usize]
    }

    /// The text that an error in this expression underlines.
    pub fn span(&self, id: ExprId) -> Span {
        self.spans[id.0 as usize]
    }

    /// The text of a name or string literal.
    pub fn text(&self, symbol: Symbol) -> &str {
        let span = self.symbols[symbol.0 as usize];
        &self.symbol_text[span.start as usize..span.end as usize]
    }
}
