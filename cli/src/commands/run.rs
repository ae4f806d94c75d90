//! `protos run`.

use std::ffi::OsString;
use std::path::{Component, Path};

use crate::manifest;
use crate::output::Output;
use crate::program::{Entry, Program};
use crate::status::{Status, bad_usage, complain};

#[derive(clap::Args)]
pub struct Run {
    /// The folder whose `module.protos` to run. Everything after it goes to `process.args()`
    #[arg(value_name = "ENTRY", required = true, trailing_var_arg = true)]
    words: Vec<OsString>,

    #[command(flatten)]
    program: Program,
}

impl Run {
    pub fn run(self, output: &Output) -> Status {
        let folder = Path::new(&self.words[0]);
        if folder.extension().is_some_and(|extension| extension == "protos") {
            return bad_usage(format_args!("ENTRY is a module's folder; to run a file, `protos {}`", folder.display()));
        } else if !folder.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            return bad_usage("ENTRY is a path inside the package of the current directory, with no `..`");
        }
        match manifest::packages(Path::new("")) {
            Ok(packages) => {
                let entry = Entry::Module { file: folder.join("module.protos"), packages };
                self.program.run(&entry, &self.words[1..], output)
            }
            Err(complaint) => {
                complain(complaint);
                Status::Failed
            }
        }
    }
}
