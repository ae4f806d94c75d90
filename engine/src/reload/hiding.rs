//! Lets an initializer in an object literal read what it would in a fresh run.
//!
//! In `Boss: Enemy { hp: hp * 2 }` the live object has the slot already, which would hide the inherited one. So the
//! slots that an initializer names, and that its literal makes only from there on, give way while it runs.

use indexmap::IndexMap;

use super::effects::eager_parts;
use super::slots::Place;
use crate::compile::outline::{Declaration, Path, Step};
use crate::heap::{State, Value};
use crate::syntax::ast::Expr;
use crate::vm::{ModuleRef, Vm};

pub(super) struct Hidden {
    pub path: Path,
    pub place: Place,
    pub live: Value,
    /// What its name means without it.
    pub behind: Option<Value>,
}

/// `this` is the object whose literal has the declaration.
pub(super) fn later_slots(vm: &mut Vm, module: ModuleRef, declaration: &Declaration, this: Value) -> Vec<Hidden> {
    let (unit, ast) = (&*module.unit, &*module.unit.ast);
    let Some(object) = this.as_object().filter(|_| declaration.initializer.is_in_object) else { return Vec::new() };
    let named = eager_parts(unit, &declaration.initializer).filter_map(|(_, expr)| match expr {
        Expr::Lookup(name) => Some((name, true)),
        Expr::Member { object, name } if ast.expr(object) == Expr::This => Some((name, false)),
        _ => None,
    });
    let hide = |(symbol, is_bare)| {
        let steps = declaration.path[..declaration.receiver_depth].iter().cloned();
        let path = Path::default().join(steps.chain([Step::Slot(ast.text(symbol).into())]));
        unit.outline().declaration(&path).filter(|other| other.span.start >= declaration.span.start)?;
        let name = module.name(&mut vm.heap, symbol);
        let (place, live) = (Place::Slot(object, name), object.slot(name)?.get());
        let outer = module.scopes(vm.realm).filter(|_| is_bare).find_map(|scope| Some(scope.slot(name)?.get()));
        let behind = outer.or_else(|| Some(vm.lookup(object.shape().parent, name)?.0));
        let most = if behind.is_some() { State::Closed } else { State::Open };
        (object.state() <= most).then_some(Hidden { path, place, live, behind })
    };
    named.collect::<IndexMap<_, _>>().into_iter().filter_map(hide).collect()
}
