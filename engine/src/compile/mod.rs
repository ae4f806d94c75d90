//! From a syntax tree to register bytecode.
//!
//! A file is parsed and resolved at once, so every syntax error is reported
//! before anything runs. Each function is compiled when it is first called.
//! What this layer makes is immutable, and can be shared by any number of heaps.

pub mod bytecode;
mod emit;
pub mod layout;
pub mod outline;
mod resolve;
pub mod scopes;
mod selectors;

use std::sync::{Arc, OnceLock};

use self::bytecode::Proto;
pub use self::emit::Fallbacks;
use self::outline::{Initializer, Outline};
pub use self::resolve::for_each_operand;
use self::scopes::{ScopeId, Scopes};
pub use self::selectors::OBJECT_SELECTORS;
use self::selectors::Selector;
use crate::syntax::ast::{Ast, Expr, ExprId, Param, Symbol};
use crate::syntax::{self, Diagnostic, Source};

/// Who wrote a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    User,
    /// Part of a built-in. Its `handle` is never overridden, its cleanups run even past a limit,
    /// and stack traces leave it out.
    Engine,
}

/// One source file, ready to run.
pub struct Unit {
    pub source: Arc<Source>,
    pub author: Author,
    pub ast: Arc<Ast>,
    /// Whether this is one literal of the file, with nothing around it. See [`Unit::projection`].
    pub is_projection: bool,
    pub scopes: Scopes,
    /// By symbol.
    selectors: Arc<[Selector]>,
    /// By scope: the code that assumes every guard holds.
    protos: Box<[OnceLock<Arc<Proto>>]>,
    /// By scope.
    projections: Box<[OnceLock<Arc<Unit>>]>,
    outline: OnceLock<Box<Outline>>,
}

/// A file that does not parse.
pub struct SyntaxErrors {
    pub source: Source,
    pub diagnostics: Vec<Diagnostic>,
}

impl Unit {
    pub fn new(source: Source, author: Author) -> Result<Unit, Box<SyntaxErrors>> {
        let ast = match syntax::compile_ast(source.text()) {
            Ok(ast) => ast,
            Err(diagnostics) => return Err(Box::new(SyntaxErrors { source, diagnostics })),
        };
        let selectors = selectors_of(&ast);
        let scopes = resolve::resolve(&ast, &selectors, &ast.top_level);
        Ok(Unit::resolved(source.into(), author, ast.into(), selectors, scopes))
    }

    fn resolved(
        source: Arc<Source>,
        author: Author,
        ast: Arc<Ast>,
        selectors: Arc<[Selector]>,
        scopes: Scopes,
    ) -> Unit {
        let (protos, projections): (Vec<_>, Vec<_>) = scopes.scopes.iter().map(|_| Default::default()).unzip();
        let (protos, projections) = (protos.into(), projections.into());
        let outline = OnceLock::new();
        Unit { source, author, ast, is_projection: false, scopes, selectors, protos, projections, outline }
    }

    /// What a reload compares. It is worked out when it is first asked for.
    pub fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| Box::new(Outline::of(self)))
    }

    /// The unit whose scope [`ScopeId::PROJECTED`] is `literal` as parallel work sees it: every outer name is free,
    /// and the return home is captured.
    pub fn projection(self: &Arc<Unit>, literal: ExprId) -> Arc<Unit> {
        let original = self.scopes.scope_of(literal);
        if self.is_projection && original == ScopeId::PROJECTED {
            return self.clone();
        }
        let project = || {
            let mut scopes = resolve::resolve(&self.ast, &self.selectors, &[literal]);
            let scope = &mut scopes.scopes[ScopeId::PROJECTED.0 as usize];
            (scope.name, scope.is_outermost) = (self.scopes.scope(original).name, false);
            let unit =
                Unit::resolved(self.source.clone(), self.author, self.ast.clone(), self.selectors.clone(), scopes);
            Arc::new(Unit { is_projection: true, ..unit })
        };
        self.projections[original.0 as usize].get_or_init(project).clone()
    }

    /// The code of a Closure literal or of the top level, able to make the real sends of `fallbacks`.
    pub fn compile(&self, scope: ScopeId, fallbacks: &Fallbacks) -> Arc<Proto> {
        let compile = || Arc::new(emit::function(self, scope, fallbacks));
        if fallbacks.is_empty() { self.protos[scope.0 as usize].get_or_init(compile).clone() } else { compile() }
    }

    /// Code that evaluates one declaration's value, as the top level would.
    pub fn compile_initializer(&self, initializer: &Initializer, fallbacks: &Fallbacks) -> Arc<Proto> {
        Arc::new(emit::initializer(self, initializer, fallbacks))
    }

    /// Whether `selector` is that of an operator or a control form, which changes nothing by itself.
    pub fn is_built_in_form(&self, selector: Symbol) -> bool {
        !matches!(self.selectors[selector.0 as usize], Selector::Other | Selector::Binary(bytecode::BinaryOp::Append))
    }

    pub fn params(&self, scope: ScopeId) -> &[Param] {
        match self.scopes.scope(scope).literal.map(|literal| self.ast.expr(literal)) {
            Some(Expr::Closure { params, .. }) => params.of(&self.ast.params),
            _ => &[],
        }
    }

    /// About how much memory the text and its tree take.
    pub fn bytes(&self) -> usize {
        self.source.text().len() + self.ast.exprs.len() * 48 + self.scopes.scopes.len() * 64
    }
}

fn selectors_of(ast: &Ast) -> Arc<[Selector]> {
    (0..ast.symbols.len() as u32).map(|symbol| Selector::of(ast.text(Symbol(symbol)))).collect()
}

/// The scopes of a tree that will not be run.
pub fn scopes_of(ast: &Ast) -> Scopes {
    resolve::resolve(ast, &selectors_of(ast), &ast.top_level)
}

/// Runs one level of a walk over the tree, on a new piece of stack if this one is nearly full.
#[inline]
fn with_stack<R>(walk: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(64 * 1024, 1024 * 1024, walk)
}
