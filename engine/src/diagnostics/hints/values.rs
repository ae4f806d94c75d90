//! Values of the wrong family for what they were used as.

use super::IMPORT_TEXT;
use crate::diagnostics::site::Site;
use crate::diagnostics::text;
use crate::heap::{Tag, Value};
use crate::syntax::ast::{Arg, Expr, ExprId};
use crate::vm::Purpose;

pub fn wrong_value(purpose: Purpose, found: Value, site: Site<'_>) -> Option<String> {
    let subject = subject(purpose, site);
    let quoted = |stand_in: &str| subject.and_then(|subject| site.quote(subject)).unwrap_or(stand_in.into());
    let operand = |stand_in: &str| subject.and_then(|subject| site.quote_operand(subject)).unwrap_or(stand_in.into());
    uncalled(found, subject, site).or_else(|| match (purpose, found.tag()) {
        (Purpose::Condition | Purpose::BlockAnswer, _) => {
            let nothing = if found.is_number() { "0" } else { "null" };
            Some(format!("there is no truthiness: compare explicitly, as in `{} != {nothing}`", operand("x")))
        }
        (Purpose::Index, Tag::Fraction) => {
            let division = subject.and_then(|subject| whole_division(subject, site));
            Some(format!("`/` is exact: to drop the remainder, write `{}`", division.as_deref().unwrap_or("a.div(b)")))
        }
        (Purpose::Index, Tag::Float) => {
            Some(format!("with `Math: import(\"math:scalar\")`, write `Math.floor({})`", quoted("x")))
        }
        (Purpose::Text, _) => Some(format!("{IMPORT_TEXT}, write `Text.of({})`", quoted("x"))),
        (Purpose::Other, Tag::Str) => {
            let number = site.quote(site.access("+")?.0).unwrap_or("x".into());
            Some(format!("to join text, {IMPORT_TEXT}, write `Text.of({number})`"))
        }
        (Purpose::Spread, Tag::List) => Some(format!("copy it to an Array first: `...{}.toArray()`", operand("list"))),
        _ => None,
    })
}

/// The expression whose value was refused, if the failure is at a form that says which that is.
fn subject(purpose: Purpose, site: Site<'_>) -> Option<ExprId> {
    let ast = site.ast();
    let answer = |block: ExprId| match ast.expr(block) {
        Expr::Closure { body, .. } => body.of(&ast.sequences).last().copied(),
        _ => None,
    };
    if purpose == Purpose::Spread {
        let spread = |arg: &Arg| if let Arg::Spread(value) = *arg { Some(value) } else { None };
        return ast.args.iter().filter_map(spread).find(|&value| ast.span(value) == site.span);
    }
    let subjects = site.exprs().filter_map(|expr| match expr {
        Expr::AssignIndex { index, .. } if purpose == Purpose::Index => Some(index),
        Expr::Send { receiver, selector, args } => match (purpose, ast.text(selector), args.of(&ast.args)) {
            (Purpose::Condition, "ifTrue" | "ifFalse" | "ifTrueIfFalse" | "and" | "or" | "not", _) => Some(receiver),
            (Purpose::BlockAnswer, "whileTrue" | "whileFalse", _) => answer(receiver),
            (Purpose::BlockAnswer, "untilTrue" | "untilFalse" | "and" | "or", [block]) => answer(block.value()),
            (Purpose::Index, "at" | "atPut" | "removeAt", [index, ..]) => Some(index.value()),
            (Purpose::Text, "+", [part]) => Some(part.value()),
            _ => None,
        },
        _ => None,
    });
    subjects.last()
}

/// `n / 2` as `n.div(2)`.
fn whole_division(index: ExprId, site: Site<'_>) -> Option<String> {
    let Expr::Send { receiver, selector, args } = site.ast().expr(index) else { return None };
    let division = format!("{}.div({})", site.quote_operand(receiver)?, site.quote_arguments(args)?);
    (site.ast().text(selector) == "/").then_some(division)
}

/// A function was used where its result was meant, as in `i < xs.size`.
pub fn uncalled(found: Value, subject: Option<ExprId>, site: Site<'_>) -> Option<String> {
    let ast = site.ast();
    let Some(bound) = found.as_bound() else {
        let name = subject.filter(|&subject| found.is_closure() && matches!(ast.expr(subject), Expr::Lookup(_)))?;
        return Some(format!("for its result, call it: `{}()`", site.quote(name)?));
    };
    let (method, _) = bound.home.entries().into_iter().find(|(_, value)| value.as_closure() == Some(bound.closure))?;
    // The read may be some lines before its use.
    let reads = (0..ast.exprs.len() as u32).map(ExprId).filter(|&read| match ast.expr(read) {
        Expr::Member { name, .. } => ast.text(name) == method.as_str(),
        _ => false,
    });
    let read = reads.min_by_key(|&read| ast.span(read).start.abs_diff(site.span.start));
    let method = text::name(method.as_str());
    let read = read.and_then(|read| site.quote(read)).unwrap_or(method.clone());
    Some(format!("the method `{method}` was read but not called: write `{read}()`"))
}
