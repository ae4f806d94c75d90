//! Semantic highlighting: the classes of [`crate::highlight`], with names told apart by what they hold.

use foldhash::HashMap;
use lsp_types::{
    CompletionItemKind, Position, SemanticToken, SemanticTokenType, SemanticTokens, SemanticTokensFullOptions,
    SemanticTokensLegend, SemanticTokensOptions,
};
use protos::syntax::Span;
use protos::syntax::ast::{Expr, ExprId};

use super::positions::Cursor;
use super::{View, completion};
use crate::file::Origin;
use crate::highlight::{Class, class_of};
use crate::infer::Definition;

#[derive(Clone, Copy)]
enum Type {
    Comment,
    Keyword,
    Number,
    String,
    Operator,
    Variable,
    Parameter,
    Property,
    Method,
    Function,
    Namespace,
    Class,
}

/// In the order of [`Type`].
const NAMES: [&str; 12] = [
    "comment",
    "keyword",
    "number",
    "string",
    "operator",
    "variable",
    "parameter",
    "property",
    "method",
    "function",
    "namespace",
    "class",
];

pub fn options() -> SemanticTokensOptions {
    let legend =
        SemanticTokensLegend { token_types: NAMES.map(SemanticTokenType::new).into(), token_modifiers: vec![] };
    SemanticTokensOptions { legend, full: Some(SemanticTokensFullOptions::Bool(true)), ..Default::default() }
}

pub fn all(view: &View) -> SemanticTokens {
    let (file, names) = (view.file, bare_names(view));
    let (mut cursor, mut last, mut data) = (Cursor::new(&file.source), Position::default(), Vec::new());
    for (span, class) in file.leaves.iter().filter_map(|&leaf| Some((leaf.span, class_of(leaf)?))) {
        let token_type = match class {
            Class::Comment => Type::Comment,
            Class::Keyword | Class::Constant => Type::Keyword,
            Class::Number => Type::Number,
            Class::String => Type::String,
            Class::Operator => Type::Operator,
            Class::Variable => names.get(&span.start).copied().unwrap_or(Type::Variable),
            Class::Parameter => Type::Parameter,
            Class::Member => Type::Property,
            Class::Method => Type::Method,
        } as u32;
        // Few editors take a token of several lines.
        let mut offset = span.start;
        for piece in file.text(span).split(['\n', '\r']) {
            if !piece.is_empty() {
                let range = cursor.range(Span { start: offset, end: offset + piece.len() as u32 });
                let delta_line = range.start.line - last.line;
                let delta_start = range.start.character - if delta_line == 0 { last.character } else { 0 };
                let length = range.end.character - range.start.character;
                data.push(SemanticToken { delta_line, delta_start, length, token_type, token_modifiers_bitset: 0 });
                last = range.start;
            }
            offset += piece.len() as u32 + 1;
        }
    }
    SemanticTokens { result_id: None, data }
}

/// By where each starts.
fn bare_names(view: &View) -> HashMap<u32, Type> {
    let file = view.file;
    let mut types = HashMap::default();
    for binding in file.bindings() {
        let is_parameter = binding.origin == Origin::Parameter;
        let definition = Definition::Written(file.clone(), *binding);
        types.insert(binding.span.start, if is_parameter { Type::Parameter } else { type_of(view, &definition) });
    }
    let is_bare = |&(id, expr): &(ExprId, Expr)| {
        matches!(expr, Expr::Lookup(_) | Expr::Assign { .. }) && file.written_name(id).is_some()
    };
    for (id, _) in file.exprs().filter(is_bare) {
        let found = match file.target(id) {
            Some(binding) => types.get(&binding.span.start).copied(),
            None => view.inference.definition(file, id).map(|definition| type_of(view, &definition)),
        };
        types.extend(found.map(|found| (file.ast.span(id).start, found)));
    }
    types
}

fn type_of<'a>(view: &View<'a>, definition: &Definition<'a>) -> Type {
    match completion::kind(view, definition) {
        CompletionItemKind::MODULE => Type::Namespace,
        CompletionItemKind::CLASS => Type::Class,
        CompletionItemKind::FUNCTION => Type::Function,
        CompletionItemKind::FIELD => Type::Property,
        _ => Type::Variable,
    }
}
