//! What can be written at the cursor. The editor narrows the list by what has been typed.

use std::fs;
use std::rc::Rc;

use foldhash::HashSet;
use lsp_types::{CompletionItem, CompletionItemKind as Kind, CompletionTextEdit, Documentation, TextEdit};
use protos::syntax::ast::Expr;
use protos::syntax::{Leaf, Source, Span, SyntaxKind};

use super::lookup::{atom_at, describe, expr_named_at};
use super::{View, markdown, positions, signature};
use crate::file::File;
use crate::infer::{Definition, Shape};
use crate::workspace::is_script;

const KEYWORDS: [&str; 13] =
    ["context", "else", "false", "for", "if", "in", "null", "return", "super", "this", "true", "until", "while"];

pub fn complete(view: &View, offset: u32) -> Vec<CompletionItem> {
    let file = view.file;
    let before = &file.leaves[..file.leaves_before(offset)];
    match before.last().filter(|leaf| offset <= leaf.span.end) {
        Some(&Leaf { kind: SyntaxKind::Str, span, .. }) => return specifiers(view, span, offset).unwrap_or_default(),
        Some(Leaf { kind: SyntaxKind::LineComment | SyntaxKind::BlockComment | SyntaxKind::Shebang, .. }) => {
            return vec![];
        }
        // No name follows a digit, and `/` asks for completion only for the sake of paths.
        Some(Leaf { kind: SyntaxKind::Integer | SyntaxKind::Float | SyntaxKind::Slash, .. }) => return vec![],
        _ => {}
    }
    if let Some(word) = atom_at(file, offset).filter(|leaf| leaf.kind != SyntaxKind::Str && leaf.span.start < offset) {
        return at_word(view, word.span);
    }
    // With a name in the gap the text parses as it will, and a `.` no longer takes the next line's first word.
    let (head, tail) = file.source.text().split_at(offset as usize);
    let file = &Rc::new(File::new(Source::new("", [head, "_", tail].concat()), file.path.clone()));
    atom_at(file, offset).map(|word| at_word(&View { file, ..*view }, word.span)).unwrap_or_default()
}

fn at_word(view: &View, word: Span) -> Vec<CompletionItem> {
    let (file, inference) = (view.file, view.inference);
    let id = expr_named_at(file, word);
    let mut before = file.leaves[..file.leaves_before(word.start)].iter().rev().filter(|leaf| !leaf.kind.is_trivia());
    if before.next().is_some_and(|leaf| leaf.kind == SyntaxKind::Dot) {
        let subject = id.and_then(|id| inference.subject(file, id));
        return items(view, word, subject.map(|subject| inference.members(&subject)).unwrap_or_default());
    }
    // Text that the parser skipped has no expression, but the next one is in much the same place.
    let near = id.or_else(|| file.exprs().find(|&(id, _)| file.ast.span(id).end >= word.start).map(|(id, _)| id));
    let bindings: Vec<_> = near.map_or(file.bindings_of(None).collect(), |id| file.visible_bindings(id).collect());
    let written = bindings.into_iter().map(|binding| Definition::Written(file.clone(), *binding));
    let mut found = labels(view, word);
    found.extend(items(view, word, written.chain(inference.prelude()).collect()));
    found.extend(KEYWORDS.map(|keyword| item(keyword, Kind::KEYWORD)));
    found
}

fn item(label: &str, kind: Kind) -> CompletionItem {
    CompletionItem { label: label.into(), kind: Some(kind), ..CompletionItem::default() }
}

fn documented(item: CompletionItem, doc: String) -> CompletionItem {
    CompletionItem { documentation: (!doc.is_empty()).then(|| Documentation::MarkupContent(markdown(doc))), ..item }
}

