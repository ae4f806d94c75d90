//! Declarations of what scripts write.

use protos::syntax::ast::{Expr, ExprId, Param};

use super::model::{Member, Parameter};
use crate::file::{Binding, File};

/// Its doc is the comment above it.
pub fn declare(file: &File, binding: &Binding) -> Member {
    let (name, doc) = (file.ast.text(binding.name).into(), file.comment_above(binding.span));
    let parameters = binding.value.and_then(|value| parameters(file, value));
    Member { name, doc, is_lenient: parameters.is_some(), parameters, ..Member::default() }
}

/// Those of a Closure literal.
pub fn parameters(file: &File, literal: ExprId) -> Option<Vec<Parameter>> {
    let Expr::Closure { params, .. } = file.ast.expr(literal) else { return None };
    let parameter = |&Param { name, default, is_rest, .. }: &Param| Parameter {
        name: file.ast.text(name).into(),
        type_name: String::new(),
        is_optional: default.is_some(),
        is_rest,
        is_named: !is_rest,
    };
    Some(params.of(&file.ast.params).iter().map(parameter).collect())
}
