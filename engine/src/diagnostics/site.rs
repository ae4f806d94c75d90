//! What the user wrote at the place of a failure, and what is in scope there.

use crate::compile::Unit;
use crate::compile::scopes::{Role, ScopeId};
use crate::syntax::Span;
use crate::syntax::ast::{Arg, Ast, Expr, ExprId, Run, Symbol};
use crate::vm::{ModuleRef, TraceEntry};

/// Anything longer is not quoted in a hint.
const LONGEST_QUOTE: usize = 50;
const DEEPEST_QUOTE: usize = 8;

#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub unit: &'a Unit,
    pub module: ModuleRef,
    /// The function that was running. Blocks that were inlined into it do not count.
    pub function: ScopeId,
    pub span: Span,
}

impl<'a> Site<'a> {
    pub fn new(entry: Option<&'a TraceEntry>, module: Option<ModuleRef>) -> Option<Site<'a>> {
        let (entry, module) = entry.zip(module)?;
        Some(Site { unit: &entry.unit, module, function: entry.scope, span: entry.span })
    }

    pub fn ast(self) -> &'a Ast {
        &self.unit.ast
    }

    /// The expressions that are underlined here, innermost first. An `if` and its condition can share a span.
    pub fn exprs(self) -> impl Iterator<Item = Expr> {
        let ast = self.ast();
        ast.spans.iter().zip(&ast.exprs).filter(move |(span, _)| **span == self.span).map(|(_, &expr)| expr)
    }

    /// The receiver and the arguments, if this is a send of `name` or a read of it.
    pub fn access(self, name: &str) -> Option<(ExprId, Option<Run<Arg>>)> {
        self.exprs().find_map(|expr| match expr {
            Expr::Member { object, name: read } if self.ast().text(read) == name => Some((object, None)),
            Expr::Send { receiver, selector, args } if self.ast().text(selector) == name => {
                Some((receiver, Some(args)))
            }
            _ => None,
        })
    }

    pub fn line(self, expr: ExprId) -> u32 {
        self.unit.source.line_column(self.ast().span(expr).start).0
    }

    pub fn scopes(self) -> impl Iterator<Item = ScopeId> {
        (0..self.unit.scopes.scopes.len() as u32).map(ScopeId)
    }

    /// Whether the failure is in the text of `scope`.
    pub fn is_inside(self, scope: ScopeId) -> bool {
        self.unit.scopes.scope(scope).literal.is_none_or(|literal| self.is_within(self.ast().span(literal)))
    }

    fn is_within(self, span: Span) -> bool {
        span.start <= self.span.start && self.span.end <= span.end
    }

    /// Whether the failure is in an object literal, and not in one of its methods.
    pub fn is_in_object_body(self) -> bool {
        let literals = self.ast().spans.iter().zip(&self.ast().exprs).filter(|&(&span, expr)| {
            self.is_within(span) && matches!(expr, Expr::Object { .. } | Expr::Closure { .. })
        });
        matches!(literals.max_by_key(|(span, _)| span.start), Some((_, Expr::Object { .. })))
    }

    /// The scopes around the failure, and the blocks of their control forms.
    pub fn nearby_scopes(self) -> impl Iterator<Item = ScopeId> {
        let mut skipped_until = ScopeId::TOP_LEVEL;
        self.scopes().filter(move |&id| {
            let scope = self.unit.scopes.scope(id);
            if scope.role == Role::Closure && !self.is_inside(id) {
                skipped_until = skipped_until.max(scope.end);
            }
            id >= skipped_until
        })
    }

    /// The names that the items of `scope` create, each with its item.
    pub fn creations(self, scope: ScopeId) -> impl Iterator<Item = (&'a str, ExprId)> {
        let ast = self.ast();
        let items = match self.unit.scopes.scope(scope).literal.map(|literal| ast.expr(literal)) {
            Some(Expr::Closure { body, .. }) => body.of(&ast.sequences),
            _ => &ast.top_level,
        };
        let names = move |item: ExprId| match &ast.exprs[item.0 as usize] {
            Expr::Create { name, .. } => std::slice::from_ref(name),
            Expr::CreateMany { names, .. } => names.of(&ast.name_lists),
            _ => &[],
        };
        items.iter().flat_map(move |&item| names(item).iter().map(move |&name| (ast.text(name), item)))
    }

