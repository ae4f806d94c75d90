//! What name resolution finds out about a file.
//!
//! Every Closure literal is a scope here, inlined or not, so the answers hold
//! however a function is later compiled. Scopes, variables and candidates are
//! numbered in source order, which makes everything inside a scope one range.

use std::ops::Range;

use hashbrown::HashMap;

use crate::syntax::ast::{ExprId, Symbol};

/// An index into [`Scopes::scopes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ScopeId(pub u32);

impl ScopeId {
    pub const TOP_LEVEL: ScopeId = ScopeId(0);
    /// The one literal in the top level of a projection.
    pub const PROJECTED: ScopeId = ScopeId(1);
}

/// An index into [`Scopes::vars`]. The variables of outer scopes have lower numbers.
pub type VarId = u32;

#[derive(Debug)]
pub struct Scope {
    /// The literal, which the top level lacks.
    pub literal: Option<ExprId>,
    /// The slot or variable that the literal is written into, for stack traces.
    pub name: Option<Symbol>,
    pub role: Role,
    /// Its own variables, parameters first.
    pub vars: Range<VarId>,
    /// One past the last variable of any scope inside it.
    pub vars_end: VarId,
    /// One past the last scope inside it.
    pub end: ScopeId,
    pub candidates: Range<u32>,
    /// The scope's names are slots of a real object, which its only variable holds.
    pub is_dynamic: bool,
    /// Written directly in the top level, so it captures no return home.
    pub is_outermost: bool,
    /// Whether it, or anything inside it, has a `^`.
    pub has_return: bool,
    /// Whether it, or anything inside it, has a `super`.
    pub has_super: bool,
    /// How many guarded blocks are inlined in it, one inside another.
    pub guard_depth: u8,
}

impl Scope {
    pub fn captures_home(&self) -> bool {
        self.has_return && !self.is_outermost
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Closure,
    /// Always inlined.
    Block,
    /// Inlined behind the guard of this send.
    GuardedBlock(ExprId),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Var {
    /// The variable that holds a dynamic scope has none.
    pub name: Option<Symbol>,
    pub is_assigned: bool,
    /// Some Closure names it that is made before it is created.
    pub is_seen_early: bool,
}

/// One place where a bare name may be. A name that has no `Definite` place goes on to the module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Candidate {
    /// A slot of the object under construction.
    NewObject,
    /// A slot of the context that this variable holds.
    Context(VarId),
    /// A variable that may not have been created yet.
    Maybe(VarId),
    Definite(VarId),
    /// For a creation: the scope has that name already.
    Duplicate,
}

impl Candidate {
    pub fn var(self) -> Option<VarId> {
        match self {
            Candidate::Context(var) | Candidate::Maybe(var) | Candidate::Definite(var) => Some(var),
            Candidate::NewObject | Candidate::Duplicate => None,
        }
    }
}

/// What is known of one expression.
#[derive(Clone, Copy, Debug, Default)]
pub struct Facts {
    /// The first of its candidates; for a Closure literal, its scope.
    pub first: u32,
    pub count: u16,
    /// Evaluating it may write a local, fail a guard, or use its destination as scratch space.
    pub is_complex: bool,
}

#[derive(Debug, Default)]
pub struct Scopes {
    pub scopes: Vec<Scope>,
    pub vars: Vec<Var>,
    pub candidates: Vec<Candidate>,
    /// By expression.
    pub facts: Vec<Facts>,
    /// For a large scope that has few: its distinct candidates in outer scopes. Without these, each level of a deep nest
    /// would read all that is inside it.
    pub summaries: HashMap<ScopeId, Box<[Candidate]>>,
}

/// A variable of an outer scope that a Closure takes with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Capture {
    pub var: VarId,
    /// Shared through a cell, not copied.
    pub is_cell: bool,
}

impl Scopes {
    pub fn scope(&self, id: ScopeId) -> &Scope {
        &self.scopes[id.0 as usize]
    }

    pub fn scope_of(&self, literal: ExprId) -> ScopeId {
        ScopeId(self.facts[literal.0 as usize].first)
    }

    pub fn is_complex(&self, expr: ExprId) -> bool {
        self.facts[expr.0 as usize].is_complex
    }

    /// Where the name that `expr` reads or assigns may be, nearest first; or where each name that it creates goes.
    pub fn candidates_of(&self, expr: ExprId) -> &[Candidate] {
        let facts = self.facts[expr.0 as usize];
        &self.candidates[facts.first as usize..][..facts.count.into()]
    }

    /// Candidates of a scope that include all those which are outside it.
    pub fn uses(&self, id: ScopeId) -> &[Candidate] {
        let Range { start, end } = self.scope(id).candidates;
        self.summaries.get(&id).map_or(&self.candidates[start as usize..end as usize], |summary| summary)
    }

    /// The outer variables that a scope uses, with repeats.
    ///
    /// Whether one is a cell depends only on the variable and on where the literal stands, so nested Closures agree.
    pub fn free_vars(&self, id: ScopeId) -> impl Iterator<Item = Capture> {
        let first_own_var = self.scope(id).vars.start;
        self.uses(id).iter().filter_map(move |candidate| {
            let var = candidate.var().filter(|&var| var < first_own_var)?;
            Some(Capture {
                var,
                is_cell: matches!(candidate, Candidate::Maybe(_)) || self.vars[var as usize].is_assigned,
            })
        })
    }

    /// The variables that a Closure of this scope holds, in the order that it holds them, after its homes.
    pub fn captures(&self, id: ScopeId) -> Vec<Capture> {
        let mut captures: Vec<Capture> = self.free_vars(id).collect();
        captures.sort_unstable();
        captures.dedup();
        captures
    }
}
