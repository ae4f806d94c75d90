//! Code that is run to see whether it fails, as in a test or a probe for something optional.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use foldhash::HashMap;
use protos::syntax::Span;
use protos::syntax::ast::{Expr, ExprId};

use crate::api::Api;
use crate::file::{Binding, File, Origin};
use crate::infer::{Definition, Inference, Shape};
use crate::workspace::Workspace;

/// A longer body is ordinary code that happens to have a handler.
const LONGEST_ATTEMPT: usize = 3;
/// How many names and calls are followed for one finding.
const MOST_STEPS: u32 = 200;

/// By where a name is created: the expressions that read it.
type Readers = HashMap<u32, Vec<ExprId>>;

#[derive(Default)]
pub struct Attempts {
    /// By file and by where a name is created: whether what it holds is run under a handler.
    known: RefCell<HashMap<(*const File, u32), bool>>,
    readers: RefCell<HashMap<*const File, Readers>>,
}

impl Attempts {
    /// Whether the expression is in a short Closure that is run under a handler.
    pub fn is_tried(&self, workspace: &Workspace, file: &Rc<File>, id: ExprId) -> bool {
        let api = Api::default();
        let search = Search { attempts: self, inference: &Inference::guessing(workspace, &api), steps: Cell::new(0) };
        let is_short = |&literal: &ExprId| match file.ast.expr(literal) {
            Expr::Closure { body, .. } => body.of(&file.ast.sequences).len() <= LONGEST_ATTEMPT,
            _ => true,
        };
        file.enclosing(id).take_while(is_short).any(|literal| search.is_handled(file, literal))
    }

    /// The expressions that read the name which is created at `span`.
    fn readers(&self, file: &Rc<File>, span: Span) -> Vec<ExprId> {
        let gather = || {
            let mut readers = Readers::default();
            for (id, binding) in file.exprs().filter_map(|(id, _)| Some((id, file.target(id)?))) {
                readers.entry(binding.span.start).or_default().push(id);
            }
            readers
        };
        self.readers
            .borrow_mut()
            .entry(Rc::as_ptr(file))
            .or_insert_with(gather)
            .get(&span.start)
            .cloned()
            .unwrap_or_default()
    }
}

struct Search<'a> {
    attempts: &'a Attempts,
    inference: &'a Inference<'a>,
    steps: Cell<u32>,
}

impl Search<'_> {
    /// Whether the Closure that `value` answers is run under a handler.
    fn is_handled(&self, file: &Rc<File>, value: ExprId) -> bool {
        self.steps.set(self.steps.get() + 1);
        let Some((parent, expr)) = file.parent(value).filter(|_| self.steps.get() <= MOST_STEPS) else { return false };
        let (args, callee) = match expr {
            Expr::Create { name, .. } => {
                let binding = file.binding(file.holder(parent), file.ast.text(name));
                return binding.is_some_and(|binding| self.is_name_handled(file, binding));
            }
            Expr::Call { callee: subject, .. } | Expr::Send { receiver: subject, .. } if subject == value => {
                // What `future` and `parallel` answer fails in the Closure's place.
                let is_started = matches!(file.written_name(parent), Some("future" | "parallel"));
                return is_started && self.is_handled(file, parent)
                    || file.enclosing(parent).any(|literal| self.is_handled(file, literal));
            }
            Expr::Call { callee, args } => (args, callee),
            Expr::Send { args, .. } => (args, parent),
            _ => return false,
        };
        let Some(position) = args.of(&file.ast.args).iter().position(|arg| arg.value() == value) else { return false };
        match (file.written_name(callee), position) {
            (Some("handle"), 0) | (Some("signals"), 1) => return true,
            (Some(name), 1) if name.starts_with("parallel") => return self.is_handled(file, parent),
            _ => {}
        }
        let Some(definition @ Definition::Written(..)) = self.inference.definition(file, callee) else { return false };
        let Some(Shape::Literal(file, function)) = self.inference.held(&definition) else { return false };
        let Expr::Closure { params, .. } = file.ast.expr(function) else { return false };
        let parameter = params.of(&file.ast.params).get(position);
        let binding = parameter.and_then(|parameter| file.binding(Some(function), file.ast.text(parameter.name)));
        binding.is_some_and(|it| it.origin == Origin::Parameter && self.is_name_handled(&file, it))
    }

    fn is_name_handled(&self, file: &Rc<File>, binding: &Binding) -> bool {
        let key = (Rc::as_ptr(file), binding.span.start);
        if let Some(&known) = self.attempts.known.borrow().get(&key) {
            return known;
        }
        self.attempts.known.borrow_mut().insert(key, false);
        let is_handled = self.attempts.readers(file, binding.span).into_iter().any(|it| self.is_handled(file, it));
        self.attempts.known.borrow_mut().insert(key, is_handled);
        is_handled
    }
}