fn items<'a>(view: &View<'a>, word: Span, definitions: Vec<Definition<'a>>) -> Vec<CompletionItem> {
    let mut seen = HashSet::default();
    let is_wanted = |definition: &&Definition| {
        let is_being_typed =
            matches!(definition, Definition::Written(file, it) if it.span == word && Rc::ptr_eq(file, view.file));
        definition.name().starts_with(|first: char| first.is_alphabetic() || first == '_') && !is_being_typed
    };
    let wanted = definitions.iter().filter(is_wanted).filter(|definition| seen.insert(definition.name()));
    let entry = |definition: &Definition<'a>| {
        let (detail, doc) = describe(view, definition);
        // What every object has goes last.
        let is_common = matches!(definition, Definition::Declared(it) if view.inference.is_common(it.member));
        let sort_text = is_common.then(|| format!("~{}", definition.name()));
        documented(
            CompletionItem { detail: Some(detail), sort_text, ..item(definition.name(), kind(view, definition)) },
            doc,
        )
    };
    wanted.map(entry).collect()
}

pub fn kind<'a>(view: &View<'a>, definition: &Definition<'a>) -> Kind {
    match (view.inference.held(definition), definition) {
        (Some(Shape::Module(_) | Shape::File(_)), _) => Kind::MODULE,
        (Some(Shape::Declared(it)), _) if it.member.is_type => Kind::CLASS,
        (Some(Shape::Declared(_)), _) => Kind::FUNCTION,
        (Some(Shape::Literal(file, it)), _) if matches!(file.ast.expr(it), Expr::Closure { .. }) => Kind::FUNCTION,
        (Some(Shape::Value(it)), _) if it.member.name == definition.name() => Kind::CLASS,
        (_, Definition::Declared(it)) if it.member.is_writable => Kind::FIELD,
        (_, Definition::Declared(_)) => Kind::CONSTANT,
        (_, Definition::Written(file, it)) if it.holder.is_some_and(|holder| file.is_object(holder)) => Kind::FIELD,
        _ => Kind::VARIABLE,
    }
}

/// The names that the call around the cursor takes for what it can do without.
fn labels(view: &View, word: Span) -> Vec<CompletionItem> {
    let Some(call) = signature::call_at(view, word.start).filter(|call| call.is_at_argument_start) else {
        return vec![];
    };
    let parameters = call.function.parameters().iter().skip(call.position);
    parameters
        .filter(|it| it.is_named && it.is_optional)
        .map(|it| item(&format!("{}:", it.name), Kind::PROPERTY))
        .collect()
}

/// Modules and files, inside `import("`.
fn specifiers(view: &View, string: Span, offset: u32) -> Option<Vec<CompletionItem>> {
    let file = view.file;
    let [.., callee, opener] = &file.leaves[..file.leaves_before(string.start)] else { return None };
    let written = file.text(string);
    let is_closed = written.len() > 1 && written.ends_with(&written[..1]);
    if file.text(callee.span) != "import" || opener.kind != SyntaxKind::OpenParen || is_closed && offset == string.end {
        return None;
    }
    let modules = view.inference.modules().map(|it| documented(item(&it.specifier, Kind::MODULE), it.doc.clone()));
    let mut found: Vec<_> = modules.collect();
    let typed = file.text(Span { start: string.start + 1, end: offset });
    let folder = typed.rfind('/').filter(|_| typed.starts_with('.')).map_or("./", |slash| &typed[..=slash]);
    let entries =
        file.path.iter().filter_map(|path| fs::read_dir(path.with_file_name(folder)).ok()).flatten().flatten();
    for (name, path) in entries.filter_map(|entry| Some((entry.file_name().into_string().ok()?, entry.path()))) {
        if path.is_dir() && !name.starts_with('.') {
            found.push(item(&format!("{folder}{name}/"), Kind::FOLDER));
        } else if is_script(&path) && Some(&path) != file.path.as_ref() {
            found.push(item(&format!("{folder}{name}"), Kind::FILE));
        }
    }
    found.sort_by(|left, right| left.label.cmp(&right.label));
    found.dedup_by(|left, right| left.label == right.label);
    // A specifier is not one word, so the editor must be told what it replaces.
    let range = positions::range(
        &file.source,
        Span { start: string.start + 1, end: if is_closed { string.end - 1 } else { offset } },
    );
    for item in &mut found {
        item.text_edit = Some(CompletionTextEdit::Edit(TextEdit { range, new_text: item.label.clone() }));
    }
    Some(found)
}