    /// The parameters and locals of the Closures around the failure, innermost first.
    pub fn locals(self) -> Vec<&'a str> {
        let around = self.scopes().skip(1).filter(|&scope| self.is_inside(scope));
        let mut names = Vec::new();
        for scope in around {
            names.extend(self.unit.params(scope).iter().map(|param| self.ast().text(param.name)));
            names.extend(self.creations(scope).map(|(name, _)| name));
        }
        names.reverse();
        names
    }

    /// `expr` as source text, if it is short and simple.
    pub fn quote(self, expr: ExprId) -> Option<String> {
        Quoter { site: self, depth: 0 }.expr(expr)
    }

    /// As [`Site::quote`], in parentheses if a suffix or an operator would otherwise bind to a part of it.
    pub fn quote_operand(self, expr: ExprId) -> Option<String> {
        Quoter { site: self, depth: 0 }.operand(expr)
    }

    /// What goes between the parentheses.
    pub fn quote_arguments(self, args: Run<Arg>) -> Option<String> {
        Quoter { site: self, depth: 0 }.arguments(args)
    }
}

/// Writes source text back from the tree, whose spans mark only the part of a send or a call that is underlined.
#[derive(Clone, Copy)]
struct Quoter<'a> {
    site: Site<'a>,
    depth: usize,
}

impl<'a> Quoter<'a> {
    fn expr(self, id: ExprId) -> Option<String> {
        let inner = Quoter { depth: self.depth + 1, ..self };
        let (ast, marked) = (self.site.ast(), self.marked(id));
        if inner.depth > DEEPEST_QUOTE || marked.len() > LONGEST_QUOTE {
            return None;
        }
        let text = match ast.expr(id) {
            Expr::Member { object, .. } => format!("{}.{marked}", inner.operand(object)?),
            Expr::Call { .. } if self.is_array_literal(id) => marked.into(),
            Expr::Call { callee, args } => format!("{}({})", inner.operand(callee)?, inner.arguments(args)?),
            Expr::Send { receiver, selector, args } => inner.send(id, receiver, selector, args)?,
            Expr::NotEqual { left, right } | Expr::Identical { left, right, .. } => {
                format!("{} {marked} {}", inner.operand(left)?, inner.operand(right)?)
            }
            Expr::Null | Expr::Bool(_) | Expr::Int(_) | Expr::BigInt(_) | Expr::Float(_) | Expr::Str(_) => {
                marked.into()
            }
            Expr::Lookup(_) | Expr::This | Expr::Context | Expr::Object { .. } | Expr::Map { .. } => marked.into(),
            Expr::Closure { .. } if marked.contains("=>") && !marked.starts_with('{') => marked.into(),
            _ => return None,
        };
        Some(text).filter(|text| text.len() <= LONGEST_QUOTE && !text.contains(['\n', '\r']))
    }

    fn send(self, id: ExprId, receiver: ExprId, selector: Symbol, args: Run<Arg>) -> Option<String> {
        let (ast, marked) = (self.site.ast(), self.marked(id));
        let receiver = self.operand(receiver)?;
        match args.of(&ast.args) {
            [] if self.is_operator(id) => Some(format!("{marked}{receiver}")),
            [right] if self.is_operator(id) => Some(format!("{receiver} {marked} {}", self.operand(right.value())?)),
            _ if ast.text(selector) == marked => Some(format!("{receiver}.{marked}({})", self.arguments(args)?)),
            _ => (ast.text(selector) == "at").then(|| format!("{receiver}{marked}")),
        }
    }

    fn operand(self, id: ExprId) -> Option<String> {
        let needs_group = self.is_operator(id) || matches!(self.site.ast().expr(id), Expr::Closure { .. });
        self.expr(id).map(|text| if needs_group { format!("({text})") } else { text })
    }

    fn arguments(self, args: Run<Arg>) -> Option<String> {
        let ast = self.site.ast();
        let args = Some(args.of(&ast.args)).filter(|args| args.len() <= DEEPEST_QUOTE)?;
        let quote = |arg: &Arg| {
            let value = self.expr(arg.value())?;
            Some(match *arg {
                Arg::Positional(_) => value,
                Arg::Spread(_) => format!("...{value}"),
                Arg::Named(label, _) => format!("{}: {value}", ast.text(label)),
            })
        };
        let text = args.iter().map(quote).collect::<Option<Vec<String>>>()?.join(", ");
        (text.len() <= LONGEST_QUOTE).then_some(text)
    }

    fn is_operator(self, id: ExprId) -> bool {
        matches!(self.site.ast().expr(id), Expr::Send { .. } | Expr::NotEqual { .. } | Expr::Identical { .. })
            && self.marked(id).chars().all(|scalar| "!%&*+-/<=>|~".contains(scalar))
    }

    /// Its callee is a name that the text does not have.
    fn is_array_literal(self, id: ExprId) -> bool {
        let ast = self.site.ast();
        matches!(ast.expr(id), Expr::Call { callee, .. } if matches!(ast.expr(callee), Expr::Lookup(_)))
            && self.marked(id).starts_with('[')
    }

    fn marked(self, id: ExprId) -> &'a str {
        let span = self.site.ast().span(id);
        &self.site.unit.source.text()[span.start as usize..span.end as usize]
    }
}
