//! Finds where each bare name may be, in one walk in evaluation order.
//!
//! A body is straight-line code, since every branch is another Closure. So the
//! walk knows at each point which locals exist, and only a Closure that is made
//! before a local, or a scope that is a real object, leaves it in doubt.

use hashbrown::HashSet;

use super::bytecode::UnaryOp;
use super::scopes::{Candidate, Facts, Role, Scope, ScopeId, Scopes, Var, VarId};
use super::selectors::{Control, OBJECT_SELECTORS, Selector};
use super::with_stack;
use crate::syntax::ast::{Ast, Expr, ExprId, Param, Symbol};

/// A scope has a summary if it has more candidates than the first, and no more distinct outer ones than the second.
const MOST_UNSUMMARIZED: usize = 64;
const MOST_IN_A_SUMMARY: usize = 32;

pub fn resolve(ast: &Ast, selectors: &[Selector], top_level: &[ExprId]) -> Scopes {
    let mut resolver = Resolver {
        ast,
        selectors,
        found: Scopes { facts: vec![Facts::default(); ast.exprs.len()], ..Scopes::default() },
        bindings: Vec::new(),
        innermost: vec![None; ast.symbols.len()],
        contexts: Vec::new(),
        scope: ScopeId::TOP_LEVEL,
        object: None,
        object_slots: HashSet::new(),
        pending: Vec::new(),
        returns: 0,
        supers: 0,
    };
    resolver.scope(None, &[], top_level);
    resolver.found
}

/// What the walk knows of a variable while its scope is open.
struct Binding {
    name: Option<Symbol>,
    shadowed: Option<VarId>,
    is_created: bool,
}

/// The object literal whose items are being walked.
#[derive(Clone, Copy)]
struct ObjectBody {
    literal: ExprId,
    has_parent: bool,
    /// Unknown code may have seen the object, so it may have any slot.
    has_escaped: bool,
}

struct Resolver<'a> {
    ast: &'a Ast,
    selectors: &'a [Selector],
    found: Scopes,
    /// By variable.
    bindings: Vec<Binding>,
    /// By symbol.
    innermost: Vec<Option<VarId>>,
    /// The variables that hold the open dynamic scopes, outermost first.
    contexts: Vec<VarId>,
    scope: ScopeId,
    object: Option<ObjectBody>,
    object_slots: HashSet<(ExprId, Symbol)>,
    /// The work list of `declare_locals`, kept for its capacity.
    pending: Vec<ExprId>,
    returns: u32,
    supers: u32,
}

