//! A test file. Listing its cases, and running each of them, runs its top level in a fresh engine.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::{env, iter};

use protos::syntax::{self, ast::Expr};
use protos::{Engine, Error, ErrorKind, Function, Package, Value};

use super::capture::Capture;
use crate::options::Options;
use crate::{files, manifest};

const BINDING: &str = "tests";

pub struct Suite {
    /// Its path, as it was found.
    pub name: String,
    /// Its path through the folder of the first package.
    pub entry: PathBuf,
    packages: Vec<Package>,
}

impl Suite {
    /// Answers nothing for a script that is no test file, unless it `is_named`. An `Err` is a whole message.
    pub fn open(path: &Path, is_named: bool) -> Result<Option<Suite>, String> {
        let source = files::read(path)?;
        if !is_named && !creates_tests(source.text()) {
            return Ok(None);
        }
        let (root, entry) = locate(path).map_err(|error| files::unreadable(path, error))?;
        let packages = match manifest::is_in(&root) {
            true => manifest::packages(&root)?,
            false => vec![Package { folder: root, ..Package::default() }],
        };
        Ok(Some(Suite { name: source.name().into(), entry, packages }))
    }

    /// An `Err` is the report of a failure.
    pub fn names(&self, options: &Options) -> Result<Vec<String>, String> {
        let names =
            |engine: &mut Engine, cases: &[Value]| iter::zip(1.., cases).map(|it| name_of(engine, it)).collect();
        self.with_cases(options, names).map(|(names, _)| names)
    }

    /// Answers what the case wrote, or the report of its failure.
    pub fn run(&self, index: usize, options: &Options) -> Result<String, String> {
        let run = |engine: &mut Engine, cases: &[Value]| match cases.get(index) {
            Some(case) => engine.run_function(case).map(drop),
            None => Err(Error::new(ErrorKind::Usage, format!("`{BINDING}` is shorter than on the file's first run"))),
        };
        self.with_cases(options, run).map(|((), written)| written)
    }

    /// A task or an Actor that fails unobserved fails the whole.
    fn with_cases<T>(
        &self,
        options: &Options,
        work: impl FnOnce(&mut Engine, &[Value]) -> protos::Result<T>,
    ) -> Result<(T, String), String> {
        let (capture, (sender, task_errors)) = (Capture::default(), mpsc::channel());
        let builder = options.builder().packages(self.packages.clone()).stdin(io::empty()).stderr(capture.clone());
        let builder = builder.buffered_stdout(capture.clone(), |capture, bytes| capture.write_all(bytes).is_ok());
        let builder = builder.on_task_error(move |error| _ = sender.send(error));
        let outcome = options.start(builder).and_then(|mut engine| {
            engine.run_file(&self.entry)?;
            if !engine.bindings().has(BINDING) {
                return Err(Error::new(ErrorKind::Usage, format!("{} does not create `{BINDING}`", self.name)));
            }
            let cases: Vec<Value> = engine.bindings().get(BINDING)?;
            work(&mut engine, &cases)
        });
        let mut errors: Vec<String> = task_errors.try_iter().take(10).map(|error| error.to_string()).collect();
        match outcome {
            Ok(answer) if errors.is_empty() => return Ok((answer, capture.text())),
            outcome => errors.extend(outcome.err().map(|error| error.to_string())),
        }
        Err(capture.text() + &errors.join("\n\n"))
    }
}

/// A file that does not parse counts if it might, so that a typo cannot make its tests vanish.
fn creates_tests(text: &str) -> bool {
    let Some(parsed) = text.contains(BINDING).then(|| syntax::compile_ast(text)) else { return false };
    let Ok(ast) = parsed else { return true };
    ast.top_level.iter().any(|&item| match ast.expr(item) {
        Expr::Create { name, .. } => ast.text(name) == BINDING,
        Expr::CreateMember { object, name, .. } => ast.expr(object) == Expr::This && ast.text(name) == BINDING,
        _ => false,
    })
}

/// The folder that a test file's imports must stay in, and its own path through that. The folder is the file's
/// package, or else the current directory, or else the file's own.
fn locate(path: &Path) -> io::Result<(PathBuf, PathBuf)> {
    let current = env::current_dir()?.canonicalize()?;
    let parent = Path::new(".").join(path.parent().unwrap_or(path)).canonicalize()?;
    let package = parent.ancestors().find(|folder| manifest::is_in(folder));
    let root = package.unwrap_or(if parent.starts_with(&current) { &current } else { &parent });
    let shorten = |path: &Path| path.strip_prefix(&current).ok().filter(|_| root.starts_with(&current)).map(Into::into);
    let entry = parent.join(path.file_name().unwrap_or_default());
    Ok((shorten(root).unwrap_or(root.into()), shorten(&entry).unwrap_or(entry)))
}

fn name_of(engine: &mut Engine, (number, case): (usize, &Value)) -> protos::Result<String> {
    // Calling any other object would only construct a child of it, and so pass.
    if engine.convert::<Function>(case).is_err() {
        let message = format!("case {number} is {}, not a `Test(name, body)` or a Closure", engine.inspect(case)?);
        return Err(Error::new(ErrorKind::Usage, message));
    }
    Ok(engine
        .get::<&str>(case, "name")
        .map_or_else(|_| format!("#{number}"), |name| name.replace(char::is_control, " ")))
}
