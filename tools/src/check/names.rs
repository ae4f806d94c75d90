//! Bare names that are nowhere, or are created twice.
//!
//! A name that no scope has is looked for in `this`, which the text seldom settles. So where code may run as a method,
//! any slot that this file or its relatives give to anything is taken to be the one.

use protos::syntax::Diagnostic;
use protos::syntax::ast::{Expr, ExprId};
use protos::tooling::{Place, name_habit};

use super::{Pass, Rule, Severity, did_you_mean, line_of, quotable};
use crate::api::model::named;
use crate::file::{Binding, File, Origin};
use crate::infer::Definition;

/// How many of the nearest names a misspelt one is compared with.
const MOST_COMPARED: usize = 5_000;

/// What `this` can be, from the best known to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum This {
    Module,
    /// An object literal, or whatever a function that is passed around is put in.
    SomeObject,
    /// Anything that inherits or borrows a method.
    Receiver,
}

impl Pass<'_> {
    pub(super) fn names(&mut self, id: ExprId, expr: Expr) {
        match expr {
            Expr::Lookup(name) | Expr::Assign { name, .. } if self.file.target(id).is_none() => {
                self.unbound(id, self.file.ast.text(name));
            }
            Expr::Create { name, .. } => self.creation(id, self.file.ast.text(name)),
            _ => {}
        }
    }

    fn unbound(&mut self, id: ExprId, name: &str) {
        let (file, standard) = (self.file, self.inference.standard);
        if self.inference.prelude().any(|known| known.name() == name) {
            return;
        }
        let this = file.enclosing(id).map(|literal| this_in(file, literal)).max().unwrap_or(This::Module);
        let prototypes = if this == This::Receiver { &standard.prototypes[..] } else { &standard.prototypes[..1] };
        let is_built_in = || prototypes.iter().any(|prototype| named(&prototype.value_members, name).is_some());
        let is_slot = |file: &File| if this == This::Module { file.adds_member(name) } else { file.creates_slot(name) };
        if file.holder(id).is_some() && is_built_in() || self.anywhere(is_slot) {
            return;
        }
        let is_dynamic = file.resolution.places(id).any(|place| matches!(place, Place::Context(_)));
        let severity = if this == This::Receiver || is_dynamic { Severity::Warning } else { Severity::Error };
        self.failure(severity, Rule::UnknownName, id, |pass| Diagnostic {
            message: format!("there is no `{}` here", quotable(name, "...")),
            span: file.ast.span(id),
            help: pass.advice(id, name),
        });
    }

    fn advice(&self, id: ExprId, name: &str) -> Option<String> {
        let (file, name) = (self.file, Some(quotable(name, "")).filter(|name| !name.is_empty())?);
        let is_key = |entry: &[ExprId]| entry[0] == id;
        if let Some((_, Expr::Map { entries, .. })) = file.parent(id)
            && entries.of(&file.ast.sequences).chunks(2).any(is_key)
        {
            return Some(format!("the key of a map is an expression: for a String, write `\"{name}\"`"));
        }
        let visible = file.visible_bindings(id).take(MOST_COMPARED).map(|binding| file.ast.text(binding.name));
        let prelude: Vec<Definition> = self.inference.prelude().collect();
        let prelude = prelude.iter().map(Definition::name);
        let meant = || did_you_mean(name, visible.chain(prelude).chain(["this", "true", "false", "null"]));
        let advice = self.created_elsewhere(id, name).or_else(|| name_habit(name)).or_else(meant);
        let is_assignment = matches!(file.ast.expr(id), Expr::Assign { .. });
        let creation = || format!("`=` only changes a slot that exists: to create one, write `{name}: ...`");
        advice.or_else(|| is_assignment.then(creation))
    }

    /// The name is created further on, or in a block of the same function.
    fn created_elsewhere(&self, id: ExprId, name: &str) -> Option<String> {
        let file = self.file;
        let symbol = file.symbol(name)?;
        let has_name = |binding: &&Binding| binding.name == symbol;
        if let Some(later) = file.visible_bindings(id).find(has_name) {
            let line = line_of(file, later.span.start);
            return Some(format!("`{name}` is not created until line {line}"));
        }
        let function = |id| file.enclosing(id).find(|&literal| !file.is_block(literal));
        let is_near = |binding: &&Binding| binding.origin == Origin::Bare && function(binding.site) == function(id);
        let line = line_of(file, file.bindings().iter().filter(has_name).find(is_near)?.span.start);
        Some(format!(
            "the `{name}` of line {line} is local to its block: write `{name}: null` before the block, and `{name} = ...` in it"
        ))
    }

    fn creation(&mut self, id: ExprId, name: &str) {
        let file = self.file;
        let Some(first) = file.binding(file.holder(id), name).filter(|first| first.site != id) else { return };
        if first.origin == Origin::Member || file.removes_slots() {
            return;
        }
        self.failure(Severity::Error, Rule::Duplicate, id, |_| {
            let (name, line) = (quotable(name, "name"), line_of(file, first.span.start));
            Diagnostic::new(file.ast.span(id), format!("`{name}` is created already, on line {line}"))
                .with_help(format!("to change it, write `{name} = ...`"))
        });
    }
}

fn this_in(file: &File, literal: ExprId) -> This {
    match file.parent(literal) {
        _ if file.is_object(literal) => This::SomeObject,
        _ if file.is_block(literal) => This::Module,
        Some((_, Expr::CreateMember { .. } | Expr::AssignMember { .. })) => This::Receiver,
        Some((creation, Expr::Create { name, .. })) => match file.holder(creation) {
            Some(holder) if file.is_object(holder) => This::Receiver,
            holder if file.binding(holder, file.ast.text(name)).is_some_and(|it| !it.is_passed_on) => This::Module,
            _ => This::SomeObject,
        },
        _ => This::SomeObject,
    }
}
