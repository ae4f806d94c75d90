//! A file's outline: its top-level names, the slots of its objects, and the functions inside functions.

use lsp_types::{DocumentSymbol, SymbolKind};
use protos::syntax::ast::{Expr, ExprId};
use protos::syntax::{Span, SyntaxKind};

use super::positions::Cursor;
use crate::api::script;
use crate::file::{Binding, File, Holder, Origin};

/// Clients read JSON by recursion, so each has a limit of its own.
const MOST_DEPTH: usize = 16;

pub fn outline(file: &File) -> Vec<DocumentSymbol> {
    symbols(file, &mut Cursor::new(&file.source), None, 0)
}

fn symbols(file: &File, cursor: &mut Cursor, holder: Holder, depth: usize) -> Vec<DocumentSymbol> {
    let is_in_object = holder.is_some_and(|holder| file.is_object(holder));
    let whole = holder.map(|holder| file.ast.span(holder));
    let is_listed = |binding: &&Binding| {
        let is_inside = whole.is_none_or(|whole| (whole.start..whole.end).contains(&binding.span.start));
        let is_local = holder.is_some() && !is_in_object;
        is_inside && binding.origin != Origin::Parameter && (!is_local || literal(file, binding).is_some())
    };
    let mut listed: Vec<&Binding> = file.bindings_of(holder).filter(is_listed).collect();
    listed.sort_by_key(|binding| binding.span.start);
    let symbol = |binding: &Binding| {
        let literal = literal(file, binding);
        let is_function = literal.is_some_and(|literal| !file.is_object(literal));
        let kind = match literal {
            Some(_) if !is_function => SymbolKind::OBJECT,
            Some(_) if is_in_object => SymbolKind::METHOD,
            Some(_) => SymbolKind::FUNCTION,
            None if binding.value.is_some_and(|value| file.import(value).is_some()) => SymbolKind::MODULE,
            None if is_in_object => SymbolKind::FIELD,
            None => SymbolKind::VARIABLE,
        };
        let selection_range = cursor.range(binding.span);
        let children = literal.filter(|_| depth < MOST_DEPTH).map(|it| symbols(file, cursor, Some(it), depth + 1));
        let end = literal.map_or_else(|| end_of_item(file, binding.span), |literal| file.ast.span(literal).end);
        #[expect(deprecated, reason = "the struct has no default")]
        DocumentSymbol {
            name: file.ast.text(binding.name).into(),
            detail: is_function.then(|| script::declare(file, binding).signature("").0),
            kind,
            range: lsp_types::Range { end: cursor.position(end.max(binding.span.end)), ..selection_range },
            selection_range,
            children: children.filter(|children| !children.is_empty()),
            tags: None,
            deprecated: None,
        }
    };
    listed.into_iter().map(symbol).collect()
}

fn literal(file: &File, binding: &Binding) -> Option<ExprId> {
    binding.value.filter(|&value| matches!(file.ast.expr(value), Expr::Object { .. } | Expr::Closure { .. }))
}

/// Where the item that starts at `name` ends, leaving out any lines that only a `.` or an operator carries on.
fn end_of_item(file: &File, name: Span) -> u32 {
    use SyntaxKind::*;
    let (mut depth, mut end) = (0, name.end);
    for leaf in &file.leaves[file.leaves_before(name.end)..] {
        match leaf.kind {
            CloseParen | CloseBracket | CloseBrace | Newline | Semicolon | Comma if depth == 0 => break,
            OpenParen | OpenBracket | OpenBrace => depth += 1,
            CloseParen | CloseBracket | CloseBrace => depth -= 1,
            kind if kind.is_trivia() => continue,
            _ => {}
        }
        end = leaf.span.end;
    }
    end
}
