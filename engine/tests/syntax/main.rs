//! The syntax layer, through its public API.
//!
//! Cases are data: a source and its [`outcome`], which is either the lowered
//! program as s-expressions or its errors.

mod errors;
mod hints;
mod invariants;
mod limits;
mod lowering;
mod random;
mod source;
mod tree;

use invariants::{compile_checked, excerpt};
use protos::syntax::Diagnostic;
use protos::syntax::ast::{Arg, Ast, Expr, ExprId, Param, Run};

/// Compares each source's outcome with the expected one, and reports every mismatch.
#[track_caller]
fn check(cases: &[(&str, &str)]) {
    check_with(cases, |text| outcome(text, |error| format!("<{}> {}", excerpt(text, error.span), error.message)));
}

#[track_caller]
fn check_with(cases: &[(&str, &str)], actual: impl Fn(&str) -> String) {
    let mismatch = |&(text, expected): &(&str, &str)| {
        let actual = actual(text);
        (actual != expected).then(|| format!("\n{text:?}\n  expected: {expected}\n    actual: {actual}"))
    };
    let mismatches: String = cases.iter().filter_map(mismatch).collect();
    assert!(mismatches.is_empty(), "{mismatches}");
}

fn outcome(text: &str, describe: impl Fn(&Diagnostic) -> String) -> String {
    let items: Vec<_> = match compile_checked(text) {
        Ok(ast) => ast.top_level.iter().map(|&item| show(&ast, item)).collect(),
        Err(errors) => errors.iter().map(describe).collect(),
    };
    items.join(" | ")
}

/// A send is `(selector receiver args)`, a closure `{params | body}`, and any other form `(Form parts)`.
fn show(ast: &Ast, id: ExprId) -> String {
    let one = |id| show(ast, id);
    let name = |symbol| ast.text(symbol);
    let many =
        |items: Run<ExprId>| items.of(&ast.sequences).iter().map(|&id| format!(" {}", one(id))).collect::<String>();
    let arg = |&arg: &Arg| match arg {
        Arg::Positional(value) => format!(" {}", one(value)),
        Arg::Spread(value) => format!(" ...{}", one(value)),
        Arg::Named(label, value) => format!(" {}:{}", name(label), one(value)),
    };
    let list = |args: Run<Arg>| args.of(&ast.args).iter().map(arg).collect::<String>();
    let param = |param: &Param| {
        let default = param.default.map_or(String::new(), |value| format!(":{}", one(value)));
        format!("{}{}{default} ", if param.is_rest { "..." } else { "" }, name(param.name))
    };
    match ast.expr(id) {
        Expr::Null => "#null".into(),
        Expr::This => "#this".into(),
        Expr::Context => "#context".into(),
        Expr::Bool(value) => format!("#{value}"),
        Expr::Int(value) => value.to_string(),
        Expr::BigInt(index) => format!("{}n", ast.big_integers[index as usize]),
        Expr::Float(value) => format!("{value:?}"),
        Expr::Str(value) => format!("{:?}", name(value)),
        Expr::Lookup(symbol) => name(symbol).into(),
        Expr::Member { object, name: slot } => format!("(Member {} {})", one(object), name(slot)),
        Expr::Send { receiver, selector, args } => format!("({} {}{})", name(selector), one(receiver), list(args)),
        Expr::SuperSend { selector, args } => format!("(Super {}{})", name(selector), list(args)),
        Expr::Call { callee, args } => format!("(Call {}{})", one(callee), list(args)),
        Expr::Create { name: slot, value } => format!("(Create {} {})", name(slot), one(value)),
        Expr::Assign { name: slot, value } => format!("(Assign {} {})", name(slot), one(value)),
        Expr::CreateMember { object, name: slot, value } => {
            format!("(CreateMember {} {} {})", one(object), name(slot), one(value))
        }
        Expr::AssignMember { object, name: slot, value } => {
            format!("(AssignMember {} {} {})", one(object), name(slot), one(value))
        }
        Expr::AssignIndex { object, index, value } => {
            format!("(AssignIndex {} {} {})", one(object), one(index), one(value))
        }
        Expr::CreateMany { names, value } => {
            let names: Vec<_> = names.of(&ast.name_lists).iter().map(|&slot| name(slot)).collect();
            format!("(CreateMany {} {})", names.join(" "), one(value))
        }
        Expr::Identical { left, right, negated } => {
            format!("({}Identical {} {})", if negated { "Not" } else { "" }, one(left), one(right))
        }
        Expr::NotEqual { left, right } => format!("(NotEqual {} {})", one(left), one(right)),
        Expr::Object { parent: None, items } => format!("(Object{})", many(items)),
        Expr::Object { parent: Some(parent), items } => format!("(Child {}{})", one(parent), many(items)),
        Expr::Compose(source) => format!("(Compose {})", one(source)),
        Expr::Map { factory, entries } => format!("(Entries {}{})", one(factory), many(entries)),
        Expr::Closure { params, body } => match params.of(&ast.params) {
            [] => format!("{{{}}}", many(body).trim_start()),
            params => format!("{{{}|{}}}", params.iter().map(param).collect::<String>(), many(body)),
        },
        Expr::Return(value) => format!("(Return {})", one(value)),
    }
}
