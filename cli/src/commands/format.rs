//! `protos format`.

use std::io::Write;
use std::path::{Path, PathBuf};

use protos::syntax::Source;
use protos_tools::FormatError;

use crate::files;
use crate::output::Output;
use crate::status::{Status, bad_usage, check_written};

#[derive(clap::Args)]
pub struct Format {
    /// Files, and folders of `.protos` files [default: standard input]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Replace the files, instead of writing to standard output
    #[arg(long, conflicts_with = "check", requires = "paths")]
    write: bool,

    /// Change nothing: list the files that are not formatted, and fail if there are any
    #[arg(long)]
    check: bool,
}

impl Format {
    pub fn run(mut self, output: &Output) -> Status {
        if self.paths.is_empty() {
            self.paths.push("-".into());
        }
        if self.write && self.paths.iter().any(|path| path == "-") {
            return bad_usage("`--write` needs files, not standard input");
        } else if !self.write && !self.check && (self.paths.len() > 1 || self.paths[0].is_dir()) {
            return bad_usage("only one file can go to standard output; for more, add `--write` or `--check`");
        }
        let (mut output, mut status) = (output.clone(), Status::Completed);
        let mut written = Ok(());
        for path in self.paths.iter().flat_map(|path| files::scripts(path)) {
            match path.and_then(|path| self.file(&path)) {
                Ok(None) => {}
                Ok(Some(text)) => {
                    status = if self.check { Status::Failed } else { status };
                    written = written.and_then(|()| output.write_all(text.as_bytes()));
                }
                Err(complaint) => {
                    status = Status::Failed;
                    output.say(complaint);
                }
            }
        }
        status.max(check_written(written.and_then(|()| output.flush())))
    }

    /// Answers what to write to standard output.
    fn file(&self, path: &Path) -> Result<Option<String>, String> {
        let source = files::read(path)?;
        let formatted = protos_tools::format(source.text()).map_err(|error| report(&source, &error))?;
        if !self.write && !self.check {
            return Ok(Some(formatted));
        } else if formatted == source.text() {
            return Ok(None);
        } else if self.write {
            let unwritable = |error| format!("protos: cannot write {}: {error}", path.display());
            files::replace(path, &formatted).map_err(unwritable)?;
        }
        Ok(Some(format!("{}\n", source.name())))
    }
}

fn report(source: &Source, error: &FormatError) -> String {
    match error {
        FormatError::Syntax(errors) => {
            Vec::from_iter(errors.iter().map(|error| source.render("Syntax error", error))).join("\n\n")
        }
        FormatError::ChangedMeaning => format!("protos: cannot format {}: {error}", source.name()),
    }
}
