//! From what the compiler or the machine recorded to an [`Error`].

use super::place::{Position, Stack};
use super::{Error, ErrorKind, display, message};
use crate::compile::SyntaxErrors;
use crate::syntax::Diagnostic;
use crate::vm::{Escape, Limit, Note, Vm};

pub(super) fn syntax(errors: &SyntaxErrors) -> Error {
    let SyntaxErrors { source, diagnostics } = errors;
    let first = &diagnostics[0];
    let mut error = Error::new(ErrorKind::Syntax, first.message.as_str());
    error.0.help = first.help.clone();
    error.0.position = Some(Position::of(source, first.span));
    let shown: Vec<String> = diagnostics.iter().map(|found| source.render(ErrorKind::Syntax.title(), found)).collect();
    error.0.report = shown.join("\n\n");
    error
}

impl Error {
    /// Puts into words what ended an entry. There must have been no safepoint since.
    pub(crate) fn from_escape(vm: &mut Vm, escape: Escape) -> Error {
        let mut error = match escape.cause {
            Ok(value) => {
                let note = Note::of(value);
                let words = note.map_or_else(|| display::brief(vm, value), |note| message(vm.realm, &note.problem));
                Error::new(ErrorKind::Runtime, words)
            }
            Err(Limit::OutputClosed) => Error::new(ErrorKind::OutputClosed, "the output is closed"),
            Err(Limit::Memory(bytes)) => Error::new(ErrorKind::Limit, format!("`max_memory` is {bytes} bytes")),
            Err(Limit::CallDepth(depth)) => Error::new(ErrorKind::Limit, format!("`max_call_depth` is {depth}")),
        };
        let details = &mut *error.0;
        details.prototype = escape.cause.ok().map(|value| vm.realm.nearest_standard(value).name());
        details.stack = Stack::of(&escape.trace);
        if let Some(at) = escape.trace.inner.first() {
            details.position = Some(Position::of(&at.unit.source, at.span));
            let shown = at.unit.source.render(details.kind.title(), &Diagnostic::new(at.span, &details.message));
            details.report = format!("{shown}\n{}", details.stack);
        }
        error
    }
}
