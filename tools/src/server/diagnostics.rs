//! The checker's findings, for an editor.

use std::rc::Rc;

use lsp_types::{Diagnostic, DiagnosticSeverity, NumberOrString};

use super::positions::Cursor;
use crate::check::{self, Finding, Severity};
use crate::file::File;
use crate::workspace::Workspace;

pub fn of(workspace: &Workspace, file: &Rc<File>) -> Vec<Diagnostic> {
    let blank = Diagnostic { source: Some("protos".into()), ..Diagnostic::default() };
    let (mut found, mut cursor) = (Vec::new(), Cursor::new(&file.source));
    let api = workspace.api(file).unwrap_or_else(|message| {
        found.push(Diagnostic { severity: Some(DiagnosticSeverity::WARNING), message, ..blank.clone() });
        Rc::default()
    });
    for Finding { severity, rule, diagnostic } in check::findings(workspace, &api, file) {
        let severity = match severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
            Severity::Hint => DiagnosticSeverity::HINT,
        };
        found.push(Diagnostic {
            range: cursor.range(diagnostic.span),
            severity: Some(severity),
            code: serde_json::json!(rule).as_str().map(|code| NumberOrString::String(code.into())),
            message: diagnostic.message + &diagnostic.help.map(|help| format!("\nhelp: {help}")).unwrap_or_default(),
            ..blank.clone()
        });
    }
    found
}
