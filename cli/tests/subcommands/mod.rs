//! The REPL, the subcommands and `--profile`.

mod check;
mod format;
mod manual;
mod packages;
mod profile;
mod repl;
mod test;

use std::fs;
use std::io::{Seek, Write};

use super::{Folder, Run, finish};

impl Folder {
    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.0.path().join(path)).unwrap()
    }

    fn run_with_input(&self, args: &[&str], input: impl AsRef<[u8]>) -> Run {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(input.as_ref()).and_then(|()| file.rewind()).unwrap();
        finish(self.command(args).stdin(file))
    }

    fn run_in(&self, folder: &str, args: &[&str]) -> Run {
        finish(self.command(args).current_dir(self.0.path().join(folder)))
    }
}

fn manifest(rest: &str) -> String {
    format!("manifest-version = 1\n[package]\nid = 'it'\nversion = '1.0.0'\n{rest}")
}

/// Without the time that `protos test` ends with.
fn untimed(text: &str) -> String {
    let cut = |line: &str| line.rsplit_once(" in ").filter(|_| line.ends_with(" s")).map_or(line, |it| it.0).to_owned();
    text.lines().map(|line| cut(line) + "\n").collect()
}
