//! What a check found, as data, as text and as JSON.

use std::fmt;

use protos::syntax::{Diagnostic, Source};
use protos::tooling::printable;
use serde::Serialize;

/// The findings in one script. `Display` shows each against its line, with a blank line after.
#[derive(Debug)]
pub struct Report {
    /// What was checked.
    pub source: Source,
    /// In the order of the text, with at most a hundred of each severity.
    pub findings: Vec<Finding>,
}

/// One mistake.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// How sure it is.
    pub severity: Severity,
    /// What kind it is.
    pub rule: Rule,
    /// Its place and its words.
    pub diagnostic: Diagnostic,
}

/// How sure a [`Finding`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// It fails if it runs.
    Error,
    /// It is probably not what was meant.
    Warning,
    /// It fails, but the script seems to expect that. Only editors are told.
    Hint,
}

/// What kind of mistake a [`Finding`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    /// The text does not parse.
    Syntax,
    /// A bare name that is nowhere.
    UnknownName,
    /// A name that its scope has already.
    Duplicate,
    /// An import that cannot succeed.
    UnknownModule,
    /// A member that its module or value lacks.
    UnknownMember,
    /// Too many or too few arguments, or a wrong label.
    Arguments,
    /// `x: x + 1` in a block.
    Shadowing,
    /// `"${hp}"`
    Interpolation,
    /// `Time.after(1)`, with nothing waiting for it.
    DroppedFuture,
    /// `for(i, 1, n)`
    CountsDown,
    /// Code after `^` or `return`.
    Unreachable,
    /// `===` with an object literal.
    Identity,
}

impl Report {
    /// How many findings have this severity.
    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }

    /// One JSON array with the findings of all the reports. Lines and columns count from 1, in Unicode scalars.
    pub fn to_json<'a>(reports: impl IntoIterator<Item = &'a Report>) -> String {
        let rows = reports.into_iter().flat_map(|report| report.findings.iter().map(|it| Row::new(&report.source, it)));
        serde_json::to_string_pretty(&rows.collect::<Vec<_>>()).expect("rows are plain data")
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.findings.iter().try_for_each(|Finding { severity, rule, diagnostic }| {
            let title = match (severity, rule) {
                (_, Rule::Syntax) => "Syntax error",
                (Severity::Error, _) => "error",
                _ => "warning",
            };
            writeln!(formatter, "{}\n", printable(&self.source.render(title, diagnostic)))
        })
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    file: &'a str,
    line: u32,
    column: u32,
    end_line: u32,
    end_column: u32,
    severity: Severity,
    rule: Rule,
    message: &'a str,
    help: Option<&'a str>,
}

impl<'a> Row<'a> {
    fn new(source: &'a Source, &Finding { severity, rule, ref diagnostic }: &'a Finding) -> Row<'a> {
        let Diagnostic { message, span, help } = diagnostic;
        let ((line, column), (end_line, end_column)) = (source.line_column(span.start), source.line_column(span.end));
        Row { file: source.name(), line, column, end_line, end_column, severity, rule, message, help: help.as_deref() }
    }
}
