//! What is under the cursor: hover, and going to a definition.

use std::rc::Rc;

use lsp_types::{Hover, HoverContents, Location};
use protos::syntax::ast::{Expr, ExprId};
use protos::syntax::{Leaf, Span, SyntaxKind};

use super::{View, markdown, positions};
use crate::file::{File, Origin};
use crate::infer::{Definition, Shape};

/// The word or string that the cursor is in, or else the one that it is just after.
pub fn atom_at(file: &File, offset: u32) -> Option<Leaf> {
    let is_atom =
        |kind: SyntaxKind| matches!(kind, SyntaxKind::Identifier | SyntaxKind::Str) || kind.is_reserved_word();
    let near = file.leaves[..file.leaves_before(offset + 1)].iter().rev().take(2);
    near.copied().find(|leaf| offset <= leaf.span.end && is_atom(leaf.kind))
}

/// The expression that reads, writes or sends the name at `span`.
pub fn expr_named_at(file: &File, span: Span) -> Option<ExprId> {
    file.exprs().map(|(id, _)| id).find(|&id| file.ast.span(id) == span && file.written_name(id).is_some())
}

fn definition_at<'a>(view: &View<'a>, span: Span) -> Option<Definition<'a>> {
    let created = view.file.bindings().iter().find(|binding| binding.span == span);
    let created = created.map(|binding| Definition::Written(view.file.clone(), *binding));
    created.or_else(|| view.inference.definition(view.file, expr_named_at(view.file, span)?))
}

/// The module whose specifier is at `span`.
fn module_at<'a>(view: &View<'a>, span: Span) -> Option<Shape<'a>> {
    let mut imports = view.file.exprs().filter_map(|(id, _)| view.file.import(id));
    let (_, specifier) = imports.find(|&(literal, _)| view.file.ast.span(literal) == span)?;
    view.inference.import(view.file, specifier)
}

pub fn hover(view: &View, offset: u32) -> Option<Hover> {
    let span = atom_at(view.file, offset)?.span;
    let (signature, doc) = match module_at(view, span) {
        Some(Shape::Module(module)) => (module.specifier.clone(), module.doc.clone()),
        _ => describe(view, &definition_at(view, span)?),
    };
    let text = format!("```protos\n{signature}\n```\n\n{doc}").trim_end().into();
    Some(Hover {
        contents: HoverContents::Markup(markdown(text)),
        range: Some(positions::range(&view.file.source, span)),
    })
}

/// A signature, and its doc. A name that only holds something with a doc of its own shows that.
pub fn describe<'a>(view: &View<'a>, definition: &Definition<'a>) -> (String, String) {
    let name = definition.name();
    let (file, binding) = match definition {
        Definition::Declared(declared) => return (declared.member.to_string(), declared.member.full_doc()),
        Definition::Written(file, binding) => (file, binding),
    };
    let declared = definition.declaration();
    let or_own = |doc: String| if declared.doc.is_empty() { doc } else { declared.doc.clone() };
    let original =
        binding.value.and_then(|value| view.inference.definition(file, value).filter(|_| is_read(file, value)));
    match (view.inference.held(definition), original) {
        (Some(Shape::Module(module)), _) => (format!("{name}: {}", module.specifier), or_own(module.doc.clone())),
        (Some(Shape::Declared(it)), _) => (it.member.signature(name).0, or_own(it.member.full_doc())),
        (Some(Shape::Value(it)), _) => (format!("{name}: {}", it.member.name), or_own(String::new())),
        (_, Some(original @ Definition::Written(..))) => {
            let original = original.declaration();
            (original.signature(name).0, or_own(original.doc))
        }
        _ if binding.origin == Origin::Parameter => (format!("{name} // parameter"), String::new()),
        _ => (
            literal(file, binding.value).map_or(declared.to_string(), |it| format!("{name}: {it}")),
            declared.doc.clone(),
        ),
    }
}

fn is_read(file: &File, id: ExprId) -> bool {
    matches!(file.ast.expr(id), Expr::Lookup(_) | Expr::Member { .. })
}

/// The text of a number or a Boolean.
fn literal(file: &Rc<File>, value: Option<ExprId>) -> Option<&str> {
    let value = value.filter(|&value| matches!(file.ast.expr(value), Expr::Int(_) | Expr::Float(_) | Expr::Bool(_)))?;
    Some(file.text(file.ast.span(value)))
}

pub fn definition(view: &View, offset: u32) -> Option<Location> {
    let span = atom_at(view.file, offset)?.span;
    let (file, span) = match (module_at(view, span), definition_at(view, span)) {
        (Some(Shape::File(file)), _) => (file, Span::default()),
        (_, Some(Definition::Written(file, binding))) => (file, binding.span),
        _ => return None,
    };
    let uri = if Rc::ptr_eq(&file, view.file) { view.uri.clone() } else { positions::uri_of(file.path.as_deref()?)? };
    Some(Location { uri, range: positions::range(&file.source, span) })
}
