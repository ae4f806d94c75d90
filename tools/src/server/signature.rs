//! The call that the cursor is in. It is found from the tokens, since its brackets may not be closed yet.

use lsp_types::{Documentation, ParameterInformation, ParameterLabel, SignatureHelp, SignatureInformation};
use protos::syntax::ast::Expr;
use protos::syntax::{Leaf, SyntaxKind};

use super::lookup::expr_named_at;
use super::{View, markdown};
use crate::api::model::Member;
use crate::api::script;
use crate::infer::Shape;

pub struct OpenCall {
    /// Under the name that the call uses.
    pub function: Member,
    /// How many arguments come before the cursor's.
    pub position: usize,
    label: Option<String>,
    pub is_at_argument_start: bool,
}

pub fn help(view: &View, offset: u32) -> Option<SignatureHelp> {
    let OpenCall { function, position, label, .. } = call_at(view, offset)?;
    let (text, places) = function.signature(&function.name);
    let parameters = function.parameters();
    let active = match label {
        Some(label) => parameters.iter().position(|parameter| parameter.name == label),
        None => parameters.iter().enumerate().position(|(index, parameter)| index == position || parameter.is_rest),
    };
    let units = |offset: usize| text[..offset].encode_utf16().count() as u32;
    let parameter = |place: std::ops::Range<usize>| ParameterInformation {
        label: ParameterLabel::LabelOffsets([units(place.start), units(place.end)]),
        documentation: None,
    };
    let signature = SignatureInformation {
        parameters: Some(places.into_iter().map(parameter).collect()),
        documentation: (!function.doc.is_empty()).then(|| Documentation::MarkupContent(markdown(function.doc.clone()))),
        active_parameter: None,
        label: text,
    };
    let active_parameter = Some(active.unwrap_or(parameters.len()) as u32);
    Some(SignatureHelp { signatures: vec![signature], active_signature: Some(0), active_parameter })
}

pub fn call_at(view: &View, offset: u32) -> Option<OpenCall> {
    use SyntaxKind::*;
    let file = view.file;
    let mut tokens =
        file.leaves[..file.leaves_before(offset)].iter().rev().filter(|leaf| !leaf.kind.is_trivia()).peekable();
    let is_at_argument_start = matches!(tokens.peek()?.kind, OpenParen | Comma);
    let (mut depth, mut position, mut label) = (0, 0, None);
    while let Some(token) = tokens.next() {
        match token.kind {
            CloseParen | CloseBracket | CloseBrace => depth += 1,
            OpenParen | OpenBracket | OpenBrace if depth > 0 => depth -= 1,
            _ if depth > 0 => {}
            Comma => position += 1,
            Identifier if token.parent == NamedArg && position == 0 => label = Some(file.text(token.span).into()),
            OpenParen if token.parent == ArgList => {
                return Some(OpenCall {
                    function: function(view, **tokens.peek()?)?,
                    position,
                    label,
                    is_at_argument_start,
                });
            }
            // A group or an Array is only a part of one argument.
            OpenParen | OpenBracket => (position, label) = (0, None),
            OpenBrace => return None,
            _ => {}
        }
    }
    None
}

fn function(view: &View, callee: Leaf) -> Option<Member> {
    let (inference, name) = (view.inference, view.file.text(callee.span).into());
    let definition = inference.definition(view.file, expr_named_at(view.file, callee.span)?)?;
    let held = inference.held(&definition)?;
    let declared = match &held {
        Shape::Literal(file, literal) if matches!(file.ast.expr(*literal), Expr::Closure { .. }) => {
            Member { parameters: script::parameters(file, *literal), ..definition.declaration() }
        }
        _ => inference.callable(&held)?.declaration(),
    };
    declared.parameters.is_some().then_some(Member { name, ..declared })
}