impl Resolver<'_> {
    fn scope(&mut self, literal: Option<ExprId>, params: &[Param], body: &[ExprId]) -> ScopeId {
        let id = ScopeId(self.found.scopes.len() as u32);
        let first_var = self.bindings.len() as VarId;
        let is_dynamic = literal.is_some() && !self.declare_locals(params, body);
        if is_dynamic {
            self.undeclare(first_var..self.bindings.len() as VarId);
            self.bindings.truncate(first_var as usize);
            self.bindings.push(Binding { name: None, shadowed: None, is_created: true });
            self.contexts.push(first_var);
        }
        let vars = first_var..self.bindings.len() as VarId;
        let declared = &self.bindings[first_var as usize..];
        self.found.vars.extend(declared.iter().map(|binding| Var { name: binding.name, ..Var::default() }));
        let first_candidate = self.found.candidates.len() as u32;
        self.found.scopes.push(Scope {
            literal,
            name: None,
            role: Role::Closure,
            vars: vars.clone(),
            vars_end: 0,
            end: id,
            candidates: first_candidate..first_candidate,
            is_dynamic,
            is_outermost: self.scope == ScopeId::TOP_LEVEL,
            has_return: false,
            has_super: false,
            guard_depth: 0,
        });

        let outer = (std::mem::replace(&mut self.scope, id), self.object.take());
        let (returns, supers) = (self.returns, self.supers);
        for param in params {
            self.walk_all(param.default);
            self.create(param.name);
        }
        self.walk_all(body.iter().copied());
        (self.scope, self.object) = outer;
        self.undeclare(vars);
        self.contexts.pop_if(|_| is_dynamic);

        let end = ScopeId(self.found.scopes.len() as u32);
        let scope = &mut self.found.scopes[id.0 as usize];
        (scope.end, scope.vars_end) = (end, self.bindings.len() as VarId);
        scope.candidates.end = self.found.candidates.len() as u32;
        (scope.has_return, scope.has_super) = (self.returns > returns, self.supers > supers);
        if literal.is_some() && scope.candidates.len() > MOST_UNSUMMARIZED {
            let summary = self.summary(id);
            self.found.summaries.extend(summary.map(|summary| (id, summary)));
        }
        id
    }

    fn summary(&self, id: ScopeId) -> Option<Box<[Candidate]>> {
        let (scopes, scope, mut summary) = (&self.found, self.found.scope(id), Vec::new());
        let mut add = |candidates: &[Candidate]| {
            for &candidate in candidates {
                if candidate.var().is_some_and(|var| var < scope.vars.start) && !summary.contains(&candidate) {
                    (summary.len() < MOST_IN_A_SUMMARY).then(|| summary.push(candidate))?;
                }
            }
            Some(())
        };
        let (mut child, mut next) = (ScopeId(id.0 + 1), scope.candidates.start as usize);
        while child < scope.end {
            let inner = scopes.scope(child);
            add(&scopes.candidates[next..inner.candidates.start as usize])?;
            add(scopes.uses(child))?;
            (child, next) = (inner.end, inner.candidates.end as usize);
        }
        add(&scopes.candidates[next..])?;
        Some(summary.into())
    }

    /// Declares the parameters and every name that the body creates. Answers `false` if the scope must be an object:
    /// it mentions `context`, or a default creates a local, which then exists on some calls only.
    fn declare_locals(&mut self, params: &[Param], body: &[ExprId]) -> bool {
        let first_var = self.bindings.len() as VarId;
        params.iter().for_each(|param| self.declare(param.name, first_var));
        self.pending.clear();
        self.pending.extend(params.iter().filter_map(|param| param.default));
        if !self.scan_pending(|_, _| false) {
            return false;
        }
        self.pending.extend(body.iter().rev());
        self.scan_pending(|resolver, name| {
            resolver.declare(name, first_var);
            true
        })
    }

    /// Visits the creations of the current scope, until `on_creation` refuses one or `context` is met.
    fn scan_pending(&mut self, on_creation: impl Fn(&mut Self, Symbol) -> bool) -> bool {
        let ast = self.ast;
        while let Some(id) = self.pending.pop() {
            let expr = ast.expr(id);
            let may_go_on = match expr {
                Expr::Context => false,
                Expr::Create { name, .. } => on_creation(self, name),
                Expr::CreateMany { names, .. } => names.of(&ast.name_lists).iter().all(|&name| on_creation(self, name)),
                _ => true,
            };
            if !may_go_on {
                return false;
            }
            for_each_operand(ast, expr, |operand| self.pending.push(operand));
        }
        true
    }

    fn declare(&mut self, name: Symbol, first_var: VarId) {
        let shadowed = self.innermost[name.0 as usize];
        if shadowed.is_none_or(|var| var < first_var) {
            self.innermost[name.0 as usize] = Some(self.bindings.len() as VarId);
            self.bindings.push(Binding { name: Some(name), shadowed, is_created: false });
        }
    }

    fn undeclare(&mut self, vars: std::ops::Range<VarId>) {
        for binding in &self.bindings[vars.start as usize..vars.end as usize] {
            if let Some(name) = binding.name {
                self.innermost[name.0 as usize] = binding.shadowed;
            }
        }
    }

    fn walk_all(&mut self, exprs: impl IntoIterator<Item = ExprId>) -> bool {
        exprs.into_iter().fold(false, |is_complex, expr| self.walk(expr) | is_complex)
    }

    fn walk_operands(&mut self, expr: Expr) -> bool {
        let mut is_complex = false;
        for_each_operand(self.ast, expr, |operand| is_complex |= self.walk(operand));
        is_complex
    }

    /// Answers whether the expression is complex.
    fn walk(&mut self, id: ExprId) -> bool {
        let expr = self.ast.expr(id);
        let is_complex = match expr {
            Expr::Null | Expr::Bool(_) | Expr::Int(_) | Expr::BigInt(_) | Expr::Float(_) | Expr::Str(_) => false,
            Expr::Lookup(name) => {
                self.record(id, |resolver| resolver.look_up(name, false));
                false
            }
            _ => with_stack(|| self.walk_compound(id, expr)),
        };
        self.found.facts[id.0 as usize].is_complex = is_complex;
        is_complex
    }

    fn walk_compound(&mut self, id: ExprId, expr: Expr) -> bool {
        let ast = self.ast;
        match expr {
            Expr::This | Expr::Context => {
                let context = self.own_context().filter(|_| expr == Expr::Context);
                self.record(id, |resolver| resolver.found.candidates.extend(context));
                self.let_object_escape();
                false
            }
            Expr::Create { name, value } => {
                self.walk(value);
                self.name_literal(value, name);
                self.record_creations(id, &[name]);
                true
            }
            Expr::CreateMany { names, value } => {
                self.walk(value);
                self.record_creations(id, names.of(&ast.name_lists));
                true
            }
            Expr::Assign { name, value } => {
                self.record(id, |resolver| resolver.look_up(name, true));
                self.walk(value);
                self.name_literal(value, name);
                true
            }
            Expr::CreateMember { name, value, .. } | Expr::AssignMember { name, value, .. } => {
                let is_complex = self.walk_operands(expr);
                self.name_literal(value, name);
                is_complex
            }
            Expr::Object { parent, items } => {
                self.walk_all(parent);
                let body = ObjectBody { literal: id, has_parent: parent.is_some(), has_escaped: false };
                let outer = self.object.replace(body);
                items.of(&ast.sequences).iter().for_each(|&item| self.walk_object_item(item));
                self.object = outer;
                true
            }
            Expr::Closure { params, body } => {
                let scope = self.scope(Some(id), params.of(&ast.params), body.of(&ast.sequences));
                self.found.facts[id.0 as usize].first = scope.0;
                self.let_object_escape();
                false
            }
            Expr::Send { receiver, selector, args } => {
                let is_complex = self.walk_operands(expr);
                let selector = self.selectors[selector.0 as usize];
                let control = Control::of(ast, &self.found, selector, receiver, args.of(&ast.args));
                for block in control.into_iter().flat_map(|control| control.blocks(ast)) {
                    let scope = self.found.scope_of(block);
                    let is_guarded = control.is_some_and(Control::is_guarded);
                    self.found.scopes[scope.0 as usize].role =
                        if is_guarded { Role::GuardedBlock(id) } else { Role::Block };
                    let depth = self.found.scope(scope).guard_depth + u8::from(is_guarded);
                    let deepest = &mut self.found.scopes[self.scope.0 as usize].guard_depth;
                    *deepest = depth.max(*deepest);
                }
                is_complex || control.is_some() || selector == Selector::Unary(UnaryOp::Not)
            }
            Expr::Compose(_) => {
                self.walk_operands(expr);
                self.let_object_escape();
                true
            }
            _ => {
                self.returns += u32::from(matches!(expr, Expr::Return(_)));
                self.supers += u32::from(matches!(expr, Expr::SuperSend { .. }));
                self.walk_operands(expr) || matches!(expr, Expr::Map { .. } | Expr::Return(_))
            }
        }
    }

    /// A method that is an item by itself is only stored, so it cannot show its object to anyone yet.
    fn walk_object_item(&mut self, item: ExprId) {
        let (ast, before) = (self.ast, self.object);
        self.walk(item);
        if matches!(ast.expr(item), Expr::Create { value, .. } if matches!(ast.expr(value), Expr::Closure { .. })) {
            self.object = before;
        }
    }

    /// Keeps the candidates that `push` adds as those of `expr`.
    fn record(&mut self, expr: ExprId, push: impl FnOnce(&mut Self)) {
        let first = self.found.candidates.len();
        push(self);
        let facts = &mut self.found.facts[expr.0 as usize];
        // More names than this in one creation overflow the registers, which is reported first.
        let count = u16::try_from(self.found.candidates.len() - first).unwrap_or(u16::MAX);
        (facts.first, facts.count) = (first as u32, count);
    }

    fn record_creations(&mut self, expr: ExprId, names: &[Symbol]) {
        self.record(expr, |resolver| {
            for &name in names {
                let place = resolver.create(name);
                resolver.found.candidates.extend(place);
            }
        });
    }

    /// The real object that the current scope's names are slots of, unless that is the module's context.
    fn own_context(&self) -> Option<Candidate> {
        let scope = self.found.scope(self.scope);
        match self.object {
            Some(_) => Some(Candidate::NewObject),
            None => scope.is_dynamic.then_some(Candidate::Context(scope.vars.start)),
        }
    }

    /// Notes that `name` exists from here on, and answers where. Nowhere means the module.
    fn create(&mut self, name: Symbol) -> Option<Candidate> {
        if let Some(object) = self.object {
            self.object_slots.insert((object.literal, name));
        }
        self.own_context().or_else(|| {
            let var = self.innermost[name.0 as usize].filter(|_| self.scope != ScopeId::TOP_LEVEL)?;
            let existed = std::mem::replace(&mut self.bindings[var as usize].is_created, true);
            Some(if existed { Candidate::Duplicate } else { Candidate::Definite(var) })
        })
    }

    fn look_up(&mut self, name: Symbol, is_assignment: bool) {
        if self.object.is_some_and(|object| object.has_escaped || self.object_slots.contains(&(object.literal, name))) {
            self.found.candidates.push(Candidate::NewObject);
            self.let_object_escape();
        }
        let first_own_var = self.found.scope(self.scope).vars.start;
        let mut contexts = self.contexts.iter().rev().copied().peekable();
        let mut next = self.innermost[name.0 as usize];
        while let Some(var) = next {
            while let Some(context) = contexts.next_if(|&context| context > var) {
                self.found.candidates.push(Candidate::Context(context));
            }
            let (binding, facts) = (&self.bindings[var as usize], &mut self.found.vars[var as usize]);
            if binding.is_created || var < first_own_var {
                facts.is_assigned |= is_assignment;
                if binding.is_created {
                    return self.found.candidates.push(Candidate::Definite(var));
                }
                facts.is_seen_early = true;
                self.found.candidates.push(Candidate::Maybe(var));
            }
            next = binding.shadowed;
        }
        self.found.candidates.extend(contexts.map(Candidate::Context));
        // The name may be an inherited method, which would be bound to the object.
        if self.object.is_some_and(|object| object.has_parent || OBJECT_SELECTORS.contains(&self.ast.text(name))) {
            self.let_object_escape();
        }
    }

    fn let_object_escape(&mut self) {
        if let Some(object) = &mut self.object {
            object.has_escaped = true;
        }
    }

    fn name_literal(&mut self, value: ExprId, name: Symbol) {
        if let Expr::Closure { .. } = self.ast.expr(value) {
            let scope = self.found.scope_of(value);
            self.found.scopes[scope.0 as usize].name = Some(name);
        }
    }
}

