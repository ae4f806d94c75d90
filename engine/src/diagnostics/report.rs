//! From what the compiler or the machine recorded to an [`Error`] and its full text.

use super::place::{Position, Stack};
use super::site::Site;
use super::{Error, ErrorKind, hints, text, wording};
use crate::compile::SyntaxErrors;
use crate::syntax::{Diagnostic, Source, Span};
use crate::vm::{Escape, Limit, Note, Problem, Vm};

impl Error {
    /// Reports every error of the file. The accessors answer for the first.
    pub(crate) fn from_syntax(errors: SyntaxErrors) -> Error {
        syntax(&errors)
    }

    /// Puts into words what ended an entry. There must have been no safepoint since.
    pub(crate) fn from_escape(vm: &mut Vm, escape: Escape) -> Error {
        let Escape { cause, trace, module } = escape;
        let site = Site::new(trace.inner.first(), module);
        let note = cause.ok().and_then(Note::of);
        let problem = note.as_ref().map(|note| &note.problem);
        let (kind, message, help) = match (cause, problem) {
            (_, Some(problem)) => {
                (ErrorKind::Runtime, wording::problem(vm.realm, problem), hints::help(vm, problem, site))
            }
            (Ok(error), None) => (ErrorKind::Runtime, wording::error_object(vm, error, module), None),
            (Err(limit), None) => {
                let kind = if limit == Limit::OutputClosed { ErrorKind::OutputClosed } else { ErrorKind::Limit };
                let (message, help) = wording::limit(limit);
                (kind, message, help.map(String::from))
            }
        };

        let mut error = Error::described(kind, &message, help.as_deref());
        if let Some(entry) = trace.inner.first() {
            error = error.at(&entry.unit.source, entry.span);
        }
        let stack = Stack::of(&trace);
        if stack.frames.len() > 1 {
            error.0.report += &format!("\n{stack}");
        }
        if let Some(Problem::Syntax(errors)) = problem {
            let import = std::mem::replace(&mut error, syntax(errors));
            error.0.report = format!("{import}\n\n{error}");
        }
        error.0.stack = stack;
        error.0.prototype = cause.ok().map(|error| vm.realm.nearest_standard(error).name());
        error
    }

    /// Shows the message and the help against the source.
    pub(crate) fn at(mut self, source: &Source, span: Span) -> Error {
        let diagnostic = Diagnostic { message: self.0.message.clone(), span, help: self.0.help.clone() };
        self.0.report = text::report(&source.render(self.kind().title(), &diagnostic));
        self.0.position = Some(Position::of(source, span));
        self
    }
}

fn syntax(SyntaxErrors { source, diagnostics }: &SyntaxErrors) -> Error {
    let errors = diagnostics
        .iter()
        .map(|found| Error::described(ErrorKind::Syntax, &found.message, found.help.as_deref()).at(source, found.span));
    let join = |mut first: Error, next: Error| {
        first.0.report += &format!("\n\n{next}");
        first
    };
    errors.reduce(join).expect("a file that does not parse has an error")
}
