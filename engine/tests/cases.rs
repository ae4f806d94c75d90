//! Runs the programs under `tests/cases`, and the `protos` blocks of the documentation.
//!
//! A case carries its outcome in comments:
//!
//! - `// expect: TEXT` is the next line that it prints;
//! - `// expect error` and `// expect syntax error` say how it fails;
//! - `// expect diagnostic: TEXT` is a part of the report.
//!
//! Set `CASE` to a part of a path to run only the cases that have it.

mod corpus;
mod printed;
mod small_stack;

use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::{env, fs};

use printed::Printed;
use protos::{Builder, Engine, Error, ErrorKind, JitStress, Stress, Threads};
use small_stack::on_small_stack;

/// How the engine is pressed. With no stress on the compiler, it is off.
#[derive(Clone, Copy)]
struct Mode(Option<Stress>, Option<JitStress>);

#[test]
fn cases_pass() {
    check_all(files(), Mode(None, None));
}

#[test]
fn cases_pass_with_a_collection_at_every_chance() {
    check_all(files(), Mode(Some(Stress::Full), None));
}

#[test]
fn cases_pass_with_a_collector_step_at_every_chance() {
    check_all(files(), Mode(Some(Stress::Incremental), None));
}

#[test]
fn cases_pass_compiled_at_once() {
    check_all(files(), Mode(None, Some(JitStress::Eager)));
}

#[test]
fn cases_pass_compiled_with_a_collection_at_every_chance() {
    check_all(files(), Mode(Some(Stress::Full), Some(JitStress::Eager)));
}

#[test]
fn cases_pass_compiled_with_random_exits_and_collector_steps() {
    check_all(files(), Mode(Some(Stress::Incremental), Some(JitStress::Exits)));
}

#[test]
fn documentation_runs_as_it_says() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let pages = ["", "docs", "docs/library"].into_iter().flat_map(|folder| corpus::children(&root.join(folder)));
    let pages = pages.filter(|page| page.extension().is_some_and(|extension| extension == "md"));
    let blocks: Vec<Case> = pages.flat_map(|page| blocks(&page)).collect();
    assert!(!blocks.is_empty(), "the documentation has no examples");
    check_all(blocks, Mode(None, Some(JitStress::Eager)));
}

struct Case {
    name: String,
    text: String,
    /// A block of the documentation has none.
    file: Option<PathBuf>,
}

fn files() -> Vec<Case> {
    let case = |file: PathBuf| Case {
        name: file.display().to_string(),
        text: fs::read_to_string(&file).unwrap(),
        file: Some(file),
    };
    corpus::case_files().into_iter().map(case).collect()
}

fn blocks(page: &Path) -> Vec<Case> {
    let text = fs::read_to_string(page).unwrap();
    let mut lines = text.lines().zip(1..);
    let mut blocks = Vec::new();
    while let Some((_, number)) = lines.find(|(line, _)| line.trim() == "```protos") {
        let body: Vec<&str> = lines.by_ref().map(|(line, _)| line).take_while(|line| line.trim() != "```").collect();
        blocks.push(Case { name: format!("{}:{number}", page.display()), text: body.join("\n"), file: None });
    }
    blocks
}

fn check_all(cases: Vec<Case>, stress: Mode) {
    let wanted = env::var("CASE").unwrap_or_default();
    let failure = |case: &Case| {
        let checked = panic::catch_unwind(AssertUnwindSafe(|| case.check(stress)));
        checked.unwrap_or(Err("the engine panicked".into())).err().map(|why| format!("{}: {why}", case.name))
    };
    let chosen = cases.iter().filter(|case| case.name.contains(&wanted));
    let failures: Vec<String> = on_small_stack(|| chosen.filter_map(failure).collect());
    assert!(failures.is_empty(), "{} failed:\n\n{}", failures.len(), failures.join("\n\n"));
}

impl Case {
    fn check(&self, stress: Mode) -> Result<(), String> {
        let is_concurrent = ["Actor", "parallel"].into_iter().any(|word| self.text.contains(word));
        let grants: &[Threads] =
            if is_concurrent { &[Threads::Inline, Threads::Pool(1), Threads::Pool(3)] } else { &[Threads::Forbidden] };
        let check = |&threads| self.check_with(threads, stress).map_err(|why| format!("with {threads:?}, {why}"));
        grants.iter().try_for_each(check)
    }

    fn check_with(&self, threads: Threads, stress: Mode) -> Result<(), String> {
        let printed = Printed::default();
        let outcome = self.run(printed.clone(), threads, stress);
        self.check_outcome(outcome)?;
        let printed = printed.text();
        let printed: Vec<&str> = printed.split_terminator('\n').collect();
        let expected: Vec<&str> = self.comments("// expect:").collect();
        match (0..printed.len().max(expected.len())).find(|&line| printed.get(line) != expected.get(line)) {
            Some(line) => Err(format!("line {} is {:?}, not {:?}", line + 1, printed.get(line), expected.get(line))),
            None => Ok(()),
        }
    }

    fn run(&self, printed: Printed, threads: Threads, stress: Mode) -> Result<(), Error> {
        let mut builder = Engine::builder().output(printed).threads(threads).on_task_error(|error| println!("{error}"));
        // A block of the documentation holds its modules, each after a line that names it.
        let mut parts = self.text.split("\n// file: ").filter(|_| self.file.is_none());
        let main = parts.next();
        for (specifier, text) in parts.filter_map(|part| part.split_once('\n')) {
            builder = builder.app_module(specifier, text);
        }
        builder = stress.0.into_iter().fold(builder, Builder::collector_stress);
        builder = stress.1.into_iter().fold(builder.jit(stress.1.is_some()), Builder::jit_stress);
        let mut engine = builder.build()?;
        engine.register_provider::<protos_std_math::StdMath>()?;
        match &self.file {
            Some(file) => engine.run_file(file).map(drop),
            None => engine.run_source("<eval>", main.unwrap_or_default()).map(drop),
        }
    }

    fn check_outcome(&self, outcome: Result<(), Error>) -> Result<(), String> {
        let expected =
            ["syntax error", "error"].into_iter().find(|end| self.text.contains(&format!("// expect {end}")));
        let Err(error) = outcome else { return expected.map_or(Ok(()), |end| Err(format!("there was no {end}"))) };
        // A syntax error in an imported file is an Error to the importer.
        let is_own_syntax = error.kind() == ErrorKind::Syntax && error.prototype().is_none();
        if expected != Some(if is_own_syntax { "syntax error" } else { "error" }) {
            return Err(format!("it was not expected to end like this:\n{error}"));
        }
        // The report may quote the very comment that is being checked.
        let report = error.to_string();
        let code = |line| str::split(line, "// expect").next().unwrap_or_default();
        let is_missing = |part: &&str| !report.lines().any(|line| code(line).contains(part));
        let missing = self.comments("// expect diagnostic:").find(is_missing);
        missing.map_or(Ok(()), |part| Err(format!("{part:?} is not in the report:\n{report}")))
    }

    /// What follows `marker` on each line that has it.
    fn comments(&self, marker: &str) -> impl Iterator<Item = &str> {
        let rests = self.text.split(['\n', '\r']).filter_map(move |line| Some(line.split_once(marker)?.1));
        rests.map(|rest| rest.strip_prefix(' ').unwrap_or(rest))
    }
}
