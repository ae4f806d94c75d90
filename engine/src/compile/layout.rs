//! What the Closures of a literal hold, in terms that two versions of a file share.

use super::Unit;
use super::scopes::{Candidate, ScopeId};
use crate::syntax::ast::Expr;

/// The captures of a Closure, in order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout(Vec<Held>);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Held {
    ReturnHome,
    MethodHome,
    /// A dynamic scope has no name.
    Variable(Option<Box<str>>, Storage),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Storage {
    Copy,
    Cell,
    /// A cell that is empty until the variable is created.
    EarlyCell,
}

/// For each capture that new code takes, how to get it from an old Closure.
#[derive(Debug)]
pub struct Adapter(pub Vec<Conversion>);

/// Each names one of the old Closure's captures.
#[derive(Clone, Copy, Debug)]
pub enum Conversion {
    Keep(usize),
    Unbox(usize),
    Box(usize),
    NoHome,
}

impl Layout {
    pub fn of(unit: &Unit, id: ScopeId) -> Layout {
        let (scopes, scope) = (&unit.scopes, unit.scopes.scope(id));
        let candidates = scopes.uses(id);
        let variables = scopes.captures(id).into_iter().map(|capture| {
            let var = scopes.vars[capture.var as usize];
            let storage = match capture.is_cell {
                false => Storage::Copy,
                true if var.is_seen_early && candidates.contains(&Candidate::Maybe(capture.var)) => Storage::EarlyCell,
                true => Storage::Cell,
            };
            Held::Variable(var.name.map(|name| unit.ast.text(name).into()), storage)
        });
        let homes = [(scope.captures_home(), Held::ReturnHome), (scope.has_super, Held::MethodHome)];
        Layout(homes.into_iter().filter_map(|(has, home)| has.then_some(home)).chain(variables).collect())
    }

    /// How Closures like this can run the literal `id`, whose layout is `wanted`; or else what they lack.
    pub fn adapter(&self, wanted: &Layout, unit: &Unit, id: ScopeId) -> Result<Adapter, String> {
        // A method is sent, which gives it homes of its own.
        let is_method = unit.outline().literal(id).is_method;
        let home = |home: &Held, may_lack: bool, what: &str| match self.0.iter().position(|held| held == home) {
            Some(index) => Ok(Conversion::Keep(index)),
            None if may_lack => Ok(Conversion::NoHome),
            None => Err(what.to_owned()),
        };
        let convert = |(position, held): (usize, &Held)| match held {
            Held::ReturnHome => home(held, is_method, "a function for `^` to leave"),
            Held::MethodHome => home(held, is_method || unit.scopes.scope(id).is_outermost, "a method for `super`"),
            Held::Variable(name, storage) => {
                let lack = || name.as_ref().map_or("an outer `context`".into(), |name| format!("`{name}`"));
                // Variables of one name are told apart by how far out they are.
                let (old, new) = (self.variables(name), wanted.variables(name));
                let mut pairs = old.iter().zip(&new).filter(|_| old.len() == new.len());
                let (&(index, had), _) = pairs.find(|(_, new)| new.0 == position).ok_or_else(lack)?;
                match (had, storage) {
                    (Storage::EarlyCell, Storage::Copy | Storage::Cell) => Err(lack()),
                    (Storage::Cell, Storage::Copy) => Ok(Conversion::Unbox(index)),
                    (Storage::Copy, Storage::Cell | Storage::EarlyCell) if assigns(unit, id, name.as_deref()) => {
                        Err(format!("{} as a variable that it can assign", lack()))
                    }
                    (Storage::Copy, Storage::Cell | Storage::EarlyCell) => Ok(Conversion::Box(index)),
                    _ => Ok(Conversion::Keep(index)),
                }
            }
        };
        wanted.0.iter().enumerate().map(convert).collect::<Result<_, _>>().map(Adapter)
    }

    fn variables(&self, name: &Option<Box<str>>) -> Vec<(usize, Storage)> {
        let named = self.0.iter().enumerate().filter_map(|(index, held)| match held {
            Held::Variable(other, storage) if other == name => Some((index, *storage)),
            _ => None,
        });
        named.collect()
    }
}

fn assigns(unit: &Unit, id: ScopeId, wanted: Option<&str>) -> bool {
    let exprs = &unit.ast.exprs[unit.outline().literal(id).exprs.clone()];
    exprs.iter().any(|expr| matches!(*expr, Expr::Assign { name, .. } if Some(unit.ast.text(name)) == wanted))
}
