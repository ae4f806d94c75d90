//! Hashes of every expression, in one pass from children to parents.

use std::hash::{BuildHasher, Hash, Hasher};
use std::mem::discriminant;
use std::ops::{Index, Range};

use foldhash::quality::FixedState;

use crate::compile::Unit;
use crate::compile::resolve::for_each_operand;
use crate::compile::scopes::Role;
use crate::syntax::ast::{Arg, Ast, Expr, ExprId, Symbol};

/// Equal for equal core forms, in any file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Fingerprint(u64);

impl Fingerprint {
    pub fn of(value: impl Hash) -> Fingerprint {
        Fingerprint(FixedState::default().hash_one(value))
    }
}

/// What is known of one expression and its parts.
#[derive(Clone, Copy)]
pub(super) struct Prints {
    pub whole: Fingerprint,
    /// Without the Closures in it, but with the blocks that are inlined.
    pub own_code: Fingerprint,
    /// What it adds to the `own_code` of its parent.
    pub shell: Fingerprint,
    /// Only the names, selectors and Strings that say what is called: `World.on("hit", ...)`.
    pub gist: Fingerprint,
    /// The lowest index of any part. The parts of a statement or a declaration's value are all from there on.
    first: u32,
    /// Where its text starts, or near enough to tell it from the item before.
    pub start: u32,
}

pub(super) struct Fingerprints {
    /// By expression.
    prints: Vec<Prints>,
    /// By symbol.
    symbols: Vec<Fingerprint>,
}

impl Index<ExprId> for Fingerprints {
    type Output = Prints;

    fn index(&self, id: ExprId) -> &Prints {
        &self.prints[id.0 as usize]
    }
}

impl Fingerprints {
    pub fn of(unit: &Unit) -> Fingerprints {
        let ast = &*unit.ast;
        let symbols = (0..ast.symbols.len() as u32).map(|symbol| Fingerprint::of(ast.text(Symbol(symbol)))).collect();
        let mut found = Fingerprints { prints: Vec::with_capacity(ast.exprs.len()), symbols };
        for (id, &expr) in (0..).map(ExprId).zip(&ast.exprs) {
            let node = found.node(ast, expr);
            let (mut whole, mut own_code, mut first, mut start) = (node, node, id.0, ast.span(id).start);
            for_each_child(ast, expr, |child| {
                let child = &found[child];
                (whole, own_code) = (Fingerprint::of((whole, child.whole)), Fingerprint::of((own_code, child.shell)));
                (first, start) = (first.min(child.first), start.min(child.start));
            });
            let is_closure = matches!(expr, Expr::Closure { .. })
                && unit.scopes.scope(unit.scopes.scope_of(id)).role == Role::Closure;
            let shell = if is_closure { Fingerprint::default() } else { own_code };
            let gist = found.gist(ast, expr, node);
            found.prints.push(Prints { whole, own_code, shell, gist, first, start });
        }
        found
    }

    pub fn symbol(&self, symbol: Symbol) -> Fingerprint {
        self.symbols[symbol.0 as usize]
    }

    /// An expression and its parts, as indices into the tree.
    pub fn extent(&self, id: ExprId) -> Range<usize> {
        self[id].first as usize..id.0 as usize + 1
    }

    /// Of everything in `expr` but its children.
    fn node(&self, ast: &Ast, expr: Expr) -> Fingerprint {
        let mut hasher = FixedState::default().build_hasher();
        let state = &mut hasher;
        discriminant(&expr).hash(state);
        match expr {
            Expr::Bool(flag) | Expr::Identical { negated: flag, .. } => flag.hash(state),
            Expr::Int(value) => value.hash(state),
            Expr::BigInt(index) => ast.big_integers[index as usize].hash(state),
            Expr::Float(value) => value.to_bits().hash(state),
            Expr::Str(name)
            | Expr::Lookup(name)
            | Expr::Member { name, .. }
            | Expr::Send { selector: name, .. }
            | Expr::SuperSend { selector: name, .. }
            | Expr::Create { name, .. }
            | Expr::CreateMember { name, .. }
            | Expr::Assign { name, .. }
            | Expr::AssignMember { name, .. } => self.symbol(name).hash(state),
            Expr::CreateMany { names, .. } => {
                names.of(&ast.name_lists).iter().for_each(|&name| self.symbol(name).hash(state));
            }
            Expr::Object { parent, .. } => parent.is_some().hash(state),
            Expr::Closure { params, .. } => {
                for param in params.of(&ast.params) {
                    (self.symbol(param.name), param.default.is_some(), param.is_rest).hash(state);
                }
            }
            _ => {}
        }
        for &argument in arguments(ast, expr) {
            discriminant(&argument).hash(state);
            if let Arg::Named(label, _) = argument {
                self.symbol(label).hash(state);
            }
        }
        Fingerprint(hasher.finish())
    }

    fn gist(&self, ast: &Ast, expr: Expr, node: Fingerprint) -> Fingerprint {
        let start = match expr {
            Expr::Lookup(_) | Expr::This => return node,
            Expr::Member { object, name } | Expr::Send { receiver: object, selector: name, .. } => {
                Fingerprint::of((self[object].gist, self.symbol(name)))
            }
            Expr::Call { callee, .. } => self[callee].gist,
            Expr::SuperSend { selector, .. } => self.symbol(selector),
            _ => return Fingerprint::default(),
        };
        arguments(ast, expr).iter().fold(start, |gist, argument| match ast.expr(argument.value()) {
            Expr::Str(text) => Fingerprint::of((gist, self.symbol(text))),
            _ => gist,
        })
    }
}

pub(super) fn arguments(ast: &Ast, expr: Expr) -> &[Arg] {
    match expr {
        Expr::Send { args, .. } | Expr::SuperSend { args, .. } | Expr::Call { args, .. } => args.of(&ast.args),
        _ => &[],
    }
}

pub(super) fn for_each_child(ast: &Ast, expr: Expr, mut visit: impl FnMut(ExprId)) {
    for_each_operand(ast, expr, &mut visit);
    match expr {
        Expr::Object { items, .. } => items.of(&ast.sequences).iter().copied().for_each(visit),
        Expr::Closure { params, body } => {
            let defaults = params.of(&ast.params).iter().filter_map(|param| param.default);
            defaults.chain(body.of(&ast.sequences).iter().copied()).for_each(visit);
        }
        _ => {}
    }
}
