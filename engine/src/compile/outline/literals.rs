//! What tells one Closure literal from its neighbours, in this version of a file and the next.

use std::ops::Range;

use super::fingerprints::{Fingerprints, for_each_child};
use super::{Declaration, Fingerprint, Kind};
use crate::compile::Unit;
use crate::compile::scopes::{Role, ScopeId};
use crate::syntax::ast::{Expr, ExprId};

#[derive(Clone, Default)]
pub struct Literal {
    /// The function that it is written in. A block does not count, so wrapping it in an `if` changes nothing.
    pub outer: Option<ScopeId>,
    pub text: Fingerprint,
    /// Its text without the Closures in it.
    pub own_code: Fingerprint,
    /// The slot that it is written into, or the call that it is given to and as which argument.
    pub place: Fingerprint,
    /// As `place`, without the arguments that are not Strings.
    pub purpose: Fingerprint,
    /// The declaration that it is written in.
    pub declaration: Option<usize>,
    /// It is a declaration's whole value, so only its path identifies it.
    pub is_declared: bool,
    /// It is written into a slot of an object.
    pub is_method: bool,
    pub can_be_closure: bool,
    /// Its parts, as indices into the tree.
    pub exprs: Range<usize>,
}

/// By scope.
pub(super) fn find(unit: &Unit, prints: &Fingerprints, declarations: &[Declaration]) -> Vec<Literal> {
    let (ast, scopes) = (&*unit.ast, &unit.scopes);
    let mut literals = vec![Literal::default(); scopes.scopes.len()];
    let index_of = |id: ExprId| matches!(ast.expr(id), Expr::Closure { .. }).then(|| scopes.scope_of(id).0 as usize);

    for (parent, &expr) in (0..).map(ExprId).zip(&ast.exprs) {
        let (mut position, mut closures, mut previous) = (0, 0, parent);
        for_each_child(ast, expr, |child| {
            if let Some(index) = index_of(child) {
                let named = |print| (print, print);
                let (place, purpose) = match expr {
                    Expr::Create { name, .. }
                    | Expr::Assign { name, .. }
                    | Expr::CreateMember { name, .. }
                    | Expr::AssignMember { name, .. } => named(prints.symbol(name)),
                    Expr::Map { .. } | Expr::AssignIndex { .. } => named(prints[previous].whole),
                    Expr::Send { .. } | Expr::SuperSend { .. } | Expr::Call { .. } => (
                        Fingerprint::of((prints[parent].shell, position)),
                        Fingerprint::of((prints[parent].gist, closures)),
                    ),
                    _ => named(Fingerprint::default()),
                };
                let is_method = matches!(expr, Expr::CreateMember { .. } | Expr::AssignMember { .. });
                let (text, own_code, exprs) = (prints[child].whole, prints[child].own_code, prints.extent(child));
                literals[index] = Literal { text, own_code, place, purpose, is_method, exprs, ..Literal::default() };
                closures += 1;
            } else if let (Expr::Object { .. }, Expr::Create { value, .. }) = (expr, ast.expr(child)) {
                index_of(value).inspect(|&index| literals[index].is_method = true);
            }
            (position, previous) = (position + 1, child);
        });
    }

    // Inner declarations come later, and take their own literals back.
    for (index, declaration) in declarations.iter().enumerate() {
        let inside = &declaration.initializer.scopes;
        literals[inside.start.0 as usize..inside.end.0 as usize].iter_mut().for_each(|it| it.declaration = Some(index));
    }

    let mut functions: Vec<ScopeId> = Vec::new();
    for ((id, scope), literal) in (0..).map(ScopeId).zip(&scopes.scopes).zip(&mut literals).skip(1) {
        while functions.pop_if(|outer| scopes.scope(*outer).end <= id).is_some() {}
        (literal.outer, literal.can_be_closure) = (functions.last().copied(), scope.role != Role::Block);
        functions.extend((scope.role == Role::Closure).then_some(id));
        if let Some(declaration) = literal.declaration.filter(|_| literal.outer.is_none()).map(|it| &declarations[it]) {
            literal.is_declared = declaration.kind == Kind::Closure;
            let path = Fingerprint::of(&declaration.path);
            let within = |print| if literal.is_declared { path } else { Fingerprint::of((path, print)) };
            (literal.place, literal.purpose) = (within(literal.place), within(literal.purpose));
        }
    }
    literals
}
