//! `protos FILE`, `protos -e TEXT`, and `protos` alone.

use std::ffi::OsString;

use crate::output::Output;
use crate::program::{Entry, Program};
use crate::status::{Status, bad_usage};

#[derive(clap::Args)]
pub struct Script {
    /// The program's file. Everything after it goes to `process.args()`
    #[arg(value_name = "FILE", trailing_var_arg = true)]
    pub file: Vec<OsString>,

    /// Run TEXT instead of a file. Everything after it goes to `process.args()`
    #[arg(short = 'e', value_name = "TEXT", num_args = 1.., allow_hyphen_values = true)]
    #[arg(conflicts_with_all = ["watch", "service"])]
    text: Vec<OsString>,

    #[command(flatten)]
    program: Program,
}

impl Script {
    pub fn run(self, output: &Output) -> Status {
        let is_text = !self.text.is_empty();
        let mut words = self.text.into_iter().chain(self.file);
        let entry = match words.next() {
            Some(text) if is_text => match text.into_string() {
                Ok(text) => Entry::Text(text),
                Err(_) => return bad_usage("TEXT is not UTF-8"),
            },
            Some(path) => Entry::File(path.into()),
            None => return self.program.repl(output),
        };
        self.program.run(&entry, &Vec::from_iter(words), output)
    }
}
