//! Sorts the items of the top level, and of the literals there, into declarations and bare statements.

use hashbrown::HashMap;

use super::fingerprints::Fingerprints;
use super::path::MOST_STEPS;
use super::{Declaration, Fingerprint, Initializer, Kind, Path, Statement, Step};
use crate::compile::Unit;
use crate::compile::scopes::ScopeId;
use crate::syntax::Span;
use crate::syntax::ast::{Expr, ExprId, Symbol};

pub(super) fn find(unit: &Unit, prints: &Fingerprints) -> (Vec<Declaration>, Vec<Statement>, HashMap<Path, usize>) {
    let (declarations, statements, paths) = Default::default();
    let mut finder = Finder { unit, prints, declarations, statements, paths };
    let top_level = Body { path: &Path::default() };
    unit.ast.top_level.iter().for_each(|&item| finder.item(item, top_level));
    (finder.declarations, finder.statements, finder.paths)
}

/// The top level, or an object literal.
#[derive(Clone, Copy)]
struct Body<'a> {
    path: &'a Path,
}

struct Finder<'a> {
    unit: &'a Unit,
    prints: &'a Fingerprints,
    declarations: Vec<Declaration>,
    statements: Vec<Statement>,
    paths: HashMap<Path, usize>,
}

impl Finder<'_> {
    fn item(&mut self, item: ExprId, body: Body<'_>) {
        let ast = &*self.unit.ast;
        let slot = |name: Symbol| Step::Slot(ast.text(name).into());
        match ast.expr(item) {
            Expr::Create { name, value } => self.declare(item, body.path.join([slot(name)]), value, None, body),
            Expr::CreateMany { names, value } => {
                for (index, &name) in names.of(&ast.name_lists).iter().enumerate() {
                    self.declare(item, body.path.join([slot(name)]), value, Some(index), body);
                }
            }
            Expr::CreateMember { object, name, value } => match Path::read_by(self.unit, object) {
                Some((steps, starts_at_this)) => {
                    let is_own = starts_at_this || self.paths.contains_key(&body.path.join(steps[..1].to_vec()));
                    let start = if is_own { body.path } else { &Path::default() };
                    self.declare(item, start.join(steps.into_iter().chain([slot(name)])), value, None, body);
                }
                None => self.statement(item, body, None),
            },
            _ => self.statement(item, body, None),
        }
    }

    fn statement(&mut self, item: ExprId, body: Body<'_>, repeats: Option<Path>) {
        let prints = &self.prints[item];
        self.statements.push(Statement {
            fingerprint: Fingerprint::of((prints.shell, body.path)),
            repeats,
            composes: match self.unit.ast.expr(item) {
                Expr::Compose(source) => Some((body.path.clone(), source)),
                _ => None,
            },
            span: Span { start: prints.start, end: prints.start },
        });
    }

    fn declare(&mut self, item: ExprId, path: Path, value: ExprId, element: Option<usize>, body: Body<'_>) {
        if self.paths.try_insert(path.clone(), self.declarations.len()).is_err() {
            return self.statement(item, body, Some(path));
        }
        let (ast, index, exprs) = (&*self.unit.ast, self.declarations.len(), self.prints.extent(value));
        self.declarations.push(Declaration {
            path: path.clone(),
            kind: Kind::Data,
            fingerprint: Fingerprint::of((self.prints[value].whole, element)),
            initializer: Initializer {
                value,
                scopes: self.scopes_in(exprs.clone()),
                exprs,
                is_in_object: !body.path.is_empty(),
            },
            is_on_this: matches!(ast.expr(item), Expr::CreateMember { object, .. } if ast.expr(object) == Expr::This),
            parent: None,
            element,
            receiver_depth: body.path.len(),
            end: 0,
            span: ast.span(item),
        });
        let (literal, restriction) = self.unrestricted(value);
        self.declarations[index].kind = match ast.expr(literal) {
            _ if element.is_some() || path.len() >= MOST_STEPS => Kind::Data,
            Expr::Closure { .. } if literal == value => Kind::Closure,
            Expr::Object { parent, items } => {
                self.declarations[index].parent = parent;
                let body = Body { path: &path };
                items.of(&ast.sequences).iter().for_each(|&item| self.item(item, body));
                Kind::Object(Fingerprint::of((parent.map(|parent| self.prints[parent].whole), restriction)))
            }
            Expr::Map { entries, .. } => {
                let mut rest = Fingerprint::of(restriction);
                for &[key, value] in entries.of(&ast.sequences).as_chunks().0 {
                    match Step::of_key(self.unit, key) {
                        Some(step) => self.declare(key, path.join([step]), value, None, body),
                        None => rest = Fingerprint::of((rest, self.prints[key].whole, self.prints[value].whole)),
                    }
                }
                Kind::Map(rest)
            }
            _ => Kind::Data,
        };
        self.declarations[index].end = self.declarations.len();
    }

    /// Looks through `.freeze()` and `.close()`, which answer their receiver.
    fn unrestricted(&self, value: ExprId) -> (ExprId, Option<Fingerprint>) {
        let ast = &*self.unit.ast;
        match ast.expr(value) {
            Expr::Send { receiver, selector, args }
                if matches!((ast.text(selector), args.of(&ast.args)), ("freeze" | "close", [])) =>
            {
                (receiver, Some(self.prints.symbol(selector)))
            }
            _ => (value, None),
        }
    }

    fn scopes_in(&self, exprs: std::ops::Range<usize>) -> std::ops::Range<ScopeId> {
        let Unit { ast, scopes, .. } = self.unit;
        let literals =
            exprs.map(|index| ExprId(index as u32)).filter(|&id| matches!(ast.expr(id), Expr::Closure { .. }));
        let ranges = literals.map(|id| scopes.scope_of(id)).map(|scope| scope..scopes.scope(scope).end);
        let all = ranges.reduce(|all, next| all.start.min(next.start)..all.end.max(next.end));
        all.unwrap_or(ScopeId::TOP_LEVEL..ScopeId::TOP_LEVEL)
    }
}
