//! `protos test`: choosing the cases, and reporting on them.

mod capture;
mod jobs;
mod suite;

use std::io::{self, Write};
use std::num::NonZero;
use std::path::PathBuf;
use std::time::Instant;

use self::suite::Suite;
use crate::files;
use crate::options::{Options, cores};
use crate::output::Output;
use crate::status::{Status, check_written};

#[derive(clap::Args)]
pub struct Test {
    /// Test files, and folders to search for scripts that create `tests` [default: the current directory]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// One more PATH
    #[arg(long = "file", visible_alias = "directory", value_name = "PATH")]
    more_paths: Vec<PathBuf>,

    /// Run only the cases whose `FILE::NAME` contains TEXT. Repeatable
    #[arg(long, value_name = "TEXT")]
    filter: Vec<String>,

    /// Run only the case with exactly this NAME or `FILE::NAME`. Repeatable
    #[arg(long, value_name = "REF")]
    case: Vec<String>,

    /// List the cases, and run none
    #[arg(long)]
    list_cases: bool,

    /// Run up to N cases at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZero<usize>>,

    /// Show what the cases that pass have written, too
    #[arg(long)]
    show_output: bool,

    #[command(flatten)]
    options: Options,
}

struct Case<'a> {
    suite: &'a Suite,
    index: usize,
    /// `FILE::NAME`
    reference: String,
}

#[derive(Default)]
struct Tally {
    passed: usize,
    skipped: usize,
    /// Each names a case, or a file whose cases could not be listed, and gives its report.
    failures: Vec<(String, String)>,
}

impl Test {
    pub fn run(self, output: &Output) -> Status {
        let (started, mut tally) = (Instant::now(), Tally::default());
        let (suites, is_whole) = self.find_suites(output);
        let cases = self.choose_cases(&suites, &mut tally);
        let mut output = output.clone();
        let written = if self.list_cases {
            tally.failures.iter().for_each(|(_, report)| output.say(report));
            cases.iter().try_for_each(|case| writeln!(output, "{}", case.reference))
        } else if cases.is_empty() && tally.failures.is_empty() {
            Ok(())
        } else {
            self.run_cases(&cases, &mut tally, &mut output).and_then(|()| tally.summarize(started, &mut output))
        };
        // Cases that were cut short have not passed.
        let has_failed = !tally.failures.is_empty() || cases.is_empty() || written.is_err() && !self.list_cases;
        let status = check_written(written.and_then(|()| output.flush()));
        if !is_whole {
            return Status::Unreadable;
        } else if cases.is_empty() && tally.failures.is_empty() {
            output.say(match tally.skipped {
                0 => "protos: found no tests. A test file creates `tests`, an Array of `std:test/test` cases".into(),
                count => format!("protos: none of the {count} cases matches; `--list-cases` shows them"),
            });
        }
        if has_failed { Status::Failed } else { status }
    }

    fn jobs(&self) -> usize {
        self.jobs.unwrap_or_else(cores).get()
    }

    /// Also answers whether everything could be read.
    fn find_suites(&self, output: &Output) -> (Vec<Suite>, bool) {
        let mut paths = [&self.paths[..], &self.more_paths].concat();
        if paths.is_empty() {
            paths.push(".".into());
        }
        let (mut suites, mut complaints) = (indexmap::IndexMap::new(), indexmap::IndexSet::new());
        for path in &paths {
            for file in files::scripts(path) {
                match file.and_then(|file| Suite::open(&file, file == *path)) {
                    Ok(suite) => suites.extend(suite.map(|suite| (suite.entry.clone(), suite))),
                    Err(complaint) => _ = complaints.insert(complaint),
                }
            }
        }
        complaints.iter().for_each(|complaint| output.say(complaint));
        (suites.into_values().collect(), complaints.is_empty())
    }

    fn choose_cases<'a>(&self, suites: &'a [Suite], tally: &mut Tally) -> Vec<Case<'a>> {
        let mut cases = Vec::new();
        let choose = |suite: &'a Suite, names: Result<Vec<String>, String>| {
            let names = names.unwrap_or_else(|report| {
                tally.failures.push((suite.name.clone(), report));
                Vec::new()
            });
            for (index, name) in names.iter().enumerate() {
                let reference = format!("{}::{name}", suite.name);
                let is_wanted = self.filter.is_empty() && self.case.is_empty()
                    || self.filter.iter().any(|text| reference.contains(text))
                    || self.case.iter().any(|wanted| wanted == name || *wanted == reference);
                if is_wanted { cases.push(Case { suite, index, reference }) } else { tally.skipped += 1 }
            }
            Ok(())
        };
        let Ok::<_, std::convert::Infallible>(()) =
            jobs::in_order(suites, self.jobs(), |suite| suite.names(&self.options), choose);
        cases
    }

    fn run_cases(&self, cases: &[Case<'_>], tally: &mut Tally, output: &mut Output) -> io::Result<()> {
        tally.failures.iter().try_for_each(|(file, _)| writeln!(output, "FAIL  {file}"))?;
        let run = |case: &Case<'_>| case.suite.run(case.index, &self.options);
        jobs::in_order(cases, self.jobs(), run, |case, outcome| match outcome {
            Ok(written) => {
                tally.passed += 1;
                write!(output, "ok    {}\n{}", case.reference, if self.show_output { &written } else { "" })
            }
            Err(report) => {
                tally.failures.push((case.reference.clone(), report));
                writeln!(output, "FAIL  {}", case.reference)
            }
        })
    }
}

impl Tally {
    fn summarize(&self, started: Instant, output: &mut Output) -> io::Result<()> {
        self.failures.iter().try_for_each(|(name, report)| writeln!(output, "\n---- {name}\n{report}"))?;
        let skipped = if self.skipped > 0 { format!(", {} filtered out", self.skipped) } else { String::new() };
        let seconds = started.elapsed().as_secs_f64();
        writeln!(output, "\n{} passed, {} failed{skipped} in {seconds:.2} s", self.passed, self.failures.len())
    }
}
