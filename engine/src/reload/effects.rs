//! What an initializer can do beyond answering a value, as far as its text tells.

use crate::compile::Unit;
use crate::compile::outline::Initializer;
use crate::compile::scopes::{Candidate, Role};
use crate::syntax::ast::{Expr, ExprId};

/// The parts of an initializer that run with it, last first: not those inside its Closures.
pub(super) fn eager_parts(unit: &Unit, initializer: &Initializer) -> impl Iterator<Item = (ExprId, Expr)> {
    let mut left = initializer.exprs.clone();
    std::iter::from_fn(move || {
        let id = ExprId(left.next_back()? as u32);
        let expr = unit.ast.expr(id);
        if let Expr::Closure { .. } = expr {
            let scope = unit.scopes.scope_of(id);
            let is_called_here =
                matches!(unit.ast.exprs.get(id.0 as usize + 1), Some(&Expr::Call { callee, .. }) if callee == id);
            if unit.scopes.scope(scope).role == Role::Closure && !is_called_here {
                left.end = unit.outline().literal(scope).exprs.start;
            }
        }
        Some((id, expr))
    })
}

/// Its calls and assignments, in words, if it has any. Operators and control forms count as having no effect.
pub(super) fn describe(unit: &Unit, initializer: &Initializer) -> Option<String> {
    let ast = &*unit.ast;
    let is_local = |id| matches!(unit.scopes.candidates_of(id), [Candidate::Definite(_)]);
    let effect = |(id, expr)| match expr {
        Expr::Call { callee, .. } => match ast.expr(callee) {
            Expr::Lookup(name) if matches!(ast.text(name), "Array" | "Range" | "fail") => None,
            Expr::Lookup(name) => Some(format!("called `{}`", ast.text(name))),
            _ => Some("called a Closure".into()),
        },
        Expr::Send { selector, .. } if !unit.is_built_in_form(selector) => {
            Some(format!("sent `{}`", ast.text(selector)))
        }
        Expr::Assign { .. } if is_local(id) => None,
        Expr::Assign { name, .. } | Expr::AssignMember { name, .. } | Expr::CreateMember { name, .. } => {
            Some(format!("written `{}`", ast.text(name)))
        }
        Expr::AssignIndex { .. } => Some("written an element".into()),
        _ => None,
    };
    let mut effects: Vec<String> = eager_parts(unit, initializer).filter_map(effect).collect();
    effects.reverse();
    effects.dedup();
    (!effects.is_empty()).then(|| format!("its initializer may have {}", effects.join(", ")))
}
