//! Slot paths, such as `Enemy.hit` and `waves["boss"].hp`.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use crate::compile::Unit;
use crate::syntax::ast::{Arg, Expr, ExprId};

/// What lies deeper is data, or a bare statement.
pub(super) const MOST_STEPS: usize = 32;

/// The way from a module's context to a slot.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Path(Arc<[Step]>);

/// A slot, or the constant key of a Map's entry.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Slot(Arc<str>),
    Text(Arc<str>),
    Int(i64),
    /// Its bits.
    Float(u64),
    Bool(bool),
    Null,
}

impl Step {
    pub(super) fn of_key(unit: &Unit, key: ExprId) -> Option<Step> {
        let ast = &unit.ast;
        Some(match ast.expr(key) {
            Expr::Str(text) => Step::Text(ast.text(text).into()),
            Expr::Int(value) => Step::Int(value),
            Expr::Float(value) => Step::Float(value.to_bits()),
            Expr::Bool(value) => Step::Bool(value),
            Expr::Null => Step::Null,
            Expr::Send { receiver, selector, args } if ast.text(selector) == "negated" => {
                match (ast.expr(receiver), args.of(&ast.args)) {
                    (Expr::Int(value), []) => Step::Int(-value),
                    (Expr::Float(value), []) => Step::Float((-value).to_bits()),
                    _ => return None,
                }
            }
            _ => return None,
        })
    }
}

impl Path {
    pub fn join(&self, steps: impl IntoIterator<Item = Step>) -> Path {
        Path(self.0.iter().cloned().chain(steps).collect())
    }

    /// The steps that `expr` takes, if it does nothing else; and whether it starts at `this` rather than at a name.
    pub fn read_by(unit: &Unit, mut expr: ExprId) -> Option<(Vec<Step>, bool)> {
        let (ast, mut steps) = (&unit.ast, Vec::new());
        let starts_at_this = loop {
            match ast.expr(expr) {
                _ if steps.len() == MOST_STEPS => return None,
                Expr::This | Expr::Context => break true,
                Expr::Lookup(name) => {
                    steps.push(Step::Slot(ast.text(name).into()));
                    break false;
                }
                Expr::Member { object, name } => {
                    steps.push(Step::Slot(ast.text(name).into()));
                    expr = object;
                }
                Expr::Send { receiver, selector, args } if ast.text(selector) == "at" => {
                    let &[Arg::Positional(key)] = args.of(&ast.args) else { return None };
                    steps.push(Step::of_key(unit, key)?);
                    expr = receiver;
                }
                _ => return None,
            }
        };
        steps.reverse();
        Some((steps, starts_at_this))
    }

    /// The last step, and the way to what it is taken in. The path must not be empty.
    pub fn split(&self) -> (&Step, &[Step]) {
        self.0.split_last().expect("a declaration has a name")
    }
}

impl Deref for Path {
    type Target = [Step];

    fn deref(&self) -> &[Step] {
        &self.0
    }
}

impl Borrow<[Step]> for Path {
    fn borrow(&self) -> &[Step] {
        &self.0
    }
}

impl fmt::Display for Path {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(index, step)| match step {
            Step::Slot(name) if index == 0 => formatter.write_str(name),
            Step::Slot(name) => write!(formatter, ".{name}"),
            Step::Text(text) => write!(formatter, "[{text:?}]"),
            Step::Int(value) => write!(formatter, "[{value}]"),
            Step::Float(bits) => write!(formatter, "[{:?}]", f64::from_bits(*bits)),
            Step::Bool(value) => write!(formatter, "[{value}]"),
            Step::Null => formatter.write_str("[null]"),
        })
    }
}
