//! `protos check` and `protos lint`, which differ only in what makes them fail.

use std::io::Write;
use std::path::PathBuf;

use protos_tools::{Checker, Report, Rule, Severity};

use crate::declarations::Declarations;
use crate::files;
use crate::output::Output;
use crate::status::{Status, check_written};

#[derive(clap::Args)]
pub struct Check {
    /// Files, and folders of `.protos` files; `-` is standard input [default: `.` for check, `-` for lint]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// How to write the findings
    #[arg(long, value_enum, value_name = "FORMAT", default_value_t = Format::Text)]
    output: Format,

    /// Fail for a warning too
    #[arg(long)]
    fail_on_warning: bool,

    #[command(flatten)]
    declarations: Declarations,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strictness {
    Check,
    /// Only a syntax error is an error.
    Lint,
}

impl Check {
    pub fn run(mut self, strictness: Strictness, output: &Output) -> Status {
        let is_lint = strictness == Strictness::Lint;
        if self.paths.is_empty() {
            self.paths.push(if is_lint { "-" } else { "." }.into());
        }
        let (mut reports, mut complaints) = (Vec::new(), Vec::new());
        match self.declarations.read() {
            Ok(api) => self.check_all(&Checker::new(api), &mut reports, &mut complaints),
            Err(complaint) => complaints.push(complaint),
        }
        let findings = reports.iter_mut().flat_map(|report| &mut report.findings);
        findings.filter(|it| is_lint && it.rule != Rule::Syntax).for_each(|it| it.severity = Severity::Warning);

        let mut writer = output.clone();
        let written = match self.output {
            Format::Text => reports.iter().try_for_each(|report| write!(writer, "{report}")),
            Format::Json => writeln!(writer, "{}", Report::to_json(&reports)),
        };
        let written = check_written(written.and_then(|()| writer.flush()));
        complaints.iter().for_each(|complaint| output.say(complaint));

        let [errors, warnings] =
            [Severity::Error, Severity::Warning].map(|it| reports.iter().map(|r| r.count(it)).sum());
        if self.output == Format::Text && !reports.is_empty() {
            let [errors, warnings, files] =
                [(errors, "error"), (warnings, "warning"), (reports.len(), "file")].map(counted);
            output.say(format_args!("{errors} and {warnings} in {files}"));
        }
        if !complaints.is_empty() && is_lint {
            return Status::Unreadable;
        }
        let has_failed = !complaints.is_empty() || errors > 0 || warnings > 0 && self.fail_on_warning;
        if has_failed { Status::Failed } else { written }
    }

    /// Keeps the reports that have findings, and each complaint once.
    fn check_all(&self, checker: &Checker, reports: &mut Vec<Report>, complaints: &mut Vec<String>) {
        let check = |path: PathBuf| {
            let report = checker.check(files::read(&path)?, Some(&*path).filter(|path| *path != "-"));
            report.map_err(|error| format!("protos: {error}"))
        };
        for path in &self.paths {
            let scripts = files::scripts(path);
            if scripts.is_empty() {
                complaints.push(format!("protos: there are no `.protos` files in {}", path.display()));
            }
            for outcome in scripts.into_iter().map(|script| script.and_then(check)) {
                match outcome {
                    Ok(report) => reports.extend((!report.findings.is_empty()).then_some(report)),
                    Err(complaint) if complaints.last() == Some(&complaint) => {}
                    Err(complaint) => complaints.push(complaint),
                }
            }
        }
    }
}

fn counted((count, noun): (usize, &str)) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
