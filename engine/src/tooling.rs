//! The engine's own rules, for tools that read scripts without running them.
//!
//! With [`syntax`](crate::syntax) and [`declarations`](crate::declarations), it lets a checker find a name where the
//! compiler would, and word a mistake as the engine would.

pub use crate::compile::for_each_operand;
use crate::compile::scopes::{Candidate, Role, Scopes};
pub use crate::diagnostics::text::report as printable;
pub use crate::diagnostics::{member_habit, name_habit, nearest};
pub use crate::foreign::wrong_count;
pub use crate::host::builtins::{Builtin, Builtins, Holder, Takes};
use crate::syntax::ast::{Ast, ExprId};
use crate::{compile, modules};

/// Where the bare names of a file may be.
#[derive(Debug)]
pub struct Resolution {
    scopes: Scopes,
    /// By variable: the Closure literal that it belongs to.
    owners: Vec<ExprId>,
}

/// One place where a bare name may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// Among the slots of the object under construction.
    NewObject,
    /// In the context of this Closure literal, which is a real object, and so may have any slot.
    Context(ExprId),
    /// Among the locals of this Closure literal, if it has been created by the time that it is wanted.
    Later(ExprId),
    /// Among the locals of this Closure literal, for certain.
    Local(ExprId),
}

impl Resolution {
    /// Resolves a whole file.
    pub fn of(ast: &Ast) -> Resolution {
        let scopes = compile::scopes_of(ast);
        let owners = scopes.scopes.iter().flat_map(|scope| scope.vars.clone().filter_map(|_| scope.literal)).collect();
        Resolution { scopes, owners }
    }

    /// Where the name that `expr` reads or assigns may be, nearest first. Unless the last is [`Place::Local`], the
    /// search goes on to the file's top level, the prelude and `this`.
    pub fn places(&self, expr: ExprId) -> impl Iterator<Item = Place> {
        self.scopes.candidates_of(expr).iter().filter_map(|&candidate| match candidate {
            Candidate::NewObject => Some(Place::NewObject),
            Candidate::Context(var) => Some(Place::Context(self.owners[var as usize])),
            Candidate::Maybe(var) => Some(Place::Later(self.owners[var as usize])),
            Candidate::Definite(var) => Some(Place::Local(self.owners[var as usize])),
            Candidate::Duplicate => None,
        })
    }

    /// Whether this Closure literal is a block of a control form, such as the body of an `if` or a loop.
    pub fn is_block(&self, literal: ExprId) -> bool {
        self.scopes.scope(self.scopes.scope_of(literal)).role != Role::Closure
    }
}

/// The path that a relative `specifier` means in the file at `importer`, or why it means none. Both paths have `/`
/// between their parts. A specifier that is not relative gives nothing.
pub fn resolve_import(importer: &str, specifier: &str) -> Option<Result<String, &'static str>> {
    modules::is_relative(specifier).then(|| modules::resolve(importer, specifier))
}
