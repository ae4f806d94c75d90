//! A `return` with nowhere to go.

use crate::compile::scopes::ScopeId;
use crate::diagnostics::site::Site;
use crate::diagnostics::text;
use crate::syntax::ast::{Ast, Expr, ExprId};

pub fn no_home(site: Site<'_>) -> Option<String> {
    // Only a method, or a Closure of the top level, owns a home. Whatever is written inside it shares that.
    let outside = site.scopes().skip(1).filter(|&scope| scope < site.function && site.is_inside(scope));
    let owns_home = |&scope: &ScopeId| {
        let scope = site.unit.scopes.scope(scope);
        scope.is_outermost || scope.literal.is_some_and(|literal| is_method(site.ast(), literal))
    };
    let Some(home) = outside.collect::<Vec<_>>().into_iter().rfind(owns_home) else {
        return Some("the top level cannot return: put the rest in `if(...) { ... }`, or in a function".into());
    };
    let home = site.unit.scopes.scope(home);
    let name =
        home.name.map_or("the block or Closure".into(), |name| format!("`{}`", text::name(site.ast().text(name))));
    let value = site.exprs().find_map(|expr| if let Expr::Return(value) = expr { site.quote(value) } else { None });
    Some(format!(
        "this leaves {name} of line {}, which has finished; to answer from the inner Closure, end that with {}",
        site.line(home.literal?),
        value.map_or("the value alone".into(), |value| format!("just `{value}`")),
    ))
}

/// Whether the literal is written straight into a slot of an object.
fn is_method(ast: &Ast, literal: ExprId) -> bool {
    let holds_it = |&item: &ExprId| matches!(ast.expr(item), Expr::Create { value, .. } if value == literal);
    ast.exprs[literal.0 as usize..].iter().any(|expr| match *expr {
        Expr::Object { items, .. } => items.of(&ast.sequences).iter().any(holds_it),
        Expr::CreateMember { value, .. } | Expr::AssignMember { value, .. } => value == literal,
        _ => false,
    })
}
