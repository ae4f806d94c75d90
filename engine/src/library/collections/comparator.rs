//! Recognises the comparators that `sort` need not call.
//!
//! ```text
//! (a, b) => a.position.y > b.position.y
//! (a, b) => Text.compare(a.name, b.name) < 0
//! ```
//!
//! Reading a slot runs nothing, and the Number prototypes are frozen. So while
//! the keys are reals or Strings, nobody can tell that no call was made.

use crate::heap::{Name, Value};
use crate::library::text;
use crate::syntax::ast::{Arg, Expr, ExprId};
use crate::vm::{ModuleRef, Vm};

/// The default is what an omitted comparator means.
#[derive(Default)]
pub struct SimpleOrder {
    /// The slots that lead from an element to its key.
    pub path: Vec<Name>,
    /// Whether the keys must be Strings, rather than reals.
    pub is_of_text: bool,
    pub is_descending: bool,
}

impl SimpleOrder {
    pub fn of(vm: &mut Vm, less: Value) -> Option<SimpleOrder> {
        // A Closure with slots of its own may have its own `call`.
        let closure = less.as_closure().filter(|_| less.as_object().is_some_and(|less| less.is_pristine()))?;
        let (module, literal) = vm.literal_of(closure)?;
        let ast = &module.unit.ast;
        let Expr::Closure { params, body } = ast.expr(literal) else { return None };
        let (&[first, second], &[only]) = (params.of(&ast.params), body.of(&ast.sequences)) else { return None };
        let Expr::Send { receiver, selector, args } = ast.expr(only) else { return None };
        let (&[Arg::Positional(argument)], "<" | ">") = (args.of(&ast.args), ast.text(selector)) else { return None };

        let is_of_text = ast.expr(argument) == Expr::Int(0);
        let mut sides = if is_of_text { compared_texts(vm, module, receiver)? } else { [receiver, argument] };
        let mut path = Vec::new();
        let roots = loop {
            match sides.map(|side| ast.expr(side)) {
                [Expr::Lookup(left), Expr::Lookup(right)] => break [left, right],
                [Expr::Member { object: left, name }, Expr::Member { object: right, name: other }] if name == other => {
                    path.push(module.name(&mut vm.heap, name));
                    sides = [left, right];
                }
                _ => return None,
            }
        };
        path.reverse();
        let is_swapped = roots == [second.name, first.name];
        let compares_parameters = !second.is_rest && (is_swapped || roots == [first.name, second.name]);
        let is_descending = is_swapped != (ast.text(selector) == ">");
        compares_parameters.then_some(SimpleOrder { path, is_of_text, is_descending })
    }
}

/// The two arguments of `send`, if it reaches the library's `compare` through a module-level name.
fn compared_texts(vm: &mut Vm, module: ModuleRef, send: ExprId) -> Option<[ExprId; 2]> {
    let ast = &module.unit.ast;
    let Expr::Send { receiver, selector, args } = ast.expr(send) else { return None };
    let &[Arg::Positional(left), Arg::Positional(right)] = args.of(&ast.args) else { return None };
    let Expr::Lookup(owner) = ast.expr(receiver) else { return None };
    if !module.unit.scopes.candidates_of(receiver).is_empty() {
        return None;
    }
    let owner = module.context.slot(module.name(&mut vm.heap, owner))?.get();
    let selector = module.name(&mut vm.heap, selector);
    let method = vm.lookup(owner, selector)?.0.as_closure()?;
    vm.native_of(method).is_some_and(text::is_compare).then_some([left, right])
}
