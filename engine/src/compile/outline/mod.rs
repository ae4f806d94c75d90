//! A file as a reload sees it: declarations by slot path, bare statements, and Closure literals.
//!
//! Each has fingerprints of its core forms, which ignore comments and layout. So comparing two
//! versions needs neither tree, and a declaration can be compared with one that is long gone.

mod declarations;
mod fingerprints;
mod literals;
mod path;

use std::ops::Range;

use hashbrown::HashMap;

pub use self::fingerprints::Fingerprint;
use self::fingerprints::Fingerprints;
pub use self::literals::Literal;
pub use self::path::{Path, Step};
use super::Unit;
use super::scopes::ScopeId;
use crate::syntax::Span;
use crate::syntax::ast::{Arg, Ast, Expr, ExprId, Symbol};

pub struct Outline {
    /// Of the whole file.
    pub fingerprint: Fingerprint,
    /// In source order. A literal is followed by its slots.
    pub declarations: Vec<Declaration>,
    pub statements: Vec<Statement>,
    /// The specifiers that are written as `import("...")`.
    pub imports: Vec<Symbol>,
    by_path: HashMap<Path, usize>,
    /// By scope.
    literals: Vec<Literal>,
    /// Where each item of the top level starts, and its fingerprint without the Closures in it.
    items: Vec<(u32, Fingerprint)>,
}

pub struct Declaration {
    pub path: Path,
    pub kind: Kind,
    /// Of the initializer.
    pub fingerprint: Fingerprint,
    pub initializer: Initializer,
    /// Whether it is written as `this.name: value`.
    pub is_on_this: bool,
    /// Of an object literal.
    pub parent: Option<ExprId>,
    /// Which element of the initializer's Array it is, in `(a, b): v`.
    pub element: Option<usize>,
    /// How many steps of the path lead to the initializer's `this`.
    pub receiver_depth: usize,
    /// One past the last declaration inside its literal.
    pub end: usize,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Closure,
    /// With what cannot change in a live object: its parent, and whether it is frozen or closed.
    Object(Fingerprint),
    /// With everything but the entries whose keys are constant.
    Map(Fingerprint),
    Data,
}

/// An expression of the top level, or of an object literal there.
#[derive(Clone)]
pub struct Initializer {
    pub value: ExprId,
    /// Its parts, as indices into the tree.
    pub exprs: Range<usize>,
    /// The Closure literals in it.
    pub scopes: Range<ScopeId>,
    pub is_in_object: bool,
}

/// An item that declares nothing.
pub struct Statement {
    /// Without the Closures in it, which follow edits by themselves.
    pub fingerprint: Fingerprint,
    /// The path that it declares for a second time.
    pub repeats: Option<Path>,
    /// For `...source`: the object that it is an item of, and the source.
    pub composes: Option<(Path, ExprId)>,
    pub span: Span,
}

impl Outline {
    pub(super) fn of(unit: &Unit) -> Outline {
        let (ast, prints) = (&*unit.ast, Fingerprints::of(unit));
        let (declarations, statements, by_path) = declarations::find(unit, &prints);
        Outline {
            fingerprint: Fingerprint::of(ast.top_level.iter().map(|&item| prints[item].whole).collect::<Vec<_>>()),
            literals: literals::find(unit, &prints, &declarations),
            imports: ast.exprs.iter().filter_map(|&expr| imported(ast, expr)).collect(),
            items: ast.top_level.iter().map(|&item| (prints[item].start, prints[item].shell)).collect(),
            declarations,
            statements,
            by_path,
        }
    }

    pub fn declaration(&self, path: &[Step]) -> Option<&Declaration> {
        self.by_path.get(path).map(|&index| &self.declarations[index])
    }

    pub fn literal(&self, scope: ScopeId) -> &Literal {
        &self.literals[scope.0 as usize]
    }

    /// Every literal that can become a Closure, outer ones first.
    pub fn literals(&self) -> impl Iterator<Item = (ScopeId, &Literal)> {
        (0..).map(ScopeId).zip(&self.literals).filter(|(_, literal)| literal.can_be_closure)
    }

    /// Of the code that a frame at `span` in `scope` has yet to leave: its function, or one item of the top level.
    pub fn running_code(&self, scope: ScopeId, span: Span) -> Option<Fingerprint> {
        if scope != ScopeId::TOP_LEVEL {
            return Some(self.literal(scope).own_code);
        }
        self.items[..self.items.partition_point(|&(start, _)| start <= span.start)].last().map(|&(_, code)| code)
    }

    /// Whether [`Outline::running_code`] could answer this.
    pub fn has_code(&self, code: Fingerprint) -> bool {
        self.literals.iter().any(|literal| literal.own_code == code) || self.items.iter().any(|item| item.1 == code)
    }
}

/// The specifier, if `expr` is `import("...")`.
pub fn imported(ast: &Ast, expr: Expr) -> Option<Symbol> {
    let Expr::Call { callee, args } = expr else { return None };
    let (Expr::Lookup(name), &[Arg::Positional(only)]) = (ast.expr(callee), args.of(&ast.args)) else { return None };
    if let (Expr::Str(specifier), "import") = (ast.expr(only), ast.text(name)) { Some(specifier) } else { None }
}
