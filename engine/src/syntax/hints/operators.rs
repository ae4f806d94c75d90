//! Runs of operator characters that are no operator: `+=`, `++`, `~=`, `x=-1`.

use logos::Logos;

use super::Site;
use crate::syntax::Diagnostic;
use crate::syntax::SyntaxKind::{self, *};

impl Site<'_> {
    pub(super) fn unknown_operator(self) -> Diagnostic {
        let message = format!("`{}` is not an operator", self.word());
        Diagnostic { help: self.operator_help(), ..self.error(message) }
    }

    fn operator_help(self) -> Option<String> {
        let (run, next) = (self.word(), self.ahead(1));
        let is_infix = self.follows_operand() && !self.token().starts_line;
        let left = if is_infix { self.operand_before("x") } else { "" };
        let right = next.up_to(next.find(|site| site.kind() == OpenBrace), "...");
        let touches_next = next.token().span.start == self.token().span.end;
        let ends_item = next.token().starts_line || next.find(|_| false).index == next.index;
        let is_postfix = is_infix && ends_item;
        let rewrite = match run {
            "--" if !touches_next && !is_postfix => return Some("a comment starts with `//`".into()),
            "++" | "--" if !is_infix || is_postfix => {
                let target = if is_infix { left } else { right };
                format!("{target} = {target} {} 1", &run[..1])
            }
            "~=" | "<>" => format!("{left} != {right}"),
            "=<" => format!("{left} <= {right}"),
            "->" => format!("{left} => ..."),
            "**" => return Some(format!("use `pow({left}, {right})` from `math:scalar`")),
            "?" => return Some("there is no `?:`; write `if(c) { a } else { b }`".into()),
            _ => match run.strip_suffix('=').filter(|operator| is_compoundable(operator)) {
                Some(operator) if next.find(|site| site.kind().precedence().is_some()).ends_operand(next) => {
                    format!("{left} = {left} {operator} {}", next.rest("..."))
                }
                Some(operator) => format!("{left} = {left} {operator} ({})", next.rest("...")),
                None if run.contains("//") || run.contains("/*") => {
                    return Some("put a space between the operator and the comment".into());
                }
                None => {
                    let operand = if next.kind() == OpenBrace { next.rest("{ ... }") } else { right };
                    let spaced = format!("{left} {}{operand}", unglued(run)?);
                    return Some(format!("separate the operators: `{}`", spaced.trim_start()));
                }
            },
        };
        Some(format!("write `{}`", rewrite.trim_start()))
    }

    /// Whether the search that began at `first` and stopped here met no binary operator.
    fn ends_operand(self, first: Self) -> bool {
        self.kind().precedence().is_none() || (self.token().starts_line && self.index > first.index)
    }
}

/// The kind of `text`, if it is exactly one token.
fn kind_of(text: &str) -> Option<SyntaxKind> {
    let mut lexer = SyntaxKind::lexer(text);
    lexer.next()?.ok().filter(|_| lexer.remainder().is_empty())
}

/// Whether other languages let `=` follow this operator.
fn is_compoundable(operator: &str) -> bool {
    matches!(operator, "+" | "-" | "*" | "/" | "%" | "&" | "|" | "<<" | ">>" | "&&" | "||")
}

/// Spaces out a run that is one operator and then prefixes, such as `=-`.
fn unglued(run: &str) -> Option<String> {
    let is_operator = |text| kind_of(text).is_some_and(|kind| (Arrow..UnknownOperator).contains(&kind));
    let (first, prefixes) = (1..run.len()).rev().map(|at| run.split_at(at)).find(|&(first, _)| is_operator(first))?;
    let mut spaced = first.to_owned();
    for prefix in prefixes.chars() {
        if !matches!(prefix, '-' | '!' | '~' | '%' | '^') {
            return None;
        }
        spaced.extend([' ', prefix]);
    }
    Some(spaced)
}
