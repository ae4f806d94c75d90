//! The selectors that the compiler treats specially, and the sends that it inlines.

use hashbrown::HashSet;

use super::bytecode::{Arithmetic, BinaryOp, Comparison, IntegerOp, UnaryOp};
use super::scopes::Scopes;
use crate::syntax::ast::{Arg, Ast, Expr, ExprId, Run, Symbol};

/// The names of `Object`'s slots. A bare name in an object body can reach these through `this`.
pub const OBJECT_SELECTORS: &[&str] = &[
    "==",
    "alias",
    "and",
    "call",
    "caseOf",
    "close",
    "construct",
    "ensure",
    "freeze",
    "future",
    "hasSlot",
    "hash",
    "ifFalse",
    "ifNotNull",
    "ifNull",
    "ifTrue",
    "ifTrueIfFalse",
    "init",
    "match",
    "not",
    "or",
    "parallel",
    "parent",
    "removeSlot",
    "slotNames",
    "slotValue",
    "untilFalse",
    "untilTrue",
    "whileFalse",
    "whileTrue",
    "without",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selector {
    Other,
    Binary(BinaryOp),
    Unary(UnaryOp),
    If {
        when: bool,
    },
    IfElse,
    /// `or` stops at `true`, and `and` at `false`.
    Logic {
        stops_at: bool,
    },
    Loop {
        tests_first: bool,
        repeats_when: bool,
    },
    Each,
    EachStep,
    Ensure,
    Handle,
    IfNull {
        when: bool,
    },
    CaseOf,
}

impl Selector {
    pub fn of(text: &str) -> Selector {
        let arithmetic = |op| Selector::Binary(BinaryOp::Arithmetic(op));
        let integer = |op| Selector::Binary(BinaryOp::Integer(op));
        let compare = |op| Selector::Binary(BinaryOp::Compare(op));
        match text {
            "+" => arithmetic(Arithmetic::Add),
            "-" => arithmetic(Arithmetic::Subtract),
            "*" => arithmetic(Arithmetic::Multiply),
            "/" => arithmetic(Arithmetic::Divide),
            "div" => integer(IntegerOp::Quotient),
            "%" | "mod" => integer(IntegerOp::Remainder),
            "bitAnd" => integer(IntegerOp::And),
            "bitOr" => integer(IntegerOp::Or),
            "bitXor" => integer(IntegerOp::Xor),
            "shiftLeft" => integer(IntegerOp::ShiftLeft),
            "shiftRight" => integer(IntegerOp::ShiftRight),
            "<" => compare(Comparison::Less),
            "<=" => compare(Comparison::LessOrEqual),
            ">" => compare(Comparison::Greater),
            ">=" => compare(Comparison::GreaterOrEqual),
            "==" => compare(Comparison::Equal),
            "at" => Selector::Binary(BinaryOp::At),
            "add" => Selector::Binary(BinaryOp::Append),
            "negated" => Selector::Unary(UnaryOp::Negate),
            "not" => Selector::Unary(UnaryOp::Not),
            "size" => Selector::Unary(UnaryOp::Size),
            "ifTrue" => Selector::If { when: true },
            "ifFalse" => Selector::If { when: false },
            "ifTrueIfFalse" => Selector::IfElse,
            "and" => Selector::Logic { stops_at: false },
            "or" => Selector::Logic { stops_at: true },
            "whileTrue" => Selector::Loop { tests_first: true, repeats_when: true },
            "whileFalse" => Selector::Loop { tests_first: true, repeats_when: false },
            "untilTrue" => Selector::Loop { tests_first: false, repeats_when: false },
            "untilFalse" => Selector::Loop { tests_first: false, repeats_when: true },
            "each" => Selector::Each,
            "eachStep" => Selector::EachStep,
            "ensure" => Selector::Ensure,
            "handle" => Selector::Handle,
            "ifNull" => Selector::IfNull { when: true },
            "ifNotNull" => Selector::IfNull { when: false },
            "caseOf" => Selector::CaseOf,
            _ => Selector::Other,
        }
    }
}

/// A block whose guard fails is compiled again with all that is inlined in it, so this bounds the copies of any code.
const MOST_GUARD_DEPTH: u8 = 48;

/// A send whose blocks are literals, so that it can be compiled into the function around it.
#[derive(Clone, Copy, Debug)]
pub enum Control {
    If {
        condition: ExprId,
        when: bool,
        then: ExprId,
        otherwise: Option<ExprId>,
    },
    Logic {
        left: ExprId,
        stops_at: bool,
        right: ExprId,
    },
    Loop {
        condition: ExprId,
        body: ExprId,
        tests_first: bool,
        repeats_when: bool,
    },
    Each {
        source: ExprId,
        body: ExprId,
    },
    /// `Range(from, to).each(body)`, or `eachStep`.
    Count {
        call: ExprId,
        range: ExprId,
        from: ExprId,
        to: ExprId,
        step: Option<ExprId>,
        body: ExprId,
    },
    Ensure {
        body: ExprId,
        cleanup: ExprId,
    },
    Handle {
        prototype: ExprId,
        body: ExprId,
        handler: ExprId,
    },
    IfNull {
        subject: ExprId,
        when: bool,
        block: ExprId,
    },
    /// `caseOf` on a Map literal whose keys are distinct constants, but for a last `Any`.
    Switch {
        subject: ExprId,
        factory: ExprId,
        /// Each key, and then its block.
        cases: Run<ExprId>,
    },
}

impl Control {
    /// Recognises a send. The scopes of its Closure literals must have been resolved.
    pub fn of(ast: &Ast, scopes: &Scopes, selector: Selector, receiver: ExprId, args: &[Arg]) -> Option<Control> {
        let block = |expr: ExprId, most_params: usize| {
            let Expr::Closure { params, .. } = ast.expr(expr) else { return None };
            let params = params.of(&ast.params);
            let is_plain = params.len() <= most_params && params.iter().all(|p| p.default.is_none() && !p.is_rest);
            let scope = scopes.scope(scopes.scope_of(expr));
            (is_plain && !scope.is_dynamic && scope.guard_depth < MOST_GUARD_DEPTH).then_some(expr)
        };
        let count = |step: Option<ExprId>, body: ExprId| {
            let Expr::Call { callee, args } = ast.expr(receiver) else { return None };
            let &[Arg::Positional(from), Arg::Positional(to)] = args.of(&ast.args) else { return None };
            let is_range = matches!(ast.expr(callee), Expr::Lookup(name) if ast.text(name) == "Range");
            is_range.then_some(Control::Count { call: receiver, range: callee, from, to, step, body: block(body, 1)? })
        };
        Some(match (selector, args) {
            (Selector::If { when }, &[Arg::Positional(then)]) => {
                Control::If { condition: receiver, when, then: block(then, 0)?, otherwise: None }
            }
            (Selector::IfElse, &[Arg::Positional(then), Arg::Positional(otherwise)]) => {
                let (then, otherwise) = (block(then, 0)?, Some(block(otherwise, 0)?));
                Control::If { condition: receiver, when: true, then, otherwise }
            }
            (Selector::Logic { stops_at }, &[Arg::Positional(right)]) => {
                Control::Logic { left: receiver, stops_at, right: block(right, 0)? }
            }
            (Selector::Loop { tests_first, repeats_when }, &[Arg::Positional(argument)]) => {
                let (first, second) = (block(receiver, 0)?, block(argument, 0)?);
                let (condition, body) = if tests_first { (first, second) } else { (second, first) };
                Control::Loop { condition, body, tests_first, repeats_when }
            }
            (Selector::Each, &[Arg::Positional(body)]) => {
                return count(None, body).or_else(|| Some(Control::Each { source: receiver, body: block(body, 2)? }));
            }
            (Selector::EachStep, &[Arg::Positional(step), Arg::Positional(body)]) => count(Some(step), body)?,
            (Selector::Ensure, &[Arg::Positional(cleanup)]) => {
                Control::Ensure { body: block(receiver, 0)?, cleanup: block(cleanup, 0)? }
            }
            (Selector::Handle, &[Arg::Positional(body), Arg::Positional(handler)]) => {
                Control::Handle { prototype: receiver, body: block(body, 0)?, handler: block(handler, 1)? }
            }
            (Selector::IfNull { when }, &[Arg::Positional(argument)]) => {
                Control::IfNull { subject: receiver, when, block: block(argument, usize::from(!when))? }
            }
            (Selector::CaseOf, &[Arg::Positional(map)]) => {
                let Expr::Map { factory, entries: cases } = ast.expr(map) else { return None };
                let pairs = cases.of(&ast.sequences).as_chunks().0;
                let is_plain = scopes.candidates_of(factory).is_empty()
                    && pairs.iter().all(|&[_, action]| block(action, 0).is_some());
                (is_plain && has_plain_keys(ast, scopes, pairs)).then_some(Control::Switch {
                    subject: receiver,
                    factory,
                    cases,
                })?
            }
            _ => return None,
        })
    }

    /// The Closure literals that are inlined.
    pub fn blocks(self, ast: &Ast) -> impl Iterator<Item = ExprId> {
        let mut others: &[ExprId] = &[];
        let (first, second) = match self {
            Control::Switch { cases, .. } => {
                others = cases.of(&ast.sequences);
                (others[1], None)
            }
            Control::If { then, otherwise, .. } => (then, otherwise),
            Control::Loop { condition, body, .. } => (condition, Some(body)),
            Control::Ensure { body, cleanup: other } | Control::Handle { body, handler: other, .. } => {
                (body, Some(other))
            }
            Control::Logic { right: block, .. }
            | Control::Each { body: block, .. }
            | Control::Count { body: block, .. }
            | Control::IfNull { block, .. } => (block, None),
        };
        std::iter::once(first).chain(second).chain(others.iter().copied().skip(3).step_by(2))
    }

    /// A fresh Closure literal has no slots and `Object` is frozen, so a send to one needs no guard.
    pub fn is_guarded(self) -> bool {
        !matches!(self, Control::Loop { .. } | Control::Ensure { .. })
    }
}

/// Whether the keys are one or more distinct constants, and then perhaps an `Any` that is no local.
fn has_plain_keys(ast: &Ast, scopes: &Scopes, cases: &[[ExprId; 2]]) -> bool {
    #[derive(PartialEq, Eq, Hash)]
    enum Key {
        Null,
        Bool(bool),
        Int(i64),
        Str(Symbol),
    }

    let constant = |key: ExprId| match ast.expr(key) {
        Expr::Null => Some(Key::Null),
        Expr::Bool(value) => Some(Key::Bool(value)),
        Expr::Int(value) => Some(Key::Int(value)),
        Expr::Str(text) => Some(Key::Str(text)),
        Expr::Send { receiver, selector, args } if ast.text(selector) == "negated" => {
            match (ast.expr(receiver), args.of(&ast.args)) {
                (Expr::Int(value), []) => Some(Key::Int(-value)),
                _ => None,
            }
        }
        _ => None,
    };
    let Some((&[last, _], others)) = cases.split_last() else { return false };
    let is_any = matches!(ast.expr(last), Expr::Lookup(name) if ast.text(name) == "Any");
    let has_any = is_any && !others.is_empty() && scopes.candidates_of(last).is_empty();
    let mut seen = HashSet::new();
    (if has_any { others } else { cases }).iter().all(|&[key, _]| constant(key).is_some_and(|key| seen.insert(key)))
}
