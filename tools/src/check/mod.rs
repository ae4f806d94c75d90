//! Finding mistakes without running anything.
//!
//! An error is something that fails if it runs. Where the text leaves room for doubt, a rule warns or says nothing.

mod attempts;
mod members;
mod names;
mod pitfalls;
mod report;

use std::cell::OnceCell;
use std::io;
use std::path::Path;
use std::rc::Rc;

use protos::syntax::ast::ExprId;
use protos::syntax::{Diagnostic, Source, Span, SyntaxKind};

pub use self::report::{Finding, Report, Rule, Severity};
use crate::api::Api;
use crate::file::File;
use crate::infer::Inference;
use crate::workspace::{self, Workspace};

/// Of each severity in one file. More are only noise.
const MOST_FINDINGS: usize = 100;

const IGNORE_MARK: &str = "check: ignore";

/// Checks scripts against the standard library and a host's declarations.
///
/// ```
/// use protos::syntax::Source;
/// use protos_tools::{Api, Checker};
///
/// let source = Source::new("hero.protos", "Math: import('math:scalar'); Math.flor(2.5)");
/// let report = Checker::new(Api::default()).check(source, None)?;
/// assert_eq!(report.findings[0].diagnostic.help.as_deref(), Some("did you mean `floor`?"));
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct Checker {
    workspace: Workspace,
}

impl Checker {
    /// It knows `api`, the standard library, and the nearest [`Api::FILE_NAME`] to each script.
    pub fn new(api: Api) -> Checker {
        Checker { workspace: Workspace::new(api) }
    }

    /// Checks one script. With a `path`, the files that it imports are read too, each once for this checker.
    ///
    /// # Errors
    /// If the declarations beside it cannot be read.
    pub fn check(&self, source: Source, path: Option<&Path>) -> io::Result<Report> {
        let file = Rc::new(File::new(source, path.and_then(workspace::absolute)));
        let api = self.workspace.api(&file).map_err(io::Error::other)?;
        let mut findings = findings(&self.workspace, &api, &file);
        findings.retain(|finding| finding.severity != Severity::Hint);
        Ok(Report { source: Source::new(file.source.name(), file.source.text()), findings })
    }
}

/// In the order of the text. A file that does not parse has only its syntax errors.
pub(crate) fn findings(workspace: &Workspace, api: &Api, file: &Rc<File>) -> Vec<Finding> {
    if !file.syntax_errors.is_empty() {
        let finding = |diagnostic| Finding { severity: Severity::Error, rule: Rule::Syntax, diagnostic };
        return file.syntax_errors.iter().cloned().map(finding).collect();
    }
    let inference = Inference::certain(workspace, api);
    let mut pass = Pass {
        file,
        inference: &inference,
        relatives: Default::default(),
        attempts: Default::default(),
        ignored_lines: ignored_lines(file),
        findings: Vec::new(),
        counts: [0; 3],
    };
    let mut unreachable_until = None;
    for (id, expr) in file.exprs() {
        if unreachable_until.is_some_and(|last: ExprId| id.0 <= last.0) {
            continue;
        }
        unreachable_until = pass.unreachable(id);
        pass.names(id, expr);
        pass.members(id, expr);
        pass.pitfalls(id, expr);
    }
    pass.findings.sort_by_key(|finding| finding.diagnostic.span.start);
    pass.findings
}

/// One file being checked. Each group of rules adds its methods.
struct Pass<'a> {
    file: &'a Rc<File>,
    inference: &'a Inference<'a>,
    relatives: OnceCell<Vec<Rc<File>>>,
    attempts: attempts::Attempts,
    /// Sorted.
    ignored_lines: Vec<usize>,
    findings: Vec<Finding>,
    /// By severity.
    counts: [usize; 3],
}

impl Pass<'_> {
    /// Whether this file or one near it passes `test`.
    fn anywhere(&self, test: impl Fn(&File) -> bool) -> bool {
        let relatives = || self.relatives.get_or_init(|| self.inference.workspace.relatives(self.file));
        test(self.file) || relatives().iter().any(|file| test(file))
    }

    /// Reports something that fails, or may, unless the script is there to see it fail.
    fn failure(&mut self, severity: Severity, rule: Rule, id: ExprId, describe: impl FnOnce(&Self) -> Diagnostic) {
        if self.counts[severity as usize] == MOST_FINDINGS {
            return;
        }
        let is_meant = self.attempts.is_tried(self.inference.workspace, self.file, id);
        self.report(if is_meant { Severity::Hint } else { severity }, rule, self.file.ast.span(id), describe);
    }

    /// Wording can be slow, so it is skipped for what would be dropped.
    fn report(&mut self, severity: Severity, rule: Rule, span: Span, describe: impl FnOnce(&Self) -> Diagnostic) {
        let line = line_of(self.file, span.start);
        if self.counts[severity as usize] < MOST_FINDINGS && self.ignored_lines.binary_search(&line).is_err() {
            self.counts[severity as usize] += 1;
            self.findings.push(Finding { severity, rule, diagnostic: describe(self) });
        }
    }
}

/// A mark covers its own line, or the next if it has a line to itself.
fn ignored_lines(file: &File) -> Vec<usize> {
    let marks = file.leaves.iter().enumerate().filter(|(_, leaf)| {
        leaf.kind == SyntaxKind::LineComment && file.text(leaf.span)[2..].trim_start().starts_with(IGNORE_MARK)
    });
    let is_alone = |index: usize| file.leaves[..index].last().is_none_or(|leaf| leaf.kind.is_trivia());
    marks.map(|(index, leaf)| line_of(file, leaf.span.start) + usize::from(is_alone(index))).collect()
}

fn line_of(file: &File, offset: u32) -> usize {
    file.source.line_starts().partition_point(|&start| start <= offset as usize)
}

/// The user's text if it is short and on one line, and otherwise `stand_in`.
fn quotable<'a>(text: &'a str, stand_in: &'a str) -> &'a str {
    if (1..=60).contains(&text.len()) && !text.contains(['\n', '\r']) { text } else { stand_in }
}

fn did_you_mean<'a>(name: &str, candidates: impl Iterator<Item = &'a str>) -> Option<String> {
    protos::tooling::nearest(name, candidates).map(|meant| format!("did you mean `{meant}`?"))
}
