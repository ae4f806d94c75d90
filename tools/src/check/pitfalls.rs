//! What runs without complaint, but not as it reads.

use protos::syntax::ast::{Arg, Expr, ExprId};
use protos::syntax::{Diagnostic, SyntaxKind};

use super::{Pass, Rule, Severity, quotable};
use crate::file::File;
use crate::infer::Shape;

impl Pass<'_> {
    pub(super) fn pitfalls(&mut self, id: ExprId, expr: Expr) {
        match expr {
            Expr::Create { value, .. } => self.shadowing(id, value),
            Expr::Str(text) => self.interpolation(id, self.file.ast.text(text)),
            Expr::Call { callee, args } => self.counting_down(id, callee, args.of(&self.file.ast.args)),
            Expr::Identical { left, right, negated } if self.file.is_object(left) || self.file.is_object(right) => {
                let message = format!("this is always `{negated}`, because an object literal makes a new object");
                self.warn(Rule::Identity, id, message, "compare the slots, or keep the object in a name".into());
            }
            _ => {}
        }
        if matches!(expr, Expr::Send { .. } | Expr::Call { .. }) {
            self.dropped_future(id);
        }
    }

    fn warn(&mut self, rule: Rule, id: ExprId, message: String, help: String) {
        let span = self.file.ast.span(id);
        self.report(Severity::Warning, rule, span, |_| Diagnostic::new(span, message).with_help(help));
    }

    /// `x: x + 1`
    fn shadowing(&mut self, id: ExprId, value: ExprId) {
        let file = self.file;
        let Some((holder, name)) = file.holder(id).filter(|&it| !file.is_object(it)).zip(file.name(id)) else { return };
        let is_outer = |operand: ExprId| {
            file.ast.expr(operand) == Expr::Lookup(name)
                && file.target(operand).is_some_and(|it| it.holder != Some(holder))
        };
        let name = file.ast.text(name);
        // A function that goes on to use its own `x` has a reason for it.
        let is_used = || file.binding(Some(holder), name).is_some_and(|binding| binding.is_read);
        if operands(file, value).into_iter().any(is_outer) && (file.is_block(holder) || !is_used()) {
            let name = quotable(name, "x");
            let message = format!("this makes a new `{name}` in its block, and leaves the outer one as it was");
            self.warn(Rule::Shadowing, id, message, format!("to change the outer one, write `{name} = ...`"));
        }
    }

    /// `"${hp}"`
    fn interpolation(&mut self, id: ExprId, text: &str) {
        let holes = text.split("${").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0.trim()));
        let is_expression = |hole: &&str| {
            let name = hole.split(|it: char| !it.is_alphanumeric() && it != '_').next().unwrap_or_default();
            // `${HOME}` is for a shell, unless the script has such a name.
            let is_shouted = || !name.contains(char::is_lowercase) && self.file.binding(None, name).is_none();
            name.starts_with(|it: char| !it.is_numeric()) && !is_shouted()
        };
        if let Some(hole) = holes.into_iter().find(is_expression) {
            let hole = quotable(hole, "x");
            let help = format!("with `Text: import(\"std:text/string\")`, write `Text.format(\"{{}}\", {hole})`");
            self.warn(
                Rule::Interpolation,
                id,
                format!("a String has no interpolation, so `${{{hole}}}` stays as it is"),
                help,
            );
        }
    }

    /// `for(i, 1, n)`
    fn counting_down(&mut self, id: ExprId, callee: ExprId, args: &[Arg]) {
        let (file, ast) = (self.file, &self.file.ast);
        let (Expr::Lookup(range), &[from, to]) = (ast.expr(callee), args) else { return };
        let is_loop = ast.text(range) == "Range" && file.written_name(callee).is_none();
        // With a step, the wrong direction is an Error.
        let has_no_step =
            file.parent(id).and_then(|(send, _)| file.name(send)).is_some_and(|it| ast.text(it) == "each");
        if is_loop && has_no_step && ast.expr(from.value()) == Expr::Int(1) && may_be_zero(file, to.value()) {
            let message = "this loop stops before its bound, and counts down if that is 0".into();
            let help = "to visit 1 to `n`, write `for(i, 1, n + 1)`; for `n` passes, write `for(i, 0, n)`".into();
            self.warn(Rule::CountsDown, id, message, help);
        }
    }

    /// `Time.after(1)`
    fn dropped_future(&mut self, id: ExprId) {
        let file = self.file;
        let is_timer = |it: Shape| matches!(it, Shape::Value(it) if it.member.name == "Future" && it.module.specifier == "std:time");
        let is_direct = || match file.ast.expr(id) {
            Expr::Send { receiver, .. } => matches!(self.inference.shape(file, receiver), Some(Shape::Module(_))),
            _ => true,
        };
        if is_dropped(file, id) && is_direct() && self.inference.shape(file, id).is_some_and(is_timer) {
            let message = "nothing waits for this Future, so the script goes straight on".into();
            self.warn(Rule::DroppedFuture, id, message, "to wait, add `.value()`".into());
        }
    }

    /// If `exit` is a return with more items after it, answers the last of those.
    pub(super) fn unreachable(&mut self, exit: ExprId) -> Option<ExprId> {
        let file = self.file;
        let (Expr::Return(_), (_, Expr::Closure { body, .. })) = (file.ast.expr(exit), file.parent(exit)?) else {
            return None;
        };
        let [first, .., last] = *body.of(&file.ast.sequences) else { return None };
        if !(first.0..last.0).contains(&exit.0) {
            return None;
        }
        let after = file.leaves[file.leaves_before(file.ast.span(exit).end)..].iter();
        let span = after.copied().find(|leaf| !leaf.kind.is_trivia() && leaf.kind != SyntaxKind::Semicolon)?.span;
        let message = "this is unreachable, because the code before it always returns";
        self.report(Severity::Warning, Rule::Unreachable, span, |_| {
            Diagnostic::new(span, message).with_help("remove it, or put the return in an `if`")
        });
        Some(last)
    }
}

