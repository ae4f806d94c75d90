//! Running one program to its end, or under `--watch` for ever.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use protos::{Builder, Engine, ErrorKind, OnError};

use crate::options::Options;
use crate::output::Output;
use crate::status::{Status, conclude, is_closed_output};

/// How to run a program.
#[derive(clap::Args)]
pub struct Program {
    #[command(flatten)]
    pub options: Options,

    /// Keep running, and apply each edit of the program's files
    #[arg(long)]
    watch: bool,

    /// Call NAME in the entry, and serve messages with the object that it answers
    #[arg(long, value_name = "NAME")]
    service: Option<String>,
}

pub enum Entry {
    File(PathBuf),
    Text(String),
}

impl Program {
    pub fn run(&self, entry: &Entry, args: &[OsString], output: &Output) -> Status {
        let builder = || self.options.builder_with_streams(output).args(args);
        let outcome = match entry {
            Entry::File(file) if self.watch => self.watch(file, entry, builder, output),
            _ => self.options.start(builder()).and_then(|mut engine| self.enter(&mut engine, entry)),
        };
        conclude(outcome, output)
    }

    fn enter(&self, engine: &mut Engine, entry: &Entry) -> protos::Result<()> {
        match (entry, &self.service) {
            (Entry::File(file), None) => engine.run_file(file).map(drop),
            (Entry::File(file), Some(binding)) => engine.serve_file(file, binding),
            (Entry::Text(text), _) => engine.run_source("<-e>", text).map(drop),
        }
    }

    /// A program takes edits for as long as it lives, and one that has failed starts again at the next.
    /// Returns only if no engine can be made, or the output has no reader.
    fn watch(&self, file: &Path, entry: &Entry, builder: impl Fn() -> Builder, output: &Output) -> protos::Result<()> {
        loop {
            let for_reports = output.clone();
            let builder = builder().assets(file.parent().unwrap_or(Path::new(""))).on_error(OnError::Stop);
            let mut engine = self.options.start(builder.on_reload(move |report| for_reports.say(report)))?;
            match self.enter(&mut engine, entry).and_then(|()| engine.run_until_stopped()) {
                Err(error) if is_closed_output(&error, output) => return Err(error),
                Err(error) if error.kind() != ErrorKind::Stopped => output.say(error),
                _ => {}
            }
            output.say("protos: the program will start again at the next edit");
            engine.wait_for_edit()?;
        }
    }
}
