//! All that is known of one script from its own text, however broken that is.
//!
//! Everything is a table with a row for each expression, filled in plain loops, so no depth of nesting matters.

mod bindings;

use std::iter::successors;
use std::path::PathBuf;

use protos::syntax::ast::{Ast, Expr, ExprId, Symbol};
use protos::syntax::{self, Diagnostic, Leaf, Source, Span, SyntaxKind};
use protos::tooling::{Resolution, for_each_operand};

use self::bindings::Bindings;
pub use self::bindings::{Binding, Origin};

/// The Closure or object literal that a name is created in. The top level is `None`.
pub type Holder = Option<ExprId>;

pub struct File {
    pub source: Source,
    /// Absolute. Text that is not saved has none.
    pub path: Option<PathBuf>,
    pub syntax_errors: Vec<Diagnostic>,
    pub leaves: Vec<Leaf>,
    pub ast: Ast,
    pub resolution: Resolution,
    parents: Vec<Option<ExprId>>,
    holders: Vec<Holder>,
    bindings: Bindings,
}

/// What `this` most likely is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Receiver {
    Module,
    /// The value of this expression: an object literal, or what a method is being added to.
    Like(ExprId),
}

impl File {
    pub fn new(source: Source, path: Option<PathBuf>) -> File {
        let parse = syntax::parse(source.text());
        let (syntax_errors, leaves, ast) = (parse.diagnostics().to_vec(), parse.leaves(), parse.salvage_ast());
        let (parents, holders) = link(&ast);
        let (resolution, bindings) = (Resolution::of(&ast), Bindings::default());
        let mut file = File { source, path, syntax_errors, leaves, ast, resolution, parents, holders, bindings };
        file.bindings = Bindings::of(&file);
        file
    }

    pub fn text(&self, span: Span) -> &str {
        self.source.text().get(span.start as usize..span.end as usize).unwrap_or_default()
    }

    /// Children come before their parents.
    pub fn exprs(&self) -> impl Iterator<Item = (ExprId, Expr)> {
        (0..).map(ExprId).zip(self.ast.exprs.iter().copied())
    }

    pub fn parent(&self, id: ExprId) -> Option<(ExprId, Expr)> {
        self.parents[id.0 as usize].map(|parent| (parent, self.ast.expr(parent)))
    }

    pub fn holder(&self, id: ExprId) -> Holder {
        self.holders[id.0 as usize]
    }

    /// The Closure and object literals around an expression, innermost first.
    pub fn enclosing(&self, id: ExprId) -> impl Iterator<Item = ExprId> {
        successors(self.holder(id), |&literal| self.holder(literal))
    }

    pub fn is_object(&self, id: ExprId) -> bool {
        matches!(self.ast.expr(id), Expr::Object { .. })
    }

    /// Whether it is the body of a control form.
    pub fn is_block(&self, literal: ExprId) -> bool {
        !self.is_object(literal) && self.resolution.is_block(literal)
    }

    pub fn receiver(&self, id: ExprId) -> Receiver {
        let object = |literal| match self.parent(literal) {
            _ if self.is_object(literal) => Some(literal),
            Some((_, Expr::CreateMember { object, value, .. } | Expr::AssignMember { object, value, .. })) => {
                (value == literal && self.ast.expr(object) != Expr::This).then_some(object)
            }
            _ => None,
        };
        self.enclosing(id).find_map(object).map_or(Receiver::Module, Receiver::Like)
    }

    /// The name that an expression reads, writes or sends.
    pub fn name(&self, id: ExprId) -> Option<Symbol> {
        match self.ast.expr(id) {
            Expr::Lookup(name) | Expr::Create { name, .. } | Expr::Assign { name, .. } => Some(name),
            Expr::Member { name, .. } | Expr::CreateMember { name, .. } | Expr::AssignMember { name, .. } => Some(name),
            Expr::Send { selector, .. } | Expr::SuperSend { selector, .. } => Some(selector),
            _ => None,
        }
    }

    /// That name, if the text spells it. `[1]` and `if` only imply theirs.
    pub fn written_name(&self, id: ExprId) -> Option<&str> {
        self.name(id).map(|name| self.ast.text(name)).filter(|&name| name == self.text(self.ast.span(id)))
    }

    /// The specifier's literal and text, if this is `import("...")`.
    pub fn import(&self, id: ExprId) -> Option<(ExprId, &str)> {
        let Expr::Call { callee, args } = self.ast.expr(id) else { return None };
        let (Expr::Lookup(name), [argument]) = (self.ast.expr(callee), args.of(&self.ast.args)) else { return None };
        let Expr::Str(specifier) = self.ast.expr(argument.value()) else { return None };
        let is_import = self.ast.text(name) == "import" && self.target(callee).is_none();
        is_import.then(|| (argument.value(), self.ast.text(specifier)))
    }

    /// Whether importers see only what it publishes with `this.name:`.
    pub fn is_module_body(&self) -> bool {
        self.path.as_ref().is_some_and(|path| path.ends_with("module.protos"))
    }

    /// How many leaves start before `offset`.
    pub fn leaves_before(&self, offset: u32) -> usize {
        self.leaves.partition_point(|leaf| leaf.span.start < offset)
    }

    /// The text of the `//` lines straight above a name, if that is the first thing that its line creates.
    pub fn comment_above(&self, name: Span) -> String {
        use SyntaxKind::*;
        let mut before = &self.leaves[..self.leaves_before(name.start)];
        if let [rest @ .., Leaf { kind: This | Identifier, .. }, Leaf { kind: Dot, .. }] = before {
            before = rest;
        }
        let mut lines = Vec::new();
        while let [rest @ .., comment @ Leaf { kind: LineComment, .. }, Leaf { kind: Newline, .. }] = before
            && rest.last().is_none_or(|leaf| leaf.kind.is_trivia())
        {
            let line = self.text(comment.span).trim_start_matches('/');
            lines.push(line.strip_prefix(' ').unwrap_or(line));
            before = rest;
        }
        lines.reverse();
        lines.join("\n")
    }
}

/// The parent and the holder of each expression.
fn link(ast: &Ast) -> (Vec<Option<ExprId>>, Vec<Holder>) {
    let (mut parents, mut holders) = (vec![None; ast.exprs.len()], vec![None; ast.exprs.len()]);
    for (index, &expr) in ast.exprs.iter().enumerate().rev() {
        let (id, outer) = (Some(ExprId(index as u32)), holders[index]);
        let mut adopt = |child: ExprId, holder| (parents[child.0 as usize], holders[child.0 as usize]) = (id, holder);
        for_each_operand(ast, expr, |operand| adopt(operand, outer));
        if let Expr::Closure { params, .. } = expr {
            params.of(&ast.params).iter().filter_map(|param| param.default).for_each(|default| adopt(default, id));
        }
        if let Expr::Closure { body: items, .. } | Expr::Object { items, .. } = expr {
            items.of(&ast.sequences).iter().for_each(|&item| adopt(item, id));
        }
    }
    (parents, holders)
}