/// What an expression of operators combines. Anything else has none.
fn operands(file: &File, value: ExprId) -> Vec<ExprId> {
    let (mut pending, mut found) = (vec![value], Vec::new());
    while let Some(id) = pending.pop() {
        match file.ast.expr(id) {
            Expr::Send { receiver, args, .. } if is_operator(file, id) => {
                pending.extend(args.of(&file.ast.args).iter().map(|arg| arg.value()).chain([receiver]));
            }
            _ => found.extend((id != value).then_some(id)),
        }
    }
    found
}

fn is_operator(file: &File, send: ExprId) -> bool {
    let written = file.text(file.ast.span(send));
    written.len() <= 2 && written.bytes().all(|byte| b"!%&*+-/<>|~".contains(&byte))
}

/// A literal or arithmetic shows that its author has thought about the bound.
fn may_be_zero(file: &File, bound: ExprId) -> bool {
    match file.ast.expr(bound) {
        Expr::Int(_) | Expr::BigInt(_) => false,
        Expr::Send { .. } => !is_operator(file, bound),
        _ => true,
    }
}

/// Whether nothing can take the expression's value.
fn is_dropped(file: &File, mut id: ExprId) -> bool {
    loop {
        let Some((literal, expr)) = file.parent(id) else { return true };
        let Expr::Closure { body, .. } = expr else { return false };
        if body.of(&file.ast.sequences).last() != Some(&id) {
            return body.of(&file.ast.sequences).first().is_some_and(|first| first.0 <= id.0);
        }
        let Some((form, Expr::Send { selector, .. })) = file.parent(literal).filter(|_| file.is_block(literal)) else {
            return false;
        };
        if matches!(file.ast.text(selector), "each" | "eachStep" | "whileTrue" | "untilTrue") {
            return true;
        }
        id = form;
    }
}
