//! What must hold of any text at all.

use protos::syntax::ast::{Arg, Ast, Expr, ExprId, Run, Span};
use protos::syntax::{Diagnostic, Source, compile_ast, parse};

/// Answers whether `text` is a valid program.
pub fn exercise(text: &str) -> bool {
    let Err(errors) = compile_checked(text) else { return true };
    let source = Source::new("random", text);
    let (line, column) = source.line_column(errors[0].span.start);
    let rendered = source.render("Syntax error", &errors[0]);
    assert!(rendered.contains(&format!("--> random:{line}:{column}\n")), "{text:?}\n{rendered}");
    assert!(rendered.contains('^'), "{text:?}\n{rendered}");
    false
}

/// Compiles `text`, and checks its trees or its errors.
pub fn compile_checked(text: &str) -> Result<Ast, Vec<Diagnostic>> {
    let parsed = parse(text);
    assert!(parsed.tree().text() == text, "the tree loses text of {text:?}");
    let compiled = compile_ast(text);
    match &compiled {
        Ok(ast) => {
            assert_eq!(parsed.diagnostics(), []);
            assert_is_tree(ast, text);
        }
        Err(errors) => {
            assert_eq!(parsed.diagnostics(), errors);
            assert!(!errors.is_empty() && errors.is_sorted_by_key(|error| error.span.start));
            errors.iter().for_each(|error| _ = excerpt(text, error.span));
        }
    }
    compiled
}

/// Every expression has a span and exactly one parent, which comes after it.
fn assert_is_tree(ast: &Ast, text: &str) {
    let mut parents = vec![0; ast.exprs.len()];
    for id in (0..ast.exprs.len() as u32).map(ExprId) {
        assert!(!excerpt(text, ast.span(id)).is_empty());
        for child in children(ast, id) {
            assert!(child.0 < id.0, "a child follows its parent in {text:?}");
            parents[child.0 as usize] += 1;
        }
    }
    ast.top_level.iter().for_each(|item| parents[item.0 as usize] += 1);
    assert!(parents.iter().all(|&count| count == 1), "a node is shared or lost in {text:?}");
}

fn children(ast: &Ast, id: ExprId) -> Vec<ExprId> {
    let values = |args: Run<Arg>| args.of(&ast.args).iter().map(|arg| arg.value());
    let items = |items: Run<ExprId>| items.of(&ast.sequences).iter().copied();
    match ast.expr(id) {
        Expr::Send { receiver: first, args, .. } | Expr::Call { callee: first, args } => {
            values(args).chain([first]).collect()
        }
        Expr::SuperSend { args, .. } => values(args).collect(),
        Expr::Member { object: only, .. } | Expr::Compose(only) | Expr::Return(only) => vec![only],
        Expr::Create { value, .. } | Expr::CreateMany { value, .. } | Expr::Assign { value, .. } => vec![value],
        Expr::CreateMember { object, value, .. } | Expr::AssignMember { object, value, .. } => vec![object, value],
        Expr::AssignIndex { object, index, value } => vec![object, index, value],
        Expr::Identical { left, right, .. } | Expr::NotEqual { left, right } => vec![left, right],
        Expr::Object { parent, items: body } => items(body).chain(parent).collect(),
        Expr::Map { factory, entries } => items(entries).chain([factory]).collect(),
        Expr::Closure { params, body } => {
            items(body).chain(params.of(&ast.params).iter().filter_map(|param| param.default)).collect()
        }
        _ => Vec::new(),
    }
}

pub fn excerpt(text: &str, span: Span) -> &str {
    &text[span.start as usize..span.end as usize]
}
