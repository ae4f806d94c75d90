//! `--profile`: a table on standard error and a file of stacks, when the program ends or Ctrl-C ends it.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Once};
use std::{fs, io, process};

use protos::{Error, ErrorKind, Profiler};

use crate::output::Output;
use crate::status::Status;

pub struct Profiling {
    pub profiler: Profiler,
    file: PathBuf,
    output: Output,
    finished: Once,
}

impl Profiling {
    /// Fails now if `file` cannot be written, rather than after a long run.
    pub fn start(file: &Path, output: &Output) -> protos::Result<Arc<Profiling>> {
        File::options().append(true).create(true).open(file).map_err(|error| unwritable(file, &error))?;
        let (profiler, file, output) = (Profiler::start()?, file.into(), output.clone());
        let profiling = Arc::new(Profiling { profiler, file, output, finished: Once::new() });
        let shared = profiling.clone();
        // Without a handler, Ctrl-C only ends the command as it always does.
        _ = ctrlc::set_handler(move || {
            shared.finish();
            process::exit(Status::Interrupted as i32);
        });
        Ok(profiling)
    }

    pub fn finish(&self) -> Status {
        let mut status = Status::Completed;
        self.finished.call_once(|| {
            let profile = self.profiler.report();
            let written = fs::write(&self.file, profile.folded());
            self.output.say(format_args!("\n{profile}"));
            match written {
                Ok(()) => {
                    self.output.say(format_args!("protos: a flame graph's stacks are in {}", self.file.display()))
                }
                Err(error) => {
                    self.output.say(unwritable(&self.file, &error));
                    status = Status::Failed;
                }
            }
        });
        status
    }
}

fn unwritable(file: &Path, error: &io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot write {}: {error}", file.display()))
}

/// A slip of the keyboard must not overwrite a script.
pub fn parse_file(text: &str) -> Result<PathBuf, &'static str> {
    if text.ends_with(".protos") {
        Err("it is where the profile goes, so it cannot be a script")
    } else {
        Ok(text.into())
    }
}
