//! Finds the unedited data that was computed from something edited, by the paths that its text reads.

use hashbrown::{HashMap, HashSet};

use super::effects::eager_parts;
use crate::compile::Unit;
use crate::compile::outline::{Declaration, Kind, Path, Step};
use crate::compile::scopes::Candidate;
use crate::syntax::ast::{Expr, ExprId, Symbol};

/// A function may call one that is declared later. Each pass follows one more such call.
const MOST_PASSES: usize = 8;

/// What is edited, or depends on that.
struct Affected<'a> {
    unit: &'a Unit,
    /// Whether each is a Closure, which matters only to what calls it.
    paths: HashMap<Path, bool>,
    /// By symbol: whether some path ends with it. Most expressions need no closer look.
    is_named: Vec<bool>,
    symbols: HashMap<&'a str, usize>,
    has_keys: bool,
}

/// Answers the stale declarations of `unit` in source order, then the objects that composed a copy of something edited.
pub(super) fn find(unit: &Unit, edited: &[(Path, Kind)]) -> Vec<Path> {
    let (outline, ast) = (unit.outline(), &*unit.ast);
    let symbols = (0..ast.symbols.len()).map(|index| (ast.text(Symbol(index as u32)), index)).collect();
    let is_named = vec![false; ast.symbols.len()];
    let mut affected = Affected { unit, paths: HashMap::new(), is_named, symbols, has_keys: false };
    edited.iter().for_each(|(path, kind)| affected.add(path, *kind));

    let is_candidate = |it: &&Declaration| matches!(it.kind, Kind::Closure | Kind::Data) && !affected.covers(&it.path);
    let mut candidates: Vec<&Declaration> = outline.declarations.iter().filter(is_candidate).collect();
    let mut stale = HashSet::new();
    for _ in 0..MOST_PASSES {
        let count = candidates.len();
        candidates.retain(|declaration| {
            let is_affected = affected.is_read_by(declaration);
            if is_affected {
                affected.add(&declaration.path, declaration.kind);
                stale.extend((declaration.kind == Kind::Data).then_some(&declaration.path));
            }
            !is_affected
        });
        if candidates.len() == count {
            break;
        }
    }

    let copied: HashSet<&[Step]> = edited
        .iter()
        .filter(|(_, kind)| *kind != Kind::Closure)
        .flat_map(|(path, _)| [&**path, path.split().1])
        .collect();
    let compositions = outline.statements.iter().flat_map(|statement| &statement.composes);
    let composed = compositions
        .filter(|(_, source)| Path::read_by(unit, *source).is_some_and(|(steps, _)| copied.contains(&*steps)));
    let has_stale_parent = |declaration: &&Declaration| {
        let parent = declaration.parent.and_then(|parent| Path::read_by(unit, parent));
        parent.is_some_and(|(steps, _)| affected.covers(&steps)) && !affected.covers(&declaration.path)
    };
    stale.extend(outline.declarations.iter().filter(has_stale_parent).map(|declaration| &declaration.path));
    let declared = outline.declarations.iter().map(|declaration| &declaration.path).filter(|path| stale.contains(path));
    declared.chain(composed.map(|(object, _)| object)).cloned().collect()
}

impl Affected<'_> {
    fn add(&mut self, path: &Path, kind: Kind) {
        self.paths.insert(path.clone(), kind == Kind::Closure);
        match path.split().0 {
            Step::Slot(name) => self.symbols.get(&**name).into_iter().for_each(|&index| self.is_named[index] = true),
            _ => self.has_keys = true,
        }
    }

    /// Whether `path` was edited, or is part of something that was evaluated again.
    fn covers(&self, path: &[Step]) -> bool {
        (1..=path.len())
            .any(|len| self.paths.get(&path[..len]).is_some_and(|&is_closure| len == path.len() || !is_closure))
    }

    fn is_read_by(&self, declaration: &Declaration) -> bool {
        let (unit, exprs) = (self.unit, declaration.initializer.exprs.clone());
        let this = match declaration.kind {
            Kind::Closure => declaration.path.split().1,
            _ => &declaration.path[..declaration.receiver_depth],
        };
        // A Closure that is only stored has computed nothing. One that is passed to a call may have.
        let is_passed = |(_, expr)| matches!(expr, Expr::Send { .. });
        let mut parts = exprs.map(|index| ExprId(index as u32));
        if !parts.any(|id| self.reads(id, this)) {
            return false;
        }
        declaration.kind == Kind::Closure
            || eager_parts(unit, &declaration.initializer).any(|part| is_passed(part) || self.reads(part.0, this))
    }

    fn reads(&self, id: ExprId, this: &[Step]) -> bool {
        let ast = &*self.unit.ast;
        let is_named = |name: Symbol| self.is_named[name.0 as usize];
        let (read, selector, is_call) = match ast.expr(id) {
            Expr::Lookup(name) | Expr::Member { name, .. } if is_named(name) => (id, None, false),
            Expr::Call { callee, .. } if matches!(ast.expr(callee), Expr::Lookup(name) if is_named(name)) => {
                (callee, None, true)
            }
            Expr::Send { receiver, selector, .. } if is_named(selector) => (receiver, Some(selector), true),
            Expr::Send { selector, .. } if self.has_keys && ast.text(selector) == "at" => (id, None, false),
            _ => return false,
        };
        let is_local = matches!(ast.expr(read), Expr::Lookup(_))
            && matches!(self.unit.scopes.candidates_of(read).last(), Some(Candidate::Definite(_)));
        let Some((mut steps, starts_at_this)) = Path::read_by(self.unit, read).filter(|_| !is_local) else {
            return false;
        };
        steps.extend(selector.map(|selector| Step::Slot(ast.text(selector).into())));
        let is_affected = |path: &[Step]| self.paths.get(path).is_some_and(|&is_closure| is_call || !is_closure);
        !starts_at_this && is_affected(&steps) || is_affected(&[this, &steps].concat())
    }
}