/// Visits, in evaluation order, the parts of `expr` that run in its own scope: not a Closure's or an object's body.
#[inline]
pub fn for_each_operand(ast: &Ast, expr: Expr, mut visit: impl FnMut(ExprId)) {
    match expr {
        Expr::Null
        | Expr::Bool(_)
        | Expr::Int(_)
        | Expr::BigInt(_)
        | Expr::Float(_)
        | Expr::Str(_)
        | Expr::Lookup(_)
        | Expr::This
        | Expr::Context
        | Expr::Closure { .. } => {}
        Expr::Member { object: only, .. }
        | Expr::Create { value: only, .. }
        | Expr::CreateMany { value: only, .. }
        | Expr::Assign { value: only, .. }
        | Expr::Compose(only)
        | Expr::Return(only) => visit(only),
        Expr::Send { receiver: first, args, .. } | Expr::Call { callee: first, args } => {
            visit(first);
            args.of(&ast.args).iter().for_each(|arg| visit(arg.value()));
        }
        Expr::SuperSend { args, .. } => args.of(&ast.args).iter().for_each(|arg| visit(arg.value())),
        Expr::CreateMember { object: left, value: right, .. }
        | Expr::AssignMember { object: left, value: right, .. }
        | Expr::Identical { left, right, .. }
        | Expr::NotEqual { left, right } => [left, right].into_iter().for_each(visit),
        Expr::AssignIndex { object, index, value } => [object, index, value].into_iter().for_each(visit),
        Expr::Object { parent, .. } => parent.into_iter().for_each(visit),
        Expr::Map { factory, entries } => {
            visit(factory);
            entries.of(&ast.sequences).iter().copied().for_each(visit);
        }
    }
}
